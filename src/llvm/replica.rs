//! A throw-away copy of all or part of a function, in a module of its own, for the back end.

use super::builder::Builder;
use super::emit::{Emitter, Origins};
use super::ir::{
    Attribute, BasicBlock, FUNCTION_INDEX, Function, Instruction, Module, Opcode, Use, Value,
};
use super::{Lifted, Vet, Vetted};
use crate::region::{Cut, Region};
use std::collections::HashMap;

/// The module flags, string attributes and metadata that shape ordinary code. Whatever is not
/// listed is left behind: it may name debug info, or ask for something that the back end aborts on.
const MODULE_FLAGS: &[&str] =
    &["PIC Level", "PIE Level", "RtLibUseGOT", "direct-access-external-data", "target-abi"];
const SETTINGS: &[&str] = &[
    "target-",
    "tune-cpu",
    "prefer-vector-width",
    "min-legal-vector-width",
    "use-soft-float",
    "frame-pointer",
    "no-",
    "denormal-fp-math",
    "unsafe-fp-math",
    "reciprocal-estimates",
    "disable-tail-calls",
    "stack-protector-buffer-size",
    "aarch64_pstate_sm_",
];
const METADATA: &[&str] = &[
    "prof",
    "unpredictable",
    "tbaa",
    "alias.scope",
    "noalias",
    "range",
    "noundef",
    "invariant.load",
    "nontemporal",
];

/// Built-in attributes that only some targets can honour.
const DEMANDS: &[&str] =
    &["shadowcallstack", "safestack", "speculative_load_hardening", "sanitize_memtag"];

pub struct Replica {
    pub(super) builder: Builder,
    pub(super) function: Function,
    /// The counterpart of each value and block of the original.
    pub(super) values: HashMap<Value, Value>,
    pub(super) blocks: HashMap<BasicBlock, BasicBlock>,
    /// Each copied instruction, after its original.
    copies: Vec<(Instruction, Instruction)>,
    module: Module,
}

impl Replica {
    /// An empty function made by `declare`, with the settings of `original` and the built-in
    /// attributes that pass `keep`.
    pub(super) fn new(
        original: Function,
        declare: impl FnOnce(&Module) -> Function,
        keep: impl Fn(Attribute) -> bool,
    ) -> Self {
        let module = Module::beside(original, MODULE_FLAGS);
        let function = declare(&module);
        for attribute in original.attributes(FUNCTION_INDEX) {
            let is_setting =
                |(key, _): (String, _)| SETTINGS.iter().any(|prefix| key.starts_with(prefix));
            if attribute.as_pair().map_or_else(|| keep(attribute), is_setting) {
                function.add_attribute(FUNCTION_INDEX, attribute);
            }
        }
        Self {
            builder: Builder::new(function),
            function,
            values: HashMap::new(),
            blocks: HashMap::new(),
            copies: Vec::new(),
            module,
        }
    }

    /// The whole function, as close to the original as the back end can safely be given.
    pub fn whole(vetted: &Vetted) -> Self {
        let original = vetted.function;
        let keep = |attribute: Attribute| !DEMANDS.iter().any(|name| attribute.is(name));
        let mut replica = Self::new(original, |module| module.add_function_like(original), keep);
        replica.values.extend(original.parameters().zip(replica.function.parameters()));
        for index in 0..=replica.values.len() as u32 {
            original
                .attributes(index)
                .for_each(|attribute| replica.function.add_attribute(index, attribute));
        }
        original.blocks().for_each(|block| replica.add_block(block));
        for block in original.blocks() {
            replica.builder.append_to(replica.blocks[&block]);
            for at in block.instructions() {
                match vetted.is_copyable(at) {
                    true => replica.copy(at, METADATA),
                    false => replica.stand_in(at),
                }
            }
        }
        replica.connect();
        replica.restore_use_order(original);
        replica
    }

    pub(super) fn add_block(&mut self, original: BasicBlock) {
        let block = self.function.append_block();
        self.blocks.insert(original, block);
        self.values.insert(original.as_value(), block.as_value());
    }

    /// Appends a copy of `original`, which reads the original's operands until [`Self::connect`].
    pub(super) fn copy(&mut self, original: Instruction, metadata: &[&str]) {
        let copy = if original.opcode() == Opcode::LLVMPHI {
            let phi = self.builder.phi(original.ty());
            for (value, block) in original.operands().zip(original.incoming_blocks()) {
                phi.add_incoming(value, self.blocks[&block]);
            }
            phi
        } else {
            self.builder.clone_of(original)
        };
        copy.retain_metadata(metadata);
        self.values.insert(*original, *copy);
        self.copies.push((original, copy));
    }

    /// Appends code that needs the operands of `original`, and gives a result that is unknown.
    pub(super) fn stand_in(&mut self, original: Instruction) {
        for operand in original.operands().filter(|operand| operand.is_data()) {
            if !operand.is_constant() && Some(operand) != original.callee() {
                self.builder.sink(operand);
            }
        }
        if original.is_data() {
            self.values.insert(*original, self.builder.source(original.ty()));
        }
    }

    /// Points every operand at its counterpart.
    pub(super) fn connect(&mut self) {
        for at in self.function.instructions() {
            for (index, operand) in at.operands().enumerate() {
                if let Some(counterpart) = self.counterpart(operand) {
                    at.set_operand(index, counterpart);
                }
            }
        }
    }

    fn counterpart(&mut self, value: Value) -> Option<Value> {
        match value.is_constant() {
            true => Some(*self.values.entry(value).or_insert_with(|| self.module.import(value))),
            false => self.values.get(&value).copied(),
        }
    }

    /// Some back-end passes walk a value's uses, so their order can change the code.
    fn restore_use_order(&self, original: Function) {
        let slots: HashMap<Use, (Instruction, usize)> = self
            .copies
            .iter()
            .flat_map(|&(from, copy)| {
                from.operand_uses().enumerate().map(move |(index, slot)| (slot, (copy, index)))
            })
            .collect();
        let values = original
            .parameters()
            .chain(original.blocks().map(BasicBlock::as_value))
            .chain(original.instructions().map(|at| *at));
        for value in values {
            let uses: Vec<_> = value.uses().filter_map(|(slot, _)| slots.get(&slot)).collect();
            if let Some(&counterpart) = self.values.get(&value) {
                uses.into_iter()
                    .rev()
                    .for_each(|&(user, index)| user.set_operand(index, counterpart));
            }
        }
    }

    /// Applies rewritten regions, and gives the module up as bitcode if it passes `vet`.
    pub fn finish(
        mut self,
        lifted: &Lifted,
        patches: &[(&Cut, &Region)],
        vet: &mut Vet,
    ) -> Result<Vec<u8>, String> {
        let mut emitter = Emitter::new(self.function);
        for &(cut, region) in patches {
            let Origins { values, blocks } = Origins::of(lifted, cut);
            // What was left out of the replica is never read, but must not lead to the original.
            let origins = Origins {
                values: values
                    .into_iter()
                    .map(|value| self.counterpart(value).unwrap_or(*self.function))
                    .collect(),
                blocks: blocks
                    .iter()
                    .map(|block| self.blocks.get(block).copied().unwrap_or(self.function.entry()))
                    .collect(),
            };
            emitter.apply_at(&origins, region);
        }
        emitter.finish();
        super::bugs::separate_loads_from_shuffles(self.function);
        vet.admit(self.function)?;
        Ok(self.module.to_bitcode())
    }
}
