//! Collects what the plugin makes of a batch of functions.

use std::collections::BTreeMap;
use std::fmt;
use std::process::Command;

use crate::common::prover::ir::Function;
use crate::common::{definitions, module, opt, pipe, tool};

pub struct Rewrite {
    /// The position of the source in its batch.
    pub number: usize,
    options: String,
    source: String,
    target: String,
}

impl Rewrite {
    /// The distinct changes that the plugin makes under any of the options.
    pub fn all(functions: &[String], options: &[String], big_endian: bool) -> Vec<Self> {
        let sources = reprint(functions, big_endian);
        let mut distinct = BTreeMap::new();
        for options in options {
            let targets =
                transform(functions, &mut opt(&format!("polarity<{options}>")), big_endian);
            for (number, (source, target)) in sources.iter().zip(targets).enumerate() {
                if *source != target {
                    let (options, source) = (options.clone(), source.clone());
                    distinct
                        .insert((number, target.clone()), Self { number, options, source, target });
                }
            }
        }
        distinct.into_values().collect()
    }

    /// Source and target.
    pub fn parse(&self) -> [Function<'_>; 2] {
        [&self.source, &self.target].map(|text| Function::parse(text))
    }

    /// Whether a complement got stuck somewhere, and had to be undone.
    pub fn adds_a_not(&self) -> bool {
        let is_not =
            |line: &&str| line.contains("= xor") && (line.contains("-1") || line.contains("true"));
        let nots = |text: &str| text.lines().filter(is_not).count();
        nots(&self.target) > nots(&self.source)
    }
}

impl fmt::Display for Rewrite {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "polarity<{}>\n{}{}", self.options, self.source, self.target)
    }
}

/// The functions, verified, as `opt` prints them.
pub fn reprint(functions: &[String], big_endian: bool) -> Vec<String> {
    transform(functions, tool("opt").arg("-S"), big_endian)
}

fn transform(functions: &[String], opt: &mut Command, big_endian: bool) -> Vec<String> {
    let layout = if big_endian { "E" } else { "e" };
    let module = format!("target datalayout = \"{layout}\"\n{}", module(functions));
    let results = definitions(&pipe(opt, &module));
    assert_eq!(results.len(), functions.len());
    results
}
