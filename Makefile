# make             build target/release/libpolarity.so
# make demo        show a respelled select, and time a library with and without the plugin
# make test        lint, then check
# make lint        rustfmt, clippy, clang-format, -Wall, shellcheck, ruff, mypy
# make check       the Rust, lit and adoption tests
# make conda       check on LLVM 20 and 21 from conda-forge (needs micromamba)
# make fuzz        the long randomised tests
# make bench       whole jobs, then the other measurements in docs/ (needs micromamba); BENCH= passes arguments
# make install     install under $(DESTDIR)$(PREFIX); make uninstall undoes it
# make dist        a relocatable tarball and a .deb in target/dist
#
# LLVM=19 picks another of Debian's LLVMs, and LLVM_CONFIG=PATH any other.

NEWEST := 22
PREFIX ?= /usr/local
CLANG_FORMAT ?= clang-format-$(NEWEST)

# Without apt there is no LLVM to install, so the default is the system's own.
ifeq ($(LLVM)$(shell command -v apt-get),)
  export LLVM_CONFIG ?= llvm-config
endif

ifdef LLVM_CONFIG
  override LLVM := $(firstword $(subst ., ,$(shell "$(LLVM_CONFIG)" --version)))
  ifeq ($(LLVM),)
    $(error cannot run $(LLVM_CONFIG): install LLVM's development package, and set LLVM_CONFIG)
  endif
else
  LLVM ?= $(NEWEST)
  LLVM_CONFIG := llvm-config-$(LLVM)
  LLVM_DEV := llvm-$(LLVM)-dev
  LLVM_HOSTS := clang-$(LLVM) lld-$(LLVM)
endif

# Each LLVM has its own cargo directory. The newest shares plain `cargo build`'s.
OUT := target/llvm-$(LLVM)
ifeq ($(LLVM),$(NEWEST))
  export CARGO_TARGET_DIR := target
  OTHER_LLVM := 19
else
  export CARGO_TARGET_DIR := $(OUT)
  export LLVM_CONFIG
  OTHER_LLVM := $(NEWEST)
endif

# Scripts take these from the environment, where a path needs no quoting.
export LLVM OUT PREFIX DESTDIR
export PLUGIN := $(OUT)/libpolarity.so
export VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)

BINDIR = $$("$(LLVM_CONFIG)" --bindir)
WITH_LLVM = PATH="$(BINDIR):$$PATH"
VENV := target/venv/bin

.PHONY: all demo test lint check conda fuzz bench install uninstall dist test-tools
.NOTPARALLEL:

# PLUGIN is a copy that make can date, so `make && sudo make install` needs no cargo as root.
all $(PLUGIN): Cargo.toml Cargo.lock build.rs $(shell find src cpp-shim packaging/rustc-wrapper)
	@scripts/require g++ $(LLVM_DEV)
	@"$(LLVM_CONFIG)" --version >/dev/null # Or else cargo would settle for another LLVM.
	cargo build --release --locked
	install -Dt $(OUT) $(addprefix $(CARGO_TARGET_DIR)/release/,rustc-wrapper libpolarity_preload.so libpolarity.so)

demo: $(PLUGIN)
	@scripts/require $(LLVM_HOSTS) python3 rapidjson-dev
	@$(WITH_LLVM) demo/run $(PLUGIN)

test: lint check

lint: all test-tools
	@scripts/require clang-format-$(NEWEST) shellcheck
	cargo fmt --all --check
	rustfmt --check --edition 2024 $(shell find benches demo -name '*.rs')
	cargo clippy --release --locked --all-targets -- -D warnings
	$(CLANG_FORMAT) --dry-run -Werror \
	  $(shell find benches cpp-shim demo tests -name '*.[ch]' -o -name '*.[ch]pp')
	$(WITH_LLVM) clang++ -std=c++17 -fsyntax-only -Wall -Werror \
	  -isystem "$$("$(LLVM_CONFIG)" --includedir)" cpp-shim/*.cpp
	shellcheck .ci/run demo/run packaging/polarity-report $(wildcard scripts/*)
	$(VENV)/ruff check
	$(VENV)/ruff format --check
	$(VENV)/mypy --strict --cache-dir target/mypy benches

check: all test-tools
	cargo test --release --locked --no-fail-fast
	$(VENV)/lit -sv lit --param plugin="$$PWD/$(PLUGIN)" --param bindir="$(BINDIR)"
	$(WITH_LLVM) $(VENV)/pytest -q -p no:cacheprovider tests/adoption

conda: conda-20 conda-21

conda-%:
	test -d target/$@ || micromamba create -y -p "$$PWD/target/$@" \
	  --override-channels -c conda-forge llvmdev=$* llvm-tools=$* clangxx=$* lld=$*
	ln -sfr target/$@/libexec/llvm/* target/$@/bin # FileCheck and friends
	$(MAKE) check LLVM_CONFIG="$$PWD/target/$@/bin/llvm-config"

fuzz: all test-tools
	cargo test --release --locked -- --ignored --nocapture --test-threads=1

bench: all target/gcc
	@scripts/require $(LLVM_HOSTS) python3 dpkg-dev valgrind time qemu-user \
	  libstb-dev libeigen3-dev libgtest-dev libc6-dev-arm64-cross libstdc++-12-dev-arm64-cross
	python3 benches/run.py $(BENCH)

target/gcc:
	micromamba create -y -p "$$PWD/$@" --override-channels -c conda-forge gxx_impl_linux-64=16

install: $(PLUGIN)
	@scripts/install

uninstall:
	@scripts/install --remove

dist: $(PLUGIN)
	@scripts/require dpkg-dev
	@scripts/dist target/dist

# The other LLVM is a host that must refuse the plugin.
test-tools: $(VENV)/lit
	@scripts/require $(LLVM_HOSTS) llvm-$(OTHER_LLVM) z3 qemu-user nodejs csmith libcsmith-dev \
	  valgrind libstb-dev rapidjson-dev ccache sccache cmake meson ninja-build pkgconf dpkg-dev git

$(VENV)/lit: tests/requirements.txt
	@scripts/require python3-venv
	python3 -m venv --clear target/venv
	$(VENV)/pip install --quiet --disable-pip-version-check -r $<
