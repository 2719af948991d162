//! `ctpop(bitcast m)`  ⇔  `reduce.add(zext m)`  ⇔  `-reduce.add(sext m)`, and other ways to count.
//!
//! Always holds: a byte is wide enough for the count of any [`Mask`]. The source is any [`Sum`]
//! whose weights are equal.

use super::any_all;
use super::mask::Mask;
use super::sum::{Count, Sum};
use crate::region::{Binary, Cast, Cursor, Id, Op, Region};
use crate::respell::rules::{Effect, Rule, Then};

pub const RULE: Rule = Rule {
    name: "lane-count",
    effect: Effect::Converts,
    then: Then::Continue,
    variants: &[
        |region, id| rewrite(region, id, by_parts),
        |region, id| rewrite(region, id, by_word),
        |region, id| rewrite(region, id, by_ones),
        |region, id| rewrite(region, id, by_minus_ones),
    ],
};

pub fn to_bitcast(region: &mut Region, id: Id) -> Option<()> {
    rewrite(region, id, by_bitcast)
}

/// `count` builds the count, in an integer of any width that holds it.
fn rewrite(region: &mut Region, id: Id, count: fn(&mut Cursor, &Mask) -> Option<Id>) -> Option<()> {
    let sum = Sum::ending_at(region, id)?;
    let Count { mask, scale } = sum.as_count(region)?;
    let at = &mut region.at(id);
    let count = count(at, &mask)?;
    sum.replace_with(at, count, scale);
    Some(())
}

fn popcount(at: &mut Cursor, bits: Id) -> Id {
    at.add(Op::Popcount, at.ty(bits), &[bits])
}

fn by_bitcast(at: &mut Cursor, mask: &Mask) -> Option<Id> {
    let bits = mask.bitcast(at);
    Some(popcount(at, bits))
}

fn by_parts(at: &mut Cursor, mask: &Mask) -> Option<Id> {
    let mut counts = Vec::new();
    for part in mask.parts(at)? {
        let bits = part.bitcast(at);
        let bits = at.resize(bits, 32);
        counts.push(popcount(at, bits));
    }
    any_all::reduce_tests_of(at.region, mask);
    counts.into_iter().reduce(|sum, count| at.binary(Binary::Add, sum, count))
}

fn by_word(at: &mut Cursor, mask: &Mask) -> Option<Id> {
    let (word, bits_per_lane) = mask.word(at)?;
    any_all::test_words_of(at.region, mask);
    let ones = popcount(at, word);
    Some(at.binary_with(Binary::LShr, ones, bits_per_lane.ilog2().into()))
}

fn by_ones(at: &mut Cursor, mask: &Mask) -> Option<Id> {
    any_all::reduce_tests_of(at.region, mask);
    let ones = mask.cast(at, Cast::ZExt, mask.width);
    Some(at.reduce(Binary::Add, ones))
}

fn by_minus_ones(at: &mut Cursor, mask: &Mask) -> Option<Id> {
    any_all::reduce_tests_of(at.region, mask);
    let minus_ones = mask.extended(at, mask.width);
    let negated = at.reduce(Binary::Add, minus_ones);
    let zero = at.splat(negated, 0);
    Some(at.binary(Binary::Sub, zero, negated))
}
