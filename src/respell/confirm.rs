//! Compiles the winners in their real surroundings, and keeps them only if they still gain.

use super::budget::Budget;
use super::meter::Meter;
use super::price::Stop;
use super::slice::Slice;
use super::split::excerpt;
use super::{Planner, Winner, remarks};
use crate::cost::{Cost, Objective};
use std::collections::HashMap;
use std::iter::from_fn;

/// The winners that stand, and the price of the whole function if that was measured.
pub fn confirm(
    planner: &Planner,
    meter: &mut Meter,
    budget: &Budget,
    mut winners: Vec<Winner>,
) -> (Vec<Winner>, Option<[Cost; 2]>) {
    let Planner { host, lifted, .. } = planner;
    if winners.is_empty() {
        return (winners, None);
    }
    if budget.may_confirm(meter.size).is_ok() {
        let totals = compare(planner, meter, None, &winners);
        return (keep(planner, winners, &totals), totals.ok());
    }

    let loop_of = |winner: &Winner| lifted.hottest_loop(host, &winner.cut);
    let mut bodies: HashMap<_, Vec<_>> = HashMap::new();
    for id in lifted.graph.ids() {
        if let Some(home) = lifted.instruction(id).and_then(|inst| host.loop_of(inst.block())) {
            bodies.entry(Some(home)).or_default().push(id);
        }
    }
    // Each loop takes the place of its first winner.
    let mut places = HashMap::new();
    winners.sort_by_cached_key(|winner| {
        let next = places.len();
        *places.entry(loop_of(winner)).or_insert(next)
    });

    let mut confirmed = Vec::new();
    let mut winners = winners.into_iter().peekable();
    while let Some(this) = winners.peek().map(loop_of) {
        let together: Vec<_> = from_fn(|| winners.next_if(|next| loop_of(next) == this)).collect();
        let body = bodies.remove(&this).unwrap_or_default();
        let size = if body.is_empty() { meter.size } else { body.len() };
        let costs = budget.pay_for_confirmation(size).and_then(|()| {
            let cuts = Vec::from_iter(together.iter().map(|winner| &*winner.cut));
            let cut = excerpt(&lifted.graph, &body, &cuts);
            compare(planner, meter, Some(&Slice::new(lifted, &cut)), &together)
        });
        confirmed.extend(keep(planner, together, &costs));
    }
    (confirmed, None)
}

fn compare(
    planner: &Planner,
    meter: &mut Meter,
    slice: Option<&Slice>,
    winners: &[Winner],
) -> Result<[Cost; 2], Stop> {
    let edits = Vec::from_iter(winners.iter().map(Winner::edit));
    let (old, new) = (meter.probe(slice, &[])?, meter.probe(slice, &edits)?);
    let (before, after) = (meter.measure(&old)?, meter.measure(&new)?);
    let objective = planner.objective(false);
    if objective == Objective::Size && objective.is_gain(before, after) && meter.grows(&old, &new) {
        return Err(Stop::Grows);
    }
    Ok([before, after])
}

fn keep(planner: &Planner, winners: Vec<Winner>, costs: &Result<[Cost; 2], Stop>) -> Vec<Winner> {
    if costs.as_ref().is_ok_and(|&[before, after]| planner.objective(false).is_gain(before, after))
    {
        return winners;
    }
    for Winner { cut, candidate, .. } in winners {
        let remark = match costs {
            Ok(costs) => remarks::with_costs(remarks::not_confirmed(&candidate.rules), *costs),
            Err(stop) => remarks::stopped(stop),
        };
        planner.explain(&cut, remark);
    }
    Vec::new()
}
