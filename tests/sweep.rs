//! The plugin runs back ends on code that it makes up. None of them may abort, hang or print,
//! whatever the subtarget and whatever the types.

mod common;

use common::campaign::{fuzz, in_parallel};
use common::cases::Case;
use common::runnable::{rule_functions, runnable, runnable_draw};
use common::template::Random;
use common::{definitions, opt, pipe, tool, under};
use std::sync::LazyLock;

/// A triple, a CPU and features.
const SUBTARGETS: &[&str] = &[
    "x86_64-linux-gnu x86-64",
    "x86_64-linux-gnu x86-64 -sse,-sse2",
    "x86_64-linux-gnu sandybridge",
    "x86_64-linux-gnu bdver2",
    "x86_64-linux-gnu knl",
    "x86_64-linux-gnu sapphirerapids",
    "amd64-unknown-freebsd znver4",
    "x86_64-pc-windows-msvc haswell",
    "x86_64-apple-macosx core2",
    "x86_64-linux-gnux32 nehalem",
    "i386-linux-gnu i486",
    "i686-linux-gnu pentium3",
    "i686-w64-mingw32 pentium4",
    "aarch64-linux-gnu generic",
    "aarch64-linux-gnu generic -neon,-fp-armv8",
    "aarch64-linux-gnu neoverse-v1",
    "aarch64-linux-gnu neoverse-v2 +sme",
    "aarch64_be-linux-gnu cortex-a55",
    "arm64-apple-macosx apple-m1",
    "arm64_32-apple-watchos apple-s4",
    "aarch64-pc-windows-msvc generic",
    "armv7-linux-gnueabihf cortex-a9 +neon",
    "armebv7-linux-gnueabihf cortex-a15",
    "armv8-linux-gnueabi cortex-a55",
    "thumbv6m-none-eabi cortex-m0",
    "thumbv8.1m.main-none-eabihf cortex-m55",
    "thumbv8.1m.main-none-eabi generic +mve",
    "powerpc-linux-gnu g4",
    "powerpc-linux-gnuspe e500",
    "powerpc64-linux-gnu pwr7",
    "powerpc64le-linux-gnu pwr10",
    "powerpc64-ibm-aix pwr8",
    "powerpc-ibm-aix pwr9",
    "s390x-linux-gnu z10",
    "s390x-linux-gnu z13",
    "s390x-linux-gnu z16",
    "riscv32-none-elf generic-rv32",
    "riscv32-none-elf generic-rv32 +m,+zve32x,+zvl128b",
    "riscv64-linux-gnu generic-rv64 +m,+d,+v",
    "riscv64-linux-gnu sifive-x280",
    "riscv64-linux-gnu generic-rv64 +m,+d,+v,+zvfhmin,+zvfbfmin,+zbb",
    "loongarch64-linux-gnu generic-la64 +f",
    "loongarch64-linux-gnu la464 +lsx,-lasx",
    "loongarch64-linux-gnu la464",
    "loongarch32-linux-gnu generic-la32",
    "wasm32-unknown-unknown mvp",
    "wasm32-wasi generic +simd128,+relaxed-simd",
    "wasm64-unknown-unknown generic +simd128",
];

/// Every type, whether or not the target has it.
const ANY_TYPE: &str = "$float = {half|bfloat|float|double}\n$fastmath ~ {|fast|nnan ninf}\n\
                        $N = {$fixed|$fixed|$scalable|vscale x 1|1|2|3|64}";

/// Seconds after which a run has hung.
const PATIENCE: &str = "120";

#[test]
fn no_subtarget_dies() {
    in_parallel(&Vec::from_iter(0..SUBTARGETS.len() as u64), |&seed| sweep(seed, 8));
}

#[test]
#[ignore = "the long form"]
fn fuzz_subtargets() {
    fuzz("functions swept", 150, 100, |seed| sweep(seed, 1));
}

/// Takes one in `every` of the functions for one seed. Successive seeds go round the subtargets.
fn sweep(seed: u64, every: usize) {
    let mut words = SUBTARGETS[seed as usize % SUBTARGETS.len()].split(' ');
    let [triple, cpu, features] = [(); 3].map(|()| words.next().unwrap_or(""));
    let mut random = Random(seed);
    let mut module = |functions: Vec<String>| {
        let mut text = format!("target triple = \"{triple}\"\n");
        for (number, function) in
            functions.iter().enumerate().skip(random.below(every)).step_by(every)
        {
            let group = random.pick(&["#0 {", "#1 {"]);
            text +=
                &function.replacen("@f(", &format!("@f{number}("), 1).replacen("#0 {", group, 1);
        }
        let target =
            format!("nounwind \"target-cpu\"=\"{cpu}\" \"target-features\"=\"{features}\"");
        text + &format!("attributes #0 = {{ {target} }}\nattributes #1 = {{ optsize {target} }}\n")
    };
    let rules =
        |settings: &str| rule_functions(&mut Random(seed), settings).into_iter().map(|it| it.1);

    // Probes, of the variants that the search picks and of stand-ins.
    let probed = module(rules(ANY_TYPE).chain(stand_ins(seed)).map(padded).collect());
    let [stock, ours] = ["require<target-ir>", "polarity<level=2>"].map(|passes| {
        let record = tempfile::NamedTempFile::new().unwrap();
        let mut run = under(&["timeout", PATIENCE], &opt(passes));
        pipe(run.stderr(record.reopen().unwrap()), &probed);
        std::fs::read_to_string(record).unwrap()
    });
    assert_eq!(ours, stock, "seed {seed}, {triple}: a probe printed");

    // The host's own code generator, on any variant.
    // MVE's own aborts on `double`, which probes avoid.
    let floats = if features == "+mve" { "float" } else { "{float|double}" };
    let source = module(rules(&format!("$N = $fixed\n$float = {floats}")).collect());
    let forced = pipe(&mut opt(&format!("polarity<force={}>", seed % 7)), &source);
    pipe(under(&["timeout", PATIENCE], &tool("llc")).args(["-O2", "-filetype=null"]), &forced);

    // The early pass, priced and forced.
    let loops = module(Vec::from_iter(SCALAR_LOOPS.iter().cycle().take(3 * every.max(2)).cloned()));
    for passes in ["polarity-loops".into(), format!("polarity-loops<force={}>", seed % 4)] {
        let vectorised = pipe(&mut under(&["timeout", PATIENCE], &opt(&passes)), &loops);
        pipe(
            under(&["timeout", PATIENCE], &tool("llc")).args(["-O2", "-filetype=null"]),
            &vectorised,
        );
    }
}

/// A loop for each use of a mask, as functions that are all called `@f`, without their metadata.
static SCALAR_LOOPS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let flags = "--target=x86_64-linux-gnu -O1 -S -emit-llvm -xc - -o -".split(' ');
    let module = pipe(tool("clang").args(flags), include_str!("../lit/loops/taken.c"));
    let portable = |function: &String| {
        let (header, body) = function.split_once('\n').unwrap();
        let (result, rest) = header.split_once('@').unwrap();
        let parameters = &rest[rest.find('(').unwrap()..=rest.rfind(')').unwrap()];
        let lines = body.lines().flat_map(|line| [line.split(", !").next().unwrap(), "\n"]);
        format!("{result}@f{parameters} #0 {{\n{}", String::from_iter(lines))
    };
    definitions(&module).iter().map(portable).collect()
});

fn stand_ins(seed: u64) -> Vec<String> {
    let mut random = Random(seed);
    let function = |case: &Case| {
        let mut draw = runnable_draw(random.number());
        draw.define(ANY_TYPE);
        draw.define(case.shared);
        let template = draw.define(case.template);
        let body = draw.expand(&template);
        runnable(&mut draw, &body)
    };
    Case::all_in(include_str!("stand-ins.ll.in")).iter().cycle().take(48).map(function).collect()
}

/// Every other function gets enough other work to be priced by slices.
fn padded(function: String) -> String {
    let work = "  store volatile i32 %n, ptr %out\n".repeat(function.len() % 2 * 40);
    function.replacen("  ret ", &format!("{work}  ret "), 1)
}
