//! Running extremes, where each event overwrites all that the earlier ones did.
//!
//! ```c
//! if (a[i] > top) top = a[i], where = i;
//! if (a[i] > a[best]) best = i;
//! if (a[i] > k) last = i;
//! ```
//!
//! Only the last event then matters, so the time does not depend on how many there are. Every iteration
//! performs the key's loads, so nothing is read ahead of the source.

use super::{Recognised, Use, check_unrolling};
use crate::llvm::BasicBlock;
use crate::loops::analyse::lanes::lanes;
use crate::loops::analyse::path::{
    Action, Checks, Cycle, Kernel, Pace, Path, Paths, Role, Variable,
};
use crate::loops::analyse::stock;
use crate::loops::build::Choice;
use crate::loops::build::entries::Entries;
use crate::loops::build::flow::Taken;
use crate::loops::build::peak::{Peak, Ranking};
use crate::loops::build::route::Route;
use crate::loops::build::site::{BackOff, Site};
use crate::loops::build::widen::Shape;
use crate::loops::expr::{Code, Expr, Exprs, Op};
use crate::loops::price::{Offer, Priced, Pricer, Quote, Sample};
use crate::loops::refusal::{SHORT, STRIDED, require};
use crate::policy::{DENSE_STRETCH, PEAK_ELEMENTS, REGISTERS_PER_STEP, SHORT_SEARCH};
use crate::region::{Binary, Cast, Order, Predicate};
use std::collections::HashMap;
use std::fmt;

pub const RULE: &str = "loops-extreme";

struct Extreme<'ir> {
    /// The path without an event.
    route: Route<'ir>,
    peak: Peak<'ir>,
    /// Whether a key beats the threshold, among the kernel's expressions.
    wins: Expr,
    /// What an event does.
    records: Vec<Variable<'ir>>,
}

/// A compare of a key with a threshold, which at each event becomes that key.
struct Contest {
    key: Expr,
    threshold: Expr,
    ranking: Ranking,
}

pub fn recognise<'ir>(paths: &mut Paths<'ir>) -> Recognised<'ir> {
    let Paths { host, lp, exprs, cycles, paths, .. } = paths;
    let [one, other] = &cycles[..] else { return Ok(None) };
    let candidates = paths.iter().flat_map(|path| [(path, one, other), (path, other, one)]);
    let mut found = candidates.filter_map(|(path, quiet, event)| {
        let mut path = path.clone();
        let records = records(exprs, &mut path, quiet, event)?;
        Some((contest(exprs, &mut path, &records)?, path, records))
    });
    let Some((contest, path, records)) = found.next() else { return Ok(None) };
    require(!stock::may_vectorise(host, *lp), stock::REASON)?;
    check_unrolling(*lp)?;
    require(host.most_trips(*lp).is_none_or(|trips| u64::from(trips) > SHORT_SEARCH), SHORT)?;
    let checks = Checks::of(host, *lp, exprs, &path, false)?;
    if checks.tests_first {
        return Ok(None);
    }

    let mut kernel = Kernel::new(exprs, &path, &path.data_tests())?;
    require(kernel.elements_per_iteration()? == 1, STRIDED)?;
    let quiet = kernel.translate(exprs, &path, path.data_tests()[0]);
    let wins = kernel.code.exprs.not(quiet);
    let (key, threshold, ranking) = match contest {
        Some(Contest { key, threshold, ranking }) => (
            kernel.translate(exprs, &path, key),
            kernel.translate(exprs, &path, threshold),
            ranking,
        ),
        // The last lane of a mask is the last that reaches one, as a number.
        None => {
            let code = &mut kernel.code.exprs;
            let key = code.resize(wins, code.widest(&[wins]), Cast::SExt);
            let ranking =
                Ranking::of(Op::ICmp(Predicate::new(Order::Le, true))).expect("it is an order");
            (key, code.constant(code[key].ty, -1), ranking)
        }
    };
    let lanes = lanes(host, &kernel.code.exprs, &[wins])?;
    let shape = Shape::of((lanes * REGISTERS_PER_STEP).min(lanes.max(32)), lanes);
    let route = Route {
        host,
        lp: *lp,
        exprs: exprs.clone(),
        path,
        checks,
        least_room: shape.elements(),
        lanes,
    };
    Ok(Some(Box::new(Extreme {
        route,
        peak: Peak { kernel, key, threshold, ranking, shape },
        wins,
        records,
    })))
}

/// The variables that `event` sets, if it differs from `quiet`, the cycle of `path`, in nothing else.
fn records<'ir>(
    exprs: &mut Exprs<'ir>,
    path: &mut Path<'ir>,
    quiet: &Cycle<'ir>,
    event: &Cycle<'ir>,
) -> Option<Vec<Variable<'ir>>> {
    let &[test] = &path.data_tests()[..] else { return None };
    let others = |cycle: &Cycle, test| {
        let mut tests = Vec::from_iter(cycle.tests());
        tests.remove(tests.iter().position(|&own| own == test)?);
        tests.sort();
        cycle.stores().next().is_none().then_some(tests)
    };
    let is_loaded = |load| event.actions.contains(&Action::Load(load));
    (others(quiet, test)? == others(event, exprs.not(test))?
        && path.paces.elements(exprs, &[test]).into_iter().all(is_loaded))
    .then_some(())?;
    let mut records = Vec::new();
    for ((variable, &(_, if_quiet)), &(_, next)) in
        path.variables.iter().zip(&quiet.next).zip(&event.next)
    {
        match variable.role {
            Role::Count { .. } => return None,
            _ if next == if_quiet => {}
            Role::Step(0) if path.paces.extend_to(exprs, next) != Pace::Unknown => {
                records.push(Variable { role: Role::Derived(next), ..*variable })
            }
            _ => return None,
        }
    }
    // Nothing but the one test may read what an event has recorded.
    let mut roots = Vec::from_iter(
        event.next.iter().map(|next| next.1).chain(quiet.tests().filter(|&other| other != test)),
    );
    roots.extend(path.paces.elements(exprs, &[test]));
    let read = exprs.closure(&roots);
    let is_fit =
        !records.is_empty() && !records.iter().any(|record| read.contains(&record.current));
    (is_fit && exprs.tables(&[&roots[..], &[test]].concat()).next().is_none()).then_some(records)
}

/// The inner `None` is for a test that no event changes.
fn contest<'ir>(
    exprs: &mut Exprs<'ir>,
    path: &mut Path<'ir>,
    records: &[Variable<'ir>],
) -> Option<Option<Contest>> {
    let wins = exprs.not(path.data_tests()[0]);
    let mut after = HashMap::from_iter(records.iter().filter_map(|record| match record.role {
        Role::Derived(next) => Some((record.current, next)),
        _ => None,
    }));
    let mut is_fixed = |expr| exprs.substitute(expr, &mut after) == expr;
    if is_fixed(wins) {
        return Some(None);
    }
    let (op, &[a, b]) = (exprs[wins].op, &exprs[wins].args[..]) else { return None };
    let (mut ranking, is_key_first) = (Ranking::of(op)?, path.paces.get(b) == Pace::INVARIANT);
    let [key, threshold] = if is_key_first { [a, b] } else { [b, a] };
    ranking.is_greatest ^= !is_key_first;
    (path.paces.get(threshold) == Pace::INVARIANT && exprs.substitute(key, &mut after) == key)
        .then_some(())?;
    let raised = exprs.substitute(threshold, &mut after);
    if raised != key {
        assume_same_element(exprs, path, raised, key)?;
    }
    Some(Some(Contest { key, threshold, ranking }))
}

/// `a[best]` may spell its address in another way than `a[i]`, as through a narrower index. It is the
/// same element if it starts at the same address and keeps in step.
fn assume_same_element(exprs: &mut Exprs, path: &mut Path, raised: Expr, key: Expr) -> Option<()> {
    path.paces.extend_to(exprs, raised);
    let (&[reloaded], &[element]) =
        (&path.paces.elements(exprs, &[raised])[..], &path.paces.elements(exprs, &[key])[..])
    else {
        return None;
    };
    let [own, other] = [reloaded, element].map(|load| exprs[load].args[0]);
    (exprs[reloaded].ty == exprs[element].ty
        && exprs.replace(raised, reloaded, element) == key
        && path.paces.step(own) == path.paces.step(other))
    .then_some(())?;
    let wraps = Vec::from_iter(
        exprs.closure(&[own]).into_iter().filter_map(|part| path.paces.wrap_test(exprs, part)),
    );
    let is_same = exprs.is_identical(own, other);
    path.cycle
        .actions
        .extend(wraps.iter().copied().map(Action::Test).chain([Action::Premise(is_same)]));
    wraps.into_iter().for_each(|test| _ = path.paces.extend_to(exprs, test));
    Some(())
}

impl Use for Extreme<'_> {
    fn rules(&self) -> Vec<&'static str> {
        vec![RULE]
    }

    fn code(&self) -> &Code<'_> {
        &self.peak.kernel.code
    }

    fn growth(&self) -> usize {
        self.code().exprs.operations(&[self.wins]) * 3 * self.peak.shape.registers as usize
    }

    fn peeling(&self) -> Option<u32> {
        None
    }

    fn blocks(&self) -> &[BasicBlock<'_>] {
        &self.route.path.cycle.blocks
    }

    fn premise(&self) -> Option<&'static str> {
        Some("the array is long")
    }

    /// At worst the second pass takes as long as the first.
    fn price(&self, pricer: &mut Pricer) -> Priced<Quote> {
        let Peak { key, threshold, shape, .. } = self.peak;
        let sample = Sample { code: self.code(), roots: &[self.wins, key, threshold], shape };
        let variant = pricer.plain();
        let pass = pricer.time(sample, variant, |widener, copier, last| {
            let (flow, first) = (&widener.flow, widener.invariant(threshold, shape));
            let mut state = (widener.position(0), vec![first; shape.registers as usize]);
            flow.steps(
                "",
                Taken::MOSTLY,
                (last, shape.elements()),
                &mut state,
                |position, bests| self.peak.raise(&widener.step(position, shape), bests),
            );
            copier.builder.append_to(flow.current_block());
            state.1.into_iter().for_each(|best| copier.sink(best));
        })?;
        Ok(Quote {
            stock: pricer.scalar_tests(sample, &[self.wins])?,
            ours: Offer { variant, price: pass.times(2.0) },
        })
    }

    fn build(&self, choice: Choice) {
        let lp = self.route.lp;
        let site = Site::open(&self.route, &Entries::sparing_short(&self.route, 1), lp, 1);
        let (flow, (first, room)) = (&site.flow, site.pass_gate());
        site.back_off_if(flow.is_constant(room, Order::Lt, self.route.least_room));
        let iterations = flow.with(Binary::UMin, room, PEAK_ELEMENTS);
        let last_event = self.peak.call(&first, iterations, choice.variant);

        let (variables, mut phis) = (Vec::from_iter(&self.route.path.variables), site.phis());
        self.route.assign(
            &first,
            &variables,
            self.route.after(&first, &variables, iterations, &[]),
            &mut phis,
        );
        flow.unless(flow.is(last_event, Order::Eq, iterations), Taken::OFTEN, &mut phis, |phis| {
            let (event, records) = (
                self.route.iteration(&first.branch(), &variables, last_event),
                Vec::from_iter(&self.records),
            );
            self.route.assign(
                &first,
                &records,
                records.iter().map(|record| self.route.derived(&event, record)).collect(),
                phis,
            );
        });
        site.forgive();
        site.resume(phis, flow.splat(site.index, 1));
        site.close(BackOff::From(DENSE_STRETCH));
    }
}

impl fmt::Display for Extreme<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Peak { key, threshold, ranking, .. } = self.peak;
        write!(
            f,
            "extreme of {key} from {threshold}; {ranking:?}\n{}",
            self.code().exprs.listing(&[key, threshold])
        )
    }
}
