# GitHub's runners have no GPU, so every job runs on a software renderer.
name: tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - name: Install Mesa
        run: |
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends glslang-tools libegl1 libegl-mesa0 \
            libgl1 libgl1-mesa-dri libgles2 libglx-mesa0 xauth xvfb
      - run: make lint
      - run: make test test-slow JOBS=4
      - run: .venv/bin/python -m glarray check

  # The rest of the tests fork, or need Mesa's overrides or an X server.
  other-systems:
    name: ${{ matrix.system }}
    runs-on: ${{ matrix.system }}
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        include:
          - system: windows-latest
            also: tests/windows tests/controls/test_kernel_cache.py
          - system: macos-latest
            also: ""
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - name: Install Mesa
        if: runner.os == 'Windows'
        uses: ssciwr/setup-mesa-dist-win@v3
      - run: python -m pip install --editable '.[dev]'
      - run: python -m glarray info
      - run: python -m glarray check
      - run: >-
          python -m pytest -q -n auto tests/ops tests/benchmarks/test_workloads.py
          tests/test_field_processes.py tests/gl/test_ordering.py ${{ matrix.also }}
