"""Running commands, and reading the machine code that comes out."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
LLVM = os.environ["LLVM"]
PLUGIN = os.environ["PLUGIN"]
FLAGS = "-O2 -march=x86-64-v3"

CMAKE_LISTS = """
cmake_minimum_required(VERSION 3.17)
project(pick C)
find_package(Polarity 0.1 REQUIRED)
add_library(pick SHARED pick.c)
target_link_libraries(pick PRIVATE Polarity::polarity)
"""

needs_avx2 = pytest.mark.skipif(
    " avx2" not in Path("/proc/cpuinfo").read_text(), reason="the examples are for AVX2"
)


def run(script, directory, *arguments, succeeds=True):
    """All that a bash script prints. Paths go in as $1, $2 and so on."""
    result = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", script, "bash", *arguments],
        cwd=directory,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    assert (result.returncode == 0) == succeeds, f"{script}\n{result.stdout}"
    return result.stdout


def copy_checkout(destination):
    """The working tree as it is just after `make`."""
    shutil.copytree(ROOT, destination, ignore=shutil.ignore_patterns("target", ".git"))
    for directory in [Path(PLUGIN).parent, "target/release"]:
        (destination / directory).mkdir(parents=True)
        for name in ["rustc-wrapper", "libpolarity_preload.so", "libpolarity.so"]:
            shutil.copy((ROOT / PLUGIN).with_name(name), destination / directory)
    return destination


def rustc_matches():
    return f"LLVM version: {LLVM}." in run("rustc -vV", ROOT)


def respelled(binary):
    """Whether `pick` has lost the vpxor that `<` costs on AVX2."""
    code = run('llvm-objdump --disassemble-symbols=pick "$1"', ROOT, binary)
    assert "vpcmpeqw" in code, code
    return not re.search(r"\bvpxor\b", code)


def vectorised(binary):
    """Whether it has the vector code that the search in `red_run` calls."""
    return "polarity.scan" in run('llvm-nm "$1"', ROOT, binary)
