//! What one iteration computes from its loads, as a graph in which equal expressions are one node.

mod bits;
#[cfg(test)]
mod evaluate;
mod print;
mod simplify;

pub use bits::{Bit, Bits, ZERO};

use crate::llvm::{Instruction, Value};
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
}

#[derive(Clone, Default)]
pub struct Exprs<'ir> {
    nodes: Vec<Node<'ir>>,
    known: HashMap<Node<'ir>, Expr>,
    complements: HashMap<Expr, Expr>,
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
        let recurs = matches!(op, Op::Phi(_) | Op::Induction { .. })
            || args.iter().any(|&arg| self[arg].recurs);
        let node = Node { op, ty, args: args.to_vec(), loads, recurs };
        *self.known.entry(node).or_insert_with_key(|node| {
            self.nodes.push(node.clone());
            Expr(self.nodes.len() - 1)
        })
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

    /// `root` with `new` in place of the leaf `old`.
    pub fn replace(&mut self, root: Expr, old: Expr, new: Expr) -> Expr {
        self.rebuild(root, 0, |_, leaf| if leaf == old { new } else { leaf })
    }

    pub fn shift(&mut self, root: Expr, elements: i64) -> Expr {
        self.rebuild(root, elements, |_, leaf| leaf)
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
