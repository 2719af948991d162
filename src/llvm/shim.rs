//! Declarations of what `cpp-shim` defines.

use libc::{c_char, c_int, c_uint, c_void, size_t};
use llvm_sys::prelude::*;
use std::marker::PhantomData;

// C functions newer than LLVM 14 are weak, so that an old host gets as far as the version guard.
#[cfg(target_os = "linux")]
std::arch::global_asm!(
    ".weak LLVMGetAggregateElement, LLVMCanValueUseFastMathFlags, LLVMGetFastMathFlags",
    ".weak LLVMSetFastMathFlags, LLVMGetNumOperandBundles, LLVMGetTailCallKind",
    ".weak LLVMPositionBuilderBeforeInstrAndDbgRecords, LLVMPointerTypeInContext",
    ".weak LLVMGetIsDisjoint, LLVMConstStringInContext2",
);

/// A borrowed array.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct List<'a, T> {
    data: *const T,
    size: size_t,
    owner: PhantomData<&'a [T]>,
}

pub type Text<'a> = List<'a, u8>;

impl<'a, T> From<&'a [T]> for List<'a, T> {
    fn from(items: &'a [T]) -> Self {
        Self { data: items.as_ptr(), size: items.len(), owner: PhantomData }
    }
}

impl<'a, T> List<'a, T> {
    pub fn items(self) -> &'a [T] {
        if self.size == 0 {
            return &[];
        }
        // SAFETY: both sides make a list of live items, and only an empty one has a null pointer.
        unsafe { std::slice::from_raw_parts(self.data, self.size) }
    }
}

impl<'a> Text<'a> {
    pub fn new<T: AsRef<[u8]> + ?Sized>(bytes: &'a T) -> Self {
        bytes.as_ref().into()
    }

    /// For LLVM's own names, which are ASCII.
    pub fn as_str(self) -> &'a str {
        std::str::from_utf8(self.items()).expect("the name is ASCII")
    }

    pub fn to_text(self) -> String {
        String::from_utf8_lossy(self.items()).into_owned()
    }
}

/// A closure that the shim calls with each of its results.
#[repr(C)]
pub struct Sink<'a, T> {
    state: *mut c_void,
    receive: extern "C" fn(*mut c_void, T),
    owner: PhantomData<&'a mut ()>,
}

impl<'a, T> Sink<'a, T> {
    pub fn new<F: FnMut(T)>(closure: &'a mut F) -> Self {
        extern "C" fn receive<T, F: FnMut(T)>(state: *mut c_void, item: T) {
            // SAFETY: `state` is the `F` that the sink borrows exclusively.
            unsafe { (*state.cast::<F>())(item) }
        }
        Self {
            state: std::ptr::from_mut(closure).cast(),
            receive: receive::<T, F>,
            owner: PhantomData,
        }
    }
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Host {
    pub function: LLVMValueRef,
    pub analyses: *mut c_void,
}

#[repr(C)]
pub struct RemarkPart<'a> {
    pub key: Text<'a>,
    pub value: Text<'a>,
}

#[repr(C)]
pub struct MachineBlock<'a> {
    pub instructions: u32,
    pub loop_depth: u32,
    pub loop_header: u32,
    pub issue_width: u32,
    pub frequency: f64,
    pub loop_frequency: f64,
    pub micro_ops: u32,
    pub is_in_order: bool,
    pub demands: List<'a, Demand>,
    pub operands: List<'a, Operand>,
}

/// One instruction's use of an execution resource.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Demand {
    pub resource: u32,
    /// The cycles for which it is busy, over the number of its units.
    pub cycles: f32,
}

/// A register unit that an instruction reads or writes.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Operand {
    /// The instruction's position in its block.
    pub instruction: u32,
    pub unit: u32,
    /// The cycle, from the instruction's start, in which it is read or becomes available.
    pub cycle: i32,
    pub is_def: bool,
}

#[repr(C)]
pub struct Affine {
    pub start: *mut c_void,
    pub step: i64,
    pub limit: *mut c_void,
}

#[repr(C)]
pub struct Object {
    pub base: LLVMValueRef,
    pub bytes: u64,
    pub has_size: bool,
}

#[repr(C)]
pub struct ScaledIndex {
    pub index: LLVMValueRef,
    pub scale: i64,
}

#[repr(C)]
pub struct Twins {
    pub original: LLVMValueRef,
    pub copy: LLVMValueRef,
}

#[repr(C)]
pub struct Section {
    pub bytes: u64,
    pub is_code: bool,
}

unsafe extern "C" {
    // plugin.cpp
    pub fn polarityDescribePlugin(info: *mut c_void, version: *const c_char);
    pub fn polarityFail(message: Text) -> !;
    pub fn polarityWarn(message: Text);
    pub fn polarityBeginPhase(name: Text);
    pub fn polarityEndPhase();

    // analyses.cpp
    pub fn polarityCompareCost(host: Host, compare: LLVMValueRef, predicate: c_uint) -> i64;
    pub fn polarityInstructionCost(host: Host, instruction: LLVMValueRef) -> i64;
    pub fn polarityIsTypeLegal(host: Host, ty: LLVMTypeRef) -> bool;
    pub fn polarityPreferredVectorBits(host: Host) -> u32;
    pub fn polarityInterleaveFactor(host: Host, lanes: c_uint) -> c_uint;
    pub fn polarityHasMaskedStore(host: Host, ty: LLVMTypeRef, alignment: c_uint) -> bool;
    pub fn polarityHasCompress(host: Host, ty: LLVMTypeRef) -> bool;
    pub fn polarityHasExactVectorFloats(host: Host) -> bool;
    pub fn polarityKnownSign(host: Host, value: LLVMValueRef, inst: LLVMValueRef) -> c_int;
    pub fn polarityBlockFrequency(host: Host, block: LLVMBasicBlockRef) -> u64;
    pub fn polarityProfileCount(host: Host, block: LLVMBasicBlockRef) -> u64;
    pub fn polarityInnermostLoop(host: Host, block: LLVMBasicBlockRef) -> *mut c_void;
    pub fn polarityRemark(
        host: Host,
        passed: bool,
        name: Text,
        inst: LLVMValueRef,
        parts: List<RemarkPart>,
    );

    // loops.cpp
    pub fn polarityLoops(host: Host, out: Sink<*mut c_void>);
    pub fn polarityParentLoop(lp: *mut c_void) -> *mut c_void;
    pub fn polarityIsInnermost(lp: *mut c_void) -> bool;
    pub fn polarityLoopContains(lp: *mut c_void, block: LLVMBasicBlockRef) -> bool;
    pub fn polarityIsSafeToClone(lp: *mut c_void) -> bool;
    pub fn polarityMostTrips(host: Host, lp: *mut c_void) -> c_uint;
    pub fn polarityIsCountable(host: Host, lp: *mut c_void) -> bool;
    pub fn polarityLoopBlocks(host: Host, lp: *mut c_void, out: Sink<LLVMBasicBlockRef>);
    pub fn polarityEntryFrequency(host: Host, lp: *mut c_void) -> u64;
    pub fn polarityLoopHeader(lp: *mut c_void) -> LLVMBasicBlockRef;
    pub fn polarityLoopLatch(lp: *mut c_void) -> LLVMBasicBlockRef;
    pub fn polarityLoopPreheader(lp: *mut c_void) -> LLVMBasicBlockRef;
    pub fn polarityAddLoopHint(latch: LLVMValueRef, name: Text);
    pub fn polarityDominates(host: Host, a: LLVMBasicBlockRef, b: LLVMBasicBlockRef) -> bool;
    pub fn polarityScev(host: Host, value: LLVMValueRef) -> *mut c_void;
    pub fn polarityAffine(
        host: Host,
        lp: *mut c_void,
        value: LLVMValueRef,
        out: &mut Affine,
    ) -> bool;
    pub fn polarityBaseOfDividedIndex(
        host: Host,
        lp: *mut c_void,
        pointer: LLVMValueRef,
        bytes: c_uint,
        period: c_uint,
    ) -> *mut c_void;
    pub fn polarityLatchCount(host: Host, lp: *mut c_void) -> *mut c_void;
    pub fn polarityIterationsBefore(
        host: Host,
        lp: *mut c_void,
        compare: LLVMValueRef,
        outcome: bool,
    ) -> *mut c_void;
    pub fn polarityAsInteger(scev: *mut c_void, out: &mut i64) -> bool;
    pub fn polarityDistance(host: Host, from: *mut c_void, to: *mut c_void, out: &mut i64) -> bool;
    pub fn polarityMaximum(host: Host, lp: *mut c_void, scev: *mut c_void) -> u64;
    pub fn polarityExpand(host: Host, scev: *mut c_void, before: LLVMValueRef) -> LLVMValueRef;
    pub fn polarityUnderlyingObjects(host: Host, pointer: LLVMValueRef, out: Sink<Object>);
    pub fn polarityMayAlias(host: Host, a: LLVMValueRef, b: LLVMValueRef) -> bool;
    pub fn polarityMayClobber(host: Host, a: LLVMValueRef, b: LLVMValueRef) -> bool;
    pub fn polarityIsSpeculatable(load: LLVMValueRef) -> bool;
    pub fn polarityInvalidate(host: Host);
    pub fn polarityPrepareLoop(host: Host, lp: *mut c_void, peel: c_uint) -> bool;

    // cfg.cpp
    pub fn polaritySplitBefore(instruction: LLVMValueRef) -> LLVMBasicBlockRef;
    pub fn polaritySplitEdges(
        to: LLVMBasicBlockRef,
        from: List<LLVMBasicBlockRef>,
    ) -> LLVMBasicBlockRef;
    pub fn polarityReplaceIncomingBlock(
        block: LLVMBasicBlockRef,
        old: LLVMBasicBlockRef,
        new: LLVMBasicBlockRef,
    );
    pub fn polarityCloneBlocks(blocks: List<LLVMBasicBlockRef>, out: Sink<Twins>);
    pub fn polarityMergeTwins(original: LLVMValueRef, copy: LLVMValueRef);
    pub fn polarityPromote(variables: List<LLVMValueRef>);

    // ir.cpp
    pub fn polarityOperatingSystem(module: LLVMModuleRef) -> Text<'static>;
    pub fn polarityHasKernelCodeModel(module: LLVMModuleRef) -> bool;
    pub fn polarityIsDereferenceable(
        module: LLVMModuleRef,
        pointer: LLVMValueRef,
        bytes: u64,
    ) -> bool;
    pub fn polarityHasProfile(function: LLVMValueRef) -> bool;
    pub fn polarityDemangle(symbol: Text, out: Sink<Text>);
    pub fn polarityHasSameSign(compare: LLVMValueRef) -> bool;
    pub fn polarityHasSideEffects(instruction: LLVMValueRef) -> bool;
    pub fn polaritySplatValue(constant: LLVMValueRef) -> LLVMValueRef;
    pub fn polarityArchitecture(module: LLVMModuleRef) -> Text<'static>;
    pub fn polarityOffsets(
        module: LLVMModuleRef,
        address: LLVMValueRef,
        bytes: &mut i64,
        terms: Sink<ScaledIndex>,
    ) -> LLVMValueRef;
    pub fn polarityIsInConstant(pointer: LLVMValueRef) -> bool;
    pub fn polarityLoadFromConstant(
        module: LLVMModuleRef,
        table: LLVMValueRef,
        offset: i64,
        ty: LLVMTypeRef,
        out: &mut i64,
    ) -> bool;
    pub fn polarityOutermostLine(instruction: LLVMValueRef, file: &mut Text) -> c_uint;
    pub fn polarityLoopHint(latch: LLVMValueRef, name: Text, value: &mut i64) -> bool;
    pub fn polarityCaseValues(switch: LLVMValueRef, out: Sink<LLVMValueRef>);
    pub fn polaritySwapWeights(instruction: LLVMValueRef);
    pub fn polarityOpcodeName(instruction: LLVMValueRef) -> Text<'static>;
    pub fn polarityIntrinsicName(instruction: LLVMValueRef) -> Text<'static>;
    pub fn polarityEraseDead(stores: List<LLVMValueRef>, suspects: List<LLVMValueRef>);
    pub fn polarityReplaceUsesOutsideBlock(old: LLVMValueRef, new: LLVMValueRef);
    pub fn polarityImport(into: LLVMModuleRef, constant: LLVMValueRef) -> LLVMValueRef;
    pub fn polarityCopyModuleFlag(from: LLVMModuleRef, into: LLVMModuleRef, key: Text);
    pub fn polarityWriteBitcode(module: LLVMModuleRef, out: Sink<Text>);

    // backend.cpp
    pub fn polarityCreateMachine(
        triple: Text,
        cpu: Text,
        features: Text,
        level: c_int,
        is_position_independent: bool,
    ) -> *mut c_void;
    pub fn polarityDisposeMachine(machine: *mut c_void);
    pub fn polarityCreateBackend(machine: *mut c_void) -> *mut c_void;
    pub fn polarityDisposeBackend(backend: *mut c_void);
    pub fn polarityCompile(backend: *mut c_void, bitcode: Text, out: Sink<MachineBlock>) -> bool;
    pub fn polarityAssemble(backend: *mut c_void, bitcode: Text, out: Sink<Section>) -> bool;
    pub fn polarityKnowsProcessor(machine: *mut c_void, name: Text) -> bool;
    pub fn polarityListFeatures(machine: *mut c_void, only_enabled: bool, out: Sink<Text>);

    /// As an integer: LLVM 19 has a kind that llvm-sys's enum has dropped.
    pub fn LLVMGetTypeKind(ty: LLVMTypeRef) -> c_uint;
}
