//! `bitcast k to <N x i1>`  ⇔  `splat(k) & <1, 2, 4, …> != 0`.
//!
//! Always holds. Lanes that are narrower than `k` each take the part of it that has their bit.

use super::mask::{BitOrder, Mask, WORD, is_lane_count};
use crate::region::{Binary, Cast, Constant, Id, Op, Predicate, Region};
use crate::respell::rules::{Effect, Rule, Then};

pub const RULE: Rule = Rule {
    name: "unpack",
    effect: Effect::Converts,
    then: Then::Continue,
    variants: &[
        |region, id| by_lanes(region, id, |mask| Some(mask.width)),
        // Lanes no wider than `k` needs, unless that makes more than two registers of them.
        |region, id| by_lanes(region, id, |mask| (mask.lanes <= 16).then_some(mask.lanes.max(8))),
    ],
};

/// The integer that the mask `id` is the `bitcast` of.
pub fn source(region: &Region, id: Id) -> Option<Id> {
    let (Op::Cast(Cast::Bit), &[bits]) = (&region[id].op, &region[id].args[..]) else {
        return None;
    };
    let ty = region[bits].ty;
    (region[id].ty.is_mask() && !ty.is_vector() && is_lane_count(ty.bits())).then_some(bits)
}

fn by_lanes(region: &mut Region, id: Id, width: fn(&Mask) -> Option<u32>) -> Option<()> {
    let bits = source(region, id)?;
    let mask = Mask::of(region, &[id])?;
    let (lanes, width) = (mask.lanes, width(&mask)?);
    let order = BitOrder::native(region);

    let at = &mut region.at(id);
    let copies = if lanes <= width {
        let bits = at.resize(bits, width);
        at.broadcast(bits, lanes)
    } else {
        let word = at.resize(bits, WORD);
        let parts = at.regroup(word, width);
        let part = |lane| order.place(order.place(lane, lanes) / width, WORD / width);
        at.shuffle(&[parts], (0..lanes).map(part))
    };
    let weights = (0..lanes).map(|lane| Some(1 << (order.place(lane, lanes) % width)));
    let weights = at.region.add_constant(at.ty(copies), weights.collect());
    let own_bits = at.binary(Binary::And, copies, weights);
    let mask = at.compare_with(Predicate::NE, own_bits, 0);
    at.replace_with(mask);
    Some(())
}

pub fn to_bitcast(region: &mut Region, id: Id) -> Option<()> {
    let (&Op::ICmp { predicate, .. }, &[own_bits, bound]) = (&region[id].op, &region[id].args[..])
    else {
        return None;
    };
    let (Some(Binary::And), &[copies, weights]) =
        (region[own_bits].op.binary(), &region[own_bits].args[..])
    else {
        return None;
    };
    let ty = region[own_bits].ty;
    let lanes = ty.fixed_lanes().filter(|&lanes| is_lane_count(lanes) && lanes <= ty.bits())?;
    let ([bits, _], weights) = (region.splatted(copies)?, region.constant(weights)?);
    let has_weights_in = |order: &BitOrder| {
        let expected = (0..lanes).map(|lane| Some(1 << order.place(lane, lanes)));
        *weights == Constant::from_iter(expected).wrap(ty.bits())
    };
    let order = [BitOrder::FirstLow, BitOrder::FirstHigh].into_iter().find(has_weights_in)?;
    let holds_if_set = match region.constant(bound).filter(|_| predicate.is_equality())? {
        bound if bound == weights => predicate == Predicate::EQ,
        bound if bound.as_splat() == Some(0) => predicate == Predicate::NE,
        _ => return None,
    };

    let at = &mut region.at(id);
    let bits = at.resize(bits, lanes);
    let mut mask = at.regroup(bits, 1);
    if order != BitOrder::native(at.region) {
        mask = at.shuffle(&[mask], (0..lanes).rev());
    }
    let mask = if holds_if_set { mask } else { at.not(mask) };
    at.replace_with(mask);
    Some(())
}
