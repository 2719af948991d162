//! The known bugs of LLVM's back ends, and how each is avoided.
//!
//! Wrong machine code is often shorter than the right code, so a search for the cheapest code finds
//! these bugs. This is the only place where a target's name affects what is emitted.

use crate::llvm::{Backend, Builder, Function, Host, Instruction, Opcode};
use crate::region::{Binary, Cast, Element, Id, Lanes, Op, Region, Type};

/// The bugs that one target has in some supported LLVM.
#[derive(Clone, Copy, Default)]
pub struct Bugs {
    /// See [`has_compares_with_one_bound`].
    merges_float_compares: bool,
    /// See [`may_scan_an_empty_mask`].
    overruns_empty_masks: bool,
    /// See [`narrows_three_words`].
    drops_a_third_byte: bool,
    /// See [`halves_a_sum`].
    averages_without_wrapping: bool,
    /// Whether the function has what that bug would take for an average.
    has_an_average: bool,
    /// See [`changes_a_bitmask`].
    reverses_bitmasks: bool,
    /// See [`may_flush_anew`].
    flushes_denormals: bool,
    /// See [`is_long_bitmask`].
    longest_bitmask: Option<u32>,
}

impl Bugs {
    pub fn of(host: &Host) -> Self {
        let function = host.function();
        let architecture = function.architecture();
        let averages_without_wrapping = architecture.starts_with("powerpc");
        let doubles = Type { element: Element::Double, lanes: Lanes::Fixed(2) };
        Self {
            merges_float_compares: !architecture.starts_with("x86") && architecture != "i386",
            overruns_empty_masks: architecture.starts_with("aarch64"),
            drops_a_third_byte: architecture.starts_with("aarch64"),
            averages_without_wrapping,
            has_an_average: averages_without_wrapping && function.instructions().any(halves_a_sum),
            reverses_bitmasks: architecture == "aarch64_be",
            flushes_denormals: !host.has_exact_vector_floats()
                || ["arm", "thumb"].iter().any(|name| architecture.starts_with(name))
                || architecture.starts_with("powerpc") && !host.has_register(doubles),
            longest_bitmask: Self::longest_bitmask(function),
        }
    }

    /// The most lanes that one `bitcast` may turn into bits.
    pub fn longest_bitmask(function: Function) -> Option<u32> {
        function.architecture().starts_with("wasm").then_some(16)
    }

    /// Whether a bug would make `region` compute something else than `from`, the form that it had.
    pub fn would_strike(&self, from: &Region, region: &Region) -> bool {
        self.reverses_bitmasks && changes_a_bitmask(from, region)
            || self.drops_a_third_byte && narrows_three_words(region)
            || self.flushes_denormals && may_flush_anew(from, region)
            || region.live().any(|id| {
                is_float_min_max(region, id)
                    || self.merges_float_compares && has_compares_with_one_bound(region, id)
                    || self.averages_without_wrapping && is_new_halved_sum(region, id)
                    || self.has_an_average && is_vector_sum(region, id)
                    || self.overruns_empty_masks && may_scan_an_empty_mask(region, id)
                    || self.longest_bitmask.is_some_and(|lanes| is_long_bitmask(region, id, lanes))
            })
    }
}

/// llvm#93414, llvm#137998: `select (fcmp a, b), a, b` is lowered to a min or max that does not keep
/// the sign of a zero. The match treats both zeros alike and looks through casts and negation, so
/// any constant counts as an operand, and so does any value that is computed from one alone.
fn is_float_min_max(region: &Region, id: Id) -> bool {
    let (Op::Select { .. }, &[condition, x, y]) = (&region[id].op, &region[id].args[..]) else {
        return false;
    };
    let compare = without_not(region, condition);
    let is_compared = |value: Id| {
        let operands = &region[compare].args;
        operands.contains(&value)
            || matches!(region[value].args[..], [only] if operands.contains(&only))
            || operands.iter().any(|&operand| region[operand].args == [value])
    };
    matches!(region[compare].op, Op::FCmp { .. })
        && [id, condition, compare].iter().any(|&part| region[part].changed)
        && (is_compared(x) || is_compared(y))
        && [x, y].into_iter().all(|arm| is_compared(arm) || region.is_any_constant(arm))
}

/// llvm#223089: `a < c || b < c` becomes `minnum(a, b) < c`, which is wrong for a signalling NaN.
/// The back end first reassociates, so the whole tree of `and`s and `or`s is searched.
fn has_compares_with_one_bound(region: &Region, root: Id) -> bool {
    let is_logic = |id: Id| {
        region[id].ty.is_mask()
            && (matches!(region[id].op, Op::Not | Op::Select { .. })
                || matches!(region[id].op.binary(), Some(Binary::And | Binary::Or)))
    };
    let mut tree = vec![root];
    let mut next = 0;
    while let Some(&id) = tree.get(next) {
        next += 1;
        for &arg in region[id].args.iter().filter(|_| is_logic(id)) {
            if !tree.contains(&arg) {
                tree.push(arg);
            }
        }
    }
    // Each ordering as its lesser and its greater operand.
    let ordering = |&id: &Id| match (&region[id].op, &region[id].args[..]) {
        (&Op::FCmp { outcomes, .. }, &[a, b]) if outcomes & 0b110 == 0b100 => Some([a, b]),
        (&Op::FCmp { outcomes, .. }, &[a, b]) if outcomes & 0b110 == 0b010 => Some([b, a]),
        _ => None,
    };
    let orderings: Vec<[Id; 2]> = tree.iter().filter_map(ordering).collect();
    let share_a_side = |one: &[Id; 2], other: &[Id; 2]| one[0] == other[0] || one[1] == other[1];
    tree.iter().any(|&id| region[id].changed)
        && (orderings.iter().enumerate())
            .any(|(index, one)| orderings[..index].iter().any(|other| share_a_side(one, other)))
}

/// Before LLVM 22, big-endian AArch64 puts the first lane of `bitcast <N x i1>` in the lowest bit.
/// LLVM 22 has the right order, but gets bytes of some `bitcast <64 x i1> to <8 x i8>` wrong.
/// There is no report of either.
/// None is removed either, or one bitmask of a program could come to disagree with another.
fn changes_a_bitmask(from: &Region, to: &Region) -> bool {
    let bitmasks =
        |region: &Region| Vec::from_iter(region.live().filter(|&id| region.is_bitmask(id)));
    let after = bitmasks(to);
    after != bitmasks(from) || after.iter().any(|&id| to[id].changed)
}

/// portable-simd#357: NEON on 32-bit Arm, MVE, and Altivec without VSX take denormals for zero, which
/// their scalar units do not. TargetTransformInfo admits that only for NEON, and not on Darwin.
/// Part of a register may go to either unit, depending on what uses it.
fn may_flush_anew(from: &Region, to: &Region) -> bool {
    let float_lanes = |region: &Region| {
        let types = region.live().map(|id| region[id].ty).filter(|ty| ty.element == Element::Float);
        Vec::from_iter(types.filter_map(Type::fixed_lanes))
    };
    float_lanes(to).iter().any(|lanes| lanes % 4 != 0 || float_lanes(from).is_empty())
}

/// llvm#178644: with SVE, `cttz.elts` of a fixed mask with no lane set counts the whole register.
fn may_scan_an_empty_mask(region: &Region, id: Id) -> bool {
    let node = &region[id];
    let is_false = |flag: Id| region.constant(flag).is_some_and(|it| it.as_splat() == Some(0));
    node.op == Op::FirstLane && node.changed && is_false(node.args[1])
}

/// llvm#190306, llvm#190358: WebAssembly crashes on some bitmasks of 32 or 64 lanes, and joins the
/// parts of others wrongly. A change to the compare can expose that, so a bitmask that was there
/// already counts too.
fn is_long_bitmask(region: &Region, id: Id, longest: u32) -> bool {
    let is_long = |mask: Type| mask.is_mask() && mask.fixed_lanes() > Some(longest);
    region[id].op == Op::Cast(Cast::Bit) && is_long(region[region[id].args[0]].ty)
}

/// llvm#202039: AArch64 stores `trunc <3 x i64> to <3 x i8>` wrongly. It makes such truncations of
/// masks itself, so any region with both sizes of vector is left alone.
fn narrows_three_words(region: &Region) -> bool {
    let has = |bits| {
        region
            .live()
            .any(|id| region[id].ty.fixed_lanes() == Some(3) && region[id].ty.bits() == bits)
    };
    has(64) && has(8)
}

/// llvm#174718: POWER takes `(a + b + 1) >> 1` for an average, which does not wrap. A rule can bring
/// in the `+ 1` from far above the shift, so in a function with such a shift no sum is touched.
fn halves_a_sum(inst: Instruction) -> bool {
    let is_sum = |sum: Instruction| matches!(sum.opcode(), Opcode::LLVMAdd | Opcode::LLVMSub);
    matches!(inst.opcode(), Opcode::LLVMLShr | Opcode::LLVMAShr)
        && inst.ty().describe().is_vector()
        && inst.operand(1).as_constant().is_some_and(|by| by.all(|places| places == 1))
        && inst.operand(0).as_instruction().is_some_and(is_sum)
}

fn is_new_halved_sum(region: &Region, id: Id) -> bool {
    let node = &region[id];
    node.changed
        && matches!(node.op.binary(), Some(Binary::LShr | Binary::AShr))
        && region.constant(node.args[1]).is_some_and(|by| by.all(|places| places == 1))
        && is_vector_sum(region, node.args[0])
}

fn is_vector_sum(region: &Region, id: Id) -> bool {
    region[id].ty.is_vector() && matches!(region[id].op.binary(), Some(Binary::Add | Binary::Sub))
}

fn without_not(region: &Region, id: Id) -> Id {
    if region[id].op == Op::Not { region[id].args[0] } else { id }
}

/// With AVX but not AVX2, LLVM 22 never finishes combining some shuffles of a volatile load, and
/// probes get their inputs from such loads. There is no report. A `freeze` keeps the two apart.
pub fn separate_loads_from_shuffles(probe: Function) {
    let builder = Builder::new(probe);
    for shuffle in probe.instructions().filter(|inst| inst.opcode() == Opcode::LLVMShuffleVector) {
        for (index, operand) in shuffle.operands().enumerate() {
            if operand.as_instruction().is_some_and(Instruction::is_volatile) {
                builder.insert_before(shuffle);
                shuffle.set_operand(index, builder.freeze(operand));
            }
        }
    }
}

/// Why a subtarget cannot be probed at all, if it cannot.
pub fn obstacle(function: Function, backend: &Backend) -> Option<&'static str> {
    // LoongArch writes a warning straight to standard error whenever it sets up another ABI.
    let triple = function.triple();
    let is_lp64d = triple.starts_with("loongarch64")
        && !triple.ends_with("sf")
        && !triple.ends_with("f32")
        && backend.has_feature("d")
        && function.module_flag("target-abi").is_none_or(|abi| abi == "lp64d");
    if triple.starts_with("loongarch") && !is_lp64d {
        return Some("the back end cannot be probed quietly with this ABI");
    }
    // RISC-V's manual in LLVM says that VLEN=32 is not supported, and LLVM 19 crashes on it.
    (backend.has_feature("zve32x") && !backend.has_feature("zvl64b"))
        .then_some("the back end does not support 32-bit vector registers")
}

/// MVE has registers for masks and for vectors of `double`, but it aborts on passing some masks and,
/// without an FPU, on selecting between such vectors. There is no report of either.
pub fn aborts_on(ty: Type, is_passed: bool, backend: &Backend) -> bool {
    ty.is_vector()
        && (ty.is_mask() && is_passed || ty.element == Element::Double)
        && backend.has_feature("mve")
}

/// Without an FPU it also aborts on some selects between 64-bit integer lanes, again with no report.
pub fn aborts_on_select(ty: Type, backend: &Backend) -> bool {
    ty.is_vector()
        && ty.bits() == 64
        && backend.has_feature("mve")
        && !backend.has_feature("mve.fp")
}
