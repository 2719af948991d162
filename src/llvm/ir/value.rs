//! Types, and what holds of any value.

use super::{Instruction, Ty, Use, Value, instruction, non_null, string};
use crate::llvm::shim::{self};
use llvm_sys::core::*;
use llvm_sys::{LLVMTypeKind, LLVMValueKind};
use std::iter::successors;
use std::ptr::null_mut;

pub enum Shape {
    Void,
    Int(u32),
    Float,
    Double,
    OtherFloat,
    Pointer {
        address_space: u32,
    },
    Vector {
        lanes: u32,
        scalable: bool,
        element: Ty,
    },
    Aggregate(Vec<Ty>),
    /// Labels, metadata and tokens: operands that are not data.
    Marker,
    Exotic,
}

impl Ty {
    pub fn shape(self) -> Shape {
        use LLVMTypeKind::*;
        // SAFETY: the type is live, and each query is made only of the kind that answers it.
        unsafe {
            let kind = shim::LLVMGetTypeKind(self.0);
            let is = |wanted: LLVMTypeKind| kind == wanted as u32;
            match () {
                () if is(LLVMIntegerTypeKind) => Shape::Int(LLVMGetIntTypeWidth(self.0)),
                () if is(LLVMPointerTypeKind) => {
                    Shape::Pointer { address_space: LLVMGetPointerAddressSpace(self.0) }
                }
                () if is(LLVMVectorTypeKind) || is(LLVMScalableVectorTypeKind) => Shape::Vector {
                    lanes: LLVMGetVectorSize(self.0),
                    scalable: is(LLVMScalableVectorTypeKind),
                    element: Ty(LLVMGetElementType(self.0)),
                },
                () if is(LLVMVoidTypeKind) => Shape::Void,
                () if is(LLVMFloatTypeKind) => Shape::Float,
                () if is(LLVMDoubleTypeKind) => Shape::Double,
                () if [
                    LLVMHalfTypeKind,
                    LLVMBFloatTypeKind,
                    LLVMX86_FP80TypeKind,
                    LLVMFP128TypeKind,
                ]
                .into_iter()
                .any(is) =>
                {
                    Shape::OtherFloat
                }
                () if is(LLVMStructTypeKind) || is(LLVMArrayTypeKind) => {
                    let mut parts = vec![null_mut(); LLVMGetNumContainedTypes(self.0) as usize];
                    LLVMGetSubtypes(self.0, parts.as_mut_ptr());
                    Shape::Aggregate(parts.into_iter().map(Ty).collect())
                }
                () if is(LLVMLabelTypeKind)
                    || is(LLVMMetadataTypeKind)
                    || is(LLVMTokenTypeKind) =>
                {
                    Shape::Marker
                }
                () => Shape::Exotic,
            }
        }
    }
}

impl Value {
    /// A few rare constants have no kind in the C API, and answer as instructions.
    pub fn kind(self) -> LLVMValueKind {
        // SAFETY: the value is live, and llvm-sys knows every kind of the supported versions.
        unsafe { LLVMGetValueKind(self.0) }
    }

    pub fn as_instruction(self) -> Option<Instruction> {
        // SAFETY: the value is live.
        instruction(unsafe { LLVMIsAInstruction(self.0) })
    }

    pub fn is_constant(self) -> bool {
        // SAFETY: the value is live.
        unsafe { LLVMIsConstant(self.0) != 0 }
    }

    /// Whether it can be stored and loaded: it is no label, token or metadata, and not void.
    pub fn is_data(self) -> bool {
        !matches!(self.ty().shape(), Shape::Void | Shape::Marker)
    }

    pub fn is_poison(self) -> bool {
        self.kind() == LLVMValueKind::LLVMPoisonValueKind
    }

    pub fn ty(self) -> Ty {
        // SAFETY: the value is live.
        Ty(unsafe { LLVMTypeOf(self.0) })
    }

    pub fn name(self) -> String {
        // SAFETY: the value is live, and owns the name that it returns.
        unsafe { string(|length| LLVMGetValueName2(self.0, length)) }
    }

    pub fn set_name(self, name: &str) {
        // SAFETY: the value is live; LLVM copies the name.
        unsafe { LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()) }
    }

    /// The operands of an instruction or a constant.
    pub fn operands(self) -> impl Iterator<Item = Value> {
        // SAFETY: only a user is asked, and only for operands that it has.
        let count =
            unsafe { non_null(LLVMIsAUser(self.0)).map_or(0, |user| LLVMGetNumOperands(user)) };
        // SAFETY: as above.
        (0..count as u32).map(move |index| Value(unsafe { LLVMGetOperand(self.0, index) }))
    }

    /// Where the value is read, latest first.
    pub fn uses(self) -> impl Iterator<Item = (Use, Value)> {
        // SAFETY: the value is live, and so is each use on its list.
        unsafe {
            successors(non_null(LLVMGetFirstUse(self.0)), |&slot| non_null(LLVMGetNextUse(slot)))
                .map(|slot| (Use(slot), Value(LLVMGetUser(slot))))
        }
    }

    /// A scalar integer constant that fits in 64 bits with its sign.
    pub fn as_int(self) -> Option<i64> {
        let is_int = self.kind() == LLVMValueKind::LLVMConstantIntValueKind
            && matches!(self.ty().shape(), Shape::Int(_));
        if !is_int {
            return None;
        }
        // SAFETY: it is an integer constant, and so are its halves, which fold without a block.
        unsafe {
            let ty = self.ty().0;
            let low = match LLVMGetIntTypeWidth(ty) {
                ..=64 => return Some(LLVMConstIntGetSExtValue(self.0)),
                _ => LLVMConstIntGetSExtValue(LLVMConstTrunc(
                    self.0,
                    LLVMInt64TypeInContext(LLVMGetTypeContext(ty)),
                )),
            };
            (LLVMConstInt(ty, low as u64, 1) == self.0).then_some(low)
        }
    }

    /// The lanes of a constant; just one if it is a scalar or a splat.
    pub fn constant_lanes(self) -> Option<Vec<Value>> {
        let (Shape::Vector { lanes, .. }, true) = (self.ty().shape(), self.is_constant()) else {
            return self.is_constant().then(|| vec![self]);
        };
        // SAFETY: it is a vector constant; both calls answer null where they cannot tell.
        unsafe {
            match non_null(shim::polaritySplatValue(self.0)) {
                Some(splat) => Some(vec![Value(splat)]),
                None => (0..lanes)
                    .map(|lane| non_null(LLVMGetAggregateElement(self.0, lane)).map(Value))
                    .collect(),
            }
        }
    }

    pub fn replace_with(self, new: Value) {
        assert!(self.ty() == new.ty() && self != new);
        // SAFETY: both are live, distinct, and of one type.
        unsafe { LLVMReplaceAllUsesWith(self.0, new.0) }
    }
}
