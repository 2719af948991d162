//! Translation validation: z3 proves that what the plugin makes of a function refines it.
//! `docs/correctness.md` says what that covers.

#[path = "../common/mod.rs"]
mod common;
mod invariant;
mod refinement;
mod rewrite;

use std::collections::BTreeSet;
use std::path::Path;
use std::{fs, iter};

use common::campaign::{fuzz, in_parallel};
use common::cases::Case;
use common::programs::program;
use common::prover::ir::{Function, Operand};
use common::prover::machine::World;
use common::prover::solver::Solver;
use common::template::{Draw, Random};
use refinement::{Claim, Verdict};
use rewrite::{Rewrite, reprint};

/// `force=N` is swept up to here, which is past the last proposal for any of the inputs.
const PROPOSALS: usize = 12;
const PROGRAMS: usize = 250;

#[test]
fn every_rule_is_proved() {
    in_parallel(common::rules(), |rule| {
        let gaps = prove_rule(rule, 0);
        assert!(gaps.is_empty(), "`{rule}` never fired on {gaps:?}");
    });
}

#[test]
fn rules_in_a_row_are_proved() {
    in_parallel(common::rules(), |rule| prove_followed(rule, 0));
}

#[test]
fn random_programs_are_proved() {
    in_parallel(&[0, 1, 2, 3], |&seed| prove_programs(seed));
}

/// The one rule of `cost=tti`, on the inputs of the rule that it is a case of.
#[test]
fn the_tti_rule_is_proved() {
    let (file, mut random) = (inputs("invert"), Random(0));
    let functions =
        Case::all_in(&file).iter().flat_map(|it| it.functions(&mut random)).collect::<Vec<_>>();
    for seed in [0, 1] {
        prove_unrolled(&functions, &["cost=tti;force".into()], seed);
    }
}

#[test]
fn known_mistakes_are_refuted() {
    let mut solver = Solver::start();
    for case in Case::all_in(include_str!("wrong.ll.in")) {
        let text = case.functions(&mut Random(0)).remove(0);
        let version = |n| {
            let parts = text.split("[[").flat_map(|part| part.split("]]"));
            String::from_iter(parts.map(|part| part.split(" / ").nth(n).unwrap_or(part)))
        };
        let mut versions = [0, 1, 2].map(version).to_vec();
        // The encoder knows `samesign` even where LLVM does not.
        if common::llvm_major() >= 20 || !text.contains("samesign") {
            versions = reprint(&versions, false);
        }
        let [source, right, wrong] = &[0, 1, 2].map(|n| Function::parse(&versions[n]));
        let world =
            World { big_endian: case.is("big-endian"), undef: case.is("undef").then_some("%x") };
        let mut decide = |target| Claim { source, target, world }.decide(&mut solver);
        assert_eq!(decide(right), Verdict::Proved, "{}", case.title);
        match decide(wrong) {
            Verdict::Counterexample(_) => {}
            // Unrolling cannot reach the mistake, but induction must not be fooled.
            Verdict::Bounded if case.is("late") => {}
            verdict => panic!("{}: {verdict}", case.title),
        }
    }
}

#[test]
#[ignore = "the long form"]
fn fuzz_rules() {
    let rules = common::rules();
    let count = |rule: &String| {
        Case::all_in(&inputs(rule)).iter().flat_map(|case| case.functions(&mut Random(0))).count()
    };
    let batch = rules.iter().map(count).sum::<usize>() as u64;
    fuzz("rule inputs proved", 40, batch, |seed| {
        for rule in rules {
            prove_rule(rule, seed);
            prove_followed(rule, seed);
        }
    });
}

#[test]
#[ignore = "the long form"]
fn fuzz_programs() {
    fuzz("random programs proved", 130, PROGRAMS as u64, prove_programs);
}

fn inputs(rule: &str) -> String {
    let path = format!("tests/proof/inputs/{rule}.ll.in");
    let text = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(&path));
    text.unwrap_or_else(|error| panic!("`{rule}` needs inputs in {path}: {error}"))
}

/// Proves every proposal that one rule makes for its inputs. Returns what it should have fired on
/// and did not.
fn prove_rule(rule: &str, seed: u64) -> BTreeSet<String> {
    let file = inputs(rule);
    let cases = Case::all_in(&file);
    let titles = cases.iter().filter(|case| !case.is("guard")).map(|case| case.title);
    let mut gaps: BTreeSet<_> = titles.chain(["an undef operand"]).collect();

    let (mut random, mut solver) = (Random(seed), Solver::start());
    let draw = |case| iter::repeat(case).zip(Case::functions(case, &mut random));
    let drawn: Vec<_> = cases.iter().flat_map(draw).collect();
    let sweep: Vec<_> = (0..PROPOSALS).map(|n| format!("rules={rule};force={n}")).collect();
    for big_endian in [false, true] {
        let (cases, functions): (Vec<_>, Vec<_>) =
            drawn.iter().skip(big_endian.into()).step_by(2).cloned().unzip();
        for rewrite in Rewrite::all(&functions, &sweep, big_endian) {
            let (case, [source, target]) = (cases[rewrite.number], &rewrite.parse());
            let may_unroll = case.is("guard") || case.is("unrolled");
            for undef in iter::once(None).chain(narrow_parameters(source).map(Some)) {
                let world = World { big_endian, undef };
                let claim = Claim { source, target, world };
                let verdict = match case.is("unrolled") {
                    true => claim.decide_unrolled(&mut solver),
                    false => claim.decide(&mut solver),
                };
                match verdict {
                    Verdict::Proved => {}
                    Verdict::Bounded if undef.is_some() || may_unroll => {}
                    verdict => {
                        panic!("seed {seed}, `{}`, {world:?}, {rewrite}{verdict}", case.title)
                    }
                }
                if undef.is_some() {
                    gaps.remove("an undef operand");
                }
            }
            // An entry of the inversion table has been used only if the complement got past it.
            if rule != "invert" || !rewrite.adds_a_not() {
                gaps.remove(case.title);
            }
        }
    }
    gaps.into_iter().map(String::from).collect()
}

/// The parameters to try as `undef`. Each use of one is a quantifier, whose values z3 goes through
/// one by one, so they have to be narrow.
fn narrow_parameters<'a>(function: &Function<'a>) -> impl Iterator<Item = &'a str> {
    let instructions =
        function.blocks.iter().flat_map(|block| block.phis.iter().chain(&block.body));
    let names = instructions.flat_map(|it| &it.operands).filter_map(|operand| match *operand {
        Operand::Local(name @ ("%x" | "%y" | "%a"), ty) if ty.width <= 3 => Some(name),
        _ => None,
    });
    BTreeSet::from_iter(names).into_iter()
}

/// Proves what several rules in a row make of random programs.
fn prove_programs(seed: u64) {
    let mut random = Random(seed);
    let draw = || {
        let mut draw = Draw::new(random.number());
        draw.define("$N = {2|2|3}\n$W = 4\n$float = float");
        let size = 3 + draw.random.below(6);
        let body = program(&mut draw, size, 1);
        draw.function(&body)
    };
    // Each lane that the source freezes is a quantifier, and a loop makes too many of them.
    let is_tractable =
        |text: &String| text.matches("freeze").count() <= usize::from(!text.contains(".done"));
    let functions: Vec<_> = iter::repeat_with(draw).filter(is_tractable).take(PROGRAMS).collect();
    prove_unrolled(&functions, &[common::forced(&mut random)], seed);
}

/// Lets all the rules at one rule's inputs. Random programs seldom have the shape of a loop that a
/// rule matches, so only here does the next rule meet what it has built.
fn prove_followed(rule: &str, seed: u64) {
    let (file, mut random) = (inputs(rule), Random(seed));
    let draw = |case: &Case| case.functions(&mut random).into_iter().take(4);
    let mut functions: Vec<_> = Case::all_in(&file).iter().flat_map(draw).collect();
    let sweep: Vec<_> = (0..PROPOSALS).map(|n| format!("force={n}")).collect();
    // Everything is verified, but regrouped sums are within z3's reach only when they are narrow.
    Rewrite::all(&functions, &sweep, false);
    functions.retain(|text| text.contains("i3>") && !text.contains("freeze"));
    prove_unrolled(&functions, &[random.pick(&sweep).clone()], seed);
}

fn prove_unrolled(functions: &[String], options: &[String], seed: u64) {
    let mut solver = Solver::start();
    let world = World { big_endian: seed % 2 == 1, undef: None };
    let rewrites = Rewrite::all(functions, options, world.big_endian);
    assert!(!rewrites.is_empty(), "seed {seed}: the plugin changed nothing");
    for rewrite in rewrites {
        let [source, target] = &rewrite.parse();
        let claim = Claim { source, target, world };
        match claim.decide_unrolled(&mut solver) {
            Verdict::Proved | Verdict::Bounded => {}
            verdict => panic!("seed {seed}, {world:?}, {rewrite}{verdict}"),
        }
    }
}
