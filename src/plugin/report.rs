//! The lines that the `report` option writes.

use crate::diagnostics::{Figure, Finding, Verdict, readable_name};
use crate::llvm::{Function, VERSION};
use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

#[derive(Clone, Debug, PartialEq)]
pub enum Destination {
    Stderr,
    File(PathBuf),
}

/// What happened in one pipeline.
#[derive(Default)]
pub struct Report {
    has_run: bool,
    lines: String,
}

impl Report {
    pub fn visit(&mut self) {
        self.has_run = true;
    }

    /// `polarity: 4.00x a.c:7: name: 2 -> 0.50 cycles per element (rules) [symbol] {100 runs}`. In
    /// place of a speed-up, `varies` says that it depends on the data, and `missed` that there is none.
    pub fn add(&mut self, function: Function, findings: &[Finding]) {
        for Finding { location, runs, verdict } in findings {
            let (name, symbol) = (readable_name(*function), function.name());
            let place = location
                .as_ref()
                .map_or_else(|| function.module_name(), |(file, line)| format!("{file}:{line}"));
            let (lead, text) = match verdict {
                Verdict::Missed(reason) => ("missed".into(), reason.clone()),
                Verdict::Changed { rules, figure: None } => {
                    ("1.00x".into(), format!("forced ({rules})"))
                }
                Verdict::Changed {
                    rules,
                    figure: Some(figure @ Figure { amounts, premise, .. }),
                } => (
                    premise.map_or(format!("{:.2}x", amounts[0] / amounts[1]), |_| "varies".into()),
                    format!("{figure} ({rules})"),
                ),
            };
            let symbol = if name == symbol { String::new() } else { format!(" [{symbol}]") };
            let runs = runs.map_or(String::new(), |runs| format!(" {{{runs} runs}}"));
            let line = format!("polarity: {lead} {place}: {name}: {text}{symbol}{runs}");
            self.lines += &line.replace(['\n', '\r'], " ");
            self.lines.push('\n');
        }
    }

    /// Writes all the lines at once, so that those of parallel jobs do not interleave. A process
    /// also says once that the plugin ran, as most of its modules have nothing to report.
    pub fn write(&self, destination: &Destination) -> Result<(), String> {
        static HAS_GREETED: AtomicBool = AtomicBool::new(false);
        if !self.has_run {
            return Ok(());
        }
        let greeting = match HAS_GREETED.swap(true, Ordering::Relaxed) {
            true => String::new(),
            false => {
                format!("polarity: ran, version {} for LLVM {VERSION}\n", env!("CARGO_PKG_VERSION"))
            }
        };
        let text = greeting + &self.lines;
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
