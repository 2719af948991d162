//! What has to hold for a number of iterations to be taken at once, and in what order to find out.
//!
//! The order is the path's own. A load from a fixed address is performed only once the first
//! iteration is known to come to it, which may mean testing that iteration's elements one by one.

use super::cycle::Action;
use super::pace::{Pace, Paces};
use super::settle::Path;
use crate::llvm::{Host, Instruction, Loop};
use crate::loops::expr::{Expr, Exprs, Op};
use crate::loops::refusal::{Outcome, SHORT, refuse, require};
use crate::policy::SHORT_SEARCH;
use crate::region::{Binary, Order, Predicate};

#[derive(Clone, Copy, PartialEq)]
pub enum Check {
    Holds(Expr),
    /// At most this many iterations may be taken.
    Limit(Expr),
    /// The limits so far allow one iteration.
    HasRoom,
    /// The place for a load.
    Fetch(Expr),
}

#[derive(Clone)]
pub struct Checks {
    pub list: Vec<Check>,
    /// Whether they show that the first iteration passes its tests of elements, up to its last load.
    pub tests_first: bool,
}

/// The bytes that the first iteration reads or writes in one array or cell.
#[derive(Clone)]
struct Range<'ir> {
    start: Expr,
    bytes: i64,
    step: i64,
    is_written: bool,
    /// The bytes of one access.
    unit: i64,
    /// Whether it is read again after an output has been stored.
    is_read_late: bool,
    accesses: Vec<Instruction<'ir>>,
    /// The last action that touches it.
    last: usize,
}

impl Checks {
    /// If `must_test_first`, the first iteration's elements are tested whether or not a cell needs it.
    pub fn of<'ir>(
        host: &'ir Host,
        lp: Loop<'ir>,
        exprs: &mut Exprs<'ir>,
        path: &Path<'ir>,
        must_test_first: bool,
    ) -> Outcome<'ir, Self> {
        let (actions, paces) = (&path.cycle.actions, &path.paces);
        let ranges = ranges(exprs, path);
        let mut checks = Self { list: Vec::new(), tests_first: false };
        // What is still to be checked if a load depends on it.
        let (mut unchecked, mut has_new_limit) = (Vec::new(), false);
        for (at, &action) in actions.iter().enumerate() {
            let start = checks.list.len();
            match action {
                Action::Premise(test) => checks.list.push(Check::Holds(test)),
                Action::Test(test) if paces.get(test) == Pace::INVARIANT => {
                    checks.list.push(Check::Holds(test))
                }
                Action::Test(test) if paces.get(test) != Pace::Element => {
                    checks.list.push(Check::Limit(iterations_while(exprs, paces, test)))
                }
                Action::Test(test) | Action::Reached(test) => unchecked.push(test),
                Action::Load(load)
                    if actions[..at].contains(&action)
                        || paces.is_element(exprs, load) && !must_test_first => {}
                Action::Load(load) => {
                    let is_anywhere =
                        |inst: Instruction| inst.is_speculatable() && !lp.defines(inst.operand(0));
                    if !path.cycle.accesses_to(exprs[load].args[0]).any(is_anywhere) {
                        checks
                            .list
                            .extend(std::mem::take(&mut has_new_limit).then_some(Check::HasRoom));
                        checks.tests_first |=
                            unchecked.iter().any(|&test| paces.get(test) == Pace::Element);
                        checks.list.extend(unchecked.drain(..).map(Check::Holds));
                    }
                    checks
                        .list
                        .extend((!paces.is_element(exprs, load)).then_some(Check::Fetch(load)));
                }
                Action::Store { .. } => {}
            }
            for (index, range) in ranges.iter().enumerate().filter(|(_, range)| range.last == at) {
                for other in &ranges[..index] {
                    checks.list.extend(apart(host, exprs, [other, range])?);
                }
                checks.list.extend(within_object(host, lp, exprs, range)?);
            }
            has_new_limit |=
                checks.list[start..].iter().any(|check| matches!(check, Check::Limit(_)));
        }
        Ok(checks)
    }
}

/// A number of iterations, from the first, for which a compare of what steps with an invariant holds.
fn iterations_while(exprs: &mut Exprs, paces: &Paces, test: Expr) -> Expr {
    let (Op::ICmp(mut predicate), &[mut position, mut end]) =
        (exprs[test].op, &exprs[test].args[..])
    else {
        unreachable!("a path has no other bounds");
    };
    if paces.get(position) == Pace::INVARIANT {
        (predicate, position, end) = (predicate.swapped(), end, position);
    }
    let (step, ty) = (paces.step(position).expect("it steps"), exprs[position].ty);
    let is_past = predicate != Predicate::NE
        && matches!(predicate.order, Order::Gt | Order::Ge) == (step > 0);
    if is_past {
        // It holds until the position wraps.
        let least = ty.least(predicate.signed);
        end = exprs.constant(ty, if step > 0 { !least } else { least });
    }
    let [low, high] = if step > 0 { [position, end] } else { [end, position] };
    let distance = match predicate {
        Predicate::NE => exprs.binary(Binary::Sub, high, low),
        Predicate { signed: false, .. } => exprs.binary(Binary::USubSat, high, low),
        _ => {
            let high = exprs.binary(Binary::SMax, high, low);
            exprs.binary(Binary::Sub, high, low)
        }
    };
    let (count, none) = (steps_in(exprs, distance, step), exprs.constant(ty, 0));
    if is_past { exprs.select(test, count, none) } else { count }
}

/// At most `distance / |step|`, without a division.
fn steps_in(exprs: &mut Exprs, distance: Expr, step: i64) -> Expr {
    match step.unsigned_abs().next_power_of_two().ilog2() {
        0 => distance,
        places if places >= exprs[distance].ty.bits() => exprs.constant(exprs[distance].ty, 0),
        places => exprs.with(Binary::LShr, distance, places.into()),
    }
}

/// In the order of their last accesses. A cell that is both read and written is one range, while an
/// array that is both is two.
fn ranges<'ir>(exprs: &Exprs<'ir>, path: &Path<'ir>) -> Vec<Range<'ir>> {
    // A table that is read at run time counts as one large cell.
    let table = |entry: Expr| {
        let start = exprs.table(entry).filter(|table| table.entries.is_none())?.array?;
        let (unit, accesses) =
            (i64::from(exprs[entry].ty.bits() / 8), path.cycle.accesses_to(start).collect());
        Some(Range {
            start,
            bytes: 256 * unit,
            step: 0,
            is_written: false,
            unit,
            is_read_late: false,
            accesses,
            last: 0,
        })
    };
    let mut ranges =
        Vec::from_iter(exprs.closure(&path.cycle.roots()).into_iter().filter_map(table));
    ranges.dedup_by_key(|range| (range.start, range.bytes));
    let mut has_output = false;
    for (at, &action) in path.cycle.actions.iter().enumerate() {
        let (start, accessed, is_written) = match action {
            Action::Load(load) => (exprs[load].args[0], load, false),
            Action::Store { address, value } => (address, value, true),
            _ => continue,
        };
        let (step, bytes) =
            (path.paces.step(start).expect("it steps"), i64::from(exprs[accessed].ty.bits() / 8));
        has_output |= is_written && step != 0;
        let accesses = Vec::from_iter(path.cycle.accesses_to(start));
        let is_part = |range: &Range| match step {
            0 => {
                range.start == start
                    && range.bytes == bytes
                    && range
                        .accesses
                        .iter()
                        .all(|inst| inst.accessed_type() == accesses[0].accessed_type())
            }
            _ => {
                range.step == step
                    && range.is_written == is_written
                    && exprs
                        .distance(range.start, start)
                        .is_some_and(|distance| i32::try_from(distance).is_ok())
            }
        };
        let mut new = Range {
            start,
            bytes,
            step,
            is_written,
            unit: bytes,
            is_read_late: false,
            accesses: accesses.clone(),
            last: at,
        };
        if let Some(index) = ranges.iter().position(is_part) {
            let old = ranges.remove(index);
            let distance = exprs.distance(old.start, start).expect("it is a part");
            // A higher element is not changed by a store that trails a lower one.
            new.is_read_late =
                old.is_read_late || has_output && !is_written && (0..old.bytes).contains(&distance);
            new.start = if distance < 0 { start } else { old.start };
            new.bytes = old.bytes.max(distance + bytes) - distance.min(0);
            new.is_written |= old.is_written;
            new.accesses.extend(old.accesses);
            // A cell has its checks as early as can be, before a load that a stale value could mislead.
            new.last = if step == 0 { old.last } else { at };
        } else {
            new.is_read_late = has_output && !is_written;
        }
        ranges.push(new);
    }
    ranges.sort_by_key(|range| range.last);
    ranges
}

/// What keeps a store from changing what is loaded, or what another store has written.
fn apart<'ir>(host: &Host, exprs: &mut Exprs, pair: [&Range<'ir>; 2]) -> Outcome<'ir, Vec<Check>> {
    let [written, other] = if pair[0].is_written { pair } else { [pair[1], pair[0]] };
    let mut stores = written.accesses.iter().filter(|inst| inst.has_side_effects());
    let may_clobber =
        |&store: &Instruction| other.accesses.iter().any(|&access| host.may_clobber(store, access));
    if !written.is_written || !stores.any(may_clobber) {
        return Ok(Vec::new());
    }
    let checks = match (written.step, other.step) {
        (0, 0) => {
            let gap = gap(exprs, other.start, written.start, written.bytes - 1);
            vec![Check::Holds(exprs.compare(
                Predicate::new(Order::Gt, false),
                gap,
                written.bytes + other.bytes - 2,
            ))]
        }
        (0, _) => vec![before_meeting(exprs, other, written)],
        (_, 0) => vec![before_meeting(exprs, written, other)],
        (out, input) if out < 0 || input < 0 || other.is_written => {
            return refuse(
                "it stores to an array that may overlap another which it walks backwards or stores to; `restrict` would rule that out",
            );
        }
        // An output that trails its input, as when text is unescaped in place, changes only what has
        // been read. One that leads it must not be caught up with.
        (out, input) if out <= input => {
            let overhang = (written.bytes - out).max(0);
            let spared = overhang + if other.is_read_late { written.unit } else { 0 };
            let lead = gap(exprs, other.start, written.start, spared - 1);
            let margin = exprs.constant(exprs[lead].ty, other.bytes - other.unit + spared);
            let lead = if exprs.as_constant(margin) == Some(0) {
                lead
            } else {
                exprs.binary(Binary::USubSat, lead, margin)
            };
            vec![Check::Limit(steps_in(exprs, lead, input))]
        }
        _ => vec![before_meeting(exprs, written, other), before_meeting(exprs, other, written)],
    };
    let never = |check: &Check| matches!(*check, Check::Holds(expr) | Check::Limit(expr) if exprs.as_constant(expr) == Some(0));
    require(!checks.iter().any(never), "each iteration reads what the one before has stored")?;
    Ok(checks)
}

/// `to - from + more`, which wraps to a huge number if `to` is behind.
fn gap(exprs: &mut Exprs, from: Expr, to: Expr, more: i64) -> Expr {
    let known = exprs.distance(from, to).map(|distance| exprs.constant(exprs[to].ty, distance));
    let distance = known.unwrap_or_else(|| exprs.binary(Binary::Sub, to, from));
    exprs.with(Binary::Add, distance, more)
}

/// The iterations before `moving` comes to where `fixed` is at first.
fn before_meeting(exprs: &mut Exprs, moving: &Range, fixed: &Range) -> Check {
    let [low, high] = if moving.step > 0 { [moving, fixed] } else { [fixed, moving] };
    let distance = gap(exprs, low.start, high.start, high.bytes - 1);
    let margin = fixed.bytes - 1 + (moving.bytes - moving.step.abs()).max(0);
    let margin = exprs.constant(exprs[distance].ty, margin);
    let room = exprs.binary(Binary::USubSat, distance, margin);
    Check::Limit(steps_in(exprs, room, moving.step))
}

/// A variable of known size is never read past, and a small one is not worth vector code.
fn within_object<'ir>(
    host: &'ir Host,
    lp: Loop<'ir>,
    exprs: &mut Exprs<'ir>,
    range: &Range<'ir>,
) -> Outcome<'ir, Option<Check>> {
    if range.step == 0 {
        return Ok(None);
    }
    let access = range.accesses[0];
    let [(base, Some(size))] = host.underlying_objects(access.accessed_pointer())[..] else {
        return Ok(None);
    };
    require(size > SHORT_SEARCH * range.step.unsigned_abs(), SHORT)?;
    let is_available = base
        .as_instruction()
        .is_none_or(|inst| host.dominates(inst.block(), lp.header()) && !lp.defines(base));
    if range.is_written || !is_available {
        return Ok(None);
    }
    let base = exprs.intern(Op::Invariant(base), exprs[range.start].ty, &[]);
    let room = match range.step > 0 {
        true => gap(exprs, range.start, base, size as i64),
        false => gap(exprs, base, range.start, range.bytes),
    };
    Ok(Some(Check::Limit(steps_in(exprs, room, range.step))))
}
