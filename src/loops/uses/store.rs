//! `if (a[i] > k) out[i] = b[i]`, where the target has no masked store.
//!
//! A step skips an empty mask, stores whole vectors for a full one, and otherwise walks the set
//! bits. So it writes exactly the bytes that the source writes, and reads the stored
//! value's operands only where the source does.

use crate::llvm::Value;
use crate::loops::expr::{Access, Expr};
use crate::loops::flow::Taken;
use crate::loops::widen::{Step, Widener};
use crate::policy::WALK_UNROLL;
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
        let Widener { flow, index, .. } = step.widener;
        let bits = step.bitmask(&step.fresh(self.mask), |bit| bit);
        let [some, done] = ["store.some", "store.done"].map(|name| flow.label(name, &[]));
        flow.goto_if(flow.is_constant(bits, Order::Eq, 0), Taken::SELDOM, &done, &[]);
        let is_tail = step.done.is_some();
        if !is_tail {
            flow.goto_if(flow.is_constant(bits, Order::Ne, -1), Taken::MOSTLY, &some, &[]);
            // A fresh step loads again, which spares the registers of the common path.
            self.write(&step.widener.step(step.position, step.shape));
        }
        flow.goto(if is_tail { &some } else { &done }, &[]);

        flow.enter(&some);
        let word = flow.resize(bits, step.shape.elements().max(index.bits()));
        let store_lowest = |left: &mut Value<'ir>| {
            self.write(&step.lane(flow.resize(flow.count_zeros(*left, false), index.bits())));
            *left = flow.binary(Binary::And, *left, flow.with(Binary::Add, *left, -1));
            *left
        };
        flow.repeat("store.walk", Taken::MOSTLY, &mut vec![word], |left| {
            for _ in 1..if is_tail { 1 } else { WALK_UNROLL } {
                flow.goto_if(
                    flow.is_constant(store_lowest(&mut left[0]), Order::Eq, 0),
                    Taken::SELDOM,
                    &done,
                    &[],
                );
            }
            flow.is_constant(store_lowest(&mut left[0]), Order::Ne, 0)
        });
        flow.goto(&done, &[]);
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

/// Whether the store at `to` might change what the same step loads from `from`. Each side comes
/// with the bytes that it covers in all. If both move at one pace, `window` is what they cover in
/// one step.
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
    let either = |a, b| flow.binary(Binary::Or, a, b);
    let is_near =
        |gap, window: i64| flow.is_constant(flow.with(Binary::Add, gap, -1), Order::Lt, window - 1);
    match (window, backwards) {
        // A step goes up through memory, so a store at or below the load only meets what has been read.
        (Some(window), false) => is_near(ahead, window),
        (Some(window), true) => either(is_near(ahead, window), is_near(behind, window)),
        (None, false) => {
            either(flow.is(ahead, Order::Lt, from.1), flow.is(behind, Order::Lt, to.1))
        }
        // The two ranges end where the loop starts.
        (None, true) => {
            let reach = flow.with(Binary::Add, flow.binary(Binary::Add, to.1, from.1), 8);
            either(flow.is(ahead, Order::Lt, reach), flow.is(behind, Order::Lt, reach))
        }
    }
}
