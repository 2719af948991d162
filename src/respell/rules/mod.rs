//! The rewrites. A rule only proposes: it knows no target and no cost.

mod accumulator;
mod bias;
mod bitmask;
mod borrow;
mod count;
mod expand;
mod flag_loop;
mod invert;
mod min_max;
mod number;
mod saturation;
mod select_shuffle;
mod signedness;
mod store_join;
mod strictness;
mod wide_mask;
mod widen;

pub use invert::SINGLE_USE;
pub use number::{Conversion, Number};

use crate::region::{Constant, Id, Op, Order, Predicate, Region, Type};

/// Every rule. Those that change a region's shape come before those that respell its compares.
pub const ALL: &[&Rule] = &[
    &count::JOIN,
    &count::HOIST,
    &store_join::RULE,
    &count::STEP,
    &flag_loop::RULE,
    &wide_mask::RULE,
    &select_shuffle::RULE,
    &number::TO_BITCAST,
    &number::FIRST_LANE,
    &number::LANE_COUNT,
    &number::ANY_ALL,
    &number::PACK,
    &number::UNPACK,
    &bitmask::RULE,
    &expand::RULE,
    &invert::RULE,
    &signedness::RULE,
    &strictness::RULE,
    &bias::RULE,
    &min_max::RULE,
    &saturation::RULE,
    &borrow::RULE,
];

/// The names of `rules`, each once, in the order of the manual.
pub fn names(rules: &[&Rule]) -> String {
    let names: Vec<&str> =
        ALL.iter().filter(|rule| rules.contains(rule)).map(|rule| rule.name).collect();
    names.join(", ")
}

pub struct Rule {
    pub name: &'static str,
    pub effect: Effect,
    pub then: Then,
    /// Its spellings. Each rewrites the region around one live member, or returns `None`.
    pub variants: &'static [Rewrite],
}

impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

/// What a rule does to the node that it matches. From this the search tells when it cannot pay.
#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Inverts,
    ChangesSignedness,
    ChangesStrictness,
    /// It does one compare, min or max with several operations, so it cannot beat a native one.
    AddsOperations,
    /// It does one compare with arithmetic, which takes too long to pay on narrow lanes.
    Subtracts,
    /// It does a [`Conversion`] without a `bitcast`, so it cannot beat a native one.
    Converts,
    /// It changes the code around the compares. Such a rule is always tried.
    Restructures,
}

/// What the search does with the compares that a rule makes.
#[derive(Clone, Copy, PartialEq)]
pub enum Then {
    /// Nothing: the rule has picked their spelling.
    Stop,
    /// Tries the rules on them, if this one has paid.
    Continue,
    /// Tries these rules on them at once, because this one often gains nothing alone.
    Try(&'static [&'static Rule]),
}

pub type Rewrite = fn(&mut Region, Id) -> Option<()>;

/// What the copies of an instruction in unrolled code have in common. They change together,
/// because they share their constants and one alone may not pay for a new one.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Kind {
    pub op: Op,
    pub ty: Type,
    pub operand: Type,
    pub has_constant: bool,
}

impl Kind {
    pub fn of(region: &Region, id: Id) -> Option<Self> {
        let node = &region[id];
        let (first, last) = (node.args.first()?, node.args.last()?);
        (node.member && node.live).then(|| Self {
            op: node.op.clone(),
            ty: node.ty,
            operand: region[*first].ty,
            has_constant: region.is_literal(*last),
        })
    }

    /// The kinds among `ids`, each once.
    pub fn among(region: &Region, ids: impl Iterator<Item = Id>) -> Vec<Self> {
        let mut kinds = Vec::new();
        for kind in ids.filter_map(|id| Self::of(region, id)) {
            if !kinds.contains(&kind) {
                kinds.push(kind);
            }
        }
        kinds
    }
}

impl Rule {
    /// For each variant that applies, the region with every node of `kind` rewritten.
    pub fn propose(&self, region: &Region, kind: &Kind) -> Vec<(usize, Region)> {
        let is_of_kind = |region: &Region, id| Kind::of(region, id).as_ref() == Some(kind);
        let matches: Vec<Id> = region.ids().filter(|&id| is_of_kind(region, id)).collect();
        let mut proposals: Vec<(usize, Region)> = Vec::new();
        let mut draft = region.clone();
        for (variant, rewrite) in self.variants.iter().enumerate() {
            let mut fired = false;
            for &id in &matches {
                let size = draft.len();
                let applied = is_of_kind(&draft, id) && rewrite(&mut draft, id).is_some();
                if applied || draft.len() != size {
                    draft.tidy();
                }
                fired |= applied;
            }
            if fired || draft.len() != region.len() {
                let proposal = std::mem::replace(&mut draft, region.clone());
                if fired && proposals.iter().all(|known| known.1 != proposal) {
                    proposals.push((variant, proposal));
                }
            }
        }
        proposals
    }
}

/// An ordering of integer vectors whose lanes fit a [`Constant`]: what the respellings match.
struct Ordering {
    predicate: Predicate,
    same_sign: bool,
    left: Id,
    right: Id,
    ty: Type,
}

impl Ordering {
    fn of(region: &Region, id: Id) -> Option<Self> {
        Self::including_ends(region, id).filter(|own| {
            region[id].op == Op::ICmp { predicate: own.predicate, same_sign: own.same_sign }
        })
    }

    /// Also reads `x == 0` as `x <=u 0`, and likewise `!=` and the other end of the range.
    fn including_ends(region: &Region, id: Id) -> Option<Self> {
        let (&Op::ICmp { mut predicate, same_sign }, &[left, right]) =
            (&region[id].op, &region[id].args[..])
        else {
            return None;
        };
        if predicate.is_equality() {
            let at_end = match region.constant(right)?.as_splat()? {
                0 => Predicate::new(Order::Le, false),
                -1 => Predicate::new(Order::Ge, false),
                _ => return None,
            };
            predicate = if predicate == Predicate::EQ { at_end } else { at_end.inverse() };
        }
        let ty = region[left].ty;
        let fits = ty.is_vector() && ty.is_int() && (2..=64).contains(&ty.bits());
        fits.then_some(Self { predicate, same_sign, left, right, ty })
    }

    /// The same, with the constant on its right.
    fn with_bound(region: &Region, id: Id) -> Option<(Self, Constant)> {
        let ordering = Self::of(region, id)?;
        let bound = region.constant(ordering.right)?.clone();
        Some((ordering, bound))
    }
}
