//! Tests of a constant table that are not simply a function of one byte.

use super::pace::Paces;
use crate::loops::expr::{Expr, Exprs};
use crate::region::{Cast, Order, Predicate};

/// For a test that looks a wide element up, one without a table that passes only where it does. The
/// table has been read for the values up to 255, and any other counts as an event.
pub fn as_class(exprs: &mut Exprs, test: Expr) -> Option<Expr> {
    exprs.tables(&[test]).next()?;
    exprs.tables(&[test]).all(|table| table.entries.is_some()).then_some(())?;
    let element = exprs.sole_input(test)?;
    let (set, byte) = (exprs.members(test, element), exprs.resize(element, 8, Cast::Trunc));
    let is_member = exprs.in_set(byte, set);
    let is_small = exprs.compare(Predicate::new(Order::Le, false), element, 255);
    Some(exprs.and(is_small, is_member))
}

/// The byte that `test` looks up, if the test can be made for each of its 256 values at run time.
pub fn looked_up(exprs: &Exprs, paces: &Paces, test: Expr) -> Option<Expr> {
    let &[byte] = &paces.elements(exprs, &[test])[..] else { return None };
    let entries = exprs
        .closure(&[test])
        .into_iter()
        .filter_map(|entry| Some((exprs.table(entry)?, exprs[entry].args[0])));
    let entries = Vec::from_iter(entries);
    let is_by_byte = entries.iter().all(|&(table, index)| table.array.is_some() && index == byte);
    (!entries.is_empty() && is_by_byte).then_some(byte)
}
