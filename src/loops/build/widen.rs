//! Computes expressions for many elements at once.
//!
//! A *position* counts elements in the order that the loop visits them. The lanes of a vector are
//! always in memory order, so in a loop that goes backwards the first position is the last lane.

use super::Choice;
use super::byte_set::{Spelling, is_in, is_in_nibbles, is_in_table};
use super::flow::{Flow, Length};
use crate::llvm::{Builder, Function, Instruction, TyKind, Value};
use crate::loops::expr::{Access, Array, Code, Expr, Exprs, Op};
use crate::probe::Bugs;
use crate::region::{Binary, Constant, Lanes, Order, Predicate, Type};
use std::cell::RefCell;
use std::collections::HashMap;

/// The elements of one step. They are kept in separate registers, so no vector is wider than the
/// target prefers. One lane stands for scalar code.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shape {
    pub lanes: u32,
    pub registers: u32,
}

impl Shape {
    pub const SCALAR: Self = Self { lanes: 1, registers: 1 };

    /// A step of `elements`, where a register holds `lanes`.
    pub fn of(elements: u32, lanes: u32) -> Self {
        Self { lanes: lanes.min(elements), registers: elements.div_ceil(lanes) }
    }

    pub fn elements(self) -> u32 {
        self.lanes * self.registers
    }

    /// The type of one register of `ty`.
    pub fn ty(self, ty: Type) -> Type {
        ty.with_lanes(if self.lanes == 1 { Lanes::Scalar } else { Lanes::Fixed(self.lanes) })
    }
}

pub struct Widener<'a, 'ir> {
    pub flow: Flow<'ir>,
    pub code: &'a Code<'ir>,
    /// The address of each array's element at position zero.
    pub starts: Vec<Value<'ir>>,
    pub backwards: bool,
    pub big_endian: bool,
    /// The type of a position.
    pub index: Type,
    /// If set, no vector is wider than this, even on its way to a bitmask or a sum, and a bitmask is
    /// reordered as an integer. Otherwise the back end gets wider vectors to take apart, and a
    /// shuffle of the mask. Either can be the cheaper.
    pub max_vector_bits: Option<u32>,
    pub longest_bitmask: Option<u32>,
    pub length: Length,
    pub spelling: Spelling<'ir>,
    /// Builds invariants, ahead of all the steps.
    hoisted: Builder<'ir>,
    invariants: RefCell<HashMap<(Expr, u32), Value<'ir>>>,
}

impl<'a, 'ir> Widener<'a, 'ir> {
    /// Invariants are built before `set_up`.
    pub fn new(
        code: &'a Code<'ir>,
        starts: Vec<Value<'ir>>,
        backwards: bool,
        set_up: Instruction<'ir>,
        choice: Choice,
    ) -> Self {
        let function: Function = set_up.block().function();
        let (flow, hoisted) = (Flow::new(function), Builder::new(function));
        hoisted.insert_before(set_up);
        flow.locate_at(set_up);
        let (index, big_endian) = (Type::int(function.pointer_bits()), function.is_big_endian());
        Self {
            flow,
            code,
            starts,
            backwards,
            big_endian,
            index,
            max_vector_bits: choice.variant.max_vector_bits,
            longest_bitmask: Bugs::longest_bitmask(function),
            length: choice.length,
            spelling: if choice.variant.looks_up { Spelling::Lookup } else { Spelling::Ranges },
            hoisted,
            invariants: RefCell::default(),
        }
    }

    pub fn position(&self, position: impl Into<i64>) -> Value<'ir> {
        self.flow.splat(self.index, position.into())
    }

    /// Sets `variable` to zero, ahead of all the steps.
    pub fn counter<'v>(&self, variable: Value<'v>) -> Value<'v> {
        self.hoisted.store(self.position(0), variable, 1);
        variable
    }

    /// Has `value` stand for an invariant.
    pub fn assume(&self, invariant: Expr, value: Value<'ir>) {
        self.invariants.borrow_mut().insert((invariant, 1), value);
    }

    /// An invariant, in each lane of a register.
    pub fn invariant(&self, expr: Expr, shape: Shape) -> Value<'ir> {
        if let Some(&value) = self.invariants.borrow().get(&(expr, shape.lanes)) {
            return value;
        }
        let (builder, node) = (&self.hoisted, &self.code.exprs[expr]);
        let value = match node.op {
            _ if shape.lanes > 1 => broadcast(builder, self.invariant(expr, Shape::SCALAR), shape),
            Op::Constant(value) => builder.splat(node.ty, value),
            Op::Invariant(value) if matches!(value.ty().kind(), TyKind::Pointer { .. }) => {
                builder.by_name("ptrtoint", &[value], node.ty)
            }
            Op::Invariant(value) => value,
            Op::InvariantLoad(Access { array, offset }) => {
                let address = builder.offset(self.starts[array], self.position(offset));
                builder.load(builder.ty(node.ty), address, self.code.arrays[array].alignment)
            }
            op => {
                let args = Vec::from_iter(node.args.iter().map(|&arg| self.invariant(arg, shape)));
                operate(builder, op, node.ty, &args, Spelling::Ranges)
            }
        };
        self.invariants.borrow_mut().insert((expr, shape.lanes), value);
        value
    }

    /// The elements from `position` on.
    pub fn step<'w>(&'w self, position: Value<'ir>, shape: Shape) -> Step<'w, 'ir> {
        let lowest = match self.backwards {
            true => self.flow.binary(
                Binary::Sub,
                self.position(1 - i64::from(shape.elements())),
                position,
            ),
            false => position,
        };
        Step {
            widener: self,
            shape,
            position,
            lowest,
            lane: None,
            done: None,
            values: RefCell::default(),
        }
    }
}

pub struct Step<'w, 'ir> {
    pub widener: &'w Widener<'w, 'ir>,
    pub shape: Shape,
    pub position: Value<'ir>,
    /// The index in memory of the first lane.
    lowest: Value<'ir>,
    /// If it is one element of a wider step, how far that is above `lowest`.
    lane: Option<Value<'ir>>,
    /// If it overlaps an earlier step, by how many positions.
    pub done: Option<Value<'ir>>,
    values: RefCell<HashMap<(Expr, u32), Value<'ir>>>,
}

impl<'ir> Step<'_, 'ir> {
    fn exprs(&self) -> &Exprs<'ir> {
        &self.widener.code.exprs
    }

    /// One element of this step, by its place in memory. With a vector of places it cannot load.
    pub fn lane(&self, lane: Value<'ir>) -> Self {
        let shape = Shape { lanes: lane.ty().describe().fixed_lanes().unwrap_or(1), registers: 1 };
        Step { shape, lane: Some(lane), done: None, values: RefCell::default(), ..*self }
    }

    /// Where a register's elements of `bytes` each are.
    pub fn address(
        &self,
        Access { array, offset }: Access,
        bytes: i64,
        register: u32,
    ) -> Value<'ir> {
        let Widener { flow, starts, .. } = self.widener;
        let first = flow.offset(starts[array], flow.with(Binary::Mul, self.lowest, bytes));
        let within = offset + bytes * i64::from(register * self.shape.lanes);
        let address = flow.offset(first, self.widener.position(within));
        self.lane.map_or(address, |lane| flow.offset(address, flow.with(Binary::Mul, lane, bytes)))
    }

    fn load(&self, Access { array, offset }: Access, ty: Type, register: u32) -> Value<'ir> {
        let (flow, bytes) = (&self.widener.flow, i64::from(ty.bits() / 8));
        let Array { alignment, fields } = self.widener.code.arrays[array];
        let record = bytes * i64::from(fields);
        if fields == 1 || !ty.is_vector() {
            return flow.load(
                flow.ty(ty),
                self.address(Access { array, offset }, record, register),
                alignment,
            );
        }
        let whole = flow.ty(ty.with_lanes(Lanes::Fixed(self.shape.lanes * fields)));
        let records = flow.load(
            whole,
            self.address(Access { array, offset: 0 }, record, register),
            alignment,
        );
        let order =
            (0..self.shape.lanes).map(|lane| Some(i64::from(lane * fields) + offset / bytes));
        flow.shuffle(records, whole.poison(), flow.constant(ty.with_bits(32), &order.collect()))
    }

    /// The position of each lane of a register, in a loop that goes forwards.
    fn positions(&self, ty: Type, register: u32) -> Value<'ir> {
        let flow = &self.widener.flow;
        let first = flow.resize(self.position, ty.bits());
        let first = if ty.is_vector() { broadcast(flow, first, self.shape) } else { first };
        let ahead =
            (0..self.shape.lanes).map(|lane| Some((register * self.shape.lanes + lane).into()));
        let lanes = self.lane.map_or_else(
            || flow.constant(ty, &ahead.collect()),
            |lanes| flow.resize(lanes, ty.bits()),
        );
        flow.binary(Binary::Add, first, lanes)
    }

    pub fn value(&self, expr: Expr, register: u32) -> Value<'ir> {
        if self.exprs().is_invariant(expr) {
            return self.widener.invariant(expr, self.shape);
        }
        if let Some(&value) = self.values.borrow().get(&(expr, register)) {
            return value;
        }
        let (flow, node) = (&self.widener.flow, &self.exprs()[expr]);
        let ty = self.shape.ty(node.ty);
        let value = match node.op {
            Op::Load(access) => self.load(access, ty, register),
            Op::Induction { step, .. } => {
                flow.with(Binary::Mul, self.positions(ty, register), step)
            }
            Op::InNibbles => {
                let tables = [1, 2].map(|at| self.widener.invariant(node.args[at], Shape::SCALAR));
                match (self.value(node.args[0], register), self.widener.spelling) {
                    (byte, Spelling::Table(table)) => is_in_table(flow, byte, table),
                    (bytes, _) => is_in_nibbles(flow, bytes, tables),
                }
            }
            op => {
                let args = Vec::from_iter(node.args.iter().map(|&arg| self.value(arg, register)));
                operate(flow, op, ty, &args, self.widener.spelling)
            }
        };
        self.values.borrow_mut().insert((expr, register), value);
        value
    }

    pub fn values(&self, expr: Expr) -> Vec<Value<'ir>> {
        (0..self.shape.registers).map(|register| self.value(expr, register)).collect()
    }

    /// The registers of `mask`. A lane that the source would not have come to test may be poison, which
    /// must not spread to a whole bitmask.
    pub fn frozen(&self, mask: Expr) -> Vec<Value<'ir>> {
        self.values(mask).into_iter().map(|mask| self.widener.flow.freeze(mask)).collect()
    }

    /// The registers of `mask`, less the lanes that an earlier step has done.
    pub fn fresh(&self, mask: Expr) -> Vec<Value<'ir>> {
        let (flow, masks) = (&self.widener.flow, self.values(mask));
        let Some(done) = self.done else {
            return masks;
        };
        let done = broadcast(flow, flow.resize(done, self.exprs().widest(&[mask])), self.shape);
        let last = i64::from(self.shape.elements()) - 1;
        let ty = done.ty().describe();
        let keep = |(first, mask): (i64, Value<'ir>)| {
            let through = |lane| Some(1 + if self.widener.backwards { last - lane } else { lane });
            let through = (first..first + i64::from(self.shape.lanes)).map(through).collect();
            // The sign of a difference, as not every target can compare its widest lanes.
            let behind = flow.binary(Binary::Sub, done, flow.constant(ty, &through));
            let is_fresh = flow.icmp(Predicate::new(Order::Lt, true), behind, flow.splat(ty, 0));
            flow.select(is_fresh, mask, flow.splat(ty.with_bits(1), 0))
        };
        (0..).step_by(self.shape.lanes as usize).zip(masks).map(keep).collect()
    }
}

pub fn operate<'ir>(
    builder: &Builder<'ir>,
    op: Op,
    ty: Type,
    args: &[Value<'ir>],
    spelling: Spelling<'ir>,
) -> Value<'ir> {
    match (op, args) {
        (Op::Binary(kind), &[a, b]) => builder.binary(kind, a, b),
        (Op::Cast(cast), &[x]) => builder.cast(cast, x, ty),
        (Op::ICmp(predicate), &[a, b]) => builder.icmp(predicate, a, b),
        (Op::FCmp(outcomes), &[a, b]) => builder.fcmp(outcomes, a, b),
        (Op::Select, &[c, x, y]) => builder.select(c, x, y),
        (Op::InSet(set), &[bytes]) => is_in(builder, set, bytes, spelling),
        (Op::Named(name), _) => builder.by_name(name, args, ty),
        _ => unreachable!("only lane-wise expressions are widened"),
    }
}

pub fn broadcast<'ir>(builder: &Builder<'ir>, scalar: Value, shape: Shape) -> Value<'ir> {
    let ty = shape.ty(scalar.ty().describe());
    let poison = builder.ty(ty).poison();
    let first = builder.insert(poison, scalar, builder.splat(Type::int(64), 0));
    builder.shuffle(first, poison, builder.constant(ty.with_bits(32), &Constant::splat(0)))
}
