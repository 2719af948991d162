//! Whether a target can compute expressions in vectors, and in how many lanes.

use crate::llvm::Host;
use crate::loops::expr::{Expr, Exprs, Op};
use crate::loops::refusal::{BUG, Outcome, TABLE_OF_VALUES, require};
use crate::probe::Bugs;
use crate::region::{self, Binary, Block, Cast, Constant, Id, Lanes, Node, Region, Type};
use std::collections::HashMap;
use std::iter::successors;

/// How many elements of `roots` a register holds.
pub fn lanes<'ir>(host: &Host, exprs: &Exprs, roots: &[Expr]) -> Outcome<'ir, u32> {
    require(!exprs.loads(roots).is_empty(), "it compares no array")?;
    let all = exprs.closure(roots);
    for node in all.iter().map(|&expr| &exprs[expr]).filter(|node| node.loads || node.recurs) {
        require(!node.recurs, "its comparison depends on more than the elements")?;
        require(!matches!(node.op, Op::Table(_)), TABLE_OF_VALUES)?;
        let is_lane = |expr: &Expr| matches!(exprs[*expr].ty.bits(), 1 | 8 | 16 | 32 | 64);
        let has_lanes = node.args.iter().all(is_lane) && node.ty.bits().is_power_of_two();
        require(has_lanes, "it works on a type that has no vector lanes")?;
    }
    // A target may name a width and yet have no such registers, or none for these elements.
    let width = host.preferred_vector_width();
    let has_register = |&expr: &Expr| {
        let ty = exprs[expr].ty;
        !matches!(exprs[expr].op, Op::Load(_))
            || host.has_register(ty.with_lanes(Lanes::Fixed(width / ty.bits())))
    };
    let lanes = (width / exprs.widest(roots)).min(64);
    let has_vectors = lanes > 1 && lanes.is_power_of_two() && all.iter().all(has_register);
    require(has_vectors, "the target has no vectors for it")?;
    require(!meets_bug(host, exprs, roots, lanes, 1), BUG)?;
    Ok(lanes)
}

/// Whether a known bug would strike `roots` in vectors, if each mask among them is joined over
/// `registers` by `or` and turned into bits. The checks are the late pass's, so they get a region.
pub fn meets_bug(host: &Host, exprs: &Exprs, roots: &[Expr], lanes: u32, registers: u32) -> bool {
    let mut nodes = Vec::new();
    let mut add = |op, ty: Type, args: Vec<Id>| {
        let block = (!args.is_empty()).then_some(Block::new(0));
        let ty =
            if op == region::Op::Cast(Cast::Bit) { ty } else { ty.with_lanes(Lanes::Fixed(lanes)) };
        nodes.push(Node { block, changed: true, ..Node::new(op, ty, args) });
        Id::new(nodes.len() - 1)
    };
    let mut ids = HashMap::new();
    let key = |expr, register| (expr, if exprs[expr].loads { register } else { 0 });
    for register in 0..registers {
        for expr in exprs.closure(roots) {
            let node = &exprs[expr];
            let op = match node.op {
                Op::Constant(value) => region::Op::Constant(Constant::splat(value)),
                Op::Binary(kind) => kind.into(),
                Op::Cast(cast) => region::Op::Cast(cast),
                Op::ICmp(predicate) => region::Op::icmp(predicate),
                Op::FCmp(outcomes) => region::Op::FCmp { outcomes, flags: 0 },
                Op::Select => region::Op::Select { swapped: false, flags: 0 },
                Op::Named("freeze") => {
                    ids.insert(key(expr, register), ids[&key(node.args[0], register)]);
                    continue;
                }
                Op::InSet(_) | Op::InNibbles => region::Op::Other("set"),
                Op::Named(name) => region::Op::Other(name),
                _ => region::Op::Input,
            };
            let args = node.args.iter().map(|&arg| ids[&key(arg, register)]).collect();
            ids.entry(key(expr, register)).or_insert_with(|| add(op, node.ty, args));
        }
    }
    // Later passes drop a freeze, and take the `or` of two extended masks for that of the masks.
    let bare = |root: &Expr| {
        let is_wrapper = |expr: &Expr| matches!(exprs[*expr].op, Op::Named("freeze") | Op::Cast(_));
        successors(Some(*root), |expr| is_wrapper(expr).then(|| exprs[*expr].args[0])).last()
    };
    for mask in roots.iter().filter_map(bare).filter(|&root| exprs[root].ty.is_mask()) {
        let copies = (0..registers).map(|register| ids[&key(mask, register)]);
        let joined = copies.reduce(|a, b| add(Binary::Or.into(), Type::int(1), vec![a, b]));
        add(region::Op::Cast(Cast::Bit), Type::int(lanes), Vec::from_iter(joined));
    }
    let [scalar, vector] =
        [Vec::new(), nodes].map(|nodes| Region::new(nodes, host.function().is_big_endian()));
    Bugs::of(host).would_strike(&scalar, &vector)
}
