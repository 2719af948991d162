//! Reads an LLVM function into one large [`Region`].

use super::Host;
use super::ir::{BasicBlock, Function, Instruction, Opcode, Value};
use super::spelling::{BINARY_INTRINSICS, BINARY_OPCODES, CASTS, PREDICATES, REDUCTIONS, read};
use crate::region::{Binary, Block, Cast, Cut, Id, Node, Op, Region, Site};
use llvm_sys::LLVMValueKind;
use std::collections::{HashMap, HashSet};

/// A function as plain data, with the LLVM value of each node and block.
pub struct Lifted {
    pub region: Region,
    pub(super) values: Vec<Value>,
    pub(super) blocks: Vec<BasicBlock>,
}

impl Lifted {
    /// Only reachable code is lifted: elsewhere an instruction may be its own operand.
    pub fn new(host: &Host) -> Self {
        let function = host.function();
        let reachable = reachable(function);
        let blocks: Vec<BasicBlock> = function.blocks().collect();
        let instructions: Vec<Instruction> =
            function.instructions().filter(|at| reachable.contains(&at.block())).collect();
        let mut lifter = Lifter {
            host,
            values: instructions.iter().map(|at| **at).collect(),
            ids: instructions.iter().enumerate().map(|(index, at)| (**at, Id(index))).collect(),
            blocks: blocks
                .iter()
                .enumerate()
                .map(|(index, &block)| (block, Block(index)))
                .collect(),
            addresses: HashMap::new(),
            runs: HashMap::new(),
            effects: 0,
            last_store: None,
        };
        let mut nodes: Vec<Node> = instructions.iter().map(|&at| lifter.instruction(at)).collect();
        nodes.extend(
            (nodes.len()..lifter.values.len()).map(|index| leaf(Id(index), lifter.values[index])),
        );
        Self { region: Region::new(nodes, function.is_big_endian()), values: lifter.values, blocks }
    }

    pub fn seed(&self, cut: &Cut) -> Instruction {
        self.instruction(cut.seed).expect("a seed is an instruction")
    }

    /// The block in which the members of `cut` run most often.
    pub fn hottest_block(&self, host: &Host, cut: &Cut) -> BasicBlock {
        let members = cut.region.ids().filter(|&id| cut.region[id].member);
        let blocks =
            members.filter_map(|id| Some(self.blocks[cut.blocks[cut.region[id].block?.0].0]));
        let rank = |&block: &BasicBlock| (host.loop_of(block).is_some(), host.frequency(block));
        blocks.max_by_key(rank).expect("a region has a member")
    }

    pub fn instruction(&self, id: Id) -> Option<Instruction> {
        self.values[id.0].as_instruction()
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
        LLVMValueKind::LLVMUndefValueValueKind => Op::Undef,
        _ => value.as_constant().map_or(Op::Input, Op::Constant),
    };
    Node {
        site: (value.kind() == LLVMValueKind::LLVMArgumentValueKind).then_some(Site::After(id)),
        ..Node::new(op, value.ty().describe(), Vec::new())
    }
}

impl Instruction {
    /// What this does, as far as it can be told from the instruction alone.
    pub fn op(self) -> Op {
        self.known_op().unwrap_or(Op::Other(self.opcode() as u32))
    }

    fn known_op(self) -> Option<Op> {
        let is_int = |value: Value| value.ty().describe().is_int();
        Some(match self.opcode() {
            Opcode::LLVMICmp => Op::ICmp {
                predicate: read(PREDICATES, self.predicate()?)?,
                same_sign: self.has_same_sign(),
            },
            // Back ends take the other formats apart, and some hang on a predicate that is new.
            Opcode::LLVMFCmp if self.operand(0).ty().describe().bits() == 0 => return None,
            Opcode::LLVMFCmp => {
                Op::FCmp { outcomes: self.predicate()?, flags: self.fast_math_flags() }
            }
            Opcode::LLVMXor if self.operands().any(is_all_ones) => Op::Not,
            Opcode::LLVMSelect => Op::Select { swapped: false, flags: self.fast_math_flags() },
            Opcode::LLVMShuffleVector => Op::Shuffle(self.shuffle_order().collect()),
            Opcode::LLVMInsertElement => Op::Insert,
            Opcode::LLVMExtractElement => Op::Extract,
            Opcode::LLVMFreeze => Op::Freeze,
            Opcode::LLVMCall if is_int(*self) => {
                let name = self.intrinsic().filter(|_| self.is_plain_call())?;
                match name.rsplit_once('.')?.0 {
                    "ctpop" => Op::Popcount,
                    stem => read(BINARY_INTRINSICS, stem)
                        .map(Op::from)
                        .or(read(REDUCTIONS, stem).map(Op::Reduce))?,
                }
            }
            opcode => match read(CASTS, opcode) {
                Some(Cast::Bit) if !is_int(*self) || !is_int(self.operand(0)) => return None,
                Some(cast) => Op::Cast(cast),
                None => read::<Binary, _>(BINARY_OPCODES, opcode)?.into(),
            },
        })
    }
}

fn is_all_ones(value: Value) -> bool {
    value.is_constant()
        && !value.is_poison()
        && value.as_constant().is_some_and(|c| c.all(|lane| lane == -1))
}

/// Whether `value` is a vector mask extended to bytes.
fn is_narrowed_mask(value: Value) -> bool {
    let is_extension = |at: Instruction| {
        matches!(at.opcode(), Opcode::LLVMZExt | Opcode::LLVMSExt)
            && at.operand(0).ty().describe().is_mask()
    };
    let ty = value.ty().describe();
    ty.is_vector() && ty.bits() == 8 && value.as_instruction().is_some_and(is_extension)
}

struct Lifter<'a> {
    host: &'a Host,
    values: Vec<Value>,
    ids: HashMap<Value, Id>,
    blocks: HashMap<BasicBlock, Block>,
    /// Each address met so far, as a base and a constant number of bytes.
    addresses: HashMap<Value, (Value, i64)>,
    /// A number for each base address between one side effect, or block, and the next.
    runs: HashMap<(Value, usize), usize>,
    effects: usize,
    /// The latest store of a narrowed mask, while nothing has touched memory since.
    last_store: Option<Instruction>,
}

impl Lifter<'_> {
    fn id(&mut self, value: Value) -> Id {
        *self.ids.entry(value).or_insert_with(|| {
            self.values.push(value);
            Id(self.values.len() - 1)
        })
    }

    fn instruction(&mut self, at: Instruction) -> Node {
        let is_terminator = at.next().is_none();
        self.effects += usize::from(is_terminator || at.has_side_effects());
        let has_room = !is_terminator && !is_in_dispatch_pad(at);
        let op = self.op_in_context(at).filter(|_| has_room || at.opcode() == Opcode::LLVMBr);
        let op = op.unwrap_or(Op::Other(at.opcode() as u32));
        let mut operands: Vec<Value> = at.operands().collect();
        match op {
            Op::Not => _ = operands.remove(usize::from(is_all_ones(operands[1]))),
            Op::Branch { .. } => operands.truncate(1),
            Op::Store { .. } => {
                let last = self.last_store;
                operands.extend(last.filter(|&last| self.continues(last, at)).map(|last| *last))
            }
            Op::Other(_) => operands.retain(|operand| {
                operand.as_instruction().is_some()
                    || operand.kind() == LLVMValueKind::LLVMArgumentValueKind
            }),
            _ if at.is_call() => _ = operands.pop(),
            _ => {}
        }
        match op {
            Op::Store { .. } => self.last_store = Some(at),
            Op::Other(_) | Op::Load { .. } | Op::Branch { .. }
                if at.opcode() != Opcode::LLVMGetElementPtr =>
            {
                self.last_store = None
            }
            _ => {}
        }
        let args = operands.into_iter().map(|operand| self.id(operand)).collect();
        Node {
            site: has_room.then_some(Site::After(self.ids[&*at])),
            block: Some(self.blocks[&at.block()]),
            ..Node::new(op, at.ty().describe(), args)
        }
    }

    /// An address as a base and a constant number of bytes. Each GEP of a chain is read once.
    fn split_address(&mut self, address: Value) -> (Value, i64) {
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
    fn continues(&mut self, last: Instruction, next: Instruction) -> bool {
        let [(base, start), address] =
            [last, next].map(|store| self.split_address(store.operand(1)));
        let ty = last.operand(0).ty();
        ty == next.operand(0).ty()
            && ty
                .describe()
                .bytes()
                .is_some_and(|bytes| address == (base, start.wrapping_add(bytes)))
    }

    fn op_in_context(&mut self, at: Instruction) -> Option<Op> {
        let is_vector = at.ty().describe().is_vector();
        match at.opcode() {
            Opcode::LLVMPHI => {
                // Nothing can be put at the end of a block that only dispatches exceptions.
                let from = at.incoming_blocks().map(|block| {
                    (block.terminator().opcode() != Opcode::LLVMCatchSwitch)
                        .then(|| self.blocks[&block])
                });
                from.collect::<Option<_>>().map(Op::Phi)
            }
            Opcode::LLVMBr => {
                let targets: Vec<Block> =
                    at.block().successors().map(|block| self.blocks[&block]).collect();
                Some(Op::Branch { targets: targets.try_into().ok()?, swapped: false })
            }
            Opcode::LLVMStore if is_narrowed_mask(at.operand(0)) => {
                Some(Op::Store { alignment: at.plain_alignment()? })
            }
            Opcode::LLVMLoad if is_vector && at.plain_alignment().is_some() => {
                let (base, offset) = self.split_address(at.operand(0));
                let next = self.runs.len();
                Some(Op::Load {
                    run: *self.runs.entry((base, self.effects)).or_insert(next),
                    offset,
                })
            }
            _ => {
                let mut op = at.known_op()?;
                let is_ordered = op.is_min_max()
                    || matches!(op, Op::ICmp { predicate, .. } if !predicate.is_equality());
                if let Op::ICmp { same_sign, .. } | Op::Binary { same_sign, .. } = &mut op {
                    *same_sign = is_vector
                        && is_ordered
                        && at.operand(0).ty().describe().is_int()
                        && (*same_sign || self.host.signs_agree(at));
                }
                Some(op)
            }
        }
    }
}

/// Whether `at` is a phi above a `catchswitch`, where no other instruction may stand.
fn is_in_dispatch_pad(at: Instruction) -> bool {
    at.opcode() == Opcode::LLVMPHI && at.block().terminator().opcode() == Opcode::LLVMCatchSwitch
}
