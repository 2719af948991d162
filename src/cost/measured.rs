//! Prices from the target's own code generator, within one function's budgets.

use super::prober::{Prober, Probers};
use super::{Cost, Pricer, Stop};
use crate::llvm::{Host, Lifted, Replica, Slice, Subtarget, Vet, Vetted, specimen, vet_target};
use crate::options::Budgets;
use crate::region::{Cut, Id, Op, Predicate, Region, excerpt};
use crate::rules::Kind;
use std::collections::{HashMap, HashSet};

/// What a probe takes whatever its size, in the time that one instruction takes.
const PROBE_OVERHEAD: usize = 24;

/// One part in this many of the probe budget is spent without regard to earlier regions.
const THOROUGH_SHARE: usize = 8;

/// A region, and the form that it is to be given.
pub type Patch<'a> = (&'a Cut, &'a Region);

pub struct Measured<'a> {
    host: &'a Host,
    prober: &'a mut Prober,
    lifted: &'a Lifted,
    vetted: Vetted,
    size: usize,
    for_size: bool,
    budgets: Budgets,
    /// The probes that this function has paid for. Those that another function left in the cache
    /// are paid for too, so that the budget ends at the same point whatever came before.
    paid: HashSet<Vec<u8>>,
    probed: usize,
    confirmed: usize,
    native: HashMap<Kind, bool>,
}

impl<'a> Measured<'a> {
    pub fn new(
        probers: &'a mut Probers,
        host: &'a Host,
        lifted: &'a Lifted,
        budgets: Budgets,
        level: u8,
    ) -> Result<Self, Stop> {
        let function = host.function();
        vet_target(function).map_err(Stop::Unpriced)?;
        let prober = probers.get(Subtarget::of(function, level))?;
        Ok(Self {
            vetted: Vetted::new(function, &mut Vet::new(host, &prober.backend))
                .map_err(Stop::Unpriced)?,
            host,
            prober,
            lifted,
            size: function.instructions().count(),
            for_size: function.has_attribute("optsize") || function.has_attribute("minsize"),
            budgets,
            paid: HashSet::new(),
            probed: 0,
            confirmed: 0,
            native: HashMap::new(),
        })
    }

    /// Prices for one region.
    pub fn of<'b>(
        &'b mut self,
        cut: &'b Cut,
        in_loop: bool,
    ) -> Result<impl Pricer + use<'a, 'b>, Stop> {
        self.may_probe()?;
        let read = cut.region.ids().filter(|&id| cut.region[id].op != Op::Input);
        let mut instructions = read.filter_map(|id| self.lifted.instruction(cut.nodes[id.0]));
        if !instructions.all(|at| self.vetted.is_copyable(at)) {
            let why = "it touches an operation that the back end cannot safely be shown";
            return Err(Stop::Unpriced(why.into()));
        }
        Ok(RegionPricer { function: self, cut, slice: None, in_loop })
    }

    fn may_probe(&self) -> Result<(), Stop> {
        let limit = self.budgets.probe_budget;
        if self.probed < limit { Ok(()) } else { Err(Stop::Budget("probe-budget", limit)) }
    }

    /// Whether the budget allows for compiling the whole function.
    pub fn is_affordable(&self) -> bool {
        self.size <= self.budgets.function_size
    }

    /// The price of the whole function without `patches`, and with them.
    pub fn confirm(&mut self, patches: &[Patch]) -> Result<[Cost; 2], Stop> {
        self.compare(None, patches)
    }

    /// The same for one loop's `body`, if the budget allows. Code in no loop has an empty one.
    pub fn confirm_within(&mut self, body: &[Id], patches: &[Patch]) -> Result<[Cost; 2], Stop> {
        let limit = self.budgets.function_size;
        if body.is_empty() || self.confirmed + body.len() > limit {
            return Err(Stop::Budget("function-size", limit));
        }
        self.confirmed += body.len() + PROBE_OVERHEAD;
        let cut = excerpt(&self.lifted.region, body, patches.iter().map(|patch| patch.0));
        self.compare(Some(&Slice::new(self.lifted, &cut)), patches)
    }

    fn compare(&mut self, slice: Option<&Slice>, patches: &[Patch]) -> Result<[Cost; 2], Stop> {
        let [old, new] = [&[], patches].map(|patches| self.bitcode(slice, patches));
        let (old, new) = (old?, new?);
        let costs = [self.price(&old)?, self.price(&new)?];
        // Fewer instructions can still be longer ones, or need more constants.
        if self.for_size && costs[1].beats(&costs[0]) {
            let [old, new] = [old, new].map(|bitcode| self.prober.backend.assemble(&bitcode));
            if old.zip(new).is_none_or(|(old, new)| new.code > old.code || new.all > old.all) {
                return Err(Stop::Grows);
            }
        }
        Ok(costs)
    }

    fn bitcode(&self, slice: Option<&Slice>, patches: &[Patch]) -> Result<Vec<u8>, Stop> {
        let replica = match slice {
            Some(slice) => slice.replica(&self.vetted),
            None => Replica::whole(&self.vetted),
        };
        let mut vet = Vet::new(self.host, &self.prober.backend);
        replica.finish(self.lifted, patches, &mut vet).map_err(Stop::Unpriced)
    }

    fn price(&mut self, bitcode: &[u8]) -> Result<Cost, Stop> {
        self.prober.price(bitcode, self.for_size)
    }
}

struct RegionPricer<'a, 'b> {
    function: &'b mut Measured<'a>,
    cut: &'b Cut,
    slice: Option<Slice<'b>>,
    in_loop: bool,
}

impl Pricer for RegionPricer<'_, '_> {
    fn price(&mut self, region: &Region) -> Result<Cost, Stop> {
        let function = &mut *self.function;
        function.may_probe()?;
        // A function that is hardly larger than the region is its own slice.
        if self.slice.is_none() && function.size > self.cut.region.len() + PROBE_OVERHEAD {
            self.slice = Some(Slice::new(function.lifted, self.cut));
        }
        let bitcode = function.bitcode(self.slice.as_ref(), &[(self.cut, region)])?;
        let cost = function.price(&bitcode)?;
        if function.paid.insert(bitcode) {
            function.probed += PROBE_OVERHEAD + cost.instructions as usize;
        }
        Ok(cost)
    }

    /// Code in a loop must gain in the loop. Two spellings of equal length need not run equally
    /// fast, and an instruction saved before the loop is not worth that risk.
    fn is_gain(&self, before: Cost, after: Cost) -> bool {
        let is_timed = self.in_loop && !self.function.for_size;
        after.beats(&before) && (!is_timed || after.looped() < before.looped())
    }

    fn is_thrifty(&self) -> bool {
        self.function.probed > self.function.budgets.probe_budget / THOROUGH_SHARE
    }

    fn is_native(&mut self, kind: &Kind) -> bool {
        let Measured { host, prober, lifted, vetted, for_size, native, .. } = &mut *self.function;
        let is_ordering = kind.op.is_min_max() || matches!(kind.op, Op::ICmp { .. });
        if !is_ordering || !kind.operand.is_vector() || kind.operand.bits() < 8 {
            return false;
        }
        let mut in_loop = |op: &Op| {
            let specimen = specimen(vetted, op, kind.operand, kind.has_constant)?;
            let bitcode =
                specimen.finish(lifted, &[], &mut Vet::new(host, &prober.backend)).ok()?;
            Some(prober.price(&bitcode, *for_size).ok()?.in_loops)
        };
        let equality = Op::icmp(Predicate::EQ);
        *native.entry(kind.clone()).or_insert_with(|| {
            kind.op == equality
                || in_loop(&kind.op)
                    .zip(in_loop(&equality))
                    .is_some_and(|(own, least)| own <= least)
        })
    }
}
