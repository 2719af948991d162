//! Draws a loop from a case of `loops.ll.in`, and collects what the plugin makes of it.

use std::collections::BTreeMap;
use std::fmt;
use std::process::Command;

use crate::common::cases::Case;
use crate::common::prover::ir::Function;
use crate::common::prover::lane::Lane;
use crate::common::prover::term::{BOOL, Term};
use crate::common::template::Draw;
use crate::common::{definitions, module, opt, pipe};
use crate::execute::Arguments;

/// Two confinements, three forms of a main step and four of a tail.
const VARIANTS: usize = 24;

#[derive(Clone, Copy, PartialEq)]
pub struct Target {
    triple: &'static str,
    cpu: &'static str,
    register_bits: i128,
    pub big_endian: bool,
}

pub const SSE2: Target =
    Target { triple: "x86_64-linux", cpu: "x86-64", register_bits: 128, big_endian: false };
pub const AVX2: Target = Target { cpu: "x86-64-v3", register_bits: 256, ..SSE2 };
pub const POWER: Target =
    Target { triple: "powerpc64-linux", cpu: "pwr8", register_bits: 128, big_endian: true };

/// One loop, and one thing that the plugin makes of it.
pub struct Subject {
    pub title: String,
    pub target: Target,
    pub variant: usize,
    /// Each has the trip count and the addresses for one proof.
    pub runs: Vec<String>,
    element_bits: i128,
    /// Before and after.
    texts: [String; 2],
}

impl Subject {
    /// Every distinct variant of one draw from each case.
    pub fn all(cases: &[&Case], seed: u64, target: Target) -> Vec<Self> {
        let draw = |(case, number): (&&Case, u64)| {
            let mut draw = Draw::new(seed << 16 | number);
            draw.define(case.shared);
            let template = draw.define(case.template);
            let body = draw.expand(&template);
            (draw.function(&body), draw)
        };
        let (functions, mut draws): (Vec<_>, Vec<_>) = cases.iter().zip(0..).map(draw).unzip();
        let sources = transform(&functions, opt("verify"), target);
        let mut distinct = BTreeMap::new();
        for variant in 0..VARIANTS {
            let passes = format!("polarity-loops<force={variant}>");
            for (number, text) in (0..).zip(transform(&functions, opt(&passes), target)) {
                distinct.entry((number, text)).or_insert(variant);
            }
        }
        let subject = |((number, text), variant): ((usize, String), usize)| Self {
            title: cases[number].title.into(),
            target,
            variant,
            runs: draws[number].expand("$runs").split(',').map(String::from).collect(),
            element_bits: draws[number].expand("$W").parse().unwrap(),
            texts: [sources[number].clone(), text],
        };
        distinct.into_iter().map(subject).collect()
    }

    pub fn parse(&self) -> [Function<'_>; 2] {
        self.texts.each_ref().map(|text| Function::parse(text))
    }

    pub fn is_vectorised(&self) -> bool {
        self.texts[1].contains("load <")
    }

    pub fn is_search(&self) -> bool {
        self.title.contains("search")
    }

    /// Reads a run, such as `n=4r+3 o=a+e`. `loops.ll.in` has the notation.
    pub fn arguments(&self, run: &str) -> Arguments {
        let mut values = BTreeMap::from([
            ("", 1),
            ("r", self.target.register_bits / self.element_bits),
            ("e", self.element_bits / 8),
            ("a", 0x10_0000),
            ("b", 0x20_0000),
            ("o", 0x30_0000),
        ]);
        for (name, sum) in run.split_whitespace().map(|word| word.split_once('=').unwrap()) {
            let product = |text: &str| {
                let (factor, name) =
                    text.split_at(text.trim_end_matches(char::is_alphabetic).len());
                let factor = factor.parse().unwrap_or(if factor == "-" { -1 } else { 1 });
                factor * values[name]
            };
            let value = sum.replace('-', "+-").split('+').map(product).sum();
            values.insert(name, value);
        }
        let argument = |name: &str| {
            let lane = Lane::defined(Term::number(values[name] as u128, 64));
            // A trip count may be computed from `%a`. The other two may go unused, unless placed.
            let is_poison = Term::input(&format!("{name}.poison"), &[], BOOL);
            let may_be_poison = "bo".contains(name) && !run.contains(&format!("{name}="));
            (format!("%{name}"), if may_be_poison { lane.poison_if(is_poison) } else { lane })
        };
        ["n", "a", "b", "o"].map(argument).into()
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { title, target: Target { triple, cpu, .. }, variant, texts: [old, new], .. } =
            self;
        write!(f, "{old}{new}`{title}`, -mtriple={triple} -mcpu={cpu}, force={variant}")
    }
}

fn transform(functions: &[String], mut opt: Command, target: Target) -> Vec<String> {
    opt.args(["-mtriple", target.triple, "-mcpu", target.cpu]);
    let output = pipe(&mut opt, &module(functions));
    assert_eq!(output.contains("datalayout = \"E"), target.big_endian);
    // An empty `asm` gives back its operand, and the parser wants all of a switch on one line.
    let output = output.replace("call ptr asm \"\", \"=r,0\"(", "call ptr @conceal(");
    definitions(&output.replace("\n    ", " ").replace("\n  ]", ""))
}
