//! Reads the instructions of a loop, or of one block, into expressions.

use super::operation::{address, is_from_constant, is_pointer, lane_type, lanewise, table_entry};
use crate::llvm::{Affine, BasicBlock, Host, Instruction, Loop, Opcode, Scev, Value};
use crate::loops::expr::{Access, Array, Code, Expr, Op};
use crate::policy::{DEEPEST_EXPRESSION, LEAST_PACK};
use crate::region::Type;
use std::collections::HashMap;

/// Where an array is: it is accessed at constant offsets from `start + stride * iteration`.
#[derive(Clone)]
pub struct Origin<'ir> {
    pub start: Scev<'ir>,
    pub stride: i64,
    /// An address in it, as the source computes it. Outside a loop, that is the one at `start`.
    pub pointer: Value<'ir>,
}

pub struct Reader<'ir> {
    host: &'ir Host,
    /// `None` for a single block, in which whatever is not lane-wise counts as an invariant.
    within: Option<Loop<'ir>>,
    blocks: Vec<BasicBlock<'ir>>,
    pub code: Code<'ir>,
    /// One for each of the code's arrays.
    pub origins: Vec<Origin<'ir>>,
    /// Under what condition each edge inside the loop is taken, in an iteration that does not leave.
    pub edges: HashMap<[BasicBlock<'ir>; 2], Expr>,
    /// What has been read holds for as many iterations as the least of these.
    pub limits: Vec<Scev<'ir>>,
    pub loads: Vec<(Expr, Instruction<'ir>)>,
    values: HashMap<Value<'ir>, Expr>,
    depth: usize,
}

impl<'ir> Reader<'ir> {
    pub fn new(host: &'ir Host, within: Option<Loop<'ir>>, blocks: Vec<BasicBlock<'ir>>) -> Self {
        let (code, origins, edges, limits, loads, values) = Default::default();
        Self { host, within, blocks, code, origins, edges, limits, loads, values, depth: 0 }
    }

    /// The instruction that makes `value`, if that is inside.
    pub fn inside(&self, value: Value<'ir>) -> Option<Instruction<'ir>> {
        value.as_instruction().filter(|inst| self.blocks.contains(&inst.block()))
    }

    /// How many values it has read.
    pub fn size(&self) -> usize {
        self.values.len()
    }

    pub fn read(&mut self, value: Value<'ir>) -> Option<Expr> {
        if let Some(&expr) = self.values.get(&value) {
            return Some(expr);
        }
        let ty = lane_type(self.host, value)?;
        self.depth += 1;
        let read = match self.inside(value) {
            Some(_) if self.depth > DEEPEST_EXPRESSION => Some(None),
            // In a block, treat a value with a use for each bit of a word as an invariant.
            Some(_) if self.within.is_none() && value.uses().nth(LEAST_PACK - 1).is_some() => None,
            Some(inst) => Some(self.instruction(inst, ty))
                .filter(|read| read.is_some() || self.within.is_some()),
            None => None,
        };
        self.depth -= 1;
        let expr = match (read, value.as_int()) {
            (Some(read), _) => read?,
            (None, Some(constant)) => self.code.exprs.constant(ty, constant),
            (None, None) => self.code.exprs.intern(Op::Invariant(value), ty, &[]),
        };
        self.values.insert(value, expr);
        Some(expr)
    }

    fn instruction(&mut self, inst: Instruction<'ir>, ty: Type) -> Option<Expr> {
        let affine = self.within.and_then(|within| self.host.affine(within, *inst));
        let Some((start, Affine { step, limit, .. })) =
            affine.filter(|own| own.step != 0).and_then(|own| Some((own.start.as_int()?, own)))
        else {
            return self.operation(inst, ty);
        };
        // `i & 7` is an induction for eight iterations, but says more as it is written.
        if limit.is_some()
            && let Some(expr) = self.operation(inst, ty)
            && !self.code.exprs.has_phi(expr)
        {
            return Some(expr);
        }
        self.limits.extend(limit);
        Some(self.code.exprs.intern(Op::Induction { start, step }, ty, &[]))
    }

    fn operation(&mut self, inst: Instruction<'ir>, ty: Type) -> Option<Expr> {
        let is_read_directly = |x| self.inside(x).is_none_or(|x| x.opcode() == Opcode::LLVMLoad);
        let (op, arity) = match inst.opcode() {
            Opcode::LLVMLoad => return self.load(inst, ty),
            Opcode::LLVMPHI if self.within.is_some() => return self.phi(inst, ty),
            // Nothing can be fused or reordered with this one, whatever its flags.
            Opcode::LLVMFSub if inst.operands().all(is_read_directly) => (Op::Named("fsub"), 2),
            _ => lanewise(inst)?,
        };
        let args =
            inst.operands().take(arity).map(|arg| self.read(arg)).collect::<Option<Vec<_>>>()?;
        Some(self.code.exprs.make(op, ty, &args))
    }

    /// Has `inst` read as a value that the loop carries, of which nothing is known.
    pub fn read_as_carried(&mut self, inst: Instruction<'ir>) -> Expr {
        let expr = self.code.exprs.intern(Op::Phi(inst), inst.ty().describe(), &[]);
        self.values.insert(*inst, expr);
        expr
    }

    fn phi(&mut self, phi: Instruction<'ir>, ty: Type) -> Option<Expr> {
        if phi.block() == self.blocks[0] {
            return Some(self.code.exprs.intern(Op::Phi(phi), ty, &[]));
        }
        let mut merged = None;
        for (value, from) in phi.operands().zip(phi.incoming_blocks()) {
            let edge = *self.edges.get(&[from, phi.block()])?;
            let value = self.read(value)?;
            merged = Some(merged.map_or(value, |other| self.code.exprs.select(edge, value, other)));
        }
        merged
    }

    fn load(&mut self, load: Instruction<'ir>, ty: Type) -> Option<Expr> {
        // A constant table is never read by vector code, so this load needs no record.
        if ty.is_int()
            && !is_pointer(*load)
            && is_from_constant(load)
            && self.within.is_some_and(|lp| self.host.affine(lp, load.operand(0)).is_none())
        {
            let address = self.table_address(load.operand(0))?;
            return table_entry(self.host, &mut self.code.exprs, load, address);
        }
        let access = self.access(load, load.operand(0), ty)?;
        let is_invariant = self.within.is_some() && self.origins[access.array].stride == 0;
        let op = if is_invariant { Op::InvariantLoad(access) } else { Op::Load(access) };
        let expr = self.code.exprs.intern(op, ty, &[]);
        self.loads.push((expr, load));
        Some(expr)
    }

    fn table_address(&mut self, pointer: Value<'ir>) -> Option<Expr> {
        let Some((base, offsets)) = self.host.function().offsets(pointer) else {
            return self.read(pointer);
        };
        let base = self.table_address(base)?;
        let indices = offsets
            .scaled
            .iter()
            .map(|&(index, _)| self.read(index))
            .collect::<Option<Vec<_>>>()?;
        Some(address(&mut self.code.exprs, base, &offsets, &indices))
    }

    /// Where a load or a store of `ty` goes.
    pub fn access(&mut self, inst: Instruction, pointer: Value<'ir>, ty: Type) -> Option<Access> {
        let alignment = inst.plain_alignment()?;
        if lane_type(self.host, pointer).is_none() || !matches!(ty.bits(), 8 | 16 | 32 | 64) {
            return None;
        }
        let (start, stride) = match self.within {
            Some(within) => {
                let affine = self.host.affine(within, pointer)?;
                self.limits.extend(affine.limit);
                (affine.start, affine.step)
            }
            None => (self.host.evolution(pointer), 0),
        };
        let alignment = alignment.min(ty.bits() / 8);
        for (array, origin) in
            self.origins.iter().enumerate().filter(|(_, origin)| origin.stride == stride)
        {
            if let Some(offset) = self
                .host
                .distance(origin.start, start)
                .filter(|&bytes| i32::try_from(bytes).is_ok())
            {
                let known = &mut self.code.arrays[array].alignment;
                *known = alignment.min(*known);
                return Some(Access { array, offset });
            }
        }
        Some(self.add_array(Origin { start, stride, pointer }, alignment))
    }

    pub fn add_array(&mut self, origin: Origin<'ir>, alignment: u32) -> Access {
        self.origins.push(origin);
        self.code.arrays.push(Array { alignment, fields: 1 });
        Access { array: self.origins.len() - 1, offset: 0 }
    }
}
