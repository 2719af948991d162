//! Prices a loop's main step against a model of what LLVM would do with the same loop.

use super::expr::{Expr, Op};
use super::flow::{Flow, Taken};
use super::layout::{Layout, Variant};
use super::read::Code;
use super::recipe::{Recipe, Work};
use super::sweep::{Run, Sweep, Write};
use super::uses::Reduction;
use super::uses::pack::Word;
use super::uses::search::Search;
use super::widen::{Shape, Step, Widener};
use crate::cost::Cost;
use crate::diagnostics::{Figure, Trace};
use crate::llvm::{Host, Value};
use crate::policy::{LEAST_PACK, LOOP_MARGIN, REGISTERS_PER_STEP};
use crate::probe::{Copier, Prober};
use crate::region::{Binary, Order, Type};

pub struct Pricer<'a> {
    pub host: &'a Host,
    pub prober: Prober<'a>,
    pub trace: &'a Trace,
}

/// The price of one element, and its unit.
type Price = (f64, &'static str);

/// What a timed loop computes in each iteration.
#[derive(Clone, Copy)]
struct Task<'a> {
    code: &'a Code<'a>,
    roots: &'a [Expr],
    shape: Shape,
}

impl Task<'_> {
    fn at(self, shape: Shape) -> Self {
        Self { shape, ..self }
    }
}

impl Pricer<'_> {
    /// The cheapest variant of a recipe, and its price beside LLVM's.
    pub fn price(&mut self, recipe: &Recipe, layout: &Layout) -> Result<(Variant, Figure), String> {
        let masks = recipe.work.masks();
        let task = Task { code: &recipe.code, roots: &masks, shape: layout.tiers.main };
        let (stock, (variant, ours)) = match &recipe.work {
            Work::Search(search) => {
                let narrow = task.at(layout.tiers.narrowest());
                let variant = match narrow.shape.registers {
                    1 => Variant::new(self.host, 0),
                    _ => self.bitmask(narrow, search.mask)?.0,
                };
                (
                    self.search(task.at(Shape::SCALAR), search)?,
                    (variant, self.search(task, search)?),
                )
            }
            Work::Sweep(sweep @ Sweep { write: None, .. }) => {
                let stock = sweep.reductions.iter().map(|choices| &*choices.stock.0).collect();
                let stock =
                    self.reduce(task.at(stock_shape(self.host, sweep, task)), None, stock)?;
                let time = |pricer: &mut Self, variant: Variant| {
                    pricer.reduce(task, variant.confined_to, sweep.variant(variant.form))
                };
                let (mut variant, ours) = self.cheapest(2 * sweep.variants(), time)?;
                if ours.0 * LOOP_MARGIN <= stock.0
                    && let Some(tail) = layout.tiers.tail
                {
                    variant.tail_form =
                        self.shortest_tail(task.at(tail), variant, recipe, sweep)?;
                }
                (stock, (variant, ours))
            }
            // Where its branch is predicted, a conditional store costs little more than its test.
            Work::Sweep(Sweep { write: Some(Write::Conditional(store)), .. }) => {
                let test = Search { exits: vec![store.mask], mask: store.mask };
                (self.search(task.at(Shape::SCALAR), &test)?, self.bitmask(task, store.mask)?)
            }
            Work::Sweep(Sweep { write: Some(Write::Bitmap(bitmap)), .. }) => {
                return self.word(task.code, &bitmap.word, task.shape);
            }
            Work::Words { results, .. } => {
                let word = results.iter().flatten().next().expect("it has a mask");
                let task = task.at(Shape::of(word.size(), layout.lanes));
                let (variant, mut figure) = self.word(task.code, word, task.shape)?;
                if let Some(weighed) = self.by_weights(task, masks[0])? {
                    figure.amounts[0] = figure.amounts[0].min(weighed.0);
                }
                return Ok((variant, figure));
            }
        };
        Ok((variant, Figure { unit: ours.1, amounts: [stock.0, ours.0] }))
    }

    /// The price of gathering words, beside that of unrolled scalar code.
    pub fn word(
        &mut self,
        code: &Code,
        word: &Word,
        shape: Shape,
    ) -> Result<(Variant, Figure), String> {
        let mask = word.mask;
        let task = Task { code, roots: &[mask], shape };
        let stock = self.time_each(
            task.at(Shape { lanes: 1, registers: LEAST_PACK as u32 }),
            None,
            |step, copier| {
                let flow = &step.widener.flow;
                let bits = (0..)
                    .zip(step.values(mask))
                    .map(|(bit, lane)| flow.with(Binary::Shl, flow.resize(lane, 32), bit));
                copier.sink(flow.tree(&Vec::from_iter(bits), |a, b| flow.binary(Binary::Or, a, b)))
            },
        )?;
        let (variant, ours) = self.cheapest(2, |pricer, variant| {
            pricer
                .time_each(task, variant.confined_to, |step, copier| copier.sink(word.gather(step)))
        })?;
        Ok((variant, Figure { unit: ours.1, amounts: [stock.0, ours.0] }))
    }

    /// The vectoriser fills a word by giving each lane its bit. That is at its best where the lanes
    /// are as wide as the word, and is priced only there.
    fn by_weights(&mut self, task: Task, mask: Expr) -> Result<Option<Price>, String> {
        let bits = task.code.exprs.widest(&[mask]);
        let (ty, lanes) = (task.shape.ty(Type::int(bits)), task.shape.lanes);
        let time = || {
            self.time_each(task, None, |step, copier| {
                let flow = &step.widener.flow;
                let weigh = |(first, mask): (u32, _)| {
                    let weights = (first..first + lanes).map(|bit| Some(1i64 << bit)).collect();
                    flow.select(mask, flow.constant(ty, &weights), flow.splat(ty, 0))
                };
                let all =
                    Vec::from_iter((0..).step_by(lanes as usize).zip(step.values(mask)).map(weigh));
                copier.sink(
                    flow.reduce(Binary::Or, flow.tree(&all, |a, b| flow.binary(Binary::Or, a, b))),
                )
            })
        };
        (bits >= task.shape.elements()).then(time).transpose()
    }

    fn cheapest(
        &mut self,
        variants: usize,
        time: impl Fn(&mut Self, Variant) -> Result<Price, String>,
    ) -> Result<(Variant, Price), String> {
        let mut best: Option<(Variant, Price)> = None;
        for number in 0..variants {
            let variant = Variant::new(self.host, number);
            let price = time(self, variant)?;
            best = best.filter(|best| best.1.0 <= price.0).or(Some((variant, price)));
        }
        Ok(best.expect("there is a variant"))
    }

    /// In a tail, closing the partial results costs as much as the steps do.
    fn shortest_tail(
        &mut self,
        task: Task,
        variant: Variant,
        recipe: &Recipe,
        sweep: &Sweep,
    ) -> Result<usize, String> {
        let mut lengths = Vec::new();
        for number in 0..sweep.tail_variants() {
            let cost = self.compile(task, variant.confined_to, |widener, copier, total| {
                let flow = &widener.flow;
                copier.builder.append_to(flow.current_block());
                let scalars = recipe.results.iter().map(|phi| copier.source(phi.ty()));
                let mut state = Vec::from_iter([widener.position(0)].into_iter().chain(scalars));
                Run { widener, reductions: sweep.tail_variant(number), write: None }
                    .finish(task.shape, total, &mut state);
                copier.builder.append_to(flow.current_block());
                state.into_iter().for_each(|scalar| copier.sink(scalar));
            })?;
            lengths.push((cost.instructions + cost.in_loops, number));
        }
        Ok(lengths.into_iter().min().expect("there is a variant").1)
    }

    fn bitmask(&mut self, task: Task, mask: Expr) -> Result<(Variant, Price), String> {
        self.cheapest(2, |pricer, variant| {
            pricer.time_each(task, variant.confined_to, |step, copier| {
                copier.sink(step.native_bitmask(&step.values(mask)))
            })
        })
    }

    fn search(&mut self, task: Task, search: &Search) -> Result<Price, String> {
        self.time_each(task, None, |step, _| {
            let flow = &step.widener.flow;
            let (hit, miss) = (flow.label("", &[step.position]), flow.label("", &[]));
            match step.shape {
                Shape::SCALAR => search.test_one(step, &hit),
                _ => flow.goto_if(search.any(step), Taken::SELDOM, &hit, &[step.position]),
            }
            flow.goto(&miss, &[]);
            flow.enter(&hit);
            flow.ret();
            flow.enter(&miss);
        })
    }

    fn reduce(
        &mut self,
        task: Task,
        confined_to: Option<u32>,
        reductions: Vec<&dyn Reduction>,
    ) -> Result<Price, String> {
        self.time(task, confined_to, |widener, copier, last| {
            let run = Run { widener, reductions, write: None };
            let partials = run.accumulate(task.shape, last, false, &mut widener.position(0));
            copier.builder.append_to(widener.flow.current_block());
            partials.concat().into_iter().for_each(|partial| copier.sink(partial));
        })
    }

    /// Times a loop that does `body` for each step.
    fn time_each(
        &mut self,
        task: Task,
        confined_to: Option<u32>,
        body: impl for<'p> FnOnce(&Step<'_, 'p>, &Copier<'p>),
    ) -> Result<Price, String> {
        self.time(task, confined_to, |widener, copier, last| {
            let flow = &widener.flow;
            flow.repeat("", Taken::MOSTLY, &mut vec![widener.position(0)], |state| {
                copier.builder.append_to(flow.current_block());
                body(&widener.step(state[0], task.shape), copier);
                state[0] = flow.with(Binary::Add, state[0], task.shape.elements());
                flow.is(state[0], Order::Le, last)
            })
        })
    }

    fn time(
        &mut self,
        task: Task,
        confined_to: Option<u32>,
        build: impl for<'p> FnOnce(&Widener<'_, 'p>, &Copier<'p>, Value<'p>),
    ) -> Result<Price, String> {
        let cost = self.compile(task, confined_to, build)?;
        let (amount, unit) = match cost.cycles() {
            Some(cycles) => (cycles, "cycles per element"),
            None => (cost.in_loops as f64, "instructions per element"),
        };
        Ok((amount / f64::from(task.shape.elements()), unit))
    }

    /// Compiles the loop that `build` makes, which goes up to the position that it is given.
    fn compile(
        &mut self,
        Task { code, roots, shape }: Task,
        confined_to: Option<u32>,
        build: impl for<'p> FnOnce(&Widener<'_, 'p>, &Copier<'p>, Value<'p>),
    ) -> Result<Cost, String> {
        let scratch = self.prober.procedure(&[]);
        {
            let (copier, flow) = (Copier::new(&scratch), Flow::new(scratch.function()));
            let [entry, body] = ["", ""].map(|name| flow.label(name, &[]));
            flow.enter(&entry);
            flow.goto(&body, &[]);
            copier.builder.insert_before(entry.block.terminator());
            let starts = code.arrays.iter().map(|_| copier.source(flow.pointer_ty())).collect();
            let mut widener = Widener::new(code, starts, false, entry.block.terminator());
            widener.confined_to = confined_to;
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

/// The vectoriser fills a register with the loop's widest value, and interleaves a few.
fn stock_shape(host: &Host, sweep: &Sweep, task: Task) -> Shape {
    let own = task.code.exprs.widest(task.roots);
    let widest = sweep.reductions.iter().map(|choices| choices.stock.1).fold(own, u32::max);
    let lanes = (task.shape.lanes * own / widest.next_power_of_two()).max(1);
    Shape { lanes, registers: host.interleave_factor(lanes).clamp(1, REGISTERS_PER_STEP) }
}
