//! Groups regions by the code that is timed and confirmed as one: a loop without its inner loops, or
//! else the whole function.

use super::split::Cut;
use super::{Planner, remarks};
use crate::cost::Objective;
use crate::llvm::{BasicBlock, Instruction, Loop, Opcode};
use crate::policy::{AMPLE_SHARE, EFFORT_SCALE, LIGHTER_MARGIN, MINOR_LOOP};
use crate::region::{Id, InFunction};
use std::collections::HashMap;
use std::rc::Rc;

pub struct Unit {
    pub cuts: Vec<Rc<Cut>>,
    /// The loop's own instructions; `None` for the whole function.
    pub body: Option<Vec<Id<InFunction>>>,
    /// Whether `polarity-loops` made it to run only a few times.
    pub is_minor: bool,
    /// What a candidate must gain by on its slice, and what the winners must in the unit.
    pub searched_for: Objective,
    pub confirmed_for: Objective,
    /// The fewest instructions whose saving would pay for compiling the unit twice.
    pub least_saving: f64,
}

/// The units in the order of their first regions, less the vectoriser's epilogues.
pub fn units(planner: &Planner, cuts: &[Rc<Cut>]) -> Vec<Unit> {
    let Planner { host, lifted, .. } = planner;
    let for_size = host.function().is_optimized_for_size();
    let mut homes: Vec<(Option<Loop>, Vec<Rc<Cut>>)> = Vec::new();
    let mut places = HashMap::new();
    for cut in cuts {
        let home = lifted.hottest_loop(host, cut).filter(|_| !for_size);
        if home.is_some_and(|home| is_epilogue(home.header())) {
            planner.explain(cut, remarks::epilogue());
            continue;
        }
        let place = *places.entry(home).or_insert_with(|| {
            homes.push((home, Vec::new()));
            homes.len() - 1
        });
        homes[place].1.push(cut.clone());
    }
    let mut bodies: HashMap<Option<Loop>, Vec<_>> = HashMap::new();
    for id in lifted.graph.ids() {
        if let Some(inst) = lifted.instruction(id) {
            bodies.entry(None).or_default().push(id);
            if let Some(home) = host.loop_of(inst.block()) {
                bodies.entry(Some(home)).or_default().push(id);
            }
        }
    }

    let mut units = Vec::new();
    for (home, cuts) in homes {
        let [searched_for, confirmed_for] = match home {
            _ if for_size => [Objective::Size; 2],
            None => [Objective::Instructions; 2],
            Some(_) => [Objective::PartOfLoop, Objective::Loop],
        };
        let body = bodies.remove(&home).unwrap_or_default();
        let margin = if home.is_some() { LIGHTER_MARGIN - 1.0 } else { 0.0 };
        let share = (body.len() as f64 / EFFORT_SCALE).clamp(margin, AMPLE_SHARE);
        units.push(Unit {
            cuts,
            is_minor: home
                .and_then(Loop::latch)
                .is_some_and(|latch| latch.terminator().loop_hint(MINOR_LOOP).is_some()),
            least_saving: share * planner.estimate(body.iter().copied()),
            body: home.and(Some(body)),
            searched_for,
            confirmed_for,
        });
    }
    units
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
