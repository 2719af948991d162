//! Finds the loop across which a search may keep a block's bits, and what could make them stale.

use super::path::{Path, Stream};
use crate::llvm::{BasicBlock, Host, Instruction, Loop, Opcode, Value};
use crate::loops::expr::{Expr, Exprs, Op};
use crate::policy::LARGEST_SCOPE;
use std::collections::HashSet;

#[derive(Clone)]
pub struct Scope<'ir> {
    pub lp: Loop<'ir>,
    pub blocks: Vec<BasicBlock<'ir>>,
    /// Whatever may write to the array, free it, or let another thread do so.
    pub writes: Vec<Instruction<'ir>>,
}

impl<'ir> Scope<'ir> {
    /// `lp` itself, or the loop around it if that restarts it from where it stopped. `None` unless it
    /// is small and makes no calls as a rule, and the mask's `operands` stay the same throughout.
    pub fn find(
        host: &'ir Host,
        lp: Loop<'ir>,
        exprs: &Exprs<'ir>,
        path: &Path<'ir>,
        stream: Stream,
        operands: &[Expr],
        resumes: bool,
    ) -> Option<Self> {
        let has_one_child = |outer: &Loop| {
            host.loops().into_iter().filter(|other| other.parent() == Some(*outer)).count() == 1
        };
        let outer = lp
            .parent()
            .filter(|&outer| restarts(outer, lp, exprs, stream.start))
            .filter(has_one_child);
        let mut candidates = outer.into_iter().chain(resumes.then_some(lp));
        let is_fixed = |scope: Loop, part: Expr| match exprs[part].op {
            Op::Invariant(value) => !scope.defines(value),
            op => !matches!(op, Op::Phi(_) | Op::Memory { .. }),
        };
        let loads = Vec::from_iter(
            path.cycle
                .accesses
                .iter()
                .filter(|access| exprs.distance(access.0, stream.start).is_some())
                .map(|access| access.1),
        );
        candidates.find_map(|scope| {
            exprs.closure(operands).into_iter().all(|part| is_fixed(scope, part)).then_some(())?;
            Self::of(host, scope, &loads)
        })
    }

    fn of(host: &'ir Host, lp: Loop<'ir>, loads: &[Instruction<'ir>]) -> Option<Self> {
        let blocks = host.loop_blocks(lp);
        let all =
            || blocks.iter().flat_map(|block| block.instructions()).filter(|inst| !inst.is_hint());
        let is_plain = |inst: &Instruction| {
            inst.opcode() == Opcode::LLVMStore && inst.plain_alignment().is_some()
                || inst.is_memory_intrinsic()
        };
        let is_costly = |inst: Instruction| {
            inst.is_pad() || inst.is_call() && inst.intrinsic().is_none() && !inst.is_cold_call()
        };
        (all().nth(LARGEST_SCOPE).is_none()
            && lp.is_safe_to_clone()
            && !all().any(is_costly)
            && is_splittable(lp))
        .then_some(())?;
        let may_write = |inst: &Instruction| {
            !is_plain(inst) || loads.iter().any(|&load| host.may_clobber(*inst, load))
        };
        let writes = all().filter(|inst| inst.has_side_effects()).filter(may_write).collect();
        Some(Self { lp, blocks, writes })
    }
}

/// Whether a block can be put on each edge into the header.
pub fn is_splittable(lp: Loop) -> bool {
    let is_plain = |from: &BasicBlock| {
        matches!(
            from.terminator().opcode(),
            Opcode::LLVMBr | Opcode::LLVMSwitch | Opcode::LLVMInvoke
        )
    };
    lp.header().predecessors().iter().all(is_plain)
        && !lp.header().instructions().any(Instruction::is_pad)
}

/// Whether the address at which `inner` starts is computed from what it did the last time.
fn restarts<'ir>(outer: Loop<'ir>, inner: Loop<'ir>, exprs: &Exprs<'ir>, start: Expr) -> bool {
    let mut pending: Vec<Value> = Vec::new();
    for part in exprs.closure(&[start]) {
        match exprs[part].op {
            Op::Invariant(value) => pending.push(value),
            Op::Phi(phi) => pending
                .extend(inner.entries().into_iter().filter_map(|entry| phi.incoming_from(entry))),
            _ => {}
        }
    }
    let mut seen = HashSet::new();
    while let Some(value) = pending.pop().filter(|_| seen.len() < LARGEST_SCOPE) {
        if inner.defines(value) {
            return true;
        }
        let is_computed = value
            .as_instruction()
            .is_some_and(|inst| inst.opcode() != Opcode::LLVMLoad && !inst.is_call());
        if is_computed && outer.defines(value) && seen.insert(value) {
            pending.extend(value.operands());
        }
    }
    false
}
