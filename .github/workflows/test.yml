name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    container: rust:1.95-bookworm
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        llvm: [19, 22]
    steps:
      - uses: actions/checkout@v4
      # The runner's user owns the checkout, and the container's runs the tests.
      - run: git config --global --add safe.directory '*'
      - run: rustup component add clippy rustfmt
      - run: make test LLVM=${{ matrix.llvm }}
