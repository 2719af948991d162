//! Picks a winner for each region of a function, by the judge that the options name.

use super::budget::Budget;
use super::confirm::confirm;
use super::lift::Lifted;
use super::meter::Meter;
use super::price::Stop;
use super::search::{self, Limits, Outcome, Search};
use super::split::Cut;
use super::tti::Tti;
use super::unit::{self, Unit};
use super::{Change, Judge, Settings, Winner, remarks};
use crate::cost::{Cost, Objective};
use crate::diagnostics::{Remark, Trace};
use crate::llvm::{Host, Instruction, Opcode, timed};
use crate::policy::OPTIMISM;
use crate::probe::{Backends, Prober};
use crate::region::{Id, InFunction};
use std::rc::Rc;

/// What every step knows about the function.
pub struct Planner<'a> {
    pub host: &'a Host,
    pub settings: &'a Settings,
    pub trace: &'a Trace,
    pub lifted: Lifted<'a>,
    pub limits: Limits,
}

impl Planner<'_> {
    pub fn force(&self, cuts: &[Rc<Cut>], number: usize) -> Vec<Change> {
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

    pub fn ask_tti(&self, cuts: &[Rc<Cut>]) -> Vec<Change> {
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
    pub fn ask_backend(
        &self,
        cuts: &[Rc<Cut>],
        backends: &mut Backends,
    ) -> Result<Vec<Change>, Stop> {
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
    pub fn estimate(&self, ids: impl Iterator<Item = Id<InFunction>>) -> f64 {
        let instructions = ids.filter_map(|id| self.lifted.instruction(id));
        let cost = |inst: Instruction| match inst.opcode() {
            Opcode::LLVMPHI | Opcode::LLVMGetElementPtr => 0,
            // Some targets abort when they are asked about other operations or types.
            _ if inst.op::<InFunction>().is_none() || inst.ty().describe().bits() == 0 => 1,
            _ => self.host.cost(inst).unwrap_or(1),
        };
        instructions.map(cost).sum::<u64>() as f64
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

    pub fn priced(&self, remark: Remark, cut: &Cut, costs: &[Cost; 2]) -> Remark {
        if self.settings.judge == Judge::Tti {
            return remarks::with_tti_costs(remark, costs);
        }
        remarks::with_tti_opinion(
            remarks::with_costs(remark, costs),
            self.tti(cut).both_polarities(),
        )
    }

    pub fn tti<'c>(&'c self, cut: &'c Cut) -> Tti<'c> {
        Tti { host: self.host, lifted: &self.lifted, cut }
    }

    fn show(&self, cut: &Cut) {
        self.trace.line(|| format!("region:\n{}", cut.region));
    }

    pub fn explain(&self, cut: &Cut, remark: Remark) {
        remark.emit(self.host, self.lifted.seed(cut), self.trace);
    }
}
