#!/usr/bin/env python3
"""Rewrite the CHECK lines of a rule's test from what the plugin makes of it today.

    lit/rules/update-checks.py target/release/libpolarity.so lit/rules/NAME.ll...

`opt` comes from PATH. Read the diff: the script records a wrong rewrite as readily as a right one.
"""

import re
import shlex
import subprocess
import sys
from pathlib import Path

RUN = re.compile(r"(?m)^; RUN: %opt (.*) \| FileCheck %s(?: --check-prefixes=CHECK,(\w+))?$")
CHECK = re.compile(r"(?m)^; (?!RUN|REQUIRES)[A-Z][A-Z0-9]*(-LABEL|-NEXT)?: .*\n")
FUNCTION = re.compile(r"(?ms)^define [^@]*@(\w+)\(.*?\{\n(.*?)^\}")


def patterns(body: str) -> list[str]:
    """The lines of a function, in a form that every supported LLVM's output matches."""
    body = re.sub(r" *;.*", "", body)
    for number in set(re.findall(r"%(\d+)\b", body)):
        body = re.sub(rf"%{number}\b", f"[[T{number}]]", body)
        body = body.replace(f"[[T{number}]]", f"[[T{number}:%[0-9]+]]", 1)
    body = re.sub(r"splat \((.*?)\)", r"{{.*}}\1{{.*}}", body)
    return [line.strip() for line in body.splitlines() if line.strip()]


def update(plugin: str, path: Path) -> None:
    text = CHECK.sub("", path.read_text())
    outputs = {}
    for arguments, prefix in RUN.findall(text):
        command = ["opt", "-load-pass-plugin", plugin, *shlex.split(arguments.replace("%s", "-"))]
        output = subprocess.check_output(command, input=text, text=True)
        outputs[prefix] = {name: patterns(body) for name, body in FUNCTION.findall(output)}

    def with_checks(function: re.Match[str]) -> str:
        bodies = {prefix: output[function[1]] for prefix, output in outputs.items()}
        first, *others = bodies.values()
        if all(other == first for other in others):
            bodies = {"CHECK": first}
        checks = [f"; CHECK-LABEL: @{function[1]}(\n"]
        for prefix, lines in bodies.items():
            for line, before in zip(lines, ["", *lines], strict=False):
                # A blank line comes before each label but the first.
                directive = f"{prefix}:" if before and line.endswith(":") else f"{prefix}-NEXT:"
                checks.append(f"; {directive:<12} {line}\n")
        return "".join(checks) + function[0]

    path.write_text(FUNCTION.sub(with_checks, text))


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    for name in sys.argv[2:]:
        update(sys.argv[1], Path(name))
