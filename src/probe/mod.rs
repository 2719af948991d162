//! Asks the target's own code generator about code.
//!
//! A *probe* is a throw-away function in a module of its own. It is started with [`Prober::like`]
//! or [`Prober::procedure`], filled through a [`Copier`], checked by [`Prober::finish`], and
//! compiled to machine instructions. It is never run.

mod bugs;
mod cache;
mod copy;
mod system;
mod vet;

pub use bugs::Bugs;
pub use cache::Backends;
pub use copy::Copier;
pub use system::{granule, has_preserve_most};

use crate::llvm::{
    Attribute, Bytes, FUNCTION_INDEX, Host, Instruction, MachineBlock, Scratch, Subtarget, Ty,
};
use cache::CachedBackend;
use std::collections::HashSet;
use std::rc::Rc;
use vet::Vet;

/// The string attributes, by their beginnings, that say what instructions a function may have.
pub const TARGET_ATTRIBUTES: &[&str] = &[
    "target-",
    "tune-cpu",
    "prefer-vector-width",
    "min-legal-vector-width",
    "use-soft-float",
    "frame-pointer",
    "no-",
    "denormal-fp-math",
    "aarch64_pstate_sm_",
];

/// The module flags and further attributes that shape ordinary code. Whatever is not listed is left
/// behind: it may name debug info, or ask for something that the back end aborts on.
const MODULE_FLAGS: &[&str] =
    &["PIC Level", "PIE Level", "RtLibUseGOT", "direct-access-external-data", "target-abi"];
const STRING_ATTRIBUTES: &[&str] = &[
    "unsafe-fp-math",
    "reciprocal-estimates",
    "disable-tail-calls",
    "stack-protector-buffer-size",
];

/// Built-in attributes that only some targets support.
const UNPORTABLE_ATTRIBUTES: &[&str] =
    &["shadowcallstack", "safestack", "speculative_load_hardening", "sanitize_memtag"];

/// The built-in attributes that matter to part of a function. Others would only defeat the cache.
const LOCAL_ATTRIBUTES: &[&str] = &["optsize", "minsize", "vscale_range", "noimplicitfloat"];

/// A finished probe, which the back end may safely be given.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Probe(Rc<[u8]>);

/// Makes and compiles probes for the subtarget of one function.
pub struct Prober<'a> {
    host: &'a Host,
    backend: &'a mut CachedBackend,
}

/// The instructions of a function that its copies must replace by stand-ins.
pub type StandIns<'ir> = HashSet<Instruction<'ir>>;

impl<'a> Prober<'a> {
    /// Fails, with the reason, if the function's subtarget cannot be probed.
    pub fn new(host: &'a Host, backends: &'a mut Backends, level: u8) -> Result<Self, String> {
        let function = host.function();
        vet::check_architecture(function)?;
        let backend = backends.get(Subtarget::of(function, level))?;
        match bugs::obstacle(function, &backend.backend) {
            Some(obstacle) => Err(obstacle.into()),
            None => Ok(Self { host, backend }),
        }
    }

    /// Fails if the function has something that no stand-in can replace.
    pub fn stand_ins(&self) -> Result<StandIns<'a>, String> {
        Vet::new(self.host, &self.backend.backend).stand_ins(self.host.function())
    }

    /// An empty probe with the signature and attributes of the function.
    pub fn like(&self) -> Scratch<'a> {
        let scratch = Scratch::like(self.host.function(), MODULE_FLAGS);
        self.inherit(&scratch, |attribute| !attribute.is_among(UNPORTABLE_ATTRIBUTES));
        scratch
    }

    /// An empty probe that takes `parameters` and returns nothing.
    pub fn procedure(&self, parameters: &[Ty]) -> Scratch<'a> {
        let scratch = Scratch::procedure(self.host.function(), MODULE_FLAGS, parameters);
        self.inherit(&scratch, |attribute| attribute.is_among(LOCAL_ATTRIBUTES));
        scratch
    }

    fn inherit(&self, scratch: &Scratch, keep_built_in: impl Fn(Attribute) -> bool) {
        let is_listed = |(key, _): (String, _)| {
            TARGET_ATTRIBUTES.iter().chain(STRING_ATTRIBUTES).any(|prefix| key.starts_with(prefix))
        };
        for attribute in self.host.function().attributes(FUNCTION_INDEX) {
            if attribute.as_pair().map_or_else(|| keep_built_in(attribute), is_listed) {
                scratch.function().add_attribute(FUNCTION_INDEX, attribute);
            }
        }
    }

    /// Fails if the probe has anything that the back end may not be shown.
    pub fn finish(&self, mut scratch: Scratch) -> Result<Probe, String> {
        scratch.body.erase_dead();
        bugs::separate_loads_from_shuffles(scratch.function());
        Vet::new(self.host, &self.backend.backend).check_probe(scratch.function())?;
        Ok(Probe(scratch.to_bitcode().into()))
    }

    pub fn compile(&mut self, probe: &Probe) -> Result<&[MachineBlock], String> {
        self.backend.compile(probe).ok_or("the back end cannot compile this function".into())
    }

    pub fn assemble(&mut self, probe: &Probe) -> Option<Bytes> {
        self.backend.backend.assemble(&probe.0)
    }
}
