//! An LLVM pass plugin that picks the cheapest spelling of each comparison.
//!
//! ```text
//! function --lift--> regions --rules--> spellings --price--> best --confirm, emit--> function
//! ```
//!
//! `pass` is the place to start reading, and `docs/design.md` gives the reasons.

// Test builds have no entry point, and so no caller for most of the crate.
#![cfg_attr(test, allow(dead_code))]

mod candidates;
mod choose;
mod cost;
mod llvm;
mod options;
mod panic;
mod pass;
mod region;
mod remark;
mod report;
mod rules;
mod search;
