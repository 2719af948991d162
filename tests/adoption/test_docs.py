"""The commands in the manual work, and print what it says."""

import pytest
from manual import follow, sections
from support import ROOT, needs_avx2, respelled, vectorised

pytestmark = needs_avx2

USAGE = "docs/usage.md"
PAGES = [str(page.relative_to(ROOT)) for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]]

# What each section of the usage page builds, which must show the late pass's work.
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
# They must show the early pass's work too, unless that is in another file or there is none.
EARLY_PRODUCTS = {**PRODUCTS, "opt": ["main.o"], "ccache": ["main.o"], "llc": []}


@pytest.mark.parametrize("heading", {**sections(USAGE), **PRODUCTS})
def test_usage(heading, project, prefix):
    follow(sections(USAGE)[heading], project, prefix)
    for product in PRODUCTS.get(heading, []):
        assert respelled(project / product), product
    for product in EARLY_PRODUCTS.get(heading, []):
        assert vectorised(project / product), product


@pytest.mark.parametrize(
    ("page", "heading"),
    [(page, heading) for page in sorted(PAGES) if page != USAGE for heading in sections(page)],
)
def test_other_pages(page, heading, checkout):
    follow(sections(page)[heading], checkout)


def test_demo(checkout):
    follow(
        "```console\n$ make demo\nvpxor\nretq\n"
        "in paragraphs: ... ms without, ... ms with the plugin\nin words: ...x\n```",
        checkout,
    )
