//! The `polarity` pass, which picks the cheapest spelling of each comparison.
//!
//! ```text
//! function --seeds, lift, split--> regions --rules--> candidates --search--> winners
//!          --confirm--> plan --emit--> function
//! ```

mod budget;
mod confirm;
mod emit;
mod lift;
mod meter;
mod price;
mod prune;
mod remarks;
pub mod rules;
mod search;
mod seeds;
mod slice;
mod split;
mod sums;
mod tti;
mod unit;

use crate::cost::{Cost, Objective};
use crate::diagnostics::{Figure, Gain, Remark, Trace};
use crate::llvm::{Host, timed};
use crate::policy::{Budgets, OPTIMISM};
use crate::probe::{Backends, Bugs, Prober};
use crate::region::{Id, InFunction};
use budget::Budget;
use confirm::confirm;
use emit::{Edit, Emitter};
use lift::Lifted;
use meter::Meter;
use price::Stop;
use rules::Rule;
use search::{Candidate, Limits, Outcome, Search};
use seeds::Seeds;
use split::Cut;
use std::rc::Rc;
use tti::Tti;
use unit::Unit;

/// Who decides between a region's candidates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Judge {
    Backend,
    Tti,
    /// Each rule makes its candidate with this number, whatever that costs.
    Forced(usize),
}

pub struct Settings {
    pub rules: Vec<&'static Rule>,
    pub judge: Judge,
    pub budgets: Budgets,
    /// The code generator's optimisation level.
    pub level: u8,
}

/// The candidate chosen for a region.
struct Winner {
    cut: Rc<Cut>,
    candidate: Candidate,
    /// The instructions that it saves on its slice.
    saving: u64,
}

impl Winner {
    fn total_saving(winners: &[Self]) -> f64 {
        winners.iter().map(|winner| winner.saving as f64).sum()
    }

    fn edit(&self) -> Edit<'_> {
        Edit { cut: &self.cut, region: &self.candidate.region }
    }
}

/// Winners that gain together, with the price that decided. A forced change has none.
struct Change {
    winners: Vec<Winner>,
    costs: Option<[Cost; 2]>,
}

/// The changes to make to one function.
pub struct Plan<'a> {
    planner: Planner<'a>,
    changes: Vec<Change>,
}

/// Works out what to change, and explains in remarks what is left. It does not touch the function.
pub fn plan<'a>(
    host: &'a Host,
    settings: &'a Settings,
    backends: &mut Backends,
    trace: &'a Trace,
) -> Option<Plan<'a>> {
    let seeds = Seeds::find(host, settings)?;
    let lifted = timed("PolarityLift", || Lifted::new(host));
    let limits =
        Limits { bugs: Bugs::of(host.function()), vector_width: host.vector_width_limit() };
    let planner = Planner { host, settings, trace, lifted, limits };
    let cuts = timed("PolaritySplit", || seeds.regions(&planner));
    let first = cuts.first()?;
    let changes = match settings.judge {
        Judge::Forced(number) => planner.force(&cuts, number),
        Judge::Tti => planner.ask_tti(&cuts),
        Judge::Backend => planner
            .ask_backend(&cuts, backends)
            .inspect_err(|stop| planner.explain(first, remarks::stopped(stop)))
            .ok()?,
    };
    (!changes.is_empty()).then_some(Plan { planner, changes })
}

impl Plan<'_> {
    /// Makes the changes. What they leave unused is for the function's `Body` to erase.
    pub fn apply(self) -> Vec<Gain> {
        let Self { planner, changes } = self;
        let mut emitter = Emitter::new(&planner.host.body);
        let apply = |Change { winners, costs }: Change| {
            let used = winners.iter().flat_map(|winner| &winner.candidate.rules);
            let figure = costs.as_ref().map(|[before, after]| match before.changed_cycles(after) {
                _ if planner.settings.judge == Judge::Tti => {
                    Figure::counts("in TTI cost", [before.instructions, after.instructions])
                }
                Some(cycles) => Figure { unit: "cycles per iteration", amounts: cycles },
                None if before.in_loops > after.in_loops => {
                    Figure::counts("instructions in loops", [before.in_loops, after.in_loops])
                }
                None => Figure::counts("instructions", [before.instructions, after.instructions]),
            });
            let location = planner.lifted.seed(&winners[0].cut).location();
            let gain =
                Gain { rules: rules::names(&Vec::from_iter(used.copied())), location, figure };
            for winner in &winners {
                let Winner { cut, candidate, .. } = winner;
                planner.explain(
                    cut,
                    match &costs {
                        Some(costs) => {
                            planner.priced(remarks::respelled(&candidate.rules), cut, costs)
                        }
                        None => remarks::forced(candidate),
                    },
                );
                emitter.apply(&planner.lifted, &winner.edit());
            }
            gain
        };
        changes.into_iter().map(apply).collect()
    }
}

/// What every step knows about the function.
struct Planner<'a> {
    host: &'a Host,
    settings: &'a Settings,
    trace: &'a Trace,
    lifted: Lifted<'a>,
    limits: Limits,
}

impl Planner<'_> {
    fn force(&self, cuts: &[Rc<Cut>], number: usize) -> Vec<Change> {
        let force = |cut: &Rc<Cut>| {
            self.show(cut);
            let candidate = search::force(&cut.region, &self.settings.rules, self.limits, number)?;
            Some(Change {
                winners: vec![Winner { cut: cut.clone(), candidate, saving: 0 }],
                costs: None,
            })
        };
        cuts.iter().filter_map(force).collect()
    }

    fn ask_tti(&self, cuts: &[Rc<Cut>]) -> Vec<Change> {
        let budget = Budget::new(self.settings.budgets);
        let mut search = Search::new(&self.settings.rules, self.limits, &budget, self.trace);
        let ask = |cut: &Rc<Cut>| {
            self.show(cut);
            let outcome = search.run(&cut.region, Ok(self.tti(cut)), Objective::Size, false);
            let winners = vec![self.winner(cut, outcome)?];
            Some(Change {
                winners,
                costs: Some([outcome.before.clone(), outcome.winner.clone()?.1]),
            })
        };
        cuts.iter().filter_map(ask).collect()
    }

    /// Searches each region on its slice, and then confirms the winners of each unit together.
    fn ask_backend(&self, cuts: &[Rc<Cut>], backends: &mut Backends) -> Result<Vec<Change>, Stop> {
        let units = unit::units(self, cuts);
        if units.is_empty() {
            return Ok(Vec::new());
        }
        let prober = Prober::new(self.host, backends, self.settings.level)?;
        let mut meter = Meter::new(prober, self.host.function(), &self.lifted)?;
        let budget = Budget::new(self.settings.budgets);
        let mut search = Search::new(&self.settings.rules, self.limits, &budget, self.trace);
        let mut changes = Vec::new();
        for unit in &units {
            let affordable = budget.may_confirm(unit.body.as_ref().map_or(meter.size, Vec::len));
            if let Err(stop) = affordable {
                self.explain(&unit.cuts[0], remarks::stopped(&stop));
                continue;
            }
            let winners = timed("PolaritySearch", || {
                self.search_unit(unit, &mut search, &mut meter, &budget)
            });
            if !winners.is_empty() {
                changes.extend(timed("PolarityConfirm", || {
                    confirm(self, &mut meter, &budget, unit, winners)
                }));
            }
        }
        Ok(changes)
    }

    /// The winners of a unit's regions, unless they could not save enough to be worth confirming.
    fn search_unit(
        &self,
        unit: &Unit,
        search: &mut Search,
        meter: &mut Meter,
        budget: &Budget,
    ) -> Vec<Winner> {
        let mut stake = |cut: &Rc<Cut>| match meter.pricer(cut, budget) {
            Ok(mut pricer) => {
                let nodes = search.at_stake(&cut.region, &mut pricer, unit.is_minor);
                self.estimate(nodes.iter().map(|&id| cut.origin(id)))
            }
            // The search will give the reason.
            Err(_) => unit.least_saving.max(1.0),
        };
        let stakes = Vec::from_iter(unit.cuts.iter().map(&mut stake));
        let all: f64 = stakes.iter().sum();
        if all == 0.0 {
            self.explain(&unit.cuts[0], remarks::all_pruned());
            return Vec::new();
        }
        let (mut winners, mut searched) = (Vec::new(), 0.0);
        for (cut, stake) in unit.cuts.iter().zip(stakes) {
            // The regions that are left are taken to yield as much as those before them.
            let saved = Winner::total_saving(&winners);
            if saved + (all - searched) * (saved + OPTIMISM) / (searched + OPTIMISM)
                < unit.least_saving
            {
                break;
            }
            self.show(cut);
            let outcome = search.run(
                &cut.region,
                meter.pricer(cut, budget),
                unit.searched_for,
                unit.is_minor,
            );
            winners.extend(self.winner(cut, outcome));
            searched += stake;
        }
        if Winner::total_saving(&winners) < unit.least_saving {
            if !winners.is_empty() || searched < all {
                self.explain(&unit.cuts[0], remarks::negligible());
            }
            return Vec::new();
        }
        winners
    }

    /// About how many machine instructions some of the function's come to, by TTI.
    fn estimate(&self, ids: impl Iterator<Item = Id<InFunction>>) -> f64 {
        let instructions = ids.filter_map(|id| self.lifted.instruction(id));
        instructions.map(|inst| self.host.cost(inst).unwrap_or(1)).sum::<u64>() as f64
    }

    /// The winner of a search. If there is none, a remark says why.
    fn winner(&self, cut: &Rc<Cut>, outcome: &Outcome) -> Option<Winner> {
        match outcome {
            Outcome { stop: Some(stop), .. } => self.explain(cut, remarks::stopped(stop)),
            Outcome { winner: Some(_), .. } => {}
            Outcome { runner_up: Some((candidate, after)), .. } => {
                let costs = [outcome.before.clone(), after.clone()];
                self.explain(cut, self.priced(remarks::not_cheaper(&candidate.rules), cut, &costs))
            }
            _ => self.explain(cut, remarks::all_pruned()),
        }
        let ((candidate, after), before) = (outcome.winner.clone()?, &outcome.before);
        let saved = |before: u64, after| before.saturating_sub(after);
        let saving = saved(before.instructions, after.instructions)
            .max(saved(before.in_loops, after.in_loops));
        Some(Winner { cut: cut.clone(), candidate, saving })
    }

    fn priced(&self, remark: Remark, cut: &Cut, costs: &[Cost; 2]) -> Remark {
        if self.settings.judge == Judge::Tti {
            return remarks::with_tti_costs(remark, costs);
        }
        remarks::with_tti_opinion(
            remarks::with_costs(remark, costs),
            self.tti(cut).both_polarities(),
        )
    }

    fn tti<'c>(&'c self, cut: &'c Cut) -> Tti<'c> {
        Tti { host: self.host, lifted: &self.lifted, cut }
    }

    fn show(&self, cut: &Cut) {
        self.trace.line(|| format!("region:\n{}", cut.region));
    }

    fn explain(&self, cut: &Cut, remark: Remark) {
        remark.emit(self.host, self.lifted.seed(cut), self.trace);
    }
}
