//! Compares two long sums element by element. A SAT solver cannot reorder a hundred additions.

use std::collections::{BTreeMap, HashMap};

use crate::common::prover::term::Term;
use crate::memory;
use crate::simplify::{Identity, identity, lowest_bit, number, ones, parts};

/// A term, read as an unsigned number, and its factor.
type Summand = (Term, u128);

/// Holds wherever `a` and `b` differ, and perhaps elsewhere: it is whether the summands that belong
/// to some address fail to cancel. Any grouping would be sound.
pub fn may_differ(a: &Term, b: &Term) -> Term {
    let mut summands = Vec::new();
    expand(a, 1, &mut summands);
    expand(b, u128::MAX, &mut summands);
    let (mut groups, mut addresses) = (BTreeMap::new(), HashMap::new());
    for (term, factor) in summands {
        let product = term.resize(a.width(), false).binary("bvmul", &a.like(factor as i128));
        let sum = groups.entry(lowest_address(&term, &mut addresses)).or_insert(a.like(0));
        *sum = sum.clone() + product;
    }
    Term::any(groups.into_values().map(|sum| !sum.is(0)))
}

/// Adds summands that come to `factor * term`, modulo two to the width of `term`.
fn expand(term: &Term, factor: u128, summands: &mut Vec<Summand>) {
    match parts(term) {
        (name @ ("bvadd" | "bvsub"), [a, b]) => {
            expand(a, factor, summands);
            expand(b, if name == "bvadd" { factor } else { factor.wrapping_neg() }, summands);
        }
        ("bvmul", [a, b]) if number(b).is_some() => {
            expand(a, factor.wrapping_mul(number(b).unwrap()), summands)
        }
        ("extract", [wide]) if lowest_bit(term) == 0 => expand(wide, factor, summands),
        ("zero_extend", [narrow]) => {
            let exact = without_wrapping(narrow).unwrap_or_else(|| vec![(narrow.clone(), 1)]);
            summands.extend(exact.into_iter().map(|(term, own)| (term, own.wrapping_mul(factor))));
        }
        _ => summands.push((term.clone(), factor)),
    }
}

/// The summands of `sum`, if even their largest values fit in its width.
fn without_wrapping(sum: &Term) -> Option<Vec<Summand>> {
    let mut summands = Vec::new();
    expand(sum, 1, &mut summands);
    let mut room = ones(sum.width());
    for (term, factor) in &summands {
        room = room.checked_sub(largest(term).checked_mul(*factor)?)?;
    }
    Some(summands)
}

fn largest(term: &Term) -> u128 {
    match parts(term) {
        ("ite", [_, x, y]) => {
            number(x).max(number(y)).filter(|_| number(x).and(number(y)).is_some())
        }
        _ => number(term),
    }
    .unwrap_or(ones(term.width()))
}

fn lowest_address(term: &Term, known: &mut HashMap<Identity, Option<u64>>) -> Option<u64> {
    if let Some(&address) = known.get(&identity(term)) {
        return address;
    }
    let below = parts(term).1.iter().filter_map(|operand| lowest_address(operand, known)).min();
    let address = memory::address_of(term).or(below);
    known.insert(identity(term), address);
    address
}

#[test]
fn a_sum_is_widened_only_if_it_cannot_wrap() {
    use crate::common::prover::solver::{Answer, Solver};
    let sum = |count, width| {
        let bit = |index| Term::input(&format!("b{index}"), &[], 1).resize(width, false);
        (0..count).map(bit).reduce(|a, b| a + b).unwrap()
    };
    let answer =
        |count| Solver::start().can(&may_differ(&sum(count, 2).resize(8, false), &sum(count, 8)));
    assert!(matches!(answer(3), Answer::Never));
    assert!(matches!(answer(4), Answer::When(_)));
}
