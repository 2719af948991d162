"""lit -sv lit --param plugin=target/release/libpolarity.so --param bindir=LLVM_BINDIR"""

import os
import shlex
import subprocess
from pathlib import Path

import lit.formats

config = config  # noqa: F821
lit_config = lit_config  # noqa: F821

root = Path(__file__).resolve().parent
plugin = Path(lit_config.params["plugin"]).resolve()
bindir = Path(lit_config.params["bindir"])
major = int(subprocess.check_output([bindir / "llvm-config", "--version"]).split(b".")[0])

config.name = "polarity"
config.test_format = lit.formats.ShTest()
config.suffixes = [".ll", ".c", ".cpp", ".rs", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(root)
config.test_exec_root = str(root.parent / "target" / f"lit-{major}")
config.environment["PATH"] = os.pathsep.join([str(bindir), os.environ["PATH"]])

config.available_features.add(f"llvm-{major}")
config.available_features.update(f"llvm-ge-{older}" for older in range(20, major + 1))

quoted = shlex.quote(str(plugin))
config.substitutions += [
    ("%plugin", quoted),
    ("%opt", f"opt -load-pass-plugin {quoted}"),
    ("%clang", f"clang -fpass-plugin={quoted}"),
    ("%llc", f"llc --load-pass-plugin {quoted}"),
]
