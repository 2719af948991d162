"""Run time and code size of whole programs, with the outputs checked to be identical."""

import ctypes
import struct
import time
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from random import Random
from shutil import copy
from typing import NamedTuple

import programs
import workloads
from markdown import change, table
from process import Failure, each
from selection import Selection
from toolchain import CONTROL, PAIR, Cpu, Variant, code_bytes, folder

CPUS = [Cpu.SSE2, Cpu.AVX2]
# A race goes on until it has had both, since a short timing is a noisy one.
ROUNDS, STOCK_SECONDS = 12, 0.5

Arguments = tuple[bytes | int, ...]


class Job(NamedTuple):
    program: str
    function: str
    arguments: Callable[[], Arguments]


class Outcome(NamedTuple):
    seconds: float
    output: bytes


def sized(source: Callable[[], bytes]) -> Callable[[], Arguments]:
    return lambda: (source(), len(source()))


def pixels() -> Arguments:
    png = workloads.photograph()
    decoder = ctypes.CDLL(str(programs.build("stb_image", Cpu.SSE2, Variant.STOCK)))
    width_and_height = struct.unpack_from(">II", png, offset=16)
    return call(decoder, "decode_png", (png, len(png))).output, *width_and_height


JOBS = {
    "JSON, serde_json": Job(programs.PARSERS, "json_round_trip", sized(workloads.languages_json)),
    "CSV, csv": Job(programs.PARSERS, "csv_round_trip", sized(workloads.languages_csv)),
    "Deflate, miniz_oxide": Job(programs.PARSERS, "miniz_deflate", sized(workloads.languages_json)),
    "Deflate, zlib": Job("zlib", "zlib_deflate", sized(workloads.languages_json)),
    "SQL, SQLite": Job("SQLite", "run_sql", lambda: (workloads.languages_sql(),)),
    "PNG decode, stb_image": Job("stb_image", "decode_png", sized(workloads.photograph)),
    "Lossy encode, libwebp": Job("libwebp", "encode_lossy", pixels),
    "Lossless encode, libwebp": Job("libwebp", "encode_lossless", pixels),
}


def call(library: ctypes.CDLL, name: str, arguments: Arguments) -> Outcome:
    function, buffer = library[name], ctypes.c_void_p()
    function.restype = ctypes.c_size_t
    started = time.thread_time()
    size = function(*arguments, ctypes.byref(buffer))
    seconds = time.thread_time() - started
    if not size:
        raise Failure(f"{name} failed")
    output = ctypes.string_at(buffer, size)
    library.free(buffer)
    return Outcome(seconds, output)


def race(name: str, cpu: Cpu, stock: Path, ours: Path) -> list[str]:
    job = JOBS[name]
    control = copy(stock, folder("jobs") / f"{job.function}-{cpu.value}.so")
    builds = [ctypes.CDLL(str(path)) for path in (stock, ours, control)]
    arguments = job.arguments()
    expected = call(builds[0], job.function, arguments).output

    times: dict[ctypes.CDLL, list[float]] = {build: [] for build in builds}
    random = Random(0)
    while len(times[builds[0]]) < ROUNDS or sum(times[builds[0]]) < STOCK_SECONDS:
        for build in random.sample(builds, len(builds)):
            outcome = call(build, job.function, arguments)
            if outcome.output != expected:
                raise Failure(f"{name} on {cpu}: the output differs from stock LLVM's")
            times[build].append(outcome.seconds)
    baseline, *others = map(min, times.values())
    return [name, str(cpu), f"{baseline * 1000:.2f} ms", *(f"{baseline / t:.2f}×" for t in others)]


def size_row(program: str, cpu: Cpu, stock: Path, ours: Path) -> list[str]:
    before, after = code_bytes(stock), code_bytes(ours)
    return [program, str(cpu), f"{before / 1024:,.0f} KiB", change(after / before, 2)]


def measure(selection: Selection) -> Iterator[str]:
    races = list(product(selection.names(JOBS), selection.cpus(CPUS)))
    if not races:
        return
    targets = list(dict.fromkeys((JOBS[name].program, cpu) for name, cpu in races))
    pairs = each("jobs, building", lambda t: [programs.build(*t, v) for v in PAIR], targets)
    built = dict(zip(targets, pairs, strict=True))

    def timed_row(name: str, cpu: Cpu) -> list[str]:
        return race(name, cpu, *built[JOBS[name].program, cpu])

    header = [variant.value for variant in PAIR]
    rows = each("jobs, timing", lambda pair: timed_row(*pair), races, alone=True)
    yield table(["Job", "CPU", *header, CONTROL], rows, labels=2)
    sizes = [size_row(*target, *pair) for target, pair in built.items()]
    yield table(["Code size", "CPU", *header], sizes, labels=2)
