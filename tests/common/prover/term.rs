//! SMT-LIB terms over booleans and bit vectors.

use std::collections::HashMap;
use std::ops::{Add, BitAnd, BitOr, Not, Sub};
use std::rc::Rc;

/// The width that stands for the sort `Bool`.
pub const BOOL: u32 = 0;

/// Who picks the value of a symbol.
#[derive(Clone, Copy, PartialEq)]
pub enum Chooser {
    /// Inputs, and what the target makes of `freeze` and `undef`: every value has to work.
    Adversary,
    /// What the source makes of `freeze` and `undef`: one value that works is enough.
    Source,
}

#[derive(Clone)]
pub struct Node {
    pub head: String,
    pub arguments: Vec<Term>,
    pub width: u32,
    /// Set for symbols, which have to be declared.
    pub chooser: Option<Chooser>,
    /// Whether an `undef` lies below that no `freeze` has pinned.
    wavers: bool,
}

#[derive(Clone)]
pub struct Term(pub Rc<Node>);

impl Term {
    pub fn apply(head: impl Into<String>, arguments: &[&Term], width: u32) -> Self {
        Self(Rc::new(Node {
            head: head.into(),
            arguments: arguments.iter().copied().cloned().collect(),
            width,
            chooser: None,
            wavers: arguments.iter().any(|argument| argument.wavers()),
        }))
    }

    fn with(mut self, change: impl FnOnce(&mut Node)) -> Self {
        change(Rc::make_mut(&mut self.0));
        self
    }

    /// An unknown that source and target share: a constant, or a function if it has arguments.
    pub fn input(name: &str, arguments: &[&Term], width: u32) -> Self {
        Self::apply(name, arguments, width).with(|node| node.chooser = Some(Chooser::Adversary))
    }

    /// An unknown like no other, which gets its name when it is written out.
    pub fn choice(chooser: Chooser, width: u32) -> Self {
        Self::apply("", &[], width).with(|node| node.chooser = Some(chooser))
    }

    /// A choice that [`Term::reread`] makes anew.
    pub fn undef(chooser: Chooser, width: u32) -> Self {
        Self::choice(chooser, width).with(|node| node.wavers = true)
    }

    /// The same term with every `undef` in it decided for good.
    pub fn pinned(self) -> Self {
        self.with(|node| node.wavers = false)
    }

    pub fn wavers(&self) -> bool {
        self.0.wavers
    }

    /// The term as one more use sees it: with fresh choices for its `undef`s.
    pub fn reread(&self, seen: &mut HashMap<*const Node, Term>) -> Self {
        if !self.wavers() {
            return self.clone();
        }
        if let Some(term) = seen.get(&Rc::as_ptr(&self.0)) {
            return term.clone();
        }
        let term = match (self.0.chooser, &self.0.arguments[..]) {
            (Some(chooser), []) => Self::undef(chooser, self.width()),
            (_, old) => {
                let new = old.iter().map(|term| term.reread(seen)).collect();
                self.clone().with(|node| node.arguments = new)
            }
        };
        seen.insert(Rc::as_ptr(&self.0), term.clone());
        term
    }

    pub fn truth(value: bool) -> Self {
        Self::apply(value.to_string(), &[], BOOL)
    }

    pub fn any(terms: impl IntoIterator<Item = Term>) -> Self {
        terms.into_iter().fold(Self::truth(false), |a, b| a | b)
    }

    pub fn number(value: u128, width: u32) -> Self {
        let value = value & (u128::MAX >> 128u32.saturating_sub(width));
        Self::apply(format!("(_ bv{value} {width})"), &[], width)
    }

    /// A number as wide as `self`.
    pub fn like(&self, value: i128) -> Self {
        Self::number(value as u128, self.width().min(128)).resize(self.width(), true)
    }

    pub fn width(&self) -> u32 {
        self.0.width
    }

    pub fn binary(&self, head: &str, other: &Term) -> Self {
        Self::apply(head, &[self, other], self.width())
    }

    pub fn test(&self, head: &str, other: &Term) -> Self {
        Self::apply(head, &[self, other], BOOL)
    }

    pub fn equals(&self, other: &Term) -> Self {
        match [self, other].map(|term| term.0.head.strip_prefix("(_ bv")) {
            [Some(a), Some(b)] => Self::truth(a == b),
            _ => self.test("=", other),
        }
    }

    pub fn is(&self, value: i128) -> Self {
        self.equals(&self.like(value))
    }

    pub fn negative(&self) -> Self {
        self.slice(self.width() - 1, 1).is(1)
    }

    pub fn pick(&self, then: &Term, otherwise: &Term) -> Self {
        match self.0.head.as_str() {
            "true" => then.clone(),
            "false" => otherwise.clone(),
            _ => Self::apply("ite", &[self, then, otherwise], then.width()),
        }
    }

    /// A boolean as an `i1`.
    pub fn bit(&self) -> Self {
        self.pick(&Self::number(1, 1), &Self::number(0, 1))
    }

    pub fn slice(&self, low: u32, width: u32) -> Self {
        Self::apply(format!("(_ extract {} {low})", low + width - 1), &[self], width)
    }

    pub fn above(&self, low: &Term) -> Self {
        Self::apply("concat", &[self, low], self.width() + low.width())
    }

    pub fn resize(&self, width: u32, signed: bool) -> Self {
        let kind = if signed { "sign" } else { "zero" };
        match width.checked_sub(self.width()) {
            None => self.slice(0, width),
            Some(0) => self.clone(),
            Some(more) => Self::apply(format!("(_ {kind}_extend {more})"), &[self], width),
        }
    }

    /// `and` or `or`, of booleans or of bits. Most poison flags are plainly false, and fold here.
    fn connect(self, head: &str, neutral: &str, other: Term) -> Self {
        match self.width() {
            BOOL if self.0.head == neutral => other,
            BOOL if other.0.head == neutral => self,
            BOOL => self.binary(head, &other),
            _ => self.binary(&format!("bv{head}"), &other),
        }
    }
}

impl Not for Term {
    type Output = Term;
    fn not(self) -> Term {
        let head = if self.width() == BOOL { "not" } else { "bvnot" };
        Term::apply(head, &[&self], self.width())
    }
}

impl BitAnd for Term {
    type Output = Term;
    fn bitand(self, other: Term) -> Term {
        self.connect("and", "true", other)
    }
}

impl BitOr for Term {
    type Output = Term;
    fn bitor(self, other: Term) -> Term {
        self.connect("or", "false", other)
    }
}

impl Add for Term {
    type Output = Term;
    fn add(self, other: Term) -> Term {
        self.binary("bvadd", &other)
    }
}

impl Sub for Term {
    type Output = Term;
    fn sub(self, other: Term) -> Term {
        self.binary("bvsub", &other)
    }
}
