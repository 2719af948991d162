//! Functions and their attributes.

use super::handle::{non_null, string};
use super::shim;
use super::{Attribute, BasicBlock, Function, Instruction, Ty, TyKind, Value};
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::target::{
    LLVMByteOrder, LLVMByteOrdering, LLVMGetModuleDataLayout, LLVMPointerSize, LLVMStoreSizeOfType,
};
use std::ffi::CStr;
use std::iter::successors;
use std::ptr::null_mut;

/// The bytes that a GEP adds to its base.
pub struct Offsets<'ir> {
    pub constant: i64,
    /// Each index, with the bytes that it counts in.
    pub scaled: Vec<(Value<'ir>, i64)>,
}

/// Where a function's own attributes are; its result's are at 0, and its parameters' follow.
pub const FUNCTION_INDEX: u32 = llvm_sys::LLVMAttributeFunctionIndex;

impl Attribute<'_> {
    /// The key and value of a string attribute.
    pub fn as_pair(self) -> Option<(String, String)> {
        // SAFETY: it is live, and only a string attribute is asked for its strings.
        unsafe {
            (LLVMIsStringAttribute(self.raw) != 0).then(|| {
                let key = string(|length| LLVMGetStringAttributeKind(self.raw, length));
                (key, string(|length| LLVMGetStringAttributeValue(self.raw, length)))
            })
        }
    }

    /// The kind and value of a built-in attribute that has a number or nothing.
    pub fn as_number(self) -> Option<(u32, u64)> {
        // SAFETY: it is live, and only such an attribute is asked for its numbers.
        unsafe {
            (LLVMIsEnumAttribute(self.raw) != 0)
                .then(|| (LLVMGetEnumAttributeKind(self.raw), LLVMGetEnumAttributeValue(self.raw)))
        }
    }

    pub fn is_among(self, names: &[&str]) -> bool {
        names.iter().any(|name| self.is(name))
    }

    /// Whether it is the built-in attribute `name`.
    pub fn is(self, name: &str) -> bool {
        // SAFETY: it is live, and a string attribute is not asked for a number.
        unsafe {
            LLVMIsStringAttribute(self.raw) == 0
                && LLVMGetEnumAttributeKind(self.raw)
                    == LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len())
        }
    }
}

impl<'ir> Function<'ir> {
    pub(super) fn module(self) -> LLVMModuleRef {
        // SAFETY: it is live.
        unsafe { LLVMGetGlobalParent(self.raw) }
    }

    pub fn module_name(self) -> String {
        // SAFETY: the module is live, and owns the name that it returns.
        unsafe { string(|length| LLVMGetModuleIdentifier(self.module(), length)) }
    }

    pub fn triple(self) -> String {
        // SAFETY: the module is live, and owns the C string that it returns.
        unsafe { CStr::from_ptr(LLVMGetTarget(self.module())) }.to_string_lossy().into_owned()
    }

    /// LLVM's own name for the architecture in the triple, which has one for many spellings.
    pub fn architecture(self) -> &'static str {
        // SAFETY: the module is live, and the name is static.
        unsafe { shim::polarityArchitecture(self.module()) }.as_str()
    }

    /// The value of a module flag; empty if it is not a string.
    pub fn module_flag(self, key: &str) -> Option<String> {
        // SAFETY: the module is live, the key has the length given, and only a string is read.
        unsafe {
            let flag = non_null(LLVMGetModuleFlag(self.module(), key.as_ptr().cast(), key.len()))?;
            let value = LLVMMetadataAsValue(LLVMGetModuleContext(self.module()), flag);
            Some(string(|length| LLVMGetMDString(value, length)))
        }
    }

    /// LLVM's own name for the operating system in the triple, without a version.
    pub fn operating_system(self) -> &'static str {
        // SAFETY: the module is live, and the name is static.
        unsafe { shim::polarityOperatingSystem(self.module()) }.as_str()
    }

    pub fn has_kernel_code_model(self) -> bool {
        // SAFETY: the module is live.
        unsafe { shim::polarityHasKernelCodeModel(self.module()) }
    }

    /// Whether its block frequencies come from a real profile.
    pub fn has_profile(self) -> bool {
        // SAFETY: it is a function.
        unsafe { shim::polarityHasProfile(self.raw) }
    }

    /// Whether `value` is a pointer from which so many `bytes` may be read anywhere in this function.
    pub fn is_dereferenceable(self, value: Value, bytes: i64) -> bool {
        // SAFETY: both are live, and only a pointer is passed on.
        unsafe {
            LLVMGetTypeKind(value.ty().raw) == llvm_sys::LLVMTypeKind::LLVMPointerTypeKind
                && shim::polarityIsDereferenceable(self.module(), value.raw, bytes as u64)
        }
    }

    pub fn pointer_bits(self) -> u32 {
        // SAFETY: the module is live, and always has a layout.
        8 * unsafe { LLVMPointerSize(LLVMGetModuleDataLayout(self.module())) }
    }

    /// The bytes that a store of `ty` writes. It must not be scalable.
    pub fn store_size(self, ty: Ty) -> i64 {
        assert!(!ty.describe().is_scalable());
        // SAFETY: the module is live and always has a layout, and the type has a fixed size.
        unsafe { LLVMStoreSizeOfType(LLVMGetModuleDataLayout(self.module()), ty.raw) as i64 }
    }

    pub fn is_big_endian(self) -> bool {
        // SAFETY: the module is live, and always has a layout.
        unsafe {
            LLVMByteOrder(LLVMGetModuleDataLayout(self.module())) == LLVMByteOrdering::LLVMBigEndian
        }
    }

    /// The base and the number of bytes that `address` adds to it, if it is a constant GEP.
    pub fn constant_offset(self, address: Value) -> Option<(Value<'ir>, i64)> {
        let (base, offsets) = self.offsets(address)?;
        offsets.scaled.is_empty().then_some((base, offsets.constant))
    }

    /// The base and what `address` adds to it, if it is a scalar GEP.
    pub fn offsets(self, address: Value) -> Option<(Value<'ir>, Offsets<'ir>)> {
        let (mut constant, mut scaled) = (0, Vec::new());
        let mut keep = |term: shim::ScaledIndex| scaled.push((Value::new(term.index), term.scale));
        // SAFETY: both are live.
        let base = unsafe {
            shim::polarityOffsets(
                self.module(),
                address.raw,
                &mut constant,
                shim::Sink::new(&mut keep),
            )
        };
        Value::or_none(base).map(|base| (base, Offsets { constant, scaled }))
    }

    /// The integer at `offset` from the start of a constant, or 0 or 1 for a pointer that is null or not.
    pub fn load_from_constant(self, table: Value, offset: i64, ty: Ty) -> Option<i64> {
        assert!(matches!(ty.kind(), TyKind::Int(..=64) | TyKind::Pointer { .. }));
        let mut value = 0;
        // SAFETY: all are live, and the type fits the result.
        unsafe {
            shim::polarityLoadFromConstant(self.module(), table.raw, offset, ty.raw, &mut value)
        }
        .then_some(value)
    }

    pub fn parameters(self) -> impl Iterator<Item = Value<'ir>> {
        // SAFETY: it is a function, and has each of these parameters.
        unsafe {
            (0..LLVMCountParams(self.raw))
                .map(move |index| Value::new(LLVMGetParam(self.raw, index)))
        }
    }

    pub fn blocks(self) -> impl Iterator<Item = BasicBlock<'ir>> {
        // SAFETY: it is a function, and its blocks are live.
        unsafe {
            successors(non_null(LLVMGetFirstBasicBlock(self.raw)), |&block| {
                non_null(LLVMGetNextBasicBlock(block))
            })
            .map(BasicBlock::new)
        }
    }

    pub fn entry(self) -> BasicBlock<'ir> {
        self.blocks().next().expect("the function has a body")
    }

    pub fn instructions(self) -> impl Iterator<Item = Instruction<'ir>> {
        self.blocks().flat_map(BasicBlock::instructions)
    }

    pub fn append_block(self) -> BasicBlock<'ir> {
        // SAFETY: it is a function, in a live context.
        BasicBlock::new(unsafe {
            LLVMAppendBasicBlockInContext(
                LLVMGetModuleContext(self.module()),
                self.raw,
                c"".as_ptr(),
            )
        })
    }

    pub fn attributes(self, index: u32) -> impl Iterator<Item = Attribute<'ir>> {
        // SAFETY: it is a function; an index without attributes has a count of zero.
        let mut all =
            vec![null_mut(); unsafe { LLVMGetAttributeCountAtIndex(self.raw, index) } as usize];
        // SAFETY: there is room for them all.
        unsafe { LLVMGetAttributesAtIndex(self.raw, index, all.as_mut_ptr()) };
        all.into_iter().map(Attribute::new)
    }

    pub fn has_any_attribute(self, names: &[&str]) -> bool {
        self.attributes(FUNCTION_INDEX).any(|attribute| attribute.is_among(names))
    }

    pub fn is_optimized_for_size(self) -> bool {
        self.has_any_attribute(&["optsize", "minsize"])
    }

    /// The value of a string attribute; empty if it is absent.
    pub fn string_attribute(self, key: &str) -> String {
        let mut pairs = self.attributes(FUNCTION_INDEX).filter_map(Attribute::as_pair);
        pairs.find(|pair| pair.0 == key).unwrap_or_default().1
    }

    pub fn add_attribute(self, index: u32, attribute: Attribute) {
        // SAFETY: it is a function, and the attribute is of its context.
        unsafe { LLVMAddAttributeAtIndex(self.raw, index, attribute.raw) }
    }
}
