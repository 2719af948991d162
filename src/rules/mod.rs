//! The rewrites. A rule only proposes: it knows no target and no cost.

mod any_all;
mod bias;
mod bitmask;
mod count;
mod expand;
mod invert;
mod min_max;
mod saturation;
mod select_shuffle;
mod signedness;
mod strictness;

pub use invert::SINGLE_USE;

use crate::region::{Constant, Id, Op, Predicate, Region, Type};

/// Every rule. Those that change a region's shape come before those that respell its compares.
pub const ALL: &[&Rule] = &[
    &count::JOIN,
    &count::HOIST,
    &count::STEP,
    &select_shuffle::RULE,
    &bitmask::RULE,
    &any_all::RULE,
    &expand::RULE,
    &invert::RULE,
    &signedness::RULE,
    &strictness::RULE,
    &bias::RULE,
    &min_max::RULE,
    &saturation::RULE,
];

pub struct Rule {
    pub name: &'static str,
    /// Whether the compares that it makes are worth respelling even if it gains nothing itself.
    pub leads_on: bool,
    /// Its spellings. Each rewrites the region around one live member, or returns `None`.
    pub variants: &'static [Rewrite],
}

pub type Rewrite = fn(&mut Region, Id) -> Option<()>;

/// What the copies of an instruction in unrolled code have in common. They change together,
/// because they share their constants and one alone may not pay for a new one.
#[derive(Clone, PartialEq)]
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
    pub fn propose(&self, region: &Region, kind: &Kind) -> Vec<Region> {
        let is_of_kind = |region: &Region, id| Kind::of(region, id).as_ref() == Some(kind);
        let mut proposals: Vec<Region> = Vec::new();
        for rewrite in self.variants {
            let mut proposal = region.clone();
            let mut fired = false;
            for id in region.ids() {
                if is_of_kind(&proposal, id) {
                    fired |= rewrite(&mut proposal, id).is_some();
                    proposal.tidy();
                }
            }
            if fired && !proposals.contains(&proposal) {
                proposals.push(proposal);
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
        let (
            &Op::ICmp {
                predicate,
                same_sign,
            },
            &[left, right],
        ) = (&region[id].op, &region[id].args[..])
        else {
            return None;
        };
        let ty = region[left].ty;
        let fits = ty.is_vector() && ty.is_int() && (2..=64).contains(&ty.bits());
        (fits && !predicate.is_equality()).then_some(Self {
            predicate,
            same_sign,
            left,
            right,
            ty,
        })
    }

    /// The same, with the constant on its right.
    fn with_bound(region: &Region, id: Id) -> Option<(Self, Constant)> {
        let ordering = Self::of(region, id)?;
        let bound = region.constant(ordering.right)?.clone();
        Some((ordering, bound))
    }
}
