//! Counting the true lanes of masks: `n += (a[i] != b[i])` as the vectoriser leaves it.

mod accumulator;
mod hoist;
mod join;
mod step;
mod widen;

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

/// The lane type of the data whose compare made `mask`: the width that it has in a register.
fn natural_width(region: &Region, mut mask: Id) -> Option<u32> {
    while region[mask].ty.is_mask() && !matches!(region[mask].op, Op::Phi(_)) {
        mask = *region[mask].args.first()?;
    }
    Some(region[mask].ty.bits()).filter(|&bits| bits > 1)
}

/// `id` at another lane width, cut short or extended by `extension`.
fn resize(region: &mut Region, anchor: Id, id: Id, bits: u32, extension: Cast) -> Id {
    let ty = region[id].ty;
    let cast = match ty.bits().cmp(&bits) {
        std::cmp::Ordering::Equal => return id,
        std::cmp::Ordering::Less => extension,
        std::cmp::Ordering::Greater => Cast::Trunc,
    };
    region.add_at(anchor, Op::Cast(cast), ty.with_bits(bits), &[id])
}
