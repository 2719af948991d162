"""How the pass's time and memory grow on huge functions, beside llc's."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import shapes
from markdown import table
from process import Command, Usage, each
from selection import Selection
from toolchain import WITH_LLVM, WITH_PLUGIN, Cpu, Variant, folder, llc, opt

SMALL, LARGE = 1_000, 10_000
# A quick command is repeated until it has had this long, since a short timing is a noisy one.
SECONDS_PER_COMMAND = 1.0
# Below this, a difference of two timings is too uncertain to divide by.
RESOLUTION = 0.002


class Costs(NamedTuple):
    llc: Usage
    passes: dict[Variant, Usage]


def best_usage(command: Command) -> Usage:
    usages = [command.usage()]
    while sum(usage.seconds for usage in usages) < SECONDS_PER_COMMAND:
        usages.append(command.usage())
    return min(usages)


def costs(shape: str, size: int) -> Costs:
    source = folder("bounds") / f"{shape.replace(',', '').replace(' ', '-')}-{size}.ll"
    source.write_text(shapes.module(shape, size))
    idle, *busy = (best_usage(opt(v).plus(source, "-disable-output")) for v in WITH_LLVM)
    passes = {
        variant: Usage(max(0, usage.seconds - idle.seconds), usage.mebibytes)
        for variant, usage in zip(WITH_PLUGIN, busy, strict=True)
    }
    return Costs(best_usage(llc().plus(source, "-filetype=obj", "-o", "/dev/null")), passes)


def row(shape: str, size: int, measured: dict[tuple[str, int], Costs]) -> list[str]:
    stock, passes = measured[shape, size]
    cells = [shape.capitalize(), f"{size:,}", f"{stock.seconds:.2f} s, {stock.mebibytes:.0f} MiB"]
    for variant, usage in passes.items():
        small = measured[shape, SMALL].passes[variant].seconds
        cells += [
            f"{usage.seconds:.3f} s ({usage.seconds / stock.seconds:.2f}×)",
            f"{usage.seconds / small:.1f}×" if size == LARGE and small > RESOLUTION else "",
            f"{usage.mebibytes / stock.mebibytes:.2f}×",
        ]
    return cells


def measure(selection: Selection) -> Iterator[str]:
    inputs = list(product(selection.names(shapes.SHAPES), (SMALL, LARGE)))
    if inputs and selection.cpus([Cpu.AVX2]):
        measured = dict(zip(inputs, each("bounds", lambda pair: costs(*pair), inputs), strict=True))
        header = ["Shape", "Compares", "llc"]
        for variant in WITH_PLUGIN:
            header += [f"{variant.value} time", "Growth", "Memory"]
        yield table(header, [row(*pair, measured) for pair in inputs])
