//! Draws a loop from a case of `loops.ll.in`, and collects what the plugin makes of it.

use std::collections::BTreeMap;
use std::fmt;

use crate::common::cases::Case;
use crate::common::prover::ir::Function;
use crate::common::prover::lane::Lane;
use crate::common::prover::term::{BOOL, Term};
use crate::common::template::Draw;
use crate::common::{definitions, module, opt, pipe};
use crate::execute::{Arguments, TABLE};

/// Two confinements, three forms of a main step, four of a tail, and two spellings of a set.
const VARIANTS: usize = 48;

#[derive(Clone, Copy, PartialEq)]
pub struct Target {
    triple: &'static str,
    cpu: &'static str,
    register_bits: i128,
    pub big_endian: bool,
    /// The bytes that are readable together.
    pub granule: u64,
}

pub const SSE2: Target = Target {
    triple: "x86_64-linux",
    cpu: "x86-64",
    register_bits: 128,
    big_endian: false,
    granule: 4096,
};
pub const AVX2: Target = Target { cpu: "x86-64-v3", register_bits: 256, ..SSE2 };
pub const AVX512: Target = Target { cpu: "x86-64-v4", ..AVX2 };
pub const NEON: Target = Target { triple: "aarch64-linux", cpu: "generic", granule: 16, ..SSE2 };
pub const POWER: Target =
    Target { triple: "powerpc64-linux", cpu: "pwr8", big_endian: true, ..SSE2 };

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
    table: Vec<u8>,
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
        let sources = transform(&functions, "verify", target).0;
        let (mut distinct, mut table) = (BTreeMap::new(), Vec::new());
        for variant in 0..VARIANTS {
            let (texts, own) =
                transform(&functions, &format!("polarity-loops<force={variant}>"), target);
            table = table.max(own);
            for (number, text) in (0..).zip(texts) {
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
            table: table.clone(),
        };
        distinct.into_iter().map(subject).collect()
    }

    pub fn parse(&self) -> [Function<'_>; 2] {
        self.texts.each_ref().map(|text| Function::parse(text))
    }

    pub fn is_vectorised(&self) -> bool {
        self.texts[1].contains("load <")
    }

    /// The bytes around one that the source reads, which may be read too.
    pub fn reach(&self) -> u64 {
        if ["search", "skip"].iter().any(|word| self.title.contains(word)) {
            self.target.granule
        } else {
            1
        }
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
        let mut free = Vec::new();
        for (name, sum) in run.split_whitespace().map(|word| word.split_once('=').unwrap()) {
            let product = |text: &str| {
                let (factor, name) =
                    text.split_at(text.trim_end_matches(char::is_alphabetic).len());
                let factor = factor.parse().unwrap_or(if factor == "-" { -1 } else { 1 });
                factor * values[name]
            };
            let value = sum.replace('-', "+-").split('+').map(product).sum();
            values.insert(name, value);
            free.extend((name == "free").then_some(value));
        }
        let argument = |name: &str| {
            let lane = Lane::defined(Term::number(values[name] as u128, 64));
            // A trip count may be computed from `%a`. The other two may go unused, unless placed.
            let is_poison = Term::input(&format!("{name}.poison"), &[], BOOL);
            let may_be_poison = "bo".contains(name) && !run.contains(&format!("{name}="));
            (format!("%{name}"), if may_be_poison { lane.poison_if(is_poison) } else { lane })
        };
        let mut arguments =
            Arguments { values: ["n", "a", "b", "o"].map(argument).into(), ..Default::default() };
        arguments.bytes.extend((TABLE..).zip(self.table.iter().copied()));
        arguments.forks_freely = !free.is_empty();
        let [period, rise] = [("hits", i128::MAX), ("rise", 1)]
            .map(|(name, usual)| *values.get(name).unwrap_or(&usual));
        for index in
            (-64..values["n"] + 64).filter(|index| arguments.forks_freely && !free.contains(index))
        {
            let element =
                if (index + 65) % period == 0 { 100 } else { 11 + (index + 64) * rise % 47 };
            let lowest = if self.target.big_endian { values["e"] - 1 } else { 0 };
            let byte = |byte| {
                (
                    (values["a"] + index * values["e"] + byte) as u64,
                    if byte == lowest { element as u8 } else { 0 },
                )
            };
            arguments.bytes.extend((0..values["e"]).map(byte));
        }
        arguments
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { title, target: Target { triple, cpu, .. }, variant, texts: [old, new], .. } =
            self;
        write!(f, "{old}{new}`{title}`, -mtriple={triple} -mcpu={cpu}, force={variant}")
    }
}

/// Each function with its routines inlined, in words that the parser knows; and the table of set bits.
fn transform(functions: &[String], passes: &str, target: Target) -> (Vec<String>, Vec<u8>) {
    let run = |passes, text: &str| {
        pipe(opt(passes).args(["-mtriple", target.triple, "-mcpu", target.cpu]), text)
    };
    let mut output = run(passes, &module(functions));
    assert_eq!(output.contains("datalayout = \"E"), target.big_endian);
    if output.contains("define internal") {
        output = run("always-inline,globaldce", &output.replace("noinline", "alwaysinline"));
    }
    let table = output.lines().find(|line| line.starts_with("@polarity.set.bits")).map_or(
        Vec::new(),
        |line| {
            let escapes = line.split('"').nth(1).unwrap().split('\\').skip(1);
            escapes.map(|digits| u8::from_str_radix(digits, 16).unwrap()).collect()
        },
    );
    // The parser wants all of a switch on one line.
    let output = output.replace("\n    ", " ").replace("\n  ]", "");
    let lines = output.lines().filter(|line| !line.contains("@llvm.lifetime")).map(reword);
    (definitions(&String::from_iter(lines)), table)
}

/// Structs and arrays become vectors, and an empty `asm` a call that gives back its operand.
fn reword(line: &str) -> String {
    let mut line = line
        .replace(" asm \"\", \"=r,0\"(", " @conceal(")
        .replace("@polarity.set.bits", &TABLE.to_string());
    for fields in 1..4 {
        line = line.replace(
            &format!("{{ {} }}", ["i64"; 3][..fields].join(", ")),
            &format!("<{fields} x i64>"),
        );
    }
    if let (true, Some((rest, index))) = (line.contains("value <"), line.rsplit_once(", ")) {
        line = format!("{}, i64 {index}", rest.replace("value <", "element <"));
    }
    if line.contains(" = alloca [") {
        line = line.replace('[', "<").replace(']', ">");
    }
    // A routine's hash differs between variants that are otherwise alike.
    let is_hash =
        |word: &&str| word.len() == 16 && word.chars().all(|digit| digit.is_ascii_hexdigit());
    Vec::from_iter(
        line.split(';').next().unwrap().trim_end().split('.').filter(|word| !is_hash(word)),
    )
    .join(".")
        + "\n"
}
