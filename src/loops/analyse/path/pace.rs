//! Works out how each value changes from one iteration of a cycle to the next.

use crate::loops::expr::{Expr, Exprs, Op};
use crate::region::{Cast, Order, Predicate};
use std::collections::HashMap;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pace {
    /// It grows by a constant, which for an invariant is zero.
    Step(i64),
    /// It is made from invariants and from elements, which are loads whose address steps.
    Element,
    /// It is some other function of those and of what steps.
    Mixed,
    Unknown,
}

impl Pace {
    pub const INVARIANT: Self = Self::Step(0);
}

#[derive(Clone, Default)]
pub struct Paces(HashMap<Expr, Pace>);

impl Paces {
    /// For `roots` and all behind them. `changes` has the current and next value of each variable.
    pub fn of(exprs: &Exprs, changes: &[(Expr, Expr)], roots: &[Expr]) -> Self {
        let mut paces = Self::default();
        let currents = changes.iter().map(|change| change.0);
        for expr in exprs.closure(&Vec::from_iter(roots.iter().copied().chain(currents))) {
            let pace = paces.compute(exprs, changes, expr);
            paces.0.insert(expr, pace);
        }
        paces
    }

    /// `expr` must be among those that this was made for.
    pub fn get(&self, expr: Expr) -> Pace {
        self.0[&expr]
    }

    pub fn is_known_as(&self, expr: Expr, pace: Pace) -> bool {
        self.0.get(&expr) == Some(&pace)
    }

    /// The same for any expression of the cycle's variables.
    pub fn extend_to(&mut self, exprs: &Exprs, root: Expr) -> Pace {
        for expr in exprs.closure(&[root]) {
            if !self.0.contains_key(&expr) {
                self.0.insert(expr, self.compute(exprs, &[], expr));
            }
        }
        self.get(root)
    }

    /// Whether `expr` is a load from an address that steps.
    pub fn is_element(&self, exprs: &Exprs, expr: Expr) -> bool {
        matches!(exprs[expr].op, Op::Memory { .. }) && self.get(expr) == Pace::Element
    }

    pub fn elements(&self, exprs: &Exprs, roots: &[Expr]) -> Vec<Expr> {
        exprs.closure(roots).into_iter().filter(|&expr| self.is_element(exprs, expr)).collect()
    }

    pub fn step(&self, expr: Expr) -> Option<i64> {
        if let Pace::Step(step) = self.get(expr) { Some(step) } else { None }
    }

    fn compute(&self, exprs: &Exprs, changes: &[(Expr, Expr)], expr: Expr) -> Pace {
        let node = &exprs[expr];
        let args = || node.args.iter().map(|&arg| self.get(arg));
        let as_variable = || match changes.iter().find(|change| change.0 == expr) {
            Some(&(_, next)) if exprs.base(next) != expr && exprs[next].op == Op::Offset => {
                Pace::Unknown
            }
            Some(&(_, next)) => exprs.distance(expr, next).map_or(Pace::Unknown, Pace::Step),
            None => Pace::INVARIANT,
        };
        match (node.op, args().next()) {
            (Op::Opaque(_), _) => Pace::Unknown,
            (Op::Phi(_), _) | (Op::Memory { .. }, Some(Pace::INVARIANT)) => as_variable(),
            (Op::Memory { .. }, Some(Pace::Step(_))) => Pace::Element,
            (Op::Memory { .. }, _) => Pace::Unknown,
            _ if args().any(|pace| pace == Pace::Unknown) => Pace::Unknown,
            _ if args().all(|pace| pace == Pace::INVARIANT) => Pace::INVARIANT,
            _ if args().all(|pace| matches!(pace, Pace::INVARIANT | Pace::Element)) => {
                Pace::Element
            }
            _ => self.linear_step(exprs, expr).map_or(Pace::Mixed, Pace::Step),
        }
    }

    /// An extension counts as linear, which it is while [`Self::wrap_test`] holds.
    fn linear_step(&self, exprs: &Exprs, expr: Expr) -> Option<i64> {
        let node = &exprs[expr];
        let step = match node.op {
            Op::Cast(_) if !node.ty.is_mask() => self.step(node.args[0])?,
            Op::ICmp(predicate) if predicate.is_equality() => {
                return (self.step(node.args[0])? == self.step(node.args[1])?).then_some(0);
            }
            _ => exprs.addends(expr)?.1.into_iter().try_fold(0i64, |sum, (part, factor)| {
                Some(sum.wrapping_add(self.step(part)?.wrapping_mul(factor)))
            })?,
        };
        let spare = i64::BITS - node.ty.bits();
        // Larger steps are of no use, and their limits could overflow.
        Some(step << spare >> spare).filter(|step| i32::try_from(*step).is_ok())
    }

    /// If `expr` extends a value that steps, the test that the next step does not wrap.
    pub fn wrap_test(&self, exprs: &mut Exprs, expr: Expr) -> Option<Expr> {
        let Op::Cast(cast @ (Cast::ZExt | Cast::SExt)) = exprs[expr].op else { return None };
        let (narrow, signed) = (exprs[expr].args[0], cast == Cast::SExt);
        let (step, least) =
            (self.step(narrow).filter(|&step| step != 0)?, exprs[narrow].ty.least(signed));
        let (order, end) = if step > 0 { (Order::Lt, !least) } else { (Order::Gt, least) };
        Some(exprs.compare(
            Predicate::new(order, signed),
            narrow,
            end.wrapping_sub(step - step.signum()),
        ))
    }
}
