//! Keeps the original loop as light as it was.
//!
//! Once a loop can be entered at any index, loop strength reduction gives it a further induction for each
//! sum that other code makes of one, however seldom that code runs. So such code gets indices concealed.

use super::flow::Flow;
use super::route::Route;
use crate::llvm::Opcode;
use crate::region::Type;

/// For each phi of the header, whether it is an index that steps.
pub fn indices(Route { host, lp, path, .. }: &Route) -> Vec<bool> {
    let index = Type::int(host.function().pointer_bits());
    let steps =
        path.cycle.next.iter().map(|next| path.paces.step(next.0).is_some_and(|by| by != 0));
    lp.header()
        .phis()
        .zip(steps)
        .map(|(phi, steps)| steps && phi.ty().describe() == index)
        .collect()
}

/// An `asm` would keep the loop from being unrolled, so this is only for events that have a call anyway.
pub fn conceal_from_events(route @ Route { host, lp, path, .. }: &Route) {
    let events =
        host.loop_blocks(*lp).into_iter().filter(|block| !path.cycle.blocks.contains(block));
    let users = events.flat_map(|block| block.instructions());
    let users =
        Vec::from_iter(users.filter(|inst| inst.opcode() != Opcode::LLVMPHI && !inst.is_hint()));
    if !users.iter().any(|inst| inst.is_call()) {
        return;
    }
    let latch = *path.cycle.blocks.last().expect("it has a header");
    let phis = lp.header().phis().zip(indices(route)).filter(|phi| phi.1);
    let hidden = Vec::from_iter(phis.flat_map(|(phi, _)| [Some(*phi), phi.incoming_from(latch)]));
    let flow = Flow::new(host.function());
    for user in users {
        for (place, operand) in Vec::from_iter(user.operands().enumerate()) {
            if hidden.contains(&Some(operand)) {
                flow.insert_before(user);
                flow.locate_at(user);
                user.set_operand(place, flow.conceal(operand));
            }
        }
    }
}
