//! What the language reference says of each operation on one lane.

use super::term::{BOOL, Term};

#[derive(Clone)]
pub struct Lane {
    pub bits: Term,
    pub poison: Term,
}

impl Lane {
    pub fn defined(bits: Term) -> Self {
        let poison = Term::truth(false);
        Self { bits, poison }
    }

    pub fn poison(width: u32) -> Self {
        Self::defined(Term::number(0, width)).poison_if(Term::truth(true))
    }

    /// Any value, or poison.
    pub fn input(name: &str, arguments: &[&Term], width: u32) -> Self {
        let poison = Term::input(&format!("{name}.poison"), arguments, BOOL);
        Self::defined(Term::input(name, arguments, width)).poison_if(poison)
    }

    pub fn poison_if(mut self, condition: Term) -> Self {
        self.poison = self.poison | condition;
        self
    }

    pub fn map(&self, change: impl FnOnce(Term) -> Term) -> Self {
        Self::defined(change(self.bits.clone())).poison_if(self.poison.clone())
    }

    pub fn zip(&self, other: &Lane, join: impl FnOnce(Term, Term) -> Term) -> Self {
        self.map(|bits| join(bits, other.bits.clone())).poison_if(other.poison.clone())
    }

    pub fn pick(condition: &Term, then: &Lane, otherwise: &Lane) -> Self {
        let bits = condition.pick(&then.bits, &otherwise.bits);
        Self::defined(bits).poison_if(condition.pick(&then.poison, &otherwise.poison))
    }

    /// Whether `self` would be a wrong replacement for `source`.
    pub fn betrays(&self, source: &Lane) -> Term {
        !source.poison.clone() & (self.poison.clone() | !self.bits.equals(&source.bits))
    }
}

/// A lane-wise operation with its flags and predicate. `width` is that of a cast's result.
pub fn evaluate(opcode: &str, words: &[&str], operands: &[&Lane], width: u32) -> Lane {
    let (predicate, flags) = match opcode {
        "icmp" | "fcmp" => (words[words.len() - 1], &words[..words.len() - 1]),
        _ => ("", words),
    };
    let bits: Vec<_> = operands.iter().map(|lane| &lane.bits).collect();
    let result = match (opcode, operands) {
        ("select", [condition, then, otherwise]) => {
            Lane::pick(&condition.bits.is(1), then, otherwise).poison_if(condition.poison.clone())
        }
        ("abs", [a, min_is_poison]) => {
            let lane = a.map(|a| a.negative().pick(&(a.like(0) - a.clone()), &a));
            let overflow = lane.bits.negative() & min_is_poison.bits.is(1);
            lane.poison_if(overflow)
        }
        ("cttz", [a, zero_is_poison]) => count_zeros(bits_of(a), zero_is_poison, a.bits.width()),
        ("ctlz", [a, zero_is_poison]) => {
            count_zeros(bits_of(a).rev(), zero_is_poison, a.bits.width())
        }
        _ => Lane::defined(compute(opcode, predicate, &bits, width))
            .poison_if(Term::any(operands.iter().map(|lane| lane.poison.clone()))),
    };
    let too_far = matches!(opcode, "shl" | "lshr" | "ashr")
        .then(|| bits[1].test("bvuge", &bits[1].like(bits[1].width().into())));
    let broken = flags.iter().map(|flag| breaks(flag, opcode, &bits, &result.bits));
    let poison = Term::any(broken.chain(too_far));
    result.poison_if(poison)
}

/// How many of `lanes` come before the first that is not zero. Poison anywhere is passed on.
pub fn count_zeros(lanes: impl Iterator<Item = Lane>, none_is_poison: &Lane, width: u32) -> Lane {
    let lanes = Vec::from_iter(lanes);
    let none = Term::number(lanes.len() as u128, width);
    let consider = |later: Term, (index, lane): (usize, &Lane)| {
        lane.bits.is(0).pick(&later, &Term::number(index as u128, width))
    };
    let count = lanes.iter().enumerate().rfold(none.clone(), consider);
    let is_refused = count.equals(&none) & none_is_poison.bits.is(1);
    Lane::defined(count).poison_if(Term::any(lanes.into_iter().map(|it| it.poison)) | is_refused)
}

/// From the lowest up.
fn bits_of(lane: &Lane) -> impl DoubleEndedIterator<Item = Lane> {
    (0..lane.bits.width()).map(|bit| lane.map(|bits| bits.slice(bit, 1)))
}

fn compute(opcode: &str, predicate: &str, operands: &[&Term], width: u32) -> Term {
    match (opcode, operands) {
        ("add" | "sub" | "mul" | "and" | "or" | "xor" | "shl" | "lshr" | "ashr", [a, b]) => {
            a.binary(&format!("bv{opcode}"), b)
        }
        ("zext" | "sext" | "trunc" | "ptrtoint", [a]) => a.resize(width, opcode == "sext"),
        ("fshl", [high, low, by]) => {
            let by = by.binary("bvurem", &by.like(by.width().into())).resize(2 * by.width(), false);
            high.above(low).binary("bvshl", &by).slice(low.width(), high.width())
        }
        ("fshr", [high, low, by]) => {
            let by =
                by.binary("bvand", &by.like((by.width() - 1).into())).resize(2 * by.width(), false);
            high.above(low).binary("bvlshr", &by).slice(0, low.width())
        }
        ("icmp", [a, b]) => icmp(predicate, a, b).bit(),
        ("fcmp", [a, b]) => fcmp(predicate, a, b).bit(),
        ("umin" | "smin", [a, b]) => icmp(&opcode.replace("min", "lt"), a, b).pick(a, b),
        ("umax" | "smax", [a, b]) => icmp(&opcode.replace("max", "gt"), a, b).pick(a, b),
        ("uadd.sat" | "usub.sat" | "sadd.sat" | "ssub.sat", [a, b]) => {
            let plain = &opcode[1..4];
            let signed_max = a.like(-1).binary("bvlshr", &a.like(1));
            let (flag, limit) = match opcode {
                "uadd.sat" => ("nuw", a.like(-1)),
                "usub.sat" => ("nuw", a.like(0)),
                _ => ("nsw", a.negative().pick(&!signed_max.clone(), &signed_max)),
            };
            let wrapped = compute(plain, "", &[a, b], width);
            breaks(flag, plain, operands, &wrapped).pick(&limit, &wrapped)
        }
        ("ctpop", [a]) => {
            let bits = (0..a.width()).map(|bit| a.slice(bit, 1).resize(a.width(), false));
            bits.reduce(|sum, bit| sum + bit).unwrap()
        }
        _ => panic!("the encoder lacks `{opcode}`"),
    }
}

/// Whether the promise that `flag` makes is broken.
fn breaks(flag: &str, opcode: &str, operands: &[&Term], result: &Term) -> Term {
    let signed = flag == "nsw";
    let floats = || {
        operands
            .iter()
            .copied()
            .filter(|_| opcode == "fcmp")
            .chain((opcode == "select").then_some(result))
    };
    match (flag, opcode, operands) {
        ("nuw" | "nsw", "add" | "sub" | "mul", [a, b]) => {
            let wide = a.width() + if opcode == "mul" { a.width() } else { 1 };
            let exact =
                compute(opcode, "", &[&a.resize(wide, signed), &b.resize(wide, signed)], wide);
            !exact.equals(&result.resize(wide, signed))
        }
        ("nuw", "shl", [a, b]) => !result.binary("bvlshr", b).equals(a),
        ("nsw", "shl", [a, b]) => !result.binary("bvashr", b).equals(a),
        ("nuw" | "nsw", "trunc", [a]) => !result.resize(a.width(), signed).equals(a),
        ("exact", "lshr" | "ashr", [a, b]) => !result.binary("bvshl", b).equals(a),
        ("disjoint", "or", [a, b]) => !a.binary("bvand", b).is(0),
        ("nneg", "zext", [a]) => a.negative(),
        ("samesign", "icmp", [a, b]) => a.binary("bvxor", b).negative(),
        ("nnan", "fcmp" | "select", _) => Term::any(floats().map(is_nan)),
        ("ninf", "fcmp" | "select", _) => {
            Term::any(floats().map(|x| magnitude(x).equals(&infinity(x))))
        }
        ("fast", "fcmp", _) => {
            Term::any(["nnan", "ninf"].map(|flag| breaks(flag, opcode, operands, result)))
        }
        ("nsz", "fcmp", _) => Term::truth(false),
        _ => panic!("the encoder lacks `{opcode} {flag}`"),
    }
}

fn icmp(predicate: &str, a: &Term, b: &Term) -> Term {
    match predicate {
        "eq" => a.equals(b),
        "ne" => !a.equals(b),
        _ => a.test(&format!("bv{predicate}"), b),
    }
}

fn fcmp(predicate: &str, a: &Term, b: &Term) -> Term {
    // Numbers are ordered as their signed magnitudes are, which also makes the two zeros equal.
    let rank = |x: &Term| x.negative().pick(&(x.like(0) - magnitude(x)), &magnitude(x));
    let unordered = is_nan(a) | is_nan(b);
    let holds = match (predicate, &predicate[1..]) {
        ("true" | "ord", _) => Term::truth(true),
        ("false" | "uno", _) => Term::truth(false),
        (_, equality @ ("eq" | "ne")) => icmp(equality, &rank(a), &rank(b)),
        (_, order) => icmp(&format!("s{order}"), &rank(a), &rank(b)),
    };
    unordered.pick(&Term::truth(predicate.starts_with(['u', 't'])), &holds)
}

fn magnitude(x: &Term) -> Term {
    x.slice(0, x.width() - 1).resize(x.width(), false)
}

fn infinity(like: &Term) -> Term {
    like.like(match like.width() {
        32 => f32::INFINITY.to_bits().into(),
        _ => f64::INFINITY.to_bits().into(),
    })
}

fn is_nan(x: &Term) -> Term {
    magnitude(x).test("bvugt", &infinity(x))
}
