//! Cuts a lifted function into regions that can be rewritten independently.
//!
//! A region's *members* are a connected network of values that can carry a complement, and every
//! user of one. No instruction is a member of two regions. Around them lies *context*: what the
//! rules need to read, and what the back end would fold into the members.

use super::{Binary, Block, Cast, Id, Node, Op, Region, Site};
use std::collections::{BTreeSet, HashMap};

/// A region, with the place of each of its nodes and blocks in the function that it came from.
/// The region itself holds no trace of that, so copies of one piece of code compare equal.
pub struct Cut {
    pub region: Region,
    pub nodes: Vec<Id>,
    pub blocks: Vec<Block>,
    /// The first seed in the region, in the function's numbering.
    pub seed: Id,
}

/// The regions around `seeds`, in the order of their first seeds. A counting loop is taken in whole
/// if it has at most `loop_limit` instructions.
pub fn split(function: &Region, seeds: &[Id], loop_limit: usize) -> Vec<Cut> {
    let mut splitter = Splitter::new(function);
    splitter.spread(seeds);
    let cut = |&seed: &Id| {
        let members = Some(splitter.members(seed)).filter(|members| !members.is_empty())?;
        Some(splitter.cut(seed, &members, &splitter.with_context(&members, loop_limit)))
    };
    seeds.iter().filter_map(cut).collect()
}

/// One region with the instructions `body` and all that is in `cuts`. It is for pricing only.
pub fn excerpt<'a>(function: &Region, body: &[Id], cuts: impl Iterator<Item = &'a Cut>) -> Cut {
    let mut kept: BTreeSet<Id> = body.iter().copied().collect();
    for cut in cuts {
        let instructions = cut.region.ids().filter(|&id| !cut.region[id].args.is_empty());
        kept.extend(instructions.map(|id| cut.nodes[id.0]));
    }
    Splitter::new(function).cut(Id(0), &BTreeSet::new(), &kept)
}

struct Splitter<'a> {
    function: &'a Region,
    users: Vec<Vec<Id>>,
    /// The values that a complement, or a count of true lanes, can reach.
    carried: Vec<bool>,
    claimed: Vec<bool>,
}

impl<'a> Splitter<'a> {
    fn new(function: &'a Region) -> Self {
        let mut users = vec![Vec::new(); function.len()];
        for id in function.ids() {
            for arg in &function[id].args {
                users[arg.0].push(id);
            }
        }
        Self {
            function,
            users,
            carried: vec![false; function.len()],
            claimed: vec![false; function.len()],
        }
    }

    fn spread(&mut self, seeds: &[Id]) {
        let function = self.function;
        // A min or max is a seed for its own spelling; it starts no complement.
        let mut pending: Vec<Id> = seeds.to_vec();
        pending.retain(|&seed| !function[seed].op.is_min_max());
        while let Some(id) = pending.pop() {
            if std::mem::replace(&mut self.carried[id.0], true) {
                continue;
            }
            let users = self.users[id.0].iter();
            pending.extend(users.filter(|&&user| !self.carried[user.0] && self.carries(user)));
            if function[id].ty.is_mask() {
                let is_mask = |&&arg: &&Id| {
                    function[arg].ty.is_mask() && function.complement(arg, |_| false).is_some()
                };
                pending.extend(function[id].args.iter().filter(is_mask));
            }
        }
    }

    /// Whether `user`, which has a carried operand, passes it on.
    fn carries(&self, user: Id) -> bool {
        let function = self.function;
        let node = &function[user];
        let carried = |id: Id| self.carried[id.0];
        // Round a loop, a phi may only be reached through its own user, so assume that it will be.
        let is_phi = |id: Id| matches!(function[id].op, Op::Phi(_));
        match node.op {
            Op::ICmp { .. } => false,
            Op::Cast(Cast::ZExt) => node.ty.is_vector() && function[node.args[0]].ty.is_mask(),
            Op::Phi(_) => true,
            _ => function.complement(user, carried).is_some_and(|form| {
                let is_free = |id| carried(id) || function.is_literal(id) || is_phi(id);
                node.ty.is_mask() || form.needs().any(carried) && form.needs().all(is_free)
            }),
        }
    }

    /// Claims the members that are connected to `seed`.
    fn members(&mut self, seed: Id) -> BTreeSet<Id> {
        let mut members = BTreeSet::new();
        let mut pending = vec![seed];
        while let Some(id) = pending.pop() {
            if std::mem::replace(&mut self.claimed[id.0], true) {
                continue;
            }
            members.insert(id);
            let args = self.function[id].args.iter();
            let is_store = |id: Id| matches!(self.function[id].op, Op::Store { .. });
            pending.extend(args.filter(|&&arg| self.carried[arg.0] || is_store(arg)));
            if self.carried[id.0] || is_store(id) {
                pending.extend(&self.users[id.0]);
            }
        }
        members
    }

    /// The members, and the instructions that feed them.
    fn with_context(&self, members: &BTreeSet<Id>, loop_limit: usize) -> BTreeSet<Id> {
        let function = self.function;
        let mut kept = members.clone();
        for &member in members {
            let node = &function[member];
            let is_phi = |id: Id| matches!(function[id].op, Op::Phi(_));
            let is_near = |id: Id| function[id].block == node.block && !is_phi(id);
            let mut pending = node.args.clone();
            pending.retain(|&arg| function[arg].ty.bits() > 0);
            while let Some(id) = pending.pop() {
                let starts_a_count = is_phi(member) && function[id].op == Op::Insert;
                if (is_near(id) || starts_a_count)
                    && kept.insert(id)
                    && function[id].op == Op::Cast(Cast::Bit)
                {
                    pending.extend(&function[id].args);
                }
            }
            if self.is_accumulator(member) {
                // The instructions are in block order, and before everything else.
                let start = function
                    .nodes
                    .partition_point(|other| other.block.is_some() && other.block < node.block);
                let size =
                    function.nodes[start..].partition_point(|other| other.block == node.block);
                if size <= loop_limit {
                    kept.extend((start..start + size).map(Id));
                }
            }
        }
        kept
    }

    /// Whether `id` is a vector that a one-block loop adds to. Its region needs the whole loop.
    fn is_accumulator(&self, id: Id) -> bool {
        let node = &self.function[id];
        let Op::Phi(from) = &node.op else {
            return false;
        };
        node.ty.is_vector()
            && from.iter().zip(&node.args).any(|(&block, &arg)| {
                Some(block) == node.block && self.function[arg].op.binary() == Some(Binary::Add)
            })
    }

    fn cut(&self, seed: Id, members: &BTreeSet<Id>, kept: &BTreeSet<Id>) -> Cut {
        let function = self.function;
        // Addresses would make equal regions differ, so only those that may join loads keep them.
        let joins_loads = members
            .iter()
            .any(|&id| self.is_accumulator(id) || matches!(function[id].op, Op::Store { .. }));

        let mut ids = Numbering::default();
        let mut blocks = Numbering::default();
        for &id in kept {
            ids.number(id);
        }
        let mut nodes = Vec::new();
        // Numbering an operand for the first time appends it, so inputs follow the instructions.
        while let Some(&id) = ids.originals.get(nodes.len()) {
            let old = &function[id];
            let mut local = |block| Block(blocks.number(block));
            let is_kept = kept.contains(&id);
            let op = match old.op {
                Op::Constant(_) | Op::Undef => old.op.clone(),
                _ if !is_kept => Op::Input,
                Op::Phi(ref from) => Op::Phi(from.iter().copied().map(&mut local).collect()),
                Op::Branch { targets, swapped } => {
                    Op::Branch { targets: targets.map(&mut local), swapped }
                }
                Op::Load { .. } if !joins_loads => Op::Other(u32::MAX),
                _ => old.op.clone(),
            };
            let args = if is_kept { &old.args[..] } else { &[] };
            nodes.push(Node {
                site: old.site.map(|_| Site::After(Id(nodes.len()))),
                block: old.block.map(local),
                member: members.contains(&id),
                escapes: is_kept && self.users[id.0].iter().any(|user| !kept.contains(user)),
                ..Node::new(op, old.ty, args.iter().map(|&arg| Id(ids.number(arg))).collect())
            });
        }
        let mut region = Region::new(nodes, function.big_endian);
        region.tidy();
        Cut { region, nodes: ids.originals, blocks: blocks.originals, seed }
    }
}

/// Numbers things from zero, in the order that they are first seen.
struct Numbering<T> {
    originals: Vec<T>,
    numbers: HashMap<T, usize>,
}

impl<T> Default for Numbering<T> {
    fn default() -> Self {
        Self { originals: Vec::new(), numbers: HashMap::new() }
    }
}

impl<T: Copy + Eq + std::hash::Hash> Numbering<T> {
    fn number(&mut self, original: T) -> usize {
        *self.numbers.entry(original).or_insert_with(|| {
            self.originals.push(original);
            self.originals.len() - 1
        })
    }
}
