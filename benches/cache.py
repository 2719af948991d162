"""Keeps the outputs of compilers between runs. No timing is ever kept."""

import hashlib
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

from process import Command
from toolchain import folder


def cached(command: Command, suffix: str, includes: Sequence[Path] = ()) -> Path:
    """The file that `command -o FILE` writes, made anew if the command or a file in it changed."""
    files = [word for word in (*command.words, *includes) if isinstance(word, Path)]
    stamps = [os.stat(file).st_mtime_ns for file in files]
    key = hashlib.sha256(f"{command} {stamps}".encode()).hexdigest()[:20]
    path = folder("cache") / f"{key}{suffix}"
    if not path.exists():
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            fresh = Path(scratch, path.name)
            command.plus("-o", fresh).output()
            fresh.replace(path)
    return path
