//! Registers the plugin with each `PassBuilder` that rustc makes.
//!
//! rustc's own way is `-Zllvm-plugins`. A stable compiler takes that only under `RUSTC_BOOTSTRAP`, which
//! changes the language that it compiles: `cfg(target_feature)`, for one, gains the unstable features.
//! So the wrapper has the dynamic loader put this library first, and it stands in for the method that
//! rustc calls where it would have loaded its plugins.

#![allow(unsafe_code, reason = "all of it is the boundary with LLVM and the loader")]

use libc::{RTLD_NEXT, RTLD_NOW, c_char, c_void, dlerror, dlopen, dlsym};
use std::ffi::CStr;
use std::mem::{MaybeUninit, transmute};
use std::sync::OnceLock;
use std::{env, process};

/// `llvm::PassBuilder::registerModuleAnalyses(ModuleAnalysisManager &)`.
macro_rules! method {
    () => {
        "_ZN4llvm11PassBuilder22registerModuleAnalysesERNS_15AnalysisManagerINS_6ModuleEJEEE"
    };
}

type Method = unsafe extern "C" fn(builder: *mut c_void, manager: *mut c_void);
type Register = unsafe extern "C" fn(builder: *mut c_void);

/// `llvm::PassPluginLibraryInfo`. Before LLVM 22 it ends a field sooner.
#[repr(C)]
struct PluginInfo {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: Register,
    before_code_generation: MaybeUninit<*const c_void>,
}

static HOOKS: OnceLock<(Register, Method)> = OnceLock::new();

#[used]
#[unsafe(link_section = ".init_array")]
static AT_START: extern "C" fn() = start;

/// Does nothing in the processes on the way to rustc, such as rustup's, as those have no LLVM.
extern "C" fn start() {
    // SAFETY: the name ends in a NUL, and the symbol is that method or null.
    let Some(method): Option<Method> =
        (unsafe { transmute(dlsym(RTLD_NEXT, concat!(method!(), "\0").as_ptr().cast())) })
    else {
        return;
    };
    leave_environment();
    HOOKS.get_or_init(|| (load_plugin().register, method));
}

/// Neither `env!` nor the linker is to see this library.
fn leave_environment() {
    let list = env::var("LD_PRELOAD").unwrap_or_default();
    let others = Vec::from_iter(
        list.split(':').filter(|library| !library.contains(env!("CARGO_CRATE_NAME"))),
    );
    // SAFETY: no other thread has started.
    unsafe {
        match others.is_empty() {
            true => env::remove_var("LD_PRELOAD"),
            false => env::set_var("LD_PRELOAD", others.join(":")),
        }
    }
}

fn load_plugin() -> PluginInfo {
    // SAFETY: the names end in a NUL, `dlerror` follows a failure, and the entry point has this type.
    unsafe {
        let plugin = dlopen(c"libpolarity.so".as_ptr(), RTLD_NOW);
        let entry = if plugin.is_null() {
            plugin
        } else {
            dlsym(plugin, c"llvmGetPassPluginInfo".as_ptr())
        };
        if entry.is_null() {
            eprintln!("polarity: error: {}", CStr::from_ptr(dlerror()).to_string_lossy());
            process::exit(1);
        }
        transmute::<*mut c_void, extern "C" fn() -> PluginInfo>(entry)()
    }
}

/// # Safety
///
/// As for LLVM's method.
#[unsafe(export_name = method!())]
unsafe extern "C" fn register_module_analyses(builder: *mut c_void, manager: *mut c_void) {
    let Some((register, method)) = HOOKS.get() else { process::abort() };
    // SAFETY: both take the builder that the caller has given.
    unsafe {
        register(builder);
        method(builder, manager);
    }
}
