//! LoopInfo, dominators, and the utilities that restructure loops.

use super::shim::{self, Sink};
use super::{BasicBlock, Host, Instruction, Loop, Value};

/// Names a loop by its header without borrowing it, so that it can be found again after a change.
#[derive(Clone, Copy, PartialEq)]
pub struct LoopKey(usize);

impl<'ir> Loop<'ir> {
    pub fn key(self) -> LoopKey {
        LoopKey(self.header().raw.addr())
    }

    pub fn parent(self) -> Option<Self> {
        // SAFETY: the loop is live.
        Self::or_none(unsafe { shim::polarityParentLoop(self.raw) })
    }

    pub fn is_innermost(self) -> bool {
        // SAFETY: the loop is live.
        unsafe { shim::polarityIsInnermost(self.raw) }
    }

    pub fn contains(self, block: BasicBlock) -> bool {
        // SAFETY: both are live.
        unsafe { shim::polarityLoopContains(self.raw, block.raw) }
    }

    /// Whether `value` is made inside it.
    pub fn defines(self, value: Value) -> bool {
        value.as_instruction().is_some_and(|inst| self.contains(inst.block()))
    }

    pub fn is_safe_to_clone(self) -> bool {
        // SAFETY: the loop is live.
        unsafe { shim::polarityIsSafeToClone(self.raw) }
    }

    pub fn header(self) -> BasicBlock<'ir> {
        // SAFETY: the loop is live.
        BasicBlock::new(unsafe { shim::polarityLoopHeader(self.raw) })
    }

    pub fn latches(self) -> impl Iterator<Item = BasicBlock<'ir>> {
        self.header().predecessors().into_iter().filter(move |&block| self.contains(block))
    }

    /// The blocks outside from which it is entered.
    pub fn entries(self) -> Vec<BasicBlock<'ir>> {
        Vec::from_iter(
            self.header().predecessors().into_iter().filter(|&block| !self.contains(block)),
        )
    }

    /// `None` if there are several.
    pub fn latch(self) -> Option<BasicBlock<'ir>> {
        // SAFETY: the loop is live.
        BasicBlock::or_none(unsafe { shim::polarityLoopLatch(self.raw) })
    }

    pub fn preheader(self) -> Option<BasicBlock<'ir>> {
        // SAFETY: the loop is live.
        BasicBlock::or_none(unsafe { shim::polarityLoopPreheader(self.raw) })
    }
}

impl<'ir> Instruction<'ir> {
    /// On a loop's latch, adds the hint `name` with the value 1.
    pub fn add_loop_hint(self, name: &str) {
        // SAFETY: it is live, and LLVM copies the name.
        unsafe { shim::polarityAddLoopHint(self.raw, shim::Text::new(name)) }
    }
}

impl Host {
    /// Each loop comes before those within it.
    pub fn loops(&self) -> Vec<Loop<'_>> {
        let mut loops = Vec::new();
        let mut keep = |raw| loops.push(Loop::new(raw));
        // SAFETY: the host is live.
        unsafe { shim::polarityLoops(self.raw, Sink::new(&mut keep)) };
        loops
    }

    pub fn find_loop(&self, key: LoopKey) -> Option<Loop<'_>> {
        self.loops().into_iter().find(|lp| lp.key() == key)
    }

    /// The most iterations that it can have, if that is known to be a small number.
    pub fn most_trips(&self, lp: Loop) -> Option<u32> {
        // SAFETY: the host and the loop are live.
        Some(unsafe { shim::polarityMostTrips(self.raw, lp.raw) }).filter(|&trips| trips > 0)
    }

    /// Whether ScalarEvolution can count its iterations, as the vectoriser needs it to.
    pub fn is_countable(&self, lp: Loop) -> bool {
        // SAFETY: the host and the loop are live.
        unsafe { shim::polarityIsCountable(self.raw, lp.raw) }
    }

    /// In reverse post-order.
    pub fn loop_blocks(&self, lp: Loop) -> Vec<BasicBlock<'_>> {
        let mut blocks = Vec::new();
        let mut keep = |raw| blocks.push(BasicBlock::new(raw));
        // SAFETY: the host and the loop are live.
        unsafe { shim::polarityLoopBlocks(self.raw, lp.raw, Sink::new(&mut keep)) };
        blocks
    }

    /// How often a loop is expected to be entered, on the scale of [`Self::frequency`].
    pub fn entry_frequency(&self, lp: Loop) -> u64 {
        // SAFETY: the host and the loop are live.
        unsafe { shim::polarityEntryFrequency(self.raw, lp.raw) }
    }

    pub fn dominates(&self, a: BasicBlock, b: BasicBlock) -> bool {
        // SAFETY: the host and the blocks are live.
        unsafe { shim::polarityDominates(self.raw, a.raw, b.raw) }
    }

    /// Gives a loop a preheader, exits of its own and LCSSA form, and peels `peel` iterations off
    /// its start. Returns whether it could.
    pub fn prepare_loop(&mut self, key: LoopKey, peel: u32) -> bool {
        // SAFETY: the loop is live, and there is no handle to anything that this erases.
        self.find_loop(key)
            .is_some_and(|own| unsafe { shim::polarityPrepareLoop(self.raw, own.raw, peel) })
    }

    /// Drops all analyses. It must follow any change to the control flow.
    pub fn invalidate(&mut self) {
        // SAFETY: the host is live, and there is no handle to a loop or a SCEV.
        unsafe { shim::polarityInvalidate(self.raw) }
    }
}
