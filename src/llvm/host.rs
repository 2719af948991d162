//! The function being optimised, with the analyses and the remark stream of its pass manager.

use super::builder::Builder;
use super::ir::{BasicBlock, Function, Instruction, Ty, Value};
use super::shim::{self, RemarkPart, Text};
use super::spelling::{PREDICATES, spell};
use crate::region::{Lanes, Op, Type};
use std::hash::Hash;

/// Valid for the one run of the pass that it is given to.
pub struct Host(pub(super) shim::Host);

impl Host {
    pub fn function(&self) -> Function {
        Function(Value(self.0.function))
    }

    /// What TargetTransformInfo would ask for `compare` if it had the predicate of `op`.
    pub fn compare_cost(&self, compare: Instruction, op: &Op) -> Option<u64> {
        compare.predicate()?;
        // Some targets abort when they are asked about a scalable vector.
        if matches!(compare.ty().describe().lanes, Lanes::Scalable(_))
            && !self.has_scalable_vectors()
        {
            return None;
        }
        let predicate = match *op {
            Op::ICmp { predicate, .. } => spell(PREDICATES, predicate)?,
            Op::FCmp { outcomes, .. } => outcomes,
            _ => return None,
        };
        // SAFETY: the host is live, and the instruction is a compare.
        unsafe { shim::polarityCompareCost(self.0, compare.0.0, predicate) }.try_into().ok()
    }

    /// `None` if the target cannot lower it.
    pub fn cost(&self, instruction: Instruction) -> Option<u64> {
        // SAFETY: the host and the instruction are live.
        unsafe { shim::polarityInstructionCost(self.0, instruction.0.0) }.try_into().ok()
    }

    pub fn is_legal(&self, ty: Ty) -> bool {
        // SAFETY: the host and the type are live.
        unsafe { shim::polarityIsTypeLegal(self.0, ty.0) }
    }

    pub fn has_scalable_vectors(&self) -> bool {
        self.is_legal(
            Builder::new(self.function()).ty(Type::int(32).with_lanes(Lanes::Scalable(4))),
        )
    }

    /// The preferred vector width, if the target would use wider registers when given the chance.
    pub fn vector_width_limit(&self) -> Option<u32> {
        // SAFETY: the host is live.
        let bits = unsafe { shim::polarityPreferredVectorBits(self.0) };
        let wider = Type::int(32).with_lanes(Lanes::Fixed((bits >= 32).then_some(2 * bits / 32)?));
        self.is_legal(Builder::new(self.function()).ty(wider)).then_some(bits)
    }

    /// Whether the two integer operands of `at` are known there to have the same sign.
    pub fn signs_agree(&self, at: Instruction) -> bool {
        let sign = |index| {
            let operand = at.operand(index);
            assert!(operand.ty().describe().is_int());
            // SAFETY: the host is live, and the operand is an integer in its function.
            unsafe { shim::polarityKnownSign(self.0, operand.0, at.0.0) }
        };
        let second = sign(1);
        second != 0 && second == sign(0)
    }

    /// How often `block` is expected to run, relative to the function's others.
    pub fn frequency(&self, block: BasicBlock) -> u64 {
        // SAFETY: the host is live, and the block is in its function.
        unsafe { shim::polarityBlockFrequency(self.0, block.0) }
    }

    /// The innermost loop around `block`, as something to compare.
    pub fn loop_of(&self, block: BasicBlock) -> Option<impl Copy + Eq + Hash + use<>> {
        // SAFETY: the host is live, and the block is in its function.
        unsafe { shim::polarityInnermostLoop(self.0, block.0) }
    }

    /// Emits a remark whose message is the values in `parts`; records also carry their keys.
    pub fn remark(&self, passed: bool, name: &str, at: Instruction, parts: &[(&str, String)]) {
        let parts: Vec<_> = parts
            .iter()
            .map(|(key, value)| RemarkPart { key: Text::new(key), value: Text::new(value) })
            .collect();
        // SAFETY: the host and the instruction are live, and the list has the length given.
        unsafe {
            shim::polarityRemark(
                self.0,
                passed,
                Text::new(name),
                at.0.0,
                parts.as_ptr(),
                parts.len(),
            )
        }
    }
}

/// Writes a warning to standard error.
pub fn warn(message: &str) {
    // SAFETY: the message outlives the call.
    unsafe { shim::polarityWarn(Text::new(&format!("polarity: {message}"))) }
}
