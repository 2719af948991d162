//! Types, and what holds of any value.

use super::handle::{non_null, string};
use super::shim;
use super::{Instruction, Ty, Use, Value};
use llvm_sys::core::*;
use llvm_sys::{LLVMTypeKind, LLVMValueKind};
use std::ffi::CStr;
use std::iter::successors;
use std::ptr::null_mut;

pub enum TyKind<'ir> {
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
        element: Ty<'ir>,
    },
    Aggregate(Vec<Ty<'ir>>),
    /// Labels, metadata and tokens: operands that are not data.
    Marker,
    Exotic,
}

impl<'ir> Ty<'ir> {
    pub fn poison(self) -> Value<'ir> {
        // SAFETY: the type is live.
        Value::new(unsafe { LLVMGetPoison(self.raw) })
    }

    pub fn kind(self) -> TyKind<'ir> {
        use LLVMTypeKind::*;
        // SAFETY: the type is live, and each query is made only of the kind that answers it.
        unsafe {
            let kind = shim::LLVMGetTypeKind(self.raw);
            let is = |wanted: LLVMTypeKind| kind == wanted as u32;
            match () {
                () if is(LLVMIntegerTypeKind) => TyKind::Int(LLVMGetIntTypeWidth(self.raw)),
                () if is(LLVMPointerTypeKind) => {
                    TyKind::Pointer { address_space: LLVMGetPointerAddressSpace(self.raw) }
                }
                () if is(LLVMVectorTypeKind) || is(LLVMScalableVectorTypeKind) => TyKind::Vector {
                    lanes: LLVMGetVectorSize(self.raw),
                    scalable: is(LLVMScalableVectorTypeKind),
                    element: Ty::new(LLVMGetElementType(self.raw)),
                },
                () if is(LLVMVoidTypeKind) => TyKind::Void,
                () if is(LLVMFloatTypeKind) => TyKind::Float,
                () if is(LLVMDoubleTypeKind) => TyKind::Double,
                () if [
                    LLVMHalfTypeKind,
                    LLVMBFloatTypeKind,
                    LLVMX86_FP80TypeKind,
                    LLVMFP128TypeKind,
                ]
                .into_iter()
                .any(is) =>
                {
                    TyKind::OtherFloat
                }
                () if is(LLVMStructTypeKind) || is(LLVMArrayTypeKind) => {
                    let mut parts = vec![null_mut(); LLVMGetNumContainedTypes(self.raw) as usize];
                    LLVMGetSubtypes(self.raw, parts.as_mut_ptr());
                    TyKind::Aggregate(parts.into_iter().map(Ty::new).collect())
                }
                () if is(LLVMLabelTypeKind)
                    || is(LLVMMetadataTypeKind)
                    || is(LLVMTokenTypeKind) =>
                {
                    TyKind::Marker
                }
                () => TyKind::Exotic,
            }
        }
    }
}

impl<'ir> Value<'ir> {
    /// A few rare constants have no kind in the C API, and answer as instructions.
    pub fn kind(self) -> LLVMValueKind {
        // SAFETY: the value is live, and llvm-sys knows every kind of the supported versions.
        unsafe { LLVMGetValueKind(self.raw) }
    }

    pub fn as_instruction(self) -> Option<Instruction<'ir>> {
        // SAFETY: the value is live.
        Instruction::or_none(unsafe { LLVMIsAInstruction(self.raw) })
    }

    pub fn is_constant(self) -> bool {
        // SAFETY: the value is live.
        unsafe { LLVMIsConstant(self.raw) != 0 }
    }

    /// Whether it can be stored and loaded: it is no label, token or metadata, and not void.
    pub fn is_data(self) -> bool {
        !matches!(self.ty().kind(), TyKind::Void | TyKind::Marker)
    }

    /// Whether it is a numeric constant, which belongs to no module or function.
    pub fn is_number(self) -> bool {
        self.is_constant() && self.ty().describe().bits() > 0 && self.operands().next().is_none()
    }

    /// Whether it is a zero or a null pointer.
    pub fn is_null(self) -> bool {
        // SAFETY: the value is live; anything but a constant answers no.
        unsafe { LLVMIsNull(self.raw) != 0 }
    }

    /// Whether this pointer points into a constant with a definitive initialiser.
    pub fn is_in_constant(self) -> bool {
        // SAFETY: the value is live.
        unsafe { shim::polarityIsInConstant(self.raw) }
    }

    pub fn is_poison(self) -> bool {
        self.kind() == LLVMValueKind::LLVMPoisonValueKind
    }

    pub fn ty(self) -> Ty<'ir> {
        // SAFETY: the value is live.
        Ty::new(unsafe { LLVMTypeOf(self.raw) })
    }

    pub fn name(self) -> String {
        // SAFETY: the value is live, and owns the name that it returns.
        unsafe { string(|length| LLVMGetValueName2(self.raw, length)) }
    }

    pub fn demangled_name(self) -> String {
        let mut name = String::new();
        let mut keep = |text: shim::Text| name = text.to_text();
        // SAFETY: the symbol outlives the call, and the name is copied before the sink returns.
        unsafe {
            shim::polarityDemangle(shim::Text::new(&self.name()), shim::Sink::new(&mut keep))
        };
        name
    }

    /// As `opt -S` would print it.
    pub fn text(self) -> String {
        // SAFETY: the value is live, and we own the C string, which we copy and dispose of.
        unsafe {
            let printed = LLVMPrintValueToString(self.raw);
            let text = CStr::from_ptr(printed).to_string_lossy().trim().to_owned();
            LLVMDisposeMessage(printed);
            text
        }
    }

    pub fn set_name(self, name: &str) {
        // SAFETY: the value is live; LLVM copies the name.
        unsafe { LLVMSetValueName2(self.raw, name.as_ptr().cast(), name.len()) }
    }

    /// The operands of an instruction or a constant.
    pub fn operands(self) -> impl Iterator<Item = Value<'ir>> {
        // SAFETY: only a user is asked, and only for operands that it has.
        let count =
            unsafe { non_null(LLVMIsAUser(self.raw)).map_or(0, |user| LLVMGetNumOperands(user)) };
        // SAFETY: as above.
        (0..count as u32).map(move |index| Value::new(unsafe { LLVMGetOperand(self.raw, index) }))
    }

    /// Where the value is read, latest first.
    pub fn uses(self) -> impl Iterator<Item = (Use<'ir>, Value<'ir>)> {
        // SAFETY: the value is live, and so is each use on its list.
        unsafe {
            successors(non_null(LLVMGetFirstUse(self.raw)), |&slot| non_null(LLVMGetNextUse(slot)))
                .map(|slot| (Use::new(slot), Value::new(LLVMGetUser(slot))))
        }
    }

    /// A scalar integer constant that fits in 64 bits with its sign.
    pub fn as_int(self) -> Option<i64> {
        let is_int = self.kind() == LLVMValueKind::LLVMConstantIntValueKind
            && matches!(self.ty().kind(), TyKind::Int(_));
        if !is_int {
            return None;
        }
        // SAFETY: it is an integer constant, and so are its halves, which fold without a block.
        unsafe {
            let ty = self.ty().raw;
            let low = match LLVMGetIntTypeWidth(ty) {
                ..=64 => return Some(LLVMConstIntGetSExtValue(self.raw)),
                _ => LLVMConstIntGetSExtValue(LLVMConstTrunc(
                    self.raw,
                    LLVMInt64TypeInContext(LLVMGetTypeContext(ty)),
                )),
            };
            (LLVMConstInt(ty, low as u64, 1) == self.raw).then_some(low)
        }
    }

    /// The lanes of a constant; just one if it is a scalar or a splat.
    pub fn constant_lanes(self) -> Option<Vec<Value<'ir>>> {
        let (TyKind::Vector { lanes, .. }, true) = (self.ty().kind(), self.is_constant()) else {
            return self.is_constant().then(|| vec![self]);
        };
        // SAFETY: it is a vector constant; both calls answer null where they cannot tell.
        unsafe {
            match non_null(shim::polaritySplatValue(self.raw)) {
                Some(splat) => Some(vec![Value::new(splat)]),
                None => (0..lanes)
                    .map(|lane| non_null(LLVMGetAggregateElement(self.raw, lane)).map(Value::new))
                    .collect(),
            }
        }
    }

    pub fn replace_with(self, new: Value) {
        assert!(self.ty() == new.ty() && self != new);
        // SAFETY: both are live, distinct, and of one type.
        unsafe { LLVMReplaceAllUsesWith(self.raw, new.raw) }
    }
}
