//! `word |= (a[j] > k) << j`: a compare of neighbouring elements in each bit of a word.
//!
//! A loop over one word is unrolled on paper, so that every spelling comes to the same expression
//! as code that LLVM has unrolled. [`Bits`] then says which compare is in which bit.

use super::store::Store;
use crate::llvm::Value;
use crate::loops::bits::{Bits, ZERO};
use crate::loops::expr::{Access, Expr, Exprs, Op};
use crate::loops::flow::Taken;
use crate::loops::widen::{Shape, Step, Widener};
use crate::policy::LEAST_PACK;
use crate::region::{Binary, Cast, Order, Type};
use std::collections::HashMap;

pub const RULE: &str = "loops-pack";

pub struct Word {
    /// The compare of the element that is lowest in memory.
    pub mask: Expr,
    /// The element that each bit tests, from `shift` up. The other bits are clear.
    elements: Vec<u32>,
    shift: u32,
    bits: u32,
}

impl Word {
    pub fn recognise(exprs: &mut Exprs, bits: &mut Bits, value: Expr) -> Option<Self> {
        let all = bits.of(exprs, value);
        let shift = all.iter().position(|&bit| bit != ZERO)?;
        let used = &all[shift..=all.iter().rposition(|&bit| bit != ZERO)?];
        if used.len() < LEAST_PACK || !used.len().is_power_of_two() {
            return None;
        }
        let masks = Vec::from_iter(used.iter().map(|&bit| exprs.test(bit)));
        let positions =
            masks.iter().map(|&mask| exprs.position(mask)).collect::<Option<Vec<_>>>()?;
        let mut sorted = Vec::from_iter(positions.iter().copied().zip(masks));
        sorted.sort();
        let mask =
            exprs.reroll(&Vec::from_iter(sorted.iter().map(|own| own.1)), used.len() as i64)?[0];
        let elements = positions.iter().map(|position| (position - sorted[0].0) as u32).collect();
        Some(Self { mask, elements, shift: shift as u32, bits: all.len() as u32 })
    }

    pub fn size(&self) -> u32 {
        self.elements.len() as u32
    }

    /// Whether it fills its integer, so that several can be stored as one.
    pub fn is_full(&self) -> bool {
        self.size() == self.bits
    }

    /// The words of a step, side by side as they would be in memory.
    pub fn gather<'ir>(&self, step: &Step<'_, 'ir>) -> Value<'ir> {
        let (flow, size) = (&step.widener.flow, self.size());
        let lane =
            |bit: u32| self.rank(step, bit / size) * size + self.elements[(bit % size) as usize];
        // A poison lane must not spread to the other words.
        let freeze = |mask| if step.shape.elements() > size { flow.freeze(mask) } else { mask };
        step.bitmask(&Vec::from_iter(step.values(self.mask).into_iter().map(freeze)), lane)
    }

    /// The place of a word among those of a step, from the lowest bits up; and the reverse.
    fn rank(&self, step: &Step, word: u32) -> u32 {
        if step.widener.big_endian { step.shape.elements() / self.size() - 1 - word } else { word }
    }

    /// The word itself, where a register has `lanes`.
    pub fn build<'ir>(&self, widener: &Widener<'_, 'ir>, lanes: u32) -> Value<'ir> {
        let step = widener.step(widener.position(0), Shape::of(self.size(), lanes));
        let bits = self.gather(&step);
        widener.flow.with(Binary::Shl, widener.flow.resize(bits, self.bits), self.shift)
    }
}

/// An array of words, each of which a loop stores, or else sets bit by bit.
pub struct Bitmap {
    pub word: Word,
    pub to: Access,
    pub update: Update,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Update {
    Replace,
    Or,
    /// The source does not touch a word in which it sets no bit.
    OrIfAny,
}

impl Bitmap {
    /// Reads `if (mask) words[i / size] = value`, where `value` is `old` with a bit or'ed into it.
    pub fn bit_by_bit(
        exprs: &mut Exprs,
        Store { mask, value, to }: Store,
        old: Expr,
    ) -> Option<Self> {
        let ty = exprs[old].ty;
        let zero = exprs.constant(ty, 0);
        let (guard, set) = match (exprs[value].op, &exprs[value].args[..]) {
            (Op::Select, &[guard, set, same]) if same == old => (exprs.and(mask, guard), set),
            _ => (mask, value),
        };
        let bit = match (exprs[set].op, &exprs[set].args[..]) {
            (Op::Binary(Binary::Or), &[a, b]) if a == old || b == old => {
                if a == old {
                    b
                } else {
                    a
                }
            }
            _ => return None,
        };
        let bit = exprs.select(guard, bit, zero);
        (!exprs.has_phi(bit) && repeats(exprs, bit, ty.bits().into())).then_some(())?;
        let next = exprs.binary(Binary::Or, old, bit);
        let word = unroll(exprs, &[[old, zero, next]], ty.bits().into(), 1)[0];
        let word = Word::recognise(exprs, &mut Bits::default(), word).filter(Word::is_full)?;
        Some(Self {
            word,
            to,
            update: if exprs.as_constant(mask) == Some(-1) { Update::Or } else { Update::OrIfAny },
        })
    }

    pub fn step(&self, step: &Step) {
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
            flow.unless(flow.is_constant(own, Order::Eq, 0), Taken::OFTEN, &mut Vec::new(), |_| {
                write(own, word)
            });
        }
    }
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

/// What some phis come to after `trips` iterations, from each one's leaf, start and next value.
pub fn unroll(exprs: &mut Exprs, phis: &[[Expr; 3]], trips: i64, group: i64) -> Vec<Expr> {
    (0..trips).fold(phis.iter().map(|phi| phi[1]).collect(), |now: Vec<Expr>, trip| {
        let leaf = |exprs: &mut Exprs, leaf: Expr| match exprs[leaf].op {
            Op::Induction { start, step } => {
                exprs.constant(exprs[leaf].ty, start.wrapping_add(step.wrapping_mul(trip)))
            }
            _ => phis.iter().position(|phi| phi[0] == leaf).map_or(leaf, |index| now[index]),
        };
        phis.iter().map(|phi| exprs.rebuild(phi[2], trip * group, leaf)).collect()
    })
}
