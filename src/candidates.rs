//! Finds the regions that are worth a search, from the instructions that can seed one. For most
//! functions the scan for seeds is all the work that the pass does.

use crate::cost::{Stop, Tti};
use crate::llvm::{Host, Instruction, Lifted, Opcode};
use crate::options::{CostSource, Options};
use crate::region::{Cut, Id, Op, split};
use crate::remark::Remark;
use crate::rules::Rule;
use crate::search::has_moves;
use std::cmp::Reverse;
use std::collections::HashMap;

/// Up to this many instructions a function is cheap to confirm, and any gain is worth a search.
/// A larger one is searched only for vector code, and only in its loops if it has any.
const SMALL_FUNCTION: usize = 200;

pub struct Candidates<'a> {
    host: &'a Host,
    options: &'a Options,
    /// Whether small gains are wanted too.
    is_thorough: bool,
}

impl<'a> Candidates<'a> {
    pub fn new(host: &'a Host, options: &'a Options) -> Self {
        let is_free = options.force.is_some() || options.cost == CostSource::Tti;
        let is_thorough = is_free || host.function().instructions().nth(SMALL_FUNCTION).is_none();
        Self { host, options, is_thorough }
    }

    pub fn exist(&self) -> bool {
        self.host.function().instructions().any(|at| self.is_seed(at))
    }

    /// The regions that some rule applies to: those that do most work first, and among equals those
    /// that TTI expects most of.
    pub fn regions(&self, lifted: &Lifted, rules: &[&Rule]) -> Vec<Cut> {
        let host = self.host;
        let is_seed = |&id: &Id| lifted.instruction(id).is_some_and(|at| self.is_seed(at));
        let seeds: Vec<Id> = lifted.region.ids().filter(is_seed).collect();
        let limit = self.options.budgets.region_size;
        let mut cuts = split(&lifted.region, &seeds, limit);

        let only_in_loops = !self.is_thorough
            && host.function().blocks().any(|block| host.loop_of(block).is_some());
        let mut known = HashMap::new();
        cuts.retain(|cut| {
            let at = lifted.seed(cut);
            let remark = if cut.region.len() > limit {
                Remark::stopped(&Stop::Budget("region-size", limit))
            } else if only_in_loops && host.loop_of(lifted.hottest_block(host, cut)).is_none() {
                Remark::cold()
            } else {
                return *known
                    .entry(cut.region.clone())
                    .or_insert_with(|| has_moves(&cut.region, rules));
            };
            remark.emit(host, at);
            false
        });
        cuts.sort_by_cached_key(|cut| {
            let work = u128::from(host.frequency(lifted.hottest_block(host, cut)))
                * cut.region.len() as u128;
            let [written, inverted] =
                Tti { host, lifted, cut }.both_polarities().unwrap_or_default();
            Reverse((work, written.saturating_sub(inverted)))
        });
        cuts
    }

    fn is_seed(&self, at: Instruction) -> bool {
        let is_vector = || at.ty().describe().is_vector();
        let forced = self.options.force.is_some();
        match at.opcode() {
            // Back ends choose the polarity of a scalar compare well, so it needs a reason.
            Opcode::LLVMICmp => {
                is_vector() || forced || self.is_thorough && self.tti_has_a_preference(at)
            }
            _ if self.options.cost == CostSource::Tti => false,
            Opcode::LLVMFCmp => (is_vector() || forced) && at.op().is_compare(),
            Opcode::LLVMXor => (self.is_thorough || is_vector()) && at.op() == Op::Not,
            Opcode::LLVMCall => is_vector() && at.op().is_min_max(),
            _ => false,
        }
    }

    fn tti_has_a_preference(&self, compare: Instruction) -> bool {
        let op @ Op::ICmp { predicate, .. } = compare.op() else {
            return false;
        };
        self.host.compare_cost(compare, &op)
            != self.host.compare_cost(compare, &Op::icmp(predicate.inverse()))
    }
}
