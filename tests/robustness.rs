//! Programs that nobody wrote for the plugin go through it with no crash, no hang, no broken IR
//! and no change in what they print.

mod common;

use std::process::Command;

use common::campaign::{fuzz, in_parallel};
use common::generated;
use common::programs::program;
use common::template::{Draw, Random};
use common::{forced, opt, pipe, plugin, run, tool, under};

/// Triples, each with the features that give it vectors.
const TARGETS: [(&str, &str); 8] = [
    ("x86_64-unknown-linux-gnu", "+sse2"),
    ("x86_64-unknown-linux-gnu", "+avx2"),
    ("x86_64-unknown-linux-gnu", "+avx512bw,+avx512vl"),
    ("aarch64-unknown-linux-gnu", "+sve2"),
    ("armv7-unknown-linux-gnueabihf", "+neon"),
    ("powerpc64-unknown-linux-gnu", "+power9-vector"),
    ("riscv64-unknown-linux-gnu", "+v"),
    ("wasm32-unknown-unknown", "+simd128"),
];
const STRESSED: u64 = 10;
const PROGRAMS: u64 = 500;

#[test]
fn llvm_stress_modules_come_through() {
    in_parallel(&Vec::from_iter(0..TARGETS.len() as u64), |&seed| {
        assert!(stress(seed), "seed {seed}: the plugin changed nothing");
    });
}

#[test]
fn csmith_programs_keep_their_checksums() {
    in_parallel(&[1, 2, 3, 4], |&seed| assert!(csmith(seed), "seed {seed}: nothing was compared"));
}

#[test]
fn large_programs_stay_valid() {
    in_parallel(&[0, 1], |&seed| large_programs(seed));
}

#[test]
fn debug_info_is_kept_and_changes_nothing() {
    let mut random = Random(0);
    let (late, early) = (programs(&mut random, 60, "{4|8|16}"), loops(&mut random, 2));
    let runs = [
        (&late, "polarity", String::new()),
        (&late, "polarity", forced(&mut random)),
        (&late, "polarity", forced(&mut random)),
        (&early, "polarity-loops", String::new()),
        (&early, "polarity-loops", "force=9".into()),
    ];
    for (module, pass, options) in runs {
        let pass = format!("function({pass}<{options}>)");
        let transform = |passes: &str| pipe(opt(passes).args(target(1)), module);
        let with_debug_info = transform(&format!("debugify,{pass}"));
        let unplaced = |line: &&str| {
            line.starts_with("  %") && !line.contains("!dbg") && !line.contains(" = phi ")
        };
        // Vector code that loops share has no line of its own.
        let own = with_debug_info.split("define internal").next().unwrap();
        assert_eq!(own.lines().find(unplaced), None, "{pass} lost a location");
        let stripped = pipe(tool("opt").args(["-S", "-strip-debug"]), &with_debug_info);
        let plain = transform(&pass);
        assert!(plain != transform("verify"), "{pass} changed nothing");
        for (with, without) in
            common::definitions(&stripped).iter().zip(common::definitions(&plain))
        {
            assert!(bare(with) == bare(&without), "{pass} depends on debug info:\n{with}{without}");
        }
    }
}

#[test]
fn valgrind_finds_nothing() {
    let module = programs(&mut Random(0), 3, "{4|16}");
    let valgrind = ["valgrind", "--quiet", "--error-exitcode=1"];
    pipe(under(&valgrind, &opt("polarity,polarity<force>")).args(target(1)), &module);
    let module = loops(&mut Random(0), 5);
    pipe(under(&valgrind, &opt("polarity-loops")).args(target(1)), &module);
}

#[test]
#[ignore = "the long form"]
fn fuzz_llvm_stress() {
    fuzz("llvm-stress functions", 5, STRESSED, |seed| _ = stress(seed));
}

#[test]
#[ignore = "the long form"]
fn fuzz_csmith() {
    fuzz("csmith programs", 1, 1, |seed| _ = csmith(seed));
}

#[test]
#[ignore = "the long form"]
fn fuzz_large_programs() {
    fuzz("large programs verified", 583, PROGRAMS, large_programs);
}

/// Successive seeds go round the targets.
fn target(seed: u64) -> [String; 2] {
    let (triple, features) = TARGETS[seed as usize % TARGETS.len()];
    [format!("-mtriple={triple}"), format!("-mattr={features}")]
}

/// Runs the plugin, then the verifier. Returns whether the module changed.
fn survive(seed: u64, options: &str, module: &str) -> bool {
    let [before, after] =
        ["verify".into(), format!("polarity-loops<{options}>,polarity<{options}>")].map(|passes| {
            pipe(under(&["timeout", "600"], &opt(&passes)).args(target(seed)), module)
        });
    before != after
}

fn stress(seed: u64) -> bool {
    let function = |number| {
        let text = run(tool("llvm-stress")
            .arg(format!("-seed={}", seed * STRESSED + number))
            .arg("-size=150"));
        common::definitions(&text).concat()
    };
    let module: String = (0..STRESSED).map(function).collect();
    let options = [String::new(), "cost=tti".into(), forced(&mut Random(seed))];
    options.map(|options| survive(seed, &options, &module)).contains(&true)
}

/// One in `every` of the generated loops, as they reach the vectoriser.
fn loops(random: &mut Random, every: usize) -> String {
    let some = Vec::from_iter(generated::loops(random).into_iter().step_by(every));
    let flags = "--target=x86_64-linux-gnu -O2 -fno-vectorize -fno-slp-vectorize -flto=thin -w";
    let mut clang = tool("clang");
    clang.args(flags.split(' ')).args("-S -emit-llvm -xc - -o -".split(' '));
    let module = pipe(&mut clang, &generated::source(&some, "loops", false));
    module.lines().filter(|line| !line.starts_with('^')).flat_map(|line| [line, "\n"]).collect()
}

/// A function without its comments, and without the numbers of its metadata.
fn bare(function: &str) -> Vec<&str> {
    function.lines().filter_map(|line| line.split([';', '!', '#']).next()).collect()
}

/// Longer, deeper and wider than what z3 is given.
fn large_programs(seed: u64) {
    let mut random = Random(seed);
    let module = programs(&mut random, PROGRAMS, "{1|2|5|8|16|32}");
    assert!(survive(seed, &forced(&mut random), &module), "seed {seed}: nothing was forced");
}

fn programs(random: &mut Random, count: u64, lanes: &str) -> String {
    let function = |_| {
        let mut draw = Draw::new(random.number());
        draw.define(&format!("$N = {lanes}\n$W = {{8|16|32}}"));
        let size = 4 + draw.random.below(16);
        let body = program(&mut draw, size, 2);
        draw.function(&body)
    };
    common::module(&Vec::from_iter((0..count).map(function)))
}

/// Returns whether there was something to compare: some of csmith's programs never end, and the
/// plugin finds nothing in some.
fn csmith(seed: u64) -> bool {
    // csmith leaves a file in its working directory.
    let directory = tempfile::tempdir().unwrap();
    let source = run(Command::new("csmith")
        .args(["--max-funcs", "4", "--seed", &seed.to_string()])
        .current_dir(&directory));
    let checksum = |options: &str| {
        let mut clang = tool("clang");
        clang.arg(format!("-fpass-plugin={}", plugin().display())).env("POLARITY_OPTIONS", options);
        clang.args([
            "-O2",
            "-w",
            "-fverify-intermediate-code",
            "-I/usr/include/csmith",
            "-xc",
            "-",
        ]);
        pipe(clang.current_dir(&directory), &source);
        let output = Command::new("timeout")
            .args(["2", "./a.out"])
            .current_dir(&directory)
            .output()
            .unwrap();
        (output, std::fs::read(directory.path().join("a.out")).unwrap())
    };
    let (expected, stock) = checksum("rules=none");
    const TIMED_OUT: i32 = 124;
    if expected.status.code() == Some(TIMED_OUT) {
        return false;
    }
    assert!(expected.status.success(), "csmith seed {seed} fails without the plugin");
    let differs = |options: String| {
        let (actual, program) = checksum(&options);
        assert_eq!(actual, expected, "csmith seed {seed}, `{options}`");
        program != stock
    };
    [String::new(), forced(&mut Random(seed))].map(differs).contains(&true)
}
