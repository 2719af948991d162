//! What keeps a loop from being vectorised, whatever it computes.

use crate::llvm::{BasicBlock, Host, Instruction, Loop, Opcode};
use crate::loops::refusal::{Outcome, require};
use crate::policy::{COLD_RATIO, MINOR_LOOP, NEAR_ELEMENTS};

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
    lp.latch()?.terminator().loop_hint(name)
}

pub fn is_vectorized(lp: Loop) -> bool {
    hint(lp, IS_VECTORIZED).or(hint(lp, MINOR_LOOP)).is_some()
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

/// The iterations that a loop runs each time that it is entered, if the function has a profile.
pub fn profiled_trips(host: &Host, lp: Loop) -> Option<u64> {
    host.function().has_profile().then_some(())?;
    host.frequency(lp.header()).checked_div(host.entry_frequency(lp))
}

/// A compare or a switch of something that the loop loads. Only such loops get a missed remark.
pub fn comparison<'ir>(blocks: &[BasicBlock<'ir>]) -> Option<Instruction<'ir>> {
    let is_test = |inst: &Instruction| {
        matches!(inst.opcode(), Opcode::LLVMICmp | Opcode::LLVMFCmp | Opcode::LLVMSwitch)
    };
    blocks
        .iter()
        .flat_map(|block| block.instructions())
        .filter(is_test)
        .find(|&test| reads_memory(test, blocks, 3))
}

fn reads_memory<'ir>(inst: Instruction<'ir>, blocks: &[BasicBlock<'ir>], depth: u32) -> bool {
    let mut operands = inst.operands().take(2).filter_map(|operand| operand.as_instruction());
    blocks.contains(&inst.block())
        && !inst.ty().describe().is_vector()
        && (inst.opcode() == Opcode::LLVMLoad
            || depth > 0 && operands.any(|operand| reads_memory(operand, blocks, depth - 1)))
}
