//! A private instance of a target's code generator.

use super::Function;
use super::shim::{self, Section, Sink, Text};
use libc::c_void;
use std::collections::HashSet;

pub use shim::{Demand, Operand};

/// A block of machine code.
pub struct MachineBlock {
    pub instructions: u32,
    pub loop_depth: u32,
    /// Runs for each run of the function.
    pub frequency: f64,
    /// `None` outside loops, and where the subtarget has no scheduling model.
    pub work: Option<Work>,
}

/// What the scheduling model says about the instructions of a block in a loop.
pub struct Work {
    /// The number of the header of the innermost loop around the block.
    pub header: u32,
    /// Runs for each run of that header.
    pub frequency: f64,
    pub issue_width: u32,
    pub micro_ops: u32,
    /// Whether an instruction that waits for an operand holds up those after it.
    pub is_in_order: bool,
    pub demands: Vec<Demand>,
    /// In the order of the instructions.
    pub operands: Vec<Operand>,
}

impl From<shim::MachineBlock<'_>> for MachineBlock {
    fn from(block: shim::MachineBlock) -> Self {
        let shim::MachineBlock { instructions, loop_depth, frequency, issue_width, .. } = block;
        let work = (issue_width > 0).then(|| Work {
            header: block.loop_header,
            frequency: block.loop_frequency,
            issue_width,
            micro_ops: block.micro_ops,
            is_in_order: block.is_in_order,
            demands: block.demands.items().to_vec(),
            operands: block.operands.items().to_vec(),
        });
        Self { instructions, loop_depth, frequency, work }
    }
}

/// All that a code generator is set up from.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Subtarget {
    pub triple: String,
    cpu: String,
    tuning: String,
    features: String,
    is_position_independent: bool,
    level: u8,
}

impl Subtarget {
    pub fn of(function: Function, level: u8) -> Self {
        Self {
            triple: function.triple(),
            cpu: function.string_attribute("target-cpu"),
            tuning: function.string_attribute("tune-cpu"),
            features: function.string_attribute("target-features"),
            is_position_independent: function.module_flag("PIC Level").is_some(),
            level,
        }
    }
}

struct Machine(*mut c_void);

impl Machine {
    fn new(subtarget: &Subtarget, cpu: &str, features: &str) -> Option<Self> {
        let [triple, cpu, features] = [&subtarget.triple, cpu, features].map(Text::new);
        let Subtarget { level, is_position_independent, .. } = *subtarget;
        // SAFETY: the strings outlive the call.
        let machine = unsafe {
            shim::polarityCreateMachine(
                triple,
                cpu,
                features,
                level.into(),
                is_position_independent,
            )
        };
        (!machine.is_null()).then(|| Self(machine))
    }

    fn knows_processor(&self, name: &str) -> bool {
        // SAFETY: the machine is live.
        unsafe { shim::polarityKnowsProcessor(self.0, Text::new(name)) }
    }

    fn features(&self, only_enabled: bool) -> HashSet<String> {
        let mut names = HashSet::new();
        let mut keep = |name: Text| _ = names.insert(name.to_text());
        // SAFETY: the machine is live, and each name is copied before the sink returns.
        unsafe { shim::polarityListFeatures(self.0, only_enabled, Sink::new(&mut keep)) };
        names
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        // SAFETY: we own the machine, and a backend that borrows it is disposed of first.
        unsafe { shim::polarityDisposeMachine(self.0) }
    }
}

/// The size of a probe's object file: its code, and its code and data together.
pub struct Bytes {
    pub code: u64,
    pub all: u64,
}

pub struct Backend {
    raw: *mut c_void,
    features: HashSet<String>,
    _machine: Machine,
}

impl Backend {
    pub fn new(subtarget: &Subtarget) -> Result<Self, String> {
        let Subtarget { triple, cpu, tuning, features, .. } = subtarget;
        let missing = || format!("this LLVM has no back end for {triple}");
        // LLVM warns on stderr about names that it does not know, so check them on a plain machine.
        let plain = Machine::new(subtarget, "", "").ok_or_else(missing)?;
        let known = plain.features(false);
        let is_feature =
            |item: &str| item.strip_prefix(['+', '-']).is_some_and(|name| known.contains(name));
        let unknown_cpus =
            [cpu.as_str(), tuning].into_iter().filter(|name| !plain.knows_processor(name));
        let unknown_features = features.split(',').filter(|item| !is_feature(item));
        if let Some(name) = unknown_cpus.chain(unknown_features).find(|name| !name.is_empty()) {
            return Err(format!("the back end for {triple} does not know '{name}'"));
        }

        let machine = Machine::new(subtarget, cpu, features).ok_or_else(missing)?;
        // SAFETY: the machine is live, and stays so for as long as the backend.
        let raw = unsafe { shim::polarityCreateBackend(machine.0) };
        if raw.is_null() {
            return Err("the code generator's pipeline is incomplete".into());
        }
        Ok(Self { raw, features: machine.features(true), _machine: machine })
    }

    pub fn has_feature(&self, name: &str) -> bool {
        self.features.contains(name)
    }

    /// The machine code of a probe, or `None` if the back end reports an error.
    pub fn compile(&mut self, bitcode: &[u8]) -> Option<Vec<MachineBlock>> {
        let mut blocks = Vec::new();
        // SAFETY: the backend is live, and ours alone.
        let compiled = unsafe {
            shim::polarityCompile(
                self.raw,
                Text::new(bitcode),
                Sink::new(&mut |block: shim::MachineBlock| blocks.push(block.into())),
            )
        };
        compiled.then_some(blocks)
    }

    pub fn assemble(&mut self, bitcode: &[u8]) -> Option<Bytes> {
        let mut bytes = Bytes { code: 0, all: 0 };
        let mut count = |section: Section| {
            bytes.code += if section.is_code { section.bytes } else { 0 };
            bytes.all += section.bytes;
        };
        // SAFETY: the backend is live, and ours alone.
        let assembled =
            unsafe { shim::polarityAssemble(self.raw, Text::new(bitcode), Sink::new(&mut count)) };
        assembled.then_some(bytes)
    }
}

impl Drop for Backend {
    fn drop(&mut self) {
        // SAFETY: we own the backend.
        unsafe { shim::polarityDisposeBackend(self.raw) }
    }
}
