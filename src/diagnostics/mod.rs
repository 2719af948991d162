//! How a pass tells users what it did.

mod gain;
mod remark;
mod trace;

pub use gain::{Figure, Gain};
pub use remark::Remark;
pub use trace::Trace;
