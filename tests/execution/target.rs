//! Builds and runs a module of programs for one back end.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use tempfile::TempDir;

use crate::common::{definitions, pipe, run, tool};

#[derive(Clone, Copy, Debug)]
pub struct Target {
    pub triple: &'static str,
    /// What selects the CPU in clang.
    flags: &'static str,
    /// The command that runs a program; empty for the host.
    runner: &'static str,
}

const fn target(triple: &'static str, flags: &'static str, runner: &'static str) -> Target {
    Target { triple, flags, runner }
}

/// Every back end that the README lists, in each byte order that lld can link.
pub static TARGETS: LazyLock<Vec<Target>> = LazyLock::new(|| {
    let mut targets = vec![
        target("x86_64-linux-gnu", "-march=x86-64", ""),
        target("x86_64-linux-gnu", "-march=x86-64-v3", ""),
        target("i686-linux-gnu", "-march=nehalem", "qemu-i386 -cpu max"),
        target("aarch64-linux-gnu", "-mcpu=cortex-a72", "qemu-aarch64"),
        target("aarch64-linux-gnu", "-mcpu=a64fx", "qemu-aarch64 -cpu max,sve256=on"),
        target("aarch64_be-linux-gnu", "-mcpu=cortex-a72", "qemu-aarch64_be"),
        target("armv8-linux-gnueabihf", "-mfpu=neon-fp-armv8", "qemu-arm -cpu max"),
        target("powerpc64le-linux-gnu", "-mcpu=pwr9", "qemu-ppc64le -cpu power9"),
        target("powerpc64-linux-musl", "-mcpu=pwr8", "qemu-ppc64 -cpu power8"),
        target("s390x-linux-gnu", "-march=z15", "qemu-s390x"),
        target(
            "riscv64-linux-gnu",
            "-march=rv64gcv",
            "qemu-riscv64 -cpu rv64,v=true,vext_spec=v1.0",
        ),
        target("loongarch64-linux-gnu", loongarch_vectors(), "qemu-loongarch64"),
        target("wasm32-unknown-unknown", "-msimd128", "node wasm.mjs"),
        // The default CPU of each architecture, where that is not above.
        target("i686-linux-gnu", "-march=pentium4", "qemu-i386 -cpu max"),
        target("aarch64-linux-gnu", "-mcpu=generic", "qemu-aarch64"),
        target("armv7-linux-gnueabihf", "-march=armv7", "qemu-arm -cpu max"),
        target("powerpc64le-linux-gnu", "-mcpu=ppc64le", "qemu-ppc64le -cpu power8"),
        target("powerpc64-linux-musl", "-mcpu=ppc64", "qemu-ppc64 -cpu power8"),
        target("s390x-linux-gnu", "-march=z10", "qemu-s390x"),
        target("riscv64-linux-gnu", "-march=rv64gc", "qemu-riscv64"),
    ];
    if is_x86_feature_detected!("avx512bw") {
        targets.push(target("x86_64-linux-gnu", "-march=x86-64-v4", ""));
    }
    targets
});

/// Before version 9, qemu lacks LoongArch's vector instructions.
fn loongarch_vectors() -> &'static str {
    let about = run(Command::new("qemu-loongarch64").arg("--version"));
    let major = about.split([' ', '.']).find_map(|word| word.parse::<u32>().ok());
    if major.unwrap() >= 9 { "-mlasx" } else { "-mno-lsx" }
}

impl Target {
    /// Successive seeds go round the targets.
    pub fn of(seed: u64) -> Self {
        TARGETS[seed as usize % TARGETS.len()]
    }

    pub fn with_cpu(cpu: &str) -> Self {
        *TARGETS.iter().find(|target| target.flags.ends_with(&format!("={cpu}"))).unwrap()
    }

    pub fn has_scalable_vectors(self) -> bool {
        self.flags.ends_with("a64fx") || self.flags.ends_with("gcv")
    }

    pub fn has_vectors(self) -> bool {
        !["-mno-lsx", "-march=armv7", "-march=z10", "-march=rv64gc"].contains(&self.flags)
    }

    /// Its back end gets bitmasks wrong, so the plugin makes none.
    pub fn lacks_bitmasks(self) -> bool {
        self.triple.starts_with("aarch64_be")
    }

    pub fn vectorises_loops(self) -> bool {
        self.has_vectors() && !self.lacks_bitmasks()
    }

    /// Clang for this target, with no C library.
    pub fn clang(self) -> Command {
        let mut clang = tool("clang");
        clang.arg(format!("--target={}", self.triple)).args([self.flags, "-ffreestanding"]);
        clang.args(["-fno-pic", "-fno-stack-protector", "-nostdlibinc", "-w"]);
        clang
    }

    /// `functions`, which have the attributes `#0`, as a module that clang might have made.
    pub fn module(self, functions: &str) -> String {
        let empty =
            pipe(self.clang().args("-O2 -S -emit-llvm -xc - -o -".split(' ')), "void f(){}");
        let keep = |line: &&str| line.starts_with("target ") || line.starts_with('!');
        let frame: String = empty.lines().filter(keep).flat_map(|line| [line, "\n"]).collect();
        let attributes = empty.lines().find(|line| line.starts_with("attributes #0")).unwrap();
        let strings = &attributes[attributes.find('"').unwrap()..];
        format!("{frame}{functions}attributes #0 = {{ nounwind {strings}\n")
    }
}

/// A directory with a driver compiled for a target.
pub struct Bench {
    pub target: Target,
    directory: TempDir,
}

impl Bench {
    /// `driver` is a C file beside this one.
    pub fn new(target: Target, driver: &str) -> Self {
        let directory = TempDir::new().unwrap();
        let here = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/execution");
        fs::copy(here.join("wasm.mjs"), directory.path().join("wasm.mjs")).unwrap();
        let flags = ["-O1", "-mstackrealign", "-c", "-o", "driver.o"];
        run(target.clang().args(flags).arg(here.join(driver)).current_dir(&directory));
        Self { target, directory }
    }

    /// The lines that the driver prints for `module`. Only the back end sees the module, at
    /// `level`, which leaves each spelling as the plugin chose it.
    pub fn hashes(&self, module: &str, level: &str) -> Vec<String> {
        self.try_hashes(module, level).unwrap_or_else(|why| panic!("{:?}: {why}", self.target))
    }

    /// The same, or how the program died.
    pub fn try_hashes(&self, module: &str, level: &str) -> Result<Vec<String>, String> {
        let Self { target, directory } = self;
        let flags = [level, "-filetype=obj", "-o", "programs.o"];
        // LLVM 19 takes this back end's ABI from the command line alone.
        let abi = target.triple.starts_with("loongarch").then_some("-mattr=+d");
        pipe(tool("llc").args(flags).args(abi).current_dir(directory), module);
        let name_the_next = |(done, why): (usize, String)| {
            format!(
                "{why} at {level}\n{}",
                definitions(module).get(done).cloned().unwrap_or_default()
            )
        };
        self.link_and_run(&[]).map_err(name_the_next)
    }

    /// The lines for the `programs.o` that `compiler` writes, linked with `flags`.
    pub fn hashes_by(&self, compiler: &mut Command, source: &str, flags: &[String]) -> Vec<String> {
        pipe(compiler.args(["-", "-o", "programs.o"]).current_dir(&self.directory), source);
        self.link_and_run(flags).unwrap_or_else(|(_, why)| panic!("{compiler:?}: {why}"))
    }

    pub fn directory(&self) -> &Path {
        self.directory.path()
    }

    /// The linked program.
    pub fn program(&self) -> PathBuf {
        self.directory.path().join("programs")
    }

    /// If the program dies, how many lines it had printed, and how it died.
    pub fn link_and_run(&self, flags: &[String]) -> Result<Vec<String>, (usize, String)> {
        let Self { target, directory } = self;
        let linker = if target.triple.starts_with("wasm") { "wasm-ld" } else { "ld.lld" };
        run(tool(linker)
            .args(["-z", "stack-size=8388608"])
            .args(["driver.o", "programs.o", "-o", "programs"])
            .args(flags)
            .current_dir(directory));
        let mut programs = Command::new("timeout");
        programs.arg("300").args(target.runner.split_whitespace()).arg("./programs");
        let output = programs.current_dir(directory).output().unwrap();
        let lines: Vec<_> =
            String::from_utf8_lossy(&output.stdout).lines().map(String::from).collect();
        let errors = String::from_utf8_lossy(&output.stderr);
        match output.status.success() {
            true => Ok(lines),
            false => Err((lines.len(), format!("{}{errors}", output.status))),
        }
    }
}

/// The table through which a driver finds the functions named.
pub fn table(names: impl IntoIterator<Item = String>) -> String {
    let entries: Vec<_> = names.into_iter().map(|name| format!("ptr @{name}, ")).collect();
    format!("@programs = constant [{} x ptr] [{}ptr null]\n", entries.len() + 1, entries.concat())
}
