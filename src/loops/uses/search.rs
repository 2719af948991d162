//! `if (a[i] == k) break`: skips ahead to the first element that would leave the loop.
//!
//! The source may stop long before its bound, and memory past that point may be unmapped. So the
//! search goes in rounds. Each begins with one element, tested as the source would test it. If that
//! does not leave, the source has read it in every array, and the rest of those pages is safe.
//!
//! ```text
//! scalar:  test element i; end = min(bound, the end of each array's page)
//! narrow:  test the next few elements; a hit gives its index
//! wide:    from an aligned address, test several registers at a time until one has a hit
//! narrow:  go on a few elements at a time, stepping back so as not to pass `end`
//! ```
//!
//! The first elements are all tested one by one. An index that comes out of a vector takes some
//! twenty cycles, in which a predicted scalar loop gets as far.

use super::{Recognised, Use, growth};
use crate::llvm::{BasicBlock, Instruction, TyKind, Value};
use crate::loops::analyse::body::{Body, Recurrence};
use crate::loops::analyse::eligible::{self, PRAGMA, UNROLL_DISABLE};
use crate::loops::analyse::lanes::{lanes, meets_bug};
use crate::loops::build::Choice;
use crate::loops::build::flow::{Label, Taken};
use crate::loops::build::prefix::Prefix;
use crate::loops::build::sweep::Tiers;
use crate::loops::build::widen::{Shape, Step, Widener};
use crate::loops::expr::{Access, Expr};
use crate::loops::price::{Offer, Priced, Pricer, Quote, Sample};
use crate::loops::refusal::{GUARDED, Outcome, SHORT, STRIDED, refuse, require};
use crate::policy::{
    NEAR_ELEMENTS, NEAR_UNROLL, PEELED_ELEMENTS, REGISTERS_PER_STEP, SEARCH_SHARE, SHORT_SEARCH,
    TAIL_LANES,
};
use crate::probe::granule;
use crate::region::{Binary, Order, Type};
use std::fmt;

pub const RULE: &str = "loops-search";

struct Search<'ir> {
    body: Body<'ir>,
    /// The conditions for leaving, in the order of the source, and whether any of them holds.
    exits: Vec<Expr>,
    mask: Expr,
    /// A flag, and the value that it must have for an iteration to load anything.
    loads_while: Option<(Instruction<'ir>, bool)>,
    wide: Shape,
    narrow: Shape,
    objects: Vec<Object<'ir>>,
}

/// A variable of known size that a search loads from, and does not read past.
struct Object<'ir> {
    base: Value<'ir>,
    size: u64,
    load: (Access, i64),
}

pub fn recognise<'ir>(body: &mut Body<'ir>) -> Recognised<'ir> {
    let has_store = body.accesses.store.is_some();
    let loads_while = match body.exits.is_empty() {
        true if has_store || body.check_loads().is_ok() => return Ok(None),
        true => Some(short_circuit(body).ok_or(GUARDED)?),
        false if has_store || !body.results.is_empty() => {
            return refuse("it both leaves early and has a result or a store");
        }
        false => None,
    };
    let (host, elements) = (body.host, body.elements_per_iteration);
    require(elements.abs() <= NEAR_UNROLL.into(), "it takes many elements at a time already")?;
    require(!body.has_guarded_exit, GUARDED)?;
    let exprs = &mut body.code.exprs;
    let mut exits = exprs.reroll(&body.exits, elements).ok_or(STRIDED)?;
    let mask = exprs.any(&exits);
    if loads_while.is_some() {
        // The source does not branch on the last element's test, so that may be poison.
        exits.iter_mut().for_each(|exit| *exit = exprs.freeze(*exit));
    }
    body.check_loads()?;
    // libstdc++ has an unroll count on `find`, which the original loop keeps. Before LLVM 22 it has
    // been unrolled by now, and marked not to be so again.
    require(elements.abs() > 1 || eligible::hint(body.lp, UNROLL_DISABLE).is_none(), PRAGMA)?;
    let test = eligible::comparison(&host.loop_blocks(body.lp));
    let has_pointers =
        test.is_some_and(|test| matches!(test.operand(0).ty().kind(), TyKind::Pointer { .. }));
    require(!has_pointers, "it searches a list of pointers, and those are mostly short")?;
    granule(host.function()).ok_or("it is not known to be safe to read ahead on this system")?;

    let lanes = lanes(host, &body.code.exprs, &[mask])?;
    // The masks of several registers are joined by `or`.
    let is_joinable = !meets_bug(host, &body.code.exprs, &[mask], lanes, 2);
    let narrow = if is_joinable { TAIL_LANES.clamp(lanes, lanes * 2) } else { lanes };
    let wide = if is_joinable { narrow * REGISTERS_PER_STEP } else { lanes };
    let [wide, narrow] = [wide, narrow].map(|elements| Shape::of(elements, lanes));
    let objects = objects(body, mask)?;
    body.check_length(SHORT_SEARCH + 1)?;
    Ok(Some(Box::new(Search {
        body: body.clone(),
        exits,
        mask,
        loads_while,
        wide,
        narrow,
        objects,
    })))
}

/// `ok = ok && a[i] < k` loads only until its flag changes, so it is a search for that change.
fn short_circuit<'ir>(body: &mut Body<'ir>) -> Option<(Instruction<'ir>, bool)> {
    let &[Recurrence { phi, current, next }] = &body.results[..] else { return None };
    let exprs = &mut body.code.exprs;
    let flag =
        exprs[current].ty.is_mask().then_some(body.accesses.loads.last()?.guard == current)?;
    let before = exprs.truth(flag);
    for load in &mut body.accesses.loads {
        load.guard = exprs.replace(load.guard, current, before);
    }
    let next = exprs.replace(next, current, before);
    let changes = if flag { exprs.not(next) } else { next };
    body.exits = exprs.alternatives(changes);
    Some((phi, flag))
}

fn objects<'ir>(body: &Body<'ir>, mask: Expr) -> Outcome<'ir, Vec<Object<'ir>>> {
    let mut objects = Vec::new();
    for load in body.code.exprs.loads(&[mask]) {
        match body.host.underlying_objects(body.code.arrays[load.0.array].pointer)[..] {
            [(_, Some(size))] if size <= SHORT_SEARCH * load.1 as u64 => return refuse(SHORT),
            [(base, Some(size))] => objects.push(Object { base, size, load }),
            ref several if several.iter().all(|object| object.1.is_none()) => {}
            _ => return refuse("it might read past the end of one of several variables"),
        }
    }
    Ok(objects)
}

impl<'ir> Object<'ir> {
    /// How many of the search's elements lie in it.
    fn elements(&self, widener: &Widener<'_, 'ir>) -> Value<'ir> {
        let Widener { flow, starts, index, backwards, .. } = widener;
        let (Access { array, offset }, bytes) = self.load;
        let [base, start] =
            [self.base, starts[array]].map(|pointer| flow.by_name("ptrtoint", &[pointer], *index));
        let into = flow.with(Binary::Add, flow.binary(Binary::Sub, start, base), offset);
        let room = match backwards {
            true => flow.with(Binary::Add, into, bytes),
            false => flow.binary(Binary::USubSat, widener.position(self.size as i64), into),
        };
        flow.with(Binary::LShr, room, bytes.trailing_zeros())
    }
}

impl Use for Search<'_> {
    fn rules(&self) -> Vec<&'static str> {
        vec![RULE]
    }

    fn growth(&self) -> usize {
        growth(
            &self.body.code.exprs,
            &[self.mask],
            Tiers { tail: Some(self.narrow), ..Tiers::only(self.wide) },
        )
    }

    fn peeling(&self) -> u32 {
        PEELED_ELEMENTS.div_ceil(self.body.elements_per_iteration.unsigned_abs() as u32)
    }

    fn reads_ahead(&self) -> bool {
        true
    }

    /// A search takes several hundred bytes, and most are short. So it must be much of its function.
    fn check_worth(&self) -> Outcome<'static, ()> {
        let host = self.body.host;
        let runs =
            |block: BasicBlock| host.frequency(block) as f64 * block.instructions().count() as f64;
        let inside: f64 = host.loop_blocks(self.body.lp).into_iter().map(runs).sum();
        let all: f64 = host.function().blocks().map(runs).sum();
        require(
            inside >= all * SEARCH_SHARE,
            "it is too small a part of its function to be worth the code",
        )
    }

    fn price(&self, pricer: &mut Pricer) -> Priced<Quote> {
        let sample = Sample { code: &self.body.code, roots: &[self.mask], shape: self.wide };
        let variant = match self.narrow.registers {
            1 => pricer.plain(),
            _ => pricer.bitmask(sample.at(self.narrow), self.mask)?.variant,
        };
        let stock = pricer.scalar_tests(sample, &self.exits)?;
        let price = pricer.time_tests(sample, 1, |step, _| self.any(step))?;
        Ok(Quote { stock, ours: Offer { variant, price } })
    }

    fn build(&self, choice: Choice) {
        let elements = self.body.elements_per_iteration;
        let mut prefix = Prefix::open(&self.body, elements < 0, choice);
        let Widener { flow, length, .. } = &prefix.widener;
        for object in &self.objects {
            let inside = flow.with(Binary::And, object.elements(&prefix.widener), -elements.abs());
            prefix.total = flow.binary(Binary::UMin, prefix.total, inside);
        }
        prefix.require_length(self.narrow.elements().max(NEAR_ELEMENTS));
        if let Some((phi, truth)) = self.loads_while {
            let has_stopped = flow.is_constant(flow.freeze(prefix.initial(phi)), Order::Ne, truth);
            prefix.fall_back_if(has_stopped, length.falls_back());
        }
        // To LLVM a load past the exit is out of bounds, so it must never learn of what object.
        let guard = flow.current_block();
        flow.insert_before(prefix.set_up.block.terminator());
        let concealed = prefix.widener.starts.iter().map(|&start| flow.conceal(start)).collect();
        flow.append_to(guard);
        flow.locate_at(self.body.lp.header().terminator());
        prefix.widener.starts = concealed;

        let flow = &prefix.widener.flow;
        prefix.build(|progress, resume| {
            let found = flow.label("search.found", &progress.position);
            self.skip(&prefix.widener, [self.wide, self.narrow], prefix.total, &found);
            let missed = flow.current_block();
            progress.position = flow.enter(&found);
            flow.goto(resume, progress);
            flow.append_to(missed);
            progress.position = prefix.total;
        });
        prefix.retire_original();
    }
}

impl fmt::Display for Search<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "search for {}\n{}", self.mask, self.body.code.exprs.listing(&[self.mask]))
    }
}

impl Search<'_> {
    /// Goes to `found` with the position of a hit, or else goes on building with `total` done.
    fn skip<'ir>(
        &self,
        widener: &Widener<'_, 'ir>,
        [wide, narrow]: [Shape; 2],
        total: Value<'ir>,
        found: &Label<'ir, Value<'ir>>,
    ) {
        let flow = &widener.flow;
        let zero = widener.position(0);
        let [round, round_end, rest] =
            ["search.round", "search.next", "search.rest"].map(|name| flow.label(name, &zero));
        let hit = flow.label("search.hit", &(zero, flow.splat(Type::int(narrow.elements()), 0)));
        let test = |position, taken| {
            let step = widener.step(position, narrow);
            let bits = step.native_bitmask(&self.masks(&step));
            flow.goto_if(flow.is_constant(bits, Order::Ne, 0), taken, &hit, &(position, bits));
            flow.with(Binary::Add, position, narrow.elements())
        };
        let mut state = zero;
        flow.repeat("search.near", Taken::OFTEN, &mut state, |state| {
            for _ in 0..NEAR_UNROLL {
                self.test_one(&widener.step(*state, Shape::SCALAR), found);
                *state = flow.with(Binary::Add, *state, 1);
            }
            flow.is_constant(*state, Order::Lt, NEAR_ELEMENTS - NEAR_UNROLL)
        });
        flow.goto(&round, &widener.position(NEAR_ELEMENTS - NEAR_UNROLL));

        let position = flow.enter(&round);
        let first = widener.step(position, Shape::SCALAR);
        self.test_one(&first, found);
        let next = flow.with(Binary::Add, position, 1);
        let loads = widener.code.exprs.loads(&[self.mask]);
        let granule = granule(flow.current_block().function()).expect("it has been checked");
        let room = loads.iter().fold(flow.binary(Binary::Sub, total, next), |room, &load| {
            flow.binary(Binary::UMin, room, elements_after(&first, load, granule))
        });
        let end = flow.binary(Binary::Add, next, room);
        let cramped = flow.label("search.cramped", &());
        flow.goto_if(
            flow.is_constant(room, Order::Lt, narrow.elements()),
            Taken::SELDOM,
            &cramped,
            &(),
        );
        let mut state = test(next, Taken::SELDOM);
        if (narrow.elements() + 1..granule as u32).contains(&wide.elements()) {
            self.wide_loop(widener, wide, end, &mut state, &rest);
        }
        flow.goto(&rest, &state);

        flow.enter(&cramped);
        flow.goto_if(
            flow.is_constant(end, Order::Lt, narrow.elements()),
            Taken::SELDOM,
            &round_end,
            &next,
        );
        flow.goto(&rest, &next);

        let mut state = flow.enter(&rest);
        let last = flow.with(Binary::Sub, end, narrow.elements());
        flow.repeat("search.narrow", Taken::OFTEN, &mut state, |state| {
            *state = test(flow.binary(Binary::UMin, *state, last), Taken::SELDOM);
            flow.is(*state, Order::Ne, end)
        });
        flow.goto(&round_end, &end);

        let args = flow.enter(&hit);
        let before = flow.count_zeros(args.1, widener.backwards != widener.big_endian);
        flow.goto(
            found,
            &flow.binary(Binary::Add, args.0, flow.resize(before, widener.index.bits())),
        );

        let position = flow.enter(&round_end);
        flow.go_back_if(flow.is(position, Order::Ne, total), Taken::SELDOM, &round, &position);
    }

    /// Tests one element as the source does, with no load that an earlier exit would have spared.
    fn test_one<'ir>(&self, step: &Step<'_, 'ir>, found: &Label<'ir, Value<'ir>>) {
        for &exit in &self.exits {
            step.widener.flow.goto_if(step.value(exit, 0), Taken::SELDOM, found, &step.position);
        }
    }

    fn wide_loop<'ir>(
        &self,
        widener: &Widener<'_, 'ir>,
        shape: Shape,
        end: Value<'ir>,
        state: &mut Value<'ir>,
        rest: &Label<'ir, Value<'ir>>,
    ) {
        let flow = &widener.flow;
        let left = flow.binary(Binary::Sub, end, *state);
        flow.goto_if(
            flow.is_constant(left, Order::Lt, shape.elements()),
            Taken::OFTEN,
            rest,
            state,
        );
        // Loads that straddle cache lines would halve the speed, so step back to a register's edge.
        let load @ (_, bytes) = widener.code.exprs.loads(&[self.mask])[0];
        let after = elements_after(
            &widener.step(*state, Shape::SCALAR),
            load,
            bytes * i64::from(shape.lanes),
        );
        *state = flow.with(Binary::Sub, flow.binary(Binary::Add, *state, after), shape.lanes - 1);
        let last = flow.with(Binary::Sub, end, shape.elements());
        flow.repeat(
            "search.wide",
            widener.length.repeats(shape.elements(), Taken::MOSTLY),
            state,
            |state| {
                flow.goto_if(self.any(&widener.step(*state, shape)), Taken::SELDOM, rest, state);
                *state = flow.add_nuw(*state, widener.position(shape.elements()));
                flow.is(*state, Order::Le, last)
            },
        );
    }

    /// Whether any element of `step` would leave.
    fn any<'ir>(&self, step: &Step<'_, 'ir>) -> Value<'ir> {
        let flow = &step.widener.flow;
        let all = flow.tree(&self.masks(step), |a, b| flow.binary(Binary::Or, a, b));
        flow.is_constant(step.native_bitmask(&[all]), Order::Ne, 0)
    }

    /// Lanes past a hit may be poison, which must not spread to the whole bitmask.
    fn masks<'ir>(&self, step: &Step<'_, 'ir>) -> Vec<Value<'ir>> {
        step.values(self.mask).into_iter().map(|mask| step.widener.flow.freeze(mask)).collect()
    }
}

/// How many more elements a load can visit after that of `step`, before it leaves the aligned block
/// of `block` bytes that it has reached.
fn elements_after<'ir>(
    step: &Step<'_, 'ir>,
    (access, bytes): (Access, i64),
    block: i64,
) -> Value<'ir> {
    let Widener { flow, index, backwards, .. } = step.widener;
    let address = flow.by_name("ptrtoint", &[step.address(access, bytes, 0)], *index);
    let to_edge = match backwards {
        true => address,
        false => flow.binary(Binary::Sub, step.widener.position(-bytes), address),
    };
    flow.with(Binary::LShr, flow.with(Binary::And, to_edge, block - 1), bytes.trailing_zeros())
}
