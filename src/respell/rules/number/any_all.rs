//! `bitcast m != 0`  ⇔  `reduce.or m`, and `bitcast m == -1`  ⇔  `reduce.and m`; and the same with
//! the mask's registers combined first, or read as words.
//!
//! Always holds: one poison lane poisons both sides. The two other tests, "none" and "not all", are
//! the complements of these, or the other reduction of `~m`.

use super::mask::{Mask, REGISTER, WORD};
use super::sum::{Bits, Sum};
use crate::region::{Binary, Cursor, Id, Op, Predicate, Region};
use crate::respell::rules::{Effect, Rule, Then, invert};

pub const RULE: Rule = Rule {
    name: "any-all",
    effect: Effect::Converts,
    then: Then::Continue,
    variants: &[
        |region, id| {
            region[id].op.is_compare().then_some(())?;
            rewrite(region, id, by_reduction)
        },
        |region, id| rewrite(region, id, by_inverse),
        |region, id| rewrite(region, id, by_registers),
        |region, id| rewrite(region, id, by_words),
    ],
};

/// The `or` or the `and` of all the lanes of `mask`, or the complement of that.
pub struct Test {
    pub mask: Mask,
    kind: Binary,
    negated: bool,
}

impl Test {
    pub fn of(region: &Region, id: Id) -> Option<Self> {
        match (&region[id].op, &region[id].args[..]) {
            (&Op::Reduce(kind @ (Binary::Or | Binary::And)), &[mask]) => {
                Some(Self { mask: Mask::of(region, &[mask])?, kind, negated: false })
            }
            (&Op::ICmp { predicate, .. }, &[bits, bound]) if predicate.is_equality() => {
                let bound = region.constant(bound)?.as_splat()? as u64;
                let Bits { mask, shift: 0, .. } = Sum::of(region, bits)?.as_bits(region)? else {
                    return None;
                };
                let ones = |count| u64::MAX >> (u64::BITS - count);
                let (kind, negated) = match bound & ones(region[bits].ty.bits()) {
                    0 => (Binary::Or, predicate == Predicate::EQ),
                    all if all == ones(mask.lanes) => (Binary::And, predicate == Predicate::NE),
                    _ => return None,
                };
                Some(Self { mask, kind, negated })
            }
            _ => None,
        }
    }

    /// The answer, from a mask with the same reduction.
    fn of_mask(&self, at: &mut Cursor, mask: Id) -> Id {
        let reduced = at.reduce(self.kind, mask);
        if self.negated { at.not(reduced) } else { reduced }
    }

    /// The answer, from an integer whose bits have the same reduction.
    fn of_word(&self, at: &mut Cursor, word: Id) -> Id {
        let (predicate, bound) = match self.kind {
            Binary::Or => (Predicate::NE, 0),
            _ => (Predicate::EQ, -1),
        };
        at.compare_with(if self.negated { predicate.inverse() } else { predicate }, word, bound)
    }

    /// The mask's full lanes, with its halves combined until they fit a register.
    fn combined(&self, at: &mut Cursor) -> Id {
        let mut lanes = self.mask.extended(at, self.mask.width);
        while at.lanes(lanes) * self.mask.width > REGISTER {
            let half = at.lanes(lanes) / 2;
            let [low, high] = [0, half].map(|first| at.shuffle(&[lanes], first..first + half));
            lanes = at.binary(self.kind, low, high);
        }
        lanes
    }
}

type Answer = fn(&mut Cursor, &Test) -> Option<Id>;

fn rewrite(region: &mut Region, id: Id, answer: Answer) -> Option<()> {
    let test = Test::of(region, id)?;
    let at = &mut region.at(id);
    let answer = answer(at, &test)?;
    at.replace_with(answer);
    Some(())
}

fn by_reduction(at: &mut Cursor, test: &Test) -> Option<Id> {
    let pieces = test.mask.pieces.iter().copied();
    let (kind, inverted) = (test.kind, test.mask.inverted);
    let pieces: Vec<Id> =
        pieces.map(|piece| if inverted { at.not(piece) } else { piece }).collect();
    let combined = pieces.into_iter().reduce(|all, piece| at.binary(kind, all, piece))?;
    Some(test.of_mask(at, combined))
}

fn by_inverse(at: &mut Cursor, test: &Test) -> Option<Id> {
    let (&[mask], false, true) = (&test.mask.pieces[..], test.mask.inverted, test.negated) else {
        return None;
    };
    let inverse = invert::complement_of(at.region, mask)?;
    Some(at.reduce(if test.kind == Binary::Or { Binary::And } else { Binary::Or }, inverse))
}

fn by_registers(at: &mut Cursor, test: &Test) -> Option<Id> {
    (test.mask.lanes * test.mask.width > REGISTER).then_some(())?;
    let lanes = test.combined(at);
    let mask = at.resize(lanes, 1);
    Some(test.of_mask(at, mask))
}

fn by_words(at: &mut Cursor, test: &Test) -> Option<Id> {
    let lanes = test.combined(at);
    let words = at.regroup(lanes, WORD);
    let word = at.reduce(test.kind, words);
    Some(test.of_word(at, word))
}

/// Makes reductions of the tests of `mask`. A rule that finds a number without the mask's `bitcast`
/// gains nothing while a test keeps that alive.
pub fn reduce_tests_of(region: &mut Region, mask: &Mask) {
    rewrite_tests_of(region, mask, by_reduction);
}

/// The same for a rule that builds [`Mask::word`], which the tests can share.
pub fn test_words_of(region: &mut Region, mask: &Mask) {
    rewrite_tests_of(region, mask, |at, test| {
        let (word, _) = test.mask.word(at)?;
        Some(test.of_word(at, word))
    });
}

fn rewrite_tests_of(region: &mut Region, mask: &Mask, answer: Answer) {
    let is_test = |&id: &Id| {
        region[id].member
            && region[id].op.is_compare()
            && Test::of(region, id).is_some_and(|test| test.mask == *mask)
    };
    for id in Vec::from_iter(region.live().filter(is_test)) {
        rewrite(region, id, answer);
    }
}
