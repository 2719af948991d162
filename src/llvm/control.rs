//! The part of the builder that new loops need: branches, addresses and arithmetic by name.

use super::builder::UNNAMED;
use super::{Attribute, BasicBlock, Builder, FUNCTION_INDEX, Instruction, Opcode, Ty, Value};
use crate::region::Type;
use llvm_sys::core::*;
use llvm_sys::debuginfo::LLVMInstructionGetDebugLoc;

impl<'ir> Builder<'ir> {
    pub fn current_block(&self) -> BasicBlock<'ir> {
        // SAFETY: the builder is live.
        BasicBlock::or_none(unsafe { LLVMGetInsertBlock(self.raw) }).expect("it has been placed")
    }

    /// Gives what is built from now on the source location of `model`.
    pub fn locate_at(&self, model: Instruction) {
        // SAFETY: both are live; a null location means none.
        unsafe { LLVMSetCurrentDebugLocation2(self.raw, LLVMInstructionGetDebugLoc(model.raw)) }
    }

    /// `weights` are those of the two targets.
    pub fn branch(&self, condition: Value, [yes, no]: [BasicBlock; 2], weights: [u32; 2]) {
        // SAFETY: all are live. A branch is never folded.
        let branch = unsafe { LLVMBuildCondBr(self.raw, condition.raw, yes.raw, no.raw) };
        self.weigh(Instruction(Value::new(branch)), weights);
    }

    /// Gives the two targets of a conditional branch these weights.
    pub fn weigh(&self, branch: Instruction, weights: [u32; 2]) {
        let (name, kind) = ("branch_weights", "prof");
        let [a, b] = weights.map(|weight| self.splat(Type::int(32), weight.into()));
        // SAFETY: all are live, and each string and list has the length given.
        unsafe {
            let name = LLVMMDStringInContext2(self.context, name.as_ptr().cast(), name.len());
            let mut parts = [name, LLVMValueAsMetadata(a.raw), LLVMValueAsMetadata(b.raw)];
            let node = LLVMMDNodeInContext2(self.context, parts.as_mut_ptr(), parts.len());
            let kind =
                LLVMGetMDKindIDInContext(self.context, kind.as_ptr().cast(), kind.len() as u32);
            LLVMSetMetadata(branch.raw, kind, LLVMMetadataAsValue(self.context, node));
        }
    }

    pub fn pointer_ty(&self) -> Ty<'ir> {
        // SAFETY: the context is live.
        Ty::new(unsafe { LLVMPointerTypeInContext(self.context, 0) })
    }

    pub fn add_nuw(&self, a: Value, b: Value) -> Value<'ir> {
        // SAFETY: the operands are live, and of one type.
        Value::new(unsafe { LLVMBuildNUWAdd(self.raw, a.raw, b.raw, UNNAMED) })
    }

    /// `pointer + bytes`, with no promise to stay in bounds.
    pub fn offset(&self, pointer: Value, mut bytes: Value) -> Value<'ir> {
        let byte = self.ty(Type::int(8));
        // SAFETY: the operands are a live pointer and one live integer.
        Value::new(unsafe {
            LLVMBuildGEP2(self.raw, byte.raw, pointer.raw, &mut bytes.raw, 1, UNNAMED)
        })
    }

    pub fn int_to_pointer(&self, address: Value) -> Value<'ir> {
        // SAFETY: the operand is a live integer.
        Value::new(unsafe {
            LLVMBuildIntToPtr(self.raw, address.raw, self.pointer_ty().raw, UNNAMED)
        })
    }

    /// A pointer, or an integer as wide, through an empty `asm`. No optimiser can tell what the result
    /// is, or what object it points into.
    pub fn conceal(&self, mut pointer: Value) -> Value<'ir> {
        let (constraints, mut ty) = ("=r,0", pointer.ty().raw);
        // SAFETY: the operand is live, the constraints suit the signature, and each
        // string and list has the length given.
        let call = unsafe {
            let signature = LLVMFunctionType(ty, &mut ty, 1, 0);
            let text = constraints.as_ptr().cast();
            let dialect = llvm_sys::LLVMInlineAsmDialect::LLVMInlineAsmDialectATT;
            let asm =
                LLVMGetInlineAsm(signature, UNNAMED, 0, text, constraints.len(), 0, 0, dialect, 0);
            LLVMBuildCall2(self.raw, signature, asm, &mut pointer.raw, 1, UNNAMED)
        };
        // A `memory` of zero is `memory(none)`.
        for name in ["memory", "nounwind", "willreturn"] {
            // SAFETY: it is a call, and the attribute is of its context.
            unsafe { LLVMAddCallSiteAttribute(call, FUNCTION_INDEX, self.attribute(name, 0).raw) }
        }
        Value::new(call)
    }

    /// The built-in attribute `name`. Most take no `value`.
    pub fn attribute(&self, name: &str, value: u64) -> Attribute<'ir> {
        // SAFETY: the context is live, and the name has the length given.
        unsafe {
            let kind = LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len());
            assert!(kind != 0);
            Attribute::new(LLVMCreateEnumAttribute(self.context, kind, value))
        }
    }

    /// The cast, floating-point operation or one-operand intrinsic that LLVM calls `name`.
    pub fn by_name(&self, name: &str, args: &[Value], ty: Type) -> Value<'ir> {
        // SAFETY: the operands are live, and suit the operation and the type.
        let cast = |opcode| unsafe {
            LLVMBuildCast(self.raw, opcode, args[0].raw, self.ty(ty).raw, UNNAMED)
        };
        // SAFETY: as above.
        let binary =
            |opcode| unsafe { LLVMBuildBinOp(self.raw, opcode, args[0].raw, args[1].raw, UNNAMED) };
        Value::new(match name {
            "bitcast" => cast(Opcode::LLVMBitCast),
            "ptrtoint" => cast(Opcode::LLVMPtrToInt),
            "fpext" => cast(Opcode::LLVMFPExt),
            "sitofp" => cast(Opcode::LLVMSIToFP),
            "uitofp" => cast(Opcode::LLVMUIToFP),
            "fadd" => binary(Opcode::LLVMFAdd),
            "fsub" => binary(Opcode::LLVMFSub),
            "fmul" => binary(Opcode::LLVMFMul),
            // SAFETY: as above.
            "fneg" => unsafe { LLVMBuildFNeg(self.raw, args[0].raw, UNNAMED) },
            "freeze" => self.freeze(args[0]).raw,
            "abs" => self.intrinsic(name, &[args[0], self.splat(Type::int(1), 0)]).raw,
            _ => self.intrinsic(name, args).raw,
        })
    }
}
