"""The commands in the manual work, and print what it says."""

import pytest
from manual import follow, sections
from support import ROOT, needs_avx2, respelled

pytestmark = needs_avx2

USAGE = "docs/usage.md"
PAGES = [str(page.relative_to(ROOT)) for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]]

# What each section of the usage page builds, which must show the gain.
PRODUCTS = {
    "clang": ["pick"],
    "clang with LTO": ["pick"],
    "CMake": ["build/pick", "build-lto/pick"],
    "Make": ["pick"],
    "Meson": ["build/pick", "build-lto/pick"],
    "Cargo": ["target/release/libpick.so"],
    "C in a build script": ["target/release/pick"],
    "rustc": ["libpick.so"],
    "opt": ["pick.o"],
    "llc": ["pick.o"],
    "ccache": ["pick.o"],
    "The ThinLTO cache": ["pick"],
    "Distributed ThinLTO": ["pick"],
}


@pytest.mark.parametrize("heading", {**sections(USAGE), **PRODUCTS})
def test_usage(heading, project, prefix):
    follow(sections(USAGE)[heading], project, prefix)
    for product in PRODUCTS.get(heading, []):
        assert respelled(project / product), product


@pytest.mark.parametrize(
    ("page", "heading"),
    [(page, heading) for page in sorted(PAGES) if page != USAGE for heading in sections(page)],
)
def test_other_pages(page, heading, checkout):
    follow(sections(page)[heading], checkout)


def test_demo(checkout):
    follow(
        "```console\n$ make demo\nvpxor\nretq\n"
        "pick.c:9:...remark: respelled with\nimproved 1 of 1 functions\n"
        "stb_image.h:...remark: respelled with\n```",
        checkout,
    )
