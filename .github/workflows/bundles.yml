name: Bundles

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  bundle:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-22.04, windows-2022, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      UV_PYTHON: "3.12"
    steps:
      - uses: actions/checkout@v5
      - uses: astral-sh/setup-uv@v7
      - name: Install Qt's libraries
        if: runner.os == 'Linux'
        run: bash .ci/system-packages
      - name: Build
        run: uv run --locked --group bundle python packaging/build.py
      - name: Smoke test on a virtual screen
        if: runner.os == 'Linux'
        run: xvfb-run -a -s -ac uv run python packaging/smoke_test.py
      - name: Smoke test
        if: runner.os != 'Linux'
        run: uv run python packaging/smoke_test.py
      - uses: actions/upload-artifact@v5
        with:
          name: nnviz-${{ runner.os }}
          path: |
            dist/*.tar.gz
            dist/*.deb
            dist/*.zip
