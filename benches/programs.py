"""Builds the programs that do whole jobs: a driver in inputs/jobs, and an unmodified library."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import debian
import libraries
from libraries import Unit
from process import Command
from toolchain import Cpu, Variant, folder, rust_environment, rust_plugin_flags, tool

DRIVERS = libraries.INPUTS / "jobs"
# Where its functions happen to lie can move a job by a quarter, so each is linked in several orders.
PLACEMENTS = [f"-Wl,--shuffle-sections=.text*={seed}" for seed in range(1, 6)]


@dataclass(frozen=True)
class Job:
    driver: str
    # The kind of its inputs, as in `long.json`.
    inputs: str
    # A C or C++ library's units, and the flags for them and for the driver.
    library: Callable[[], tuple[list[Unit], tuple[str, ...]]] = lambda: ([], ())

    @property
    def name(self) -> str:
        return Path(self.driver).stem


class Build(NamedTuple):
    programs: list[Path]
    # The CPU time that it took to compile.
    seconds: float


def from_debian(
    package: str, include: str, sources: str = "", *flags: str
) -> Callable[[], tuple[list[Unit], tuple[str, ...]]]:
    def library() -> tuple[list[Unit], tuple[str, ...]]:
        root = debian.source(package)
        every = (f"-I{root / include}", *flags)
        return [Unit(root / source, every) for source in sources.split()], every

    return library


def bundled(units: list[Unit]) -> tuple[list[Unit], tuple[str, ...]]:
    return units, units[0].flags


TUNED = [
    Job("algorithms.cpp", "floats"),
    Job("cjson.c", "json", from_debian("cjson", "", "cJSON.c")),
    Job("csv.rs", "csv"),
    Job("html-escape.rs", "csv"),
    Job("libcsv.c", "csv", from_debian("libcsv", "", "libcsv.c")),
    Job("md4c.c", "md", from_debian("md4c", "src", "src/md4c.c src/md4c-html.c src/entity.c")),
    Job("nlohmann-json.cpp", "json", from_debian("nlohmann-json3", "include")),
    Job("picojson.cpp", "json", from_debian("picojson", "")),
    Job("png.c", "rgba", from_debian("libstb", "")),
    Job(
        "pugixml.cpp", "xml", from_debian("pugixml", "src", "src/pugixml.cpp", "-DPUGIXML_NO_XPATH")
    ),
    Job("qoi.c", "rgba", from_debian("qoi", "")),
    Job("quick-xml.rs", "xml"),
    Job(
        "rapidjson.cpp",
        "json",
        from_debian("rapidjson", "include", "", "-fdelayed-template-parsing"),
    ),
    Job("serde_json.rs", "json"),
    Job("sqlite.c", "sql", lambda: bundled([libraries.sqlite_unit()])),
    Job("tinyxml2.cpp", "xml", from_debian("tinyxml2", "", "tinyxml2.cpp")),
]
# No change to the plugin is to be made for the sake of these.
HELD_OUT = [
    Job("json.rs", "json"),
    Job(
        "jsoncpp.cpp",
        "json",
        from_debian(
            "libjsoncpp",
            "include",
            "src/lib_json/json_reader.cpp src/lib_json/json_value.cpp src/lib_json/json_writer.cpp",
        ),
    ),
    Job("rapidxml.cpp", "xml", from_debian("rapidxml", "", "", "-fdelayed-template-parsing")),
    Job("roxmltree.rs", "xml"),
    Job("zlib.c", "json", lambda: bundled(libraries.zlib_units())),
]


def build(job: Job, cpu: Cpu, variant: Variant) -> Build:
    place = folder(f"jobs/{job.name}-{cpu.value}-{variant.name.lower()}")
    programs = [place / f"placed-{number}" for number in range(len(PLACEMENTS))]
    language = build_rust if job.driver.endswith(".rs") else build_c
    return Build(programs, language(job, cpu, variant, programs))


def build_c(job: Job, cpu: Cpu, variant: Variant, programs: list[Path]) -> float:
    units, flags = job.library()
    units = [*units, Unit(DRIVERS / job.driver, flags)]
    objects = [programs[0].with_name(f"{number}.o") for number in range(len(units))]
    seconds = sum(
        unit.compile(variant, cpu).plus("-ffunction-sections", "-o", file).usage().seconds
        for unit, file in zip(units, objects, strict=True)
    )
    for program, placement in zip(programs, PLACEMENTS, strict=True):
        Command([tool("clang++"), "-fuse-ld=lld", placement, *objects, "-o", program]).output()
    return seconds


def build_rust(job: Job, cpu: Cpu, variant: Variant, programs: list[Path]) -> float:
    target = programs[0].with_name("cargo")
    # With a target named, build scripts and macros do not get the flags.
    cargo = libraries.cargo("rustc", "--release", "--target=host-tuple", "--target-dir", target)
    cargo = cargo.plus("--package=bench-jobs", f"--bin={job.name}", f"--features={job.name}", "--")
    flags = [f"-Ctarget-cpu={cpu.value}", *rust_plugin_flags(variant)]
    environment = {**rust_environment(variant), "CARGO_ENCODED_RUSTFLAGS": "\x1f".join(flags)}
    seconds = []
    for program, placement in zip(programs, PLACEMENTS, strict=True):
        seconds.append(
            Command(cargo.plus(f"-Clink-arg={placement}").words, environment).usage().seconds
        )
        shutil.copy(next(target.glob(f"*/release/{job.name}")), program)
    shutil.rmtree(target)
    return seconds[0]
