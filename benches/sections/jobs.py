"""Run time, code size and build time of whole programs, with their outputs checked to be identical."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from random import Random
from statistics import geometric_mean, median

import programs
import workloads
from markdown import change, table
from process import Command, Failure, each
from programs import Build, Job
from selection import Selection
from toolchain import PAIR, Cpu, code_bytes

CPUS = [Cpu.AVX2, Cpu.SSE2]
SETS = {"Tuned to": programs.TUNED, "Held out": programs.HELD_OUT}
RUNS = ["long", "short"]
BUILDS, LAUNCHES = 2, 5
# Freed memory is kept, so that page faults do not swamp the times.
MALLOC = {"MALLOC_TRIM_THRESHOLD_": "1000000000", "MALLOC_MMAP_THRESHOLD_": "33000000"}


def speedup(builds: list[Build], data: Path) -> float:
    """A build's time is the median over its placements of the best launch."""
    times: dict[Path, list[float]] = {path: [] for build in builds for path in build.programs}
    digests, random = set(), Random(0)
    for _ in range(LAUNCHES):
        for program in random.sample(list(times), len(times)):
            time, digest = Command([program, data], MALLOC).output().split()
            times[program].append(float(time))
            digests.add(digest)
    if len(digests) > 1:
        raise Failure(f"{builds[1].programs[0]} on {data}: the output differs from stock LLVM's")
    stock, ours = (median(min(times[path]) for path in build.programs) for build in builds)
    return stock / ours


def figures(job: Job, cpu: Cpu) -> dict[str, float]:
    rounds = [[programs.build(job, cpu, variant) for variant in PAIR] for _ in range(BUILDS)]
    stock, ours = builds = [
        min(same, key=lambda build: build.seconds) for same in zip(*rounds, strict=True)
    ]
    inputs = {runs: f"{runs}.{job.inputs}" for runs in RUNS}
    return {
        **{
            runs: speedup(builds, workloads.path(name))
            for runs, name in inputs.items()
            if name in workloads.MAKERS
        },
        "code": code_bytes(ours.programs[0]) / code_bytes(stock.programs[0]),
        "build": ours.seconds / stock.seconds,
    }


def measure(selection: Selection) -> Iterator[str]:
    cpus = selection.cpus(CPUS)
    columns = [*product(cpus, RUNS), *product(cpus[:1], ["code", "build"])]

    def cell(ratios: list[dict[str, float]], column: str) -> str:
        if not (known := [own[column] for own in ratios if column in own]):
            return "-"
        mean = geometric_mean(known)
        return f"{mean:.2f}×" if column in RUNS else change(mean, 0)

    for title, every in SETS.items():
        jobs = [job for job in every if selection.names([job.name])]
        if not (races := list(product(jobs, cpus))):
            continue
        results = each(f"jobs, {title.lower()}", lambda race: figures(*race), races, alone=True)
        of = dict(zip(races, results, strict=True))
        groups = {job.name: [job] for job in jobs} | {"**Mean**": jobs}
        rows = [
            [name, *(cell([of[job, cpu] for job in group], column) for cpu, column in columns)]
            for name, group in groups.items()
        ]
        header = [f"{cpu}, {name}" if name in RUNS else name.capitalize() for cpu, name in columns]
        yield table([title, *header], rows)
