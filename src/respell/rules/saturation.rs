//! `x >u C`  ⇔  `uadd.sat(x, MAX - C) <s 0`  for `C <= MAX`,
//! `x >u C`  ⇔  `usub.sat(x, C - MAX) <s 0`  for `C >= MAX`, the greatest signed value.
//!
//! Holds when every lane of `C` is on the same side of `MAX`. It pays where the mask's consumer
//! reads only sign bits.
//!
//! `zext (a >u b)`  ⇔  `umin(usub.sat(a, b), 1)` at the operands' own width. This always holds.

use super::{Effect, Ordering, Rule, Then, strictness};
use crate::region::{Binary, Cast, Id, Op, Order, Predicate, Region};

pub const RULE: Rule = Rule {
    name: "saturation",
    effect: Effect::AddsOperations,
    then: Then::Stop,
    variants: &[as_sign, as_one],
};

fn as_sign(region: &mut Region, id: Id) -> Option<()> {
    let (ordering, bound) = Ordering::with_bound(region, id)?;
    let bound = match ordering.predicate {
        Predicate { signed: true, .. } => return None,
        Predicate { order: Order::Gt, .. } => bound,
        Predicate { order: Order::Ge, .. } => strictness::toggle(&ordering, &bound)?.1,
        _ => return None,
    };
    let Ordering { left, ty, .. } = ordering;
    let max = !ty.signed_min();
    let (kind, amount) = if bound.all(|c| c >= 0) {
        (Binary::UAddSat, bound.map(|c| max - c))
    } else if bound.all(|c| c < 0 || c == max) {
        (Binary::USubSat, bound.map(|c| c.wrapping_sub(max)))
    } else {
        return None;
    };
    let amount = region.add_constant(ty, amount);
    let moved = region.add_at(id, kind.into(), ty, &[left, amount]);
    let zero = region.add_splat(ty, 0);
    region.define(id, Op::icmp(Predicate::new(Order::Lt, true)), &[moved, zero]);
    Some(())
}

fn as_one(region: &mut Region, id: Id) -> Option<()> {
    let (Op::Cast(Cast::ZExt), &[mask]) = (&region[id].op, &region[id].args[..]) else {
        return None;
    };
    let Ordering { predicate, left, right, ty, .. } =
        Ordering::of(region, mask).filter(|ordering| ordering.ty == region[id].ty)?;
    let operands = match (predicate.order, predicate.signed) {
        (Order::Gt, false) => [left, right],
        (Order::Lt, false) => [right, left],
        _ => return None,
    };
    let excess = region.add_at(id, Binary::USubSat.into(), ty, &operands);
    let one = region.add_splat(ty, 1);
    region.define(id, Binary::UMin.into(), &[excess, one]);
    Some(())
}
