//! Writes rewritten regions into an LLVM function: the real one, a copy of it, or a slice.
//!
//! Nothing is inverted in place. Each changed node becomes a new instruction, which replaces an
//! old one only where the two are equal, and then whatever is left unused is erased.

use super::lift::Lifted;
use super::split::Cut;
use crate::llvm::{BasicBlock, Body, Builder, Instruction, Opcode, Value};
use crate::probe::Copier;
use crate::region::{Block, Id, Op, Region, Site};
use std::collections::{HashMap, HashSet};
use std::iter::successors;

/// A region of a function, and the form that it is to be given.
pub struct Edit<'a> {
    pub cut: &'a Cut,
    pub region: &'a Region,
}

pub struct Emitter<'ir> {
    body: &'ir Body,
    builder: Builder<'ir>,
    /// What earlier regions have put in the place of a value.
    replaced: HashMap<Value<'ir>, Value<'ir>>,
    built: HashSet<Instruction<'ir>>,
}

/// Where a region's lifted nodes and blocks are in the function being written to. A slice lacks
/// those that nothing in it reads.
struct Origins<'ir> {
    values: Vec<Option<Value<'ir>>>,
    blocks: Vec<Option<BasicBlock<'ir>>>,
}

impl<'ir> Origins<'ir> {
    fn value(&self, id: Id) -> Value<'ir> {
        self.values[id.index()].expect("a value that is read has been copied")
    }

    fn block(&self, block: Block) -> BasicBlock<'ir> {
        self.blocks[block.index()].expect("a block that is written to has been copied")
    }
}

impl<'ir> Emitter<'ir> {
    pub fn new(body: &'ir Body) -> Self {
        let builder = Builder::new(body.function());
        Self { body, builder, replaced: HashMap::new(), built: HashSet::new() }
    }

    /// Makes `edit` in the function that was lifted.
    pub fn apply(&mut self, lifted: &Lifted<'ir>, edit: &Edit) {
        let values = edit.cut.nodes.iter().map(|&id| Some(lifted.value(id))).collect();
        let blocks = edit.cut.blocks.iter().map(|&block| Some(lifted.block(block))).collect();
        self.write(&Origins { values, blocks }, edit.region);
    }

    /// Makes `edit` in a copy or a slice of that function.
    pub fn apply_to_copy(&mut self, lifted: &Lifted<'ir>, edit: &Edit, copier: &mut Copier<'ir>) {
        let values =
            edit.cut.nodes.iter().map(|&id| copier.counterpart(lifted.value(id))).collect();
        let copy_of = |&block| copier.blocks.get(&lifted.block(block)).copied();
        let blocks = edit.cut.blocks.iter().map(copy_of).collect();
        self.write(&Origins { values, blocks }, edit.region);
    }

    fn write(&mut self, origins: &Origins<'ir>, region: &Region) {
        let lifted = || (0..origins.values.len()).map(Id::new);
        let anchor =
            |id: Id| region[id].site.and(origins.values[id.index()]).map(|value| self.after(value));
        let anchors = lifted().map(anchor).collect();
        let kept = lifted().filter(|&id| !matches!(region[id].op, Op::Input | Op::Branch { .. }));
        for old in kept.filter_map(|id| origins.values[id.index()]?.as_instruction()) {
            self.body.suspect(old);
        }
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
                phi.add_incoming(writer.value(arg), origins.block(*block));
            }
        }
        for (id, new) in changed {
            let old = origins.value(id).as_instruction().expect("a member is an instruction");
            self.replace(old, new, &region[id].op);
        }
    }

    fn replace(&mut self, old: Instruction<'ir>, new: Value<'ir>, op: &Op) {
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
                self.body.discard_store(old);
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

    fn is_built(&self, value: Value<'ir>) -> bool {
        value.as_instruction().is_some_and(|inst| self.built.contains(&inst))
    }

    fn current(&self, value: Value<'ir>) -> Value<'ir> {
        successors(Some(value), |value| self.replaced.get(value).copied()).last().unwrap_or(value)
    }

    /// The instruction before which to insert what follows `original`, or its replacement.
    fn after(&self, original: Value<'ir>) -> Instruction<'ir> {
        let value =
            Some(self.current(original)).filter(|&new| self.is_built(new)).unwrap_or(original);
        let next = value
            .as_instruction()
            .map_or(self.body.function().entry().instructions().next(), Instruction::next);
        let must_lead = |inst: &Instruction| inst.opcode() == Opcode::LLVMPHI || inst.is_pad();
        successors(next, |inst| inst.next())
            .find(|inst| !must_lead(inst))
            .expect("a block ends with a terminator")
    }
}

/// The building of one region.
struct Writer<'a, 'ir> {
    emitter: &'a mut Emitter<'ir>,
    origins: &'a Origins<'ir>,
    region: &'a Region,
    /// For each lifted node, the instruction that followed it before anything was built.
    anchors: Vec<Option<Instruction<'ir>>>,
    values: HashMap<Id, Value<'ir>>,
    /// Phis that have yet to be given their operands.
    phis: Vec<(Id, Instruction<'ir>, &'a [Block])>,
}

impl<'ir> Writer<'_, 'ir> {
    /// Builds `id` if need be, after its operands.
    fn value(&mut self, id: Id) -> Value<'ir> {
        let region = self.region;
        let node = &region[id];
        if !node.changed {
            return self.emitter.current(self.origins.value(id));
        }
        if let Some(&value) = self.values.get(&id) {
            return value;
        }
        let value = match &node.op {
            Op::Constant(constant) => self.emitter.builder.constant(node.ty, constant),
            Op::Merged => self.origins.value(id),
            Op::Copy | Op::OnExit | Op::Branch { .. } => self.value(node.args[0]),
            Op::Phi(from) => {
                let block = self.origins.block(node.block.expect("a phi is in a block"));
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
    fn place(&self, id: Id) -> (Option<Instruction<'ir>>, Instruction<'ir>) {
        match self.region[id].site.expect("a node that is built has a site") {
            Site::After(anchor) => {
                let next = self.anchors[anchor.index()].expect("an anchor has a site");
                (self.origins.value(anchor).as_instruction(), next)
            }
            Site::End(block) => {
                let end = self.origins.block(block).terminator();
                (Some(end), end)
            }
        }
    }

    fn build(&self, id: Id, args: &[Value]) -> Value<'ir> {
        let node = &self.region[id];
        let builder = &self.emitter.builder;
        let (source, next) = self.place(id);
        builder.insert_before(next);
        match (&node.op, args) {
            (Op::Not, &[x]) => builder.not(x),
            (&Op::ICmp { predicate, .. }, &[a, b]) => builder.icmp(predicate, a, b),
            (&Op::FCmp { outcomes, .. }, &[a, b]) => builder.fcmp(outcomes, a, b),
            (&Op::Binary { kind, .. }, &[a, b]) => builder.binary(kind, a, b),
            (&Op::Cast(cast), &[x]) => builder.cast(cast, x, node.ty),
            (Op::Select { .. }, &[c, x, y]) => builder.select(c, x, y),
            (Op::Shuffle(order), &[a, ref rest @ ..]) => {
                let b = rest.first().copied().unwrap_or(a.ty().poison());
                builder.shuffle(a, b, builder.constant(node.ty.with_bits(32), order))
            }
            (Op::Insert, &[v, x, i]) => builder.insert(v, x, i),
            (Op::Extract, &[v, i]) => builder.extract(v, i),
            (Op::Freeze, &[x]) => builder.freeze(x),
            (&Op::Reduce(kind), &[v]) => builder.reduce(kind, v),
            (Op::Popcount, _) => builder.intrinsic("ctpop", args),
            (Op::TrailingZeros, _) => builder.intrinsic("cttz", args),
            (Op::LeadingZeros, _) => builder.intrinsic("ctlz", args),
            (Op::FirstLane, _) => builder.intrinsic_to(node.ty, "experimental.cttz.elts", args),
            (&Op::Store { alignment }, &[value, address]) => {
                builder.store(value, address, alignment)
            }
            (Op::Load { .. }, &[address]) => {
                let alignment = source.and_then(Instruction::plain_alignment);
                builder.load(builder.ty(node.ty), address, alignment.expect("it widens a load"))
            }
            _ => unreachable!("rules only make operations that can be built"),
        }
    }

    /// Gives a new instruction what it inherits from the one that it is derived from.
    fn adopt(&mut self, id: Id, value: Value<'ir>) -> Value<'ir> {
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
        self.emitter.body.suspect(new);
        value
    }
}
