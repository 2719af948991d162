//! Fills a probe with copies of instructions, and with stand-ins for the code around them.

use super::StandIns;
use crate::llvm::{BasicBlock, Builder, Function, Instruction, Opcode, Scratch, Ty, Use, Value};
use crate::region::{Cast, Type};
use std::collections::HashMap;

/// The metadata that shapes ordinary code. Other kinds may name debug info.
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

/// Where probes read and write. They are never run, so any address will do.
const SCRATCH_ADDRESS: i64 = 256;

pub struct Copier<'ir> {
    pub builder: Builder<'ir>,
    pub function: Function<'ir>,
    /// The counterpart of each value and block of the original.
    pub values: HashMap<Value<'ir>, Value<'ir>>,
    pub blocks: HashMap<BasicBlock<'ir>, BasicBlock<'ir>>,
    /// Each copied instruction, after its original.
    copies: Vec<(Instruction<'ir>, Instruction<'ir>)>,
    scratch: &'ir Scratch<'ir>,
}

impl<'ir> Copier<'ir> {
    pub fn new(scratch: &'ir Scratch<'ir>) -> Self {
        Self {
            builder: Builder::new(scratch.function()),
            function: scratch.function(),
            values: HashMap::new(),
            blocks: HashMap::new(),
            copies: Vec::new(),
            scratch,
        }
    }

    /// Copies all of `original` into a probe that has its signature.
    pub fn copy_function(&mut self, original: Function<'ir>, stand_ins: &StandIns<'ir>) {
        self.values.extend(original.parameters().zip(self.function.parameters()));
        for index in 0..=self.values.len() as u32 {
            for attribute in original.attributes(index) {
                self.function.add_attribute(index, attribute);
            }
        }
        original.blocks().for_each(|block| self.add_block(block));
        for block in original.blocks() {
            self.builder.append_to(self.blocks[&block]);
            for inst in block.instructions() {
                match stand_ins.contains(&inst) {
                    true => self.stand_in(inst),
                    false => self.copy(inst, METADATA),
                }
            }
        }
        self.connect();
        self.restore_use_order(original);
    }

    pub fn add_block(&mut self, original: BasicBlock<'ir>) {
        let block = self.function.append_block();
        self.blocks.insert(original, block);
        self.values.insert(original.as_value(), block.as_value());
    }

    /// Appends a copy of `original`, which reads the original's operands until [`Self::connect`].
    pub fn copy(&mut self, original: Instruction<'ir>, metadata: &[&str]) {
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
    pub fn stand_in(&mut self, original: Instruction<'ir>) {
        for operand in original.operands().filter(|operand| operand.is_data()) {
            if !operand.is_constant() && Some(operand) != original.callee() {
                self.sink(operand);
            }
        }
        if original.is_data() {
            self.values.insert(*original, self.source(original.ty()));
        }
    }

    /// Points every operand at its counterpart.
    pub fn connect(&mut self) {
        for inst in self.function.instructions() {
            for (index, operand) in inst.operands().enumerate() {
                if let Some(counterpart) = self.counterpart(operand) {
                    inst.set_operand(index, counterpart);
                }
            }
        }
    }

    pub fn counterpart(&mut self, value: Value<'ir>) -> Option<Value<'ir>> {
        match value.is_constant() {
            true => Some(*self.values.entry(value).or_insert_with(|| self.scratch.import(value))),
            false => self.values.get(&value).copied(),
        }
    }

    /// Some back-end passes walk a value's uses, so their order can change the code.
    fn restore_use_order(&self, original: Function<'ir>) {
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
            .chain(original.instructions().map(|inst| *inst));
        for value in values {
            let uses: Vec<_> = value.uses().filter_map(|(slot, _)| slots.get(&slot)).collect();
            if let Some(&counterpart) = self.values.get(&value) {
                uses.into_iter()
                    .rev()
                    .for_each(|&(user, index)| user.set_operand(index, counterpart));
            }
        }
    }

    /// A value that the back end can neither see into nor move.
    pub fn source(&self, ty: Ty) -> Value<'ir> {
        match as_bytes(ty) {
            Some(bytes) => {
                self.builder.cast(Cast::Trunc, self.source(self.builder.ty(bytes)), ty.describe())
            }
            None => self.builder.volatile_load(ty, self.builder.fixed_address(SCRATCH_ADDRESS)),
        }
    }

    /// Makes the back end compute `value` here.
    pub fn sink(&self, value: Value<'ir>) {
        let value =
            as_bytes(value.ty()).map_or(value, |bytes| self.builder.cast(Cast::SExt, value, bytes));
        self.builder.volatile_store(value, self.builder.fixed_address(SCRATCH_ADDRESS));
    }

    /// An unknown `i32`. Loading one also keeps a block from being empty.
    pub fn unknown_word(&self) -> Value<'ir> {
        self.source(self.builder.ty(Type::int(32)))
    }

    /// Ends the block by going to any one of `targets`, or by returning if there is none.
    pub fn dispatch(&self, targets: &[BasicBlock]) {
        match targets {
            [] => self.builder.ret(),
            [only] => self.builder.jump(*only),
            [default, cases @ ..] => self.builder.switch(self.unknown_word(), *default, cases),
        }
    }
}

/// The type in which a vector mask goes through memory. As `i1`s it would be packed, which takes
/// code that its real producer or user does not have.
fn as_bytes(ty: Ty) -> Option<Type> {
    Some(ty.describe()).filter(|ty| ty.is_vector() && ty.is_mask()).map(|ty| ty.with_bits(8))
}
