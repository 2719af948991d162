"""Runs the examples in a Markdown page, a section at a time.

```console          `$ ` starts a command and `\\` continues it. Every other line must be in
                    the section's output, in order; `...` stands for any text.
```LANG file=NAME   is written to NAME before the section's commands run.
```sh               is not run.

`-22` becomes the LLVM under test. `<!-- needs LLVM 22 -->` skips the section on any other,
and `<!-- needs rustc's LLVM -->` unless rustc has the same one.
"""

import re

import pytest
from support import LLVM, ROOT, run, rustc_matches

BLOCK = re.compile(r"^```(\w*)(?: file=(\S+))?\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*\n)", re.MULTILINE)


def sections(page):
    """The text under each heading that has something to run."""
    found, heading, fenced = {"": ""}, "", False
    for line in (ROOT / page).read_text().splitlines(keepends=True):
        fenced ^= line.startswith("```")
        if line.startswith("#") and not fenced:
            heading = line.strip("# \n")
        found[heading] = found.get(heading, "") + line
    return {heading: text for heading, text in found.items() if "```console\n" in text}


def skip_unless_supported(text):
    if (needed := re.search(r"<!-- needs LLVM (\d+) -->", text)) and needed[1] != LLVM:
        pytest.skip(f"needs LLVM {needed[1]}")
    if "<!-- needs rustc's LLVM -->" in text and not rustc_matches():
        pytest.skip("rustc has another LLVM")


def follow(text, directory, prefix="/usr/local"):
    """Does what a section shows, with `prefix` for the /usr/local in its files."""
    skip_unless_supported(text)
    script, expected = "", []
    for language, name, body in BLOCK.findall(re.sub(r"-22(?!\d)", f"-{LLVM}", text)):
        if name:
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            (directory / name).write_text(body.replace("/usr/local", str(prefix)))
        elif language == "console":
            script += "".join(COMMAND.findall(body))
            expected += COMMAND.sub("", body).splitlines()

    output = run(script, directory)
    rest = " ".join(output.split())
    for line in expected:
        for piece in " ".join(line.split()).split("..."):
            assert piece.strip() in rest, f"no {line!r} in:\n{output}"
            rest = rest[rest.index(piece.strip()) + len(piece.strip()) :]
