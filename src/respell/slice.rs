//! Makes a region into a function of its own, which the back end can price in about a millisecond.
//!
//! The slice keeps the region's blocks and the paths between them, because where a mask crosses
//! from one block to another, and what is inside a loop, both change its price. Volatile accesses
//! stand for whatever comes in and goes out. A compare and a select in a loop become:
//!
//! ```llvm
//! define void @polarity.probe(<8 x i32> %k) {     ; made outside the kept blocks
//!   br label %loop
//! loop:
//!   %a = load volatile <8 x i32>, ptr inttoptr (i32 256 to ptr)
//!   %c = icmp ult <8 x i32> %a, %k
//!   %s = select <8 x i1> %c, <8 x i32> %a, <8 x i32> zeroinitializer
//!   store volatile <8 x i32> %s, ptr inttoptr (i32 256 to ptr)
//!   br label %loop
//! }
//! ```

use super::lift::Lifted;
use super::split::Cut;
use crate::llvm::{BasicBlock, Instruction, Opcode, Ty, Value};
use crate::probe::{Copier, StandIns};
use crate::region::{Id, Op};
use std::collections::{BTreeSet, HashSet};

/// A kept block, or `None` for leaving the function.
type Target<'ir> = Option<BasicBlock<'ir>>;

pub struct Slice<'a> {
    lifted: &'a Lifted<'a>,
    cut: &'a Cut,
    /// The inputs that come from outside the kept blocks, other than masks.
    parameters: Vec<Value<'a>>,
    /// The masks among those inputs. Not every calling convention can pass one, so they are loaded.
    masks: Vec<Value<'a>>,
    /// Where the function's entry leads, unless it is itself kept.
    entry: Option<Vec<Target<'a>>>,
    blocks: Vec<SliceBlock<'a>>,
}

struct SliceBlock<'a> {
    original: BasicBlock<'a>,
    nodes: Vec<Id>,
    /// Where it may go next; `None` if the region has its branch.
    targets: Option<Vec<Target<'a>>>,
    /// Whether it only stands in for the code beyond one side of such a branch.
    is_detour: bool,
}

impl<'a> Slice<'a> {
    pub fn new(lifted: &'a Lifted, cut: &'a Cut) -> Self {
        let region = &cut.region;
        let mut numbers = BTreeSet::new();
        for node in region.ids().map(|id| &region[id]).filter(|node| node.op != Op::Input) {
            let from = if let Op::Phi(from) = &node.op { &from[..] } else { &[] };
            numbers.extend(node.block.iter().chain(from).map(|block| cut.blocks[block.index()]));
        }
        let in_order = || numbers.iter().map(|&block| lifted.block(block));
        let kept: HashSet<BasicBlock> = in_order().collect();
        let home = |id: Id| {
            lifted
                .instruction(cut.origin(id))
                .map(Instruction::block)
                .filter(|block| kept.contains(block))
        };

        let mut blocks = Vec::new();
        let mut detours = Vec::new();
        for original in in_order() {
            let mut nodes: Vec<Id> =
                region.ids().filter(|&id| home(id) == Some(original)).collect();
            nodes.sort_by_key(|&id| (!matches!(region[id].op, Op::Phi(_)), cut.origin(id)));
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
        let (masks, parameters) = inputs
            .map(|id| lifted.value(cut.origin(id)))
            .filter(|value| value.is_data() && !value.is_constant())
            .partition(|value| {
                value.ty().describe().is_mask() && value.ty().describe().is_vector()
            });
        let entry = lifted.entry();
        Self {
            lifted,
            cut,
            parameters,
            masks,
            entry: (!kept.contains(&entry))
                .then(|| reach([entry], &kept).into_iter().filter(Option::is_some).collect()),
            blocks,
        }
    }

    pub fn parameter_types(&self) -> Vec<Ty<'a>> {
        self.parameters.iter().map(|parameter| parameter.ty()).collect()
    }

    /// Fills a probe that takes [`Self::parameter_types`].
    pub fn copy(&self, copier: &mut Copier<'a>, stand_ins: &StandIns<'a>) {
        copier.values.extend(self.parameters.iter().copied().zip(copier.function.parameters()));
        let entry = self.entry.as_ref().map(|targets| (copier.function.append_block(), targets));
        self.blocks.iter().for_each(|block| copier.add_block(block.original));
        copier.builder.append_to(copier.function.entry());
        for &mask in &self.masks {
            copier.values.insert(mask, copier.source(mask.ty()));
        }

        if let Some((block, targets)) = entry {
            dispatch(copier, block, targets);
        }
        for block in &self.blocks {
            let copy = copier.blocks[&block.original];
            copier.builder.append_to(copy);
            self.fill(copier, stand_ins, block);
            if let Some(targets) = &block.targets {
                dispatch(copier, copy, targets);
            }
        }
        copier.connect();
    }

    fn fill(&self, copier: &mut Copier<'a>, stand_ins: &StandIns<'a>, block: &SliceBlock) {
        if block.is_detour {
            // With nothing on either side, the branch would be folded away.
            copier.unknown_word();
        }
        let mut escaping = Vec::new();
        for &id in &block.nodes {
            let node = &self.cut.region[id];
            let inst = self.lifted.instruction(self.cut.origin(id)).expect("it is in a block");
            if !matches!(node.op, Op::Phi(_)) {
                escaping.drain(..).for_each(|value| copier.sink(value));
            }
            let is_simple = !inst.is_terminator()
                && !inst.is_pad()
                && (inst.opcode() != Opcode::LLVMCall || inst.intrinsic().is_some());
            match node.op {
                Op::Input if !inst.is_data() => {}
                Op::Input => _ = copier.values.insert(*inst, copier.source(inst.ty())),
                Op::Branch { .. } => copier.copy(inst, &[]),
                _ if is_simple && !stand_ins.contains(&inst) => copier.copy(inst, &[]),
                _ => copier.stand_in(inst),
            }
            escaping.extend((node.escapes && inst.is_data()).then_some(*inst));
        }
        escaping.into_iter().for_each(|value| copier.sink(value));
    }
}

/// The kept blocks that control can meet first from `starts`. A start that is itself kept is listed
/// as often as it is given, since its phis have an operand for each edge.
fn reach<'a>(
    starts: impl IntoIterator<Item = BasicBlock<'a>>,
    kept: &HashSet<BasicBlock<'a>>,
) -> Vec<Target<'a>> {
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

fn dispatch<'a>(copier: &Copier<'a>, from: BasicBlock, targets: &[Target<'a>]) {
    let exit = || {
        let block = copier.function.append_block();
        copier.builder.append_to(block);
        copier.dispatch(&[]);
        block
    };
    let blocks: Vec<BasicBlock> = targets
        .iter()
        .map(|target| target.map_or_else(exit, |block| copier.blocks[&block]))
        .collect();
    copier.builder.append_to(from);
    copier.dispatch(&blocks);
}
