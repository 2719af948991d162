//! Builds and runs a module of programs for one target.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

use crate::common::{pipe, run, tool};

#[derive(Clone, Copy, Debug)]
pub struct Target {
    pub architecture: &'static str,
    pub cpu: &'static str,
}

const fn target(architecture: &'static str, cpu: &'static str) -> Target {
    Target { architecture, cpu }
}

pub const TARGETS: [Target; 5] = [
    target("x86_64", "x86-64"),
    target("x86_64", "x86-64-v3"),
    target("aarch64", "cortex-a72"),
    // With scalable vectors.
    target("aarch64", "a64fx"),
    // Big-endian.
    target("s390x", "z15"),
];

impl Target {
    /// Clang for this target, with no C library.
    pub fn clang(self) -> Command {
        let cpu = if self.architecture == "aarch64" { "-mcpu" } else { "-march" };
        let mut clang = tool("clang");
        clang.arg(format!("--target={}", self.triple())).arg(format!("{cpu}={}", self.cpu));
        clang.arg("-ffreestanding");
        clang
    }

    /// The arguments that tell `opt` and `llc` of this target.
    pub fn arguments(self) -> [String; 2] {
        [format!("-mtriple={}", self.triple()), format!("-mcpu={}", self.cpu)]
    }

    fn triple(self) -> String {
        format!("{}-unknown-linux-gnu", self.architecture)
    }
}

/// A directory with the driver compiled for a target.
pub struct Bench {
    target: Target,
    directory: TempDir,
}

impl Bench {
    pub fn new(target: Target) -> Self {
        let directory = TempDir::new().unwrap();
        fs::write(directory.path().join("driver.c"), include_str!("driver.c")).unwrap();
        run(target
            .clang()
            .args(["-O1", "-mstackrealign", "-c", "driver.c"])
            .current_dir(&directory));
        Self { target, directory }
    }

    /// A hash of what each function in the module's `@programs` computes.
    pub fn hashes(&self, module: &str) -> Vec<String> {
        let Self { target, directory } = self;
        // Only the back end runs, which leaves each spelling as the plugin chose it.
        pipe(
            tool("llc")
                .args(target.arguments())
                .args(["-filetype=obj", "-o", "programs.o"])
                .current_dir(directory),
            module,
        );
        run(tool("ld.lld")
            .args(["driver.o", "programs.o", "-o", "programs"])
            .current_dir(directory));
        let mut programs = Command::new("timeout");
        programs.arg("60");
        if target.architecture != std::env::consts::ARCH {
            programs.arg(format!("qemu-{}", target.architecture));
        }
        run(programs.arg("./programs").current_dir(directory)).lines().map(String::from).collect()
    }
}
