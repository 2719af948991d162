//! What single instructions mean, for both the reader of bodies and that of paths.

use crate::llvm::{BasicBlock, Host, Instruction, Offsets, Opcode, TyKind, Value};
use crate::loops::expr::{Expr, Exprs, Op, Table};
use crate::region::{self, Binary, Cast, InRegion, Type};

/// The type of `value` in a lane. A pointer stands for its address.
pub fn lane_type(host: &Host, value: Value) -> Option<Type> {
    match value.ty().kind() {
        TyKind::Pointer { address_space: 0 } => Some(Type::int(host.function().pointer_bits())),
        TyKind::Int(..=64) | TyKind::Float | TyKind::Double => Some(value.ty().describe()),
        _ => None,
    }
}

pub fn is_pointer(value: Value) -> bool {
    matches!(value.ty().kind(), TyKind::Pointer { .. })
}

/// If `inst` can be done lane by lane, the operation and how many of its operands that reads.
pub fn lanewise<'ir>(inst: Instruction) -> Option<(Op<'ir>, usize)> {
    let name = inst.intrinsic().unwrap_or(inst.opcode_name());
    Some(match (name, inst.op::<InRegion>()) {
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
        _ => return None,
    })
}

/// What a `getelementptr` gives, where its variable operands are `indices`.
pub fn address(exprs: &mut Exprs, base: Expr, offsets: &Offsets, indices: &[Expr]) -> Expr {
    let ty = exprs[base].ty;
    let sum = offsets.scaled.iter().zip(indices).fold(base, |sum, (&(_, scale), &index)| {
        let index = exprs.resize(index, ty.bits(), Cast::SExt);
        let bytes = exprs.with(Binary::Mul, index, scale);
        exprs.make(Op::Offset, ty, &[sum, bytes])
    });
    exprs.offset(sum, offsets.constant)
}

/// Whether `load` reads from a constant with a definitive initialiser.
pub fn is_from_constant(load: Instruction) -> bool {
    load.plain_alignment().is_some() && load.operand(0).is_in_constant()
}

/// What a load from a table gives, if its `address` depends on one integer. A constant has entries
/// for that integer's values up to 255. Of pointers, it has the null ones, and 1 for others, so the
/// caller may only test those for null. Any other table has to be readable as a whole, and indexed by
/// a loaded byte.
pub fn table_entry<'ir>(
    host: &Host,
    exprs: &mut Exprs<'ir>,
    load: Instruction<'ir>,
    address: Expr,
) -> Option<Expr> {
    let base = exprs.base(address);
    let Op::Invariant(table) = exprs[base].op else { return None };
    let function = host.function();
    (table.is_in_constant() || function.is_dereferenceable(table, 256)).then_some(())?;
    let zero = exprs.constant(exprs[base].ty, 0);
    let offset = without_base(exprs, address, zero);
    let (index, ty) = (exprs.sole_input(offset)?, lane_type(host, *load)?);
    (exprs[index].ty.is_int() && exprs[index].ty.bits() >= 8).then_some(())?;
    let offsets = exprs.tabulate(offset, index);
    let entry = |&offset: &Option<i64>| function.load_from_constant(table, offset?, load.ty());
    let entries = Some(Vec::from_iter(offsets.iter().map(entry)))
        .filter(|entries| entries.iter().any(Option::is_some));
    let (size, first) = (function.store_size(load.ty()), offsets[0].unwrap_or(-1));
    let is_array = exprs[index].ty.bits() == 8
        && matches!(exprs[index].op, Op::Memory { .. })
        && !is_pointer(*load)
        && i64::from(ty.bits()) == 8 * size
        && (0..=i32::MAX.into()).contains(&first)
        && (0..).zip(&offsets).all(|(byte, &offset)| offset == Some(first + byte * size))
        && function.is_dereferenceable(table, first + 256 * size);
    let array = is_array.then(|| exprs.offset(base, first));
    (entries.is_some() || is_array).then(|| exprs.entry(Table { entries, array }, ty, index))
}

fn without_base(exprs: &mut Exprs, address: Expr, zero: Expr) -> Expr {
    match (exprs[address].op, &exprs[address].args[..]) {
        (Op::Offset, &[inner, bytes]) => {
            let rest = without_base(exprs, inner, zero);
            exprs.binary(Binary::Add, rest, bytes)
        }
        _ => zero,
    }
}

/// The value that the terminator `end` tests. LLVM makes a switch dense by rotating that to the left,
/// which is seen through; the number is the places.
pub fn tested_by(end: Instruction) -> (Value, u32) {
    let rotation = end.operand(0).as_instruction().filter(|inst| {
        end.opcode() == Opcode::LLVMSwitch
            && inst.intrinsic() == Some("fshl")
            && inst.operand(0) == inst.operand(1)
    });
    let undone = rotation.and_then(|rotation| {
        let places = u32::try_from(rotation.operand(2).as_int()?).ok()?;
        Some((rotation.operand(0), places % rotation.ty().describe().bits()))
    });
    undone.unwrap_or((end.operand(0), 0))
}

/// The condition under which `end` goes to one of `targets`, where `tested` is for [`tested_by`].
pub fn goes_to(exprs: &mut Exprs, end: Instruction, tested: Expr, targets: &[BasicBlock]) -> Expr {
    let mut successors = end.block().successors().map(|next| targets.contains(&next));
    let is_first = successors.next() == Some(true);
    if end.opcode() == Opcode::LLVMBr {
        return if is_first { tested } else { exprs.not(tested) };
    }
    // The first successor of a switch is its default, from which the other cases are exceptions.
    let cases = end.case_values().into_iter().zip(successors).filter(|case| case.1 != is_first);
    let (bits, places) = (exprs[tested].ty.bits(), tested_by(end).1);
    let rotated_back = |value: i64| {
        let value = u128::from(value as u64 & u64::MAX >> (64 - bits));
        (value >> places | value << (bits - places)) as i64
    };
    let values = cases.filter_map(|(value, _)| value.as_int()).map(rotated_back).collect();
    let is_exception = exprs.one_of(tested, values);
    if is_first { exprs.not(is_exception) } else { is_exception }
}
