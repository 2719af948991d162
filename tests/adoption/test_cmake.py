"""CMake and Meson projects that export libraries, cross-compile and outlive an upgrade."""

import shutil

import pytest
from support import CMAKE_LISTS, FLAGS, LLVM, PLUGIN, needs_avx2, respelled, run

CONFIGURE = f"CC=clang CFLAGS='{FLAGS}' cmake"


@needs_avx2
def test_users_of_an_exported_library_do_not_need_polarity(prefix, project):
    (project / "library").mkdir()
    (project / "library/CMakeLists.txt").write_text("""
        find_package(Polarity REQUIRED)
        add_library(private STATIC ../pick.c)
        target_link_libraries(private PRIVATE m Polarity::polarity)
        link_libraries(Polarity::polarity)
        add_library(everywhere STATIC ../pick.c)
        add_library(lto STATIC ../pick.c)
        target_compile_options(lto PRIVATE -flto=thin)
        install(TARGETS private everywhere EXPORT pick)
        install(EXPORT pick DESTINATION lib FILE PickConfig.cmake)
        export(EXPORT pick FILE ${CMAKE_BINARY_DIR}/PickConfig.cmake)
        """)
    (project / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.17)
        project(pick C)
        add_subdirectory(library)
        add_executable(program main.c)
        target_link_libraries(program PRIVATE lto)
        """)
    run(f"{CONFIGURE} -B build -G Ninja --install-prefix $PWD/usr; ninja -C build install", project)
    assert respelled(project / "build/program"), "the build's own LTO link lacks the plugin"
    assert "Polarity" not in (project / "usr/lib/PickConfig.cmake").read_text()

    shutil.rmtree(prefix)
    (project / "user").mkdir()
    (project / "user/CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.17)
        project(user C)
        find_package(Pick REQUIRED)
        foreach(library private everywhere)
          add_executable(use-${library} ../main.c)
          target_link_libraries(use-${library} ${library})
        endforeach()
        """)
    for tree in ["usr/lib", "build"]:
        run(f"CC=gcc cmake user -B out -G Ninja -DPick_DIR=$PWD/{tree}; ninja -C out", project)
        assert respelled(project / "out/use-private")
        assert respelled(project / "out/use-everywhere")


# The system, the triple, what a link with no C library needs, and whether LTO runs the plugin.
PLATFORMS = {
    "bare-metal ELF": ("Generic", "x86_64-unknown-linux-gnu", "-Wl,-e,pick", True),
    "Mach-O": ("Darwin", "x86_64-apple-macos11", "-Wl,-e,_pick", LLVM != "19"),
    "MinGW": ("Windows", "x86_64-w64-mingw32", "-Wl,-e,pick", False),
    "WebAssembly": ("Generic", "wasm32", "-Wl,--no-entry,--export=pick", False),
}


@pytest.mark.parametrize("platform", PLATFORMS)
def test_other_linkers(platform, prefix, project):
    system, triple, entry, loads = PLATFORMS[platform]
    cpu = "-msimd128" if triple == "wasm32" else "-march=x86-64-v3"
    (project / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.17)
        project(pick C)
        set(CMAKE_C_STANDARD_LIBRARIES "")
        find_package(Polarity REQUIRED)
        foreach(lto no-lto lto=thin lto=full)
          string(REPLACE = - name ${{lto}})
          add_executable(${{name}} pick.c)
          target_compile_options(${{name}} PRIVATE -f${{lto}})
          target_link_options(${{name}} PRIVATE -f${{lto}} -O2 -fuse-ld=lld -nostdlib {entry})
          target_link_libraries(${{name}} PRIVATE Polarity::polarity)
        endforeach()
        """)
    run(
        f"""CC=clang CFLAGS='-O2 {cpu} -ffreestanding' cmake -B build -G Ninja \
            -DCMAKE_SYSTEM_NAME={system} -DCMAKE_C_COMPILER_TARGET={triple} \
            -DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY""",
        project,
    )
    report = "POLARITY_OPTIONS=report ninja -C build"
    assert "\npolarity: " in run(f"{report} no-lto", project)
    for target in ["lto-thin", "lto-full"]:
        link = run(f"{report} {target}", project).split("Linking")[1]
        assert ("\npolarity: " in link) == loads, link


def test_meson_can_leave_out_the_link_flags(prefix, project):
    (project / "meson.build").write_text(f"""
        project('pick', 'c')
        polarity = dependency('polarity-{LLVM}').partial_dependency(compile_args: true)
        executable('pick', 'main.c', 'pick.c', dependencies: polarity)
        """)
    run(f"CC=clang CFLAGS='{FLAGS}' meson setup build --buildtype=release; ninja -C build", project)
    assert "lld.cfg" not in (project / "build/build.ninja").read_text()
    assert respelled(project / "build/pick")


@needs_avx2
@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
@pytest.mark.parametrize("clear", ['rm -r "$1"/*', ""], ids=["replaced", "unpacked over"])
def test_a_build_tree_follows_an_upgrade(generator, clear, checkout, project, tmp_path):
    prefix = tmp_path / "a [prefix]"
    pack = "DESTDIR=$PWD/$2 PREFIX=/tree scripts/install; tar -cf $2.tar --mtime=@1 -C $2/tree ."
    unpack = 'tar -xf $2.tar -C "$1"'
    run(f'mkdir "$1"; {pack}; {unpack}', checkout, prefix, "old")
    (project / "CMakeLists.txt").write_text(CMAKE_LISTS)
    run(f'{CONFIGURE} -B build -G "$2" -DCMAKE_PREFIX_PATH="$1"', project, prefix, generator)
    # The variable stands for an older plugin that found nothing.
    run("POLARITY_OPTIONS=rules=none cmake --build build", project)
    assert "Building" not in run("cmake --build build", project)
    assert not respelled(project / "build/libpick.so")

    with open(checkout / PLUGIN, "ab") as plugin:
        plugin.write(b"a new build")
    run(f"{pack}; {clear}\n{unpack}", checkout, prefix, "new")
    run("cmake --build build", project)
    assert respelled(project / "build/libpick.so")
