//! The inversion table: how an operation passes a complement on, and how one absorbs it.
//!
//! Every entry holds lane by lane, and is poison in no lane where the original is not. `abs`,
//! `zext` and the logical shifts do not commute with a complement, so they have no entry.

use super::{Binary, Cast, Graph, Id, InRegion, Op, Space};

/// An operand of a [`Form`].
#[derive(Clone, Copy)]
pub enum Operand<S = InRegion> {
    Plain(Id<S>),
    Complemented(Id<S>),
}

use Operand::{Complemented, Plain};

/// An operation on existing values and their complements.
pub struct Form<S = InRegion> {
    pub op: Op<S>,
    pub operands: Vec<Operand<S>>,
}

impl<S: Space> Form<S> {
    fn new(op: impl Into<Op<S>>, operands: impl IntoIterator<Item = Operand<S>>) -> Option<Self> {
        Some(Self { op: op.into(), operands: operands.into_iter().collect() })
    }

    /// The values whose complements it needs.
    pub fn needs(&self) -> impl Iterator<Item = Id<S>> {
        self.operands.iter().filter_map(|operand| match *operand {
            Complemented(id) => Some(id),
            Plain(_) => None,
        })
    }
}

/// `~(a ∘ b)` is `~a • ~b`, where `•` is the dual of `∘`.
fn dual(kind: Binary) -> Option<Binary> {
    Some(match kind {
        Binary::And => Binary::Or,
        Binary::Or => Binary::And,
        Binary::SMin => Binary::SMax,
        Binary::SMax => Binary::SMin,
        Binary::UMin => Binary::UMax,
        Binary::UMax => Binary::UMin,
        _ => return None,
    })
}

impl<S: Space> Graph<S> {
    /// Whether a select is an `and` or an `or` of masks that stops poison in its second operand.
    pub fn is_logical(&self, select: Id<S>) -> bool {
        let node = &self[select];
        node.ty == self[node.args[0]].ty && node.args[1..].iter().any(|&arm| self.is_literal(arm))
    }

    /// How to compute `~id`. Where either of two operands would do, a `preferred` one is taken.
    pub fn complement(&self, id: Id<S>, preferred: impl Fn(Id<S>) -> bool) -> Option<Form<S>> {
        let node = &self[id];
        if !node.ty.is_int() {
            return None;
        }
        let same = node.op.clone();
        let plain = node.args.iter().copied().map(Plain);
        let all = node.args.iter().copied().map(Complemented);
        match (&node.op, &node.args[..]) {
            (Op::Not, _) => Form::new(Op::Copy, plain),
            (&Op::ICmp { predicate, same_sign }, _) => {
                let predicate = predicate.inverse();
                Form::new(Op::ICmp { predicate, same_sign }, plain)
            }
            (&Op::FCmp { outcomes, flags }, _) => {
                let outcomes = outcomes ^ 0b1111;
                Form::new(Op::FCmp { outcomes, flags }, plain)
            }
            (&Op::Binary { kind, same_sign }, &[a, b]) => {
                let first = [Complemented(a), Plain(b)];
                let either = match preferred(b) && !preferred(a) {
                    true => [Complemented(b), Plain(a)],
                    false => first,
                };
                match kind {
                    Binary::Xor => Form::new(kind, either),
                    Binary::Add => Form::new(Binary::Sub, either),
                    Binary::Sub => Form::new(Binary::Add, first),
                    Binary::UAddSat => Form::new(Binary::USubSat, either),
                    Binary::USubSat => Form::new(Binary::UAddSat, first),
                    Binary::AShr => Form::new(kind, first),
                    _ => Form::new(Op::Binary { kind: dual(kind)?, same_sign }, all),
                }
            }
            // De Morgan's law, with the operand that is always read still first.
            (&Op::Select { swapped, flags }, &[c, x, y]) if self.is_logical(id) => {
                let swapped = !swapped;
                Form::new(Op::Select { swapped, flags }, [c, y, x].map(Complemented))
            }
            (Op::Select { .. }, &[c, x, y]) => {
                Form::new(same, [Plain(c), Complemented(x), Complemented(y)])
            }
            (Op::Insert, &[v, x, i]) => {
                Form::new(same, [Complemented(v), Complemented(x), Plain(i)])
            }
            (Op::Extract, &[v, i]) => Form::new(same, [Complemented(v), Plain(i)]),
            (Op::Reduce(Binary::Xor), &[v]) if self[v].ty.fixed_lanes()? % 2 == 1 => {
                Form::new(same, all)
            }
            (&Op::Reduce(kind), _) => Form::new(Op::Reduce(dual(kind)?), all),
            (
                Op::Cast(Cast::SExt | Cast::Trunc | Cast::Bit)
                | Op::Shuffle(_)
                | Op::Freeze
                | Op::Phi(_),
                _,
            ) => Form::new(same, all),
            _ => None,
        }
    }

    /// How to compute `id` itself from complemented operands.
    ///
    /// Two forms leave a step to the caller: that for a population count gives the number of *clear*
    /// bits, and that for a bitmask's `zext` has its low bits complemented.
    pub fn absorb(&self, id: Id<S>) -> Option<Form<S>> {
        let node = &self[id];
        let all = node.args.iter().copied().map(Complemented);
        match (&node.op, &node.args[..]) {
            (Op::Not, _) => Form::new(Op::Copy, all),
            (Op::Popcount, _) => Form::new(Op::Popcount, all),
            (Op::Cast(Cast::ZExt), &[x]) if self.is_bitmask(x) && self[x].ty.bits() < 64 => {
                Form::new(Op::Cast(Cast::ZExt), all)
            }
            (&Op::Select { swapped, flags }, &[c, x, y]) if !self.is_logical(id) => {
                let swapped = !swapped;
                Form::new(Op::Select { swapped, flags }, [Complemented(c), Plain(y), Plain(x)])
            }
            (&Op::Branch { targets, swapped }, _) => {
                let swapped = !swapped;
                Form::new(Op::Branch { targets, swapped }, all)
            }
            (&Op::ICmp { predicate, same_sign }, &[a, _]) if self[a].ty.is_int() => {
                let predicate = predicate.swapped();
                Form::new(Op::ICmp { predicate, same_sign }, all)
            }
            (&Op::Binary { kind, .. }, _) => match kind {
                Binary::Xor => Form::new(kind, all),
                Binary::Sub | Binary::USubSat | Binary::SSubSat => Form::new(kind, all.rev()),
                _ => None,
            },
            _ => None,
        }
    }
}
