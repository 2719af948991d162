//! Computes integer expressions for given values of their leaves.

use super::{Expr, Exprs, Op};
use crate::region::{Binary, Cast, Order};
use std::collections::HashMap;

impl Exprs<'_> {
    /// The value of `root`, sign-extended like a constant. `None` if it is poison or not an integer,
    /// or if it needs a leaf that `given` has no value for.
    pub fn evaluate(&self, root: Expr, given: impl Fn(Expr) -> Option<i64>) -> Option<i64> {
        let mut values: HashMap<Expr, Option<i64>> = HashMap::new();
        for expr in self.closure(&[root]) {
            let args = Vec::from_iter(self[expr].args.iter().map(|arg| values[arg]));
            let value = given(expr).or_else(|| self.compute(expr, &args));
            let spare = i64::BITS - self[expr].ty.bits();
            values.insert(expr, value.map(|value| value << spare >> spare));
        }
        values[&root]
    }

    fn compute(&self, expr: Expr, args: &[Option<i64>]) -> Option<i64> {
        let node = &self[expr];
        let bits = node.args.first().map_or(64, |&arg| self[arg].ty.bits());
        let unsigned = |value: i64| value as u64 & u64::MAX >> (64 - bits);
        Some(match (node.op, args) {
            (Op::Constant(value), _) => value,
            (Op::Select, &[condition, x, y]) => {
                if condition? != 0 {
                    x?
                } else {
                    y?
                }
            }
            (Op::Cast(Cast::ZExt), &[x]) => unsigned(x?) as i64,
            (Op::Cast(_) | Op::Named("freeze"), &[x]) => x?,
            (Op::ICmp(predicate), &[Some(a), Some(b)]) => {
                let order =
                    if predicate.signed { a.cmp(&b) } else { unsigned(a).cmp(&unsigned(b)) };
                i64::from(match predicate.order {
                    Order::Eq => order.is_eq(),
                    Order::Ne => order.is_ne(),
                    Order::Lt => order.is_lt(),
                    Order::Le => order.is_le(),
                    Order::Gt => order.is_gt(),
                    Order::Ge => order.is_ge(),
                })
            }
            (Op::Binary(kind), &[Some(a), Some(b)]) => {
                let places = Some(unsigned(b)).filter(|&places| places < bits.into());
                match kind {
                    Binary::And => a & b,
                    Binary::Or => a | b,
                    Binary::Xor => a ^ b,
                    Binary::Add => a.wrapping_add(b),
                    Binary::Sub => a.wrapping_sub(b),
                    Binary::Mul => a.wrapping_mul(b),
                    Binary::Shl => a << places?,
                    Binary::LShr => (unsigned(a) >> places?) as i64,
                    Binary::AShr => a >> places?,
                    Binary::SMin => a.min(b),
                    Binary::SMax => a.max(b),
                    Binary::UMin => unsigned(a).min(unsigned(b)) as i64,
                    Binary::UMax => unsigned(a).max(unsigned(b)) as i64,
                    _ => return None,
                }
            }
            _ => return None,
        })
    }
}
