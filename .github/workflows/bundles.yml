name: Bundles

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  bundle:
    name: ${{ matrix.os }}
    strategy:
      fail-fast: false
      matrix:
        include:
          # The app needs a glibc as new as the one that built it, so an old system builds it.
          - os: ubuntu-24.04
            container: ubuntu:22.04
          - os: windows-2025
          - os: macos-15
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    timeout-minutes: 45
    env:
      UV_MANAGED_PYTHON: "1"
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Install Qt's libraries
        if: runner.os == 'Linux'
        run: bash .ci/system-packages ca-certificates
      - uses: astral-sh/setup-uv@36300bab3f61b84e19f32b6bd26b7897f3c7e951 # v10.4.2
      - name: Build
        run: uv run --locked --group bundle python packaging/build.py
      - name: Smoke test on a virtual screen
        if: runner.os == 'Linux'
        run: xvfb-run -a -s "-ac -noreset" uv run python packaging/smoke_test.py
      - name: Smoke test
        if: runner.os != 'Linux'
        run: uv run python packaging/smoke_test.py
      - name: Install NSIS
        if: runner.os == 'Windows'
        shell: pwsh
        run: |
          choco install nsis --yes --no-progress
          Add-Content $env:GITHUB_PATH "${env:ProgramFiles(x86)}\NSIS"
      - name: Make the installer
        if: runner.os == 'Windows'
        run: uv run python packaging/windows/installer.py
      - name: Install, use and remove it
        if: runner.os == 'Windows'
        run: uv run python packaging/windows/installer_test.py
      - uses: actions/upload-artifact@v7
        with:
          name: nnviz-${{ runner.os }}
          if-no-files-found: error
          path: |
            dist/*.tar.gz
            dist/*.deb
            dist/*.zip
            dist/*-setup.exe
            dist/*.dmg
