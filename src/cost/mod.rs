//! What machine code costs, and when one cost beats another.

mod measurement;
mod objective;
mod schedule;

pub use measurement::Cost;
pub use objective::Objective;
pub use schedule::Schedule;
