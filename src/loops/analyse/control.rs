//! Turns a loop's branches into masks, and sorts its exits into those that count iterations and
//! those that look at data.

use super::read::Reader;
use crate::llvm::{BasicBlock, Host, Instruction, Loop, Opcode, Scev, Value};
use crate::loops::expr::Expr;
use crate::loops::refusal::{Outcome, refuse};
use crate::policy::LARGEST_SWITCH;
use std::collections::HashMap;

#[derive(Default)]
pub struct Control<'ir> {
    /// Under what condition each block runs, in an iteration that does not leave before it.
    pub masks: HashMap<BasicBlock<'ir>, Expr>,
    /// The conditions on data under which an iteration leaves, in the order that it tests them.
    pub exits: Vec<Expr>,
    /// Whether one of them needs a load that the source might not have done by then.
    pub has_guarded_exit: bool,
    /// No other exit is taken in as many iterations as the least of these.
    pub limits: Vec<Scev<'ir>>,
    /// The iteration at whose very end the latch leaves.
    pub last: Option<Scev<'ir>>,
}

pub fn read_control<'ir>(
    host: &'ir Host,
    lp: Loop<'ir>,
    blocks: &[BasicBlock<'ir>],
    reader: &mut Reader<'ir>,
) -> Outcome<'ir, Control<'ir>> {
    let mut state = ControlReader { host, lp, reader, control: Control::default() };
    let latch = lp.latch().ok_or("it has several back edges")?;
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
            return refuse("its control flow is irregular");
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
        if end.opcode() == Opcode::LLVMSwitch {
            let condition = state.goes_to(end, &outside)?;
            state.add_exit(mask, condition);
        } else if block == latch
            && let Some(last) = host.latch_count(lp)
        {
            state.control.last = Some(last);
        } else {
            state.leaves_if(mask, end.operand(0), block.successors().next() == Some(outside[0]))?;
        }
    }
    Ok(state.control)
}

/// Reads `value` as another rotated to the left, which is how LLVM makes a switch dense.
fn without_rotation(value: Value) -> Option<(Value, u32)> {
    let rotation = value
        .as_instruction()
        .filter(|inst| inst.intrinsic() == Some("fshl") && inst.operand(0) == inst.operand(1))?;
    let turn = u32::try_from(rotation.operand(2).as_int()?).ok()?;
    Some((rotation.operand(0), turn % value.ty().describe().bits()))
}

struct ControlReader<'a, 'ir> {
    host: &'ir Host,
    lp: Loop<'ir>,
    reader: &'a mut Reader<'ir>,
    control: Control<'ir>,
}

impl<'ir> ControlReader<'_, 'ir> {
    /// The condition under which the terminator `end` goes to one of `targets`.
    fn goes_to(
        &mut self,
        end: Instruction<'ir>,
        targets: &[BasicBlock<'ir>],
    ) -> Outcome<'ir, Expr> {
        let (tested, turn) = without_rotation(end.operand(0))
            .filter(|_| end.opcode() == Opcode::LLVMSwitch)
            .unwrap_or((end.operand(0), 0));
        let tested = self.reader.read(tested)?;
        let exprs = &mut self.reader.code.exprs;
        let mut successors = end.block().successors().map(|next| targets.contains(&next));
        let is_first = successors.next() == Some(true);
        if end.opcode() == Opcode::LLVMBr {
            return Ok(if is_first { tested } else { exprs.not(tested) });
        }
        // The first successor of a switch is its default, from which the other cases are exceptions.
        let cases = end.case_values().into_iter().zip(successors).filter(|case| case.1 != is_first);
        let bits = exprs[tested].ty.bits();
        let turned_back = |value: i64| {
            let value = u128::from(value as u64 & u64::MAX >> (64 - bits));
            (value >> turn | value << (bits - turn)) as i64
        };
        let values = cases.filter_map(|(value, _)| value.as_int()).map(turned_back).collect();
        let is_exception = exprs.one_of(tested, values);
        if exprs.alternatives(is_exception).len() > LARGEST_SWITCH {
            return refuse("it has a switch with too many cases");
        }
        Ok(if is_first { exprs.not(is_exception) } else { is_exception })
    }

    /// Notes that a block leaves if `condition` is `outcome`. One branch may join both sorts of exit.
    fn leaves_if(&mut self, mask: Expr, condition: Value<'ir>, outcome: bool) -> Outcome<'ir, ()> {
        if let Some(inst) = self.reader.inside(condition) {
            let operands = Vec::from_iter(inst.operands());
            let is = |value: Value, truth: bool| value.as_int() == Some(-i64::from(truth));
            let parts = match (inst.opcode(), &operands[..], outcome) {
                (Opcode::LLVMOr, &[a, b], true) | (Opcode::LLVMAnd, &[a, b], false) => Some([a, b]),
                (Opcode::LLVMSelect, &[a, yes, b], true) if is(yes, true) => Some([a, b]),
                (Opcode::LLVMSelect, &[a, b, no], false) if is(no, false) => Some([a, b]),
                _ => None,
            };
            if let Some(parts) = parts.filter(|_| inst.uses().nth(1).is_none()) {
                return parts.into_iter().try_for_each(|part| self.leaves_if(mask, part, outcome));
            }
            if let Some(limit) = self.host.iterations_before(self.lp, inst, outcome) {
                self.control.limits.push(limit);
                return Ok(());
            }
        }
        let tested = self.reader.read(condition)?;
        let condition = if outcome { tested } else { self.reader.code.exprs.not(tested) };
        self.add_exit(mask, condition);
        Ok(())
    }

    fn add_exit(&mut self, mask: Expr, condition: Expr) {
        let exprs = &mut self.reader.code.exprs;
        let exit = exprs.and(mask, condition);
        self.control.exits.extend(exprs.alternatives(exit));
        let (needed, loads) = (exprs.closure(&[exit]), &self.reader.loads);
        let always_runs = |load: Instruction<'ir>| {
            self.control
                .masks
                .get(&load.block())
                .is_some_and(|&mask| exprs.as_constant(mask) == Some(-1))
        };
        let is_done = |load: Expr| loads.iter().any(|own| own.0 == load && always_runs(own.1));
        self.control.has_guarded_exit |=
            loads.iter().any(|load| needed.contains(&load.0) && !is_done(load.0));
    }
}
