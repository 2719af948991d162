//! `store (zext m0), p; store (zext m1), p + n; …`  ⇔  `store (zext (m0 ++ m1 ++ …)), p`.
//!
//! Holds when nothing touches memory between the stores. It pays where masks are narrowed on their
//! way out, because a target packs two registers for the price of one.

use super::{Effect, Rule, Then, widen};
use crate::region::{Id, Op, Region};
use std::iter::successors;

pub const RULE: Rule = Rule {
    name: "store-join",
    effect: Effect::Restructures,
    then: Then::Continue,
    variants: &[rewrite],
};

fn rewrite(region: &mut Region, last: Id) -> Option<()> {
    let is_store = |id: &Id| matches!(region[*id].op, Op::Store { .. }) && region[*id].member;
    let mut stores: Vec<Id> = successors(Some(last).filter(is_store), |&store| {
        region[store].args.get(2).copied().filter(is_store)
    })
    .collect();
    if stores.len() < 2 || region.users(last).next().is_some() {
        return None;
    }
    stores.reverse();

    let values: Vec<Id> = stores.iter().map(|&store| region[store].args[0]).collect();
    let joined = widen::concatenation(region, region[last].site?, values)?;
    let first = region[stores[0]].clone();
    for store in stores {
        region.define(store, Op::Merged, &[]);
    }
    region.define(last, first.op, &[joined, first.args[1]]);
    Some(())
}
