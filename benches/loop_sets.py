"""Builds the loops under loops/, and the program that runs them."""

import re
from pathlib import Path

from cache import cached
from process import Command
from selection import Selection
from toolchain import BENCHES, Cpu, Variant, c_compiler, tool, with_rust_flags

SOURCES = BENCHES / "loops"
SETS = {"everyday": "Everyday loops", "held-out": "Held-out loops"}
LANGUAGES = {"C": "c", "C++": "cpp", "Rust": "rs"}
ELEMENTS = 16_000


def source(loop_set: str, language: str) -> Path:
    return SOURCES / loop_set / f"loops.{LANGUAGES[language]}"


def compiled(loop_set: str, cpu: Cpu, language: str, variant: Variant) -> Path:
    """The loops in C or C++, as an object file."""
    standard = "-std=c++20" if language == "C++" else "-std=c17"
    flags = [standard, "-fPIC", "-falign-functions=64", "-falign-loops=64", "-c"]
    return cached(c_compiler(variant, cpu).plus(*flags, source(loop_set, language)), ".o")


def library(loop_set: str, cpu: Cpu, language: str, variant: Variant) -> Path:
    """One language's loops, as a shared library."""
    if language != "Rust":
        linker = Command([tool("clang++"), "-shared"])
        return cached(linker.plus(compiled(loop_set, cpu, language, variant)), ".so")
    flags = ["--edition=2024", "--crate-type=cdylib", "-Copt-level=3", "-Ccodegen-units=1"]
    aligned = ["-Cllvm-args=-align-all-functions=6", "-Cllvm-args=-align-loops=64"]
    rustc = Command(["rustc", *flags, *aligned, source(loop_set, language)])
    return cached(with_rust_flags(rustc, variant, cpu), ".so", [SOURCES / "export.rs"])


def timer_objects(loop_set: str, cpu: Cpu) -> list[Path]:
    compiler = Command([tool("clang++"), "-O2", "-std=c++20", *cpu.clang_flags(), "-c"])
    return [
        cached(compiler.plus(file), ".o", sorted(SOURCES.glob("*.hpp")))
        for file in (SOURCES / "timer.cpp", SOURCES / loop_set / "calls.cpp")
    ]


def timer(loop_set: str) -> Path:
    return cached(Command([tool("clang++"), *timer_objects(loop_set, Cpu.SSE2)]), ".exe")


def chosen_names(loop_set: str, selection: Selection) -> str:
    """The selected loops, as the timer takes them."""
    offered = [f"{loop_set}/{name}" for name in Command([timer(loop_set), "list"]).output().split()]
    return ",".join(name.removeprefix(f"{loop_set}/") for name in selection.names(offered))


def opcodes(binary: Path) -> dict[str, list[str]]:
    """Each function's opcodes, which tell whether two builds of it differ."""
    objdump = Command([tool("llvm-objdump"), "-d", "--no-show-raw-insn", "--no-leading-addr"])
    functions = re.findall(r"(?ms)^<(\w+)>:\n(.*?)(?=^<|\Z)", objdump.plus(binary).output())
    return {name: re.findall(r"(?m)^\s+(?!nop|int3)(\w+)", body) for name, body in functions}
