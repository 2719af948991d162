//! Tells the user what happened: remarks for each region, and the `report` option's lines.

use crate::cost::{Cost, Stop};
use crate::llvm::{Host, Instruction};
use crate::options::Destination;
use crate::rules::{self, Rule};
use std::fs::File;
use std::io::{self, Write};

/// A remark under construction. Its figures keep their names in optimisation records.
pub struct Remark(Vec<(&'static str, String)>);

impl Remark {
    pub fn new(text: &str) -> Self {
        Self(Vec::new()).text(text)
    }

    pub fn text(self, text: &str) -> Self {
        self.value("String", text)
    }

    pub fn value(mut self, key: &'static str, value: impl ToString) -> Self {
        self.0.push((key, value.to_string()));
        self
    }

    pub fn kept(rules: &[&Rule]) -> Self {
        Self::new("kept, as ").rules(rules).text(" is no cheaper")
    }

    pub fn rules(self, rules: &[&Rule]) -> Self {
        self.value("Rules", names(rules))
    }

    fn change(self, keys: [&'static str; 2], [before, after]: [u64; 2]) -> Self {
        self.value(keys[0], before)
            .text(" -> ")
            .value(keys[1], after)
    }

    pub fn costs(self, costs: [Cost; 2]) -> Self {
        self.change(["Before", "After"], costs.map(|cost| cost.instructions))
    }

    pub fn instructions(self, costs: Option<[Cost; 2]>) -> Self {
        let Some(costs) = costs else {
            return self;
        };
        let remark = self.costs(costs).text(" instructions");
        match costs.map(|cost| cost.in_loops) {
            [0, 0] => remark,
            in_loops => remark
                .text(", ")
                .change(["BeforeInLoops", "AfterInLoops"], in_loops)
                .text(" in loops"),
        }
    }

    /// TTI's opinion of the compares as written, and inverted.
    pub fn tti(self, costs: Option<[u64; 2]>) -> Self {
        match costs {
            None | Some([0, 0]) => self,
            Some([written, inverted]) => self
                .text(" (TTI cost ")
                .value("TTICost", written)
                .text(", inverted ")
                .value("TTIInvertedCost", inverted)
                .text(")"),
        }
    }

    pub fn stopped(stop: &Stop) -> Self {
        Self::new("not priced: ").value("Reason", stop)
    }

    pub fn passed(self, host: &Host, at: Instruction) {
        host.remark(true, "Respelled", at, &self.0);
    }

    pub fn missed(self, host: &Host, name: &str, at: Instruction) {
        host.remark(false, name, at, &self.0);
    }
}

/// The names of `rules`, each once, in the order of the manual.
fn names(rules: &[&Rule]) -> String {
    let names: Vec<&str> = rules::ALL
        .iter()
        .filter(|rule| rules.contains(rule))
        .map(|rule| rule.name)
        .collect();
    names.join(", ")
}

/// The lines of the `report` option for one module.
#[derive(Default)]
pub struct Report {
    module: String,
    seen: usize,
    improved: Vec<String>,
}

impl Report {
    pub fn visit(&mut self, host: &Host) {
        if self.seen == 0 {
            self.module = host.function().module_name();
        }
        self.seen += 1;
    }

    pub fn improve(&mut self, host: &Host, saving: Option<[Cost; 2]>, rules: &[&Rule]) {
        let figures = saving.map_or("respelled".into(), |[before, after]| {
            format!(
                "{} -> {} instructions",
                before.instructions, after.instructions
            )
        });
        self.improved.push(format!(
            "{}: {figures} ({})",
            host.function().name(),
            names(rules)
        ));
    }

    /// Writes all the lines at once, so that those of parallel jobs do not interleave.
    pub fn write(&self, destination: &Destination) -> Result<(), String> {
        if self.seen == 0 {
            return Ok(());
        }
        let summary = format!(
            "improved {} of {} functions",
            self.improved.len(),
            self.seen
        );
        let lines = self
            .improved
            .iter()
            .chain([&summary])
            .map(|line| format!("polarity: {}: {line}\n", self.module));
        let text: String = lines.collect();
        match destination {
            Destination::Stderr => io::stderr()
                .write_all(text.as_bytes())
                .map_err(|error| format!("cannot write the report: {error}")),
            Destination::File(path) => (File::options().create(true).append(true).open(path))
                .and_then(|mut file| file.write_all(text.as_bytes()))
                .map_err(|error| format!("cannot write the report to {}: {error}", path.display())),
        }
    }
}
