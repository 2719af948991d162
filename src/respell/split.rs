//! Cuts a lifted function into regions that can be rewritten independently.
//!
//! A region's *members* are a connected network of values that can carry a complement, and every
//! user of one, and the [sums](super::sums) of their lanes.
//! No instruction is a member of two regions. Around them lies *context*: what the
//! rules need to read, and what the back end would fold into the members.
//!
//! ```llvm
//! %p = load <8 x i32>, ptr %in            ; an input: only its type is kept
//! %a = add <8 x i32> %p, %k               ; context, as it feeds a member in its own block
//! %c = icmp ult <8 x i32> %a, %b          ; a member: the seed
//! %m = and <8 x i1> %c, %d                ; a member: it carries a complement on, as an `or`
//! %s = select <8 x i1> %m, %x, %y         ; a member: it uses one. It escapes, to the store
//! store <8 x i32> %s, ptr %out            ; not in the region
//! ```
//!
//! If `%d` is a compare, it is a member too, and so are its other users.

use super::sums::Sums;
use crate::region::{Binary, Block, Cast, Graph, Id, InFunction, Node, Op, Region, Site};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

type Function = Graph<InFunction>;
type Global = Id<InFunction>;

/// A region, with the place of each of its nodes and blocks in the function that it came from.
/// The region itself holds no trace of that, so copies of one piece of code compare equal.
pub struct Cut {
    pub region: Region,
    pub nodes: Vec<Global>,
    pub blocks: Vec<Block<InFunction>>,
    /// The first seed in the region.
    pub seed: Global,
}

impl Cut {
    /// The function's node for one of the region's that no rule has added.
    pub fn origin(&self, id: Id) -> Global {
        self.nodes[id.index()]
    }

    pub fn members(&self) -> impl Iterator<Item = Global> {
        self.region.ids().filter(|&id| self.region[id].member).map(|id| self.origin(id))
    }
}

/// The regions around `seeds`, in the order of their first seeds. A counting loop is taken in whole
/// if it has at most `loop_limit` instructions.
pub fn split(function: &Function, seeds: &[Global], loop_limit: usize) -> Vec<Cut> {
    let mut splitter = Splitter::new(function);
    splitter.spread(seeds);
    splitter.sums = Sums::find(function, &splitter.users, &splitter.carried);
    let cut = |&seed: &Global| {
        let members = Some(splitter.members(seed)).filter(|members| !members.is_empty())?;
        Some(splitter.cut(seed, &members, &splitter.with_context(&members, loop_limit)))
    };
    seeds.iter().filter_map(cut).collect()
}

/// One region with the instructions `body` and all that is in `cuts`. It is for pricing only.
pub fn excerpt(function: &Function, body: &[Global], cuts: &[Rc<Cut>]) -> Cut {
    let mut kept: BTreeSet<Global> = body.iter().copied().collect();
    for cut in cuts {
        let instructions = cut.region.ids().filter(|&id| !cut.region[id].args.is_empty());
        kept.extend(instructions.map(|id| cut.origin(id)));
    }
    Splitter::new(function).cut(cuts[0].seed, &BTreeSet::new(), &kept)
}

struct Splitter<'a> {
    function: &'a Function,
    users: Vec<Vec<Global>>,
    /// The values that a complement, or a count of true lanes, can reach.
    carried: Vec<bool>,
    sums: Sums,
    claimed: Vec<bool>,
}

impl<'a> Splitter<'a> {
    fn new(function: &'a Function) -> Self {
        let mut users = vec![Vec::new(); function.len()];
        for id in function.ids() {
            for arg in &function[id].args {
                users[arg.index()].push(id);
            }
        }
        Self {
            function,
            users,
            carried: vec![false; function.len()],
            sums: Sums::default(),
            claimed: vec![false; function.len()],
        }
    }

    fn spread(&mut self, seeds: &[Global]) {
        let function = self.function;
        // A min or max is a seed for its own spelling; it starts no complement.
        let mut pending: Vec<Global> = seeds.to_vec();
        pending.retain(|&seed| !function[seed].op.is_min_max());
        while let Some(id) = pending.pop() {
            if std::mem::replace(&mut self.carried[id.index()], true) {
                continue;
            }
            let users = self.users[id.index()].iter();
            pending
                .extend(users.filter(|&&user| !self.carried[user.index()] && self.carries(user)));
            if function[id].ty.is_mask() {
                let is_mask = |&&arg: &&Global| {
                    function[arg].ty.is_mask() && function.complement(arg, |_| false).is_some()
                };
                pending.extend(function[id].args.iter().filter(is_mask));
            }
        }
    }

    /// Whether `user`, which has a carried operand, passes it on.
    fn carries(&self, user: Global) -> bool {
        let function = self.function;
        let node = &function[user];
        let carried = |id: Global| self.carried[id.index()];
        // Round a loop, a phi may only be reached through its own user, so assume that it will be.
        let is_phi = |id: Global| matches!(function[id].op, Op::Phi(_));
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
    fn members(&mut self, seed: Global) -> BTreeSet<Global> {
        let mut members = BTreeSet::new();
        let mut pending = vec![seed];
        while let Some(id) = pending.pop() {
            if std::mem::replace(&mut self.claimed[id.index()], true) {
                continue;
            }
            members.insert(id);
            let args = self.function[id].args.iter();
            let is_store = |id: Global| matches!(self.function[id].op, Op::Store { .. });
            let is_shared = |id: Global| self.carried[id.index()] || is_store(id);
            pending.extend(args.filter(|&&arg| is_shared(arg)));
            if is_shared(id) {
                pending.extend(&self.users[id.index()]);
            }
            pending.extend(self.sums.neighbours(id));
        }
        members
    }

    /// The members, and the instructions that feed them.
    fn with_context(&self, members: &BTreeSet<Global>, loop_limit: usize) -> BTreeSet<Global> {
        let function = self.function;
        let mut kept = members.clone();
        for &member in members {
            let node = &function[member];
            let is_phi = |id: Global| matches!(function[id].op, Op::Phi(_));
            let is_near = |id: Global| function[id].block == node.block && !is_phi(id);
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
            if let Some(&tested) = node.args.first().filter(|&arg| kept.contains(arg)) {
                kept.extend(splat_of_bits(function, tested).into_iter().flatten());
            }
            if let Some(block) = node.block.filter(|_| self.is_accumulator(member)) {
                let body = function.instructions_in(block);
                if body.len() <= loop_limit {
                    kept.extend(body);
                }
            }
        }
        kept
    }

    /// Whether `id` is a vector that a one-block loop adds to. Its region needs the whole loop.
    fn is_accumulator(&self, id: Global) -> bool {
        let node = &self.function[id];
        let Op::Phi(from) = &node.op else {
            return false;
        };
        node.ty.is_vector()
            && from.iter().zip(&node.args).any(|(&block, &arg)| {
                Some(block) == node.block && self.function[arg].op.binary() == Some(Binary::Add)
            })
    }

    fn cut(&self, seed: Global, members: &BTreeSet<Global>, kept: &BTreeSet<Global>) -> Cut {
        let function = self.function;
        // Addresses would make equal regions differ, so only those that may join loads keep them.
        let joins_loads = members.iter().any(|&id| match function[id].op {
            Op::Store { .. } => true,
            Op::Shuffle(_) => function[id].ty.is_mask() && function.halves(id).is_some(),
            Op::Binary { kind: Binary::Add | Binary::Or, .. } => self.sums.neighbours(id).len() > 1,
            _ => self.is_accumulator(id),
        });

        let mut ids = Numbering::default();
        let mut blocks = Numbering::default();
        for &id in kept {
            ids.number(id);
        }
        let mut nodes = Vec::new();
        // Numbering an operand for the first time appends it, so inputs follow the instructions.
        while let Some(&id) = ids.originals.get(nodes.len()) {
            let old = &function[id];
            let mut local = |block| Block::new(blocks.number(block));
            let is_kept = kept.contains(&id);
            let op = match old.op {
                Op::Constant(_) | Op::Undef => old.op.map_blocks(&mut local),
                _ if !is_kept => Op::Input,
                Op::Load { .. } if !joins_loads => Op::Other("load"),
                _ => old.op.map_blocks(&mut local),
            };
            let args = if is_kept { &old.args[..] } else { &[] };
            nodes.push(Node {
                site: old.site.map(|_| Site::After(Id::new(nodes.len()))),
                block: old.block.map(local),
                member: members.contains(&id),
                escapes: is_kept && self.users[id.index()].iter().any(|user| !kept.contains(user)),
                ..Node::new(op, old.ty, args.iter().map(|&arg| Id::new(ids.number(arg))).collect())
            });
        }
        let mut region = Region::new(nodes, function.big_endian);
        region.tidy();
        Cut { region, nodes: ids.originals, blocks: blocks.originals, seed }
    }
}

/// If `id` picks different bits out of copies of a scalar, the two instructions that copy it.
fn splat_of_bits(function: &Function, id: Global) -> Option<[Global; 2]> {
    let (Some(Binary::And), &[copies, bits]) = (function[id].op.binary(), &function[id].args[..])
    else {
        return None;
    };
    let differ = matches!(&function[bits].op, Op::Constant(bits) if bits.as_splat().is_none());
    function.splatted(copies).filter(|_| differ).map(|[_, insert]| [insert, copies])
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::region::testing::{LESS, MASK, SELECT, WORDS, function};

    fn regions(function: &Function) -> Vec<Cut> {
        let seeds = Vec::from_iter(function.ids().filter(|&id| function[id].op.is_compare()));
        split(function, &seeds, 100)
    }

    #[test]
    fn a_region_has_the_users_of_a_mask_and_its_feeders_as_context() {
        let cuts = regions(&function(&[
            (Binary::Add.into(), WORDS, &[4, 5]),
            (LESS, MASK, &[0, 5]),
            (SELECT, WORDS, &[1, 4, 5]),
            (Op::Other("ret"), WORDS, &[2]),
            (Op::Input, WORDS, &[]),
            (Op::Input, WORDS, &[]),
        ]));
        let expected = "  %0 = add <4 x i32> %3, %4\n\
                        | %1 = icmp ult <4 x i1> %0, %4\n\
                        | %2 = select <4 x i32> %1, %3, %4 ; escapes\n  \
                          %3 = input <4 x i32>\n  \
                          %4 = input <4 x i32>\n";
        assert_eq!(Vec::from_iter(cuts.iter().map(|cut| cut.region.to_string())), [expected]);
    }

    #[test]
    fn compares_share_a_region_only_if_their_masks_meet() {
        let with = |joint: Op<InFunction>, ty, args| {
            let other = (Op::Other("call"), WORDS, &[2, 3][..]);
            let input = (Op::Input, WORDS, &[][..]);
            let [less, more] = [&[5, 6][..], &[6, 5]].map(|args| (LESS, MASK, args));
            let pick = (SELECT, WORDS, &[0, 5, 6][..]);
            regions(&function(&[less, more, pick, (joint, ty, args), other, input.clone(), input]))
        };
        assert_eq!(with(Binary::And.into(), MASK, &[0, 1][..]).len(), 1);
        let copies = with(SELECT, WORDS, &[1, 6, 5]);
        assert_eq!(copies.len(), 2);
        assert!(copies[0].region == copies[1].region && copies[0].nodes != copies[1].nodes);
    }
}
