name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  linux:
    # Ubuntu 24.04 forbids the user namespaces that the host tests and Claude Code's sandbox use.
    runs-on: ubuntu-22.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: |
            3.9
            3.11
      - run: .ci/run

  other-systems:
    strategy:
      fail-fast: false
      matrix:
        system: [macos-latest, windows-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install, check and uninstall as a user would
        run: |
          python install.py --host none
          ~/.local/bin/correction-memory doctor
          python install.py --uninstall
      - run: tests/run
        env:
          PYTHON: python
          PYTHONUTF8: "1" # The tests read and write their own files as UTF-8.
