//! The pass: lift, split, search, confirm, emit.

use crate::cost::{Backends, Cost, Measured, Stop, Tti};
use crate::llvm::{Emitter, Host, Instruction, Lifted};
use crate::options::{CostSource, Options};
use crate::region::{Cut, Region, split};
use crate::report::{Remark, Report};
use crate::rules::Rule;
use crate::search::{self, Outcome, Spelling};
use crate::seeds::is_seed;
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

/// A region with the spelling chosen for it, and the remark to make if that is applied.
struct Choice<'a> {
    cut: &'a Cut,
    spelling: Spelling,
    /// What the spelling saved on its slice.
    gain: u64,
    remark: Remark,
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
        if !self.wants(host) {
            return false;
        }
        let lifted = Lifted::new(host);
        let cuts = self.regions(host, &lifted);
        let (choices, saving) = match (self.options.force, self.options.cost) {
            _ if cuts.is_empty() => return false,
            (Some(number), _) => (self.force(&cuts, number), None),
            (None, CostSource::Tti) => (self.choose_by_tti(host, &lifted, &cuts), None),
            (None, CostSource::Measured) => match self.choose_by_measuring(host, &lifted, &cuts) {
                Ok(confirmed) => confirmed,
                Err(stop) => {
                    Remark::stopped(&stop).missed(host, "NotPriced", seed_of(&lifted, &cuts[0]));
                    return false;
                }
            },
        };
        if choices.is_empty() {
            return false;
        }

        let mut emitter = Emitter::new(host.function());
        let mut rules: Vec<&str> = self.rules.iter().map(|rule| rule.name).collect();
        rules.retain(|rule| {
            choices
                .iter()
                .any(|choice| choice.spelling.rules.contains(rule))
        });
        for Choice {
            cut,
            spelling,
            remark,
            ..
        } in choices
        {
            remark.passed(host, seed_of(&lifted, cut));
            emitter.apply(&lifted, cut, &spelling.region);
        }
        emitter.finish();
        self.report.improve(host, saving, &rules);
        true
    }

    pub fn finish(self) -> Result<(), String> {
        self.options
            .report
            .as_ref()
            .map_or(Ok(()), |destination| self.report.write(destination))
    }

    fn wants(&self, host: &Host) -> bool {
        let function = host.function();
        // MemorySanitizer takes a frozen value for an initialised one, so a rewrite could hide a bug.
        function
            .instructions()
            .any(|at| is_seed(host, &self.options, at))
            && !["optnone", "strictfp", "sanitize_memory"]
                .iter()
                .any(|name| function.has_attribute(name))
            && self.options.functions.admits(&function.name())
    }

    /// The regions that some rule applies to: the hottest first, then the likeliest to gain.
    fn regions(&self, host: &Host, lifted: &Lifted) -> Vec<Cut> {
        let seeds = lifted.region.ids().filter(|&id| {
            lifted
                .instruction(id)
                .is_some_and(|at| is_seed(host, &self.options, at))
        });
        let mut cuts = split(&lifted.region, &seeds.collect::<Vec<_>>());
        let limit = self.options.region_size;
        let mut known = HashMap::new();
        cuts.retain(|cut| {
            if cut.region.len() > limit {
                Remark::stopped(&Stop::Budget("region-size", limit)).missed(
                    host,
                    "NotPriced",
                    seed_of(lifted, cut),
                );
                return false;
            }
            *known
                .entry(cut.region.clone())
                .or_insert_with(|| search::has_moves(&cut.region, &self.rules))
        });
        cuts.sort_by_cached_key(|cut| {
            let [written, inverted] = Tti { host, lifted, cut }
                .both_polarities()
                .unwrap_or_default();
            Reverse((
                host.frequency(seed_of(lifted, cut)),
                written.saturating_sub(inverted),
            ))
        });
        cuts
    }

    fn force<'a>(&self, cuts: &'a [Cut], number: usize) -> Vec<Choice<'a>> {
        let choose = |cut: &'a Cut| {
            let spelling = search::force(&cut.region, &self.rules, number)?;
            let remark = Remark::new("respelled with ")
                .rules(&spelling.rules)
                .text(": forced");
            Some(Choice {
                cut,
                spelling,
                gain: 0,
                remark,
            })
        };
        cuts.iter().filter_map(choose).collect()
    }

    fn choose_by_tti<'a>(&self, host: &Host, lifted: &Lifted, cuts: &'a [Cut]) -> Vec<Choice<'a>> {
        let choose = |cut: &'a Cut| {
            let outcome = search::search(&cut.region, &self.rules, &mut Tti { host, lifted, cut });
            judge(host, lifted, cut, &outcome, |remark, before, after| {
                remark.text("TTI cost ").costs(before, after)
            })
        };
        cuts.iter().filter_map(choose).collect()
    }

    fn choose_by_measuring<'a>(
        &mut self,
        host: &Host,
        lifted: &Lifted,
        cuts: &'a [Cut],
    ) -> Result<(Vec<Choice<'a>>, Option<[Cost; 2]>), Stop> {
        let mut measured =
            Measured::new(&mut self.backends, host, lifted, &self.options, self.level)?;
        let mut outcomes: HashMap<&Region, Outcome> = HashMap::new();
        let mut choices = Vec::new();
        for cut in cuts {
            let outcome = outcomes
                .entry(&cut.region)
                .or_insert_with(|| search::search(&cut.region, &self.rules, &mut measured.of(cut)));
            choices.extend(judge(
                host,
                lifted,
                cut,
                outcome,
                |remark, before, after| remark.instructions(before, after),
            ));
        }
        if choices.is_empty() {
            return Ok((choices, None));
        }
        let before = measured.whole(&[])?;
        let patches: Vec<_> = choices
            .iter()
            .map(|choice| (choice.cut, &choice.spelling.region))
            .collect();
        let after = measured.whole(&patches)?;
        if std::env::var_os("TRACE").is_some() {
            eprintln!(
                "CONFIRM {} {} {} -> {} ({} -> {}) gain {} {:?}",
                after.beats(&before),
                host.function().name(),
                before.weighted,
                after.weighted,
                before.instructions,
                after.instructions,
                choices.iter().map(|c| c.gain).sum::<u64>(),
                choices
                    .iter()
                    .map(|c| c.spelling.rules.join("+"))
                    .collect::<Vec<_>>()
            );
        }
        if after.beats(&before) && !measured.would_grow(&patches) {
            return Ok((choices, Some([before, after])));
        }
        Ok((Vec::new(), None))
    }
}

fn seed_of(lifted: &Lifted, cut: &Cut) -> Instruction {
    lifted
        .instruction(cut.seed)
        .expect("a seed is an instruction")
}

fn judge<'a>(
    host: &Host,
    lifted: &Lifted,
    cut: &'a Cut,
    outcome: &Outcome,
    figures: impl Fn(Remark, Cost, Cost) -> Remark,
) -> Option<Choice<'a>> {
    let at = seed_of(lifted, cut);
    if let Some(stop) = &outcome.stop {
        Remark::stopped(stop).missed(host, "NotPriced", at);
    }
    let (before, (spelling, after)) = (outcome.before?, outcome.best.as_ref()?);
    if outcome.winner().is_none() {
        figures(
            Remark::new("kept, as ")
                .rules(&spelling.rules)
                .text(" is no cheaper: "),
            before,
            *after,
        )
        .missed(host, "NotCheaper", at);
        return None;
    }
    let remark = figures(
        Remark::new("respelled with ")
            .rules(&spelling.rules)
            .text(": "),
        before,
        *after,
    );
    Some(Choice {
        cut,
        spelling: spelling.clone(),
        gain: before.weighted - after.weighted,
        remark,
    })
}
