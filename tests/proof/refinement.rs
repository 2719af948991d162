//! Decides whether a target function refines its source.
//!
//! The pass never changes the control-flow graph, so the two run side by side along every path.
//! Wherever the source follows a path without undefined behaviour, the target has to follow it too
//! and show the same lanes, except where the source shows poison.

use std::fmt;

use crate::common::prover::ir::{Block, Function};
use crate::common::prover::machine::{Machine, World, input};
use crate::common::prover::solver::{Answer, Solver};
use crate::common::prover::term::{Chooser, Term};
use crate::invariant::{Invariant, candidates};

/// How often a loop runs at most when it is unrolled. With an `undef` about, it runs once.
const ITERATIONS: usize = 3;

#[derive(Debug, PartialEq)]
pub enum Verdict {
    /// For every input and every trip count.
    Proved,
    /// For every input, with loops unrolled.
    Bounded,
    Counterexample(String),
    Unknown,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Proved => write!(f, "proved"),
            Self::Bounded => write!(f, "proved with loops unrolled, but not by induction"),
            Self::Counterexample(inputs) => write!(f, "wrong for these inputs:\n{inputs}"),
            Self::Unknown => write!(f, "z3 gave up"),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Claim<'a> {
    pub source: &'a Function<'a>,
    pub target: &'a Function<'a>,
    pub world: World<'a>,
}

#[derive(Clone, Copy, PartialEq)]
enum Loops {
    /// Follow paths that run through a loop header at most this often.
    Unroll(usize),
    /// Check the invariants on entry, then run once from any state that meets them.
    Induct,
}

impl<'a> Claim<'a> {
    /// Tries induction first, and unrolls the loops that it cannot settle.
    pub fn decide(self, solver: &mut Solver) -> Verdict {
        // The arbitrary state that induction starts from holds no `undef`.
        if self.has_loop() && self.world.undef.is_none() && self.holds_by_induction(&[], solver) {
            return Verdict::Proved;
        }
        self.decide_unrolled(solver)
    }

    pub fn decide_unrolled(self, solver: &mut Solver) -> Verdict {
        let iterations = if self.world.undef.is_some() { 1 } else { ITERATIONS };
        match solver.can(&self.violation(Loops::Unroll(iterations), &[])) {
            Answer::Never if self.has_loop() => Verdict::Bounded,
            Answer::Never => Verdict::Proved,
            Answer::When(model) => Verdict::Counterexample(model),
            Answer::Unknown => Verdict::Unknown,
        }
    }

    fn has_loop(self) -> bool {
        self.source.loop_headers().next().is_some()
    }

    /// Guesses an invariant for each of the target's remaining loop phis, then proves the guesses.
    /// A guess has to survive the first iteration; a bad one can only make the proof fail.
    fn holds_by_induction(self, guesses: &[Invariant<'a>], solver: &mut Solver) -> bool {
        let headers = self.target.loop_headers();
        let mut phis = headers.flat_map(|header| header.phis.iter().map(|phi| (header.label, phi)));
        let Some((label, phi)) = phis.nth(guesses.len()) else {
            return matches!(solver.can(&self.violation(Loops::Induct, guesses)), Answer::Never);
        };
        candidates(self.source.block(label), phi).any(|guess| {
            matches!(solver.can(&self.violation(Loops::Unroll(1), &[guess])), Answer::Never)
                && self.holds_by_induction(&[guesses, &[guess]].concat(), solver)
        })
    }

    fn violation(self, loops: Loops, invariants: &[Invariant<'a>]) -> Term {
        let run = Run {
            source: Machine::new(self.source, Chooser::Source, self.world),
            target: Machine::new(self.target, Chooser::Adversary, self.world),
            path: Vec::new(),
            loops,
            invariants,
        };
        run.violation_from(&self.source.blocks[0])
    }
}

/// Source and target, some way along one path.
#[derive(Clone)]
struct Run<'a, 'b> {
    source: Machine<'a>,
    target: Machine<'a>,
    path: Vec<&'a str>,
    loops: Loops,
    invariants: &'b [Invariant<'a>],
}

impl<'a> Run<'a, '_> {
    /// Whether something goes wrong on any path that goes on through `block`.
    fn violation_from(mut self, block: &'a Block<'a>) -> Term {
        let (label, function) = (block.label, self.source.function);
        let twin = self.target.function.block(label);
        if let Some(from) = self.path.last() {
            self.source.enter(block, from);
            self.target.enter(twin, from);
        }
        let mut violations = Vec::new();
        if function.loop_headers().any(|header| header.label == label) {
            let invariants = self.invariants.iter().filter(|it| it.header.label == label);
            for invariant in invariants.clone() {
                self.source.observed.extend(invariant.expected(&self.source));
                self.target.observed.extend(self.target.values[invariant.phi].clone());
            }
            let visits = self.path.iter().filter(|&&seen| seen == label).count();
            match self.loops {
                Loops::Unroll(most) if visits < most => {}
                Loops::Induct if visits == 0 => {
                    violations.push(self.violation());
                    for phi in &block.phis {
                        self.source.values.insert(phi.name, input(phi.name, phi.types[0]));
                    }
                    // Of all the values that refine the expected one, itself is the worst case.
                    for invariant in invariants {
                        self.target.values.insert(invariant.phi, invariant.expected(&self.source));
                    }
                }
                _ => return self.violation(),
            }
        }
        self.path.push(label);
        self.source.run(block);
        self.target.run(twin);
        let successors = &block.terminator().labels;
        if successors.is_empty() {
            violations.push(self.violation());
        }
        for successor in successors {
            let mut run = self.clone();
            run.source.leave(block, successor);
            run.target.leave(twin, successor);
            violations.push(run.violation_from(function.block(successor)));
        }
        Term::any(violations)
    }

    /// Whether something has gone wrong so far. Memory is compared, and unknown from here on.
    fn violation(&mut self) -> Term {
        let Self { source, target, .. } = self;
        source.give_up_memory();
        target.give_up_memory();
        let lanes = target.observed.iter().zip(&source.observed);
        let differ = Term::any(lanes.map(|(target, source)| target.betrays(source)));
        let lost = Term::truth(source.observed.len() != target.observed.len());
        source.alive.clone() & (!target.alive.clone() | lost | differ)
    }
}
