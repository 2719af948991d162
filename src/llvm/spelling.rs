//! How LLVM spells a region's types, constants and operations. Lift reads these tables one way,
//! and emit the other.

use super::ir::{Opcode, Shape, Ty, Value};
use crate::region::{Binary, Cast, Constant, Element, Lanes, Order, Predicate, Type};

pub const BINARY_OPCODES: &[(Binary, Opcode)] = &[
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

pub const BINARY_INTRINSICS: &[(Binary, &str)] = &[
    (Binary::SMin, "smin"),
    (Binary::SMax, "smax"),
    (Binary::UMin, "umin"),
    (Binary::UMax, "umax"),
    (Binary::UAddSat, "uadd.sat"),
    (Binary::USubSat, "usub.sat"),
    (Binary::SSubSat, "ssub.sat"),
];

pub const REDUCTIONS: &[(Binary, &str)] = &[
    (Binary::And, "vector.reduce.and"),
    (Binary::Or, "vector.reduce.or"),
    (Binary::Xor, "vector.reduce.xor"),
    (Binary::Add, "vector.reduce.add"),
    (Binary::SMin, "vector.reduce.smin"),
    (Binary::SMax, "vector.reduce.smax"),
    (Binary::UMin, "vector.reduce.umin"),
    (Binary::UMax, "vector.reduce.umax"),
];

pub const CASTS: &[(Cast, Opcode)] = &[
    (Cast::SExt, Opcode::LLVMSExt),
    (Cast::ZExt, Opcode::LLVMZExt),
    (Cast::Trunc, Opcode::LLVMTrunc),
    (Cast::Bit, Opcode::LLVMBitCast),
];

pub const PREDICATES: &[(Predicate, u32)] = {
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
pub fn spell<A: PartialEq, B: Copy>(table: &[(A, B)], ours: A) -> Option<B> {
    table.iter().find(|row| row.0 == ours).map(|row| row.1)
}

/// Our word for `theirs`.
pub fn read<A: Copy, B: PartialEq>(table: &[(A, B)], theirs: B) -> Option<A> {
    table.iter().find(|row| row.1 == theirs).map(|row| row.0)
}

impl Ty {
    pub fn describe(self) -> Type {
        let element = match self.shape() {
            Shape::Vector { lanes, scalable, element } => {
                let lanes = if scalable { Lanes::Scalable(lanes) } else { Lanes::Fixed(lanes) };
                return element.describe().with_lanes(lanes);
            }
            Shape::Int(bits) => Element::Int(bits),
            Shape::Float => Element::Float,
            Shape::Double => Element::Double,
            _ => Element::Other,
        };
        Type { element, lanes: Lanes::Scalar }
    }
}

impl Value {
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
}
