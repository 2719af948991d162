//! A word with a compare of neighbouring elements in each bit, which three uses have in common.
//!
//! A loop over one word is unrolled on paper, so that every spelling comes to the same expression
//! as code that LLVM has unrolled. [`Bits`] then says which compare is in which bit.

use crate::llvm::Value;
use crate::loops::build::widen::{Shape, Step, Widener};
use crate::loops::expr::{Bits, Code, Expr, Exprs, Op, ZERO};
use crate::loops::price::{Priced, Pricer, Quote, Sample};
use crate::policy::LEAST_PACK;
use crate::region::Binary;
use std::fmt;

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
    pub fn rank(&self, step: &Step, word: u32) -> u32 {
        if step.widener.big_endian { step.shape.elements() / self.size() - 1 - word } else { word }
    }

    /// The word itself, where a register has `lanes`.
    pub fn build<'ir>(&self, widener: &Widener<'_, 'ir>, lanes: u32) -> Value<'ir> {
        let step = widener.step(widener.position(0), Shape::of(self.size(), lanes));
        let bits = self.gather(&step);
        widener.flow.with(Binary::Shl, widener.flow.resize(bits, self.bits), self.shift)
    }

    /// The price of gathering words in steps of `shape`, beside that of unrolled scalar code.
    pub fn price(&self, pricer: &mut Pricer, code: &Code, shape: Shape) -> Priced<Quote> {
        let sample = Sample { code, roots: &[self.mask], shape };
        let unrolled = sample.at(Shape { lanes: 1, registers: LEAST_PACK as u32 });
        let stock = pricer.time_each(unrolled, pricer.plain(), |step, copier| {
            let flow = &step.widener.flow;
            let place = |(bit, lane)| flow.with(Binary::Shl, flow.resize(lane, 32), bit);
            let bits = Vec::from_iter((0..).zip(step.values(self.mask)).map(place));
            copier.sink(flow.tree(&bits, |a, b| flow.binary(Binary::Or, a, b)))
        })?;
        let ours = pricer.cheapest(1, |pricer, variant| {
            pricer.time_each(sample, variant, |step, copier| copier.sink(self.gather(step)))
        })?;
        Ok(Quote { stock, ours })
    }
}

impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { mask, elements, shift, .. } = self;
        write!(f, "word of {mask} from bit {shift} up, for the elements {elements:?}")
    }
}

/// A value that each iteration computes from its last.
pub struct Running {
    pub current: Expr,
    pub start: Expr,
    pub next: Expr,
}

/// What each of `values` comes to after `trips` iterations.
pub fn unroll(
    exprs: &mut Exprs,
    values: &[Running],
    trips: i64,
    elements_per_iteration: i64,
) -> Vec<Expr> {
    (0..trips).fold(values.iter().map(|value| value.start).collect(), |now: Vec<Expr>, trip| {
        let leaf = |exprs: &mut Exprs, leaf: Expr| match exprs[leaf].op {
            Op::Induction { start, step } => {
                exprs.constant(exprs[leaf].ty, start.wrapping_add(step.wrapping_mul(trip)))
            }
            _ => values
                .iter()
                .position(|value| value.current == leaf)
                .map_or(leaf, |index| now[index]),
        };
        values
            .iter()
            .map(|value| exprs.rebuild(value.next, trip * elements_per_iteration, leaf))
            .collect()
    })
}
