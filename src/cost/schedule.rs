//! The time of one iteration of a loop, by the subtarget's scheduling model.
//!
//! An out-of-order core runs a loop as fast as the tightest of three bounds allows: the micro-ops
//! that it can issue, its busiest execution resource, and the longest chain of results that one
//! iteration hands to the next. On an in-order core that chain also runs through each stall.

use crate::llvm::Work;
use std::collections::{BTreeMap, HashMap};

/// Each bound is in cycles for an iteration.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Schedule {
    pub issue: f64,
    pub resources: BTreeMap<u32, f64>,
    pub latency: f64,
}

impl Schedule {
    /// `blocks` are one loop's own, in layout order.
    pub fn of(blocks: &[&Work]) -> Self {
        let mut schedule = Self { latency: carried_latency(blocks), ..Self::default() };
        for block in blocks {
            let issue = f64::from(block.micro_ops) / f64::from(block.issue_width);
            schedule.issue += block.frequency * issue;
            for demand in &block.demands {
                let cycles = block.frequency * f64::from(demand.cycles);
                *schedule.resources.entry(demand.resource).or_default() += cycles;
            }
        }
        schedule
    }

    pub fn cycles(&self) -> f64 {
        self.resources.values().fold(self.issue.max(self.latency), |most, &own| most.max(own))
    }

    /// Whether this asks for less of the core than `other` and for no more of anything that could
    /// come to matter. Such a loop is no slower even on a core that the model describes badly.
    pub fn is_lighter_than(&self, other: &Self) -> bool {
        let is_no_busier = |(resource, &cycles): (_, &f64)| {
            cycles <= other.resources.get(resource).map_or(0.0, |&cycles| cycles) + 1e-3
        };
        self.issue < other.issue
            && self.latency <= other.latency
            && self.resources.iter().all(is_no_busier)
    }
}

/// Runs the likely blocks, and sees how fast results fall behind. An out-of-order core is taken to
/// be of unlimited width here, as the other two bounds cover its width.
fn carried_latency(blocks: &[&Work]) -> f64 {
    const ITERATIONS: i32 = 4;
    let mut ready: HashMap<u32, i32> = HashMap::new();
    // The issue slots that an in-order core has used or let pass.
    let mut slots = 0;
    let mut run = || {
        for block in blocks.iter().filter(|block| block.frequency >= 0.5) {
            let width = block.issue_width as i32;
            for operands in block.operands.chunk_by(|a, b| a.instruction == b.instruction) {
                let reads = operands.iter().filter(|operand| !operand.is_def);
                let mut start = reads
                    .filter_map(|read| Some(ready.get(&read.unit)? - read.cycle))
                    .fold(0, i32::max);
                if block.is_in_order {
                    start = start.max(slots / width);
                    slots = slots.max(start * width) + 1;
                }
                for def in operands.iter().filter(|operand| operand.is_def) {
                    ready.insert(def.unit, start + def.cycle);
                }
            }
        }
        ready.clone()
    };
    // The first iterations include the time to fill the pipeline.
    let [warm, done] = [(); 2].map(|()| (0..ITERATIONS).map(|_| run()).last().unwrap_or_default());
    let lag = done.iter().map(|(unit, cycle)| cycle - warm[unit]).max().unwrap_or(0);
    f64::from(lag) / f64::from(ITERATIONS)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::llvm::{Demand, Operand};

    /// Each instruction is a micro-op on resource 0: what it writes, what it reads, its latency.
    fn schedule(units: f32, code: &[(u32, u32, i32)]) -> Schedule {
        Schedule::of(&[&work(units, code)])
    }

    fn work(units: f32, code: &[(u32, u32, i32)]) -> Work {
        let operands = (0..).zip(code).flat_map(|(instruction, &(def, read, cycle))| {
            [(def, cycle, true), (read, 0, false)].map(|(unit, cycle, is_def)| Operand {
                instruction,
                unit,
                cycle,
                is_def,
            })
        });
        Work {
            header: 0,
            frequency: 1.0,
            issue_width: 4,
            micro_ops: code.len() as u32,
            demands: vec![Demand { resource: 0, cycles: 1.0 / units }; code.len()],
            is_in_order: false,
            operands: operands.collect(),
        }
    }

    #[test]
    fn the_tightest_bound_decides() {
        let independent = [(1, 0, 3), (2, 1, 3)];
        assert_eq!(schedule(8.0, &independent).cycles(), 0.5);
        assert_eq!(schedule(1.0, &independent).cycles(), 2.0);
        assert_eq!(schedule(1.0, &[(1, 2, 3), (2, 1, 2)]).cycles(), 5.0);
    }

    #[test]
    fn an_in_order_core_waits_for_each_result() {
        let chain = work(8.0, &[(1, 0, 3), (2, 1, 4), (3, 2, 1)]);
        assert_eq!(Schedule::of(&[&Work { is_in_order: true, ..chain }]).cycles(), 7.0);
    }

    #[test]
    fn a_shorter_loop_with_a_longer_chain_is_not_lighter() {
        let long = schedule(4.0, &[(1, 0, 3), (2, 2, 1)]);
        assert!(schedule(4.0, &[(2, 2, 1)]).is_lighter_than(&long));
        assert!(!schedule(4.0, &[(2, 2, 3)]).is_lighter_than(&long));
    }
}
