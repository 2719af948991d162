//! What the host and the shim call. No panic gets past these functions.

use super::Host;
use super::shim::{self, Text};
use crate::panic::contain_panic;
use crate::pass::{Pass, Placement};
use llvm_sys::prelude::LLVMValueRef;
use std::ffi::{c_int, c_void};

/// `llvm::PassPluginLibraryInfo`, which gained a fifth word in LLVM 22.
#[repr(C)]
pub struct PluginInfo(
    [usize; if matches!(env!("LLVM_MAJOR").as_bytes(), b"19" | b"20" | b"21") { 4 } else { 5 }],
);

/// The entry point. It is defined here because a cdylib exports only Rust's symbols.
#[unsafe(no_mangle)]
pub extern "C" fn llvmGetPassPluginInfo() -> PluginInfo {
    let mut info = PluginInfo(Default::default());
    let version = concat!(env!("CARGO_PKG_VERSION"), "\0");
    // SAFETY: `info` has the struct's size and alignment, and the version is a static C string.
    unsafe { shim::polarityDescribePlugin((&raw mut info).cast(), version.as_ptr().cast()) };
    info
}

#[repr(C)]
struct Place<'a> {
    command_line: Text<'a>,
    parameters: Text<'a>,
    level: c_int,
    is_pre_link: bool,
}

#[unsafe(no_mangle)]
extern "C" fn polarity_create(place: &Place) -> Option<Box<Pass>> {
    guard(|| {
        let placement = match u8::try_from(place.level) {
            Err(_) => Placement::ByName,
            Ok(_) if place.is_pre_link => Placement::BeforeLink,
            Ok(level) => Placement::BeforeCodeGen { level },
        };
        let pass =
            Pass::new(placement, &place.command_line.to_owned(), &place.parameters.to_owned())?;
        Ok(pass.map(Box::new))
    })
}

#[unsafe(no_mangle)]
extern "C" fn polarity_run(pass: &mut Pass, function: LLVMValueRef, analyses: *mut c_void) -> bool {
    guard(|| Ok(pass.run(&Host(shim::Host { function, analyses }))))
}

#[unsafe(no_mangle)]
extern "C" fn polarity_destroy(pass: Box<Pass>) {
    guard(|| pass.finish());
}

/// Turns an error or a panic into an ordinary fatal error of the host.
fn guard<T>(work: impl FnOnce() -> Result<T, String>) -> T {
    let internal = |panic| {
        Err(format!("internal error: {panic}; POLARITY_OPTIONS=rules=none turns the pass off"))
    };
    contain_panic(work).unwrap_or_else(internal).unwrap_or_else(|message| {
        // SAFETY: the message outlives the call, which does not return.
        unsafe { shim::polarityFail(Text::new(&format!("polarity: {message}"))) }
    })
}
