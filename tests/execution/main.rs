//! Differential execution: a program gives the same results with and without the plugin.

#[path = "../common/mod.rs"]
mod common;
mod target;

use common::campaign::{fuzz, in_parallel};
use common::programs::{NO_POISON, program};
use common::template::{Draw, Random};
use common::{forced, opt, pipe, tool};
use target::{Bench, TARGETS, Target};

const PROGRAMS: u64 = 50;
const LOOPS: u64 = 12;

#[test]
fn mask_programs_keep_their_results() {
    in_parallel(&[0, 1, 2, 3, 4], |&seed| mask_programs(seed));
}

#[test]
fn counting_loops_keep_their_results() {
    in_parallel(&[0, 1, 2, 3, 4], |&seed| counting_loops(seed));
}

#[test]
#[ignore = "the long form"]
fn fuzz_mask_programs() {
    fuzz("mask programs run", 15, PROGRAMS, mask_programs);
}

#[test]
#[ignore = "the long form"]
fn fuzz_counting_loops() {
    fuzz("counting loops run", 3, LOOPS, counting_loops);
}

/// Successive seeds go round the targets.
fn target_of(seed: u64) -> Target {
    TARGETS[seed as usize % TARGETS.len()]
}

fn mask_programs(seed: u64) {
    let mut random = Random(seed);
    let module: String =
        (0..PROGRAMS).map(|number| mask_program(number, random.number())).collect();
    let options = [String::new(), "cost=tti".into(), forced(&mut random), forced(&mut random)];
    compare(seed, &module, PROGRAMS, &options);
}

/// A random program that loads its inputs and stores what it shows.
fn mask_program(number: u64, seed: u64) -> String {
    let mut draw = Draw::new(seed);
    draw.define(NO_POISON);
    // Lanes, then widths at which they about fill a register or two.
    let shapes = [
        ("2", "64"),
        ("4", "{32|64}"),
        ("8", "{16|32}"),
        ("16", "{8|16}"),
        ("32", "8"),
        ("{3|4|8}", "{8|16}"),
    ];
    let (lanes, width) = draw.random.pick(&shapes);
    draw.define(&format!("$N = {lanes}\n$W = {width}\n$float = float"));
    let mut text = format!("define i32 @f{number}(ptr %in, ptr %out, i64 %length) {{\nentry:\n");
    for (slot, (name, ty)) in
        [("x", "$T"), ("y", "$T"), ("z", "$T"), ("f", "$F"), ("g", "$F"), ("n", "i32")]
            .iter()
            .enumerate()
    {
        text += &format!("  %{name}.at = getelementptr i8, ptr %in, i64 {}\n", 256 * slot);
        text += &draw.expand(&format!("  %{name} = load {ty}, ptr %{name}.at, align 16\n"));
    }
    let size = 4 + draw.random.below(10);
    let mut written = 0;
    for line in program(&mut draw, size, 2).lines() {
        text += &match line.strip_prefix("  use ") {
            Some(value) => {
                written += 64;
                format!(
                    "  %out{written} = getelementptr i8, ptr %out, i64 {}\n  store {value}, ptr %out{written}, align 16\n",
                    written - 64
                )
            }
            None => format!("{line}\n"),
        };
    }
    text + &format!("  ret i32 {written}\n}}\n")
}

/// Counting loops in C, vectorised by clang. Counters are often narrow enough to wrap.
fn counting_loops(seed: u64) {
    let mut random = Random(seed);
    let function = |number| {
        let mut draw = Draw::new(random.number());
        let body = draw.define(include_str!("counting.c.in"));
        format!(
            "int f{number}(const void *in, void *out, long length) {{\n{}}}\n",
            draw.expand(&body)
        )
    };
    let source: String = (0..LOOPS).map(function).collect();
    let mut clang = target_of(seed).clang();
    clang.args([
        random.pick(&["-O2", "-O3"]),
        "-include",
        "stdint.h",
        "-S",
        "-emit-llvm",
        "-xc",
        "-",
        "-o",
        "-",
    ]);
    let module = pipe(&mut clang, &source);
    let alone = ["count-join+flag-loop", "count-hoist+store-join"]
        .map(|rule| format!("rules={rule};force={}", random.below(24)));
    compare(seed, &module, LOOPS, &[&[String::new(), forced(&mut random)], &alone[..]].concat());
}

/// Runs `@f0` and its like as they are, and as the plugin leaves them under each of the options.
fn compare(seed: u64, module: &str, functions: u64, options: &[String]) {
    let target = target_of(seed);
    let table: String = (0..functions).map(|number| format!("ptr @f{number}, ")).collect();
    let module =
        format!("{module}@programs = constant [{} x ptr] [{table}ptr null]\n", functions + 1);
    let before = pipe(tool("opt").arg("-S").args(target.arguments()), &module);
    let bench = Bench::new(target);
    let expected = bench.hashes(&before);
    assert_eq!(expected.len() as u64, functions);
    let mut changed = false;
    for options in options {
        let after = pipe(opt(&format!("polarity<{options}>")).args(target.arguments()), &module);
        if after == before {
            continue;
        }
        changed = true;
        let actual = bench.hashes(&after);
        if let Some(number) = (0..expected.len()).find(|&n| actual.get(n) != Some(&expected[n])) {
            let [before, after] =
                [&before, &after].map(|module| common::definitions(module).swap_remove(number));
            panic!(
                "seed {seed}, {target:?}, polarity<{options}>: the results differ\n{before}{after}"
            );
        }
    }
    assert!(changed, "seed {seed}, {target:?}: the plugin changed nothing");
}
