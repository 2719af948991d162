//! Why a loop is left to LLVM.

use crate::llvm::Instruction;

#[derive(Clone, Copy)]
pub struct Refusal<'ir> {
    /// Completes "loop left to LLVM, as ...".
    pub reason: &'static str,
    /// The instruction that the analysis stopped at, if it was any one.
    pub at: Option<Instruction<'ir>>,
}

pub type Outcome<'ir, T> = Result<T, Refusal<'ir>>;

impl From<&'static str> for Refusal<'_> {
    fn from(reason: &'static str) -> Self {
        Self { reason, at: None }
    }
}

impl<'ir> Refusal<'ir> {
    pub fn at(inst: Instruction<'ir>, reason: &'static str) -> Self {
        Self { reason, at: Some(inst) }
    }
}

pub fn refuse<'ir, T>(reason: &'static str) -> Outcome<'ir, T> {
    Err(reason.into())
}

/// Refuses with `reason` unless `condition` holds.
pub fn require<'ir>(condition: bool, reason: &'static str) -> Outcome<'ir, ()> {
    if condition { Ok(()) } else { refuse(reason) }
}

pub const SHORT: &str = "it has too few iterations";
pub const STRIDED: &str = "it does not visit its arrays element by element, in one direction";
pub const GUARDED: &str = "it has a load that only some iterations reach";
pub const BUG: &str = "the back end is known to miscompile its vector form";
pub const TABLE_OF_VALUES: &str = "it does more with a table than test the entry for each byte";
