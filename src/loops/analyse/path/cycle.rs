//! One way round a loop, as the list of what an iteration does if it goes that way.

use crate::llvm::{BasicBlock, Instruction};
use crate::loops::analyse::operation::is_pointer;
use crate::loops::expr::{Expr, Exprs, Op};
use crate::policy::MOST_CYCLES;
use crate::region::{Order, Predicate};
use std::collections::HashMap;

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    /// The iteration stays on the cycle only if this holds.
    Test(Expr),
    /// This holds in every iteration if it does in the first, where it has to be checked.
    Premise(Expr),
    /// What follows happens only if this holds. The tests imply it.
    Reached(Expr),
    /// An [`Op::Memory`].
    Load(Expr),
    Store {
        address: Expr,
        value: Expr,
    },
}

impl Action {
    pub fn test(self) -> Option<Expr> {
        if let Self::Test(test) = self { Some(test) } else { None }
    }
}

/// A compare with an invariant, by which the last block of a cycle decides to go round again.
#[derive(Clone, Copy)]
pub struct Bound<'ir> {
    pub compare: Instruction<'ir>,
    /// Which of its operands varies, and what that is.
    pub side: usize,
    pub position: Expr,
    /// Whether the loop goes on while the compare is true.
    pub outcome: bool,
}

#[derive(Clone)]
pub struct Cycle<'ir> {
    /// From the header to the latch.
    pub blocks: Vec<BasicBlock<'ir>>,
    pub actions: Vec<Action>,
    /// Each phi of the header, and its next value.
    pub next: Vec<(Expr, Expr)>,
    /// The loads and stores behind the actions, by address.
    pub accesses: Vec<(Expr, Instruction<'ir>)>,
    pub bounds: Vec<Bound<'ir>>,
    /// Whether a select on it counts as a branch, so that its blocks have other cycles too.
    pub is_forked: bool,
}

impl<'ir> Cycle<'ir> {
    pub fn tests(&self) -> impl Iterator<Item = Expr> {
        self.actions.iter().filter_map(|action| action.test())
    }

    /// Each address, with its value.
    pub fn stores(&self) -> impl DoubleEndedIterator<Item = (Expr, Expr)> {
        self.actions.iter().filter_map(|action| match *action {
            Action::Store { address, value } => Some((address, value)),
            _ => None,
        })
    }

    pub fn accesses_to(&self, address: Expr) -> impl Iterator<Item = Instruction<'ir>> {
        self.accesses.iter().filter(move |access| access.0 == address).map(|access| access.1)
    }

    /// Each phi and each place that is stored to, as what it is now and what it will be.
    pub fn changes(&self, exprs: &mut Exprs<'ir>) -> Vec<(Expr, Expr)> {
        let mut all = self.next.clone();
        for (address, value) in self.stores().rev() {
            let store = self.accesses_to(address).find(|inst| inst.has_side_effects());
            let is_pointer = store.is_some_and(|store| is_pointer(store.operand(0)));
            let current = exprs.intern(Op::Memory { is_pointer }, exprs[value].ty, &[address]);
            if all.iter().all(|change| change.0 != current) {
                all.push((current, value));
            }
        }
        all
    }

    /// All that the cycle computes, but for loads that nothing uses.
    pub fn roots(&self) -> Vec<Expr> {
        let roots = |action: &Action| match *action {
            Action::Test(test) | Action::Premise(test) | Action::Reached(test) => vec![test],
            Action::Load(_) => Vec::new(),
            Action::Store { address, value } => vec![address, value],
        };
        self.actions.iter().flat_map(roots).chain(self.next.iter().map(|next| next.1)).collect()
    }

    /// Replaces expressions throughout, and drops the tests that this makes true.
    pub fn substitute(&mut self, exprs: &mut Exprs, mut new: HashMap<Expr, Expr>) {
        let mut apply =
            |exprs: &mut Exprs, expr: &mut Expr| *expr = exprs.substitute(*expr, &mut new);
        for action in &mut self.actions {
            match action {
                Action::Test(test) | Action::Premise(test) | Action::Reached(test) => {
                    apply(exprs, test)
                }
                Action::Load(load) => {
                    let mut address = exprs[*load].args[0];
                    apply(exprs, &mut address);
                    *load = exprs.intern(exprs[*load].op, exprs[*load].ty, &[address]);
                }
                Action::Store { address, value } => {
                    [address, value].into_iter().for_each(|expr| apply(exprs, expr))
                }
            }
        }
        self.next.iter_mut().for_each(|next| apply(exprs, &mut next.1));
        self.accesses.iter_mut().for_each(|access| apply(exprs, &mut access.0));
        self.bounds.iter_mut().for_each(|bound| apply(exprs, &mut bound.position));
        self.actions
            .retain(|action| action.test().is_none_or(|test| exprs.as_constant(test) != Some(-1)));
    }

    /// Adds `action` as soon after the loads behind `needs` as it can stand.
    pub fn insert_early(&mut self, exprs: &Exprs, needs: Expr, action: Action) {
        let needed = exprs.closure(&[needs]);
        let place =
            |expr: &Expr| self.actions.iter().position(|&action| action == Action::Load(*expr));
        let after = needed.iter().filter_map(place).max().map_or(0, |last| last + 1);
        self.actions.insert(after, action);
    }

    /// Whether each load that a condition needs stands before it.
    pub fn is_in_order(&self, exprs: &Exprs) -> bool {
        self.actions.iter().enumerate().all(|(at, action)| {
            let (Action::Test(test) | Action::Premise(test)) = *action else { return true };
            let mut loads = exprs
                .closure(&[test])
                .into_iter()
                .filter(|&part| matches!(exprs[part].op, Op::Memory { .. }));
            loads.all(|load| self.actions[..at].contains(&Action::Load(load)))
        })
    }

    /// The iterations in which `condition` holds too; `None` if there plainly are none.
    pub fn assuming(&self, exprs: &mut Exprs, condition: Expr) -> Option<Self> {
        let mut cycle = self.clone();
        let parts = exprs.conjuncts(condition);
        let mut facts = HashMap::new();
        let all = exprs.closure(&self.roots());
        for &fact in parts.iter().chain([&condition]) {
            let complement = exprs.not(fact);
            self.tests().all(|test| test != complement).then_some(())?;
            facts.extend([(fact, exprs.truth(true)), (complement, exprs.truth(false))]);
            facts.extend(
                all.iter().filter_map(|&expr| Some((expr, decided_by(exprs, expr, fact)?))),
            );
        }
        cycle.substitute(exprs, facts);
        // What they have simplified stands after their loads, so they go there too.
        for part in parts {
            cycle.is_forked |= self.tests().all(|test| test != part);
            cycle.insert_early(exprs, part, Action::Test(part));
        }
        let is_possible = cycle.tests().all(|test| exprs.as_constant(test).is_none());
        is_possible.then_some(cycle)
    }

    /// The iterations in which `condition` holds, and those in which it does not.
    pub fn fork(&self, exprs: &mut Exprs, condition: Expr) -> Vec<Self> {
        [exprs.not(condition), condition]
            .into_iter()
            .filter_map(|case| self.assuming(exprs, case))
            .collect()
    }

    /// Adds to `all` a cycle for each way through the selects that decide what a variable becomes.
    pub fn split_selects(self, exprs: &mut Exprs<'ir>, all: &mut Vec<Self>) {
        let changes = self.changes(exprs);
        let choice = changes.iter().find_map(|&(current, next)| choice_in(exprs, next, current));
        let computed = exprs.closure(&Vec::from_iter(changes.iter().map(|change| change.1)));
        let decided = self
            .tests()
            .find(|&test| computed.contains(&test) || computed.contains(&exprs.not(test)));
        match decided.or(choice) {
            _ if all.len() >= MOST_CYCLES => {}
            Some(condition) => self
                .fork(exprs, condition)
                .into_iter()
                .for_each(|case| case.split_selects(exprs, all)),
            None => all.push(self),
        }
    }
}

/// A condition that chooses between a value that is made from `current` and some other. One that
/// only sets a flag is left in place.
fn choice_in(exprs: &mut Exprs, next: Expr, current: Expr) -> Option<Expr> {
    let parts = exprs.closure(&[next]);
    let choice = |expr: Expr| {
        let node = exprs[expr].clone();
        let is_from_current = |arm: &Expr| exprs.depends_on(*arm, current);
        match (node.op, &node.args[..]) {
            _ if node.ty.is_mask() => None,
            (Op::Select, &[_, x, y] | &[_, y, x]) if x == current && exprs.is_invariant(y) => None,
            (Op::Select, [condition, arms @ ..]) if arms.iter().any(is_from_current) => {
                Some(*condition)
            }
            (Op::Binary(kind), &[own, other] | &[other, own]) if own == current => {
                kind.picks().map(|picks| exprs.icmp(picks, other, current))
            }
            _ => None,
        }
    };
    parts.into_iter().rev().find_map(choice)
}

/// What a min or a max is, if `fact` orders its operands.
fn decided_by(exprs: &Exprs, expr: Expr, fact: Expr) -> Option<Expr> {
    let (Op::Binary(kind), Op::ICmp(known)) = (exprs[expr].op, exprs[fact].op) else { return None };
    let (picks, [a, b]) = (kind.picks()?, <[Expr; 2]>::try_from(&exprs[fact].args[..]).ok()?);
    let has_operands = exprs[expr].args == [a, b] || exprs[expr].args == [b, a];
    let is_less = |predicate: Predicate| matches!(predicate.order, Order::Lt | Order::Le);
    (has_operands && !known.is_equality() && known.signed == picks.signed)
        .then_some(if is_less(known) == is_less(picks) { a } else { b })
}
