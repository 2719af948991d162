//! Finds the instructions that a search can start from. For most functions this scan is all the
//! work that the pass does.

use crate::llvm::{Host, Instruction, Opcode};
use crate::options::{CostSource, Options};
use crate::region::Op;

/// Up to this many instructions a function is cheap to confirm, and any gain is worth a search.
/// A larger one is searched only for vector code, and only in its loops if it has any.
const SMALL_FUNCTION: usize = 200;

pub struct Seeds<'a> {
    host: &'a Host,
    options: &'a Options,
    /// Whether small gains are wanted too.
    is_thorough: bool,
}

impl<'a> Seeds<'a> {
    pub fn new(host: &'a Host, options: &'a Options) -> Self {
        let is_free = options.force.is_some() || options.cost == CostSource::Tti;
        let is_thorough = is_free || host.function().instructions().nth(SMALL_FUNCTION).is_none();
        Self {
            host,
            options,
            is_thorough,
        }
    }

    pub fn contains(&self, at: Instruction) -> bool {
        let is_vector = || at.ty().describe().is_vector();
        let forced = self.options.force.is_some();
        match at.opcode() {
            // Back ends choose the polarity of a scalar compare well, so it needs a reason.
            Opcode::LLVMICmp => {
                is_vector() || forced || self.is_thorough && self.tti_has_a_preference(at)
            }
            _ if self.options.cost == CostSource::Tti => false,
            Opcode::LLVMFCmp => is_vector() || forced,
            Opcode::LLVMXor => (self.is_thorough || is_vector()) && at.op() == Op::Not,
            Opcode::LLVMCall => is_vector() && at.op().is_min_max(),
            _ => false,
        }
    }

    /// Whether only seeds inside loops are worth a search.
    pub fn only_in_loops(&self) -> bool {
        !self.is_thorough
            && self
                .host
                .function()
                .blocks()
                .any(|block| self.host.loop_of(block).is_some())
    }

    fn tti_has_a_preference(&self, compare: Instruction) -> bool {
        let op @ Op::ICmp { predicate, .. } = compare.op() else {
            return false;
        };
        self.host.compare_cost(compare, &op)
            != self
                .host
                .compare_cost(compare, &Op::icmp(predicate.inverse()))
    }
}
