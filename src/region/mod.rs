//! A piece of a function as plain data, for the rules to rewrite.
//!
//! One invariant carries the design: **an [`Id`] always stands for the same value.** A rule may
//! add nodes, and may give a node another definition that refines the old one, but it never
//! changes what a node means. So rewrites compose in any order, and a debug record that names a
//! node cannot come to describe its opposite.

mod complement;
mod constant;
mod op;
mod split;

pub use complement::{Form, Operand};
pub use constant::Constant;
pub use op::{Binary, Cast, Element, Lanes, Op, Order, Predicate, Type};
pub use split::{Cut, excerpt, split};

use std::cmp::Ordering;
use std::ops::Index;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(pub usize);

/// Where a node's instruction goes, if it has to be built.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Site {
    /// Just after a lifted node's own instruction. That is below all of its operands and above
    /// all of its users, so whatever is derived from the node can stand there.
    After(Id),
    /// Just before a block's terminator.
    End(Block),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub op: Op,
    pub ty: Type,
    pub args: Vec<Id>,
    /// `None` where nothing can follow: constants, and the result of an `invoke`.
    pub site: Option<Site>,
    pub block: Option<Block>,
    /// Whether rules may redefine it. The rest is context, which other regions may share.
    pub member: bool,
    /// Whether it has users outside the region.
    pub escapes: bool,
    /// Whether it has to be built: it is new, or redefined.
    pub changed: bool,
    pub live: bool,
}

impl Node {
    pub fn new(op: Op, ty: Type, args: Vec<Id>) -> Self {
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
pub struct Region {
    nodes: Vec<Node>,
    pub big_endian: bool,
}

impl Index<Id> for Region {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id.0]
    }
}

impl Region {
    pub fn new(nodes: Vec<Node>, big_endian: bool) -> Self {
        Self { nodes, big_endian }
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = Id> + use<> {
        (0..self.len()).map(Id)
    }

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

    /// Whether the complement of `id` folds to a constant.
    pub fn is_literal(&self, id: Id) -> bool {
        matches!(self[id].op, Op::Constant(_) | Op::Undef)
    }

    /// Whether `id` is a constant of any type: it is neither an instruction nor an argument.
    pub fn is_any_constant(&self, id: Id) -> bool {
        self[id].site.is_none() && self[id].block.is_none()
    }

    /// The size in bits of the widest fixed vector that is computed, or only of the changed ones.
    pub fn widest_vector(&self, only_changed: bool) -> u32 {
        let nodes = self.live().map(|id| &self[id]).filter(|node| node.changed == only_changed);
        nodes.filter_map(|node| Some(node.ty.fixed_lanes()? * node.ty.bits())).max().unwrap_or(0)
    }

    /// The lane width of the data whose compare made `mask`: the width that it has in a register.
    pub fn natural_width(&self, mut mask: Id) -> Option<u32> {
        while self[mask].ty.is_mask() && !matches!(self[mask].op, Op::Phi(_)) {
            mask = *self[mask].args.first()?;
        }
        Some(self[mask].ty.bits()).filter(|&bits| bits > 1)
    }

    /// Adds a node at `site`.
    pub fn add(&mut self, site: Site, op: Op, ty: Type, args: &[Id]) -> Id {
        let block = match site {
            Site::After(anchor) => self[anchor].block,
            Site::End(block) => Some(block),
        };
        self.nodes.push(Node {
            site: Some(site),
            block,
            member: true,
            changed: true,
            ..Node::new(op, ty, args.to_vec())
        });
        Id(self.len() - 1)
    }

    /// Adds a node that helps to compute, or is computed from, the instruction `anchor`.
    pub fn add_at(&mut self, anchor: Id, op: Op, ty: Type, args: &[Id]) -> Id {
        let site = self[anchor].site.expect("the anchor has a site");
        self.add(site, op, ty, args)
    }

    pub fn add_constant(&mut self, ty: Type, constant: Constant) -> Id {
        let node = Node::new(Op::Constant(constant.wrap(ty.bits())), ty, Vec::new());
        self.nodes.push(Node { changed: true, ..node });
        Id(self.len() - 1)
    }

    pub fn add_splat(&mut self, ty: Type, value: i64) -> Id {
        self.add_constant(ty, Constant::splat(value))
    }

    /// The complement of `id`, folded where it can be.
    pub fn add_not(&mut self, id: Id) -> Id {
        let ty = self[id].ty;
        match &self[id].op {
            Op::Undef => id,
            Op::Constant(constant) => self.add_constant(ty, constant.map(|lane| !lane)),
            Op::Not => self[id].args[0],
            _ => self.add_at(id, Op::Not, ty, &[id]),
        }
    }

    /// A copy of `id` that may be read twice: two reads of `undef` need not agree.
    pub fn add_frozen(&mut self, anchor: Id, id: Id) -> Id {
        match self[id].op {
            Op::Constant(_) | Op::Freeze => id,
            _ => self.add_at(anchor, Op::Freeze, self[id].ty, &[id]),
        }
    }

    /// `id` at another lane width, cut short or extended by `extension`.
    pub fn add_resized(&mut self, anchor: Id, id: Id, bits: u32, extension: Cast) -> Id {
        let ty = self[id].ty;
        let cast = match ty.bits().cmp(&bits) {
            Ordering::Equal => return id,
            Ordering::Less => extension,
            Ordering::Greater => Cast::Trunc,
        };
        self.add_at(anchor, Op::Cast(cast), ty.with_bits(bits), &[id])
    }

    /// Gives `id` a new definition, which must refine the old one.
    pub fn define(&mut self, id: Id, op: Op, args: &[Id]) {
        let node = &mut self.nodes[id.0];
        assert!(node.member, "only members may be redefined");
        (node.op, node.args, node.changed) = (op, args.to_vec(), true);
    }

    /// Cancels double complements, looks through copies, and finds what is still live.
    pub fn tidy(&mut self) {
        for id in self.ids() {
            if self[id].op == Op::Not && self[id].member {
                let inner = &self[self.resolve(self[id].args[0])];
                if inner.op == Op::Not && inner.changed {
                    self.define(id, Op::Copy, &[inner.args[0]]);
                }
            }
        }
        for id in self.ids() {
            for position in 0..self[id].args.len() {
                self.nodes[id.0].args[position] = self.resolve(self[id].args[position]);
            }
            self.nodes[id.0].live = false;
        }
        let is_root = |node: &Node| {
            node.escapes || matches!(node.op, Op::Other(_) | Op::Branch { .. } | Op::Store { .. })
        };
        let mut pending: Vec<Id> = self.ids().filter(|&id| is_root(&self[id])).collect();
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut self.nodes[id.0].live, true) {
                pending.extend(&self[id].args);
            }
        }
    }

    fn resolve(&self, mut id: Id) -> Id {
        while matches!(self[id].op, Op::Copy | Op::OnExit) {
            id = self[id].args[0];
        }
        id
    }
}
