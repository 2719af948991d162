//! Prices from the target's own code generator: compile the code, and count what comes out.

use super::{Cost, Pricer, Stop};
use crate::llvm::{
    Backend, Host, Lifted, MachineBlock, Replica, Slice, Subtarget, Vetted, specimen, vet_target,
};
use crate::options::Options;
use crate::region::{Cut, Op, Predicate, Region, excerpt};
use crate::rules::Kind;
use std::collections::{HashMap, HashSet};

/// How many times over an instruction counts for each loop around it.
const LOOP_WEIGHT: u64 = 16;
/// What a probe takes whatever its size, in the time that one instruction takes.
const PROBE_OVERHEAD: usize = 24;

/// The code generators that a pass has set up, each with the prices that it has given.
#[derive(Default)]
pub struct Backends(HashMap<Subtarget, Result<Prober, String>>);

struct Prober {
    backend: Backend,
    prices: HashMap<Vec<u8>, Option<Cost>>,
}

/// Prices for one function.
pub struct Measured<'a> {
    prober: &'a mut Prober,
    lifted: &'a Lifted,
    vetted: Vetted,
    size: usize,
    for_size: bool,
    options: &'a Options,
    /// The probes that this function has paid for. Those that another function left in the cache
    /// are paid for too, so that the budget ends at the same point whatever came before.
    paid: HashSet<Vec<u8>>,
    spent: usize,
    /// The instructions that have been confirmed, loop by loop.
    confirmed: usize,
}

impl<'a> Measured<'a> {
    pub fn new(
        backends: &'a mut Backends,
        host: &Host,
        lifted: &'a Lifted,
        options: &'a Options,
        level: u8,
    ) -> Result<Self, Stop> {
        let function = host.function();
        let size = function.instructions().count();
        let prober = backends
            .0
            .entry(Subtarget::of(function, level))
            .or_insert_with_key(|subtarget| {
                vet_target(&subtarget.triple)?;
                Ok(Prober {
                    backend: Backend::new(subtarget)?,
                    prices: HashMap::new(),
                })
            });
        let prober = prober.as_mut().map_err(|why| Stop::Unpriced(why.clone()))?;
        Ok(Self {
            vetted: Vetted::new(host, &prober.backend).map_err(Stop::Unpriced)?,
            prober,
            lifted,
            size,
            for_size: function.has_attribute("optsize") || function.has_attribute("minsize"),
            options,
            paid: HashSet::new(),
            spent: 0,
            confirmed: 0,
        })
    }

    /// Whether the budget allows for compiling the whole function.
    pub fn is_affordable(&self) -> bool {
        self.size <= self.options.function_size
    }

    /// Prices for one region: on a slice, unless the function is hardly larger than that.
    pub fn of<'b>(&'b mut self, cut: &'b Cut, in_loop: bool) -> impl Pricer + use<'a, 'b> {
        let is_whole = self.size <= cut.region.len() + PROBE_OVERHEAD;
        RegionPricer {
            slice: (!is_whole).then(|| Slice::new(self.lifted, cut)),
            function: self,
            cut,
            in_loop,
        }
    }

    /// The price of the whole function without `patches`, and with them.
    pub fn confirm(&mut self, patches: &[(&Cut, &Region)]) -> Result<[Cost; 2], Stop> {
        self.compare([&[], patches].map(|patches| self.bitcode(None, patches)))
    }

    /// The same for only those blocks that are marked, if the budget allows.
    pub fn confirm_within(
        &mut self,
        blocks: &[bool],
        patches: &[(&Cut, &Region)],
    ) -> Result<[Cost; 2], Stop> {
        let limit = self.options.function_size;
        let cut = excerpt(
            &self.lifted.region,
            blocks,
            patches.iter().map(|patch| patch.0),
        );
        let size = cut
            .region
            .ids()
            .filter(|&id| !cut.region[id].args.is_empty())
            .count();
        if !blocks.contains(&true) || self.confirmed + size > limit {
            return Err(Stop::Budget("function-size", limit));
        }
        self.confirmed += size + PROBE_OVERHEAD;
        let slice = Slice::new(self.lifted, &cut);
        self.compare([&[], patches].map(|patches| self.bitcode(Some(&slice), patches)))
    }

    fn compare(&mut self, [old, new]: [Vec<u8>; 2]) -> Result<[Cost; 2], Stop> {
        let costs = [self.compile(&old)?, self.compile(&new)?];
        // Fewer instructions can still be longer ones, or need more constants.
        if self.for_size && costs[1].beats(&costs[0]) {
            let [old, new] = [old, new].map(|bitcode| self.prober.backend.assemble(&bitcode));
            if old
                .zip(new)
                .is_none_or(|(old, new)| new[0] > old[0] || new[1] > old[1])
            {
                return Err(Stop::Unpriced(
                    "it would add bytes to a function that is optimised for size".into(),
                ));
            }
        }
        Ok(costs)
    }

    fn bitcode(&self, slice: Option<&Slice>, patches: &[(&Cut, &Region)]) -> Vec<u8> {
        let replica = slice.map_or_else(
            || Replica::whole(&self.vetted),
            |slice| slice.replica(&self.vetted),
        );
        replica.finish(self.lifted, patches)
    }

    fn compile(&mut self, bitcode: &[u8]) -> Result<Cost, Stop> {
        let Prober { backend, prices } = &mut *self.prober;
        let price = prices
            .entry(bitcode.to_vec())
            .or_insert_with(|| Some(weigh(&backend.compile(bitcode)?, self.for_size)));
        price.ok_or(Stop::Unpriced(
            "the back end cannot compile this function".into(),
        ))
    }
}

fn weigh(blocks: &[MachineBlock], for_size: bool) -> Cost {
    let mut cost = Cost::default();
    for block in blocks {
        let count = u64::from(block.instructions);
        let weight = if for_size {
            1
        } else {
            LOOP_WEIGHT.saturating_pow(block.loop_depth)
        };
        cost.weighted = cost.weighted.saturating_add(count.saturating_mul(weight));
        cost.expected += if for_size {
            0.0
        } else {
            block.frequency * f64::from(block.instructions)
        };
        cost.instructions += count;
        cost.in_loops += if block.loop_depth > 0 { count } else { 0 };
    }
    cost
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
        let budget = function.options.probe_budget;
        if function.spent >= budget {
            return Err(Stop::Budget("probe-budget", budget));
        }
        let bitcode = function.bitcode(self.slice.as_ref(), &[(self.cut, region)]);
        let cost = function.compile(&bitcode)?;
        if function.paid.insert(bitcode) {
            function.spent += PROBE_OVERHEAD + cost.instructions as usize;
        }
        Ok(cost)
    }

    /// Code in a loop must gain in the loop. Two spellings of equal length need not run equally
    /// fast, and an instruction saved before the loop is not worth that risk.
    fn is_gain(&self, before: Cost, after: Cost) -> bool {
        after.beats(&before)
            && (!self.in_loop || self.function.for_size || after.looped() < before.looped())
    }

    fn is_native(&mut self, kind: &Kind) -> bool {
        let Kind {
            op,
            operand,
            has_constant,
            ..
        } = kind;
        let function = &mut *self.function;
        let mut in_loop = |op: &Op| {
            let specimen = specimen(&function.vetted, op, *operand, *has_constant)?;
            Some(
                function
                    .compile(&specimen.finish(function.lifted, &[]))
                    .ok()?
                    .in_loops,
            )
        };
        let equality = Op::icmp(Predicate::EQ);
        (op.is_min_max() || matches!(op, Op::ICmp { .. }))
            && operand.is_vector()
            && operand.bits() >= 8
            && (*op == equality || in_loop(op).is_some_and(|own| Some(own) <= in_loop(&equality)))
    }
}
