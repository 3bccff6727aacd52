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
  build:
    strategy:
      fail-fast: false
      matrix:
        # The oldest Ubuntu that is not being retired, since the binary needs the glibc that built it.
        os: [ubuntu-24.04, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v7
      - run: cargo build --locked --release --features viewer
      - name: The same bytes on every platform
        run: target/release/diptych test tests/suite --backend cpu
      - name: Pack
        run: |
          binary=diptych
          [ "$RUNNER_OS" != Windows ] || binary=diptych.exe
          mkdir -p dist
          tar czf "dist/diptych-$RUNNER_OS-$RUNNER_ARCH.tar.gz" README.md LICENSE-* -C target/release "$binary"
      - uses: actions/upload-artifact@v7
        with:
          name: binary-${{ matrix.os }}
          path: dist
      - if: failure()
        uses: actions/upload-artifact@v7
        with:
          name: report-${{ matrix.os }}
          path: diptych-out
          include-hidden-files: true

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: binary-*
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes ./*.tar.gz
