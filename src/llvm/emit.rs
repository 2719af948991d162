//! Writes rewritten regions into an LLVM function: the real one, a copy of it, or a slice.
//!
//! Nothing is inverted in place. Each changed node becomes a new instruction, which replaces an
//! old one only where the two are equal, and then whatever is left unused is erased.

use super::Lifted;
use super::builder::Builder;
use super::ir::{BasicBlock, Function, Instruction, Opcode, Value};
use super::spelling::{BINARY_INTRINSICS, BINARY_OPCODES, CASTS, PREDICATES, REDUCTIONS, spell};
use crate::region::{Block, Constant, Cut, Id, Op, Region, Site};
use std::collections::{HashMap, HashSet};
use std::iter::successors;

pub struct Emitter {
    function: Function,
    builder: Builder,
    /// What earlier regions have put in the place of a value.
    replaced: HashMap<Value, Value>,
    built: HashSet<Instruction>,
    /// Stores whose work new ones do.
    merged: HashSet<Instruction>,
    /// The instructions that may have lost their last use, in the order that they were met.
    suspects: Vec<Instruction>,
}

/// Where a region's lifted nodes and blocks are in the function being written to.
pub(super) struct Origins {
    pub values: Vec<Value>,
    pub blocks: Vec<BasicBlock>,
}

impl Origins {
    pub fn of(lifted: &Lifted, cut: &Cut) -> Self {
        Self {
            values: cut.nodes.iter().map(|id| lifted.values[id.0]).collect(),
            blocks: cut.blocks.iter().map(|block| lifted.blocks[block.0]).collect(),
        }
    }
}

impl Emitter {
    pub fn new(function: Function) -> Self {
        Self {
            function,
            builder: Builder::new(function),
            replaced: HashMap::new(),
            built: HashSet::new(),
            merged: HashSet::new(),
            suspects: Vec::new(),
        }
    }

    /// Applies `region`, a rewritten form of `cut`, to the function that was lifted.
    pub fn apply(&mut self, lifted: &Lifted, cut: &Cut, region: &Region) {
        self.apply_at(&Origins::of(lifted, cut), region);
    }

    pub(super) fn apply_at(&mut self, origins: &Origins, region: &Region) {
        let lifted = || (0..origins.values.len()).map(Id);
        let anchors =
            lifted().map(|id| region[id].site.map(|_| self.after(origins.values[id.0]))).collect();
        let kept = lifted().filter(|&id| !matches!(region[id].op, Op::Input | Op::Branch { .. }));
        self.suspects.extend(kept.filter_map(|id| origins.values[id.0].as_instruction()));
        let mut writer = Writer {
            emitter: self,
            origins,
            region,
            anchors,
            values: HashMap::new(),
            phis: Vec::new(),
        };

        // Dead nodes are replaced too: another region may read them, and so may a debug record.
        let changed: Vec<(Id, Value)> =
            lifted().filter(|&id| region[id].changed).map(|id| (id, writer.value(id))).collect();
        while let Some((id, phi, from)) = writer.phis.pop() {
            for (&arg, block) in region[id].args.iter().zip(from) {
                phi.add_incoming(writer.value(arg), origins.blocks[block.0]);
            }
        }
        for (id, new) in changed {
            let old = origins.values[id.0].as_instruction().expect("a member is an instruction");
            self.replace(old, new, &region[id].op);
        }
    }

    fn replace(&mut self, old: Instruction, new: Value, op: &Op) {
        match *op {
            Op::Branch { swapped, .. } => {
                old.set_operand(0, new);
                if swapped {
                    let targets = [old.operand(1), old.operand(2)];
                    old.set_operand(1, targets[1]);
                    old.set_operand(2, targets[0]);
                    old.swap_weights();
                }
                return;
            }
            Op::Store { .. } | Op::Merged => {
                self.merged.insert(old);
                return;
            }
            Op::OnExit => old.replace_outside_block_with(new),
            _ => old.replace_with(new),
        }
        if self.is_built(new) {
            let name = old.name();
            old.set_name("");
            new.set_name(&name);
        }
        self.replaced.insert(*old, new);
    }

    fn is_built(&self, value: Value) -> bool {
        value.as_instruction().is_some_and(|at| self.built.contains(&at))
    }

    fn current(&self, value: Value) -> Value {
        successors(Some(value), |value| self.replaced.get(value).copied()).last().unwrap_or(value)
    }

    /// The instruction before which to insert what follows `original`, or its replacement.
    fn after(&self, original: Value) -> Instruction {
        let value =
            Some(self.current(original)).filter(|&new| self.is_built(new)).unwrap_or(original);
        let next = value
            .as_instruction()
            .map_or(self.function.entry().instructions().next(), Instruction::next);
        let must_lead = |at: &Instruction| at.opcode() == Opcode::LLVMPHI || at.is_pad();
        successors(next, |at| at.next())
            .find(|at| !must_lead(at))
            .expect("a block ends with a terminator")
    }

    /// Erases what the rewrites have left unused, cycles of phis included.
    pub fn finish(self) {
        let is_removable = |at: &Instruction| {
            self.merged.contains(at)
                || !at.has_side_effects() && at.next().is_some() && !at.is_pad()
        };
        let mut dead: HashSet<Instruction> =
            self.suspects.iter().copied().filter(is_removable).collect();
        let is_needed = |at: &Instruction| {
            at.uses()
                .any(|(_, user)| user.as_instruction().is_none_or(|user| !dead.contains(&user)))
        };
        let mut needed: Vec<Instruction> =
            self.suspects.iter().copied().filter(is_needed).collect();
        while let Some(at) = needed.pop() {
            if dead.remove(&at) {
                needed.extend(at.operands().filter_map(Value::as_instruction));
            }
        }
        for at in self.suspects.into_iter().rev().filter(|at| dead.remove(at)) {
            // DWARF's operators are scalar, so a vector's record is dropped instead.
            if !at.ty().describe().is_vector() {
                at.salvage_debug_info();
            }
            at.erase();
        }
    }
}

/// The building of one region.
struct Writer<'a> {
    emitter: &'a mut Emitter,
    origins: &'a Origins,
    region: &'a Region,
    /// For each lifted node, the instruction that followed it before anything was built.
    anchors: Vec<Option<Instruction>>,
    values: HashMap<Id, Value>,
    /// Phis that have yet to be given their operands.
    phis: Vec<(Id, Instruction, &'a [Block])>,
}

impl Writer<'_> {
    /// Builds `id` if need be, after its operands.
    fn value(&mut self, id: Id) -> Value {
        let region = self.region;
        let node = &region[id];
        if !node.changed {
            return self.emitter.current(self.origins.values[id.0]);
        }
        if let Some(&value) = self.values.get(&id) {
            return value;
        }
        let value = match &node.op {
            Op::Constant(constant) => self.emitter.builder.constant(node.ty, constant),
            Op::Merged => self.origins.values[id.0],
            Op::Copy | Op::OnExit | Op::Branch { .. } => self.value(node.args[0]),
            Op::Phi(from) => {
                let block = self.origins.blocks[node.block.expect("a phi is in a block").0];
                let builder = &self.emitter.builder;
                builder.insert_before(block.instructions().next().expect("a block is never empty"));
                let phi = builder.phi(builder.ty(node.ty));
                self.phis.push((id, phi, from));
                self.adopt(id, *phi)
            }
            _ => {
                let args: Vec<Value> = node.args.iter().map(|&arg| self.value(arg)).collect();
                let value = self.build(id, &args);
                self.adopt(id, value)
            }
        };
        self.values.insert(id, value);
        value
    }

    /// The instruction that `id` is derived from, and the one that it goes before.
    fn place(&self, id: Id) -> (Option<Instruction>, Instruction) {
        match self.region[id].site.expect("a node that is built has a site") {
            Site::After(anchor) => {
                let next = self.anchors[anchor.0].expect("an anchor has a site");
                (self.origins.values[anchor.0].as_instruction(), next)
            }
            Site::End(block) => {
                let end = self.origins.blocks[block.0].terminator();
                (Some(end), end)
            }
        }
    }

    fn build(&self, id: Id, args: &[Value]) -> Value {
        let node = &self.region[id];
        let builder = &self.emitter.builder;
        let (source, next) = self.place(id);
        builder.insert_before(next);
        let built = || match (&node.op, args) {
            (Op::Not, &[x]) => Some(builder.binary(
                Opcode::LLVMXor,
                x,
                builder.constant(node.ty, &Constant::splat(-1)),
            )),
            (&Op::ICmp { predicate, .. }, &[a, b]) => {
                Some(builder.compare(spell(PREDICATES, predicate)?, a, b))
            }
            (&Op::FCmp { outcomes, .. }, &[a, b]) => Some(builder.compare(outcomes, a, b)),
            (&Op::Binary { kind, .. }, &[a, b]) => match spell(BINARY_OPCODES, kind) {
                Some(opcode) => Some(builder.binary(opcode, a, b)),
                None => Some(builder.intrinsic(spell(BINARY_INTRINSICS, kind)?, args)),
            },
            (&Op::Cast(cast), &[x]) => {
                Some(builder.cast(spell(CASTS, cast)?, x, builder.ty(node.ty)))
            }
            (Op::Select { .. }, &[c, x, y]) => Some(builder.select(c, x, y)),
            (Op::Shuffle(order), &[a, ref rest @ ..]) => {
                let b = rest.first().copied().unwrap_or(a.ty().poison());
                Some(builder.shuffle(a, b, builder.constant(node.ty.with_bits(32), order)))
            }
            (Op::Insert, &[v, x, i]) => Some(builder.insert(v, x, i)),
            (Op::Extract, &[v, i]) => Some(builder.extract(v, i)),
            (Op::Freeze, &[x]) => Some(builder.freeze(x)),
            (&Op::Reduce(kind), _) => Some(builder.intrinsic(spell(REDUCTIONS, kind)?, args)),
            (Op::Popcount, _) => Some(builder.intrinsic("ctpop", args)),
            (&Op::Store { alignment }, &[value, address]) => {
                Some(builder.store(value, address, alignment))
            }
            (Op::Load { .. }, &[address]) => {
                Some(builder.load(builder.ty(node.ty), address, source?.plain_alignment()?))
            }
            _ => None,
        };
        built().expect("rules only make operations that can be built")
    }

    /// Gives a new instruction what it inherits from the one that it is derived from.
    fn adopt(&mut self, id: Id, value: Value) -> Value {
        // The builder folds constants, and a cast to the same type.
        let Some(new) = value.as_instruction().filter(|new| new.uses().next().is_none()) else {
            return value;
        };
        let op = &self.region[id].op;
        if let Op::FCmp { flags, .. } | Op::Select { flags, .. } = *op {
            new.set_fast_math_flags(flags);
        }
        if let (Some(source), _) = self.place(id) {
            new.copy_location(source);
            if let (&Op::Select { swapped, .. }, Opcode::LLVMSelect) = (op, source.opcode()) {
                new.copy_metadata(source, "prof");
                new.copy_metadata(source, "unpredictable");
                if swapped {
                    new.swap_weights();
                }
            }
        }
        self.emitter.built.insert(new);
        self.emitter.suspects.push(new);
        value
    }
}
