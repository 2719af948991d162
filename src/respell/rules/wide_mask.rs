//! `phi m0, m1`  ⇔  `phi (sext m0), (sext m1) < 0`, and likewise for a select between masks.
//!
//! Always holds. A back end gives a mask that it cannot trace to a compare the narrowest lanes that
//! fill a register, and converts on the way in and out. This keeps it at its compare's width, through
//! the logic that leads to the phi as well.

use super::{Effect, Rule, Then};
use crate::region::{Binary, Cast, Id, Node, Op, Region, Type};
use std::collections::BTreeMap;

pub const RULE: Rule = Rule {
    name: "wide-mask",
    effect: Effect::Restructures,
    then: Then::Stop,
    variants: &[rewrite],
};

fn rewrite(region: &mut Region, id: Id) -> Option<()> {
    let is_phi = matches!(region[id].op, Op::Phi(_));
    let is_merge = is_phi || matches!(region[id].op, Op::Select { .. }) && !region.is_logical(id);
    let ty = Some(region[id].ty).filter(|ty| is_merge && ty.is_mask())?;
    ty.fixed_lanes()?;
    let ty = ty.with_bits(region.natural_width(id)?);

    let mut twins = BTreeMap::new();
    let (mut carried, mut pending) = (Vec::new(), vec![id]);
    // Twins are named before they are defined, for the cycles.
    while let Some(mask) = pending.pop() {
        if twins.contains_key(&mask) {
            continue;
        }
        let twin = if let Some(first) = first_carried_operand(region, mask) {
            carried.push((mask, first));
            pending.extend(&region[mask].args[first..]);
            region.add_at(mask, Op::Input, ty, &[])
        } else {
            extended(region, mask, ty)?
        };
        twins.insert(mask, twin);
    }
    for (mask, first) in carried {
        let (twin, Node { op, mut args, .. }) = (twins[&mask], region[mask].clone());
        args[first..].iter_mut().for_each(|arg| *arg = twins[arg]);
        region.define(twin, op, &args);
        let at = &mut region.at(mask);
        at.replace_extensions(Cast::SExt, twin);
        // A back end knows that a lane's bits are all alike only within a block.
        let narrow = if is_phi { at.is_negative(twin) } else { at.resize(twin, 1) };
        at.replace_with(narrow);
    }
    Some(())
}

/// If `mask` can be computed on wide lanes, the first of its operands that has to be wide too.
fn first_carried_operand(region: &Region, mask: Id) -> Option<usize> {
    match region[mask].op {
        _ if !region[mask].member => None,
        Op::Select { .. } if !region.is_logical(mask) => Some(1),
        Op::Phi(_) | Op::Not => Some(0),
        Op::Binary { kind: Binary::And | Binary::Or | Binary::Xor, .. } => Some(0),
        _ => None,
    }
}

fn extended(region: &mut Region, mask: Id, ty: Type) -> Option<Id> {
    match region.constant(mask) {
        Some(constant) => Some(region.add_constant(ty, constant.clone())),
        None => Some(region.add(region[mask].site?, Op::Cast(Cast::SExt), ty, &[mask])),
    }
}
