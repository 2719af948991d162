"""Run time of arrow-ord's compare kernels, with the results checked to be identical."""

import ctypes
from collections.abc import Iterator
from itertools import product
from statistics import geometric_mean

import libraries
from markdown import change, table
from process import Failure, each
from selection import Selection
from toolchain import PAIR, Cpu, code_bytes

CPU = Cpu.AVX2
KERNELS = ["eq", "lt", "gt_eq"]
FORMS = ["array", "scalar"]
ELEMENTS = ["i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f32", "f64"]
ROUNDS = 30

Case = tuple[str, str, str]


def sample(library: ctypes.CDLL, element: str, kernel: str, form: str) -> tuple[float, int]:
    """The time of some calls, and a hash of their result."""
    digest = ctypes.c_uint64()
    library.time_kernel.restype = ctypes.c_double
    seconds = library.time_kernel(
        kernel.encode(), element.encode(), form == "scalar", ctypes.byref(digest)
    )
    return seconds, digest.value


def speedups(builds: list[ctypes.CDLL], cases: list[Case]) -> dict[Case, float]:
    # Rounds are outermost, so that a busy moment cannot spoil all of one case.
    turns = list(product(cases, builds))
    rounds = [{turn: sample(turn[1], *turn[0]) for turn in turns} for _ in range(ROUNDS)]
    results = {}
    for case in cases:
        stock, ours = (min(samples[case, build] for samples in rounds) for build in builds)
        if stock[1] != ours[1]:
            raise Failure(f"arrow-ord, {' '.join(case)}: the result differs from stock LLVM's")
        results[case] = stock[0] / ours[0]
    return results


def measure(selection: Selection) -> Iterator[str]:
    elements = selection.names(ELEMENTS)
    if not elements or not selection.cpus([CPU]):
        return
    # The kernels take trait objects, so arrow-ord itself compiles all of their loops.
    profile = "profile.release.package.arrow-ord"
    paths = each(
        "arrow, building",
        lambda variant: libraries.rust_library("arrow", variant, CPU, profile),
        PAIR,
        alone=True,
    )
    builds = [ctypes.CDLL(str(path)) for path in paths]
    results = speedups(builds, list(product(elements, KERNELS, FORMS)))
    columns = list(product(KERNELS, FORMS))
    rows = [
        [f"`{element}`", *(f"{results[element, kernel, form]:.2f}×" for kernel, form in columns)]
        for element in elements
    ]
    yield table(["Column", *(f"`{kernel}`, {form}" for kernel, form in columns)], rows)
    stock, ours = map(code_bytes, paths)
    yield (
        f"Geometric mean: {geometric_mean(results.values()):.2f}×. "
        f"The program's {stock / 1024:,.0f} KiB of code change by {change(ours / stock)}."
    )
