"""Runs commands: plainly, measured, or many at once behind a progress line."""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
Word = str | Path


class Failure(Exception):
    """The benchmark cannot go on. The message says why."""


class Usage(NamedTuple):
    """User and system time of a process tree, and the peak memory of its largest process."""

    seconds: float
    mebibytes: float


@dataclass(frozen=True)
class Command:
    words: list[Word]
    environment: Mapping[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        settings = [f"{name}={value}" for name, value in self.environment.items()]
        return shlex.join(map(str, [*settings, *self.words]))

    def plus(self, *words: Word) -> "Command":
        return Command([*self.words, *words], self.environment)

    def under(self, *wrapper: Word) -> "Command":
        return Command([*wrapper, *self.words], self.environment)

    def output(self) -> str:
        return self._run()[0]

    def usage(self) -> Usage:
        # A child inherits this process's peak memory, so GNU time has to stand in between.
        with tempfile.NamedTemporaryFile("r") as peak:
            _, seconds = self.under("time", "--format=%M", f"--output={peak.name}")._run()
            return Usage(seconds, int(peak.read()) / 1024)

    def _run(self) -> tuple[str, float]:
        with tempfile.TemporaryFile("w+", errors="replace") as errors:
            try:
                child = subprocess.Popen(
                    self.words,
                    env={**os.environ, **self.environment},
                    stdout=subprocess.PIPE,
                    stderr=errors,
                    errors="replace",
                )
            except FileNotFoundError:
                raise Failure(f"{self.words[0]} is not installed") from None
            with child:
                assert child.stdout
                output = child.stdout.read()
                _, status, resources = os.wait4(child.pid, 0)
                child.returncode = os.waitstatus_to_exitcode(status)
            if child.returncode:
                errors.seek(0)
                last_words = (output + errors.read())[-2000:]
                raise Failure(f"exit status {child.returncode} from\n{self}\n{last_words}")
        return output, resources.ru_utime + resources.ru_stime


def each(
    label: str, work: Callable[[Item], Result], items: Iterable[Item], *, alone: bool = False
) -> list[Result]:
    """Maps `work` over `items` in order, on every core or one item at a time."""
    todo, started = list(items), time.monotonic()
    results: list[Result] = []

    def show(end: str) -> None:
        line = f"{label}: {len(results)}/{len(todo)}, {time.monotonic() - started:.0f} s"
        print(line, end=end, file=sys.stderr, flush=True)

    with ThreadPoolExecutor(1 if alone else len(os.sched_getaffinity(0))) as pool:
        pending = pool.map(work, todo)
        for _ in todo:
            if sys.stderr.isatty():
                show("\r")
            results.append(next(pending))
    show("\n")
    return results
