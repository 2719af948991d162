//! ScalarEvolution, and what is known of the objects behind a pointer.

use super::shim::{self, Sink};
use super::{Host, Instruction, Loop, Opcode, Scev, TyKind, Value};
use std::ptr::null_mut;

/// A value that is `start + step * i` in iteration `i`.
pub struct Affine<'ir> {
    pub start: Scev<'ir>,
    pub step: i64,
    /// If it extends an induction that may wrap, the number of iterations for which that holds.
    pub limit: Option<Scev<'ir>>,
}

impl Scev<'_> {
    pub fn as_int(self) -> Option<i64> {
        let mut value = 0;
        // SAFETY: it is live.
        unsafe { shim::polarityAsInteger(self.raw, &mut value) }.then_some(value)
    }
}

impl Host {
    pub fn evolution(&self, pointer: Value) -> Scev<'_> {
        assert!(matches!(pointer.ty().kind(), TyKind::Pointer { .. }));
        // SAFETY: the host is live, and every pointer has a SCEV.
        Scev::new(unsafe { shim::polarityScev(self.raw, pointer.raw) })
    }

    pub fn affine(&self, lp: Loop, value: Value) -> Option<Affine<'_>> {
        let mut raw = shim::Affine { start: null_mut(), step: 0, limit: null_mut() };
        // SAFETY: all are live.
        unsafe { shim::polarityAffine(self.raw, lp.raw, value.raw, &mut raw) }.then(|| Affine {
            start: Scev::new(raw.start),
            step: raw.step,
            limit: Scev::or_none(raw.limit),
        })
    }

    /// The start of `pointer`, if it moves on by `bytes` after every `period` iterations.
    pub fn base_of_divided_index(
        &self,
        lp: Loop,
        pointer: Value,
        bytes: u32,
        period: u32,
    ) -> Option<Scev<'_>> {
        assert!(matches!(pointer.ty().kind(), TyKind::Pointer { .. }) && period > 0);
        // SAFETY: all are live, and the value is a pointer.
        Scev::or_none(unsafe {
            shim::polarityBaseOfDividedIndex(self.raw, lp.raw, pointer.raw, bytes, period)
        })
    }

    /// How many times the latch goes round before it leaves, if no other exit is taken first.
    pub fn latch_count(&self, lp: Loop) -> Option<Scev<'_>> {
        lp.latch()?;
        // SAFETY: both are live, and the loop has one latch.
        Scev::or_none(unsafe { shim::polarityLatchCount(self.raw, lp.raw) })
    }

    /// A number of first iterations in none of which `compare` gives `outcome`.
    pub fn iterations_before(
        &self,
        lp: Loop,
        compare: Instruction,
        outcome: bool,
    ) -> Option<Scev<'_>> {
        (compare.opcode() == Opcode::LLVMICmp).then_some(())?;
        // SAFETY: all are live, and it is an integer compare.
        Scev::or_none(unsafe {
            shim::polarityIterationsBefore(self.raw, lp.raw, compare.raw, outcome)
        })
    }

    /// `to - from`, if that is a constant.
    pub fn distance(&self, from: Scev, to: Scev) -> Option<i64> {
        let mut bytes = 0;
        // SAFETY: all are live.
        unsafe { shim::polarityDistance(self.raw, from.raw, to.raw, &mut bytes) }.then_some(bytes)
    }

    /// The most that `count` can be on entry to a loop.
    pub fn maximum(&self, lp: Loop, count: Scev) -> u64 {
        // SAFETY: all are live.
        unsafe { shim::polarityMaximum(self.raw, lp.raw, count.raw) }
    }

    /// Computes a start or a count of a loop in its preheader.
    pub fn expand(&self, lp: Loop, scev: Scev) -> Value<'_> {
        let end = lp.preheader().expect("the loop has been prepared").terminator();
        // SAFETY: all are live, and the shim only gives out starts and counts that can be expanded.
        Value::new(unsafe { shim::polarityExpand(self.raw, scev.raw, end.raw) })
    }

    /// Whether any offset from one pointer may meet any offset from the other.
    pub fn may_alias(&self, a: Value, b: Value) -> bool {
        assert!([a, b].iter().all(|pointer| matches!(pointer.ty().kind(), TyKind::Pointer { .. })));
        // SAFETY: the host and the pointers are live.
        unsafe { shim::polarityMayAlias(self.raw, a.raw, b.raw) }
    }

    /// Whether a store or a memory intrinsic may write what a load or a store accesses, in any two
    /// iterations of a loop.
    pub fn may_clobber(&self, write: Instruction, access: Instruction) -> bool {
        assert!((write.is_access() || write.is_memory_intrinsic()) && access.is_access());
        // SAFETY: all are live, and of the kinds that have a pointer operand.
        unsafe { shim::polarityMayClobber(self.raw, write.raw, access.raw) }
    }

    /// What `pointer` may point into, with the size of each object where that is known.
    pub fn underlying_objects(&self, pointer: Value) -> Vec<(Value<'_>, Option<u64>)> {
        assert!(matches!(pointer.ty().kind(), TyKind::Pointer { .. }));
        let mut objects = Vec::new();
        let mut keep = |found: shim::Object| {
            objects.push((Value::new(found.base), found.has_size.then_some(found.bytes)))
        };
        // SAFETY: the host and the pointer are live.
        unsafe { shim::polarityUnderlyingObjects(self.raw, pointer.raw, Sink::new(&mut keep)) };
        objects
    }
}
