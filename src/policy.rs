//! Every tuning constant, with its reason. None depends on the target or on the machine's speed.

/// The limits that users can change. Reaching one gives a missed remark that names its option.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Budgets {
    /// Values in one region. Rules scan a region for each node, so their time is quadratic in this.
    pub region_size: usize,
    /// Machine instructions in one function's probes.
    pub probe_budget: usize,
    /// IR instructions compiled to confirm one function's changes.
    pub function_size: usize,
}

pub const BUDGETS: Budgets = Budgets { region_size: 600, probe_budget: 3000, function_size: 8000 };

/// How many times an instruction counts for each loop around it. It is about the trip count that
/// LLVM assumes for a loop of which it knows nothing.
pub const LOOP_WEIGHT: u64 = 16;

/// Up to this many instructions a function is cheap to confirm, so any gain is worth a search. A
/// larger one is searched only for vector code, and only in its loops if it has any.
pub const SMALL_FUNCTION: usize = 200;

/// The back end's fixed time for each probe, as the number of instructions that take as long.
pub const PROBE_OVERHEAD: usize = 24;

/// A function with at most this many instructions outside a region is probed whole. A slice would
/// be no quicker, and the search's probes then serve as the confirmation too.
pub const SLICE_SAVING: usize = PROBE_OVERHEAD;

/// The first 1/N of the probe budget goes on trying every move. After that the search repeats only
/// the moves that have won in this function, as its regions tend to be alike.
pub const EXPLORING_SHARE: usize = 8;
