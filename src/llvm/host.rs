//! The function being optimised, with the analyses and the remark stream of its pass manager.

use super::encoding::{PREDICATES, encode};
use super::shim::{self, RemarkPart, Text};
use super::{BasicBlock, Body, Builder, Function, Instruction, Loop, Ty};
use crate::region::{Lanes, Op, Type};
use libc::c_void;
use llvm_sys::prelude::LLVMValueRef;

pub struct Host {
    pub body: Body,
    pub(super) raw: shim::Host,
}

impl Host {
    /// # Safety
    /// The two must be what a pass manager has given to a pass, and the host must not outlive that
    /// run of the pass.
    pub unsafe fn new(function: LLVMValueRef, analyses: *mut c_void) -> Self {
        // SAFETY: a function pass has its function to itself.
        Self { body: unsafe { Body::new(function) }, raw: shim::Host { function, analyses } }
    }

    pub fn function(&self) -> Function<'_> {
        self.body.function()
    }

    /// What TargetTransformInfo would ask for `compare` if it had the predicate of `op`.
    pub fn compare_cost(&self, compare: Instruction, op: &Op) -> Option<u64> {
        compare.predicate()?;
        // Some targets abort when they are asked about a scalable vector.
        if compare.ty().describe().is_scalable() && !self.has_scalable_vectors() {
            return None;
        }
        let predicate = match *op {
            Op::ICmp { predicate, .. } => encode(PREDICATES, predicate)?,
            Op::FCmp { outcomes, .. } => outcomes,
            _ => return None,
        };
        // SAFETY: the host is live, and the instruction is a compare.
        unsafe { shim::polarityCompareCost(self.raw, compare.raw, predicate) }.try_into().ok()
    }

    /// TargetTransformInfo's reciprocal throughput, or `None` if the target cannot lower it.
    pub fn cost(&self, instruction: Instruction) -> Option<u64> {
        let mut values = instruction.operands().chain([*instruction]);
        if values.any(|it| it.ty().describe().is_scalable()) && !self.has_scalable_vectors() {
            return None;
        }
        // SAFETY: the host and the instruction are live.
        unsafe { shim::polarityInstructionCost(self.raw, instruction.raw) }.try_into().ok()
    }

    pub fn is_legal(&self, ty: Ty) -> bool {
        // SAFETY: the host and the type are live.
        unsafe { shim::polarityIsTypeLegal(self.raw, ty.raw) }
    }

    /// Whether the target has a register for `ty`.
    pub fn has_register(&self, ty: Type) -> bool {
        self.is_legal(Builder::new(self.function()).ty(ty))
    }

    pub fn has_scalable_vectors(&self) -> bool {
        self.has_register(Type::int(32).with_lanes(Lanes::Scalable(4)))
    }

    /// The size in bits of the fixed vectors that the target prefers; zero if it has none.
    pub fn preferred_vector_width(&self) -> u32 {
        // SAFETY: the host is live.
        unsafe { shim::polarityPreferredVectorBits(self.raw) }
    }

    /// The preferred vector width, if the target would use wider registers when given the chance.
    pub fn vector_width_limit(&self) -> Option<u32> {
        let bits = Some(self.preferred_vector_width()).filter(|&bits| bits >= 32)?;
        self.has_register(Type::int(32).with_lanes(Lanes::Fixed(2 * bits / 32))).then_some(bits)
    }

    /// How many copies of a vector loop's body the vectoriser would interleave at most.
    pub fn interleave_factor(&self, lanes: u32) -> u32 {
        // SAFETY: the host is live.
        unsafe { shim::polarityInterleaveFactor(self.raw, lanes) }
    }

    pub fn has_masked_store(&self, ty: Type, alignment: u32) -> bool {
        assert!(alignment.is_power_of_two());
        let ty = Builder::new(self.function()).ty(ty);
        // SAFETY: the host and the type are live.
        unsafe { shim::polarityHasMaskedStore(self.raw, ty.raw, alignment) }
    }

    /// Whether the target has an instruction that packs the chosen lanes of a vector of `ty`.
    pub fn has_compress(&self, ty: Type) -> bool {
        assert!(ty.is_vector());
        let ty = Builder::new(self.function()).ty(ty);
        // SAFETY: the host is live, and the type is a vector.
        unsafe { shim::polarityHasCompress(self.raw, ty.raw) }
    }

    /// False where vector units depart from IEEE 754, as by flushing denormals.
    pub fn has_exact_vector_floats(&self) -> bool {
        // SAFETY: the host is live.
        unsafe { shim::polarityHasExactVectorFloats(self.raw) }
    }

    /// Whether the two integer operands of `user` are known there to have the same sign.
    pub fn signs_agree(&self, user: Instruction) -> bool {
        let sign = |index| {
            let operand = user.operand(index);
            assert!(operand.ty().describe().is_int());
            // SAFETY: the host is live, and the operand is an integer in its function.
            unsafe { shim::polarityKnownSign(self.raw, operand.raw, user.raw) }
        };
        let second = sign(1);
        second != 0 && second == sign(0)
    }

    /// How often `block` is expected to run, relative to the function's others.
    pub fn frequency(&self, block: BasicBlock) -> u64 {
        // SAFETY: the host and the block are live.
        unsafe { shim::polarityBlockFrequency(self.raw, block.raw) }
    }

    /// How often `block` ran, if its function has a profile.
    pub fn profile_count(&self, block: BasicBlock) -> Option<u64> {
        // SAFETY: the host and the block are live.
        self.function()
            .has_profile()
            .then(|| unsafe { shim::polarityProfileCount(self.raw, block.raw) })
    }

    /// The innermost loop around `block`.
    pub fn loop_of(&self, block: BasicBlock) -> Option<Loop<'_>> {
        // SAFETY: the host and the block are live.
        Loop::or_none(unsafe { shim::polarityInnermostLoop(self.raw, block.raw) })
    }

    /// Emits a remark whose message is the values in `parts`; records also carry their keys.
    pub fn remark(&self, passed: bool, name: &str, place: Instruction, parts: &[(&str, String)]) {
        let parts: Vec<_> = parts
            .iter()
            .map(|(key, value)| RemarkPart { key: Text::new(key), value: Text::new(value) })
            .collect();
        // SAFETY: the host and the instruction are live.
        unsafe {
            shim::polarityRemark(self.raw, passed, Text::new(name), place.raw, parts[..].into())
        }
    }
}
