"""Builds the programs that do whole jobs, each as a shared library.

A job is a function in inputs/jobs or inputs/parsers. Its last argument receives a buffer from
malloc, and it returns that buffer's size, or 0 if it failed.
"""

from pathlib import Path

import libraries
from cache import cached
from libraries import Unit
from toolchain import Cpu, Variant, c_compiler

PARSERS = "serde_json, csv, miniz_oxide"
FLAGS = ["-fPIC", "-falign-functions=64"]


def units(program: str) -> list[Unit]:
    def with_job(name: str, library: list[Unit]) -> list[Unit]:
        return [*library, Unit(libraries.INPUTS / f"jobs/{name}.c", library[0].flags)]

    match program:
        case "SQLite":
            return with_job("sqlite", [libraries.sqlite_unit()])
        case "zlib":
            return with_job("zlib", libraries.zlib_units())
        case "stb_image":
            return [libraries.stb_unit("stb_image"), Unit(libraries.INPUTS / "jobs/png.c")]
        case "libwebp":
            folders = ["src/enc/*", "src/dsp/*", "src/utils/*", "sharpyuv/*"]
            return with_job("webp", libraries.webp_units(folders))
    raise ValueError(program)


def build(program: str, cpu: Cpu, variant: Variant) -> Path:
    if program == PARSERS:
        return libraries.rust_library("parsers", variant, cpu, "profile.release")
    objects = [cached(unit.compile(variant, cpu).plus(*FLAGS), ".o") for unit in units(program)]
    link = c_compiler(Variant.STOCK, cpu).plus("-shared", "-Wl,-Bsymbolic", *objects, "-lm")
    return cached(link, ".so")
