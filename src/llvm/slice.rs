//! Makes a region into a function of its own, which the back end can price in about a millisecond.
//!
//! The slice keeps the region's blocks and the paths between them, because where a mask crosses
//! from one block to another, and what is inside a loop, both change its price.

use super::builder::Builder;
use super::ir::{Attribute, BasicBlock, Instruction, Opcode, Ty, Value};
use super::spelling::{BINARY_INTRINSICS, PREDICATES, spell};
use super::{Lifted, Replica, Vetted};
use crate::region::{Constant, Cut, Id, Op, Type};
use std::collections::{BTreeSet, HashSet};

/// The built-in attributes that matter to a slice. The rest would only make equal slices differ.
const ATTRIBUTES: &[&str] = &["optsize", "minsize", "vscale_range", "noimplicitfloat"];

/// A kept block, or `None` for leaving the function.
type Target = Option<BasicBlock>;

pub struct Slice<'a> {
    lifted: &'a Lifted,
    cut: &'a Cut,
    /// The inputs that come from outside the kept blocks.
    parameters: Vec<Value>,
    /// Where the function's entry leads, unless it is itself kept.
    entry: Option<Vec<Target>>,
    blocks: Vec<SliceBlock>,
}

struct SliceBlock {
    original: BasicBlock,
    nodes: Vec<Id>,
    /// Where it may go next; `None` if the region has its branch.
    targets: Option<Vec<Target>>,
    /// Whether it only stands in for the code beyond one side of such a branch.
    is_detour: bool,
}

impl<'a> Slice<'a> {
    pub fn new(lifted: &'a Lifted, cut: &'a Cut) -> Self {
        let region = &cut.region;
        let mut numbers = BTreeSet::new();
        for node in region.ids().map(|id| &region[id]).filter(|node| node.op != Op::Input) {
            let from = if let Op::Phi(from) = &node.op { &from[..] } else { &[] };
            numbers.extend(node.block.iter().chain(from).map(|block| cut.blocks[block.0]));
        }
        let in_order = || numbers.iter().map(|block| lifted.blocks[block.0]);
        let kept: HashSet<BasicBlock> = in_order().collect();
        let home = |id: Id| {
            lifted
                .instruction(cut.nodes[id.0])
                .map(Instruction::block)
                .filter(|block| kept.contains(block))
        };

        let mut blocks = Vec::new();
        let mut detours = Vec::new();
        for original in in_order() {
            let mut nodes: Vec<Id> =
                region.ids().filter(|&id| home(id) == Some(original)).collect();
            nodes.sort_by_key(|&id| (!matches!(region[id].op, Op::Phi(_)), cut.nodes[id.0]));
            let has_branch = nodes.iter().any(|&id| matches!(region[id].op, Op::Branch { .. }));
            for next in original.successors().filter(|next| has_branch && !kept.contains(next)) {
                if !detours.contains(&next) {
                    detours.push(next);
                }
            }
            let mut targets = (!has_branch).then(|| reach(original.successors(), &kept));
            // A loop that is alone needs no way out, and is quicker to compile without one.
            if let Some(targets) =
                targets.as_mut().filter(|all| all.iter().flatten().all(|&next| next == original))
            {
                targets.retain(Option::is_some);
            }
            blocks.push(SliceBlock { original, nodes, targets, is_detour: false });
        }
        blocks.extend(detours.into_iter().map(|original| SliceBlock {
            original,
            nodes: Vec::new(),
            targets: Some(reach([original], &kept)),
            is_detour: true,
        }));

        let inputs = region.ids().filter(|&id| region[id].op == Op::Input && home(id).is_none());
        let entry = lifted.blocks[0];
        Self {
            lifted,
            cut,
            parameters: inputs
                .map(|id| lifted.values[cut.nodes[id.0].0])
                .filter(|value| value.is_data() && !value.is_constant())
                .collect(),
            entry: (!kept.contains(&entry))
                .then(|| reach([entry], &kept).into_iter().filter(Option::is_some).collect()),
            blocks,
        }
    }

    pub fn replica(&self, vetted: &Vetted) -> Replica {
        // Not every calling convention can pass a mask, so masks come from memory.
        let (masks, parameters): (Vec<Value>, Vec<Value>) =
            (self.parameters.iter()).partition(|value| {
                value.ty().describe().is_mask() && value.ty().describe().is_vector()
            });
        let mut replica = procedure(vetted, parameters.iter().map(|parameter| parameter.ty()));
        replica.values.extend(parameters.into_iter().zip(replica.function.parameters()));
        let entry = self.entry.as_ref().map(|targets| (replica.function.append_block(), targets));
        self.blocks.iter().for_each(|block| replica.add_block(block.original));
        replica.builder.append_to(replica.function.entry());
        for mask in masks {
            replica.values.insert(mask, replica.builder.source(mask.ty()));
        }

        if let Some((block, targets)) = entry {
            dispatch(&replica, block, targets);
        }
        for block in &self.blocks {
            let copy = replica.blocks[&block.original];
            replica.builder.append_to(copy);
            self.fill(&mut replica, vetted, block);
            if let Some(targets) = &block.targets {
                dispatch(&replica, copy, targets);
            }
        }
        replica.connect();
        replica
    }

    fn fill(&self, replica: &mut Replica, vetted: &Vetted, block: &SliceBlock) {
        if block.is_detour {
            // With nothing on either side, the branch would be folded away.
            replica.builder.mark();
        }
        let mut escaping = Vec::new();
        for &id in &block.nodes {
            let node = &self.cut.region[id];
            let at = self.lifted.instruction(self.cut.nodes[id.0]).expect("it is in a block");
            if !matches!(node.op, Op::Phi(_)) {
                escaping.drain(..).for_each(|value| replica.builder.sink(value));
            }
            let is_simple = at.next().is_some()
                && !at.is_pad()
                && (at.opcode() != Opcode::LLVMCall || at.intrinsic().is_some());
            match node.op {
                Op::Input if !at.is_data() => {}
                Op::Input => _ = replica.values.insert(*at, replica.builder.source(at.ty())),
                Op::Branch { .. } => replica.copy(at, &[]),
                _ if is_simple && vetted.is_copyable(at) => replica.copy(at, &[]),
                _ => replica.stand_in(at),
            }
            escaping.extend((node.escapes && at.is_data()).then_some(*at));
        }
        escaping.into_iter().for_each(|value| replica.builder.sink(value));
    }
}

fn procedure(vetted: &Vetted, parameters: impl Iterator<Item = Ty>) -> Replica {
    let keep = |attribute: Attribute| ATTRIBUTES.iter().any(|name| attribute.is(name));
    Replica::new(vetted.function, |module| module.add_procedure(parameters), keep)
}

/// A loop that does nothing but apply `op`, a compare, min or max, to a fresh `ty` and either a
/// constant or a loop invariant.
pub fn specimen(vetted: &Vetted, op: &Op, ty: Type, has_constant: bool) -> Option<Replica> {
    let vector = Builder::new(vetted.function).ty(ty);
    let replica = procedure(vetted, [vector; 2].into_iter());
    let (builder, function) = (&replica.builder, replica.function);
    let invariants: Vec<Value> = function.parameters().collect();
    let [entry, body] = [function.append_block(), function.append_block()];
    builder.append_to(entry);
    builder.dispatch(&[body]);

    builder.append_to(body);
    let x = builder.binary(Opcode::LLVMAdd, builder.source(vector), invariants[0]);
    let bound =
        if has_constant { builder.constant(ty, &Constant::splat(5)) } else { invariants[1] };
    builder.sink(match *op {
        Op::ICmp { predicate, .. } => builder.cast(
            Opcode::LLVMSExt,
            builder.compare(spell(PREDICATES, predicate)?, x, bound),
            vector,
        ),
        _ => builder.intrinsic(spell(BINARY_INTRINSICS, op.binary()?)?, &[x, bound]),
    });
    builder.dispatch(&[body]);
    Some(replica)
}

/// The kept blocks that control can meet first from `starts`. A start that is itself kept is listed
/// as often as it is given, since its phis have an operand for each edge.
fn reach(starts: impl IntoIterator<Item = BasicBlock>, kept: &HashSet<BasicBlock>) -> Vec<Target> {
    let (direct, mut pending): (Vec<_>, Vec<_>) =
        starts.into_iter().partition(|block| kept.contains(block));
    let mut seen: HashSet<BasicBlock> = direct.iter().copied().collect();
    let mut targets: Vec<Target> = direct.into_iter().map(Some).collect();
    let mut leaves = false;
    while let Some(block) = pending.pop() {
        if !seen.insert(block) {
            continue;
        }
        if kept.contains(&block) {
            targets.push(Some(block));
        } else {
            leaves |= block.successors().next().is_none();
            pending.extend(block.successors());
        }
    }
    targets.extend((leaves && !targets.is_empty()).then_some(None));
    targets
}

fn dispatch(replica: &Replica, from: BasicBlock, targets: &[Target]) {
    let exit = || {
        let block = replica.function.append_block();
        replica.builder.append_to(block);
        replica.builder.dispatch(&[]);
        block
    };
    let blocks: Vec<BasicBlock> = targets
        .iter()
        .map(|target| target.map_or_else(exit, |block| replica.blocks[&block]))
        .collect();
    replica.builder.append_to(from);
    replica.builder.dispatch(&blocks);
}
