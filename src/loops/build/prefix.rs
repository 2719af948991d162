//! Puts vector code in front of a loop. The loop itself stays, with all its exits and results, and
//! starts from wherever the vector code stopped.
//!
//! ```text
//! preheader -> guard --too short, or arrays overlap--------------> original loop -> exits
//!                '--> vector code --iterations left---------------^                  ^
//!                          '--all iterations done-----------------------------------'
//! ```

use super::Choice;
use super::flow::{Flow, Label, State, Taken};
use super::widen::{Shape, Widener};
use crate::llvm::{BasicBlock, Instruction, Value};
use crate::loops::analyse::body::Body;
use crate::loops::analyse::eligible::{IS_VECTORIZED, UNROLL_COUNT, UNROLL_DISABLE, hint};
use crate::policy::MINOR_LOOP;
use crate::region::{Binary, Order};

/// How far vector code has got.
#[derive(Clone)]
pub struct Progress<'ir> {
    /// The elements that are done.
    pub position: Value<'ir>,
    /// What each of the body's results is after them.
    pub results: Vec<Value<'ir>>,
}

impl<'ir> State<'ir> for Progress<'ir> {
    fn slots(&mut self) -> Vec<&mut Value<'ir>> {
        [&mut self.position].into_iter().chain(&mut self.results).collect()
    }
}

/// What a phi of the latch's exit is when the loop ends there.
enum ExitValue<'ir> {
    Invariant(Value<'ir>),
    Result(usize),
    Affine(Value<'ir>, i64),
}

/// The way out through the latch, where vector code can take it too.
struct End<'ir> {
    exit: BasicBlock<'ir>,
    values: Vec<ExitValue<'ir>>,
    /// The iteration that takes it.
    last: Value<'ir>,
}

/// Vector code under construction. It is opened, given its guards, and then built.
pub struct Prefix<'a, 'ir> {
    pub widener: Widener<'a, 'ir>,
    /// The elements that vector code may take.
    pub total: Value<'ir>,
    /// Where invariants are computed, once the guards have passed.
    set_up: Label<'ir>,
    body: &'a Body<'ir>,
    vector: Label<'ir>,
    original: Label<'ir, Vec<Value<'ir>>>,
    /// The block from which the original loop is entered.
    preheader: BasicBlock<'ir>,
    /// With the elements after which it is taken.
    end: Option<(End<'ir>, Value<'ir>)>,
}

impl<'a, 'ir> Prefix<'a, 'ir> {
    /// The new blocks go at the end of the function. Building goes on in the guard.
    pub fn open(body: &'a Body<'ir>, backwards: bool, choice: Choice) -> Self {
        // ScalarEvolution is asked before the control flow changes.
        let Body { host, lp, .. } = *body;
        let exit = exit_values(body);
        let mut limits = Vec::from_iter(body.limits.iter().map(|&limit| host.expand(lp, limit)));
        let last = body.last.map(|last| host.expand(lp, last));
        limits.extend(last.filter(|_| exit.is_none()));
        let end = exit.zip(last).map(|((exit, values), last)| End { exit, values, last });
        let starts = body.origins.iter().map(|origin| host.expand(lp, origin.start)).collect();

        let entry = lp.preheader().expect("the loop has been prepared");
        let preheader = entry.terminator().split_block();
        let flow = Flow::new(host.function());
        let [guard, set_up, vector] = ["polarity.guard", "polarity.set.up", "polarity.vector"]
            .map(|name| flow.label(name, &()));
        entry.terminator().set_operand(0, guard.block.as_value());
        flow.locate_at(lp.header().terminator());
        flow.enter(&set_up);
        flow.goto(&vector, &());
        let choice = Choice {
            length: choice.length.times(body.elements_per_iteration.unsigned_abs() as u32),
            ..choice
        };
        let widener =
            Widener::new(&body.code, starts, backwards, set_up.block.terminator(), choice);
        let original = widener
            .flow
            .label("polarity.scalar", &Vec::from_iter(lp.header().phis().map(|phi| *phi)));

        widener.flow.enter(&guard);
        let elements = |count, more| elements(&widener, body, count, more);
        let end = end.map(|end| (elements(end.last, 1), end)).map(|(all, end)| (end, all));
        let bounds =
            limits.iter().map(|&limit| elements(limit, 0)).chain(end.as_ref().map(|end| end.1));
        let total = bounds.reduce(|a, b| widener.flow.binary(Binary::UMin, a, b));
        let total = total.expect("the loop has a bound");
        Self { widener, total, set_up, body, vector, original, preheader, end }
    }

    /// What `phi` is on entry to the loop.
    fn initial(&self, phi: Instruction<'ir>) -> Value<'ir> {
        phi.incoming_from(self.preheader).expect("it is a predecessor")
    }

    /// Leaves everything to the original loop unless there are `least` elements.
    pub fn require_length(&self, least: u32) {
        let is_short = self.widener.flow.is_constant(self.total, Order::Lt, least);
        self.fall_back_if(is_short, self.widener.length.is_below(least));
    }

    pub fn fall_back_if(&self, condition: Value<'ir>, taken: Taken) {
        let initials = self.body.lp.header().phis().map(|phi| self.initial(phi)).collect();
        self.widener.flow.goto_if(condition, taken, &self.original, &initials);
    }

    /// Has `work` make the vector code.
    pub fn build(&self, work: impl FnOnce(&mut Progress<'ir>)) {
        let flow = &self.widener.flow;
        flow.goto(&self.set_up, &());
        flow.enter(&self.vector);
        let results = self.body.results.iter().map(|result| self.initial(result.phi)).collect();
        let mut progress = Progress { position: self.widener.position(0), results };
        let resume = flow.label("polarity.resume", &progress);
        work(&mut progress);
        match &self.end {
            None => flow.goto(&resume, &progress),
            Some((end, all)) => {
                let has_more = flow.is(progress.position, Order::Ne, *all);
                flow.goto_if(has_more, self.widener.length.falls_back(), &resume, &progress);
                self.leave(end, &progress);
            }
        }
        self.resume(&flow.enter(&resume));
        if let Some(latch) = self.body.lp.latch() {
            latch.terminator().add_loop_hint(MINOR_LOOP);
        }
    }

    /// Tells LLVM that the original loop now gets too few iterations to vectorise or unroll.
    pub fn retire_original(&self) {
        let lp = self.body.lp;
        let unrolling = hint(lp, UNROLL_COUNT).is_none().then_some(UNROLL_DISABLE);
        for name in [IS_VECTORIZED].into_iter().chain(unrolling) {
            lp.latch().expect("the loop has been prepared").terminator().add_loop_hint(name);
        }
    }

    fn leave(&self, end: &End<'ir>, progress: &Progress<'ir>) {
        let flow = &self.widener.flow;
        for (phi, value) in end.exit.phis().zip(&end.values) {
            let value = match *value {
                ExitValue::Invariant(value) => value,
                ExitValue::Result(index) => progress.results[index],
                ExitValue::Affine(start, step) => flow.advance(start, step, end.last),
            };
            phi.add_incoming(value, flow.current_block());
        }
        flow.jump(end.exit);
    }

    /// Starts the original loop after the elements that are done.
    fn resume(&self, progress: &Progress<'ir>) {
        let Self { widener, body, .. } = self;
        let (flow, elements) = (&widener.flow, body.elements_per_iteration);
        let done = flow.with(Binary::LShr, progress.position, elements.trailing_zeros());
        let resumed = |phi: Instruction<'ir>| {
            if let Some(induction) = body.inductions.iter().find(|induction| induction.phi == phi) {
                flow.advance(self.initial(phi), induction.step, done)
            } else if let Some(carried) = body.carried.filter(|carried| carried.phi == phi) {
                let position = flow.with(Binary::Mul, done, elements.abs());
                widener.step(position, Shape::SCALAR).value(carried.value, 0)
            } else {
                let index = body.results.iter().position(|result| result.phi == phi);
                progress.results[index.expect("each phi has a role")]
            }
        };
        let phis = || body.lp.header().phis();
        flow.goto(&self.original, &phis().map(resumed).collect());
        for (phi, start) in phis().zip(flow.enter(&self.original)) {
            let index = phi.incoming_blocks().position(|from| from == self.preheader);
            phi.set_operand(index.expect("it is a predecessor"), start);
        }
        flow.jump(self.preheader);
    }
}

/// The exit of a latch that counts iterations, if vector code can compute all of its phis.
fn exit_values<'ir>(body: &Body<'ir>) -> Option<(BasicBlock<'ir>, Vec<ExitValue<'ir>>)> {
    let Body { host, lp, .. } = *body;
    let (blocks, latch) = (host.loop_blocks(lp), body.last.and(lp.latch())?);
    let value = |phi: Instruction<'ir>| {
        let value = phi.incoming_from(latch)?;
        if value.as_instruction().is_none_or(|inst| !blocks.contains(&inst.block())) {
            return Some(ExitValue::Invariant(value));
        }
        let mut nexts = body.results.iter().map(|result| result.phi.incoming_from(latch));
        if let Some(index) = nexts.position(|next| next == Some(value)) {
            return Some(ExitValue::Result(index));
        }
        let affine = host.affine(lp, value).filter(|affine| affine.limit.is_none())?;
        Some(ExitValue::Affine(host.expand(lp, affine.start), affine.step))
    };
    let exit = latch.successors().find(|next| !blocks.contains(next))?;
    Some((exit, exit.phis().map(value).collect::<Option<_>>()?))
}

/// The elements in `count + more` iterations.
fn elements<'ir>(
    widener: &Widener<'_, 'ir>,
    body: &Body,
    count: Value<'ir>,
    more: i64,
) -> Value<'ir> {
    let Widener { flow, index, .. } = widener;
    let each = body.elements_per_iteration.abs();
    // A count is poison if the source leaves before it looks at its bound. One that does not fit is
    // cut down, to more than memory can hold.
    let wide = flow.resize(flow.freeze(count), count.ty().describe().bits().max(index.bits()));
    let most = ((u64::MAX >> (64 - index.bits())) / each as u64) as i64;
    let most = flow.resize(widener.position(most), wide.ty().describe().bits());
    let count = flow.resize(flow.binary(Binary::UMin, wide, most), index.bits());
    flow.with(Binary::Mul, flow.with(Binary::Add, count, more), each)
}
