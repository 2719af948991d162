//! What keeps a loop from being vectorised, whatever it computes.

use crate::llvm::{BasicBlock, Host, Instruction, Loop, Opcode};
use crate::loops::refusal::{Outcome, require};
use crate::policy::{COLD_RATIO, GATED_LOOP, MINOR_LOOP, NEAR_ELEMENTS};
use std::collections::HashSet;

pub const UNROLL_COUNT: &str = "llvm.loop.unroll.count";
pub const UNROLL_DISABLE: &str = "llvm.loop.unroll.disable";
pub const IS_VECTORIZED: &str = "llvm.loop.isvectorized";

/// The other hints by which users say how a loop is to be transformed.
const PRAGMAS: &[&str] = &[
    "llvm.loop.vectorize.width",
    "llvm.loop.vectorize.scalable.enable",
    "llvm.loop.vectorize.predicate.enable",
    "llvm.loop.interleave.count",
    "llvm.loop.unroll.enable",
    "llvm.loop.unroll.full",
    "llvm.loop.distribute.enable",
    "llvm.loop.disable_nonforced",
];

pub const PRAGMA: &str = "a pragma says how to transform it";

pub fn hint(lp: Loop, name: &str) -> Option<i64> {
    lp.latches().find_map(|latch| latch.terminator().loop_hint(name))
}

pub fn is_vectorized(lp: Loop) -> bool {
    [IS_VECTORIZED, MINOR_LOOP, GATED_LOOP].iter().any(|name| hint(lp, name).is_some())
}

pub fn check_pragmas(lp: Loop) -> Outcome<()> {
    let has_pragma = hint(lp, "llvm.loop.vectorize.enable") == Some(0)
        || PRAGMAS.iter().any(|name| hint(lp, name).is_some());
    require(!has_pragma, PRAGMA)
}

/// This is asked last, as it needs block frequencies.
pub fn check_frequency<'ir>(host: &Host, lp: Loop) -> Outcome<'ir, ()> {
    check_warmth(host, lp.header())?;
    let is_long = |trips| trips >= u64::from(NEAR_ELEMENTS / 2);
    require(profiled_trips(host, lp).is_none_or(is_long), "the profile says that it ends early")
}

pub fn check_warmth<'ir>(host: &Host, block: BasicBlock) -> Outcome<'ir, ()> {
    let function = host.function();
    let is_cold = function.has_any_attribute(&["cold"])
        || host.frequency(block) < host.frequency(function.entry()) / COLD_RATIO;
    require(!is_cold, "it is cold")
}

/// Whether a loop is likely to matter, and so is worth more code: if it is most of its function, or all
/// other loops lie within it or around it. With a profile all are, as cold ones are refused anyway.
pub fn is_prominent(host: &Host, lp: Loop) -> bool {
    let is_related = |other: &Loop| other.contains(lp.header()) || lp.contains(other.header());
    host.function().has_profile()
        || host.loops().iter().all(is_related)
        || 2 * host.loop_blocks(lp).len() > host.function().blocks().count()
}

/// The iterations that a loop runs each time that it is entered, if the function has a profile.
pub fn profiled_trips(host: &Host, lp: Loop) -> Option<u64> {
    host.function().has_profile().then_some(())?;
    host.frequency(lp.header()).checked_div(host.entry_frequency(lp))
}

/// The first test of something that the loop loads, among the blocks that are not an inner loop's.
pub fn comparison<'ir>(host: &'ir Host, lp: Loop<'ir>) -> Option<Instruction<'ir>> {
    let is_scalar = |inst: &Instruction| !inst.ty().describe().is_vector();
    let blocks = host.loop_blocks(lp);
    let all = || blocks.iter().flat_map(|block| block.instructions()).filter(is_scalar);
    let mut loaded = HashSet::new();
    // The second round follows a load through a phi into the next iteration.
    let mut tests = all().chain(all()).filter(|inst| {
        let is_from_load = inst.operands().any(|operand| loaded.contains(&operand));
        if is_from_load || inst.opcode() == Opcode::LLVMLoad {
            loaded.insert(**inst);
        }
        is_from_load && is_test(*inst)
    });
    tests.find(|test| host.loop_of(test.block()) == Some(lp))
}

/// A compare, or what may be one in disguise.
fn is_test(inst: Instruction) -> bool {
    match inst.opcode() {
        Opcode::LLVMICmp | Opcode::LLVMFCmp | Opcode::LLVMSwitch => true,
        Opcode::LLVMTrunc => inst.ty().describe().is_mask(),
        Opcode::LLVMAnd => inst
            .operand(1)
            .as_int()
            .is_some_and(|bit| bit.count_ones() == 1 || bit.wrapping_neg().count_ones() == 1),
        Opcode::LLVMLShr | Opcode::LLVMAShr => {
            matches!(inst.operand(1).as_int(), Some(7 | 15 | 31 | 63))
        }
        _ if inst.is_call() && inst.ty().describe().is_mask() => true,
        _ => matches!(
            inst.intrinsic(),
            Some("smin" | "smax" | "umin" | "umax" | "minnum" | "maxnum")
        ),
    }
}
