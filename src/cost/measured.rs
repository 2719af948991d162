//! Prices from the target's own code generator: compile the code, and count what comes out.

use super::{Cost, Pricer, Stop};
use crate::llvm::{
    Backend, Host, Lifted, MachineBlock, Replica, Slice, Subtarget, Vetted, vet_target,
};
use crate::options::Options;
use crate::region::{Cut, Region};
use std::collections::{HashMap, HashSet};

/// How many times over an instruction counts for each loop around it.
const LOOP_WEIGHT: u64 = 16;
/// What a probe takes whatever its size, in the time that one IR instruction takes.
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
        if size > options.function_size {
            return Err(Stop::Budget("function-size", options.function_size));
        }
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
        })
    }

    /// Prices for one region: on a slice, unless the function is hardly larger than that.
    pub fn of<'b>(&'b mut self, cut: &'b Cut) -> impl Pricer + use<'a, 'b> {
        let is_whole = self.size <= cut.region.len() + PROBE_OVERHEAD;
        RegionPricer {
            slice: (!is_whole).then(|| Slice::new(self.lifted, cut)),
            function: self,
            cut,
        }
    }

    /// The price of the whole function with `patches` applied.
    pub fn whole(&mut self, patches: &[(&Cut, &Region)]) -> Result<Cost, Stop> {
        self.compile(&Replica::whole(&self.vetted).finish(self.lifted, patches))
    }

    /// Whether `patches` would add bytes to a function that is meant to be small. Fewer
    /// instructions can still be longer ones, or need more constants.
    pub fn would_grow(&mut self, patches: &[(&Cut, &Region)]) -> bool {
        let mut bytes = |patches| {
            self.prober
                .backend
                .assemble(&Replica::whole(&self.vetted).finish(self.lifted, patches))
        };
        self.for_size
            && bytes(&[])
                .zip(bytes(patches))
                .is_none_or(|(old, new)| new[0] > old[0] || new[1] > old[1])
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
}

impl Pricer for RegionPricer<'_, '_> {
    fn price(&mut self, region: &Region) -> Result<Cost, Stop> {
        let function = &mut *self.function;
        let budget = function.options.probe_budget;
        if function.spent >= budget {
            return Err(Stop::Budget("probe-budget", budget));
        }
        let replica = match &self.slice {
            Some(slice) => slice.replica(&function.vetted),
            None => Replica::whole(&function.vetted),
        };
        let bitcode = replica.finish(function.lifted, &[(self.cut, region)]);
        let cost = function.compile(&bitcode);
        if function.paid.insert(bitcode) {
            function.spent += PROBE_OVERHEAD + self.cut.region.len();
        }
        cost
    }
}
