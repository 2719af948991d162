//! `if (a[i] > k) out[i] = b[i]`, where the target has no masked store.
//!
//! A step skips an empty mask, stores whole vectors for a full one, and otherwise stores the set
//! lanes one by one. So it writes exactly the bytes that the source writes, and reads the stored
//! value's operands only where the source does.

use crate::llvm::Value;
use crate::loops::expr::{Access, Expr};
use crate::loops::flow::Taken;
use crate::loops::read::Code;
use crate::loops::widen::{Shape, Step, Widener, broadcast};
use crate::policy::{DENSE_SHARE, STORE_TAIL_LANES, TAIL_LANES};
use crate::region::{Binary, Cast, Order, Type};

pub const RULE: &str = "loops-store";

#[derive(Clone, Copy)]
pub struct Store {
    pub mask: Expr,
    pub value: Expr,
    pub to: Access,
}

impl Store {
    /// Whether it does no harm to store a lane twice: the value is not made from the same array.
    pub fn may_repeat(&self, code: &Code) -> bool {
        code.exprs.loads(&[self.value]).iter().all(|load| load.0.array != self.to.array)
    }

    pub fn step<'ir>(&self, step: &Step<'_, 'ir>) {
        let Widener { flow, index, code, .. } = step.widener;
        let bits = step.bitmask(&step.fresh(self.mask), |bit| bit);
        let done = flow.label("store.done", &[]);
        let unless = |condition, taken, rest: &dyn Fn()| {
            let other = flow.label("", &[]);
            flow.goto_if(condition, taken, &other, &[]);
            rest();
            flow.goto(&done, &[]);
            flow.enter(&other);
        };
        flow.goto_if(flow.is_constant(bits, Order::Eq, 0), Taken::Seldom, &done, &[]);
        let word = flow.resize(bits, step.shape.elements().max(index.bits()));
        if step.done.is_none() {
            // A fresh step loads again, which spares the registers of the other paths.
            let whole = || self.write(&step.widener.step(step.position, step.shape));
            unless(flow.is_constant(bits, Order::Ne, -1), Taken::Mostly, &whole);
        }
        if self.may_repeat(code) {
            let count = flow.intrinsic("ctpop", &[word]);
            let is_sparse = flow.is_constant(count, Order::Le, step.shape.elements() / DENSE_SHARE);
            unless(is_sparse, Taken::Often, &|| self.write_dense(step, word));
        }
        flow.repeat("store.walk", Taken::Often, &mut vec![word], |left| {
            self.write_lane(step, flow.count_zeros(left[0], false));
            left[0] = flow.binary(Binary::And, left[0], flow.with(Binary::Add, left[0], -1));
            flow.is_constant(left[0], Order::Ne, 0)
        });
        flow.goto(&done, &[]);
        flow.enter(&done);
    }

    /// Stores from a list of all the lanes, in which the first set one stands in for each clear one.
    fn write_dense<'ir>(&self, step: &Step<'_, 'ir>, word: Value<'ir>) {
        let Widener { flow, big_endian, .. } = step.widener;
        let (elements, byte) = (step.shape.elements(), Type::int(8));
        let part = Shape { lanes: STORE_TAIL_LANES, registers: 1 };
        let list = flow.variable(Shape { lanes: elements, registers: 1 }.ty(byte));
        let first = broadcast(flow, flow.resize(flow.count_zeros(word, false), 8), part);
        for start in (0..elements).step_by(part.lanes as usize) {
            let bits = flow.resize(flow.with(Binary::LShr, word, start), part.lanes);
            let lane =
                |at| Some(i64::from(start + if *big_endian { part.lanes - 1 - at } else { at }));
            let lanes = flow.constant(part.ty(byte), &(0..part.lanes).map(lane).collect());
            let set = flow.cast(Cast::Bit, bits, part.ty(Type::int(1)));
            flow.store(
                flow.select(set, lanes, first),
                flow.offset(list, step.widener.position(start)),
                1,
            );
        }
        flow.repeat("store.dense", Taken::Often, &mut vec![step.widener.position(0)], |at| {
            for _ in 0..TAIL_LANES {
                self.write_lane(step, flow.load(flow.ty(byte), flow.offset(list, at[0]), 1));
                at[0] = flow.with(Binary::Add, at[0], 1);
            }
            flow.is_constant(at[0], Order::Ne, elements)
        });
    }

    fn write_lane<'ir>(&self, step: &Step<'_, 'ir>, lane: Value<'ir>) {
        self.write(&step.lane(step.widener.flow.resize(lane, step.widener.index.bits())));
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

/// How a step's loads follow its stores, compared with the source.
#[derive(Clone, Copy)]
pub enum Visits {
    InOrder,
    InAnotherOrder,
    Repeatedly,
}

/// Whether the store at `to` might change what the same step loads from `from`. Each side comes
/// with the bytes that it covers in all. If both move at one pace, `window` is what they cover in
/// one step.
pub fn may_feed<'ir>(
    widener: &Widener<'_, 'ir>,
    [to, from]: [(Access, Value<'ir>); 2],
    window: Option<i64>,
    visits: Visits,
) -> Value<'ir> {
    let Widener { flow, starts, index, backwards, .. } = widener;
    let [store, load] = [to.0, from.0].map(|Access { array, offset }| {
        flow.with(Binary::Add, flow.by_name("ptrtoint", &[starts[array]], *index), offset)
    });
    let [ahead, behind] =
        [flow.binary(Binary::Sub, store, load), flow.binary(Binary::Sub, load, store)];
    let either = |a, b| flow.binary(Binary::Or, a, b);
    match (window, visits) {
        (Some(window), _) => {
            let is_near =
                |gap| flow.is_constant(flow.with(Binary::Add, gap, -1), Order::Lt, window - 1);
            match visits {
                // A store at or below the load only meets what has been read.
                Visits::InOrder => is_near(ahead),
                Visits::InAnotherOrder => either(is_near(ahead), is_near(behind)),
                Visits::Repeatedly => {
                    either(is_near(ahead), flow.is_constant(behind, Order::Lt, window))
                }
            }
        }
        // The two ranges end where the loop starts.
        (None, _) if *backwards => {
            let reach = flow.with(Binary::Add, flow.binary(Binary::Add, to.1, from.1), 8);
            either(flow.is(ahead, Order::Lt, reach), flow.is(behind, Order::Lt, reach))
        }
        (None, _) => either(flow.is(ahead, Order::Lt, from.1), flow.is(behind, Order::Lt, to.1)),
    }
}
