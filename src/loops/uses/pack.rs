//! `word |= (a[j] > k) << j`: a compare of neighbouring elements in each bit of a word.
//!
//! A loop over one word is unrolled on paper, so that every spelling comes to the same expression
//! as code that LLVM has unrolled. [`Bits`] then says which compare is in which bit.

use crate::llvm::Value;
use crate::loops::bits::{Bits, ZERO};
use crate::loops::expr::{Access, Expr, Exprs, Op};
use crate::loops::widen::{Shape, Step, Widener};
use crate::policy::LEAST_PACK;
use crate::region::Binary;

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

    /// The word itself, where a register has `lanes`.
    pub fn build<'ir>(&self, widener: &Widener<'_, 'ir>, lanes: u32) -> Value<'ir> {
        let step = widener.step(widener.position(0), Shape::of(self.size(), lanes));
        let bits = step.bitmask(&step.values(self.mask), |bit| self.elements[bit as usize]);
        widener.flow.with(Binary::Shl, widener.flow.resize(bits, self.bits), self.shift)
    }

    /// Stores a step's words side by side in the array at `to`.
    pub fn store(&self, step: &Step, to: Access) {
        let Widener { flow, starts, code, big_endian, .. } = step.widener;
        let (size, words) = (self.size(), step.shape.elements() / self.size());
        let bits = step.bitmask(&step.values(self.mask), |bit| {
            let word = if *big_endian { words - 1 - bit / size } else { bit / size };
            word * size + self.elements[(bit % size) as usize]
        });
        let bytes = flow.with(Binary::Add, flow.with(Binary::LShr, step.position, 3), to.offset);
        flow.store(bits, flow.offset(starts[to.array], bytes), code.arrays[to.array].alignment);
    }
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
