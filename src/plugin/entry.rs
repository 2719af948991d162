//! What the host and the shim call. No panic gets past these functions.

use super::panic::contain_panic;
use super::pass::{Pass, Placement};
use crate::llvm::{Host, PluginInfo, Text, fail};
use libc::{c_int, c_void};
use llvm_sys::prelude::LLVMValueRef;
use std::sync::Mutex;

/// The entry point. It is defined here because a cdylib exports only Rust's symbols.
#[unsafe(no_mangle)]
pub extern "C" fn llvmGetPassPluginInfo() -> PluginInfo {
    PluginInfo::new()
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
            Pass::new(placement, &place.command_line.to_text(), &place.parameters.to_text())?;
        Ok(pass.map(Box::new))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn polarity_run(
    pass: &mut Pass,
    function: LLVMValueRef,
    analyses: *mut c_void,
) -> bool {
    // SAFETY: the shim passes on what the pass manager gave it, and the host ends with this call.
    let mut host = unsafe { Host::new(function, analyses) };
    guard(|| Ok(pass.run(&mut host)))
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
        // Each of a link's threads meets the same error. The first reports it, and ends the rest.
        static FIRST: Mutex<()> = Mutex::new(());
        let _held = FIRST.lock();
        fail(&message)
    })
}
