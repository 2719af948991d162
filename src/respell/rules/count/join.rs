//! `loop { s0 += zext m0; s1 += zext m1; … }; reduce.add(s0 + s1 + …)`  ⇔
//! `loop { n += popcount(m0 ++ m1 ++ …) }; n`.
//!
//! Holds, wrapping or not, when the total is the only use of the sums: addition may be regrouped,
//! and one poison lane poisons the total either way.

use super::counted_mask;
use crate::region::{Binary, Cast, Id, Op, Region, Site, Type};
use crate::respell::rules::accumulator::{Accumulator, Recurrence};
use crate::respell::rules::{Effect, Rule, Then, widen};

pub const RULE: Rule = Rule {
    name: "count-join",
    effect: Effect::Restructures,
    then: Then::Continue,
    variants: &[
        |region, id| rewrite(region, id, by_popcount),
        |region, id| rewrite(region, id, by_bytes),
        |region, id| rewrite(region, id, by_lanes),
    ],
};

/// Counts the true lanes of some masks, as a scalar or as a vector whose lanes sum to the count.
type Count = fn(&mut Region, Site, &[Id], u32) -> Option<Id>;

fn rewrite(region: &mut Region, phi: Id, count: Count) -> Option<()> {
    let total = total_of(region, Accumulator::of(region, phi, Binary::Add)?.recurrence)?;
    let copies = summands(region, total)?;
    let recurrence = copies[0].recurrence;
    let tests = copies[0].terms.len();
    if copies
        .iter()
        .any(|copy| copy.recurrence.body != recurrence.body || copy.terms.len() != tests)
    {
        return None;
    }

    let ty = region[total].ty;
    let mut counts = Vec::new();
    for test in 0..tests {
        let masks = copies.iter().map(|copy| counted_mask(region, copy.terms[test]));
        let masks = masks.collect::<Option<Vec<_>>>()?;
        counts.push(count(region, Site::End(recurrence.body), &masks, ty.bits())?);
    }
    let sum_ty = region[counts[0]].ty;
    let starts: Vec<Id> = copies.iter().map(|copy| copy.recurrence.start).collect();
    let start = add_start(region, Site::End(recurrence.entry), &starts, sum_ty);
    let sum = recurrence.add_fold(region, Binary::Add, start, &counts);
    let op = if sum_ty.is_vector() { Op::Reduce(Binary::Add) } else { Op::Copy };
    region.define(total, op, &[sum]);
    Some(())
}

fn by_popcount(region: &mut Region, site: Site, masks: &[Id], bits: u32) -> Option<Id> {
    let joined = widen::join(region, site, masks)?;
    let lanes = region[joined].ty.fixed_lanes()?;
    let word = region.add(site, Op::Cast(Cast::Bit), Type::int(lanes), &[joined]);
    let word = region.add_resized(word, word, lanes.max(bits), Cast::ZExt);
    let count = region.add(site, Op::Popcount, region[word].ty, &[word]);
    Some(region.add_resized(count, count, bits, Cast::ZExt))
}

/// Sums across the joined mask, in bytes: they cannot overflow with fewer than 256 lanes.
fn by_bytes(region: &mut Region, site: Site, masks: &[Id], bits: u32) -> Option<Id> {
    let joined = widen::join(region, site, masks)?;
    let ty = region[joined].ty;
    ty.fixed_lanes().filter(|&lanes| lanes < 256)?;
    let ones = region.add(site, Op::Cast(Cast::ZExt), ty.with_bits(8), &[joined]);
    let count = region.add(site, Op::Reduce(Binary::Add), Type::int(8), &[ones]);
    Some(region.add_resized(count, count, bits, Cast::ZExt))
}

/// Sums the masks lane by lane at their own width, and widens only the result.
fn by_lanes(region: &mut Region, site: Site, masks: &[Id], bits: u32) -> Option<Id> {
    let narrow = region.natural_width(masks[0]).filter(|&narrow| (8..bits).contains(&narrow))?;
    let ty = region[masks[0]].ty.with_bits(narrow);
    (2..256).contains(&masks.len()).then_some(())?;
    let ones: Vec<Id> =
        masks.iter().map(|&mask| region.add(site, Op::Cast(Cast::ZExt), ty, &[mask])).collect();
    let sum = add_all(region, site, &ones)?;
    Some(region.add_resized(sum, sum, bits, Cast::ZExt))
}

/// The `reduce.add` that a sum flows into after its loop.
fn total_of(region: &Region, sum: Recurrence) -> Option<Id> {
    let mut id = region.users(sum.next).find(|&user| user != sum.phi)?;
    while is_joint(region, id) {
        id = region.sole_user(id)?;
    }
    (region[id].op == Op::Reduce(Binary::Add) && region[id].member).then_some(id)
}

/// Whether `id` only gathers sums: an add, or a phi with one input.
fn is_joint(region: &Region, id: Id) -> bool {
    matches!(&region[id].op, Op::Phi(from) if from.len() == 1)
        || region[id].op.binary() == Some(Binary::Add)
}

/// The accumulators that `total` is the sum, and the only use, of.
fn summands(region: &Region, total: Id) -> Option<Vec<Accumulator>> {
    let mut found = Vec::new();
    let mut pending = region[total].args.clone();
    while let Some(id) = pending.pop() {
        if region.sole_user(id).is_some() && is_joint(region, id) {
            pending.extend(&region[id].args);
        } else {
            let sum =
                region.users(id).find_map(|user| Accumulator::of(region, user, Binary::Add))?;
            (sum.recurrence.next == id && region.users(id).count() == 2).then_some(())?;
            found.push(sum);
        }
    }
    found.sort_by_key(|sum| sum.recurrence.phi);
    Some(found)
}

/// What the new sum, of type `ty`, starts from.
fn add_start(region: &mut Region, site: Site, starts: &[Id], ty: Type) -> Id {
    let is_zero = |id: Id| region.constant(id).is_some_and(|c| c.all(|lane| lane == 0));
    let rest: Vec<Id> = starts.iter().copied().filter(|&id| !is_zero(id)).collect();
    // A loop that finishes another's work starts with that one's total in a vector of zeros.
    if let [only] = rest[..]
        && let (Op::Insert, &[zeros, total, _]) = (&region[only].op, &region[only].args[..])
        && is_zero(zeros)
        && !ty.is_vector()
    {
        return total;
    }
    match add_all(region, site, &rest) {
        None => region.add_splat(ty, 0),
        Some(sum) if ty.is_vector() => sum,
        Some(sum) => region.add(site, Op::Reduce(Binary::Add), ty, &[sum]),
    }
}

fn add_all(region: &mut Region, site: Site, terms: &[Id]) -> Option<Id> {
    let add = |sum: Id, term| region.add(site, Binary::Add.into(), region[sum].ty, &[sum, term]);
    terms.iter().copied().reduce(add)
}
