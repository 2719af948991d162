//! Finds the regions that are worth a search, from the instructions that can seed one. For most
//! functions the scan for seeds is all the work that the pass does.

use super::price::Stop;
use super::search::has_moves;
use super::split::{Cut, split};
use super::{Judge, Planner, Settings, remarks};
use crate::llvm::{Host, Instruction, Opcode};
use crate::policy::SMALL_FUNCTION;
use crate::region::{InRegion, Op};
use std::cmp::Reverse;
use std::collections::HashMap;
use std::rc::Rc;

pub struct Seeds<'a> {
    host: &'a Host,
    judge: Judge,
    /// Whether scalar code, and code outside loops, is searched too.
    is_thorough: bool,
}

impl<'a> Seeds<'a> {
    /// Returns `None` if the function has no seed.
    pub fn find(host: &'a Host, settings: &Settings) -> Option<Self> {
        let instructions = || host.function().instructions();
        let judge = settings.judge;
        let is_thorough = judge != Judge::Backend || instructions().nth(SMALL_FUNCTION).is_none();
        let seeds = Self { host, judge, is_thorough };
        instructions().any(|inst| seeds.contains(inst)).then_some(seeds)
    }

    /// The regions that some rule applies to: those that do most work first, and among equals those
    /// for which TTI expects the largest gain.
    pub fn regions(&self, planner: &Planner) -> Vec<Rc<Cut>> {
        let Planner { host, lifted, settings, .. } = planner;
        let is_seed = |&id: &_| lifted.instruction(id).is_some_and(|inst| self.contains(inst));
        let seeds = Vec::from_iter(lifted.graph.ids().filter(is_seed));
        let limit = settings.budgets.region_size;
        let mut cuts = split(&lifted.graph, &seeds, limit);

        let only_in_loops = !self.is_thorough
            && host.function().blocks().any(|block| host.loop_of(block).is_some());
        let mut known = HashMap::new();
        cuts.retain(|cut| {
            let remark = if cut.region.len() > limit {
                remarks::stopped(&Stop::Budget("region-size", limit))
            } else if only_in_loops && lifted.hottest_loop(host, cut).is_none() {
                remarks::cold()
            } else {
                let is_matched = || has_moves(&cut.region, &settings.rules);
                return *known.entry(cut.region.clone()).or_insert_with(is_matched);
            };
            planner.explain(cut, remark);
            false
        });
        cuts.sort_by_cached_key(|cut| {
            let frequency = host.frequency(lifted.hottest_block(host, cut));
            let [written, inverted] = planner.tti(cut).both_polarities().unwrap_or_default();
            let work = u128::from(frequency) * cut.region.len() as u128;
            Reverse((work, written.saturating_sub(inverted)))
        });
        cuts.into_iter().map(Rc::new).collect()
    }

    fn contains(&self, inst: Instruction) -> bool {
        let is_vector = || inst.ty().describe().is_vector();
        let is_forced = matches!(self.judge, Judge::Forced(_));
        let op = || inst.op::<InRegion>();
        match inst.opcode() {
            // Back ends choose the polarity of a scalar compare well, so it needs a reason.
            Opcode::LLVMICmp => {
                is_vector() || is_forced || self.is_thorough && self.tti_has_a_preference(inst)
            }
            _ if self.judge == Judge::Tti => false,
            Opcode::LLVMFCmp => (is_vector() || is_forced) && op().is_some(),
            Opcode::LLVMXor => (self.is_thorough || is_vector()) && op() == Some(Op::Not),
            Opcode::LLVMBitCast => is_vector() && inst.ty().describe().is_mask() && op().is_some(),
            Opcode::LLVMCall => is_vector() && op().is_some_and(|op| op.is_min_max()),
            _ => false,
        }
    }

    fn tti_has_a_preference(&self, compare: Instruction) -> bool {
        let Some(op @ Op::ICmp { predicate, .. }) = compare.op() else {
            return false;
        };
        self.host.compare_cost(compare, &op)
            != self.host.compare_cost(compare, &Op::icmp(predicate.inverse()))
    }
}
