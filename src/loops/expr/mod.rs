//! What one iteration computes from its loads, as a graph in which equal expressions are one node.

mod bits;
mod byte_set;
mod evaluate;
mod linear;
mod print;
mod simplify;

pub use bits::{Bit, Bits, ZERO};
pub use byte_set::{ByteSet, Lookup, Range};

use crate::llvm::{Instruction, Value};
use crate::policy::MOST_COMPARES;
use crate::region::{Binary, Cast, Predicate, Type};
use std::collections::{BTreeSet, HashMap};
use std::ops::Index;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Expr(usize);

/// A number of bytes from the current element of an array.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Access {
    pub array: usize,
    pub offset: i64,
}

/// The source's `nsw`, `exact` and the like are dropped. Vector code computes lanes that the source
/// would not have reached, and a flag could make poison of those.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Op<'ir> {
    /// Sign-extended, so that true is -1.
    Constant(i64),
    /// A value from before the loop. A pointer stands for its address.
    Invariant(Value<'ir>),
    /// A load that is the same in every iteration.
    InvariantLoad(Access),
    Load(Access),
    /// A phi of the header, or a load of what earlier iterations have stored.
    Phi(Instruction<'ir>),
    Induction {
        start: i64,
        step: i64,
    },
    Binary(Binary),
    Cast(Cast),
    ICmp(Predicate),
    FCmp(u32),
    /// The `and` and `or` of masks are selects too, so poison in the second operand does not spread.
    Select,
    /// Whether a byte is in the set.
    InSet(ByteSet),
    /// The same for a set that is given at run time, as the two operands of [`Lookup::Nibbles`].
    InNibbles,
    /// What a [`Table`] has for the operand, by its number in the arena.
    Table(usize),
    /// A pointer, and the bytes to add to it.
    Offset,
    /// What an address holds when an iteration of a path begins.
    Memory {
        is_pointer: bool,
    },
    /// An invariant that out-of-line code is passed, by its number.
    Argument(usize),
    /// What a path computes in a way that is not understood.
    Opaque(Instruction<'ir>),
    /// An operation that is only copied, by LLVM's name for it.
    Named(&'static str),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Node<'ir> {
    pub op: Op<'ir>,
    pub ty: Type,
    pub args: Vec<Expr>,
    /// Whether it depends on a [`Op::Load`].
    pub loads: bool,
    /// Whether it depends on a phi or an induction, and so is not lane-wise.
    pub recurs: bool,
    inputs: Inputs,
}

/// The leaves of an expression, other than constants.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Inputs {
    None,
    /// It is a leaf, or a read of memory.
    Itself,
    One(Expr),
    Several,
}

/// How the elements of an array lie in memory.
#[derive(Clone, Copy, Debug)]
pub struct Array {
    /// The least alignment that holds for each of them.
    pub alignment: u32,
    /// How many there are in a record, if each lane takes its fields from a record of its own.
    pub fields: u32,
}

/// Expressions, and the arrays that they read.
#[derive(Clone, Default)]
pub struct Code<'ir> {
    pub exprs: Exprs<'ir>,
    pub arrays: Vec<Array>,
}

#[derive(Clone, Default)]
pub struct Exprs<'ir> {
    nodes: Vec<Node<'ir>>,
    known: HashMap<Node<'ir>, Expr>,
    complements: HashMap<Expr, Expr>,
    tables: Vec<Table>,
}

/// A global table, as far as the indices up to 255 go.
#[derive(Clone, PartialEq)]
pub struct Table {
    /// If it is a constant whose initialiser can be seen. An entry is `None` where the index is out of range.
    pub entries: Option<Vec<Option<i64>>>,
    /// Its address, if it is a plain array with an entry for each byte.
    pub array: Option<Expr>,
}

impl<'ir> Index<Expr> for Exprs<'ir> {
    type Output = Node<'ir>;

    fn index(&self, expr: Expr) -> &Node<'ir> {
        &self.nodes[expr.0]
    }
}

impl<'ir> Exprs<'ir> {
    /// The node exactly as given. [`Self::make`] simplifies it first.
    pub fn intern(&mut self, op: Op<'ir>, ty: Type, args: &[Expr]) -> Expr {
        let loads = matches!(op, Op::Load(_)) || args.iter().any(|&arg| self[arg].loads);
        let recurs =
            matches!(op, Op::Phi(_) | Op::Induction { .. } | Op::Memory { .. } | Op::Opaque(_))
                || args.iter().any(|&arg| self[arg].recurs);
        let inputs = match op {
            Op::Constant(_) => Inputs::None,
            _ if args.is_empty() || matches!(op, Op::Memory { .. }) => Inputs::Itself,
            _ => args.iter().fold(Inputs::None, |all, &arg| match (all, self.inputs(arg)) {
                (Inputs::None, only) | (only, Inputs::None) => only,
                (one, other) => {
                    if one == other {
                        one
                    } else {
                        Inputs::Several
                    }
                }
            }),
        };
        let node = Node { op, ty, args: args.to_vec(), loads, recurs, inputs };
        *self.known.entry(node).or_insert_with_key(|node| {
            self.nodes.push(node.clone());
            Expr(self.nodes.len() - 1)
        })
    }

    fn inputs(&self, expr: Expr) -> Inputs {
        match self[expr].inputs {
            Inputs::Itself => Inputs::One(expr),
            inputs => inputs,
        }
    }

    /// The one value that `expr` is a function of, if it has just one.
    pub fn sole_input(&self, expr: Expr) -> Option<Expr> {
        match self.inputs(expr) {
            Inputs::One(input) => Some(input),
            _ => None,
        }
    }

    /// `table[index]`.
    pub fn entry(&mut self, table: Table, ty: Type, index: Expr) -> Expr {
        let number = self.tables.iter().position(|known| *known == table).unwrap_or_else(|| {
            self.tables.push(table);
            self.tables.len() - 1
        });
        self.make(Op::Table(number), ty, &[index])
    }

    /// The table that `expr` is an entry of.
    pub fn table(&self, expr: Expr) -> Option<&Table> {
        if let Op::Table(number) = self[expr].op { Some(&self.tables[number]) } else { None }
    }

    /// The tables that `roots` read.
    pub fn tables(&self, roots: &[Expr]) -> impl Iterator<Item = &Table> {
        self.closure(roots).into_iter().filter_map(|expr| self.table(expr))
    }

    pub fn constant(&mut self, ty: Type, value: i64) -> Expr {
        let spare = i64::BITS - ty.bits();
        self.intern(Op::Constant(value << spare >> spare), ty, &[])
    }

    pub fn truth(&mut self, value: bool) -> Expr {
        self.constant(Type::int(1), value.into())
    }

    pub fn as_constant(&self, expr: Expr) -> Option<i64> {
        match self[expr].op {
            Op::Constant(value) => Some(value),
            _ => None,
        }
    }

    pub fn is_invariant(&self, expr: Expr) -> bool {
        !self[expr].loads && !self[expr].recurs
    }

    /// About how many vector operations one register of `roots` takes, loads included.
    pub fn operations(&self, roots: &[Expr]) -> usize {
        let operations = |expr: Expr| match self[expr].op {
            Op::InSet(set) => set.range_operations().min((!set).range_operations()),
            Op::InNibbles => Lookup::NIBBLE_OPERATIONS,
            _ => self[expr].loads.into(),
        };
        self.closure(roots).into_iter().map(operations).sum()
    }

    pub fn has_sets(&self) -> bool {
        self.nodes.iter().any(|node| matches!(node.op, Op::InSet(_) | Op::InNibbles))
    }

    pub fn depends_on(&self, expr: Expr, part: Expr) -> bool {
        self.closure(&[expr]).contains(&part)
    }

    pub fn has_phi(&self, expr: Expr) -> bool {
        self.closure(&[expr]).into_iter().any(|part| matches!(self[part].op, Op::Phi(_)))
    }

    /// `roots` and all that they depend on, operands first.
    pub fn closure(&self, roots: &[Expr]) -> BTreeSet<Expr> {
        let mut all = BTreeSet::new();
        let mut pending = roots.to_vec();
        while let Some(expr) = pending.pop() {
            if all.insert(expr) {
                pending.extend(&self[expr].args);
            }
        }
        all
    }

    /// The loads behind `roots`, with their sizes in bytes.
    pub fn loads(&self, roots: &[Expr]) -> Vec<(Access, i64)> {
        let load = |expr: Expr| match self[expr].op {
            Op::Load(access) => Some((access, i64::from(self[expr].ty.bits() / 8))),
            _ => None,
        };
        self.closure(roots).into_iter().filter_map(load).collect()
    }

    /// The width of the widest lane that has to be computed for `roots`.
    pub fn widest(&self, roots: &[Expr]) -> u32 {
        let varying = self.closure(roots).into_iter().filter(|&expr| self[expr].loads);
        varying.map(|expr| self[expr].ty.bits()).fold(8, u32::max)
    }

    /// `root` with its loads `elements` further up in memory, and other leaves replaced by `leaf`.
    pub fn rebuild(
        &mut self,
        root: Expr,
        elements: i64,
        mut leaf: impl FnMut(&mut Self, Expr) -> Expr,
    ) -> Expr {
        let mut new = HashMap::new();
        for old in self.closure(&[root]) {
            let Node { op, ty, ref args, .. } = self[old];
            let args: Vec<Expr> = args.iter().map(|arg| new[arg]).collect();
            let expr = match op {
                Op::Load(Access { array, offset }) => {
                    let offset = offset + elements * i64::from(ty.bits() / 8);
                    self.intern(Op::Load(Access { array, offset }), ty, &[])
                }
                _ if args.is_empty() => leaf(self, old),
                _ => self.make(op, ty, &args),
            };
            new.insert(old, expr);
        }
        new[&root]
    }

    /// `root` with the nodes in `new` replaced. It adds to `new` what became of the others.
    pub fn substitute(&mut self, root: Expr, new: &mut HashMap<Expr, Expr>) -> Expr {
        for old in self.closure(&[root]) {
            if !new.contains_key(&old) {
                let Node { op, ty, ref args, .. } = self[old];
                let changed = Vec::from_iter(args.iter().map(|arg| new[arg]));
                new.insert(old, if changed == *args { old } else { self.make(op, ty, &changed) });
            }
        }
        new[&root]
    }

    /// `root` with `new` in place of `old`.
    pub fn replace(&mut self, root: Expr, old: Expr, new: Expr) -> Expr {
        self.substitute(root, &mut HashMap::from([(old, new)]))
    }

    pub fn shift(&mut self, root: Expr, elements: i64) -> Expr {
        self.rebuild(root, elements, |_, leaf| leaf)
    }

    /// `roots` in an arena of their own, numbered in an order that depends on nothing else.
    pub fn canonical(&self, roots: &[Expr]) -> (Self, Vec<Expr>) {
        let (mut copy, mut done) = (Self::default(), HashMap::new());
        let roots = Vec::from_iter(roots.iter().map(|&root| self.copy(root, &mut copy, &mut done)));
        (copy, roots)
    }

    fn copy(&self, expr: Expr, into: &mut Self, done: &mut HashMap<Expr, Expr>) -> Expr {
        if !done.contains_key(&expr) {
            let args =
                Vec::from_iter(self[expr].args.iter().map(|&arg| self.copy(arg, into, done)));
            done.insert(expr, into.intern(self[expr].op, self[expr].ty, &args));
        }
        done[&expr]
    }

    /// Where in its array `expr` reads, in elements. Copies of an expression sort by this.
    pub fn position(&self, expr: Expr) -> Option<i64> {
        let loads = self.loads(&[expr]).into_iter();
        Some(loads.map(|(access, bytes)| (access.array, access.offset.div_euclid(bytes))).min()?.1)
    }

    /// The operands of a tree of `or`s, in the order in which they are tested.
    pub fn alternatives(&self, mask: Expr) -> Vec<Expr> {
        let mut found = Vec::new();
        let mut seen = BTreeSet::new();
        let mut pending = vec![mask];
        while let Some(expr) = pending.pop() {
            match (self[expr].op, &self[expr].args[..]) {
                _ if !seen.insert(expr) => {}
                (Op::Select, &[a, yes, b]) if self.as_constant(yes) == Some(-1) => {
                    pending.extend([b, a])
                }
                (Op::Constant(0), _) => {}
                _ => found.push(expr),
            }
        }
        found
    }

    /// The same for a tree of `and`s.
    pub fn conjuncts(&mut self, mask: Expr) -> Vec<Expr> {
        let complement = self.not(mask);
        self.alternatives(complement).into_iter().map(|part| self.not(part)).collect()
    }

    /// Whether exactly one of two masks holds, whatever the compares in them give. It may fail to see it.
    pub fn are_complements(&mut self, a: Expr, b: Expr) -> bool {
        let is_compare =
            |&part: &Expr| matches!(self[part].op, Op::ICmp(_) | Op::FCmp(_) | Op::InSet(_));
        let compares = Vec::from_iter(self.closure(&[a, b]).into_iter().filter(is_compare));
        match compares.last() {
            _ if self.not(a) == b => true,
            Some(&compare) if compares.len() <= MOST_COMPARES => {
                [true, false].into_iter().all(|holds| {
                    let complement = self.not(compare);
                    let mut facts = HashMap::from([
                        (compare, self.truth(holds)),
                        (complement, self.truth(!holds)),
                    ]);
                    let [a, b] = [a, b].map(|mask| self.substitute(mask, &mut facts));
                    self.are_complements(a, b)
                })
            }
            _ => false,
        }
    }

    /// Undoes unrolling. If `list` is `copies` repeats of its start, each an element further on,
    /// returns that start. A negative number of copies goes down in memory.
    pub fn reroll(&mut self, list: &[Expr], copies: i64) -> Option<Vec<Expr>> {
        let count = copies.unsigned_abs() as usize;
        let first =
            list.get(..list.len() / count).filter(|first| first.len() * count == list.len())?;
        let mut expected =
            (0..copies.abs()).flat_map(|copy| first.iter().map(move |&expr| (expr, copy)));
        list.iter()
            .all(|&own| {
                expected
                    .next()
                    .is_some_and(|(expr, copy)| own == self.shift(expr, copy * copies.signum()))
            })
            .then(|| first.to_vec())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Exprs<'_> {
        /// The byte at `offset` in the first array.
        pub fn byte(&mut self, offset: i64) -> Expr {
            self.intern(Op::Load(Access { array: 0, offset }), Type::int(8), &[])
        }
    }

    #[test]
    fn unrolled_tests_reroll_in_their_own_direction_only() {
        let mut exprs = Exprs::default();
        let tests = [0, 1, 2, 3].map(|offset| {
            let byte = exprs.byte(offset);
            exprs.compare(Predicate::EQ, byte, 10)
        });
        assert_eq!(exprs.reroll(&tests, 4), Some(vec![tests[0]]));
        assert_eq!(exprs.reroll(&[tests[1], tests[0]], -2), Some(vec![tests[1]]));
        assert_eq!(exprs.reroll(&tests, -4), None);
        assert_eq!(exprs.reroll(&[tests[0], tests[2]], 2), None);
    }

    #[test]
    fn a_listing_has_operands_first_and_constants_in_place() {
        let mut exprs = Exprs::default();
        let byte = exprs.byte(2);
        let test = exprs.compare(Predicate::EQ, byte, 10);
        assert_eq!(
            exprs.listing(&[test]),
            "  %0 = i8 load of array 0, byte 2\n  %2 = i1 icmp eq %0, 10\n"
        );
    }
}
