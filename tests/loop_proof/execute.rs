//! Runs a function along all of its paths at once, with known addresses and unknown data.
//!
//! A path forks at a branch on data, and once for each answer where an address comes from a count
//! of zeros or from memory. So every address is a number. Paths join when they reach one point with
//! the same addresses to come, so their number does not grow exponentially.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use crate::common::prover::ir::{Function, Instruction};
use crate::common::prover::lane::Lane;
use crate::common::prover::machine::{Machine, Value, World};
use crate::common::prover::term::{Chooser, Term};
use crate::memory::Memory;
use crate::points::{Point, Points, counts_zeros, name};
use crate::simplify::{Simplifier, constants, identity, number, parts};

/// The most blocks that one execution runs, so that an endless loop fails the test.
const FUEL: usize = 100_000;

/// A run forks for each value of a bitmask with up to so many unknown bits.
const MOST_OPEN_BITS: usize = 4;

/// Where the first `alloca` goes, and how far on each further one.
const STACK: u64 = 1 << 32;
const FRAME: u64 = 1 << 16;

/// Where the plugin's table of set bits is.
pub const TABLE: u64 = 1 << 40;

/// What is known. All other arguments and bytes may be anything, or poison.
#[derive(Default)]
pub struct Arguments {
    pub values: BTreeMap<String, Lane>,
    pub bytes: BTreeMap<u64, u8>,
    /// Whether so little is unknown that a path can fork at each compare, and for each bitmask.
    pub forks_freely: bool,
}

/// All that a function does.
pub struct Behaviour {
    pub is_undefined: Term,
    /// The arguments of its one call of `@use`.
    pub results: Vec<Lane>,
    /// Without what lies in `locals`.
    pub memory: Memory,
    locals: Vec<Range<u64>>,
    /// The numbers of the blocks that some path reached.
    pub reached: BTreeSet<usize>,
}

/// A point, and what is known there of each value that steers an address. Paths join if it is equal.
type Place = (Point, Vec<Option<(u32, u128)>>);

/// The condition of a path is its machine's `alive`.
type Path<'a> = (Place, Machine<'a>);

/// Each `freeze` may choose any value, as befits a target. So a source should have none.
pub fn execute<'a>(
    function: &'a Function<'a>,
    big_endian: bool,
    arguments: &Arguments,
    terms: &mut Simplifier,
) -> Behaviour {
    let mut start = Machine::new(function, Chooser::Adversary, World { big_endian, undef: None });
    for (name, value) in &mut start.values {
        *value = vec![terms.lane(arguments.values.get(*name).unwrap_or(&value[0]))];
    }
    let (points, so_far) = (Points::of(function), Behaviour::none(arguments));
    let mut run = Run { function, arguments, points, live: HashMap::new(), terms, so_far };
    let first = run.arrive((0, 0), start);

    // A rehearsal finds an order in which each place comes after all that lead to it.
    let mut ranks = HashMap::new();
    run.rehearse(first.clone(), &mut ranks, &mut FUEL.clone());
    run.so_far = Behaviour::none(arguments);

    let mut pending = BTreeMap::from([((0, first.0), first.1)]);
    let mut has_returned = false;
    for _ in 0..FUEL {
        let Some(((_, (point, _)), mut machine)) = pending.pop_first() else {
            let Behaviour { memory, locals, .. } = &mut run.so_far;
            memory.0.retain(|address, _| {
                *address < TABLE && !locals.iter().any(|own| own.contains(address))
            });
            return run.so_far;
        };
        if pending.is_empty() && !has_returned {
            machine.alive = Term::truth(true);
        }
        has_returned |= function.blocks[point.0].terminator().opcode == "ret";
        for (place, mut machine) in run.advance(point, machine) {
            let key = (ranks.get(&place).copied().unwrap_or(0), place);
            if let Some(other) = pending.remove(&key) {
                run.join(&mut machine, other);
            }
            pending.insert(key, machine);
        }
    }
    panic!("a loop does not end");
}

impl Behaviour {
    fn none(arguments: &Arguments) -> Self {
        let (memory, (results, locals, reached)) =
            (Memory::with(&arguments.bytes), Default::default());
        Self { is_undefined: Term::truth(false), results, memory, locals, reached }
    }
}

struct Run<'a, 't> {
    function: &'a Function<'a>,
    arguments: &'t Arguments,
    points: Points<'a>,
    live: HashMap<Point, BTreeSet<&'a str>>,
    terms: &'t mut Simplifier,
    so_far: Behaviour,
}

impl<'a> Run<'a, '_> {
    fn rehearse(&mut self, path: Path<'a>, ranks: &mut HashMap<Place, usize>, rank: &mut usize) {
        let (place, machine) = path;
        if ranks.contains_key(&place) {
            return;
        }
        assert!(ranks.len() < FUEL, "a loop does not end");
        ranks.insert(place.clone(), 0);
        for next in self.advance(place.0, machine) {
            self.rehearse(next, ranks, rank);
        }
        *rank -= 1;
        ranks.insert(place, *rank);
    }

    fn arrive(&mut self, point: Point, mut machine: Machine<'a>) -> Path<'a> {
        let live = self.live.entry(point).or_insert_with(|| self.points.live(point));
        machine.values.retain(|name, _| live.contains(name));
        let low_bits = |Lane { bits, .. }: &Lane| {
            let low = if let ("concat", [_, low]) = parts(bits) { low } else { bits };
            Some((low.width(), number(low)?))
        };
        let steers =
            |name: &&&str| self.arguments.forks_freely || self.points.steering.contains(*name);
        let lanes = live.iter().filter(steers).flat_map(|name| &machine.values[name]);
        ((point, lanes.map(low_bits).collect()), machine)
    }

    fn join(&mut self, machine: &mut Machine<'a>, other: Machine<'a>) {
        let names = BTreeSet::from_iter(other.values.keys());
        for name in names {
            for (own, theirs) in
                machine.values.get_mut(name).unwrap().iter_mut().zip(&other.values[name])
            {
                *own = self.terms.lane(&Lane::pick(&machine.alive, own, theirs));
            }
        }
        machine.alive = self.terms.term(&(machine.alive.clone() | other.alive));
    }

    /// Runs up to the next fork or the end of the block.
    fn advance(&mut self, (block, start): Point, mut machine: Machine<'a>) -> Vec<Path<'a>> {
        self.so_far.reached.insert(block);
        for (index, it) in self.function.blocks[block].body.iter().enumerate().skip(start) {
            match it.opcode {
                "ret" => break,
                "br" | "switch" => return self.branch(block, it, &machine),
                _ if counts_zeros(it) && self.points.steering.contains(it.name) => {
                    return self.count_zeros((block, index + 1), it, &machine);
                }
                "zext"
                    if name(&it.operands[0]).is_some_and(|x| self.points.indices.contains(x)) =>
                {
                    // Paths join before they fork again.
                    return match index == start {
                        true => self.use_index((block, index + 1), it, &machine),
                        false => vec![self.arrive((block, index), machine)],
                    };
                }
                _ => {
                    let value = self.compute(it, &mut machine);
                    let value = Vec::from_iter(value.iter().map(|lane| self.terms.lane(lane)));
                    if let Some(bits) = self.open_bits(it, &value) {
                        return self.each_value(
                            (block, index + 1),
                            it.name,
                            &value[0],
                            &bits,
                            machine,
                        );
                    }
                    machine.values.insert(it.name, value);
                }
            }
        }
        Vec::new()
    }

    fn forbid(&mut self, condition: Term, machine: &Machine) {
        let is_undefined = self.so_far.is_undefined.clone() | machine.alive.clone() & condition;
        self.so_far.is_undefined = self.terms.term(&is_undefined);
    }

    /// The path on which `condition` holds too, unless it plainly cannot.
    fn fork(&mut self, condition: Term, machine: &Machine<'a>) -> Option<Machine<'a>> {
        let alive = self.terms.term(&(machine.alive.clone() & condition));
        (number(&alive) != Some(0)).then(|| {
            let mut machine = machine.clone();
            machine.alive = alive;
            machine
        })
    }

    fn branch(&mut self, block: usize, it: &Instruction, machine: &Machine<'a>) -> Vec<Path<'a>> {
        let operands = Vec::from_iter(it.operands.iter().map(|own| machine.read(own).remove(0)));
        let conditions = match (it.opcode, &operands[..]) {
            (_, []) => vec![Term::truth(true)],
            ("br", [tested]) => vec![tested.bits.is(1), !tested.bits.is(1)],
            (_, [tested, cases @ ..]) => {
                let cases = Vec::from_iter(cases.iter().map(|case| tested.bits.equals(&case.bits)));
                [vec![!Term::any(cases.clone())], cases].concat()
            }
        };
        self.forbid(Term::any(operands.into_iter().map(|lane| lane.poison)), machine);
        let mut paths = Vec::new();
        for (condition, label) in conditions.into_iter().zip(&it.labels) {
            let Some(mut machine) = self.fork(condition, machine) else { continue };
            let (blocks, next) = (&self.function.blocks, self.points.numbers[label]);
            machine.enter(&blocks[next], blocks[block].label);
            for phi in &blocks[next].phis {
                for lane in machine.values.get_mut(phi.name).unwrap() {
                    *lane = self.terms.lane(lane);
                }
            }
            paths.push(self.arrive((next, 0), machine));
        }
        paths
    }

    /// The bits of a compare or a bitmask, if the run is to fork for each value that they may have.
    fn open_bits(&mut self, it: &Instruction, value: &[Lane]) -> Option<Vec<Term>> {
        let is_mask =
            it.opcode.ends_with("cmp") || it.opcode == "bitcast" && it.types[0].width == 1;
        let ([word], true) = (value, is_mask && self.arguments.forks_freely) else { return None };
        let bits = Vec::from_iter(
            (0..word.bits.width()).map(|bit| self.terms.term(&word.bits.slice(bit, 1).is(1))),
        );
        let open =
            BTreeSet::from_iter(bits.iter().filter(|bit| number(bit).is_none()).map(identity));
        (1..=MOST_OPEN_BITS).contains(&open.len()).then_some(bits)
    }

    /// A path for each number that `word` may be.
    fn each_value(
        &mut self,
        next: Point,
        name: &'a str,
        word: &Lane,
        bits: &[Term],
        machine: Machine<'a>,
    ) -> Vec<Path<'a>> {
        let mut cases = vec![(0, machine)];
        for (place, bit) in bits.iter().enumerate() {
            let earlier = bits[..place].iter().position(|other| identity(other) == identity(bit));
            let split = |(value, machine): (u128, Machine<'a>)| match earlier {
                Some(earlier) => vec![(value | (value >> earlier & 1) << place, machine)],
                None => [(value, !bit.clone()), (value | 1 << place, bit.clone())]
                    .into_iter()
                    .filter_map(|(value, condition)| Some((value, self.fork(condition, &machine)?)))
                    .collect(),
            };
            cases = cases.into_iter().flat_map(split).collect();
        }
        let arrive = |(value, mut machine): (u128, Machine<'a>)| {
            let known = word.map(|word| Term::number(value, word.width()));
            machine.values.insert(name, vec![self.terms.lane(&known)]);
            self.arrive(next, machine)
        };
        cases.into_iter().map(arrive).collect()
    }

    /// A word with no bit set counts as undefined behaviour, which is stricter than LLVM is.
    fn count_zeros(
        &mut self,
        next: Point,
        it: &Instruction<'a>,
        machine: &Machine<'a>,
    ) -> Vec<Path<'a>> {
        let word = machine.read(&it.operands[0]).remove(0);
        let (width, mut none_yet, mut paths) = (word.bits.width(), Term::truth(true), Vec::new());
        for zeros in 0..width {
            let bit = if it.opcode == "cttz" { zeros } else { width - 1 - zeros };
            let is_set = word.bits.slice(bit, 1).is(1);
            if let Some(mut machine) = self.fork(none_yet.clone() & is_set.clone(), machine) {
                let count = word.map(|word| word.like(zeros.into()));
                machine.values.insert(it.name, vec![self.terms.lane(&count)]);
                // On this path the word's low bits are known, so a walk over its bits ends.
                if let ("cttz", Some(name)) = (it.opcode, name(&it.operands[0])) {
                    let low = Term::number(1 << bit, bit + 1);
                    let known = word.map(|word| match width - bit - 1 {
                        0 => low,
                        rest => word.slice(bit + 1, rest).above(&low),
                    });
                    machine.values.insert(name, vec![self.terms.lane(&known)]);
                }
                paths.push(self.arrive(next, machine));
            }
            none_yet = self.terms.term(&(none_yet & !is_set));
        }
        self.forbid(none_yet, machine);
        paths
    }

    /// Widens an index, which counts as undefined behaviour unless it is one of some constants.
    fn use_index(
        &mut self,
        next: Point,
        it: &Instruction<'a>,
        machine: &Machine<'a>,
    ) -> Vec<Path<'a>> {
        let index = machine.read(&it.operands[0]).remove(0);
        let (mut is_known, mut paths) = (Term::truth(false), Vec::new());
        for value in constants(&index.bits) {
            let is_this = index.bits.is(value as i128);
            is_known = is_known | is_this.clone();
            if let Some(mut machine) = self.fork(is_this, machine) {
                let wide = index.map(|_| Term::number(value, it.types[1].width));
                machine.values.insert(it.name, vec![self.terms.lane(&wide)]);
                paths.push(self.arrive(next, machine));
            }
        }
        self.forbid(!is_known, machine);
        paths
    }

    fn compute(&mut self, it: &Instruction, machine: &mut Machine<'a>) -> Value {
        let operand = |index: usize| machine.read(&it.operands[index]);
        match it.opcode {
            "alloca" => {
                let start = self.so_far.locals.last().map_or(STACK, |last| last.start + FRAME);
                self.so_far.locals.push(start..start + bytes(it));
                vec![Lane::defined(Term::number(start.into(), 64))]
            }
            "load" => {
                let addresses = self.access(it, machine);
                let read = |address| self.so_far.memory.read(address, &machine.alive, self.terms);
                machine.regroup(&Vec::from_iter(addresses.map(read)), it.types[0].width)
            }
            "store" => {
                let bytes = machine.regroup(&operand(0), 8);
                for (address, byte) in self.access(it, machine).zip(bytes) {
                    self.so_far.memory.write(address, &byte, &machine.alive, self.terms);
                }
                Vec::new()
            }
            "conceal" | "inttoptr" => operand(0),
            "experimental.vector.compress" => {
                let chosen = operand(0).into_iter().zip(operand(1)).rev();
                chosen.fold(operand(2), |rest, (lane, mask)| {
                    let moved = std::iter::once(&lane).chain(&rest);
                    let pick = |(moved, own)| {
                        Lane::pick(&mask.bits.is(1), moved, own).poison_if(mask.poison.clone())
                    };
                    moved.zip(&rest).map(pick).collect()
                })
            }
            "use" => {
                let lanes = Vec::from_iter((0..it.operands.len()).flat_map(operand));
                if self.so_far.results.is_empty() {
                    self.so_far.results =
                        lanes.iter().map(|it| Lane::poison(it.bits.width())).collect();
                }
                for (result, lane) in self.so_far.results.iter_mut().zip(lanes) {
                    *result = self.terms.lane(&Lane::pick(&machine.alive, &lane, result));
                }
                Vec::new()
            }
            // The machine allows for any index, which takes quadratic time.
            "shufflevector" => {
                let both = [operand(0), operand(1)].concat();
                let pick = |index: Lane| {
                    both[number(&index.bits).unwrap() as usize].clone().poison_if(index.poison)
                };
                operand(2).into_iter().map(pick).collect()
            }
            _ => machine.execute(it),
        }
    }

    /// The bytes of a load or a store.
    fn access(&mut self, it: &Instruction, machine: &Machine) -> Range<u64> {
        assert!(it.words.is_empty(), "the encoder lacks `{} {:?}`", it.opcode, it.words);
        let pointer = machine.read(it.operands.last().unwrap()).remove(0);
        let start = number(&pointer.bits)
            .unwrap_or_else(|| panic!("the address of {} depends on data", it.name));
        let is_aligned = start.is_multiple_of(it.align.unwrap());
        self.forbid(pointer.poison | Term::truth(!is_aligned), machine);
        start as u64..start as u64 + bytes(it)
    }
}

/// The size of what is loaded, stored or allocated.
fn bytes(it: &Instruction) -> u64 {
    it.types[0].lanes as u64 * u64::from(it.types[0].width / 8)
}
