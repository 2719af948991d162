//! Optimisation remarks. Their figures keep their names in optimisation records.

use super::{Figure, Trace};
use crate::llvm::{Host, Instruction};

pub struct Remark {
    is_passed: bool,
    name: &'static str,
    parts: Vec<(&'static str, String)>,
}

impl Remark {
    pub fn passed(name: &'static str, text: &str) -> Self {
        Self { is_passed: true, name, parts: Vec::new() }.text(text)
    }

    pub fn missed(name: &'static str, text: &str) -> Self {
        Self { is_passed: false, ..Self::passed(name, text) }
    }

    pub fn text(self, text: &str) -> Self {
        self.value("String", text)
    }

    pub fn value(mut self, key: &'static str, value: impl ToString) -> Self {
        self.parts.push((key, value.to_string()));
        self
    }

    /// Adds `before -> after`.
    pub fn change(self, keys: [&'static str; 2], [before, after]: [impl ToString; 2]) -> Self {
        self.value(keys[0], before).text(" -> ").value(keys[1], after)
    }

    pub fn figure(self, figure: &Figure) -> Self {
        self.text(": ")
            .change(["Before", "After"], figure.rounded())
            .text(" ")
            .value("Unit", figure.unit)
    }

    pub fn trace(&self, trace: &Trace) {
        trace.line(|| self.parts.iter().fold("decision: ".into(), |all, part| all + &part.1));
    }

    /// Each remark is a decision, so it goes into the trace too.
    pub fn emit(self, host: &Host, place: Instruction, trace: &Trace) {
        self.trace(trace);
        host.remark(self.is_passed, self.name, place, &self.parts);
    }
}
