//! `cttz(bitcast m)`  ⇔  `cttz.elts(m)`  ⇔  `reduce.umin(select m, <0, 1, 2, …>, N)`, and other
//! ways to find the first lane that is set; likewise for `ctlz` and the last lane.
//!
//! Always holds. One poison lane poisons `cttz.elts` as it does a reduction, wherever the lane is
//! (llvm#223935).

use super::mask::{BitOrder, Mask, REGISTER, WORD};
use super::sum::{Bits, Sum};
use super::{any_all, pack};
use crate::region::{Binary, Cursor, Id, Op, Region, Type};
use crate::respell::rules::{Effect, Rule, Then};

pub const RULE: Rule = Rule {
    name: "first-lane",
    effect: Effect::Converts,
    then: Then::Continue,
    variants: &[
        |region, id| rewrite(region, id, by_parts),
        |region, id| rewrite(region, id, by_word),
        |region, id| {
            rewrite(region, id, |at, scan| by_minimum(at, scan, REGISTER / scan.mask.lanes))
        },
        |region, id| {
            (region[id].op != Op::FirstLane).then_some(())?;
            rewrite(region, id, by_intrinsic)
        },
        |region, id| rewrite(region, id, |at, scan| by_minimum(at, scan, scan.mask.width)),
    ],
};

/// Counts the clear lanes of `mask` from one end, up to a lane that is set.
pub struct Scan {
    pub mask: Mask,
    /// The order of the bitmask whose trailing zeros those lanes are.
    order: BitOrder,
    /// An `i1` constant: whether the result is poison if no lane is set.
    empty_is_poison: Id,
    /// The zeros above the bitmask that `ctlz` counts too.
    padding: u32,
}

impl Scan {
    pub fn of(region: &Region, id: Id) -> Option<Self> {
        let (op, &[operand, empty_is_poison]) = (&region[id].op, &region[id].args[..]) else {
            return None;
        };
        let width = region[id].ty.bits();
        let scan = |mask, order, padding| Some(Self { mask, order, empty_is_poison, padding });
        match op {
            Op::FirstLane => scan(Mask::of(region, &[operand])?, BitOrder::FirstLow, 0),
            Op::TrailingZeros | Op::LeadingZeros => {
                let Bits { mask, order, shift: 0 } = Sum::of(region, operand)?.as_bits(region)?
                else {
                    return None;
                };
                let padding = width - mask.lanes;
                if *op == Op::LeadingZeros {
                    return scan(mask, order.reversed(), padding);
                }
                // `cttz` goes on into the padding only if the mask is empty.
                let may_be_empty = region.constant(empty_is_poison)?.as_splat() == Some(0);
                scan(mask, order, 0).filter(|_| padding == 0 || !may_be_empty)
            }
            _ => None,
        }
    }

    /// Counts the zeros of `bits`, which has the lanes in the order of `bitcast`.
    fn zeros(&self, at: &mut Cursor, bits: Id) -> Id {
        let from_low = self.order == BitOrder::native(at.region);
        let op = if from_low { Op::TrailingZeros } else { Op::LeadingZeros };
        at.add(op, at.ty(bits), &[bits, self.empty_is_poison])
    }
}

pub fn to_bitcast(region: &mut Region, id: Id) -> Option<()> {
    rewrite(region, id, |at, scan| {
        let bits = scan.mask.bitcast(at);
        Some(scan.zeros(at, bits))
    })
}

/// `find` builds the number of clear lanes, in an integer of any width that holds it.
fn rewrite(region: &mut Region, id: Id, find: fn(&mut Cursor, &Scan) -> Option<Id>) -> Option<()> {
    let scan = Scan::of(region, id)?;
    let at = &mut region.at(id);
    let mut clear = find(at, &scan)?;
    if scan.padding > 0 {
        let resized = at.resize(clear, at.ty(id).bits());
        clear = at.binary_with(Binary::Add, resized, scan.padding.into());
    }
    at.replace_with_number(clear);
    Some(())
}

fn by_parts(at: &mut Cursor, scan: &Scan) -> Option<Id> {
    let bits = pack::by_parts(at, &scan.mask, BitOrder::native(at.region))?;
    any_all::reduce_tests_of(at.region, &scan.mask);
    let bits = at.resize(bits, scan.mask.lanes);
    Some(scan.zeros(at, bits))
}

fn by_word(at: &mut Cursor, scan: &Scan) -> Option<Id> {
    let (word, bits_per_lane) = scan.mask.word(at)?;
    any_all::test_words_of(at.region, &scan.mask);
    let zeros = scan.zeros(at, word);
    Some(at.binary_with(Binary::LShr, zeros, bits_per_lane.ilog2().into()))
}

/// In lanes of `bits`, if that is at least a byte and no more than the mask has.
fn by_minimum(at: &mut Cursor, Scan { mask, order, .. }: &Scan, bits: u32) -> Option<Id> {
    any_all::reduce_tests_of(at.region, mask);
    let bits = bits.clamp(8, mask.width);
    let place = |lane| order.place(lane, mask.lanes).into();
    let places = mask.select(at, bits, place, mask.lanes.into());
    Some(at.reduce(Binary::UMin, places))
}

fn by_intrinsic(at: &mut Cursor, scan: &Scan) -> Option<Id> {
    (scan.order == BitOrder::FirstLow).then_some(())?;
    any_all::reduce_tests_of(at.region, &scan.mask);
    let whole = scan.mask.whole(at);
    Some(at.add(Op::FirstLane, Type::int(WORD), &[whole, scan.empty_is_poison]))
}
