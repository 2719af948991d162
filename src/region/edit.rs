//! How a rule changes a region.

use super::{Cast, Constant, Id, Node, Op, Region, Site, Type};
use std::cmp::Ordering;

impl Region {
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
        Id::new(self.len() - 1)
    }

    /// Adds a node that helps to compute, or is computed from, the instruction `anchor`.
    pub fn add_at(&mut self, anchor: Id, op: Op, ty: Type, args: &[Id]) -> Id {
        let site = self[anchor].site.expect("the anchor has a site");
        self.add(site, op, ty, args)
    }

    pub fn add_constant(&mut self, ty: Type, constant: Constant) -> Id {
        let node = Node::new(Op::Constant(constant.wrap(ty.bits())), ty, Vec::new());
        self.nodes.push(Node { changed: true, ..node });
        Id::new(self.len() - 1)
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
        let node = &mut self.nodes[id.index()];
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
                self.nodes[id.index()].args[position] = self.resolve(self[id].args[position]);
            }
            self.nodes[id.index()].live = false;
        }
        let is_root = |node: &Node| {
            node.escapes || matches!(node.op, Op::Other(_) | Op::Branch { .. } | Op::Store { .. })
        };
        let mut pending: Vec<Id> = self.ids().filter(|&id| is_root(&self[id])).collect();
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut self.nodes[id.index()].live, true) {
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::region::testing::WORDS;

    /// `%1 = not %0`, which is used elsewhere.
    fn complement() -> (Region, [Id; 2]) {
        let ids = [0, 1].map(Id::new);
        let input = Node { site: Some(Site::After(ids[0])), ..Node::new(Op::Input, WORDS, vec![]) };
        let not = Node {
            site: Some(Site::After(ids[1])),
            member: true,
            escapes: true,
            ..Node::new(Op::Not, WORDS, vec![ids[0]])
        };
        (Region::new(vec![input, not], false), ids)
    }

    #[test]
    fn a_complement_is_folded_where_it_can_be() {
        let (mut region, [input, not]) = complement();
        assert_eq!(region.add_not(not), input);
        let five = region.add_splat(WORDS, 5);
        let folded = region.add_not(five);
        assert_eq!(region.constant(folded), Some(&Constant::splat(-6)));
    }

    #[test]
    fn tidying_cancels_double_complements_and_drops_the_dead() {
        let (mut region, [input, not]) = complement();
        let frozen = region.add_frozen(not, input);
        let inner = region.add_not(frozen);
        region.define(not, Op::Not, &[inner]);
        region.tidy();
        let expected = "  %0 = input <4 x i32>\n\
                        + %1 = copy <4 x i32> %2 ; escapes\n\
                        + %2 = freeze <4 x i32> %0\n";
        assert_eq!(region.to_string(), expected);
    }

    #[test]
    #[should_panic(expected = "only members")]
    fn context_cannot_be_redefined() {
        let (mut region, [input, _]) = complement();
        region.define(input, Op::Undef, &[]);
    }
}
