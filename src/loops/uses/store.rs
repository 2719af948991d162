//! `if (a[i] > k) out[i] = b[i]`, where the target has no masked store.
//!
//! A step skips an empty mask, stores whole vectors for a full one, and otherwise walks the set
//! bits, unless the source's branch would be predicted. So it writes exactly the bytes that the source
//! writes, and reads the stored value's operands only where the source does.

use super::reduce::{OTHER_RESULT, Reductions};
use super::{Recognised, Use, check_unrolling, growth};
use crate::llvm::Value;
use crate::loops::analyse::access::{Safety, Store};
use crate::loops::analyse::body::{Body, CARRIES_TOO_MUCH};
use crate::loops::analyse::lanes::lanes;
use crate::loops::build::Choice;
use crate::loops::build::flow::{Label, Taken};
use crate::loops::build::overlap::Overlap;
use crate::loops::build::prefix::Prefix;
use crate::loops::build::sweep::{Tiers, Write, sweep};
use crate::loops::build::widen::{Shape, Step, Widener};
use crate::loops::expr::{Access, Code, Expr};
use crate::loops::price::{Priced, Pricer, Quote, Sample};
use crate::loops::refusal::{STRIDED, require};
use crate::policy::{REGISTERS_PER_WORD, SCALAR_STEPS, STORE_TAIL_LANES, TAIL_LANES, WALK_UNROLL};
use crate::region::{Binary, Order};
use std::fmt;

pub const RULE: &str = "loops-store";

struct ConditionalStore<'ir> {
    body: Body<'ir>,
    mask: Expr,
    value: Expr,
    to: Access,
    counts: Reductions,
    overlap: Overlap,
    tiers: Tiers,
}

pub fn recognise<'ir>(body: &mut Body<'ir>) -> Recognised<'ir> {
    let Some(Store { guard: mask, value, to, .. }) = body.accesses.store else { return Ok(None) };
    let counts = Reductions::recognise(body).ok_or(OTHER_RESULT)?;
    let Body { host, code, .. } = &*body;
    let (exprs, array) = (&code.exprs, &code.arrays[to.array]);
    require(body.carried.is_none(), CARRIES_TOO_MUCH)?;
    require(body.elements_per_iteration == body.origins[to.array].stride.signum(), STRIDED)?;
    let masks = [counts.roots(), vec![mask]].concat();
    let tested = exprs.closure(&masks);
    body.accesses.check(host, exprs, |load| {
        if tested.contains(&load) { Safety::Always } else { Safety::WhereStored }
    })?;
    check_unrolling(body.lp)?;

    require(!exprs.loads(&masks).is_empty(), "it compares no array")?;
    let roots = [masks, vec![value]].concat();
    let lanes = lanes(host, exprs, &roots)?;
    let word = |bits: u32| Shape::of(bits.min(lanes * REGISTERS_PER_WORD), lanes);
    let tiers = Tiers { tail: Some(word(STORE_TAIL_LANES)), ..Tiers::only(word(64)) };
    let has_one_exit = body.limits.len() + usize::from(body.last.is_some()) == 1;
    let is_llvms =
        has_one_exit && host.has_masked_store(tiers.main.ty(exprs[value].ty), array.alignment);
    require(!is_llvms, "the target has a masked store for the vectoriser to use")?;
    body.check_length(tiers.narrowest().elements().into())?;
    let overlap = Overlap::find(body, to, &roots);
    Ok(Some(Box::new(ConditionalStore {
        body: body.clone(),
        mask,
        value,
        to,
        counts,
        overlap,
        tiers,
    })))
}

impl Use for ConditionalStore<'_> {
    fn rules(&self) -> Vec<&'static str> {
        self.counts.rules().chain([RULE]).collect()
    }

    fn code(&self) -> &Code<'_> {
        &self.body.code
    }

    fn growth(&self) -> usize {
        growth(&self.body.code.exprs, &self.roots(), self.tiers)
    }

    fn premise(&self) -> Option<&'static str> {
        Some("a quarter are stored")
    }

    /// As if a quarter of the elements were stored, and the source's branch were always predicted.
    fn price(&self, pricer: &mut Pricer) -> Priced<Quote> {
        let sample = Sample {
            code: &self.body.code,
            roots: &[self.mask, self.value],
            shape: self.tiers.main,
        };
        let stores = pricer.scalar_stores(sample, self.value)?.times(0.25);
        let mut ours = pricer.bitmask(sample, self.mask)?;
        ours.price = ours.price.plus(stores);
        Ok(Quote { stock: pricer.scalar_tests(sample, &[self.mask])?.plus(stores), ours })
    }

    fn build(&self, choice: Choice) {
        let prefix = Prefix::open(&self.body, self.body.elements_per_iteration < 0, choice);
        prefix.require_length(self.tiers.narrowest().elements());
        let stride = self.body.origins[self.to.array].stride;
        let bytes = prefix.widener.flow.with(Binary::Mul, prefix.total, stride.abs());
        self.overlap.guard(&prefix, bytes, Some(self.tiers.main.elements()));
        let steps = self.counts.steps(&prefix.widener, choice.variant, Some(self));
        prefix.build(|progress| sweep(steps, self.tiers, prefix.total, progress));
        prefix.retire_original();
    }
}

impl Write for ConditionalStore<'_> {
    fn step<'ir>(&self, step: &Step<'_, 'ir>) {
        let Widener { flow, index, .. } = step.widener;
        let [some, done] = ["store.some", "store.done"].map(|name| flow.label(name, &()));
        let is_tail = step.done.is_some();
        let scalar = (!is_tail).then(|| self.scalar_steps(step, &done));
        let bits = step.bitmask(&step.fresh(self.mask), |bit| bit);
        flow.goto_if(flow.is_constant(bits, Order::Eq, 0), Taken::SELDOM, &done, &());
        if !is_tail {
            flow.goto_if(flow.is_constant(bits, Order::Ne, -1), Taken::MOSTLY, &some, &());
            // A fresh step loads again, which spares the registers of the common path.
            self.write(&step.widener.step(step.position, step.shape));
        }
        flow.goto(if is_tail { &some } else { &done }, &());

        flow.enter(&some);
        let mut left = flow.resize(bits, step.shape.elements().max(index.bits()));
        let store_lowest = |left: &mut Value<'ir>| {
            self.write(&step.lane(flow.resize(flow.count_zeros(*left, false), index.bits())));
            *left = flow.binary(Binary::And, *left, flow.with(Binary::Add, *left, -1));
            flow.is_constant(*left, Order::Ne, 0)
        };
        if let Some(scalar) = scalar {
            back_off_if_predictable(step, left, &scalar);
        }
        flow.repeat("store.walk", Taken::MOSTLY, &mut left, |left| {
            for _ in 1..if is_tail { 1 } else { WALK_UNROLL } {
                flow.goto_if(flow.not(store_lowest(left)), Taken::SELDOM, &done, &());
            }
            store_lowest(left)
        });
        flow.goto(&done, &());
        flow.enter(&done);
    }
}

impl ConditionalStore<'_> {
    fn roots(&self) -> Vec<Expr> {
        [self.counts.roots(), vec![self.mask, self.value]].concat()
    }

    /// Builds a step that branches on each element, as the source does, and goes to it if any such are
    /// due. Its label takes how many more are to follow.
    fn scalar_steps<'ir>(&self, step: &Step<'_, 'ir>, done: &Label<'ir>) -> Label<'ir, Value<'ir>> {
        let (Widener { flow, index, backwards, .. }, zero) =
            (step.widener, step.widener.position(0));
        let (scalar, vector) = (flow.label("store.scalar", &zero), flow.label("store.vector", &()));
        let due = step.widener.counter(self.body.host.body.variable(flow.ty(*index)));
        let left = flow.load(flow.ty(*index), due, 1);
        flow.goto_if(flow.is_constant(left, Order::Eq, 0), Taken::MOSTLY, &vector, &());
        flow.goto(&scalar, &flow.with(Binary::Add, left, -1));

        flow.store(flow.enter(&scalar), due, 1);
        flow.repeat("store.branch", Taken::MOSTLY, &mut { zero }, |first| {
            for lane in 0..TAIL_LANES {
                let flip = if *backwards { step.shape.elements() - 1 } else { 0 };
                let element =
                    step.lane(flow.with(Binary::Xor, flow.with(Binary::Add, *first, lane), flip));
                flow.unless(
                    flow.not(element.value(self.mask, 0)),
                    Taken::SOMETIMES,
                    &mut (),
                    |()| self.write(&element),
                );
            }
            *first = flow.with(Binary::Add, *first, TAIL_LANES);
            flow.is_constant(*first, Order::Ne, step.shape.elements())
        });
        flow.goto(done, &());
        flow.enter(&vector);
        scalar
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

/// Where many `bits` are set, in long runs or at a fixed distance, the source's branch is predicted and
/// beats a walk. Several runs are a pattern, which is taken to last for some steps.
fn back_off_if_predictable<'ir>(
    step: &Step<'_, 'ir>,
    bits: Value<'ir>,
    scalar: &Label<'ir, Value<'ir>>,
) {
    let (widener @ Widener { flow, .. }, size) = (step.widener, step.shape.elements());
    let (walk, count) = (flow.label("store.sparse", &()), |bits| flow.intrinsic("ctpop", &[bits]));
    flow.goto_if(flow.is_constant(count(bits), Order::Lt, size * 3 / 8), Taken::MOSTLY, &walk, &());
    let before = flow.with(Binary::Or, flow.with(Binary::Shl, bits, 1), 1);
    let starts = flow.binary(Binary::And, bits, flow.not(before));
    let (runs, more) = (count(starts), widener.position(SCALAR_STEPS));
    flow.goto_if(flow.is_constant(runs, Order::Le, 1), Taken::OFTEN, scalar, &widener.position(0));
    flow.goto_if(flow.is_constant(runs, Order::Le, size / 16), Taken::OFTEN, scalar, &more);
    let starts = flow.binary(Binary::LShr, starts, flow.count_zeros(starts, false));
    flow.goto_if(flow.is_evenly_spaced(starts), Taken::OFTEN, scalar, &more);
    flow.goto(&walk, &());
    flow.enter(&walk);
}

impl fmt::Display for ConditionalStore<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { mask, value, to, counts, .. } = self;
        write!(f, "store {value} at {to} if {mask}\n{counts}")?;
        f.write_str(&self.body.code.exprs.listing(&self.roots()))
    }
}
