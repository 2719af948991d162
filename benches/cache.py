"""Keeps the outputs of compilers between runs. No timing is ever kept."""

import hashlib
import os
import tempfile
from pathlib import Path

from process import Command
from toolchain import folder


def cached(command: Command, suffix: str) -> Path:
    """The file that `command -o FILE` writes, made anew if the command or a file in it changed."""
    stamps = [os.stat(word).st_mtime_ns for word in command.words if isinstance(word, Path)]
    key = hashlib.sha256(f"{command} {stamps}".encode()).hexdigest()[:20]
    path = folder("cache") / f"{key}{suffix}"
    if not path.exists():
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            fresh = Path(scratch, path.name)
            command.plus("-o", fresh).output()
            fresh.replace(path)
    return path
