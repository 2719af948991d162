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
mod planner;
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

use crate::cost::Cost;
use crate::diagnostics::{Figure, Finding, Trace, Verdict};
use crate::llvm::{Host, timed};
use crate::policy::Budgets;
use crate::probe::{Backends, Bugs};
use emit::{Edit, Emitter};
use lift::Lifted;
use planner::Planner;
use rules::Rule;
use search::{Candidate, Limits};
use seeds::Seeds;
use split::Cut;
use std::rc::Rc;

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
    let limits = Limits { bugs: Bugs::of(host), vector_width: host.vector_width_limit() };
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
    pub fn apply(self) -> Vec<Finding> {
        let Self { planner, changes } = self;
        let mut emitter = Emitter::new(&planner.host.body);
        let apply = |Change { winners, costs }: Change| {
            let used = winners.iter().flat_map(|winner| &winner.candidate.rules);
            let figure = costs.as_ref().map(|[before, after]| match before.changed_cycles(after) {
                _ if planner.settings.judge == Judge::Tti => {
                    Figure::counts("in TTI cost", [before.instructions, after.instructions])
                }
                Some(cycles) => Figure::new("cycles per iteration", cycles),
                None if before.in_loops > after.in_loops => {
                    Figure::counts("instructions in loops", [before.in_loops, after.in_loops])
                }
                None => Figure::counts("instructions", [before.instructions, after.instructions]),
            });
            let rules = rules::names(&Vec::from_iter(used.copied()));
            let seed = planner.lifted.seed(&winners[0].cut);
            let gain = Finding::at(planner.host, seed, Verdict::Changed { rules, figure });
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
