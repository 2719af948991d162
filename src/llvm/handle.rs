//! Handles to LLVM's objects. One is only made after a check of what it points to, or by a call
//! that promises it.

use libc::{c_char, c_void};
use llvm_sys::LLVMCallConv;
use llvm_sys::prelude::*;
use std::marker::PhantomData;
use std::ops::Deref;

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident($raw:ty);)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $name<'ir> {
            pub(super) raw: $raw,
            owner: PhantomData<&'ir ()>,
        }

        impl $name<'_> {
            pub(super) fn new(raw: $raw) -> Self {
                Self { raw, owner: PhantomData }
            }

            #[allow(dead_code, reason = "not every kind of handle can be missing")]
            pub(super) fn or_none(raw: $raw) -> Option<Self> {
                (!raw.is_null()).then(|| Self::new(raw))
            }
        }
    )*};
}

handles! {
    Ty(LLVMTypeRef);
    Value(LLVMValueRef);
    BasicBlock(LLVMBasicBlockRef);
    /// An attribute of a function, its result or a parameter.
    Attribute(LLVMAttributeRef);
    /// One operand slot of an instruction.
    Use(LLVMUseRef);
    /// A loop of LoopInfo's.
    Loop(*mut c_void);
    /// An expression of ScalarEvolution's.
    Scev(*mut c_void);
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Instruction<'ir>(pub(super) Value<'ir>);

#[derive(Clone, Copy, PartialEq)]
pub struct Function<'ir>(pub(super) Value<'ir>);

impl Instruction<'_> {
    pub(super) fn or_none(raw: LLVMValueRef) -> Option<Self> {
        Value::or_none(raw).map(Self)
    }
}

impl<'ir> Deref for Instruction<'ir> {
    type Target = Value<'ir>;

    fn deref(&self) -> &Value<'ir> {
        &self.0
    }
}

impl<'ir> Deref for Function<'ir> {
    type Target = Value<'ir>;

    fn deref(&self) -> &Value<'ir> {
        &self.0
    }
}

pub(super) fn non_null<T>(pointer: *mut T) -> Option<*mut T> {
    (!pointer.is_null()).then_some(pointer)
}

/// Whether every target has this calling convention.
pub(super) fn is_ordinary(convention: u32) -> bool {
    convention == LLVMCallConv::LLVMCCallConv as u32
        || convention == LLVMCallConv::LLVMFastCallConv as u32
}

/// Reads a string from a C function that gives its length through a pointer.
///
/// # Safety
/// `get` must return that many readable bytes.
pub(super) unsafe fn string<N: Default + TryInto<usize>>(
    get: impl FnOnce(&mut N) -> *const c_char,
) -> String {
    let mut length = N::default();
    let data = get(&mut length);
    let Ok(length @ 1..) = length.try_into() else {
        return String::new();
    };
    // SAFETY: as the caller promises.
    let bytes = unsafe { std::slice::from_raw_parts(data.cast(), length) };
    String::from_utf8_lossy(bytes).into_owned()
}
