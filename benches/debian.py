"""Unpacks Debian's packages into the work folder, and leaves the system as it is."""

import functools
from pathlib import Path

from process import Command, Failure
from toolchain import folder

SOURCES = Path("/etc/apt/sources.list.d/debian.sources")


@functools.cache
def apt() -> Command:
    """With package lists of its own, which have the source packages too."""
    if not SOURCES.exists():
        raise Failure(f"the jobs come from Debian's archive, and {SOURCES} is missing")
    home = folder("apt")
    folder("apt/lists/partial")
    (home / SOURCES.name).write_text(
        SOURCES.read_text().replace("Types: deb", "Types: deb deb-src")
    )
    settings = [
        f"Dir::Etc::sourceparts={home}",
        f"Dir::State::lists={home}/lists",
        f"Dir::Cache={home}",
    ]
    command = Command(["apt-get", "-qq", *(f"-o{setting}" for setting in settings)])
    command.plus("update").output()
    return command


def source(package: str) -> Path:
    place = folder(f"sources/{package}")
    if not any(path.is_dir() for path in place.iterdir()):
        apt().plus("source", package).under("env", "-C", place).output()
    return next(path for path in place.iterdir() if path.is_dir())


def shared_files(package: str) -> Path:
    """What a binary package would put in /usr/share."""
    place = folder(f"packages/{package}")
    if not (place / "usr").exists():
        apt().plus("download", package).under("env", "-C", place).output()
        Command(["dpkg-deb", "--extract", next(place.glob("*.deb")), place]).output()
    return place / "usr/share"
