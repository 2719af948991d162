//! Packs the lanes that a mask chooses into a buffer on the stack, with no branch for each lane.
//!
//! Each store writes a whole vector, and the next one overwrites its spare lanes. That is why it
//! cannot go straight to the program's memory.

use super::flow::{Flow, Taken};
use super::widen::{Shape, broadcast};
use crate::llvm::Value;
use crate::policy::{FEW_BITS, WALK_UNROLL};
use crate::region::{Binary, Lanes, Order, Type};

/// The lanes that one entry of the table stands for.
pub const GROUP: u32 = 8;

/// The most lanes whose places are appended in a straight line.
pub const HALF: u32 = 32;

/// The type of a place within a chunk.
pub const PLACE: Type = Type::int(16);

#[derive(Clone, Copy)]
pub struct Packer<'a, 'ir> {
    pub flow: &'a Flow<'ir>,
    /// For each byte, the places of its set bits; and after all those, how many each has.
    pub table: Value<'ir>,
    pub buffer: Value<'ir>,
    /// The type of an entry in the buffer.
    pub ty: Type,
}

impl<'a, 'ir> Packer<'a, 'ir> {
    /// With room for so many `entries`, spare lanes included.
    pub fn new(flow: &'a Flow<'ir>, ty: Type, entries: u32) -> Self {
        let table = flow.constant_table("polarity.set.bits", || {
            let places =
                |byte: u8| (0..8).filter(move |bit| byte >> bit & 1 != 0).chain([0; 8]).take(8);
            (0..=255)
                .flat_map(places)
                .chain((0..=255u8).map(|byte| byte.count_ones() as u8))
                .collect()
        });
        Self { flow, table, buffer: flow.buffer(flow.ty(ty), entries), ty }
    }

    /// Appends the places of the set `bits`, counting from `first`.
    pub fn append_places(&self, bits: Value<'ir>, first: Value<'ir>, count: &mut Value<'ir>) {
        let (flow, shape) = (self.flow, Shape { lanes: GROUP, registers: 1 });
        let straight = |bits, first, count: &mut Value<'ir>| {
            self.append_groups(bits, count, |start, places| {
                let first = flow.with(Binary::Add, first, start);
                flow.binary(Binary::Add, flow.resize(places, PLACE.bits()), first)
            })
        };
        let first = broadcast(flow, flow.resize(first, PLACE.bits()), shape);
        if bits.ty().describe().bits() <= HALF {
            return straight(bits, first, count);
        }
        let mut state = ((bits, first), (flow.splat(Type::int(32), 2), *count));
        flow.repeat("pack.half", Taken::OFTEN, &mut state, |((bits, first), (halves, count))| {
            straight(flow.resize(*bits, HALF), *first, count);
            (*bits, *first) =
                (flow.with(Binary::LShr, *bits, HALF), flow.with(Binary::Add, *first, HALF));
            *halves = flow.with(Binary::Add, *halves, -1);
            flow.is_constant(*halves, Order::Ne, 0)
        });
        *count = state.1.1;
    }

    /// The same, by a shorter way if few bits are set.
    pub fn append_few_places(&self, bits: Value<'ir>, first: Value<'ir>, count: &mut Value<'ir>) {
        let flow = self.flow;
        let (set, done) = (flow.intrinsic("ctpop", &[bits]), flow.label("pack.done", count));
        let many = flow.label("pack.many", &());
        flow.goto_if(flow.is_constant(set, Order::Gt, FEW_BITS), Taken::OFTEN, &many, &());
        let mut left = bits;
        for entry in 0..FEW_BITS {
            let place = flow.intrinsic("cttz", &[left, flow.splat(Type::int(1), 0)]);
            let [place, first] = [place, first].map(|part| flow.resize(part, PLACE.bits()));
            let address = self.address(flow.with(Binary::Add, *count, entry));
            flow.store(flow.binary(Binary::Add, place, first), address, PLACE.bits() / 8);
            left = flow.binary(Binary::And, left, flow.with(Binary::Add, left, -1));
        }
        flow.goto(&done, &flow.advance(*count, 1, set));
        flow.enter(&many);
        self.append_places(bits, first, count);
        flow.goto(&done, count);
        *count = flow.enter(&done);
    }

    /// Appends what `packed` makes of each group's first lane and of the places of its set `bits`.
    pub fn append_groups(
        &self,
        bits: Value<'ir>,
        count: &mut Value<'ir>,
        packed: impl Fn(u32, Value<'ir>) -> Value<'ir>,
    ) {
        let (flow, index) = (self.flow, count.ty().describe().bits());
        let lanes = bits.ty().describe().bits();
        // Or else the back end would take each byte of a long bitmask out of its vectors, lane by lane.
        let word = |start| flow.conceal(flow.resize(flow.with(Binary::LShr, bits, start), index));
        let (words, size) = match lanes > HALF {
            true => (Vec::from_iter((0..lanes).step_by(index as usize).map(word)), index),
            false => (vec![bits], HALF),
        };
        for start in (0..lanes).step_by(GROUP as usize) {
            let byte = flow.with(Binary::LShr, words[(start / size) as usize], start % size);
            let byte = flow.resize(flow.resize(byte, 8), index);
            let places = flow.ty(Type::int(8).with_lanes(Lanes::Fixed(GROUP)));
            let places = flow.load(places, flow.advance(self.table, GROUP.into(), byte), 1);
            let more = flow.offset(self.table, flow.with(Binary::Add, byte, 256 * GROUP));
            self.append(packed(start, places), flow.load(flow.ty(Type::int(8)), more, 1), count);
        }
    }

    /// Appends the first `lanes` of `vector`.
    pub fn append(&self, vector: Value<'ir>, lanes: Value<'ir>, count: &mut Value<'ir>) {
        let flow = self.flow;
        flow.store(vector, self.address(*count), self.ty.bits() / 8);
        *count = flow.binary(Binary::Add, *count, flow.resize(lanes, count.ty().describe().bits()));
    }

    fn address(&self, entry: Value<'ir>) -> Value<'ir> {
        self.flow.advance(self.buffer, (self.ty.bits() / 8).into(), entry)
    }

    /// Reads `lanes` entries, from number `entry` on.
    pub fn read(&self, entry: Value<'ir>, lanes: u32) -> Value<'ir> {
        let ty = Shape { lanes, registers: 1 }.ty(self.ty);
        self.flow.load(self.flow.ty(ty), self.address(entry), self.ty.bits() / 8)
    }

    /// Gives `take` the first `count` entries with their numbers, in vectors of `lanes` while they last.
    pub fn drain(&self, count: Value<'ir>, lanes: u32, take: impl Fn(Value<'ir>, Value<'ir>)) {
        let flow = self.flow;
        let mut state = (flow.splat(count.ty().describe(), 0), ());
        let copies = if lanes == 1 { WALK_UNROLL } else { 1 };
        flow.steps(
            "pack.drain",
            Taken::MOSTLY,
            (count, lanes * copies),
            &mut state,
            |first, ()| {
                let entries = (0..copies).map(|copy| flow.with(Binary::Add, first, copy));
                entries.for_each(|entry| take(entry, self.read(entry, lanes)))
            },
        );
        flow.steps("pack.rest", Taken::OFTEN, (count, 1), &mut state, |entry, ()| {
            take(entry, self.read(entry, 1))
        });
    }
}
