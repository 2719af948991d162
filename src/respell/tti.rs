//! Prices from TargetTransformInfo: instant, but blind to everything around a compare.

use super::lift::Lifted;
use super::price::{Pricer, Stop};
use super::split::Cut;
use crate::cost::Cost;
use crate::llvm::Host;
use crate::region::{Id, Op, Region, Site};

pub struct Tti<'a> {
    pub host: &'a Host,
    pub lifted: &'a Lifted<'a>,
    pub cut: &'a Cut,
}

impl Tti<'_> {
    /// The cost of the region's compares as they are written, and with each one inverted.
    pub fn both_polarities(&self) -> Option<[u64; 2]> {
        let region = &self.cut.region;
        let inverse = |id| Some(region.complement(id, |_| false)?.op);
        Some([self.total(region, |id| Some(region[id].op.clone()))?, self.total(region, inverse)?])
    }

    /// A compare is priced on the operands of the lifted one that it is derived from.
    fn total(&self, region: &Region, op: impl Fn(Id) -> Option<Op>) -> Option<u64> {
        let cost = |id: Id| match region[id].site? {
            Site::After(origin) => {
                self.host.compare_cost(self.lifted.instruction(self.cut.origin(origin))?, &op(id)?)
            }
            Site::End(_) => None,
        };
        region.live().filter(|&id| region[id].member && region[id].op.is_compare()).map(cost).sum()
    }
}

impl Pricer for Tti<'_> {
    fn price(&mut self, region: &Region) -> Result<Cost, Stop> {
        let total = self.total(region, |id| Some(region[id].op.clone()));
        total.map(Cost::flat).ok_or(Stop::Unpriced("TTI gives an invalid cost".into()))
    }
}
