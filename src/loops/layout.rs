//! Fits a recipe to the target: the shapes of its steps, and what must be left to LLVM.

use super::Refusal;
use super::expr::{Access, Expr, Exprs, Op};
use super::recipe::{Recipe, Work};
use super::sweep::{Sweep, Tiers, Write};
use super::uses::flag;
use super::uses::pack::{Bitmap, Update};
use super::widen::{Shape, Widener};
use crate::llvm::{Host, Value};
use crate::policy::{LOOP_GROWTH, NEAR_ELEMENTS, REGISTERS_PER_STEP, SHORT_SEARCH, TAIL_LANES};
use crate::probe::Bugs;
use crate::region::{self, Binary, Block, Cast, Constant, Id, Lanes, Node, Region, Type};
use std::collections::HashMap;
use std::iter::successors;

pub struct Layout<'ir> {
    /// The elements that a register holds.
    pub lanes: u32,
    pub tiers: Tiers,
    /// The fewest elements that get vector code.
    pub least: u32,
    pub objects: Vec<Object<'ir>>,
    /// The instructions that copies of the body come to.
    pub growth: usize,
}

/// One of the ways to build a recipe, between which the price decides.
#[derive(Clone, Copy)]
pub struct Variant {
    /// Picks the form of each reduction in the main step, and in the others.
    pub form: usize,
    pub tail_form: usize,
    /// See [`Widener::confined_to`].
    pub confined_to: Option<u32>,
}

impl Variant {
    /// The most forms that a reduction has in a main step.
    const FORMS: usize = 3;

    /// Counts through all the combinations, confinement first and the tail's form last. All are
    /// confined where the target has wider registers than it prefers.
    pub fn new(host: &Host, number: usize) -> Self {
        let confined_to = (number % 2 == 1).then(|| host.preferred_vector_width());
        Self {
            form: number / 2 % Self::FORMS,
            tail_form: number / 2 / Self::FORMS,
            confined_to: host.vector_width_limit().or(confined_to),
        }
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
    pub fn elements(&self, widener: &Widener<'_, 'ir>, starts: &[Value<'ir>]) -> Value<'ir> {
        let Widener { flow, index, backwards, .. } = widener;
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
            // A flag joins the masks of several registers by `or`.
            let flags = sweep.reductions.iter().filter(|choices| choices.rule == flag::RULE);
            if flags.into_iter().any(|own| meets_bug(host, exprs, &own.stock.0.roots(), lanes, 2)) {
                return Err(BUG);
            }
            let least = tiers.narrowest().elements().max(TAIL_LANES);
            (tiers, least, Vec::new())
        }
        Work::Search(search) => {
            // The masks of several registers are joined by `or`.
            let is_joinable = !meets_bug(host, exprs, &roots, lanes, 2);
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
    let steps = [Some(tiers.main), tiers.tail, tiers.tail, tiers.small, tiers.small];
    let copies: u32 = steps.into_iter().flatten().map(|shape| shape.registers).sum();
    let body = exprs.closure(&roots).into_iter().filter(|&expr| exprs[expr].loads).count();
    match body * copies as usize {
        growth @ ..=LOOP_GROWTH => Ok(Layout { lanes, tiers, least, objects, growth }),
        _ => Err("its body is too long to copy for each register"),
    }
}

/// How many elements of `roots` a register holds, if the target can compute them in vectors.
pub fn lanes(host: &Host, exprs: &Exprs, roots: &[Expr]) -> Result<u32, Refusal> {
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
    if !has_vectors {
        return Err("the target has no vectors for it");
    }
    if meets_bug(host, exprs, roots, lanes, 1) { Err(BUG) } else { Ok(lanes) }
}

const BUG: Refusal = "the back end is known to miscompile its vector form";

/// Whether a known bug would strike `roots` in vectors, if each mask among them is joined over
/// `registers` by `or` and turned into bits.
fn meets_bug(host: &Host, exprs: &Exprs, roots: &[Expr], lanes: u32, registers: u32) -> bool {
    let mut nodes = Vec::new();
    let mut add = |op, ty: Type, args: Vec<Id>| {
        let block = (!args.is_empty()).then_some(Block::new(0));
        let ty =
            if op == region::Op::Cast(Cast::Bit) { ty } else { ty.with_lanes(Lanes::Fixed(lanes)) };
        nodes.push(Node { block, changed: true, ..Node::new(op, ty, args) });
        Id::new(nodes.len() - 1)
    };
    let mut ids = HashMap::new();
    let key = |expr, register| (expr, if exprs[expr].loads { register } else { 0 });
    for register in 0..registers {
        for expr in exprs.closure(roots) {
            let node = &exprs[expr];
            let op = match node.op {
                Op::Constant(value) => region::Op::Constant(Constant::splat(value)),
                Op::Binary(kind) => kind.into(),
                Op::Cast(cast) => region::Op::Cast(cast),
                Op::ICmp(predicate) => region::Op::icmp(predicate),
                Op::FCmp(outcomes) => region::Op::FCmp { outcomes, flags: 0 },
                Op::Select => region::Op::Select { swapped: false, flags: 0 },
                Op::Named("freeze") => {
                    ids.insert(key(expr, register), ids[&key(node.args[0], register)]);
                    continue;
                }
                Op::Named(name) => region::Op::Other(name),
                _ => region::Op::Input,
            };
            let args = node.args.iter().map(|&arg| ids[&key(arg, register)]).collect();
            ids.entry(key(expr, register)).or_insert_with(|| add(op, node.ty, args));
        }
    }
    // Later passes drop a freeze, and take the `or` of two extended masks for that of the masks.
    let bare = |root: &Expr| {
        let is_wrapper = |expr: &Expr| matches!(exprs[*expr].op, Op::Named("freeze") | Op::Cast(_));
        successors(Some(*root), |expr| is_wrapper(expr).then(|| exprs[*expr].args[0])).last()
    };
    for mask in roots.iter().filter_map(bare).filter(|&root| exprs[root].ty.is_mask()) {
        let copies = (0..registers).map(|register| ids[&key(mask, register)]);
        let joined = copies.reduce(|a, b| add(Binary::Or.into(), Type::int(1), vec![a, b]));
        add(region::Op::Cast(Cast::Bit), Type::int(lanes), Vec::from_iter(joined));
    }
    let [scalar, vector] =
        [Vec::new(), nodes].map(|nodes| Region::new(nodes, host.function().is_big_endian()));
    Bugs::of(host).would_strike(&scalar, &vector)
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
