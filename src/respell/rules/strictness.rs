//! `x < C`  ⇔  `x <= C - 1`, and `x > C`  ⇔  `x >= C + 1`, lane by lane.
//!
//! Holds when no lane of `C` would step past the end of its range. What was known of the signs is
//! dropped, because the step can cross the sign boundary.

use super::{Effect, Ordering, Rule, Then};
use crate::region::{Constant, Id, Op, Order, Predicate, Region};

pub const RULE: Rule = Rule {
    name: "strictness",
    effect: Effect::ChangesStrictness,
    then: Then::Stop,
    variants: &[rewrite],
};

fn rewrite(region: &mut Region, id: Id) -> Option<()> {
    let (ordering, bound) = Ordering::with_bound(region, id)?;
    let (predicate, bound) = toggle(&ordering, &bound)?;
    let bound = region.add_constant(ordering.ty, bound);
    region.define(id, Op::icmp(predicate), &[ordering.left, bound]);
    Some(())
}

/// The same test with the other strictness.
pub(super) fn toggle(ordering: &Ordering, bound: &Constant) -> Option<(Predicate, Constant)> {
    let Predicate { order, signed } = ordering.predicate;
    let least = ordering.ty.least(signed);
    let (order, step, end) = match order {
        Order::Lt => (Order::Le, -1, least),
        Order::Ge => (Order::Gt, -1, least),
        Order::Le => (Order::Lt, 1, !least),
        Order::Gt => (Order::Ge, 1, !least),
        Order::Eq | Order::Ne => return None,
    };
    let stepped = bound.map(|lane| lane.wrapping_add(step)).wrap(ordering.ty.bits());
    bound.all(|lane| lane != end).then_some((Predicate::new(order, signed), stepped))
}
