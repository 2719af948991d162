//! Times sample loops on the target's back end. Each use of a mask says what to put in them.

use super::analyse::read::Code;
use super::build::flow::{Flow, Length, Taken};
use super::build::widen::{Shape, Step, Widener};
use super::build::{Choice, Variant};
use super::expr::{Expr, Op};
use crate::cost::Cost;
use crate::diagnostics::{Figure, Trace};
use crate::llvm::{Host, Value};
use crate::probe::{Copier, Prober};
use crate::region::{Binary, Order};

pub struct Pricer<'a> {
    pub host: &'a Host,
    pub prober: Prober<'a>,
    pub trace: &'a Trace,
}

/// What one element costs.
#[derive(Clone, Copy)]
pub struct Price {
    pub amount: f64,
    unit: &'static str,
}

/// The cheapest variant of some vector code.
#[derive(Clone, Copy)]
pub struct Offer {
    pub variant: Variant,
    pub price: Price,
}

/// An offer, beside the price of what LLVM would make of the same loop.
pub struct Quote {
    pub stock: Price,
    pub ours: Offer,
}

impl Quote {
    pub fn figure(&self) -> Figure {
        Figure { unit: self.ours.price.unit, amounts: [self.stock.amount, self.ours.price.amount] }
    }
}

/// What a timed loop computes in each iteration.
#[derive(Clone, Copy)]
pub struct Sample<'a> {
    pub code: &'a Code<'a>,
    pub roots: &'a [Expr],
    pub shape: Shape,
}

impl Sample<'_> {
    pub fn at(self, shape: Shape) -> Self {
        Self { shape, ..self }
    }
}

/// The error is why the back end could not be asked.
pub type Priced<T> = Result<T, String>;

impl Pricer<'_> {
    /// The variant for code that has no choices to make.
    pub fn plain(&self) -> Variant {
        Variant::new(self.host, 0)
    }

    /// Tries each of `forms` with and without a limit on its vectors.
    pub fn cheapest(
        &mut self,
        forms: usize,
        time: impl Fn(&mut Self, Variant) -> Priced<Price>,
    ) -> Priced<Offer> {
        let mut best: Option<Offer> = None;
        for number in 0..2 * forms {
            let variant = Variant::new(self.host, number);
            let price = time(self, variant)?;
            best = best
                .filter(|best| best.price.amount <= price.amount)
                .or(Some(Offer { variant, price }));
        }
        Ok(best.expect("there is a form"))
    }

    /// The cheapest way to turn the registers of `mask` into the bits of one integer.
    pub fn bitmask(&mut self, sample: Sample, mask: Expr) -> Priced<Offer> {
        self.cheapest(1, |pricer, variant| {
            pricer.time_each(sample, variant, |step, copier| {
                copier.sink(step.native_bitmask(&step.values(mask)))
            })
        })
    }

    /// Times a loop that leaves if one of the conditions that `tests` makes holds, and is predicted
    /// not to.
    pub fn time_tests(
        &mut self,
        sample: Sample,
        tests: usize,
        test: impl for<'p> Fn(&Step<'_, 'p>, usize) -> Value<'p>,
    ) -> Priced<Price> {
        self.time_each(sample, self.plain(), |step, _| {
            let flow = &step.widener.flow;
            let (hit, miss) = (flow.label("", &step.position), flow.label("", &()));
            for number in 0..tests {
                flow.goto_if(test(step, number), Taken::SELDOM, &hit, &step.position);
            }
            flow.goto(&miss, &());
            flow.enter(&hit);
            flow.ret();
            flow.enter(&miss);
        })
    }

    /// The same for scalar code that tests each of `masks` in turn.
    pub fn scalar_tests(&mut self, sample: Sample, masks: &[Expr]) -> Priced<Price> {
        self.time_tests(sample.at(Shape::SCALAR), masks.len(), |step, number| {
            step.value(masks[number], 0)
        })
    }

    /// Times a loop that does `body` for each step.
    pub fn time_each(
        &mut self,
        sample: Sample,
        variant: Variant,
        body: impl for<'p> FnOnce(&Step<'_, 'p>, &Copier<'p>),
    ) -> Priced<Price> {
        self.time(sample, variant, |widener, copier, last| {
            let flow = &widener.flow;
            flow.repeat("", Taken::MOSTLY, &mut widener.position(0), |position| {
                copier.builder.append_to(flow.current_block());
                body(&widener.step(*position, sample.shape), copier);
                *position = flow.with(Binary::Add, *position, sample.shape.elements());
                flow.is(*position, Order::Le, last)
            })
        })
    }

    /// Times the loop that `build` makes, as for [`Self::compile`].
    pub fn time(
        &mut self,
        sample: Sample,
        variant: Variant,
        build: impl for<'p> FnOnce(&Widener<'_, 'p>, &Copier<'p>, Value<'p>),
    ) -> Priced<Price> {
        let cost = self.compile(sample, variant, build)?;
        let (amount, unit) = match cost.cycles() {
            Some(cycles) => (cycles, "cycles per element"),
            None => (cost.in_loops as f64, "instructions per element"),
        };
        Ok(Price { amount: amount / f64::from(sample.shape.elements()), unit })
    }

    /// Compiles the loop that `build` makes, which goes up to the position that it is given.
    pub fn compile(
        &mut self,
        Sample { code, roots, shape }: Sample,
        variant: Variant,
        build: impl for<'p> FnOnce(&Widener<'_, 'p>, &Copier<'p>, Value<'p>),
    ) -> Priced<Cost> {
        let scratch = self.prober.procedure(&[]);
        {
            let (copier, flow) = (Copier::new(&scratch), Flow::new(scratch.function()));
            let [entry, body] = ["", ""].map(|name| flow.label(name, &()));
            flow.enter(&entry);
            flow.goto(&body, &());
            copier.builder.insert_before(entry.block.terminator());
            let starts = code.arrays.iter().map(|_| copier.source(flow.pointer_ty())).collect();
            let choice = Choice { variant, length: Length::default() };
            let widener = Widener::new(code, starts, false, entry.block.terminator(), choice);
            for expr in code.exprs.closure(roots) {
                if matches!(code.exprs[expr].op, Op::Invariant(value) if !is_number(value)) {
                    widener.assume(expr, copier.source(flow.ty(code.exprs[expr].ty)));
                }
            }
            let last = copier.source(flow.ty(widener.index));
            widener.flow.enter(&body);
            build(&widener, &copier, last);
            widener.flow.ret();
        }
        let probe = self.prober.finish(scratch)?;
        let cost = Cost::of(self.prober.compile(&probe)?);
        self.trace.line(|| format!("step of {} x {}: {cost}", shape.registers, shape.lanes));
        Ok(cost)
    }
}

/// Whether `value` is a constant that belongs to no module, and so can stand in a probe.
fn is_number(value: Value) -> bool {
    value.is_constant() && value.ty().describe().bits() > 0 && value.operands().next().is_none()
}
