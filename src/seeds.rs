//! Finds the instructions that a search can start from. For most functions this scan is all the
//! work that the pass does.

use crate::llvm::{Host, Instruction, Opcode};
use crate::options::{CostSource, Options};
use crate::region::Op;

pub fn is_seed(host: &Host, options: &Options, at: Instruction) -> bool {
    let is_vector = || at.ty().describe().is_vector();
    let forced = options.force.is_some();
    match at.opcode() {
        // Back ends choose the polarity of a scalar compare well, so it needs a reason.
        Opcode::LLVMICmp => is_vector() || forced || tti_has_a_preference(host, at),
        _ if options.cost == CostSource::Tti => false,
        Opcode::LLVMFCmp => is_vector() || forced,
        Opcode::LLVMXor => at.op() == Op::Not,
        Opcode::LLVMCall => is_vector() && at.op().is_min_max(),
        _ => false,
    }
}

fn tti_has_a_preference(host: &Host, compare: Instruction) -> bool {
    let op @ Op::ICmp { predicate, .. } = compare.op() else {
        return false;
    };
    host.compare_cost(compare, &op) != host.compare_cost(compare, &Op::icmp(predicate.inverse()))
}
