//! The lines that the `report` option writes.

use super::options::Destination;
use crate::diagnostics::Gain;
use crate::llvm::{Function, VERSION};
use std::fs::File;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

/// What happened in one pipeline.
#[derive(Default)]
pub struct Report {
    has_run: bool,
    lines: String,
}

impl Report {
    pub fn visit(&mut self) {
        self.has_run = true;
    }

    /// `polarity: 4.00x a.c:7: name: 2 -> 0.50 cycles per element (rules) [symbol]`. The speed-up
    /// leads, so that lines can be sorted by it.
    pub fn add(&mut self, function: Function, gains: &[Gain]) {
        for Gain { rules, location, figure } in gains {
            let (name, symbol) = (readable_name(function), function.name());
            let place = location
                .as_ref()
                .map_or_else(|| function.module_name(), |(file, line)| format!("{file}:{line}"));
            let (ratio, figure) = match figure {
                Some(figure) => (figure.amounts[0] / figure.amounts[1], figure.to_string()),
                None => (1.0, "forced".into()),
            };
            let symbol = if name == symbol { String::new() } else { format!(" [{symbol}]") };
            let line = format!("polarity: {ratio:.2}x {place}: {name}: {figure} ({rules}){symbol}");
            self.lines += &line.replace(['\n', '\r'], " ");
            self.lines.push('\n');
        }
    }

    /// Writes all the lines at once, so that those of parallel jobs do not interleave. A process
    /// also says once that the plugin ran, as most of its modules have nothing to report.
    pub fn write(&self, destination: &Destination) -> Result<(), String> {
        static HAS_GREETED: AtomicBool = AtomicBool::new(false);
        if !self.has_run {
            return Ok(());
        }
        let greeting = match HAS_GREETED.swap(true, Ordering::Relaxed) {
            true => String::new(),
            false => {
                format!("polarity: ran, version {} for LLVM {VERSION}\n", env!("CARGO_PKG_VERSION"))
            }
        };
        let text = greeting + &self.lines;
        match destination {
            Destination::Stderr => io::stderr()
                .write_all(text.as_bytes())
                .map_err(|error| format!("cannot write the report: {error}")),
            Destination::File(path) => (File::options().create(true).append(true).open(path))
                .and_then(|mut file| file.write_all(text.as_bytes()))
                .map_err(|error| format!("cannot write the report to {}: {error}", path.display())),
        }
    }
}

/// The name that a function has in its source.
pub fn readable_name(function: Function) -> String {
    without_rust_escapes(function.demangled_name())
}

/// Rust's older mangling is C++'s, with a hash as the last name and escapes for punctuation.
fn without_rust_escapes(name: String) -> String {
    const ESCAPES: &str = "_$LT$ < $LT$ < $GT$ > $RF$ & $BP$ * $LP$ ( $RP$ ) $C$ , $u5b$ [ $u5d$ ] \
                           _$u7b$ { $u7b$ { $u7d$ } $u3b$ ; $u2b$ + $u27$ ' $u3d$ = .. ::";
    let is_hash =
        |text: &str| text.len() >= 16 && text.bytes().take(16).all(|byte| byte.is_ascii_hexdigit());
    let Some((path, _)) = name.rsplit_once("::h").filter(|(_, hash)| is_hash(hash)) else {
        return name;
    };
    let words = Vec::from_iter(ESCAPES.split(' '));
    words.chunks(2).fold(path.replace("$u20$", " "), |path, pair| path.replace(pair[0], pair[1]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rust_names_lose_their_hash_and_escapes() {
        let name = "_$LT$$RF$$u5b$T$u5d$$u20$as$u20$a..Op$GT$::eq::h0123456789abcdef (.llvm.7)";
        assert_eq!(without_rust_escapes(name.into()), "<&[T] as a::Op>::eq");
        assert_eq!(without_rust_escapes("ns::head(int)".into()), "ns::head(int)");
    }
}
