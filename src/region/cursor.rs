//! Builds a run of nodes at one place, working out their types.

use super::{Binary, Cast, Constant, Id, Lanes, Op, Order, Predicate, Region, Site, Type};

/// Adds nodes just after one instruction.
pub struct Cursor<'a> {
    pub region: &'a mut Region,
    pub anchor: Id,
}

impl Region {
    pub fn at(&mut self, anchor: Id) -> Cursor<'_> {
        Cursor { region: self, anchor }
    }
}

impl Cursor<'_> {
    /// A cursor just after `id` if that is an instruction, and otherwise where this one is.
    pub fn beside(&mut self, id: Id) -> Cursor<'_> {
        let is_instruction = self.region[id].site.and(self.region[id].block).is_some();
        self.region.at(if is_instruction { id } else { self.anchor })
    }

    pub fn site(&self) -> Site {
        self.region[self.anchor].site.expect("the anchor has a site")
    }

    pub fn ty(&self, id: Id) -> Type {
        self.region[id].ty
    }

    /// The lanes of a fixed vector.
    pub fn lanes(&self, vector: Id) -> u32 {
        self.ty(vector).fixed_lanes().expect("it is a fixed vector")
    }

    pub fn add(&mut self, op: Op, ty: Type, args: &[Id]) -> Id {
        self.region.add_at(self.anchor, op, ty, args)
    }

    /// Makes the anchor stand for `value`, which must refine it.
    pub fn replace_with(&mut self, value: Id) {
        self.region.define(self.anchor, Op::Copy, &[value]);
    }

    /// The same for a `number` of any width, which equals the anchor if both are unsigned. The
    /// anchor's extensions take it directly, as a back end would not see that cutting it is idle.
    pub fn replace_with_number(&mut self, number: Id) {
        self.replace_extensions(Cast::ZExt, number);
        let resized = self.resize(number, self.ty(self.anchor).bits());
        self.replace_with(resized);
    }

    /// Redefines each `extension` of the anchor from `wide`, which is one at some width.
    pub fn replace_extensions(&mut self, extension: Cast, wide: Id) {
        let region = &mut *self.region;
        let is_extension = |&id: &Id| region[id].member && region[id].op == Op::Cast(extension);
        for id in Vec::from_iter(region.users(self.anchor).filter(is_extension)) {
            let resized = region.add_resized(id, wide, region[id].ty.bits(), extension);
            region.define(id, Op::Copy, &[resized]);
        }
    }

    /// A constant of the type of `like`, with `value` in each lane.
    pub fn splat(&mut self, like: Id, value: i64) -> Id {
        self.region.add_splat(self.ty(like), value)
    }

    pub fn binary(&mut self, kind: Binary, a: Id, b: Id) -> Id {
        self.add(kind.into(), self.ty(a), &[a, b])
    }

    /// `a` and a constant, with no node for a shift by zero.
    pub fn binary_with(&mut self, kind: Binary, a: Id, value: i64) -> Id {
        if matches!(kind, Binary::Shl | Binary::LShr) && value == 0 {
            return a;
        }
        let b = self.splat(a, value);
        self.binary(kind, a, b)
    }

    pub fn not(&mut self, id: Id) -> Id {
        self.add(Op::Not, self.ty(id), &[id])
    }

    pub fn compare_with(&mut self, predicate: Predicate, a: Id, value: i64) -> Id {
        let b = self.splat(a, value);
        self.add(Op::icmp(predicate), self.ty(a).with_bits(1), &[a, b])
    }

    pub fn is_negative(&mut self, id: Id) -> Id {
        self.compare_with(Predicate::new(Order::Lt, true), id, 0)
    }

    /// `id` at another lane width, cut short or filled with zeros.
    pub fn resize(&mut self, id: Id, bits: u32) -> Id {
        self.region.add_resized(self.anchor, id, bits, Cast::ZExt)
    }

    /// The bits of `id` in lanes that are `bits` wide, or as a scalar if they fill no more than one.
    pub fn regroup(&mut self, id: Id, bits: u32) -> Id {
        let total = self.ty(id).bits() * self.ty(id).fixed_lanes().unwrap_or(1);
        let ty = match total / bits {
            0 | 1 => Type::int(total),
            lanes => Type::int(bits).with_lanes(Lanes::Fixed(lanes)),
        };
        if ty == self.ty(id) { id } else { self.add(Op::Cast(Cast::Bit), ty, &[id]) }
    }

    /// A scalar is its own reduction.
    pub fn reduce(&mut self, kind: Binary, id: Id) -> Id {
        let ty = self.ty(id);
        if ty.is_vector() { self.add(Op::Reduce(kind), Type::int(ty.bits()), &[id]) } else { id }
    }

    /// A scalar is its own first lane.
    pub fn extract(&mut self, id: Id, lane: u32) -> Id {
        let ty = self.ty(id);
        if !ty.is_vector() {
            return id;
        }
        let index = self.region.add_splat(Type::int(32), lane.into());
        self.add(Op::Extract, Type::int(ty.bits()), &[id, index])
    }

    /// The lanes of one or two `sources` that `order` names.
    pub fn shuffle(&mut self, sources: &[Id], order: impl Iterator<Item = u32>) -> Id {
        let order: Vec<_> = order.map(|lane| Some(lane.into())).collect();
        let ty = self.ty(sources[0]).with_lanes(Lanes::Fixed(order.len() as u32));
        self.add(Op::Shuffle(order.into_iter().collect()), ty, sources)
    }

    /// All the lanes of `parts`, which are of one type and a power of two in number.
    pub fn concatenate(&mut self, parts: &[Id]) -> Id {
        if let [only] = *parts {
            return only;
        }
        let (low, high) = parts.split_at(parts.len() / 2);
        let halves = [self.concatenate(low), self.concatenate(high)];
        self.shuffle(&halves, 0..2 * self.lanes(halves[0]))
    }

    /// A vector with the scalar `id` in each of its `lanes`.
    pub fn broadcast(&mut self, id: Id, lanes: u32) -> Id {
        let ty = self.ty(id).with_lanes(Lanes::Fixed(lanes));
        let poison = self.region.add_constant(ty, Constant::from_iter([None]));
        let first = self.region.add_splat(Type::int(32), 0);
        let inserted = self.add(Op::Insert, ty, &[poison, id, first]);
        self.shuffle(&[inserted], (0..lanes).map(|_| 0))
    }
}
