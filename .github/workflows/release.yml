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
  native:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, macos-15-intel, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v7
      - name: The tag is the crates' version
        if: github.ref_type == 'tag'
        run: . .ci/cross.sh && [ "$GITHUB_REF_NAME" = "v$version" ]
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: .ci/binary
      - run: .ci/wheel
      - if: matrix.os == 'ubuntu-latest'
        run: |
          [ -x /usr/bin/chromium ] || sudo ln -s "$(command -v google-chrome)" /usr/bin/chromium
          rustup target add wasm32-unknown-unknown
          .ci/npm --with-built-binary
      - name: One sdist is enough
        if: matrix.os != 'ubuntu-latest'
        run: rm dist/diptych-[0-9]*.tar.gz
      - uses: actions/upload-artifact@v7
        with:
          name: dist-${{ matrix.os }}
          path: dist
      - if: failure()
        uses: actions/upload-artifact@v7
        with:
          name: report-${{ matrix.os }}
          path: diptych-out
          include-hidden-files: true

  # One job for each place, so that one which fails can be run again alone. PyPI and npm must each trust this workflow, in the
  # environment `release`; no token is stored.
  publish:
    if: github.ref_type == 'tag'
    needs: native
    strategy:
      fail-fast: false
      matrix:
        place: [github, pypi, npm]
    runs-on: ubuntu-latest
    environment: release
    permissions:
      contents: write
      id-token: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: dist-*
          merge-multiple: true
      - run: mkdir pypi && mv ./*.whl diptych-[0-9]*.tar.gz pypi
      - if: matrix.place == 'github'
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum diptych-*.tar.gz >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes diptych-*.tar.gz SHA256SUMS
      - if: matrix.place == 'pypi'
        uses: pypa/gh-action-pypi-publish@release/v1
        with:
          packages-dir: pypi
      - if: matrix.place == 'npm'
        uses: actions/setup-node@v6
        with:
          node-version: 24
      - name: The platforms' packages, and then the one that asks for them
        if: matrix.place == 'npm'
        run: |
          for package in ./diptych-[a-z]*.tgz ./diptych-[0-9]*.tgz; do
            npm publish "$package"
          done
