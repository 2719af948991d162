"""What happens on a machine that lacks something."""

import shutil

import pytest
from support import ROOT, run


@pytest.fixture
def machine(tmp_path):
    """Runs scripts/require with only the given stand-ins for the system's commands."""

    def require(packages, commands, succeeds=True):
        for name in ["bash", "env", "grep"]:
            (tmp_path / name).symlink_to(shutil.which(name))
        for name, body in commands.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
            (tmp_path / name).chmod(0o755)
        return run(f'PATH="$1" scripts/require {packages}', ROOT, tmp_path, succeeds=succeeds)

    return require


DEBIAN = {
    "dpkg-query": '[ "$3" = present ] && echo installed',
    "apt-get": 'echo apt-get "$@"',
    "sudo": 'echo sudo; "$@"',
    "id": "echo 0",
}


@pytest.mark.parametrize("user", [0, 1000])
def test_only_missing_packages_are_installed(user, machine):
    output = machine("present absent", {**DEBIAN, "id": f"echo {user}"})
    assert "installing missing packages: absent\n" in output
    assert output.endswith("install -y --no-install-recommends absent\n")
    assert ("sudo" in output) == (user != 0)


def test_nothing_happens_when_nothing_is_missing(machine):
    assert machine("present", DEBIAN) == ""


def test_a_failed_installation_stops_the_build(machine):
    output = machine("absent", {**DEBIAN, "apt-get": "exit 100"}, succeeds=False)
    assert "could not install: absent" in output


def test_elsewhere_the_packages_are_named(machine):
    assert "these Debian packages: z3 cmake" in machine("z3 cmake", {})


def test_the_build_says_what_to_install(checkout, tmp_path):
    def build(config):
        script = 'LLVM_CONFIG="$1" cargo check --offline --target-dir "$2"'
        return run(script, checkout, config, tmp_path / "target", succeeds=False)

    too_old = tmp_path / "llvm-config"
    too_old.write_text("#!/bin/sh\nprintf '14.0.6\\n/usr/bin\\n/usr/include\\n'\n")
    too_old.chmod(0o755)
    for config, reason in [(too_old, "is LLVM 14.0.6"), (tmp_path / "absent", "No such file")]:
        output = build(config)
        assert "polarity needs LLVM 19 to 22" in output
        assert reason in output
        assert "apt-get install llvm-22-dev" in output


def test_without_apt_make_takes_the_llvm_on_the_path(checkout, tmp_path):
    for name in ["make", "sed", "find"]:
        (tmp_path / name).symlink_to(shutil.which(name))
    script = 'unset LLVM LLVM_CONFIG; PATH="$1" make -n'
    assert "install LLVM's development package" in run(script, checkout, tmp_path, succeeds=False)

    (tmp_path / "llvm-config").write_text("#!/bin/sh\necho 20.1.8\n")
    (tmp_path / "llvm-config").chmod(0o755)
    assert "install -Dt target/llvm-20 " in run(script, checkout, tmp_path)
