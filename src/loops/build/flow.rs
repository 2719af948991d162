//! Builds control flow from labels that take arguments, which become their phis.

use crate::llvm::{BasicBlock, Builder, Function, TyKind, Value};
use crate::loops::analyse::eligible::{IS_VECTORIZED, UNROLL_DISABLE};
use crate::policy::MINOR_LOOP;
use crate::region::{Binary, Cast, Order, Predicate, Type};
use std::ops::{Deref, Not};

pub struct Flow<'ir> {
    function: Function<'ir>,
    builder: Builder<'ir>,
}

/// Values that travel together from block to block.
pub trait State<'ir>: Clone {
    fn slots(&mut self) -> Vec<&mut Value<'ir>>;
}

impl<'ir> State<'ir> for () {
    fn slots(&mut self) -> Vec<&mut Value<'ir>> {
        Vec::new()
    }
}

impl<'ir> State<'ir> for Value<'ir> {
    fn slots(&mut self) -> Vec<&mut Value<'ir>> {
        vec![self]
    }
}

impl<'ir, S: State<'ir>> State<'ir> for Vec<S> {
    fn slots(&mut self) -> Vec<&mut Value<'ir>> {
        self.iter_mut().flat_map(S::slots).collect()
    }
}

impl<'ir, A: State<'ir>, B: State<'ir>> State<'ir> for (A, B) {
    fn slots(&mut self) -> Vec<&mut Value<'ir>> {
        self.0.slots().into_iter().chain(self.1.slots()).collect()
    }
}

pub struct Label<'ir, S = ()> {
    pub block: BasicBlock<'ir>,
    phis: S,
}

impl<S: Clone> Label<'_, S> {
    pub fn arguments(&self) -> S {
        self.phis.clone()
    }
}

/// How often a branch is taken, and how often not.
#[derive(Clone, Copy)]
pub struct Taken(pub [u32; 2]);

impl Taken {
    pub const RARELY: Self = Self([1, 63]);
    pub const SELDOM: Self = Self([1, 15]);
    pub const OFTEN: Self = Self([1, 1]);
    pub const SOMETIMES: Self = Self([1, 3]);
    pub const MOSTLY: Self = Self([15, 1]);
}

impl Not for Taken {
    type Output = Self;

    fn not(self) -> Self {
        Self([self.0[1], self.0[0]])
    }
}

/// The iterations or elements that a loop takes each time that it is entered, if a profile tells.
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
        !self.is_below(elements)
    }

    /// For a branch that leaves all the elements to the original loop, and is not expected to.
    pub fn falls_back(self) -> Taken {
        Taken([1, self.0.unwrap_or(0).max(Taken::SELDOM.0[1])])
    }

    /// For the back edge of a loop that takes `elements` at a time. It is no less likely than `least`.
    pub fn repeats(self, elements: u32, least: Taken) -> Taken {
        let trips = self.0.unwrap_or(0) / elements;
        if trips > least.0[0] { Taken([trips, 1]) } else { least }
    }

    /// In elements, where this is in iterations of so many each.
    pub fn times(self, elements: u32) -> Self {
        Self(self.0.map(|length| length.saturating_mul(elements)))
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
        Self { function, builder: Builder::new(function) }
    }

    /// A label whose arguments have the types of `like`.
    pub fn label<S: State<'ir>>(&self, name: &str, like: &S) -> Label<'ir, S> {
        let block = self.function.append_block();
        block.as_value().set_name(name);
        let (builder, mut phis) = (Builder::new(self.function), like.clone());
        builder.append_to(block);
        phis.slots().into_iter().for_each(|slot| *slot = *builder.phi(slot.ty()));
        Label { block, phis }
    }

    /// Goes on building at `label`. Returns its arguments.
    pub fn enter<S: State<'ir>>(&self, label: &Label<'ir, S>) -> S {
        self.append_to(label.block);
        label.phis.clone()
    }

    pub fn goto<S: State<'ir>>(&self, label: &Label<'ir, S>, args: &S) {
        self.pass(label, args);
        self.jump(label.block);
    }

    /// Goes on building where `condition` is false.
    pub fn goto_if<S: State<'ir>>(
        &self,
        condition: Value,
        taken: Taken,
        label: &Label<'ir, S>,
        args: &S,
    ) {
        let next = self.function.append_block();
        self.pass(label, args);
        self.branch(condition, [label.block, next], taken.0);
        self.append_to(next);
    }

    /// The same for the back edge of a loop, which LLVM is then to leave as it is.
    pub fn go_back_if<S: State<'ir>>(
        &self,
        condition: Value,
        taken: Taken,
        header: &Label<'ir, S>,
        args: &S,
    ) {
        let latch = self.current_block();
        self.goto_if(condition, taken, header, args);
        let minor = (taken.0[0] < Taken::MOSTLY.0[0]).then_some(MINOR_LOOP);
        for hint in [IS_VECTORIZED, UNROLL_DISABLE].into_iter().chain(minor) {
            latch.terminator().add_loop_hint(hint);
        }
    }

    /// Has the finished block `from` go to `label` in place of `old`, whose phis stay as they are.
    pub fn divert<S: State<'ir>>(
        &self,
        from: BasicBlock,
        old: BasicBlock,
        label: &Label<'ir, S>,
        args: &S,
    ) {
        from.redirect(old, label.block);
        self.append_to(from);
        self.pass(label, args);
    }

    fn pass<S: State<'ir>>(&self, label: &Label<'ir, S>, args: &S) {
        let (mut phis, mut args) = (label.phis.clone(), args.clone());
        assert!(phis.slots().len() == args.slots().len());
        for (phi, arg) in phis.slots().into_iter().zip(args.slots()) {
            phi.as_instruction().expect("it is a phi").add_incoming(*arg, self.current_block());
        }
    }

    /// `do { body(state) } while (…)`, where the body returns the condition.
    pub fn repeat<S: State<'ir>>(
        &self,
        name: &str,
        taken: Taken,
        state: &mut S,
        body: impl FnOnce(&mut S) -> Value<'ir>,
    ) {
        let header = self.label(name, state);
        self.goto(&header, state);
        *state = self.enter(&header);
        let again = body(state);
        self.go_back_if(again, taken, &header, state);
    }

    /// `for (; position + width <= end; position += width) body(position, state)`.
    pub fn steps<S: State<'ir>>(
        &self,
        name: &str,
        taken: Taken,
        (end, width): (Value<'ir>, u32),
        state: &mut (Value<'ir>, S),
        body: impl FnOnce(Value<'ir>, &mut S),
    ) {
        let last = self.with(Binary::Sub, end, width);
        let fits = |position| self.icmp(Predicate::new(Order::Le, true), position, last);
        self.unless(self.not(fits(state.0)), !taken, state, |state| {
            self.repeat(name, taken, state, |(position, state)| {
                body(*position, state);
                *position = self.with(Binary::Add, *position, width);
                fits(*position)
            })
        });
    }

    /// `if (!skip) body(state)`, where `taken` is how often it is skipped.
    pub fn unless<S: State<'ir>>(
        &self,
        skip: Value,
        taken: Taken,
        state: &mut S,
        body: impl FnOnce(&mut S),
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

    /// `start + step * iterations`, where `start` is an integer or a pointer.
    pub fn advance(&self, start: Value<'ir>, step: i64, iterations: Value<'ir>) -> Value<'ir> {
        let distance = |bits| self.with(Binary::Mul, self.resize(iterations, bits), step);
        match start.ty().kind() {
            _ if step == 0 => start,
            TyKind::Int(bits) => self.binary(Binary::Add, start, distance(bits)),
            _ => self.offset(start, distance(self.function.pointer_bits())),
        }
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

    /// Whether the set bits of `word` are all one distance apart. The lowest bit and one more must be set.
    pub fn is_evenly_spaced(&self, word: Value<'ir>) -> Value<'ir> {
        // Only the last has no other that far on.
        let distance = self.count_zeros(self.with(Binary::Add, word, -1), false);
        let odd = self.binary(Binary::Xor, word, self.binary(Binary::LShr, word, distance));
        self.is_constant(
            self.binary(Binary::And, odd, self.with(Binary::Add, odd, -1)),
            Order::Eq,
            0,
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
