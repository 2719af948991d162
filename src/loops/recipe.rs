//! What is known of a loop that can be vectorised.

use super::expr::Expr;
use super::read::Code;
use super::sweep::Sweep;
use super::uses::pack::{self, Word};
use super::uses::search::{self, Search};
use crate::llvm::{Host, Instruction, Loop, Scev};

/// All that is needed to do a loop's first iterations in vector code.
pub struct Recipe<'ir> {
    pub code: Code<'ir>,
    pub work: Work,
    /// The elements in one iteration: more than one if it is unrolled, negative if it goes backwards.
    pub group: i64,
    /// As in [`Control`](super::control::Control).
    pub limits: Vec<Scev<'ir>>,
    pub last: Option<Scev<'ir>>,
    /// The header's phis, with the step of each induction.
    pub inductions: Vec<(Instruction<'ir>, i64)>,
    /// Those that hold something of the previous iteration's elements.
    pub carried: Vec<(Instruction<'ir>, Expr)>,
    /// A flag, and the value that it must have for an iteration to load anything.
    pub loads_while: Option<(Instruction<'ir>, bool)>,
    /// Those that the work computes, in its order.
    pub results: Vec<Instruction<'ir>>,
}

pub enum Work {
    Search(Search),
    Sweep(Sweep),
    /// What each result is after `trips` iterations: a word, or else a constant.
    Words {
        trips: i64,
        results: Vec<Result<Word, Expr>>,
    },
}

impl Work {
    pub fn rules(&self) -> Vec<&'static str> {
        match self {
            Self::Search(_) => vec![search::RULE],
            Self::Sweep(sweep) => sweep.rules(),
            Self::Words { .. } => vec![pack::RULE],
        }
    }

    /// What is computed for every element.
    pub fn masks(&self) -> Vec<Expr> {
        match self {
            Self::Search(search) => vec![search.mask],
            Self::Sweep(sweep) => sweep.masks(),
            Self::Words { results, .. } => results.iter().flatten().map(|word| word.mask).collect(),
        }
    }
}

impl Recipe<'_> {
    /// The most iterations that vector code could get.
    pub fn most_iterations(&self, host: &Host, of: Loop) -> u64 {
        most_iterations(host, of, &self.limits, self.last)
    }
}

pub fn most_iterations(host: &Host, of: Loop, limits: &[Scev], last: Option<Scev>) -> u64 {
    let with_last = last.map(|last| host.maximum(of, last).saturating_add(1));
    limits.iter().map(|&limit| host.maximum(of, limit)).chain(with_last).min().unwrap_or(u64::MAX)
}
