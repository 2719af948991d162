//! Joins out-of-line vector code to a loop, which goes on running whatever that code leaves to it.
//!
//! ```text
//!    .-----------------------------------------------------------------------------.
//!    v                                                                             |
//! dispatch -> original loop --a stretch is over--> gate --> call --> advance --> resume
//!                  |                                '--a check fails--> back off --^
//!                exits
//! ```
//!
//! The original loop runs a *stretch* of iterations between two visits to the gate. Where its latch
//! has a bound, that is cut short and a stretch costs nothing. Otherwise it counts down. Each visit
//! that gains nothing makes the next stretch longer, which bounds the loss on any data.

use super::cut::Cut;
use super::entries::Entries;
use super::flow::{Flow, Label, Taken};
use super::indices::indices;
use super::route::{Phis, Route};
use super::scalar::Scalar;
use crate::llvm::{BasicBlock, Instruction, Loop, Value};
use crate::loops::analyse::path::{Bound, Check};
use crate::policy::{GATED_LOOP, PATIENCE, STRETCH_GROWTH};
use crate::region::{Binary, Order, Predicate, Type};

pub struct Site<'a, 'ir> {
    pub route: &'a Route<'ir>,
    pub flow: Flow<'ir>,
    pub gate: Label<'ir, Phis<'ir>>,
    pub index: Type,
    /// The block that goes to the gate from the original loop.
    pub from_loop: BasicBlock<'ir>,
    dispatch: Label<'ir, Phis<'ir>>,
    back_off: Label<'ir>,
    /// With the stretch to run.
    resume: Label<'ir, (Phis<'ir>, Value<'ir>)>,
    cut: Option<Cut<'ir>>,
    /// A variable: the bound as it is cut, or the iterations that are left.
    wake: Value<'ir>,
    /// A variable: the last stretch, if it was one of backing off.
    patience: Value<'ir>,
}

/// The stretch that follows a visit which could not skip.
#[derive(Clone, Copy)]
pub enum BackOff {
    /// The site has no memory of failures.
    Fixed(u32),
    /// It grows with each failure in a row.
    From(i64),
}

impl<'a, 'ir> Site<'a, 'ir> {
    /// The original loop runs `lead` iterations before it first comes to the gate.
    pub fn open(
        route: &'a Route<'ir>,
        entries: &Entries<'ir>,
        scope: Loop<'ir>,
        lead: u32,
    ) -> Self {
        let Route { host, lp, path, .. } = route;
        let (header, latch) = (lp.header(), *path.cycle.blocks.last().expect("it has a header"));
        let (flow, index) = (Flow::new(host.function()), Type::int(host.function().pointer_bits()));
        let from = |block| {
            Vec::from_iter(
                header.phis().map(|phi| phi.incoming_from(block).expect("it is a predecessor")),
            )
        };
        let (initial, zero) = (from(entries.lp), flow.splat(index, 0));
        let cut = entries.cut;
        let wake = host.body.variable(cut.as_ref().map_or(zero, Cut::end).ty());
        let [dispatch, gate] =
            ["polarity.dispatch", "polarity.gate"].map(|name| flow.label(name, &initial));
        let (back_off, from_loop) =
            (flow.label("polarity.back.off", &()), flow.label("polarity.stretch.over", &()).block);
        let resume = flow.label("polarity.resume", &(initial.clone(), zero));
        let patience = host.body.variable(zero.ty());
        let site = Self {
            route,
            flow,
            gate,
            index,
            from_loop,
            dispatch,
            back_off,
            resume,
            cut,
            wake,
            patience,
        };
        let flow = &site.flow;
        latch.terminator().add_loop_hint(GATED_LOOP);

        flow.insert_before(entries.scope.terminator());
        flow.locate_at(latch.terminator());
        flow.store(zero, patience, 1);
        site.set_wake(site.first_phis(entries, scope), flow.splat(index, lead.into()));
        flow.divert(entries.lp, header, &site.dispatch, &initial);
        enter_from(header, entries.lp, site.dispatch.block, &flow.enter(&site.dispatch));
        flow.jump(header);
        match &site.cut {
            Some(cut) => site.cut_bound(cut, latch, &from(latch)),
            None => site.count_down(latch),
        }
        site
    }

    /// What the phis are when `scope` is entered, as far as that is plain to see.
    fn first_phis(&self, entries: &Entries<'ir>, scope: Loop<'ir>) -> Vec<Option<Value<'ir>>> {
        let first = |phi: Instruction<'ir>| {
            let mut value = phi.incoming_from(entries.lp)?;
            if let Some(outer) = value.as_instruction().filter(|inst| {
                scope.header().phis().any(|phi| phi == *inst) && scope != self.route.lp
            }) {
                value = outer.incoming_from(entries.scope)?;
            }
            let is_later = scope != self.route.lp
                && value.as_instruction().is_some_and(|inst| inst.block() == entries.lp);
            (!scope.defines(value) && !is_later).then_some(value)
        };
        self.route.lp.header().phis().map(first).collect()
    }

    /// Has the original loop come to the gate after `stretch` iterations from `phis`.
    fn set_wake(&self, phis: Vec<Option<Value<'ir>>>, stretch: Value<'ir>) {
        let wake = self.cut.map_or(stretch, |cut| cut.wake(&self.flow, self.route, phis, stretch));
        self.flow.store(wake, self.wake, 1);
    }

    /// The latch tests the nearer bound, and a new block then makes the test that it used to.
    fn cut_bound(&self, cut: &Cut<'ir>, latch: BasicBlock<'ir>, next: &Phis<'ir>) {
        let (flow, branch, header) = (&self.flow, latch.terminator(), self.route.lp.header());
        let Bound { compare, side, outcome, .. } = cut.bound;
        let (condition, exit) = (
            branch.operand(0),
            latch.successors().find(|&next| next != header).expect("it leaves"),
        );
        flow.insert_before(branch);
        let goes_on = if cut.meets_wake { Predicate::NE } else { cut.is_short_of };
        let predicate = if outcome { goes_on } else { goes_on.inverse() };
        let mut nearer =
            flow.icmp(predicate, compare.operand(side), flow.load(cut.end().ty(), self.wake, 1));
        if let Some(joint) = condition.as_instruction().filter(|&inst| inst != compare) {
            let copy = flow.clone_of(joint);
            copy.set_operand(
                joint.operands().position(|part| part == *compare).expect("it is a part"),
                nearer,
            );
            nearer = *copy;
        }
        branch.set_operand(0, nearer);
        latch.redirect(exit, self.from_loop);
        exit.replace_incoming_block(latch, self.from_loop);

        flow.append_to(self.from_loop);
        let goes_on = if outcome { condition } else { flow.not(condition) };
        self.go_to_gate_if(goes_on, Taken::SOMETIMES, next);
        exit.replace_incoming_block(self.from_loop, flow.current_block());
        flow.jump(exit);
    }

    fn go_to_gate_if(&self, condition: Value<'ir>, taken: Taken, phis: &Phis<'ir>) {
        let (flow, rest) = (&self.flow, self.flow.label("", &()));
        flow.goto_if(flow.not(condition), !taken, &rest, &());
        let pass = |(&value, is_index)| if is_index { flow.conceal(value) } else { value };
        flow.goto(&self.gate, &phis.iter().zip(indices(self.route)).map(pass).collect());
        flow.enter(&rest);
    }

    fn count_down(&self, latch: BasicBlock<'ir>) {
        let (flow, header) = (&self.flow, self.route.lp.header());
        let edge = header.split_edges(&[latch]);
        let next = Vec::from_iter(
            header.phis().map(|phi| phi.incoming_from(edge).expect("it is a predecessor")),
        );
        edge.redirect(header, self.from_loop);
        flow.append_to(self.from_loop);
        let left = flow.with(Binary::Add, flow.load(flow.ty(self.index), self.wake, 1), -1);
        flow.store(left, self.wake, 1);
        self.go_to_gate_if(flow.is_constant(left, Order::Eq, 0), Taken::RARELY, &next);
        header.replace_incoming_block(edge, flow.current_block());
        flow.jump(header);
        let back_edge = flow.current_block().terminator();
        back_edge.copy_metadata(latch.terminator(), "llvm.loop");
        back_edge.add_loop_hint(GATED_LOOP);
    }

    /// Goes on building at the gate, past the route's checks. Returns the first iteration, and the
    /// most iterations that may be taken.
    pub fn pass_gate(&self) -> (Scalar<'_, 'ir>, Value<'ir>) {
        let (flow, Route { exprs, path, checks, .. }) = (&self.flow, self.route);
        let first = Scalar::new(
            flow,
            exprs,
            &path.cycle,
            path.cycle.next.iter().map(|next| next.0).zip(flow.enter(&self.gate)),
        );
        let mut room = None;
        for &check in &checks.list {
            match check {
                Check::Holds(test) => self.back_off_if(flow.not(flow.freeze(first.value(test)))),
                Check::Fetch(load) => _ = first.value(load),
                Check::HasRoom => room
                    .into_iter()
                    .for_each(|room| self.back_off_if(flow.is_constant(room, Order::Eq, 0))),
                Check::Limit(limit) => {
                    let limit = first.count(limit, self.index);
                    room = Some(room.map_or(limit, |room| flow.binary(Binary::UMin, room, limit)));
                }
            }
        }
        (first, room.unwrap_or(flow.splat(self.index, -1)))
    }

    pub fn back_off_if(&self, condition: Value<'ir>) {
        self.flow.goto_if(condition, Taken::SELDOM, &self.back_off, &());
    }

    /// The phis as they were at the gate.
    pub fn phis(&self) -> Phis<'ir> {
        self.gate.arguments()
    }

    /// Notes that a visit has gained.
    pub fn forgive(&self) {
        self.flow.store(self.flow.splat(self.index, 0), self.patience, 1);
    }

    /// Hands back to the original loop, for `stretch` iterations.
    pub fn resume(&self, phis: Phis<'ir>, stretch: Value<'ir>) {
        self.flow.goto(&self.resume, &(phis, stretch));
    }

    /// The same for the `least` iterations that run an event, or for more if visits keep failing to gain.
    pub fn resume_judged(&self, phis: Phis<'ir>, has_gained: Value<'ir>, least: i64) {
        let flow = &self.flow;
        let patience = flow.select(has_gained, flow.splat(self.index, 0), self.more_patience(1));
        flow.store(patience, self.patience, 1);
        self.resume(phis, flow.with(Binary::Add, patience, least));
    }

    fn more_patience(&self, least: i64) -> Value<'ir> {
        let flow = &self.flow;
        let longer = flow.with(
            Binary::Mul,
            flow.load(flow.ty(self.index), self.patience, 1),
            STRETCH_GROWTH,
        );
        flow.with(
            Binary::And,
            flow.with(Binary::Or, longer, least),
            (self.route.least_gain() * PATIENCE).next_power_of_two() - 1,
        )
    }

    /// Builds the ways back.
    pub fn close(&self, back_off: BackOff) {
        let flow = &self.flow;
        flow.enter(&self.back_off);
        let stretch = match back_off {
            BackOff::Fixed(stretch) => flow.splat(self.index, stretch.into()),
            BackOff::From(first) => self.more_patience(first),
        };
        flow.store(stretch, self.patience, 1);
        self.resume(self.phis(), stretch);

        let (phis, stretch) = flow.enter(&self.resume);
        self.set_wake(phis.iter().copied().map(Some).collect(), stretch);
        flow.goto(&self.dispatch, &phis);
        flow.current_block().terminator().add_loop_hint(GATED_LOOP);
    }
}

/// Has the phis of `header` take `values` from `new`, in place of what they took from `old`.
pub fn enter_from<'ir>(
    header: BasicBlock<'ir>,
    old: BasicBlock<'ir>,
    new: BasicBlock<'ir>,
    values: &[Value<'ir>],
) {
    for (phi, &value) in header.phis().zip(values) {
        phi.set_operand(
            phi.incoming_blocks().position(|from| from == old).expect("it is a predecessor"),
            value,
        );
    }
    header.replace_incoming_block(old, new);
}
