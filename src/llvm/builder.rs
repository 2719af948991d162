//! Makes types, constants and instructions.
//!
//! LLVM trusts its callers to give an instruction operands of the right types. Here they come from
//! a rule or from a copy of valid IR, and the proof tests run the verifier on what the rules make.

use super::encoding::{BINARY_INTRINSICS, BINARY_OPCODES, CASTS, PREDICATES, REDUCTIONS, encode};
use super::{BasicBlock, Function, Instruction, Ty, Value};
use crate::region::{Binary, Cast, Constant, Element, Lanes, Predicate, Type};
use libc::c_char;
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use std::marker::PhantomData;
use std::mem::transmute;

pub(super) const UNNAMED: *const c_char = c"".as_ptr();

pub struct Builder<'ir> {
    function: PhantomData<Function<'ir>>,
    pub(super) raw: LLVMBuilderRef,
    pub(super) context: LLVMContextRef,
    pub(super) module: LLVMModuleRef,
}

impl Drop for Builder<'_> {
    fn drop(&mut self) {
        // SAFETY: we own the builder.
        unsafe { LLVMDisposeBuilder(self.raw) }
    }
}

impl<'ir> Builder<'ir> {
    pub fn new(function: Function<'ir>) -> Self {
        // SAFETY: the function is live, and in a module.
        unsafe {
            let module = LLVMGetGlobalParent(function.raw);
            let context = LLVMGetModuleContext(module);
            Self {
                raw: LLVMCreateBuilderInContext(context),
                context,
                module,
                function: PhantomData,
            }
        }
    }

    pub fn append_to(&self, block: BasicBlock) {
        // SAFETY: both are live.
        unsafe { LLVMPositionBuilderAtEnd(self.raw, block.raw) }
    }

    /// Inserts above `next`, and above its debug records, which may come to name what is built.
    pub fn insert_before(&self, next: Instruction) {
        // SAFETY: both are live.
        unsafe { LLVMPositionBuilderBeforeInstrAndDbgRecords(self.raw, next.raw) }
    }

    pub fn ty(&self, ty: Type) -> Ty<'ir> {
        // SAFETY: the context is live; widths and lane counts are never zero.
        Ty::new(unsafe {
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

    pub fn constant(&self, ty: Type, constant: &Constant) -> Value<'ir> {
        assert!(ty.is_int());
        let (whole, element) = (self.ty(ty), self.ty(ty.with_lanes(Lanes::Scalar)));
        // SAFETY: the lanes are integer constants of one type, and a scalable one is a splat.
        Value::new(unsafe {
            let lane = |index| {
                constant.lane(index).map_or(element.poison().raw, |value| {
                    LLVMConstInt(element.raw, value as u64, 1)
                })
            };
            match ty.lanes {
                Lanes::Scalar => lane(0),
                Lanes::Fixed(lanes) => LLVMConstVector(
                    (0..lanes as usize).map(lane).collect::<Vec<_>>().as_mut_ptr(),
                    lanes,
                ),
                Lanes::Scalable(_) => {
                    let first = LLVMConstNull(self.ty(Type::int(64)).raw);
                    let inserted = LLVMConstInsertElement(whole.poison().raw, lane(0), first);
                    LLVMConstShuffleVector(
                        inserted,
                        whole.poison().raw,
                        LLVMConstNull(self.ty(ty.with_bits(32)).raw),
                    )
                }
            }
        })
    }

    pub fn splat(&self, ty: Type, value: i64) -> Value<'ir> {
        self.constant(ty, &Constant::splat(value))
    }

    /// The pointer whose address is `address`.
    pub fn fixed_address(&self, address: i64) -> Value<'ir> {
        let address = self.splat(Type::int(32), address);
        // SAFETY: the address is an integer constant, in a live context.
        Value::new(unsafe {
            LLVMConstIntToPtr(address.raw, LLVMPointerTypeInContext(self.context, 0))
        })
    }

    pub fn binary(&self, kind: Binary, a: Value, b: Value) -> Value<'ir> {
        let Some(opcode) = encode(BINARY_OPCODES, kind) else {
            let name = encode(BINARY_INTRINSICS, kind).expect("what has no opcode is an intrinsic");
            return self.intrinsic(name, &[a, b]);
        };
        // SAFETY: the operands are live, and of one type.
        Value::new(unsafe { LLVMBuildBinOp(self.raw, opcode, a.raw, b.raw, UNNAMED) })
    }

    pub fn not(&self, value: Value) -> Value<'ir> {
        self.binary(Binary::Xor, value, self.splat(value.ty().describe(), -1))
    }

    pub fn reduce(&self, kind: Binary, vector: Value) -> Value<'ir> {
        self.intrinsic(encode(REDUCTIONS, kind).expect("LLVM has this reduction"), &[vector])
    }

    pub fn cast(&self, cast: Cast, value: Value, to: Type) -> Value<'ir> {
        let opcode = encode(CASTS, cast).expect("every cast has an opcode");
        // SAFETY: the operand is live, and the cast suits the two types.
        Value::new(unsafe { LLVMBuildCast(self.raw, opcode, value.raw, self.ty(to).raw, UNNAMED) })
    }

    pub fn icmp(&self, predicate: Predicate, a: Value, b: Value) -> Value<'ir> {
        let predicate = encode(PREDICATES, predicate).expect("every predicate has a number");
        // SAFETY: the number is one of the enum's; the operands are live, and of one type.
        Value::new(unsafe {
            let predicate = transmute::<u32, llvm_sys::LLVMIntPredicate>(predicate);
            LLVMBuildICmp(self.raw, predicate, a.raw, b.raw, UNNAMED)
        })
    }

    /// `outcomes` is LLVM's predicate: a bit each for equal, greater, less and unordered.
    pub fn fcmp(&self, outcomes: u32, a: Value, b: Value) -> Value<'ir> {
        assert!(outcomes < 16);
        // SAFETY: the enum has all sixteen; the operands are live, and of one type.
        Value::new(unsafe {
            let predicate = transmute::<u32, llvm_sys::LLVMRealPredicate>(outcomes);
            LLVMBuildFCmp(self.raw, predicate, a.raw, b.raw, UNNAMED)
        })
    }

    pub fn select(&self, condition: Value, x: Value, y: Value) -> Value<'ir> {
        // SAFETY: the operands are live, and the arms of one type.
        Value::new(unsafe { LLVMBuildSelect(self.raw, condition.raw, x.raw, y.raw, UNNAMED) })
    }

    pub fn shuffle(&self, a: Value, b: Value, order: Value) -> Value<'ir> {
        // SAFETY: the sources are live vectors of one type, and the order is a constant.
        Value::new(unsafe { LLVMBuildShuffleVector(self.raw, a.raw, b.raw, order.raw, UNNAMED) })
    }

    pub fn insert(&self, vector: Value, element: Value, index: Value) -> Value<'ir> {
        // SAFETY: the operands are live, and the element suits the vector.
        Value::new(unsafe {
            LLVMBuildInsertElement(self.raw, vector.raw, element.raw, index.raw, UNNAMED)
        })
    }

    pub fn extract(&self, vector: Value, index: Value) -> Value<'ir> {
        // SAFETY: the operands are live, and the first is a vector.
        Value::new(unsafe { LLVMBuildExtractElement(self.raw, vector.raw, index.raw, UNNAMED) })
    }

    /// The lanes of `source` that `indices` names, as a chain of extractions and insertions.
    pub fn permute(&self, source: Value, indices: Value) -> Value<'ir> {
        let Some(lanes) = indices.ty().describe().fixed_lanes() else {
            return self.extract(source, indices);
        };
        let ty = source.ty().describe().with_lanes(Lanes::Fixed(lanes));
        (0..lanes).fold(self.ty(ty).poison(), |result, lane| {
            let lane = self.splat(Type::int(64), lane.into());
            self.insert(result, self.extract(source, self.extract(indices, lane)), lane)
        })
    }

    pub fn freeze(&self, value: Value) -> Value<'ir> {
        // SAFETY: the operand is live.
        Value::new(unsafe { LLVMBuildFreeze(self.raw, value.raw, UNNAMED) })
    }

    pub fn phi(&self, ty: Ty) -> Instruction<'ir> {
        // SAFETY: the type is live. A phi is never folded.
        Instruction(Value::new(unsafe { LLVMBuildPhi(self.raw, ty.raw, UNNAMED) }))
    }

    pub fn load(&self, ty: Ty, pointer: Value, alignment: u32) -> Value<'ir> {
        // SAFETY: the operand is a live pointer. A load is never folded.
        unsafe {
            let load = LLVMBuildLoad2(self.raw, ty.raw, pointer.raw, UNNAMED);
            LLVMSetAlignment(load, alignment);
            Value::new(load)
        }
    }

    pub fn store(&self, value: Value, pointer: Value, alignment: u32) -> Value<'ir> {
        // SAFETY: the operands are live, and the second is a pointer.
        unsafe {
            let store = LLVMBuildStore(self.raw, value.raw, pointer.raw);
            LLVMSetAlignment(store, alignment);
            Value::new(store)
        }
    }

    /// Calls `llvm.NAME`, an intrinsic that is overloaded on the type of its first argument.
    pub fn intrinsic(&self, name: &str, args: &[Value]) -> Value<'ir> {
        self.overloaded(name, &mut [args[0].ty().raw], args)
    }

    /// The same for one that is overloaded on its `result` too.
    pub fn intrinsic_to(&self, result: Type, name: &str, args: &[Value]) -> Value<'ir> {
        self.overloaded(name, &mut [self.ty(result).raw, args[0].ty().raw], args)
    }

    fn overloaded(&self, name: &str, types: &mut [LLVMTypeRef], args: &[Value]) -> Value<'ir> {
        let name = format!("llvm.{name}");
        let mut args: Vec<_> = args.iter().map(|arg| arg.raw).collect();
        // SAFETY: the intrinsic exists and takes these types; each list has the length given.
        unsafe {
            let id = LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len());
            assert!(id != 0);
            let callee =
                LLVMGetIntrinsicDeclaration(self.module, id, types.as_mut_ptr(), types.len());
            let signature = LLVMGlobalGetValueType(callee);
            Value::new(LLVMBuildCall2(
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
    pub fn clone_of(&self, original: Instruction) -> Instruction<'ir> {
        // SAFETY: the original is live, and its clone is in no block yet.
        unsafe {
            let clone = LLVMInstructionClone(original.raw);
            LLVMInsertIntoBuilder(self.raw, clone);
            Instruction(Value::new(clone))
        }
    }

    pub fn volatile_load(&self, ty: Ty, pointer: Value) -> Value<'ir> {
        // SAFETY: the operand is a live pointer. A load is never folded.
        unsafe {
            let load = LLVMBuildLoad2(self.raw, ty.raw, pointer.raw, UNNAMED);
            LLVMSetVolatile(load, 1);
            Value::new(load)
        }
    }

    pub fn volatile_store(&self, value: Value, pointer: Value) {
        // SAFETY: the operands are live, and the second is a pointer.
        unsafe { LLVMSetVolatile(LLVMBuildStore(self.raw, value.raw, pointer.raw), 1) }
    }

    pub fn ret(&self) {
        // SAFETY: the builder is live.
        unsafe { LLVMBuildRetVoid(self.raw) };
    }

    pub fn jump(&self, target: BasicBlock) {
        // SAFETY: the block is live.
        unsafe { LLVMBuildBr(self.raw, target.raw) };
    }

    /// Goes to `cases[value - 1]`, or to `default` if there is no such case.
    pub fn switch(&self, value: Value, default: BasicBlock, cases: &[BasicBlock]) {
        // SAFETY: the blocks are live, and the cases are distinct constants of the value's type.
        unsafe {
            let switch = LLVMBuildSwitch(self.raw, value.raw, default.raw, cases.len() as u32);
            for (case, target) in (1..).zip(cases) {
                LLVMAddCase(switch, self.splat(value.ty().describe(), case).raw, target.raw);
            }
        }
    }
}
