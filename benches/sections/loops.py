"""Run time of everyday loops. loops/timer.cpp checks and times what is built here."""

import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from random import Random
from statistics import geometric_mean, median, quantiles
from typing import NamedTuple

import chart
from markdown import listing, table
from process import Command, each
from selection import Selection
from toolchain import (
    BENCHES,
    CONTROL,
    WITH_LLVM,
    WORK,
    X86,
    Cpu,
    Variant,
    c_compiler,
    changed_functions,
    folder,
    tool,
    with_rust_flags,
)

SOURCES = BENCHES / "loops"
CHART = WORK / "loops.svg"
SETS = {"everyday": "Everyday loops", "held-out": "Held-out loops"}
LANGUAGES = {"C": "c", "C++": "cpp", "Rust": "rs"}
LENGTHS = {100: "short", 16000: "long"}
# Each launch loads the libraries in another order: addresses sway the branch predictor.
LAUNCHES = 8
ROUNDS = 7
CONTENDERS = [Variant.TTI.value, Variant.DEFAULT.value, Variant.GCC.value, CONTROL]


class Library(NamedTuple):
    path: Path
    cpu: Cpu
    language: str
    contender: str
    changed: list[str]


class Case(NamedTuple):
    name: str
    kind: str
    language: str
    cpu: Cpu
    length: int


class Results:
    def __init__(self, timings: list[tuple[Case, str, float]], libraries: list[Library]) -> None:
        self.launches: dict[Case, dict[str, list[float]]] = defaultdict(dict)
        for case, contender, time in timings:
            self.launches[case].setdefault(contender, []).append(time)
        default = [library for library in libraries if library.contender == Variant.DEFAULT.value]
        self.changed = {(name, library.cpu) for library in default for name in library.changed}

    def cases(self, **wanted: object) -> list[Case]:
        return [case for case in self.launches if wanted.items() <= case._asdict().items()]

    def values(self, field: str) -> list[object]:
        return list(dict.fromkeys(getattr(case, field) for case in self.launches))

    def speedup(self, case: Case, contender: str = Variant.DEFAULT.value) -> float:
        # Not the best launch: one lucky layout can speed up a branchy loop by a third.
        times = self.launches[case]
        return median(times[Variant.STOCK.value]) / median(times[contender])

    def mean(self, cases: Sequence[Case], contender: str) -> str:
        speedups = [
            self.speedup(case, contender) for case in cases if contender in self.launches[case]
        ]
        return f"{geometric_mean(speedups):.2f}×" if speedups else ""

    def is_changed(self, case: Case) -> bool:
        return (case.name, case.cpu) in self.changed


def build(loop_set: str, cpu: Cpu, language: str, variant: Variant) -> list[Library]:
    source = SOURCES / loop_set / f"loops.{LANGUAGES[language]}"
    place = folder(f"loops/{loop_set}/{cpu}-{LANGUAGES[language]}-{variant.name}".lower())
    path, report = place / "loops.so", place / "report"
    report.write_text("")
    if language == "Rust":
        flags = ["--edition=2024", "--crate-type=cdylib", "-Copt-level=3", "-Ccodegen-units=1"]
        aligned = ["-Cllvm-args=-align-all-functions=6", "-Cllvm-args=-align-loops=64"]
        compiler = with_rust_flags(Command(["rustc", *flags, *aligned]), variant, cpu, report)
    else:
        aligned = ["-falign-functions=64", "-falign-loops=64"]
        compiler = c_compiler(variant, cpu, report).plus("-shared", "-fPIC", *aligned)
    compiler.plus(source, "-o", path).output()
    built = [Library(path, cpu, language, variant.value, changed_functions(report))]
    if variant is Variant.STOCK:
        copy = shutil.copy(path, place / "copy.so")
        built.append(Library(Path(copy), cpu, language, CONTROL, []))
    return built


def race(loop_set: str, selection: Selection) -> Results | None:
    timer = folder(f"loops/{loop_set}") / "timer"
    sources = [SOURCES / "timer.cpp", SOURCES / loop_set / "calls.cpp"]
    Command([tool("clang++"), "-O2", "-std=c++17", *sources, "-o", timer]).output()
    offered = [f"{loop_set}/{name}" for name in Command([timer, "--list"]).output().split()]
    names = ",".join(name.removeprefix(f"{loop_set}/") for name in selection.names(offered))
    cpus = selection.cpus(X86)
    if not names or not cpus:
        return None

    builds = [
        (loop_set, cpu, language, variant)
        for cpu, language in product(cpus, LANGUAGES)
        for variant in (WITH_LLVM if language == "Rust" else Variant)
    ]
    built = each(f"loops, building {loop_set}", lambda job: build(*job), builds)
    libraries = {str(library.path): library for group in built for library in group}

    random = Random(0)

    def launch(cpu: Cpu) -> str:
        paths = [path for path, library in libraries.items() if library.cpu is cpu]
        random.shuffle(paths)
        return Command([timer, names, ",".join(map(str, LENGTHS)), str(ROUNDS), *paths]).output()

    timings = []
    lines = "".join(each(f"loops, timing {loop_set}", launch, cpus * LAUNCHES, alone=True))
    timer.with_name("timings.tsv").write_text(lines)
    for line in lines.splitlines():
        name, kind, length, path, time = line.split("\t")
        library = libraries[path]
        case = Case(name, kind, library.language, library.cpu, int(length))
        timings.append((case, library.contender, float(time)))
    return Results(timings, list(libraries.values()))


def means(results: Results) -> str:
    groups = {"**All**": results.cases()}
    for cpu, (length, word) in product(results.values("cpu"), LENGTHS.items()):
        groups[f"{cpu}, {word}"] = results.cases(cpu=cpu, length=length)
    for field in ("kind", "language"):
        for value in results.values(field):
            groups[str(value).capitalize()] = results.cases(**{field: value})
    rows = [
        [label, *(results.mean(cases, contender) for contender in CONTENDERS)]
        for label, cases in groups.items()
    ]
    return table(["Geometric mean", *CONTENDERS], rows)


def loop_by_loop(results: Results) -> str:
    def cell(case: Case) -> str:
        text = f"{results.speedup(case):.2f}"
        return text if results.is_changed(case) else f"({text})"

    cpus = results.values("cpu")
    others = [Variant.TTI.value, Variant.GCC.value]
    rows = []
    for name in results.values("name"):
        cases = results.cases(name=name)
        default = [" / ".join(map(cell, results.cases(name=name, cpu=cpu))) for cpu in cpus]
        beside = [results.mean(cases, contender) for contender in others]
        rows.append([f"`{name}`", cases[0].language, *default, *beside])
    header = [*(f"{cpu}, short / long" for cpu in cpus), *(f"{other}, mean" for other in others)]
    return table(["Loop", "Language", *header], rows, labels=2)


def noise_and_losses(results: Results) -> Iterator[str]:
    ratios = [results.speedup(case, CONTROL) for case in results.cases()]
    gaps = [max(ratio, 1 / ratio) - 1 for ratio in ratios]
    noise = quantiles(gaps, n=20, method="inclusive")[-1]
    yield (
        f"Noise: identical code differs by {median(gaps):.1%} in the median, "
        f"{noise:.1%} at the 95th percentile and {max(gaps):.1%} at most."
    )
    slower = [
        f"`{case.name}`, {case.cpu}, {LENGTHS[case.length]}: {results.speedup(case):.2f}×"
        for case in results.cases()
        if results.is_changed(case) and 1 / results.speedup(case) - 1 > noise
    ]
    yield listing("Changed by the default and slower by more than that percentile", slower)


def measure(selection: Selection) -> Iterator[str]:
    for loop_set, title in SETS.items():
        results = race(loop_set, selection)
        if results is None:
            continue
        yield f"### {title}"
        yield means(results)
        yield from noise_and_losses(results)
        yield loop_by_loop(results)
        if loop_set == "everyday":
            dots = [
                chart.Dot(
                    group=case.kind,
                    row=f"{case.name} ({case.language})",
                    panel=f"Arrays of {case.length:,} elements",
                    series=str(case.cpu),
                    speedup=results.speedup(case),
                    changed=results.is_changed(case),
                )
                for case in results.cases()
            ]
            CHART.write_text(chart.draw("Speed with polarity, relative to stock LLVM", dots))
