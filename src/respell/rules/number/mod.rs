//! The rules between masks and numbers.
//!
//! LLVM has one canonical form for each, built on `bitcast <N x i1> to iN`, which only some targets
//! have an instruction for. Each rule here reads any spelling of its number as a [`Mask`] and what
//! is asked of it, and has a variant for each way to work that out.

mod any_all;
mod first_lane;
mod lane_count;
mod mask;
mod pack;
mod sum;
mod to_bitcast;
mod unpack;

pub use any_all::RULE as ANY_ALL;
pub use first_lane::RULE as FIRST_LANE;
pub use lane_count::RULE as LANE_COUNT;
pub use pack::RULE as PACK;
pub use to_bitcast::RULE as TO_BITCAST;
pub use unpack::RULE as UNPACK;

use crate::region::{Id, Lanes, Region, Type};
use mask::Mask;
use sum::Sum;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Number {
    Bits,
    Count,
    FirstLane,
    AnyAll,
    /// The one that a mask is made from.
    Unpacked,
}

/// A step between a number and the mask for vectors of type `data`, however it is spelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Conversion {
    pub number: Number,
    pub data: Type,
}

impl Conversion {
    pub fn of(region: &Region, id: Id) -> Option<Self> {
        let (number, mask) = if let Some(sum) = Sum::ending_at(region, id) {
            let count = || Some((Number::Count, sum.as_count(region)?.mask));
            sum.as_bits(region).map(|bits| (Number::Bits, bits.mask)).or_else(count)?
        } else if let Some(scan) = first_lane::Scan::of(region, id) {
            (Number::FirstLane, scan.mask)
        } else if let Some(test) = any_all::Test::of(region, id) {
            (Number::AnyAll, test.mask)
        } else {
            unpack::source(region, id)?;
            (Number::Unpacked, Mask::of(region, &[id])?)
        };
        Some(Self { number, data: Type::int(mask.width).with_lanes(Lanes::Fixed(mask.lanes)) })
    }
}
