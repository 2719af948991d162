"""With the documented set-up, no cache serves code from another plugin build or other options."""

import pytest
from support import CMAKE_LISTS, FLAGS, LLVM, PLUGIN, needs_avx2, respelled, run

pytestmark = needs_avx2

THIN = f"{FLAGS} -flto=thin -Wl,--thinlto-cache-dir=cache -shared pick.c -o out"

# Each builds `out` with the further flags in $1.
SET_UPS = {
    "ccache, config file": f"""
        export CCACHE_EXTRAFILES=$POLARITY/libpolarity.so
        ccache clang --config="$POLARITY/polarity.cfg" {FLAGS} $1 -c pick.c -o out""",
    "ccache, pkg-config": f"""
        eval ccache clang "$(pkg-config --cflags polarity-{LLVM})" {FLAGS} $1 -c pick.c -o out""",
    "ccache, CMake": f"""
        CC=clang cmake -B build -DCMAKE_C_COMPILER_LAUNCHER=ccache -DCMAKE_C_FLAGS="{FLAGS} $1"
        cmake --build build --clean-first
        cp build/libpick.so out""",
    "ThinLTO, config file": f"""
        clang --config="$POLARITY/polarity-lto.cfg" {THIN} $1""",
    "ThinLTO, pkg-config": f"""
        eval clang "$(pkg-config --cflags --libs polarity-{LLVM})" {THIN} $1""",
}


@pytest.mark.parametrize("set_up", SET_UPS)
def test_nothing_stale(set_up, prefix, project, checkout):
    mllvm = "-Wl,-mllvm," if "ThinLTO" in set_up else "-mllvm "
    (project / "CMakeLists.txt").write_text(CMAKE_LISTS)

    def gains(flags="", environment=""):
        run(f"export POLARITY_OPTIONS={environment}; {SET_UPS[set_up]}", project, flags)
        return respelled(project / "out")

    # No cache sees the environment, so this stands for an older plugin that found nothing.
    assert not gains(environment="rules=none")
    assert not gains(), "the cache is not in use"

    with open(checkout / PLUGIN, "ab") as plugin:
        plugin.write(b"a new build")
    run('make install PREFIX="$1"', checkout, prefix)
    assert gains()
    assert not gains(f"{mllvm}-polarity-options=rules=none")
    assert gains(f"{mllvm}-polarity-options=rules=all")
