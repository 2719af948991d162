//! `a <= b`  ⇔  `min(a, b) == a`  ⇔  `max(a, b) == b`, and likewise for `>=`.
//!
//! Always holds, once the operand that is read twice is frozen.

use super::{Ordering, Rule};
use crate::region::{Binary, Id, Op, Order, Predicate, Region};

pub const RULE: Rule = Rule {
    name: "min-max",
    leads_on: false,
    variants: &[
        |region, id| rewrite(region, id, false),
        |region, id| rewrite(region, id, true),
    ],
};

fn rewrite(region: &mut Region, id: Id, from_the_right: bool) -> Option<()> {
    let Ordering {
        predicate,
        left,
        right,
        ty,
        ..
    } = Ordering::of(region, id)?;
    let (predicate, kept, other) = match from_the_right {
        true => (predicate.swapped(), right, left),
        false => (predicate, left, right),
    };
    let kind = match predicate.order {
        Order::Le => Binary::min(predicate.signed),
        Order::Ge => Binary::max(predicate.signed),
        _ => return None,
    };
    let kept = region.add_frozen(id, kept);
    let extreme = region.add_at(id, kind.into(), ty, &[kept, other]);
    region.define(id, Op::icmp(Predicate::EQ), &[extreme, kept]);
    Some(())
}
