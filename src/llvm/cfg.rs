//! Edits of control flow. None of them updates an analysis.

use super::builder::UNNAMED;
use super::shim::{self, Sink};
use super::{BasicBlock, Builder, Instruction, Ty, Value};
use llvm_sys::core::*;

impl<'ir> Instruction<'ir> {
    /// Moves this and what follows it to a new block, to which the old one jumps.
    pub fn split_block(self) -> BasicBlock<'ir> {
        // SAFETY: it is live, and in a finished block.
        BasicBlock::new(unsafe { shim::polaritySplitBefore(self.raw) })
    }
}

impl<'ir> BasicBlock<'ir> {
    /// Each block once, in the order of its use list.
    pub fn predecessors(self) -> Vec<Self> {
        let mut all = Vec::new();
        for user in self.as_value().uses().filter_map(|(_, user)| user.as_instruction()) {
            if !all.contains(&user.block()) {
                all.push(user.block());
            }
        }
        all
    }

    /// Leads the edges from the blocks `from` through a new one. They must be branches or switches.
    pub fn split_edges(self, from: &[Self]) -> Self {
        let from = Vec::from_iter(from.iter().map(|block| block.raw));
        // SAFETY: all are live.
        let new = unsafe { shim::polaritySplitEdges(self.raw, from[..].into()) };
        Self::or_none(new).expect("the block is no pad")
    }

    /// Has the edge to `old` go to `new` instead. It changes no phi.
    pub fn redirect(self, old: Self, new: Self) {
        let index = self.successors().position(|next| next == old).expect("it is a successor");
        // SAFETY: all are live, and the terminator has that successor.
        unsafe { LLVMSetSuccessor(self.terminator().raw, index as u32, new.raw) }
    }

    /// Has its phis take from `new` what they took from `old`.
    pub fn replace_incoming_block(self, old: Self, new: Self) {
        // SAFETY: all are live.
        unsafe { shim::polarityReplaceIncomingBlock(self.raw, old.raw, new.raw) }
    }
}

/// A copy of some blocks, which leaves as they do and which nothing enters at first.
pub struct Twins<'ir>(Vec<[Value<'ir>; 2]>);

impl<'ir> Twins<'ir> {
    pub fn of(blocks: &[BasicBlock<'ir>]) -> Self {
        let (raw, mut pairs) = (Vec::from_iter(blocks.iter().map(|block| block.raw)), Vec::new());
        let mut keep =
            |twins: shim::Twins| pairs.push([twins.original, twins.copy].map(Value::new));
        assert!(!blocks.is_empty());
        // SAFETY: the blocks are live, and finished.
        unsafe { shim::polarityCloneBlocks(raw[..].into(), Sink::new(&mut keep)) };
        Self(pairs)
    }

    fn copy(&self, original: Value) -> Value<'ir> {
        self.0.iter().find(|pair| pair[0] == original).expect("it has been copied")[1]
    }

    pub fn block(&self, original: BasicBlock) -> BasicBlock<'ir> {
        // SAFETY: the copy of a block is a block.
        BasicBlock::new(unsafe { LLVMValueAsBasicBlock(self.copy(original.as_value()).raw) })
    }

    pub fn instruction(&self, original: Instruction) -> Instruction<'ir> {
        Instruction(self.copy(*original))
    }

    /// Once the copy has been wired in, has each use read whichever of two twins ran last.
    pub fn merge(self) {
        for [original, copy] in self.0.into_iter().filter(|[original, _]| original.is_data()) {
            // SAFETY: of the values that were copied, only instructions are data.
            unsafe { shim::polarityMergeTwins(original.raw, copy.raw) }
        }
    }
}

impl<'ir> Builder<'ir> {
    pub fn alloca(&self, ty: Ty) -> Value<'ir> {
        // SAFETY: the type is live.
        Value::new(unsafe { LLVMBuildAlloca(self.raw, ty.raw, UNNAMED) })
    }

    /// Room on the stack for so many `entries` of `ty`, throughout the function.
    pub fn buffer(&self, ty: Ty, entries: u32) -> Value<'ir> {
        let function = self.current_block().function();
        let builder = Builder::new(function);
        builder.insert_before(function.entry().instructions().next().expect("it has a terminator"));
        // SAFETY: the type is live, and has a size.
        builder.alloca(Ty::new(unsafe { llvm_sys::core::LLVMArrayType2(ty.raw, entries.into()) }))
    }
}
