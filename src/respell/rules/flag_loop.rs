//! `loop { found |= x > k }`  ⇔  `loop { top = max(top, x) }; top > k`, and likewise for the
//! other orderings and for `&=`. Any other test can at least be gathered as `found |= sext c`, so
//! that the mask is not narrowed each time round.
//!
//! Holds for a one-block loop that does not read the flag on its way, when `k` is the same in every
//! trip. The loop runs at least once, so the value that `top` starts from never decides.

use super::accumulator::{Accumulator, Recurrence};
use super::{Effect, Ordering, Rule, Then};
use crate::region::{Binary, Cast, Id, Op, Order, Predicate, Region, Site};

pub const RULE: Rule = Rule {
    name: "flag-loop",
    effect: Effect::Restructures,
    then: Then::Continue,
    variants: &[
        |region, id| rewrite(region, id, by_extremum),
        |region, id| rewrite(region, id, by_wide_lanes),
    ],
};

/// Builds what the loop's test would have gathered from a clear start, by `and` or by `or`.
type Gather = fn(&mut Region, Recurrence, Binary, Id) -> Option<Id>;

fn rewrite(region: &mut Region, phi: Id, gather: Gather) -> Option<()> {
    let ty = Some(region[phi].ty).filter(|ty| ty.is_mask())?;
    let (kind, Accumulator { recurrence, terms }) = [Binary::Or, Binary::And]
        .into_iter()
        .find_map(|kind| Some((kind, Accumulator::of(region, phi, kind)?)))?;
    let &[test] = &terms[..] else {
        return None;
    };
    let mut flag = gather(region, recurrence, kind, test)?;
    if region.constant(recurrence.start).and_then(|start| start.as_splat()) != Some(identity(kind))
    {
        flag = region.add_at(flag, kind.into(), ty, &[recurrence.start, flag]);
    }
    region.define(recurrence.next, Op::OnExit, &[flag]);
    Some(())
}

fn identity(kind: Binary) -> i64 {
    if kind == Binary::And { -1 } else { 0 }
}

fn by_extremum(region: &mut Region, recurrence: Recurrence, kind: Binary, test: Id) -> Option<Id> {
    let Ordering { predicate, left, right, ty, .. } = Ordering::including_ends(region, test)?;
    let varies = |id: Id| region[id].block == Some(recurrence.body);
    let (predicate, x, bound) = match (varies(left), varies(right)) {
        (true, false) => (predicate, left, right),
        (false, true) => (predicate.swapped(), right, left),
        _ => return None,
    };
    let least = ty.least(predicate.signed);
    let (extreme, start) =
        match matches!(predicate.order, Order::Gt | Order::Ge) == (kind == Binary::Or) {
            true => (Binary::max(predicate.signed), least),
            false => (Binary::min(predicate.signed), !least),
        };
    let start = region.add_splat(ty, start);
    let top = recurrence.add_fold(region, extreme, start, &[x]);
    Some(region.add_at(top, Op::icmp(predicate), ty.with_bits(1), &[top, bound]))
}

fn by_wide_lanes(
    region: &mut Region,
    recurrence: Recurrence,
    kind: Binary,
    test: Id,
) -> Option<Id> {
    let ty = region[test].ty.with_bits(region.natural_width(test).filter(|&bits| bits > 8)?);
    let wide = region.add(Site::End(recurrence.body), Op::Cast(Cast::SExt), ty, &[test]);
    let [start, zero] = [identity(kind), 0].map(|value| region.add_splat(ty, value));
    let flags = recurrence.add_fold(region, kind, start, &[wide]);
    Some(region.add_at(
        flags,
        Op::icmp(Predicate::new(Order::Lt, true)),
        ty.with_bits(1),
        &[flags, zero],
    ))
}
