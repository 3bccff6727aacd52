name: Diptych
description: Checks renders against their goldens or against a git revision, uploads the report and writes the job summary

inputs:
  paths:
    description: Cases or folders, one on each line
    default: .
  base:
    description: A commit; the models and scene files are then compared with its own, and need no goldens
    default: ""
  budget:
    description: With base, how much change is allowed, such as draco, meshopt or ktx2
    default: ""
  backend:
    description: cpu, gpu, both or auto
    default: cpu
  gpu-tolerance:
    description: exact, to demand the same bytes of the GPU
    default: parity
  shard:
    description: K/N, for a job of a matrix
    default: ""
  merge:
    description: true, for the job that joins the shards' reports instead of testing
    default: "false"
  artifact:
    description: The name of the report's artifact; a shard adds -shard-K-of-N
    default: diptych-report
  version:
    description: The release to install, such as 1.2.3. By default it is the one that `uses:` names, and a commit is built from source
    default: ""
  sha256:
    description: The hash that the release's archive must have. By default it is the one in the release's SHA256SUMS
    default: ""

# No step needs a token that can write.
runs:
  using: composite
  steps:
    - id: plan
      shell: bash
      env:
        BASE: ${{ inputs.base }}
        BUDGET: ${{ inputs.budget }}
        SHARD: ${{ inputs.shard }}
        MERGE: ${{ inputs.merge }}
        ARTIFACT: ${{ inputs.artifact }}
        VERSION: ${{ inputs.version }}
        SHA256: ${{ inputs.sha256 }}
        REF: ${{ github.action_ref }}
      run: bash "$GITHUB_ACTION_PATH/.github/action/steps.sh" plan
    - if: steps.plan.outputs.release != ''
      shell: bash
      env:
        RELEASE: ${{ steps.plan.outputs.release }}
        SHA256: ${{ inputs.sha256 }}
        REPOSITORY: ${{ github.action_repository || github.repository }}
      run: bash "$GITHUB_ACTION_PATH/.github/action/steps.sh" download
    - id: cache
      if: steps.plan.outputs.release == ''
      uses: actions/cache/restore@v6
      with:
        path: ${{ runner.temp }}/diptych
        key: ${{ steps.plan.outputs.key }}
    - if: steps.plan.outputs.release == '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/action/steps.sh" build
    # Saved before the test, so that a failing run fills the cache too.
    - if: steps.plan.outputs.release == '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v6
      with:
        path: ${{ runner.temp }}/diptych
        key: ${{ steps.plan.outputs.key }}
    - if: inputs.merge == 'true'
      uses: actions/download-artifact@v8
      with:
        pattern: ${{ steps.plan.outputs.shards }}
        path: ${{ runner.temp }}/diptych-shards
    - shell: bash
      env:
        PATHS: ${{ inputs.paths }}
        BASE: ${{ inputs.base }}
        BUDGET: ${{ inputs.budget }}
        BACKEND: ${{ inputs.backend }}
        GPU_TOLERANCE: ${{ inputs.gpu-tolerance }}
        SHARD: ${{ inputs.shard }}
        MERGE: ${{ inputs.merge }}
        ARTIFACT: ${{ inputs.artifact }}
      run: bash "$GITHUB_ACTION_PATH/.github/action/steps.sh" run
    - if: ${{ !cancelled() && steps.plan.outcome == 'success' }}
      uses: actions/upload-artifact@v7
      with:
        name: ${{ steps.plan.outputs.artifact }}
        path: ${{ runner.temp }}/diptych-out
        # A hidden file says which of the folder's files are Diptych's.
        include-hidden-files: true
        if-no-files-found: ignore
