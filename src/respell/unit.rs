//! Groups regions by the code that is timed and confirmed as one: a loop without its inner loops, or
//! else the whole function.

use super::split::Cut;
use super::{Planner, remarks};
use crate::cost::Objective;
use crate::diagnostics::Remark;
use crate::llvm::{BasicBlock, Instruction, Loop, Opcode};
use crate::policy::NEGLIGIBLE_SHARE;
use crate::region::{Id, InFunction};
use std::collections::HashMap;
use std::rc::Rc;

pub struct Unit {
    pub cuts: Vec<Rc<Cut>>,
    /// The loop's own instructions; `None` for the whole function.
    pub body: Option<Vec<Id<InFunction>>>,
    /// What a candidate must gain by on its slice, and what the winners must in the unit.
    pub searched_for: Objective,
    pub confirmed_for: Objective,
}

/// The units that could gain enough to matter, in the order of their first regions.
pub fn units(planner: &Planner, cuts: &[Rc<Cut>]) -> Vec<Unit> {
    let Planner { host, lifted, .. } = planner;
    let for_size = host.function().is_optimized_for_size();
    let mut homes: Vec<(Option<Loop>, Vec<Rc<Cut>>)> = Vec::new();
    let mut places = HashMap::new();
    for cut in cuts {
        let home = lifted.hottest_loop(host, cut).filter(|_| !for_size);
        let place = *places.entry(home).or_insert_with(|| {
            homes.push((home, Vec::new()));
            homes.len() - 1
        });
        homes[place].1.push(cut.clone());
    }
    let mut bodies: HashMap<Loop, Vec<_>> = HashMap::new();
    for id in lifted.graph.ids() {
        if let Some(home) = lifted.instruction(id).and_then(|inst| host.loop_of(inst.block())) {
            bodies.entry(home).or_default().push(id);
        }
    }

    let unit = |(home, cuts): (Option<_>, _)| {
        let [searched_for, confirmed_for] = match home {
            _ if for_size => [Objective::Size; 2],
            None => [Objective::Instructions; 2],
            Some(_) => [Objective::PartOfLoop, Objective::Loop],
        };
        let unit = Unit {
            cuts,
            body: home.and_then(|home| bodies.remove(&home)),
            searched_for,
            confirmed_for,
        };
        let Some(remark) = unit.why_hopeless(planner) else {
            return Some(unit);
        };
        planner.explain(&unit.cuts[0], remark);
        None
    };
    homes.into_iter().filter_map(unit).collect()
}

impl Unit {
    fn why_hopeless(&self, planner: &Planner) -> Option<Remark> {
        let Planner { host, lifted, .. } = planner;
        let body = self.body.as_ref()?;
        if is_epilogue(lifted.instruction(body[0])?.block()) {
            return Some(remarks::epilogue());
        }
        let cost = |id| lifted.instruction(id).and_then(|inst| host.cost(inst)).unwrap_or(0).max(1);
        let members = self.cuts.iter().flat_map(|cut| cut.members());
        let [own, all] = [members.map(cost).sum::<u64>(), body.iter().copied().map(cost).sum()];
        (own * NEGLIGIBLE_SHARE <= all).then(remarks::negligible)
    }
}

/// Whether `block` is the narrow loop that the vectoriser puts after a wide one. It runs a few times
/// at most, and takes up its index from a phi that merges zero with where the wide loop stopped.
fn is_epilogue(block: BasicBlock) -> bool {
    let resumes = |start: Instruction| {
        start.opcode() == Opcode::LLVMPHI
            && start.block().successors().eq([block])
            && start.operands().any(|value| value.as_int() == Some(0))
            && start
                .operands()
                .filter_map(|value| value.as_instruction())
                .any(|value| value.opcode() == Opcode::LLVMAnd)
    };
    block.terminator().loop_hint("llvm.loop.isvectorized").is_some()
        && block
            .phis()
            .flat_map(|phi| phi.operands())
            .filter_map(|start| start.as_instruction())
            .any(resumes)
}
