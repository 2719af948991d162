//! Builds control flow from labels that take arguments, which become their phis.

use crate::llvm::{BasicBlock, Builder, Function, Instruction, LoopKey, Value};
use crate::region::{Binary, Cast, Order, Predicate, Type};
use std::cell::RefCell;
use std::ops::Deref;

pub struct Flow<'ir> {
    function: Function<'ir>,
    builder: Builder<'ir>,
    /// The loops built so far that mostly go round again.
    pub long_loops: RefCell<Vec<LoopKey>>,
}

pub struct Label<'ir> {
    pub block: BasicBlock<'ir>,
    phis: Vec<Instruction<'ir>>,
}

/// How often a branch is taken, and how often not.
#[derive(Clone, Copy)]
pub struct Taken([u32; 2]);

impl Taken {
    pub const SELDOM: Self = Self([1, 15]);
    pub const OFTEN: Self = Self([1, 1]);
    pub const MOSTLY: Self = Self([15, 1]);
}

/// The elements that a loop takes each time that it is entered, if a profile tells.
#[derive(Clone, Copy, Default)]
pub struct Length(pub Option<u32>);

impl Length {
    /// For a branch that is taken if there are fewer than `elements`.
    pub fn is_below(self, elements: u32) -> Taken {
        self.0.map_or(Taken::OFTEN, |length| {
            Taken([elements, length.saturating_mul(length) / elements])
        })
    }

    pub fn is_at_least(self, elements: u32) -> Taken {
        let Taken([below, at_least]) = self.is_below(elements);
        Taken([at_least, below])
    }

    /// For a branch that leaves all the elements to the original loop, and is not expected to.
    pub fn falls_back(self) -> Taken {
        Taken([1, self.0.unwrap_or(0).max(Taken::SELDOM.0[1])])
    }

    /// For the back edge of a loop that takes `elements` at a time, and is at least as likely as `least`.
    pub fn repeats(self, elements: u32, least: Taken) -> Taken {
        let trips = self.0.unwrap_or(0) / elements;
        if trips > least.0[0] { Taken([trips, 1]) } else { least }
    }

    /// The part of it that a loop gets which stops after `elements`.
    pub fn up_to(self, elements: u32) -> Self {
        Self(self.0.map(|length| length.min(elements)))
    }
}

impl<'ir> Deref for Flow<'ir> {
    type Target = Builder<'ir>;

    fn deref(&self) -> &Builder<'ir> {
        &self.builder
    }
}

impl<'ir> Flow<'ir> {
    pub fn new(function: Function<'ir>) -> Self {
        Self { function, builder: Builder::new(function), long_loops: RefCell::default() }
    }

    /// A label whose arguments have the types of `like`.
    pub fn label(&self, name: &str, like: &[Value]) -> Label<'ir> {
        let block = self.function.append_block();
        block.as_value().set_name(name);
        let builder = Builder::new(self.function);
        builder.append_to(block);
        Label { block, phis: like.iter().map(|value| builder.phi(value.ty())).collect() }
    }

    /// Goes on building at `label`. Returns its arguments.
    pub fn enter(&self, label: &Label<'ir>) -> Vec<Value<'ir>> {
        self.append_to(label.block);
        label.phis.iter().map(|phi| **phi).collect()
    }

    pub fn goto(&self, label: &Label, args: &[Value]) {
        self.pass(label, args);
        self.jump(label.block);
    }

    /// Goes on building where `condition` is false.
    pub fn goto_if(&self, condition: Value, taken: Taken, label: &Label, args: &[Value]) {
        let next = self.function.append_block();
        self.pass(label, args);
        self.branch(condition, [label.block, next], taken.0);
        self.append_to(next);
    }

    fn pass(&self, label: &Label, args: &[Value]) {
        assert!(label.phis.len() == args.len());
        for (phi, &arg) in label.phis.iter().zip(args) {
            phi.add_incoming(arg, self.current_block());
        }
    }

    /// `do { body(state) } while (…)`, where the body returns the condition.
    pub fn repeat(
        &self,
        name: &str,
        taken: Taken,
        state: &mut Vec<Value<'ir>>,
        body: impl FnOnce(&mut Vec<Value<'ir>>) -> Value<'ir>,
    ) {
        let header = self.label(name, state);
        if taken.0[0] >= Taken::MOSTLY.0[0] {
            self.long_loops.borrow_mut().push(LoopKey::of(header.block));
        }
        self.goto(&header, state);
        *state = self.enter(&header);
        let again = body(state);
        self.goto_if(again, taken, &header, state);
    }

    /// `if (!skip) body(state)`.
    pub fn unless(
        &self,
        skip: Value,
        taken: Taken,
        state: &mut Vec<Value<'ir>>,
        body: impl FnOnce(&mut Vec<Value<'ir>>),
    ) {
        let join = self.label("", state);
        self.goto_if(skip, taken, &join, state);
        body(state);
        self.goto(&join, state);
        *state = self.enter(&join);
    }

    /// `value` and a constant of its type.
    pub fn with(&self, kind: Binary, value: Value, constant: impl Into<i64>) -> Value<'ir> {
        self.binary(kind, value, self.splat(value.ty().describe(), constant.into()))
    }

    /// An unsigned comparison.
    pub fn is(&self, a: Value, order: Order, b: Value) -> Value<'ir> {
        self.icmp(Predicate::new(order, false), a, b)
    }

    pub fn is_constant(&self, a: Value, order: Order, constant: impl Into<i64>) -> Value<'ir> {
        self.is(a, order, self.splat(a.ty().describe(), constant.into()))
    }

    /// `value` at another lane width, cut short or extended with zeros.
    pub fn resize(&self, value: Value, bits: u32) -> Value<'ir> {
        let ty = value.ty().describe();
        self.cast(
            if bits < ty.bits() { Cast::Trunc } else { Cast::ZExt },
            value,
            ty.with_bits(bits),
        )
    }

    /// The number of clear bits below the lowest set one, or above the highest. One must be set.
    pub fn count_zeros(&self, word: Value, from_the_top: bool) -> Value<'ir> {
        self.intrinsic(
            if from_the_top { "ctlz" } else { "cttz" },
            &[word, self.splat(Type::int(1), 1)],
        )
    }

    /// Joins `values` pair by pair, which keeps the chain short.
    pub fn tree(
        &self,
        values: &[Value<'ir>],
        join: impl Fn(Value<'ir>, Value<'ir>) -> Value<'ir> + Copy,
    ) -> Value<'ir> {
        match values.split_at(values.len() / 2) {
            ([], rest) => rest[0],
            (low, high) => join(self.tree(low, join), self.tree(high, join)),
        }
    }
}
