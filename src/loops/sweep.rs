//! Runs a loop that visits every element, in steps that get narrower towards its end.
//!
//! Arrays of a hundred elements are mostly tail, so the tail is vector code too. Its last step moves
//! back to end with the array, and masks off the lanes that have been done.

use super::expr::{Expr, Op};
use super::flow::Taken;
use super::layout::Variant;
use super::uses::pack::{self, Bitmap};
use super::uses::store::{self, Store};
use super::uses::{Choices, Reduction};
use super::widen::{Shape, Step, Widener};
use crate::llvm::Value;
use crate::policy::{REGISTERS_PER_STEP, REGISTERS_PER_WORD, STORE_TAIL_LANES, TAIL_LANES};
use crate::region::{Binary, Order};

pub struct Sweep {
    pub reductions: Vec<Choices>,
    pub write: Option<Write>,
}

pub enum Write {
    Conditional(Store),
    Bitmap(Bitmap),
}

/// The shapes of a loop's steps.
pub struct Tiers {
    pub main: Shape,
    /// Finishes what the main step leaves. Without it the original loop does.
    pub tail: Option<Shape>,
    /// Does all of an array that is shorter than the tail's step.
    pub small: Option<Shape>,
}

impl Tiers {
    pub fn narrowest(&self) -> Shape {
        self.small.or(self.tail).unwrap_or(self.main)
    }
}

impl Sweep {
    pub fn rules(&self) -> Vec<&'static str> {
        let write = self.write.as_ref().map(|write| match write {
            Write::Conditional(_) => store::RULE,
            Write::Bitmap(..) => pack::RULE,
        });
        self.reductions.iter().map(|choices| choices.rule).chain(write).collect()
    }

    pub fn masks(&self) -> Vec<Expr> {
        let write = self.write.as_ref().map(|write| match write {
            Write::Conditional(store) => store.mask,
            Write::Bitmap(bitmap) => bitmap.word.mask,
        });
        self.reductions
            .iter()
            .flat_map(|choices| &choices.ours)
            .flat_map(|way| way.roots())
            .chain(write)
            .collect()
    }

    pub fn variants(&self) -> usize {
        self.reductions.iter().map(|choices| choices.ours.len()).max().unwrap_or(1)
    }

    pub fn variant(&self, number: usize) -> Vec<&dyn Reduction> {
        self.reductions.iter().map(|choices| &*choices.ours[number % choices.ours.len()]).collect()
    }

    pub fn tail_variants(&self) -> usize {
        self.reductions.iter().map(|choices| choices.for_tails().count()).max().unwrap_or(1)
    }

    pub fn tail_variant(&self, number: usize) -> Vec<&dyn Reduction> {
        self.reductions
            .iter()
            .filter_map(|choices| choices.for_tails().nth(number % choices.for_tails().count()))
            .collect()
    }

    /// `lanes` is what a register holds.
    pub fn tiers(&self, lanes: u32) -> Tiers {
        let word = |bits: u32| Shape::of(bits.min(lanes * REGISTERS_PER_WORD), lanes);
        match &self.write {
            Some(Write::Conditional(_)) => {
                Tiers { main: word(64), tail: Some(word(STORE_TAIL_LANES)), small: None }
            }
            Some(Write::Bitmap(Bitmap { word: own, .. })) => Tiers {
                main: Shape::of((lanes * REGISTERS_PER_STEP).clamp(32, 64).max(own.size()), lanes),
                tail: None,
                small: None,
            },
            None => {
                let registers = self.reductions.iter().map(|choices| choices.registers).min();
                Tiers {
                    main: Shape { lanes, registers: registers.expect("a sweep has a job") },
                    tail: Some(Shape {
                        lanes,
                        registers: if lanes <= TAIL_LANES / 2 { 2 } else { 1 },
                    }),
                    small: (lanes > TAIL_LANES).then(|| Shape::of(TAIL_LANES, lanes)),
                }
            }
        }
    }

    /// Whether a store might change what one of `total` elements loads, so that order matters.
    pub fn may_overlap<'ir>(
        &self,
        widener: &Widener<'_, 'ir>,
        widest: Shape,
        total: Value<'ir>,
        may_alias: impl Fn(Value<'ir>, Value<'ir>) -> bool,
    ) -> Option<Value<'ir>> {
        let Widener { flow, code, .. } = widener;
        let mut roots = self.masks();
        let to = match self.write.as_ref()? {
            Write::Conditional(store) => {
                roots.push(store.value);
                (store.to, flow.with(Binary::Mul, total, code.arrays[store.to.array].stride.abs()))
            }
            Write::Bitmap(bitmap) => (bitmap.to, flow.with(Binary::LShr, total, 3)),
        };
        let feeds = |expr| {
            let bytes = i64::from(code.exprs[expr].ty.bits() / 8);
            let from = match code.exprs[expr].op {
                Op::Load(from) => (from, flow.with(Binary::Mul, total, bytes)),
                Op::InvariantLoad(from) => (from, widener.position(bytes)),
                _ => return None,
            };
            let [written, read] = [to.0, from.0].map(|access| &code.arrays[access.array]);
            let has_one_pace =
                matches!(self.write, Some(Write::Conditional(_))) && written.stride == read.stride;
            let window = has_one_pace.then(|| bytes * i64::from(widest.elements()));
            may_alias(written.pointer, read.pointer)
                .then(|| store::may_feed(widener, [to, from], window))
        };
        code.exprs
            .closure(&roots)
            .into_iter()
            .filter_map(feeds)
            .reduce(|a, b| flow.binary(Binary::Or, a, b))
    }

    /// Advances `state`, which is a position and then each reduction's scalar, towards `total`.
    pub fn build<'ir>(
        &self,
        widener: &Widener<'_, 'ir>,
        tiers: &Tiers,
        variant: Variant,
        total: Value<'ir>,
        state: &mut Vec<Value<'ir>>,
    ) {
        let Widener { flow, length, .. } = widener;
        let [run, tail_run] = [self.variant(variant.form), self.tail_variant(variant.tail_form)]
            .map(|reductions| Run { widener, reductions, write: self.write.as_ref() });
        let Tiers { main, tail, small } = *tiers;
        let done = flow.label("sweep.done", state);
        if let Some((small, tail)) = small.zip(tail) {
            let larger = flow.label("", &[]);
            flow.goto_if(
                flow.is_constant(total, Order::Ge, tail.elements()),
                length.is_at_least(tail.elements()),
                &larger,
                &[],
            );
            let mut state = state.clone();
            tail_run.finish(small, total, &mut state);
            flow.goto(&done, &state);
            flow.enter(&larger);
        }
        flow.unless(
            flow.is_constant(total, Order::Lt, main.elements()),
            length.is_below(main.elements()),
            state,
            |state| {
                let last = flow.with(Binary::Sub, total, main.elements());
                // The other tiers take too few steps to overflow.
                match run.capacity(main) {
                    None => run.steps(main, last, false, state),
                    Some(steps) => flow.repeat(
                        "sweep.chunk",
                        length.repeats(run.chunk(main), Taken::SELDOM),
                        state,
                        |state| {
                            let left = flow.binary(Binary::Sub, last, state[0]);
                            let span = flow.with(
                                Binary::UMin,
                                left,
                                (steps - 1) * i64::from(main.elements()),
                            );
                            run.steps(main, flow.binary(Binary::Add, state[0], span), false, state);
                            flow.is(state[0], Order::Le, last)
                        },
                    ),
                }
            },
        );
        if let Some(tail) = tail {
            flow.goto_if(flow.is(state[0], Order::Eq, total), Taken::OFTEN, &done, state);
            tail_run.finish(tail, total, state);
        }
        flow.goto(&done, state);
        *state = flow.enter(&done);
        state[0] = if tail.is_some() { total } else { state[0] };
    }
}

/// One way to do each of a sweep's jobs.
pub struct Run<'a, 'ir> {
    pub widener: &'a Widener<'a, 'ir>,
    pub reductions: Vec<&'a dyn Reduction>,
    pub write: Option<&'a Write>,
}

impl<'ir> Run<'_, 'ir> {
    /// The most steps that the partial results can take, if they can overflow.
    fn capacity(&self, shape: Shape) -> Option<i64> {
        self.reductions.iter().filter_map(|reduction| reduction.capacity(shape)).min()
    }

    /// The elements in that many steps.
    fn chunk(&self, shape: Shape) -> u32 {
        let elements = self.capacity(shape).map(|steps| steps * i64::from(shape.elements()));
        elements.and_then(|elements| elements.try_into().ok()).unwrap_or(u32::MAX)
    }

    /// Takes all the elements that are left.
    pub fn finish(&self, shape: Shape, total: Value<'ir>, state: &mut [Value<'ir>]) {
        self.steps(
            shape,
            self.widener.flow.with(Binary::Sub, total, shape.elements()),
            true,
            state,
        );
        state[0] = total;
    }

    /// Takes steps, at least one, that start at or before `last`. A tail ends with one just there.
    fn steps(&self, shape: Shape, last: Value<'ir>, is_tail: bool, state: &mut [Value<'ir>]) {
        let partials = self.accumulate(shape, last, is_tail, &mut state[0]);
        for ((reduction, partials), scalar) in
            self.reductions.iter().zip(partials).zip(&mut state[1..])
        {
            *scalar = reduction.close(self.widener, shape, &partials, *scalar);
        }
    }

    /// The loop of [`Self::steps`]. Returns each reduction's partial results.
    pub fn accumulate(
        &self,
        shape: Shape,
        last: Value<'ir>,
        is_tail: bool,
        position: &mut Value<'ir>,
    ) -> Vec<Vec<Value<'ir>>> {
        let (widener, flow) = (self.widener, &self.widener.flow);
        let mut partials =
            Vec::from_iter(self.reductions.iter().map(|own| own.open(widener, shape)));
        let mut state = [vec![*position], partials.concat()].concat();
        let take = |state: &mut [Value<'ir>], start: Option<Value<'ir>>| {
            let mut step = widener.step(start.unwrap_or(state[0]), shape);
            step.done = start.map(|start| flow.binary(Binary::Sub, state[0], start));
            let mut rest = &mut state[1..];
            for (reduction, own) in self.reductions.iter().zip(&partials) {
                reduction
                    .step(&step, rest.split_off_mut(..own.len()).expect("the state has them all"));
            }
            self.write(&step);
            state[0] = flow.add_nuw(state[0], widener.position(shape.elements()));
        };
        let again =
            widener.length.up_to(self.chunk(shape)).repeats(shape.elements(), Taken::MOSTLY);
        match (is_tail, self.write) {
            (false, _) => flow.repeat("sweep.step", again, &mut state, |state| {
                take(state, None);
                flow.is(state[0], Order::Le, last)
            }),
            (true, None) => {
                flow.unless(
                    flow.is(state[0], Order::Ge, last),
                    Taken::OFTEN,
                    &mut state,
                    |state| {
                        flow.repeat("sweep.tail", Taken::OFTEN, state, |state| {
                            take(state, None);
                            flow.is(state[0], Order::Lt, last)
                        })
                    },
                );
                take(&mut state, Some(last));
            }
            // A store's step is too long to have twice.
            (true, Some(_)) => flow.repeat("sweep.tail", Taken::OFTEN, &mut state, |state| {
                let was = state[0];
                take(state, Some(flow.binary(Binary::UMin, was, last)));
                flow.is(was, Order::Lt, last)
            }),
        }
        let mut results = state[1..].iter().copied();
        partials
            .iter_mut()
            .flatten()
            .for_each(|partial| *partial = results.next().expect("the state has them all"));
        *position = state[0];
        partials
    }

    fn write(&self, step: &Step<'_, 'ir>) {
        match self.write {
            Some(Write::Conditional(store)) => store.step(step),
            Some(Write::Bitmap(bitmap)) => bitmap.step(step),
            None => {}
        }
    }
}
