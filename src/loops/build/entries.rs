//! Gives a loop one way in, on which its site can be set up.

use super::cut::Cut;
use super::flow::{Flow, Taken};
use super::route::Route;
use crate::llvm::{BasicBlock, Loop, Twins};
use crate::policy::GATED_LOOP;
use crate::region::Type;

pub struct Entries<'ir> {
    pub lp: BasicBlock<'ir>,
    /// That of the loop for whose whole run a stretch is remembered.
    pub scope: BasicBlock<'ir>,
    /// It is found first, while the analyses still hold.
    pub cut: Option<Cut<'ir>>,
}

impl<'ir> Entries<'ir> {
    /// `scope` is the route's loop, or one around it.
    pub fn make(route: &Route<'ir>, scope: Loop<'ir>) -> Self {
        let (make, cut) =
            (|lp: Loop<'ir>| lp.header().split_edges(&lp.entries()), Cut::find(route, scope));
        let inner = make(route.lp);
        Self { lp: inner, scope: if scope == route.lp { inner } else { make(scope) }, cut }
    }

    /// The same for a loop of which vector code takes nearly all or nothing. Short arrays go to a copy,
    /// which LLVM optimises as it would have the original. That is left the `lead` and the remainders.
    pub fn sparing_short(route: &Route<'ir>, lead: u32) -> Self {
        let (Route { host, lp, .. }, blocks) = (route, route.host.loop_blocks(route.lp));
        let entries = Self::make(route, *lp);
        let Some(cut) = entries.cut.filter(|_| lp.is_safe_to_clone()) else { return entries };
        let (header, flow) = (lp.header(), Flow::new(host.function()));
        let (long, twins) = (header.split_edges(&[entries.lp]), Twins::of(&blocks));
        let (choice, short) = (flow.label("polarity.length", &()), twins.block(header));
        flow.divert(entries.lp, long, &choice, &());
        flow.enter(&choice);
        flow.locate_at(long.terminator());
        let initial = Vec::from_iter(header.phis().map(|phi| phi.incoming_from(long)));
        short
            .phis()
            .zip(initial.iter().flatten())
            .for_each(|(phi, &value)| phi.add_incoming(value, choice.block));
        let span = cut.span(&flow, route, initial).expect("all phis are known");
        let least = flow
            .splat(Type::int(host.function().pointer_bits()), (lead - 1 + route.least_room).into());
        flow.branch(cut.has_room(&flow, span, least), [long, short], Taken::OFTEN.0);
        let latch = route.path.cycle.blocks.last().expect("it has a header");
        twins.block(*latch).terminator().add_loop_hint(GATED_LOOP);
        twins.merge();
        Self { lp: long, scope: long, cut: Some(Cut { meets_wake: false, ..cut }) }
    }
}
