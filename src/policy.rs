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

/// The modelled speed-up that a loop needs if it only sheds work. Less is lost in the noise of code
/// placement.
pub const LIGHTER_MARGIN: f64 = 1.03;

/// The modelled speed-up that a loop needs if it trades one kind of work for another. Models err by
/// this much on such trades, and code is often run on another core than the one it is tuned for.
pub const TRADE_MARGIN: f64 = 1.25;

/// Confirming a change compiles its loop or function twice. One of N instructions is worth that only
/// if it stands to lose N/SCALE of them: 4% of a small loop, and more of a larger one.
pub const EFFORT_SCALE: f64 = 800.0;

/// A saving of this share is worth confirming in code of any size.
pub const AMPLE_SHARE: f64 = 0.4;

/// The hint on those loops of `polarity-loops` that run only a few times. The late pass only asks how
/// they should turn masks into numbers, which on some targets is most of their cost.
pub const MINOR_LOOP: &str = "polarity.loop.minor";

/// The most IR instructions that are compiled in one piece to confirm a change. The back end's
/// time grows faster than its input beyond this.
pub const LARGEST_CONFIRMATION: usize = 2000;

/// The most instructions in a loop that `polarity-loops` reads: 64 unrolled compares of two arrays.
pub const LARGEST_LOOP: usize = 1200;

/// The same for the instructions between two side effects, among which a word is looked for.
pub const LONGEST_RUN: usize = 1200;

/// The longest chain of operands that is read, by recursion.
pub const DEEPEST_EXPRESSION: usize = 1200;

/// The nodes that are visited to match one result. Shared ones count each time.
pub const MATCH_FUEL: usize = 1200;

/// The most nodes that are made in unrolling a word's loop on paper.
pub const LARGEST_UNROLLING: usize = 4800;

/// The instructions that a change must save around a loop, if it saves none inside. Two loops of one
/// length need not run equally fast, and a smaller saving is not worth that risk.
pub const AROUND_LOOP_SAVING: u64 = 4;

/// The most loops that are vectorised in one function, whose analyses are redone after each.
pub const MOST_LOOPS: usize = 64;

/// The most runs of values that a switch may test for. Each takes a compare or two.
pub const LARGEST_SWITCH: usize = 8;

/// A loop whose header runs once in this many calls of its function, or less, is cold. Branch
/// heuristics alone reach that only behind `__builtin_expect` or on the way to a panic.
pub const COLD_RATIO: u64 = 32;

/// The modelled speed-up that vector code needs over what LLVM would make of the same loop.
pub const LOOP_MARGIN: f64 = 1.2;

/// The registers in a loop's main step. Four hide the latency of a vector operation and the cost of
/// the branch, and leave most of sixteen for operands.
pub const REGISTERS_PER_STEP: u32 = 4;

/// The most registers in a step that makes a bitmask. Such a step is wider, to fill a word.
pub const REGISTERS_PER_WORD: u32 = 16;

/// The lanes of a loop's last step, and so the fewest elements that get vector code.
pub const TAIL_LANES: u32 = 8;

/// The same for a conditional store, where each step risks a mispredicted branch.
pub const STORE_TAIL_LANES: u32 = 16;

/// The set bits that a conditional store takes in one iteration. One at a time, the loop's own branch
/// is the bottleneck.
pub const WALK_UNROLL: u32 = 4;

/// The fewest bits in a bitmap's word.
pub const LEAST_PACK: usize = 8;

/// Most searches end within this many elements, which are tested one by one.
pub const NEAR_ELEMENTS: u32 = 16;

/// A search that can have no more elements than this would gain too little to be worth its code.
pub const SHORT_SEARCH: u64 = 64;

/// The least share of its function's instructions that a search must run, by the block frequencies.
/// It keeps a large program's growth to about 1%.
pub const SEARCH_SHARE: f64 = 0.2;

/// The first near elements are tested by peeled iterations, which leave by the loop's own exits.
pub const PEELED_ELEMENTS: u32 = 3;

/// The rest are tested this many to an iteration, which pays for getting back to those exits.
pub const NEAR_UNROLL: u32 = 4;

/// Before a loop's regions are searched, this many instructions count as tried and saved. So a few
/// regions that yield nothing do not end the search of a small loop.
pub const OPTIMISM: f64 = 6.0;

/// The most vector instructions that `polarity-loops` makes of one loop's body, which it copies for
/// each register of each step. A longer body leaves the comparison too small a share to matter.
pub const LOOP_GROWTH: usize = 1024;

/// The same for all the loops of a function, which bounds what they add to its compile time.
pub const FUNCTION_GROWTH: usize = 3 * LOOP_GROWTH;

/// How many times over a block's instructions are read in search of the words that it packs.
pub const BLOCK_READINGS: usize = 4;
