//! Handles to LLVM IR.
//!
//! A handle's type says what it points to, and is only made after a check or by a call that
//! promises it. Handles are made during one run of the pass and do not outlive it. The only things
//! destroyed meanwhile are dead instructions, as the emitter's last step, and a [`Module`], with the
//! replica that holds its handles. That is what "live" means in the comments below.

use super::shim::{self, Sink, Text};
use llvm_sys::core::*;
use llvm_sys::debuginfo::{LLVMInstructionGetDebugLoc, LLVMInstructionSetDebugLoc};
use llvm_sys::prelude::*;
use llvm_sys::target::{LLVMByteOrder, LLVMByteOrdering, LLVMGetModuleDataLayout};
use llvm_sys::{LLVMAtomicOrdering, LLVMCallConv, LLVMTailCallKind, LLVMTypeKind, LLVMValueKind};
use std::ffi::{CStr, c_char};
use std::iter::successors;
use std::ops::Deref;
use std::ptr::null_mut;

pub use llvm_sys::LLVMOpcode as Opcode;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Ty(pub(super) LLVMTypeRef);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value(pub(super) LLVMValueRef);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Instruction(pub(super) Value);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct BasicBlock(pub(super) LLVMBasicBlockRef);

#[derive(Clone, Copy)]
pub struct Function(pub(super) Value);

/// One operand slot of an instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Use(LLVMUseRef);

/// A module of our own, in the host's context.
pub struct Module(LLVMModuleRef);

impl Deref for Instruction {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}

impl Deref for Function {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}

fn non_null<T>(pointer: *mut T) -> Option<*mut T> {
    (!pointer.is_null()).then_some(pointer)
}

/// Whether every target has this calling convention.
fn is_ordinary(convention: u32) -> bool {
    convention == LLVMCallConv::LLVMCCallConv as u32
        || convention == LLVMCallConv::LLVMFastCallConv as u32
}

fn instruction(raw: LLVMValueRef) -> Option<Instruction> {
    non_null(raw).map(|raw| Instruction(Value(raw)))
}

/// Reads a string from a C function that gives its length through a pointer.
///
/// # Safety
/// `get` must return that many readable bytes.
unsafe fn string<N: Default + TryInto<usize>>(get: impl FnOnce(&mut N) -> *const c_char) -> String {
    let mut length = N::default();
    let data = get(&mut length);
    let Ok(length @ 1..) = length.try_into() else {
        return String::new();
    };
    // SAFETY: as the caller promises.
    let bytes = unsafe { std::slice::from_raw_parts(data.cast(), length) };
    String::from_utf8_lossy(bytes).into_owned()
}

pub enum Shape {
    Void,
    Int(u32),
    Float,
    Double,
    OtherFloat,
    Pointer {
        address_space: u32,
    },
    Vector {
        lanes: u32,
        scalable: bool,
        element: Ty,
    },
    Aggregate(Vec<Ty>),
    /// Labels, metadata and tokens: operands that are not data.
    Marker,
    Exotic,
}

impl Ty {
    pub fn shape(self) -> Shape {
        use LLVMTypeKind::*;
        // SAFETY: the type is live, and each query is made only of the kind that answers it.
        unsafe {
            let kind = shim::LLVMGetTypeKind(self.0);
            let is = |wanted: LLVMTypeKind| kind == wanted as u32;
            match () {
                () if is(LLVMIntegerTypeKind) => Shape::Int(LLVMGetIntTypeWidth(self.0)),
                () if is(LLVMPointerTypeKind) => Shape::Pointer {
                    address_space: LLVMGetPointerAddressSpace(self.0),
                },
                () if is(LLVMVectorTypeKind) || is(LLVMScalableVectorTypeKind) => Shape::Vector {
                    lanes: LLVMGetVectorSize(self.0),
                    scalable: is(LLVMScalableVectorTypeKind),
                    element: Ty(LLVMGetElementType(self.0)),
                },
                () if is(LLVMVoidTypeKind) => Shape::Void,
                () if is(LLVMFloatTypeKind) => Shape::Float,
                () if is(LLVMDoubleTypeKind) => Shape::Double,
                () if [
                    LLVMHalfTypeKind,
                    LLVMBFloatTypeKind,
                    LLVMX86_FP80TypeKind,
                    LLVMFP128TypeKind,
                ]
                .into_iter()
                .any(is) =>
                {
                    Shape::OtherFloat
                }
                () if is(LLVMStructTypeKind) || is(LLVMArrayTypeKind) => {
                    let mut parts = vec![null_mut(); LLVMGetNumContainedTypes(self.0) as usize];
                    LLVMGetSubtypes(self.0, parts.as_mut_ptr());
                    Shape::Aggregate(parts.into_iter().map(Ty).collect())
                }
                () if is(LLVMLabelTypeKind)
                    || is(LLVMMetadataTypeKind)
                    || is(LLVMTokenTypeKind) =>
                {
                    Shape::Marker
                }
                () => Shape::Exotic,
            }
        }
    }
}

impl Value {
    /// A few rare constants have no kind in the C API, and answer as instructions.
    pub fn kind(self) -> LLVMValueKind {
        // SAFETY: the value is live, and llvm-sys knows every kind of the supported versions.
        unsafe { LLVMGetValueKind(self.0) }
    }

    pub fn as_instruction(self) -> Option<Instruction> {
        // SAFETY: the value is live.
        instruction(unsafe { LLVMIsAInstruction(self.0) })
    }

    pub fn is_constant(self) -> bool {
        // SAFETY: the value is live.
        unsafe { LLVMIsConstant(self.0) != 0 }
    }

    pub fn is_poison(self) -> bool {
        self.kind() == LLVMValueKind::LLVMPoisonValueKind
    }

    pub fn ty(self) -> Ty {
        // SAFETY: the value is live.
        Ty(unsafe { LLVMTypeOf(self.0) })
    }

    pub fn name(self) -> String {
        // SAFETY: the value is live, and owns the name that it returns.
        unsafe { string(|length| LLVMGetValueName2(self.0, length)) }
    }

    pub fn set_name(self, name: &str) {
        // SAFETY: the value is live; LLVM copies the name.
        unsafe { LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()) }
    }

    /// The operands of an instruction or a constant.
    pub fn operands(self) -> impl Iterator<Item = Value> {
        // SAFETY: only a user is asked, and only for operands that it has.
        let count =
            unsafe { non_null(LLVMIsAUser(self.0)).map_or(0, |user| LLVMGetNumOperands(user)) };
        // SAFETY: as above.
        (0..count as u32).map(move |index| Value(unsafe { LLVMGetOperand(self.0, index) }))
    }

    /// Where the value is read, latest first.
    pub fn uses(self) -> impl Iterator<Item = (Use, Value)> {
        // SAFETY: the value is live, and so is each use on its list.
        unsafe {
            successors(non_null(LLVMGetFirstUse(self.0)), |&slot| {
                non_null(LLVMGetNextUse(slot))
            })
            .map(|slot| (Use(slot), Value(LLVMGetUser(slot))))
        }
    }

    /// A scalar integer constant that fits in 64 bits with its sign.
    pub fn as_int(self) -> Option<i64> {
        let is_int = self.kind() == LLVMValueKind::LLVMConstantIntValueKind
            && matches!(self.ty().shape(), Shape::Int(_));
        if !is_int {
            return None;
        }
        // SAFETY: it is an integer constant, and so are its halves, which fold without a block.
        unsafe {
            let ty = self.ty().0;
            let low = match LLVMGetIntTypeWidth(ty) {
                ..=64 => return Some(LLVMConstIntGetSExtValue(self.0)),
                _ => LLVMConstIntGetSExtValue(LLVMConstTrunc(
                    self.0,
                    LLVMInt64TypeInContext(LLVMGetTypeContext(ty)),
                )),
            };
            (LLVMConstInt(ty, low as u64, 1) == self.0).then_some(low)
        }
    }

    /// The lanes of a constant; just one if it is a scalar or a splat.
    pub fn constant_lanes(self) -> Option<Vec<Value>> {
        let (Shape::Vector { lanes, .. }, true) = (self.ty().shape(), self.is_constant()) else {
            return self.is_constant().then(|| vec![self]);
        };
        // SAFETY: it is a vector constant; both calls answer null where they cannot tell.
        unsafe {
            match non_null(shim::polaritySplatValue(self.0)) {
                Some(splat) => Some(vec![Value(splat)]),
                None => (0..lanes)
                    .map(|lane| non_null(LLVMGetAggregateElement(self.0, lane)).map(Value))
                    .collect(),
            }
        }
    }

    pub fn replace_with(self, new: Value) {
        assert!(self.ty() == new.ty() && self != new);
        // SAFETY: both are live, distinct, and of one type.
        unsafe { LLVMReplaceAllUsesWith(self.0, new.0) }
    }
}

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
        self.is_call()
            .then(|| Value(unsafe { LLVMGetCalledValue(self.0.0) }))
    }

    /// The name, after `llvm.`, of the intrinsic that this calls.
    pub fn intrinsic(self) -> Option<String> {
        let callee = self
            .callee()
            .filter(|callee| callee.kind() == LLVMValueKind::LLVMFunctionValueKind)?;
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

    /// The alignment of a load or a store that is neither volatile nor atomic.
    pub fn plain_alignment(self) -> Option<u32> {
        let is_access = matches!(self.opcode(), Opcode::LLVMLoad | Opcode::LLVMStore);
        // SAFETY: only a load or a store is asked.
        unsafe {
            (is_access && !self.is_atomic() && LLVMGetVolatile(self.0.0) == 0)
                .then(|| LLVMGetAlignment(self.0.0))
        }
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
        successors(
            instruction(unsafe { LLVMGetFirstInstruction(self.0) }),
            |at| at.next(),
        )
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

/// An attribute of a function, its result or a parameter.
#[derive(Clone, Copy)]
pub struct Attribute(LLVMAttributeRef);

/// Where a function's own attributes are; its result's are at 0, and its parameters' follow.
pub const FUNCTION_INDEX: u32 = llvm_sys::LLVMAttributeFunctionIndex;

impl Attribute {
    /// The key and value of a string attribute.
    pub fn as_pair(self) -> Option<(String, String)> {
        // SAFETY: it is live, and only a string attribute is asked for its strings.
        unsafe {
            (LLVMIsStringAttribute(self.0) != 0).then(|| {
                let key = string(|length| LLVMGetStringAttributeKind(self.0, length));
                (
                    key,
                    string(|length| LLVMGetStringAttributeValue(self.0, length)),
                )
            })
        }
    }

    /// Whether it is the built-in attribute `name`.
    pub fn is(self, name: &str) -> bool {
        // SAFETY: it is live, and a string attribute is not asked for a number.
        unsafe {
            LLVMIsStringAttribute(self.0) == 0
                && LLVMGetEnumAttributeKind(self.0)
                    == LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len())
        }
    }
}

impl Function {
    fn module(self) -> LLVMModuleRef {
        // SAFETY: it is live.
        unsafe { LLVMGetGlobalParent(self.0.0) }
    }

    pub fn module_name(self) -> String {
        // SAFETY: the module is live, and owns the name that it returns.
        unsafe { string(|length| LLVMGetModuleIdentifier(self.module(), length)) }
    }

    pub fn triple(self) -> String {
        // SAFETY: the module is live, and owns the C string that it returns.
        unsafe { CStr::from_ptr(LLVMGetTarget(self.module())) }
            .to_string_lossy()
            .into_owned()
    }

    pub fn has_module_flag(self, key: &str) -> bool {
        // SAFETY: the module is live, and the key has the length given.
        !unsafe { LLVMGetModuleFlag(self.module(), key.as_ptr().cast(), key.len()) }.is_null()
    }

    pub fn is_big_endian(self) -> bool {
        // SAFETY: the module is live, and always has a layout.
        unsafe {
            LLVMByteOrder(LLVMGetModuleDataLayout(self.module())) == LLVMByteOrdering::LLVMBigEndian
        }
    }

    /// An address as a base and a constant number of bytes.
    pub fn split_address(self, pointer: Value) -> (Value, i64) {
        assert!(matches!(pointer.ty().shape(), Shape::Pointer { .. }));
        let mut offset = 0;
        // SAFETY: both are live, and `pointer` is a pointer.
        let base = unsafe { shim::polarityStripOffset(self.module(), pointer.0, &mut offset) };
        (Value(base), offset)
    }

    pub fn parameters(self) -> impl Iterator<Item = Value> {
        // SAFETY: it is a function, and has each of these parameters.
        unsafe {
            (0..LLVMCountParams(self.0.0)).map(move |index| Value(LLVMGetParam(self.0.0, index)))
        }
    }

    pub fn blocks(self) -> impl Iterator<Item = BasicBlock> {
        // SAFETY: it is a function, and its blocks are live.
        unsafe {
            successors(non_null(LLVMGetFirstBasicBlock(self.0.0)), |&block| {
                non_null(LLVMGetNextBasicBlock(block))
            })
            .map(BasicBlock)
        }
    }

    pub fn entry(self) -> BasicBlock {
        self.blocks().next().expect("the function has a body")
    }

    pub fn instructions(self) -> impl Iterator<Item = Instruction> {
        self.blocks().flat_map(BasicBlock::instructions)
    }

    pub fn append_block(self) -> BasicBlock {
        // SAFETY: it is a function, in a live context.
        BasicBlock(unsafe {
            LLVMAppendBasicBlockInContext(
                LLVMGetModuleContext(self.module()),
                self.0.0,
                c"".as_ptr(),
            )
        })
    }

    pub fn attributes(self, index: u32) -> impl Iterator<Item = Attribute> {
        // SAFETY: it is a function; an index without attributes has a count of zero.
        let mut all =
            vec![null_mut(); unsafe { LLVMGetAttributeCountAtIndex(self.0.0, index) } as usize];
        // SAFETY: there is room for them all.
        unsafe { LLVMGetAttributesAtIndex(self.0.0, index, all.as_mut_ptr()) };
        all.into_iter().map(Attribute)
    }

    pub fn has_attribute(self, name: &str) -> bool {
        self.attributes(FUNCTION_INDEX)
            .any(|attribute| attribute.is(name))
    }

    /// The value of a string attribute; empty if it is absent.
    pub fn setting(self, key: &str) -> String {
        let mut pairs = self
            .attributes(FUNCTION_INDEX)
            .filter_map(Attribute::as_pair);
        pairs.find(|pair| pair.0 == key).unwrap_or_default().1
    }

    pub fn add_attribute(self, index: u32, attribute: Attribute) {
        // SAFETY: it is a function, and the attribute is of its context.
        unsafe { LLVMAddAttributeAtIndex(self.0.0, index, attribute.0) }
    }
}

impl Module {
    /// An empty module for the same target as `like`, with those of its module flags named.
    pub fn beside(like: Function, flags: &[&str]) -> Self {
        let from = like.module();
        // SAFETY: `from` is live, and the new module is in its context.
        unsafe {
            let module =
                LLVMModuleCreateWithNameInContext(c"".as_ptr(), LLVMGetModuleContext(from));
            LLVMSetTarget(module, LLVMGetTarget(from));
            LLVMSetDataLayout(module, LLVMGetDataLayoutStr(from));
            for flag in flags {
                shim::polarityCopyModuleFlag(from, module, Text::new(flag));
            }
            Self(module)
        }
    }

    /// Adds a function with the type, personality and, if it is ordinary, convention of `like`.
    pub fn add_function_like(&self, like: Function) -> Function {
        // SAFETY: `like` is a function in this module's context, and its personality is a constant.
        unsafe {
            let function = LLVMAddFunction(
                self.0,
                c"polarity.probe".as_ptr(),
                LLVMGlobalGetValueType(like.0.0),
            );
            if let Some(convention) =
                Some(LLVMGetFunctionCallConv(like.0.0)).filter(|&c| is_ordinary(c))
            {
                LLVMSetFunctionCallConv(function, convention);
            }
            if LLVMHasPersonalityFn(like.0.0) != 0 {
                LLVMSetPersonalityFn(
                    function,
                    self.import(Value(LLVMGetPersonalityFn(like.0.0))).0,
                );
            }
            Function(Value(function))
        }
    }

    /// Adds a function that returns nothing.
    pub fn add_procedure(&self, parameters: impl Iterator<Item = Ty>) -> Function {
        let mut types: Vec<_> = parameters.map(|ty| ty.0).collect();
        // SAFETY: the types are of this module's context, and the list has the length given.
        unsafe {
            let void = LLVMVoidTypeInContext(LLVMGetModuleContext(self.0));
            let signature = LLVMFunctionType(void, types.as_mut_ptr(), types.len() as u32, 0);
            Function(Value(LLVMAddFunction(
                self.0,
                c"polarity.probe".as_ptr(),
                signature,
            )))
        }
    }

    /// `constant`, with the globals in it declared in this module.
    pub fn import(&self, constant: Value) -> Value {
        assert!(constant.is_constant());
        // SAFETY: it is a constant of this module's context.
        Value(unsafe { shim::polarityImport(self.0, constant.0) })
    }

    pub fn to_bitcode(&self) -> Vec<u8> {
        let mut bitcode = Vec::new();
        // SAFETY: the module is live, and the bytes are copied before the sink returns.
        unsafe {
            shim::polarityWriteBitcode(
                self.0,
                Sink::new(&mut |text: Text| bitcode.extend(text.bytes())),
            )
        };
        bitcode
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: we own the module, and nothing outside it refers into it.
        unsafe { LLVMDisposeModule(self.0) }
    }
}
