#!/usr/bin/env bash
# The shell steps of action.yml, in a file so that tests can run them. The action's inputs arrive as variables in capitals.
set -euo pipefail

source_folder=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
installed=$RUNNER_TEMP/diptych
downloads=$RUNNER_TEMP/diptych-shards
out=$RUNNER_TEMP/diptych-out

fail() {
    echo "error: $1" >&2
    exit 2
}

digest() {
    if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -c1-64
}

# A binary may not start on an older system than built it, and `runner.os` says only "Linux".
system_version() {
    case $(uname -s) in
    Linux) grep -E '^(ID|VERSION_ID)=' /etc/os-release || true; getconf GNU_LIBC_VERSION || true ;;
    Darwin) sw_vers -productVersion ;;
    *) uname -s ;;
    esac
}

# The manifests, and the `src` folder of every crate.
sources() {
    cd "$source_folder"
    find . \( -name target -o -name node_modules -o -name '.?*' \) -prune -o \
        -type f \( -name 'Cargo.*' -o -name build.rs -o -path '*/src/*' \) -print0 | LC_ALL=C sort -z | xargs -0 cat
}

# The release that the inputs or `uses:` ask for, if any. A tag such as v1 moves, so its sources say which it is.
release() {
    if [ -n "$VERSION" ]; then
        echo "${VERSION#v}"
    elif [[ $REF =~ ^v[0-9]+(\.[0-9]+){0,2}$ ]]; then
        sed -n 's/^version = "\(.*\)".*/\1/p' "$source_folder/Cargo.toml"
    fi
}

# Checks the inputs, and names the release, the cache entry and the artifacts.
plan() {
    [[ $MERGE == true || $MERGE == false ]] || fail "\`merge\` must be true or false, not \"$MERGE\""
    [[ -z $SHARD || $SHARD =~ ^[0-9]+/[0-9]+$ ]] || fail "\`shard\` must be K/N, not \"$SHARD\""
    [[ -z $SHARD || $MERGE == false ]] || fail "a job takes \`shard\` or \`merge\`, not both"
    [[ -z $BASE || $SHARD$MERGE == false ]] || fail "\`base\` cannot go with \`shard\` or \`merge\`"
    [[ -z $BUDGET || -n $BASE ]] || fail "\`budget\` needs \`base\`; for goldens, give it in diptych.toml"
    [[ -z $VERSION || $VERSION =~ ^v?[0-9]+\.[0-9]+\.[0-9A-Za-z.-]+$ ]] || fail "\`version\` must be like 1.2.3, not \"$VERSION\""
    [[ -z $SHA256 || -n $(release) ]] || fail "\`sha256\` needs a release, but a commit is built from source; give \`version\`"
    # An earlier use of the action in this job must not pass for this one.
    rm -rf "$out" "$downloads"
    {
        echo "release=$(release)"
        echo "key=diptych-$RUNNER_OS-$RUNNER_ARCH-$(system_version | digest)-$(sources | digest)"
        echo "artifact=$ARTIFACT${SHARD:+-shard-${SHARD%/*}-of-${SHARD#*/}}"
        echo "shards=$ARTIFACT-shard-*-of-*"
    } >>"$GITHUB_OUTPUT"
}

download() {
    local place=$GITHUB_SERVER_URL/$REPOSITORY/releases/download/v$RELEASE name=diptych-$RUNNER_OS-$RUNNER_ARCH.tar.gz
    local fetch=(curl --fail --silent --show-error --location --retry 3) expected found
    rm -rf "$installed"
    mkdir -p "$installed/bin"
    cd "$installed"
    "${fetch[@]}" --output "$name" "$place/$name" || fail "release $RELEASE has no $name; to build it, name a commit in \`uses:\`"
    expected=${SHA256:-$("${fetch[@]}" "$place/SHA256SUMS" | awk -v name="$name" '$2 == name { print $1 }')} || true
    found=$(digest <"$name")
    [ "$found" = "$(tr A-F a-f <<<"$expected")" ] || fail "$name has the SHA-256 $found, and should have ${expected:-one in SHA256SUMS}"
    tar xzf "$name" -C bin
}

build() {
    cd "$source_folder"
    cargo install --locked --path . --root "$installed"
}

# Runs a subcommand, and adds its summary to the job's, whatever its status.
diptych() {
    local status=0
    "$installed/bin/diptych" "$1" --asset-root "$GITHUB_WORKSPACE" --out "$out" "${@:2}" || status=$?
    [ ! -f "$out/summary.md" ] || cat "$out/summary.md" >>"$GITHUB_STEP_SUMMARY"
    return $status
}

# Runs a subcommand with these flags on the paths.
on_paths() {
    local path arguments=("$@" --)
    while read -r path; do
        [ -z "$path" ] || arguments+=("$path")
    done <<<"$PATHS"
    diptych "${arguments[@]}"
}

test_cases() {
    on_paths test --backend "$BACKEND" --gpu-tolerance "$GPU_TOLERANCE" ${SHARD:+--shard "$SHARD"}
}

compare_with_base() {
    local commit=$BASE
    # A checkout has only its own commit, unless it was asked for more.
    if ! git rev-parse --quiet --verify --end-of-options "$BASE^{commit}" >/dev/null; then
        git fetch --quiet --no-tags --depth=1 --end-of-options origin "$BASE" || fail "\`base\` cannot be fetched"
        commit=FETCH_HEAD
    fi
    on_paths diff --git="$commit" ${BUDGET:+--budget="$BUDGET"}
}

merge_shards() {
    shopt -s nullglob
    local folders=("$downloads"/*/)
    # A lone artifact is unpacked without a folder of its own.
    [ ! -f "$downloads/report.json" ] || folders=("$downloads")
    [ ${#folders[@]} -gt 0 ] || fail "no shard uploaded a report under the name \"$ARTIFACT\""
    diptych report -- "${folders[@]}"
}

case $1 in
plan) plan ;;
download) download ;;
build) build ;;
run) if [ "$MERGE" = true ]; then merge_shards; elif [ -n "$BASE" ]; then compare_with_base; else test_cases; fi ;;
*) fail "there is no step \"$1\"" ;;
esac
