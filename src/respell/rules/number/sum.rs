//! Reads an integer as a sum of weights, one for each lane of a mask that is set.
//!
//! A bitmask and a count are both such sums, however they are put together:
//!
//! ```text
//! %w = select <4 x i1> %m, <1, 2, 4, 8>, 0     %a = zext (extractelement %m, 0)
//! %r = reduce.or %w                            %b = zext (extractelement %m, 1)
//!                                              %r = add %a, %b
//! ```
//!
//! Every operation that is read passes poison on. So a sum of all the lanes of a mask is poison if
//! any lane is, and may be replaced by any other form that reads them all.

use super::mask::{BitOrder, Mask, WORD};
use crate::region::{Binary, Cast, Cursor, Id, Op, Region};

/// `mask` as a bitmask, moved `shift` places up.
pub struct Bits {
    pub mask: Mask,
    pub order: BitOrder,
    pub shift: u32,
}

/// The lanes of `mask` that are set, times `scale`.
pub struct Count {
    pub mask: Mask,
    pub scale: u64,
}

/// One lane's part in a sum.
#[derive(Clone, Copy)]
struct Term {
    mask: Id,
    lane: u32,
    /// Whether it counts when the lane is clear.
    inverted: bool,
    weight: u64,
}

pub struct Sum {
    terms: Vec<Term>,
    /// The operands that are no part of it, but are joined to it by the same `add` or `or`.
    rest: Vec<(Binary, Id)>,
}

impl Sum {
    /// Reads the whole of the scalar `id`.
    pub fn of(region: &Region, id: Id) -> Option<Self> {
        let terms = terms(region, id).filter(|_| !region[id].ty.is_vector())?;
        Some(Self { terms, rest: Vec::new() })
    }

    /// Reads the sum that ends at `id`, which may have other operands mixed in.
    pub fn ending_at(region: &Region, id: Id) -> Option<Self> {
        let kind = match region[id].op {
            _ if region[id].ty.is_vector() => return None,
            Op::Cast(Cast::Bit) | Op::Reduce(_) | Op::Popcount => return Self::of(region, id),
            Op::Binary { kind: kind @ (Binary::Add | Binary::Or), .. } => kind,
            _ => return None,
        };
        let is_inner = |id: Id| {
            let joins = |id: Id| region[id].member && region[id].op.binary() == Some(kind);
            joins(id) && region.sole_user(id).is_some_and(joins)
        };
        if is_inner(id) {
            return None;
        }
        let mut sum = Self { terms: Vec::new(), rest: Vec::new() };
        let mut summands = 0;
        let mut pending = region[id].args.clone();
        while let Some(operand) = pending.pop() {
            if is_inner(operand) {
                pending.extend(&region[operand].args);
            } else if let Some(terms) = terms(region, operand) {
                sum.terms.splice(..0, terms);
                summands += 1;
            } else {
                sum.rest.push((kind, operand));
            }
        }
        // One summand alone is read where it ends.
        (summands > 1 && (kind == Binary::Add || are_disjoint(&sum.terms))).then_some(sum)
    }

    pub fn as_bits(&self, region: &Region) -> Option<Bits> {
        let mut terms = self.terms.clone();
        terms.sort_by_key(|term| term.weight);
        let shift = terms[0].weight.trailing_zeros();
        let is_in_place =
            |(term, place): (&Term, u32)| Some(term.weight) == 1u64.checked_shl(place);
        terms.iter().zip(shift..).all(is_in_place).then_some(())?;
        let order = if terms[0].lane == 0 { BitOrder::FirstLow } else { BitOrder::FirstHigh };
        if order == BitOrder::FirstHigh {
            terms.reverse();
        }
        Some(Bits { mask: mask_of(region, &terms)?, order, shift })
    }

    pub fn as_count(&self, region: &Region) -> Option<Count> {
        let scale = self.terms[0].weight;
        self.terms.iter().all(|term| term.weight == scale).then_some(())?;
        let mut terms = self.terms.clone();
        terms.sort_by_key(|term| (term.mask, term.lane));
        Some(Count { mask: mask_of(region, &terms)?, scale })
    }

    /// Redefines the node that was read, given the sum as `number` times `factor`.
    pub fn replace_with(&self, at: &mut Cursor, number: Id, factor: u64) {
        let bits = at.ty(at.anchor).bits();
        if self.rest.is_empty() && factor == 1 && fits(&self.terms, bits) {
            return at.replace_with_number(number);
        }
        let resized = at.resize(number, bits);
        let sum = match factor.is_power_of_two() {
            true => at.binary_with(Binary::Shl, resized, factor.ilog2().into()),
            false => at.binary_with(Binary::Mul, resized, factor as i64),
        };
        let total = self.rest.iter().fold(sum, |sum, &(kind, other)| at.binary(kind, other, sum));
        at.replace_with(total);
    }
}

/// The mask whose lanes, in order, are those of `terms`.
fn mask_of(region: &Region, terms: &[Term]) -> Option<Mask> {
    let Term { mask, inverted, .. } = terms[0];
    let lanes = region[mask].ty.fixed_lanes()?;
    let piece = |terms: &[Term]| {
        let whole = (0..lanes).map(|lane| (terms[0].mask, lane, inverted));
        whole.eq(terms.iter().map(|it| (it.mask, it.lane, it.inverted))).then_some(terms[0].mask)
    };
    let pieces: Option<Vec<Id>> = terms.chunks(lanes as usize).map(piece).collect();
    Some(Mask { inverted, ..Mask::of(region, &pieces?)? })
}

/// The terms of `id`; for a vector, those of all its lanes. Weights wrap at the width of `id`.
fn terms(region: &Region, id: Id) -> Option<Vec<Term>> {
    let node = &region[id];
    let bits = Some(node.ty.bits()).filter(|bits| node.ty.is_int() && (2..=WORD).contains(bits))?;
    let all_ones = u64::MAX >> (u64::BITS - bits);
    let is_mask = |id: Id| region[id].ty.is_mask();
    let is_zero = |id: Id| region.constant(id).is_some_and(|it| it.as_splat() == Some(0));
    // What the constant `id` holds in the lane where `term` is.
    let lane_of = |id: Id, term: &Term| Some(region.constant(id)?.lane(term.lane as usize)? as u64);
    let mut terms = match (&node.op, &node.args[..]) {
        (Op::Cast(Cast::ZExt), &[mask]) if is_mask(mask) => lanes(region, mask)?,
        (Op::Cast(Cast::SExt), &[mask]) if is_mask(mask) => {
            reweigh(lanes(region, mask)?, |_| Some(u64::MAX))?
        }
        (Op::Select { .. }, &[mask, set, clear]) if region[mask].ty.lanes == node.ty.lanes => {
            let (terms, weights) = match (is_zero(set), is_zero(clear)) {
                (false, true) => (lanes(region, mask)?, set),
                (true, false) => (invert(lanes(region, mask)?), clear),
                _ => return None,
            };
            reweigh(terms, |term| lane_of(weights, term))?
        }
        (Op::Cast(Cast::Bit), &[mask]) if is_mask(mask) && !node.ty.is_vector() => {
            let order = BitOrder::native(region);
            reweigh(lanes(region, mask)?, |term| Some(1 << order.place(term.lane, bits)))?
        }
        (Op::Cast(Cast::Trunc), &[x]) => self::terms(region, x)?,
        (Op::Cast(Cast::ZExt), &[x]) => {
            self::terms(region, x).filter(|terms| fits(terms, region[x].ty.bits()))?
        }
        (Op::Popcount, &[x]) if !node.ty.is_vector() => {
            let terms = self::terms(region, x).filter(|terms| are_disjoint(terms))?;
            reweigh(terms, |term| Some(term.weight.count_ones().into()))?
        }
        (Op::Not, &[x]) if !node.ty.is_vector() => flip(self::terms(region, x)?, all_ones)?,
        (Op::Binary { kind: Binary::Xor, .. }, &[x, flipped]) if !node.ty.is_vector() => {
            flip(self::terms(region, x)?, region.constant(flipped)?.as_splat()? as u64 & all_ones)?
        }
        (Op::Binary { kind: Binary::Shl, .. }, &[x, by]) => {
            let places = |term: &Term| lane_of(by, term).filter(|&places| places < bits.into());
            reweigh(self::terms(region, x)?, |term| Some(term.weight << places(term)?))?
        }
        (Op::Binary { kind, .. } | Op::Reduce(kind), operands) => {
            matches!(kind, Binary::Add | Binary::Or).then_some(())?;
            let terms = operands.iter().map(|&operand| self::terms(region, operand));
            let terms = terms.collect::<Option<Vec<_>>>()?.concat();
            (*kind == Binary::Add || are_disjoint(&terms)).then_some(terms)?
        }
        _ => return None,
    };
    terms.iter_mut().for_each(|term| term.weight &= all_ones);
    (terms.len() <= WORD as usize).then_some(terms)
}

/// A term of weight one for each lane of `mask`. A scalar has to be a lane of a vector.
fn lanes(region: &Region, mask: Id) -> Option<Vec<Term>> {
    let term = |mask, lane| Term { mask, lane, inverted: false, weight: 1 };
    match (region[mask].ty.fixed_lanes(), &region[mask].op, &region[mask].args[..]) {
        (Some(count), ..) => Some((0..count).map(|lane| term(mask, lane)).collect()),
        (None, Op::Not, &[x]) => lanes(region, x).map(invert),
        (None, Op::Extract, &[vector, index]) => {
            let lane = u32::try_from(region.constant(index)?.as_splat()?).ok()?;
            (lane < region[vector].ty.fixed_lanes()?).then(|| vec![term(vector, lane)])
        }
        _ => None,
    }
}

fn invert(terms: Vec<Term>) -> Vec<Term> {
    terms.into_iter().map(|term| Term { inverted: !term.inverted, ..term }).collect()
}

/// The terms after an `xor` with `bits`, if those are just the bits that they fill.
fn flip(terms: Vec<Term>, bits: u64) -> Option<Vec<Term>> {
    let filled = terms.iter().fold(0, |all, term| all | term.weight);
    (are_disjoint(&terms) && filled == bits).then(|| invert(terms))
}

fn reweigh(terms: Vec<Term>, weight: impl Fn(&Term) -> Option<u64>) -> Option<Vec<Term>> {
    terms.into_iter().map(|term| Some(Term { weight: weight(&term)?, ..term })).collect()
}

/// Whether the sum never wraps at a width of `bits`.
fn fits(terms: &[Term], bits: u32) -> bool {
    terms.iter().map(|term| u128::from(term.weight)).sum::<u128>() >> bits == 0
}

/// Whether no two weights share a bit, so that `or` adds them.
fn are_disjoint(terms: &[Term]) -> bool {
    let add = |all: u64, term: &Term| (all & term.weight == 0).then_some(all | term.weight);
    terms.iter().try_fold(0, add).is_some()
}
