#!/usr/bin/env bash
# For the scripts that build packages and other targets to source, from the top of the checkout. Their tools go under target/tools.

# shellcheck disable=SC2034
version=$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
tools=$PWD/target/tools

# Makes cargo able to build for a target: as it is if it has that standard library, and else as conda-forge's Rust.
use_rust_for() {
    [ ! -d "$(rustc --print target-libdir --target "$1")" ] || return 0
    local rust=$tools/rust release=1.94.0
    [ -d "$rust" ] || micromamba create -qy -p "$rust" -c conda-forge --no-deps {rust,rust-std-x86_64-unknown-linux-gnu}=$release
    [ -d "$rust/lib/rustlib/$1" ] || micromamba install -qy -p "$rust" -c conda-forge --no-deps "rust-std-$1=$release"
    PATH=$rust/bin:$PATH
}

# Installs Debian's packages, unless they are all there.
install_packages() {
    ! dpkg -s "$@" >/dev/null 2>&1 || return 0
    local as_root
    as_root=$([ "$(id -u)" = 0 ] || echo sudo)
    $as_root apt-get update -qq
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@"
}

# Puts a Python environment on the PATH, and makes it if need be.
use_python_in() {
    [ -d "$1" ] || python3 -m venv "$1"
    PATH=$1/bin:$1/Scripts:$PATH
    export PIP_DISABLE_PIP_VERSION_CHECK=1
}

# Makes `cargo build --release` give what runs on other machines too. On Linux, zig links it against glibc 2.17.
use_portable_build() {
    export CARGO_TARGET_DIR=$PWD/target/portable
    use_python_in "$tools/python"
    pip install --quiet maturin==1.17.3
    [ "$(uname -s)" = Linux ] || return 0
    pip install --quiet ziglang==0.17.1 cargo-zigbuild==0.24.1
    export "CARGO_TARGET_$(uname -m | tr '[:lower:]' '[:upper:]')_UNKNOWN_LINUX_GNU_LINKER=$PWD/.ci/manylinux-link"
}

# A folder outside the checkout, as `scratch`, for as long as the script runs.
make_scratch() {
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
}

# Packs a folder into dist/. npm's provenance demands the repository that the workflow runs in.
pack_for_npm() {
    [ -z "${GITHUB_REPOSITORY:-}" ] || npm --prefix "$1" pkg set repository.type=git "repository.url=git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
    npm pack --silent --pack-destination dist "$1"
}
