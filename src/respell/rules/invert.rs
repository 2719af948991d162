//! `select (a < b), x, y`  ⇔  `select (a >= b), y, x`, and the same for whole networks.
//!
//! A *web* is a set of values that are complemented together. Each gets a twin that computes its
//! complement, by the [inversion table](crate::region::Region::complement). Users that can absorb
//! a complement read the twin; the others share one `not` of it. Here the web is `%c`, `%d`, `%m`:
//!
//! ```llvm
//! %c = icmp ult %a, %b              %c.twin = icmp uge %a, %b
//! %d = icmp ne %a, 0                %d.twin = icmp eq %a, 0
//! %m = and %c, %d             =>    %m.twin = or %c.twin, %d.twin
//! %s = select %m, %x, %y            %s = select %m.twin, %y, %x     ; absorbs it
//! call @use(%d)                     %d = not %d.twin                ; for the call
//! ```

use super::{Effect, Rule, Then, borrow, min_max, saturation, signedness, strictness};
use crate::region::{Binary, Cast, Form, Id, Op, Operand, Region};
use std::collections::{BTreeMap, BTreeSet};

pub const RULE: Rule = Rule {
    name: "invert",
    effect: Effect::Inverts,
    // Not `bias`, which reaches both polarities itself.
    then: Then::Try(&[
        &signedness::RULE,
        &strictness::RULE,
        &min_max::RULE,
        &saturation::RULE,
        &borrow::RULE,
    ]),
    variants: &[
        |region, id| invert(region, id, Reach::Free),
        |region, id| invert(region, id, Reach::Wide),
    ],
};

/// The smallest case: a one-use `icmp` that reaches a select through one-use shuffles.
pub const SINGLE_USE: Rule =
    Rule { name: RULE.name, effect: Effect::Inverts, then: Then::Stop, variants: &[single_use] };

type Web = BTreeSet<Id>;
type Twins = BTreeMap<Id, Id>;

#[derive(Clone, Copy, PartialEq)]
enum Reach {
    /// Only values whose complement takes no extra instruction, up to the first user to absorb it.
    Free,
    /// As far as a complement can be carried, paying a `not` for each mask that has no twin.
    Wide,
}

fn invert(region: &mut Region, seed: Id, reach: Reach) -> Option<()> {
    if !region[seed].op.is_compare() && region[seed].op != Op::Not {
        return None;
    }
    let web = grow(region, seed, reach)?;
    // A value that nothing carries or absorbs would only become `not` of its twin.
    let is_absorbed = || region.users(seed).any(|user| absorbed(region, user, &web).is_some());
    (web.len() > 1 || is_absorbed()).then(|| flip(region, &web))
}

fn single_use(region: &mut Region, compare: Id) -> Option<()> {
    let Op::ICmp { .. } = region[compare].op else {
        return None;
    };
    let mut web = Web::from([compare]);
    let mut user = region.sole_user(compare)?;
    while let Op::Shuffle(_) = region[user].op {
        let is_unmixed = |arg: &Id| web.contains(arg) || is_undefined(region, *arg);
        region[user].args.iter().all(is_unmixed).then_some(())?;
        web.insert(user);
        user = region.sole_user(user)?;
    }
    let form = absorbed(region, user, &web)?;
    matches!(form.op, Op::Select { .. }).then(|| flip(region, &web))
}

fn is_undefined(region: &Region, id: Id) -> bool {
    region[id].op == Op::Undef || region.constant(id).is_some_and(|lanes| lanes.all(|_| false))
}

/// `~id`, got by inverting the compares behind it.
pub fn complement_of(region: &mut Region, id: Id) -> Option<Id> {
    if region[id].op != Op::Not {
        let web = grow(region, id, Reach::Free)?;
        flip(region, &web);
    }
    Some(region.add_not(id))
}

/// The members that may join a web: the largest set in which each one's needs are met.
fn eligible(region: &Region, reach: Reach) -> Vec<bool> {
    let mut eligible: Vec<bool> = region.ids().map(|id| may_join(region, id)).collect();
    loop {
        let has_twin = |id: Id| eligible[id.index()];
        let is_met = |id: Id, need: Id| {
            let can_pay = reach == Reach::Wide && region[need].site.is_some();
            has_twin(need) || region.is_literal(need) || can_pay && region[id].ty.is_mask()
        };
        let fails = |&id: &Id| {
            let form = region.complement(id, has_twin);
            !form.is_some_and(|form| form.needs().all(|need| is_met(id, need)))
        };
        let failing: Vec<Id> = region.ids().filter(|&id| has_twin(id)).filter(fails).collect();
        if failing.is_empty() {
            return eligible;
        }
        for id in failing {
            eligible[id.index()] = false;
        }
    }
}

/// Arithmetic can always pass a complement on, but it only helps on the way to another one.
fn may_join(region: &Region, id: Id) -> bool {
    let node = &region[id];
    let is_arithmetic = matches!(
        node.op.binary(),
        Some(Binary::Add | Binary::Sub | Binary::UAddSat | Binary::USubSat)
    );
    let leads_on = |user: Id| region[user].op == Op::Not || region[user].op.is_min_max();
    node.member && node.live && (!is_arithmetic || !node.escapes && region.users(id).all(leads_on))
}

fn grow(region: &Region, seed: Id, reach: Reach) -> Option<Web> {
    let eligible = eligible(region, reach);
    let has_twin = |id: Id| eligible[id.index()];
    let mut web = Web::new();
    let mut pending = vec![seed];
    while let Some(id) = pending.pop() {
        if !has_twin(id) || !web.insert(id) {
            continue;
        }
        pending.extend(twin_form(region, id, &web, has_twin)?.needs());
        for user in region.users(id) {
            let carries = has_twin(user)
                && twin_form(region, user, &web, has_twin)?.needs().any(|need| need == id);
            let absorbs = region.absorb(user).filter(|form| {
                form.needs().any(|need| need == id)
                    && form.needs().all(|need| has_twin(need) || region.is_literal(need))
            });
            match absorbs {
                Some(form) if !carries || reach == Reach::Free => pending.extend(form.needs()),
                _ if carries => pending.push(user),
                _ => {}
            }
        }
    }
    (!web.is_empty()).then_some(web)
}

/// The form of `~id`, from an operand in the web if there is a choice, or else one that can join.
fn twin_form(region: &Region, id: Id, web: &Web, has_twin: impl Fn(Id) -> bool) -> Option<Form> {
    match region[id].args.iter().any(|arg| web.contains(arg)) {
        true => region.complement(id, |arg| web.contains(&arg)),
        false => region.complement(id, has_twin),
    }
}

/// How `user` would read the twins in `web`, if it can.
fn absorbed(region: &Region, user: Id, web: &Web) -> Option<Form> {
    let form = region.absorb(user)?;
    let in_web = |need| web.contains(&need);
    let fits = form.needs().any(in_web)
        && form.needs().all(|need| in_web(need) || region.is_literal(need));
    // An operation that could do either has been chosen to carry, by being in the web.
    let carries = in_web(user) && region[user].op.binary().is_some();
    (region[user].member && fits && !carries).then_some(form)
}

fn flip(region: &mut Region, web: &Web) {
    let consumers: Vec<(Id, Form)> =
        region.live().filter_map(|user| Some((user, absorbed(region, user, web)?))).collect();
    // A `not` has its twin already. The others are named before they are defined, for the cycles.
    let moved: Vec<Id> = web.iter().copied().filter(|&id| region[id].op != Op::Not).collect();
    let mut twins = Twins::new();
    for &id in web {
        let twin = match region[id].op {
            Op::Not => region[id].args[0],
            _ => region.add_at(id, Op::Input, region[id].ty, &[]),
        };
        twins.insert(id, twin);
    }

    for (user, form) in consumers {
        let args = operands(region, &form, &mut twins);
        let ty = region[user].ty;
        match form.op {
            Op::Popcount => {
                let width = region.add_splat(ty, ty.bits().into());
                let clear = region.add_at(user, form.op, ty, &args);
                region.define(user, Binary::Sub.into(), &[width, clear]);
            }
            Op::Cast(Cast::ZExt) => {
                let low_bits = region.add_splat(ty, !(-1 << region[args[0]].ty.bits()));
                let extended = region.add_at(user, form.op, ty, &args);
                region.define(user, Binary::Xor.into(), &[extended, low_bits]);
            }
            op => region.define(user, op, &args),
        }
    }
    for id in moved {
        let form = region.complement(id, |arg| web.contains(&arg));
        let form = form.expect("every value in a web has a complement");
        let args = operands(region, &form, &mut twins);
        region.define(twins[&id], form.op, &args);
        region.define(id, Op::Not, &[twins[&id]]);
    }
}

/// The operands of `form`. A complement from outside the web is made once, and shared.
fn operands(region: &mut Region, form: &Form, twins: &mut Twins) -> Vec<Id> {
    let resolve = |operand: &Operand| match *operand {
        Operand::Plain(id) => id,
        Operand::Complemented(id) => *twins.entry(id).or_insert_with(|| region.add_not(id)),
    };
    form.operands.iter().map(resolve).collect()
}
