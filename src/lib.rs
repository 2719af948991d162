//! An LLVM pass plugin that makes comparisons cheap.
//!
//! The modules are listed from the top down. Each uses only those below it.
//!
//! | Module | Has |
//! |---|---|
//! | `plugin` | what a host sees: the entry point, options and the report |
//! | `loops` | the `polarity-loops` pass, which vectorises loops whose work is a comparison |
//! | `respell` | the `polarity` pass, which picks the cheapest spelling of each comparison |
//! | `diagnostics` | remarks, the trace, and what a pass tells the report |
//! | `cost` | what machine code costs, and when one cost beats another |
//! | `probe` | copies of code that the back end may safely compile, and its known bugs |
//! | `llvm` | bindings, which decide nothing |
//! | `region` | a piece of a function as plain data |
//! | `policy` | every tuning constant |
//!
//! `respell::plan` and `loops::Pass::plan` are the places to start reading, and `docs/design.md` gives the reasons.

// Test builds have no entry point, and so no caller for most of the crate.
#![cfg_attr(test, allow(dead_code))]

mod cost;
mod diagnostics;
#[allow(unsafe_code)]
mod llvm;
mod loops;
mod plugin;
mod policy;
mod probe;
mod region;
mod respell;
