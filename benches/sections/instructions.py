"""Machine instructions saved in real libraries, and every function that got worse."""

import filecmp
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import libraries
from assembly import Count, count_functions
from cache import cached
from libraries import Unit
from markdown import listing, table
from process import each
from selection import Selection
from toolchain import WITH_PLUGIN, X86, Cpu, Variant, folder, llc, opt, with_rust_flags

GROUPS = {
    "C and C++": libraries.C_LIBRARIES,
    "Rust": libraries.CRATES,
    "Held out": libraries.HELD_OUT_C_LIBRARIES + libraries.HELD_OUT_CRATES,
}


class Module(NamedTuple):
    library: str
    cpu: Cpu
    unit: Unit | None
    """A crate is one module, and has no unit."""


class Function(NamedTuple):
    module: Module
    name: str
    counts: dict[Variant, Count]

    def saving(self, variant: Variant) -> Count:
        return Count(
            *(a - b for a, b in zip(self.counts[Variant.STOCK], self.counts[variant], strict=True))
        )


def modules(library: str, selection: Selection) -> list[Module]:
    if library in libraries.CRATES + libraries.HELD_OUT_CRATES:
        return [Module(library, cpu, None) for cpu in selection.cpus(X86)]
    cpus = selection.cpus(Cpu)
    return [Module(library, cpu, unit) for cpu in cpus for unit in libraries.units(library, cpu)]


def optimised_bitcode(module: Module) -> Path:
    if module.unit:
        return cached(module.unit.compile(Variant.STOCK, module.cpu).plus("-emit-llvm"), ".bc")
    place = f"{module.library}-{module.cpu.value}"
    build = libraries.cargo_release("rustc", module.library, place)
    build = build.plus("--", "-Ccodegen-units=1", "--emit=llvm-bc")
    with_rust_flags(build, Variant.STOCK, module.cpu).output()
    emitted = folder(f"cargo/{place}").glob(f"release/deps/{module.library.replace('-', '_')}-*.bc")
    return max(emitted, key=lambda path: path.stat().st_mtime)


def count(module: Module) -> list[Function]:
    bitcode = optimised_bitcode(module)
    stock = cached(opt(Variant.STOCK).plus(bitcode), ".bc")
    counts = {}
    for variant in (Variant.STOCK, *WITH_PLUGIN):
        result = cached(opt(variant).plus(bitcode), ".bc")
        if filecmp.cmp(result, stock, shallow=False):
            result = stock
        counts[variant] = count_functions(cached(llc().plus(result), ".s").read_text("latin-1"))
    return [
        Function(module, name, {variant: counts[variant][name] for variant in counts})
        for name in counts[Variant.STOCK]
    ]


def row(library: str, cpu: str, functions: list[Function]) -> list[str]:
    def both(counts: list[Count]) -> str:
        return f"{sum(c.total for c in counts):,} ({sum(c.in_loops for c in counts):,})"

    cells = [
        library,
        cpu,
        f"{len(functions):,}",
        both([f.counts[Variant.STOCK] for f in functions]),
    ]
    for variant in WITH_PLUGIN:
        savings = [function.saving(variant) for function in functions]
        better, worse = (sum(sign * saved.weighted > 0 for saved in savings) for sign in (1, -1))
        cells += [both(savings), f"{better} / {worse}"]
    return cells


def describe_worse(function: Function, variant: Variant) -> str:
    before, after = function.counts[Variant.STOCK], function.counts[variant]
    return (
        f"{function.module.library}, {function.module.cpu}: `{function.name}`, "
        f"{before.total} ({before.in_loops}) to {after.total} ({after.in_loops})"
    )


def measure(selection: Selection) -> Iterator[str]:
    header = ["Library", "CPU", "Functions", "Stock (in loops)"]
    for variant in WITH_PLUGIN:
        header += [f"{variant.value} saves", "Better / worse"]
    measured: list[Function] = []
    for group, names in GROUPS.items():
        work = [module for name in selection.names(names) for module in modules(name, selection)]
        if not work:
            continue
        functions = [f for found in each(f"instructions, {group}", count, work) for f in found]
        rows = [
            row(library, str(cpu), list(part))
            for (library, cpu), part in groupby(
                functions, lambda f: (f.module.library, f.module.cpu)
            )
        ]
        yield f"### {group}"
        yield table(header, [*rows, row("**All**", "", functions)], labels=2)
        measured += functions
    if measured:
        yield "### Functions that got worse"
        for variant in reversed(WITH_PLUGIN):
            worse = [describe_worse(f, variant) for f in measured if f.saving(variant).weighted < 0]
            yield listing(variant.value, worse)
