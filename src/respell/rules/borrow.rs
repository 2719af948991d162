//! `a <s b`  ⇔  `d ^ ((a ^ b) & (a ^ d)) <s 0`, and `a <u b`  ⇔  `d ^ ((a ^ b) & (b ^ d)) <s 0`,
//! where `d = a - b`.
//!
//! Holds once the operands are frozen. Where the signs agree the subtraction cannot overflow, and
//! `d` has the answer; where they differ, the sign of one operand does. A constant whose lanes have
//! one sign leaves just an `and` or an `or` of the two.

use super::{Effect, Ordering, Rule, Then};
use crate::region::{Binary, Cast, Id, Order, Region};

pub const RULE: Rule =
    Rule { name: "borrow", effect: Effect::Subtracts, then: Then::Stop, variants: &[rewrite] };

fn rewrite(region: &mut Region, id: Id) -> Option<()> {
    let Ordering { predicate, left, right, ty, .. } = Ordering::of(region, id)?;
    let operands = match predicate.order {
        Order::Lt => [left, right],
        Order::Gt => [right, left],
        _ => return None,
    };
    let [a, b] = operands.map(|operand| region.add_frozen(id, operand));
    // If the signs differ, `a` is the lesser when this one is negative and the other is not.
    let (deciding, other) = if predicate.signed { (a, b) } else { (b, a) };
    let [deciding_is_negative, other_is_negative] = [deciding, other].map(|id| sign(region, id));

    let at = &mut region.at(id);
    let difference = at.binary(Binary::Sub, a, b);
    let answer = match (deciding_is_negative, other_is_negative) {
        (_, Some(true)) => at.binary(Binary::And, deciding, difference),
        (_, Some(false)) => at.binary(Binary::Or, deciding, difference),
        (Some(is_negative), None) => {
            let inverse = at.not(other);
            at.binary(if is_negative { Binary::Or } else { Binary::And }, inverse, difference)
        }
        (None, None) => {
            let signs_differ = at.binary(Binary::Xor, a, b);
            let disagrees = at.binary(Binary::Xor, deciding, difference);
            let is_wrong = at.binary(Binary::And, signs_differ, disagrees);
            at.binary(Binary::Xor, difference, is_wrong)
        }
    };
    let extended = at.binary_with(Binary::AShr, answer, i64::from(ty.bits()) - 1);
    at.replace_extensions(Cast::SExt, extended);
    let is_less = at.is_negative(answer);
    at.replace_with(is_less);
    Some(())
}

/// Whether `id` is negative, if it is a constant whose lanes agree on that.
fn sign(region: &Region, id: Id) -> Option<bool> {
    let constant = region.constant(id)?;
    [true, false].into_iter().find(|&is_negative| constant.all(|lane| (lane < 0) == is_negative))
}
