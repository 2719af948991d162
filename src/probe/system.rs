//! What a target's system promises, which no cost can tell: how finely memory is protected, and which
//! calling conventions it has.

use crate::llvm::Function;

/// The systems whose programs get their memory in pages of at least 4 KiB. Firmware, real-time
/// systems and WebAssembly, whose page may be a single byte, promise no such thing.
const PAGED_SYSTEMS: &[&str] = &[
    "aix",
    "darwin",
    "dragonfly",
    "freebsd",
    "fuchsia",
    "haiku",
    "hurd",
    "ios",
    "linux",
    "macosx",
    "netbsd",
    "openbsd",
    "solaris",
    "tvos",
    "watchos",
    "windows",
    "xros",
    "zos",
];

const PAGE_BYTES: i64 = 4096;

/// AArch64's memory tagging is switched on at run time, and leaves no attribute to test for.
const TAG_BYTES: i64 = 16;

/// The size of the aligned blocks of memory that are readable as a whole if any of their bytes is.
pub fn granule(function: Function) -> Option<i64> {
    let (architecture, triple) = (function.architecture(), function.triple());
    // Arm's M and R profiles have no MMU, whatever system they run.
    let profile = triple.split(['-']).next().unwrap_or("").trim_end_matches("eb");
    let lacks_mmu = ["arm", "thumb"].iter().any(|name| architecture.starts_with(name))
        && profile.contains('v')
        && ["m", "m.base", "m.main", "r"].iter().any(|end| profile.ends_with(end));
    let is_paged = PAGED_SYSTEMS.contains(&function.operating_system())
        && !function.has_kernel_code_model()
        && !architecture.starts_with("wasm")
        && !lacks_mmu;
    is_paged.then_some(if architecture.starts_with("aarch64") { TAG_BYTES } else { PAGE_BYTES })
}

/// Whether a function may use `preserve_most`. Other back ends abort on it, and Windows' unwinder
/// cannot describe its saves.
pub fn has_preserve_most(function: Function) -> bool {
    matches!(function.architecture(), "x86_64" | "aarch64")
        && function.operating_system() != "windows"
}
