//! Keeps a block's bits from one event to the next, so that finding an event takes a shift.
//!
//! The loop is copied. Each iteration of the copy starts at the gate, and each of its stores drops
//! the bits if it falls among the bytes that they stand for. The original is left as it was, for the
//! stretches in which events are dense.
//!
//! ```text
//! original --> gate --the bits have an event--------> advance --> copy of the loop --.
//!    ^          | ^  '--scan--sparse: keep its bits---^                              |
//!    '--dense---' '------------------------------------------------------------------'
//! ```

use super::entries::Entries;
use super::flow::{Label, Taken};
use super::route::Phis;
use super::site::{Site, enter_from};
use crate::llvm::{Instruction, Opcode, Twins, Value};
use crate::loops::analyse::scope::Scope;
use crate::region::{Binary, Order, Type};

pub struct Keeper<'a, 'ir> {
    site: &'a Site<'a, 'ir>,
    /// Variables: the events from an address on, and that address. Zero bits say nothing.
    bits: Value<'ir>,
    base: Value<'ir>,
    element_bytes: i64,
}

/// This has to come before the loop is changed in any other way.
pub fn copy_scope<'ir>(scope: &Scope<'ir>, entries: &Entries<'ir>) -> Twins<'ir> {
    let inner_entry = (entries.lp != entries.scope).then_some(entries.lp);
    Twins::of(&Vec::from_iter(scope.blocks.iter().copied().chain(inner_entry)))
}

impl<'a, 'ir> Keeper<'a, 'ir> {
    pub fn new(site: &'a Site<'a, 'ir>, element_bytes: i64) -> Self {
        let (flow, body) = (&site.flow, &site.route.host.body);
        let [bits, base] = [Type::int(64), site.index].map(|ty| body.variable(flow.ty(ty)));
        let keeper = Self { site, bits, base, element_bytes };
        flow.insert_before(site.from_loop.terminator());
        keeper.keep(flow.splat(site.index, 0), flow.splat(Type::int(64), 0));
        keeper
    }

    pub fn keep(&self, address: Value<'ir>, bits: Value<'ir>) {
        self.site.flow.store(address, self.base, 1);
        self.site.flow.store(bits, self.bits, 1);
    }

    /// Goes to `found` with the lanes before the next event, if the bits tell and there is `room`.
    pub fn recall(&self, address: Value<'ir>, room: Value<'ir>, found: &Label<'ir, Value<'ir>>) {
        let (flow, index) = (&self.site.flow, self.site.index);
        let miss = flow.label("polarity.miss", &());
        let bytes =
            flow.freeze(flow.binary(Binary::Sub, address, flow.load(flow.ty(index), self.base, 1)));
        // A distance that is not whole elements is rotated into a huge one.
        let places = flow.splat(index, self.element_bytes.ilog2().into());
        let ahead = flow.intrinsic("fshr", &[bytes, bytes, places]);
        flow.goto_if(flow.is_constant(ahead, Order::Ge, 64), Taken::SELDOM, &miss, &());
        let rest = flow.binary(
            Binary::LShr,
            flow.load(flow.ty(Type::int(64)), self.bits, 1),
            flow.resize(ahead, 64),
        );
        flow.goto_if(flow.is_constant(rest, Order::Eq, 0), Taken::SOMETIMES, &miss, &());
        let lanes = flow.resize(flow.count_zeros(rest, false), index.bits());
        flow.goto_if(flow.is(lanes, Order::Le, room), Taken::MOSTLY, found, &lanes);
        flow.goto(&miss, &());
        flow.enter(&miss);
    }

    /// Drops the bits if any of these bytes is among those that they stand for.
    pub fn watch(&self, pointer: Value<'ir>, bytes: Value<'ir>) {
        let (flow, index) = (&self.site.flow, self.site.index);
        let bytes = flow.resize(bytes, index.bits());
        let end = flow.binary(Binary::Add, flow.by_name("ptrtoint", &[pointer], index), bytes);
        let past_base = flow.binary(Binary::Sub, end, flow.load(flow.ty(index), self.base, 1));
        let is_among = flow.freeze(flow.is(
            past_base,
            Order::Lt,
            flow.with(Binary::Add, bytes, 64 * self.element_bytes),
        ));
        let bits = flow.load(flow.ty(Type::int(64)), self.bits, 1);
        flow.store(flow.select(is_among, flow.splat(Type::int(64), 0), bits), self.bits, 1);
    }

    /// The same for whatever `write` may change.
    pub fn watch_instruction(&self, write: Instruction<'ir>) {
        let flow = &self.site.flow;
        if write.opcode() == Opcode::LLVMStore
            && write.plain_alignment().is_some()
            && !write.accessed_type().describe().is_scalable()
        {
            let bytes = self.site.route.host.function().store_size(write.accessed_type());
            self.watch(write.accessed_pointer(), flow.splat(self.site.index, bytes));
        } else if write.is_memory_intrinsic() {
            self.watch(write.operand(0), write.operand(2));
        } else {
            flow.store(flow.splat(Type::int(64), 0), self.bits, 1);
        }
    }

    /// Goes on into the copy of the loop with `phis`, and has that come back to the gate.
    pub fn run_copy(&self, scope: &Scope<'ir>, twins: &Twins<'ir>, phis: &Phis<'ir>) {
        let (flow, header) = (&self.site.flow, twins.block(self.site.route.lp.header()));
        let from_gate = flow.current_block();
        let edge = header.split_edges(&header.predecessors());
        flow.jump(header);
        let next = Vec::from_iter(
            header.phis().map(|phi| phi.incoming_from(edge).expect("it is a predecessor")),
        );
        flow.divert(edge, header, &self.site.gate, &next);
        enter_from(header, edge, from_gate, phis);
        for &write in &scope.writes {
            let copy = twins.instruction(write);
            flow.insert_before(copy);
            flow.locate_at(copy);
            self.watch_instruction(copy);
        }
    }
}
