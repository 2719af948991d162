//! Fits a recipe to the target: the shapes of its steps, and what must be left to LLVM.

use super::Refusal;
use super::expr::{Access, Expr, Exprs, Op};
use super::recipe::{Recipe, Work};
use super::sweep::{Sweep, Tiers, Write};
use super::uses::pack::{Bitmap, Update};
use super::widen::{Shape, Widener};
use crate::llvm::{Host, Value};
use crate::policy::{NEAR_ELEMENTS, REGISTERS_PER_STEP, SHORT_SEARCH, TAIL_LANES};
use crate::probe::Bugs;
use crate::region::{Binary, Lanes, Type};

pub struct Layout<'ir> {
    /// The elements that a register holds.
    pub lanes: u32,
    pub tiers: Tiers,
    /// The fewest elements that get vector code.
    pub least: u32,
    pub objects: Vec<Object<'ir>>,
}

/// One of the ways to build a recipe, between which the price decides.
#[derive(Clone, Copy)]
pub struct Variant {
    /// Picks the form of each reduction in the main step, and in the others.
    pub number: usize,
    pub tail_number: usize,
    /// See [`Widener::confined_to`].
    pub confined_to: Option<u32>,
}

impl Variant {
    /// Odd numbers are confined. All are, where the target has wider registers than it prefers.
    pub fn new(host: &Host, number: usize) -> Self {
        let confined_to = (number % 2 == 1).then(|| host.preferred_vector_width());
        Self { number, tail_number: number, confined_to: host.vector_width_limit().or(confined_to) }
    }
}

/// A variable of known size that a search loads from. LLVM would take a load past it for undefined.
pub struct Object<'ir> {
    base: Value<'ir>,
    size: u64,
    load: (Access, i64),
}

impl<'ir> Object<'ir> {
    /// How many of the search's elements lie in it.
    pub fn elements(&self, widener: &Widener<'_, 'ir>) -> Value<'ir> {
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

pub fn lay_out<'ir>(host: &'ir Host, recipe: &Recipe<'ir>) -> Result<Layout<'ir>, Refusal> {
    let exprs = &recipe.code.exprs;
    let mut roots = recipe.work.masks();
    if exprs.loads(&roots).is_empty() {
        return Err("it compares no array");
    }
    if let Work::Sweep(Sweep { write: Some(Write::Conditional(store)), .. }) = &recipe.work {
        roots.push(store.value);
    }
    let lanes = lanes(host, exprs, &roots)?;
    let (tiers, least, objects) = match &recipe.work {
        Work::Sweep(sweep) => {
            let tiers = sweep.tiers(lanes);
            check_write(host, recipe, sweep, &tiers)?;
            let least = tiers.narrowest().elements().max(TAIL_LANES);
            (tiers, least, Vec::new())
        }
        Work::Search(search) => {
            // The masks of several registers are joined by `or`.
            let is_joinable = !Bugs::of(host.function()).merges_float_compares
                || float_orderings(exprs, &roots) == 0;
            let narrow = if is_joinable { TAIL_LANES.clamp(lanes, lanes * 2) } else { lanes };
            let wide = if is_joinable { narrow * REGISTERS_PER_STEP } else { lanes };
            let tiers = Tiers {
                main: Shape::of(wide, lanes),
                tail: Some(Shape::of(narrow, lanes)),
                small: None,
            };
            (tiers, narrow.max(NEAR_ELEMENTS), objects(host, recipe, search.mask)?)
        }
        Work::Words { trips, .. } => {
            let elements = (trips * recipe.group.abs()) as u32;
            (
                Tiers {
                    main: Shape::of(elements.next_power_of_two(), lanes),
                    tail: None,
                    small: None,
                },
                elements,
                Vec::new(),
            )
        }
    };
    Ok(Layout { lanes, tiers, least, objects })
}

/// How many elements of `roots` a register holds, if the target can compute them in vectors.
pub fn lanes(host: &Host, exprs: &Exprs, roots: &[Expr]) -> Result<u32, Refusal> {
    let bugs = Bugs::of(host.function());
    for node in exprs
        .closure(roots)
        .into_iter()
        .map(|expr| &exprs[expr])
        .filter(|node| node.loads || node.recurs)
    {
        let is_odd = |expr: &Expr| !matches!(exprs[*expr].ty.bits(), 1 | 8 | 16 | 32 | 64);
        if node.recurs {
            return Err("its comparison depends on more than the elements");
        }
        if node.args.iter().any(is_odd) || !node.ty.bits().is_power_of_two() {
            return Err("it works on a type that has no vector lanes");
        }
        if !node.ty.is_int() && !host.has_exact_vector_floats() {
            return Err("the target's vectors do not follow IEEE 754");
        }
        let halves_a_sum = matches!(node.op, Op::Binary(Binary::LShr | Binary::AShr))
            && exprs.as_constant(node.args[1]) == Some(1)
            && matches!(exprs[node.args[0]].op, Op::Binary(Binary::Add | Binary::Sub));
        // A select of floats may be taken for a min or max that loses the sign of a zero.
        if node.op == Op::Select && !node.ty.is_int()
            || halves_a_sum && bugs.averages_without_wrapping
        {
            return Err(BUG);
        }
    }
    if bugs.reverses_bitmasks
        || bugs.merges_float_compares
            && roots.iter().any(|&root| float_orderings(exprs, &[root]) > 1)
    {
        return Err(BUG);
    }
    // A target may name a width and yet have no such registers, or none for these elements.
    let width = host.preferred_vector_width();
    let has_register = |expr: Expr| match exprs[expr].op {
        Op::Load(_) => host
            .has_register(exprs[expr].ty.with_lanes(Lanes::Fixed(width / exprs[expr].ty.bits()))),
        _ => true,
    };
    let lanes = (width / exprs.widest(roots)).min(64);
    let has_vectors =
        lanes > 1 && lanes.is_power_of_two() && exprs.closure(roots).into_iter().all(has_register);
    if has_vectors { Ok(lanes) } else { Err("the target has no vectors for it") }
}

const BUG: Refusal = "the back end is known to miscompile its vector form";

/// The most orderings of floats that have one side in common, which a back end might merge.
fn float_orderings(exprs: &Exprs, roots: &[Expr]) -> usize {
    let sides = |expr: Expr| match (exprs[expr].op, &exprs[expr].args[..]) {
        (Op::FCmp(outcomes), &[a, b]) if outcomes & 0b110 == 0b100 => Some([a, b]),
        (Op::FCmp(outcomes), &[a, b]) if outcomes & 0b110 == 0b010 => Some([b, a]),
        _ => None,
    };
    let all = Vec::from_iter(exprs.closure(roots).into_iter().filter_map(sides));
    let sharing = |one: &[Expr; 2]| {
        all.iter().filter(|other| one[0] == other[0] || one[1] == other[1]).count()
    };
    all.iter().map(sharing).max().unwrap_or(0)
}

fn check_write(host: &Host, recipe: &Recipe, sweep: &Sweep, tiers: &Tiers) -> Result<(), Refusal> {
    match &sweep.write {
        Some(Write::Conditional(store)) => {
            let ty: Type = tiers.main.ty(recipe.code.exprs[store.value].ty);
            let has_one_exit = recipe.limits.len() + usize::from(recipe.last.is_some()) == 1;
            match has_one_exit
                && host.has_masked_store(ty, recipe.code.arrays[store.to.array].alignment)
            {
                true => Err("the target has a masked store for the vectoriser to use"),
                false => Ok(()),
            }
        }
        Some(Write::Bitmap(Bitmap { word, update: Update::Replace, .. }))
            if tiers.main.elements() == word.size() =>
        {
            Err("its words are wide enough one by one")
        }
        _ => Ok(()),
    }
}

fn objects<'ir>(
    host: &'ir Host,
    recipe: &Recipe<'ir>,
    mask: Expr,
) -> Result<Vec<Object<'ir>>, Refusal> {
    let mut objects = Vec::new();
    for load in recipe.code.exprs.loads(&[mask]) {
        match host.underlying_objects(recipe.code.arrays[load.0.array].pointer)[..] {
            [(_, Some(size))] if size <= SHORT_SEARCH * load.1 as u64 => {
                return Err(super::SHORT);
            }
            [(base, Some(size))] => objects.push(Object { base, size, load }),
            ref several if several.iter().all(|object| object.1.is_none()) => {}
            _ => return Err("it might read past the end of one of several variables"),
        }
    }
    Ok(objects)
}
