//! What is known of a function without running it: which values matter at each of its points.

use std::collections::{BTreeSet, HashMap};

use crate::common::prover::ir::{Function, Instruction, Operand};

/// A block by its number, and an instruction of its body.
pub type Point = (usize, usize);

type Names<'a> = BTreeSet<&'a str>;

pub struct Points<'a> {
    function: &'a Function<'a>,
    pub numbers: HashMap<&'a str, usize>,
    /// The values that are still needed after each block.
    live_out: Vec<Names<'a>>,
    /// The values from which addresses are computed, and the bounds that they are kept within.
    pub steering: Names<'a>,
    /// Those among them that are loaded.
    pub indices: Names<'a>,
}

pub fn counts_zeros(it: &Instruction) -> bool {
    matches!(it.opcode, "cttz" | "ctlz")
}

pub fn name<'a>(operand: &Operand<'a>) -> Option<&'a str> {
    match *operand {
        Operand::Local(name, _) => Some(name),
        Operand::Constant(..) => None,
    }
}

impl<'a> Points<'a> {
    pub fn of(function: &'a Function<'a>) -> Self {
        let numbers = function.blocks.iter().map(|block| block.label).zip(0..).collect();
        let live_out = vec![Names::new(); function.blocks.len()];
        let steering = steering(function);
        let body = function.blocks.iter().flat_map(|block| &block.body);
        let loads = body.filter(|it| it.opcode == "load").map(|it| it.name);
        let indices = loads.filter(|name| steering.contains(name)).collect();
        let mut points = Self { function, numbers, live_out, steering, indices };
        while points.spread_liveness() {}
        points
    }

    pub fn live(&self, (block, index): Point) -> Names<'a> {
        let mut live = self.live_out[block].clone();
        for it in self.function.blocks[block].body[index..].iter().rev() {
            live.remove(it.name);
            live.extend(it.operands.iter().filter_map(name));
        }
        live
    }

    /// Returns whether anything changed.
    fn spread_liveness(&mut self) -> bool {
        let mut changed = false;
        for (number, block) in self.function.blocks.iter().enumerate().rev() {
            for label in &block.terminator().labels {
                let next = self.numbers[label];
                let (mut live, phis) = (self.live((next, 0)), &self.function.blocks[next].phis);
                live.retain(|&own| phis.iter().all(|phi| phi.name != own));
                let edges = phis.iter().flat_map(|phi| phi.labels.iter().zip(&phi.operands));
                live.extend(edges.filter(|edge| *edge.0 == block.label).flat_map(|e| name(e.1)));
                for own in live {
                    changed |= self.live_out[number].insert(own);
                }
            }
        }
        changed
    }
}

fn steering<'a>(function: &Function<'a>) -> Names<'a> {
    let all = || function.blocks.iter().flat_map(|block| block.phis.iter().chain(&block.body));
    let definitions: HashMap<_, _> = all().map(|it| (it.name, it)).collect();
    let accesses = all().filter(|it| matches!(it.opcode, "load" | "store"));
    let sources = |mut pending: Vec<&'a str>| {
        let mut found = Names::new();
        while let Some(own) = pending.pop() {
            match definitions.get(own).filter(|_| found.insert(own)) {
                Some(it) if counts_zeros(it) => found.extend(name(&it.operands[0])),
                Some(it) => pending.extend(it.operands.iter().filter_map(name)),
                None => {}
            }
        }
        found
    };
    let addresses = Vec::from_iter(accesses.filter_map(|it| name(it.operands.last()?)));
    let indices = sources(addresses.clone());
    let is_phi = |own: &&str| definitions.get(own).is_some_and(|it| it.opcode == "phi");
    let compared =
        all().filter(|it| it.opcode == "icmp").map(|it| it.operands.iter().filter_map(name));
    let bounds = compared.filter(|sides| sides.clone().any(|side| indices.contains(side)));
    sources(bounds.flatten().filter(is_phi).chain(addresses).collect())
}
