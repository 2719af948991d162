//! Filters, whose events may come at any density, and so are taken in vectors too.
//!
//! ```c
//! if (keep(a[i])) out[m++] = b[i];
//! out[m] = i, m += keep(a[i]);
//! ```
//!
//! Each iteration takes one of two paths. The checks are those of the path that keeps its element, as if
//! all were kept. Both paths perform the mask's loads, so nothing is read ahead of the source.

use super::{Recognised, Use, check_unrolling};
use crate::llvm::{BasicBlock, Host};
use crate::loops::analyse::lanes::lanes;
use crate::loops::analyse::path::{
    Action, Checks, Kernel, Pace, Path, Paths, Place, Role, Variable,
};
use crate::loops::build::Choice;
use crate::loops::build::entries::Entries;
use crate::loops::build::flow::Taken;
use crate::loops::build::pack::{GROUP, HALF};
use crate::loops::build::route::Route;
use crate::loops::build::sieve::{Packing, Sieve};
use crate::loops::build::site::{BackOff, Site};
use crate::loops::build::widen::Shape;
use crate::loops::expr::{Code, Expr, Exprs, Op};
use crate::loops::price::{Priced, Pricer, Quote, Sample};
use crate::loops::refusal::{Outcome, SHORT, STRIDED, require};
use crate::policy::{DENSE_STRETCH, FILTER_MARGIN, REGISTERS_PER_WORD, SHORT_SEARCH};
use crate::region::{Binary, Order};
use std::fmt;

pub const RULE: &str = "loops-filter";

struct Filter<'ir> {
    /// The path that keeps its element.
    route: Route<'ir>,
    sieve: Sieve<'ir>,
    to: Expr,
    /// Whether the other path stores too, where the next value will go.
    is_blind: bool,
    variables: Variables<'ir>,
}

#[derive(Default)]
struct Variables<'ir> {
    /// Those that change only when an element is kept.
    of_kept: Vec<Variable<'ir>>,
    /// Those that change in every iteration, or with each element that is dropped.
    of_all: Vec<Variable<'ir>>,
}

pub fn recognise<'ir>(paths: &mut Paths<'ir>) -> Recognised<'ir> {
    let Paths { host, lp, exprs, paths, .. } = paths;
    let [keeping, dropping] = [1, 0].map(|outputs| {
        paths
            .iter()
            .filter(move |path| path.outputs().len() == outputs && !path.data_tests().is_empty())
    });
    let pairs = keeping.flat_map(|keep| dropping.clone().map(move |drop| (keep, drop)));
    let mut found =
        pairs.filter_map(|(keep, drop)| Some((keep, drop, split(exprs, keep, drop.clone())?)));
    let Some((keep, drop, variables)) = found.next() else { return Ok(None) };
    let checks = Checks::of(host, *lp, exprs, keep, false)?;
    // A cell that only a kept element leads to may not be there, which a quiet path can wait to see.
    if checks.tests_first {
        return Ok(None);
    }
    check_unrolling(*lp)?;
    require(host.most_trips(*lp).is_none_or(|trips| u64::from(trips) > SHORT_SEARCH), SHORT)?;
    let (to, is_blind) =
        (keep.outputs()[0].0, drop.cycle.stores().any(|store| store.0 == keep.outputs()[0].0));
    let sieve = sieve(host, exprs, keep)?;
    let route = Route {
        host,
        lp: *lp,
        exprs: exprs.clone(),
        path: keep.clone(),
        checks,
        least_room: SHORT_SEARCH as u32,
        lanes: sieve.shape.lanes,
    };
    Ok(Some(Box::new(Filter { sieve, route, to, is_blind, variables })))
}

/// Sorts the variables, if `drop` takes just the iterations that `keep` does not, and does less.
fn split<'ir>(
    exprs: &mut Exprs<'ir>,
    keep: &Path<'ir>,
    mut drop: Path<'ir>,
) -> Option<Variables<'ir>> {
    let [kept, dropped] = [keep, &drop].map(|path| exprs.all(&path.data_tests()));
    exprs.are_complements(kept, dropped).then_some(())?;
    let (to, value) = keep.outputs()[0];
    let is_shared = |action: &Action| match *action {
        Action::Test(test) | Action::Reached(test) if drop.paces.get(test) == Pace::Element => true,
        // A cell may get another value, which its role accounts for.
        Action::Store { address, .. } if address != to => {
            keep.cycle.stores().any(|store| store.0 == address)
        }
        _ => keep.cycle.actions.contains(action),
    };
    let is_loaded = |load| drop.cycle.actions.contains(&Action::Load(load));
    (drop.cycle.actions.iter().all(is_shared)
        && keep.paces.elements(exprs, &keep.data_tests()).into_iter().all(is_loaded))
    .then_some(())?;

    let mut if_dropped = |expr: Expr| drop.paces.extend_to(exprs, expr);
    let is_steady = |expr: Expr, pace: Pace| pace == keep.paces.get(expr);
    (if_dropped(to) == Pace::INVARIANT).then_some(())?;
    // All else goes at the same pace on both, but for a bound that only kept elements come nearer to.
    let lanewise = [keep.data_tests(), vec![value]].concat();
    let mut steady = Vec::from_iter(
        exprs
            .closure(&lanewise)
            .into_iter()
            .filter(|&part| matches!(exprs[part].op, Op::Memory { .. }))
            .map(|load| exprs[load].args[0]),
    );
    steady.extend(
        exprs
            .closure(&lanewise)
            .into_iter()
            .filter(|&part| keep.paces.get(part) == Pace::Element)
            .flat_map(|part| exprs[part].args.clone()),
    );
    steady.extend(
        lanewise
            .iter()
            .copied()
            .chain(keep.cycle.stores().map(|store| store.0).filter(|&address| address != to)),
    );
    let mut sides = Vec::new();
    for test in keep.cycle.tests().filter(|test| !lanewise.contains(test)) {
        match keep.paces.get(test) {
            Pace::INVARIANT => steady.push(test),
            _ => sides.extend(&exprs[test].args),
        }
    }
    steady
        .into_iter()
        .all(|expr| is_steady(expr, drop.paces.extend_to(exprs, expr)))
        .then_some(())?;
    let is_no_faster = |side: Expr| matches!(drop.paces.extend_to(exprs, side), pace if pace == Pace::INVARIANT || is_steady(side, pace));
    sides.into_iter().all(is_no_faster).then_some(())?;

    let mut variables = Variables::default();
    for variable in &keep.variables {
        let other = drop.variables.iter().find(|other| other.place == variable.place);
        let mut is_from = |next: Expr, is_fit: &dyn Fn(Expr, Pace) -> bool| {
            keep.paces.elements(exprs, &[next]).is_empty()
                && exprs
                    .closure(&[next])
                    .into_iter()
                    .all(|part| is_fit(part, drop.paces.extend_to(exprs, part)))
        };
        let list = match (&variable.role, other.map(|other| other.role.clone())) {
            (Role::Step(_), None | Some(Role::Step(0))) => &mut variables.of_kept,
            (&Role::Derived(next), None | Some(Role::Step(0)))
                if is_from(next, &|_, pace| pace == Pace::INVARIANT) =>
            {
                &mut variables.of_kept
            }
            (&Role::Derived(next), Some(role))
                if role == variable.role && is_from(next, &is_steady) =>
            {
                &mut variables.of_all
            }
            (&Role::Step(step), Some(Role::Step(other))) if step == other => &mut variables.of_all,
            (&Role::Step(step), Some(Role::Step(other))) => {
                let role =
                    Role::Count { step: other, terms: vec![(kept, step.wrapping_sub(other))] };
                variables.of_all.push(Variable { role, ..*variable });
                continue;
            }
            _ => return None,
        };
        list.push(variable.clone());
    }
    // A cell that both paths store to has to be stored even if nothing is kept.
    let is_stored_anyway = |variable: &Variable| matches!(variable.place, Place::Cell(cell) if drop.cycle.stores().any(|store| store.0 == cell));
    (!variables.of_kept.iter().any(is_stored_anyway)).then_some(variables)
}

fn sieve<'ir>(host: &Host, exprs: &Exprs<'ir>, path: &Path<'ir>) -> Outcome<'ir, Sieve<'ir>> {
    let ((to, value), tests) = (path.outputs()[0], path.data_tests());
    let ty = exprs[value].ty;
    let is_pointer =
        path.cycle.accesses_to(to).any(|access| access.accessed_type().describe().bits() == 0);
    require(!is_pointer, "it stores pointers")?;
    require(exprs.tables(&tests).next().is_none(), "its table is only known at run time")?;
    let mut kernel = Kernel::new(exprs, path, &[&tests[..], &[value]].concat())?;
    require(
        kernel.elements_per_iteration()? == 1
            && path.paces.step(to) == Some((ty.bits() / 8).into()),
        STRIDED,
    )?;
    let tests = Vec::from_iter(tests.into_iter().map(|test| kernel.translate(exprs, path, test)));
    let (value, mask) = (kernel.translate(exprs, path, value), kernel.code.exprs.all(&tests));
    let code = &kernel.code.exprs;
    let mask_lanes = lanes(host, code, &[mask])?;
    let value_lanes = match code[value].loads {
        true => lanes(host, code, &[value]).unwrap_or(1),
        false if ty.is_int() => host.preferred_vector_width() / ty.bits(),
        false => 1,
    };
    let tested = code.loads(&[mask]);
    let is_certain =
        value_lanes > 1 && code.loads(&[value]).iter().all(|load| tested.contains(load));
    let compresses = is_certain
        && [value_lanes, value_lanes.min(GROUP)]
            .iter()
            .all(|&lanes| host.has_compress(Shape { lanes, registers: 1 }.ty(ty)));
    let shuffles = is_certain && code[value].loads && value_lanes >= GROUP;
    let packings =
        [(Packing::Places, true), (Packing::Shuffle, shuffles), (Packing::Compress, compresses)];
    let packings = packings
        .into_iter()
        .filter_map(|(packing, is_possible)| is_possible.then_some(packing))
        .collect();
    let shape = Shape::of((mask_lanes * REGISTERS_PER_WORD).min(64), mask_lanes);
    Ok(Sieve { kernel, mask, value, shape, value_lanes, packings })
}

impl Use for Filter<'_> {
    fn rules(&self) -> Vec<&'static str> {
        vec![RULE]
    }

    fn code(&self) -> &Code<'_> {
        &self.sieve.kernel.code
    }

    fn growth(&self) -> usize {
        let Sieve { mask, value, shape, .. } = self.sieve;
        self.code().exprs.operations(&[mask, value]) * (shape.registers as usize + 2)
    }

    fn peeling(&self) -> Option<u32> {
        None
    }

    fn blocks(&self) -> &[BasicBlock<'_>] {
        &self.route.path.cycle.blocks
    }

    fn margin(&self) -> f64 {
        FILTER_MARGIN
    }

    fn premise(&self) -> Option<&'static str> {
        Some("a quarter are kept")
    }

    /// The packing is chosen for when half the elements are kept. The quote is for a quarter, with the
    /// source's branch always predicted.
    fn price(&self, pricer: &mut Pricer) -> Priced<Quote> {
        let sieve @ &Sieve { mask, value, shape, .. } = &self.sieve;
        let sample = Sample {
            code: self.code(),
            roots: &[mask, value],
            shape: Shape::of(shape.elements().min(HALF), shape.lanes),
        };
        let stores = pricer.scalar_stores(sample, value)?.times(0.25);
        let mut ours = pricer.cheapest(sieve.packings.len(), |pricer, variant| {
            let packing = sieve.packing(variant);
            let packs = pricer.time_packing(
                sample,
                variant,
                sieve.entry(packing),
                |step, packer, count| sieve.pack(step, packer, packing, step.position, count),
            )?;
            Ok(if sieve.gathers(packing) { packs.plus(stores.times(2.0)) } else { packs })
        })?;
        if sieve.gathers(sieve.packing(ours.variant)) {
            ours.price = ours.price.plus(stores.times(-1.0));
        }
        Ok(Quote { stock: pricer.scalar_tests(sample, &[mask])?.plus(stores), ours })
    }

    fn build(&self, choice: Choice) {
        let lp = self.route.lp;
        let site = Site::open(&self.route, &Entries::sparing_short(&self.route, 1), lp, 1);
        let (flow, (first, room)) = (&site.flow, site.pass_gate());
        // The original loop makes the blind store that outlasts the others.
        let room = flow.with(Binary::USubSat, room, self.is_blind);
        let iterations =
            flow.with(Binary::And, room, i64::MAX >> (64 - site.index.bits()) & -i64::from(GROUP));
        site.back_off_if(flow.is_constant(iterations, Order::Eq, 0));
        let kept = self.sieve.call(&first, first.pointer(self.to), iterations, choice.variant);

        let (of_all, of_kept) =
            (Vec::from_iter(&self.variables.of_all), Vec::from_iter(&self.variables.of_kept));
        let mut phis = site.phis();
        let values = self.route.after(&first, &of_all, iterations, &vec![kept; of_all.len()]);
        self.route.assign(&first, &of_all, values, &mut phis);
        flow.unless(flow.is_constant(kept, Order::Eq, 0), Taken::SELDOM, &mut phis, |phis| {
            let first = first.branch();
            self.route.assign(
                &first,
                &of_kept,
                self.route.after(&first, &of_kept, kept, &[]),
                phis,
            );
        });
        site.forgive();
        site.resume(phis, flow.splat(site.index, 1));
        site.close(BackOff::From(DENSE_STRETCH));
    }
}

impl fmt::Display for Filter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Sieve { mask, value, packings, .. } = &self.sieve;
        write!(
            f,
            "keep {value} if {mask}, by {packings:?}\n{}",
            self.code().exprs.listing(&[*mask, *value])
        )
    }
}
