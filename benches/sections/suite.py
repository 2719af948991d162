"""Builds libyuv with the plugin and runs its own tests, which hold its C against its assembly."""

import json
from collections.abc import Iterator
from pathlib import Path

import libraries
from cache import cached
from markdown import table
from process import Command, each
from selection import Selection
from toolchain import Cpu, Variant, count_changes, folder, options, tool

CPUS = [Cpu.SSE2, Cpu.AVX2]


def build_tests() -> list[Path]:
    """Unoptimised and without the plugin, so that the checks are independent of it."""
    libraries.installed("/usr/include/gtest", "libgtest-dev")
    return each(
        "suite, building the tests",
        lambda unit: cached(unit.compile(Variant.STOCK, Cpu.SSE2).plus("-O0"), ".o"),
        libraries.yuv_units(["unit_test/*"]),
    )


def build_and_test(cpu: Cpu, tests: list[Path]) -> list[str]:
    place = folder(f"suite/{cpu.value}")
    report, program, results = place / "report", place / "unit_test", place / "results.json"
    report.write_text("")
    objects = []
    for unit in libraries.yuv_units(["source/*"]):
        objects.append(place / f"{unit.source.stem}.o")
        compiler = unit.compile(Variant.DEFAULT, cpu).plus("-o", objects[-1])
        Command(compiler.words, options(Variant.DEFAULT, report)).output()
    Command([tool("clang++"), *tests, *objects, "-lgtest", "-o", program]).output()
    # A failing test makes this command fail, and its output names the test.
    Command([program, "--gtest_brief=1", f"--gtest_output=json:{results}"]).output()
    totals = json.loads(results.read_text())
    run = totals["tests"] - totals["disabled"]
    passed = f"{run - totals['failures']:,} of {run:,}"
    return [str(cpu), str(count_changes(report)), passed]


def measure(selection: Selection) -> Iterator[str]:
    cpus = selection.cpus(CPUS)
    if cpus and selection.names(["libyuv"]):
        tests = build_tests()
        rows = each("suite, building and testing", lambda cpu: build_and_test(cpu, tests), cpus)
        yield table(["CPU", "Changes reported", "Tests passed"], rows)
