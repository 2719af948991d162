//! Makes vector code. Nothing here knows how a mask is used, or what anything costs.

pub mod bitmask;
pub mod flow;
pub mod overlap;
pub mod prefix;
pub mod sweep;
pub mod widen;

use crate::llvm::Host;
use flow::Length;

/// One of the ways to build a loop's vector code, between which the price decides.
#[derive(Clone, Copy)]
pub struct Variant {
    /// Picks among a use's forms for its main step, and for the steps after that.
    pub form: usize,
    pub tail_form: usize,
    /// See [`widen::Widener::max_vector_bits`].
    pub max_vector_bits: Option<u32>,
}

impl Variant {
    /// The most forms that a use has for its main step.
    const FORMS: usize = 3;

    /// Counts through all the combinations: first the limit on vectors, last the tail's form. There
    /// is always a limit where the target has wider registers than it prefers.
    pub fn new(host: &Host, number: usize) -> Self {
        let limit = (number % 2 == 1).then(|| host.preferred_vector_width());
        Self {
            form: number / 2 % Self::FORMS,
            tail_form: number / 2 / Self::FORMS,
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
