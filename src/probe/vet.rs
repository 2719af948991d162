//! Decides what may be shown to a back end.
//!
//! The optimiser accepts IR that a code generator aborts on, and an abort cannot be caught without
//! harm to the host. So everything here is an allow-list. An instruction that is not on it gets a
//! stand-in; a type or a terminator that is not on it keeps the whole function from being probed.
//! Each finished probe is checked again, for what rules and stand-ins have put into it.

use super::{StandIns, bugs};
use crate::llvm::{Backend, Function, Host, Instruction, Opcode, Ty, TyKind, Value, ValueKind};
use crate::region::{Lanes, Type};
use std::collections::HashSet;

/// The back ends that lower any ordinary IR. Those for GPUs and the like reject much of it.
const ARCHITECTURES: &[&str] = &[
    "x86_64",
    "i386",
    "aarch64",
    "arm",
    "thumb",
    "powerpc",
    "s390x",
    "riscv",
    "wasm",
    "loongarch",
];

/// Intrinsics that every target can expand, by the first words of their names.
const INTRINSICS: &[&str] = &[
    "smin",
    "smax",
    "umin",
    "umax",
    "abs",
    "scmp",
    "ucmp",
    "ctpop",
    "ctlz",
    "cttz",
    "bswap",
    "bitreverse",
    "fshl",
    "fshr",
    "sadd",
    "uadd",
    "ssub",
    "usub",
    "smul.with",
    "umul.with",
    "fabs",
    "copysign",
    "fma",
    "fmuladd",
    "sqrt",
    "floor",
    "ceil",
    "trunc",
    "rint",
    "round",
    "minnum",
    "maxnum",
    "vector.reduce",
    "masked.load",
    "masked.store",
    "masked.gather",
    "masked.scatter",
    "memcpy",
    "memmove",
    "memset",
    "lifetime",
    "assume",
    "trap",
];

/// Intrinsics that are only selected well on scalable vectors.
const SCALABLE_INTRINSICS: &[&str] = &["stepvector", "vp.load", "vp.store", "vp.merge"];

/// Intrinsics that give a length of scalable vectors. They need a target that has such vectors.
const LENGTH_INTRINSICS: &[&str] = &["vscale", "experimental.get.vector.length"];

/// Longer vectors of `i1` are not masks: on POWER they stand for matrix accumulators.
const LONGEST_MASK: u32 = 128;

/// Families of SIMD intrinsics, and the feature with which they can be selected.
const SIMD: &[(&str, &str)] = &[
    ("x86.sse.", "sse"),
    ("x86.sse2.", "sse2"),
    ("x86.ssse3.", "ssse3"),
    ("x86.sse41.", "sse4.1"),
    ("x86.avx.", "avx"),
    ("x86.avx2.p", "avx2"),
];

/// The NEON intrinsics that need no further feature, on integer lanes of up to 32 bits.
const NEON: &[&str] = &[
    "tbl", "tbx", "ld", "st", "addp", "umax", "umin", "smax", "smin", "uadd", "sadd", "uabd",
    "sabd", "umull", "smull", "uhadd", "urhadd", "uqadd", "uqsub", "sqadd", "sqsub", "uqxtn",
    "sqxt", "ushl", "sshl",
];

pub fn check_architecture(function: Function) -> Result<(), String> {
    let (triple, architecture) = (function.triple(), function.architecture());
    match &*triple {
        "" => Err("the module has no target triple".into()),
        _ if ARCHITECTURES.iter().any(|name| architecture.starts_with(name)) => Ok(()),
        _ => Err(format!("the back end for {triple} cannot be probed safely")),
    }
}

fn refusal(what: &str) -> String {
    format!("the back end cannot safely be shown {what} in this function")
}

pub struct Vet<'a> {
    host: &'a Host,
    backend: &'a Backend,
    /// Those already allowed.
    types: HashSet<Ty<'a>>,
}

impl<'a> Vet<'a> {
    pub fn new(host: &'a Host, backend: &'a Backend) -> Self {
        Self { host, backend, types: HashSet::new() }
    }

    pub fn stand_ins<'ir: 'a>(mut self, function: Function<'ir>) -> Result<StandIns<'ir>, String> {
        let mut stand_ins = StandIns::new();
        for inst in function.instructions() {
            if !self.allows_operands(inst) {
                return Err(refusal("a type or a constant"));
            }
            if !self.can_copy(inst) {
                if inst.is_terminator() || inst.is_pad() || inst.opcode() == Opcode::LLVMPHI {
                    return Err(refusal("the control flow"));
                }
                stand_ins.insert(inst);
            }
        }
        Ok(stand_ins)
    }

    pub fn check_probe(mut self, probe: Function<'a>) -> Result<(), String> {
        let results = probe.instructions().filter(|inst| inst.opcode() == Opcode::LLVMRet);
        let mut passed = probe.parameters().chain(results.flat_map(|inst| inst.operands()));
        if !passed.all(|value| {
            self.allows_value(value) && !bugs::aborts_on(value.ty().describe(), true, self.backend)
        }) {
            return Err(refusal("a parameter"));
        }
        match probe.instructions().all(|inst| self.allows_operands(inst) && self.can_copy(inst)) {
            true => Ok(()),
            false => Err(refusal("an operation")),
        }
    }

    fn allows_operands(&mut self, inst: Instruction<'a>) -> bool {
        inst.operands().chain([*inst]).all(|value| self.allows_value(value))
    }

    fn allows_value(&mut self, value: Value<'a>) -> bool {
        use ValueKind::*;
        self.allows_type(value.ty())
            && match value.kind() {
                LLVMConstantExprValueKind
                | LLVMConstantVectorValueKind
                | LLVMConstantArrayValueKind
                | LLVMConstantStructValueKind => {
                    value.operands().all(|part| self.allows_value(part))
                }
                LLVMBlockAddressValueKind | LLVMConstantPtrAuthValueKind => false,
                LLVMInstructionValueKind => !value.is_constant(),
                _ => true,
            }
    }

    fn allows_type(&mut self, ty: Ty<'a>) -> bool {
        if self.types.contains(&ty) {
            return true;
        }
        let allowed = match ty.kind() {
            TyKind::Void | TyKind::Marker | TyKind::Float | TyKind::Double => true,
            TyKind::Int(bits) => bits <= 512,
            TyKind::OtherFloat => self.host.is_legal(ty),
            TyKind::Pointer { address_space } => address_space == 0,
            TyKind::Aggregate(parts) => parts.into_iter().all(|part| self.allows_type(part)),
            TyKind::Vector { lanes, scalable, element } => {
                let bits = element.describe().bits();
                self.allows_type(element)
                    && !bugs::aborts_on(ty.describe(), false, self.backend)
                    && matches!(bits, 0 | 1 | 8 | 16 | 32 | 64)
                    && lanes <= if bits == 1 { LONGEST_MASK } else { 512 }
                    && (!scalable || self.allows_scalable(ty, lanes))
            }
            TyKind::Exotic => false,
        };
        allowed && self.types.insert(ty)
    }

    /// A scalable vector cannot be taken apart, so the target must have registers for its lanes.
    fn allows_scalable(&self, ty: Ty, lanes: u32) -> bool {
        let shape = ty.describe();
        let register = shape.with_lanes(Lanes::Scalable(128 / shape.bits().max(8)));
        self.host.is_legal(ty)
            || lanes > 1
                && lanes.is_power_of_two()
                && shape.bits() > 0
                && self.host.has_register(register)
    }

    fn can_copy(&self, inst: Instruction) -> bool {
        use Opcode::*;
        let types = || inst.operands().chain([*inst]).map(|value| value.ty().describe());
        let is_scalable = types().any(|ty| matches!(ty.lanes, Lanes::Scalable(_)));
        if inst.is_atomic() || is_scalable && self.host.cost(inst).is_none() {
            return false;
        }
        match inst.opcode() {
            LLVMCall | LLVMInvoke if !inst.is_plain_call() => false,
            LLVMCall | LLVMInvoke => match inst.intrinsic() {
                Some(name) => inst.opcode() == LLVMCall && self.can_select(inst, name, is_scalable),
                None => inst
                    .callee()
                    .is_some_and(|callee| callee.kind() != ValueKind::LLVMInlineAsmValueKind),
            },
            // Some targets have no library routine for these on wide integers.
            LLVMFPToUI | LLVMFPToSI | LLVMUIToFP | LLVMSIToFP | LLVMUDiv | LLVMSDiv | LLVMURem
            | LLVMSRem => types().all(|ty| ty.bits() <= 64),
            // Some back ends hang on a `half` or `bfloat` compare that they cannot do natively.
            LLVMFCmp => types().all(|ty| ty.bits() > 0 || !ty.is_vector()),
            LLVMSelect => !bugs::aborts_on_select(inst.ty().describe(), self.backend),
            LLVMRet | LLVMBr | LLVMSwitch | LLVMUnreachable | LLVMResume | LLVMLandingPad
            | LLVMAdd | LLVMSub | LLVMMul | LLVMShl | LLVMLShr | LLVMAShr | LLVMAnd | LLVMOr
            | LLVMXor | LLVMFNeg | LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv | LLVMAlloca
            | LLVMLoad | LLVMStore | LLVMGetElementPtr | LLVMTrunc | LLVMZExt | LLVMSExt
            | LLVMFPTrunc | LLVMFPExt | LLVMPtrToInt | LLVMIntToPtr | LLVMBitCast | LLVMICmp
            | LLVMPHI | LLVMFreeze | LLVMExtractElement | LLVMInsertElement | LLVMShuffleVector
            | LLVMExtractValue | LLVMInsertValue => true,
            _ => false,
        }
    }

    fn can_select(&self, inst: Instruction, name: &str, is_scalable: bool) -> bool {
        let is_among = |families: &[&str]| {
            let mut rests = families.iter().filter_map(|family| name.strip_prefix(family));
            rests.any(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let ty = inst.ty().describe();
        if is_among(INTRINSICS)
            || name == "experimental.vector.compress" && !is_scalable && self.host.has_compress(ty)
            || name == "experimental.cttz.elts" && is_plain_mask(inst.operand(0).ty().describe())
            || is_scalable && is_among(SCALABLE_INTRINSICS)
            || is_among(LENGTH_INTRINSICS) && self.host.has_scalable_vectors()
        {
            return true;
        }
        let types = inst.operands().chain([*inst]).map(Value::ty);
        let vectors: Vec<Ty> =
            types.flat_map(fields).filter(|ty| ty.describe().is_vector()).collect();
        let has_feature = match name.strip_prefix("aarch64.neon.") {
            Some(rest) => {
                NEON.iter().any(|prefix| rest.starts_with(prefix))
                    && self.host.function().architecture().starts_with("aarch64")
                    && self.backend.has_feature("neon")
                    && vectors.iter().all(|ty| ty.describe().is_int() && ty.describe().bits() <= 32)
            }
            None => SIMD.iter().any(|&(prefix, feature)| {
                name.starts_with(prefix) && self.backend.has_feature(feature)
            }),
        };
        let fits =
            |value: Value| value.ty().describe().bits() <= 32 || self.host.is_legal(value.ty());
        has_feature
            && !vectors.is_empty()
            && vectors.iter().all(|&ty| self.host.is_legal(ty))
            && inst.operands().chain([*inst]).all(fits)
    }
}

/// Whether `ty` is a mask whose lanes back ends need not pad, and can number in a byte.
fn is_plain_mask(ty: Type) -> bool {
    ty.is_mask() && matches!(ty.fixed_lanes(), Some(2 | 4 | 8 | 16 | 32 | 64))
}

fn fields(ty: Ty) -> Vec<Ty> {
    match ty.kind() {
        TyKind::Aggregate(parts) => parts,
        _ => vec![ty],
    }
}
