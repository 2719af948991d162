//! `a <u b`  ⇔  `a <s b`, and `umin(a, b)`  ⇔  `smin(a, b)`; likewise for the other orderings.
//!
//! Holds when the operands' signs agree in every lane, by `samesign` or by known bits. One
//! non-negative operand is not enough.

use super::{Effect, Ordering, Rule, Then};
use crate::region::{Binary, Id, Op, Order, Predicate, Region};

pub const RULE: Rule = Rule {
    name: "signedness",
    effect: Effect::ChangesSignedness,
    then: Then::Continue,
    variants: &[compare, min_max],
};

fn compare(region: &mut Region, id: Id) -> Option<()> {
    let Ordering { predicate, same_sign, left, right, .. } = Ordering::of(region, id)?;
    let predicate = Predicate::new(predicate.order, !predicate.signed);
    same_sign.then(|| region.define(id, Op::ICmp { predicate, same_sign }, &[left, right]))
}

fn min_max(region: &mut Region, id: Id) -> Option<()> {
    let Op::Binary { kind, same_sign } = region[id].op else {
        return None;
    };
    let Predicate { order, signed } = kind.picks()?;
    let kind = match order {
        Order::Lt => Binary::min(!signed),
        _ => Binary::max(!signed),
    };
    let args = region[id].args.clone();
    same_sign.then(|| region.define(id, Op::Binary { kind, same_sign }, &args))
}
