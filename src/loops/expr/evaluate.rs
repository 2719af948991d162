//! Computes an expression for each of the 256 values of a byte.

use super::{ByteSet, Expr, Exprs, Op};
use crate::region::{Binary, Cast, Order};
use std::collections::HashMap;

impl Exprs<'_> {
    /// What `root` is when `input` is 0, 1 and so on up to 255, sign-extended like a constant. `None`
    /// where it is poison, is not an integer, or needs another input.
    pub fn tabulate(&self, root: Expr, input: Expr) -> Vec<Option<i64>> {
        let mut columns: HashMap<Expr, Vec<Option<i64>>> = HashMap::new();
        for expr in self.closure(&[root]) {
            let node = &self[expr];
            let spare = i64::BITS - node.ty.bits();
            let operands = Vec::from_iter(node.args.iter().map(|arg| &columns[arg]));
            let row = |row: usize| {
                let args =
                    [0, 1, 2].map(|index| operands.get(index).and_then(|column| column[row]));
                let value = if expr == input {
                    row as i64
                } else {
                    self.compute(expr, &args[..operands.len()])?
                };
                node.ty.is_int().then(|| value << spare >> spare)
            };
            columns.insert(expr, (0..256).map(row).collect());
        }
        columns.remove(&root).expect("it is in its own closure")
    }

    /// The values of `input` up to 255 for which `mask` is certain to hold.
    pub fn members(&self, mask: Expr, input: Expr) -> ByteSet {
        let values = self.tabulate(mask, input);
        ByteSet::from_fn(|byte| values[usize::from(byte)] == Some(-1))
    }

    /// Reads `mask` as a test of one byte.
    pub fn as_byte_set(&self, mask: Expr) -> Option<(Expr, ByteSet)> {
        let byte = self.sole_input(mask).filter(|&input| self[input].ty.bits() == 8)?;
        if let (Op::InSet(set), true) = (self[mask].op, self[mask].args == [byte]) {
            return Some((byte, set));
        }
        // What lies below the byte is its address.
        let is_known = |part: Expr| part <= byte || self.is_computable(part);
        self.closure(&[mask]).into_iter().all(is_known).then(|| (byte, self.members(mask, byte)))
    }

    /// Whether [`Self::tabulate`] has no value for `expr` only where it is poison or undefined.
    fn is_computable(&self, expr: Expr) -> bool {
        match self[expr].op {
            Op::Binary(kind) => {
                !matches!(kind, Binary::UAddSat | Binary::USubSat | Binary::SSubSat)
            }
            Op::Table(number) => {
                self.tables[number].entries.is_some() && self[self[expr].args[0]].ty.bits() == 8
            }
            Op::Constant(_) | Op::Select | Op::Cast(_) | Op::ICmp(_) | Op::InSet(_) => true,
            _ => false,
        }
    }

    pub(super) fn compute(&self, expr: Expr, args: &[Option<i64>]) -> Option<i64> {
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
            (Op::Cast(_), &[x]) => x?,
            (Op::InSet(set), &[x]) => set.contains(x? as u8).into(),
            (Op::Table(number), &[index]) => {
                (*self.tables[number].entries.as_ref()?.get(unsigned(index?) as usize)?)?
            }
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
