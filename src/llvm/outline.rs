//! Adds functions to the host's module, and calls them.

use super::builder::UNNAMED;
use super::{Builder, Function, Ty, Value};
use llvm_sys::core::*;
use llvm_sys::{LLVMCallConv, LLVMLinkage, LLVMUnnamedAddr};
use std::ffi::CString;

impl<'ir> Function<'ir> {
    /// The function called `name` in the same module.
    pub fn sibling(self, name: &str) -> Option<Self> {
        let name = CString::new(name).ok()?;
        // SAFETY: the module is live, and the name is a C string.
        Value::or_none(unsafe { LLVMGetNamedFunction(self.module(), name.as_ptr()) }).map(Self)
    }

    /// A new internal function in the same module, as yet without a body. It returns a struct. If it
    /// `preserves_most` registers, its callers need not save them.
    pub fn add_sibling(
        self,
        name: &str,
        parameters: &[Ty],
        results: &[Ty],
        preserves_most: bool,
    ) -> Self {
        let [mut parameters, mut results] =
            [parameters, results].map(|types| Vec::from_iter(types.iter().map(|ty| ty.raw)));
        let convention = if preserves_most {
            LLVMCallConv::LLVMPreserveMostCallConv
        } else {
            LLVMCallConv::LLVMCCallConv
        };
        // SAFETY: the types are of the module's context, and each list has the length given.
        let function = unsafe {
            let context = LLVMGetModuleContext(self.module());
            let result =
                LLVMStructTypeInContext(context, results.as_mut_ptr(), results.len() as u32, 0);
            let signature =
                LLVMFunctionType(result, parameters.as_mut_ptr(), parameters.len() as u32, 0);
            let function = LLVMAddFunction(self.module(), UNNAMED, signature);
            LLVMSetLinkage(function, LLVMLinkage::LLVMInternalLinkage);
            LLVMSetUnnamedAddress(function, LLVMUnnamedAddr::LLVMGlobalUnnamedAddr);
            LLVMSetFunctionCallConv(function, convention as u32);
            Self(Value::new(function))
        };
        function.set_name(name);
        function
    }

    /// Whether it has been put in a section of the user's choice.
    pub fn has_section(self) -> bool {
        // SAFETY: it is a global, and its section is null or a C string.
        unsafe { LLVMGetSection(self.raw).as_ref() }.is_some_and(|&first| first != 0)
    }
}

impl<'ir> Builder<'ir> {
    /// Calls what [`Function::add_sibling`] has made, and takes its results apart.
    pub fn call(&self, callee: Function, args: &[Value]) -> Vec<Value<'ir>> {
        assert!(callee.parameters().map(Value::ty).eq(args.iter().map(|arg| arg.ty())));
        let mut args = Vec::from_iter(args.iter().map(|arg| arg.raw));
        // SAFETY: the arguments suit the signature, whose result is a struct.
        unsafe {
            let signature = LLVMGlobalGetValueType(callee.raw);
            let call = LLVMBuildCall2(
                self.raw,
                signature,
                callee.raw,
                args.as_mut_ptr(),
                args.len() as u32,
                UNNAMED,
            );
            LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(callee.raw));
            let fields = 0..LLVMCountStructElementTypes(LLVMTypeOf(call));
            fields
                .map(|field| Value::new(LLVMBuildExtractValue(self.raw, call, field, UNNAMED)))
                .collect()
        }
    }

    /// Returns from such a function.
    pub fn return_all(&self, results: &[Value]) {
        let mut results = Vec::from_iter(results.iter().map(|result| result.raw));
        // SAFETY: the values are live, and the list has the length given.
        unsafe { LLVMBuildAggregateRet(self.raw, results.as_mut_ptr(), results.len() as u32) };
    }

    /// A pointer to a constant called `name`, which is made from `bytes` if the module lacks it.
    pub fn constant_table(&self, name: &str, bytes: impl FnOnce() -> Vec<u8>) -> Value<'ir> {
        let name = CString::new(name).expect("the name has no NUL");
        // SAFETY: the module is live, the name is a C string, and the bytes have the length given.
        Value::new(unsafe {
            let known = LLVMGetNamedGlobal(self.module, name.as_ptr());
            if !known.is_null() {
                return Value::new(known);
            }
            let bytes = bytes();
            let contents =
                LLVMConstStringInContext2(self.context, bytes.as_ptr().cast(), bytes.len(), 1);
            let table = LLVMAddGlobal(self.module, LLVMTypeOf(contents), name.as_ptr());
            LLVMSetInitializer(table, contents);
            LLVMSetGlobalConstant(table, 1);
            LLVMSetLinkage(table, LLVMLinkage::LLVMPrivateLinkage);
            LLVMSetUnnamedAddress(table, LLVMUnnamedAddr::LLVMGlobalUnnamedAddr);
            LLVMSetAlignment(table, 16);
            table
        })
    }
}
