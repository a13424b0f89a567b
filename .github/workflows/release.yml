# A tag such as v0.2.0 builds, tries and releases everything. A manual run only builds and tries.
#
# To publish to PyPI too, register this file and the environment "pypi" there as a trusted
# publisher, and set the repository variable PUBLISH_TO_PYPI to "true".
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  wheel:
    name: Wheel for ${{ matrix.target }}
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        # Each is built on its own kind of machine, so that it can be run there.
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu, python: x64 }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, python: arm64 }
          - { runner: macos-15-intel, target: x86_64-apple-darwin, python: x64 }
          - { runner: macos-15, target: aarch64-apple-darwin, python: arm64 }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc, python: x64 }
          - { runner: windows-11-arm, target: aarch64-pc-windows-msvc, python: arm64 }
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
          architecture: ${{ matrix.python }}
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2014"
          rust-toolchain: stable
          args: --release --locked --out dist
      - name: Install the wheel, run the main job and test the library
        run: .ci/check-wheel dist/*-abi3-*.whl
      # Not all that the command line needs has wheels for Windows on Arm.
      - name: Test the command line
        if: matrix.runner != 'windows-11-arm'
        run: |
          wheels=(dist/*-abi3-*.whl)
          python -m pip install "${wheels[0]}[cli]"
          nube explore examples/penguins.csv --truth species --out results
          nube explore examples/penguins.csv --out results
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: dist/*.whl
          if-no-files-found: error

  sdist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.10"
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          rust-toolchain: stable
          args: --out dist
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: ls "dist/nube-${GITHUB_REF_NAME#v}.tar.gz"
      - name: Build from the sdist on the oldest Python and run the main job
        run: |
          archives=(dist/*.tar.gz)
          python -m pip install "${archives[0]}[plot]"
          python examples/main_job.py
      - uses: actions/upload-artifact@v7
        with:
          name: sdist
          path: dist/*.tar.gz
          if-no-files-found: error

  release:
    if: github.event_name == 'push'
    needs: [wheel, sdist]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - name: Attach the files to the tag's release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          gh release view "$GITHUB_REF_NAME" ||
            gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes
          gh release upload "$GITHUB_REF_NAME" dist/* --clobber

  publish:
    if: vars.PUBLISH_TO_PYPI == 'true'
    needs: release
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - uses: pypa/gh-action-pypi-publish@release/v1
