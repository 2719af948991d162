//! What a spelling costs, and who says so.

mod measured;
mod prober;
mod tti;

pub use measured::{Measured, Patch};
pub use prober::Probers;
pub use tti::Tti;

use crate::region::Region;
use crate::rules::Kind;
use std::fmt;

/// Prices the rewritten forms of one region.
///
/// The price depends on the region and its function alone, never on what was priced before, so
/// output does not depend on the order of functions or on how they are shared among threads.
pub trait Pricer {
    fn price(&mut self, region: &Region) -> Result<Cost, Stop>;

    fn is_gain(&self, before: Cost, after: Cost) -> bool {
        after.beats(&before)
    }

    /// Whether pricing has grown dear enough to try only what has worked before.
    fn is_thrifty(&self) -> bool {
        false
    }

    /// Whether `kind` is a compare, min or max that costs the target no more than `==`.
    fn is_native(&mut self, _: &Kind) -> bool {
        false
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cost {
    /// What is minimised: instructions, counted many times over in loops unless size is the aim.
    pub weighted: u64,
    /// Instructions run, by the branch probabilities. It guards against trading a rare path's
    /// instructions for a common one's.
    pub expected: f64,
    pub instructions: u64,
    pub in_loops: u64,
}

impl Cost {
    /// A price that has no parts.
    pub fn flat(amount: u64) -> Self {
        Self { weighted: amount, expected: 0.0, instructions: amount, in_loops: 0 }
    }

    /// The part of `weighted` that is in loops.
    pub fn looped(&self) -> u64 {
        self.weighted - (self.instructions - self.in_loops)
    }

    /// Strictly cheaper. At equal cost nothing changes, or two runs could undo each other.
    pub fn beats(&self, other: &Self) -> bool {
        self.weighted < other.weighted && self.expected <= other.expected
    }
}

/// Why pricing gave up.
#[derive(Clone, Debug, PartialEq)]
pub enum Stop {
    /// The option named has reached its limit.
    Budget(&'static str, usize),
    /// The function is optimised for size, and would get more bytes.
    Grows,
    Unpriced(String),
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Budget(option, limit) => write!(f, "the budget {option}={limit} was reached"),
            Self::Grows => {
                f.write_str("it would add bytes to a function that is optimised for size")
            }
            Self::Unpriced(why) => f.write_str(why),
        }
    }
}
