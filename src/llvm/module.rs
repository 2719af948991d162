//! A module of our own, with one function, in the host's context.

use super::handle::is_ordinary;
use super::shim::{self, Sink, Text};
use super::{Body, Function, Ty, Value};
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use std::marker::PhantomData;

pub struct Scratch<'host> {
    pub body: Body,
    module: LLVMModuleRef,
    context: PhantomData<&'host ()>,
}

impl<'host> Scratch<'host> {
    /// An empty function of type `signature`, in a module for the same target as `original`'s, with
    /// those of its module flags that are named.
    fn new(original: Function<'host>, flags: &[&str], signature: LLVMTypeRef) -> Self {
        let from = original.module();
        // SAFETY: `from` is live, the new module is in its context, and we own the new function.
        unsafe {
            let module =
                LLVMModuleCreateWithNameInContext(c"".as_ptr(), LLVMGetModuleContext(from));
            LLVMSetTarget(module, LLVMGetTarget(from));
            LLVMSetDataLayout(module, LLVMGetDataLayoutStr(from));
            for flag in flags {
                shim::polarityCopyModuleFlag(from, module, Text::new(flag));
            }
            let body = Body::new(LLVMAddFunction(module, c"polarity.probe".as_ptr(), signature));
            Self { body, module, context: PhantomData }
        }
    }

    /// The function has the type, personality and, if it is ordinary, convention of `original`.
    pub fn like(original: Function<'host>, flags: &[&str]) -> Self {
        // SAFETY: both are functions in one context, and a personality is a constant.
        unsafe {
            let scratch = Self::new(original, flags, LLVMGlobalGetValueType(original.raw));
            let function = scratch.function().raw;
            if is_ordinary(LLVMGetFunctionCallConv(original.raw)) {
                LLVMSetFunctionCallConv(function, LLVMGetFunctionCallConv(original.raw));
            }
            if LLVMHasPersonalityFn(original.raw) != 0 {
                let personality = Value::new(LLVMGetPersonalityFn(original.raw));
                LLVMSetPersonalityFn(function, scratch.import(personality).raw);
            }
            scratch
        }
    }

    /// The function takes `parameters` and returns nothing.
    pub fn procedure(original: Function<'host>, flags: &[&str], parameters: &[Ty]) -> Self {
        let mut types: Vec<_> = parameters.iter().map(|ty| ty.raw).collect();
        // SAFETY: the types are of the module's context, and the list has the length given.
        let signature = unsafe {
            let void = LLVMVoidTypeInContext(LLVMGetModuleContext(original.module()));
            LLVMFunctionType(void, types.as_mut_ptr(), types.len() as u32, 0)
        };
        Self::new(original, flags, signature)
    }

    pub fn function(&self) -> Function<'_> {
        self.body.function()
    }

    /// `constant`, with the globals in it declared in this module.
    pub fn import(&self, constant: Value) -> Value<'_> {
        assert!(constant.is_constant());
        // SAFETY: it is a constant of this module's context.
        Value::new(unsafe { shim::polarityImport(self.module, constant.raw) })
    }

    pub fn to_bitcode(&self) -> Vec<u8> {
        let mut bitcode = Vec::new();
        let mut keep = |text: Text| bitcode.extend(text.items());
        // SAFETY: the module is live, and the bytes are copied before the sink returns.
        unsafe { shim::polarityWriteBitcode(self.module, Sink::new(&mut keep)) };
        bitcode
    }
}

impl Drop for Scratch<'_> {
    fn drop(&mut self) {
        // SAFETY: we own the module, and nothing outside it refers into it.
        unsafe { LLVMDisposeModule(self.module) }
    }
}
