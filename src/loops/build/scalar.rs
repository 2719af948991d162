//! Computes a path's expressions for one iteration, in the function that has the loop.

use super::byte_set::Spelling;
use super::flow::Flow;
use super::widen::operate;
use crate::llvm::{Ty, Value};
use crate::loops::analyse::operation::is_pointer;
use crate::loops::analyse::path::Cycle;
use crate::loops::expr::{Expr, Exprs, Op};
use crate::region::{Binary, Type};
use std::cell::RefCell;
use std::collections::HashMap;

/// Each expression is computed where it is first asked for, which must dominate the later places.
pub struct Scalar<'a, 'ir> {
    pub flow: &'a Flow<'ir>,
    exprs: &'a Exprs<'ir>,
    cycle: &'a Cycle<'ir>,
    values: RefCell<HashMap<Expr, Value<'ir>>>,
}

impl<'a, 'ir> Scalar<'a, 'ir> {
    /// `known` has at least the phis.
    pub fn new(
        flow: &'a Flow<'ir>,
        exprs: &'a Exprs<'ir>,
        cycle: &'a Cycle<'ir>,
        known: impl IntoIterator<Item = (Expr, Value<'ir>)>,
    ) -> Self {
        Self { flow, exprs, cycle, values: RefCell::new(known.into_iter().collect()) }
    }

    /// The same iteration, for blocks that do not dominate what follows.
    pub fn branch(&self) -> Self {
        Self { values: self.values.clone(), ..*self }
    }

    /// A pointer stays one, and so keeps the object that it points into.
    pub fn value(&self, expr: Expr) -> Value<'ir> {
        if let Some(&value) = self.values.borrow().get(&expr) {
            return value;
        }
        let (flow, node) = (self.flow, &self.exprs[expr]);
        let value = match (node.op, &node.args[..]) {
            (Op::Constant(value), _) => flow.splat(node.ty, value),
            (Op::Invariant(value), _) => value,
            (Op::Memory { is_pointer }, &[address]) => {
                let ty = if is_pointer { flow.pointer_ty() } else { flow.ty(node.ty) };
                flow.load(ty, self.pointer(address), self.alignment(address))
            }
            (Op::Table(_), &[byte]) => {
                let array = self.exprs.table(expr).and_then(|table| table.array);
                let (array, size) = (self.value(array.expect("it is tested")), node.ty.bits() / 8);
                flow.load(flow.ty(node.ty), flow.advance(array, size.into(), self.value(byte)), 1)
            }
            (Op::Offset, &[base, bytes]) => match self.value(base) {
                base if is_pointer(base) => flow.offset(base, self.number(bytes)),
                base => flow.binary(Binary::Add, base, self.number(bytes)),
            },
            (Op::Select, &[condition, x, y]) => {
                let ty = [x, y]
                    .map(|arm| self.value(arm))
                    .into_iter()
                    .max_by_key(|&arm| is_pointer(arm));
                let [x, y] = [x, y].map(|arm| self.value_as(arm, ty.expect("there are two").ty()));
                flow.select(self.value(condition), x, y)
            }
            (op, args) => operate(
                flow,
                op,
                node.ty,
                &Vec::from_iter(args.iter().map(|&arg| self.number(arg))),
                Spelling::Ranges,
            ),
        };
        self.values.borrow_mut().insert(expr, value);
        value
    }

    pub fn value_as(&self, expr: Expr, ty: Ty) -> Value<'ir> {
        match self.value(expr) {
            value if value.ty() == ty => value,
            value if is_pointer(value) => self.flow.by_name("ptrtoint", &[value], ty.describe()),
            value => self.flow.int_to_pointer(value),
        }
    }

    pub fn number(&self, expr: Expr) -> Value<'ir> {
        self.value_as(expr, self.flow.ty(self.exprs[expr].ty))
    }

    pub fn pointer(&self, expr: Expr) -> Value<'ir> {
        self.value_as(expr, self.flow.pointer_ty())
    }

    /// A count as an `index`. It is frozen, as the source might never come to look at it.
    pub fn count(&self, expr: Expr, index: Type) -> Value<'ir> {
        let count = self.flow.freeze(self.number(expr));
        let is_wider = self.exprs[expr].ty.bits() > index.bits();
        let count = if is_wider {
            self.flow.with(Binary::UMin, count, (1i64 << index.bits()) - 1)
        } else {
            count
        };
        self.flow.resize(count, index.bits())
    }

    /// What the source promises of `address`.
    pub fn alignment(&self, address: Expr) -> u32 {
        self.cycle
            .accesses_to(address)
            .filter_map(|access| access.plain_alignment())
            .min()
            .unwrap_or(1)
    }

    /// What has been read from fixed addresses so far.
    pub fn loads(&self, is_fixed: impl Fn(Expr) -> bool) -> Vec<(Expr, Value<'ir>)> {
        let is_cell = |expr: Expr| {
            matches!(self.exprs[expr].op, Op::Memory { .. }) && is_fixed(self.exprs[expr].args[0])
        };
        self.values
            .borrow()
            .iter()
            .filter(|known| is_cell(*known.0))
            .map(|(&expr, &value)| (expr, value))
            .collect()
    }
}
