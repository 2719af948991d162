//! Differential execution: on each back end, what the plugin makes of a program computes what the
//! program does at `-O0`.

#[path = "../common/mod.rs"]
mod common;
mod generated;
mod loops;
mod programs;
mod rules;
mod target;
