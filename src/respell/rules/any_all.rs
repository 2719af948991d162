//! `bitcast(m) != 0`  ⇔  `reduce.or(m)`, and `bitcast(m) == -1`  ⇔  `reduce.and(m)`.
//!
//! Always holds: one poison lane poisons both sides. The two other tests, "none" and "not all", are
//! the same reductions of `~m`.

use super::{Effect, Rule, Then, invert};
use crate::region::{Binary, Cast, Id, Op, Predicate, Region};

pub const RULE: Rule =
    Rule { name: "any-all", effect: Effect::Restructures, then: Then::Stop, variants: &[rewrite] };

fn rewrite(region: &mut Region, id: Id) -> Option<()> {
    let (&Op::ICmp { predicate, .. }, &[bits, word]) = (&region[id].op, &region[id].args[..])
    else {
        return None;
    };
    let (Op::Cast(Cast::Bit), &[mask]) = (&region[bits].op, &region[bits].args[..]) else {
        return None;
    };
    if region[id].ty.is_vector() || !region[mask].ty.is_mask() || !region[mask].ty.is_vector() {
        return None;
    }
    let (kind, mask) = match (predicate, region.constant(word)?.as_splat()?) {
        (Predicate::NE, 0) => (Binary::Or, mask),
        (Predicate::EQ, -1) => (Binary::And, mask),
        (Predicate::EQ, 0) => (Binary::And, invert::complement_of(region, mask)?),
        (Predicate::NE, -1) => (Binary::Or, invert::complement_of(region, mask)?),
        _ => return None,
    };
    region.define(id, Op::Reduce(kind), &[mask]);
    Some(())
}
