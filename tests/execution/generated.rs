//! Loops drawn from the grammar in `loops.c.in`, against the same at `-O0`. `generated.c` runs them.

use crate::common::campaign::{fuzz, in_parallel};
use crate::common::generated::{Loop, loops, source};
use crate::common::template::Random;
use crate::common::{pipe, plugin};
use crate::target::{Bench, TARGETS, Target};
use std::fs;
use tempfile::NamedTempFile;

/// The line that the driver prints for each loop, or how it died and after how many lines.
fn run(
    bench: &Bench,
    clang: &[&str],
    options: &str,
    text: &str,
) -> Result<Vec<String>, (usize, String)> {
    let mut command = bench.target.clang();
    command.args(clang).args([
        "-Xclang",
        "-llvm-verify-each",
        "-c",
        "-xc",
        "-",
        "-o",
        "programs.o",
    ]);
    command.arg(format!("-fpass-plugin={}", plugin().display())).env("POLARITY_OPTIONS", options);
    pipe(command.current_dir(bench.directory()), text);
    bench.link_and_run(&["reference.o".into()])
}

fn bench(target: Target, loops: &[Loop], aliases_freely: bool) -> Bench {
    let bench = Bench::new(target, "generated.c");
    let mut clang = target.clang();
    clang.args("-O0 -DREFERENCE -c -xc - -o reference.o".split(' ')).current_dir(bench.directory());
    pipe(&mut clang, &source(loops, "references", aliases_freely));
    bench
}

/// Runs `loops` forced and by default. Returns the report of the forced run.
fn compare(target: Target, loops: &[Loop], random: &mut Random) -> String {
    let aliases_freely = random.below(2) == 0;
    let (bench, text) =
        (bench(target, loops, aliases_freely), source(loops, "subjects", aliases_freely));
    let aliasing = if aliases_freely { "-fno-strict-aliasing" } else { "-fstrict-aliasing" };
    let flags = [random.pick(&["-O2", "-O3"]), aliasing];
    let report = NamedTempFile::new().unwrap();
    let forced =
        format!("rules=loops;force={};report={}", random.below(48), report.path().display());
    for options in [&forced, ""] {
        let about = |number: usize| {
            let text = source(&loops[number..=number], "subjects", aliases_freely);
            format!(
                "{target:?} {flags:?} `{options}`, loop {number}:\n{}",
                &text[text.find("word f0").unwrap()..]
            )
        };
        let lines = run(&bench, &flags, options, &text)
            .unwrap_or_else(|(done, why)| panic!("{why}: {}", about(done)));
        assert_eq!(lines.len(), loops.len());
        for (number, line) in lines.iter().enumerate() {
            let both = u64::from_str_radix(&String::from_iter(line.chars().rev()), 16).unwrap();
            let (failed, agreed) = (both >> 32, both as u32);
            // LLVM may get the source wrong without our help.
            let is_excused = || *line == run(&bench, &flags, "rules=none", &text).unwrap()[number];
            assert!(failed == 0 || is_excused(), "trial {failed} differs: {}", about(number));
            assert!(
                failed > 0 || agreed >= 16,
                "only {agreed} trials were valid: {}",
                about(number)
            );
        }
    }
    fs::read_to_string(report).unwrap()
}

#[test]
fn generated_loops_keep_their_results_on_every_back_end() {
    in_parallel(&Vec::from_iter(0..TARGETS.len() as u64), |&seed| {
        let (target, mut random) = (Target::of(seed), Random(seed));
        let some =
            Vec::from_iter(loops(&mut random).into_iter().skip(seed as usize % 3).step_by(3));
        let taken = compare(target, &some, &mut random).matches("(loops-").count();
        assert!(
            taken * 5 >= some.len() || !target.vectorises_loops(),
            "{target:?}: only {taken} were taken"
        );
    });
}

#[test]
fn enough_of_each_kind_are_taken() {
    let mut random = Random(100);
    let all = Vec::from_iter((0..3).flat_map(|_| loops(&mut random)));
    let report = compare(TARGETS[0], &all, &mut random);
    let is_taken = |(number, own): &(usize, &Loop)| {
        let rule = own.title.split(':').next().unwrap();
        report.lines().any(|line| line.contains(&format!(": f{number}: ")) && line.contains(rule))
    };
    for own in &all {
        let kind = || all.iter().enumerate().filter(|(_, other)| other.title == own.title);
        let missed = Vec::from_iter(kind().filter(|it| !is_taken(it)).map(|it| &it.1.body));
        let share = 100 - 100 * missed.len() / kind().count();
        assert!(
            share >= own.share,
            "`{}`: only {share}% were taken, and not {missed:#?}",
            own.title
        );
    }
}

/// Loops that have gone wrong, each with a target on which it did.
const REGRESSIONS: &[(&str, &str, &str)] = &[
    ("x86-64", "byte", "_Bool ok = r != 0; EACH ok = ok && R(a[i]) < R(r->high); return ok;"),
    ("generic", "byte", "size i = 0; while (i < n && R(a[i]) > ' ') i++; return i;"),
    ("generic", "float", "_Bool found = 0; EACH found |= R(a[i]) >= k; return found;"),
    ("pwr9", "float", "_Bool found = 0; EACH found |= R(a[i]) >= k; return found;"),
    (
        "x86-64",
        "word",
        "size m = 0; EACH if (R(a[i]) > ' ') R(out[m++]) = (unsigned)i - 70; return m;",
    ),
    ("ppc64", "float", "EACH if (R(a[i]) > k) return i; return -1;"),
];

#[test]
fn old_faults_stay_fixed() {
    in_parallel(REGRESSIONS, |&(cpu, element, body)| {
        // Each copy gets other data.
        let copy = |_| Loop::of(element, &body.replace("EACH", "for (size i = 0; i < n; i++)"));
        compare(Target::with_cpu(cpu), &Vec::from_iter((0..12).map(copy)), &mut Random(0));
    });
}

/// The driver can fail: on a wrong result, past a fence, and past a tag.
#[test]
fn mistakes_are_caught() {
    let right = "word x = 0; for (size i = 0; i < n; i++) x += R(a[i]); return x;";
    let check = |target, wrong: &str| {
        let own = |body: &str| [Loop::of("byte", body)];
        let bench = bench(target, &own(right), false);
        run(&bench, &["-O1"], "", &source(&own(wrong), "subjects", false))
    };
    let wrong = check(TARGETS[0], &right.replace("i = 0", "i = 1")).unwrap();
    assert_ne!(&wrong[0][8..], "00000000");
    let death = check(TARGETS[0], &format!("if (n) *(volatile T *)(a + n); {right}"));
    assert!(death.unwrap_err().1.contains("SIGSEGV"));
    // This stays in the page of the last element.
    let next_granule = format!("if (n) *(volatile T *)((size)(a + n - 1) ^ 2048); {right}");
    assert!(check(TARGETS[0], &next_granule).is_ok());
    assert!(check(Target::with_cpu("generic"), &next_granule).unwrap_err().1.contains("SIGSEGV"));
}

#[test]
#[ignore = "the long form"]
fn fuzz_generated_loops() {
    fuzz("generated loops run", 100, loops(&mut Random(0)).len() as u64, |seed| {
        let mut random = Random(seed);
        compare(Target::of(seed), &loops(&mut random), &mut random);
    });
}
