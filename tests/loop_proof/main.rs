//! Bounded translation validation of `polarity-loops`: z3 proves that a vectorised loop refines its
//! source, at given trip counts and addresses. `docs/correctness.md` says what that covers.

#[path = "../common/mod.rs"]
mod common;

mod execute;
mod memory;
mod mutants;
mod points;
mod refinement;
mod simplify;
mod subject;
mod sums;

use std::thread;

use common::campaign::{fuzz, in_parallel};
use common::cases::Case;
use common::prover::ir::{Block, Instruction};
use common::prover::solver::Answer;
use refinement::Prover;
use subject::{AVX2, AVX512, NEON, POWER, SSE2, Subject};

/// A term is as deep as its loop is long, and is walked by recursion.
const STACK_BYTES: usize = 256 << 20;

fn cases() -> Vec<Case<'static>> {
    Case::all_in(include_str!("loops.ll.in"))
}

#[test]
fn vector_loops_refine_their_sources() {
    let cases = cases();
    // Those that are not about the steps take turns at the byte orders.
    let share = |turn| {
        let is_due = |(number, case): &(usize, &Case)| case.is("steps") || number % 2 == turn;
        Vec::from_iter(cases.iter().enumerate().filter(is_due).map(|(_, case)| case))
    };
    let mut subjects = Subject::all(&share(0), 0, SSE2);
    subjects.extend(Subject::all(&share(1), 1, POWER));
    for (mark, seed, target) in [("tags", 2, NEON), ("shuffles", 3, AVX2), ("shuffles", 4, AVX512)]
    {
        let marked = Vec::from_iter(cases.iter().filter(|case| case.is(mark)));
        subjects.extend(Subject::all(&marked, seed, target));
    }
    in_parallel(&subjects, prove);
}

#[test]
#[ignore = "the long form"]
fn fuzz_loops() {
    let cases = cases();
    fuzz("loops proved", 3, cases.len() as u64, |seed| {
        let target = [SSE2, POWER, AVX2][seed as usize % 3];
        // AVX2 has a masked store for that case's elements, so there the loop is left to LLVM.
        let applies = |case: &&Case| target != AVX2 || case.title != "[steps] store";
        Subject::all(&Vec::from_iter(cases.iter().filter(applies)), seed, target)
            .iter()
            .for_each(prove);
    });
}

fn prove(subject: &Subject) {
    if !subject.is_vectorised() {
        assert!(subject.title.starts_with("[guard]"), "{subject}: not vectorised");
        return;
    }
    with_deep_stack(|| {
        let functions = subject.parse();
        let mut prover = Prover::new(subject.target.big_endian, subject.reach());
        for run in &subject.runs {
            match prover.refute(&functions, &subject.arguments(run)) {
                Answer::Never => {}
                Answer::When(model) => panic!("{model}{subject}, at {run}: refuted"),
                Answer::Unknown => panic!("{subject}, at {run}: z3 gave up"),
            }
        }
        prover.audit();
        let is_vector_access =
            |it: &Instruction| matches!(it.opcode, "load" | "store") && it.types[0].lanes > 1;
        let is_missed = |(number, block): &(usize, &Block)| {
            !prover.reached.contains(number) && block.body.iter().any(is_vector_access)
        };
        if let Some((_, block)) = functions[1].blocks.iter().enumerate().find(is_missed) {
            let label = block.label;
            assert!(!subject.title.starts_with("[steps]"), "{subject}: no run reaches {label}");
        }
    });
}

fn with_deep_stack(work: impl FnOnce() + Send) {
    thread::scope(|scope| {
        thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).unwrap();
    });
}
