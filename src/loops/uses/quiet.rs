//! Skips the iterations on which nothing happens: searches, escapers, tokenisers, run lengths.
//!
//! ```c
//! while (p < end) {                      // a bound
//!   if (ordinary(*p)) *out++ = *p++;     // the quiet path: a mask, two steps and a copy
//!   else ...                             // an event, whatever it does
//! }
//! ```
//!
//! Vector code finds the next event and accounts for the iterations before it. The original body
//! then runs the event, so the mask may take a quiet element for one, but never the reverse.

use super::{Recognised, Use};
use crate::llvm::{BasicBlock, Value};
use crate::loops::analyse::eligible::{self, PRAGMA, UNROLL_DISABLE};
use crate::loops::analyse::lanes::{lanes, meets_bug};
use crate::loops::analyse::path::{
    Checks, Kernel, Pace, Path, Paths, Place, Role, Stream, Variable, share_of_text,
};
use crate::loops::analyse::scope::Scope;
use crate::loops::analyse::stock;
use crate::loops::build::copy::Copy;
use crate::loops::build::entries::Entries;
use crate::loops::build::flow::Taken;
use crate::loops::build::indices::conceal_from_events;
use crate::loops::build::keep::{Keeper, copy_scope};
use crate::loops::build::route::{Phis, Route};
use crate::loops::build::scalar::Scalar;
use crate::loops::build::scan::{Scan, any};
use crate::loops::build::site::{BackOff, Site};
use crate::loops::build::widen::Shape;
use crate::loops::build::{Choice, Variant};
use crate::loops::expr::{Access, Array, Code, Expr, Op};
use crate::loops::price::{Offer, Priced, Pricer, Quote, Sample};
use crate::loops::refusal::{Outcome, SHORT, require};
use crate::policy::{
    DENSE_STRETCH, FIRST_STRETCH, LEAST_LIKELIHOOD, LONG_RUN_SHARE, MANY_BLOCKS, NEAR_ELEMENTS,
    REGISTERS_PER_STEP, ROOMY_GRANULE, ROUND_CYCLES, SHORT_SEARCH, SMALL_SEARCH, TAIL_LANES,
};
use crate::probe::granule;
use crate::region::{Binary, Order, Type};
use std::fmt;

pub const SEARCH: &str = "loops-search";
pub const SKIP: &str = "loops-skip";

struct Quiet<'ir> {
    route: Route<'ir>,
    scan: Scan<'ir>,
    copy: Option<Copy<'ir>>,
    /// Whether the loop can go on after an event.
    resumes: bool,
    /// Whether it is worth a copy of the loop to keep the gate's set-up out of short calls.
    spares_short: bool,
    /// Where it keeps a block's bits, if it does.
    scope: Option<Scope<'ir>>,
}

pub fn recognise<'ir>(paths: &mut Paths<'ir>) -> Recognised<'ir> {
    let tested =
        Vec::from_iter(paths.paths.iter().filter(|path| !path.data_tests().is_empty()).cloned());
    let Some(best) = tested.first().map(|path| path.likelihood) else { return Ok(None) };
    let Paths { host, lp, .. } = *paths;
    require(!stock::may_vectorise(host, lp), stock::REASON)?;
    let mut refusal = None;
    for path in tested.into_iter().take_while(|path| 2.0 * path.likelihood >= best) {
        match Quiet::new(paths, path) {
            Ok(quiet) => return Ok(Some(Box::new(quiet))),
            Err(why) => refusal = refusal.or(Some(why)),
        }
    }
    Err(refusal.expect("one was tried"))
}

impl<'ir> Quiet<'ir> {
    fn new(paths: &mut Paths<'ir>, path: Path<'ir>) -> Outcome<'ir, Self> {
        let (host, lp, exprs) = (paths.host, paths.lp, &mut paths.exprs);
        let resumes = path.cycle.is_forked
            || paths.cycles.len() > path.cycles
            || host.loop_blocks(lp).iter().any(|block| !path.cycle.blocks.contains(block));
        if resumes && path.likelihood < LEAST_LIKELIHOOD {
            return Err(paths.obstacle.unwrap_or(
                "most of its iterations are expected to do more than step and copy".into(),
            ));
        }
        let terms = path.variables.iter().flat_map(|variable| match &variable.role {
            Role::Count { terms, .. } => &terms[..],
            _ => &[],
        });
        let counted = Vec::from_iter(terms.map(|term| term.0));
        let mut kernel = Kernel::new(exprs, &path, &[path.data_tests(), counted.clone()].concat())?;
        let (quiet, geometry) =
            kernel.quiet_mask(exprs, &path, &counted, host.function().is_big_endian())?;
        let resumes = resumes || kernel.classifier.is_some();
        let counted =
            Vec::from_iter(counted.into_iter().map(|mask| kernel.translate(exprs, &path, mask)));
        let events = kernel.code.exprs.not(quiet);
        let roots = [&[events], &counted[..]].concat();

        let granule = granule(host.function())
            .ok_or("it is not known to be safe to read ahead on this system")?;
        let most = host
            .most_trips(lp)
            .map_or(u64::MAX, |trips| u64::from(trips) * geometry.lanes_per_iteration as u64);
        require(most > SHORT_SEARCH, SHORT)?;
        // libstdc++ has an unroll count on `find`, which the original loop keeps. Before LLVM 22 it
        // has been unrolled by now, and marked not to be so again.
        require(
            geometry.lanes_per_iteration > 1 || eligible::hint(lp, UNROLL_DISABLE).is_none(),
            PRAGMA,
        )?;
        let lanes = lanes(host, &kernel.code.exprs, &roots)?;
        let lane_bytes = kernel
            .streams
            .iter()
            .map(|stream| stream.step.abs() / geometry.lanes_per_iteration)
            .max()
            .unwrap_or(1);
        let is_roomy = granule >= ROOMY_GRANULE;
        require(
            is_roomy || !geometry.has_lazy_load,
            "it has a load that only some iterations reach, and memory may be tagged",
        )?;

        let checks = Checks::of(host, lp, exprs, &path, geometry.has_lazy_load)?;
        let copy = copy(paths, &path)?;
        let exprs = &paths.exprs;
        let is_prominent = eligible::is_prominent(host, lp);
        let has_plain_bits = is_roomy
            && is_prominent
            && geometry.is_plain()
            && lanes * REGISTERS_PER_STEP >= 64
            && counted.is_empty()
            && kernel.code.exprs.loads(&roots).len() == 1
            && !path.needs_latch
            && kernel.classifier.is_none()
            && !checks.tests_first
            && path.variables.iter().all(|variable| matches!(variable.place, Place::Phi(_)));
        let scope = has_plain_bits
            .then(|| {
                Scope::find(host, lp, exprs, &path, kernel.streams[0], &kernel.operands(), resumes)
            })
            .flatten();

        // The masks of several registers may be joined by `or`.
        let registers = if is_roomy && !meets_bug(host, &kernel.code.exprs, &[events], lanes, 2) {
            REGISTERS_PER_STEP
        } else {
            1
        };
        let block = match (&scope, resumes) {
            (Some(_), _) => 64,
            (None, false) if is_prominent => {
                TAIL_LANES.clamp(lanes, 2 * lanes).min(lanes * registers)
            }
            (None, _) => lanes.max(32).min(lanes * registers),
        };
        let block = Shape::of(block, lanes);
        let is_light = kernel.code.exprs.operations(&[events]) <= 4;
        let has_wide = registers > 1
            && is_prominent
            && scope.is_none()
            && !resumes
            && counted.is_empty()
            && is_light
            && lane_bytes.count_ones() == 1;
        let wide = has_wide.then(|| Shape::of(block.elements() * registers, lanes));
        let scan = Scan {
            kernel,
            events,
            counted,
            geometry,
            granule,
            block,
            narrow: (is_roomy && block.elements() > NEAR_ELEMENTS)
                .then(|| Shape::of(NEAR_ELEMENTS, lanes)),
            wide,
            gives_bits: scope.is_some(),
        };
        let instructions = path.cycle.blocks.iter().flat_map(|block| block.instructions());
        let is_small = instructions.filter(|inst| !inst.is_hint()).nth(SMALL_SEARCH).is_none();
        let least_room = scan.least().div_ceil(geometry.lanes_per_iteration as u32);
        Ok(Self {
            route: Route { host, lp, exprs: exprs.clone(), path, checks, least_room, lanes },
            scan,
            copy,
            resumes,
            spares_short: is_prominent && is_small && !resumes,
            scope,
        })
    }

    /// The iterations that the original loop runs first, in the hope that the loop ends there. There is
    /// no such hope if only a count ends it. A bound also tells when too few would be left to gain, so a
    /// scan without one waits for longer.
    fn lead(&self) -> u32 {
        let Route { host, lp, path, .. } = &self.route;
        let has_bound = path
            .cycle
            .tests()
            .any(|test| !matches!(path.paces.get(test), Pace::INVARIANT | Pace::Element));
        let elements = match has_bound {
            true if self.resumes && host.is_countable(*lp) => 1,
            true => NEAR_ELEMENTS,
            false => 2 * NEAR_ELEMENTS,
        };
        elements.div_ceil(self.scan.geometry.lanes_per_iteration as u32)
    }

    /// Accounts for quiet `iterations`.
    fn advance(
        &self,
        site: &Site<'_, 'ir>,
        first: &Scalar<'_, 'ir>,
        iterations: Value<'ir>,
        counts: &[Value<'ir>],
        variant: Variant,
        keeper: Option<&Keeper<'_, 'ir>>,
    ) -> Phis<'ir> {
        let (variables, mut phis) = (Vec::from_iter(&self.route.path.variables), site.phis());
        let (flow, first) = (&site.flow, first.branch());
        let advance = |phis: &mut Phis<'ir>| {
            // These come first, as they may load an element that the copy overwrites.
            let values = self.route.after(&first, &variables, iterations, counts);
            if let Some(copy) = &self.copy {
                let bytes = copy.call(&first, iterations, variant);
                keeper.inspect(|keeper| keeper.watch(first.pointer(copy.to), bytes));
            }
            for store in self.route.assign(&first, &variables, values, phis) {
                keeper.inspect(|keeper| keeper.watch_instruction(store));
            }
        };
        let is_set = |variable: &&Variable| {
            matches!(variable.role, Role::Derived(_)) || matches!(variable.place, Place::Cell(_))
        };
        // What only steps in a register may be advanced by zero.
        match self.copy.is_some() || variables.iter().any(is_set) {
            true => flow.unless(
                flow.is_constant(iterations, Order::Eq, 0),
                Taken::SELDOM,
                &mut phis,
                advance,
            ),
            false => advance(&mut phis),
        }
        phis
    }

    /// Each visit to the gate scans afresh.
    fn build_plain(&self, choice: Choice, lead: u32) {
        let (lp, geometry) = (self.route.lp, self.scan.geometry);
        conceal_from_events(&self.route);
        let entries = match self.spares_short {
            true => Entries::sparing_short(&self.route, lead),
            false => Entries::make(&self.route, lp),
        };
        let site = Site::open(&self.route, &entries, lp, lead);
        let (flow, (first, room)) = (&site.flow, site.pass_gate());
        let lanes = flow.with(Binary::Mul, room, geometry.lanes_per_iteration);
        let run = self.scan.shared(choice.variant.looks_up).call(&first, lanes, choice.variant);
        let own = if geometry.overlap > 0 {
            flow.with(Binary::USubSat, run.length, geometry.overlap)
        } else {
            run.length
        };
        let iterations = flow.with(Binary::LShr, own, geometry.lanes_per_iteration.ilog2());
        let phis = self.advance(&site, &first, iterations, &run.counts, choice.variant, None);
        match self.resumes {
            true => site.resume_judged(
                phis,
                flow.is_constant(iterations, Order::Ge, self.route.least_gain()),
                1 + geometry.overlap,
            ),
            false => site.resume(phis, flow.splat(site.index, NEAR_ELEMENTS.into())),
        }
        site.close(if self.resumes {
            BackOff::From(FIRST_STRETCH)
        } else {
            BackOff::Fixed(NEAR_ELEMENTS)
        });
    }

    fn build_keeping(&self, scope: &Scope<'ir>, choice: Choice, lead: u32) {
        let entries = Entries::make(&self.route, scope.lp);
        let twins = copy_scope(scope, &entries);
        conceal_from_events(&self.route);
        let site = Site::open(&self.route, &entries, scope.lp, lead);
        let Stream { start, bytes, .. } = self.scan.kernel.streams[0];
        let keeper = Keeper::new(&site, bytes);
        let (flow, (first, room)) = (&site.flow, site.pass_gate());
        let (address, found) = (first.number(start), flow.label("polarity.found", &room));
        keeper.recall(address, room, &found);

        let run =
            self.scan.shared(choice.variant.looks_up).call(&first.branch(), room, choice.variant);
        let bits = run.bits.expect("it gives bits");
        let is_short = flow.is_constant(run.length, Order::Lt, NEAR_ELEMENTS);
        site.back_off_if(flow.binary(Binary::And, is_short, flow.is_constant(bits, Order::Eq, 0)));
        site.forgive();
        keeper.keep(flow.advance(address, bytes, run.length), bits);
        flow.goto(&found, &run.length);

        let phis =
            self.advance(&site, &first, flow.enter(&found), &[], choice.variant, Some(&keeper));
        keeper.run_copy(scope, &twins, &phis);
        site.close(BackOff::From(DENSE_STRETCH));
        twins.merge();
    }
}

/// What a path stores to addresses that step, if it stores any such thing.
fn copy<'ir>(paths: &mut Paths<'ir>, path: &Path<'ir>) -> Outcome<'ir, Option<Copy<'ir>>> {
    const SCATTERED: &str = "it stores something other than one array, element by element";
    let (exprs, mut outputs) = (&paths.exprs, path.outputs());
    let Some(&(anchor, value)) = outputs.first() else { return Ok(None) };
    outputs.sort_by_key(|output| exprs.distance(anchor, output.0));
    let has_pointer = |output: &(Expr, Expr)| {
        path.cycle.accesses_to(output.0).any(|access| access.accessed_type().describe().bits() == 0)
    };
    let first = outputs[0].0;
    let is_terminator = |&mut (address, own): &mut (Expr, Expr)| {
        exprs.distance(first, address) == path.paces.step(first)
            && path.paces.get(own) == Pace::INVARIANT
            && exprs[own].ty == exprs[value].ty
            && !has_pointer(&(address, own))
    };
    let terminator = outputs.pop_if(is_terminator).map(|output| output.1);
    let (to, copies, bytes) =
        (outputs[0].0, outputs.len() as i64, i64::from(exprs[value].ty.bits() / 8));
    let is_next = |(number, &(address, own)): (i64, &(Expr, Expr))| {
        exprs.distance(to, address) == Some(number * bytes) && exprs[own].ty == exprs[value].ty
    };
    require(
        (0..).zip(&outputs).all(is_next) && path.paces.step(to) == Some(copies * bytes),
        SCATTERED,
    )?;
    let values = Vec::from_iter(outputs.iter().map(|output| output.1));
    let is_lanewise =
        |&value: &Expr| matches!(path.paces.get(value), Pace::INVARIANT | Pace::Element);
    require(
        values.iter().all(is_lanewise) && !outputs.iter().any(has_pointer),
        "it stores a value that is not made from its elements",
    )?;

    let mut kernel = Kernel::new(exprs, path, &values)?;
    let values =
        Vec::from_iter(values.into_iter().map(|value| kernel.translate(exprs, path, value)));
    let value = kernel.code.exprs.reroll(&values, copies).ok_or(SCATTERED)?[0];
    require(kernel.streams.is_empty() || kernel.elements_per_iteration()? == copies, SCATTERED)?;
    let width = paths.host.preferred_vector_width();
    let (value, elements_per_iteration) = match kernel.code.exprs[value].op {
        // All plain copies are one routine.
        Op::Load(access @ Access { array: 0, offset: 0 }) => {
            kernel.code.arrays[0] = Array { alignment: 1, fields: 1 };
            (kernel.code.exprs.intern(Op::Load(access), Type::int(8), &[]), copies * bytes)
        }
        _ => (value, copies),
    };
    let lanes = match kernel.streams.is_empty() {
        true => width / kernel.code.exprs[value].ty.bits(),
        false => lanes(paths.host, &kernel.code.exprs, &[value])?,
    };
    Ok(Some(Copy { kernel, value, to, terminator, elements_per_iteration, lanes: lanes.max(2) }))
}

impl Use for Quiet<'_> {
    fn rules(&self) -> Vec<&'static str> {
        [SEARCH].into_iter().chain(self.resumes.then_some(SKIP)).collect()
    }

    fn code(&self) -> &Code<'_> {
        &self.scan.kernel.code
    }

    fn growth(&self) -> usize {
        let registers = self.scan.block.registers + self.scan.wide.map_or(0, |wide| wide.registers);
        let copied = self.copy.iter().map(|copy| {
            copy.kernel.code.exprs.operations(&[copy.value]) * 2 * copy.lanes.ilog2() as usize
        });
        self.code().exprs.operations(&self.scan.roots()) * registers as usize
            + copied.sum::<usize>()
    }

    fn peeling(&self) -> Option<u32> {
        None
    }

    fn blocks(&self) -> &[BasicBlock<'_>] {
        &self.route.path.cycle.blocks
    }

    fn reads_ahead(&self) -> bool {
        true
    }

    /// A loop that is likely to be short has to be prominent.
    fn check_worth(&self) -> Outcome<'static, ()> {
        let Route { host, lp, exprs, path, .. } = &self.route;
        if eligible::is_prominent(host, *lp) {
            return Ok(());
        }
        require(
            host.function().blocks().nth(MANY_BLOCKS).is_none()
                || host.frequency(lp.header()) >= host.frequency(host.function().entry()),
            "it lies where few calls of a large function are expected to go; a profile would tell",
        )?;
        let (share, kernel) = (share_of_text(exprs, &path.data_tests()), &self.scan.kernel);
        require(
            share.map_or(
                kernel.streams[0].bytes > 1 || path.likelihood >= LEAST_LIKELIHOOD,
                |share| share >= LONG_RUN_SHARE,
            ),
            "it passes over one word, number or the like, and those are mostly short; a profile would tell",
        )?;
        require(
            share.is_none() || kernel.streams.len() == 1,
            "it compares two strings, and those mostly differ early; a profile would tell",
        )?;
        require(
            kernel.code.arrays.iter().all(|array| array.fields == 1),
            "it looks through records, and lists of those are mostly short; a profile would tell",
        )
    }

    fn premise(&self) -> Option<&'static str> {
        Some("hits are far apart")
    }

    fn price(&self, pricer: &mut Pricer) -> Priced<Quote> {
        let looks_up = pricer.plain().looks_up;
        if self.scan.kernel.classifier.is_some() && !looks_up {
            return Err(
                "its table is only known at run time, and the target has no shuffle to index it"
                    .into(),
            );
        }
        let scan @ Scan { events, block, wide, .. } = &self.scan.shared(looks_up);
        let (events, block, wide) = (*events, *block, *wide);
        let sample = Sample { code: &scan.kernel.code, roots: &scan.roots(), shape: block };
        let stock = pricer.scalar_tests(sample, &[events])?;
        let mut ours = match (block.registers, wide) {
            (1, Some(_)) => Offer { variant: pricer.plain(), price: stock },
            _ => pricer.bitmask(sample, events)?,
        };
        if let Some(wide) = wide {
            ours.price = pricer.time_tests(sample.at(wide), 1, |step, _| any(step, events))?;
        }
        // Each round repeats a block. That only tells where granules are small.
        let rounds = scan.rounds_per_block().floor();
        ours.price = ours.price.times(rounds.max(1.0));
        ours.price.amount += rounds * ROUND_CYCLES / f64::from(block.elements());
        Ok(Quote { stock, ours })
    }

    fn build(&self, choice: Choice) {
        // Most searches end within a few elements, unless a profile knows better.
        let is_long = choice.length.0.is_some_and(|trips| u64::from(trips) > SHORT_SEARCH);
        let lead = if is_long { 1 } else { self.lead() };
        match &self.scope {
            Some(scope) => self.build_keeping(scope, choice, lead),
            None => self.build_plain(choice, lead),
        }
    }
}

impl fmt::Display for Quiet<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Scan { events, geometry, .. } = self.scan;
        let kind = match (&self.scope, self.resumes) {
            (Some(_), _) => "skip, keeping bits,",
            (None, true) => "skip",
            (None, false) => "search",
        };
        write!(
            f,
            "{kind} to the first {events}; {geometry:?}\n{}",
            self.code().exprs.listing(&self.scan.roots())
        )?;
        self.copy.iter().try_for_each(|copy| {
            write!(f, "store {}\n{}", copy.value, copy.kernel.code.exprs.listing(&[copy.value]))
        })
    }
}
