//! Reads the instructions of a loop, or of one block, into expressions.

use crate::llvm::{Affine, BasicBlock, Host, Instruction, Loop, Opcode, Scev, TyKind, Value};
use crate::loops::expr::{Access, Expr, Exprs, Op};
use crate::loops::refusal::{Outcome, Refusal, refuse};
use crate::policy::{DEEPEST_EXPRESSION, LEAST_PACK};
use crate::region::{self, Binary, InRegion, Type};
use std::collections::HashMap;

/// Memory that is accessed at constant offsets from `start + stride * iteration`.
#[derive(Clone)]
pub struct Array<'ir> {
    pub start: Scev<'ir>,
    pub stride: i64,
    /// An address in it, as the source computes it. Outside a loop, that is the one at `start`.
    pub pointer: Value<'ir>,
    /// The least alignment that holds for each of its elements.
    pub alignment: u32,
}

/// Expressions, and the memory that they read.
#[derive(Clone, Default)]
pub struct Code<'ir> {
    pub exprs: Exprs<'ir>,
    pub arrays: Vec<Array<'ir>>,
}

pub struct Reader<'ir> {
    host: &'ir Host,
    /// `None` for a single block, in which whatever is not lane-wise counts as an invariant.
    within: Option<Loop<'ir>>,
    blocks: Vec<BasicBlock<'ir>>,
    pub code: Code<'ir>,
    /// Under what condition each edge inside the loop is taken, in an iteration that does not leave.
    pub edges: HashMap<[BasicBlock<'ir>; 2], Expr>,
    /// What has been read holds for as many iterations as the least of these.
    pub limits: Vec<Scev<'ir>>,
    pub loads: Vec<(Expr, Instruction<'ir>)>,
    values: HashMap<Value<'ir>, Expr>,
    depth: usize,
}

const NOT_LANEWISE: &str = "it has an operation that is not lane-wise";

impl<'ir> Reader<'ir> {
    pub fn new(host: &'ir Host, within: Option<Loop<'ir>>, blocks: Vec<BasicBlock<'ir>>) -> Self {
        let (code, edges, limits, loads, values) = Default::default();
        Self { host, within, blocks, code, edges, limits, loads, values, depth: 0 }
    }

    /// The instruction that makes `value`, if that is inside.
    pub fn inside(&self, value: Value<'ir>) -> Option<Instruction<'ir>> {
        value.as_instruction().filter(|inst| self.blocks.contains(&inst.block()))
    }

    /// How many values it has read.
    pub fn size(&self) -> usize {
        self.values.len()
    }

    pub fn read(&mut self, value: Value<'ir>) -> Outcome<'ir, Expr> {
        if let Some(&expr) = self.values.get(&value) {
            return Ok(expr);
        }
        let ty = self.lane_type(value).ok_or("it works on a type that has no vector lanes")?;
        self.depth += 1;
        let read = match self.inside(value) {
            Some(_) if self.depth > DEEPEST_EXPRESSION => Some(refuse("it is too large")),
            // In a block, treat a value with a use for each bit of a word as an invariant.
            Some(_) if self.within.is_none() && value.uses().nth(LEAST_PACK - 1).is_some() => None,
            Some(inst) => Some(self.instruction(inst, ty).map_err(|why| why.or_at(inst)))
                .filter(|read| read.is_ok() || self.within.is_some()),
            None => None,
        };
        self.depth -= 1;
        let expr = match (read, value.as_int()) {
            (Some(read), _) => read?,
            (None, Some(constant)) => self.code.exprs.constant(ty, constant),
            (None, None) => self.code.exprs.intern(Op::Invariant(value), ty, &[]),
        };
        self.values.insert(value, expr);
        Ok(expr)
    }

    fn lane_type(&self, value: Value) -> Option<Type> {
        match value.ty().kind() {
            TyKind::Pointer { address_space: 0 } => {
                Some(Type::int(self.host.function().pointer_bits()))
            }
            TyKind::Int(..=64) | TyKind::Float | TyKind::Double => Some(value.ty().describe()),
            _ => None,
        }
    }

    fn instruction(&mut self, inst: Instruction<'ir>, ty: Type) -> Outcome<'ir, Expr> {
        let affine = self.within.and_then(|within| self.host.affine(within, *inst));
        let Some((start, Affine { step, limit, .. })) =
            affine.filter(|own| own.step != 0).and_then(|own| Some((own.start.as_int()?, own)))
        else {
            return self.operation(inst, ty);
        };
        // `i & 7` is an induction for eight iterations, but says more as it is written.
        if limit.is_some()
            && let Ok(expr) = self.operation(inst, ty)
            && !self.code.exprs.has_phi(expr)
        {
            return Ok(expr);
        }
        self.limits.extend(limit);
        Ok(self.code.exprs.intern(Op::Induction { start, step }, ty, &[]))
    }

    fn operation(&mut self, inst: Instruction<'ir>, ty: Type) -> Outcome<'ir, Expr> {
        let name = inst.intrinsic().unwrap_or(inst.opcode_name());
        let (op, arity) = match (name, inst.op::<InRegion>()) {
            ("load", _) => return self.load(inst, ty),
            ("phi", _) if self.within.is_some() => return self.phi(inst, ty),
            (_, Some(region::Op::ICmp { predicate, .. })) => (Op::ICmp(predicate), 2),
            (_, Some(region::Op::FCmp { outcomes, .. })) => (Op::FCmp(outcomes), 2),
            (_, Some(region::Op::Not)) => (Op::Binary(Binary::Xor), 2),
            (_, Some(region::Op::Binary { kind, .. })) => (Op::Binary(kind), 2),
            ("zext" | "sext" | "trunc", Some(region::Op::Cast(cast))) => (Op::Cast(cast), 1),
            ("select", _) => (Op::Select, 3),
            (
                "bitcast" | "fpext" | "sitofp" | "uitofp" | "fneg" | "fabs" | "abs" | "freeze"
                | "bswap",
                _,
            ) => (Op::Named(name), 1),
            // With flags, the scalar code might be fused or reordered, and round differently.
            ("fadd" | "fsub" | "fmul", _) if inst.fast_math_flags() == 0 => (Op::Named(name), 2),
            ("fsub", _)
                if inst
                    .operands()
                    .all(|x| self.inside(x).is_none_or(|x| x.opcode() == Opcode::LLVMLoad)) =>
            {
                (Op::Named(name), 2)
            }
            _ => return refuse(NOT_LANEWISE),
        };
        let args =
            inst.operands().take(arity).map(|arg| self.read(arg)).collect::<Result<Vec<_>, _>>()?;
        Ok(self.code.exprs.make(op, ty, &args))
    }

    /// Has `inst` read as a value that the loop carries, of which nothing is known.
    pub fn read_as_carried(&mut self, inst: Instruction<'ir>) -> Expr {
        let expr = self.code.exprs.intern(Op::Phi(inst), inst.ty().describe(), &[]);
        self.values.insert(*inst, expr);
        expr
    }

    fn phi(&mut self, phi: Instruction<'ir>, ty: Type) -> Outcome<'ir, Expr> {
        if phi.block() == self.blocks[0] {
            return Ok(self.code.exprs.intern(Op::Phi(phi), ty, &[]));
        }
        let mut merged = None;
        for (value, from) in phi.operands().zip(phi.incoming_blocks()) {
            let edge =
                *self.edges.get(&[from, phi.block()]).ok_or("its control flow is irregular")?;
            let value = self.read(value)?;
            merged = Some(merged.map_or(value, |other| self.code.exprs.select(edge, value, other)));
        }
        merged.ok_or(Refusal::from(NOT_LANEWISE))
    }

    fn load(&mut self, load: Instruction<'ir>, ty: Type) -> Outcome<'ir, Expr> {
        let access = self.access(load, load.operand(0), ty)?;
        let is_invariant = self.within.is_some() && self.code.arrays[access.array].stride == 0;
        let op = if is_invariant { Op::InvariantLoad(access) } else { Op::Load(access) };
        let expr = self.code.exprs.intern(op, ty, &[]);
        self.loads.push((expr, load));
        Ok(expr)
    }

    /// Where a load or a store of `ty` goes.
    pub fn access(
        &mut self,
        inst: Instruction,
        pointer: Value<'ir>,
        ty: Type,
    ) -> Outcome<'ir, Access> {
        let alignment =
            inst.plain_alignment().ok_or("it has a volatile, atomic or non-temporal access")?;
        if self.lane_type(pointer).is_none() || !matches!(ty.bits(), 8 | 16 | 32 | 64) {
            return refuse("it accesses an unusual type or address space");
        }
        let (start, stride) = match self.within {
            Some(within) => {
                let affine = self
                    .host
                    .affine(within, pointer)
                    .ok_or("it has an address that does not advance steadily")?;
                self.limits.extend(affine.limit);
                (affine.start, affine.step)
            }
            None => (self.host.evolution(pointer), 0),
        };
        let alignment = alignment.min(ty.bits() / 8);
        let arrays = &mut self.code.arrays;
        for (index, array) in
            arrays.iter_mut().enumerate().filter(|(_, array)| array.stride == stride)
        {
            if let Some(offset) =
                self.host.distance(array.start, start).filter(|&bytes| i32::try_from(bytes).is_ok())
            {
                array.alignment = array.alignment.min(alignment);
                return Ok(Access { array: index, offset });
            }
        }
        arrays.push(Array { start, stride, pointer, alignment });
        Ok(Access { array: arrays.len() - 1, offset: 0 })
    }
}
