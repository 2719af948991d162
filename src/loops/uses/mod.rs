//! What a loop can do with its mask. Each file recognises one use, and builds its vector form.

pub mod count;
pub mod flag;
pub mod pack;
pub mod search;
pub mod store;

use super::expr::Expr;
use super::widen::{Shape, Step, Widener};
use crate::llvm::Value;

/// One way to fold masks into a scalar, through partial results that stay in vectors.
pub trait Reduction {
    /// The expressions that it reads.
    fn roots(&self) -> Vec<Expr>;

    /// The partial results before the first step.
    fn open<'ir>(&self, widener: &Widener<'_, 'ir>, shape: Shape) -> Vec<Value<'ir>>;

    fn step<'ir>(&self, step: &Step<'_, 'ir>, partials: &mut [Value<'ir>]);

    /// What the scalar is after the steps, given what it was before them.
    fn close<'ir>(
        &self,
        widener: &Widener<'_, 'ir>,
        shape: Shape,
        partials: &[Value<'ir>],
        before: Value<'ir>,
    ) -> Value<'ir>;

    /// The most steps that the partial results can take, if they can overflow.
    fn capacity(&self, _: Shape) -> Option<i64> {
        None
    }
}

/// The ways to do one reduction.
pub struct Choices {
    pub rule: &'static str,
    /// How many registers its main step takes.
    pub registers: u32,
    pub ours: Vec<Box<dyn Reduction>>,
    /// The one that LLVM's vectoriser would take, and the width of its lanes.
    pub stock: (Box<dyn Reduction>, u32),
}

impl Choices {
    /// A tail may also keep masks as masks, as LLVM does for a flag. That leaves little to close.
    pub fn for_tails(&self) -> impl Iterator<Item = &dyn Reduction> {
        let (stock, bits) = &self.stock;
        self.ours.iter().chain((*bits == 1).then_some(stock)).map(|way| &**way)
    }
}
