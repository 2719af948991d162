//! Decides which of two costs is better.

use super::Cost;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Objective {
    /// Fewer instructions, wherever they are.
    Size,
    /// Fewer weighted instructions, without trading a rare path's for a common one's.
    Instructions,
    /// The same, with a gain inside the loop: two spellings of equal length need not run equally
    /// fast, and an instruction saved before the loop is not worth that risk.
    Loop,
}

impl Objective {
    /// The figure to minimise.
    pub fn rank(self, cost: Cost) -> u64 {
        match self {
            Self::Size => cost.instructions,
            Self::Instructions | Self::Loop => cost.weighted,
        }
    }

    /// A gain is strict. At equal cost nothing changes, or two runs could undo each other.
    pub fn is_gain(self, before: Cost, after: Cost) -> bool {
        self.rank(after) < self.rank(before)
            && (self == Self::Size || after.expected <= before.expected)
            && (self != Self::Loop || after.weighted_in_loops() < before.weighted_in_loops())
    }
}
