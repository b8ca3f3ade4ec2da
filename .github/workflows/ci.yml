name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        script: [.ci/run, scripts/check-package]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - run: rustup toolchain install 1.100 --profile minimal --component clippy,rustfmt --target x86_64-pc-windows-msvc
      - run: rustup default 1.100
      - run: ${{ matrix.script }}
        env:
          # The published glTF models are not part of this repository.
          PHALANX_MODELS: none
