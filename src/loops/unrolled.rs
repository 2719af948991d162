//! Finds words that straight-line code packs bit by bit, as LLVM leaves a short loop.

use super::bits::Bits;
use super::layout::Variant;
use super::read::{Code, Reader};
use super::uses::pack::Word;
use super::widen::Widener;
use crate::llvm::{BasicBlock, Host, Instruction, Opcode};
use crate::policy::{BLOCK_READINGS, LARGEST_LOOP, LEAST_PACK};
use std::collections::HashSet;

/// A word, and the instruction that finishes it.
pub struct Unrolled<'ir> {
    pub root: Instruction<'ir>,
    pub word: Word,
    pub code: Code<'ir>,
}

impl<'ir> Unrolled<'ir> {
    pub fn replace(&self, host: &'ir Host, lanes: u32, variant: Variant) {
        let arrays = self.code.arrays.iter().map(|array| array.pointer).collect();
        let mut widener = Widener::new(&self.code, arrays, false, self.root);
        widener.confined_to = variant.confined_to;
        widener.flow.insert_before(self.root);
        widener.flow.locate_at(self.root);
        self.root.replace_with(self.word.build(&widener, lanes));
        host.body.suspect(self.root);
    }
}

pub fn find<'ir>(host: &'ir Host, block: BasicBlock<'ir>) -> Vec<Unrolled<'ir>> {
    let instructions = Vec::from_iter(block.instructions());
    // The vector loads take the place of the last instruction, so nothing may write in between.
    let runs = instructions.split(|inst| inst.has_side_effects() && !inst.is_hint());
    let mut found = Vec::new();
    for run in runs.filter(|run| run.len() <= LARGEST_LOOP) {
        let count = |test: fn(&&Instruction) -> bool| run.iter().filter(test).count();
        if count(|inst| inst.opcode() == Opcode::LLVMLoad) < LEAST_PACK
            || count(|inst| joins_bits(inst)) < LEAST_PACK - 1
        {
            continue;
        }
        let joints: HashSet<Instruction> = run.iter().copied().filter(joins_bits).collect();
        let is_root =
            |inst: &&Instruction<'ir>| joints.contains(inst) && !feeds(**inst, &joints, 2);
        // Partial sums that are each used would all be read from the start of the block.
        let mut budget = BLOCK_READINGS * run.len();
        for &root in run.iter().filter(is_root) {
            if budget == 0 {
                break;
            }
            if inputs(root, &joints) < LEAST_PACK - 1 {
                continue;
            }
            let mut reader = Reader::new(host, None, vec![block]);
            let value = reader.read(*root);
            budget = budget.saturating_sub(reader.size());
            let Ok(value) = value else { continue };
            let Reader { mut code, loads, .. } = reader;
            let word = Word::recognise(&mut code.exprs, &mut Bits::default(), value);
            let word = word.filter(|_| loads.iter().all(|load| run.contains(&load.1)));
            found.extend(word.map(|word| Unrolled { root, word, code }));
        }
    }
    found
}

fn joins_bits(inst: &Instruction) -> bool {
    let ty = inst.ty().describe();
    matches!(inst.opcode(), Opcode::LLVMOr | Opcode::LLVMAdd | Opcode::LLVMSelect)
        && ty.is_int()
        && !ty.is_vector()
        && !ty.is_mask()
}

fn moves_bits(inst: Instruction) -> bool {
    matches!(
        inst.opcode(),
        Opcode::LLVMShl | Opcode::LLVMLShr | Opcode::LLVMZExt | Opcode::LLVMTrunc
    )
}

/// Whether all of the users of `inst` are joints, or lead to one through at most `hops` shifts or casts.
fn feeds<'ir>(inst: Instruction<'ir>, joints: &HashSet<Instruction<'ir>>, hops: u32) -> bool {
    inst.uses().filter_map(|(_, user)| user.as_instruction()).all(|user| {
        joints.contains(&user) || moves_bits(user) && hops > 0 && feeds(user, joints, hops - 1)
    })
}

/// How many joints lead to `root`, itself included.
fn inputs<'ir>(root: Instruction<'ir>, joints: &HashSet<Instruction<'ir>>) -> usize {
    let mut seen = HashSet::new();
    let mut pending = vec![root];
    while let Some(inst) = pending.pop() {
        if (moves_bits(inst) || joints.contains(&inst))
            && inst.block() == root.block()
            && seen.insert(inst)
        {
            pending.extend(inst.operands().filter_map(|operand| operand.as_instruction()));
        }
    }
    seen.intersection(joints).count()
}
