//! Finds LLVM and compiles the C++ shim against its headers.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::{Command, exit};
use std::{env, fs};

const SUPPORTED: RangeInclusive<u32> = 19..=22;

struct Llvm {
    major: u32,
    bin: PathBuf,
    include: PathBuf,
}

impl Llvm {
    /// Asks one `llvm-config`, and says why its LLVM will not do.
    fn ask(config: &str) -> Result<Self, String> {
        let output = Command::new(config)
            .args(["--version", "--bindir", "--includedir"])
            .output()
            .map_err(|error| format!("{config}: {error}"))?;
        let text = String::from_utf8_lossy(&output.stdout);
        let [version, bin, include] = text.lines().collect::<Vec<_>>()[..] else {
            return Err(format!("{config} does not answer as llvm-config does"));
        };
        let major = version.split('.').next().and_then(|n| n.parse().ok());
        let Some(major) = major.filter(|major| SUPPORTED.contains(major)) else {
            return Err(format!("{config} is LLVM {version}"));
        };
        if !Path::new(include).join("llvm/IR/PassManager.h").exists() {
            return Err(format!("{config}: no LLVM headers in {include}"));
        }
        let (bin, include) = (bin.into(), include.into());
        Ok(Self { major, bin, include })
    }

    /// The LLVM that `LLVM_CONFIG` names, or else the newest one installed.
    fn find() -> Result<Self, String> {
        if let Some(config) = env::var("LLVM_CONFIG").ok().filter(|c| !c.is_empty()) {
            return Self::ask(&config).map_err(|why| format!("LLVM_CONFIG: {why}"));
        }
        SUPPORTED
            .rev()
            .find_map(|major| Self::ask(&format!("llvm-config-{major}")).ok())
            .map_or_else(|| Self::ask("llvm-config"), Ok)
    }
}

fn main() {
    println!("cargo::rerun-if-env-changed=LLVM_CONFIG");
    println!("cargo::rerun-if-changed=cpp-shim");
    let llvm = Llvm::find().unwrap_or_else(|why| {
        let (oldest, newest) = SUPPORTED.into_inner();
        eprintln!(
            "polarity needs LLVM {oldest} to {newest} with its headers ({why}).\n\
             On Debian or Ubuntu: apt-get install llvm-{newest}-dev g++\n\
             Elsewhere: install LLVM's development package and set LLVM_CONFIG to its llvm-config."
        );
        exit(1)
    });
    // The tests drive the tools of the LLVM that the plugin was built for.
    println!("cargo::rustc-env=LLVM_BINDIR={}", llvm.bin.display());
    println!("cargo::rustc-env=LLVM_MAJOR={}", llvm.major);

    let mut sources: Vec<_> = fs::read_dir("cpp-shim")
        .expect("cpp-shim is readable")
        .map(|entry| entry.expect("cpp-shim is readable").path())
        .filter(|path| path.extension().is_some_and(|ending| ending == "cpp"))
        .collect();
    sources.sort();
    // Not `llvm-config --cxxflags`: Debian's leave RTTI on, which rustc's LLVM does not have.
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .flags(["-fno-rtti", "-fno-exceptions"])
        .include(&llvm.include)
        .define("NDEBUG", None)
        .warnings(false)
        .files(sources)
        .compile("shim");
    // Nothing calls the guard, and only the plugin wants it: the unit tests have no LLVM.
    println!("cargo::rustc-link-arg-cdylib=-Wl,--undefined=polarityCheckHostVersion");

    // With LLVM's symbols weak, the plugin loads far enough into the wrong LLVM to say so.
    let archive = Path::new(&env::var_os("OUT_DIR").expect("cargo sets it")).join("libshim.a");
    let weakened = Command::new(llvm.bin.join("llvm-objcopy"))
        .args(["--wildcard", "--weaken-symbol=*llvm*", "--weaken-symbol=LLVM*"])
        .arg(archive)
        .status();
    assert!(
        weakened.as_ref().is_ok_and(|status| status.success()),
        "llvm-objcopy failed: {weakened:?}"
    );
}
