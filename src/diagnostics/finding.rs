//! What a pass tells the report.

use crate::llvm::{Host, Instruction};
use std::fmt;

/// What became of one loop, or of the code outside a function's loops.
pub struct Finding {
    /// The source file and line.
    pub location: Option<(String, u32)>,
    /// How often it ran, if the function has a profile.
    pub runs: Option<u64>,
    pub verdict: Verdict,
}

pub enum Verdict {
    /// A forced change has no figure.
    Changed { rules: String, figure: Option<Figure> },
    /// With the reason.
    Missed(String),
}

impl Finding {
    pub fn at(host: &Host, place: Instruction, verdict: Verdict) -> Self {
        Self { location: place.location(), runs: host.profile_count(place.block()), verdict }
    }
}

/// The price that decided, before and after.
#[derive(Clone, Copy)]
pub struct Figure {
    pub unit: &'static str,
    pub amounts: [f64; 2],
    /// What it takes the data to be like, if the gain depends on that. Completes "if ...".
    pub premise: Option<&'static str>,
}

impl Figure {
    pub fn new(unit: &'static str, amounts: [f64; 2]) -> Self {
        Self { unit, amounts, premise: None }
    }

    pub fn counts(unit: &'static str, counts: [u64; 2]) -> Self {
        Self::new(unit, counts.map(|count| count as f64))
    }

    /// Whole numbers as they are, and others with the digits that it takes to tell them apart.
    pub fn rounded(&self) -> [String; 2] {
        let digits = match self.amounts {
            [before, after] if before.fract() == 0.0 && after.fract() == 0.0 => 0,
            [before, after] if before.min(after) < 0.1 => 3,
            _ => 2,
        };
        self.amounts.map(|amount| format!("{amount:.digits$}"))
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.rounded().join(" -> "), self.unit)?;
        self.premise.iter().try_for_each(|premise| write!(f, ", if {premise}"))
    }
}
