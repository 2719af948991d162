//! `extractelement m, i`  ⇔  `bitcast(m) & (1 << i) != 0`, for a mask that is read lane by lane.
//!
//! Holds once the mask is frozen: one poison lane would poison the whole bitmask. On a big-endian
//! target the first lane is the highest bit. If `m` is a compare, the bits of its inverse
//! may be tested for zero instead.

use super::{Effect, Rule, Then};
use crate::region::{Binary, Cast, Id, Op, Predicate, Region, Type};

pub const RULE: Rule = Rule {
    name: "bitmask",
    effect: Effect::Restructures,
    then: Then::Continue,
    variants: &[
        |region, id| rewrite(region, id, Predicate::NE),
        |region, id| rewrite(region, id, Predicate::EQ),
    ],
};

fn rewrite(region: &mut Region, id: Id, test: Predicate) -> Option<()> {
    let (Op::Extract, &[mask, _]) = (&region[id].op, &region[id].args[..]) else {
        return None;
    };
    let ty = region[mask].ty;
    let count = ty.fixed_lanes().filter(|&count| ty.is_mask() && count <= 64)?;
    let lane_read_by = |user: Id| {
        let node = &region[user];
        (node.op == Op::Extract && node.member).then_some(())?;
        let lane = region.constant(node.args[1])?.as_splat()?;
        (0..count.into()).contains(&lane).then_some((user, lane))
    };
    let reads: Vec<(Id, i64)> = region.users(mask).filter_map(lane_read_by).collect();
    if reads.len() < 2 || region[mask].site.is_none() {
        return None;
    }

    let mut mask = mask;
    if test == Predicate::EQ {
        let inverse = region.complement(mask, |_| false).filter(|form| form.op.is_compare())?;
        mask = region.add_at(mask, inverse.op, ty, &region[mask].args.clone());
    }
    let word = Type::int(count);
    let frozen = region.add_frozen(mask, mask);
    let bits = region.add_at(mask, Op::Cast(Cast::Bit), word, &[frozen]);
    let zero = region.add_splat(word, 0);
    for (read, lane) in reads {
        let position = if region.big_endian { i64::from(count) - 1 - lane } else { lane };
        let bit = region.add_splat(word, 1 << position);
        let masked = region.add_at(read, Binary::And.into(), word, &[bits, bit]);
        region.define(read, Op::icmp(test), &[masked, zero]);
    }
    Some(())
}
