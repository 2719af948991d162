//! `n = s; loop { n += zext c }`  ⇔  `n = s + trips; loop { n += sext(!c) }`.
//!
//! Holds, wrapping or not, for a one-block loop whose trip count is known on entry, when nothing
//! in the loop reads the sum on its way.

use super::{counted_mask, step};
use crate::region::{Binary, Cast, Constant, Id, Lanes, Op, Predicate, Region, Site};
use crate::respell::rules::accumulator::{Accumulator, Recurrence, is_computable_with};
use crate::respell::rules::{Effect, Rule, Then};

pub const RULE: Rule = Rule {
    name: "count-hoist",
    effect: Effect::Restructures,
    then: Then::Continue,
    variants: &[|region, id| rewrite(region, id, false), |region, id| rewrite(region, id, true)],
};

fn rewrite(region: &mut Region, phi: Id, frozen: bool) -> Option<()> {
    let Accumulator { recurrence, mut terms } = Accumulator::of(region, phi, Binary::Add)?;
    let induction = Induction::of(region, &recurrence)?;
    let ty = region[phi].ty;
    let mut ones = 0;
    for term in &mut terms {
        if counted_mask(region, *term).is_some()
            && let Some(misses) = step::minus_one_unless(region, *term, ty.bits(), frozen)
        {
            *term = misses;
            ones += 1;
        }
    }
    if ones == 0 {
        return None;
    }

    let site = Site::End(recurrence.entry);
    let scalar = ty.with_lanes(Lanes::Scalar);
    let trips = induction.add_trip_count(region, site, ty.bits());
    let total = add_with_constant(region, site, Binary::Mul, trips, ones);
    let poison = region.add_constant(ty, Constant::from_iter([None]));
    let first = region.add_splat(scalar, 0);
    let inserted = region.add(site, Op::Insert, ty, &[poison, total, first]);
    let splat = region.add(site, Op::Shuffle(Constant::splat(0)), ty, &[inserted]);
    let start = region.add(site, Binary::Add.into(), ty, &[recurrence.start, splat]);
    let sum = recurrence.add_fold(region, Binary::Add, start, &terms);
    region.define(recurrence.next, Op::OnExit, &[sum]);
    Some(())
}

/// A loop that leaves when `start + trips * step == end`, with a step of plus or minus `2^n`.
struct Induction {
    start: Id,
    end: Id,
    step: i64,
}

impl Induction {
    fn of(region: &Region, sum: &Recurrence) -> Option<Self> {
        let body = Some(sum.body);
        let (test, stays_if_true) = region.live().find_map(|id| match region[id].op {
            Op::Branch { targets, swapped }
                if region[id].block == body && targets[0] != targets[1] =>
            {
                Some((region[id].args[0], (targets[0] == sum.body) != swapped))
            }
            _ => None,
        })?;
        let (&Op::ICmp { predicate, .. }, &[next, end]) =
            (&region[test].op, &region[test].args[..])
        else {
            return None;
        };
        let (Some(Binary::Add), &[phi, step]) = (region[next].op.binary(), &region[next].args[..])
        else {
            return None;
        };
        let counter = Recurrence::of(region, phi)?;
        let step = region.constant(step)?.as_splat()?;
        let holds = predicate == if stays_if_true { Predicate::NE } else { Predicate::EQ }
            && (counter.next, counter.body) == (next, sum.body)
            && step.unsigned_abs().is_power_of_two()
            && region[end].block != body
            && is_computable_with(region, end);
        holds.then_some(Self { start: counter.start, end, step })
    }

    /// The number of trips modulo `2^bits`. It counts the trips after the first and then adds one,
    /// since a counter that goes all the way round makes one more than its own type can hold.
    fn add_trip_count(&self, region: &mut Region, site: Site, bits: u32) -> Id {
        let Self { start, end, step } = *self;
        let ends = if step > 0 { [end, start] } else { [start, end] };
        let distance = region.add(site, Binary::Sub.into(), region[start].ty, &ends);
        let rest = add_with_constant(
            region,
            site,
            Binary::Add,
            distance,
            if step > 0 { -step } else { step },
        );
        let more =
            add_with_constant(region, site, Binary::LShr, rest, step.trailing_zeros().into());
        let more = region.add_resized(more, more, bits, Cast::ZExt);
        add_with_constant(region, site, Binary::Add, more, 1)
    }
}

fn add_with_constant(region: &mut Region, site: Site, kind: Binary, id: Id, constant: i64) -> Id {
    let ty = region[id].ty;
    let constant = region.add_splat(ty, constant);
    region.add(site, kind.into(), ty, &[id, constant])
}
