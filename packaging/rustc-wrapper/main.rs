//! Cargo's `build.rustc-wrapper`: runs `rustc-wrapper RUSTC ARGUMENT...` with the plugin loaded.

mod job;

use job::Job;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus, Stdio};
use std::{env, fmt};

const PRELOAD: &str = "libpolarity_preload.so";
const OPTIONS: &str = "POLARITY_OPTIONS";

/// Names another wrapper, such as sccache, through which to run rustc.
const INNER: &str = "POLARITY_RUSTC_WRAPPER";

/// The directory that this program is installed in.
struct Installation {
    home: PathBuf,
    /// The major version of the plugin's LLVM.
    llvm: String,
    /// The plugin's hash.
    build: String,
}

fn main() -> ExitCode {
    match run(&Vec::from_iter(env::args_os().skip(1))) {
        Ok(status) => (status.code().or(status.signal().map(|signal| 128 + signal)))
            .map_or(ExitCode::FAILURE, |code| ExitCode::from(code as u8)),
        Err(why) => {
            eprintln!("polarity: error: {why}");
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: &[OsString]) -> Result<ExitStatus, String> {
    let last = arguments.last().ok_or("usage: rustc-wrapper RUSTC ARGUMENT...")?;
    if last == "-vV" {
        return Installation::find()?.version(command(arguments));
    }
    let inner = env::var_os(INNER).filter(|inner| !inner.is_empty());
    let mut rustc = command(&Vec::from_iter(inner.into_iter().chain(arguments.iter().cloned())));
    let Some(job) = Job::of(arguments) else {
        let error = rustc.exec();
        return Err(cannot("run", rustc.get_program(), error));
    };
    let options = env::var_os(OPTIONS).map(|options| options.to_string_lossy().into_owned());
    if job.is_optimised {
        Installation::find()?.equip(&mut rustc, &job, options.as_deref().unwrap_or(""))?;
    }
    let status = rustc.status().map_err(|error| cannot("run", rustc.get_program(), error))?;
    // Unoptimised crates name the options too, so that build scripts compile their C again.
    if status.success() && job.dependencies.exists() {
        depend_on(options, &job.dependencies)
            .map_err(|error| cannot("write", &job.dependencies, error))?;
    }
    Ok(status)
}

impl Installation {
    fn find() -> Result<Self, String> {
        let program = env::current_exe().map_err(|error| cannot("find", "rustc-wrapper", error))?;
        let stamp = program.with_file_name("build-id");
        let text = fs::read_to_string(&stamp).map_err(|error| cannot("read", &stamp, error))?;
        let (llvm, build) = text.trim().split_once(' ').unwrap_or_default();
        let home = stamp.parent().expect("it is a file").into();
        Ok(Self { home, llvm: llvm.into(), build: build.into() })
    }

    /// Cargo asks this first, and rebuilds everything when the answer changes.
    fn version(&self, mut rustc: Command) -> Result<ExitStatus, String> {
        let output = rustc.stderr(Stdio::inherit()).output();
        let output = output.map_err(|error| cannot("run", rustc.get_program(), error))?;
        if !output.status.success() {
            return Ok(output.status);
        }
        let version = String::from_utf8_lossy(&output.stdout);
        let name = version.lines().next().unwrap_or("rustc");
        let llvm =
            version.lines().find_map(|line| line.strip_prefix("LLVM version: ")?.split('.').next());
        let llvm = llvm.ok_or(format!("{name} names no LLVM version"))?;
        if llvm != self.llvm {
            return Err(format!(
                "{name} has LLVM {llvm}, but this build is for LLVM {}: install polarity-{llvm}, \
                 and set rustc-wrapper to its lib/polarity-{llvm}/rustc-wrapper",
                self.llvm
            ));
        }
        println!("{version}polarity: {}", self.build);
        Ok(output.status)
    }

    fn equip(&self, rustc: &mut Command, job: &Job, options: &str) -> Result<(), String> {
        // Neither the incremental cache nor sccache sees the environment. Only the plugin knows this
        // argument, so a rustc that has not loaded it stops.
        let mut hasher = DefaultHasher::new();
        options.hash(&mut hasher);
        rustc.arg(format!("-Cllvm-args=-polarity-cache-key={}-{:x}", self.build, hasher.finish()));
        // A report needs source lines, which change no code.
        if options.to_ascii_lowercase().contains("report") && !job.has_debug_info {
            rustc.arg("-Cdebuginfo=line-tables-only");
        }
        self.preload(rustc)
    }

    /// `LD_PRELOAD` splits at spaces, so the directory goes into the search path.
    fn preload(&self, rustc: &mut Command) -> Result<(), String> {
        if self.home.to_string_lossy().contains([':', ';']) {
            let home = self.home.display();
            return Err(format!(
                "rustc cannot load a plugin from '{home}', which has a ':' or ';'"
            ));
        }
        for (name, first) in
            [("LD_LIBRARY_PATH", self.home.as_os_str()), ("LD_PRELOAD", PRELOAD.as_ref())]
        {
            let rest = env::var_os(name).filter(|rest| !rest.is_empty());
            let list = Vec::from_iter([first].into_iter().chain(rest.as_deref()));
            rustc.env(name, list.join(OsStr::new(":")));
        }
        Ok(())
    }
}

/// Cargo rebuilds a crate when a variable in its dependency file differs from its own.
fn depend_on(options: Option<String>, dependencies: &Path) -> io::Result<()> {
    let escape = |text: String| text.replace('\\', r"\\").replace('\r', r"\r").replace('\n', r"\n");
    let value = options.map_or(String::new(), |options| format!("={}", escape(options)));
    writeln!(File::options().append(true).open(dependencies)?, "# env-dep:{OPTIONS}{value}")
}

fn command(words: &[OsString]) -> Command {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    command
}

fn cannot(verb: &str, path: impl AsRef<Path>, error: impl fmt::Display) -> String {
    format!("cannot {verb} {}: {error}", path.as_ref().display())
}
