"""Every way of installing gives a plugin that works with the checkout gone."""

import os
import shutil

import pytest
from support import CMAKE_LISTS, FLAGS, LLVM, PLUGIN, ROOT, needs_avx2, respelled, run

OTHER = "19" if LLVM == "22" else "22"


def assert_works(prefix, project):
    """By config file, pkg-config and CMake."""
    (project / "CMakeLists.txt").write_text(CMAKE_LISTS)
    run(
        f"""
        clang {FLAGS} -flto=thin --config="$1/lib/polarity-{LLVM}/polarity-lto.cfg" *.c -o config
        export PKG_CONFIG_PATH=$1/lib/pkgconfig CMAKE_PREFIX_PATH=$1
        eval clang {FLAGS} "$(pkg-config --cflags --libs polarity-{LLVM})" *.c -o pkg-config
        CC=clang CFLAGS='{FLAGS}' cmake -B build -G Ninja
        cmake --build build
        """,
        project,
        prefix,
    )
    for product in ["config", "pkg-config", "build/libpick.so"]:
        assert respelled(project / product), product


def files(tree):
    return {path for path in tree.rglob("*") if not path.is_dir()}


def install_other_version(prefix, checkout):
    """Under the other LLVM's name, a plugin that cannot load."""
    (checkout / "decoy").mkdir()
    (checkout / "decoy/libpolarity.so").write_text("not a library")
    run(
        f'LLVM={OTHER} OUT=target/release PLUGIN=decoy/libpolarity.so PREFIX="$1" scripts/install',
        checkout,
        prefix,
    )


@needs_avx2
@pytest.mark.skipif("CI" not in os.environ, reason="builds from nothing; set CI=true")
def test_install_from_a_fresh_clone(tmp_path, project):
    run(
        'git clone "$1" clone && make -C clone install PREFIX="$PWD/a prefix" && rm -rf clone',
        tmp_path,
        ROOT.as_uri(),
    )
    assert_works(tmp_path / "a prefix", project)


@needs_avx2
def test_destdir_stages_a_tree_for_the_prefix(checkout, project, tmp_path):
    prefix, stage = tmp_path / "it's a prefix", tmp_path / "a stage"
    run('make install PREFIX="$1" DESTDIR="$2"', checkout, prefix, stage)
    assert not prefix.exists()
    shutil.move(f"{stage}{prefix}", tmp_path / "a prefix")
    shutil.rmtree(checkout)
    assert not files(stage)
    assert_works(tmp_path / "a prefix", project)


@needs_avx2
@pytest.mark.parametrize(
    "unpack",
    [
        'mkdir "$1/usr" && tar -xf target/dist/*.tar.gz --strip-components=1 -C "$1/usr"',
        'dpkg-deb --extract target/dist/*.deb "$1"',
    ],
    ids=["tarball", "deb"],
)
def test_dist(unpack, checkout, project, tmp_path):
    root = tmp_path / "a root"
    run(f'mkdir "$1" && make dist && {unpack}', checkout, root)
    shutil.rmtree(checkout)
    assert_works(root / "usr", project)
    assert "Usage: " in run(f'"$1/usr/lib/polarity-{LLVM}/polarity-report" --help', project, root)


@needs_avx2
def test_versions_sit_side_by_side(prefix, checkout, project):
    ours = files(prefix)
    install_other_version(prefix, checkout)
    theirs = files(prefix) - ours
    assert len(theirs) == len(ours)
    assert_works(prefix, project)

    notes = prefix / f"lib/polarity-{LLVM}/notes.txt"
    notes.write_text("the user's own")
    run('make uninstall PREFIX="$1"', checkout, prefix)
    assert files(prefix) == theirs | {notes}


@pytest.mark.parametrize(("compiler", "name"), [("gcc", "GNU"), ("clang", f"Clang {LLVM}.")])
def test_cmake_says_why_no_build_matches(compiler, name, checkout, project, tmp_path):
    install_other_version(tmp_path / "prefix", checkout)
    (project / "CMakeLists.txt").write_text(CMAKE_LISTS)
    output = run(
        f'CC={compiler} cmake -B build -G Ninja -DCMAKE_PREFIX_PATH="$1" '
        "-DCMAKE_FIND_USE_CMAKE_SYSTEM_PATH=OFF -DCMAKE_IGNORE_PREFIX_PATH='/;/usr;/usr/local'",
        project,
        tmp_path / "prefix",
        succeeds=False,
    )
    assert f"for Clang {OTHER}, but the C compiler is {name}" in " ".join(output.split())


def test_a_relative_prefix_is_refused(checkout):
    assert "must be an absolute path" in run("make install PREFIX=usr", checkout, succeeds=False)
    assert not (checkout / "usr").exists()


def test_a_changed_source_is_rebuilt_before_it_is_installed(checkout):
    assert "cargo build" not in run("make -n install", checkout)
    os.utime(checkout / PLUGIN, (0, 0))
    assert "cargo build" in run("make -n install", checkout)
