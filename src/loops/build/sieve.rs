//! Stores a value for each element that a mask chooses, one after another, and writes no other byte.
//!
//! A chunk of elements is packed into a buffer, which is then drained to the output. So the output may
//! trail an input, or be one.

use super::Variant;
use super::flow::Taken;
use super::outline::Routine;
use super::pack::{GROUP, HALF, PLACE, Packer};
use super::scalar::Scalar;
use super::widen::{Shape, Step, Widener};
use crate::llvm::Value;
use crate::loops::analyse::path::Kernel;
use crate::loops::expr::Expr;
use crate::policy::CHUNK_BYTES;
use crate::region::{Binary, Order, Type};

/// What goes into the buffer, and how.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Packing {
    /// The places of the chosen elements. Their values are computed, and loaded, only for those.
    Places,
    /// Values, by a shuffle that a table gives for each group of lanes.
    Shuffle,
    /// Values, by the target's own instruction.
    Compress,
}

#[derive(Clone)]
pub struct Sieve<'ir> {
    pub kernel: Kernel<'ir>,
    pub mask: Expr,
    pub value: Expr,
    pub shape: Shape,
    /// How many values a register holds, or one if they cannot be computed in vectors.
    pub value_lanes: u32,
    /// Those that [`Variant::form`] picks among.
    pub packings: Vec<Packing>,
}

impl<'ir> Sieve<'ir> {
    pub fn packing(&self, variant: Variant) -> Packing {
        self.packings[variant.form % self.packings.len()]
    }

    /// The type of the buffer's entries.
    pub fn entry(&self, packing: Packing) -> Type {
        if packing == Packing::Places { PLACE } else { self.kernel.code.exprs[self.value].ty }
    }

    /// Takes so many `elements`, a multiple of [`GROUP`]. Returns how many it has stored at `to`.
    pub fn call(
        &self,
        at: &Scalar<'_, 'ir>,
        to: Value<'ir>,
        elements: Value<'ir>,
        variant: Variant,
    ) -> Value<'ir> {
        let packing = self.packing(variant);
        let routine = Routine {
            name: "sieve",
            kernel: &self.kernel,
            roots: &[self.mask, self.value],
            key: format!("{:?}", (self.shape, self.value_lanes, packing)),
            variant,
            backwards: false,
            writes: true,
            operands: &[to, elements],
            results: &[elements.ty()],
        };
        routine
            .call(at, |widener, operands| self.define(&widener, packing, operands[0], operands[1]))
            [0]
    }

    fn define(
        &self,
        widener: &Widener<'_, 'ir>,
        packing: Packing,
        to: Value<'ir>,
        elements: Value<'ir>,
    ) {
        let (flow, entry) = (&widener.flow, self.entry(packing));
        let chunk = CHUNK_BYTES / (entry.bits() / 8).max(2);
        let packer = Packer::new(flow, entry, chunk + self.shape.elements());
        let bytes = i64::from(widener.code.exprs[self.value].ty.bits() / 8);
        let mut state = (widener.position(0), widener.position(0));
        flow.repeat("sieve.chunk", Taken::OFTEN, &mut state, |(start, stored)| {
            let end = flow.binary(Binary::UMin, flow.with(Binary::Add, *start, chunk), elements);
            let mut progress = (*start, widener.position(0));
            let tail = Shape::of(GROUP, self.shape.lanes);
            for (shape, taken) in [(self.shape, Taken::MOSTLY), (tail, Taken::OFTEN)] {
                flow.steps(
                    "sieve.step",
                    taken,
                    (end, shape.elements()),
                    &mut progress,
                    |position, count| {
                        let place = flow.binary(Binary::Sub, position, *start);
                        self.pack(&widener.step(position, shape), &packer, packing, place, count)
                    },
                );
            }
            let out = flow.advance(to, bytes, *stored);
            let store = |entry, value| _ = flow.store(value, flow.advance(out, bytes, entry), 1);
            self.drain(
                &widener.step(*start, Shape::SCALAR),
                &packer,
                packing,
                [progress.1, end],
                store,
            );
            (*start, *stored) = (end, flow.binary(Binary::Add, *stored, progress.1));
            flow.is(end, Order::Lt, elements)
        });
        flow.return_all(&[state.1]);
    }

    /// Appends what the mask chooses of `step`, which is at `place` in its chunk.
    pub fn pack<'p>(
        &self,
        step: &Step<'_, 'p>,
        packer: &Packer<'_, 'p>,
        packing: Packing,
        place: Value<'p>,
        count: &mut Value<'p>,
    ) {
        let (widener, flow) = (step.widener, &step.widener.flow);
        let bits = || step.bitmask(&step.frozen(self.mask), |bit| bit);
        let part = |start: u32, lanes| {
            widener
                .step(flow.with(Binary::Add, step.position, start), Shape { lanes, registers: 1 })
        };
        match packing {
            Packing::Places if step.shape.elements() > HALF => {
                packer.append_few_places(bits(), place, count)
            }
            Packing::Places => packer.append_places(bits(), place, count),
            Packing::Shuffle => packer.append_groups(bits(), count, |start, places| {
                let values = part(start, GROUP).value(self.value, 0);
                let bits = values.ty().describe().bits();
                flow.permute(values, flow.resize(places, bits))
            }),
            Packing::Compress => {
                let lanes = self.value_lanes.min(step.shape.elements());
                for start in (0..step.shape.elements()).step_by(lanes as usize) {
                    let part = part(start, lanes);
                    let (values, masks) = (part.value(self.value, 0), part.frozen(self.mask));
                    let packed = flow.intrinsic(
                        "experimental.vector.compress",
                        &[values, masks[0], values.ty().poison()],
                    );
                    let chosen = flow.resize(part.native_bitmask(&masks), lanes.max(32));
                    packer.append(packed, flow.intrinsic("ctpop", &[chosen]), count);
                }
            }
        }
    }

    /// Has `store` put out the values of the chunk from `first` to `end`, of which there are `count`.
    fn drain(
        &self,
        first: &Step<'_, 'ir>,
        packer: &Packer<'_, 'ir>,
        packing: Packing,
        [count, end]: [Value<'ir>; 2],
        store: impl Fn(Value<'ir>, Value<'ir>),
    ) {
        let Widener { flow, index, .. } = first.widener;
        if packing != Packing::Places {
            return packer.drain(count, self.value_lanes, store);
        }
        let at_places = |lanes| {
            packer.drain(count, lanes, |entry, places| {
                let places = if lanes == 1 { flow.resize(places, index.bits()) } else { places };
                store(entry, first.lane(places).value(self.value, 0))
            })
        };
        match (self.gathers(packing), self.value_lanes.min(GROUP)) {
            (false, _) => at_places(self.value_lanes),
            (true, 1) => at_places(1),
            // If all are chosen, the source loads each of them too.
            (true, lanes) => {
                let [some, done] = ["sieve.some", "sieve.done"].map(|name| flow.label(name, &()));
                let length = flow.binary(Binary::Sub, end, first.position);
                flow.goto_if(flow.is(count, Order::Ne, length), Taken::MOSTLY, &some, &());
                flow.steps(
                    "sieve.all",
                    Taken::MOSTLY,
                    (count, lanes),
                    &mut (first.widener.position(0), ()),
                    |entry, ()| {
                        let position = flow.binary(Binary::Add, first.position, entry);
                        store(
                            entry,
                            first
                                .widener
                                .step(position, Shape { lanes, registers: 1 })
                                .value(self.value, 0),
                        )
                    },
                );
                flow.goto(&done, &());
                flow.enter(&some);
                at_places(1);
                flow.goto(&done, &());
                flow.enter(&done);
            }
        }
    }

    /// Whether the values are computed one by one, as the buffer is drained.
    pub fn gathers(&self, packing: Packing) -> bool {
        packing == Packing::Places
            && (self.value_lanes == 1 || self.kernel.code.exprs[self.value].loads)
    }
}
