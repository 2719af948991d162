//! `x + A <u K`  ⇔  `x + (A ^ MIN) <s K ^ MIN`, and likewise for the other unsigned orderings.
//!
//! Holds for all constants; a bare `x` has `A = 0`. The range that the compare accepts may first be
//! turned to the other end of the number line, `x + A <u K`  ⇔  `x + A - K >u ~K`, for targets
//! that have only one direction of compare.
//!
//! `x <u y`  ⇔  `x ^ MIN <s y ^ MIN`, where `y` comes from an earlier block, as a loop's threshold does.

use super::{Effect, Ordering, Rule, Then};
use crate::region::{Binary, Constant, Id, Op, Order, Predicate, Region};

pub const RULE: Rule = Rule {
    name: "bias",
    effect: Effect::AddsOperations,
    then: Then::Stop,
    variants: &[
        |region, id| rewrite(region, id, false),
        |region, id| rewrite(region, id, true),
        flip_signs,
    ],
};

fn rewrite(region: &mut Region, id: Id, turned: bool) -> Option<()> {
    let (Ordering { mut predicate, left, ty, .. }, mut bound) = Ordering::with_bound(region, id)?;
    if predicate.signed {
        return None;
    }
    let (x, mut addend) = without_addend(region, left).unwrap_or((left, Constant::splat(0)));
    if turned {
        // The first value above the split that the compare makes.
        let step = i64::from(matches!(predicate.order, Order::Gt | Order::Le));
        addend = addend.zip(&bound, |a, k| a.wrapping_sub(k).wrapping_sub(step));
        bound = bound.map(|k| !k);
        predicate = predicate.swapped();
    }

    let [addend, bound] =
        [addend, bound].map(|c| region.add_constant(ty, c.map(|lane| lane ^ ty.signed_min())));
    let biased = region.add_at(id, Binary::Add.into(), ty, &[x, addend]);
    region.define(id, Op::icmp(Predicate::new(predicate.order, true)), &[biased, bound]);
    Some(())
}

fn flip_signs(region: &mut Region, id: Id) -> Option<()> {
    let Ordering { predicate, left, right, ty, .. } = Ordering::of(region, id)?;
    let is_earlier =
        |side: Id| region[side].block.is_some() && region[side].block != region[id].block;
    (!predicate.signed && (is_earlier(left) || is_earlier(right))).then_some(())?;
    let mut at = region.at(id);
    let sides =
        [left, right].map(|side| at.beside(side).binary_with(Binary::Xor, side, ty.signed_min()));
    region.define(id, Op::icmp(Predicate::new(predicate.order, true)), &sides);
    Some(())
}

/// Reads `id` as `x + A`.
fn without_addend(region: &Region, id: Id) -> Option<(Id, Constant)> {
    match (region[id].op.binary()?, &region[id].args[..]) {
        (Binary::Add, &[x, addend]) => Some((x, region.constant(addend)?.clone())),
        _ => None,
    }
}
