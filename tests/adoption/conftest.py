"""What a user has: a checkout, an installation and a small project. Run by `make check`."""

import shutil
from pathlib import Path

import pytest
from support import LLVM, ROOT, copy_checkout, run


@pytest.fixture(autouse=True)
def environment(monkeypatch, tmp_path):
    """Nothing leaks in from the make that runs the tests, or out into the user's caches."""
    rust = ["CARGO_TARGET_DIR", "CARGO_INCREMENTAL", "RUSTFLAGS", "RUSTC_WRAPPER"]
    for name in ["MAKEFLAGS", "MAKELEVEL", "POLARITY_OPTIONS", *rust]:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("DESTDIR", "")
    monkeypatch.setenv("PREFIX", str(tmp_path / "default prefix"))
    monkeypatch.setenv("CCACHE_DIR", str(tmp_path / "ccache"))


@pytest.fixture
def checkout(tmp_path):
    return copy_checkout(tmp_path / "check out")


@pytest.fixture
def project(tmp_path):
    return Path(shutil.copytree(ROOT / "demo", tmp_path / "project"))


@pytest.fixture
def prefix(tmp_path, monkeypatch):
    """An installation whose checkout is gone, made known as docs/usage.md says."""
    prefix = tmp_path / "a prefix"
    source = copy_checkout(tmp_path / "source")
    run('make install PREFIX="$1"', source, prefix)
    shutil.rmtree(source)
    monkeypatch.setenv("CARGO_NET_OFFLINE", "true")  # The build has fetched the cc crate.
    monkeypatch.setenv("POLARITY", f"{prefix}/lib/polarity-{LLVM}")
    monkeypatch.setenv("CMAKE_PREFIX_PATH", str(prefix))
    monkeypatch.setenv("PKG_CONFIG_PATH", f"{prefix}/lib/pkgconfig")
    return prefix
