//! Sums up the machine code of a probe.

use super::Schedule;
use crate::llvm::{MachineBlock, Work};
use crate::policy::LOOP_WEIGHT;
use std::fmt;
use std::rc::Rc;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cost {
    pub instructions: u64,
    pub in_loops: u64,
    /// Instructions, each counted [`LOOP_WEIGHT`] times for every loop around it.
    pub weighted: u64,
    /// Instructions run, by the branch probabilities.
    pub expected: f64,
    /// In layout order. Empty if the subtarget has no scheduling model.
    pub loops: Rc<[Schedule]>,
}

impl Cost {
    pub fn of(blocks: &[MachineBlock]) -> Self {
        let mut cost = Self::default();
        let mut loops: Vec<Vec<&Work>> = Vec::new();
        for block in blocks {
            let count = u64::from(block.instructions);
            let weight = LOOP_WEIGHT.saturating_pow(block.loop_depth);
            cost.weighted = cost.weighted.saturating_add(count.saturating_mul(weight));
            cost.expected += block.frequency * f64::from(block.instructions);
            cost.instructions += count;
            cost.in_loops += if block.loop_depth > 0 { count } else { 0 };
            if let Some(work) = &block.work {
                match loops.iter_mut().rfind(|own| own[0].header == work.header) {
                    Some(own) => own.push(work),
                    None => loops.push(vec![work]),
                }
            }
        }
        Self { loops: loops.iter().map(|own| Schedule::of(own)).collect(), ..cost }
    }

    /// A price that is a single number, such as TTI's.
    pub fn flat(amount: u64) -> Self {
        Self { instructions: amount, weighted: amount, ..Self::default() }
    }

    /// The part of `weighted` that is in loops.
    pub fn weighted_in_loops(&self) -> u64 {
        self.weighted - (self.instructions - self.in_loops)
    }

    /// The cycles for one iteration of each loop; `None` without a loop or a model.
    pub fn cycles(&self) -> Option<f64> {
        self.loops.iter().map(Schedule::cycles).reduce(|sum, cycles| sum + cycles)
    }

    /// The schedules before and after of each loop that differs; `None` if they do not pair up.
    pub fn changed_loops<'a>(&'a self, after: &'a Self) -> Option<Vec<[&'a Schedule; 2]>> {
        let pairs = self.loops.iter().zip(&*after.loops).map(|(old, new)| [old, new]);
        let changed = pairs.filter(|[old, new]| old != new);
        (self.loops.len() == after.loops.len()).then(|| changed.collect())
    }

    /// The cycles before and after, of the loops that differ.
    pub fn changed_cycles(&self, after: &Self) -> Option<[f64; 2]> {
        match self.changed_loops(after).filter(|pairs| !pairs.is_empty()) {
            Some(pairs) => {
                Some([0, 1].map(|side| pairs.iter().map(|pair| pair[side].cycles()).sum()))
            }
            None => Some([self.cycles()?, after.cycles()?]),
        }
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} instructions, {} in loops", self.instructions, self.in_loops)?;
        self.loops.iter().try_for_each(|own| {
            let Schedule { issue, latency, .. } = own;
            write!(f, "; {:.2} cycles (issue {issue:.2}, carried {latency:.2})", own.cycles())
        })
    }
}
