//! Runs a loop that visits every element, in steps that get narrower towards its end.
//!
//! Arrays of a hundred elements are mostly tail, so the tail is vector code too. Its last step moves
//! back to end with the array, and masks off the lanes that have been done.

use super::flow::Taken;
use super::prefix::Progress;
use super::widen::{Shape, Step, Widener};
use crate::llvm::Value;
use crate::loops::expr::Expr;
use crate::region::{Binary, Order};

/// One way to fold masks into a scalar, through partial results that stay in vectors.
pub trait Reduction {
    /// The expressions that it reads.
    fn roots(&self) -> Vec<Expr>;

    /// The partial results before the first step.
    fn open<'ir>(&self, widener: &Widener<'_, 'ir>, shape: Shape) -> Vec<Value<'ir>>;

    fn step<'ir>(&self, step: &Step<'_, 'ir>, partials: &mut [Value<'ir>]);

    /// What the scalar is after the steps, given what it was before them.
    fn close<'ir>(
        &self,
        widener: &Widener<'_, 'ir>,
        shape: Shape,
        partials: &[Value<'ir>],
        before: Value<'ir>,
    ) -> Value<'ir>;

    /// The most steps that the partial results can take, if they can overflow.
    fn capacity(&self, _: Shape) -> Option<i64> {
        None
    }
}

/// What a sweep stores in each step.
pub trait Write {
    fn step<'ir>(&self, step: &Step<'_, 'ir>);
}

/// The shapes of a sweep's steps.
#[derive(Clone, Copy)]
pub struct Tiers {
    pub main: Shape,
    /// Finishes what the main step leaves. Without it the original loop does.
    pub tail: Option<Shape>,
    /// Does all of an array that is shorter than the tail's step.
    pub small: Option<Shape>,
}

impl Tiers {
    pub fn only(main: Shape) -> Self {
        Self { main, tail: None, small: None }
    }

    pub fn narrowest(&self) -> Shape {
        self.small.or(self.tail).unwrap_or(self.main)
    }

    /// How many times the body is copied. All but the main step stand in a loop and again after it.
    pub fn copies(&self) -> u32 {
        let others = self.tail.into_iter().chain(self.small);
        self.main.registers + 2 * others.map(|shape| shape.registers).sum::<u32>()
    }
}

/// What is done in the steps of one tier.
pub struct Steps<'a, 'ir> {
    pub widener: &'a Widener<'a, 'ir>,
    /// One for each of the loop's results.
    pub reductions: Vec<&'a dyn Reduction>,
    pub write: Option<&'a dyn Write>,
}

/// Advances `progress` towards `total`, by `main` steps and then by `rest`.
pub fn sweep<'ir>(
    [main, rest]: [Steps<'_, 'ir>; 2],
    tiers: Tiers,
    total: Value<'ir>,
    progress: &mut Progress<'ir>,
) {
    let Widener { flow, length, .. } = main.widener;
    let done = flow.label("sweep.done", progress);
    if let Some((small, tail)) = tiers.small.zip(tiers.tail) {
        let larger = flow.label("", &());
        let fills_tail = flow.is_constant(total, Order::Ge, tail.elements());
        flow.goto_if(fills_tail, length.is_at_least(tail.elements()), &larger, &());
        let mut progress = progress.clone();
        rest.finish(small, total, &mut progress);
        flow.goto(&done, &progress);
        flow.enter(&larger);
    }
    let elements = tiers.main.elements();
    let is_short = flow.is_constant(total, Order::Lt, elements);
    flow.unless(is_short, length.is_below(elements), progress, |progress| {
        main.take_in_chunks(tiers.main, flow.with(Binary::Sub, total, elements), progress)
    });
    if let Some(tail) = tiers.tail {
        flow.goto_if(flow.is(progress.position, Order::Eq, total), Taken::OFTEN, &done, progress);
        rest.finish(tail, total, progress);
    }
    flow.goto(&done, progress);
    *progress = flow.enter(&done);
    if tiers.tail.is_some() {
        progress.position = total;
    }
}

impl<'ir> Steps<'_, 'ir> {
    /// The most steps that the partial results can take, if they can overflow.
    fn capacity(&self, shape: Shape) -> Option<i64> {
        self.reductions.iter().filter_map(|reduction| reduction.capacity(shape)).min()
    }

    /// The elements in that many steps.
    fn chunk(&self, shape: Shape) -> u32 {
        let elements = self.capacity(shape).map(|steps| steps * i64::from(shape.elements()));
        elements.and_then(|elements| elements.try_into().ok()).unwrap_or(u32::MAX)
    }

    /// Closes the partial results before they can overflow. Only the main tier takes enough steps
    /// to need that.
    fn take_in_chunks(&self, shape: Shape, last: Value<'ir>, progress: &mut Progress<'ir>) {
        let Widener { flow, length, .. } = self.widener;
        let Some(steps) = self.capacity(shape) else {
            return self.take(shape, last, false, progress);
        };
        flow.repeat(
            "sweep.chunk",
            length.repeats(self.chunk(shape), Taken::SELDOM),
            progress,
            |progress| {
                let left = flow.binary(Binary::Sub, last, progress.position);
                let span = flow.with(Binary::UMin, left, (steps - 1) * i64::from(shape.elements()));
                self.take(
                    shape,
                    flow.binary(Binary::Add, progress.position, span),
                    false,
                    progress,
                );
                flow.is(progress.position, Order::Le, last)
            },
        )
    }

    /// Takes all the elements that are left.
    pub fn finish(&self, shape: Shape, total: Value<'ir>, progress: &mut Progress<'ir>) {
        let last = self.widener.flow.with(Binary::Sub, total, shape.elements());
        self.take(shape, last, true, progress);
        progress.position = total;
    }

    /// Takes steps, at least one, that start at or before `last`. A tail ends with one just there.
    fn take(&self, shape: Shape, last: Value<'ir>, is_tail: bool, progress: &mut Progress<'ir>) {
        let partials = self.accumulate(shape, last, is_tail, &mut progress.position);
        for ((reduction, partials), result) in
            self.reductions.iter().zip(partials).zip(&mut progress.results)
        {
            *result = reduction.close(self.widener, shape, &partials, *result);
        }
    }

    /// The loop of [`Self::take`]. Returns each reduction's partial results.
    pub fn accumulate(
        &self,
        shape: Shape,
        last: Value<'ir>,
        is_tail: bool,
        position: &mut Value<'ir>,
    ) -> Vec<Vec<Value<'ir>>> {
        let widener @ Widener { flow, length, .. } = self.widener;
        let partials = self.reductions.iter().map(|reduction| reduction.open(widener, shape));
        let mut state = (*position, Vec::from_iter(partials));
        let step = |(position, partials): &mut (_, Vec<Vec<_>>),
                    stepped_back: Option<Value<'ir>>| {
            let mut step = widener.step(stepped_back.unwrap_or(*position), shape);
            step.done = stepped_back.map(|start| flow.binary(Binary::Sub, *position, start));
            for (reduction, partials) in self.reductions.iter().zip(partials) {
                reduction.step(&step, partials);
            }
            self.write.inspect(|write| write.step(&step));
            *position = flow.add_nuw(*position, widener.position(shape.elements()));
            *position
        };
        let again = length.up_to(self.chunk(shape)).repeats(shape.elements(), Taken::MOSTLY);
        match (is_tail, self.write) {
            (false, _) => flow.repeat("sweep.step", again, &mut state, |state| {
                flow.is(step(state, None), Order::Le, last)
            }),
            (true, None) => {
                flow.unless(
                    flow.is(*position, Order::Ge, last),
                    Taken::OFTEN,
                    &mut state,
                    |state| {
                        flow.repeat("sweep.tail", Taken::OFTEN, state, |state| {
                            flow.is(step(state, None), Order::Lt, last)
                        })
                    },
                );
                step(&mut state, Some(last));
            }
            // Emit a store's body once, to limit code size.
            (true, Some(_)) => flow.repeat("sweep.tail", Taken::OFTEN, &mut state, |state| {
                let (start, _) = *state;
                step(state, Some(flow.binary(Binary::UMin, start, last)));
                flow.is(start, Order::Lt, last)
            }),
        }
        let (reached, partials) = state;
        *position = reached;
        partials
    }
}
