//! The loops of `loops.txt`, as `polarity-loops` leaves them, by default and in each variant.

use crate::common::campaign::{fuzz, in_parallel};
use crate::common::template::Random;
use crate::common::{llvm_major, pipe, plugin, run, tool};
use crate::target::{Bench, TARGETS, Target};
use std::fs;
use std::process::Command;
use tempfile::NamedTempFile;

const INTEGERS: [&str; 8] =
    ["int8_t", "uint8_t", "int16_t", "uint16_t", "int32_t", "uint32_t", "int64_t", "uint64_t"];

struct Kernel {
    kind: &'static str,
    ty: &'static str,
    body: &'static str,
}

fn kernels(random: &mut Random) -> Vec<Kernel> {
    let lines =
        include_str!("loops.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let kernel = |line: &'static str| {
        let floats = if &line[2..3] == "n" { &["float", "double"][..] } else { &[] };
        // Bytes have the most lanes, and so the most to go wrong.
        let types = [&INTEGERS[..], &INTEGERS[..2], floats].concat();
        Kernel { kind: &line[..1], ty: types[random.below(types.len())], body: &line[4..] }
    };
    lines.map(kernel).collect()
}

fn source(kernels: &[Kernel]) -> String {
    let mut text = "#include <stdint.h>\n#define EACH for (size i = 0; i < n; i++)\n\
                    typedef uint8_t byte; typedef uint64_t word; typedef __SIZE_TYPE__ size;\n"
        .to_owned();
    let mut table = String::new();
    for (number, Kernel { kind, ty, body }) in kernels.iter().enumerate() {
        let is_float = !ty.ends_with("_t");
        let unsigned =
            if is_float { "int".into() } else { format!("u{}", ty.trim_start_matches('u')) };
        text += &format!(
            "word f{number}({ty} *out, const {ty} *a, const {ty} *b, size n, int key) {{ \
             typedef {ty} T; typedef {unsigned} U; T k = key; {body} }}\n"
        );
        table += &format!("{{f{number}, '{kind}', sizeof({ty}), {}}}, ", u8::from(is_float));
    }
    text + &format!(
        "const struct {{ void *run; char kind, bytes, is_float; }} kernels[] = {{{table}{{0}}}};\n"
    )
}

/// The optimised module, and the report.
fn compile(target: Target, source: &str, level: &str, options: &str) -> (String, String) {
    let report = NamedTempFile::new().unwrap();
    let mut clang = target.clang();
    clang.args([level, "-fno-strict-aliasing", "-Xclang", "-llvm-verify-each"]);
    clang.arg(format!("-fpass-plugin={}", plugin().display()));
    clang.env("POLARITY_OPTIONS", format!("{options};report={}", report.path().display()));
    let module = pipe(clang.args("-S -emit-llvm -xc - -o -".split(' ')), source);
    (module, fs::read_to_string(report).unwrap())
}

/// Returns the kernels that were vectorised under the first of `options`.
fn compare(target: Target, kernels: Vec<Kernel>, level: &str, options: &[&str]) -> Vec<Kernel> {
    let (source, bench) = (source(&kernels), Bench::new(target, "loops.c"));
    let scalar = compile(target, &source, "-O1", "rules=none").0;
    let expected = bench.hashes(&scalar, "-O1");
    assert_eq!(expected.len(), kernels.len());
    let run = |options: &&str| {
        let (module, report) = compile(target, &source, level, options);
        for ((kernel, actual), expected) in
            kernels.iter().zip(bench.hashes(&module, level)).zip(&expected)
        {
            assert!(
                actual == *expected,
                "{target:?} {level} {options}: T = {}; {}",
                kernel.ty,
                kernel.body
            );
        }
        report
    };
    let report = Vec::from_iter(options.iter().map(run)).swap_remove(0);
    let is_taken = |number| {
        report
            .lines()
            .any(|line| line.contains(&format!(": f{number}: ")) && line.contains("loops-"))
    };
    (0..).zip(kernels).filter(|(number, _)| is_taken(*number)).map(|(_, kernel)| kernel).collect()
}

#[test]
fn loops_keep_their_results_on_every_back_end() {
    in_parallel(&Vec::from_iter(0..TARGETS.len() as u64), |&seed| {
        let (target, mut random) = (Target::of(seed), Random(seed));
        // Each target takes a third of the list.
        let some =
            Vec::from_iter(kernels(&mut random).into_iter().skip(seed as usize % 3).step_by(3));
        let forced = format!("rules=loops;force={}", random.below(48));
        let taken = compare(target, some, "-O2", &[&forced, ""]).len();
        assert!(
            taken >= 6 || !target.vectorises_loops(),
            "{target:?}: only {taken} were vectorised"
        );
    });
}

#[test]
fn every_loop_is_vectorised_in_every_variant() {
    let bytes = |kernel| Kernel { ty: "uint8_t", ..kernel };
    let all = || Vec::from_iter(kernels(&mut Random(0)).into_iter().map(bytes));
    let variants = [
        "rules=loops;force=0",
        "rules=loops;force=9",
        "rules=loops;force=40",
        "rules=loops;force=43",
    ];
    let taken = compare(TARGETS[0], all(), "-O3", &variants);
    let missed = all()
        .into_iter()
        .map(|kernel| kernel.body)
        .filter(|body| taken.iter().all(|own| own.body != *body));
    assert_eq!(Vec::from_iter(missed), [""; 0]);
}

/// Big-endian AArch64 miscompiles the vector form of this loop, so it has to stay scalar there.
#[test]
fn bits_reach_the_right_bytes_on_big_endian_targets() {
    let body = "EACH if (a[i] > k) ((byte *)out)[i >> 3] |= 0x80 >> (i & 7); return 0;";
    for &target in TARGETS
        .iter()
        .filter(|it| ["aarch64_be", "s390x"].iter().any(|name| it.triple.starts_with(name)))
    {
        let kernel = kernels(&mut Random(0)).into_iter().find(|it| it.body == body).unwrap();
        compare(
            target,
            vec![Kernel { ty: "int8_t", ..kernel }],
            "-O2",
            &["rules=loops;force=3", ""],
        );
    }
}

#[test]
fn searches_stop_at_the_fence_in_each_host() {
    let target = TARGETS[0];
    let bench = Bench::new(target, "loops.c");
    let has_vector_search =
        || run(tool("llvm-objdump").arg("-d").arg(bench.program())).contains("movmsk");
    let is_search = |kernel: &Kernel| "fbl".contains(kernel.kind);
    let source = source(&Vec::from_iter(kernels(&mut Random(1)).into_iter().filter(is_search)));
    let expected = bench.hashes_by(target.clang().args(["-O1", "-c", "-xc"]), &source, &[]);
    for mode in ["-fno-lto", "-flto=thin", "-flto=full"] {
        let mut clang = target.clang();
        clang.args(["-O2", "-c", "-xc", mode, &format!("-fpass-plugin={}", plugin().display())]);
        let flags = [format!("--load-pass-plugin={}", plugin().display())];
        assert_eq!(bench.hashes_by(&mut clang, &source, &flags), expected, "{mode}");
        assert!(has_vector_search(), "{mode}");
    }

    if run(Command::new("rustc").arg("-vV")).contains(&format!("LLVM version: {}.", llvm_major())) {
        let [scalar, vector] = ["rules=none", ""].map(|options| {
            let mut rustc = Command::new("rustc");
            rustc.env("RUSTC_BOOTSTRAP", "1").env("POLARITY_OPTIONS", options);
            rustc.args("--edition=2024 --crate-type=lib --emit=obj -O -Cpanic=abort".split(' '));
            rustc.arg(format!("-Zllvm-plugins={}", plugin().display()));
            (bench.hashes_by(&mut rustc, include_str!("searches.rs.in"), &[]), has_vector_search())
        });
        assert_eq!((scalar.0, scalar.1, vector.1), (vector.0, false, true));
    }
}

/// The fences do catch a search that reads on into the next page.
#[test]
fn a_search_without_its_page_check_faults() {
    let search = kernels(&mut Random(0)).into_iter().find(|kernel| kernel.kind == "f").unwrap();
    let source = source(&[Kernel { ty: "uint8_t", ..search }]);
    let module = compile(TARGETS[0], &source, "-O2", "rules=loops").0;
    let bench = Bench::new(TARGETS[0], "loops.c");
    assert!(bench.try_hashes(&module, "-O2").is_ok());
    // The room that is left in a page is the only number that is cut to twelve bits.
    let unchecked = |line: &str| match line.ends_with(", 4095") {
        true => line.replace(" and ", " or ") + "\n",
        false => format!("{line}\n"),
    };
    let death =
        bench.try_hashes(&String::from_iter(module.lines().map(unchecked)), "-O2").unwrap_err();
    assert!(death.contains("SIGSEGV"), "{death}");
}

#[test]
#[ignore = "the long form"]
fn fuzz_loops() {
    let count = kernels(&mut Random(0)).len() as u64;
    fuzz("comparison loops run", 30, count, |seed| {
        let mut random = Random(seed);
        let (all, forced) =
            (kernels(&mut random), format!("rules=loops;force={}", random.below(48)));
        compare(Target::of(seed), all, ["-O2", "-O3"][random.below(2)], &[&forced, ""]);
    });
}
