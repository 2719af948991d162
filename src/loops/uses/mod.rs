//! What a loop can do with its mask. Each use has a file, in which it recognises, prices, builds and
//! prints itself.

mod bitmap;
mod extreme;
mod filter;
mod pack;
mod quiet;
mod reduce;
mod store;
pub mod unrolled;
mod word;

use super::analyse::body::Body;
use super::analyse::eligible::{self, PRAGMA, UNROLL_COUNT, UNROLL_DISABLE};
use super::analyse::path::Paths;
use super::analyse::scope::is_splittable;
use super::build::Choice;
use super::build::sweep::Tiers;
use super::expr::{Code, Expr, Exprs};
use super::price::{Priced, Pricer, Quote};
use super::refusal::{Outcome, require};
use crate::llvm::{BasicBlock, Host, Loop, Opcode};
use crate::policy::LOOP_MARGIN;
use std::fmt::Display;

pub use word::RULE as PACK;

pub const RULES: &[&str] = &[
    reduce::COUNT,
    reduce::FLAG,
    word::RULE,
    store::RULE,
    quiet::SEARCH,
    quiet::SKIP,
    filter::RULE,
    extreme::RULE,
];

/// A recipe for vector code. It prints itself for the trace.
pub trait Use: Display {
    /// Those that must all be switched on.
    fn rules(&self) -> Vec<&'static str>;

    /// The vector instructions that copies of the body come to.
    fn growth(&self) -> usize;

    /// What it computes in vectors.
    fn code(&self) -> &Code<'_>;

    /// If the loop has to be put in simplified form before it is built, the iterations to peel.
    fn peeling(&self) -> Option<u32> {
        Some(0)
    }

    /// The blocks that its vector code stands for, if that is not all of the loop's.
    fn blocks(&self) -> &[BasicBlock<'_>] {
        &[]
    }

    /// Whether it reads memory that the source does not.
    fn reads_ahead(&self) -> bool {
        false
    }

    /// Refuses what is not worth its code, however fast. This may ask for block frequencies.
    fn check_worth(&self) -> Outcome<'static, ()> {
        Ok(())
    }

    /// The modelled speed-up that it needs.
    fn margin(&self) -> f64 {
        LOOP_MARGIN
    }

    /// What its price takes the data to be like, if that matters. Completes "if ...".
    fn premise(&self) -> Option<&'static str> {
        None
    }

    fn price(&self, pricer: &mut Pricer) -> Priced<Quote>;

    fn build(&self, choice: Choice);
}

pub type Recipe<'ir> = Box<dyn Use + 'ir>;

/// `None` if the loop is of another kind, and a refusal if it is of this kind but cannot be taken.
type Recognised<'ir> = Outcome<'ir, Option<Recipe<'ir>>>;

/// The uses that replace a loop's whole body, in the order in which they are tried.
const OF_BODIES: &[for<'ir> fn(&mut Body<'ir>) -> Recognised<'ir>] = &[
    // bits[i / 8] |= (a[i] > k) << i % 8
    bitmap::recognise,
    // if (a[i] > k) out[i] = b[i]
    store::recognise,
    // n += a[i] > k, found |= a[i] > k
    reduce::recognise,
    // word |= (a[i] > k) << i
    pack::recognise,
];

/// Those that take some of its paths, and leave the others to the loop.
const OF_PATHS: &[for<'ir> fn(&mut Paths<'ir>) -> Recognised<'ir>] = &[
    // if (a[i] > k) out[m++] = b[i]
    filter::recognise,
    // if (a[i] > a[best]) best = i
    extreme::recognise,
    // if (a[i] == k) { anything }
    quiet::recognise,
];

pub fn recognise<'ir>(host: &'ir Host, lp: Loop<'ir>) -> Outcome<'ir, Recipe<'ir>> {
    let body = lp.is_innermost().then(|| Body::read(host, lp)).flatten();
    let of_body = body.and_then(|mut body| {
        OF_BODIES.iter().find_map(|recognise| recognise(&mut body).transpose())
    });
    match of_body {
        Some(Ok(recipe)) => Ok(recipe),
        // That says more about the loop than whatever keeps its paths from being taken.
        Some(Err(why)) => by_paths(host, lp).map_err(|_| why),
        None => by_paths(host, lp),
    }
}

fn by_paths<'ir>(host: &'ir Host, lp: Loop<'ir>) -> Outcome<'ir, Recipe<'ir>> {
    let mut paths = Paths::find(host, lp)?;
    let function = host.function();
    let is_funclet = |block: BasicBlock| {
        block
            .instructions()
            .find(|inst| inst.opcode() != Opcode::LLVMPHI)
            .is_some_and(|first| first.is_pad() && first.opcode() != Opcode::LLVMLandingPad)
    };
    let found = OF_PATHS.iter().find_map(|recognise| recognise(&mut paths).transpose());
    let recipe = found.unwrap_or_else(|| {
        Err(paths.obstacle.unwrap_or("it tests no element of an array".into()))
    })?;
    require(is_splittable(lp), "it is entered by a computed goto")?;
    require(
        !function.has_section(),
        "its function has a section of its own, and the vector code would lie outside",
    )?;
    require(
        !function.blocks().any(|block| is_funclet(block) && host.dominates(block, lp.header())),
        "it is in an exception handler",
    )?;
    Ok(recipe)
}

/// A loop that the user has had unrolled, or not, is to stay so.
fn check_unrolling(lp: Loop) -> Outcome<()> {
    require(
        [UNROLL_COUNT, UNROLL_DISABLE].iter().all(|name| eligible::hint(lp, name).is_none()),
        PRAGMA,
    )
}

/// [`Use::growth`] for `roots` in each step of `tiers`.
fn growth(exprs: &Exprs, roots: &[Expr], tiers: Tiers) -> usize {
    exprs.operations(roots) * tiers.copies() as usize
}
