"""Run time of everyday loops. loops/timer.cpp checks and times what is built here."""

import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from random import Random
from statistics import geometric_mean, median, quantiles
from typing import NamedTuple

import loop_sets
from loop_sets import LANGUAGES, SETS
from markdown import listing, table
from process import Command, each
from selection import Selection
from toolchain import CONTROL, WORK, Cpu, Variant, folder, runnable_cpus

# Each launch loads the libraries in another order: addresses sway the branch predictor.
LAUNCHES = 7
# A changed loop below this speed is listed.
LOSS = 0.95
OURS, GCC = Variant.DEFAULT.value, Variant.GCC.value


class Library(NamedTuple):
    path: Path
    cpu: Cpu
    language: str
    contender: str


class Case(NamedTuple):
    name: str
    kind: str
    language: str
    cpu: Cpu
    scenario: str


class Results:
    def __init__(self, timings: list[tuple[Case, str, float]], libraries: list[Library]) -> None:
        self.launches: dict[Case, dict[str, list[float]]] = defaultdict(dict)
        for case, contender, time in timings:
            self.launches[case].setdefault(contender, []).append(time)
        self.opcodes = {
            (library.contender, library.cpu, library.language): loop_sets.opcodes(library.path)
            for library in libraries
            if library.contender in (Variant.STOCK.value, OURS)
        }

    def cases(self, **wanted: object) -> list[Case]:
        return [case for case in self.launches if wanted.items() <= case._asdict().items()]

    def values(self, field: str) -> list[object]:
        return list(dict.fromkeys(getattr(case, field) for case in self.launches))

    def speedup(self, case: Case, contender: str = OURS) -> float:
        # Not the best launch: one lucky layout can speed up a branchy loop by a third.
        times = self.launches[case]
        return median(times[Variant.STOCK.value]) / median(times[contender])

    def mean(self, cases: Sequence[Case], contender: str = OURS) -> str:
        speedups = [
            self.speedup(case, contender) for case in cases if contender in self.launches[case]
        ]
        return f"{geometric_mean(speedups):.2f}" if speedups else "-"

    def is_changed(self, case: Case) -> bool:
        stock, ours = (
            self.opcodes[contender, case.cpu, case.language][case.name]
            for contender in (Variant.STOCK.value, OURS)
        )
        return stock != ours


def build(loop_set: str, cpu: Cpu, language: str, variant: Variant) -> list[Library]:
    path = loop_sets.library(loop_set, cpu, language, variant)
    built = [Library(path, cpu, language, variant.value)]
    if variant is Variant.STOCK:
        copy = shutil.copy(path, folder("loops") / f"{loop_set}-{cpu.value}-{language}.so")
        built.append(Library(Path(copy), cpu, language, CONTROL))
    return built


def race(loop_set: str, selection: Selection) -> Results | None:
    timer = loop_sets.timer(loop_set)
    names = loop_sets.chosen_names(loop_set, selection)
    cpus = selection.cpus(runnable_cpus())
    if not names or not cpus:
        return None

    builds = [
        (loop_set, cpu, language, variant)
        for cpu, language, variant in product(cpus, LANGUAGES, Variant)
        if (language, variant) != ("Rust", Variant.GCC)
    ]
    built = each(f"loops, building {loop_set}", lambda job: build(*job), builds)
    libraries = {str(library.path): library for group in built for library in group}

    random = Random(0)

    def launch(action: str, cpu: Cpu) -> str:
        paths = [path for path, library in libraries.items() if library.cpu is cpu]
        random.shuffle(paths)
        return Command([timer, action, names, *paths]).output()

    each(f"loops, checking {loop_set}", lambda cpu: launch("check", cpu), cpus)
    outputs = each(
        f"loops, timing {loop_set}", lambda cpu: launch("time", cpu), cpus * LAUNCHES, alone=True
    )
    timings = []
    for line in "".join(outputs).splitlines():
        name, kind, scenario, path, time = line.split("\t")
        library = libraries[path]
        case = Case(name, kind, library.language, library.cpu, scenario)
        timings.append((case, library.contender, float(time)))
    return Results(timings, list(libraries.values()))


def means(sets: list[Results], contender: str, title: str, scenarios: Sequence[str] = ()) -> str:
    """Each cell has a figure for each set."""

    def cell(**wanted: object) -> str:
        return " / ".join(results.mean(results.cases(**wanted), contender) for results in sets)

    cpus = sets[0].values("cpu")
    rows = [
        [str(kind).capitalize(), scenario]
        + [cell(kind=kind, scenario=scenario, cpu=cpu) for cpu in cpus]
        for kind, scenario in product(
            sets[0].values("kind"), scenarios or sets[0].values("scenario")
        )
        if sets[0].cases(kind=kind, scenario=scenario)
    ]
    return table([title, "Scenario", *map(str, cpus)], rows, labels=2)


def noise(results: Results) -> str:
    ratios = [results.speedup(case, CONTROL) for case in results.cases()]
    gaps = [max(ratio, 1 / ratio) - 1 for ratio in ratios]
    percentile = quantiles(gaps, n=20, method="inclusive")[-1]
    return (
        f"Noise: identical code differs by {median(gaps):.1%} in the median, "
        f"{percentile:.1%} at the 95th percentile and {max(gaps):.1%} at most."
    )


def losses(results: Results) -> str:
    slower: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for case in results.cases():
        if results.is_changed(case) and results.speedup(case) < LOSS:
            slower[case.name][case.scenario].append(f"{results.speedup(case):.2f} on {case.cpu}")
    items = [
        f"`{name}`: " + "; ".join(f"{s}, {', '.join(cells)}" for s, cells in scenarios.items())
        for name, scenarios in slower.items()
    ]
    return listing(f"Changed by the plugin and below {LOSS}", items)


def write_every_figure(results: Results, path: Path) -> None:
    contenders = [OURS, Variant.TTI.value, GCC, CONTROL]
    rows = [[*case, *(results.mean([case], c) for c in contenders)] for case in results.cases()]
    path.write_text(table([*Case._fields, *contenders], rows, len(Case._fields)) + "\n")


def measure(selection: Selection) -> Iterator[str]:
    sets = {name: results for name in SETS if (results := race(name, selection))}
    if not sets:
        return
    title, every = " / ".join(sets).capitalize(), list(sets.values())
    yield means(every, OURS, title)
    yield means(every, GCC, f"{GCC}: {title.lower()}", ["long"])
    for name, results in sets.items():
        write_every_figure(results, WORK / f"{name}.md")
        baseline = results.mean(results.cases(), Variant.TTI.value)
        yield f"**{SETS[name]}.** With {Variant.TTI.value}, the mean of all cases is {baseline}. {noise(results)}"
        yield losses(results)
