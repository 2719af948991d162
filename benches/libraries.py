"""The real libraries that are measured, from Debian's packages and inputs/Cargo.lock."""

import functools
import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from process import Command, Failure, Word
from toolchain import BENCHES, Cpu, Variant, c_compiler, folder

INPUTS = BENCHES / "inputs"

C_LIBRARIES = ["libwebp", "simdutf", "stb", "Eigen"]
CRATES = ["image-webp", "encoding_rs"]
# Never tune the plugin to these: they show whether its gains carry over.
HELD_OUT_C_LIBRARIES = ["libyuv", "CRoaring"]
HELD_OUT_CRATES = ["zune-jpeg"]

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
YUV_PIXEL_CODE = ("compare_common", "rotate_common", "row_common", "scale_common")
SIMDUTF_KERNELS = {
    "WESTMERE": Cpu.SSE42,
    "HASWELL": Cpu.AVX2,
    "ARM64": Cpu.AArch64,
    "ICELAKE": None,
}


@dataclass(frozen=True)
class Unit:
    """A C or C++ translation unit."""

    source: Path
    flags: tuple[str, ...] = ()

    def compile(self, variant: Variant, cpu: Cpu, report: Path | None = None) -> Command:
        return c_compiler(variant, cpu, report).plus(*self.flags, "-c", self.source)


def cargo(action: str, *words: Word) -> Command:
    return Command(["cargo", action, "--locked", "--manifest-path", INPUTS / "Cargo.toml", *words])


def cargo_release(action: str, crate: str, place: str) -> Command:
    """Acts on one crate. Builds that may run side by side each need their own `place`."""
    return cargo(action, "--release", "--package", crate, "--target-dir", folder(f"cargo/{place}"))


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


def units(library: str, cpu: Cpu) -> list[Unit]:
    """The SIMD-heavy files of a library. simdutf has none for SSE2."""
    match library:
        case "libwebp":
            return webp_units(f"src/{name}" for name in WEBP_PIXEL_CODE)
        case "simdutf":
            flags = tuple(
                f"-DSIMDUTF_IMPLEMENTATION_{kernel}={int(target is cpu)}"
                for kernel, target in SIMDUTF_KERNELS.items()
            )
            source = crate_folders()["simdutf"] / "cpp/simdutf.cpp"
            return [Unit(source, flags)] if cpu in SIMDUTF_KERNELS.values() else []
        case "stb":
            return [stb_unit("stb_image"), stb_unit("stb_image_write")]
        case "Eigen":
            headers = installed("/usr/include/eigen3", "libeigen3-dev")
            return [Unit(INPUTS / "eigen.cpp", (f"-I{headers}",))]
        case "libyuv":
            return yuv_units(f"source/{name}" for name in YUV_PIXEL_CODE)
        case "CRoaring":
            return [Unit(crate_folders()["croaring-sys"] / "CRoaring/roaring.c")]
    raise ValueError(library)
