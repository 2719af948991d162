//! `min(a, b)`  ⇔  `select (a < b), a, b`, and likewise for max.
//!
//! Always holds, once the operands are frozen. A target without the instruction expands it in this
//! way itself; doing so here lets the other rules at the compare.

use super::{Effect, Rule, Then, bias, invert, signedness};
use crate::region::{Id, Op, Region};

pub const RULE: Rule = Rule {
    name: "expand",
    effect: Effect::AddsOperations,
    then: Then::Try(&[&invert::RULE, &signedness::RULE, &bias::RULE]),
    variants: &[rewrite],
};

fn rewrite(region: &mut Region, id: Id) -> Option<()> {
    let (&Op::Binary { kind, same_sign }, &[a, b]) = (&region[id].op, &region[id].args[..]) else {
        return None;
    };
    let ty = region[id].ty;
    let predicate = kind.picks().filter(|_| ty.is_vector())?;
    let [a, b] = [a, b].map(|operand| region.add_frozen(id, operand));
    let first = region.add_at(id, Op::ICmp { predicate, same_sign }, ty.with_bits(1), &[a, b]);
    region.define(id, Op::Select { swapped: false, flags: 0 }, &[first, a, b]);
    Some(())
}
