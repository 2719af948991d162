//! Folds terms as they are built, so that addresses come out as numbers and equal terms are one.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use crate::common::prover::lane::Lane;
use crate::common::prover::term::{BOOL, Chooser, Node, Term};

pub type Identity = *const Node;

pub fn identity(term: &Term) -> Identity {
    Rc::as_ptr(&term.0)
}

fn same(a: &Term, b: &Term) -> bool {
    Rc::ptr_eq(&a.0, &b.0)
}

/// Whether `term` is what a `freeze` makes of poison.
fn is_choice(term: &Term) -> bool {
    term.0.head.is_empty()
}

/// The operator of a term, without its indices, and the operands.
pub fn parts(term: &Term) -> (&str, &[Term]) {
    let head = &term.0.head;
    let name = head.strip_prefix("(_ ").map_or(&head[..], |rest| rest.split(' ').next().unwrap());
    (name, &term.0.arguments)
}

/// The value of a constant. True is one.
pub fn number(term: &Term) -> Option<u128> {
    match parts(term) {
        ("true", []) => Some(1),
        ("false", []) => Some(0),
        (name, []) => name.strip_prefix("bv")?.parse().ok(),
        _ => None,
    }
}

/// A guess at the values of a nest of `ite`s: the constants in it.
pub fn constants(term: &Term) -> BTreeSet<u128> {
    let (mut found, mut seen, mut pending) = (BTreeSet::new(), HashSet::new(), vec![term]);
    while let Some(term) = pending.pop() {
        match parts(term) {
            ("ite", [_, arms @ ..]) if seen.insert(identity(term)) => pending.extend(arms),
            ("extract", [wide]) => pending.push(wide),
            ("concat", [high, low]) => {
                for upper in constants(high) {
                    found.extend(constants(low).iter().map(|lower| upper << low.width() | lower));
                }
            }
            _ => found.extend(number(term)),
        }
    }
    found.into_iter().map(|value| value & ones(term.width())).collect()
}

/// The lowest bit that an `extract` takes.
pub fn lowest_bit(extract: &Term) -> u32 {
    extract.0.head.trim_end_matches(')').rsplit(' ').next().unwrap().parse().unwrap()
}

pub fn ones(width: u32) -> u128 {
    u128::MAX >> (128 - width.max(1))
}

/// `term` with an unknown in place of each operation that `is_hidden`. If that can never hold, nor
/// can `term`.
pub fn generalise(term: &Term, is_hidden: &dyn Fn(&Term) -> bool) -> Term {
    type Seen = HashMap<Identity, Term>;
    fn visit(term: &Term, is_hidden: &dyn Fn(&Term) -> bool, seen: &mut Seen) -> Term {
        if let Some(known) = seen.get(&identity(term)) {
            return known.clone();
        }
        let new = match parts(term).1 {
            [] => term.clone(),
            _ if is_hidden(term) => Term::choice(Chooser::Adversary, term.width()),
            old => {
                let new = Vec::from_iter(old.iter().map(|own| visit(own, is_hidden, seen)));
                Term::apply(&term.0.head, &Vec::from_iter(&new), term.width())
            }
        };
        seen.insert(identity(term), new.clone());
        new
    }
    visit(term, is_hidden, &mut Seen::new())
}

#[derive(Default)]
pub struct Simplifier {
    known: HashMap<(String, Vec<Identity>), Term>,
    simple: HashSet<Identity>,
    /// Keeps the identities of choices from being used again.
    choices: Vec<Term>,
    /// The first rewrite of each shape, before and after.
    samples: BTreeMap<String, [Term; 2]>,
}

impl Simplifier {
    pub fn term(&mut self, term: &Term) -> Term {
        self.visit(term, &mut HashMap::new())
    }

    pub fn lane(&mut self, lane: &Lane) -> Lane {
        Lane { bits: self.term(&lane.bits), poison: self.term(&lane.poison) }
    }

    /// For each shape of rewrite that was made, whether its first instance can change a value,
    /// whatever lies deeper than a rewrite looks.
    pub fn mistakes(&self) -> impl Iterator<Item = (&String, Term)> {
        self.samples.iter().map(|(shape, [before, after])| {
            let children = parts(before).1.iter();
            let near = children.clone().chain(children.flat_map(|child| parts(child).1));
            let near: HashSet<_> = near.map(identity).collect();
            let is_deep = |term: &Term| {
                self.simple.contains(&identity(term)) && !near.contains(&identity(term))
            };
            (shape, generalise(&!before.test("=", after), &is_deep))
        })
    }

    fn visit(&mut self, term: &Term, seen: &mut HashMap<Identity, Term>) -> Term {
        if self.simple.contains(&identity(term)) {
            return term.clone();
        }
        if is_choice(term) {
            self.simple.insert(identity(term));
            self.choices.push(term.clone());
            return term.clone();
        }
        if let Some(simple) = seen.get(&identity(term)) {
            return simple.clone();
        }
        let simple = self.extreme(term, seen).unwrap_or_else(|| self.operation(term, seen));
        seen.insert(identity(term), simple.clone());
        simple
    }

    /// A minimum or a maximum of unknowns keeps its compare as it is, so that [`less`] can see it.
    fn extreme(&mut self, term: &Term, seen: &mut HashMap<Identity, Term>) -> Option<Term> {
        let (order, arms) = as_extreme(term)?;
        let [x, y] = arms.map(|arm| self.visit(arm, seen));
        number(&x).and(number(&y)).is_none().then_some(())?;
        let key = (format!("ite {order}"), vec![identity(&x), identity(&y)]);
        let simple = self.known.entry(key).or_insert_with(|| x.test(order, &y).pick(&x, &y));
        self.simple.insert(identity(simple));
        Some(simple.clone())
    }

    fn operation(&mut self, term: &Term, seen: &mut HashMap<Identity, Term>) -> Term {
        let arguments = Vec::from_iter(term.0.arguments.iter().map(|own| self.visit(own, seen)));
        let key = (term.0.head.clone(), arguments.iter().map(identity).collect());
        self.known.get(&key).cloned().unwrap_or_else(|| {
            let mut new = term.clone();
            Rc::make_mut(&mut new.0).arguments = arguments;
            let simple = self.settle(new);
            self.known.insert(key, simple.clone());
            simple
        })
    }

    fn settle(&mut self, term: Term) -> Term {
        let Some(rewritten) = fold(&term).or_else(|| rewrite(&term)) else {
            self.simple.insert(identity(&term));
            return term;
        };
        let name = |term| match parts(term) {
            _ if number(term).is_some() => "constant",
            (_, []) => "unknown",
            (name, _) => name,
        };
        let shape = [&term].into_iter().chain(parts(&term).1).chain([&rewritten]).map(name);
        let shape = Vec::from_iter(shape).join(" ");
        self.samples.entry(shape).or_insert_with(|| [term.clone(), rewritten.clone()]);
        self.term(&rewritten)
    }
}

/// An operation on constants.
fn fold(term: &Term) -> Option<Term> {
    let (name, operands) = parts(term);
    let width = operands.last()?.width();
    let values = operands.iter().map(number).collect::<Option<Vec<_>>>()?;
    let signed = |value: u128| (value << (128 - width)) as i128 >> (128 - width);
    let value = match (name, &values[..]) {
        ("not" | "bvnot", &[a]) => !a,
        ("and" | "bvand", &[a, b]) => a & b,
        ("or" | "bvor", &[a, b]) => a | b,
        ("bvxor", &[a, b]) => a ^ b,
        ("bvadd", &[a, b]) => a.wrapping_add(b),
        ("bvsub", &[a, b]) => a.wrapping_sub(b),
        ("bvmul", &[a, b]) => a.wrapping_mul(b),
        ("bvshl" | "bvlshr", &[_, b]) if b >= width.into() => 0,
        ("bvshl", &[a, b]) => a << b,
        ("bvlshr", &[a, b]) => a >> b,
        ("bvashr", &[a, b]) => (signed(a) >> b.min(127)) as u128,
        ("=", &[a, b]) => (a == b).into(),
        ("bvult", &[a, b]) | ("bvugt", &[b, a]) => (a < b).into(),
        ("bvule", &[a, b]) | ("bvuge", &[b, a]) => (a <= b).into(),
        ("bvslt", &[a, b]) | ("bvsgt", &[b, a]) => (signed(a) < signed(b)).into(),
        ("bvsle", &[a, b]) | ("bvsge", &[b, a]) => (signed(a) <= signed(b)).into(),
        ("concat", &[a, b]) => a << width | b,
        ("extract", &[a]) => a >> lowest_bit(term),
        ("zero_extend", &[a]) => a,
        ("sign_extend", &[a]) => signed(a) as u128,
        _ => return None,
    };
    Some(match term.width() {
        BOOL => Term::truth(value & 1 != 0),
        width => Term::number(value, width),
    })
}

fn rewrite(term: &Term) -> Option<Term> {
    let (name, operands) = parts(term);
    let (width, all) = (term.width(), ones(term.width()));
    let constants = Vec::from_iter(operands.iter().map(number));
    Some(match (name, operands, &constants[..]) {
        ("ite", [_, x, _], [Some(1), ..]) | ("ite", [_, _, x], [Some(0), ..]) => x.clone(),
        ("ite", [_, x, y], _) | ("and" | "or", [x, y], _) if same(x, y) => x.clone(),
        ("ite", [condition, x, y], _) => match parts(y) {
            // Many paths store the same value.
            ("ite", [other, again, old]) if same(x, again) => {
                (condition.clone() | other.clone()).pick(x, old)
            }
            _ => return pull_out_sum(condition, x, y),
        },
        ("=", [x, y], _) if same(x, y) => Term::truth(true),
        ("=", [x, _], &[_, Some(value)]) => match parts(x) {
            ("ite", [condition, yes, no]) if (number(yes), number(no)) == (Some(1), Some(0)) => {
                [!condition.clone(), condition.clone()].get(value as usize)?.clone()
            }
            _ => return None,
        },
        ("bvugt" | "bvsgt", [x, y], _) => y.test(&name.replace("gt", "lt"), x),
        ("bvuge" | "bvsge", [x, y], _) => !x.test(&name.replace("ge", "lt"), y),
        ("bvule" | "bvsle", [x, y], _) => !y.test(&name.replace("le", "lt"), x),
        ("bvult" | "bvslt", [x, y], _) => return less(name, [x, y]),
        ("not", [x], _) if parts(x).0 == "not" => parts(x).1[0].clone(),
        ("or" | "bvor" | "bvadd" | "bvsub" | "bvshl" | "bvlshr", [x, _], [_, Some(0)])
        | ("or" | "bvor" | "bvadd", [_, x], [Some(0), _])
        | ("and" | "bvand", [_, x], [_, Some(0)])
        | ("and" | "bvand", [x, _], [Some(0), _])
        | ("and" | "bvmul", [x, _], [_, Some(1)])
        | ("and", [_, x], [Some(1), _])
        | ("or", [_, x], [_, Some(1)])
        | ("or", [x, _], [Some(1), _]) => x.clone(),
        ("bvand", [x, _], &[_, Some(mask)]) if mask & mask.wrapping_add(1) == 0 => {
            x.slice(0, mask.count_ones()).resize(width, false)
        }
        ("bvlshr", [x, _], &[_, Some(by)]) if by < width.into() => {
            x.slice(by as u32, width - by as u32).resize(width, false)
        }
        // `x & (x - 1)`, where the lowest set bit is known.
        ("bvand", [x, less], _) => match (parts(x), parts(less)) {
            (("concat", [high, low]), ("bvadd", [y, step]))
                if same(x, y) && number(step) == Some(all) =>
            {
                let value = number(low).filter(|&value| value != 0)?;
                high.above(&Term::number(value & (value - 1), low.width()))
            }
            _ => return None,
        },
        ("extract", [x], _) => return extract(x, lowest_bit(term), width),
        _ => return None,
    })
}

/// `c ? n + d : n` as `n + (c ? d : 0)`, which leaves a count one flat sum.
fn pull_out_sum(condition: &Term, x: &Term, y: &Term) -> Option<Term> {
    let readings = |sum: &Term| match parts(sum) {
        _ if sum.width() == BOOL => Vec::new(),
        ("bvadd", [a, b]) => vec![[sum.clone(), sum.like(0)], [a.clone(), b.clone()]],
        _ => vec![[sum.clone(), sum.like(0)]],
    };
    readings(x).into_iter().find_map(|[base, more]| {
        let [_, other] = readings(y).into_iter().find(|own| same(&own[0], &base))?;
        Some(base + condition.pick(&more, &other))
    })
}

/// Reads `x < y ? x : y` or `x > y ? x : y` as the order and the two arms.
fn as_extreme(term: &Term) -> Option<(&str, [&Term; 2])> {
    let ("ite", [condition, x, y]) = parts(term) else { return None };
    let (order @ ("bvult" | "bvslt" | "bvugt" | "bvsgt"), [a, b]) = parts(condition) else {
        return None;
    };
    (same(a, x) && same(b, y)).then_some((order, [x, y]))
}

/// Takes a compare of a minimum, a maximum or a frozen value apart into compares of elements.
fn less(order: &str, sides: [&Term; 2]) -> Option<Term> {
    let all = ones(sides[0].width());
    let least = if order == "bvslt" { all ^ all >> 1 } else { 0 };
    if number(sides[1]) == Some(least) || number(sides[0]) == Some(all ^ least) {
        return Some(Term::truth(false));
    }
    (0..2).find_map(|side| {
        let ("ite", [condition, x, y]) = parts(sides[side]) else { return None };
        let [of_x, of_y] = [x, y].map(|arm| match side {
            0 => arm.test(order, sides[1]),
            _ => sides[0].test(order, arm),
        });
        if is_choice(x) {
            return Some(condition.pick(&of_x, &of_y));
        }
        let (own, _) = as_extreme(sides[side]).filter(|(own, _)| own[..3] == order[..3])?;
        let is_minimum = own == order;
        Some(if is_minimum == (side == 0) { of_x | of_y } else { of_x & of_y })
    })
}

fn extract(x: &Term, low: u32, width: u32) -> Option<Term> {
    Some(match parts(x) {
        _ if width == x.width() => x.clone(),
        ("extract", [inner]) => inner.slice(lowest_bit(x) + low, width),
        ("concat", [_, inner]) | ("zero_extend" | "sign_extend", [inner])
            if low + width <= inner.width() =>
        {
            inner.slice(low, width)
        }
        ("concat", [high, rest]) if low >= rest.width() => high.slice(low - rest.width(), width),
        ("zero_extend", [inner]) if low >= inner.width() => Term::number(0, width),
        _ => return None,
    })
}
