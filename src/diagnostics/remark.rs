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
        let remark = self
            .text(": ")
            .change(["Before", "After"], figure.rounded())
            .text(" ")
            .value("Unit", figure.unit);
        figure
            .premise
            .iter()
            .fold(remark, |remark, premise| remark.text(", if ").value("Premise", premise))
    }

    pub fn message(&self) -> String {
        self.parts.iter().map(|part| &*part.1).collect()
    }

    /// Each remark is a decision, so it goes into the trace too.
    pub fn emit(self, host: &Host, place: Instruction, trace: &Trace) {
        trace.line(|| format!("decision: {}", self.message()));
        host.remark(self.is_passed, self.name, place, &self.parts);
    }
}
