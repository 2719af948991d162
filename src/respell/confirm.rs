//! Compiles the winners of one unit in their real surroundings, and keeps those that still gain.
//!
//! A slice cannot show register pressure, what the back end knows about its inputs, or which bound
//! limits the loop around it.

use super::budget::Budget;
use super::meter::Meter;
use super::price::Stop;
use super::slice::Slice;
use super::split::excerpt;
use super::unit::Unit;
use super::{Change, Planner, Winner, remarks};
use crate::cost::{Cost, Objective, Schedule};
use crate::policy::SLICE_SAVING;
use crate::region::Region;

pub fn confirm(
    planner: &Planner,
    meter: &mut Meter,
    budget: &Budget,
    unit: &Unit,
    winners: Vec<Winner>,
) -> Option<Change> {
    let lifted = &planner.lifted;
    let cuts = Vec::from_iter(winners.iter().map(|winner| winner.cut.clone()));
    let body = unit.body.as_ref().filter(|body| meter.size > body.len() + SLICE_SAVING);
    let excerpt = body.map(|body| excerpt(&lifted.graph, body, &cuts));
    let mut trial = Trial {
        size: body.map_or(meter.size, Vec::len),
        slice: excerpt.as_ref().map(|cut| Slice::new(lifted, cut)),
        objective: unit.confirmed_for,
        winners: &winners,
        planner,
        meter,
        budget,
    };

    // Copies of a piece of code stand or fall together.
    let mut regions: Vec<&Region> = Vec::new();
    for cut in &cuts {
        if !regions.contains(&&cut.region) {
            regions.push(&cut.region);
        }
    }
    let together = trial.compare(&regions);
    let may_halve = Winner::total_saving(&winners) >= 2.0 * unit.least_saving;
    let best = match &together {
        Ok(costs) if trial.is_gain(costs) => Some((regions, costs.clone())),
        Ok(costs) if may_halve && trial.has_a_bad_winner(costs) => trial.bisect(&regions, None),
        _ => None,
    };

    let is_kept =
        |winner: &Winner| best.as_ref().is_some_and(|best| best.0.contains(&&winner.cut.region));
    let (kept, dropped): (Vec<_>, Vec<_>) = winners.into_iter().partition(is_kept);
    for Winner { cut, candidate, .. } in dropped {
        let remark = match &together {
            Ok(costs) => remarks::with_costs(remarks::not_confirmed(&candidate.rules), costs),
            Err(stop) => remarks::stopped(stop),
        };
        planner.explain(&cut, remark);
    }
    best.map(|(_, costs)| Change { winners: kept, costs: Some(costs) })
}

struct Trial<'a, 'ir> {
    planner: &'a Planner<'a>,
    meter: &'a mut Meter<'ir>,
    budget: &'a Budget,
    winners: &'a [Winner],
    objective: Objective,
    /// The unit, unless it is the whole function, and its size.
    slice: Option<Slice<'a>>,
    size: usize,
}

/// Some regions, and the unit's price without and with their winners.
type Subset<'r> = (Vec<&'r Region>, [Cost; 2]);

impl Trial<'_, '_> {
    fn compare(&mut self, regions: &[&Region]) -> Result<[Cost; 2], Stop> {
        self.budget.pay_for_confirmation(self.size)?;
        let chosen = self.winners.iter().filter(|winner| regions.contains(&&winner.cut.region));
        let edits = Vec::from_iter(chosen.map(Winner::edit));
        let slice = self.slice.as_ref();
        let (old, new) = (self.meter.probe(slice, &[])?, self.meter.probe(slice, &edits)?);
        let costs = [self.meter.measure(&old)?, self.meter.measure(&new)?];
        self.planner.trace.line(|| format!("in place: {}\n      -> {}", costs[0], costs[1]));
        if self.objective == Objective::Size && self.is_gain(&costs) && self.meter.grows(&old, &new)
        {
            return Err(Stop::Grows);
        }
        Ok(costs)
    }

    fn is_gain(&self, [before, after]: &[Cost; 2]) -> bool {
        self.objective.is_gain(before, after)
    }

    /// Whether the winners together do harm in some way, rather than merely too little good.
    fn has_a_bad_winner(&self, [before, after]: &[Cost; 2]) -> bool {
        let trades = |pairs: Vec<[&_; 2]>| {
            pairs.iter().any(|&[old, new]| !Schedule::is_lighter_than(new, old))
        };
        after.weighted >= before.weighted
            || after.instructions > before.instructions
            || self.objective == Objective::Loop && before.changed_loops(after).is_none_or(trades)
    }

    /// Adds to `best` those halves of `regions`, or halves of halves, that improve on it.
    fn bisect<'r>(
        &mut self,
        regions: &[&'r Region],
        mut best: Option<Subset<'r>>,
    ) -> Option<Subset<'r>> {
        if regions.len() < 2 {
            return best;
        }
        for half in regions.chunks(regions.len().div_ceil(2)) {
            let chosen = [best.as_ref().map_or(&[][..], |best| &best.0), half].concat();
            let Ok(costs) = self.compare(&chosen) else {
                break;
            };
            let rank = |costs: &[Cost; 2]| self.objective.rank(&costs[1]);
            if self.is_gain(&costs) && best.as_ref().is_none_or(|best| rank(&costs) < rank(&best.1))
            {
                best = Some((chosen, costs));
            } else if self.has_a_bad_winner(&costs) {
                best = self.bisect(half, best);
            }
        }
        best
    }
}
