//! The lines that the `report` option writes.

use super::options::Destination;
use crate::diagnostics::Gain;
use crate::llvm::Host;
use std::fs::File;
use std::io::{self, Write};

/// What happened in one module.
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

    pub fn add(&mut self, host: &Host, gain: &Gain) {
        let figures = gain.costs.map_or("respelled".into(), |[before, after]| {
            format!("{} -> {} instructions", before.instructions, after.instructions)
        });
        self.improved.push(format!("{}: {figures} ({})", host.function().name(), gain.rules));
    }

    /// Writes all the lines at once, so that those of parallel jobs do not interleave.
    pub fn write(&self, destination: &Destination) -> Result<(), String> {
        if self.seen == 0 {
            return Ok(());
        }
        let summary = format!("improved {} of {} functions", self.improved.len(), self.seen);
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
