//! Reads a rustc command line.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

/// A crate that Cargo is having compiled to code.
pub struct Job {
    /// The file that tells Cargo what it depends on.
    pub dependencies: PathBuf,
    pub is_optimised: bool,
    pub has_debug_info: bool,
}

impl Job {
    /// `None` for queries, `cargo check` and most probes of build scripts.
    pub fn of(arguments: &[OsString]) -> Option<Self> {
        let options = options(arguments);
        let last = |name: &str| options.iter().rev().find_map(|option| option.strip_prefix(name));
        let emits = Vec::from_iter(last("--emit=")?.split(','));
        (emits.contains(&"dep-info") && emits.contains(&"link")).then_some(())?;
        let file =
            format!("{}{}.d", last("--crate-name=")?, last("-Cextra-filename=").unwrap_or(""));
        Some(Self {
            dependencies: PathBuf::from(last("--out-dir=")?).join(file),
            is_optimised: last("-Copt-level=").is_some_and(|level| level != "0"),
            has_debug_info: last("-Cdebuginfo=").is_some(),
        })
    }
}

/// Each option in one word and one spelling. Cargo moves a long command line into an `@file`.
fn options(arguments: &[OsString]) -> Vec<String> {
    let expand = |argument: &OsString| {
        let argument = argument.to_string_lossy();
        match argument.strip_prefix('@').and_then(|path| fs::read_to_string(path).ok()) {
            Some(text) => text.lines().map(String::from).collect(),
            None => vec![argument.into_owned()],
        }
    };
    let (mut words, mut options) = (arguments.iter().flat_map(expand), Vec::new());
    while let Some(word) = words.next() {
        let option = match &*word {
            "--crate-name" | "--out-dir" | "--emit" => {
                word + "=" + &words.next().unwrap_or_default()
            }
            "-C" | "--codegen" => "-C".to_owned() + &words.next().unwrap_or_default(),
            "-O" => "-Copt-level=3".into(),
            "-g" => "-Cdebuginfo=2".into(),
            _ => word.strip_prefix("--codegen=").map_or(word.clone(), |rest| format!("-C{rest}")),
        };
        options.push(option.replacen("-Copt_level=", "-Copt-level=", 1));
    }
    options
}
