//! Reads an LLVM function into one large [`Graph`].

use super::split::Cut;
use crate::llvm::{BasicBlock, Function, Host, Instruction, Loop, Opcode, Value, ValueKind};
use crate::region::{self, Graph, InFunction, Op, Site};
use std::collections::{HashMap, HashSet};

type Id = region::Id<InFunction>;
type Block = region::Block<InFunction>;
type Node = region::Node<InFunction>;

/// A function as plain data, with the LLVM value of each node and block.
pub struct Lifted<'ir> {
    pub graph: Graph<InFunction>,
    values: Vec<Value<'ir>>,
    blocks: Vec<BasicBlock<'ir>>,
}

impl<'ir> Lifted<'ir> {
    /// Only reachable code is lifted: elsewhere an instruction may be its own operand.
    pub fn new(host: &'ir Host) -> Self {
        let function = host.function();
        let reachable = reachable(function);
        let blocks: Vec<BasicBlock> = function.blocks().collect();
        let instructions: Vec<Instruction> =
            function.instructions().filter(|inst| reachable.contains(&inst.block())).collect();
        let mut lifter = Lifter {
            host,
            values: instructions.iter().map(|inst| **inst).collect(),
            ids: instructions
                .iter()
                .enumerate()
                .map(|(index, inst)| (**inst, Id::new(index)))
                .collect(),
            blocks: blocks
                .iter()
                .enumerate()
                .map(|(index, &block)| (block, Block::new(index)))
                .collect(),
            addresses: HashMap::new(),
            runs: HashMap::new(),
            effects: 0,
            last_store: None,
        };
        let mut nodes: Vec<Node> =
            instructions.iter().map(|&inst| lifter.instruction(inst)).collect();
        nodes.extend(
            (nodes.len()..lifter.values.len())
                .map(|index| leaf(Id::new(index), lifter.values[index])),
        );
        Self { graph: Graph::new(nodes, function.is_big_endian()), values: lifter.values, blocks }
    }

    pub fn value(&self, id: Id) -> Value<'ir> {
        self.values[id.index()]
    }

    pub fn instruction(&self, id: Id) -> Option<Instruction<'ir>> {
        self.value(id).as_instruction()
    }

    pub fn block(&self, block: Block) -> BasicBlock<'ir> {
        self.blocks[block.index()]
    }

    pub fn entry(&self) -> BasicBlock<'ir> {
        self.blocks[0]
    }

    pub fn seed(&self, cut: &Cut) -> Instruction<'ir> {
        self.instruction(cut.seed).expect("a seed is an instruction")
    }

    /// The block in which the members of `cut` run most often.
    pub fn hottest_block(&self, host: &Host, cut: &Cut) -> BasicBlock<'ir> {
        let blocks = cut.members().filter_map(|id| Some(self.block(self.graph[id].block?)));
        let rank = |&block: &BasicBlock| (host.loop_of(block).is_some(), host.frequency(block));
        blocks.max_by_key(rank).expect("a region has a member")
    }

    pub fn hottest_loop(&self, host: &'ir Host, cut: &Cut) -> Option<Loop<'ir>> {
        host.loop_of(self.hottest_block(host, cut))
    }
}

fn reachable(function: Function) -> HashSet<BasicBlock> {
    let mut seen = HashSet::new();
    let mut pending = vec![function.entry()];
    while let Some(block) = pending.pop() {
        if seen.insert(block) {
            pending.extend(block.successors());
        }
    }
    seen
}

/// An argument, a constant, or an instruction in unreachable code.
fn leaf(id: Id, value: Value) -> Node {
    let op = match value.kind() {
        ValueKind::LLVMUndefValueValueKind => Op::Undef,
        _ => value.as_constant().map_or(Op::Input, Op::Constant),
    };
    Node {
        site: (value.kind() == ValueKind::LLVMArgumentValueKind).then_some(Site::After(id)),
        ..Node::new(op, value.ty().describe(), Vec::new())
    }
}

/// Whether `value` is a vector mask extended to bytes.
fn is_narrowed_mask(value: Value) -> bool {
    let is_extension = |inst: Instruction| {
        matches!(inst.opcode(), Opcode::LLVMZExt | Opcode::LLVMSExt)
            && inst.operand(0).ty().describe().is_mask()
    };
    let ty = value.ty().describe();
    ty.is_vector() && ty.bits() == 8 && value.as_instruction().is_some_and(is_extension)
}

struct Lifter<'a> {
    host: &'a Host,
    values: Vec<Value<'a>>,
    ids: HashMap<Value<'a>, Id>,
    blocks: HashMap<BasicBlock<'a>, Block>,
    /// Each address met so far, as a base and a constant number of bytes.
    addresses: HashMap<Value<'a>, (Value<'a>, i64)>,
    /// A number for each base address between one side effect, or block, and the next.
    runs: HashMap<(Value<'a>, usize), usize>,
    effects: usize,
    /// The latest store of a narrowed mask, while nothing has touched memory since.
    last_store: Option<Instruction<'a>>,
}

impl<'a> Lifter<'a> {
    fn id(&mut self, value: Value<'a>) -> Id {
        *self.ids.entry(value).or_insert_with(|| {
            self.values.push(value);
            Id::new(self.values.len() - 1)
        })
    }

    fn instruction(&mut self, inst: Instruction<'a>) -> Node {
        let is_terminator = inst.is_terminator();
        self.effects += usize::from(is_terminator || inst.has_side_effects());
        let has_room = !is_terminator && !is_in_dispatch_pad(inst);
        let op = self.op_in_context(inst).filter(|_| has_room || inst.opcode() == Opcode::LLVMBr);
        let op = op.unwrap_or(Op::Other(inst.opcode_name()));
        let mut operands: Vec<Value<'a>> = inst.operands().collect();
        match op {
            Op::Not => _ = operands.remove(usize::from(operands[1].is_all_ones())),
            Op::Branch { .. } => operands.truncate(1),
            Op::Store { .. } => {
                let last = self.last_store;
                operands.extend(last.filter(|&last| self.continues(last, inst)).map(|last| *last))
            }
            Op::Other(_) => operands.retain(|operand| {
                operand.as_instruction().is_some()
                    || operand.kind() == ValueKind::LLVMArgumentValueKind
            }),
            _ if inst.is_call() => _ = operands.pop(),
            _ => {}
        }
        match op {
            Op::Store { .. } => self.last_store = Some(inst),
            Op::Other(_) | Op::Load { .. } | Op::Branch { .. }
                if inst.opcode() != Opcode::LLVMGetElementPtr =>
            {
                self.last_store = None
            }
            _ => {}
        }
        let args = operands.into_iter().map(|operand| self.id(operand)).collect();
        Node {
            site: has_room.then_some(Site::After(self.ids[&*inst])),
            block: Some(self.blocks[&inst.block()]),
            ..Node::new(op, inst.ty().describe(), args)
        }
    }

    /// An address as a base and a constant number of bytes. Each GEP of a chain is read once.
    fn split_address(&mut self, address: Value<'a>) -> (Value<'a>, i64) {
        let mut chain = Vec::new();
        let mut base = address;
        while !self.addresses.contains_key(&base)
            && let Some((inner, offset)) = self.host.function().constant_offset(base)
        {
            chain.push((std::mem::replace(&mut base, inner), offset));
        }
        let mut split = self.addresses.get(&base).copied().unwrap_or((base, 0));
        for (link, offset) in chain.into_iter().rev() {
            split.1 = split.1.wrapping_add(offset);
            self.addresses.insert(link, split);
        }
        split
    }

    /// Whether `next` stores the same type just after where `last` did.
    fn continues(&mut self, last: Instruction<'a>, next: Instruction<'a>) -> bool {
        let [(base, start), address] =
            [last, next].map(|store| self.split_address(store.operand(1)));
        let ty = last.operand(0).ty();
        ty == next.operand(0).ty()
            && ty
                .describe()
                .bytes()
                .is_some_and(|bytes| address == (base, start.wrapping_add(bytes)))
    }

    fn op_in_context(&mut self, inst: Instruction<'a>) -> Option<Op<InFunction>> {
        let is_vector = inst.ty().describe().is_vector();
        match inst.opcode() {
            Opcode::LLVMPHI => {
                // Nothing can be put at the end of a block that only dispatches exceptions.
                let from = inst.incoming_blocks().map(|block| {
                    (block.terminator().opcode() != Opcode::LLVMCatchSwitch)
                        .then(|| self.blocks[&block])
                });
                from.collect::<Option<_>>().map(Op::Phi)
            }
            Opcode::LLVMBr => {
                let targets: Vec<Block> =
                    inst.block().successors().map(|block| self.blocks[&block]).collect();
                Some(Op::Branch { targets: targets.try_into().ok()?, swapped: false })
            }
            Opcode::LLVMStore if is_narrowed_mask(inst.operand(0)) => {
                Some(Op::Store { alignment: inst.plain_alignment()? })
            }
            Opcode::LLVMLoad if is_vector && inst.plain_alignment().is_some() => {
                let (base, offset) = self.split_address(inst.operand(0));
                let next = self.runs.len();
                Some(Op::Load {
                    run: *self.runs.entry((base, self.effects)).or_insert(next),
                    offset,
                })
            }
            _ => {
                let mut op = inst.op()?;
                let is_ordered = op.is_min_max()
                    || matches!(op, Op::ICmp { predicate, .. } if !predicate.is_equality());
                if let Op::ICmp { same_sign, .. } | Op::Binary { same_sign, .. } = &mut op {
                    *same_sign = is_vector
                        && is_ordered
                        && inst.operand(0).ty().describe().is_int()
                        && (*same_sign || self.host.signs_agree(inst));
                }
                Some(op)
            }
        }
    }
}

/// Whether `at` is a phi above a `catchswitch`, where no other instruction may stand.
fn is_in_dispatch_pad(inst: Instruction) -> bool {
    inst.opcode() == Opcode::LLVMPHI
        && inst.block().terminator().opcode() == Opcode::LLVMCatchSwitch
}
