"""How the pass's time and memory grow on huge functions, beside llc's."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import shapes
from markdown import table
from process import Command, Usage, each
from selection import Selection
from toolchain import WITH_LLVM, WITH_PLUGIN, Cpu, Variant, changed_functions, folder, llc, opt

SMALL, LARGE = 1_000, 10_000
# A quick command is repeated until it has had this long, since a short timing is a noisy one.
SECONDS_PER_COMMAND = 1.0
# Below this, a difference of two timings is too uncertain to divide by.
RESOLUTION = 0.002


class Costs(NamedTuple):
    llc: Usage
    passes: dict[Variant, Usage]
    improved: bool
    """Whether the default changed the function, since giving up is one way to be quick."""


def best_usage(command: Command) -> Usage:
    usages = [command.usage()]
    while sum(usage.seconds for usage in usages) < SECONDS_PER_COMMAND:
        usages.append(command.usage())
    return min(usages)


def costs(shape: str, size: int) -> Costs:
    source = folder("bounds") / f"{shape.replace(',', '').replace(' ', '-')}-{size}.ll"
    source.write_text(shapes.module(shape, size))
    report = source.with_suffix(".report")
    report.write_text("")
    commands = [opt(v, report if v is Variant.DEFAULT else None) for v in WITH_LLVM]
    idle, *busy = (best_usage(command.plus(source, "-disable-output")) for command in commands)
    passes = {
        variant: Usage(max(0, usage.seconds - idle.seconds), usage.mebibytes)
        for variant, usage in zip(WITH_PLUGIN, busy, strict=True)
    }
    stock = best_usage(llc().plus(source, "-filetype=obj", "-o", "/dev/null"))
    return Costs(stock, passes, bool(changed_functions(report)))


def row(shape: str, size: int, measured: dict[tuple[str, int], Costs]) -> list[str]:
    stock, passes, improved = measured[shape, size]
    cells = [shape.capitalize(), f"{size:,}", f"{stock.seconds:.2f} s, {stock.mebibytes:.0f} MiB"]
    for variant, usage in passes.items():
        small = measured[shape, SMALL].passes[variant].seconds
        cells += [
            f"{usage.seconds:.3f} s ({usage.seconds / stock.seconds:.2f}×)",
            f"{usage.seconds / small:.1f}×" if size == LARGE and small > RESOLUTION else "",
            f"{usage.mebibytes / stock.mebibytes:.2f}×",
        ]
    return [*cells, "yes" if improved else "no"]


def measure(selection: Selection) -> Iterator[str]:
    inputs = list(product(selection.names(shapes.SHAPES), (SMALL, LARGE)))
    if inputs and selection.cpus([Cpu.AVX2]):
        measured = dict(zip(inputs, each("bounds", lambda pair: costs(*pair), inputs), strict=True))
        header = ["Shape", "Compares", "llc"]
        for variant in WITH_PLUGIN:
            header += [f"{variant.value} time", "Growth", "Memory"]
        yield table([*header, "Improved"], [row(*pair, measured) for pair in inputs])
