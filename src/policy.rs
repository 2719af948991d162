//! The margins, budgets and thresholds, with their reasons. None depends on the target or on the machine's speed.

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

/// The speed-up that a filter needs, as LLVM unrolls its rival, and that stores nothing if hits are rare.
pub const FILTER_MARGIN: f64 = 1.6;

/// The speed-up that it needs if it comes to so many vector instructions, in one loop among others.
pub const BULKY_MARGIN: f64 = 3.0;
pub const BULKY_GROWTH: usize = 48;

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

/// The steps that a conditional store leaves to scalar code once it has seen a pattern.
pub const SCALAR_STEPS: u32 = 7;

/// A filter finds up to this many bits of a word without a table.
pub const FEW_BITS: u32 = 3;

/// The buffer into which a filter packs a chunk. It has to suit any stack, and the end of each chunk
/// costs a mispredicted branch or two.
pub const CHUNK_BYTES: u32 = 1024;

/// The most elements that are searched for their extreme at once. They are read twice, and should still
/// be in the cache.
pub const PEAK_ELEMENTS: u32 = 2048;

/// The fewest bits in a bitmap's word.
pub const LEAST_PACK: usize = 8;

/// Most searches end within this many elements, which are tested one by one.
pub const NEAR_ELEMENTS: u32 = 16;

/// A search that can have no more elements than this would gain too little to be worth its code.
pub const SHORT_SEARCH: u64 = 64;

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

/// The instructions that are executed symbolically in search of one loop's paths.
pub const WALK_FUEL: usize = 1500;

/// The most ways round one loop that are looked at.
pub const MOST_CYCLES: usize = 48;

/// The most compares whose outcomes are all tried, to see whether two masks are complements.
pub const MOST_COMPARES: usize = 12;

/// The most nodes of a sum that are taken apart to compare two addresses.
pub const LONGEST_SUM: usize = 64;

/// What a stride that is known only at run time is tried as, in elements or in bytes.
pub const STRIDE_GUESSES: [i64; 5] = [1, 2, 3, 4, 8];

/// The most fields in a record, such as a pixel, that vector code takes apart.
pub const MOST_FIELDS: i64 = 4;

/// The most instructions in a loop that is copied, to keep a block's bits from event to event.
pub const LARGEST_SCOPE: usize = 80;

/// The same for a search that is copied for short arrays. Set-up is a smaller share of a longer one.
pub const SMALL_SEARCH: usize = 24;

/// With kept bits, events are dense if they are closer together than this on average.
pub const DENSE_GAP: u32 = 4;

/// So many events of a block at one distance are a pattern that a branch predictor learns.
pub const LEAST_PERIODIC: i64 = 4;

/// A visit to the gate without kept bits takes about as long as this many scalar instructions.
pub const VISIT_INSTRUCTIONS: usize = 80;

/// The iterations that the original loop runs after a visit that fails a check, and after one that finds
/// events to be dense. Each further failure multiplies them by the growth, a power of two.
pub const FIRST_STRETCH: i64 = 15;
pub const DENSE_STRETCH: i64 = 127;
pub const STRETCH_GROWTH: i64 = 4;

/// The longest stretch takes about as long as this many visits, which bounds the loss on dense data.
pub const PATIENCE: u32 = 128;

/// In a function with more blocks, a path is taken only if it is expected to run at least one
/// iteration for each call.
pub const MANY_BLOCKS: usize = 50;

/// The share of ordinary text that a path must pass for its runs to be longer than words.
pub const LONG_RUN_SHARE: f64 = 0.9;

/// A path that ordinary text takes less often than this has short runs: blanks, digits and the like.
pub const LEAST_LIKELIHOOD: f64 = 0.25;

/// A lookup in a table of sixteen bytes is native if it takes no more instructions than this.
pub const NATIVE_LOOKUP: u64 = 12;

/// With a granule of this many bytes, a scan seldom meets its end, and may take several registers at once.
pub const ROOMY_GRANULE: i64 = 1024;

/// The hint on a loop that `polarity-loops` has given a gate. LLVM may still unroll it.
pub const GATED_LOOP: &str = "polarity.loop.gated";

/// What it takes a scan to work out where its loads leave their granules, and to step back to there.
pub const ROUND_CYCLES: f64 = 10.0;

/// How the names of the functions that hold loops' shared vector code begin.
pub const ROUTINE_PREFIX: &str = "polarity.";
