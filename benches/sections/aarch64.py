"""Instructions that the C and C++ loops execute on AArch64, counted under qemu."""

import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import loop_sets
from cache import cached
from loop_sets import ELEMENTS, SETS
from markdown import listing, table
from process import Command, Failure, each
from selection import Selection
from toolchain import PAIR, Cpu, Variant, tool

CPU = Cpu.AArch64
QEMU = Command(["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"])
# The loops are linked into the timer at a fixed address, which qemu can be told to trace.
LINK = ["-fuse-ld=lld", "-no-pie", "-rdynamic"]


class Count(NamedTuple):
    kind: str
    digest: str
    per_element: float


def functions(binary: Path) -> list[tuple[str, range]]:
    """A name may recur, as each module has its own copy of the vector code that its loops share."""
    symbols = Command([tool("llvm-nm"), "--print-size", "--defined-only", binary]).output()
    return [
        (name, range(int(start, 16), int(start, 16) + int(size, 16)))
        for start, size, name in re.findall(r"(?m)^(\w+) (\w+) [TtW] ([^$]\S*)$", symbols)
    ]


def executed(log: str, entries: dict[int, str]) -> Counter[str]:
    """Adds up qemu's blocks. Each counts for the loop whose entry point ran last."""
    sizes = {}
    for block in re.findall(r"(?m)^IN:.*\n((?:0x.*\n)+)", log):
        sizes[int(block.partition(":")[0], 16)] = block.count("\n")
    counts: Counter[str] = Counter()
    loop = ""
    for text in re.findall(r"(?m)^Trace .*?\[\w+/(\w+)/", log):
        address = int(text, 16)
        loop = entries.get(address, loop)
        counts[loop] += sizes[address]
    return counts


def count(loop_set: str, variant: Variant, names: str) -> dict[str, Count]:
    objects = [loop_sets.compiled(loop_set, CPU, language, variant) for language in ("C", "C++")]
    linker = Command([tool("clang++"), *CPU.clang_flags(), *LINK])
    program = cached(linker.plus(*loop_sets.timer_objects(loop_set, CPU), *objects), ".exe")
    own = {name for file in objects for name, _ in functions(file)}
    traced = [(name, span) for name, span in functions(program) if name in own]
    ranges = ",".join(f"{span.start:#x}+{len(span):#x}" for _, span in traced)
    with tempfile.NamedTemporaryFile("r") as log:
        tracer = QEMU.plus("-d", "in_asm,exec,nochain", "-dfilter", ranges, "-D", log.name)
        # An empty library name stands for the program itself.
        rows = [
            r.split("\t") for r in tracer.plus(program, "once", names, "").output().splitlines()
        ]
        counts = executed(log.read(), {dict(traced)[name].start: name for name, _, _ in rows})
    return {name: Count(kind, digest, counts[name] / ELEMENTS) for name, kind, digest in rows}


def measure(selection: Selection) -> Iterator[str]:
    if not selection.cpus([CPU]):
        return
    rows, worse = [], []
    runs = list(product(SETS, PAIR))
    names = {loop_set: loop_sets.chosen_names(loop_set, selection) for loop_set in SETS}
    counts = each("aarch64", lambda run: count(*run, names[run[0]]), runs)
    counted = dict(zip(runs, counts, strict=True))
    for loop_set, title in SETS.items():
        stock, ours = (counted[loop_set, variant] for variant in PAIR)
        kinds = defaultdict(list)
        for name, before in stock.items():
            after = ours[name]
            if after.digest != before.digest:
                raise Failure(f"{name} on {CPU}: the result differs from stock LLVM's")
            if after.per_element > 1.02 * before.per_element:
                worse.append(f"`{name}`: {before.per_element:.2f} to {after.per_element:.2f}")
            kinds[before.kind].append((before.per_element, after.per_element))
        for kind, pairs in kinds.items():
            old, new = map(geometric_mean, zip(*pairs, strict=True))
            rows.append([title, kind, f"{old:.2f}", f"{new:.2f}", f"{old / new:.2f}×"])
    if rows:
        yield table(["Set", "Kind", *(variant.value for variant in PAIR), "Ratio"], rows, labels=2)
        yield listing("Up by more than 2%", worse)
