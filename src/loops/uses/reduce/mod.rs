//! Loops that fold their masks into scalars: counts and flags, one or several.

mod count;
mod flag;

pub use count::RULE as COUNT;
pub use flag::RULE as FLAG;

use super::{Recognised, Use, check_unrolling, growth};
use crate::llvm::Host;
use crate::loops::analyse::body::{Body, Recurrence};
use crate::loops::analyse::lanes::{lanes, meets_bug};
use crate::loops::build::prefix::{Prefix, Progress};
use crate::loops::build::sweep::{Reduction, Steps, Tiers, Write, sweep};
use crate::loops::build::widen::{Shape, Widener};
use crate::loops::build::{Choice, Variant};
use crate::loops::expr::{Code, Expr};
use crate::loops::price::{Price, Priced, Pricer, Quote, Sample};
use crate::loops::refusal::{BUG, require};
use crate::policy::{LOOP_MARGIN, REGISTERS_PER_STEP, TAIL_LANES};
use std::fmt;

pub const OTHER_RESULT: &str = "it has a result that is not a count, a flag or a bitmap";

/// The ways to compute one result.
struct Forms {
    rule: &'static str,
    /// For the trace.
    summary: String,
    /// How many registers its main step takes.
    registers: u32,
    ours: Vec<Box<dyn Reduction>>,
    /// The one that LLVM's vectoriser would take, and the width of its lanes.
    stock: Box<dyn Reduction>,
    stock_bits: u32,
}

impl Forms {
    /// A tail may also keep masks as masks, as LLVM does for a flag. That leaves little to close.
    fn for_tails(&self) -> Vec<&dyn Reduction> {
        let stock = (self.stock_bits == 1).then_some(&self.stock);
        self.ours.iter().chain(stock).map(|form| &**form).collect()
    }
}

/// All of a loop's results.
pub struct Reductions(Vec<Forms>);

impl Reductions {
    /// `None` unless each result is a count or a flag.
    pub fn recognise(body: &mut Body) -> Option<Self> {
        let (exprs, elements) = (&mut body.code.exprs, body.elements_per_iteration);
        let forms = |&Recurrence { current, next, .. }: &_| {
            // A flag's steps overlap, and would see what a store has written.
            count::recognise(exprs, current, next, elements).or_else(|| {
                flag::recognise(exprs, current, next, elements)
                    .filter(|_| body.accesses.store.is_none())
            })
        };
        body.results.iter().map(forms).collect::<Option<_>>().map(Self)
    }

    pub fn rules(&self) -> impl Iterator<Item = &'static str> {
        self.0.iter().map(|forms| forms.rule)
    }

    /// What any of their forms reads.
    pub fn roots(&self) -> Vec<Expr> {
        self.0.iter().flat_map(|forms| &forms.ours).flat_map(|form| form.roots()).collect()
    }

    /// The main steps and the others, each with the forms that `variant` picks.
    pub fn steps<'a, 'ir>(
        &'a self,
        widener: &'a Widener<'a, 'ir>,
        variant: Variant,
        write: Option<&'a dyn Write>,
    ) -> [Steps<'a, 'ir>; 2] {
        [self.main(variant), self.tail(variant.tail_form)].map(|reductions| Steps {
            widener,
            reductions,
            write,
        })
    }

    fn main(&self, variant: Variant) -> Vec<&dyn Reduction> {
        self.0.iter().map(|forms| &*forms.ours[variant.form % forms.ours.len()]).collect()
    }

    fn tail(&self, form: usize) -> Vec<&dyn Reduction> {
        self.0.iter().map(Forms::for_tails).map(|forms| forms[form % forms.len()]).collect()
    }
}

impl fmt::Display for Reductions {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|forms| writeln!(f, "{}", forms.summary))
    }
}

struct Reduce<'ir> {
    body: Body<'ir>,
    reductions: Reductions,
    tiers: Tiers,
}

pub fn recognise<'ir>(body: &mut Body<'ir>) -> Recognised<'ir> {
    let Some(reductions) = Reductions::recognise(body) else { return Ok(None) };
    let registers =
        reductions.0.iter().map(|forms| forms.registers).min().ok_or("it has no result")?;
    body.check_loads()?;
    check_unrolling(body.lp)?;
    let exprs = &body.code.exprs;
    let lanes = lanes(body.host, exprs, &reductions.roots())?;
    // A flag joins the masks of several registers by `or`.
    let mut flags = reductions.0.iter().filter(|forms| forms.rule == FLAG);
    require(!flags.any(|forms| meets_bug(body.host, exprs, &forms.stock.roots(), lanes, 2)), BUG)?;
    let tiers = Tiers {
        main: Shape { lanes, registers },
        tail: Some(Shape { lanes, registers: if lanes <= TAIL_LANES / 2 { 2 } else { 1 } }),
        small: (lanes > TAIL_LANES).then(|| Shape::of(TAIL_LANES, lanes)),
    };
    body.check_length(TAIL_LANES.into())?;
    Ok(Some(Box::new(Reduce { body: body.clone(), reductions, tiers })))
}

impl Use for Reduce<'_> {
    fn rules(&self) -> Vec<&'static str> {
        self.reductions.rules().collect()
    }

    fn code(&self) -> &Code<'_> {
        &self.body.code
    }

    fn growth(&self) -> usize {
        growth(&self.body.code.exprs, &self.reductions.roots(), self.tiers)
    }

    /// A carried value is only an element once an iteration has run.
    fn peeling(&self) -> Option<u32> {
        Some(self.body.carried.is_some().into())
    }

    fn price(&self, pricer: &mut Pricer) -> Priced<Quote> {
        let (all, roots) = (&self.reductions.0, self.reductions.roots());
        let sample = Sample { code: &self.body.code, roots: &roots, shape: self.tiers.main };
        let stock = all.iter().map(|forms| &*forms.stock).collect();
        let stock =
            time(pricer, sample.at(self.stock_shape(pricer.host, &roots)), pricer.plain(), stock)?;
        let forms = all.iter().map(|forms| forms.ours.len()).max().unwrap_or(1);
        let mut ours = pricer.cheapest(forms, |pricer, variant| {
            time(pricer, sample, variant, self.reductions.main(variant))
        })?;
        if let Some(tail) =
            self.tiers.tail.filter(|_| ours.price.amount * LOOP_MARGIN <= stock.amount)
        {
            ours.variant.tail_form = self.shortest_tail(pricer, sample.at(tail), ours.variant)?;
        }
        Ok(Quote { stock, ours })
    }

    fn build(&self, choice: Choice) {
        let prefix = Prefix::open(&self.body, self.body.elements_per_iteration < 0, choice);
        prefix.require_length(TAIL_LANES);
        let steps = self.reductions.steps(&prefix.widener, choice.variant, None);
        prefix.build(|progress| sweep(steps, self.tiers, prefix.total, progress));
        prefix.retire_original();
    }
}

impl Reduce<'_> {
    /// The vectoriser fills a register with the loop's widest value, and interleaves a few.
    fn stock_shape(&self, host: &Host, roots: &[Expr]) -> Shape {
        let compared = self.body.code.exprs.widest(roots);
        let widest =
            self.reductions.0.iter().map(|forms| forms.stock_bits).fold(compared, u32::max);
        let lanes = (self.tiers.main.lanes * compared / widest.next_power_of_two()).max(1);
        Shape { lanes, registers: host.interleave_factor(lanes).clamp(1, REGISTERS_PER_STEP) }
    }

    /// In a tail, closing the partial results costs as much as the steps do, so length decides.
    fn shortest_tail(
        &self,
        pricer: &mut Pricer,
        sample: Sample,
        variant: Variant,
    ) -> Priced<usize> {
        let forms =
            self.reductions.0.iter().map(|forms| forms.for_tails().len()).max().unwrap_or(1);
        let mut lengths = Vec::new();
        for form in 0..forms {
            let cost = pricer.compile(sample, variant, |widener, copier, total| {
                let flow = &widener.flow;
                copier.builder.append_to(flow.current_block());
                let results = self.body.results.iter().map(|result| copier.source(result.phi.ty()));
                let mut progress =
                    Progress { position: widener.position(0), results: results.collect() };
                let steps = Steps { widener, reductions: self.reductions.tail(form), write: None };
                steps.finish(sample.shape, total, &mut progress);
                copier.builder.append_to(flow.current_block());
                copier.sink(progress.position);
                progress.results.into_iter().for_each(|result| copier.sink(result));
            })?;
            lengths.push((cost.instructions + cost.in_loops, form));
        }
        Ok(lengths.into_iter().min().expect("there is a form").1)
    }
}

fn time(
    pricer: &mut Pricer,
    sample: Sample,
    variant: Variant,
    reductions: Vec<&dyn Reduction>,
) -> Priced<Price> {
    pricer.time(sample, variant, |widener, copier, last| {
        let steps = Steps { widener, reductions, write: None };
        let partials = steps.accumulate(sample.shape, last, false, &mut widener.position(0));
        copier.builder.append_to(widener.flow.current_block());
        partials.concat().into_iter().for_each(|partial| copier.sink(partial));
    })
}

impl fmt::Display for Reduce<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let stock = self.reductions.0.iter().flat_map(|forms| forms.stock.roots());
        write!(f, "{}{}", self.reductions, self.body.code.exprs.listing(&Vec::from_iter(stock)))
    }
}
