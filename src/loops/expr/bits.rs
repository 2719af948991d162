//! Follows each bit of an integer back to where it was made.
//!
//! This sees through the disguises of a comparison: `x >> 7` on a byte is `x < 0`, and
//! `w | (c ? 4 : 0)`, `w + (c << 2)` and `c ? w | 4 : w` all put `c` in bit 2.

use super::{Expr, Exprs, Op};
use crate::region::{Binary, Cast, Order, Predicate};
use std::collections::HashMap;

#[derive(Clone, Copy, PartialEq)]
pub enum Bit {
    Known(bool),
    /// A bit of an expression that cannot be followed further, by its number.
    Of(Expr, u32),
}

pub const ZERO: Bit = Bit::Known(false);

/// The bits of each expression met so far, the lowest first.
#[derive(Default)]
pub struct Bits(HashMap<Expr, Vec<Bit>>);

impl Bits {
    pub fn of(&mut self, exprs: &mut Exprs, root: Expr) -> Vec<Bit> {
        for expr in exprs.closure(&[root]) {
            if !self.0.contains_key(&expr) {
                let own = (0..exprs[expr].ty.bits()).map(|bit| Bit::Of(expr, bit));
                self.0.insert(expr, self.follow(exprs, expr).unwrap_or_else(|| own.collect()));
            }
        }
        self.0[&root].clone()
    }

    fn follow(&self, exprs: &mut Exprs, expr: Expr) -> Option<Vec<Bit>> {
        let node = exprs[expr].clone();
        let size = node.ty.bits() as usize;
        if let Op::Constant(value) = node.op {
            return Some((0..size).map(|bit| Bit::Known(value >> bit & 1 != 0)).collect());
        }
        if size == 1 || !matches!(node.op, Op::Binary(_) | Op::Cast(_) | Op::Select) {
            return None;
        }
        let args: Vec<&[Bit]> = node.args.iter().map(|arg| &self.0[arg][..]).collect();
        let a = args[0];
        let moved = |by: i64, fill| {
            let bit = |to: usize| {
                usize::try_from(to as i64 + by).map_or(ZERO, |from| *a.get(from).unwrap_or(&fill))
            };
            Some((0..size).map(bit).collect())
        };
        let amount = || exprs.as_constant(node.args[1]).filter(|by| (0..size as i64).contains(by));
        match node.op {
            Op::Cast(Cast::SExt) => moved(0, a[a.len() - 1]),
            Op::Cast(_) => moved(0, ZERO),
            Op::Binary(Binary::Shl) => moved(-amount()?, ZERO),
            Op::Binary(Binary::LShr) => moved(amount()?, ZERO),
            Op::Binary(Binary::AShr) => moved(amount()?, a[size - 1]),
            Op::Binary(Binary::And) => {
                let and = |(bit, pair): (u32, (&Bit, &Bit))| match pair {
                    (&ZERO, _) | (_, &ZERO) => ZERO,
                    (Bit::Known(true), &other) | (&other, Bit::Known(true)) => other,
                    _ => Bit::Of(expr, bit),
                };
                Some((0..).zip(a.iter().zip(args[1])).map(and).collect())
            }
            Op::Binary(Binary::Xor) if exprs.as_constant(node.args[1]).is_some() => {
                let flip = |(&own, &flips): (&Bit, &Bit)| match own {
                    _ if flips == ZERO => own,
                    Bit::Known(value) => Bit::Known(!value),
                    Bit::Of(..) => {
                        let test = exprs.test(own);
                        Bit::Of(exprs.not(test), 0)
                    }
                };
                Some(a.iter().zip(args[1]).map(flip).collect())
            }
            // The three agree where no bit is set on both sides.
            Op::Binary(Binary::Or | Binary::Add | Binary::Xor) => {
                let either = |pair| match pair {
                    (&ZERO, &other) | (&other, &ZERO) => Some(other),
                    _ => None,
                };
                a.iter().zip(args[1]).map(either).collect()
            }
            Op::Select => {
                let pick = |(bit, (&x, &y)): (u32, (&Bit, &Bit))| match (x, y) {
                    _ if x == y => x,
                    (Bit::Known(_), Bit::Known(true)) => Bit::Of(exprs.not(node.args[0]), 0),
                    (Bit::Known(_), Bit::Known(false)) => a[0],
                    _ => Bit::Of(expr, bit),
                };
                Some((0..).zip(args[1].iter().zip(args[2])).map(pick).collect())
            }
            _ => None,
        }
    }

    /// Reads `expr` as `c ? value : 0`, if all its bits that can be set are one and the same.
    pub fn as_flag(&mut self, exprs: &mut Exprs, expr: Expr) -> Option<(Expr, i64)> {
        let set: Vec<(u32, Bit)> =
            (0..).zip(self.of(exprs, expr)).filter(|&(_, bit)| bit != ZERO).collect();
        let &(_, bit) = set.first()?;
        let value = set.iter().fold(0, |value, (position, _)| value | 1 << position);
        set.iter().all(|own| own.1 == bit).then(|| (exprs.test(bit), value))
    }
}

impl Exprs<'_> {
    /// The mask that `bit` stands for.
    pub fn test(&mut self, bit: Bit) -> Expr {
        match bit {
            Bit::Known(value) => self.truth(value),
            Bit::Of(expr, position) => self.bit(expr, position),
        }
    }

    /// Whether bit number `position` of `x` is set.
    pub fn bit(&mut self, x: Expr, position: u32) -> Expr {
        let ty = self[x].ty;
        if ty.is_mask() {
            return x;
        }
        if let (Op::Binary(Binary::LShr), &[table, index], 0) =
            (self[x].op, &self[x].args[..], position)
            && let Some(table) = self.as_constant(table)
        {
            return self.bit_of_table(table, index);
        }
        if position == ty.bits() - 1 {
            return self.compare(Predicate::new(Order::Lt, true), x, 0);
        }
        let bit = self.constant(ty, 1 << position);
        let masked = self.binary(Binary::And, x, bit);
        self.compare(Predicate::NE, masked, 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::region::Type;

    #[test]
    fn a_shifted_sign_is_a_compare() {
        let mut exprs = Exprs::default();
        let (byte, seven) = (exprs.byte(0), exprs.constant(Type::int(8), 7));
        let is_negative = exprs.compare(Predicate::new(Order::Lt, true), byte, 0);
        for (shift, value) in [(Binary::LShr, 1), (Binary::AShr, 255)] {
            let shifted = exprs.binary(shift, byte, seven);
            assert_eq!(Bits::default().as_flag(&mut exprs, shifted), Some((is_negative, value)));
        }
        assert_eq!(Bits::default().as_flag(&mut exprs, byte), None);
    }

    #[test]
    fn a_sum_is_followed_only_while_it_cannot_carry() {
        let mut exprs = Exprs::default();
        let [first, second] = [0, 1].map(|offset| {
            let byte = exprs.byte(offset);
            exprs.compare(Predicate::EQ, byte, 0)
        });
        let mut weighed = |mask, weight| {
            let arms = [weight, 0].map(|value| exprs.constant(Type::int(8), value));
            exprs.select(mask, arms[0], arms[1])
        };
        let (one, four, another_one) = (weighed(first, 1), weighed(second, 4), weighed(second, 1));
        let [apart, together] =
            [four, another_one].map(|term| exprs.binary(Binary::Add, one, term));
        let mut bits = Bits::default();
        assert!(
            bits.of(&mut exprs, apart)[..4] == [Bit::Of(first, 0), ZERO, Bit::Of(second, 0), ZERO]
        );
        assert!(bits.of(&mut exprs, together)[1] == Bit::Of(together, 1));
    }
}
