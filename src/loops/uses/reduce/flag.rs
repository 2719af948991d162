//! `found |= a[i] > k`, `if (a[i] != b[i]) same = 0`, and the like: any and all without an exit.
//!
//! Each has a mask, and a change that is the same whether one lane of it is true or many. So the
//! lanes are gathered at the width of the compare and tested once. Steps may overlap freely.

use super::Forms;
use crate::llvm::Value;
use crate::loops::build::sweep::Reduction;
use crate::loops::build::widen::{Shape, Step, Widener};
use crate::loops::expr::{Bits, Expr, Exprs, Op};
use crate::policy::{MATCH_FUEL, REGISTERS_PER_STEP};
use crate::region::{Binary, Cast, Order, Predicate, Type};

pub const RULE: &str = "loops-any-all";

#[derive(Clone, Copy, PartialEq)]
enum Change {
    /// The flag becomes an invariant.
    Set(Expr),
    Or(i64),
    /// `flag &= mask ? 0 : bits`, which clears the other bits whatever the mask is.
    And(i64),
}

pub fn recognise(
    exprs: &mut Exprs,
    flag: Expr,
    next: Expr,
    elements_per_iteration: i64,
) -> Option<Forms> {
    let mut finder =
        ChangeFinder { exprs, bits: Bits::default(), flag, change: None, fuel: MATCH_FUEL };
    let (mask, change) = (finder.changes_if(next)?, finder.change?);
    let mut masks = exprs.alternatives(mask);
    masks.sort_by_key(|&mask| {
        exprs.position(mask).map(|position| position * elements_per_iteration)
    });
    let mut masks = exprs.reroll(&masks, elements_per_iteration)?;
    // The source ignores poison once the flag is set, or when a later test sets it.
    if masks.len() > 1 {
        masks.iter_mut().for_each(|mask| *mask = exprs.freeze(*mask));
    }
    let mask = exprs.any(&masks);

    let lane = Type::int(exprs.widest(&[mask]));
    let miss = exprs.not(mask);
    let [hits, misses] = [mask, miss].map(|mask| exprs.make(Op::Cast(Cast::SExt), lane, &[mask]));
    let [none, all] = [0, -1].map(|value| exprs.constant(lane, value));
    let mut ways =
        vec![(Binary::Or, hits, Predicate::NE, none), (Binary::And, misses, Predicate::NE, all)];
    if let (Op::ICmp(predicate), &[a, b]) = (exprs[mask].op, &exprs[mask].args[..]) {
        match predicate.order {
            Order::Eq => {}
            Order::Ne if exprs.as_constant(b) == Some(-1) => {
                ways.push((Binary::And, a, predicate, b))
            }
            Order::Ne => {
                let zero = exprs.constant(exprs[a].ty, 0);
                ways.push((Binary::Or, exprs.binary(Binary::Xor, a, b), predicate, zero))
            }
            _ if !exprs.is_invariant(b) => {}
            Order::Gt | Order::Ge => ways.push((Binary::max(predicate.signed), a, predicate, b)),
            Order::Lt | Order::Le => ways.push((Binary::min(predicate.signed), a, predicate, b)),
        }
    }
    let stock = (Binary::Or, mask, Predicate::NE, exprs.truth(false));
    let mut gather =
        |(fold, lanes, predicate, bound): (Binary, Expr, Predicate, Expr)| -> Box<dyn Reduction> {
            let [lanes, bound] = [lanes, bound].map(|expr| exprs.freeze(expr));
            Box::new(Gather { fold, lanes, predicate, bound, change })
        };
    Some(Forms {
        rule: RULE,
        summary: format!("flag that changes if any {mask}"),
        // A flag has one operation for each register, so it takes more of them to fill the core.
        registers: 2 * REGISTERS_PER_STEP,
        stock: gather(stock),
        stock_bits: 1,
        ours: ways.into_iter().map(gather).collect(),
    })
}

struct ChangeFinder<'a, 'ir> {
    exprs: &'a mut Exprs<'ir>,
    bits: Bits,
    flag: Expr,
    /// The one change that is made anywhere.
    change: Option<Change>,
    fuel: usize,
}

impl ChangeFinder<'_, '_> {
    /// The mask under which `value` is the flag changed, and not the flag itself.
    fn changes_if(&mut self, value: Expr) -> Option<Expr> {
        self.fuel = self.fuel.checked_sub(1)?;
        let node = self.exprs[value].clone();
        let (rest, mask, change) = match (node.op, &node.args[..]) {
            _ if value == self.flag => return Some(self.exprs.truth(false)),
            _ if self.exprs.is_invariant(value) => {
                (self.flag, self.exprs.truth(true), Change::Set(value))
            }
            (Op::Select, &[condition, x, y]) if !self.exprs[condition].recurs => {
                let (x, y) = (self.changes_if(x)?, self.changes_if(y)?);
                let is_conditional = !matches!(self.change, Some(Change::And(_)));
                return is_conditional.then(|| self.exprs.select(condition, x, y));
            }
            (Op::Select, &[rest, yes, mask])
                if node.ty.is_mask() && self.exprs.as_constant(yes) == Some(-1) =>
            {
                (rest, mask, Change::Set(yes))
            }
            (Op::Select, &[rest, mask, no])
                if node.ty.is_mask() && self.exprs.as_constant(no) == Some(0) =>
            {
                (rest, self.exprs.not(mask), Change::Set(no))
            }
            (Op::Binary(kind @ (Binary::Or | Binary::And)), &[a, b]) => {
                let (rest, other) = if self.exprs[b].recurs { (b, a) } else { (a, b) };
                let (mask, bits) = self.bits.as_flag(self.exprs, other)?;
                match kind {
                    Binary::Or => (rest, mask, Change::Or(bits)),
                    _ => (rest, self.exprs.not(mask), Change::And(bits)),
                }
            }
            _ => return None,
        };
        (!self.exprs[mask].recurs && *self.change.get_or_insert(change) == change).then_some(())?;
        let earlier = self.changes_if(rest)?;
        Some(self.exprs.or(earlier, mask))
    }
}

/// The flag changes if any lane of `fold(lanes)` compares with `bound` as `predicate` says.
struct Gather {
    fold: Binary,
    lanes: Expr,
    predicate: Predicate,
    bound: Expr,
    change: Change,
}

impl Reduction for Gather {
    fn roots(&self) -> Vec<Expr> {
        let set = if let Change::Set(value) = self.change { Some(value) } else { None };
        [self.lanes, self.bound].into_iter().chain(set).collect()
    }

    fn open<'ir>(&self, widener: &Widener<'_, 'ir>, shape: Shape) -> Vec<Value<'ir>> {
        let ty = widener.code.exprs[self.lanes].ty;
        let least = ty.least(self.predicate.signed);
        let identity = if matches!(self.fold, Binary::Or | Binary::SMax | Binary::UMax) {
            least
        } else {
            !least
        };
        vec![
            widener.flow.splat(shape.ty(ty), identity);
            shape.registers.min(REGISTERS_PER_STEP) as usize
        ]
    }

    fn step<'ir>(&self, step: &Step<'_, 'ir>, partials: &mut [Value<'ir>]) {
        let (flow, values) = (&step.widener.flow, step.values(self.lanes));
        let fold = |a, b| flow.binary(self.fold, a, b);
        for (lanes, partial) in values.chunks(values.len() / partials.len()).zip(partials) {
            *partial = fold(*partial, flow.tree(lanes, fold));
        }
    }

    fn close<'ir>(
        &self,
        widener: &Widener<'_, 'ir>,
        shape: Shape,
        partials: &[Value<'ir>],
        before: Value<'ir>,
    ) -> Value<'ir> {
        let flow = &widener.flow;
        let lanes = flow.tree(partials, |a, b| flow.binary(self.fold, a, b));
        let any = flow.reduce(
            Binary::Or,
            flow.icmp(self.predicate, lanes, widener.invariant(self.bound, shape)),
        );
        match self.change {
            Change::Set(value) => flow.select(any, widener.invariant(value, Shape::SCALAR), before),
            Change::Or(bits) => flow.select(any, flow.with(Binary::Or, before, bits), before),
            Change::And(bits) => flow.select(
                any,
                flow.splat(before.ty().describe(), 0),
                flow.with(Binary::And, before, bits),
            ),
        }
    }
}
