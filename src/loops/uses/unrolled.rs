//! Finds words that straight-line code packs bit by bit, as LLVM leaves a short loop.

use super::word::{self, Word};
use super::{Recipe, Use, growth};
use crate::llvm::{BasicBlock, Host, Instruction, Opcode};
use crate::loops::analyse::lanes::lanes;
use crate::loops::analyse::read::{Origin, Reader};
use crate::loops::build::Choice;
use crate::loops::build::sweep::Tiers;
use crate::loops::build::widen::{Shape, Widener};
use crate::loops::expr::{Bits, Code};
use crate::loops::price::{Priced, Pricer, Quote};
use crate::loops::refusal::Outcome;
use crate::policy::{BLOCK_READINGS, LEAST_PACK, LONGEST_RUN};
use std::collections::HashSet;
use std::fmt;

struct Unrolled<'ir> {
    host: &'ir Host,
    /// The instruction that finishes the word.
    root: Instruction<'ir>,
    word: Word,
    code: Code<'ir>,
    origins: Vec<Origin<'ir>>,
    shape: Shape,
}

impl Use for Unrolled<'_> {
    fn rules(&self) -> Vec<&'static str> {
        vec![word::RULE]
    }

    fn code(&self) -> &Code<'_> {
        &self.code
    }

    fn growth(&self) -> usize {
        growth(&self.code.exprs, &[self.word.mask], Tiers::only(self.shape))
    }

    fn price(&self, pricer: &mut Pricer) -> Priced<Quote> {
        self.word.price(pricer, &self.code, self.shape)
    }

    fn build(&self, choice: Choice) {
        let arrays = self.origins.iter().map(|origin| origin.pointer).collect();
        let widener = Widener::new(&self.code, arrays, false, self.root, choice);
        widener.flow.insert_before(self.root);
        widener.flow.locate_at(self.root);
        self.root.replace_with(self.word.build(&widener, self.shape.lanes));
        self.host.body.suspect(self.root);
    }
}

impl fmt::Display for Unrolled<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}\n{}", self.word, self.code.exprs.listing(&[self.word.mask]))
    }
}

/// The words that `block` packs, each by its last instruction.
pub fn find<'ir>(
    host: &'ir Host,
    block: BasicBlock<'ir>,
) -> Vec<(Instruction<'ir>, Outcome<'ir, Recipe<'ir>>)> {
    let instructions = Vec::from_iter(block.instructions());
    // The vector loads take the place of the last instruction, so nothing may write in between.
    let runs = instructions.split(|inst| inst.has_side_effects() && !inst.is_hint());
    let mut found = Vec::new();
    for run in runs.filter(|run| run.len() <= LONGEST_RUN) {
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
            let Some(value) = value else { continue };
            let Reader { mut code, origins, loads, .. } = reader;
            let word = Word::recognise(&mut code.exprs, &mut Bits::default(), value);
            if let Some(word) = word.filter(|_| loads.iter().all(|load| run.contains(&load.1))) {
                let shape = lanes(host, &code.exprs, &[word.mask])
                    .map(|lanes| Shape::of(word.size(), lanes));
                let recipe =
                    |shape| Box::new(Unrolled { host, root, word, code, origins, shape }) as Recipe;
                found.push((root, shape.map(recipe)));
            }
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
