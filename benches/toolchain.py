"""The plugin, the compilers that load it, and the builds that are compared."""

import functools
import hashlib
import json
import platform
import re
import shutil
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from process import Command, Failure

BENCHES = Path(__file__).resolve().parent
ROOT = BENCHES.parent
WORK = ROOT / "target/bench"
# From conda-forge. `make bench` installs it.
GCC = ROOT / "target/gcc/bin/x86_64-conda-linux-gnu-gcc"


class Variant(Enum):
    STOCK = "Stock"
    TTI = "`cost=tti`"
    DEFAULT = "polarity"
    GCC = "GCC"


WITH_PLUGIN = [Variant.TTI, Variant.DEFAULT]
PAIR = [Variant.STOCK, Variant.DEFAULT]
# A copy of the stock build, which differs from it in a race by noise alone.
CONTROL = "Stock again"


class Cpu(Enum):
    SSE2 = "x86-64"
    AVX2 = "x86-64-v3"
    AVX512 = "x86-64-v4"
    Native = "native"
    AArch64 = "armv8-a"

    def __str__(self) -> str:
        return "AVX-512" if self is Cpu.AVX512 else self.name

    def clang_flags(self) -> list[str]:
        cross = ["--target=aarch64-linux-gnu"]
        return [f"-march={self.value}", *(cross if self is Cpu.AArch64 else [])]


def runnable_cpus() -> list[Cpu]:
    has_avx512 = "avx512bw" in Path("/proc/cpuinfo").read_text()
    return [Cpu.SSE2, Cpu.AVX2, *([Cpu.AVX512] if has_avx512 else []), Cpu.Native]


class Plugin(NamedTuple):
    path: Path
    bindir: Path
    major: str


@functools.cache
def plugin() -> Plugin:
    """Builds the plugin and copies it, so that a rebuild cannot change it during a run."""
    build = Command(["cargo", "build", "--release", "--manifest-path", ROOT / "Cargo.toml"])
    messages = list(map(json.loads, build.plus("--message-format=json").output().splitlines()))
    found = dict(pair for message in messages for pair in message.get("env", []))
    files = [Path(name) for message in messages for name in message.get("filenames", [])]
    library = next(file for file in files if file.name == "libpolarity.so")
    copy = folder("plugins") / f"{hashlib.sha256(library.read_bytes()).hexdigest()[:16]}.so"
    if not copy.exists():
        shutil.copy(library, copy)
    return Plugin(copy, Path(found["LLVM_BINDIR"]), found["LLVM_MAJOR"])


def folder(name: str) -> Path:
    (WORK / name).mkdir(parents=True, exist_ok=True)
    return WORK / name


def tool(name: str) -> Path:
    return plugin().bindir / name


def options(variant: Variant, report: Path | None = None) -> dict[str, str]:
    """The plugin's environment. It is always set, so that the caller's cannot leak in."""
    items = ["cost=tti" if variant is Variant.TTI else "cost=measured"]
    return {"POLARITY_OPTIONS": ";".join(items + ([f"report={report}"] if report else []))}


def count_changes(report: Path) -> int:
    return len(re.findall(r"^polarity: (?:[\d.]+x|varies) ", report.read_text(), re.MULTILINE))


def code_bytes(binary: Path) -> int:
    """The size of a linked file's machine code."""
    sections = Command([tool("llvm-size"), "-A", binary]).output()
    return sum(map(int, re.findall(r"^\.text +(\d+)", sections, re.MULTILINE)))


def c_compiler(variant: Variant, cpu: Cpu) -> Command:
    """Compiles C or C++ at -O3."""
    driver = GCC if variant is Variant.GCC else tool("clang")
    load = [f"-fpass-plugin={plugin().path}"] if variant in WITH_PLUGIN else []
    flags = ["-O3", "-DNDEBUG", "-w", *cpu.clang_flags(), *load]
    return Command([driver, *flags], options(variant))


def opt(variant: Variant, report: Path | None = None) -> Command:
    """Runs the late pass alone. Stock code takes the same route, since routes differ in output."""
    load = [f"-load-pass-plugin={plugin().path}", "-passes=polarity"]
    passes = load if variant in WITH_PLUGIN else ["-passes=verify"]
    return Command([tool("opt"), *passes], options(variant, report))


def llc() -> Command:
    return Command([tool("llc"), "-O3", "-relocation-model=pic"])


@functools.cache
def rustc_version() -> tuple[str, str]:
    """The versions of rustc and of its LLVM."""
    lines = Command(["rustc", "-vV"]).output().splitlines()[1:]
    about = dict(line.split(": ", 1) for line in lines)
    return about["release"], about["LLVM version"]


def rust_plugin_flags(variant: Variant) -> list[str]:
    release, llvm = rustc_version()
    if llvm.split(".")[0] != plugin().major:
        raise Failure(
            f"rustc {release} has LLVM {llvm}, but the plugin is built for LLVM {plugin().major}: "
            "set LLVM_CONFIG or RUSTUP_TOOLCHAIN so that they match"
        )
    return [f"-Zllvm-plugins={plugin().path}"] if variant in WITH_PLUGIN else []


def rust_environment(variant: Variant) -> dict[str, str]:
    return {**options(variant), "RUSTC_BOOTSTRAP": "1"}


def with_rust_flags(command: Command, variant: Variant, cpu: Cpu) -> Command:
    """Completes a command that ends in rustc's flags."""
    words = [*command.words, f"-Ctarget-cpu={cpu.value}", *rust_plugin_flags(variant)]
    return Command(words, rust_environment(variant))


def describe_machine() -> str:
    cpuinfo = Path("/proc/cpuinfo").read_text()
    about = dict(re.findall(r"^(.+?)\t*: (.*)$", cpuinfo, re.MULTILINE))
    llvm = Command([tool("llvm-config"), "--version"]).output().strip()
    gcc = Command([GCC, "-dumpfullversion"]).output().strip()
    return (
        f"{about['model name']} (family {about['cpu family']}, model {about['model']}), "
        f"{int(about['processor']) + 1} {'virtual ' if 'hypervisor' in about['flags'] else ''}"
        f"cores, {platform.freedesktop_os_release()['PRETTY_NAME']}; "
        f"LLVM {llvm}, rustc {rustc_version()[0]}, GCC {gcc}."
    )
