//! Makes vector code. Nothing here knows how a mask is used, or what anything costs.

pub mod bitmask;
mod byte_set;
pub mod copy;
mod cut;
pub mod entries;
pub mod flow;
pub mod indices;
pub mod keep;
pub mod outline;
pub mod overlap;
pub mod pack;
pub mod peak;
pub mod prefix;
pub mod route;
pub mod scalar;
pub mod scan;
pub mod sieve;
pub mod site;
pub mod sweep;
pub mod widen;

pub use byte_set::Spelling;

use crate::llvm::Host;
use flow::Length;

/// One of the ways to build a loop's vector code, between which the price decides.
#[derive(Clone, Copy, Debug)]
pub struct Variant {
    /// Picks among a use's forms for its main step, and for the steps after that.
    pub form: usize,
    pub tail_form: usize,
    /// See [`widen::Widener::max_vector_bits`].
    pub max_vector_bits: Option<u32>,
    /// Whether a set of bytes may be spelt with a shuffle of a table.
    pub looks_up: bool,
}

impl Variant {
    /// The most forms that a use has for its main step.
    const FORMS: usize = 3;
    const TAIL_FORMS: usize = 4;

    /// Counts through all the combinations: first the limit on vectors, last the lookups. There
    /// is always a limit where the target has wider registers than it prefers.
    pub fn new(host: &Host, number: usize) -> Self {
        let limit = (number % 2 == 1).then(|| host.preferred_vector_width());
        Self {
            form: number / 2 % Self::FORMS,
            tail_form: number / 2 / Self::FORMS % Self::TAIL_FORMS,
            looks_up: number / 2 / Self::FORMS / Self::TAIL_FORMS % 2 == 1,
            max_vector_bits: host.vector_width_limit().or(limit),
        }
    }
}

/// What has been decided about a loop before it is built.
#[derive(Clone, Copy)]
pub struct Choice {
    pub variant: Variant,
    pub length: Length,
}
