//! Puts vector code in front of a loop. The loop itself stays, with all its exits and results, and
//! starts from wherever the vector code stopped.
//!
//! ```text
//! preheader -> guard --too short, or arrays overlap--------------> original loop -> exits
//!                '--> vector code --a hit, or iterations left-----^                  ^
//!                          '--all iterations done-----------------------------------'
//! ```

use super::flow::{Flow, Label, Length};
use super::layout::{Layout, Variant};
use super::recipe::{Recipe, Work};
use super::widen::{Shape, Widener};
use crate::llvm::{BasicBlock, Host, Instruction, Loop, LoopKey, Shape as Kind, Value};
use crate::region::{Binary, Order};

/// What a phi of the latch's exit is when the loop ends there.
enum Outcome<'ir> {
    Invariant(Value<'ir>),
    Result(usize),
    Affine(Value<'ir>, i64),
}

/// The counts and addresses that ScalarEvolution has computed in the preheader.
struct Expanded<'ir> {
    starts: Vec<Value<'ir>>,
    limits: Vec<Value<'ir>>,
    /// With `outcomes`, the latch's count and exit. Otherwise its count is among the limits.
    end: Option<(Value<'ir>, BasicBlock<'ir>)>,
    outcomes: Vec<Outcome<'ir>>,
}

/// The new blocks go at the end of the function. Returns the loops among them that do the main work.
pub fn rewrite<'ir>(
    host: &'ir Host,
    of: Loop<'ir>,
    recipe: &Recipe<'ir>,
    layout: &Layout<'ir>,
    variant: Variant,
    length: Length,
) -> Vec<LoopKey> {
    let (function, header) = (host.function(), of.header());
    // Analyses are asked before the control flow changes.
    let pointers = || recipe.code.arrays.iter().map(|array| array.pointer);
    let pairs = pointers().flat_map(|a| pointers().map(move |b| [a, b]));
    let aliases = Vec::from_iter(pairs.filter(|&[a, b]| host.may_alias(a, b)));
    let expanded = expand(host, of, recipe);
    let preheader = of.preheader().expect("the loop has been prepared");
    let place = header.terminator();
    let rest = preheader.terminator().split_block();
    let phis = Vec::from_iter(header.phis());
    let initial = |phi: Instruction<'ir>| phi.incoming_from(rest).expect("it is a predecessor");
    let initials = Vec::from_iter(phis.iter().map(|&phi| initial(phi)));

    let builder = Flow::new(function);
    let [guard, set_up, vector] = ["polarity.guard", "polarity.set.up", "polarity.vector"]
        .map(|name| builder.label(name, &[]));
    preheader.terminator().set_operand(0, guard.block.as_value());
    builder.locate_at(place);
    builder.enter(&set_up);
    builder.goto(&vector, &[]);
    let backwards = recipe.group < 0 && !matches!(recipe.work, Work::Words { .. });
    let mut widener =
        Widener::new(&recipe.code, expanded.starts.clone(), backwards, set_up.block.terminator());
    widener.confined_to = variant.confined_to;
    widener.length = length;
    if let Work::Search(_) = recipe.work {
        // To LLVM a load past the exit is out of bounds, so it must never learn of what object.
        widener.flow.insert_before(set_up.block.terminator());
        widener.starts = expanded.starts.iter().map(|&start| widener.flow.conceal(start)).collect();
    }
    let flow = &widener.flow;
    let original = flow.label("polarity.scalar", &initials);

    flow.enter(&guard);
    let (total, all) = totals(&widener, recipe, &expanded, layout);
    flow.goto_if(
        flow.is_constant(total, Order::Lt, layout.least),
        length.is_below(layout.least),
        &original,
        &initials,
    );
    // Invariants are loaded in `set_up`, which must not run unless the source comes to load them.
    if let Some((phi, truth)) = recipe.loads_while {
        let has_stopped = flow.is_constant(flow.freeze(initial(phi)), Order::Ne, truth);
        flow.goto_if(has_stopped, length.falls_back(), &original, &initials);
    }
    if let Work::Sweep(sweep) = &recipe.work
        && let Some(overlap) =
            sweep.may_overlap(&widener, layout.tiers.main, total, |a, b| aliases.contains(&[a, b]))
    {
        // A pointer that the source never comes to use may be poison.
        flow.goto_if(flow.freeze(overlap), length.falls_back(), &original, &initials);
    }
    flow.goto(&set_up, &[]);

    flow.enter(&vector);
    let mut state = Vec::from_iter(
        [widener.position(0)].into_iter().chain(recipe.results.iter().map(|&phi| initial(phi))),
    );
    let resume = flow.label("polarity.resume", &state);
    work(&widener, recipe, layout, variant, total, &mut state, &resume);
    let iterations = |position| flow.with(Binary::LShr, position, recipe.group.trailing_zeros());
    match expanded.end.zip(all) {
        None => flow.goto(&resume, &state),
        Some(((last, exit), all)) => {
            flow.goto_if(flow.is(state[0], Order::Ne, all), length.falls_back(), &resume, &state);
            for (phi, outcome) in exit.phis().zip(&expanded.outcomes) {
                let value = match *outcome {
                    Outcome::Invariant(value) => value,
                    Outcome::Result(index) => state[1 + index],
                    Outcome::Affine(start, step) => advance(&widener, start, step, last),
                };
                phi.add_incoming(value, flow.current_block());
            }
            flow.jump(exit);
        }
    }

    let state = flow.enter(&resume);
    let done = iterations(state[0]);
    let resumed = phis.iter().map(|&phi| {
        if let Some(&(_, step)) = recipe.inductions.iter().find(|own| own.0 == phi) {
            advance(&widener, initial(phi), step, done)
        } else if let Some(&(_, expr)) = recipe.carried.iter().find(|own| own.0 == phi) {
            widener
                .step(flow.with(Binary::Mul, done, recipe.group.abs()), Shape::SCALAR)
                .value(expr, 0)
        } else {
            state[1 + recipe
                .results
                .iter()
                .position(|&own| own == phi)
                .expect("each phi has a role")]
        }
    });
    flow.goto(&original, &Vec::from_iter(resumed));

    for (phi, start) in phis.iter().zip(flow.enter(&original)) {
        phi.set_operand(
            phi.incoming_blocks().position(|from| from == rest).expect("it is a predecessor"),
            start,
        );
    }
    flow.jump(rest);
    flow.long_loops.take()
}

fn work<'ir>(
    widener: &Widener<'_, 'ir>,
    recipe: &Recipe,
    layout: &Layout,
    variant: Variant,
    total: Value<'ir>,
    state: &mut Vec<Value<'ir>>,
    resume: &Label<'ir>,
) {
    let tiers = &layout.tiers;
    match &recipe.work {
        Work::Search(search) => {
            let flow = &widener.flow;
            let found = flow.label("search.found", &state[..1]);
            search.build(widener, [tiers.main, tiers.narrowest()], total, &found);
            let missed = flow.current_block();
            state[0] = flow.enter(&found)[0];
            flow.goto(resume, state);
            flow.append_to(missed);
            state[0] = total;
        }
        Work::Sweep(sweep) => sweep.build(widener, tiers, variant, total, state),
        Work::Words { trips, results } => {
            state[0] = widener.position(trips * recipe.group.abs());
            for (value, result) in state[1..].iter_mut().zip(results) {
                *value = match result {
                    Ok(word) => word.build(widener, layout.lanes),
                    Err(constant) => widener.invariant(*constant, Shape::SCALAR),
                };
            }
        }
    }
}

fn expand<'ir>(host: &'ir Host, of: Loop<'ir>, recipe: &Recipe<'ir>) -> Expanded<'ir> {
    let (blocks, latch) = (host.loop_blocks(of), of.latch().expect("the loop has been prepared"));
    let outcome = |phi: Instruction<'ir>| {
        let value = phi.incoming_from(latch)?;
        if value.as_instruction().is_none_or(|inst| !blocks.contains(&inst.block())) {
            return Some(Outcome::Invariant(value));
        }
        if let Some(index) =
            recipe.results.iter().position(|own| own.incoming_from(latch) == Some(value))
        {
            return Some(Outcome::Result(index));
        }
        let affine = host.affine(of, value).filter(|affine| affine.limit.is_none())?;
        Some(Outcome::Affine(host.expand(of, affine.start), affine.step))
    };
    let exit =
        latch.successors().find(|next| !blocks.contains(next)).filter(|_| recipe.last.is_some());
    let outcomes = exit.and_then(|exit| exit.phis().map(outcome).collect::<Option<Vec<_>>>());
    let mut limits = Vec::from_iter(recipe.limits.iter().map(|&limit| host.expand(of, limit)));
    let last = recipe.last.map(|last| host.expand(of, last));
    limits.extend(last.filter(|_| outcomes.is_none()));
    Expanded {
        starts: recipe.code.arrays.iter().map(|array| host.expand(of, array.start)).collect(),
        limits,
        end: last.zip(exit).filter(|_| outcomes.is_some()),
        outcomes: outcomes.unwrap_or_default(),
    }
}

/// The elements that vector code may take, and those after which the latch leaves.
fn totals<'ir>(
    widener: &Widener<'_, 'ir>,
    recipe: &Recipe,
    expanded: &Expanded<'ir>,
    layout: &Layout<'ir>,
) -> (Value<'ir>, Option<Value<'ir>>) {
    let Widener { flow, index, .. } = widener;
    let group = recipe.group.abs();
    // A count is poison if the source leaves before it looks at its bound. One that does not fit is
    // cut down, to more than memory can hold.
    let elements = |count: Value<'ir>, more: i64| {
        let wide = flow.resize(flow.freeze(count), count.ty().describe().bits().max(index.bits()));
        let most = ((u64::MAX >> (64 - index.bits())) / group as u64) as i64;
        let most = flow.resize(widener.position(most), wide.ty().describe().bits());
        let count = flow.resize(flow.binary(Binary::UMin, wide, most), index.bits());
        flow.with(Binary::Mul, flow.with(Binary::Add, count, more), group)
    };
    let all = expanded.end.map(|(last, _)| elements(last, 1));
    let in_object = layout
        .objects
        .iter()
        .map(|object| flow.with(Binary::And, object.elements(widener, &expanded.starts), -group));
    let bounds =
        expanded.limits.iter().map(|&limit| elements(limit, 0)).chain(all).chain(in_object);
    (bounds.reduce(|a, b| flow.binary(Binary::UMin, a, b)).expect("the loop has a bound"), all)
}

/// `start + step * iterations`, in the type of `start`.
fn advance<'ir>(
    widener: &Widener<'_, 'ir>,
    start: Value<'ir>,
    step: i64,
    iterations: Value<'ir>,
) -> Value<'ir> {
    let flow = &widener.flow;
    let distance = |bits| flow.with(Binary::Mul, flow.resize(iterations, bits), step);
    match start.ty().shape() {
        Kind::Int(bits) => flow.binary(Binary::Add, start, distance(bits)),
        _ => flow.offset(start, distance(widener.index.bits())),
    }
}
