"""Cargo through the installed rustc-wrapper."""

import json
import os
import re
import socket

import pytest
from manual import follow, sections
from support import LLVM, PLUGIN, needs_avx2, respelled, run, rustc_matches, vectorised

needs_rustc = pytest.mark.skipif(not rustc_matches(), reason="rustc has another LLVM")

BUILD = "cargo build --release"
LIBRARY = "target/release/libpick.so"


def write(directory, files):
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)


def manifest(name, crate_types, rest=""):
    return f"""
        [package]
        name = "{name}"
        edition = "2024"
        [lib]
        path = "{name}.rs"
        crate-type = {json.dumps(crate_types)}
        {rest}
        """


@pytest.fixture
def wrapper(prefix):
    return prefix / f"lib/polarity-{LLVM}/rustc-wrapper"


@pytest.fixture
def package(project, wrapper):
    config = f"""
        [build]
        rustc-wrapper = "{wrapper}"
        rustflags = ["-Ctarget-cpu=x86-64-v3"]
        """
    write(project, {".cargo/config.toml": config, "Cargo.toml": manifest("pick", ["cdylib"])})
    return project


@pytest.fixture
def stable(package, monkeypatch):
    """Makes even a nightly compiler refuse unstable features."""
    monkeypatch.setenv("RUSTC_BOOTSTRAP", "-1")
    if "-nightly" not in run("rustc -V", package):
        monkeypatch.delenv("RUSTC_BOOTSTRAP")


@needs_rustc
@needs_avx2
@pytest.mark.parametrize(
    "setting", ["LTO=false", "LTO=off", "LTO=thin", "LTO=fat", "CODEGEN_UNITS=1"]
)
def test_a_dependency_gets_both_passes_in_every_profile(setting, package):
    write(
        package,
        {
            "inner/Cargo.toml": manifest("inner", ["lib"]),
            "inner/inner.rs": "#![no_std]\n"
            + (package / "pick.rs").read_text().replace("std::", "core::"),
            "Cargo.toml": manifest("pick", ["cdylib"], '[dependencies]\ninner.path = "inner"'),
            # Without std, which LTO would take seconds to compile.
            "pick.rs": """
                #![no_std]
                pub use inner::{pick, red_run};
                #[panic_handler]
                fn panic(_: &core::panic::PanicInfo) -> ! { loop {} }
                """,
        },
    )
    run(f"CARGO_PROFILE_RELEASE_PANIC=abort CARGO_PROFILE_RELEASE_{setting} {BUILD}", package)
    assert respelled(package / LIBRARY)
    assert vectorised(package / LIBRARY)


@needs_rustc
@needs_avx2
def test_every_crate_type(package):
    rest = """
        [[bin]]
        name = "program"
        path = "program.rs"
        [dependencies]
        macros.path = "macros"
        shared.path = "shared"
        [profile.release.build-override]
        opt-level = 3
        """
    source = (package / "pick.rs").read_text()
    write(
        package,
        {
            "macros/Cargo.toml": manifest("macros", ["proc-macro"]),
            "macros/macros.rs": """
                use proc_macro::TokenStream;
                #[proc_macro]
                pub fn same(input: TokenStream) -> TokenStream { input }
                """,
            "shared/Cargo.toml": manifest("shared", ["dylib"]),
            "shared/shared.rs": source,
            "Cargo.toml": manifest("pick", ["rlib", "cdylib", "staticlib"], rest),
            "program.rs": """
                fn main() { std::hint::black_box(macros::same!(pick::pick) as fn(_, _, _, _, _)); }
                """,
        },
    )
    run(f"{BUILD} && gcc -O2 main.c target/release/libpick.a -o from-c", package)
    assert run("./from-c", package) == "625 red pixels\n"
    for product in ["libpick.so", "program", "deps/libshared.so", "../../from-c"]:
        assert respelled(package / "target/release" / product), product


@needs_rustc
@needs_avx2
@pytest.mark.parametrize("incremental", ["0", "1"])
def test_nothing_stale(incremental, package, prefix, checkout, monkeypatch):
    monkeypatch.setenv("CARGO_INCREMENTAL", incremental)

    def gains(environment=""):
        assert "Compiling" in run(f"{environment} {BUILD}", package)
        assert "Compiling" not in run(f"{environment} {BUILD}", package)
        return respelled(package / LIBRARY)

    assert not gains("RUSTC_WRAPPER=")
    assert gains()
    assert not gains("POLARITY_OPTIONS=rules=none")
    assert gains(r"POLARITY_OPTIONS=$'rules=all;report=./a\\n=b\r\n'")
    assert gains()

    with open(checkout / PLUGIN, "ab") as plugin:
        plugin.write(b"a new build")
    run('make install PREFIX="$1"', checkout, prefix)
    for file in prefix.rglob("*"):
        os.utime(file, (1, 1))  # As old as a package's files may be.
    assert gains()


@needs_rustc
@needs_avx2
def test_options_do_not_rename_symbols(package):
    source = (package / "pick.rs").read_text().replace("unsafe(no_mangle)", "inline(never)")
    write(package, {"pick.rs": source, "Cargo.toml": manifest("pick", ["rlib"])})

    def code(options):
        run(f'POLARITY_OPTIONS="$1" {BUILD}', package, options)
        return run("llvm-objdump -d target/release/libpick.rlib", package)

    plain = code("rules=none")
    assert "vpxor" in plain
    symbol = re.search(r"<(\S*4pick4pick\S*)>:", plain)[1]
    assert "vpxor" not in code(f"functions={symbol}")


@needs_rustc
def test_crates_gain_no_unstable_features(package, stable):
    write(package, {"pick.rs": "#![feature(never_type)]"})
    assert "E0554" in run(BUILD, package, succeeds=False)
    run(f"RUSTC_BOOTSTRAP=pick {BUILD}", package)

    write(package, {"pick.rs": ""})
    output = run("cargo rustc --release -- -Zshare-generics", package, succeeds=False)
    assert "only accepted on the nightly compiler" in output


@needs_rustc
def test_a_build_script_finds_a_stable_compiler(package, stable):
    script = """
        use std::{env, process::Command};
        fn main() {
            assert!(env::var("RUSTC_BOOTSTRAP").unwrap_or("-1".into()) == "-1");
            let accepts = |file: &str, flags: &str| {
                Command::new(env::var("RUSTC_WRAPPER").unwrap())
                    .args([&env::var("RUSTC").unwrap(), file, "--crate-type=lib"])
                    .args(["--crate-name=probe", "--out-dir", &env::var("OUT_DIR").unwrap()])
                    .args(flags.split(' '))
                    .status().unwrap().success()
            };
            for flags in ["--emit=dep-info,metadata", "--emit=dep-info,link -O"] {
                assert!(accepts("stable.rs", flags));
                assert!(!accepts("nightly.rs", flags));
                assert!(!accepts("stable.rs", &format!("{flags} -Zshare-generics")));
            }
            assert!(env::var("CARGO_CFG_TARGET_THREAD_LOCAL").is_err());
            println!("cargo::warning=probed");
        }
        """
    write(package, {"build.rs": script, "stable.rs": "", "nightly.rs": "#![feature(never_type)]"})
    assert "probed" in run(BUILD, package)


@needs_rustc
def test_a_crate_sees_what_it_would_without_the_wrapper(package, stable):
    names = ["level", "home", "flags", "suffix", "directory", "PWD"]
    script = "".join(f'println!("cargo::rustc-env={name}=own");' for name in names)
    reads = ", ".join(
        f'option_env!("{name}")' for name in [*names, "RUSTC_BOOTSTRAP", "LD_PRELOAD"]
    )
    program = f"""
        #[cfg(target_feature = "x87")]
        compile_error!("an unstable feature shows");
        fn main() {{ println!("{{:?}}", [{reads}]); }}
        """
    files = {"build.rs": f"fn main() {{ {script} }}", "src/main.rs": program, "pick.rs": ""}
    write(package, files)
    output = run("cargo run -q --release", package)
    assert output.count('Some("own")') == len(names)
    assert "Compiling" not in run(BUILD, package)
    assert output == run("RUSTC_WRAPPER= cargo run -q --release", package)


@needs_rustc
@needs_avx2
def test_sccache_gives_nothing_stale(package, prefix, checkout, monkeypatch):
    write(package, {"Cargo.toml": manifest("pick", ["rlib"])})
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        monkeypatch.setenv("SCCACHE_SERVER_PORT", str(free.getsockname()[1]))
    monkeypatch.setenv("SCCACHE_DIR", str(package / "cache"))
    monkeypatch.setenv("POLARITY_RUSTC_WRAPPER", "sccache")

    def build(environment=""):
        """Whether the code has gained, and whether it came from the cache."""
        run(f"sccache --zero-stats; cargo clean; {environment} {BUILD}", package)
        hits = re.search(r"Cache hits +(\d+)", run("sccache --show-stats", package))[1]
        return respelled(package / "target/release/libpick.rlib"), hits != "0"

    run("sccache --start-server >/dev/null 2>&1", package)
    try:
        assert build("RUSTC_WRAPPER=sccache") == (False, False)
        assert build() == (True, False)
        assert build() == (True, True)
        assert build("POLARITY_OPTIONS=rules=none") == (False, False)
        with open(checkout / PLUGIN, "ab") as plugin:
            plugin.write(b"a new build")
        run('make install PREFIX="$1"', checkout, prefix)
        assert build() == (True, False)
    finally:
        run("sccache --stop-server", package)


@needs_rustc
def test_the_report_says_where_and_why_a_loop_was_missed(package):
    source = """
        #[inline(never)]
        pub fn hash(text: &[u8]) -> u32 {
            text.iter().take_while(|&&c| c != 0).fold(0, |hash, &c| hash * 31 + u32::from(c))
        }
        """
    write(package, {"pick.rs": source, "Cargo.toml": manifest("pick", ["rlib"])})
    output = run(f"POLARITY_OPTIONS=report {BUILD}", package)
    assert "missed pick.rs:4: pick::hash: loop left to LLVM, as it computes a running" in output


@needs_rustc
@needs_avx2
def test_a_nightly_compiler_keeps_its_features(package):
    write(package, {"pick.rs": "#![feature(never_type)]\n" + (package / "pick.rs").read_text()})
    run(f"RUSTC_BOOTSTRAP=1 {BUILD}", package)
    assert respelled(package / LIBRARY)


@needs_rustc
def test_commands_that_optimise_nothing_do_not_load_the_plugin(package, wrapper):
    assert "target_os" in run("cargo rustc --release -- --print=cfg", package)
    (wrapper.parent / "libpolarity.so").write_text("not a library")
    run("cargo build && cargo check --release && cargo clippy --release --all-targets", package)
    assert "libpolarity" in run(BUILD, package, succeeds=False)


@needs_rustc
@needs_avx2
def test_arguments_in_a_file(project, wrapper):
    arguments = "--crate-name pick --edition=2024 --crate-type cdylib --emit=dep-info,link pick.rs"
    lines = [*arguments.split(), "-Ctarget-cpu=x86-64-v3", "-C", "opt-level=3", "--out-dir", "o ut"]
    write(project, {"some arguments": "\n".join(lines)})
    run('mkdir "o ut"; ln -s "$1" link; ./link rustc "@some arguments"', project, wrapper)
    assert respelled(project / "o ut/libpick.so")
    assert "# env-dep:POLARITY_OPTIONS\n" in (project / "o ut/pick.d").read_text()


@needs_rustc
def test_a_prefix_that_the_loader_would_split_is_refused(package, wrapper):
    moved = wrapper.parent.rename(package / "a:b")
    output = run(f'RUSTC_WRAPPER="$1/rustc-wrapper" {BUILD}', package, moved, succeeds=False)
    assert "a:b', which has a ':'" in output


def test_another_llvm_is_told_which_build_to_install(package):
    other = "20" if LLVM == "21" else "21"
    script = f"#!/bin/sh\nrustc \"$@\" | sed 's/^LLVM version: .*/LLVM version: {other}.1.0/'\n"
    write(package, {"other-rustc": script})
    output = run(f"chmod +x other-rustc; RUSTC=$PWD/other-rustc {BUILD}", package, succeeds=False)
    assert f"has LLVM {other}, but this build is for LLVM {LLVM}" in output
    assert f"install polarity-{other}" in output


@needs_rustc
@needs_avx2
def test_c_from_a_build_script_is_not_stale(package, prefix):
    usage = sections("docs/usage.md")["C in a build script"]
    follow(usage, package, prefix)
    assert respelled(package / "target/release/pick")
    run(f"POLARITY_OPTIONS=rules=none {BUILD}", package)
    assert not respelled(package / "target/release/pick")
