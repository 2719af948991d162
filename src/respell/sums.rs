//! Finds the instructions that make a number out of masks' lanes, so that they share a region.
//!
//! ```llvm
//! %a = bitcast <16 x i1> %m to i16    ; gives each lane a weight
//! %b = zext i16 %a to i32             ; is a sum of lanes too
//! %c = or i32 %b, %d                  ; and so is this, if %d is: it joins their regions
//! %e = cttz i32 %c                    ; reads one
//! ```
//!
//! This goes by opcodes alone. The rules read the weights.

use crate::region::{Binary, Cast, Graph, Id, InFunction, Op};
use std::collections::{BTreeMap, HashMap, HashSet};

type Function = Graph<InFunction>;
type Global = Id<InFunction>;

#[derive(Default)]
pub struct Sums {
    neighbours: HashMap<Global, Vec<Global>>,
}

impl Sums {
    /// Follows sums down from the masks that are `carried`, and keeps those that lead to something
    /// that a rule could redefine.
    pub fn find(function: &Function, users: &[Vec<Global>], carried: &[bool]) -> Self {
        let sums = follow(function, users, carried);
        let mut found = Self::default();
        let mut pending = Vec::new();
        for (&id, &is_private) in sums.iter().filter(|sum| !function[*sum.0].ty.is_vector()) {
            if adds(function, id) || matches!(function[id].op, Op::Reduce(_) | Op::Popcount) {
                pending.push(id);
            }
            for &user in users[id.index()].iter().filter(|user| !sums.contains_key(user)) {
                if reads_a_number(function, user) || is_private && adds(function, user) {
                    found.join(id, user);
                    pending.push(id);
                }
            }
        }
        // A number is as cheap to make at the width that it is extended to.
        let scans = function.ids().filter(|&id| is_scan(function, id));
        for number in scans.chain(pending.iter().copied()) {
            let is_extension = |user: &&Global| function[**user].op == Op::Cast(Cast::ZExt);
            for &user in users[number.index()].iter().filter(is_extension) {
                found.join(number, user);
            }
        }
        let mut seen = HashSet::new();
        while let Some(id) = pending.pop() {
            if seen.insert(id) {
                for &arg in function[id].args.iter().filter(|arg| sums.contains_key(arg)) {
                    found.join(arg, id);
                    pending.push(arg);
                }
            }
        }
        found
    }

    /// The operands and users that belong in one region with `id`.
    pub fn neighbours(&self, id: Global) -> &[Global] {
        self.neighbours.get(&id).map_or(&[], Vec::as_slice)
    }

    fn join(&mut self, one: Global, other: Global) {
        self.neighbours.entry(one).or_default().push(other);
        self.neighbours.entry(other).or_default().push(one);
    }
}

/// Each sum, and whether it is *private*: it would go away with its one user. Only private sums are
/// worth adding to others, as a larger region makes every probe dearer.
fn follow(function: &Function, users: &[Vec<Global>], carried: &[bool]) -> BTreeMap<Global, bool> {
    let masks = function.ids().filter(|&id| carried[id.index()] && has_lanes(function, id));
    let mut pending = Vec::from_iter(masks.flat_map(|mask| &users[mask.index()]).copied());
    pending.retain(|&user| weighs_lanes(function, user));
    let mut sums = BTreeMap::new();
    while let Some(id) = pending.pop() {
        let is_private = users[id.index()].len() == 1
            && function[id].args.iter().all(|arg| sums.get(arg) != Some(&false));
        if sums.insert(id, is_private).is_none() {
            pending.extend(users[id.index()].iter().filter(|&&it| is_sum(function, it, &sums)));
        }
    }
    sums
}

/// Whether `id` is a vector mask, or one lane of it.
fn has_lanes(function: &Function, id: Global) -> bool {
    let node = &function[id];
    let lane = if node.op == Op::Not { &function[node.args[0]] } else { node };
    node.ty.is_mask() && (node.ty.is_vector() || lane.op == Op::Extract)
}

/// Whether `id`, which reads a mask, gives each lane a constant weight.
fn weighs_lanes(function: &Function, id: Global) -> bool {
    let node = &function[id];
    match node.op {
        Op::Cast(Cast::ZExt | Cast::SExt) => true,
        Op::Select { .. } => node.args[1..].iter().all(|&arm| function.is_literal(arm)),
        _ => function.is_bitmask(id),
    }
}

/// Whether `id`, which reads one of `sums`, is one too.
fn is_sum(function: &Function, id: Global, sums: &BTreeMap<Global, bool>) -> bool {
    let args = &function[id].args;
    match function[id].op {
        Op::Cast(Cast::ZExt | Cast::Trunc) | Op::Not | Op::Popcount => true,
        Op::Reduce(Binary::Add | Binary::Or) => true,
        Op::Binary { kind: Binary::Shl | Binary::Xor, .. } => function.is_literal(args[1]),
        _ => adds(function, id) && args.iter().all(|arg| sums.get(arg) == Some(&true)),
    }
}

fn adds(function: &Function, id: Global) -> bool {
    matches!(function[id].op.binary(), Some(Binary::Add | Binary::Or))
}

fn is_scan(function: &Function, id: Global) -> bool {
    matches!(function[id].op, Op::TrailingZeros | Op::LeadingZeros)
}

/// Whether `id` may be asking a bitmask for its first lane, or for any or all.
fn reads_a_number(function: &Function, id: Global) -> bool {
    let node = &function[id];
    match node.op {
        Op::ICmp { predicate, .. } => predicate.is_equality() && function.is_literal(node.args[1]),
        _ => is_scan(function, id),
    }
}
