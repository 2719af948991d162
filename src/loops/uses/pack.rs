//! `word |= (a[i] > k) << i`: a loop that fills one word.
//!
//! Vector code takes a whole word's elements at once. A word that is not full is left to the
//! original loop, which LLVM may still vectorise.

use super::word::{self, Running, Word, unroll};
use super::{Recognised, Use, check_unrolling, growth};
use crate::loops::analyse::body::Body;
use crate::loops::analyse::lanes::lanes;
use crate::loops::build::Choice;
use crate::loops::build::prefix::Prefix;
use crate::loops::build::sweep::Tiers;
use crate::loops::build::widen::Shape;
use crate::loops::expr::{Bit, Bits, Code, Expr};
use crate::loops::price::{Price, Priced, Pricer, Quote, Sample};
use crate::policy::LARGEST_UNROLLING;
use crate::region::{Binary, Type};
use std::fmt;

/// What one of the loop's results is after the last iteration.
enum Final {
    Packed(Word),
    /// Such as the bit that moves through the word.
    Constant(Expr),
}

struct Pack<'ir> {
    body: Body<'ir>,
    elements: u32,
    results: Vec<Final>,
    lanes: u32,
}

pub fn recognise<'ir>(body: &mut Body<'ir>) -> Recognised<'ir> {
    let Some((trips, results)) = finals(body) else { return Ok(None) };
    body.check_loads()?;
    check_unrolling(body.lp)?;
    let elements = (trips * body.elements_per_iteration.abs()) as u32;
    let mut pack = Pack { body: body.clone(), elements, results, lanes: 0 };
    pack.lanes = lanes(body.host, &body.code.exprs, &pack.masks())?;
    Ok(Some(Box::new(pack)))
}

/// A loop that fills a word has as many iterations as it has bits, unless it is known to have fewer.
fn finals(body: &mut Body) -> Option<(i64, Vec<Final>)> {
    body.carried.is_none().then_some(())?;
    let (most, elements) = (body.most_iterations(), body.elements_per_iteration);
    let exprs = &mut body.code.exprs;
    let mut values = Vec::new();
    for result in &body.results {
        let start = result.phi.operands().find_map(|start| start.as_int())?;
        (result.phi.operands().count() == 2 && exprs.as_constant(result.next).is_none())
            .then_some(())?;
        let start = exprs.constant(exprs[result.current].ty, start);
        values.push(Running { current: result.current, start, next: result.next });
    }
    let width = values.iter().map(|value| exprs[value.current].ty.bits()).max()?;
    let trips = most.min(u64::from(width) / elements.unsigned_abs()) as i64;
    let size = exprs.closure(&Vec::from_iter(values.iter().map(|value| value.next))).len();
    (size * trips as usize * values.len() <= LARGEST_UNROLLING).then_some(())?;
    // Most loops that get here are hashes, whose first iteration already fills the word.
    let mut bits = Bits::default();
    for first in unroll(exprs, &values, 1, elements) {
        let unknown = bits.of(exprs, first).into_iter().filter(|bit| matches!(bit, Bit::Of(..)));
        (unknown.count() as i64 <= elements.abs()).then_some(())?;
    }
    let unrolled = unroll(exprs, &values, trips, elements);
    let result = |value| match exprs.as_constant(value) {
        Some(_) => Some(Final::Constant(value)),
        None => Word::recognise(exprs, &mut bits, value).map(Final::Packed),
    };
    Some((trips, unrolled.into_iter().map(result).collect::<Option<_>>()?))
}

impl Pack<'_> {
    fn words(&self) -> impl Iterator<Item = &Word> {
        self.results.iter().filter_map(|result| match result {
            Final::Packed(word) => Some(word),
            Final::Constant(_) => None,
        })
    }

    fn masks(&self) -> Vec<Expr> {
        self.words().map(|word| word.mask).collect()
    }
}

impl Use for Pack<'_> {
    fn rules(&self) -> Vec<&'static str> {
        vec![word::RULE]
    }

    fn code(&self) -> &Code<'_> {
        &self.body.code
    }

    fn growth(&self) -> usize {
        growth(
            &self.body.code.exprs,
            &self.masks(),
            Tiers::only(Shape::of(self.elements, self.lanes)),
        )
    }

    fn price(&self, pricer: &mut Pricer) -> Priced<Quote> {
        let (word, code) = (self.words().next().expect("it has a mask"), &self.body.code);
        let shape = Shape::of(word.size(), self.lanes);
        let mut quote = word.price(pricer, code, shape)?;
        // The vectoriser's form is at its best where a lane is as wide as the word.
        if code.exprs.widest(&[word.mask]) >= word.size() {
            let weighed =
                time_weights(pricer, Sample { code, roots: &self.masks(), shape }, word.mask)?;
            quote.stock.amount = quote.stock.amount.min(weighed.amount);
        }
        Ok(quote)
    }

    fn build(&self, choice: Choice) {
        let prefix = Prefix::open(&self.body, false, choice);
        let widener = &prefix.widener;
        prefix.require_length(self.elements);
        prefix.build(|progress| {
            progress.position = widener.position(self.elements);
            for (value, result) in progress.results.iter_mut().zip(&self.results) {
                *value = match result {
                    Final::Packed(word) => word.build(widener, self.lanes),
                    Final::Constant(constant) => widener.invariant(*constant, Shape::SCALAR),
                };
            }
        });
    }
}

/// The vectoriser fills a word by giving each lane its bit, and joining the lanes by `or`.
fn time_weights(pricer: &mut Pricer, sample: Sample, mask: Expr) -> Priced<Price> {
    let bits = sample.code.exprs.widest(&[mask]);
    let (ty, lanes) = (sample.shape.ty(Type::int(bits)), sample.shape.lanes);
    pricer.time_each(sample, pricer.plain(), |step, copier| {
        let flow = &step.widener.flow;
        let weigh = |(first, mask): (u32, _)| {
            let weights = (first..first + lanes).map(|bit| Some(1i64 << bit)).collect();
            flow.select(mask, flow.constant(ty, &weights), flow.splat(ty, 0))
        };
        let all = Vec::from_iter((0..).step_by(lanes as usize).zip(step.values(mask)).map(weigh));
        copier.sink(flow.reduce(Binary::Or, flow.tree(&all, |a, b| flow.binary(Binary::Or, a, b))))
    })
}

impl fmt::Display for Pack<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.words().try_for_each(|word| writeln!(f, "{word}"))?;
        f.write_str(&self.body.code.exprs.listing(&self.masks()))
    }
}
