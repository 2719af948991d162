//! Times sample loops on the target's back end. Each use of a mask says what to put in them.

use super::build::flow::{Flow, Length, Taken};
use super::build::pack::Packer;
use super::build::widen::{Shape, Step, Widener};
use super::build::{Choice, Spelling, Variant};
use super::expr::{Access, Array, Code, Expr, Op};
use crate::cost::Cost;
use crate::diagnostics::{Figure, Trace};
use crate::llvm::{Host, Value};
use crate::policy::{NATIVE_LOOKUP, WALK_UNROLL};
use crate::probe::{Copier, Prober};
use crate::region::{Binary, Order, Type};

pub struct Pricer<'a> {
    pub host: &'a Host,
    pub prober: Prober<'a>,
    pub trace: &'a Trace,
    /// For [`Variant::looks_up`].
    looks_up: bool,
}

/// What one element costs.
#[derive(Clone, Copy)]
pub struct Price {
    pub amount: f64,
    unit: &'static str,
}

impl Price {
    pub fn times(self, factor: f64) -> Self {
        Self { amount: self.amount * factor, ..self }
    }

    pub fn plus(self, other: Self) -> Self {
        Self { amount: self.amount + other.amount, ..self }
    }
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
    pub fn figure(&self, premise: Option<&'static str>) -> Figure {
        Figure {
            unit: self.ours.price.unit,
            amounts: [self.stock.amount, self.ours.price.amount],
            premise,
        }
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

impl<'a> Pricer<'a> {
    /// For samples of `code`. If it may have use for a lookup, the back end is asked whether it has one.
    pub fn new(host: &'a Host, prober: Prober<'a>, trace: &'a Trace, code: &Code) -> Priced<Self> {
        let mut pricer = Self { host, prober, trace, looks_up: false };
        if code.exprs.has_sets() {
            let mut code =
                Code { arrays: vec![Array { alignment: 1, fields: 1 }], ..Code::default() };
            let byte =
                code.exprs.intern(Op::Load(Access { array: 0, offset: 0 }), Type::int(8), &[]);
            let nibble = code.exprs.with(Binary::And, byte, 15);
            let shape = Shape { lanes: (host.preferred_vector_width() / 8).min(64), registers: 1 };
            let sample = Sample { code: &code, roots: &[], shape };
            let cost = pricer.compile(sample, pricer.plain(), |widener, copier, position| {
                let flow = &widener.flow;
                copier.builder.append_to(flow.current_block());
                let table = copier.source(flow.ty(Shape { lanes: 16, ..shape }.ty(Type::int(8))));
                copier.sink(flow.permute(table, widener.step(position, shape).value(nibble, 0)))
            })?;
            pricer.looks_up = cost.instructions <= NATIVE_LOOKUP;
        }
        Ok(pricer)
    }

    /// The variant for code that has no choices to make.
    pub fn plain(&self) -> Variant {
        self.variant(0)
    }

    fn variant(&self, number: usize) -> Variant {
        Variant { looks_up: self.looks_up, ..Variant::new(self.host, number) }
    }

    /// Tries each of `forms` with and without a limit on its vectors.
    pub fn cheapest(
        &mut self,
        forms: usize,
        time: impl Fn(&mut Self, Variant) -> Priced<Price>,
    ) -> Priced<Offer> {
        let mut best: Option<Offer> = None;
        for number in 0..2 * forms {
            let variant = self.variant(number);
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

    /// Times scalar code that stores `value`, less the loop around it.
    pub fn scalar_stores(&mut self, sample: Sample, value: Expr) -> Priced<Price> {
        let shape = Shape { lanes: 1, registers: WALK_UNROLL };
        self.time_each(sample.at(shape), self.plain(), |step, copier| {
            step.values(value).into_iter().for_each(|value| copier.sink(value))
        })
    }

    /// Times a loop in which `pack` appends each step's entries, of type `ty`, to a count of them.
    pub fn time_packing(
        &mut self,
        sample: Sample,
        variant: Variant,
        ty: Type,
        pack: impl for<'p> FnOnce(&Step<'_, 'p>, &Packer<'_, 'p>, &mut Value<'p>),
    ) -> Priced<Price> {
        self.time(sample, variant, |widener, copier, last| {
            let flow = &widener.flow;
            let [table, buffer] = [(); 2].map(|()| copier.source(flow.pointer_ty()));
            let mut state = (widener.position(0), widener.position(0));
            flow.steps(
                "",
                Taken::MOSTLY,
                (last, sample.shape.elements()),
                &mut state,
                |position, count| {
                    pack(
                        &widener.step(position, sample.shape),
                        &Packer { flow, table, buffer, ty },
                        count,
                    )
                },
            )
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
            let mut widener = Widener::new(code, starts, false, entry.block.terminator(), choice);
            for expr in code.exprs.closure(roots) {
                if matches!(code.exprs[expr].op, Op::Invariant(value) if !value.is_number())
                    || matches!(code.exprs[expr].op, Op::Argument(_))
                {
                    widener.assume(expr, copier.source(flow.ty(code.exprs[expr].ty)));
                }
            }
            if shape.lanes == 1 && code.exprs.has_sets() {
                widener.spelling = Spelling::Table(copier.source(flow.pointer_ty()));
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
