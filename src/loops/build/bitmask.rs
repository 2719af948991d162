//! Gathers the masks of a step's registers into the bits of one integer.

use super::widen::{Step, Widener};
use crate::llvm::{Builder, Value};
use crate::region::{Binary, Cast, Lanes, Order, Predicate, Type};

impl<'ir> Step<'_, 'ir> {
    /// An integer with the lane `lane(bit)` of `masks` in each of its bits.
    pub fn bitmask(&self, masks: &[Value<'ir>], lane: impl Fn(u32) -> u32) -> Value<'ir> {
        let Widener { flow, big_endian, .. } = self.widener;
        let masks = self
            .widener
            .max_vector_bits
            .map_or(masks.to_vec(), |register| self.pack(masks, register));
        let mut all = flow.tree(&masks, |a, b| shuffle(flow, a, b, (0..2 * lanes_of(a)).collect()));
        let size = lanes_of(all);
        // On a big-endian target a bitcast puts the first lane in the highest bit.
        let order =
            Vec::from_iter((0..size).map(|at| lane(if *big_endian { size - 1 - at } else { at })));
        // Some targets shuffle a mask lane by lane, and do better to move the bits of the integer.
        let is_swaps = (0..).zip(&order).all(|(at, &lane)| at ^ order[0] == lane);
        let swaps = if is_swaps && self.widener.max_vector_bits.is_some() { order[0] } else { 0 };
        if swaps == 0 && !order.is_sorted() {
            all = shuffle(flow, all, all.ty().poison(), order);
        }
        if let Some(lanes) = self.widener.longest_bitmask.filter(|&lanes| lanes < size) {
            // Joined by shifts, the parts would be folded back into one.
            let parts = flow.ty(Type::int(lanes).with_lanes(Lanes::Fixed(size / lanes))).poison();
            all = (0..size / lanes).fold(parts, |parts, index| {
                let part = shuffle(
                    flow,
                    all,
                    all.ty().poison(),
                    (index * lanes..(index + 1) * lanes).collect(),
                );
                flow.insert(
                    parts,
                    flow.cast(Cast::Bit, part, Type::int(lanes)),
                    flow.splat(Type::int(32), index.into()),
                )
            });
        }
        let swap = |bits: Value<'ir>, distance: u32| {
            let low =
                (0..size).filter(|bit| bit & distance == 0).fold(0i64, |low, bit| low | 1 << bit);
            let up = flow.with(Binary::Shl, flow.with(Binary::And, bits, low), distance);
            flow.binary(
                Binary::Or,
                up,
                flow.with(Binary::And, flow.with(Binary::LShr, bits, distance), low),
            )
        };
        let distances =
            (0..size.ilog2()).map(|power| 1 << power).filter(|distance| swaps & distance != 0);
        distances.fold(flow.cast(Cast::Bit, all, Type::int(size)), swap)
    }

    /// The same lanes in fewer registers, by halving their width.
    fn pack(&self, masks: &[Value<'ir>], register: u32) -> Vec<Value<'ir>> {
        let flow = &self.widener.flow;
        let mut ty = self.shape.ty(Type::int(register / self.shape.lanes));
        if masks.len() == 1 || ty.bits() == 8 {
            return masks.to_vec();
        }
        let mut all = Vec::from_iter(masks.iter().map(|&mask| flow.cast(Cast::SExt, mask, ty)));
        while all.len() > 1 && ty.bits() > 8 {
            let lanes = 2 * lanes_of(all[0]);
            ty = Type::int(ty.bits() / 2).with_lanes(Lanes::Fixed(lanes));
            let halve = |pair: &[Value]| {
                let [a, b] = [pair[0], pair[1]].map(|half| flow.cast(Cast::Bit, half, ty));
                shuffle(flow, a, b, (0..lanes).map(|lane| 2 * lane).collect())
            };
            all = all.chunks(2).map(halve).collect();
        }
        all.into_iter()
            .map(|lanes| flow.icmp(Predicate::new(Order::Lt, true), lanes, flow.splat(ty, 0)))
            .collect()
    }

    /// A bitmask in whichever order takes no shuffle. It has the first lane highest if big-endian.
    pub fn native_bitmask(&self, masks: &[Value<'ir>]) -> Value<'ir> {
        let size = self.shape.lanes * masks.len() as u32;
        self.bitmask(masks, |bit| if self.widener.big_endian { size - 1 - bit } else { bit })
    }
}

pub fn lanes_of(vector: Value) -> u32 {
    vector.ty().describe().fixed_lanes().expect("it is a vector")
}

fn shuffle<'ir>(builder: &Builder<'ir>, a: Value, b: Value, order: Vec<u32>) -> Value<'ir> {
    let ty = Type::int(32).with_lanes(Lanes::Fixed(order.len() as u32));
    builder.shuffle(
        a,
        b,
        builder.constant(ty, &order.into_iter().map(|lane| Some(lane.into())).collect()),
    )
}
