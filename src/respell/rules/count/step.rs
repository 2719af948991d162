//! `zext c`  ⇔  `sext(!c) + 1`.
//!
//! Always holds. The add may be done at the compare's own width and widened afterwards. A `freeze`
//! of the `sext` keeps a back end from folding the whole back to where it started.

use super::counted_mask;
use crate::region::{Binary, Cast, Id, Op, Region};
use crate::respell::rules::{Effect, Rule, Then, invert};

pub const RULE: Rule = Rule {
    name: "count-step",
    effect: Effect::Restructures,
    then: Then::Continue,
    variants: &[
        |region, id| rewrite(region, id, Width::Counter, false),
        |region, id| rewrite(region, id, Width::Counter, true),
        |region, id| rewrite(region, id, Width::Compare, false),
        |region, id| rewrite(region, id, Width::Compare, true),
    ],
};

enum Width {
    Counter,
    Compare,
}

fn rewrite(region: &mut Region, id: Id, width: Width, frozen: bool) -> Option<()> {
    let mask = counted_mask(region, id)?;
    let ty = region[id].ty;
    let bits = match width {
        Width::Counter => ty.bits(),
        Width::Compare => region.natural_width(mask).filter(|&bits| bits < ty.bits())?,
    };
    let misses = minus_one_unless(region, id, bits, frozen)?;
    let one = region.add_splat(ty.with_bits(bits), 1);
    let hits = region.add_at(id, Binary::Add.into(), ty.with_bits(bits), &[misses, one]);
    let widened = region.add_resized(id, hits, ty.bits(), Cast::ZExt);
    region.define(id, Op::Copy, &[widened]);
    Some(())
}

/// `sext(!c)`, `bits` wide, for the `zext c` at `id`.
pub fn minus_one_unless(region: &mut Region, id: Id, bits: u32, frozen: bool) -> Option<Id> {
    let inverse = invert::complement_of(region, counted_mask(region, id)?)?;
    let extended = region.add_resized(id, inverse, bits, Cast::SExt);
    Some(if frozen { region.add_frozen(id, extended) } else { extended })
}
