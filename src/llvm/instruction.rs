//! Instructions, and the blocks that hold them.

use super::handle::is_ordinary;
use super::shim;
use super::{BasicBlock, Function, Instruction, Opcode, Ty, Use, Value, ValueKind};
use llvm_sys::core::*;
use llvm_sys::debuginfo::{LLVMInstructionGetDebugLoc, LLVMInstructionSetDebugLoc};
use llvm_sys::{LLVMAtomicOrdering, LLVMTailCallKind};
use std::iter::successors;
use std::ptr::null_mut;

impl<'ir> Instruction<'ir> {
    pub fn opcode(self) -> Opcode {
        // SAFETY: it is live, and llvm-sys knows every opcode of the supported versions.
        unsafe { LLVMGetInstructionOpcode(self.raw) }
    }

    pub fn opcode_name(self) -> &'static str {
        // SAFETY: it is live, and the name is static.
        unsafe { shim::polarityOpcodeName(self.raw) }.as_str()
    }

    pub fn is_terminator(self) -> bool {
        self.next().is_none()
    }

    pub fn block(self) -> BasicBlock<'ir> {
        // SAFETY: it is live, and every instruction that we hold is in a block.
        BasicBlock::new(unsafe { LLVMGetInstructionParent(self.raw) })
    }

    /// `None` for a terminator.
    pub fn next(self) -> Option<Instruction<'ir>> {
        // SAFETY: it is live.
        Instruction::or_none(unsafe { LLVMGetNextInstruction(self.raw) })
    }

    pub fn operand(self, index: usize) -> Value<'ir> {
        self.operands().nth(index).expect("the operand exists")
    }

    pub fn operand_uses(self) -> impl Iterator<Item = Use<'ir>> {
        // SAFETY: it is live, and has each of these operands.
        (0..self.operands().count() as u32)
            .map(move |index| Use::new(unsafe { LLVMGetOperandUse(self.raw, index) }))
    }

    /// Also moves the use to the front of `new`'s list.
    pub fn set_operand(self, index: usize, new: Value) {
        // SAFETY: it is live, and an instruction is a user.
        assert!(index < unsafe { LLVMGetNumOperands(self.raw) } as usize);
        // SAFETY: the operand exists.
        unsafe { LLVMSetOperand(self.raw, index as u32, new.raw) }
    }

    /// The block that each operand of a phi comes from.
    pub fn incoming_blocks(self) -> impl Iterator<Item = BasicBlock<'ir>> {
        assert!(self.opcode() == Opcode::LLVMPHI);
        // SAFETY: it is a phi, with a block for each operand.
        (0..self.operands().count() as u32)
            .map(move |index| BasicBlock::new(unsafe { LLVMGetIncomingBlock(self.raw, index) }))
    }

    pub fn add_incoming(self, mut value: Value, mut block: BasicBlock) {
        assert!(self.opcode() == Opcode::LLVMPHI);
        // SAFETY: it is a phi, and each list has the one entry promised.
        unsafe { LLVMAddIncoming(self.raw, &mut value.raw, &mut block.raw, 1) }
    }

    /// What a phi is when control comes from `block`.
    pub fn incoming_from(self, block: BasicBlock<'ir>) -> Option<Value<'ir>> {
        self.incoming_blocks().position(|from| from == block).map(|index| self.operand(index))
    }

    /// The value of each case of a switch, in the order of its successors after the default.
    pub fn case_values(self) -> Vec<Value<'ir>> {
        assert!(self.opcode() == Opcode::LLVMSwitch);
        let mut values = Vec::new();
        let mut keep = |raw| values.push(Value::new(raw));
        // SAFETY: it is a switch.
        unsafe { shim::polarityCaseValues(self.raw, shim::Sink::new(&mut keep)) };
        values
    }

    /// A compare's predicate, in LLVM's numbering.
    pub fn predicate(self) -> Option<u32> {
        match self.opcode() {
            // SAFETY: it is an integer compare.
            Opcode::LLVMICmp => Some(unsafe { LLVMGetICmpPredicate(self.raw) } as u32),
            // SAFETY: it is a floating-point compare.
            Opcode::LLVMFCmp => Some(unsafe { LLVMGetFCmpPredicate(self.raw) } as u32),
            _ => None,
        }
    }

    pub fn has_same_sign(self) -> bool {
        // SAFETY: only an integer compare is asked.
        self.opcode() == Opcode::LLVMICmp && unsafe { shim::polarityHasSameSign(self.raw) }
    }

    /// Whether it is an `or` of operands that have no bit in common.
    pub fn is_disjoint(self) -> bool {
        // SAFETY: only an `or` is asked.
        self.opcode() == Opcode::LLVMOr && unsafe { LLVMGetIsDisjoint(self.raw) != 0 }
    }

    /// The operands of a logical `or` or `and` of two conditions, in either of LLVM's spellings.
    pub fn logical_operands(self, is_or: bool) -> Option<[Value<'ir>; 2]> {
        let is = |value: Value, truth: bool| value.as_int() == Some(-i64::from(truth));
        match (self.opcode(), &Vec::from_iter(self.operands())[..], is_or) {
            (Opcode::LLVMOr, &[a, b], true) | (Opcode::LLVMAnd, &[a, b], false) => Some([a, b]),
            (Opcode::LLVMSelect, &[a, yes, b], true) if is(yes, true) => Some([a, b]),
            (Opcode::LLVMSelect, &[a, b, no], false) if is(no, false) => Some([a, b]),
            _ => None,
        }
    }

    /// Whether this load is safe wherever its pointer is available.
    pub fn is_speculatable(self) -> bool {
        // SAFETY: only a load is asked.
        self.opcode() == Opcode::LLVMLoad && unsafe { shim::polarityIsSpeculatable(self.raw) }
    }

    pub fn fast_math_flags(self) -> u32 {
        // SAFETY: only an instruction that can have the flags is asked for them.
        unsafe {
            if LLVMCanValueUseFastMathFlags(self.raw) != 0 {
                LLVMGetFastMathFlags(self.raw)
            } else {
                0
            }
        }
    }

    pub fn set_fast_math_flags(self, flags: u32) {
        // SAFETY: only an instruction that can have the flags is given them.
        unsafe {
            if LLVMCanValueUseFastMathFlags(self.raw) != 0 {
                LLVMSetFastMathFlags(self.raw, flags);
            }
        }
    }

    /// A shuffle's source lanes, with `None` for poison.
    pub fn shuffle_order(self) -> impl Iterator<Item = Option<i64>> {
        assert!(self.opcode() == Opcode::LLVMShuffleVector);
        // SAFETY: it is a shuffle, and each index is within its mask.
        let lanes = unsafe {
            (0..LLVMGetNumMaskElements(self.raw)).map(move |lane| LLVMGetMaskValue(self.raw, lane))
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

    pub fn callee(self) -> Option<Value<'ir>> {
        // SAFETY: only a call is asked.
        self.is_call().then(|| Value::new(unsafe { LLVMGetCalledValue(self.raw) }))
    }

    /// The name of the intrinsic that this calls, without `llvm.` and without type suffixes.
    pub fn intrinsic(self) -> Option<&'static str> {
        // SAFETY: it is live, and the name is static.
        unsafe { shim::polarityIntrinsicName(self.raw) }.as_str().strip_prefix("llvm.")
    }

    /// Whether it calls a function that is marked `cold`.
    pub fn is_cold_call(self) -> bool {
        let callee =
            self.callee().filter(|callee| callee.kind() == ValueKind::LLVMFunctionValueKind);
        callee.is_some_and(|callee| Function(callee).has_any_attribute(&["cold"]))
    }

    /// Whether a call has an ordinary convention, no operand bundles, and need not be a tail call.
    pub fn is_plain_call(self) -> bool {
        assert!(self.is_call());
        // SAFETY: it is a call or an invoke, and only a call is asked for its tail kind.
        unsafe {
            let must_tail = self.opcode() == Opcode::LLVMCall
                && LLVMGetTailCallKind(self.raw) == LLVMTailCallKind::LLVMTailCallKindMustTail;
            !must_tail
                && LLVMGetNumOperandBundles(self.raw) == 0
                && is_ordinary(LLVMGetInstructionCallConv(self.raw))
        }
    }

    pub fn is_atomic(self) -> bool {
        match self.opcode() {
            Opcode::LLVMLoad | Opcode::LLVMStore => {
                // SAFETY: it is a load or a store.
                let ordering = unsafe { LLVMGetOrdering(self.raw) };
                ordering != LLVMAtomicOrdering::LLVMAtomicOrderingNotAtomic
            }
            opcode => matches!(
                opcode,
                Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg | Opcode::LLVMFence
            ),
        }
    }

    /// Whether it is a `memcpy`, a `memmove` or a `memset`.
    pub fn is_memory_intrinsic(self) -> bool {
        matches!(self.intrinsic(), Some("memcpy" | "memmove" | "memset"))
    }

    pub fn is_access(self) -> bool {
        matches!(self.opcode(), Opcode::LLVMLoad | Opcode::LLVMStore)
    }

    /// The pointer of a load or a store.
    pub fn accessed_pointer(self) -> Value<'ir> {
        self.operand(usize::from(self.opcode() == Opcode::LLVMStore))
    }

    /// The type that a load or a store accesses.
    pub fn accessed_type(self) -> Ty<'ir> {
        if self.opcode() == Opcode::LLVMStore { self.operand(0).ty() } else { self.ty() }
    }

    pub fn is_volatile(self) -> bool {
        // SAFETY: only a load or a store is asked.
        self.is_access() && unsafe { LLVMGetVolatile(self.raw) != 0 }
    }

    /// The alignment of a load or a store that is not volatile, atomic or non-temporal.
    pub fn plain_alignment(self) -> Option<u32> {
        let is_special = self.is_volatile() || self.is_atomic() || self.has_metadata("nontemporal");
        // SAFETY: only a load or a store is asked.
        (self.is_access() && !is_special).then(|| unsafe { LLVMGetAlignment(self.raw) })
    }

    pub fn has_side_effects(self) -> bool {
        // SAFETY: it is live.
        unsafe { shim::polarityHasSideEffects(self.raw) }
    }

    /// Whether it only informs the optimiser or a profiler, so that leaving it out changes nothing.
    pub fn is_hint(self) -> bool {
        matches!(
            self.intrinsic(),
            Some("assume" | "experimental.noalias.scope.decl" | "pseudoprobe")
        )
    }

    fn metadata_kind(self, name: &str) -> u32 {
        // SAFETY: the context is live, and the name has the length given.
        unsafe {
            LLVMGetMDKindIDInContext(
                LLVMGetTypeContext(self.ty().raw),
                name.as_ptr().cast(),
                name.len() as u32,
            )
        }
    }

    pub fn has_metadata(self, name: &str) -> bool {
        // SAFETY: it is live.
        !unsafe { LLVMGetMetadata(self.raw, self.metadata_kind(name)) }.is_null()
    }

    pub fn copy_metadata(self, from: Instruction, name: &str) {
        let kind = self.metadata_kind(name);
        // SAFETY: both are live; a null node means none.
        unsafe { LLVMSetMetadata(self.raw, kind, LLVMGetMetadata(from.raw, kind)) }
    }

    /// Drops the source location, and all metadata but the kinds named.
    pub fn retain_metadata(self, names: &[&str]) {
        // SAFETY: it is live; the list has `count` entries, and is a copy that we dispose of.
        unsafe {
            LLVMInstructionSetDebugLoc(self.raw, null_mut());
            let mut count = 0;
            let entries = LLVMInstructionGetAllMetadataOtherThanDebugLoc(self.raw, &mut count);
            for kind in
                (0..count as u32).map(|index| LLVMValueMetadataEntriesGetKind(entries, index))
            {
                if !names.iter().any(|name| self.metadata_kind(name) == kind) {
                    LLVMSetMetadata(self.raw, kind, null_mut());
                }
            }
            LLVMDisposeValueMetadataEntries(entries);
        }
    }

    /// The file and line in its function's own source, if there is debug info.
    pub fn location(self) -> Option<(String, u32)> {
        let mut file = shim::Text::new("");
        // SAFETY: it is live, and its location owns the name.
        let line = unsafe { shim::polarityOutermostLine(self.raw, &mut file) };
        (line > 0).then(|| (file.to_text(), line))
    }

    /// On a loop's latch, the value of the hint `name`; 1 for a hint that has none.
    pub fn loop_hint(self, name: &str) -> Option<i64> {
        let mut value = 0;
        // SAFETY: it is live, and the name outlives the call.
        unsafe { shim::polarityLoopHint(self.raw, shim::Text::new(name), &mut value) }
            .then_some(value)
    }

    pub fn copy_location(self, from: Instruction) {
        // SAFETY: both are live; a null location means none.
        unsafe { LLVMInstructionSetDebugLoc(self.raw, LLVMInstructionGetDebugLoc(from.raw)) }
    }

    pub fn swap_weights(self) {
        // SAFETY: it is live.
        unsafe { shim::polaritySwapWeights(self.raw) }
    }

    pub fn replace_outside_block_with(self, new: Value) {
        assert!(self.ty() == new.ty());
        // SAFETY: both are live, and of one type.
        unsafe { shim::polarityReplaceUsesOutsideBlock(self.raw, new.raw) }
    }
}

impl<'ir> BasicBlock<'ir> {
    pub fn function(self) -> Function<'ir> {
        // SAFETY: it is live, and every block that we hold is in a function.
        Function(Value::new(unsafe { LLVMGetBasicBlockParent(self.raw) }))
    }

    pub fn as_value(self) -> Value<'ir> {
        // SAFETY: it is live.
        Value::new(unsafe { LLVMBasicBlockAsValue(self.raw) })
    }

    pub fn instructions(self) -> impl Iterator<Item = Instruction<'ir>> {
        // SAFETY: it is live.
        successors(Instruction::or_none(unsafe { LLVMGetFirstInstruction(self.raw) }), |inst| {
            inst.next()
        })
    }

    pub fn phis(self) -> impl Iterator<Item = Instruction<'ir>> {
        self.instructions().take_while(|inst| inst.opcode() == Opcode::LLVMPHI)
    }

    pub fn terminator(self) -> Instruction<'ir> {
        // SAFETY: it is live.
        Instruction::or_none(unsafe { LLVMGetBasicBlockTerminator(self.raw) })
            .expect("the block is finished")
    }

    pub fn successors(self) -> impl Iterator<Item = BasicBlock<'ir>> {
        let end = self.terminator().raw;
        // SAFETY: it is a terminator, and has each of these successors.
        unsafe {
            (0..LLVMGetNumSuccessors(end))
                .map(move |index| BasicBlock::new(LLVMGetSuccessor(end, index)))
        }
    }
}
