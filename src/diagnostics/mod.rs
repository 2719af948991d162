//! How a pass tells users what it did.

mod finding;
mod name;
mod panic;
mod remark;
mod trace;

pub use finding::{Figure, Finding, Verdict};
pub use name::readable_name;
#[cfg(not(test))]
pub use panic::contain_panic;
pub use panic::or_warn;
pub use remark::Remark;
pub use trace::Trace;
