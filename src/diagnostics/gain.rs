//! What a pass tells the report.

use std::fmt;

/// One loop that a pass has changed, or the code outside a function's loops.
pub struct Gain {
    pub rules: String,
    /// The source file and line.
    pub location: Option<(String, u32)>,
    /// `None` if the change was forced.
    pub figure: Option<Figure>,
}

/// The price that decided, before and after.
#[derive(Clone, Copy)]
pub struct Figure {
    pub unit: &'static str,
    pub amounts: [f64; 2],
}

impl Figure {
    pub fn counts(unit: &'static str, counts: [u64; 2]) -> Self {
        Self { unit, amounts: counts.map(|count| count as f64) }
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
        write!(f, "{} {}", self.rounded().join(" -> "), self.unit)
    }
}
