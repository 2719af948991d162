//! What every test target needs: the built plugin, LLVM's tools, and a way to run them.

#![allow(dead_code, reason = "each test target uses its own part")]

pub mod campaign;
pub mod cases;
pub mod generated;
pub mod programs;
pub mod prover;
pub mod runnable;
pub mod template;

use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

/// The plugin, freshly built: `cargo test` does not build a cdylib by itself.
pub fn plugin() -> &'static Path {
    static PLUGIN: LazyLock<PathBuf> = LazyLock::new(|| {
        let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
        run(Command::new(env!("CARGO"))
            .current_dir(env!("CARGO_MANIFEST_DIR"))
            .args(["build", "--release", "--target-dir"])
            .arg(target));
        target.join("release/libpolarity.so")
    });
    &PLUGIN
}

/// The major version of the LLVM that the plugin is built for.
pub fn llvm_major() -> u32 {
    env!("LLVM_MAJOR").parse().unwrap()
}

/// Where that LLVM keeps one of its tools.
pub fn tool_path(name: &str) -> PathBuf {
    Path::new(env!("LLVM_BINDIR")).join(name)
}

/// One of that LLVM's tools, deaf to any `POLARITY_OPTIONS` of whoever runs the tests.
pub fn tool(name: &str) -> Command {
    let mut command = Command::new(tool_path(name));
    command.env_remove("POLARITY_OPTIONS");
    command
}

/// `opt` with the plugin loaded, running `passes` and printing IR.
pub fn opt(passes: &str) -> Command {
    let mut command = tool("opt");
    command.arg("-load-pass-plugin").arg(plugin());
    command.args(["-S", "-passes", passes]);
    command
}

/// `command`, run by a `supervisor` such as `timeout`.
pub fn under(supervisor: &[&str], command: &Command) -> Command {
    let mut supervised = Command::new(supervisor[0]);
    supervised.args(&supervisor[1..]).arg(command.get_program()).args(command.get_args());
    supervised.env_remove("POLARITY_OPTIONS");
    supervised
}

/// The standard output of a command that has to succeed.
#[track_caller]
pub fn run(command: &mut Command) -> String {
    let output = match command.output() {
        Ok(output) => output,
        Err(error) => panic!("cannot start {command:?}: {error}"),
    };
    let errors = String::from_utf8_lossy(&output.stderr);
    let status = output.status;
    assert!(status.success(), "{command:?}: {status}\n{errors}");
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// Like [`run`], with `input` on standard input. If the command fails, the input is kept.
#[track_caller]
pub fn pipe(command: &mut Command, input: &str) -> String {
    let mut file = tempfile::NamedTempFile::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    file.write_all(input.as_bytes()).unwrap();
    file.rewind().unwrap();
    let (file, path) = file.keep().unwrap();
    // The variable means nothing to the command; it puts the path into the failure message.
    let output = run(command.env("STDIN", &path).stdin(file));
    std::fs::remove_file(path).unwrap();
    output
}

/// The late pass's rules, as it lists them when asked for one that it does not have.
pub fn rules() -> &'static [String] {
    static RULES: LazyLock<Vec<String>> = LazyLock::new(|| {
        let refusal = opt("polarity<rules=?>").arg("/dev/null").output().unwrap();
        let message = String::from_utf8_lossy(&refusal.stderr);
        let (_, list) = message.split_once("one of: ").expect(&message);
        let words = list.lines().next().unwrap().split(", ");
        let is_group =
            |word: &str| ["count", "all", "none"].contains(&word) || word.starts_with("loops");
        words.filter(|word| !is_group(word)).map(String::from).collect()
    });
    &RULES
}

/// Options that force some proposal of every rule, or of about half of them.
pub fn forced(random: &mut template::Random) -> String {
    let mut rules = rules().to_vec();
    if random.below(2) == 0 {
        rules.retain(|rule| rule == "invert" || random.below(2) == 0);
    }
    format!("rules={};force={}", rules.join("+"), random.below(24))
}

/// The functions that a module defines.
pub fn definitions(module: &str) -> Vec<String> {
    let whole = |text: &str| format!("define {}\n}}\n", text.split_once("\n}").unwrap().0);
    module.split("\ndefine ").skip(1).map(whole).collect()
}

/// A module of functions that are all called `@f` so far.
pub fn module(functions: &[String]) -> String {
    let rename =
        |(number, text): (usize, &String)| text.replacen("@f(", &format!("@f{number}("), 1);
    let functions: String = functions.iter().enumerate().map(rename).collect();
    functions + "declare void @use(...)\n"
}
