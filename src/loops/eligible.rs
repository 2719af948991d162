//! What keeps a loop from being vectorised, whatever it computes.

use super::Refusal;
use super::recipe::{Recipe, Work};
use crate::llvm::{BasicBlock, Host, Instruction, Loop, Opcode, Shape, Value};
use crate::policy::{COLD_RATIO, MINOR_LOOP, NEAR_ELEMENTS, SEARCH_SHARE};
use std::cell::OnceCell;

pub const UNROLL_COUNT: &str = "llvm.loop.unroll.count";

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

const PRAGMA: Refusal = "a pragma says how to transform it";

pub fn hint(of: Loop, name: &str) -> Option<i64> {
    of.latch()?.terminator().loop_hint(name)
}

pub fn is_vectorized(of: Loop) -> bool {
    hint(of, "llvm.loop.isvectorized").or(hint(of, MINOR_LOOP)).is_some()
}

pub fn check_pragmas(of: Loop) -> Result<(), Refusal> {
    let has_pragma = hint(of, "llvm.loop.vectorize.enable") == Some(0)
        || PRAGMAS.iter().any(|name| hint(of, name).is_some());
    if has_pragma { Err(PRAGMA) } else { Ok(()) }
}

/// libstdc++ has an unroll count on `find`, so a search may have one, which the original loop keeps.
/// Before LLVM 22 it has been unrolled by now, and marked not to be so again.
pub fn check_unrolling(of: Loop, recipe: &Recipe) -> Result<(), Refusal> {
    let is_search = matches!(recipe.work, Work::Search(_));
    let is_unrolled = is_search && recipe.group.abs() > 1;
    let has_pragma = !is_search && hint(of, UNROLL_COUNT).is_some()
        || !is_unrolled && hint(of, "llvm.loop.unroll.disable").is_some();
    if has_pragma { Err(PRAGMA) } else { Ok(()) }
}

/// This is asked last, as it needs block frequencies.
pub fn check_frequency(host: &Host, of: Loop) -> Result<(), Refusal> {
    if is_cold(host, of.header()) {
        return Err("it is cold");
    }
    match profiled_trips(host, of) {
        Some(trips) if trips < u64::from(NEAR_ELEMENTS / 2) => {
            Err("the profile says that it ends early")
        }
        _ => Ok(()),
    }
}

/// The iterations that a loop runs each time that it is entered, if the function has a profile.
pub fn profiled_trips(host: &Host, of: Loop) -> Option<u64> {
    host.function().has_profile().then_some(())?;
    host.frequency(of.header()).checked_div(host.entry_frequency(of))
}

/// A search takes several hundred bytes, and most are short. So it must be much of its function's
/// `work`, which is worked out once.
pub fn check_share(host: &Host, of: Loop, work: &OnceCell<f64>) -> Result<(), Refusal> {
    let runs =
        |block: BasicBlock| host.frequency(block) as f64 * block.instructions().count() as f64;
    let all = work.get_or_init(|| host.function().blocks().map(runs).sum());
    match host.loop_blocks(of).into_iter().map(runs).sum::<f64>() >= all * SEARCH_SHARE {
        true => Ok(()),
        false => Err("it is too small a part of its function to be worth the code"),
    }
}

pub fn loads_pointers(blocks: &[BasicBlock]) -> bool {
    let is_pointer = |value: Value| matches!(value.ty().shape(), Shape::Pointer { .. });
    comparison(blocks).is_some_and(|test| is_pointer(test.operand(0)))
}

pub fn is_cold(host: &Host, block: BasicBlock) -> bool {
    let function = host.function();
    function.has_any_attribute(&["cold"])
        || host.frequency(block) < host.frequency(function.entry()) / COLD_RATIO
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
