//! Every variant of every rule, forced.

use std::collections::{BTreeMap, BTreeSet};

use crate::common::campaign::{fuzz, in_parallel};
use crate::common::runnable::rule_functions;
use crate::common::template::Random;
use crate::common::{self, definitions, opt, pipe, tool};
use crate::target::{Bench, TARGETS, Target, table};

/// `force=N` is swept up to here, which is enough for every variant to fire on some input.
const PROPOSALS: usize = 4;

#[test]
fn every_variant_runs_on_every_back_end() {
    in_parallel(&Vec::from_iter(0..TARGETS.len() as u64), |&seed| {
        let fired = run_variants(seed, "");
        let target = Target::of(seed);
        for rule in common::rules().iter().filter(|rule| !is_avoided(target, rule)) {
            let (seen, all) = fired.get(rule).unwrap_or_else(|| panic!("{target:?}: no {rule}"));
            assert_eq!(seen.len(), *all, "{target:?}: of {rule}, only the variants {seen:?} ran");
        }
    });
}

#[test]
#[ignore = "the long form"]
fn fuzz_variants() {
    // Every other round of the targets has vectors that fill part of a register, or many.
    let sizes = |seed| ["", "$fixed = {2|4|8|16|32}"][seed as usize / TARGETS.len() % 2];
    fuzz("rule inputs run", 40, 100, |seed| _ = run_variants(seed, sizes(seed)));
}

/// Whether a known bug of the back end keeps some variant of `rule` from being emitted.
fn is_avoided(target: Target, rule: &str) -> bool {
    target.lacks_bitmasks()
        && ["bitmask", "count-join", "to-bitcast", "pack", "lane-count", "first-lane", "any-all"]
            .contains(&rule)
}

/// Returns, for each rule, the variants that ran and how many it has.
fn run_variants(seed: u64, sizes: &str) -> BTreeMap<String, (BTreeSet<usize>, usize)> {
    let target = Target::of(seed);
    let shapes = if target.has_scalable_vectors() { "{$fixed|$scalable}" } else { "$fixed" };
    let sources = rule_functions(&mut Random(seed), &format!("{sizes}\n$N = {shapes}"));
    let named = |text: &str, name: &str| text.replacen("@f(", &format!("@{name}("), 1);

    // Each source is copied for each proposal, and each copy has a run of the pass to itself.
    let copies: Vec<_> = (0..sources.len() * PROPOSALS).map(|n| (n / PROPOSALS, n)).collect();
    let functions = copies.iter().map(|&(source, n)| named(&sources[source].1, &format!("f{n}")));
    let module = target.module(&functions.collect::<String>());
    let mut runs: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for &(source, n) in &copies {
        runs.entry((&sources[source].0, n % PROPOSALS)).or_default().push(format!("f{n}"));
    }
    let passes = runs.iter().map(|((rule, number), names)| {
        format!("polarity<rules={rule};force={number};functions={}>", names.join("+"))
    });
    let record = tempfile::NamedTempFile::new().unwrap();
    let mut forcing = opt(&Vec::from_iter(passes).join(","));
    let after = pipe(forcing.arg("-pass-remarks-output").arg(record.path()), &module);

    let originals =
        sources.iter().enumerate().map(|(n, source)| named(&source.1, &format!("f{n}")));
    let originals = target.module(&originals.collect::<String>());
    let names = |count| table((0..count).map(|n| format!("f{n}")));
    let bench = Bench::new(target, "driver.c");
    let expected = bench.hashes(&(originals.clone() + &names(sources.len())), "-O0");
    let actual = bench.hashes(&(after.clone() + &names(copies.len())), "-O3");
    let [before, after] = [pipe(tool("opt").arg("-S"), &module), after].map(|it| definitions(&it));
    let mut stock = None;
    for (source, n) in copies {
        // LLVM may get the source wrong without our help.
        if before[n] != after[n] && actual[n] != expected[source] {
            let all = originals.clone() + &names(sources.len());
            let stock = stock.get_or_insert_with(|| bench.hashes(&all, "-O3"));
            let (before, after) = (&before[n], &after[n]);
            assert!(actual[n] == stock[source], "seed {seed}, {target:?}:\n{before}{after}");
        }
    }

    let mut fired: BTreeMap<_, (BTreeSet<_>, _)> = BTreeMap::new();
    for line in std::fs::read_to_string(record).unwrap().lines() {
        let words: Vec<_> = line.split([' ', '\'', '/']).filter(|word| !word.is_empty()).collect();
        if let ["-", "Variants:", rule, variant, all] = words[..] {
            let entry = fired.entry(rule.into()).or_default();
            entry.0.insert(variant.parse().unwrap());
            entry.1 = all.parse().unwrap();
        }
    }
    fired
}
