//! Random mask programs, and loops that clang has vectorised, by default and forced.

use crate::common::campaign::{fuzz, in_parallel};
use crate::common::programs::program;
use crate::common::runnable::{runnable, runnable_draw};
use crate::common::template::{Draw, Random};
use crate::common::{definitions, forced, opt, pipe, tool};
use crate::target::{Bench, TARGETS, Target, table};

const PROGRAMS: u64 = 25;
const LOOPS: u64 = 8;

#[test]
fn mask_programs_keep_their_results() {
    let seeds = Vec::from_iter(0..TARGETS.len() as u64);
    in_parallel(&seeds, |&seed| {
        let by_default = mask_programs(seed);
        assert!(by_default || !Target::of(seed).has_vectors(), "seed {seed}: no default change");
    });
}

#[test]
fn vectorised_loops_keep_their_results() {
    let changed = std::sync::atomic::AtomicBool::new(false);
    in_parallel(&[0, 1, 3, 4, 9], |&seed| {
        changed.fetch_or(vectorised_loops(seed), std::sync::atomic::Ordering::Relaxed);
    });
    assert!(changed.into_inner(), "the default changed nothing");
}

#[test]
#[ignore = "the long form"]
fn fuzz_mask_programs() {
    fuzz("mask programs run", 15, PROGRAMS, |seed| _ = mask_programs(seed));
}

#[test]
#[ignore = "the long form"]
fn fuzz_vectorised_loops() {
    fuzz("vectorised loops run", 3, LOOPS, |seed| _ = vectorised_loops(seed));
}

fn mask_programs(seed: u64) -> bool {
    let mut random = Random(seed);
    let function = |number| {
        let mut draw = runnable_draw(random.number());
        draw.define("$N = {$fixed|$fixed|3}");
        let size = 4 + draw.random.below(10);
        let body = program(&mut draw, size, 2);
        runnable(&mut draw, &body).replacen("@f(", &format!("@f{number}("), 1)
    };
    let module = Target::of(seed).module(&String::from_iter((0..PROGRAMS).map(function)));
    compare(seed, &module, &["cost=tti".into(), forced(&mut random)])
}

/// Loops in C that count or gather a flag. Counters are often narrow enough to wrap.
fn vectorised_loops(seed: u64) -> bool {
    let mut random = Random(seed);
    let function = |number| {
        let mut draw = Draw::new(random.number());
        let body = draw.define(include_str!("counting.c.in"));
        format!(
            "int f{number}(const void *in, void *out, int length) {{\n{}}}\n",
            draw.expand(&body)
        )
    };
    let source: String = (0..LOOPS).map(function).collect();
    let mut clang = Target::of(seed).clang();
    clang.arg(random.pick(&["-O2", "-O3"]));
    let module = pipe(clang.args("-include stdint.h -S -emit-llvm -xc - -o -".split(' ')), &source);
    let [joined, hoisted] = ["count-join+flag-loop", "count-hoist+store-join"]
        .map(|rule| format!("rules={rule};force={}", random.below(24)));
    compare(seed, &module, &[forced(&mut random), joined, hoisted])
}

/// Runs `@f0` and its like as they are, and as the plugin leaves them by default and under each of
/// the options. Returns whether the default changed any.
fn compare(seed: u64, module: &str, options: &[String]) -> bool {
    let target = Target::of(seed);
    let count = definitions(module).len();
    let module = module.to_owned() + &table((0..count).map(|number| format!("f{number}")));
    let before = pipe(tool("opt").arg("-S"), &module);
    let bench = Bench::new(target, "driver.c");
    let expected = bench.hashes(&before, "-O0");
    assert_eq!(expected.len(), count);
    let mut stock = None;
    let mut run = |options: &str| {
        let after = pipe(&mut opt(&format!("polarity<{options}>")), &module);
        if after == before {
            return false;
        }
        let actual = bench.hashes(&after, "-O3");
        for number in (0..count).filter(|&n| actual[n] != expected[n]) {
            // LLVM may get the source wrong without our help.
            let stock = stock.get_or_insert_with(|| bench.hashes(&before, "-O3"));
            let [before, after] = [&before, &after].map(|it| definitions(it).swap_remove(number));
            let about = format!("seed {seed}, {target:?}, polarity<{options}>");
            assert!(actual[number] == stock[number], "{about}:\n{before}{after}");
        }
        true
    };
    let changes = options.iter().filter(|options| run(options)).count();
    assert!(changes > 0 || !target.has_vectors(), "seed {seed}, {target:?}: nothing was forced");
    run("")
}
