//! What the `trace` option prints.

use crate::llvm::Instruction;
use std::cell::RefCell;
use std::io::{Write, stderr};

/// The trace of one pass over one function.
pub struct Trace(Option<RefCell<String>>);

impl Trace {
    pub fn new(is_on: bool) -> Self {
        Self(is_on.then(RefCell::default))
    }

    /// Adds one or more lines, which are only formatted if the trace is on.
    pub fn line(&self, text: impl FnOnce() -> String) {
        if let Some(all) = &self.0 {
            all.borrow_mut().extend(text().lines().map(|line| format!("  {line}\n")));
        }
    }

    /// Says what the lines that follow are about, and where in the source that is.
    pub fn heading(&self, what: &str, place: Instruction) {
        self.line(|| match place.location() {
            Some((file, line)) => format!("{what} at {file}:{line}:"),
            None => format!("{what} at `{}`:", place.text().lines().next().unwrap_or("")),
        });
    }

    /// Writes everything at once, so that the traces of parallel jobs do not interleave.
    pub fn print(self, heading: impl FnOnce() -> String) {
        if let Some(all) = self.0.map(RefCell::into_inner).filter(|all| !all.is_empty()) {
            // A closed standard error is no reason to stop the compile.
            _ = stderr().write_all(format!("{}\n{all}", heading()).as_bytes());
        }
    }
}
