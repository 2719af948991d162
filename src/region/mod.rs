//! A piece of a function as plain data, for the rules to rewrite.
//!
//! One invariant carries the design: **an [`Id`] always stands for the same value.** A rule may
//! add nodes, and may give a node another definition that refines the old one, but it never
//! changes what a node means. So rewrites compose in any order, and a debug record that names a
//! node cannot come to describe its opposite.

mod complement;
mod constant;
mod cursor;
mod edit;
mod index;
mod op;
mod print;
#[cfg(test)]
pub mod testing;
mod ty;

pub use complement::{Form, Operand};
pub use constant::Constant;
pub use cursor::Cursor;
pub use index::{Block, Id, InFunction, InRegion, Space};
pub use op::{Binary, Cast, Op, Order, Predicate};
pub use ty::{Element, Lanes, Type};

use std::ops::Index;

/// Where a node's instruction goes, if it has to be built.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Site<S = InRegion> {
    /// Just after a lifted node's own instruction. That is below all of its operands and above
    /// all of its users, so whatever is derived from the node can stand there.
    After(Id<S>),
    /// Just before a block's terminator.
    End(Block<S>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node<S = InRegion> {
    pub op: Op<S>,
    pub ty: Type,
    pub args: Vec<Id<S>>,
    /// `None` where nothing can follow: constants, and the result of an `invoke`.
    pub site: Option<Site<S>>,
    pub block: Option<Block<S>>,
    /// Whether rules may redefine it. The rest is context, which other regions may share.
    pub member: bool,
    /// Whether it has users outside the region.
    pub escapes: bool,
    /// Whether it has to be built: it is new, or redefined.
    pub changed: bool,
    pub live: bool,
}

impl<S> Node<S> {
    pub fn new(op: Op<S>, ty: Type, args: Vec<Id<S>>) -> Self {
        Self {
            op,
            ty,
            args,
            site: None,
            block: None,
            member: false,
            escapes: false,
            changed: false,
            live: true,
        }
    }
}

/// An arena of nodes: the lifted ones, and then those that rules have added.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Graph<S> {
    nodes: Vec<Node<S>>,
    pub big_endian: bool,
}

pub type Region = Graph<InRegion>;

impl<S: Space> Index<Id<S>> for Graph<S> {
    type Output = Node<S>;

    fn index(&self, id: Id<S>) -> &Node<S> {
        &self.nodes[id.index()]
    }
}

impl<S: Space> Graph<S> {
    pub fn new(nodes: Vec<Node<S>>, big_endian: bool) -> Self {
        Self { nodes, big_endian }
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = Id<S>> + use<S> {
        (0..self.len()).map(Id::new)
    }

    /// Whether the complement of `id` folds to a constant.
    pub fn is_literal(&self, id: Id<S>) -> bool {
        matches!(self[id].op, Op::Constant(_) | Op::Undef)
    }

    /// Whether `id` is the `bitcast` of a vector mask to an integer.
    pub fn is_bitmask(&self, id: Id<S>) -> bool {
        let node = &self[id];
        node.op == Op::Cast(Cast::Bit) && !node.ty.is_vector() && self[node.args[0]].ty.is_mask()
    }

    /// The two vectors that `id` is the concatenation of.
    pub fn halves(&self, id: Id<S>) -> Option<[Id<S>; 2]> {
        let (Op::Shuffle(order), &[low, high]) = (&self[id].op, &self[id].args[..]) else {
            return None;
        };
        let lanes = 2 * i64::from(self[low].ty.fixed_lanes()?);
        order.lanes().iter().copied().eq((0..lanes).map(Some)).then_some([low, high])
    }

    /// The scalar that `id` has in every lane, and the `insertelement` that brings it in.
    pub fn splatted(&self, id: Id<S>) -> Option<[Id<S>; 2]> {
        let is_zero = |op: &Op<S>| *op == Op::Constant(Constant::splat(0));
        (self[id].op == Op::Shuffle(Constant::splat(0))).then_some(())?;
        let insert = self[id].args[0];
        match (&self[insert].op, &self[insert].args[..]) {
            (Op::Insert, &[_, scalar, lane]) if is_zero(&self[lane].op) => Some([scalar, insert]),
            _ => None,
        }
    }
}

impl Graph<InFunction> {
    /// The instructions of `block`. Instructions are in block order, and before all other nodes.
    pub fn instructions_in(
        &self,
        block: Block<InFunction>,
    ) -> impl ExactSizeIterator<Item = Id<InFunction>> + use<> {
        let is_before = |node: &Node<_>| node.block.is_some_and(|own| own < block);
        let start = self.nodes.partition_point(is_before);
        let size = self.nodes[start..].partition_point(|node| node.block == Some(block));
        (start..start + size).map(Id::new)
    }
}

impl Region {
    pub fn live(&self) -> impl DoubleEndedIterator<Item = Id> {
        self.ids().filter(|&id| self[id].live)
    }

    /// The live nodes that read `id`, once for each time that they do.
    pub fn users(&self, id: Id) -> impl Iterator<Item = Id> {
        self.live().flat_map(move |user| {
            let reads = self[user].args.iter().filter(move |&&arg| arg == id);
            reads.map(move |_| user)
        })
    }

    /// The user of a value that is read exactly once in the whole function.
    pub fn sole_user(&self, id: Id) -> Option<Id> {
        let mut users = self.users(id);
        let first = users.next()?;
        (users.next().is_none() && !self[id].escapes).then_some(first)
    }

    pub fn constant(&self, id: Id) -> Option<&Constant> {
        match &self[id].op {
            Op::Constant(constant) => Some(constant),
            _ => None,
        }
    }

    /// Whether `id` is a constant of any type: it is neither an instruction nor an argument.
    pub fn is_any_constant(&self, id: Id) -> bool {
        self[id].site.is_none() && self[id].block.is_none()
    }

    /// The lane width that `mask` has in a register: that of the data whose compare made it, or
    /// else of the data that it picks between or is extended to.
    pub fn natural_width(&self, mask: Id) -> Option<u32> {
        let width = |id: Id| {
            let ty = self[id].ty;
            (ty.is_vector() && ty.bits() > 1).then_some(ty.bits())
        };
        self.nearest(mask, |id| self[id].args.clone(), width)
            .or_else(|| self.nearest(mask, |id| self.users(id).collect(), width))
    }

    /// The first `answer` for a node that `steps` through vector masks lead to from `mask`.
    fn nearest<T>(
        &self,
        mask: Id,
        steps: impl Fn(Id) -> Vec<Id>,
        answer: impl Fn(Id) -> Option<T>,
    ) -> Option<T> {
        let mut masks = vec![mask];
        let mut done = 0;
        while let Some(&mask) = masks.get(done) {
            done += 1;
            for next in steps(mask) {
                if !self[next].ty.is_mask() {
                    if let Some(answer) = answer(next) {
                        return Some(answer);
                    }
                } else if self[next].ty.is_vector() && !masks.contains(&next) {
                    masks.push(next);
                }
            }
        }
        None
    }
}
