//! Gives each variable of a cycle a role, and so makes a path of it.
//!
//! | The variable | Becomes |
//! |---|---|
//! | `i + 1`, in a phi or in memory | a step |
//! | `n + (c == '\n')` | a count |
//! | `0`, `i`, `a[i]` | what the last iteration makes it. If it is read, it is replaced by what the previous one did |
//! | `seen \| c`, `max(m, x)` | unchanged, with one more test that it is |

use super::cycle::{Action, Cycle};
use super::pace::{Pace, Paces};
use super::tables;
use crate::llvm::{Host, Instruction, Opcode};
use crate::loops::expr::{Bits, Expr, Exprs, Op};
use crate::loops::refusal::{Refusal, TABLE_OF_VALUES};
use crate::policy::STRIDE_GUESSES;
use crate::region::{Binary, Cast, Predicate, Type};
use std::collections::HashMap;

#[derive(Clone, Copy, PartialEq)]
pub enum Place<'ir> {
    Phi(Instruction<'ir>),
    /// An invariant address.
    Cell(Expr),
}

#[derive(Clone, PartialEq)]
pub enum Role {
    Step(i64),
    /// It grows by `step`, and by the weight of each of the masks that holds.
    Count {
        step: i64,
        terms: Vec<(Expr, i64)>,
    },
    /// It becomes this, which does not depend on it.
    Derived(Expr),
}

#[derive(Clone, PartialEq)]
pub struct Variable<'ir> {
    pub place: Place<'ir>,
    pub current: Expr,
    pub role: Role,
}

#[derive(Clone)]
pub struct Path<'ir> {
    pub cycle: Cycle<'ir>,
    pub paces: Paces,
    pub variables: Vec<Variable<'ir>>,
    /// Whether it relies on a load that the previous iteration made on its way through the latch.
    pub needs_latch: bool,
    /// How many cycles have been joined in it.
    pub cycles: usize,
    /// A guess at how likely an iteration is to take it.
    pub likelihood: f64,
}

pub enum Stuck<'ir> {
    /// Each of these covers some of the cycle's iterations, and may settle.
    Fork(Vec<Cycle<'ir>>),
    Refused(Refusal<'ir>),
}

impl Path<'_> {
    /// The tests that look at elements.
    pub fn data_tests(&self) -> Vec<Expr> {
        self.cycle.tests().filter(|&test| self.paces.get(test) == Pace::Element).collect()
    }

    /// The stores to an address that steps, with their values.
    pub fn outputs(&self) -> Vec<(Expr, Expr)> {
        self.cycle.stores().filter(|store| self.paces.get(store.0) != Pace::INVARIANT).collect()
    }
}

pub fn settle<'ir>(
    host: &'ir Host,
    exprs: &mut Exprs<'ir>,
    cycle: Cycle<'ir>,
) -> Result<Path<'ir>, Stuck<'ir>> {
    let mut settler = Settler {
        host,
        exprs,
        cycle,
        changes: Vec::new(),
        paces: Paces::default(),
        needs_latch: false,
    };
    // Each round removes the reads of one variable, or makes it unchanged.
    loop {
        settler.measure();
        let mut unsettled = settler.changes.clone().into_iter();
        if !unsettled.any(|(current, next)| settler.simplify(current, next).is_some()) {
            settler.read_tables();
            return settler.finish();
        }
    }
}

struct Settler<'a, 'ir> {
    host: &'ir Host,
    exprs: &'a mut Exprs<'ir>,
    cycle: Cycle<'ir>,
    changes: Vec<(Expr, Expr)>,
    paces: Paces,
    needs_latch: bool,
}

impl<'ir> Settler<'_, 'ir> {
    fn measure(&mut self) {
        self.changes = self.cycle.changes(self.exprs);
        self.paces = Paces::of(self.exprs, &self.changes, &self.cycle.roots());
    }

    /// Turns the tests that still look at a constant table into tests of a byte.
    fn read_tables(&mut self) {
        for test in Vec::from_iter(self.cycle.tests()) {
            let Some(class) = tables::as_class(self.exprs, test) else { continue };
            let at = self
                .cycle
                .actions
                .iter()
                .position(|&action| action == Action::Test(test))
                .expect("it is a test");
            self.cycle.actions[at] = Action::Test(class);
            self.cycle.is_forked = true;
        }
        self.measure();
    }

    /// Whether anything but its own next value, and the premises, depends on a variable.
    fn is_read(&self, current: Expr, next: Expr) -> bool {
        let is_premise = |root: &Expr| self.cycle.actions.contains(&Action::Premise(*root));
        let mut roots = self.cycle.roots();
        roots.retain(|root| !is_premise(root));
        if let Some(own) = roots.iter().rposition(|&root| root == next) {
            roots.remove(own);
        }
        self.exprs.closure(&roots).contains(&current)
    }

    /// Rewrites the cycle so that a variable is no longer in the way, if it is and that can be done.
    fn simplify(&mut self, current: Expr, next: Expr) -> Option<()> {
        (self.paces.get(current) == Pace::Unknown).then_some(())?;
        if self.exprs.depends_on(next, current) {
            let test = stays(self.exprs, current, next)?;
            return self.keep(current, test);
        }
        self.is_read(current, next).then_some(())?;
        let is_same = self.exprs.is_identical(next, current);
        let is_swapped_same = self.exprs.is_identical(current, next);
        match self.paces.get(next) {
            Pace::Unknown => None,
            _ if self.cycle.tests().any(|test| test == is_same || test == is_swapped_same) => {
                let yes = self.exprs.truth(true);
                self.keep(current, yes)
            }
            _ if self.paces.elements(self.exprs, &[next]).is_empty() => {
                let previous = self.previous(next);
                self.replace_reads(current, previous, &[]);
                Some(())
            }
            _ => self.carry(current, next).or_else(|| self.keep(current, is_same)),
        }
    }

    /// Keeps to the iterations in which `test` holds, which leave a phi as it is.
    fn keep(&mut self, current: Expr, test: Expr) -> Option<()> {
        self.cycle.next.iter_mut().find(|next| next.0 == current)?.1 = current;
        self.cycle.actions.extend(self.exprs.conjuncts(test).into_iter().map(Action::Test));
        Some(())
    }

    /// What `expr` was an iteration earlier.
    fn previous(&mut self, expr: Expr) -> Expr {
        let step_back = |&(current, _): &(Expr, Expr)| {
            let step = self.paces.step(current).filter(|&step| step != 0)?;
            Some((current, self.exprs.offset(current, -step)))
        };
        let mut earlier = HashMap::from_iter(self.changes.iter().filter_map(step_back));
        self.exprs.substitute(expr, &mut earlier)
    }

    /// Has `previous` stand for a variable, once `first` has been done and the two are seen to agree.
    fn replace_reads(&mut self, current: Expr, previous: Expr, first: &[Action]) {
        self.cycle.substitute(self.exprs, HashMap::from([(current, previous)]));
        self.cycle.actions.splice(0..0, first.iter().copied());
        let agrees = self.exprs.is_identical(current, previous);
        self.cycle.insert_early(self.exprs, agrees, Action::Premise(agrees));
    }

    /// Reads a phi of the previous iteration's element as a load of it. That is safe if it is the
    /// very address that the source has just read, and nothing since may have freed it.
    fn carry(&mut self, current: Expr, next: Expr) -> Option<()> {
        let &[element] = &self.paces.elements(self.exprs, &[next])[..] else { return None };
        let (latch, address) = (*self.cycle.blocks.last()?, self.exprs[element].args[0]);
        let is_certain = |inst: &Instruction| {
            inst.opcode() == Opcode::LLVMLoad && self.host.dominates(inst.block(), latch)
        };
        let load = self
            .cycle
            .accesses_to(address)
            .find(|inst| is_certain(inst) && inst.ty().describe() == self.exprs[element].ty)?;
        let blocks = self.host.loop_blocks(self.host.loop_of(self.cycle.blocks[0])?);
        let later = blocks
            .into_iter()
            .filter(|&block| block != load.block() && self.host.dominates(load.block(), block));
        let mut since = std::iter::successors(Some(load), |inst| inst.next())
            .chain(later.flat_map(|block| block.instructions()));
        let is_from_phis = self
            .exprs
            .closure(&[next])
            .into_iter()
            .all(|part| part == element || !matches!(self.exprs[part].op, Op::Memory { .. }));
        (is_from_phis
            && !since.any(|inst| inst.is_call() && inst.has_side_effects() && !inst.is_hint()))
        .then_some(())?;

        let (previous, earlier) = (self.previous(next), self.previous(element));
        let earlier_address = self.exprs[earlier].args[0];
        let just_read =
            self.exprs.intern(Op::Invariant(load.operand(0)), self.exprs[address].ty, &[]);
        let is_just_read = self.exprs.is_identical(just_read, earlier_address);
        self.cycle.accesses.push((earlier_address, load));
        self.replace_reads(
            current,
            previous,
            &[Action::Premise(is_just_read), Action::Load(earlier)],
        );
        self.needs_latch = true;
        Some(())
    }

    fn finish(mut self) -> Result<Path<'ir>, Stuck<'ir>> {
        let mut variables = Vec::new();
        for (current, next) in self.changes.clone() {
            let place = match self.exprs[current].op {
                Op::Phi(phi) => Place::Phi(phi),
                _ if self.paces.get(self.exprs[current].args[0]) == Pace::INVARIANT => {
                    Place::Cell(self.exprs[current].args[0])
                }
                _ => continue,
            };
            variables.push(Variable { place, current, role: self.role(current, next)? });
        }
        for (address, value) in Vec::from_iter(self.cycle.stores()) {
            self.check_known(address)?;
            match self.paces.step(address) {
                Some(0) => {}
                Some(_) => self.check_known(value)?,
                None => {
                    return Err(
                        self.guess_stride(address, "it stores to an address that does not step")
                    );
                }
            }
        }
        for test in Vec::from_iter(self.cycle.tests()) {
            self.check_test(test)?;
        }
        self.add_wrap_tests();
        let mut others = self.cycle.roots();
        let changes = Vec::from_iter(self.changes.iter().map(|change| change.1));
        others.retain(|&root| {
            !self.cycle.tests().any(|test| test == root) || changes.contains(&root)
        });
        if self.exprs.tables(&others).next().is_some() {
            return Err(Stuck::Refused(TABLE_OF_VALUES.into()));
        }
        if !self.cycle.is_in_order(self.exprs) {
            return Err(Stuck::Refused("its addresses depend on its own tests".into()));
        }
        let Self { exprs, mut cycle, mut paces, needs_latch, .. } = self;
        let needed = exprs.closure(&cycle.roots());
        cycle
            .actions
            .retain(|action| !matches!(action, Action::Load(load) if !needed.contains(load)));
        let positions = cycle.bounds.iter().map(|bound| bound.position);
        cycle
            .roots()
            .into_iter()
            .chain(positions)
            .for_each(|root| _ = paces.extend_to(exprs, root));
        Ok(Path { cycle, paces, variables, needs_latch, cycles: 1, likelihood: 0.0 })
    }

    fn role(&mut self, current: Expr, next: Expr) -> Result<Role, Stuck<'ir>> {
        if let Some(step) = self.paces.step(current) {
            return Ok(Role::Step(step));
        }
        if !self.exprs.depends_on(next, current) {
            // Only a stride can still make it known, or it would not be read.
            return self.check_known(next).map(|()| Role::Derived(next));
        }
        let sum = self.exprs[current].ty.is_int().then(|| self.exprs.difference(current, next));
        let sum =
            sum.filter(|sum| !sum.terms.keys().any(|&term| self.exprs.depends_on(term, current)));
        let refused = self.refusal(
            next,
            "it computes a running value, such as a sum or a hash, from every element",
        );
        let Some(sum) = sum else { return Err(refused) };
        if let (Some(&stride), 1) = (sum.terms.keys().next(), sum.terms.len())
            && self.paces.get(stride) == Pace::INVARIANT
        {
            return Err(self.assume_stride(stride));
        }
        let (mut step, mut terms) = (sum.constant, Vec::new());
        for (&term, &factor) in &sum.terms {
            self.check_known(term)?;
            let Some((mask, [weight, otherwise])) = self.as_choice(term) else {
                return Err(refused);
            };
            step = step.wrapping_add(otherwise.wrapping_mul(factor));
            terms.push((mask, weight.wrapping_sub(otherwise).wrapping_mul(factor)));
        }
        match terms.first() {
            Some(&(mask, _)) if self.is_read(current, next) => {
                Err(Stuck::Fork(self.cycle.fork(self.exprs, mask)))
            }
            Some(_) => Ok(Role::Count { step, terms }),
            None => Err(refused),
        }
    }

    /// Reads `term` as one of two constants, by a test of elements.
    fn as_choice(&mut self, term: Expr) -> Option<(Expr, [i64; 2])> {
        (self.paces.get(term) == Pace::Element).then_some(())?;
        let node = &self.exprs[term];
        if let (Op::Select, &[mask, x, y]) = (node.op, &node.args[..]) {
            return Some((mask, [self.exprs.as_constant(x)?, self.exprs.as_constant(y)?]));
        }
        let (mask, weight) = Bits::default().as_flag(self.exprs, term)?;
        self.paces.extend_to(self.exprs, mask);
        Some((mask, [weight, 0]))
    }

    fn check_test(&mut self, test: Expr) -> Result<(), Stuck<'ir>> {
        let is_bound = matches!(self.exprs[test].op, Op::ICmp(predicate) if predicate != Predicate::EQ)
            && matches!(self.exprs[test].args[..], [a, b] | [b, a] if self.paces.step(a).is_some() && self.paces.step(b) == Some(0));
        match (self.paces.get(test), &self.exprs.alternatives(test)[..]) {
            _ if self.exprs.as_constant(test) == Some(0) => {
                Err(self.refusal(test, "its state changes in every iteration"))
            }
            (Pace::INVARIANT | Pace::Element, _) => Ok(()),
            _ if is_bound => Ok(()),
            // Any one of them will do, as a path may leave iterations to the original loop.
            (_, alternatives @ [_, _, ..]) => {
                let only = |&one: &Expr| {
                    let mut cycle = self.cycle.clone();
                    let at = cycle
                        .actions
                        .iter()
                        .position(|&action| action == Action::Test(test))
                        .expect("it is a test");
                    cycle
                        .actions
                        .splice(at..=at, self.exprs.conjuncts(one).into_iter().map(Action::Test));
                    Cycle { is_forked: true, ..cycle }
                };
                Err(Stuck::Fork(alternatives.iter().map(only).collect()))
            }
            _ => {
                self.check_known(test).and(Err(self
                    .refusal(test, "its test depends on the position as well as on the element")))
            }
        }
    }

    fn check_known(&mut self, expr: Expr) -> Result<(), Stuck<'ir>> {
        match self.paces.get(expr) {
            Pace::Unknown => {
                Err(self.guess_stride(expr, "it carries a value from each element to the next"))
            }
            _ => Ok(()),
        }
    }

    /// Tries again with a constant in place of an invariant that an index is multiplied by.
    fn guess_stride(&mut self, root: Expr, otherwise: &'static str) -> Stuck<'ir> {
        let stride = |expr: Expr| match (self.exprs[expr].op, &self.exprs[expr].args[..]) {
            (Op::Binary(Binary::Mul), &[a, b] | &[b, a])
                if self.paces.get(expr) == Pace::Mixed
                    && self.paces.step(a).is_some()
                    && self.paces.step(b) == Some(0) =>
            {
                Some(b)
            }
            _ => None,
        };
        match self.exprs.closure(&[root]).into_iter().find_map(stride) {
            Some(stride) if self.exprs.as_constant(stride).is_none() => self.assume_stride(stride),
            _ => self.refusal(root, otherwise),
        }
    }

    fn assume_stride(&mut self, mut stride: Expr) -> Stuck<'ir> {
        // The path may test the narrow value too.
        while let Op::Cast(Cast::ZExt | Cast::SExt) = self.exprs[stride].op {
            stride = self.exprs[stride].args[0];
        }
        let assume = |&guess: &i64| {
            let (mut cycle, guess) =
                (self.cycle.clone(), self.exprs.constant(self.exprs[stride].ty, guess));
            cycle.substitute(self.exprs, HashMap::from([(stride, guess)]));
            let is_right = self.exprs.is_identical(stride, guess);
            cycle.insert_early(self.exprs, is_right, Action::Test(is_right));
            cycle
        };
        Stuck::Fork(STRIDE_GUESSES.iter().map(assume).collect())
    }

    /// Blames the first thing behind `root` that is not understood, or else gives `otherwise`.
    fn refusal(&self, root: Expr, otherwise: &'static str) -> Stuck<'ir> {
        let blame = |expr: Expr| match (self.exprs[expr].op, self.exprs[expr].args.first()) {
            (Op::Opaque(inst), _) => {
                Some(("it needs an operation that has no cheap vector form", Some(inst)))
            }
            (Op::Memory { .. }, Some(&address)) if self.paces.get(expr) == Pace::Unknown => {
                let reason = match self.paces.get(address) {
                    Pace::Element
                        if self.paces.is_element(self.exprs, self.exprs.base(address)) =>
                    {
                        "it follows a pointer from each element"
                    }
                    Pace::Element => {
                        "it looks its elements up in a table behind a pointer; a constant array, or a global or member one of 256 entries, would do"
                    }
                    Pace::Mixed | Pace::Unknown => {
                        "it follows a chain of pointers or indices, and does not step through an array"
                    }
                    Pace::Step(_) => return None,
                };
                Some((reason, self.cycle.accesses_to(address).next()))
            }
            _ => None,
        };
        let (reason, at) =
            self.exprs.closure(&[root]).into_iter().find_map(blame).unwrap_or((otherwise, None));
        Stuck::Refused(Refusal { reason, at })
    }

    /// An extension of what steps is a step only until that wraps, which is one more bound wherever its
    /// pace is relied on. It is not for a variable's last value, which is computed as the source has it.
    fn add_wrap_tests(&mut self) {
        let is_output = |&(address, _): &(Expr, Expr)| self.paces.get(address) != Pace::INVARIANT;
        let outputs = self.cycle.stores().filter(is_output).flat_map(<[Expr; 2]>::from);
        let is_relied_on =
            |&part: &Expr| matches!(self.paces.get(part), Pace::INVARIANT | Pace::Element);
        let parts = self.exprs.closure(&self.cycle.roots()).into_iter().filter(is_relied_on);
        let relied_on = Vec::from_iter(self.cycle.tests().chain(outputs).chain(parts));
        for expr in self.exprs.closure(&relied_on) {
            if let Some(test) = self.paces.wrap_test(self.exprs, expr) {
                self.cycle.insert_early(self.exprs, test, Action::Test(test));
            }
        }
    }
}

/// A test under which `next` is certain to be `current`, for a flag or a running extreme.
fn stays(exprs: &mut Exprs, current: Expr, next: Expr) -> Option<Expr> {
    let node = exprs[next].clone();
    if node.ty.is_mask() {
        let [if_set, if_clear] = [true, false].map(|value| {
            let value = exprs.truth(value);
            exprs.replace(next, current, value)
        });
        let stays_clear = exprs.not(if_clear);
        return Some(exprs.select(current, if_set, stays_clear));
    }
    match (node.op, &node.args[..]) {
        (Op::Select, &[condition, x, y]) if x == current || y == current => {
            let (keeps, other) =
                if x == current { (condition, y) } else { (exprs.not(condition), x) };
            let has_it = exprs.is_identical(current, other);
            Some(exprs.or(keeps, has_it))
        }
        (Op::Binary(kind @ (Binary::Or | Binary::And)), &[own, other] | &[other, own])
            if own == current =>
        {
            let Some((mask, bits)) = Bits::default().as_flag(exprs, other) else {
                return Some(exprs.is_identical(next, current));
            };
            let [if_set, if_clear] = [bits, 0].map(|operand| {
                let result = exprs.with(kind, current, operand);
                exprs.is_identical(result, current)
            });
            Some(exprs.select(mask, if_set, if_clear))
        }
        (Op::Named(name @ ("maxnum" | "minnum")), &[own, other] | &[other, own])
            if own == current =>
        {
            const LESS: u32 = 0b0100;
            let operands = if name == "maxnum" { [other, current] } else { [current, other] };
            let (loses, is_same) = (
                exprs.make(Op::FCmp(LESS), Type::int(1), &operands),
                exprs.is_identical(other, current),
            );
            let is_number = exprs.make(Op::FCmp(0b0111), Type::int(1), &[current, current]);
            let ties = exprs.and(is_number, is_same);
            Some(exprs.or(loses, ties))
        }
        _ => None,
    }
}
