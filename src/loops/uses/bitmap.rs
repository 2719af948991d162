//! A loop that stores an array of words, or sets their bits one by one.
//!
//! ```c
//! for (c = 0; c < n; c++) words[c] = (a[8 * c] > k) | (a[8 * c + 1] > k) << 1 | ...;
//! for (i = 0; i < n; i++) words[i / 8] |= (a[i] > k) << i % 8;
//! ```

use super::reduce::{OTHER_RESULT, Reductions};
use super::word::{self, Running, Word, unroll};
use super::{Recognised, Use, check_unrolling, growth};
use crate::llvm::Value;
use crate::loops::analyse::access::Store;
use crate::loops::analyse::body::{Body, CARRIES_TOO_MUCH};
use crate::loops::analyse::lanes::lanes;
use crate::loops::build::Choice;
use crate::loops::build::flow::Taken;
use crate::loops::build::overlap::Overlap;
use crate::loops::build::prefix::Prefix;
use crate::loops::build::sweep::{Tiers, Write, sweep};
use crate::loops::build::widen::{Shape, Step, Widener};
use crate::loops::expr::{Access, Bits, Code, Expr, Exprs, Op};
use crate::loops::price::{Priced, Pricer, Quote};
use crate::loops::refusal::{STRIDED, require};
use crate::policy::REGISTERS_PER_STEP;
use crate::region::{Binary, Cast, Order, Type};
use std::collections::HashMap;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Update {
    Replace,
    Or,
    /// The source does not touch a word in which it sets no bit.
    OrIfAny,
}

struct Bitmap<'ir> {
    body: Body<'ir>,
    word: Word,
    to: Access,
    update: Update,
    counts: Reductions,
    overlap: Overlap,
    shape: Shape,
}

pub fn recognise<'ir>(body: &mut Body<'ir>) -> Recognised<'ir> {
    let Some(store) = body.accesses.store else { return Ok(None) };
    let exprs = &mut body.code.exprs;
    let is_always = exprs.as_constant(store.guard) == Some(-1);
    let (word, update) = match (store.old_word, is_always) {
        (None, false) => return Ok(None),
        (None, true) => (Some(store.value), Update::Replace),
        (Some(old), true) => (bits_set(exprs, store, old), Update::Or),
        (Some(old), false) => (bits_set(exprs, store, old), Update::OrIfAny),
    };
    let word = word.and_then(|word| Word::recognise(exprs, &mut Bits::default(), word));
    let word = word.filter(Word::is_full).ok_or("it stores for every element")?;
    let counts = Reductions::recognise(body).ok_or(OTHER_RESULT)?;
    require(body.carried.is_none(), CARRIES_TOO_MUCH)?;
    let elements = if update == Update::Replace { word.size().into() } else { 1 };
    require(
        body.elements_per_iteration == elements && body.origins[store.to.array].stride >= 0,
        STRIDED,
    )?;
    body.check_loads()?;
    check_unrolling(body.lp)?;

    let roots = [counts.roots(), vec![word.mask]].concat();
    let lanes = lanes(body.host, &body.code.exprs, &roots)?;
    let shape = Shape::of((lanes * REGISTERS_PER_STEP).clamp(32, 64).max(word.size()), lanes);
    require(
        update != Update::Replace || shape.elements() > word.size(),
        "its words are wide enough one by one",
    )?;
    body.check_length(shape.elements().into())?;
    let (to, overlap) = (store.to, Overlap::find(body, store.to, &roots));
    Ok(Some(Box::new(Bitmap { body: body.clone(), word, to, update, counts, overlap, shape })))
}

/// If `store` is `old` with a bit or'ed into it, the bits that it sets in the course of one word.
fn bits_set(exprs: &mut Exprs, Store { guard, value, .. }: Store, old: Expr) -> Option<Expr> {
    let ty = exprs[old].ty;
    let zero = exprs.constant(ty, 0);
    let (guard, set) = match (exprs[value].op, &exprs[value].args[..]) {
        (Op::Select, &[condition, set, same]) if same == old => (exprs.and(guard, condition), set),
        _ => (guard, value),
    };
    let bit = match (exprs[set].op, &exprs[set].args[..]) {
        (Op::Binary(Binary::Or), &[word, bit] | &[bit, word]) if word == old => bit,
        _ => return None,
    };
    let bit = exprs.select(guard, bit, zero);
    (!exprs.has_phi(bit) && repeats(exprs, bit, ty.bits().into())).then_some(())?;
    let next = exprs.binary(Binary::Or, old, bit);
    unroll(exprs, &[Running { current: old, start: zero, next }], ty.bits().into(), 1).pop()
}

/// Whether `root` takes no more of any induction than its remainder by `period`, a power of two.
fn repeats(exprs: &Exprs, root: Expr, period: i64) -> bool {
    // Whether each expression repeats, and whether its low bits at least do.
    let mut known: HashMap<Expr, [bool; 2]> = HashMap::new();
    for expr in exprs.closure(&[root]) {
        let args = &exprs[expr].args;
        let [whole, low] = [0, 1].map(|part| args.iter().all(|arg| known[arg][part]));
        known.insert(
            expr,
            match exprs[expr].op {
                Op::Induction { .. } => [false, true],
                Op::Binary(Binary::And)
                    if exprs
                        .as_constant(args[1])
                        .is_some_and(|mask| (0..period).contains(&mask)) =>
                {
                    [low; 2]
                }
                Op::Binary(Binary::Add | Binary::Sub | Binary::Xor) | Op::Cast(Cast::Trunc) => {
                    [whole, low]
                }
                _ => [whole; 2],
            },
        );
    }
    known[&root][0]
}

impl Bitmap<'_> {
    fn roots(&self) -> Vec<Expr> {
        [self.counts.roots(), vec![self.word.mask]].concat()
    }
}

impl Use for Bitmap<'_> {
    fn rules(&self) -> Vec<&'static str> {
        self.counts.rules().chain([word::RULE]).collect()
    }

    fn code(&self) -> &Code<'_> {
        &self.body.code
    }

    fn growth(&self) -> usize {
        growth(&self.body.code.exprs, &self.roots(), Tiers::only(self.shape))
    }

    fn price(&self, pricer: &mut Pricer) -> Priced<Quote> {
        self.word.price(pricer, &self.body.code, self.shape)
    }

    fn build(&self, choice: Choice) {
        let prefix = Prefix::open(&self.body, false, choice);
        prefix.require_length(self.shape.elements());
        self.overlap.guard(&prefix, prefix.widener.flow.with(Binary::LShr, prefix.total, 3), None);
        let steps = self.counts.steps(&prefix.widener, choice.variant, Some(self));
        prefix.build(|progress| sweep(steps, Tiers::only(self.shape), prefix.total, progress));
        prefix.retire_original();
    }
}

impl Write for Bitmap<'_> {
    fn step(&self, step: &Step) {
        let Widener { flow, starts, code, .. } = step.widener;
        let (size, words) = (self.word.size(), step.shape.elements() / self.word.size());
        let bits = self.word.gather(step);
        let first =
            flow.with(Binary::Add, flow.with(Binary::LShr, step.position, 3), self.to.offset);
        let alignment = code.arrays[self.to.array].alignment;
        let write = |bits: Value, word: u32| {
            let address =
                flow.offset(starts[self.to.array], flow.with(Binary::Add, first, word * size / 8));
            let bits = match self.update {
                Update::Replace => bits,
                _ => flow.binary(Binary::Or, flow.load(bits.ty(), address, alignment), bits),
            };
            flow.store(bits, address, alignment);
        };
        if self.update != Update::OrIfAny {
            // As one integer, a poison word that is loaded would spread to the others.
            return write(
                flow.cast(
                    Cast::Bit,
                    bits,
                    Shape { lanes: words, registers: 1 }.ty(Type::int(size)),
                ),
                0,
            );
        }
        // The source may only store a poison test, where this branches on it.
        let bits = flow.freeze(bits);
        for word in 0..words {
            let own =
                flow.resize(flow.with(Binary::LShr, bits, self.word.rank(step, word) * size), size);
            flow.unless(flow.is_constant(own, Order::Eq, 0), Taken::OFTEN, &mut (), |_| {
                write(own, word)
            });
        }
    }
}

impl fmt::Display for Bitmap<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { word, to, update, counts, .. } = self;
        write!(f, "bitmap at {to}: {update:?} each {word}\n{counts}")?;
        f.write_str(&self.body.code.exprs.listing(&self.roots()))
    }
}
