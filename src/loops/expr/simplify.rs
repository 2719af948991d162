//! Builds expressions in one canonical form, with each compare at the width of its data.

use super::{ByteSet, Expr, Exprs, Op};
use crate::region::{Binary, Cast, Element, Lanes, Order, Predicate, Type};

const MASK: Type = Type { element: Element::Int(1), lanes: Lanes::Scalar };

impl<'ir> Exprs<'ir> {
    pub fn make(&mut self, op: Op<'ir>, ty: Type, args: &[Expr]) -> Expr {
        self.simplify(op, ty, args).unwrap_or_else(|| {
            let expr = self.intern(op, ty, args);
            self.as_class(expr).unwrap_or(expr)
        })
    }

    /// A mask that is more than one compare of one byte becomes a set.
    fn as_class(&mut self, mask: Expr) -> Option<Expr> {
        self.sole_input(mask)
            .filter(|&input| self[mask].ty.is_mask() && self[input].ty.bits() == 8)?;
        let is_class = |part: Expr| {
            matches!(
                self[part].op,
                Op::Table(_) | Op::Select | Op::Cast(_) | Op::Binary(Binary::Shl | Binary::LShr)
            )
        };
        self.closure(&[mask])
            .into_iter()
            .rev()
            .take_while(|&part| Some(part) != self.sole_input(mask))
            .any(is_class)
            .then_some(())?;
        let (byte, set) = self.as_byte_set(mask)?;
        Some(self.in_set(byte, set))
    }

    pub fn in_set(&mut self, byte: Expr, set: ByteSet) -> Expr {
        match (set.is_empty(), (!set).is_empty()) {
            (false, false) => self.intern(Op::InSet(set), MASK, &[byte]),
            (is_empty, _) => self.truth(!is_empty),
        }
    }

    /// `x` and a constant of its type.
    pub fn with(&mut self, kind: Binary, x: Expr, constant: i64) -> Expr {
        let constant = self.constant(self[x].ty, constant);
        self.binary(kind, x, constant)
    }

    /// `x + amount`, which stays a pointer if `x` is one.
    pub fn offset(&mut self, x: Expr, amount: i64) -> Expr {
        let amount = self.constant(self[x].ty, amount);
        self.make(Op::Offset, self[x].ty, &[x, amount])
    }

    /// `x` at another width, cut short or extended by `extension`.
    pub fn resize(&mut self, x: Expr, bits: u32, extension: Cast) -> Expr {
        let cast = if bits < self[x].ty.bits() { Cast::Trunc } else { extension };
        self.make(Op::Cast(cast), Type::int(bits), &[x])
    }

    pub fn icmp(&mut self, predicate: Predicate, a: Expr, b: Expr) -> Expr {
        self.make(Op::ICmp(predicate), MASK, &[a, b])
    }

    /// Whether `a` and `b` have the same bits.
    pub fn is_identical(&mut self, a: Expr, b: Expr) -> Expr {
        let ty = self[a].ty;
        if ty.is_mask() {
            let other = self.not(b);
            return self.select(a, b, other);
        }
        let [a, b] = [a, b].map(|x| match ty.is_int() {
            true => x,
            false => self.make(Op::Named("bitcast"), Type::int(ty.bits()), &[x]),
        });
        self.icmp(Predicate::EQ, a, b)
    }

    pub fn all(&mut self, masks: &[Expr]) -> Expr {
        let yes = self.truth(true);
        masks.iter().rfold(yes, |rest, &mask| self.and(mask, rest))
    }

    pub fn binary(&mut self, kind: Binary, a: Expr, b: Expr) -> Expr {
        self.make(Op::Binary(kind), self[a].ty, &[a, b])
    }

    pub fn select(&mut self, condition: Expr, x: Expr, y: Expr) -> Expr {
        self.make(Op::Select, self[x].ty, &[condition, x, y])
    }

    pub fn compare(&mut self, predicate: Predicate, x: Expr, bound: i64) -> Expr {
        let bound = self.constant(self[x].ty, bound);
        self.make(Op::ICmp(predicate), MASK, &[x, bound])
    }

    pub fn and(&mut self, a: Expr, b: Expr) -> Expr {
        let no = self.truth(false);
        self.select(a, b, no)
    }

    pub fn or(&mut self, a: Expr, b: Expr) -> Expr {
        let yes = self.truth(true);
        self.select(a, yes, b)
    }

    pub fn freeze(&mut self, x: Expr) -> Expr {
        if self.as_constant(x).is_some() {
            x
        } else {
            self.intern(Op::Named("freeze"), self[x].ty, &[x])
        }
    }

    pub fn any(&mut self, masks: &[Expr]) -> Expr {
        let no = self.truth(false);
        masks.iter().fold(no, |all, &mask| self.or(all, mask))
    }

    pub fn not(&mut self, mask: Expr) -> Expr {
        if let Some(&known) = self.complements.get(&mask) {
            return known;
        }
        let args = self[mask].args.clone();
        let complement = match self[mask].op {
            Op::Constant(value) => self.truth(value == 0),
            Op::ICmp(predicate) => self.intern(Op::ICmp(predicate.inverse()), MASK, &args),
            Op::FCmp(outcomes) => self.intern(Op::FCmp(outcomes ^ 0b1111), MASK, &args),
            Op::InSet(set) => self.in_set(args[0], !set),
            Op::Select => {
                let [x, y] = [args[1], args[2]].map(|arm| self.not(arm));
                self.select(args[0], x, y)
            }
            _ => {
                let yes = self.truth(true);
                self.intern(Op::Binary(Binary::Xor), MASK, &[mask, yes])
            }
        };
        self.complements.extend([(mask, complement), (complement, mask)]);
        complement
    }

    /// Whether `x` is among `values`, with one compare for each run of them.
    pub fn one_of(&mut self, x: Expr, mut values: Vec<i64>) -> Expr {
        let wrap = |value: i64, bits: u32| value << (64 - bits) >> (64 - bits);
        let bits = self[x].ty.bits();
        values.iter_mut().for_each(|value| *value = wrap(*value, bits));
        match (self[x].op, &self[x].args[..]) {
            (Op::Binary(Binary::Add), &[inner, addend]) if self.as_constant(addend).is_some() => {
                let addend = self.as_constant(addend).unwrap_or_default();
                return self.one_of(
                    inner,
                    values.iter().map(|value| value.wrapping_sub(addend)).collect(),
                );
            }
            (Op::Cast(cast @ (Cast::ZExt | Cast::SExt)), &[inner])
                if self[inner].ty.bits() >= 8 =>
            {
                let narrow = self[inner].ty.bits();
                values.retain(|&value| {
                    if cast == Cast::ZExt {
                        value >> narrow == 0
                    } else {
                        wrap(value, narrow) == value
                    }
                });
                return self.one_of(inner, values);
            }
            _ => values.sort(),
        }
        let test = |run: &[i64]| match *run {
            [only] => self.compare(Predicate::EQ, x, only),
            _ => {
                let down = self.constant(self[x].ty, run[0].wrapping_neg());
                let moved = self.binary(Binary::Add, x, down);
                self.compare(Predicate::new(Order::Le, false), moved, run.len() as i64 - 1)
            }
        };
        let tests: Vec<Expr> = values.chunk_by(|a, b| a + 1 == *b).map(test).collect();
        self.any(&tests)
    }

    /// Whether bit number `index` of `word` is set. It may be anything for an index past the end.
    pub fn bit_of_table(&mut self, word: i64, index: Expr) -> Expr {
        let size = self[index].ty.bits();
        self.one_of(index, (0..size.into()).filter(|bit| word >> bit & 1 != 0).collect())
    }

    fn simplify(&mut self, op: Op<'ir>, ty: Type, args: &[Expr]) -> Option<Expr> {
        let constants: Vec<Option<i64>> = args.iter().map(|&arg| self.as_constant(arg)).collect();
        let unsigned = |value: i64, ty: Type| value & (u64::MAX >> (64 - ty.bits())) as i64;
        Some(match (op, args, &constants[..]) {
            (Op::Cast(_), &[x], _) if self[x].ty == ty => x,
            (Op::Cast(Cast::ZExt), &[x], &[Some(value)]) => {
                self.constant(ty, unsigned(value, self[x].ty))
            }
            (Op::Cast(_), _, &[Some(value)]) => self.constant(ty, value),
            (Op::Cast(Cast::Trunc), &[x], _) if ty.is_mask() => self.bit(x, 0),
            (Op::Binary(Binary::Add) | Op::Offset, &[x, _], [_, Some(0)]) => x,
            (Op::Binary(Binary::Add) | Op::Offset, &[x, _], &[None, Some(more)]) => {
                matches!(self[x].op, Op::Binary(Binary::Add) | Op::Offset).then_some(())?;
                let sum = self.constant(ty, self.as_constant(self[x].args[1])?.wrapping_add(more));
                self.make(self[x].op, ty, &[self[x].args[0], sum])
            }
            (Op::Binary(Binary::Mul), &[x, _], [_, Some(1)]) => x,
            (Op::Binary(Binary::Mul), &[factor, x], [Some(_), None]) => {
                self.binary(Binary::Mul, x, factor)
            }
            (Op::Binary(kind), _, &[Some(a), Some(b)]) => self.constant(
                ty,
                match kind {
                    Binary::Add => a.wrapping_add(b),
                    Binary::Sub => a.wrapping_sub(b),
                    Binary::Mul => a.wrapping_mul(b),
                    Binary::And => a & b,
                    Binary::Or => a | b,
                    Binary::Xor => a ^ b,
                    Binary::Shl => a.wrapping_shl(b as u32),
                    Binary::LShr => (unsigned(a, ty) as u64).wrapping_shr(b as u32) as i64,
                    _ => return None,
                },
            ),
            (Op::Binary(Binary::And), &[a, b], _) if ty.is_mask() => self.and(a, b),
            (Op::Binary(Binary::Or), &[a, b], _) if ty.is_mask() => self.or(a, b),
            (Op::Binary(Binary::Xor), &[a, _], [_, Some(-1)]) if ty.is_mask() => self.not(a),
            (Op::Select, &[_, x, y], &[Some(condition), ..]) => {
                if condition != 0 {
                    x
                } else {
                    y
                }
            }
            (Op::Select, &[_, x, y], _) if x == y => x,
            (Op::Select, &[c, _, _], [_, Some(-1), Some(0)]) if ty.is_mask() => c,
            (Op::Select, &[c, x, y], [_, Some(0), _] | [_, _, Some(-1)]) if ty.is_mask() => {
                let c = self.not(c);
                self.select(c, y, x)
            }
            (Op::ICmp(_), _, [Some(_), Some(_)]) => {
                let compare = self.intern(op, ty, args);
                self.truth(self.compute(compare, &constants)? != 0)
            }
            (Op::ICmp(predicate), &[a, b], _) if self.is_invariant(a) && !self.is_invariant(b) => {
                self.make(Op::ICmp(predicate.swapped()), ty, &[b, a])
            }
            (Op::ICmp(predicate), &[a, b], _) => {
                self.bit_test(predicate, a, b).or_else(|| self.narrow(predicate, a, b))?
            }
            _ => return None,
        })
    }

    /// `(1 << x) & set != 0`, which is how LLVM spells a search of a short string; and `zext(x) & set
    /// != 0`, at the width of `x`.
    fn bit_test(&mut self, predicate: Predicate, tested: Expr, zero: Expr) -> Option<Expr> {
        let operands = |expr: Expr, kind| {
            (self[expr].op == Op::Binary(kind)).then(|| [self[expr].args[0], self[expr].args[1]])
        };
        (predicate.is_equality() && self.as_constant(zero)? == 0).then_some(())?;
        let [bit, set] = operands(tested, Binary::And)?;
        let [wide, other] = if self[bit].loads { [bit, set] } else { [set, bit] };
        if self[wide].op == Op::Cast(Cast::ZExt) && self[wide].loads && self.is_invariant(other) {
            let x = self[wide].args[0];
            let set = self.resize(other, self[x].ty.bits(), Cast::Trunc);
            let both = self.binary(Binary::And, x, set);
            return Some(self.compare(predicate, both, 0));
        }
        let [one, index] = operands(bit, Binary::Shl)?;
        (self.as_constant(one)? == 1).then_some(())?;
        let is_in = self.bit_of_table(self.as_constant(set)?, index);
        Some(if predicate == Predicate::NE { is_in } else { self.not(is_in) })
    }

    /// `ext(x) P k`, as C's promotions leave it, at the width of `x`. If `k` is out of the range of
    /// `x`, every `x` gives the same answer as zero does.
    fn narrow(&mut self, predicate: Predicate, wide: Expr, bound: Expr) -> Option<Expr> {
        let (Op::Cast(cast @ (Cast::ZExt | Cast::SExt)), &[x]) =
            (self[wide].op, &self[wide].args[..])
        else {
            return None;
        };
        let splits_the_range = cast == Cast::SExt && !predicate.signed && !predicate.is_equality();
        if splits_the_range || self[x].ty.bits() < 8 || !self[x].loads || !self.is_invariant(bound)
        {
            return None;
        }
        let bound = self.freeze(bound);
        let cut = self.make(Op::Cast(Cast::Trunc), self[x].ty, &[bound]);
        let restored = self.make(Op::Cast(cast), self[wide].ty, &[cut]);
        let fits = self.make(Op::ICmp(Predicate::EQ), MASK, &[restored, bound]);
        let own = Predicate::new(predicate.order, predicate.signed && cast == Cast::SExt);
        let inside = self.make(Op::ICmp(own), MASK, &[x, cut]);
        let outside = match predicate.is_equality() {
            true => self.truth(predicate == Predicate::NE),
            false => self.compare(predicate.swapped(), bound, 0),
        };
        Some(self.select(fits, inside, outside))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ORDERS: [Order; 6] = [Order::Eq, Order::Ne, Order::Lt, Order::Le, Order::Gt, Order::Ge];

    fn members(exprs: &Exprs, mask: Expr, byte: Expr) -> Vec<u8> {
        exprs.members(mask, byte).members().collect()
    }

    #[test]
    fn a_promoted_compare_is_narrowed_and_keeps_its_meaning() {
        for (cast, signed) in [(Cast::ZExt, false), (Cast::ZExt, true), (Cast::SExt, true)] {
            for (order, bound) in
                ORDERS.into_iter().flat_map(|o| [-300, -128, -1, 0, 127, 255, 256].map(|k| (o, k)))
            {
                let mut exprs = Exprs::default();
                let byte = exprs.byte(0);
                let wide = exprs.make(Op::Cast(cast), Type::int(32), &[byte]);
                let predicate =
                    Predicate::new(order, signed && !matches!(order, Order::Eq | Order::Ne));
                let constant = exprs.constant(Type::int(32), bound);
                let written = exprs.intern(Op::ICmp(predicate), MASK, &[wide, constant]);
                let narrowed = exprs.compare(predicate, wide, bound);
                assert_eq!(exprs.widest(&[narrowed]), 8);
                assert_eq!(members(&exprs, narrowed, byte), members(&exprs, written, byte));
            }
        }
    }

    #[test]
    fn several_tests_of_a_byte_become_a_set() {
        let mut exprs = Exprs::default();
        let byte = exprs.byte(0);
        let mask = exprs.one_of(byte, vec![32, 9, 11, 10, 200]);
        assert!(matches!(exprs[mask].op, Op::InSet(_)));
        assert_eq!(members(&exprs, mask, byte), [9, 10, 11, 32, 200]);
        let others = exprs.not(mask);
        assert_eq!(members(&exprs, others, byte).len(), 251);
        assert_eq!(exprs.not(others), mask);
    }
}
