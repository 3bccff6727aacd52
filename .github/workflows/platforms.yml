name: Platforms

# These builds are too slow for every push.
on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  from-linux:
    strategy:
      fail-fast: false
      matrix:
        script: [wheel, npm, windows, macos, aarch64]
    runs-on: ubuntu-latest
    container:
      image: rust:1.94-bookworm
      # Wine runs in a mount namespace of its own.
      options: --privileged
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - run: |
          apt-get update -qq
          apt-get install -qq python3-venv chromium
          rustup target add wasm32-unknown-unknown x86_64-pc-windows-msvc aarch64-apple-darwin aarch64-unknown-linux-gnu
      - run: .ci/${{ matrix.script }}

  windows:
    runs-on: windows-latest
    steps:
      - uses: actions/checkout@v7
      - run: "cargo test --locked --test end_to_end -- platform:: workflow::"
