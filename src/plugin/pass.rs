//! One pass in one pipeline: where it runs, and which functions it takes.

use super::options::Options;
use super::panic::contain_panic;
use super::report::Report;
use crate::diagnostics::Trace;
use crate::llvm::{Host, warn};
use crate::probe::Backends;
use crate::respell;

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

/// Passes share nothing, so each of a link's threads has its own.
pub struct Pass {
    options: Options,
    settings: respell::Settings,
    backends: Backends,
    report: Report,
}

impl Pass {
    /// Returns `None` at -O0 and before an LTO link. Bad options are an error even there.
    pub fn new(
        placement: Placement,
        command_line: &str,
        parameters: &str,
    ) -> Result<Option<Self>, String> {
        let options = Options::gather(command_line, parameters)?;
        let level = match placement {
            Placement::BeforeLink | Placement::BeforeCodeGen { level: 0 } => return Ok(None),
            Placement::BeforeCodeGen { level } => level,
            Placement::ByName => 3,
        };
        let settings = options.respell_settings(level);
        Ok(Some(Self {
            options,
            settings,
            backends: Backends::default(),
            report: Report::default(),
        }))
    }

    /// Returns whether the function changed.
    pub fn run(&mut self, host: &mut Host) -> bool {
        self.report.visit(host);
        let function = host.function();
        if self.settings.rules.is_empty()
            || function.has_any_attribute(HANDS_OFF)
            || !self.options.functions.admits(&function.name())
        {
            return false;
        }
        let trace = Trace::new(self.options.trace);
        let plan =
            contain_panic(|| respell::plan(host, &self.settings, &mut self.backends, &trace))
                .unwrap_or_else(|panic| {
                    warn(&format!(
                        "left {} alone after an internal error: {panic}",
                        function.name()
                    ));
                    None
                });
        let gain = plan.map(respell::Plan::apply);
        trace.print(|| format!("polarity: {}", function.name()));
        host.body.erase_dead();
        gain.map(|gain| self.report.add(host, &gain)).is_some()
    }

    pub fn finish(self) -> Result<(), String> {
        self.options.report.map_or(Ok(()), |destination| self.report.write(&destination))
    }
}
