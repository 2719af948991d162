//! The pass: lift, split, choose, emit.

use crate::candidates::Candidates;
use crate::choose::{Choices, Chooser};
use crate::cost::{Measured, Probers};
use crate::llvm::{Bugs, Emitter, Host, Lifted, warn};
use crate::options::{CostSource, Options};
use crate::panic::contain_panic;
use crate::region::Cut;
use crate::remark::Remark;
use crate::report::Report;
use crate::rules::Rule;
use crate::search::Limits;

/// A sanitizer instruments the code after this pass, so no price holds there. Worse, a joined access
/// hides a race from ThreadSanitizer, and a frozen value looks initialised to MemorySanitizer.
const HANDS_OFF: &[&str] = &[
    "optnone",
    "strictfp",
    "sanitize_address",
    "sanitize_hwaddress",
    "sanitize_memory",
    "sanitize_memtag",
    "sanitize_numerical_stability",
    "sanitize_thread",
    "sanitize_type",
];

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
        if self.rules.is_empty() {
            return false;
        }
        let candidates = Candidates::new(host, &self.options);
        if !candidates.exist()
            || HANDS_OFF.iter().any(|name| function.has_attribute(name))
            || !self.options.functions.admits(&function.name())
        {
            return false;
        }
        let (mut lifted, mut cuts) = (None, Vec::new());
        let (lifted, cuts) = (&mut lifted, &mut cuts);
        let planned = contain_panic(|| {
            let lifted = &*lifted.insert(Lifted::new(host));
            *cuts = candidates.regions(lifted, &self.rules);
            let cuts = &*{ cuts };
            (
                lifted,
                Self::choose(
                    &self.options,
                    &self.rules,
                    self.level,
                    &mut self.probers,
                    host,
                    lifted,
                    cuts,
                ),
            )
        });
        let (lifted, choices) = match planned {
            Ok(plan) => plan,
            Err(panic) => {
                warn(&format!("left {} alone after an internal error: {panic}", function.name()));
                return false;
            }
        };
        if choices.list.is_empty() {
            return false;
        }

        self.report.improve(host, choices.totals, &choices.rules());
        let mut emitter = Emitter::new(function);
        for choice in choices.list {
            choice.remark.emit(host, lifted.seed(choice.cut));
            emitter.apply(lifted, choice.cut, &choice.spelling.region);
        }
        emitter.finish();
        true
    }

    fn choose<'a>(
        options: &Options,
        rules: &[&'static Rule],
        level: u8,
        probers: &mut Probers,
        host: &Host,
        lifted: &Lifted,
        cuts: &'a [Cut],
    ) -> Choices<'a> {
        let Options { force, cost, budgets, .. } = *options;
        let limits =
            Limits { bugs: Bugs::of(host.function()), vector_width: host.vector_width_limit() };
        let chooser = Chooser { host, lifted, rules, limits, cuts };
        match (force, cost) {
            _ if cuts.is_empty() => Choices::default(),
            (Some(number), _) => chooser.by_force(number),
            (None, CostSource::Tti) => chooser.by_tti(),
            (None, CostSource::Measured) => {
                match Measured::new(probers, host, lifted, budgets, level) {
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
