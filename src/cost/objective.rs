//! Decides which of two costs is better.

use super::{Cost, Schedule};
use crate::policy::{AROUND_LOOP_SAVING, LIGHTER_MARGIN, TRADE_MARGIN};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Objective {
    /// Fewer instructions, wherever they are.
    Size,
    /// Fewer weighted instructions, without trading a rare path's for a common one's.
    Instructions,
    /// The same, for part of a loop: the gain must be inside the loop, and cost it no time. Whether
    /// it saves any depends on the rest of the loop.
    PartOfLoop,
    /// The same for a whole loop, which must get faster by a margin if the subtarget has a model.
    /// What is added around the loop must be paid for by one iteration, as short arrays get no more.
    Loop,
}

impl Objective {
    /// The figures to minimise, the first before the second.
    pub fn rank(self, cost: &Cost) -> (f64, u64) {
        match self {
            Self::Size => (0.0, cost.instructions),
            Self::Instructions => (0.0, cost.weighted),
            Self::PartOfLoop | Self::Loop => (cost.cycles().unwrap_or(0.0), cost.weighted),
        }
    }

    /// A gain is strict. At equal cost nothing changes, or two runs could undo each other.
    pub fn is_gain(self, before: &Cost, after: &Cost) -> bool {
        let cycles = || before.changed_cycles(after);
        match self {
            Self::Size => after.instructions < before.instructions,
            Self::Instructions => {
                after.weighted < before.weighted && after.expected <= before.expected
            }
            Self::PartOfLoop | Self::Loop if gains_around_loops(before, after) => true,
            Self::PartOfLoop => {
                Self::Instructions.is_gain(before, after)
                    && after.weighted_in_loops() < before.weighted_in_loops()
                    && cycles().is_none_or(|[old, new]| new <= old)
            }
            Self::Loop => {
                let margin =
                    if only_sheds_work(before, after) { LIGHTER_MARGIN } else { TRADE_MARGIN };
                Self::PartOfLoop.is_gain(before, after)
                    && after.instructions <= before.instructions
                    && cycles().is_none_or(|[old, new]| new * margin <= old)
            }
        }
    }
}

/// Whether the code around the loops gets much shorter, at no cost to the loops. A search's last
/// step belongs to the region of its loop's mask, but runs only once.
fn gains_around_loops(before: &Cost, after: &Cost) -> bool {
    let around = |cost: &Cost| cost.instructions - cost.in_loops;
    around(after) + AROUND_LOOP_SAVING <= around(before)
        && after.weighted_in_loops() <= before.weighted_in_loops()
        && after.expected <= before.expected
        && only_sheds_work(before, after)
}

/// Whether each loop that differs is lighter than it was.
fn only_sheds_work(before: &Cost, after: &Cost) -> bool {
    let is_lighter = |[old, new]: &[&Schedule; 2]| new.is_lighter_than(old);
    before.changed_loops(after).is_some_and(|pairs| pairs.iter().all(is_lighter))
}
