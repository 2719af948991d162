//! Reads the functions that `opt -S` prints. It knows their syntax and nothing of their meaning.

/// The `vscale` at which scalable vectors are read.
const VSCALE: usize = 2;

/// A scalar is a vector of one lane, and a pointer an integer.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Type {
    pub lanes: usize,
    pub width: u32,
}

#[derive(Clone, Copy)]
pub enum Element {
    Bits(u128),
    Poison,
    Undef,
}

#[derive(Clone)]
pub enum Operand<'a> {
    Local(&'a str, Type),
    Constant(Vec<Element>, Type),
}

#[derive(Default)]
pub struct Instruction<'a> {
    /// Empty when there is no result.
    pub name: &'a str,
    /// For a call, the callee without `llvm.` and without type suffixes.
    pub opcode: &'a str,
    /// Flags and the predicate.
    pub words: Vec<&'a str>,
    /// Every type written, in order.
    pub types: Vec<Type>,
    pub operands: Vec<Operand<'a>>,
    /// Successors, or the blocks that a phi's operands come from.
    pub labels: Vec<&'a str>,
    pub align: Option<u128>,
}

pub struct Block<'a> {
    pub label: &'a str,
    pub phis: Vec<Instruction<'a>>,
    /// The rest, terminator included.
    pub body: Vec<Instruction<'a>>,
}

pub struct Function<'a> {
    pub parameters: Vec<Operand<'a>>,
    pub blocks: Vec<Block<'a>>,
}

impl<'a> Function<'a> {
    pub fn parse(text: &'a str) -> Self {
        let mut lines = text.lines().map(|line| line.split(';').next().unwrap());
        let signature = lines.next().unwrap();
        let signature = &signature[signature.find('@').unwrap()..];
        let parameters = Tokens::of(signature).instruction().operands;
        let mut blocks = Vec::new();
        for line in lines.map(str::trim) {
            if let Some(label) = line.strip_suffix(':') {
                let (phis, body) = Default::default();
                blocks.push(Block { label, phis, body });
            } else if !matches!(line, "" | "}") {
                let block = blocks.last_mut().expect("the entry block has a label");
                match Tokens::of(line).instruction() {
                    phi if phi.opcode == "phi" => block.phis.push(phi),
                    other => block.body.push(other),
                }
            }
        }
        Self { parameters, blocks }
    }

    pub fn block(&self, label: &str) -> &Block<'a> {
        self.blocks.iter().find(|b| b.label == label).unwrap()
    }

    /// The blocks that are entered from themselves or from further down. Every cycle has one.
    pub fn loop_headers(&self) -> impl Iterator<Item = &Block<'a>> {
        let is_header = |(position, header): &(usize, &Block)| {
            let jumps_back = |block: &Block| block.terminator().labels.contains(&header.label);
            self.blocks[*position..].iter().any(jumps_back)
        };
        self.blocks.iter().enumerate().filter(is_header).map(|(_, block)| block)
    }
}

impl<'a> Block<'a> {
    pub fn terminator(&self) -> &Instruction<'a> {
        self.body.last().unwrap()
    }

    pub fn definition(&self, operand: &Operand) -> Option<&Instruction<'a>> {
        let defines =
            |i: &&Instruction| matches!(operand, Operand::Local(name, _) if *name == i.name);
        self.body.iter().find(defines)
    }
}

/// What is left of a line, last token first. Commas and parentheses carry no meaning.
struct Tokens<'a>(Vec<&'a str>);

impl<'a> Tokens<'a> {
    fn of(line: &'a str) -> Self {
        let code = line.split(['!', '#', '{']).next().unwrap();
        let mut tokens = Vec::new();
        for mut word in code.split([' ', ',', '(', ')']) {
            while let Some(at) = word.find(['<', '>', '[', ']']) {
                tokens.extend([&word[..at], &word[at..=at]]);
                word = &word[at + 1..];
            }
            tokens.push(word);
        }
        tokens.retain(|token| !matches!(*token, "" | ">" | "[" | "void" | "..."));
        tokens.reverse();
        Self(tokens)
    }

    fn take(&mut self) -> &'a str {
        self.0.pop().expect("the line goes on")
    }

    fn instruction(mut self) -> Instruction<'a> {
        let mut it = Instruction::default();
        if let [.., "=", name] = self.0[..] {
            it.name = name;
            self.0.truncate(self.0.len() - 2);
        }
        it.opcode = self.take();
        while let Some(&token) = self.0.last() {
            if let [.., "]", label] | [.., label, "label"] = self.0[..] {
                it.labels.push(&label[1..]);
                self.0.truncate(self.0.len() - 2);
            } else if let Some(ty) = self.ty() {
                it.types.push(ty);
            } else if let Some(operand) = it.types.last().and_then(|&ty| self.operand(ty)) {
                it.operands.push(operand);
            } else {
                match self.take() {
                    "align" => it.align = Some(self.take().parse().unwrap()),
                    "to" | "call" => {}
                    _ if token.starts_with('@') => it.opcode = callee(token),
                    _ => it.words.push(token),
                }
            }
        }
        it
    }

    fn ty(&mut self) -> Option<Type> {
        let (lanes, element, tokens) = match self.0[..] {
            [.., element, "x", n, "x", "vscale", "<"] => {
                (VSCALE * n.parse::<usize>().ok()?, element, 6)
            }
            [.., element, "x", n, "<"] => (n.parse().ok()?, element, 4),
            [.., element] => (1, element, 1),
            [] => return None,
        };
        let width = match element {
            "float" => 32,
            "double" | "ptr" => 64,
            _ => element.strip_prefix('i')?.parse().ok()?,
        };
        self.0.truncate(self.0.len() - tokens);
        Some(Type { lanes, width })
    }

    fn operand(&mut self, ty: Type) -> Option<Operand<'a>> {
        let elements = match self.take() {
            name if name.starts_with('%') => return Some(Operand::Local(name, ty)),
            "<" => (0..ty.lanes).map(|_| self.typed_element()).collect(),
            "splat" => vec![self.typed_element(); ty.lanes],
            // LLVM 19 prints a scalable splat as the expression that builds it.
            "shufflevector" => {
                self.ty();
                assert_eq!(self.take(), "insertelement");
                let [_, splat, _, _, _] = [(); 5].map(|()| self.typed_element());
                vec![splat; ty.lanes]
            }
            token => {
                let Some(element) = element(token, ty) else {
                    self.0.push(token);
                    return None;
                };
                vec![element; ty.lanes]
            }
        };
        Some(Operand::Constant(elements, ty))
    }

    fn typed_element(&mut self) -> Element {
        let (ty, token) = (self.ty().unwrap(), self.take());
        element(token, ty).unwrap_or_else(|| panic!("the encoder lacks the constant `{token}`"))
    }
}

fn element(token: &str, ty: Type) -> Option<Element> {
    let float = |x: f64| match ty.width {
        32 => (x as f32).to_bits().into(),
        _ => x.to_bits().into(),
    };
    Some(Element::Bits(match token {
        "poison" => return Some(Element::Poison),
        "undef" => return Some(Element::Undef),
        "zeroinitializer" | "false" => 0,
        "true" => 1,
        _ if token.starts_with("0x") => {
            float(f64::from_bits(u64::from_str_radix(&token[2..], 16).ok()?))
        }
        _ if token.contains('.') => float(token.parse().ok()?),
        _ => token.parse::<i128>().ok()? as u128,
    }))
}

fn callee(symbol: &str) -> &str {
    let name = symbol[1..].trim_start_matches("llvm.");
    match name.find(|c: char| c.is_ascii_digit()) {
        Some(digit) => name[..digit].rsplit_once('.').map_or(name, |(stem, _)| stem),
        None => name,
    }
}
