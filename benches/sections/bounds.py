"""How the late pass's time and memory grow on huge functions."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import shapes
from markdown import table
from process import Command, Usage, each
from selection import Selection
from toolchain import PAIR, Cpu, count_changes, folder, llc, opt

SMALL, LARGE = 1_000, 10_000
# A quick command is repeated until it has had this long, since a short timing is a noisy one.
SECONDS_PER_COMMAND = 1.0


class Costs(NamedTuple):
    source: Path
    seconds: float
    mebibytes: float
    improved: bool
    """Whether the function changed, since giving up is one way to be quick."""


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
    idle, busy = (best_usage(opt(v, report).plus(source, "-disable-output")) for v in PAIR)
    return Costs(
        source, max(0, busy.seconds - idle.seconds), busy.mebibytes, count_changes(report) > 0
    )


def row(shape: str) -> list[str]:
    small, large = costs(shape, SMALL), costs(shape, LARGE)
    # Only the small function: llc takes minutes over some of the large ones.
    back_end = best_usage(llc().plus(small.source, "-filetype=obj", "-o", "/dev/null"))
    cells = [
        f"{c.seconds:.2f} s, {c.mebibytes:.0f} MiB, {'changed' if c.improved else 'unchanged'}"
        for c in (small, large)
    ]
    return [shape.capitalize(), f"{back_end.seconds:.2f} s, {back_end.mebibytes:.0f} MiB", *cells]


def measure(selection: Selection) -> Iterator[str]:
    names = selection.names(shapes.SHAPES)
    if names and selection.cpus([Cpu.AVX2]):
        header = ["Shape", f"llc, {SMALL:,}", f"The pass, {SMALL:,}", f"The pass, {LARGE:,}"]
        yield table(header, each("bounds", row, names))
