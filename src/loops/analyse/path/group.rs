//! Joins the paths that have the same effect, and guesses which most iterations take.

use super::cycle::Action;
use super::pace::Pace;
use super::settle::Path;
use crate::llvm::Host;
use crate::loops::expr::{ByteSet, Expr, Exprs, Op};
use crate::region::{Order, Predicate};
use std::collections::BTreeMap;

/// One path for each effect, the likeliest first.
pub fn by_effect<'ir>(
    host: &Host,
    exprs: &mut Exprs<'ir>,
    paths: Vec<Path<'ir>>,
) -> Vec<Path<'ir>> {
    let mut groups: Vec<Vec<Path>> = Vec::new();
    for mut path in paths {
        path.likelihood = likelihood(host, exprs, &path);
        let is_alike = |group: &&mut Vec<Path>| {
            let other = &group[0];
            other.variables == path.variables
                && skeleton(other) == skeleton(&path)
                && other.cycle.blocks.last() == path.cycle.blocks.last()
        };
        match groups.iter_mut().find(is_alike) {
            _ if path.likelihood == 0.0 => {}
            Some(group) => group.push(path),
            None => groups.push(vec![path]),
        }
    }
    let mut joined = Vec::from_iter(groups.into_iter().map(|group| join(exprs, group)));
    // Between equals, the one that does least.
    joined.sort_by(|a, b| {
        b.likelihood
            .total_cmp(&a.likelihood)
            .then(a.cycle.stores().count().cmp(&b.cycle.stores().count()))
    });
    joined
}

/// What a path does, but for its tests of elements and invariants.
fn skeleton(path: &Path) -> Vec<Action> {
    let mut actions = Vec::new();
    for &action in &path.cycle.actions {
        let is_free = matches!(action, Action::Test(test) if matches!(path.paces.get(test), Pace::INVARIANT | Pace::Element));
        if !is_free {
            actions.push(action);
        }
    }
    actions
}

/// The tests that all of `group` make at one point stay. The others become one disjunction, which
/// grows as the path goes on.
fn join<'ir>(exprs: &mut Exprs<'ir>, group: Vec<Path<'ir>>) -> Path<'ir> {
    let mut joined = group[0].clone();
    let fixed = skeleton(&joined);
    // Each path's tests before each of the fixed actions, and after the last.
    let stretches = Vec::from_iter(group.iter().map(|path| {
        let is_free = |action: &Action| !fixed.contains(action);
        let tests =
            |stretch: &[Action]| Vec::from_iter(stretch.iter().filter_map(|action| action.test()));
        Vec::from_iter(path.cycle.actions.split(|action| !is_free(action)).map(tests))
    }));
    let (mut own, mut actions) = (vec![Vec::new(); group.len()], Vec::new());
    let mut so_far = exprs.truth(true);
    for at in 0..=fixed.len() {
        let is_common = |test: &Expr| stretches.iter().all(|path| path[at].contains(test));
        actions.extend(stretches[0][at].iter().copied().filter(is_common).map(Action::Test));
        for (own, path) in own.iter_mut().zip(&stretches) {
            own.extend(path[at].iter().filter(|test| !is_common(test)));
        }
        let either = union(exprs, &own);
        if either != std::mem::replace(&mut so_far, either) {
            actions.push(Action::Reached(either));
        }
        actions.extend(fixed.get(at));
    }
    if let Some(last) = actions.iter().rposition(|action| matches!(action, Action::Reached(_))) {
        actions.splice(last..=last, exprs.conjuncts(so_far).into_iter().map(Action::Test));
    }
    joined.cycle.actions = actions;
    for other in &group[1..] {
        joined.cycle.accesses.extend(&other.cycle.accesses);
        joined.cycle.blocks.splice(1..1, other.cycle.blocks.iter().copied());
        joined.cycle.is_forked |= other.cycle.is_forked;
        joined.cycles += 1;
        joined.likelihood += other.likelihood;
    }
    joined.cycle.roots().into_iter().for_each(|root| _ = joined.paces.extend_to(exprs, root));
    joined
}

/// Whether all the tests of any one of `lists` hold. Lists that come from one tree of branches are
/// put back together as that tree.
pub fn union(exprs: &mut Exprs, lists: &[Vec<Expr>]) -> Expr {
    let Some(&first) = lists
        .first()
        .and_then(|list| list.first())
        .filter(|_| lists.iter().all(|list| !list.is_empty()))
    else {
        return exprs.truth(!lists.is_empty());
    };
    let complement = exprs.not(first);
    let [if_so, if_not] = [first, complement].map(|test| {
        let rests = lists.iter().filter(|list| list[0] == test).map(|list| list[1..].to_vec());
        union(exprs, &Vec::from_iter(rests))
    });
    let others = Vec::from_iter(
        lists.iter().filter(|list| list[0] != first && list[0] != complement).cloned(),
    );
    let (tree, others) = (exprs.select(first, if_so, if_not), union(exprs, &others));
    exprs.or(tree, others)
}

/// If some of `tests` are of a byte alone, the least share of ordinary text that passes those of one.
pub fn share_of_text(exprs: &Exprs, tests: &[Expr]) -> Option<f64> {
    let mut sets = BTreeMap::new();
    for (byte, set) in tests.iter().filter_map(|&test| exprs.as_byte_set(test)) {
        let all = sets.entry(byte).or_insert(set);
        *all = ByteSet::from_fn(|member| all.contains(member) && set.contains(member));
    }
    sets.into_values().map(ByteSet::share_of_text).reduce(f64::min)
}

/// Zero only if no iteration can take `path`.
fn likelihood(host: &Host, exprs: &Exprs, path: &Path) -> f64 {
    let tests = path.data_tests();
    let of_text = share_of_text(exprs, &tests).unwrap_or(1.0);
    if host.function().has_profile() && !path.cycle.is_forked && of_text > 0.0 {
        let frequencies = path.cycle.blocks.iter().map(|&block| host.frequency(block).max(1));
        return frequencies.min().unwrap_or(1) as f64
            / host.frequency(path.cycle.blocks[0]).max(1) as f64;
    }
    const UNEQUAL: u32 = 0b0110;
    let of_other = |&test: &Expr| match exprs[test].op {
        _ if exprs.as_byte_set(test).is_some() => 1.0,
        // Where a table cannot be read, most bytes are taken to be in none of its classes.
        op if exprs.tables(&[test]).next().is_some() => {
            if op == Op::ICmp(Predicate::EQ) {
                0.95
            } else {
                0.05
            }
        }
        // An element that is compared with another, or with the last, tends to be part of a run.
        Op::ICmp(predicate)
            if predicate.is_equality()
                && exprs[test].args.iter().all(|&arg| exprs[arg].recurs)
                && exprs[test].args.iter().all(|&arg| !is_option(exprs, path, arg)) =>
        {
            if predicate == Predicate::EQ { 0.7 } else { 0.3 }
        }
        Op::ICmp(Predicate::EQ) => 0.1,
        Op::ICmp(Predicate::NE) => 0.9,
        Op::FCmp(outcomes) if outcomes & UNEQUAL == UNEQUAL => 0.9,
        Op::FCmp(outcomes) if outcomes & UNEQUAL == 0 => 0.1,
        _ => 0.5,
    };
    let has_run_out = path.cycle.tests().any(|test| is_past_bound(exprs, path, test));
    let steps = path
        .paces
        .elements(exprs, &tests)
        .into_iter()
        .filter_map(|load| path.paces.step(exprs[load].args[0]));
    let bytes_read: u32 =
        path.paces.elements(exprs, &tests).into_iter().map(|load| exprs[load].ty.bits() / 8).sum();
    let stride = steps.map(i64::unsigned_abs).max().unwrap_or(1);
    // Of several guesses at a stride, the one that leaves neither gaps nor overlaps.
    let fit = match f64::from(bytes_read) / stride as f64 {
        share if share > 1.0 => 0.99,
        share if stride.is_power_of_two() => share,
        share => 0.9 * share,
    };
    tests.iter().map(of_other).fold(of_text, f64::min) * fit * if has_run_out { 0.5 } else { 1.0 }
}

/// Whether `expr` is read from a fixed place in memory.
fn is_option(exprs: &Exprs, path: &Path, expr: Expr) -> bool {
    matches!(exprs[expr].op, Op::Memory { .. }) && path.paces.get(expr) == Pace::INVARIANT
}

/// Whether `test` says that something which steps has passed a limit, as when a buffer is full.
fn is_past_bound(exprs: &Exprs, path: &Path, test: Expr) -> bool {
    let (Op::ICmp(predicate), &[a, b]) = (exprs[test].op, &exprs[test].args[..]) else {
        return false;
    };
    let gain = path.paces.step(a).zip(path.paces.step(b)).map_or(0, |(a, b)| a - b);
    match predicate.order {
        Order::Gt | Order::Ge => gain > 0,
        Order::Lt | Order::Le => gain < 0,
        _ => false,
    }
}
