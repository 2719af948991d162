"""The part of a section that the command line asks for."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from toolchain import Cpu


@dataclass(frozen=True)
class Selection:
    pattern: re.Pattern[str]
    chosen_cpus: list[Cpu]

    def names(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if self.pattern.search(name)]

    def cpus(self, offered: Iterable[Cpu]) -> list[Cpu]:
        return [cpu for cpu in offered if cpu in self.chosen_cpus]
