//! `select (shuffle m), (shuffle x), (shuffle y)`  ⇔  `shuffle (select m, x, y)`.
//!
//! Holds when each arm is a splat constant, or is shuffled as the condition is wherever both
//! define a lane. The condition's lane order is the one kept: an arm's may have poison in a lane
//! that the select does not take.

use super::{Effect, Rule, Then};
use crate::region::{Constant, Id, Op, Region};

pub const RULE: Rule = Rule {
    name: "select-shuffle",
    effect: Effect::Restructures,
    then: Then::Continue,
    variants: &[rewrite],
};

fn rewrite(region: &mut Region, id: Id) -> Option<()> {
    let (select @ Op::Select { .. }, &[condition, x, y]) =
        (region[id].op.clone(), &region[id].args[..])
    else {
        return None;
    };
    let Op::Shuffle(order) = region[condition].op.clone() else {
        return None;
    };
    let masks = region[condition].args.clone();
    let lanes = region[masks[0]].ty.lanes;
    let count = region[masks[0]].ty.fixed_lanes()?;
    let sources = if order.all(|lane| lane < count.into()) { 1 } else { 2 };
    let is_alike = |arm: Id| match &region[arm].op {
        Op::Constant(constant) => constant.as_splat().is_some(),
        Op::Shuffle(own) => {
            let args = &region[arm].args;
            region[args[0]].ty.lanes == lanes && args.len() >= sources && agree(own, &order)
        }
        _ => false,
    };
    if !is_alike(x) || !is_alike(y) {
        return None;
    }

    let ty = region[id].ty.with_lanes(lanes);
    let mut selects = Vec::new();
    for (side, &mask) in masks.iter().enumerate().take(sources) {
        let [x, y] = [x, y].map(|arm| match region.constant(arm) {
            Some(splat) => region.add_constant(ty, splat.clone()),
            None => region[arm].args[side],
        });
        selects.push(region.add_at(id, select.clone(), ty, &[mask, x, y]));
    }
    region.define(id, Op::Shuffle(order), &selects);
    Some(())
}

fn agree(one: &Constant, other: &Constant) -> bool {
    one.zip(other, |a, b| a - b).all(|difference| difference == 0)
}
