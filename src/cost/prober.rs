//! Turns bitcode into a price, by compiling it and counting what comes out.

use super::{Cost, Stop};
use crate::llvm::{Backend, MachineBlock, Subtarget};
use std::collections::HashMap;

/// How many times over an instruction counts for each loop around it.
const LOOP_WEIGHT: u64 = 16;

/// The probers that a pass has set up, or why it could not.
#[derive(Default)]
pub struct Probers(HashMap<Subtarget, Result<Prober, String>>);

/// A code generator, with the prices that it has given.
pub struct Prober {
    pub backend: Backend,
    prices: HashMap<Vec<u8>, Option<Cost>>,
}

impl Probers {
    pub fn get(&mut self, subtarget: Subtarget) -> Result<&mut Prober, Stop> {
        let prober = self.0.entry(subtarget).or_insert_with_key(|subtarget| {
            Ok(Prober { backend: Backend::new(subtarget)?, prices: HashMap::new() })
        });
        prober.as_mut().map_err(|why| Stop::Unpriced(why.clone()))
    }
}

impl Prober {
    /// `for_size` must follow from the bitcode's own attributes, as it is no part of the cache key.
    pub fn price(&mut self, bitcode: &[u8], for_size: bool) -> Result<Cost, Stop> {
        let compile = || Some(weigh(&self.backend.compile(bitcode)?, for_size));
        let price = self.prices.entry(bitcode.to_vec()).or_insert_with(compile);
        price.ok_or(Stop::Unpriced("the back end cannot compile this function".into()))
    }
}

fn weigh(blocks: &[MachineBlock], for_size: bool) -> Cost {
    let mut cost = Cost::default();
    for &MachineBlock { instructions, loop_depth, frequency } in blocks {
        let count = u64::from(instructions);
        let (weight, frequency) =
            if for_size { (1, 0.0) } else { (LOOP_WEIGHT.saturating_pow(loop_depth), frequency) };
        cost.weighted = cost.weighted.saturating_add(count.saturating_mul(weight));
        cost.expected += frequency * f64::from(instructions);
        cost.instructions += count;
        cost.in_loops += if loop_depth > 0 { count } else { 0 };
    }
    cost
}
