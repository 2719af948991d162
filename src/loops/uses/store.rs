//! `if (a[i] > k) out[i] = b[i]`, where the target has no masked store.
//!
//! A step skips an empty mask, stores whole vectors for a full one, and otherwise walks the set
//! bits. So it writes exactly the bytes that the source writes, and reads the stored value's
//! operands only where the source does.

use crate::llvm::Value;
use crate::loops::expr::{Access, Expr};
use crate::loops::flow::Taken;
use crate::loops::widen::{Shape, Step, Widener};
use crate::region::{Binary, Order};

pub const RULE: &str = "loops-store";

#[derive(Clone, Copy)]
pub struct Store {
    pub mask: Expr,
    pub value: Expr,
    pub to: Access,
}

impl Store {
    pub fn step<'ir>(&self, step: &Step<'_, 'ir>) {
        let Widener { flow, index, backwards, .. } = step.widener;
        let last = step.shape.elements() - 1;
        let bits = step.bitmask(&step.fresh(self.mask), |bit| bit);
        let done = flow.label("store.done", &[]);
        flow.goto_if(flow.is_constant(bits, Order::Eq, 0), Taken::Seldom, &done, &[]);
        let full = step.done.is_none().then(|| flow.label("store.full", &[]));
        if let Some(full) = &full {
            flow.goto_if(flow.is_constant(bits, Order::Eq, -1), Taken::Seldom, full, &[]);
        }

        let word = flow.resize(bits, step.shape.elements().max(index.bits()));
        flow.repeat("store.walk", Taken::Mostly, &mut vec![word], |left| {
            let lane = flow.resize(flow.count_zeros(left[0], false), index.bits());
            let passed = if *backwards { flow.with(Binary::Xor, lane, last) } else { lane };
            self.write(
                &step.widener.step(flow.binary(Binary::Add, step.position, passed), Shape::SCALAR),
            );
            left[0] = flow.binary(Binary::And, left[0], flow.with(Binary::Add, left[0], -1));
            flow.is_constant(left[0], Order::Ne, 0)
        });
        flow.goto(&done, &[]);

        if let Some(full) = &full {
            flow.enter(full);
            // A fresh step loads again, which spares the registers of the common path.
            self.write(&step.widener.step(step.position, step.shape));
            flow.goto(&done, &[]);
        }
        flow.enter(&done);
    }

    /// Stores every element of `step`.
    fn write(&self, step: &Step) {
        let Widener { flow, code, .. } = step.widener;
        let bytes = i64::from(code.exprs[self.value].ty.bits() / 8);
        for register in 0..step.shape.registers {
            let address = step.address(self.to, bytes, register);
            flow.store(
                step.value(self.value, register),
                address,
                code.arrays[self.to.array].alignment,
            );
        }
    }
}

/// Whether the store at `to` might change what a later lane of the same step loads from `from`.
/// Each side comes with the bytes that it covers in all. If both move at one pace, `window` is what
/// they cover in one step.
pub fn may_feed<'ir>(
    widener: &Widener<'_, 'ir>,
    [to, from]: [(Access, Value<'ir>); 2],
    window: Option<i64>,
) -> Value<'ir> {
    let Widener { flow, starts, index, backwards, .. } = widener;
    let [store, load] = [to.0, from.0].map(|Access { array, offset }| {
        flow.with(Binary::Add, flow.by_name("ptrtoint", &[starts[array]], *index), offset)
    });
    let [ahead, behind] =
        [flow.binary(Binary::Sub, store, load), flow.binary(Binary::Sub, load, store)];
    if let Some(window) = window {
        // A step goes up through memory, so a store at or below the load only meets what has been
        // read. If the source goes down, that is not what it would have read.
        let is_near =
            |gap| flow.is_constant(flow.with(Binary::Add, gap, -1), Order::Lt, window - 1);
        return match backwards {
            true => flow.binary(Binary::Or, is_near(ahead), is_near(behind)),
            false => is_near(ahead),
        };
    }
    if *backwards {
        // The two ranges end where the loop starts.
        let reach = flow.with(Binary::Add, flow.binary(Binary::Add, to.1, from.1), 8);
        return flow.binary(
            Binary::Or,
            flow.is(ahead, Order::Lt, reach),
            flow.is(behind, Order::Lt, reach),
        );
    }
    flow.binary(Binary::Or, flow.is(ahead, Order::Lt, from.1), flow.is(behind, Order::Lt, to.1))
}
