//! `n += a[i] > k`, with a counter of any width.
//!
//! The vectoriser widens each mask to the counter's width. Here masks are added up at the width of
//! the compare, and the sums are widened before a lane can overflow; or their bits are counted.

use super::Forms;
use crate::llvm::Value;
use crate::loops::build::bitmask::lanes_of;
use crate::loops::build::sweep::Reduction;
use crate::loops::build::widen::{Shape, Step, Widener};
use crate::loops::expr::{Bits, Expr, Exprs, Op};
use crate::policy::{MATCH_FUEL, REGISTERS_PER_STEP};
use crate::region::{Binary, Cast, Lanes, Type};

pub const RULE: &str = "loops-count";

/// A mask, and what each of its true lanes adds.
type Term = (Expr, i64);

/// Reads `next` as `counter` plus terms.
pub fn recognise(
    exprs: &mut Exprs,
    counter: Expr,
    next: Expr,
    elements_per_iteration: i64,
) -> Option<Forms> {
    let mut finder = TermFinder { exprs, bits: Bits::default(), counter, fuel: MATCH_FUEL };
    let mut terms = finder.increase(next)?;
    if elements_per_iteration.abs() > 1 {
        terms.sort_by_key(|&(mask, _)| {
            exprs.position(mask).map(|position| position * elements_per_iteration)
        });
        let masks = exprs
            .reroll(&Vec::from_iter(terms.iter().map(|term| term.0)), elements_per_iteration)?;
        terms
            .iter()
            .enumerate()
            .all(|(index, term)| term.1 == terms[index % masks.len()].1)
            .then_some(())?;
        terms.truncate(masks.len());
    }
    let masks = Vec::from_iter(terms.iter().map(|term| term.0));
    (1..=REGISTERS_PER_STEP as usize).contains(&terms.len()).then_some(())?;
    let (narrow, wide) = (exprs.widest(&masks), exprs[counter].ty.bits());
    let in_lanes = |bits| Box::new(InLanes { terms: terms.clone(), bits, counter_bits: wide });
    Some(Forms {
        rule: RULE,
        summary: terms
            .iter()
            .fold("count".into(), |text, (mask, weight)| format!("{text} + {weight} if {mask}")),
        registers: REGISTERS_PER_STEP,
        ours: vec![in_lanes(narrow), Box::new(InBits { terms: terms.clone() })],
        stock: in_lanes(wide.max(8)),
        stock_bits: wide,
    })
}

struct TermFinder<'a, 'ir> {
    exprs: &'a mut Exprs<'ir>,
    bits: Bits,
    counter: Expr,
    /// Both arms of a select are followed, so a chain of them would take exponential time.
    fuel: usize,
}

impl TermFinder<'_, '_> {
    /// The terms by which `sum` exceeds the counter.
    fn increase(&mut self, sum: Expr) -> Option<Vec<Term>> {
        self.fuel = self.fuel.checked_sub(1)?;
        let node = self.exprs[sum].clone();
        match (node.op, &node.args[..]) {
            _ if sum == self.counter => Some(Vec::new()),
            (Op::Binary(kind @ (Binary::Add | Binary::Sub)), &[a, b]) => {
                let (rest, added) =
                    if kind == Binary::Add && self.exprs[b].recurs { (b, a) } else { (a, b) };
                let sign = if kind == Binary::Add { 1 } else { -1 };
                let added = self
                    .terms(added)?
                    .into_iter()
                    .map(|(mask, weight)| (mask, weight.wrapping_mul(sign)));
                Some(self.increase(rest)?.into_iter().chain(added).collect())
            }
            (Op::Select, &[condition, x, y]) if !self.exprs[condition].recurs => {
                let (x, y) = (self.increase(x)?, self.increase(y)?);
                Some(self.either(condition, x, y))
            }
            _ => None,
        }
    }

    /// The terms of `condition ? x : y`.
    fn either(&mut self, condition: Expr, x: Vec<Term>, y: Vec<Term>) -> Vec<Term> {
        let shared = x.iter().zip(&y).take_while(|(a, b)| a == b).count();
        let mut terms = x[..shared].to_vec();
        for (guard, arm) in [(condition, x), (self.exprs.not(condition), y)] {
            terms.extend(
                arm[shared..].iter().map(|&(mask, weight)| (self.exprs.and(guard, mask), weight)),
            );
        }
        terms
    }

    fn terms(&mut self, added: Expr) -> Option<Vec<Term>> {
        self.fuel = self.fuel.checked_sub(1).filter(|_| !self.exprs[added].recurs)?;
        match (
            self.bits.as_flag(self.exprs, added),
            self.exprs[added].op,
            &self.exprs[added].args[..],
        ) {
            (Some(term), ..) => Some(vec![term]),
            (None, Op::Constant(0), _) => Some(Vec::new()),
            (None, Op::Binary(Binary::Add), &[a, b]) => {
                Some([self.terms(a)?, self.terms(b)?].concat())
            }
            (None, Op::Select, &[condition, x, y]) => {
                let (x, y) = (self.terms(x)?, self.terms(y)?);
                Some(self.either(condition, x, y))
            }
            (None, Op::Cast(Cast::ZExt), &[narrow]) => {
                let terms = self.terms(narrow)?;
                let most = terms
                    .iter()
                    .try_fold(0, |sum: u64, term| sum.checked_add(term.1.try_into().ok()?))?;
                (most >> self.exprs[narrow].ty.bits() == 0).then_some(terms)
            }
            _ => None,
        }
    }
}

/// `before` plus each term's weight times its count.
fn total<'ir>(
    widener: &Widener<'_, 'ir>,
    terms: &[Term],
    counts: impl Iterator<Item = Value<'ir>>,
    before: Value<'ir>,
) -> Value<'ir> {
    let flow = &widener.flow;
    terms.iter().zip(counts).fold(before, |sum, (&(_, weight), count)| {
        let count = flow.resize(count, sum.ty().describe().bits());
        flow.binary(Binary::Add, sum, flow.with(Binary::Mul, count, weight))
    })
}

struct InLanes {
    terms: Vec<Term>,
    bits: u32,
    counter_bits: u32,
}

impl InLanes {
    /// With several terms, a step's registers share sums, or there would be too few to go round.
    fn sums_per_term(&self, shape: Shape) -> usize {
        (shape.registers as usize).min(REGISTERS_PER_STEP as usize / self.terms.len())
    }

    /// The width at which lanes are added across.
    fn total_bits(&self) -> u32 {
        if self.bits < self.counter_bits { self.bits.max(32) } else { self.bits }
    }
}

impl Reduction for InLanes {
    fn roots(&self) -> Vec<Expr> {
        self.terms.iter().map(|term| term.0).collect()
    }

    fn open<'ir>(&self, widener: &Widener<'_, 'ir>, shape: Shape) -> Vec<Value<'ir>> {
        vec![
            widener.flow.splat(shape.ty(Type::int(self.bits)), 0);
            self.terms.len() * self.sums_per_term(shape)
        ]
    }

    fn step<'ir>(&self, step: &Step<'_, 'ir>, partials: &mut [Value<'ir>]) {
        let flow = &step.widener.flow;
        for (&(mask, _), sums) in
            self.terms.iter().zip(partials.chunks_mut(self.sums_per_term(step.shape)))
        {
            for (register, mask) in step.fresh(mask).into_iter().enumerate() {
                let sum = &mut sums[register % sums.len()];
                *sum = flow.binary(
                    Binary::Add,
                    *sum,
                    flow.cast(Cast::ZExt, mask, sum.ty().describe()),
                );
            }
        }
    }

    fn close<'ir>(
        &self,
        widener: &Widener<'_, 'ir>,
        shape: Shape,
        partials: &[Value<'ir>],
        before: Value<'ir>,
    ) -> Value<'ir> {
        let flow = &widener.flow;
        let counts = partials.chunks(self.sums_per_term(shape)).map(|sums| {
            let mut lanes = flow.tree(sums, |a, b| flow.binary(Binary::Add, a, b));
            // Adding neighbours doubles the width of the lanes within one register.
            while let bits = lanes.ty().describe().bits()
                && widener
                    .max_vector_bits
                    .is_some_and(|register| lanes_of(lanes) * self.total_bits() > register)
            {
                let pairs = flow.cast(
                    Cast::Bit,
                    lanes,
                    Type::int(2 * bits).with_lanes(Lanes::Fixed(lanes_of(lanes) / 2)),
                );
                let halves = [
                    flow.with(Binary::And, pairs, (1 << bits) - 1),
                    flow.with(Binary::LShr, pairs, bits),
                ];
                lanes = flow.binary(Binary::Add, halves[0], halves[1]);
            }
            flow.reduce(Binary::Add, flow.resize(lanes, self.total_bits()))
        });
        total(widener, &self.terms, counts, before)
    }

    /// Lanes as wide as the counter may wrap, as it does.
    fn capacity(&self, shape: Shape) -> Option<i64> {
        let most = |bits: u32| (1 << bits.min(31)) - 1;
        (self.bits < self.counter_bits).then(|| {
            (most(self.bits) / i64::from(shape.registers))
                .min(most(self.total_bits()) / i64::from(shape.elements()))
        })
    }
}

struct InBits {
    terms: Vec<Term>,
}

impl Reduction for InBits {
    fn roots(&self) -> Vec<Expr> {
        self.terms.iter().map(|term| term.0).collect()
    }

    fn open<'ir>(&self, widener: &Widener<'_, 'ir>, _: Shape) -> Vec<Value<'ir>> {
        vec![widener.position(0); self.terms.len()]
    }

    fn step<'ir>(&self, step: &Step<'_, 'ir>, partials: &mut [Value<'ir>]) {
        let Widener { flow, index, .. } = step.widener;
        for (&(mask, _), sum) in self.terms.iter().zip(partials) {
            for masks in step.fresh(mask).chunks((index.bits() / step.shape.lanes).max(1) as usize)
            {
                let count = flow.intrinsic("ctpop", &[step.native_bitmask(masks)]);
                *sum = flow.binary(Binary::Add, *sum, flow.resize(count, index.bits()));
            }
        }
    }

    fn close<'ir>(
        &self,
        widener: &Widener<'_, 'ir>,
        _: Shape,
        partials: &[Value<'ir>],
        before: Value<'ir>,
    ) -> Value<'ir> {
        total(widener, &self.terms, partials.iter().copied(), before)
    }
}
