//! The passes of one pipeline: what they share, and which functions they take.

use super::options::Options;
use super::report::Report;
use crate::diagnostics::{Finding, Trace, or_warn, readable_name};
use crate::llvm::Host;
use crate::policy::ROUTINE_PREFIX;
use crate::probe::Backends;
use crate::{loops, respell};
use libc::c_int;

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

/// Where in its pipeline a pass is running.
#[repr(C)]
pub struct Place {
    /// Whether it is `polarity-loops`.
    is_early: bool,
    level: c_int,
    is_pre_link: bool,
    /// Whether LLVM's own loop vectoriser is on.
    vectorizes: bool,
}

/// Pipelines share nothing, so each of a link's threads has its own.
pub struct Pipeline {
    options: Options,
    backends: Backends,
    report: Report,
}

impl Pipeline {
    pub fn new(command_line: &str, parameters: &str) -> Result<Self, String> {
        let options = Options::gather(command_line, parameters)?;
        Ok(Self { options, backends: Backends::default(), report: Report::default() })
    }

    /// Returns whether the function changed.
    pub fn run(&mut self, place: &Place, host: &mut Host) -> bool {
        let function = host.function();
        self.report.visit();
        if function.has_any_attribute(HANDS_OFF) || !self.options.admits(function) {
            return false;
        }
        let trace = Trace::new(self.options.trace);
        let mut findings = Vec::new();
        let has_changed = match place.is_early {
            true => self.run_loops(place, host, &trace, &mut findings),
            false => {
                findings = self.run_respell(place, host, &trace);
                !findings.is_empty()
            }
        };
        host.body.erase_dead();
        let name = if place.is_early { "polarity-loops" } else { "polarity" };
        trace.print(|| format!("{name}: {}", readable_name(*host.function())));
        // Shared vector code is reported with the loops that call it.
        if self.options.report.is_some() && !host.function().name().starts_with(ROUTINE_PREFIX) {
            self.report.add(host.function(), &findings);
        }
        has_changed
    }

    fn run_loops(
        &mut self,
        place: &Place,
        host: &mut Host,
        trace: &Trace,
        findings: &mut Vec<Finding>,
    ) -> bool {
        let function = host.function();
        let vetoes = [
            (function.is_optimized_for_size(), "its function is cold, or optimised for size"),
            (
                function.has_any_attribute(&["noimplicitfloat"]),
                "its function may not use vector registers",
            ),
            (
                !place.vectorizes,
                "loop vectorisation is off; it takes -O2 in clang and opt-level=3 in rustc",
            ),
        ];
        let veto = vetoes.into_iter().find_map(|(holds, reason)| holds.then_some(reason));
        let settings = self.options.loops_settings(place.level as u8, place.is_pre_link, veto);
        !settings.rules.is_empty()
            && (veto.is_none() || self.options.report.is_some())
            && loops::Pass { settings: &settings, backends: &mut self.backends, trace, findings }
                .run(host)
    }

    fn run_respell(&mut self, place: &Place, host: &Host, trace: &Trace) -> Vec<Finding> {
        let settings = self.options.respell_settings(place.level as u8);
        // The link will canonicalise the code again, and would undo the work.
        if settings.rules.is_empty() || place.is_pre_link {
            return Vec::new();
        }
        let plan = or_warn(host, || respell::plan(host, &settings, &mut self.backends, trace));
        plan.map_or(Vec::new(), respell::Plan::apply)
    }

    pub fn finish(self) -> Result<(), String> {
        self.options.report.map_or(Ok(()), |destination| self.report.write(&destination))
    }
}
