//! Stores a lane-wise value for each of some elements, and writes no other byte.
//!
//! Like `memmove`, it covers any length with steps that overlap. The last step's value is computed
//! before anything is stored, so the output may trail an input, or be one.

use super::Variant;
use super::flow::Taken;
use super::outline::Routine;
use super::scalar::Scalar;
use super::widen::{Shape, Widener};
use crate::llvm::Value;
use crate::loops::analyse::path::Kernel;
use crate::loops::expr::Expr;
use crate::region::{Binary, Order};

#[derive(Clone)]
pub struct Copy<'ir> {
    pub kernel: Kernel<'ir>,
    pub value: Expr,
    /// The first address, among the path's expressions.
    pub to: Expr,
    /// What each iteration stores past its elements, for the next to overwrite, as `std::string` does.
    pub terminator: Option<Expr>,
    pub elements_per_iteration: i64,
    pub lanes: u32,
}

impl<'ir> Copy<'ir> {
    /// There must be at least one iteration. Returns how many bytes it has stored.
    pub fn call(
        &self,
        at: &Scalar<'_, 'ir>,
        iterations: Value<'ir>,
        variant: Variant,
    ) -> Value<'ir> {
        let (flow, to) = (at.flow, at.pointer(self.to));
        let elements = flow.with(Binary::Mul, iterations, self.elements_per_iteration);
        let routine = Routine {
            name: "copy",
            kernel: &self.kernel,
            roots: &[self.value],
            key: self.lanes.to_string(),
            variant: Variant { looks_up: false, ..variant },
            backwards: false,
            writes: true,
            operands: &[to, elements],
            results: &[],
        };
        routine.call(at, |widener, operands| self.define(&widener, operands[0], operands[1]));
        let bytes =
            flow.with(Binary::Mul, elements, self.kernel.code.exprs[self.value].ty.bits() / 8);
        let Some(terminator) = self.terminator.map(|expr| at.value(expr)) else { return bytes };
        flow.store(terminator, flow.offset(to, bytes), 1);
        flow.with(Binary::Add, bytes, terminator.ty().describe().bits() / 8)
    }

    fn define(&self, widener: &Widener<'_, 'ir>, to: Value<'ir>, elements: Value<'ir>) {
        let flow = &widener.flow;
        let bytes = i64::from(widener.code.exprs[self.value].ty.bits() / 8);
        let store = |value, position| {
            flow.store(value, flow.offset(to, flow.with(Binary::Mul, position, bytes)), 1)
        };
        for lanes in (0..=self.lanes.ilog2()).rev().map(|power| 1 << power) {
            let value = |position| {
                widener.step(position, Shape { lanes, registers: 1 }).value(self.value, 0)
            };
            let shorter = (lanes > 1).then(|| flow.label("", &()));
            shorter.iter().for_each(|label| {
                flow.goto_if(flow.is_constant(elements, Order::Lt, lanes), Taken::OFTEN, label, &())
            });
            let (mut position, last) =
                (widener.position(0), flow.with(Binary::Sub, elements, lanes));
            let tail = (lanes > 1).then(|| value(last));
            let step = |position: &mut Value<'ir>| {
                store(value(*position), *position);
                *position = flow.add_nuw(*position, widener.position(lanes));
                flow.is(*position, Order::Lt, last)
            };
            match lanes == self.lanes {
                true => flow.repeat("copy.step", Taken::OFTEN, &mut position, step),
                false => _ = store(value(position), position),
            }
            if let Some(tail) = tail {
                store(tail, last);
            }
            flow.return_all(&[]);
            shorter.iter().for_each(|label| flow.enter(label));
        }
    }
}
