//! The pass: lift, split, choose, emit.

use crate::candidates::Candidates;
use crate::choose::{Choices, Chooser};
use crate::cost::{Measured, Probers};
use crate::llvm::{Emitter, Host, Lifted};
use crate::options::{CostSource, Options};
use crate::region::Cut;
use crate::remark::Remark;
use crate::report::Report;
use crate::rules::Rule;

/// MemorySanitizer takes a frozen value for an initialised one, so a rewrite could hide a bug.
const HANDS_OFF: &[&str] = &["optnone", "strictfp", "sanitize_memory"];

/// Where in its pipeline a host offers to run the pass.
pub enum Placement {
    ByName,
    /// The link will canonicalise the code again, and would undo the work.
    BeforeLink,
    BeforeCodeGen {
        level: u8,
    },
}

/// One place in one pipeline. Nothing is shared between two, so each thread has its own.
pub struct Pass {
    options: Options,
    rules: Vec<&'static Rule>,
    level: u8,
    probers: Probers,
    report: Report,
}

impl Pass {
    /// `None` where the pass has no business. Bad options are an error even there.
    pub fn new(
        placement: Placement,
        command_line: &str,
        parameters: &str,
    ) -> Result<Option<Self>, String> {
        let environment = std::env::var_os("POLARITY_OPTIONS").unwrap_or_default();
        let mut options = Options::default();
        for (source, text) in [
            ("POLARITY_OPTIONS", &*environment.to_string_lossy()),
            ("-polarity-options", command_line),
            ("polarity<...>", parameters),
        ] {
            options.read(text).map_err(|error| format!("{source}: {error}"))?;
        }
        let level = match placement {
            Placement::BeforeLink | Placement::BeforeCodeGen { level: 0 } => return Ok(None),
            Placement::BeforeCodeGen { level } => level,
            Placement::ByName => 3,
        };
        Ok(Some(Self {
            rules: options.rules(),
            level: options.level.unwrap_or(level),
            options,
            probers: Probers::default(),
            report: Report::default(),
        }))
    }

    /// Returns whether the function changed.
    pub fn run(&mut self, host: &Host) -> bool {
        self.report.visit(host);
        let function = host.function();
        let candidates = Candidates::new(host, &self.options);
        if !candidates.exist()
            || HANDS_OFF.iter().any(|name| function.has_attribute(name))
            || !self.options.functions.admits(&function.name())
        {
            return false;
        }
        let lifted = Lifted::new(host);
        let cuts = candidates.regions(&lifted, &self.rules);
        let choices = self.choose(host, &lifted, &cuts);
        if choices.list.is_empty() {
            return false;
        }

        self.report.improve(host, choices.totals, &choices.rules());
        let mut emitter = Emitter::new(function);
        for choice in choices.list {
            choice.remark.emit(host, lifted.seed(choice.cut));
            emitter.apply(&lifted, choice.cut, &choice.spelling.region);
        }
        emitter.finish();
        true
    }

    fn choose<'a>(&mut self, host: &Host, lifted: &Lifted, cuts: &'a [Cut]) -> Choices<'a> {
        let Options { force, cost, budgets, .. } = self.options;
        let chooser = Chooser { host, lifted, rules: &self.rules, cuts };
        match (force, cost) {
            _ if cuts.is_empty() => Choices::default(),
            (Some(number), _) => chooser.by_force(number),
            (None, CostSource::Tti) => chooser.by_tti(),
            (None, CostSource::Measured) => {
                match Measured::new(&mut self.probers, host, lifted, budgets, self.level) {
                    Ok(mut measured) => chooser.by_measuring(&mut measured),
                    Err(stop) => {
                        Remark::stopped(&stop).emit(host, lifted.seed(&cuts[0]));
                        Choices::default()
                    }
                }
            }
        }
    }

    pub fn finish(self) -> Result<(), String> {
        self.options.report.map_or(Ok(()), |destination| self.report.write(&destination))
    }
}
