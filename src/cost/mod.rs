//! What machine code costs, and when one cost beats another.

mod measurement;
mod objective;

pub use measurement::Cost;
pub use objective::Objective;
