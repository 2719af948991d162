"""Measures stock LLVM, the plugin and GCC, side by side.

Tables go to stdout as Markdown and work files to target/bench. docs/benchmarks.md says how to run it.
"""

import argparse
import platform
import re
import sys

from markdown import replace_block
from process import Failure
from sections import aarch64, arrow, bounds, compile_time, jobs, loops, suite
from selection import Selection
from toolchain import ROOT, Cpu, describe_machine

USERS_PAGE, OTHER_PAGE = ROOT / "docs/performance.md", ROOT / "docs/benchmarks.md"
SECTIONS = {
    "jobs": jobs.measure,
    "loops": loops.measure,
    "aarch64": aarch64.measure,
    "arrow": arrow.measure,
    "compile": compile_time.measure,
    "bounds": bounds.measure,
    "suite": suite.measure,
}
CPUS = {str(cpu).lower(): cpu for cpu in Cpu}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sections", nargs="*", metavar="SECTION", help=f"{', '.join(SECTIONS)} (default: all)"
    )
    parser.add_argument(
        "--only",
        metavar="REGEX",
        default="",
        help="only the matching loops (named SET/LOOP), column types, jobs, builds or shapes",
    )
    parser.add_argument(
        "--cpu", action="append", choices=CPUS, help="only this CPU; may be repeated"
    )
    parser.add_argument("--update", action="store_true", help="rewrite the tables under docs/")
    arguments = parser.parse_args()
    for name in arguments.sections:
        if name not in SECTIONS:
            parser.error(f"no section is called {name}: choose from {', '.join(SECTIONS)}")
    if arguments.update and (arguments.only or arguments.cpu):
        parser.error("--update takes whole sections, so it cannot go with --only or --cpu")
    try:
        arguments.only = re.compile(arguments.only)
    except re.error as error:
        parser.error(f"--only: {error}")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    if platform.machine() != "x86_64":
        raise Failure(f"the benchmark runs x86-64 code, and this machine is {platform.machine()}")
    selection = Selection(arguments.only, [CPUS[name] for name in arguments.cpu or CPUS])
    print("building the plugin", file=sys.stderr)
    machine = describe_machine()
    print(machine)
    for name in arguments.sections or SECTIONS:
        print(f"\n## {name}", flush=True)
        blocks = []
        for block in SECTIONS[name](selection):
            print(f"\n{block}", flush=True)
            blocks.append(block)
        if not blocks:
            print("\nNothing in this section matches.")
        if arguments.update:
            replace_block(USERS_PAGE, "machine", machine)
            page = USERS_PAGE if name in ("jobs", "compile") else OTHER_PAGE
            replace_block(page, name, "\n\n".join(blocks))


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(f"error: {failure}")
