//! Sums up the machine code of a probe.

use crate::llvm::MachineBlock;
use crate::policy::LOOP_WEIGHT;
use std::fmt;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cost {
    pub instructions: u64,
    pub in_loops: u64,
    /// Instructions, each counted [`LOOP_WEIGHT`] times for every loop around it.
    pub weighted: u64,
    /// Instructions run, by the branch probabilities.
    pub expected: f64,
}

impl Cost {
    pub fn of(blocks: &[MachineBlock]) -> Self {
        let mut cost = Self::default();
        for &MachineBlock { instructions, loop_depth, frequency } in blocks {
            let count = u64::from(instructions);
            let weight = LOOP_WEIGHT.saturating_pow(loop_depth);
            cost.weighted = cost.weighted.saturating_add(count.saturating_mul(weight));
            cost.expected += frequency * f64::from(instructions);
            cost.instructions += count;
            cost.in_loops += if loop_depth > 0 { count } else { 0 };
        }
        cost
    }

    /// A price that is a single number, such as TTI's.
    pub fn flat(amount: u64) -> Self {
        Self { instructions: amount, weighted: amount, ..Self::default() }
    }

    /// The part of `weighted` that is in loops.
    pub fn weighted_in_loops(&self) -> u64 {
        self.weighted - (self.instructions - self.in_loops)
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} instructions, {} in loops", self.instructions, self.in_loops)
    }
}
