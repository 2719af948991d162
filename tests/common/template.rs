//! Expands the templates from which test functions are drawn. `prelude.ll.in` has the notation.

use std::collections::HashMap;

/// SplitMix64.
pub struct Random(pub u64);

impl Random {
    pub fn number(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ z >> 31
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (self.number() % limit as u64) as usize
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }
}

/// One draw: what the variables mean, and the values of those that keep theirs.
pub struct Draw {
    pub random: Random,
    definitions: HashMap<String, Definition>,
    /// The lane that `$each` is at.
    lane: u32,
}

#[derive(Clone)]
enum Definition {
    Once(String),
    Afresh(String),
}

impl Draw {
    pub fn new(seed: u64) -> Self {
        let mut draw = Self { random: Random(seed), definitions: HashMap::new(), lane: 0 };
        draw.define(include_str!("prelude.ll.in"));
        if super::llvm_major() < 20 {
            draw.define("$samesign =");
        }
        draw
    }

    /// Takes in the definitions in `text`, and returns its other lines but for comments.
    pub fn define(&mut self, text: &str) -> String {
        let mut rest = String::new();
        for line in text.lines().filter(|line| !line.starts_with(';')) {
            let Some((name, meaning)) =
                line.strip_prefix('$').and_then(|line| line.split_once(' '))
            else {
                rest += &format!("{line}\n");
                continue;
            };
            let definition = match meaning.trim().split_at(1) {
                ("=", text) => Definition::Once(text.trim().into()),
                ("~", text) => Definition::Afresh(text.trim().into()),
                _ => panic!("`{line}` is no definition"),
            };
            self.definitions.insert(name.into(), definition);
        }
        rest
    }

    pub fn expand(&mut self, mut text: &str) -> String {
        let mut result = String::new();
        while let Some(at) = text.find(['$', '{']) {
            result += &text[..at];
            text = &text[at..];
            if text.starts_with('{') {
                let choices;
                (choices, text) = bracketed(text);
                let choice = *self.random.pick(&choices);
                result += &self.expand(choice);
                continue;
            }
            let end = text[1..]
                .find(|c: char| !c.is_ascii_alphanumeric())
                .map_or(text.len(), |end| end + 1);
            let mut name = text[1..end].to_owned();
            text = &text[end..];
            // `$fixed$W` is the variable `fixed8` when `$W` is 8.
            if let Some(rest) = text.strip_prefix("$W").filter(|_| self.is_family(&name)) {
                (name, text) = (name + &self.variable("W"), rest);
            }
            let name = name.as_str();
            result += &if let "vector" | "each" | "all" = name {
                let argument;
                (argument, text) = bracketed(text);
                self.shaped(name, argument[0])
            } else {
                self.variable(name)
            };
        }
        result + text
    }

    /// Gives an expanded body its signature, and spells out the shorthands in it.
    pub fn function(&mut self, body: &str) -> String {
        let mut text = format!("define void @f({}) {{\nentry:\n", self.expand("$parameters"));
        for line in body.split(['\n', ';']).map(str::trim) {
            text += &match line.split_once(' ') {
                Some(("maybe", _)) if self.random.below(3) > 0 => continue,
                Some(("use" | "maybe", values)) => format!("  call void (...) @use({values})\n"),
                _ => format!("  {line}\n"),
            };
        }
        text + "  ret void\n}\n"
    }

    fn variable(&mut self, name: &str) -> String {
        match (self.definitions.get(name).cloned(), name) {
            (Some(Definition::Afresh(text)), _) => self.expand(&text),
            (Some(Definition::Once(text)), _) => {
                let value = self.expand(&text);
                self.definitions.insert(name.into(), Definition::Once(value.clone()));
                value
            }
            (None, "MAX") => (self.half_range() - 1).to_string(),
            (None, "MIN") => (-self.half_range()).to_string(),
            (None, "edge") => {
                let (half, any) = (self.half_range(), self.random.number().into());
                let value =
                    self.random.pick(&[0, half, any]) + self.random.pick(&[-2, -1, -1, 0, 0, 1]);
                ((value + half).rem_euclid(2 * half) - half).to_string()
            }
            (None, "bit") => {
                let lanes: u32 = self.variable("N").parse().unwrap();
                let is_low = self.variable("end") == "low";
                let place = if is_low { self.lane } else { lanes - 1 - self.lane };
                (1u128 << place).to_string()
            }
            (None, "lane") => self.lane.to_string(),
            (None, "index") => {
                let lanes = self.variable("N").parse().unwrap();
                self.random.below(lanes).to_string()
            }
            (None, "index2") => {
                let lanes: usize = self.variable("N").parse().unwrap();
                self.random.below(2 * lanes).to_string()
            }
            (None, _) => panic!("`${name}` is not defined"),
        }
    }

    fn is_family(&self, name: &str) -> bool {
        self.definitions.contains_key(&format!("{name}8"))
    }

    fn half_range(&mut self) -> i128 {
        1 << (self.variable("W").parse::<u32>().unwrap() - 1)
    }

    /// A type or a constant of the shape that `$N` gives.
    fn shaped(&mut self, kind: &str, element: &str) -> String {
        let shape = self.variable("N");
        match (kind, shape.as_str(), shape.parse::<u32>()) {
            ("vector", "scalar", _) => self.expand(element),
            (_, "scalar", _) => self.expand(element).split_once(' ').unwrap().1.into(),
            ("vector", ..) => format!("<{shape} x {}>", self.expand(element)),
            ("each", _, Ok(lanes)) => {
                let expand = |lane| {
                    self.lane = lane;
                    self.expand(element)
                };
                let elements: Vec<_> = (0..lanes).map(expand).collect();
                format!("<{}>", elements.join(", "))
            }
            // A splat of poison tests nothing, and LLVM 19 reads a scalable one as `undef`.
            _ => format!("splat ({})", self.expand(element).replace("poison", "0")),
        }
    }
}

/// The `|`-separated parts inside the bracket that opens `text`, and what follows it.
fn bracketed(text: &str) -> (Vec<&str>, &str) {
    let (mut parts, mut start, mut depth) = (Vec::new(), 1, 0);
    for (at, character) in text.char_indices() {
        match (character, depth) {
            ('|' | '}' | ')', 1) => {
                parts.push(&text[start..at]);
                start = at + 1;
                if character != '|' {
                    return (parts, &text[start..]);
                }
            }
            ('{' | '(', _) => depth += 1,
            ('}' | ')', _) => depth -= 1,
            _ => {}
        }
    }
    panic!("no closing bracket in `{text}`")
}
