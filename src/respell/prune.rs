//! Rules out moves that cannot pay, so that they cost no probe.

use super::price::Pricer;
use super::rules::{Conversion, Effect, Kind, Number, Rule};
use crate::region::{Binary, Cast, Id, Lanes, Node, Op, Order, Predicate, Region, Type};

/// What is known about one kind of node.
pub enum Pruning {
    /// The target does it as cheaply as anything. Only the opposite spelling could be better, and
    /// only if some consumer is not indifferent to which it gets.
    Native { polarity_matters: bool },
    /// It is a step between a mask and a number. If it is a compare, inverting it is tried from the
    /// mask's own compares.
    Converts { is_native: bool },
    /// It is part of a count whose masks are native and as wide as its sums, so that each takes one
    /// subtraction.
    NativeCount,
    /// With the other signedness it is native, and nothing that adds an operation can beat that.
    Signedness,
    /// Back ends adjust the strictness of a canonical compare with a splat themselves. Only on
    /// 64-bit lanes do some have no ordering at all.
    Any { is_canonical_splat: bool, is_widest: bool },
}

impl Pruning {
    pub fn new(region: &Region, kind: &Kind, pricer: &mut impl Pricer) -> Self {
        let members = || region.live().map(|id| &region[id]).filter(|node| node.member);
        let of_kind = region.ids().filter(|&id| Kind::of(region, id).as_ref() == Some(kind));
        let conversions = Vec::from_iter(of_kind.filter_map(|id| Conversion::of(region, id)));
        let reads_a_mask =
            |node: &Node| node.op == kind.op && region[node.args[0]].op == Op::Cast(Cast::Bit);
        let is_test = kind.op.is_compare() && !kind.ty.is_vector() && members().any(reads_a_mask);
        if is_test || !conversions.is_empty() {
            let is_native = conversions.into_iter().all(|it| converts_natively(it, pricer));
            return Self::Converts { is_native };
        }
        let is_count = matches!(kind.op, Op::Phi(_) | Op::Cast(Cast::ZExt)) && !kind.ty.is_mask();
        if is_count && counts_natively(region, pricer) {
            return Self::NativeCount;
        }
        if pricer.is_native(kind) {
            let is_all_ones =
                |id| region.constant(id).is_some_and(|bound| bound.as_splat() == Some(-1));
            let inverse = match kind.op {
                Op::ICmp { predicate, .. } => {
                    Some(Kind { op: Op::icmp(predicate.inverse()), ..*kind })
                }
                _ => None,
            };
            let is_tested = members().any(|node| node.op.is_compare() && !node.ty.is_vector());
            if is_tested && inverse.is_some_and(|inverse| pricer.is_native(&inverse)) {
                return Self::Native { polarity_matters: true };
            }
            let has_a_preference = |node: &Node| match node.op {
                // Each of these has a form that is, or may be, shorter the other way round.
                Op::Not | Op::Reduce(_) => !node.ty.is_vector() || node.op == Op::Not,
                Op::ICmp { .. } => is_all_ones(node.args[1]),
                Op::Select { .. } => {
                    node.ty.bits() != kind.operand.bits()
                        || node.args.iter().any(|&arg| region.is_literal(arg))
                }
                _ => false,
            };
            return Self::Native { polarity_matters: members().any(has_a_preference) };
        }
        let is_widest = kind.operand.bits() == 64;
        let Op::ICmp { predicate, same_sign } = kind.op else {
            return Self::Any { is_canonical_splat: false, is_widest };
        };
        let mut is_native = |signed| {
            pricer.is_native(&Kind { op: Op::icmp(Predicate::new(Order::Gt, signed)), ..*kind })
        };
        if same_sign && !is_native(predicate.signed) && is_native(!predicate.signed) {
            return Self::Signedness;
        }
        let is_strict = matches!(predicate.order, Order::Lt | Order::Gt);
        let has_splat = |node: &Node| {
            region.constant(node.args[1]).is_some_and(|bound| bound.as_splat().is_some())
        };
        Self::Any {
            is_canonical_splat: is_strict
                && members().filter(|node| node.op == kind.op).all(has_splat),
            is_widest,
        }
    }

    /// Whether `rule` is worth trying on the node.
    pub fn first(&self, rule: &Rule) -> bool {
        match (self, rule.effect) {
            (Self::NativeCount, _) => false,
            (_, Effect::Restructures) => true,
            (&Self::Native { polarity_matters }, effect) => {
                effect == Effect::Inverts && polarity_matters
            }
            (&Self::Converts { is_native }, effect) => effect == Effect::Converts && !is_native,
            (Self::Signedness, effect) => {
                matches!(effect, Effect::Inverts | Effect::ChangesSignedness)
            }
            (&Self::Any { is_canonical_splat, .. }, Effect::ChangesStrictness) => {
                !is_canonical_splat
            }
            (Self::Any { .. }, _) => self.second(rule),
        }
    }

    /// Whether `rule` is worth trying on what another has made of the node.
    pub fn second(&self, rule: &Rule) -> bool {
        match self {
            Self::Native { .. } => rule.effect == Effect::ChangesStrictness,
            Self::Signedness => rule.effect == Effect::ChangesSignedness,
            Self::Converts { .. } | Self::NativeCount => true,
            &Self::Any { is_widest, .. } => rule.effect != Effect::Subtracts || is_widest,
        }
    }
}

/// Whether the region adds up masks, each straight from a native compare of the width of its sum.
fn counts_natively(region: &Region, pricer: &mut impl Pricer) -> bool {
    let is_counted =
        |&id: &Id| region[id].op == Op::Cast(Cast::ZExt) && region[region[id].args[0]].ty.is_mask();
    let counted = Vec::from_iter(region.live().filter(is_counted));
    let is_native = |&id: &Id| {
        let is_added = region.users(id).any(|user| region[user].op.binary() == Some(Binary::Add));
        let compare = Kind::of(region, region[id].args[0]);
        is_added
            && compare.is_some_and(|kind| {
                kind.operand.bits() == region[id].ty.bits() && pricer.is_native(&kind)
            })
    };
    !counted.is_empty() && counted.iter().all(is_native)
}

/// Whether the target has an instruction for a bitmask, and for what is then done with it.
///
/// That is asked of one register of bytes, so that a few probes serve all types. A back end may yet
/// fail to use the instruction on a longer mask, so the bitmask is asked for at its own type too.
fn converts_natively(Conversion { number, data }: Conversion, pricer: &mut impl Pricer) -> bool {
    let bytes = Type::int(8).with_lanes(Lanes::Fixed(16));
    let registers = (data.bytes().unwrap_or(0) as u64).div_ceil(16);
    let mut takes_at_most = |limit, number, data| {
        pricer.conversion_length(Conversion { number, data }).is_some_and(|length| length <= limit)
    };
    let limit = match number {
        // These have shorter forms as soon as the bitmask takes a second instruction.
        Number::AnyAll => return takes_at_most(1, Number::Bits, data),
        Number::Bits | Number::Count | Number::Unpacked => 2,
        // An empty mask needs a guard, and the result an extension.
        Number::FirstLane => 4,
    };
    // Each further register takes a shift and an `or` besides.
    takes_at_most(limit, number, bytes)
        && (registers == 1 || takes_at_most(3 * registers, Number::Bits, data))
}
