//! Translates types, constants and operations between LLVM and `region`'s plain data.

use super::{Instruction, Opcode, Ty, TyKind, Value};
use crate::region::{Binary, Cast, Constant, Element, Lanes, Op, Order, Predicate, Space, Type};

pub(super) const BINARY_OPCODES: &[(Binary, Opcode)] = &[
    (Binary::And, Opcode::LLVMAnd),
    (Binary::Or, Opcode::LLVMOr),
    (Binary::Xor, Opcode::LLVMXor),
    (Binary::Add, Opcode::LLVMAdd),
    (Binary::Sub, Opcode::LLVMSub),
    (Binary::Mul, Opcode::LLVMMul),
    (Binary::Shl, Opcode::LLVMShl),
    (Binary::LShr, Opcode::LLVMLShr),
    (Binary::AShr, Opcode::LLVMAShr),
];

pub(super) const BINARY_INTRINSICS: &[(Binary, &str)] = &[
    (Binary::SMin, "smin"),
    (Binary::SMax, "smax"),
    (Binary::UMin, "umin"),
    (Binary::UMax, "umax"),
    (Binary::UAddSat, "uadd.sat"),
    (Binary::USubSat, "usub.sat"),
    (Binary::SSubSat, "ssub.sat"),
];

pub(super) const REDUCTIONS: &[(Binary, &str)] = &[
    (Binary::And, "vector.reduce.and"),
    (Binary::Or, "vector.reduce.or"),
    (Binary::Xor, "vector.reduce.xor"),
    (Binary::Add, "vector.reduce.add"),
    (Binary::SMin, "vector.reduce.smin"),
    (Binary::SMax, "vector.reduce.smax"),
    (Binary::UMin, "vector.reduce.umin"),
    (Binary::UMax, "vector.reduce.umax"),
];

pub(super) const CASTS: &[(Cast, Opcode)] = &[
    (Cast::SExt, Opcode::LLVMSExt),
    (Cast::ZExt, Opcode::LLVMZExt),
    (Cast::Trunc, Opcode::LLVMTrunc),
    (Cast::Bit, Opcode::LLVMBitCast),
];

pub(super) const PREDICATES: &[(Predicate, u32)] = {
    use llvm_sys::LLVMIntPredicate::*;
    &[
        (Predicate::EQ, LLVMIntEQ as u32),
        (Predicate::NE, LLVMIntNE as u32),
        (Predicate::new(Order::Gt, false), LLVMIntUGT as u32),
        (Predicate::new(Order::Ge, false), LLVMIntUGE as u32),
        (Predicate::new(Order::Lt, false), LLVMIntULT as u32),
        (Predicate::new(Order::Le, false), LLVMIntULE as u32),
        (Predicate::new(Order::Gt, true), LLVMIntSGT as u32),
        (Predicate::new(Order::Ge, true), LLVMIntSGE as u32),
        (Predicate::new(Order::Lt, true), LLVMIntSLT as u32),
        (Predicate::new(Order::Le, true), LLVMIntSLE as u32),
    ]
};

/// LLVM's word for `ours`.
pub(super) fn encode<A: PartialEq, B: Copy>(table: &[(A, B)], ours: A) -> Option<B> {
    table.iter().find(|row| row.0 == ours).map(|row| row.1)
}

/// Our word for `theirs`.
pub(super) fn decode<A: Copy, B: PartialEq>(table: &[(A, B)], theirs: B) -> Option<A> {
    table.iter().find(|row| row.1 == theirs).map(|row| row.0)
}

impl Ty<'_> {
    pub fn describe(self) -> Type {
        let element = match self.kind() {
            TyKind::Vector { lanes, scalable, element } => {
                let lanes = if scalable { Lanes::Scalable(lanes) } else { Lanes::Fixed(lanes) };
                return element.describe().with_lanes(lanes);
            }
            TyKind::Int(bits) => Element::Int(bits),
            TyKind::Float => Element::Float,
            TyKind::Double => Element::Double,
            _ => Element::Other,
        };
        Type { element, lanes: Lanes::Scalar }
    }
}

impl Value<'_> {
    /// An integer constant, unless a lane is `undef` or an expression.
    pub fn as_constant(self) -> Option<Constant> {
        let read = |lane: Value| {
            if lane.is_poison() { Some(None) } else { lane.as_int().map(Some) }
        };
        self.ty().describe().is_int().then_some(())?;
        if self.is_poison() {
            return Some(Constant::from_iter([None]));
        }
        self.constant_lanes()?.into_iter().map(read).collect()
    }

    pub fn is_all_ones(self) -> bool {
        self.is_constant()
            && !self.is_poison()
            && self.as_constant().is_some_and(|constant| constant.all(|lane| lane == -1))
    }
}

impl Instruction<'_> {
    /// What this computes from its operands alone, if a rule could understand it.
    pub fn op<S: Space>(self) -> Option<Op<S>> {
        let is_int = |value: Value| value.ty().describe().is_int();
        Some(match self.opcode() {
            Opcode::LLVMICmp => Op::ICmp {
                predicate: decode(PREDICATES, self.predicate()?)?,
                same_sign: self.has_same_sign(),
            },
            // Only `float` and `double` have a `Type`.
            Opcode::LLVMFCmp if self.operand(0).ty().describe().bits() == 0 => return None,
            Opcode::LLVMFCmp => {
                Op::FCmp { outcomes: self.predicate()?, flags: self.fast_math_flags() }
            }
            Opcode::LLVMXor if self.operands().any(Value::is_all_ones) => Op::Not,
            Opcode::LLVMSelect => Op::Select { swapped: false, flags: self.fast_math_flags() },
            Opcode::LLVMShuffleVector => Op::Shuffle(self.shuffle_order().collect()),
            Opcode::LLVMInsertElement => Op::Insert,
            Opcode::LLVMExtractElement => Op::Extract,
            Opcode::LLVMFreeze => Op::Freeze,
            Opcode::LLVMCall if is_int(*self) => {
                match self.intrinsic().filter(|_| self.is_plain_call())? {
                    "ctpop" => Op::Popcount,
                    "cttz" => Op::TrailingZeros,
                    "ctlz" => Op::LeadingZeros,
                    "experimental.cttz.elts" => Op::FirstLane,
                    name => decode(BINARY_INTRINSICS, name)
                        .map(Op::from)
                        .or(decode(REDUCTIONS, name).map(Op::Reduce))?,
                }
            }
            opcode => match decode(CASTS, opcode) {
                Some(Cast::Bit) if !is_int(*self) || !is_int(self.operand(0)) => return None,
                Some(cast) => Op::Cast(cast),
                None => decode::<Binary, _>(BINARY_OPCODES, opcode)?.into(),
            },
        })
    }
}
