//! How a pass tells users what it did.

mod remark;
mod trace;

pub use remark::Remark;
pub use trace::Trace;

use crate::cost::Cost;

/// What a pass did to one function, for the report.
pub struct Gain {
    pub rules: String,
    /// The price before and after, if it was measured.
    pub costs: Option<[Cost; 2]>,
}
