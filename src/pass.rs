//! The pass: lift, split, choose, emit.

use crate::choose::{Choice, Choices, Chooser};
use crate::cost::{Backends, Measured, Stop, Tti};
use crate::llvm::{Emitter, Host, Lifted};
use crate::options::{CostSource, Options};
use crate::region::{Cut, Id, split};
use crate::report::{Remark, Report};
use crate::rules::Rule;
use crate::search::has_moves;
use crate::seeds::Seeds;
use std::cmp::Reverse;
use std::collections::HashMap;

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
    backends: Backends,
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
            options
                .read(text)
                .map_err(|error| format!("{source}: {error}"))?;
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
            backends: Backends::default(),
            report: Report::default(),
        }))
    }

    /// Returns whether the function changed.
    pub fn run(&mut self, host: &Host) -> bool {
        self.report.visit(host);
        let seeds = Seeds::new(host, &self.options);
        if !host.function().instructions().any(|at| seeds.contains(at)) || !self.may_change(host) {
            return false;
        }
        let lifted = Lifted::new(host);
        let cuts = self.regions(host, &lifted, &seeds);
        let chooser = Chooser {
            host,
            lifted: &lifted,
            rules: &self.rules,
            cuts: &cuts,
        };
        let Choices { list, totals } = match (self.options.force, self.options.cost) {
            _ if cuts.is_empty() => return false,
            (Some(number), _) => chooser.by_force(number),
            (None, CostSource::Tti) => chooser.by_tti(),
            (None, CostSource::Measured) => {
                match Measured::new(&mut self.backends, host, &lifted, &self.options, self.level) {
                    Ok(mut measured) => chooser.by_measuring(&mut measured),
                    Err(stop) => {
                        Remark::stopped(&stop).missed(host, "NotPriced", lifted.seed(&cuts[0]));
                        return false;
                    }
                }
            }
        };
        if list.is_empty() {
            return false;
        }

        let rules: Vec<&Rule> = list
            .iter()
            .flat_map(|choice| &choice.spelling.rules)
            .copied()
            .collect();
        self.report.improve(host, totals, &rules);
        let mut emitter = Emitter::new(host.function());
        for Choice {
            cut,
            spelling,
            remark,
        } in list
        {
            remark.passed(host, lifted.seed(cut));
            emitter.apply(&lifted, cut, &spelling.region);
        }
        emitter.finish();
        true
    }

    pub fn finish(self) -> Result<(), String> {
        self.options
            .report
            .as_ref()
            .map_or(Ok(()), |destination| self.report.write(destination))
    }

    fn may_change(&self, host: &Host) -> bool {
        let function = host.function();
        // MemorySanitizer takes a frozen value for an initialised one, so a rewrite could hide a bug.
        !["optnone", "strictfp", "sanitize_memory"]
            .iter()
            .any(|name| function.has_attribute(name))
            && self.options.functions.admits(&function.name())
    }

    /// The regions that some rule applies to: the hottest first, then the likeliest to gain.
    fn regions(&self, host: &Host, lifted: &Lifted, seeds: &Seeds) -> Vec<Cut> {
        let is_seed = |&id: &Id| lifted.instruction(id).is_some_and(|at| seeds.contains(at));
        let mut cuts = split(
            &lifted.region,
            &lifted.region.ids().filter(is_seed).collect::<Vec<_>>(),
        );
        let only_in_loops = seeds.only_in_loops();
        let limit = self.options.region_size;
        let mut known = HashMap::new();
        cuts.retain(|cut| {
            let at = lifted.seed(cut);
            if cut.region.len() > limit {
                Remark::stopped(&Stop::Budget("region-size", limit)).missed(host, "NotPriced", at);
                return false;
            }
            if only_in_loops && host.loop_of(at.block()).is_none() {
                Remark::new("not priced: it is outside the function's loops")
                    .missed(host, "Cold", at);
                return false;
            }
            *known
                .entry(cut.region.clone())
                .or_insert_with(|| has_moves(&cut.region, &self.rules))
        });
        cuts.sort_by_cached_key(|cut| {
            let [written, inverted] = Tti { host, lifted, cut }
                .both_polarities()
                .unwrap_or_default();
            let work = u128::from(host.frequency(lifted.seed(cut))) * cut.region.len() as u128;
            Reverse((work, written.saturating_sub(inverted)))
        });
        cuts
    }
}
