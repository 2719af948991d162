//! Finds the *paths* of a loop of any depth: the cycles through its header on which nothing happens
//! that cannot be done for many iterations at once.
//!
//! ```text
//! loop --walk--> cycles --settle--> paths --group--> one for each effect --checks, kernel--> code
//! ```

mod checks;
mod cycle;
mod group;
mod kernel;
mod pace;
mod settle;
mod tables;
mod walk;

pub use checks::{Check, Checks};
pub use cycle::{Action, Bound, Cycle};
pub use group::share_of_text;
pub use kernel::{Argument, Geometry, Kernel, ROW_BITS, Stream};
pub use pace::Pace;
pub use settle::{Path, Place, Role, Variable};

use crate::llvm::{Host, Loop};
use crate::loops::expr::Exprs;
use crate::loops::refusal::{Outcome, Refusal};
use crate::policy::MOST_CYCLES;
use settle::Stuck;

/// All that is known of the ways round a loop.
pub struct Paths<'ir> {
    pub host: &'ir Host,
    pub lp: Loop<'ir>,
    pub exprs: Exprs<'ir>,
    /// Every cycle without a call, with a select on a variable counting as a branch.
    pub cycles: Vec<Cycle<'ir>>,
    /// Those that vector code could take, the likeliest first.
    pub paths: Vec<Path<'ir>>,
    /// Why the first of the others cannot be taken.
    pub obstacle: Option<Refusal<'ir>>,
}

impl<'ir> Paths<'ir> {
    pub fn find(host: &'ir Host, lp: Loop<'ir>) -> Outcome<'ir, Self> {
        let mut exprs = Exprs::default();
        let walked = walk::cycles(host, lp, &mut exprs)?;
        let mut cycles = Vec::new();
        for cycle in walked {
            cycle.split_selects(&mut exprs, &mut cycles);
        }
        let (mut paths, mut obstacle) = (Vec::new(), None);
        let mut pending = Vec::from_iter(cycles.iter().rev().cloned());
        for _ in 0..2 * MOST_CYCLES {
            let Some(cycle) = pending.pop() else { break };
            match settle::settle(host, &mut exprs, cycle) {
                Ok(path) => paths.push(path),
                Err(Stuck::Fork(cases)) => pending.extend(cases.into_iter().rev()),
                Err(Stuck::Refused(why)) => obstacle = obstacle.or(Some(why)),
            }
        }
        let paths = group::by_effect(host, &mut exprs, paths);
        Ok(Self { host, lp, exprs, cycles, paths, obstacle })
    }
}
