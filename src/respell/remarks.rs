//! The wording of this pass's remarks.

use super::price::Stop;
use super::rules::{Rule, names};
use super::search::Candidate;
use crate::cost::Cost;
use crate::diagnostics::Remark;

pub fn respelled(rules: &[&Rule]) -> Remark {
    Remark::passed("Respelled", "respelled with ").value("Rules", names(rules))
}

pub fn forced(candidate: &Candidate) -> Remark {
    respelled(&candidate.rules).text(": forced ").value("Variants", candidate.steps())
}

pub fn not_cheaper(rules: &[&Rule]) -> Remark {
    Remark::missed("NotCheaper", "kept, as ").value("Rules", names(rules)).text(" is no cheaper")
}

pub fn all_pruned() -> Remark {
    Remark::missed("NotCheaper", "kept, as no other spelling is likely to be cheaper")
}

pub fn not_confirmed(rules: &[&Rule]) -> Remark {
    let remark = Remark::missed("NotConfirmed", "kept, as ").value("Rules", names(rules));
    remark.text(" is no cheaper with the code around it")
}

pub fn stopped(stop: &Stop) -> Remark {
    let opening = if *stop == Stop::Grows { "kept, as " } else { "not priced: " };
    Remark::missed("NotPriced", opening).value("Reason", stop)
}

pub fn cold() -> Remark {
    Remark::missed("Cold", "not priced: it is outside the function's loops")
}

pub fn epilogue() -> Remark {
    Remark::missed("Cold", "not priced: it is in a vector epilogue, which runs a few times at most")
}

pub fn negligible() -> Remark {
    Remark::missed("Cold", "kept, as it is too small a part of its loop or function")
}

/// Adds the prices before and after, from TTI.
pub fn with_tti_costs(remark: Remark, costs: &[Cost; 2]) -> Remark {
    let totals = costs.each_ref().map(|cost| cost.instructions);
    remark.text(": TTI cost ").change(["Before", "After"], totals)
}

/// Adds the prices before and after, from the back end.
pub fn with_costs(remark: Remark, [before, after]: &[Cost; 2]) -> Remark {
    let mut remark = remark.text(": ");
    if let Some(cycles) = before.changed_cycles(after) {
        let cycles = cycles.map(|cycles| format!("{cycles:.2}"));
        remark =
            remark.change(["BeforeCycles", "AfterCycles"], cycles).text(" cycles per iteration, ");
    }
    let totals = [before.instructions, after.instructions];
    let remark = remark.change(["Before", "After"], totals).text(" instructions");
    match [before.in_loops, after.in_loops] {
        [0, 0] => remark,
        counts => {
            remark.text(", ").change(["BeforeInLoops", "AfterInLoops"], counts).text(" in loops")
        }
    }
}

/// Adds TTI's cost of the compares as written, and inverted.
pub fn with_tti_opinion(remark: Remark, costs: Option<[u64; 2]>) -> Remark {
    let Some([written, inverted]) = costs.filter(|costs| costs[0] > 0) else {
        return remark;
    };
    let remark = remark.text(" (TTI cost ").value("TTICost", written);
    remark.text(", inverted ").value("TTIInvertedCost", inverted).text(")")
}
