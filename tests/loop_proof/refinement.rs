//! Asks z3 whether a vectorised function can do anything that its source cannot.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use crate::common::prover::ir::Function;
use crate::common::prover::solver::{Answer, Solver};
use crate::common::prover::term::Term;
use crate::execute::{Arguments, Behaviour, execute};
use crate::memory::Memory;
use crate::simplify::{Simplifier, generalise, number, parts};
use crate::sums;

pub struct Prover {
    solver: Solver,
    terms: Simplifier,
    big_endian: bool,
    /// The target may read any aligned block of so many bytes in which the source reads.
    reach: u64,
    /// Otherwise sums are compared by element, which may find fault with equal ones.
    pub is_exact: bool,
    /// The target's blocks that have been run.
    pub reached: BTreeSet<usize>,
}

impl Prover {
    pub fn new(big_endian: bool, reach: u64) -> Self {
        let (terms, reached) = Default::default();
        Self { solver: Solver::start(), terms, big_endian, reach, is_exact: false, reached }
    }

    /// Whether the target can go wrong where the source is defined.
    pub fn refute(&mut self, functions: &[Function; 2], arguments: &Arguments) -> Answer {
        let [source, target] = functions
            .each_ref()
            .map(|function| execute(function, self.big_endian, arguments, &mut self.terms));
        self.reached.extend(&target.reached);
        assert!(number(&source.is_undefined) != Some(1), "the source is never defined");
        assert_eq!(source.results.len(), target.results.len());

        let is_wrong = self.strays(&source.memory, &target.memory) | self.betrays(&source, &target);
        let goal = self.terms.term(&(!source.is_undefined & is_wrong));
        match self.solver.can(&generalise(&goal, &is_incidental)) {
            Answer::Never => Answer::Never,
            _ => self.solver.can(&goal),
        }
    }

    /// Has z3 confirm each shape of rewrite that the simplifier has made.
    pub fn audit(&self) {
        static CONFIRMED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
        let mut solver = None;
        for (shape, mistake) in self.terms.mistakes() {
            if CONFIRMED.lock().unwrap().insert(shape.clone()) {
                // z3 stays slow after a large query, so this is another.
                let answer = solver.get_or_insert_with(Solver::start).can(&mistake);
                assert!(matches!(answer, Answer::Never), "`{shape}` is unsound");
            }
        }
    }

    /// Whether the target reads or writes where it must not, or leaves other contents.
    fn strays(&self, source: &Memory, target: &Memory) -> Term {
        let unit = |address| address / self.reach;
        let mut readable = BTreeMap::new();
        for (&address, byte) in &source.0 {
            let so_far = readable.entry(unit(address)).or_insert(Term::truth(false));
            *so_far = so_far.clone() | byte.is_read.clone();
        }
        let addresses = BTreeSet::from_iter(source.0.keys().chain(target.0.keys()));
        Term::any(addresses.into_iter().map(|&address| {
            let [old, new] = [source, target].map(|memory| memory.byte(address));
            let may_read = readable.get(&unit(address)).cloned().unwrap_or(Term::truth(false));
            let is_changed = old.is_written.clone() | new.is_written.clone();
            new.is_read & !may_read
                | new.is_written & !old.is_written
                | is_changed & new.value.betrays(&old.value)
        }))
    }

    fn betrays(&self, source: &Behaviour, target: &Behaviour) -> Term {
        let results = source.results.iter().zip(&target.results).map(|(old, new)| {
            if self.is_exact || parts(&new.bits).0 != "bvadd" {
                return new.betrays(old);
            }
            !old.poison.clone() & (new.poison.clone() | sums::may_differ(&old.bits, &new.bits))
        });
        target.is_undefined.clone() | Term::any(results)
    }
}

/// Whether a proof can mostly do without the meaning of `term`: a compare that source and target
/// both make, or a count of bits that only picks between two ways to do the same.
fn is_incidental(term: &Term) -> bool {
    match parts(term) {
        ("bvult", sides) if sides.iter().any(|side| parts(side).0 == "bvadd") => true,
        ("=" | "bvult" | "bvslt", sides) => sides.iter().all(is_input),
        _ => false,
    }
}

/// Whether `term` is a constant, an argument or an element.
fn is_input(term: &Term) -> bool {
    match parts(term) {
        ("concat", halves) => halves.iter().all(is_input),
        (_, operands) => operands.is_empty() && term.width() > 1,
    }
}
