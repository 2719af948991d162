//! What the search needs from a source of prices.

use super::rules::{Conversion, Kind};
use crate::cost::Cost;
use crate::region::Region;
use std::fmt;

/// Prices the candidates for one region.
///
/// A price depends on the region and its function alone, never on what was priced before. So the
/// output does not depend on the order of functions, or on how they are shared among threads.
pub trait Pricer {
    fn price(&mut self, region: &Region) -> Result<Cost, Stop>;

    /// Whether `kind` is a compare, min or max that costs the target no more than `==`.
    fn is_native(&mut self, _: &Kind) -> bool {
        false
    }

    /// The instructions that the target takes for the canonical form of a conversion.
    fn conversion_length(&mut self, _: Conversion) -> Option<u64> {
        None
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

impl From<String> for Stop {
    fn from(why: String) -> Self {
        Self::Unpriced(why)
    }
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
