//! What belongs to the host's process rather than to one function.

use super::VERSION;
use super::shim::{self, Text};

/// `llvm::PassPluginLibraryInfo`, which gained a fifth word in LLVM 22.
#[repr(C)]
pub struct PluginInfo([usize; if VERSION < 22 { 4 } else { 5 }]);

impl PluginInfo {
    pub fn new() -> Self {
        let mut info = Self(Default::default());
        let version = concat!(env!("CARGO_PKG_VERSION"), "\0");
        // SAFETY: `info` has the struct's size and alignment, and the version is a static C string.
        unsafe { shim::polarityDescribePlugin((&raw mut info).cast(), version.as_ptr().cast()) };
        info
    }
}

/// Writes a warning to standard error.
pub fn warn(message: &str) {
    // SAFETY: the message outlives the call.
    unsafe { shim::polarityWarn(Text::new(&format!("polarity: {message}"))) }
}

/// Writes an error to standard error, and ends the compile.
pub fn fail(message: &str) -> ! {
    // SAFETY: the message outlives the call.
    unsafe { shim::polarityFail(Text::new(&format!("polarity: {message}"))) }
}

/// Runs `work` as a phase that `-ftime-trace` shows under `name`.
pub fn timed<T>(name: &str, work: impl FnOnce() -> T) -> T {
    struct End;
    impl Drop for End {
        fn drop(&mut self) {
            // SAFETY: it ends the phase that was begun below, even if `work` panics.
            unsafe { shim::polarityEndPhase() }
        }
    }
    // SAFETY: LLVM copies the name.
    unsafe { shim::polarityBeginPhase(Text::new(name)) };
    let _end = End;
    work()
}
