"""Counts the instructions in llc's output."""

import re
from typing import NamedTuple

# How often a loop is taken to run, for telling whether a function got better or worse.
TRIPS = 16

FUNCTION = re.compile(r"-- Begin function (\S+)(.*?)-- End function", re.DOTALL)
BLOCK_LABEL = re.compile(r"^(?:\.LBB\w+:|(?:#|//) %bb\.)", re.MULTILINE)
# A header also lists its parents and children, with their depths.
OWN_DEPTH = re.compile(r"(?:Loop Header:|in Loop: Header=\w+) Depth=(\d+)")
INSTRUCTION = re.compile(r"^\t[a-z]", re.MULTILINE)


class Count(NamedTuple):
    total: int
    in_loops: int
    weighted: int


def count_function(body: str) -> Count:
    total = in_loops = weighted = 0
    for block in BLOCK_LABEL.split(body):
        comment = OWN_DEPTH.search(block)
        depth = int(comment[1]) if comment else 0
        instructions = len(INSTRUCTION.findall(block))
        total += instructions
        in_loops += instructions if depth else 0
        weighted += instructions * TRIPS**depth
    return Count(total, in_loops, weighted)


def count_functions(assembly: str) -> dict[str, Count]:
    return {name: count_function(body) for name, body in FUNCTION.findall(assembly)}
