//! Turns a loop's branches into masks, and its exits into numbers of iterations.

use super::operation::{goes_to, tested_by};
use super::read::Reader;
use crate::llvm::{BasicBlock, Host, Instruction, Loop, Opcode, Scev, Value};
use crate::loops::expr::Expr;
use crate::policy::LARGEST_SWITCH;
use std::collections::HashMap;

#[derive(Default)]
pub struct Control<'ir> {
    /// Under what condition each block runs.
    pub masks: HashMap<BasicBlock<'ir>, Expr>,
    /// No exit but the latch's is taken in as many iterations as the least of these.
    pub limits: Vec<Scev<'ir>>,
    /// The iteration at whose very end the latch leaves.
    pub last: Option<Scev<'ir>>,
}

/// `None` if an exit depends on anything but the number of the iteration.
pub fn read_control<'ir>(
    host: &'ir Host,
    lp: Loop<'ir>,
    blocks: &[BasicBlock<'ir>],
    reader: &mut Reader<'ir>,
) -> Option<Control<'ir>> {
    let mut state = ControlReader { host, lp, reader, control: Control::default() };
    let latch = lp.latch()?;
    for (index, &block) in blocks.iter().enumerate() {
        let exprs = &mut state.reader.code.exprs;
        let incoming =
            blocks[..index].iter().filter_map(|&from| state.reader.edges.get(&[from, block]));
        let mask = match host.dominates(block, latch) {
            true => exprs.truth(true),
            false => exprs.any(&Vec::from_iter(incoming.copied())),
        };
        state.control.masks.insert(block, mask);

        let end = block.terminator();
        if !matches!(end.opcode(), Opcode::LLVMBr | Opcode::LLVMSwitch)
            || block
                .successors()
                .any(|next| blocks[1..index.max(1)].contains(&next) || next == block && index > 0)
        {
            return None;
        }
        let (mut inside, mut outside) = (Vec::new(), Vec::new());
        for next in block.successors() {
            let list = if blocks.contains(&next) { &mut inside } else { &mut outside };
            if !list.contains(&next) {
                list.push(next);
            }
        }
        for &next in &inside {
            let condition = match inside.len() {
                1 => state.reader.code.exprs.truth(true),
                _ => state.goes_to(end, &[next])?,
            };
            let edge = state.reader.code.exprs.and(mask, condition);
            state.reader.edges.insert([block, next], edge);
        }
        if outside.is_empty() {
            continue;
        }
        (end.opcode() == Opcode::LLVMBr).then_some(())?;
        if block == latch
            && let Some(last) = host.latch_count(lp)
        {
            state.control.last = Some(last);
        } else {
            state.leaves_if(end.operand(0), block.successors().next() == Some(outside[0]))?;
        }
    }
    Some(state.control)
}

struct ControlReader<'a, 'ir> {
    host: &'ir Host,
    lp: Loop<'ir>,
    reader: &'a mut Reader<'ir>,
    control: Control<'ir>,
}

impl<'ir> ControlReader<'_, 'ir> {
    /// The condition under which the terminator `end` goes to one of `targets`.
    fn goes_to(&mut self, end: Instruction<'ir>, targets: &[BasicBlock<'ir>]) -> Option<Expr> {
        let tested = self.reader.read(tested_by(end).0)?;
        let exprs = &mut self.reader.code.exprs;
        let condition = goes_to(exprs, end, tested, targets);
        let runs = exprs.alternatives(condition).len().max(exprs.conjuncts(condition).len());
        (end.opcode() == Opcode::LLVMBr || runs <= LARGEST_SWITCH).then_some(())?;
        Some(condition)
    }

    /// Notes that a block leaves if `condition` is `outcome`. One branch may join several exits.
    fn leaves_if(&mut self, condition: Value<'ir>, outcome: bool) -> Option<()> {
        if let Some(inst) = self.reader.inside(condition) {
            if let Some(parts) =
                inst.logical_operands(outcome).filter(|_| inst.uses().nth(1).is_none())
            {
                return parts.into_iter().try_for_each(|part| self.leaves_if(part, outcome));
            }
            if let Some(limit) = self.host.iterations_before(self.lp, inst, outcome) {
                self.control.limits.push(limit);
                return Some(());
            }
        }
        None
    }
}
