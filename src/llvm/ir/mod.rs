//! Handles to LLVM IR.
//!
//! A handle's type says what it points to, and is only made after a check or by a call that
//! promises it. Handles are made during one run of the pass and do not outlive it. The only things
//! destroyed meanwhile are dead instructions, as the emitter's last step, and a [`Module`], with
//! the replica that holds its handles. That is what "live" means in the safety comments.

mod function;
mod instruction;
mod module;
mod value;

pub use function::{Attribute, FUNCTION_INDEX};
pub use llvm_sys::LLVMOpcode as Opcode;
pub use value::Shape;

use llvm_sys::LLVMCallConv;
use llvm_sys::prelude::*;
use std::ffi::c_char;
use std::ops::Deref;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Ty(pub(super) LLVMTypeRef);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value(pub(super) LLVMValueRef);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Instruction(pub(super) Value);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct BasicBlock(pub(super) LLVMBasicBlockRef);

#[derive(Clone, Copy)]
pub struct Function(pub(super) Value);

/// One operand slot of an instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Use(LLVMUseRef);

/// A module of our own, in the host's context.
pub struct Module(LLVMModuleRef);

impl Deref for Instruction {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}

impl Deref for Function {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}

fn non_null<T>(pointer: *mut T) -> Option<*mut T> {
    (!pointer.is_null()).then_some(pointer)
}

/// Whether every target has this calling convention.
fn is_ordinary(convention: u32) -> bool {
    convention == LLVMCallConv::LLVMCCallConv as u32
        || convention == LLVMCallConv::LLVMFastCallConv as u32
}

fn instruction(raw: LLVMValueRef) -> Option<Instruction> {
    non_null(raw).map(|raw| Instruction(Value(raw)))
}

/// Reads a string from a C function that gives its length through a pointer.
///
/// # Safety
/// `get` must return that many readable bytes.
unsafe fn string<N: Default + TryInto<usize>>(get: impl FnOnce(&mut N) -> *const c_char) -> String {
    let mut length = N::default();
    let data = get(&mut length);
    let Ok(length @ 1..) = length.try_into() else {
        return String::new();
    };
    // SAFETY: as the caller promises.
    let bytes = unsafe { std::slice::from_raw_parts(data.cast(), length) };
    String::from_utf8_lossy(bytes).into_owned()
}
