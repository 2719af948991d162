//! Counting the true lanes of masks: `n += (a[i] != b[i])` as the vectoriser leaves it.

mod hoist;
mod join;
mod step;

pub use hoist::RULE as HOIST;
pub use join::RULE as JOIN;
pub use step::RULE as STEP;

use crate::region::{Cast, Id, Op, Region};

/// The vector mask that `id` extends to zeros and ones.
fn counted_mask(region: &Region, id: Id) -> Option<Id> {
    let (Op::Cast(Cast::ZExt), &[mask]) = (&region[id].op, &region[id].args[..]) else {
        return None;
    };
    (region[mask].ty.is_mask() && region[mask].ty.is_vector()).then_some(mask)
}
