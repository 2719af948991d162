//! A loop's loads and its store, and the one place that decides why each load is safe.

use crate::llvm::{Host, Instruction};
use crate::loops::expr::{Access, Expr, Exprs, Op};
use crate::loops::refusal::{GUARDED, Outcome, Refusal};

#[derive(Clone, Copy)]
pub struct Load<'ir> {
    pub inst: Instruction<'ir>,
    /// What it gives, which also has its address.
    pub expr: Expr,
    /// Under what condition it runs.
    pub guard: Expr,
}

/// `if (guard) to = value`.
#[derive(Clone, Copy)]
pub struct Store<'ir> {
    pub inst: Instruction<'ir>,
    pub guard: Expr,
    pub value: Expr,
    pub to: Access,
    /// If it goes to `words[i / bits]`, the word that was there before.
    pub old_word: Option<Expr>,
}

/// Why vector code may perform a load, which also says where it may.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Safety {
    /// It may not.
    Unknown,
    /// The source loads this element whenever it stores, so it may be loaded for a lane that is stored.
    WhereStored,
    /// Every iteration that goes round performs it. So it may run, as an invariant load does ahead of
    /// all the steps, once the guard has shown that the first iteration goes round.
    Always,
}

#[derive(Clone)]
pub struct Accesses<'ir> {
    pub loads: Vec<Load<'ir>>,
    pub store: Option<Store<'ir>>,
}

impl<'ir> Accesses<'ir> {
    /// For the value `expr`, which several instructions may load.
    pub fn safety(&self, host: &Host, exprs: &Exprs, expr: Expr) -> Safety {
        let safety = |load: &Load| match self.store {
            _ if exprs.as_constant(load.guard) == Some(-1) => Safety::Always,
            Some(store)
                if matches!(exprs[expr].op, Op::Load(_))
                    && host.dominates(load.inst.block(), store.inst.block()) =>
            {
                Safety::WhereStored
            }
            _ => Safety::Unknown,
        };
        let all = self.loads.iter().filter(|load| load.expr == expr);
        all.map(safety).max().unwrap_or(Safety::Unknown)
    }

    /// Refuses unless each load is at least as safe as vector code `needs` it to be.
    pub fn check(
        &self,
        host: &Host,
        exprs: &Exprs,
        needs: impl Fn(Expr) -> Safety,
    ) -> Outcome<'ir, ()> {
        let is_unsafe = |load: &&Load| self.safety(host, exprs, load.expr) < needs(load.expr);
        self.loads
            .iter()
            .find(is_unsafe)
            .map_or(Ok(()), |load| Err(Refusal::at(load.inst, GUARDED)))
    }
}
