//! `a <= b`  ⇔  `max(a, b) == b`, and `lo <= x && x <= hi`  ⇔  `max(x, lo) == min(x, hi)`;
//! likewise for `>=` and for the values outside a range.
//!
//! Always holds, once the operand that is read twice is frozen. In the first form that is the right
//! one, which is the likelier to be in a register already.

use super::{Effect, Ordering, Rule, Then};
use crate::region::{Binary, Id, Op, Order, Predicate, Region};

pub const RULE: Rule = Rule {
    name: "min-max",
    effect: Effect::AddsOperations,
    then: Then::Stop,
    variants: &[one_bound, two_bounds],
};

fn one_bound(region: &mut Region, id: Id) -> Option<()> {
    let Ordering { predicate, left, right, ty, .. } = Ordering::of(region, id)?;
    let kind = clamp(predicate.swapped())?;
    let right = region.add_frozen(id, right);
    let extreme = region.add_at(id, kind.into(), ty, &[left, right]);
    region.define(id, Op::icmp(Predicate::EQ), &[extreme, right]);
    Some(())
}

fn two_bounds(region: &mut Region, id: Id) -> Option<()> {
    let (kind @ (Binary::And | Binary::Or), &[a, b]) =
        (region[id].op.binary()?, &region[id].args[..])
    else {
        return None;
    };
    let inside = |predicate: Predicate| {
        if kind == Binary::And { predicate } else { predicate.inverse() }
    };
    let (a, b) = (Ordering::of(region, a)?, Ordering::of(region, b)?);
    if a.left != b.left || a.predicate != b.predicate.swapped() {
        return None;
    }
    let bounds = [(clamp(inside(a.predicate))?, a.right), (clamp(inside(b.predicate))?, b.right)];
    let x = region.add_frozen(id, a.left);
    let clamped = bounds.map(|(kind, bound)| region.add_at(id, kind.into(), a.ty, &[x, bound]));
    region.define(id, Op::icmp(inside(Predicate::EQ)), &clamped);
    Some(())
}

/// The operation that leaves `x` as it is exactly when `x P y`.
fn clamp(predicate: Predicate) -> Option<Binary> {
    match predicate.order {
        Order::Le => Some(Binary::min(predicate.signed)),
        Order::Ge => Some(Binary::max(predicate.signed)),
        _ => None,
    }
}
