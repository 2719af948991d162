//! Scratch modules.

use super::{Function, Module, Ty, Value, is_ordinary};
use crate::llvm::shim::{self, Sink, Text};
use llvm_sys::core::*;

impl Module {
    /// An empty module for the same target as `like`, with those of its module flags named.
    pub fn beside(like: Function, flags: &[&str]) -> Self {
        let from = like.module();
        // SAFETY: `from` is live, and the new module is in its context.
        unsafe {
            let module =
                LLVMModuleCreateWithNameInContext(c"".as_ptr(), LLVMGetModuleContext(from));
            LLVMSetTarget(module, LLVMGetTarget(from));
            LLVMSetDataLayout(module, LLVMGetDataLayoutStr(from));
            for flag in flags {
                shim::polarityCopyModuleFlag(from, module, Text::new(flag));
            }
            Self(module)
        }
    }

    /// Adds a function with the type, personality and, if it is ordinary, convention of `like`.
    pub fn add_function_like(&self, like: Function) -> Function {
        // SAFETY: `like` is a function in this module's context, and its personality is a constant.
        unsafe {
            let function = LLVMAddFunction(
                self.0,
                c"polarity.probe".as_ptr(),
                LLVMGlobalGetValueType(like.0.0),
            );
            if let Some(convention) =
                Some(LLVMGetFunctionCallConv(like.0.0)).filter(|&c| is_ordinary(c))
            {
                LLVMSetFunctionCallConv(function, convention);
            }
            if LLVMHasPersonalityFn(like.0.0) != 0 {
                LLVMSetPersonalityFn(
                    function,
                    self.import(Value(LLVMGetPersonalityFn(like.0.0))).0,
                );
            }
            Function(Value(function))
        }
    }

    /// Adds a function that returns nothing.
    pub fn add_procedure(&self, parameters: impl Iterator<Item = Ty>) -> Function {
        let mut types: Vec<_> = parameters.map(|ty| ty.0).collect();
        // SAFETY: the types are of this module's context, and the list has the length given.
        unsafe {
            let void = LLVMVoidTypeInContext(LLVMGetModuleContext(self.0));
            let signature = LLVMFunctionType(void, types.as_mut_ptr(), types.len() as u32, 0);
            Function(Value(LLVMAddFunction(self.0, c"polarity.probe".as_ptr(), signature)))
        }
    }

    /// `constant`, with the globals in it declared in this module.
    pub fn import(&self, constant: Value) -> Value {
        assert!(constant.is_constant());
        // SAFETY: it is a constant of this module's context.
        Value(unsafe { shim::polarityImport(self.0, constant.0) })
    }

    pub fn to_bitcode(&self) -> Vec<u8> {
        let mut bitcode = Vec::new();
        // SAFETY: the module is live, and the bytes are copied before the sink returns.
        unsafe {
            shim::polarityWriteBitcode(
                self.0,
                Sink::new(&mut |text: Text| bitcode.extend(text.bytes())),
            )
        };
        bitcode
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: we own the module, and nothing outside it refers into it.
        unsafe { LLVMDisposeModule(self.0) }
    }
}
