"""The real libraries that are measured, from Debian's packages and inputs/Cargo.lock."""

import functools
import json
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from process import Command, Failure, Word
from toolchain import BENCHES, Cpu, Variant, c_compiler, folder, rust_environment, rust_plugin_flags

INPUTS = BENCHES / "inputs"

C_LIBRARIES = ["libwebp", "simdutf", "stb", "Eigen"]
CRATES = ["image-webp", "encoding_rs", "zune-jpeg"]

# The files in which the compiler, rather than intrinsics or assembly, makes the vector code.
WEBP_PIXEL_CODE = (
    "dsp/alpha_processing",
    "dsp/dec",
    "dsp/enc",
    "dsp/filters",
    "dsp/lossless",
    "dsp/lossless_enc",
    "dsp/yuv",
    "enc/near_lossless_enc",
    "enc/picture_tools_enc",
)


@dataclass(frozen=True)
class Unit:
    """A C or C++ translation unit."""

    source: Path
    flags: tuple[str, ...] = ()

    def compile(self, variant: Variant, cpu: Cpu) -> Command:
        return c_compiler(variant, cpu).plus(*self.flags, "-c", self.source)


def cargo(action: str, *words: Word) -> Command:
    return Command(["cargo", action, "--locked", "--manifest-path", INPUTS / "Cargo.toml", *words])


def cargo_release(action: str, crate: str, place: str) -> Command:
    """Acts on one crate. Builds that may run side by side each need their own `place`."""
    return cargo(action, "--release", "--package", crate, "--target-dir", folder(f"cargo/{place}"))


def rust_library(name: str, variant: Variant, cpu: Cpu, plugin_in: str) -> Path:
    """Builds inputs/NAME, with the variant's plugin in the Cargo profile `plugin_in`."""
    place = f"{name}-{cpu.value}"
    flags = f"{plugin_in}.rustflags={json.dumps(rust_plugin_flags(variant))}"
    build = cargo_release("build", f"bench-{name}", place)
    words = [*build.words, "-Zprofile-rustflags", "--config", flags]
    everywhere = {"RUSTFLAGS": f"-Ctarget-cpu={cpu.value} -Cllvm-args=-align-all-functions=6"}
    Command(words, {**rust_environment(Variant.DEFAULT), **everywhere}).output()
    built = folder(f"cargo/{place}") / f"release/libbench_{name}.so"
    return Path(shutil.copy(built, folder("rust") / f"{place}-{variant.name.lower()}.so"))


@functools.cache
def crate_folders() -> dict[str, Path]:
    packages = json.loads(cargo("metadata", "--format-version=1").output())["packages"]
    return {package["name"]: Path(package["manifest_path"]).parent for package in packages}


def installed(path: str, package: str) -> Path:
    if not Path(path).exists():
        raise Failure(f"{path} is missing: install the Debian package {package}")
    return Path(path)


def webp_folder() -> Path:
    return crate_folders()["libwebp-sys"] / "vendor"


def webp_units(patterns: Iterable[str]) -> list[Unit]:
    root = webp_folder()
    sources = [source for pattern in patterns for source in sorted(root.glob(f"{pattern}.c"))]
    return [Unit(source, (f"-I{root}",)) for source in sources]


def yuv_units(patterns: Iterable[str]) -> list[Unit]:
    root = crate_folders()["yuv-sys"] / "libyuv"
    sources = [source for pattern in patterns for source in sorted(root.glob(f"{pattern}.cc"))]
    return [Unit(source, (f"-I{root}/include",)) for source in sources]


def stb_unit(name: str) -> Unit:
    header = installed(f"/usr/include/stb/{name}.h", "libstb-dev")
    return Unit(header, (f"-D{name.upper()}_IMPLEMENTATION", "-xc"))


def zlib_units() -> list[Unit]:
    root = crate_folders()["libz-sys"] / "src/zlib"
    return [Unit(source, (f"-I{root}",)) for source in sorted(root.glob("[!g]*.c"))]


def sqlite_unit() -> Unit:
    root = crate_folders()["libsqlite3-sys"] / "sqlite3"
    return Unit(root / "sqlite3.c", (f"-I{root}",))


def simd_heavy_units(library: str) -> list[Unit]:
    """The files of one of C_LIBRARIES that are rich in vector code on AVX2."""
    match library:
        case "libwebp":
            return webp_units(f"src/{name}" for name in WEBP_PIXEL_CODE)
        case "simdutf":
            kernels = ("WESTMERE=0", "HASWELL=1", "ARM64=0", "ICELAKE=0")
            flags = tuple(f"-DSIMDUTF_IMPLEMENTATION_{kernel}" for kernel in kernels)
            return [Unit(crate_folders()["simdutf"] / "cpp/simdutf.cpp", flags)]
        case "stb":
            return [stb_unit("stb_image"), stb_unit("stb_image_write")]
        case "Eigen":
            headers = installed("/usr/include/eigen3", "libeigen3-dev")
            return [Unit(INPUTS / "eigen.cpp", (f"-I{headers}",))]
    raise ValueError(library)
