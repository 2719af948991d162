//! Instructions, and the blocks that hold them.

use super::{BasicBlock, Instruction, Opcode, Shape, Use, Value, instruction, is_ordinary};
use crate::llvm::shim::{self};
use llvm_sys::core::*;
use llvm_sys::debuginfo::{LLVMInstructionGetDebugLoc, LLVMInstructionSetDebugLoc};
use llvm_sys::{LLVMAtomicOrdering, LLVMTailCallKind, LLVMValueKind};
use std::iter::successors;
use std::ptr::null_mut;

impl Instruction {
    pub fn opcode(self) -> Opcode {
        // SAFETY: it is live, and llvm-sys knows every opcode of the supported versions.
        unsafe { LLVMGetInstructionOpcode(self.0.0) }
    }

    pub fn block(self) -> BasicBlock {
        // SAFETY: it is live, and every instruction that we hold is in a block.
        BasicBlock(unsafe { LLVMGetInstructionParent(self.0.0) })
    }

    /// `None` for a terminator.
    pub fn next(self) -> Option<Instruction> {
        // SAFETY: it is live.
        instruction(unsafe { LLVMGetNextInstruction(self.0.0) })
    }

    pub fn operand(self, index: usize) -> Value {
        self.operands().nth(index).expect("the operand exists")
    }

    pub fn operand_uses(self) -> impl Iterator<Item = Use> {
        // SAFETY: it is live, and has each of these operands.
        (0..self.operands().count() as u32)
            .map(move |index| Use(unsafe { LLVMGetOperandUse(self.0.0, index) }))
    }

    /// Also moves the use to the front of `new`'s list.
    pub fn set_operand(self, index: usize, new: Value) {
        // SAFETY: it is live, and an instruction is a user.
        assert!(index < unsafe { LLVMGetNumOperands(self.0.0) } as usize);
        // SAFETY: the operand exists.
        unsafe { LLVMSetOperand(self.0.0, index as u32, new.0) }
    }

    /// The block that each operand of a phi comes from.
    pub fn incoming_blocks(self) -> impl Iterator<Item = BasicBlock> {
        assert!(self.opcode() == Opcode::LLVMPHI);
        // SAFETY: it is a phi, with a block for each operand.
        (0..self.operands().count() as u32)
            .map(move |index| BasicBlock(unsafe { LLVMGetIncomingBlock(self.0.0, index) }))
    }

    pub fn add_incoming(self, mut value: Value, mut block: BasicBlock) {
        assert!(self.opcode() == Opcode::LLVMPHI);
        // SAFETY: it is a phi, and each list has the one entry promised.
        unsafe { LLVMAddIncoming(self.0.0, &mut value.0, &mut block.0, 1) }
    }

    /// A compare's predicate, in LLVM's numbering.
    pub fn predicate(self) -> Option<u32> {
        match self.opcode() {
            // SAFETY: it is an integer compare.
            Opcode::LLVMICmp => Some(unsafe { LLVMGetICmpPredicate(self.0.0) } as u32),
            // SAFETY: it is a floating-point compare.
            Opcode::LLVMFCmp => Some(unsafe { LLVMGetFCmpPredicate(self.0.0) } as u32),
            _ => None,
        }
    }

    pub fn has_same_sign(self) -> bool {
        // SAFETY: only an integer compare is asked.
        self.opcode() == Opcode::LLVMICmp && unsafe { shim::polarityHasSameSign(self.0.0) }
    }

    pub fn fast_math_flags(self) -> u32 {
        // SAFETY: only an instruction that can have the flags is asked for them.
        unsafe {
            if LLVMCanValueUseFastMathFlags(self.0.0) != 0 {
                LLVMGetFastMathFlags(self.0.0)
            } else {
                0
            }
        }
    }

    pub fn set_fast_math_flags(self, flags: u32) {
        // SAFETY: only an instruction that can have the flags is given them.
        unsafe {
            if LLVMCanValueUseFastMathFlags(self.0.0) != 0 {
                LLVMSetFastMathFlags(self.0.0, flags);
            }
        }
    }

    /// A shuffle's source lanes, with `None` for poison.
    pub fn shuffle_order(self) -> impl Iterator<Item = Option<i64>> {
        assert!(self.opcode() == Opcode::LLVMShuffleVector);
        // SAFETY: it is a shuffle, and each index is within its mask.
        let lanes = unsafe {
            (0..LLVMGetNumMaskElements(self.0.0)).map(move |lane| LLVMGetMaskValue(self.0.0, lane))
        };
        lanes.map(|lane| (lane >= 0).then_some(lane.into()))
    }

    /// Whether it receives an exception, and so must lead its block.
    pub fn is_pad(self) -> bool {
        matches!(
            self.opcode(),
            Opcode::LLVMLandingPad | Opcode::LLVMCatchPad | Opcode::LLVMCleanupPad
        )
    }

    pub fn is_call(self) -> bool {
        matches!(self.opcode(), Opcode::LLVMCall | Opcode::LLVMInvoke)
    }

    pub fn callee(self) -> Option<Value> {
        // SAFETY: only a call is asked.
        self.is_call().then(|| Value(unsafe { LLVMGetCalledValue(self.0.0) }))
    }

    /// The name, after `llvm.`, of the intrinsic that this calls.
    pub fn intrinsic(self) -> Option<String> {
        let callee =
            self.callee().filter(|callee| callee.kind() == LLVMValueKind::LLVMFunctionValueKind)?;
        Some(callee.name().strip_prefix("llvm.")?.to_owned())
    }

    /// Whether a call has an ordinary convention, no operand bundles, and need not be a tail call.
    pub fn is_plain_call(self) -> bool {
        assert!(self.is_call());
        // SAFETY: it is a call or an invoke, and only a call is asked for its tail kind.
        unsafe {
            let must_tail = self.opcode() == Opcode::LLVMCall
                && LLVMGetTailCallKind(self.0.0) == LLVMTailCallKind::LLVMTailCallKindMustTail;
            !must_tail
                && LLVMGetNumOperandBundles(self.0.0) == 0
                && is_ordinary(LLVMGetInstructionCallConv(self.0.0))
        }
    }

    pub fn is_atomic(self) -> bool {
        match self.opcode() {
            Opcode::LLVMLoad | Opcode::LLVMStore => {
                // SAFETY: it is a load or a store.
                let ordering = unsafe { LLVMGetOrdering(self.0.0) };
                ordering != LLVMAtomicOrdering::LLVMAtomicOrderingNotAtomic
            }
            opcode => matches!(
                opcode,
                Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg | Opcode::LLVMFence
            ),
        }
    }

    fn is_access(self) -> bool {
        matches!(self.opcode(), Opcode::LLVMLoad | Opcode::LLVMStore)
    }

    pub fn is_volatile(self) -> bool {
        // SAFETY: only a load or a store is asked.
        self.is_access() && unsafe { LLVMGetVolatile(self.0.0) != 0 }
    }

    /// The alignment of a load or a store that is not volatile, atomic or non-temporal.
    pub fn plain_alignment(self) -> Option<u32> {
        let is_special = self.is_volatile() || self.is_atomic() || self.has_metadata("nontemporal");
        // SAFETY: only a load or a store is asked.
        (self.is_access() && !is_special).then(|| unsafe { LLVMGetAlignment(self.0.0) })
    }

    pub fn has_side_effects(self) -> bool {
        // SAFETY: it is live.
        unsafe { shim::polarityHasSideEffects(self.0.0) }
    }

    fn metadata_kind(self, name: &str) -> u32 {
        // SAFETY: the context is live, and the name has the length given.
        unsafe {
            LLVMGetMDKindIDInContext(
                LLVMGetTypeContext(self.ty().0),
                name.as_ptr().cast(),
                name.len() as u32,
            )
        }
    }

    pub fn has_metadata(self, name: &str) -> bool {
        // SAFETY: it is live.
        !unsafe { LLVMGetMetadata(self.0.0, self.metadata_kind(name)) }.is_null()
    }

    pub fn copy_metadata(self, from: Instruction, name: &str) {
        let kind = self.metadata_kind(name);
        // SAFETY: both are live; a null node means none.
        unsafe { LLVMSetMetadata(self.0.0, kind, LLVMGetMetadata(from.0.0, kind)) }
    }

    /// Drops the source location, and all metadata but the kinds named.
    pub fn retain_metadata(self, names: &[&str]) {
        // SAFETY: it is live; the list has `count` entries, and is a copy that we dispose of.
        unsafe {
            LLVMInstructionSetDebugLoc(self.0.0, null_mut());
            let mut count = 0;
            let entries = LLVMInstructionGetAllMetadataOtherThanDebugLoc(self.0.0, &mut count);
            for kind in
                (0..count as u32).map(|index| LLVMValueMetadataEntriesGetKind(entries, index))
            {
                if !names.iter().any(|name| self.metadata_kind(name) == kind) {
                    LLVMSetMetadata(self.0.0, kind, null_mut());
                }
            }
            LLVMDisposeValueMetadataEntries(entries);
        }
    }

    pub fn copy_location(self, from: Instruction) {
        // SAFETY: both are live; a null location means none.
        unsafe { LLVMInstructionSetDebugLoc(self.0.0, LLVMInstructionGetDebugLoc(from.0.0)) }
    }

    pub fn swap_weights(self) {
        // SAFETY: it is live.
        unsafe { shim::polaritySwapWeights(self.0.0) }
    }

    /// Restates the debug records that name this instruction in terms of its operands.
    pub fn salvage_debug_info(self) {
        // SAFETY: it is live.
        unsafe { shim::polaritySalvageDebugInfo(self.0.0) }
    }

    pub fn replace_outside_block_with(self, new: Value) {
        assert!(self.ty() == new.ty());
        // SAFETY: both are live, and of one type.
        unsafe { shim::polarityReplaceUsesOutsideBlock(self.0.0, new.0) }
    }

    /// Ends the instruction's life. Whatever still reads it reads poison.
    pub fn erase(self) {
        if !matches!(self.ty().shape(), Shape::Void) {
            self.replace_with(self.ty().poison());
        }
        // SAFETY: it is live, and has no uses.
        unsafe { LLVMInstructionEraseFromParent(self.0.0) }
    }
}

impl BasicBlock {
    pub fn as_value(self) -> Value {
        // SAFETY: it is live.
        Value(unsafe { LLVMBasicBlockAsValue(self.0) })
    }

    pub fn instructions(self) -> impl Iterator<Item = Instruction> {
        // SAFETY: it is live.
        successors(instruction(unsafe { LLVMGetFirstInstruction(self.0) }), |at| at.next())
    }

    pub fn terminator(self) -> Instruction {
        // SAFETY: it is live.
        instruction(unsafe { LLVMGetBasicBlockTerminator(self.0) }).expect("the block is finished")
    }

    pub fn successors(self) -> impl Iterator<Item = BasicBlock> {
        let end = self.terminator().0.0;
        // SAFETY: it is a terminator, and has each of these successors.
        unsafe {
            (0..LLVMGetNumSuccessors(end))
                .map(move |index| BasicBlock(LLVMGetSuccessor(end, index)))
        }
    }
}
