"""What the plugin adds to the time and memory of a build."""

import re
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from statistics import median
from typing import NamedTuple

import libraries
from cache import cached
from libraries import Unit
from markdown import change, table
from process import Command, Failure, Usage, each
from selection import Selection
from toolchain import PAIR, WITH_PLUGIN, Cpu, Variant, options, plugin, tool, with_rust_flags

CPU = Cpu.AVX2
# A step is repeated until it has had both, since a short timing is a noisy one.
ROUNDS, STOCK_SECONDS = 3, 2.0
PLAIN_FILES = ["src/enc/backward_references_enc", "src/enc/frame_enc", "src/dec/vp8_dec"]
# In IR: a vector compare, minimum or maximum, or the `not` of a condition.
CANDIDATE = re.compile(r"[if]cmp [a-z ]+<|@llvm\.[su]m(in|ax)\.v|xor i1 \S+ true")


class Step(NamedTuple):
    """One compiler or linker run of a build."""

    name: str
    run: Callable[[Variant], Usage]


def compile_unit(unit: Unit, variant: Variant) -> Command:
    return unit.compile(variant, CPU).plus("-o", "/dev/null")


def clang_steps(units: list[Unit]) -> list[Step]:
    def run(unit: Unit, variant: Variant) -> Usage:
        return compile_unit(unit, variant).usage()

    return [Step(unit.source.name, partial(run, unit)) for unit in units]


def simd_heavy_units() -> list[Unit]:
    return [
        unit for library in libraries.C_LIBRARIES for unit in libraries.simd_heavy_units(library)
    ]


def plain_units() -> list[Unit]:
    units = libraries.webp_units(PLAIN_FILES)
    for unit in units:
        ir = cached(unit.compile(Variant.STOCK, CPU).plus("-S", "-emit-llvm"), ".ll")
        if found := CANDIDATE.search(ir.read_text()):
            raise Failure(f"{unit.source} should be scalar code, but its IR has `{found[0]}`")
    return units


def thin_lto_steps() -> list[Step]:
    """Links alone, since the plugin does nothing in ThinLTO's compile step."""

    def link(library: str, variant: Variant) -> Usage:
        bitcode = [
            cached(unit.compile(Variant.STOCK, CPU).plus("-fPIC", "-flto=thin"), ".o")
            for unit in libraries.simd_heavy_units(library)
        ]
        flags = ["-shared", "--lto-O3", "--lto-CGO3", "--thinlto-jobs=1", "-o", "/dev/null"]
        load = [f"--load-pass-plugin={plugin().path}"] if variant in WITH_PLUGIN else []
        return Command([tool("ld.lld"), *flags, *load, *bitcode], options(variant)).usage()

    return [Step(library, partial(link, library)) for library in libraries.C_LIBRARIES]


def cargo_steps() -> list[Step]:
    def rebuild(crate: str, variant: Variant) -> Usage:
        libraries.cargo_release("clean", crate, crate).output()
        build = libraries.cargo_release("rustc", crate, crate).plus("--jobs=1", "--")
        return with_rust_flags(build, variant, CPU).usage()

    crates = libraries.CRATES
    # Dependencies are built here, so that no timed run includes them.
    each(
        "compile, preparing crates",
        lambda c: libraries.cargo_release("build", c, c).output(),
        crates,
    )
    return [Step(crate, partial(rebuild, crate)) for crate in crates]


BUILDS: dict[str, Callable[[], list[Step]]] = {
    "clang, SIMD-heavy": lambda: clang_steps(simd_heavy_units()),
    "clang, scalar": lambda: clang_steps(plain_units()),
    "ThinLTO link": thin_lto_steps,
    "cargo": cargo_steps,
}


def best_usage(step: Step) -> dict[Variant, Usage]:
    rounds: list[dict[Variant, Usage]] = []
    while len(rounds) < ROUNDS or sum(r[Variant.STOCK].seconds for r in rounds) < STOCK_SECONDS:
        rounds.append({variant: step.run(variant) for variant in PAIR})
    return {variant: min(usages[variant] for usages in rounds) for variant in PAIR}


def timed_row(build: str) -> list[str]:
    steps = BUILDS[build]()
    usages = each(f"compile, {build}", best_usage, steps)
    stock, ours = (sum(usage[variant].seconds for usage in usages) for variant in PAIR)
    pairs = [(usage[Variant.DEFAULT], usage[Variant.STOCK]) for usage in usages]
    time = {step.name: a.seconds / b.seconds for step, (a, b) in zip(steps, pairs, strict=True)}
    worst = max(time, key=time.__getitem__)
    return [
        build,
        f"{stock:.2f} s",
        change(ours / stock),
        change(median(time.values())),
        f"{change(time[worst])} ({worst})",
        change(max(a.mebibytes / b.mebibytes for a, b in pairs)),
    ]


def executed_instructions(command: Command) -> int:
    with tempfile.NamedTemporaryFile("r") as profile:
        valgrind = ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--read-inline-info=no"]
        command.under(*valgrind, f"--cachegrind-out-file={profile.name}").output()
        return int(profile.read().rpartition("summary:")[2])


def counted_table() -> str:
    """Timings cannot resolve a percent or two, so count the instructions that clang executes."""
    units = plain_units()
    runs = [(unit, variant) for unit in units for variant in PAIR]
    counts = each("compile, counting", lambda r: executed_instructions(compile_unit(*r)), runs)
    executed = dict(zip(runs, counts, strict=True))

    def row(label: str, part: list[Unit]) -> list[str]:
        stock, *others = (sum(executed[unit, variant] for unit in part) for variant in PAIR)
        return [label, f"{stock / 1e6:,.0f} million", *(change(n / stock, 2) for n in others)]

    rows = [*(row(unit.source.name, [unit]) for unit in units), row("**All**", units)]
    return table(["Instructions executed by clang", *(v.value for v in PAIR)], rows)


def measure(selection: Selection) -> Iterator[str]:
    builds = selection.names(BUILDS) if selection.cpus([CPU]) else []
    if builds:
        header = ["Build", "Stock", "Total", "Median step", "Worst step", "Memory"]
        yield table(header, map(timed_row, builds))
    if "clang, scalar" in builds:
        yield counted_table()
