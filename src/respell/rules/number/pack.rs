//! `bitcast m`  ⇔  `reduce.add(select m, <1, 2, 4, …>, 0)`, and other ways to gather a mask's bits.
//!
//! Always holds. The source is any [`Sum`] whose weights double from each lane to the next, in
//! either direction.

use super::any_all::Test;
use super::mask::{BitOrder, Mask, WORD};
use super::sum::{Bits, Sum};
use crate::region::{Binary, Cursor, Id, Region};
use crate::respell::rules::{Effect, Rule, Then};

pub const RULE: Rule = Rule {
    name: "pack",
    effect: Effect::Converts,
    then: Then::Continue,
    variants: &[
        |region, id| rewrite(region, id, by_parts),
        |region, id| rewrite(region, id, by_reduction),
        |region, id| rewrite(region, id, by_multiplication),
        |region, id| rewrite(region, id, by_pairs),
    ],
};

/// Builds a bitmask, in an integer of any width that holds it.
type Pack = fn(&mut Cursor, &Mask, BitOrder) -> Option<Id>;

pub fn to_bitcast(region: &mut Region, id: Id) -> Option<()> {
    rewrite(region, id, by_bitcast)
}

fn rewrite(region: &mut Region, id: Id, pack: Pack) -> Option<()> {
    let sum = Sum::ending_at(region, id).filter(|_| !is_only_tested(region, id))?;
    let Bits { mask, order, shift } = sum.as_bits(region)?;
    let at = &mut region.at(id);
    let bits = pack(at, &mask, order)?;
    sum.replace_with(at, bits, 1 << shift);
    Some(())
}

/// Whether nothing needs the bits themselves, so that `any-all` has better to offer.
fn is_only_tested(region: &Region, id: Id) -> bool {
    !region[id].escapes && region.users(id).all(|user| Test::of(region, user).is_some())
}

fn by_bitcast(at: &mut Cursor, mask: &Mask, order: BitOrder) -> Option<Id> {
    if order == BitOrder::native(at.region) {
        return Some(mask.bitcast(at));
    }
    let whole = mask.whole(at);
    let reversed = at.shuffle(&[whole], (0..mask.lanes).rev());
    Some(at.regroup(reversed, mask.lanes))
}

/// A `bitcast` for each register.
pub fn by_parts(at: &mut Cursor, mask: &Mask, order: BitOrder) -> Option<Id> {
    let parts = mask.parts(at)?;
    let parts: Option<Vec<Id>> = parts.iter().map(|part| by_bitcast(at, part, order)).collect();
    join(at, &parts?, mask.lanes, order)
}

/// For lanes that are wide enough to hold their own bit.
fn by_reduction(at: &mut Cursor, mask: &Mask, order: BitOrder) -> Option<Id> {
    (mask.lanes <= mask.width).then_some(())?;
    let weights = mask.select(at, mask.width, |lane| 1 << order.place(lane, mask.lanes), 0);
    Some(at.reduce(Binary::Add, weights))
}

/// A multiplication by `0x0101…` adds up the eight bytes of a word in its top one.
fn by_multiplication(at: &mut Cursor, mask: &Mask, order: BitOrder) -> Option<Id> {
    (mask.lanes >= 8).then_some(())?;
    let bytes = mask.select(at, 8, |lane| 1 << order.place(lane % 8, 8), 0);
    let words = at.regroup(bytes, WORD);
    let add_up = |index| {
        let word = at.extract(words, index);
        let sums = at.binary_with(Binary::Mul, word, 0x0101_0101_0101_0101);
        at.binary_with(Binary::LShr, sums, 56)
    };
    let parts: Vec<Id> = (0..mask.lanes / 8).map(add_up).collect();
    join(at, &parts, mask.lanes, order)
}

/// Three rounds of adding neighbours add up each eight bytes, for all registers at once.
fn by_pairs(at: &mut Cursor, mask: &Mask, order: BitOrder) -> Option<Id> {
    (mask.lanes >= 16).then_some(())?;
    // A byte is -1, less its weight if the lane is clear. Weights alone would share no bit, and then
    // the back end makes an `or` of each `add`, and misses its instruction for adding pairs.
    let lanes = mask.extended(at, 8);
    let weights = (0..mask.lanes).map(|lane| Some(!(1 << order.place(lane % 8, 8))));
    let weights = at.region.add_constant(at.ty(lanes), weights.collect());
    let mut bytes = at.binary(Binary::Or, lanes, weights);
    for _ in 0..3 {
        // Sums are repeated to fill a word, because back ends widen the lanes of a shorter vector.
        let count = at.lanes(bytes);
        let every_other = |first| (0..(count / 2).max(8)).map(move |sum| (first + 2 * sum) % count);
        let [even, odd] = [0, 1].map(|first| at.shuffle(&[bytes], every_other(first)));
        bytes = at.binary(Binary::Add, even, odd);
    }
    // Eight such bytes come to -8 - (255 - bits), which wraps to bits - 7.
    bytes = at.binary_with(Binary::Add, bytes, 7);
    if order != BitOrder::native(at.region) {
        bytes = at.shuffle(&[bytes], (0..8).rev());
    }
    let copies = at.regroup(bytes, mask.lanes);
    Some(at.extract(copies, 0))
}

/// The bitmask of `lanes` lanes, from those of its equal `parts`.
fn join(at: &mut Cursor, parts: &[Id], lanes: u32, order: BitOrder) -> Option<Id> {
    let count = parts.len() as u32;
    let place = |(index, &part)| {
        let part = at.resize(part, lanes.max(at.ty(part).bits()).max(32));
        at.binary_with(Binary::Shl, part, (order.place(index, count) * lanes / count).into())
    };
    let placed: Vec<Id> = (0..).zip(parts).map(place).collect();
    placed.into_iter().reduce(|low, high| at.binary(Binary::Or, low, high))
}
