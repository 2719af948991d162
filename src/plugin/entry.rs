//! What the host and the shim call. No panic gets past these functions.

use super::pipeline::{Pipeline, Place};
use crate::diagnostics::contain_panic;
use crate::llvm::{Host, PluginInfo, Text, fail};
use libc::c_void;
use llvm_sys::prelude::LLVMValueRef;
use std::sync::Mutex;

/// The entry point. It is defined here because a cdylib exports only Rust's symbols.
#[unsafe(no_mangle)]
pub extern "C" fn llvmGetPassPluginInfo() -> PluginInfo {
    PluginInfo::new()
}

#[repr(C)]
struct Setting<'a> {
    /// The value of `-polarity-options`.
    command_line: Text<'a>,
    /// What stands between the brackets of `polarity<...>`.
    parameters: Text<'a>,
}

#[unsafe(no_mangle)]
extern "C" fn polarity_create(setting: &Setting) -> Box<Pipeline> {
    guard(|| {
        Pipeline::new(&setting.command_line.to_text(), &setting.parameters.to_text()).map(Box::new)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn polarity_run(
    pipeline: &mut Pipeline,
    place: &Place,
    function: LLVMValueRef,
    analyses: *mut c_void,
) -> bool {
    // SAFETY: the shim passes on what the pass manager gave it, and the host ends with this call.
    let mut host = unsafe { Host::new(function, analyses) };
    guard(|| Ok(pipeline.run(place, &mut host)))
}

#[unsafe(no_mangle)]
extern "C" fn polarity_destroy(pipeline: Box<Pipeline>) {
    guard(|| pipeline.finish());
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
