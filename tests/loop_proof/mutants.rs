//! The prover can fail: each of these mistakes, made in what the plugin emits, has a counterexample.

use crate::common::campaign::in_parallel;
use crate::common::prover::ir::{Element, Instruction, Operand};
use crate::common::prover::solver::Answer;
use crate::refinement::Prover;
use crate::subject::{POWER, SSE2, Subject};
use crate::{cases, with_deep_stack};

/// Changes an instruction of the vector code, if it is of the kind in question.
type Mutation = fn(&mut Instruction) -> bool;

const STORE: &str = "store what is made from the same array";
const SENTINEL: &str = "[tags] search for a sentinel, and count";
const COPY: &str = "[tags] skip and copy up to each escape";
const EVENTS: &str = "[shuffles] skip to events that write ahead";
const RUN: &str = "skip a run up to its greatest length";
const FILTER: &str = "[shuffles] filter values";
const EXTREME: &str = "extreme and its index";

/// A case, a run, and a mistake with its name.
const MUTANTS: &[(&str, &str, &str, Mutation)] = &[
    ("[steps] count bytes", "n=11", "the tail counts a lane twice", |it| {
        is_vector(it) && swap(it.words.last_mut(), "slt", "sle")
    }),
    (STORE, "n=19", "the tail does not step back", |it| {
        it.types.first().is_some_and(|ty| ty.width == 64)
            && it.operands.iter().all(|operand| matches!(operand, Operand::Local(..)))
            && swap(Some(&mut it.opcode), "umin", "umax")
    }),
    ("[steps] count bytes", "n=11", "a load claims a register's alignment", |it| {
        it.opcode == "load" && is_vector(it) && it.align.replace(16).is_some()
    }),
    ("[steps] any", "n=9", "poison is not frozen", thaw),
    ("[steps] any", "n=9", "all is taken for any", |it| {
        swap(Some(&mut it.opcode), "vector.reduce.or", "vector.reduce.and")
    }),
    ("[steps] pack the bytes of a bitmap", "n=8", "poison spreads to other words", thaw),
    ("[steps] pack the bytes of a bitmap", "n=8", "two registers are swapped", |it| {
        let is_join = it.opcode == "shufflevector" && matches!(it.operands[1], Operand::Local(..));
        is_join.then(|| it.operands.swap(0, 1)).is_some()
    }),
    (STORE, "n=16 o=a+e", "overlap is not seen", |it| it.opcode == "icmp" && replace(it, 63, 0)),
    (STORE, "n=16", "a poison pointer is branched on", thaw),
    (STORE, "n=16", "a mask is inverted", |it| {
        is_vector(it) && swap(it.words.last_mut(), "slt", "sge")
    }),
    ("[steps] [tags] search", "n=60 a=a+4096-40e free=39", "a page is taken for two", |it| {
        it.opcode == "and" && replace(it, 4095, 8191)
    }),
    (
        "[steps] [tags] search",
        "n=60 free=20 free=21",
        "the last hit is taken for the first",
        |it| {
            swap(Some(&mut it.opcode), "cttz", "ctlz") || swap(Some(&mut it.opcode), "ctlz", "cttz")
        },
    ),
    ("[steps] [tags] search", "n=60 free=20 free=21", "poison past a hit is not frozen", thaw),
    (SENTINEL, "n=90 hits=140 free=50", "lanes past the event are counted", |it| {
        it.types.first().is_some_and(|ty| ty.width == 32) && swap(Some(&mut it.opcode), "and", "or")
    }),
    (COPY, "n=70 o=a+e free=69", "a copy runs ahead of its input", |it| {
        it.opcode == "add" && replace(it, u128::MAX, 63)
    }),
    (COPY, "n=100 o=o free=12", "the copy's last step ends short of the run", |it| {
        it.opcode == "sub" && replace(it, 8, 9)
    }),
    (
        EVENTS,
        "n=150 o=a+9e hits=40 free=149",
        "bits are kept when an event writes their block",
        |it| {
            it.opcode == "select" && it.types[1].width == 64 && is_zero(&it.operands[1]) && {
                it.operands[1] = it.operands[2].clone();
                true
            }
        },
    ),
    (RUN, "n=130 o=o rise=0 free=129", "a run outgrows its greatest length", |it| {
        it.types.first().is_some_and(|ty| ty.width == 32) && swap(Some(&mut it.opcode), "sub", "or")
    }),
    (FILTER, "n=75 o=o rise=13 free=74", "the counts are read from the wrong table", |it| {
        it.opcode == "add" && replace(it, 2048, 2047)
    }),
    (EXTREME, "n=100 rise=13 hits=40 free=99", "each step keeps the lesser lane", |it| {
        let pairs = [("ugt", "ult"), ("sgt", "slt"), ("slt", "sgt")];
        is_vector(it) && pairs.into_iter().any(|(old, new)| swap(it.words.last_mut(), old, new))
    }),
];

#[test]
fn each_mistake_is_refuted() {
    let cases = cases();
    let is_used = |title: &str| MUTANTS.iter().any(|mutant| mutant.0 == title);
    let cases = Vec::from_iter(cases.iter().filter(|case| is_used(case.title)));
    let subjects = [SSE2, POWER].map(|target| Subject::all(&cases, 0, target));
    let jobs = Vec::from_iter(MUTANTS.iter().zip(subjects.iter().cycle()));
    in_parallel(&jobs, |&(&(title, run, mistake, mutation), subjects)| {
        let subject = subjects.iter().find(|own| own.title == title && own.variant == 0).unwrap();
        with_deep_stack(|| {
            let (mut functions, arguments) = (subject.parse(), subject.arguments(run));
            let mut prover = Prover::new(subject.target.big_endian, subject.reach());
            let answer = prover.refute(&functions, &arguments);
            assert!(matches!(answer, Answer::Never), "{subject}, at {run}: not proved");

            let blocks = functions[1].blocks.iter_mut();
            // The source's labels have no dot.
            let new = blocks.skip_while(|block| !block.label.contains('.'));
            let changes = new.flat_map(|block| &mut block.body).map(mutation).filter(|&it| it);
            assert!(changes.count() > 0, "{subject}: nothing to change for `{mistake}`");
            prover.is_exact = true;
            let answer = prover.refute(&functions, &arguments);
            assert!(matches!(answer, Answer::When(_)), "{subject}: `{mistake}` is not refuted");
        });
    });
}

fn is_vector(it: &Instruction) -> bool {
    it.types.first().is_some_and(|ty| ty.lanes > 1)
}

fn is_zero(operand: &Operand) -> bool {
    matches!(operand, Operand::Constant(elements, _) if matches!(elements[..], [Element::Bits(0)]))
}

fn swap<'a>(word: Option<&mut &'a str>, old: &str, new: &'a str) -> bool {
    word.filter(|word| **word == old).map(|word| *word = new).is_some()
}

/// A bitcast to the same type does nothing.
fn thaw(it: &mut Instruction) -> bool {
    swap(Some(&mut it.opcode), "freeze", "bitcast")
}

/// Changes a constant in the last operand.
fn replace(it: &mut Instruction, old: u128, new: u128) -> bool {
    let Some(Operand::Constant(elements, _)) = it.operands.last_mut() else { return false };
    matches!(elements[..], [Element::Bits(bits)] if bits == old)
        .then(|| elements[0] = Element::Bits(new))
        .is_some()
}
