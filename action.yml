name: Diptych
description: Checks renders against their goldens, uploads the report and writes the job summary

inputs:
  paths:
    description: Cases or folders, one on each line
    default: .
  backend:
    description: cpu, gpu, both or auto
    default: cpu
  shard:
    description: K/N, for a matrix
    default: ""
  artifact:
    description: The name of the report's artifact; each job of a matrix needs its own
    default: diptych-report

# The binary is built from the commit that `uses:` names, so that pins it. No step needs a token that can write.
runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        if command -v sha256sum >/dev/null; then digest=(sha256sum); else digest=(shasum -a 256); fi
        hash=$(find Cargo.* src shared_math scene cpu_path gpu_path golden -type f | LC_ALL=C sort | xargs cat | "${digest[@]}")
        echo "hash=${hash%% *}" >>"$GITHUB_OUTPUT"
    - id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/diptych
        key: diptych-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}
    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        cargo install --locked --path . --root "$RUNNER_TEMP/diptych"
    # Saved before the test, so that a failing run fills the cache too.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/diptych
        key: ${{ steps.cache.outputs.cache-primary-key }}
    - shell: bash
      env:
        PATHS: ${{ inputs.paths }}
        BACKEND: ${{ inputs.backend }}
        SHARD: ${{ inputs.shard }}
      run: |
        arguments=(--backend "$BACKEND" --out "$RUNNER_TEMP/diptych-out" ${SHARD:+--shard "$SHARD"} --)
        while read -r path; do
          [ -z "$path" ] || arguments+=("$path")
        done <<<"$PATHS"
        status=0
        "$RUNNER_TEMP/diptych/bin/diptych" test "${arguments[@]}" || status=$?
        summary=$RUNNER_TEMP/diptych-out/summary.md
        [ ! -f "$summary" ] || cat "$summary" >>"$GITHUB_STEP_SUMMARY"
        exit $status
    - if: ${{ !cancelled() }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact }}
        path: ${{ runner.temp }}/diptych-out
        if-no-files-found: ignore
