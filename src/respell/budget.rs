//! Keeps count of the back end's work on one function.

use super::price::Stop;
use crate::policy::{Budgets, EXPLORING_SHARE, LARGEST_CONFIRMATION, PROBE_OVERHEAD};
use crate::probe::Probe;
use std::cell::{Cell, RefCell};
use std::collections::HashSet;

pub struct Budget {
    limits: Budgets,
    /// The probes that have been paid for. Those that another function left in the cache are paid
    /// for too, so that the budget ends at the same point whatever was compiled before.
    paid: RefCell<HashSet<Probe>>,
    searched: Cell<usize>,
    confirmed: Cell<usize>,
}

impl Budget {
    pub fn new(limits: Budgets) -> Self {
        Self { limits, paid: RefCell::default(), searched: Cell::new(0), confirmed: Cell::new(0) }
    }

    pub fn may_search(&self) -> Result<(), Stop> {
        let limit = self.limits.probe_budget;
        if self.searched.get() < limit { Ok(()) } else { Err(Stop::Budget("probe-budget", limit)) }
    }

    /// Whether the search may still try moves that have not yet won in this function.
    pub fn may_explore(&self) -> bool {
        self.searched.get() <= self.limits.probe_budget / EXPLORING_SHARE
    }

    /// Pays for a probe of the search, which came to this many machine instructions.
    pub fn pay_for_search(&self, probe: Probe, instructions: u64) {
        if self.paid.borrow_mut().insert(probe) {
            self.searched.set(self.searched.get() + PROBE_OVERHEAD + instructions as usize);
        }
    }

    pub fn may_confirm(&self, instructions: usize) -> Result<(), Stop> {
        if instructions > LARGEST_CONFIRMATION {
            return Err(Stop::Unpriced("the code around it is too large to compile twice".into()));
        }
        let limit = self.limits.function_size;
        let fits = self.confirmed.get() + instructions <= limit;
        if fits { Ok(()) } else { Err(Stop::Budget("function-size", limit)) }
    }

    /// Pays for compiling this many IR instructions with and without the winners.
    pub fn pay_for_confirmation(&self, instructions: usize) -> Result<(), Stop> {
        self.may_confirm(instructions)?;
        self.confirmed.set(self.confirmed.get() + instructions + PROBE_OVERHEAD);
        Ok(())
    }
}
