//! Follows each way from a loop's header back to it, and executes it symbolically.
//!
//! Loads and stores at different addresses are taken not to alias. `checks` makes sure of that.

use super::cycle::{Action, Bound, Cycle};
use crate::llvm::{BasicBlock, Host, Instruction, Loop, Opcode, Value};
use crate::loops::analyse::operation::{
    address, goes_to, is_pointer, lane_type, lanewise, table_entry, tested_by,
};
use crate::loops::expr::{Bit, Bits, Expr, Exprs, Op};
use crate::loops::refusal::{Outcome, Refusal};
use crate::policy::{MOST_CYCLES, WALK_FUEL};
use crate::region::{Binary, Cast, Order, Predicate, Type};
use std::collections::{HashMap, HashSet};

pub fn cycles<'ir>(
    host: &'ir Host,
    lp: Loop<'ir>,
    exprs: &mut Exprs<'ir>,
) -> Outcome<'ir, Vec<Cycle<'ir>>> {
    let header = lp.header();
    let (open, obstacle) = open_blocks(lp);
    if !open.contains(&header) {
        let inst = obstacle.or_else(|| effect_in(header)).expect("something closes each way round");
        let reason = if inst.is_call() {
            "every iteration calls a function that is not inlined"
        } else {
            "every iteration has a volatile or atomic access"
        };
        return Err(Refusal::at(inst, reason));
    }
    let (blocks, actions, next, accesses, bounds) = Default::default();
    let cycle = Cycle { blocks, actions, next, accesses, bounds, is_forked: false };
    let (values, pointer_tables, found) = Default::default();
    let mut walker =
        Walker { host, lp, exprs, open, values, pointer_tables, cycle, found, fuel: WALK_FUEL };
    for phi in header.phis() {
        let current = walker.exprs.intern(Op::Phi(phi), walker.ty(*phi), &[]);
        walker.values.insert(*phi, current);
    }
    walker.visit(header);
    match walker.found.is_empty() {
        true => Err("it is too large".into()),
        false => Ok(walker.found),
    }
}

/// An instruction that no path may have.
fn effect_in(block: BasicBlock) -> Option<Instruction> {
    block.instructions().find(|inst| match inst.opcode() {
        Opcode::LLVMBr | Opcode::LLVMSwitch => false,
        Opcode::LLVMStore => inst.plain_alignment().is_none(),
        Opcode::LLVMCall if inst.intrinsic().is_none() => true,
        _ => inst.is_terminator() || inst.is_pad() || inst.has_side_effects() && !inst.is_hint(),
    })
}

/// The blocks from which a back edge can be reached without such an instruction; and one that is in
/// the way. Most loops have a call close to each latch, and cost no more than this.
fn open_blocks(lp: Loop) -> (HashSet<BasicBlock>, Option<Instruction>) {
    let (mut open, mut seen, mut obstacle) = (HashSet::new(), HashSet::new(), None);
    let mut pending = lp.header().predecessors();
    while let Some(block) = pending.pop() {
        if !lp.contains(block) || !seen.insert(block) {
            continue;
        }
        match effect_in(block) {
            Some(effect) => obstacle = obstacle.or(Some(effect)),
            None => {
                open.insert(block);
                pending.extend(block.predecessors());
            }
        }
    }
    (open, obstacle)
}

struct Walker<'a, 'ir> {
    host: &'ir Host,
    lp: Loop<'ir>,
    exprs: &'a mut Exprs<'ir>,
    open: HashSet<BasicBlock<'ir>>,
    /// A definition dominates its uses, so a way never reads what an abandoned one has left here.
    values: HashMap<Value<'ir>, Expr>,
    /// For a pointer that is loaded from a constant table, a value that is zero if it is null.
    pointer_tables: HashMap<Value<'ir>, Option<Expr>>,
    /// The way so far.
    cycle: Cycle<'ir>,
    found: Vec<Cycle<'ir>>,
    fuel: usize,
}

impl<'ir> Walker<'_, 'ir> {
    fn visit(&mut self, block: BasicBlock<'ir>) {
        let marks = (self.cycle.actions.len(), self.cycle.accesses.len());
        self.cycle.blocks.push(block);
        let mut body = block
            .instructions()
            .filter(|inst| inst.opcode() != Opcode::LLVMPHI && !inst.is_terminator());
        if body.all(|inst| self.execute(inst).is_some()) {
            let mut targets = Vec::new();
            for next in block.successors().filter(|next| self.open.contains(next)) {
                if !targets.contains(&next) {
                    targets.push(next);
                }
            }
            targets.into_iter().for_each(|next| _ = self.follow(block, next));
        }
        self.cycle.blocks.pop();
        self.cycle.actions.truncate(marks.0);
        self.cycle.accesses.truncate(marks.1);
    }

    fn follow(&mut self, from: BasicBlock<'ir>, to: BasicBlock<'ir>) -> Option<()> {
        let (end, is_back_edge) = (from.terminator(), to == self.lp.header());
        (self.found.len() < MOST_CYCLES && (is_back_edge || !self.cycle.blocks.contains(&to)))
            .then_some(())?;
        self.fuel = self.fuel.checked_sub(from.successors().count())?;
        let mark = self.cycle.actions.len();
        if from.successors().any(|next| next != to) {
            let tested = self.value(tested_by(end).0);
            let condition = goes_to(self.exprs, end, tested, &[to]);
            self.require(condition)?;
        }
        let arrive = |phi: Instruction<'ir>| {
            (*phi, self.value(phi.incoming_from(from).expect("it is a predecessor")))
        };
        let phis = Vec::from_iter(to.phis().map(arrive));
        if is_back_edge {
            let next = phis.into_iter().map(|(phi, next)| (self.values[&phi], next)).collect();
            let bounds = self.bounds(end, from.successors().next() == Some(to));
            self.found.push(Cycle { next, bounds, ..self.cycle.clone() });
        } else {
            self.values.extend(phis);
            self.visit(to);
        }
        self.cycle.actions.truncate(mark);
        Some(())
    }

    /// Adds tests for `condition`, unless the way so far rules it out.
    fn require(&mut self, condition: Expr) -> Option<()> {
        let parts = self.exprs.conjuncts(condition);
        let parts = Vec::from_iter(
            parts.into_iter().flat_map(|part| by_fields(self.exprs, part).unwrap_or(vec![part])),
        );
        let known = Vec::from_iter(self.cycle.tests());
        let mut is_impossible = |&part: &Expr| {
            self.exprs.as_constant(part) == Some(0) || known.contains(&self.exprs.not(part))
        };
        (!parts.iter().any(&mut is_impossible)).then_some(())?;
        self.cycle
            .actions
            .extend(parts.into_iter().filter(|part| !known.contains(part)).map(Action::Test));
        Some(())
    }

    /// The compares with an invariant that all have to give `outcome` for the latch to go round.
    fn bounds(&mut self, end: Instruction<'ir>, outcome: bool) -> Vec<Bound<'ir>> {
        let is_exit = end.opcode() == Opcode::LLVMBr
            && end.block().successors().any(|next| !self.lp.contains(next));
        let Some(condition) = is_exit.then(|| end.operand(0)) else { return Vec::new() };
        let parts = condition.as_instruction().and_then(|inst| inst.logical_operands(!outcome));
        let compares =
            parts.map_or(vec![condition], Vec::from).into_iter().filter_map(Value::as_instruction);
        let bound = |compare: Instruction<'ir>| {
            (compare.opcode() == Opcode::LLVMICmp).then_some(())?;
            let side = (0..2).find(|side| !self.lp.defines(compare.operand(1 - side)))?;
            Some(Bound { compare, side, position: self.value(compare.operand(side)), outcome })
        };
        compares.filter_map(bound).collect()
    }

    /// What has no lanes can only be passed on, so any type will do for it.
    fn ty(&self, value: Value) -> Type {
        lane_type(self.host, value).unwrap_or(Type::int(64))
    }

    fn value(&mut self, value: Value<'ir>) -> Expr {
        let ty = self.ty(value);
        let constant = value.as_int().or((is_pointer(value) && value.is_null()).then_some(0));
        match constant.filter(|_| lane_type(self.host, value).is_some()) {
            Some(constant) => self.exprs.constant(ty, constant),
            None if self.lp.defines(value) => self.values[&value],
            None => self.exprs.intern(Op::Invariant(value), ty, &[]),
        }
    }

    /// `None` if the way cannot go on.
    fn execute(&mut self, inst: Instruction<'ir>) -> Option<()> {
        self.fuel = self.fuel.checked_sub(usize::from(!inst.is_hint()))?;
        if inst.opcode() == Opcode::LLVMStore {
            let (address, value) =
                (self.place(inst, 1, inst.operand(0))?, self.value(inst.operand(0)));
            self.cycle.actions.push(Action::Store { address, value });
        } else if inst.is_data() {
            let expr = self
                .compute(inst)
                .unwrap_or_else(|| self.exprs.intern(Op::Opaque(inst), self.ty(*inst), &[]));
            self.values.insert(*inst, expr);
        }
        Some(())
    }

    fn compute(&mut self, inst: Instruction<'ir>) -> Option<Expr> {
        let ty = lane_type(self.host, *inst)?;
        let name = inst.intrinsic().unwrap_or(inst.opcode_name());
        let (op, arity) = match name {
            "load" => return self.load(inst, ty),
            "getelementptr" => {
                let (base, offsets) = self.host.function().offsets(*inst)?;
                let indices = offsets
                    .scaled
                    .iter()
                    .map(|&(index, _)| self.operand(index))
                    .collect::<Option<Vec<_>>>()?;
                let base = self.value(base);
                return Some(address(self.exprs, base, &offsets, &indices));
            }
            "ptrtoint" => (Op::Cast(Cast::Trunc), 1),
            "or" if inst.is_disjoint() && !ty.is_mask() => (Op::Binary(Binary::Add), 2),
            "maxnum" | "minnum" => (Op::Named(name), 2),
            _ => lanewise(inst)?,
        };
        let mut args =
            inst.operands().take(arity).map(|arg| self.operand(arg)).collect::<Option<Vec<_>>>()?;
        if let (Op::ICmp(predicate), Some(&Some(entry))) =
            (op, self.pointer_tables.get(&inst.operand(0)))
            && predicate.is_equality()
            && inst.operand(1).is_null()
        {
            args[0] = entry;
        }
        match (op, &args[..]) {
            // Vector code reads through a pointer that hides any poison from the optimiser.
            (Op::Named("freeze"), &[x]) if matches!(self.exprs[x].op, Op::Memory { .. }) => Some(x),
            (Op::Cast(Cast::Trunc), &[x]) if ty.bits() > self.exprs[x].ty.bits() => None,
            (Op::Binary(Binary::UAddSat), &[x, step])
                if self.exprs.as_constant(step) == Some(1) =>
            {
                let has_room = self.exprs.compare(Predicate::NE, x, -1);
                self.require(has_room)?;
                Some(self.exprs.binary(Binary::Add, x, step))
            }
            _ => Some(
                as_cast(self.exprs, op, &args).unwrap_or_else(|| self.exprs.make(op, ty, &args)),
            ),
        }
    }

    fn operand(&mut self, value: Value<'ir>) -> Option<Expr> {
        lane_type(self.host, value).map(|_| self.value(value))
    }

    /// The address that `inst` accesses, spelt as an earlier access has spelt it.
    fn place(&mut self, inst: Instruction<'ir>, operand: usize, accessed: Value) -> Option<Expr> {
        inst.plain_alignment()?;
        matches!(lane_type(self.host, accessed)?.bits(), 8 | 16 | 32 | 64).then_some(())?;
        let own = self.operand(inst.operand(operand))?;
        let mut earlier = self.cycle.accesses.iter().map(|access| access.0);
        let address = earlier.find(|&other| {
            self.exprs.base(other) == self.exprs.base(own)
                && self.exprs.distance(other, own) == Some(0)
        });
        let address = address.unwrap_or(own);
        self.cycle.accesses.push((address, inst));
        Some(address)
    }

    fn load(&mut self, load: Instruction<'ir>, ty: Type) -> Option<Expr> {
        if ty.is_int()
            && self.operand(load.operand(0)).is_some()
            && load.plain_alignment().is_some()
        {
            let address = self.value(load.operand(0));
            let entry = table_entry(self.host, self.exprs, load, address)
                .filter(|_| self.host.affine(self.lp, load.operand(0)).is_none());
            let unseen = entry
                .and_then(|entry| self.exprs.table(entry))
                .filter(|table| table.entries.is_none());
            self.cycle.accesses.extend(unseen.and_then(|table| Some((table.array?, load))));
            match is_pointer(*load) {
                true => _ = self.pointer_tables.insert(*load, entry),
                false if entry.is_some() => return entry,
                false => {}
            }
        }
        let address = self.place(load, 0, *load)?;
        if let Some((_, value)) = self.cycle.stores().rfind(|store| store.0 == address) {
            let mut stores = self.cycle.accesses_to(address).filter(|inst| inst.has_side_effects());
            return stores.all(|store| store.operand(0).ty() == load.ty()).then_some(value);
        }
        let expr = self.exprs.intern(Op::Memory { is_pointer: is_pointer(*load) }, ty, &[address]);
        self.cycle.actions.push(Action::Load(expr));
        Some(expr)
    }
}

/// Reads the ways in which LLVM spells a narrow index once it has widened it: `x & 0xffffffff`, the same
/// without its sign, `x << 32 >> 32`, and `x & 0x80000000 == 0`.
fn as_cast(exprs: &mut Exprs, op: Op, args: &[Expr]) -> Option<Expr> {
    let (x, constant) = (args[0], exprs.as_constant(*args.get(1)?)?);
    let inner = exprs[x].args.get(1).and_then(|&arg| exprs.as_constant(arg));
    (exprs[x].ty.bits() == 64).then_some(())?;
    let is_loaded =
        |x| exprs.closure(&[x]).into_iter().any(|part| matches!(exprs[part].op, Op::Memory { .. }));
    let (x, bits, extension) = match (op, exprs[x].op) {
        (Op::Binary(Binary::And), _) if constant == u32::MAX.into() => (x, 32, Cast::ZExt),
        (Op::Binary(Binary::And), _) if constant == i32::MAX.into() && !is_loaded(x) => {
            (x, 31, Cast::ZExt)
        }
        (Op::Binary(Binary::AShr), Op::Binary(Binary::Shl))
            if constant == 32 && inner == Some(32) =>
        {
            (exprs[x].args[0], 32, Cast::SExt)
        }
        (Op::ICmp(predicate), Op::Binary(Binary::And))
            if predicate.is_equality() && constant == 0 && inner == Some(1 << 31) =>
        {
            let narrow = exprs.resize(exprs[x].args[0], 32, Cast::Trunc);
            let order = if predicate == Predicate::EQ { Order::Gt } else { Order::Le };
            return Some(exprs.compare(Predicate::new(order, true), narrow, -1));
        }
        _ => return None,
    };
    let narrow = exprs.resize(x, bits, Cast::Trunc);
    Some(exprs.resize(narrow, 64, extension))
}

/// If `test` is the equality of two words that are put together from fields, that of each field.
fn by_fields(exprs: &mut Exprs, test: Expr) -> Option<Vec<Expr>> {
    let is_joined = |side: &Expr| matches!(exprs[*side].op, Op::Binary(Binary::Or | Binary::Add));
    (exprs[test].op == Op::ICmp(Predicate::EQ) && exprs[test].args.iter().all(is_joined))
        .then_some(())?;
    let (sides, mut bits) = (exprs[test].args.clone(), Bits::default());
    let [left, right] = [sides[0], sides[1]].map(|side| bits.of(exprs, side));
    let (mut tests, mut at) = (Vec::new(), 0);
    while at < left.len() {
        match (left[at], right[at]) {
            (Bit::Known(a), Bit::Known(b)) if a == b => at += 1,
            (Bit::Of(a, 0), Bit::Of(b, 0)) if exprs[a].ty == exprs[b].ty && !sides.contains(&a) => {
                for bit in 0..exprs[a].ty.bits() {
                    (left.get(at) == Some(&Bit::Of(a, bit)) && right[at] == Bit::Of(b, bit))
                        .then_some(())?;
                    at += 1;
                }
                tests.push(exprs.icmp(Predicate::EQ, a, b));
            }
            _ => return None,
        }
    }
    Some(tests)
}
