//! Makes types, constants and instructions.
//!
//! LLVM trusts its callers to give an instruction operands of the right types. Here they come from
//! a rule or from a copy of valid IR, and the proof tests run the verifier on what the rules make.

use super::ir::{BasicBlock, Function, Instruction, Opcode, Shape, Ty, Value};
use crate::region::{Constant, Element, Lanes, Type};
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use std::ffi::c_char;

const UNNAMED: *const c_char = c"".as_ptr();

impl Ty {
    pub fn poison(self) -> Value {
        // SAFETY: the type is live.
        Value(unsafe { LLVMGetPoison(self.0) })
    }
}

pub struct Builder {
    raw: LLVMBuilderRef,
    context: LLVMContextRef,
    module: LLVMModuleRef,
}

impl Drop for Builder {
    fn drop(&mut self) {
        // SAFETY: we own the builder.
        unsafe { LLVMDisposeBuilder(self.raw) }
    }
}

impl Builder {
    pub fn new(function: Function) -> Self {
        // SAFETY: the function is live, and in a module.
        unsafe {
            let module = LLVMGetGlobalParent(function.0.0);
            let context = LLVMGetModuleContext(module);
            Self { raw: LLVMCreateBuilderInContext(context), context, module }
        }
    }

    pub fn append_to(&self, block: BasicBlock) {
        // SAFETY: both are live.
        unsafe { LLVMPositionBuilderAtEnd(self.raw, block.0) }
    }

    /// Inserts above `next`, and above its debug records, which may come to name what is built.
    pub fn insert_before(&self, next: Instruction) {
        // SAFETY: both are live.
        unsafe { LLVMPositionBuilderBeforeInstrAndDbgRecords(self.raw, next.0.0) }
    }

    pub fn ty(&self, ty: Type) -> Ty {
        // SAFETY: the context is live; widths and lane counts are never zero.
        Ty(unsafe {
            let element = match ty.element {
                Element::Int(bits) => LLVMIntTypeInContext(self.context, bits),
                Element::Float => LLVMFloatTypeInContext(self.context),
                Element::Double => LLVMDoubleTypeInContext(self.context),
                Element::Other => unreachable!("rules only make numeric types"),
            };
            match ty.lanes {
                Lanes::Scalar => element,
                Lanes::Fixed(lanes) => LLVMVectorType(element, lanes),
                Lanes::Scalable(lanes) => LLVMScalableVectorType(element, lanes),
            }
        })
    }

    pub fn constant(&self, ty: Type, constant: &Constant) -> Value {
        assert!(ty.is_int());
        let (whole, element) = (self.ty(ty), self.ty(ty.with_lanes(Lanes::Scalar)));
        // SAFETY: the lanes are integer constants of one type, and a scalable one is a splat.
        Value(unsafe {
            let lane = |index| {
                constant
                    .lane(index)
                    .map_or(element.poison().0, |value| LLVMConstInt(element.0, value as u64, 1))
            };
            match ty.lanes {
                Lanes::Scalar => lane(0),
                Lanes::Fixed(lanes) => LLVMConstVector(
                    (0..lanes as usize).map(lane).collect::<Vec<_>>().as_mut_ptr(),
                    lanes,
                ),
                Lanes::Scalable(_) => {
                    let first = LLVMConstNull(self.ty(Type::int(64)).0);
                    let inserted = LLVMConstInsertElement(whole.poison().0, lane(0), first);
                    LLVMConstShuffleVector(
                        inserted,
                        whole.poison().0,
                        LLVMConstNull(self.ty(ty.with_bits(32)).0),
                    )
                }
            }
        })
    }

    pub fn binary(&self, opcode: Opcode, a: Value, b: Value) -> Value {
        // SAFETY: the operands are live, and of one type.
        Value(unsafe { LLVMBuildBinOp(self.raw, opcode, a.0, b.0, UNNAMED) })
    }

    pub fn cast(&self, opcode: Opcode, value: Value, to: Ty) -> Value {
        // SAFETY: the operand is live, and the cast suits the two types.
        Value(unsafe { LLVMBuildCast(self.raw, opcode, value.0, to.0, UNNAMED) })
    }

    /// `predicate` is in LLVM's numbering, where the first sixteen are floating-point.
    pub fn compare(&self, predicate: u32, a: Value, b: Value) -> Value {
        use llvm_sys::{LLVMIntPredicate, LLVMRealPredicate};
        use std::mem::transmute;
        // SAFETY: each range is exactly its enum's; the operands are live, and of one type.
        Value(unsafe {
            match predicate {
                0..=15 => LLVMBuildFCmp(
                    self.raw,
                    transmute::<u32, LLVMRealPredicate>(predicate),
                    a.0,
                    b.0,
                    UNNAMED,
                ),
                32..=41 => LLVMBuildICmp(
                    self.raw,
                    transmute::<u32, LLVMIntPredicate>(predicate),
                    a.0,
                    b.0,
                    UNNAMED,
                ),
                _ => unreachable!("not a predicate"),
            }
        })
    }

    pub fn select(&self, condition: Value, x: Value, y: Value) -> Value {
        // SAFETY: the operands are live, and the arms of one type.
        Value(unsafe { LLVMBuildSelect(self.raw, condition.0, x.0, y.0, UNNAMED) })
    }

    pub fn shuffle(&self, a: Value, b: Value, order: Value) -> Value {
        // SAFETY: the sources are live vectors of one type, and the order is a constant.
        Value(unsafe { LLVMBuildShuffleVector(self.raw, a.0, b.0, order.0, UNNAMED) })
    }

    pub fn insert(&self, vector: Value, element: Value, index: Value) -> Value {
        // SAFETY: the operands are live, and the element suits the vector.
        Value(unsafe { LLVMBuildInsertElement(self.raw, vector.0, element.0, index.0, UNNAMED) })
    }

    pub fn extract(&self, vector: Value, index: Value) -> Value {
        // SAFETY: the operands are live, and the first is a vector.
        Value(unsafe { LLVMBuildExtractElement(self.raw, vector.0, index.0, UNNAMED) })
    }

    pub fn freeze(&self, value: Value) -> Value {
        // SAFETY: the operand is live.
        Value(unsafe { LLVMBuildFreeze(self.raw, value.0, UNNAMED) })
    }

    pub fn phi(&self, ty: Ty) -> Instruction {
        // SAFETY: the type is live. A phi is never folded.
        Instruction(Value(unsafe { LLVMBuildPhi(self.raw, ty.0, UNNAMED) }))
    }

    pub fn load(&self, ty: Ty, pointer: Value, alignment: u32) -> Value {
        // SAFETY: the operand is a live pointer. A load is never folded.
        unsafe {
            let load = LLVMBuildLoad2(self.raw, ty.0, pointer.0, UNNAMED);
            LLVMSetAlignment(load, alignment);
            Value(load)
        }
    }

    pub fn store(&self, value: Value, pointer: Value, alignment: u32) -> Value {
        // SAFETY: the operands are live, and the second is a pointer.
        unsafe {
            let store = LLVMBuildStore(self.raw, value.0, pointer.0);
            LLVMSetAlignment(store, alignment);
            Value(store)
        }
    }

    /// Calls `llvm.NAME`, an intrinsic that is overloaded on the type of its first argument.
    pub fn intrinsic(&self, name: &str, args: &[Value]) -> Value {
        let name = format!("llvm.{name}");
        let mut overload = args[0].ty().0;
        let mut args: Vec<_> = args.iter().map(|arg| arg.0).collect();
        // SAFETY: the intrinsic exists and takes one type; each list has the length given.
        unsafe {
            let id = LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len());
            assert!(id != 0);
            let callee = LLVMGetIntrinsicDeclaration(self.module, id, &mut overload, 1);
            let signature = LLVMGlobalGetValueType(callee);
            Value(LLVMBuildCall2(
                self.raw,
                signature,
                callee,
                args.as_mut_ptr(),
                args.len() as u32,
                UNNAMED,
            ))
        }
    }

    /// A copy of `original` that still reads the original's operands.
    pub fn clone_of(&self, original: Instruction) -> Instruction {
        // SAFETY: the original is live, and its clone is in no block yet.
        unsafe {
            let clone = LLVMInstructionClone(original.0.0);
            LLVMInsertIntoBuilder(self.raw, clone);
            Instruction(Value(clone))
        }
    }

    /// Somewhere for probes to read and write. They are compiled, never run.
    fn scratch(&self) -> LLVMValueRef {
        let address = self.constant(Type::int(32), &Constant::splat(256));
        // SAFETY: the address is an integer constant, in a live context.
        unsafe { LLVMConstIntToPtr(address.0, LLVMPointerTypeInContext(self.context, 0)) }
    }

    /// A mask in memory is packed, which takes code that its real producer or user has not.
    fn unpacked(&self, ty: Ty) -> Option<Ty> {
        let is_mask = matches!(ty.shape(), Shape::Vector { .. }) && ty.describe().is_mask();
        is_mask.then(|| self.ty(ty.describe().with_bits(8)))
    }

    /// A value that the back end can neither see into nor move.
    pub fn source(&self, ty: Ty) -> Value {
        if let Some(bytes) = self.unpacked(ty) {
            return self.cast(Opcode::LLVMTrunc, self.source(bytes), ty);
        }
        // SAFETY: the address is a pointer. A load is never folded.
        unsafe {
            let load = LLVMBuildLoad2(self.raw, ty.0, self.scratch(), UNNAMED);
            LLVMSetVolatile(load, 1);
            Value(load)
        }
    }

    /// Makes the back end compute `value` here.
    pub fn sink(&self, value: Value) {
        let value = self
            .unpacked(value.ty())
            .map_or(value, |bytes| self.cast(Opcode::LLVMSExt, value, bytes));
        // SAFETY: the value is live, and the address is a pointer.
        unsafe { LLVMSetVolatile(LLVMBuildStore(self.raw, value.0, self.scratch()), 1) }
    }

    /// An effect that keeps a block from being empty.
    pub fn mark(&self) {
        self.source(self.ty(Type::int(32)));
    }

    /// Ends the block by going to any one of `targets`, or by returning if there is none.
    pub fn dispatch(&self, targets: &[BasicBlock]) {
        let word = Type::int(32);
        // SAFETY: the blocks are live, and the cases are distinct constants of the switch's type.
        unsafe {
            match targets {
                [] => LLVMBuildRetVoid(self.raw),
                [only] => LLVMBuildBr(self.raw, only.0),
                [default, rest @ ..] => {
                    let switch = LLVMBuildSwitch(
                        self.raw,
                        self.source(self.ty(word)).0,
                        default.0,
                        rest.len() as u32,
                    );
                    for (case, target) in (1..).zip(rest) {
                        LLVMAddCase(
                            switch,
                            self.constant(word, &Constant::splat(case)).0,
                            target.0,
                        );
                    }
                    switch
                }
            };
        }
    }
}
