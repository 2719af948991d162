//! Finds the first event among some lanes. This is the one place that reads ahead of the source.
//!
//! ```text
//! round:  end = min(lanes, where each load leaves the granule that lane i is in),
//!         or far beyond that once blocks are aligned to granules
//! wide:   test several registers at a time, until one has an event
//! block:  test a block from i, or one that steps back to finish at `end`; an event gives its index
//! ```
//!
//! [`Cramped`] has the ways to deal with an `end` that leaves no room for a block.
//!
//! A round may read what it does because:
//!
//! - All lanes before `i` are quiet and `i` is within the loop's bounds, so the source performs each
//!   load of lane `i`. A lazy load is the exception: the caller vouches for it in the first lane, and
//!   there is no second round.
//! - A granule is readable as a whole, and no block reaches past the bound, or into a granule before
//!   the lanes ahead of that are known to be quiet.
//! - A block that steps back covers lanes that are done, or else stays in its one load's granule.
//! - The pointers are concealed, so that no optimiser can find these loads to be out of bounds.

use super::Variant;
use super::flow::{Label, State, Taken};
use super::outline::Routine;
use super::scalar::Scalar;
use super::widen::{Shape, Step, Widener};
use crate::llvm::Value;
use crate::loops::analyse::path::{Geometry, Kernel};
use crate::loops::expr::{Access, Expr};
use crate::policy::{DENSE_GAP, LEAST_PERIODIC, ROOMY_GRANULE};
use crate::region::{Binary, Order, Predicate, Type};

/// A whole number of granules' lanes. It keeps `end` positive in a scan that has no bound.
const LONGEST_ROUND: i64 = 1 << 24;

#[derive(Clone)]
pub struct Scan<'ir> {
    pub kernel: Kernel<'ir>,
    pub events: Expr,
    /// Masks whose lanes are counted on the way.
    pub counted: Vec<Expr>,
    pub geometry: Geometry,
    pub granule: i64,
    pub block: Shape,
    /// For when there are too few lanes for `block`.
    pub narrow: Option<Shape>,
    pub wide: Option<Shape>,
    pub gives_bits: bool,
}

/// What a scan does if its first granule ends before a block would.
#[derive(PartialEq)]
enum Cramped {
    /// It tries a narrower block, and else leaves the lanes to the original loop.
    GiveUp,
    /// It takes a block that starts before the first lane, which is still in its one load's granule.
    StepBack,
    /// It goes on lane by lane, until a block can step back over lanes that are done.
    TakeOne,
}

/// How far a scan has got.
#[derive(Clone)]
pub struct Run<'ir> {
    /// The lanes that are quiet.
    pub length: Value<'ir>,
    pub counts: Vec<Value<'ir>>,
    /// If it gives bits: the events in the rest of the block, from the first. Zero if they are too
    /// dense or too regular for vector code to gain.
    pub bits: Option<Value<'ir>>,
}

impl<'ir> State<'ir> for Run<'ir> {
    fn slots(&mut self) -> Vec<&mut Value<'ir>> {
        [&mut self.length].into_iter().chain(&mut self.counts).chain(&mut self.bits).collect()
    }
}

impl<'ir> Scan<'ir> {
    pub fn roots(&self) -> Vec<Expr> {
        [&[self.events], &self.counted[..]].concat()
    }

    /// The fewest lanes that it takes in vectors.
    pub fn least(&self) -> u32 {
        self.narrow.unwrap_or(self.block).elements()
    }

    /// Whether each block after the first round lies in one granule, so that later rounds can be long.
    fn is_aligned(&self) -> bool {
        self.cramped(&self.loads()) == Cramped::StepBack
    }

    /// How many rounds it starts for each block, on a long run.
    pub fn rounds_per_block(&self) -> f64 {
        let bytes: i64 = self.loads().iter().map(|load| load.1).sum();
        let granules = (bytes * i64::from(self.block.elements())) as f64 / self.granule as f64;
        if self.is_aligned() { 0.0 } else { granules }
    }

    /// See [`Kernel::share_sets`].
    pub fn shared(&self, looks_up: bool) -> Self {
        let (mut kernel, mut roots) = (self.kernel.clone(), self.roots());
        kernel.share_sets(&mut roots, looks_up);
        Self { kernel, events: roots.remove(0), counted: roots, ..*self }
    }

    pub fn call(&self, at: &Scalar<'_, 'ir>, lanes: Value<'ir>, variant: Variant) -> Run<'ir> {
        let mut run =
            self.nothing(at.flow.splat(lanes.ty().describe(), 0), at.flow.splat(Type::int(64), 0));
        let routine = Routine {
            name: "scan",
            kernel: &self.kernel,
            roots: &self.roots(),
            key: format!(
                "{:?}",
                (
                    self.geometry.has_lazy_load,
                    self.geometry.padding,
                    self.block,
                    self.narrow,
                    self.wide,
                    self.gives_bits
                )
            ),
            variant,
            backwards: self.geometry.backwards,
            writes: false,
            operands: &[lanes],
            results: &Vec::from_iter(run.slots().into_iter().map(|slot| slot.ty())),
        };
        let results = routine.call(at, |mut widener, operands| {
            widener.starts =
                widener.starts.iter().map(|&start| widener.flow.conceal(start)).collect();
            self.define(&widener, operands[0])
        });
        run.slots().into_iter().zip(results).for_each(|(slot, result)| *slot = result);
        run
    }

    fn nothing(&self, zero: Value<'ir>, no_bits: Value<'ir>) -> Run<'ir> {
        Run {
            length: zero,
            counts: vec![zero; self.counted.len()],
            bits: self.gives_bits.then_some(no_bits),
        }
    }

    /// What each lane loads, with its size. A record counts as one load.
    fn loads(&self) -> Vec<(Access, i64)> {
        let mut loads = self.kernel.code.exprs.loads(&self.roots());
        for (access, bytes) in &mut loads {
            let fields = self.kernel.code.arrays[access.array].fields;
            (access.offset, *bytes) =
                (if fields > 1 { 0 } else { access.offset }, *bytes * i64::from(fields));
        }
        loads.sort_by_key(|load| (load.0.array, load.0.offset));
        loads.dedup();
        loads
    }

    fn define(&self, widener: &Widener<'_, 'ir>, lanes: Value<'ir>) {
        let (flow, loads) = (&widener.flow, self.loads());
        let start = self.nothing(widener.position(0), flow.splat(Type::int(64), 0));
        let [round, done] = ["scan.round", "scan.done"].map(|name| flow.label(name, &start));
        if self.cramped(&loads) != Cramped::GiveUp {
            flow.goto_if(
                flow.is_constant(lanes, Order::Lt, self.least()),
                Taken::SELDOM,
                &done,
                &start,
            );
        }
        if self.geometry.padding > 0 {
            for &(access, bytes) in &loads {
                let address = flow.by_name(
                    "ptrtoint",
                    &[widener.step(start.length, Shape::SCALAR).address(access, bytes, 0)],
                    widener.index,
                );
                let first_field = flow.with(Binary::Add, address, self.geometry.padding);
                let is_apart = flow.is_constant(
                    flow.binary(Binary::Xor, address, first_field),
                    Order::Ge,
                    self.granule,
                );
                flow.goto_if(is_apart, Taken::SELDOM, &done, &start);
            }
        }
        flow.goto(&round, &start);

        let mut run = flow.enter(&round);
        let first = widener.step(run.length, Shape::SCALAR);
        let in_granules = loads.iter().map(|&load| lanes_after(&first, load, self.granule));
        let mut in_granules =
            in_granules.reduce(|a, b| flow.binary(Binary::UMin, a, b)).expect("it loads");
        if self.is_aligned() {
            let is_first = flow.is_constant(run.length, Order::Eq, 0);
            in_granules = flow.select(is_first, in_granules, widener.position(LONGEST_ROUND - 1));
        }
        let end = flow.with(Binary::Add, flow.binary(Binary::Add, run.length, in_granules), 1);
        let end = flow.binary(Binary::UMin, end, lanes);
        let next_round = flow.label("scan.next", &run);
        let is_cramped = flow.is_constant(end, Order::Lt, self.block.elements());
        match self.cramped(&loads) {
            Cramped::GiveUp => {
                let roomy = flow.label("", &());
                flow.goto_if(flow.not(is_cramped), Taken::MOSTLY, &roomy, &());
                if let Some(shape) = self.narrow {
                    flow.goto_if(
                        flow.is_constant(end, Order::Lt, self.least()),
                        Taken::SELDOM,
                        &done,
                        &run,
                    );
                    let mut run = run.clone();
                    self.blocks(widener, shape, end, &mut run, &done);
                    flow.goto(&next_round, &run);
                } else {
                    flow.goto(&done, &run);
                }
                flow.enter(&roomy);
            }
            Cramped::StepBack => {}
            Cramped::TakeOne => self.take_one_if(is_cramped, &first, &run, [&next_round, &done]),
        }
        // An aligned step may not span two granules, but one that only asks for any event is still the lighter.
        let aligned = (self.is_aligned() && self.counted.is_empty()).then_some(self.block);
        if let Some(shape) = self.wide.or(aligned) {
            self.wide_loop(widener, shape, end, &mut run, &next_round);
        }
        self.blocks(widener, self.block, end, &mut run, &done);
        flow.goto(&next_round, &run);

        let run = flow.enter(&next_round);
        if !self.geometry.has_lazy_load {
            flow.go_back_if(flow.is(run.length, Order::Ne, lanes), Taken::SELDOM, &round, &run);
        }
        flow.goto(&done, &run);
        flow.return_all(&Vec::from_iter(flow.enter(&done).slots().into_iter().map(|slot| *slot)));
    }

    fn cramped(&self, loads: &[(Access, i64)]) -> Cramped {
        let is_aligned = |(access, bytes): (Access, i64)| {
            i64::from(self.kernel.code.arrays[access.array].alignment) >= bytes
        };
        match *loads {
            _ if self.granule >= ROOMY_GRANULE => Cramped::GiveUp,
            [load]
                if is_aligned(load)
                    && load.1 * i64::from(self.block.elements()) <= self.granule =>
            {
                Cramped::StepBack
            }
            _ => Cramped::TakeOne,
        }
    }

    fn take_one_if(
        &self,
        is_cramped: Value<'ir>,
        first: &Step<'_, 'ir>,
        run: &Run<'ir>,
        [next_round, done]: [&Label<'ir, Run<'ir>>; 2],
    ) {
        let Widener { flow, index, .. } = first.widener;
        let roomy = flow.label("", &());
        flow.goto_if(flow.not(is_cramped), Taken::MOSTLY, &roomy, &());
        flow.goto_if(flow.freeze(first.value(self.events, 0)), Taken::SELDOM, done, run);
        let mut next = Run { length: flow.with(Binary::Add, run.length, 1), ..run.clone() };
        for (count, &mask) in next.counts.iter_mut().zip(&self.counted) {
            *count = flow.binary(
                Binary::Add,
                *count,
                flow.resize(flow.freeze(first.value(mask, 0)), index.bits()),
            );
        }
        flow.goto(next_round, &next);
        flow.enter(&roomy);
    }

    /// Advances `run` to `end`, or goes to `done` at an event.
    fn blocks(
        &self,
        widener: &Widener<'_, 'ir>,
        shape: Shape,
        end: Value<'ir>,
        run: &mut Run<'ir>,
        done: &Label<'ir, Run<'ir>>,
    ) {
        let flow = &widener.flow;
        let last = flow.with(Binary::Sub, end, shape.elements());
        // Lanes that are done are quiet, and need no masking unless they are counted.
        let is_masked = !self.counted.is_empty() || self.is_aligned();
        let again = if shape == self.block { Taken::MOSTLY } else { Taken::OFTEN };
        flow.repeat("scan.block", again, run, |run| {
            // A branch keeps the usual load from waiting for `end`.
            let mut start = run.length;
            let fits = flow.icmp(Predicate::new(Order::Le, true), start, last);
            flow.unless(fits, !Taken::RARELY, &mut start, |start| *start = flow.conceal(last));
            let stepped_back = is_masked.then(|| flow.binary(Binary::Sub, run.length, start));
            self.block(&widener.step(start, shape), stepped_back, run, done);
            flow.is(run.length, Order::Lt, end)
        });
    }

    fn block(
        &self,
        step: &Step<'_, 'ir>,
        stepped_back: Option<Value<'ir>>,
        run: &mut Run<'ir>,
        done: &Label<'ir, Run<'ir>>,
    ) {
        let (Widener { flow, index, backwards, .. }, size) = (step.widener, step.shape.elements());
        let bits = |mask| {
            let lane = |bit| if *backwards { size - 1 - bit } else { bit };
            let bits = flow.resize(step.bitmask(&step.frozen(mask), lane), size.max(32));
            stepped_back.map_or(bits, |lanes| {
                flow.binary(Binary::LShr, bits, flow.resize(lanes, size.max(32)))
            })
        };
        let events = bits(self.events);
        for (count, &mask) in run.counts.iter_mut().zip(&self.counted) {
            let before_event =
                flow.binary(Binary::And, flow.with(Binary::Add, events, -1), flow.not(events));
            let more =
                flow.intrinsic("ctpop", &[flow.binary(Binary::And, bits(mask), before_event)]);
            *count = flow.binary(Binary::Add, *count, flow.resize(more, index.bits()));
        }
        let quiet = flow.label("scan.quiet", &());
        flow.goto_if(flow.is_constant(events, Order::Eq, 0), Taken::MOSTLY, &quiet, &());
        let before = flow.count_zeros(events, false);
        let first = if stepped_back.is_some() { run.length } else { step.position };
        let mut found = Run {
            length: flow.binary(Binary::Add, first, flow.resize(before, index.bits())),
            ..run.clone()
        };
        if self.gives_bits {
            let events = flow.binary(Binary::LShr, events, before);
            if step.shape == self.block {
                self.leave_if_dense(step.widener, events, done, &found);
            }
            found.bits = Some(flow.resize(events, 64));
        }
        flow.goto(done, &found);
        flow.enter(&quiet);
        run.length = flow.with(Binary::Add, step.position, size);
    }

    /// Where events are frequent, or come at a fixed distance that a branch predictor learns, the
    /// original loop is the faster.
    fn leave_if_dense(
        &self,
        widener: &Widener<'_, 'ir>,
        events: Value<'ir>,
        done: &Label<'ir, Run<'ir>>,
        run: &Run<'ir>,
    ) {
        let (flow, count) = (&widener.flow, widener.flow.intrinsic("ctpop", &[events]));
        flow.unless(
            flow.is_constant(count, Order::Lt, LEAST_PERIODIC),
            Taken::OFTEN,
            &mut (),
            |()| {
                let is_regular = flow.is_evenly_spaced(events);
                let is_dense =
                    flow.is_constant(count, Order::Gt, self.block.elements() / DENSE_GAP);
                flow.goto_if(
                    flow.binary(Binary::Or, is_regular, is_dense),
                    Taken::RARELY,
                    done,
                    run,
                );
            },
        );
    }

    /// Goes to `next_round` if all is quiet up to `end`. Otherwise it advances `run` to the step that has
    /// an event, for blocks to find the lane.
    fn wide_loop(
        &self,
        widener: &Widener<'_, 'ir>,
        shape: Shape,
        end: Value<'ir>,
        run: &mut Run<'ir>,
        next_round: &Label<'ir, Run<'ir>>,
    ) {
        let (flow, start) = (&widener.flow, run.length);
        let (last, rest) =
            (flow.with(Binary::Sub, end, shape.elements()), flow.label("scan.rest", &start));
        flow.goto_if(
            flow.icmp(Predicate::new(Order::Gt, true), start, last),
            Taken::SOMETIMES,
            &rest,
            &start,
        );
        // Loads that straddle cache lines would halve the speed, so the second step is aligned.
        let second = if self.is_aligned() {
            flow.with(Binary::Add, start, shape.elements())
        } else {
            let load @ (_, bytes) = self.loads()[0];
            let after = lanes_after(
                &widener.step(start, Shape::SCALAR),
                load,
                bytes * i64::from(shape.lanes),
            );
            flow.with(
                Binary::Add,
                flow.binary(Binary::Add, start, after),
                shape.elements() - shape.lanes + 1,
            )
        };
        let mut steps = (start, second);
        flow.repeat("scan.wide", Taken::MOSTLY, &mut steps, |(at, next)| {
            flow.goto_if(any(&widener.step(*at, shape), self.events), Taken::SELDOM, &rest, at);
            (*at, *next) = (*next, flow.add_nuw(*next, widener.position(shape.elements())));
            flow.is(*at, Order::Lt, last)
        });
        flow.goto_if(any(&widener.step(last, shape), self.events), Taken::SELDOM, &rest, &last);
        flow.goto(next_round, &Run { length: end, ..run.clone() });
        run.length = flow.enter(&rest);
    }
}

/// Whether `mask` holds in any lane of `step`.
pub fn any<'ir>(step: &Step<'_, 'ir>, mask: Expr) -> Value<'ir> {
    let flow = &step.widener.flow;
    let all = flow.tree(&step.frozen(mask), |a, b| flow.binary(Binary::Or, a, b));
    flow.is_constant(step.native_bitmask(&[all]), Order::Ne, 0)
}

/// At most how many more lanes a load can visit after that of `step`, before it leaves the aligned
/// block of `block` bytes that it has reached.
fn lanes_after<'ir>(
    step: &Step<'_, 'ir>,
    (access, bytes): (Access, i64),
    block: i64,
) -> Value<'ir> {
    let Widener { flow, index, backwards, .. } = step.widener;
    let address = flow.by_name("ptrtoint", &[step.address(access, bytes, 0)], *index);
    let to_edge = match backwards {
        true => address,
        false => flow.binary(Binary::Sub, step.widener.position(-bytes), address),
    };
    flow.with(
        Binary::LShr,
        flow.with(Binary::And, to_edge, block - 1),
        (bytes as u64).next_power_of_two().ilog2(),
    )
}
