//! Reads integers and addresses as sums, to find those that differ by a constant.

use super::{Expr, Exprs, Op};
use crate::policy::LONGEST_SUM;
use crate::region::Binary;
use std::collections::BTreeMap;

/// `constant` plus each term times its factor, modulo the width of the type.
#[derive(Default)]
pub struct Linear {
    pub terms: BTreeMap<Expr, i64>,
    pub constant: i64,
}

impl Exprs<'_> {
    /// `to - from`.
    pub fn difference(&self, from: Expr, to: Expr) -> Linear {
        let (mut sum, mut pending) = (Linear::default(), vec![(from, -1i64), (to, 1)]);
        let mut fuel = LONGEST_SUM;
        while let Some((expr, factor)) = pending.pop() {
            fuel = fuel.saturating_sub(1);
            match self.addends(expr).filter(|_| fuel > 0) {
                Some((constant, addends)) => {
                    sum.constant = sum.constant.wrapping_add(constant.wrapping_mul(factor));
                    pending.extend(
                        addends.into_iter().map(|(part, own)| (part, own.wrapping_mul(factor))),
                    );
                }
                None => {
                    let total = sum.terms.entry(expr).or_default();
                    *total = total.wrapping_add(factor);
                }
            }
        }
        let spare = i64::BITS - self[to].ty.bits();
        sum.constant = sum.constant << spare >> spare;
        sum.terms.retain(|_, factor| *factor << spare != 0);
        sum
    }

    /// `to - from`, if that is a constant.
    pub fn distance(&self, from: Expr, to: Expr) -> Option<i64> {
        if from == to {
            return Some(0);
        }
        let difference = (self[from].ty == self[to].ty && self[to].ty.is_int())
            .then(|| self.difference(from, to))?;
        difference.terms.is_empty().then_some(difference.constant)
    }

    /// If the last operation of `expr` is linear, its constant and its operands with their factors.
    pub fn addends(&self, expr: Expr) -> Option<(i64, Vec<(Expr, i64)>)> {
        let node = &self[expr];
        let constant = node.args.last().and_then(|&last| self.as_constant(last));
        Some(match (node.op, &node.args[..], constant) {
            (Op::Constant(value), ..) => (value, Vec::new()),
            (Op::Binary(Binary::Add) | Op::Offset, &[a, b], _) => (0, vec![(a, 1), (b, 1)]),
            (Op::Binary(Binary::Sub), &[a, b], _) => (0, vec![(a, 1), (b, -1)]),
            (Op::Binary(Binary::Xor), &[a, _], Some(-1)) => (-1, vec![(a, -1)]),
            (Op::Binary(Binary::Mul), &[a, _], Some(factor)) => (0, vec![(a, factor)]),
            (Op::Binary(Binary::Shl), &[a, _], Some(places @ 0..32))
                if places < node.ty.bits().into() =>
            {
                (0, vec![(a, 1 << places)])
            }
            _ => return None,
        })
    }

    /// The pointer that `address` is made from by adding offsets.
    pub fn base(&self, address: Expr) -> Expr {
        if self[address].op == Op::Offset { self.base(self[address].args[0]) } else { address }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sums_are_compared_term_by_term_and_wrap() {
        let mut exprs = Exprs::default();
        let (x, y) = (exprs.byte(0), exprs.byte(1));
        let doubled = exprs.with(Binary::Shl, x, 1);
        let one = exprs.binary(Binary::Add, doubled, y);
        let other = exprs.binary(Binary::Add, y, x);
        assert_eq!(exprs.distance(one, other), None);
        let other = exprs.binary(Binary::Add, x, other);
        let other = exprs.with(Binary::Add, other, 255);
        assert_eq!(exprs.distance(one, other), Some(-1));
    }
}
