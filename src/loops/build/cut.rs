//! Cuts a loop's bound short, so that it stops after some iterations at no cost to each.

use super::flow::Flow;
use super::route::Route;
use super::scalar::Scalar;
use crate::llvm::{Loop, Value};
use crate::loops::analyse::operation::is_pointer;
use crate::loops::analyse::path::Bound;
use crate::loops::expr::{Expr, Op};
use crate::region::{self, Binary, InRegion, Order, Predicate};

/// A bound that the loop approaches by `step`, and goes on while it is short of.
#[derive(Clone, Copy)]
pub struct Cut<'ir> {
    pub bound: Bound<'ir>,
    pub step: i64,
    pub is_short_of: Predicate,
    /// Whether the source tests only that it has not met the bound.
    pub is_exact: bool,
    /// Whether that will do for the cut bound too, which lets LLVM unroll the loop as it would have.
    pub meets_wake: bool,
}

impl<'ir> Cut<'ir> {
    /// A bound of the latch's that stays the same throughout `scope`.
    pub fn find(route: &Route<'ir>, scope: Loop<'ir>) -> Option<Self> {
        route.path.cycle.bounds.iter().find_map(|&bound| Self::of(route, scope, bound))
    }

    fn of(route: &Route<'ir>, scope: Loop<'ir>, bound: Bound<'ir>) -> Option<Self> {
        let (Route { exprs, path, .. }, end) = (route, bound.compare.operand(1 - bound.side));
        let step =
            path.paces.step(bound.position).filter(|&step| step != 0 && !scope.defines(end))?;
        let is_available = |part: Expr| match exprs[part].op {
            Op::Invariant(value) => !scope.defines(value),
            op => !matches!(op, Op::Memory { .. }),
        };
        exprs.closure(&[bound.position]).into_iter().all(is_available).then_some(())?;
        let Some(region::Op::ICmp { predicate, .. }) = bound.compare.op::<InRegion>() else {
            return None;
        };
        let predicate = if bound.side == 0 { predicate } else { predicate.swapped() };
        let goes_on = if bound.outcome { predicate } else { predicate.inverse() };
        let signed = match (goes_on.order, step > 0) {
            // An index that runs up to zero, or down to -1, has to be short of that on the way.
            (Order::Ne, _) => end.as_int().is_some_and(|end| end < i64::from(step > 0)),
            (Order::Lt | Order::Le, true) | (Order::Gt | Order::Ge, false) => goes_on.signed,
            _ => return None,
        };
        Some(Self {
            bound,
            step,
            is_short_of: Predicate::new(if step > 0 { Order::Lt } else { Order::Gt }, signed),
            is_exact: goes_on == Predicate::NE,
            meets_wake: goes_on == Predicate::NE
                && scope == route.lp
                && route.lp.latches().count() == 1
                && route
                    .host
                    .affine(route.lp, bound.compare.operand(bound.side))
                    .is_some_and(|affine| affine.limit.is_none()),
        })
    }

    /// The bound that ends the loop after `stretch` iterations from `phis`, unless too few would be left
    /// for vector code. If those are not all known, it ends the loop at once.
    pub fn wake(
        &self,
        flow: &Flow<'ir>,
        route: &Route<'ir>,
        phis: Vec<Option<Value<'ir>>>,
        stretch: Value<'ir>,
    ) -> Value<'ir> {
        let Some(span @ [first, end]) = self.span(flow, route, phis) else {
            let ty = route.exprs[self.bound.position].ty;
            let least = ty.least(self.is_short_of.signed);
            let at_once = flow.splat(ty, if self.step > 0 { least } else { !least });
            return if is_pointer(self.end()) { flow.int_to_pointer(at_once) } else { at_once };
        };
        let wake = flow.advance(first, self.step, flow.with(Binary::Add, stretch, -1));
        let needed = flow.with(Binary::Add, stretch, route.least_room - 1);
        flow.select(self.has_room(flow, span, needed), wake, end)
    }

    /// What the latch compares in the iteration that starts with `phis`, if enough of those are known.
    pub fn span(
        &self,
        flow: &Flow<'ir>,
        Route { exprs, path, .. }: &Route<'ir>,
        phis: Vec<Option<Value<'ir>>>,
    ) -> Option<[Value<'ir>; 2]> {
        let known =
            path.cycle.next.iter().zip(phis).filter_map(|(next, value)| Some((next.0, value?)));
        let known = Vec::from_iter(known);
        let is_known = |part: Expr| {
            !matches!(exprs[part].op, Op::Phi(_)) || known.iter().any(|known| known.0 == part)
        };
        exprs.closure(&[self.bound.position]).into_iter().all(is_known).then_some(())?;
        let first = Scalar::new(flow, exprs, &path.cycle, known)
            .value_as(self.bound.position, self.end().ty());
        // The source may leave before it looks at its bound, which may then be poison.
        Some([first, self.end()].map(|value| flow.freeze(value)))
    }

    /// Whether `end` is at least so many `iterations` on from `first`.
    pub fn has_room(
        &self,
        flow: &Flow<'ir>,
        [first, end]: [Value<'ir>; 2],
        iterations: Value<'ir>,
    ) -> Value<'ir> {
        let ty = iterations.ty().describe();
        let number = |value: Value<'ir>| {
            if is_pointer(value) { flow.by_name("ptrtoint", &[value], ty) } else { value }
        };
        let [low, high] = if self.step > 0 { [first, end] } else { [end, first] }.map(number);
        let bits = low.ty().describe().bits().max(ty.bits());
        let distance = flow.resize(flow.binary(Binary::Sub, high, low), bits);
        let needed = flow.with(Binary::Mul, flow.resize(iterations, bits), self.step.abs());
        let is_far = flow.is(distance, Order::Ge, needed);
        match self.is_exact {
            true => is_far,
            false => flow.binary(Binary::And, is_far, flow.icmp(self.is_short_of, first, end)),
        }
    }

    pub fn end(&self) -> Value<'ir> {
        self.bound.compare.operand(1 - self.bound.side)
    }
}
