//! Finds the last element that beats a threshold, where each one that does becomes the new threshold.
//!
//! One pass takes the extreme of the keys. If that beats the first threshold, another finds the key
//! that equals it: the first such if a tie loses, and else the last. A NaN never wins a compare, and
//! the two zeros tie, exactly as in the source.

use super::Spelling;
use super::Variant;
use super::flow::{Flow, Taken};
use super::outline::Routine;
use super::scalar::Scalar;
use super::widen::{Shape, Step, Widener, operate};
use crate::llvm::Value;
use crate::loops::analyse::path::Kernel;
use crate::loops::expr::{Expr, Op};
use crate::region::{Binary, Order, Predicate, Type};

/// How keys are ranked.
#[derive(Clone, Copy, Debug)]
pub struct Ranking {
    pub is_greatest: bool,
    pub ties_win: bool,
    /// `None` for floats.
    pub is_signed: Option<bool>,
}

impl Ranking {
    /// For a compare that holds if its first operand wins, and never holds for a NaN.
    pub fn of(op: Op) -> Option<Self> {
        let (is_greatest, ties_win, is_signed) = match op {
            Op::ICmp(Predicate { order, signed }) if !matches!(order, Order::Eq | Order::Ne) => (
                matches!(order, Order::Gt | Order::Ge),
                matches!(order, Order::Ge | Order::Le),
                Some(signed),
            ),
            Op::FCmp(outcomes @ 0b0010..=0b0101) => {
                (outcomes & 0b0010 != 0, outcomes & 1 != 0, None)
            }
            _ => return None,
        };
        Some(Self { is_greatest, ties_win, is_signed })
    }

    fn compare<'ir>(
        self,
        flow: &Flow<'ir>,
        order: Order,
        a: Value<'ir>,
        b: Value<'ir>,
    ) -> Value<'ir> {
        let op = match (self.is_signed, order) {
            (Some(_), Order::Eq) => Op::ICmp(Predicate::EQ),
            (Some(signed), _) => Op::ICmp(Predicate::new(order, signed)),
            (None, Order::Eq) => Op::FCmp(0b0001),
            (None, _) => Op::FCmp(if order == Order::Gt { 0b0010 } else { 0b0100 }),
        };
        operate(flow, op, Type::int(1), &[a, b], Spelling::Ranges)
    }

    fn beats<'ir>(self, flow: &Flow<'ir>, key: Value<'ir>, best: Value<'ir>) -> Value<'ir> {
        self.compare(flow, if self.is_greatest { Order::Gt } else { Order::Lt }, key, best)
    }

    fn better<'ir>(self, flow: &Flow<'ir>, key: Value<'ir>, best: Value<'ir>) -> Value<'ir> {
        flow.select(self.beats(flow, key, best), key, best)
    }
}

#[derive(Clone)]
pub struct Peak<'ir> {
    pub kernel: Kernel<'ir>,
    pub key: Expr,
    /// What it is at first.
    pub threshold: Expr,
    pub ranking: Ranking,
    /// Also the fewest elements that it may be given.
    pub shape: Shape,
}

impl<'ir> Peak<'ir> {
    /// Returns that element's position, or `elements` if there is none.
    pub fn call(&self, at: &Scalar<'_, 'ir>, elements: Value<'ir>, variant: Variant) -> Value<'ir> {
        let routine = Routine {
            name: "peak",
            kernel: &self.kernel,
            roots: &[self.key, self.threshold],
            key: format!("{:?}", (self.ranking, self.shape)),
            variant,
            backwards: false,
            writes: false,
            operands: &[elements],
            results: &[elements.ty()],
        };
        routine.call(at, |widener, operands| self.define(&widener, operands[0]))[0]
    }

    /// Lets the keys of `step` into `bests`, which has a vector for each register.
    pub fn raise<'p>(&self, step: &Step<'_, 'p>, bests: &mut [Value<'p>]) {
        for (best, key) in bests.iter_mut().zip(step.frozen(self.key)) {
            *best = self.ranking.better(&step.widener.flow, key, *best);
        }
    }

    fn define(&self, widener: &Widener<'_, 'ir>, elements: Value<'ir>) {
        let (flow, shape, ranking) = (&widener.flow, self.shape, self.ranking);
        let (last, done) = (
            flow.with(Binary::Sub, elements, shape.elements()),
            flow.label("peak.done", &elements),
        );
        let threshold = widener.invariant(self.threshold, shape);
        let mut state = (widener.position(0), vec![threshold; shape.registers as usize]);
        // The last step comes first, as it may overlap another.
        self.raise(&widener.step(last, shape), &mut state.1);
        flow.repeat("peak.raise", Taken::MOSTLY, &mut state, |(position, bests)| {
            self.raise(&widener.step(*position, shape), bests);
            *position = flow.add_nuw(*position, widener.position(shape.elements()));
            flow.is(*position, Order::Lt, last)
        });
        let mut best = flow.tree(&state.1, |a, b| ranking.better(flow, a, b));
        for distance in (0..shape.lanes.ilog2()).rev().map(|power| 1 << power) {
            let order = (0..shape.lanes).map(|lane| Some((lane ^ distance).into())).collect();
            let swapped = flow.shuffle(
                best,
                best.ty().poison(),
                flow.constant(shape.ty(Type::int(32)), &order),
            );
            best = ranking.better(flow, swapped, best);
        }
        if !ranking.ties_win {
            let [best, threshold] =
                [best, threshold].map(|all| flow.extract(all, widener.position(0)));
            flow.goto_if(
                flow.not(ranking.beats(flow, best, threshold)),
                Taken::OFTEN,
                &done,
                &elements,
            );
        }

        let found =
            flow.label("peak.found", &(elements, flow.splat(Type::int(shape.elements()), 0)));
        flow.repeat("peak.find", Taken::MOSTLY, &mut widener.position(0), |passed| {
            let own = flow.binary(Binary::UMin, *passed, last);
            let step = widener.step(
                if ranking.ties_win { flow.binary(Binary::Sub, last, own) } else { own },
                shape,
            );
            let is_best = |key| ranking.compare(flow, Order::Eq, key, best);
            let masks = Vec::from_iter(step.frozen(self.key).into_iter().map(is_best));
            let (any, rest) =
                (flow.tree(&masks, |a, b| flow.binary(Binary::Or, a, b)), flow.label("", &()));
            flow.goto_if(
                flow.is_constant(step.native_bitmask(&[any]), Order::Eq, 0),
                Taken::MOSTLY,
                &rest,
                &(),
            );
            flow.goto(&found, &(step.position, step.bitmask(&masks, |bit| bit)));
            flow.enter(&rest);
            *passed = flow.add_nuw(*passed, widener.position(shape.elements()));
            flow.is(own, Order::Ne, last)
        });
        flow.goto(&done, &elements);

        let (position, bits) = flow.enter(&found);
        let zeros = flow.resize(flow.count_zeros(bits, ranking.ties_win), widener.index.bits());
        let lane = if ranking.ties_win {
            flow.with(Binary::Xor, zeros, shape.elements() - 1)
        } else {
            zeros
        };
        flow.goto(&done, &flow.binary(Binary::Add, position, lane));
        flow.return_all(&[flow.enter(&done)]);
    }
}
