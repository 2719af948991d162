//! Runs one function symbolically along one path: vectors, memory and control flow.

use std::collections::HashMap;

use super::ir::{Block, Element, Function, Instruction, Operand, Type};
use super::lane::{Lane, count_zeros, evaluate};
use super::term::{BOOL, Chooser, Term};

pub type Value = Vec<Lane>;

/// The circumstances in which source and target both run.
#[derive(Clone, Copy, Debug)]
pub struct World<'a> {
    pub big_endian: bool,
    /// The parameter whose first lane is `undef`, if any.
    pub undef: Option<&'a str>,
}

#[derive(Clone)]
pub struct Machine<'a> {
    pub function: &'a Function<'a>,
    pub values: HashMap<&'a str, Value>,
    /// Whether execution has come this way, and without undefined behaviour.
    pub alive: Term,
    /// Every lane that was returned or passed to `@use`, and what memory held at those times.
    pub observed: Vec<Lane>,
    chooser: Chooser,
    big_endian: bool,
    /// Names the unknown contents of memory, over which lie the bytes in `written`.
    memory: String,
    written: Vec<(Term, Lane)>,
}

/// Any value of a type, with poison in any lanes.
pub fn input(name: &str, ty: Type) -> Value {
    (0..ty.lanes).map(|lane| Lane::input(&format!("{name}.{lane}"), &[], ty.width)).collect()
}

impl<'a> Machine<'a> {
    pub fn new(function: &'a Function<'a>, chooser: Chooser, world: World) -> Self {
        let mut values = HashMap::new();
        for parameter in &function.parameters {
            let &Operand::Local(name, ty) = parameter else { unreachable!() };
            let mut value = input(name, ty);
            if world.undef == Some(name) {
                value[0] = Lane::defined(Term::undef(chooser, ty.width));
            }
            values.insert(name, value);
        }
        Self {
            function,
            values,
            alive: Term::truth(true),
            observed: Vec::new(),
            chooser,
            big_endian: world.big_endian,
            memory: "memory".into(),
            written: Vec::new(),
        }
    }

    /// Gives the phis of `block` their values.
    pub fn enter(&mut self, block: &Block<'a>, from: &str) {
        let incoming = |phi: &Instruction<'a>| {
            let edge = phi.labels.iter().position(|&label| label == from).unwrap();
            (phi.name, self.read(&phi.operands[edge]))
        };
        let values: Vec<_> = block.phis.iter().map(incoming).collect();
        self.values.extend(values);
    }

    pub fn run(&mut self, block: &Block<'a>) {
        for instruction in &block.body {
            let value = self.execute(instruction);
            self.values.insert(instruction.name, value);
        }
    }

    /// Takes the edge from `block` to `label`.
    pub fn leave(&mut self, block: &Block, label: &str) {
        let branch = block.terminator();
        let taken = match (&branch.operands[..], &branch.labels[..]) {
            ([condition], &[then, otherwise]) => {
                let condition = self.well_defined(condition).is(1);
                condition.pick(&Term::truth(then == label), &Term::truth(otherwise == label))
            }
            (_, labels) => Term::truth(labels == [label]),
        };
        self.require(taken);
    }

    /// Lets others read all of memory and change it: a callee, or any number of loop iterations.
    pub fn give_up_memory(&mut self) {
        let any_byte = self.byte(&Term::input("anywhere", &[], 64));
        self.observed.push(any_byte);
        self.memory.push('+');
        self.written.clear();
    }

    /// One use of an operand. Two uses may see an `undef` in it differently.
    pub fn read(&self, operand: &Operand) -> Value {
        match operand {
            Operand::Local(name, _) => {
                let mut seen = HashMap::new();
                let reread = |lane: &Lane| Lane {
                    bits: lane.bits.reread(&mut seen),
                    poison: lane.poison.reread(&mut seen),
                };
                self.values[name].iter().map(reread).collect()
            }
            Operand::Constant(elements, Type { width, .. }) => {
                let lane = |element: &Element| match *element {
                    Element::Bits(bits) => Lane::defined(Term::number(bits, *width)),
                    Element::Undef => Lane::defined(Term::undef(self.chooser, *width)),
                    Element::Poison => Lane::poison(*width),
                };
                elements.iter().map(lane).collect()
            }
        }
    }

    fn require(&mut self, condition: Term) {
        self.alive = self.alive.clone() & condition;
    }

    /// A scalar that is undefined behaviour to use unless it has just one value.
    fn well_defined(&mut self, operand: &Operand) -> Term {
        let [once, again] = [(); 2].map(|()| self.read(operand).remove(0));
        self.require(!once.poison & once.bits.equals(&again.bits));
        once.bits
    }

    pub fn execute(&mut self, it: &Instruction) -> Value {
        let operands: Vec<_> = it.operands.iter().map(|operand| self.read(operand)).collect();
        let last_type = it.types.last().copied().unwrap_or_default();
        match (it.opcode, &operands[..]) {
            ("br", _) => Vec::new(),
            ("ret" | "use", _) => {
                self.observed.extend(operands.concat());
                self.give_up_memory();
                Vec::new()
            }
            ("assume", _) => {
                let condition = self.well_defined(&it.operands[0]);
                self.require(condition.is(1));
                Vec::new()
            }
            ("freeze", [value]) => {
                let freeze = |lane: &Lane| {
                    let any = Term::choice(self.chooser, last_type.width);
                    Lane::defined(lane.poison.pick(&any, &lane.bits).pinned())
                };
                value.iter().map(freeze).collect()
            }
            ("bitcast", [value]) => self.regroup(value, last_type.width),
            ("extractelement", [vector, index]) => vec![element(vector, &index[0])],
            ("shufflevector", [a, b, mask]) => {
                let both = [&a[..], b].concat();
                mask.iter().map(|index| element(&both, index)).collect()
            }
            ("insertelement", [vector, new, index]) => {
                let index = index[0].map(|index| index.resize(64, false));
                let outside = index.bits.test("bvuge", &index.bits.like(vector.len() as i128));
                let insert = |(old, lane)| {
                    Lane::pick(&index.bits.is(lane), &new[0], old)
                        .poison_if(index.poison.clone() | outside.clone())
                };
                vector.iter().zip(0..).map(insert).collect()
            }
            ("getelementptr", [base, index]) if it.words.is_empty() => {
                let size = it.types[0].lanes as i128 * i128::from(it.types[0].width / 8);
                let offset =
                    |index: Term| index.resize(64, true).binary("bvmul", &base[0].bits.like(size));
                vec![base[0].zip(&index[0], |base, index| base + offset(index))]
            }
            ("load", _) if it.words.is_empty() => {
                let addresses = self.access(it, &it.operands[0]);
                let bytes: Value = addresses.iter().map(|address| self.byte(address)).collect();
                self.regroup(&bytes, it.types[0].width)
            }
            ("store", [value, pointer]) => {
                let addresses = self.access(it, &it.operands[1]);
                self.written.extend(addresses.into_iter().zip(self.regroup(value, 8)));
                match it.words[..] {
                    [] => {}
                    ["volatile"] => self.observed.extend([&value[..], pointer].concat()),
                    _ => panic!("the encoder lacks `store {:?}`", it.words),
                }
                Vec::new()
            }
            ("experimental.cttz.elts", [vector, flag]) => {
                vec![count_zeros(vector.iter().cloned(), &flag[0], it.types[0].width)]
            }
            (opcode, [vector]) if opcode.starts_with("vector.reduce.") => {
                let opcode = opcode.trim_start_matches("vector.reduce.");
                let step = |a, b| evaluate(opcode, &it.words, &[&a, &b], last_type.width);
                vec![vector.iter().cloned().reduce(step).unwrap()]
            }
            (opcode, _) => {
                // A select's condition may be one lane for all.
                let lanes = operands.iter().map(Vec::len).max().unwrap_or(1);
                let lane = |lane| {
                    let operands: Vec<_> =
                        operands.iter().map(|value| &value[lane % value.len()]).collect();
                    evaluate(opcode, &it.words, &operands, last_type.width)
                };
                (0..lanes).map(lane).collect()
            }
        }
    }

    /// The same bits in lanes of another width. A lane is poison if any of its bits is.
    pub fn regroup(&self, value: &[Lane], width: u32) -> Value {
        let old = value[0].bits.width();
        let unit =
            (1..=old).rev().find(|&n| old.is_multiple_of(n) && width.is_multiple_of(n)).unwrap();
        let mut pieces = Vec::new();
        for lane in value {
            let shifts = (0..old / unit)
                .map(|n| if self.big_endian { old - unit - n * unit } else { n * unit });
            pieces.extend(shifts.map(|shift| lane.map(|bits| bits.slice(shift, unit))));
        }
        let join = |first: Lane, second: Lane| {
            first.zip(&second, |a, b| if self.big_endian { a.above(&b) } else { b.above(&a) })
        };
        let lanes = pieces.chunks((width / unit) as usize);
        lanes.map(|pieces| pieces.iter().cloned().reduce(join).unwrap()).collect()
    }

    /// The bytes that a load or store touches. They have to be aligned, and accessible.
    fn access(&mut self, it: &Instruction, pointer: &Operand) -> Vec<Term> {
        let start = self.well_defined(pointer);
        self.require((start.clone() & start.like(it.align.unwrap() as i128 - 1)).is(0));
        let size = it.types[0].lanes as i128 * i128::from(it.types[0].width / 8);
        let addresses: Vec<_> = (0..size).map(|n| start.clone() + start.like(n)).collect();
        for address in &addresses {
            self.require(Term::input("accessible", &[address], BOOL));
        }
        addresses
    }

    fn byte(&self, address: &Term) -> Lane {
        let overwrite = |old, (at, new): &(Term, Lane)| Lane::pick(&at.equals(address), new, &old);
        self.written.iter().fold(Lane::input(&self.memory, &[address], 8), overwrite)
    }
}

/// A lane of a vector, or poison if there is no such lane.
fn element(vector: &[Lane], index: &Lane) -> Lane {
    let position = index.bits.resize(index.bits.width().max(32), false);
    let consider = |rest, (lane, n)| Lane::pick(&position.is(n), lane, &rest);
    let outside = Lane::poison(vector[0].bits.width());
    vector.iter().zip(0..).fold(outside, consider).poison_if(index.poison.clone())
}
