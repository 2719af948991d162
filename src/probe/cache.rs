//! Keeps each subtarget's code generator, and what it made of each probe.

use super::Probe;
use crate::llvm::{Backend, MachineBlock, Subtarget};
use std::collections::HashMap;

/// The code generators that a pass has set up, or why it could not.
#[derive(Default)]
pub struct Backends(HashMap<Subtarget, Result<CachedBackend, String>>);

pub(super) struct CachedBackend {
    pub backend: Backend,
    compiled: HashMap<Probe, Option<Vec<MachineBlock>>>,
}

impl Backends {
    pub(super) fn get(&mut self, subtarget: Subtarget) -> Result<&mut CachedBackend, String> {
        let backend = self.0.entry(subtarget).or_insert_with_key(|subtarget| {
            Ok(CachedBackend { backend: Backend::new(subtarget)?, compiled: HashMap::new() })
        });
        backend.as_mut().map_err(|why| why.clone())
    }
}

impl CachedBackend {
    pub fn compile(&mut self, probe: &Probe) -> Option<&[MachineBlock]> {
        let compile = || self.backend.compile(&probe.0);
        self.compiled.entry(probe.clone()).or_insert_with(compile).as_deref()
    }
}
