//! Any other spelling of a bitmask, a count, a first lane or a mask from bits  ⇔  the one with a
//! single `bitcast`.
//!
//! This is the way back for `pack`, `lane-count`, `first-lane` and `unpack`, and holds as they do.
//! It is a rule apart because it pays on the very targets where they cannot.

use super::{first_lane, lane_count, pack, unpack};
use crate::region::{Binary, Cast, Id, Op, Region};
use crate::respell::rules::{Effect, Rewrite, Rule, Then};

pub const RULE: Rule = Rule {
    name: "to-bitcast",
    effect: Effect::Restructures,
    then: Then::Continue,
    variants: &[
        |region, id| unless_done(region, id, pack::to_bitcast),
        |region, id| unless_done(region, id, lane_count::to_bitcast),
        |region, id| unless_done(region, id, first_lane::to_bitcast),
        unpack::to_bitcast,
    ],
};

/// Applies `rewrite`, unless `id` comes straight from the `bitcast` of one mask.
fn unless_done(region: &mut Region, id: Id, rewrite: Rewrite) -> Option<()> {
    let mut bits = id;
    while let Op::Popcount
    | Op::TrailingZeros
    | Op::LeadingZeros
    | Op::Cast(Cast::ZExt)
    | Op::Not
    | Op::Binary { kind: Binary::Xor, .. } = region[bits].op
    {
        bits = region[bits].args[0];
    }
    let is_done = region.is_bitmask(bits) && region.halves(region[bits].args[0]).is_none();
    if is_done { None } else { rewrite(region, id) }
}
