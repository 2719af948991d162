"""Run time of whole jobs on a photograph, with the outputs checked to be identical."""

import ctypes
import struct
import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from random import Random
from shutil import copy
from typing import NamedTuple

import libraries
from cache import cached
from markdown import table
from process import Failure, each
from selection import Selection
from toolchain import CONTROL, Cpu, Variant, c_compiler, folder

PHOTOGRAPH = "/usr/lib/python3/dist-packages/imageio/resources/images/astronaut.png"
JOBS = {
    "PNG decode": "decode_png",
    "WebP encode, lossy": "encode_lossy",
    "WebP encode, lossless": "encode_lossless",
}
CPUS = [Cpu.SSE2, Cpu.AVX2]
# Compilers may fuse a multiply and an add in different places, and so round differently.
FLAGS = ["-fPIC", "-ffp-contract=off", "-falign-functions=64"]
ROUNDS = 12


class Outcome(NamedTuple):
    seconds: float
    output: bytes


def build(cpu: Cpu, variant: Variant) -> Path:
    glue = libraries.Unit(libraries.INPUTS / "jobs.c", (f"-I{libraries.webp_folder()}/src",))
    encoder = libraries.webp_units(["src/enc/*", "src/dsp/*", "src/utils/*", "sharpyuv/*"])
    objects = each(
        f"jobs, building {cpu} {variant.name.lower()}",
        lambda unit: cached(unit.compile(variant, cpu).plus(*FLAGS), ".o"),
        [libraries.stb_unit("stb_image"), *encoder, glue],
    )
    link = c_compiler(Variant.STOCK, cpu).plus("-shared", "-Wl,-Bsymbolic", *objects, "-lm")
    return cached(link, ".so")


def call(library: ctypes.CDLL, job: str, arguments: tuple[bytes | int, ...]) -> Outcome:
    function, buffer = library[JOBS[job]], ctypes.c_void_p()
    function.restype = ctypes.c_size_t
    started = time.thread_time()
    size = function(*arguments, ctypes.byref(buffer))
    seconds = time.thread_time() - started
    if not size:
        raise Failure(f"{job} failed")
    output = ctypes.string_at(buffer, size)
    library.free(buffer)
    return Outcome(seconds, output)


def race(job: str, cpu: Cpu, builds: dict[str, ctypes.CDLL]) -> list[str]:
    png = libraries.installed(PHOTOGRAPH, "python3-imageio").read_bytes()
    stock = builds[Variant.STOCK.value]
    arguments: tuple[bytes | int, ...] = (png, len(png))
    if job != "PNG decode":
        width_and_height = struct.unpack_from(">II", png, offset=16)
        arguments = (call(stock, "PNG decode", arguments).output, *width_and_height)
    expected = call(stock, job, arguments).output

    times: dict[str, list[float]] = {name: [] for name in builds}
    random = Random(0)
    for _ in range(ROUNDS):
        for name in random.sample(list(builds), len(builds)):
            outcome = call(builds[name], job, arguments)
            if outcome.output != expected:
                raise Failure(f"{job} on {cpu}: the output of {name} differs from stock LLVM's")
            times[name].append(outcome.seconds)
    baseline, *others = map(min, times.values())
    return [job, str(cpu), f"{baseline * 1000:.2f} ms", *(f"{baseline / t:.2f}×" for t in others)]


def load(cpu: Cpu) -> dict[str, ctypes.CDLL]:
    paths = {variant.value: build(cpu, variant) for variant in Variant}
    paths[CONTROL] = Path(copy(paths[Variant.STOCK.value], folder("jobs") / f"{cpu}.so"))
    return {name: ctypes.CDLL(str(path)) for name, path in paths.items()}


def measure(selection: Selection) -> Iterator[str]:
    races = list(product(selection.names(JOBS), selection.cpus(CPUS)))
    if races:
        builds = {cpu: load(cpu) for cpu in selection.cpus(CPUS)}
        rows = each("jobs, timing", lambda r: race(*r, builds[r[1]]), races, alone=True)
        yield table(
            ["Job", "CPU", *(variant.value for variant in Variant), CONTROL], rows, labels=2
        )
