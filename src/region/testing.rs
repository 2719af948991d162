//! Small functions for unit tests, without LLVM.

use super::{
    Block, Constant, Graph, Id, InFunction, Lanes, Node, Op, Order, Predicate, Site, Type,
};

pub const WORDS: Type = Type { element: super::Element::Int(32), lanes: Lanes::Fixed(4) };
pub const MASK: Type = Type { element: super::Element::Int(1), lanes: Lanes::Fixed(4) };
pub const SELECT: Op<InFunction> = Op::Select { swapped: false, flags: 0 };
pub const LESS: Op<InFunction> =
    Op::ICmp { predicate: Predicate::new(Order::Lt, false), same_sign: false };

/// A function of one block. Operands are positions in `nodes`; inputs and constants come last.
pub fn function(nodes: &[(Op<InFunction>, Type, &[usize])]) -> Graph<InFunction> {
    let node = |(index, (op, ty, args)): (usize, &(Op<_>, Type, &[usize]))| Node {
        site: (!matches!(op, Op::Constant(_))).then_some(Site::After(Id::new(index))),
        block: (!args.is_empty()).then_some(Block::new(0)),
        ..Node::new(op.clone(), *ty, args.iter().copied().map(Id::new).collect())
    };
    Graph::new(nodes.iter().enumerate().map(node).collect(), false)
}

/// `ret (a <u 5 ? a : b)`, with the compare first.
pub fn pick() -> Graph<InFunction> {
    function(&[
        (LESS, MASK, &[3, 5]),
        (SELECT, WORDS, &[0, 3, 4]),
        (Op::Other("ret"), WORDS, &[1]),
        (Op::Input, WORDS, &[]),
        (Op::Input, WORDS, &[]),
        (Op::Constant(Constant::splat(5)), WORDS, &[]),
    ])
}
