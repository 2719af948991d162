//! Decides what may be shown to a back end.
//!
//! The optimiser accepts IR that a code generator aborts on, and an abort cannot be caught without
//! harm to the host. So everything here is an allow-list. An instruction that is not on it gets a
//! stand-in; a type or a terminator that is not on it keeps the whole function from being probed.
//! Each finished probe is checked again, for what rules and stand-ins have put into it.

use super::builder::Builder;
use super::ir::{Function, Instruction, Opcode, Shape, Ty, Value};
use super::{Backend, Host, bugs};
use crate::region::Lanes;
use llvm_sys::LLVMValueKind;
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

/// Intrinsics that every target can expand, by the start of their names.
const INTRINSICS: &[&str] = &[
    "smin.",
    "smax.",
    "umin.",
    "umax.",
    "abs.",
    "scmp.",
    "ucmp.",
    "ctpop.",
    "ctlz.",
    "cttz.",
    "bswap.",
    "bitreverse.",
    "fshl.",
    "fshr.",
    "sadd.",
    "uadd.",
    "ssub.",
    "usub.",
    "smul.with.",
    "umul.with.",
    "fabs.",
    "copysign.",
    "fma.",
    "fmuladd.",
    "sqrt.",
    "floor.",
    "ceil.",
    "trunc.",
    "rint.",
    "round.",
    "minnum.",
    "maxnum.",
    "vector.reduce.",
    "masked.load.",
    "masked.store.",
    "masked.gather.",
    "masked.scatter.",
    "memcpy.p0.",
    "memmove.p0.",
    "memset.p0.",
    "lifetime.",
    "assume",
    "trap",
];

/// Intrinsics that are only selected well on scalable vectors.
const SCALABLE_INTRINSICS: &[&str] = &["stepvector.", "vp.load.", "vp.store.", "vp.merge."];

/// Intrinsics that give a length of scalable vectors. They need a target that has such vectors.
const LENGTH_INTRINSICS: &[&str] = &["vscale.", "experimental.get.vector.length."];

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

pub fn vet_target(function: Function) -> Result<(), String> {
    let (triple, architecture) = (function.triple(), function.architecture());
    match &*triple {
        "" => Err("the module has no target triple".into()),
        _ if ARCHITECTURES.iter().any(|name| architecture.starts_with(name)) => Ok(()),
        _ => Err(format!("the back end for {triple} cannot be probed safely")),
    }
}

/// A function that can be probed.
pub struct Vetted {
    pub(super) function: Function,
    stand_ins: HashSet<Instruction>,
}

impl Vetted {
    pub fn new(function: Function, vet: &mut Vet) -> Result<Self, String> {
        if let Some(obstacle) = bugs::obstacle(function, vet.backend) {
            return Err(obstacle.into());
        }
        let mut stand_ins = HashSet::new();
        for at in function.instructions() {
            if !vet.allows_operands(at) {
                return Err(refusal("a type or a constant"));
            }
            if !vet.can_copy(at) {
                if at.next().is_none() || at.is_pad() || at.opcode() == Opcode::LLVMPHI {
                    return Err(refusal("the control flow"));
                }
                stand_ins.insert(at);
            }
        }
        Ok(Self { function, stand_ins })
    }

    pub fn is_copyable(&self, at: Instruction) -> bool {
        !self.stand_ins.contains(&at)
    }
}

fn refusal(what: &str) -> String {
    format!("the back end cannot safely be shown {what} in this function")
}

pub struct Vet<'a> {
    host: &'a Host,
    backend: &'a Backend,
    /// Those already allowed.
    types: HashSet<Ty>,
}

impl<'a> Vet<'a> {
    pub fn new(host: &'a Host, backend: &'a Backend) -> Self {
        Self { host, backend, types: HashSet::new() }
    }

    /// Checks a finished probe.
    pub(super) fn admit(&mut self, probe: Function) -> Result<(), String> {
        let results = probe.instructions().filter(|at| at.opcode() == Opcode::LLVMRet);
        let mut passed = probe.parameters().chain(results.flat_map(|at| at.operands()));
        if !passed.all(|value| {
            self.allows_value(value) && !bugs::aborts_on(value.ty().describe(), true, self.backend)
        }) {
            return Err(refusal("a parameter"));
        }
        match probe.instructions().all(|at| self.allows_operands(at) && self.can_copy(at)) {
            true => Ok(()),
            false => Err(refusal("an operation")),
        }
    }

    fn allows_operands(&mut self, at: Instruction) -> bool {
        at.operands().chain([*at]).all(|value| self.allows_value(value))
    }

    fn allows_value(&mut self, value: Value) -> bool {
        use LLVMValueKind::*;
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

    fn allows_type(&mut self, ty: Ty) -> bool {
        if self.types.contains(&ty) {
            return true;
        }
        let allowed = match ty.shape() {
            Shape::Void | Shape::Marker | Shape::Float | Shape::Double => true,
            Shape::Int(bits) => bits <= 512,
            Shape::OtherFloat => self.host.is_legal(ty),
            Shape::Pointer { address_space } => address_space == 0,
            Shape::Aggregate(parts) => parts.into_iter().all(|part| self.allows_type(part)),
            Shape::Vector { lanes, scalable, element } => {
                let bits = element.describe().bits();
                self.allows_type(element)
                    && !bugs::aborts_on(ty.describe(), false, self.backend)
                    && matches!(bits, 0 | 1 | 8 | 16 | 32 | 64)
                    && lanes <= if bits == 1 { LONGEST_MASK } else { 512 }
                    && (!scalable || self.allows_scalable(ty, lanes))
            }
            Shape::Exotic => false,
        };
        allowed && self.types.insert(ty)
    }

    /// A scalable vector cannot be taken apart, so the target must have registers for its lanes.
    fn allows_scalable(&self, ty: Ty, lanes: u32) -> bool {
        let shape = ty.describe();
        let has_register = || {
            let full = shape.with_lanes(Lanes::Scalable(128 / shape.bits().max(8)));
            self.host.is_legal(Builder::new(self.host.function()).ty(full))
        };
        self.host.is_legal(ty)
            || lanes > 1 && lanes.is_power_of_two() && shape.bits() > 0 && has_register()
    }

    fn can_copy(&self, at: Instruction) -> bool {
        use Opcode::*;
        let types = || at.operands().chain([*at]).map(|value| value.ty().describe());
        let is_scalable = types().any(|ty| matches!(ty.lanes, Lanes::Scalable(_)));
        if at.is_atomic() || is_scalable && self.host.cost(at).is_none() {
            return false;
        }
        match at.opcode() {
            LLVMCall | LLVMInvoke if !at.is_plain_call() => false,
            LLVMCall | LLVMInvoke => match at.intrinsic() {
                Some(name) => at.opcode() == LLVMCall && self.can_select(at, &name, is_scalable),
                None => at
                    .callee()
                    .is_some_and(|callee| callee.kind() != LLVMValueKind::LLVMInlineAsmValueKind),
            },
            // Some targets have no library routine for these on wide integers.
            LLVMFPToUI | LLVMFPToSI | LLVMUIToFP | LLVMSIToFP | LLVMUDiv | LLVMSDiv | LLVMURem
            | LLVMSRem => types().all(|ty| ty.bits() <= 64),
            // Some back ends hang on a `half` or `bfloat` compare that they cannot do natively.
            LLVMFCmp => types().all(|ty| ty.bits() > 0 || !ty.is_vector()),
            LLVMRet | LLVMBr | LLVMSwitch | LLVMUnreachable | LLVMResume | LLVMLandingPad
            | LLVMAdd | LLVMSub | LLVMMul | LLVMShl | LLVMLShr | LLVMAShr | LLVMAnd | LLVMOr
            | LLVMXor | LLVMFNeg | LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv | LLVMAlloca
            | LLVMLoad | LLVMStore | LLVMGetElementPtr | LLVMTrunc | LLVMZExt | LLVMSExt
            | LLVMFPTrunc | LLVMFPExt | LLVMPtrToInt | LLVMIntToPtr | LLVMBitCast | LLVMICmp
            | LLVMPHI | LLVMSelect | LLVMFreeze | LLVMExtractElement | LLVMInsertElement
            | LLVMShuffleVector | LLVMExtractValue | LLVMInsertValue => true,
            _ => false,
        }
    }

    fn can_select(&self, at: Instruction, name: &str, is_scalable: bool) -> bool {
        let starts_with =
            |name: &str, prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        if starts_with(name, INTRINSICS)
            || is_scalable && starts_with(name, SCALABLE_INTRINSICS)
            || starts_with(name, LENGTH_INTRINSICS) && self.host.has_scalable_vectors()
        {
            return true;
        }
        let types = at.operands().chain([*at]).map(Value::ty);
        let vectors: Vec<Ty> =
            types.flat_map(fields).filter(|ty| ty.describe().is_vector()).collect();
        let has_feature = match name.strip_prefix("aarch64.neon.") {
            Some(rest) => {
                starts_with(rest, NEON)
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
            && at.operands().chain([*at]).all(fits)
    }
}

fn fields(ty: Ty) -> Vec<Ty> {
    match ty.shape() {
        Shape::Aggregate(parts) => parts,
        _ => vec![ty],
    }
}
