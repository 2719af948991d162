//! Guesses whether LLVM's own vectoriser will take a loop. Skipping ahead would then be a loss
//! wherever events are dense.
//!
//! The vectoriser's legality analysis needs a preheader, which planning may not add. So this errs
//! towards saying that it will.

use crate::llvm::{Host, Instruction, Loop, Opcode, Value};
use std::collections::HashSet;

pub const REASON: &str = "LLVM's own vectoriser can take it";

pub fn may_vectorise(host: &Host, lp: Loop) -> bool {
    let blocks = host.loop_blocks(lp);
    let is_obstacle = |inst: Instruction| match inst.opcode() {
        Opcode::LLVMStore => host.affine(lp, inst.accessed_pointer()).is_none(),
        _ => inst.has_side_effects() && !inst.is_hint(),
    };
    lp.is_innermost()
        && !blocks.iter().flat_map(|block| block.instructions()).any(is_obstacle)
        && lp.header().phis().all(|phi| host.affine(lp, *phi).is_some() || is_reduction(lp, phi))
        && host.is_countable(lp)
}

/// Also true of a phi that only passes a value on to the next iteration.
fn is_reduction(lp: Loop, phi: Instruction) -> bool {
    let (mut chain, mut pending) = (HashSet::from([phi]), vec![phi]);
    while let Some(inst) = pending.pop() {
        let users = inst.uses().filter_map(|(_, user)| user.as_instruction());
        let is_this_iteration = |user: &Instruction| {
            lp.contains(user.block())
                && !(user.opcode() == Opcode::LLVMPHI && user.block() == lp.header())
        };
        pending.extend(users.filter(is_this_iteration).filter(|&user| chain.insert(user)));
    }
    let is_in_chain =
        |value: Value| value.as_instruction().is_some_and(|inst| chain.contains(&inst));
    if !phi.operands().any(is_in_chain) {
        return !chain.iter().any(|inst| inst.is_terminator());
    }
    let is_merge =
        |inst: &Instruction| matches!(inst.opcode(), Opcode::LLVMPHI | Opcode::LLVMSelect);
    let restarts = |inst: &Instruction| {
        *inst != phi
            && is_merge(inst)
            && !inst
                .operands()
                .skip(usize::from(inst.opcode() == Opcode::LLVMSelect))
                .all(is_in_chain)
    };
    let is_associative = |inst: &Instruction| match inst.opcode() {
        Opcode::LLVMFAdd | Opcode::LLVMFSub | Opcode::LLVMFMul | Opcode::LLVMFCmp => {
            inst.fast_math_flags() != 0
        }
        Opcode::LLVMICmp | Opcode::LLVMGetElementPtr | Opcode::LLVMSwitch | Opcode::LLVMBr => false,
        Opcode::LLVMCall => inst.ty().describe().is_int() || inst.fast_math_flags() != 0,
        _ => true,
    };
    let only_picks = chain.iter().all(|inst| is_merge(inst) || inst.opcode() == Opcode::LLVMFCmp);
    chain.iter().all(is_associative) && (only_picks || !chain.iter().any(restarts))
}
