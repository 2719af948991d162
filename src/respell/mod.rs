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
mod tti;

use crate::cost::{Cost, Objective};
use crate::diagnostics::{Gain, Remark, Trace};
use crate::llvm::{Host, timed};
use crate::policy::Budgets;
use crate::probe::{Backends, Bugs, Prober};
use crate::region::Region;
use budget::Budget;
use emit::{Edit, Emitter};
use lift::Lifted;
use meter::Meter;
use price::Stop;
use rules::Rule;
use search::{Candidate, Limits, Outcome, Search};
use seeds::Seeds;
use split::Cut;
use std::collections::HashMap;
use std::rc::Rc;
use tti::Tti;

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

/// The candidate chosen for a region, and the remark to make when it is applied.
struct Winner {
    cut: Rc<Cut>,
    candidate: Candidate,
    remark: Remark,
}

impl Winner {
    fn edit(&self) -> Edit<'_> {
        Edit { cut: &self.cut, region: &self.candidate.region }
    }
}

/// The changes to make to one function.
pub struct Plan<'a> {
    planner: Planner<'a>,
    winners: Vec<Winner>,
    /// The price of the whole function before and after, if that was measured.
    totals: Option<[Cost; 2]>,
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
    let (winners, totals) = match settings.judge {
        Judge::Forced(number) => (planner.force(&cuts, number), None),
        Judge::Tti => (planner.ask_tti(&cuts), None),
        Judge::Backend => planner
            .ask_backend(&cuts, backends)
            .inspect_err(|stop| planner.explain(first, remarks::stopped(stop)))
            .ok()?,
    };
    (!winners.is_empty()).then_some(Plan { planner, winners, totals })
}

impl Plan<'_> {
    /// Makes the changes. What they leave unused is for the function's `Body` to erase.
    pub fn apply(self) -> Gain {
        let Self { planner, winners, totals } = self;
        let used = winners.iter().flat_map(|winner| &winner.candidate.rules);
        let gain = Gain { rules: rules::names(&Vec::from_iter(used.copied())), costs: totals };
        let mut emitter = Emitter::new(&planner.host.body);
        for Winner { cut, candidate, remark } in winners {
            planner.explain(&cut, remark);
            emitter.apply(&planner.lifted, &Edit { cut: &cut, region: &candidate.region });
        }
        gain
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
    fn force(&self, cuts: &[Rc<Cut>], number: usize) -> Vec<Winner> {
        let force = |cut: &Rc<Cut>| {
            self.show(cut);
            let candidate = search::force(&cut.region, &self.settings.rules, self.limits, number)?;
            Some(Winner { cut: cut.clone(), remark: remarks::forced(&candidate), candidate })
        };
        cuts.iter().filter_map(force).collect()
    }

    fn ask_tti(&self, cuts: &[Rc<Cut>]) -> Vec<Winner> {
        let budget = Budget::new(self.settings.budgets);
        let mut search = Search::new(&self.settings.rules, self.limits, &budget, self.trace);
        let ask = |cut: &Rc<Cut>| {
            self.show(cut);
            let outcome = search.run(&cut.region, Ok(self.tti(cut)), Objective::Size);
            self.winner(cut, &outcome, remarks::with_tti_costs)
        };
        cuts.iter().filter_map(ask).collect()
    }

    /// Searches each region on its slice, and then confirms the winners in their real surroundings.
    fn ask_backend(
        &self,
        cuts: &[Rc<Cut>],
        backends: &mut Backends,
    ) -> Result<(Vec<Winner>, Option<[Cost; 2]>), Stop> {
        let prober = Prober::new(self.host, backends, self.settings.level)?;
        let mut meter = Meter::new(prober, self.host.function(), &self.lifted)?;
        let budget = Budget::new(self.settings.budgets);
        let mut search = Search::new(&self.settings.rules, self.limits, &budget, self.trace);
        // Unrolled copies of a piece of code are equal regions, and are searched once.
        let mut outcomes: HashMap<(&Region, Objective), Outcome> = HashMap::new();
        let mut winners = Vec::new();
        timed("PolaritySearch", || {
            for cut in cuts {
                let objective = self.objective(self.lifted.hottest_loop(self.host, cut).is_some());
                let outcome = outcomes.entry((&cut.region, objective)).or_insert_with(|| {
                    self.show(cut);
                    search.run(&cut.region, meter.pricer(cut, &budget), objective)
                });
                winners.extend(self.winner(cut, outcome, |remark, costs| {
                    let remark = remarks::with_costs(remark, costs);
                    remarks::with_tti_opinion(remark, self.tti(cut).both_polarities())
                }));
            }
        });
        Ok(timed("PolarityConfirm", || confirm::confirm(self, &mut meter, &budget, winners)))
    }

    fn objective(&self, in_loop: bool) -> Objective {
        match in_loop {
            _ if self.host.function().is_optimized_for_size() => Objective::Size,
            true => Objective::Loop,
            false => Objective::Instructions,
        }
    }

    /// The winner of a search. If there is none, a remark says why.
    fn winner(
        &self,
        cut: &Rc<Cut>,
        outcome: &Outcome,
        with_costs: impl Fn(Remark, [Cost; 2]) -> Remark,
    ) -> Option<Winner> {
        let priced = |remark, after| with_costs(remark, [outcome.before, after]);
        match outcome {
            Outcome { stop: Some(stop), .. } => self.explain(cut, remarks::stopped(stop)),
            Outcome { winner: Some(_), .. } => {}
            Outcome { runner_up: Some((candidate, after)), .. } => {
                self.explain(cut, priced(remarks::not_cheaper(&candidate.rules), *after))
            }
            _ => self.explain(cut, remarks::all_pruned()),
        }
        let (candidate, after) = outcome.winner.clone()?;
        let remark = priced(remarks::respelled(&candidate.rules), after);
        Some(Winner { cut: cut.clone(), candidate, remark })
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
