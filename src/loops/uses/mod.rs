//! What a loop can do with its mask. Each use has a file, in which it recognises, prices, builds and
//! prints itself.

mod bitmap;
mod pack;
mod reduce;
mod search;
mod store;
pub mod unrolled;
mod word;

use super::analyse::body::Body;
use super::analyse::eligible::{self, PRAGMA, UNROLL_COUNT, UNROLL_DISABLE};
use super::build::Choice;
use super::build::sweep::Tiers;
use super::expr::{Expr, Exprs};
use super::price::{Priced, Pricer, Quote};
use super::refusal::{Outcome, refuse, require};
use crate::llvm::{Host, Loop};
use std::fmt::Display;

pub use word::RULE as PACK;

pub const RULES: &[&str] = &[reduce::COUNT, reduce::FLAG, word::RULE, store::RULE, search::RULE];

/// A recipe for vector code. It prints itself for the trace.
pub trait Use: Display {
    /// Those that must all be switched on.
    fn rules(&self) -> Vec<&'static str>;

    /// The vector instructions that copies of the body come to.
    fn growth(&self) -> usize;

    /// The iterations that must be peeled off the loop before it is built.
    fn peeling(&self) -> u32 {
        0
    }

    /// Whether it reads memory that the source does not.
    fn reads_ahead(&self) -> bool {
        false
    }

    /// Refuses what is not worth its code, however fast. This may ask for block frequencies.
    fn check_worth(&self) -> Outcome<'static, ()> {
        Ok(())
    }

    fn price(&self, pricer: &mut Pricer) -> Priced<Quote>;

    fn build(&self, choice: Choice);
}

pub type Recipe<'ir> = Box<dyn Use + 'ir>;

/// `None` if the loop is of another kind, and a refusal if it is of this kind but cannot be taken.
type Recognised<'ir> = Outcome<'ir, Option<Recipe<'ir>>>;

/// In the order in which they are tried.
const RECOGNISERS: &[for<'ir> fn(&mut Body<'ir>) -> Recognised<'ir>] = &[
    // if (a[i] == k) break
    search::recognise,
    // bits[i / 8] |= (a[i] > k) << i % 8
    bitmap::recognise,
    // if (a[i] > k) out[i] = b[i]
    store::recognise,
    // n += a[i] > k, found |= a[i] > k
    reduce::recognise,
    // word |= (a[i] > k) << i
    pack::recognise,
];

pub fn recognise<'ir>(host: &'ir Host, lp: Loop<'ir>) -> Outcome<'ir, Recipe<'ir>> {
    let mut body = Body::read(host, lp)?;
    let found = RECOGNISERS.iter().find_map(|recognise| recognise(&mut body).transpose());
    found.unwrap_or(refuse(reduce::OTHER_RESULT))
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
    let varying = exprs.closure(roots).into_iter().filter(|&expr| exprs[expr].loads);
    varying.count() * tiers.copies() as usize
}
