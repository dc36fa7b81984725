name: fuzzgate
description: Fuzzes a project's harnesses inside a time box, and reports to the pull request.
inputs:
  source:
    description: A git URL to build fuzzgate from. Not needed if the action comes from that repository, or fuzzgate is on PATH.
    default: ""
  ref:
    description: The branch or tag of that repository.
    default: main
  folder:
    description: The project's root.
    default: .
  time:
    description: The box. The default is the configuration's.
    default: ""
  base:
    description: What the change is against. The default is the pull request's base.
    default: ${{ github.event.pull_request.base.sha }}
  redact:
    description: With "true", stacks, inputs and bundles stay out of the log, the check and the artifacts.
    default: "false"
  token:
    description: For the check and the comment. Only the publishing step gets it.
    default: ${{ github.token }}
runs:
  using: composite
  steps:
    - name: Install fuzzgate
      shell: bash
      env:
        SOURCE: ${{ inputs.source }}
        REF: ${{ inputs.ref }}
      run: |
        command -v fuzzgate >/dev/null && exit
        tree=$GITHUB_ACTION_PATH
        if [ -n "$SOURCE" ]; then
          tree=$RUNNER_TEMP/fuzzgate-source
          git clone --quiet --depth 1 --branch "$REF" -- "$SOURCE" "$tree"
        elif [ ! -e "$tree/scripts/packages" ]; then
          echo "::error::Set the repository variable FUZZGATE_SOURCE to the git URL of fuzzgate."
          exit 1
        fi
        "$tree/scripts/packages" build
        make -C "$tree" install PREFIX="$RUNNER_TEMP/fuzzgate"
        echo "$RUNNER_TEMP/fuzzgate/bin" >>"$GITHUB_PATH"
    # Findings and runs stay out of the cache, which a fork's pull request can read.
    - name: Restore the builds and the corpus
      uses: actions/cache/restore@v4
      with:
        path: |
          ${{ github.workspace }}/${{ inputs.folder != '.' && format('{0}/', inputs.folder) || '' }}.fuzzgate/build
          ${{ github.workspace }}/${{ inputs.folder != '.' && format('{0}/', inputs.folder) || '' }}.fuzzgate/corpus
        key: fuzzgate-${{ runner.os }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: fuzzgate-${{ runner.os }}-
    - name: Fuzz
      id: fuzz
      shell: bash
      working-directory: ${{ inputs.folder }}
      env:
        TIME: ${{ inputs.time }}
        BASE: ${{ inputs.base }}
        REDACT: ${{ inputs.redact }}
      run: |
        flags=(--coverage)
        [ -z "$TIME" ] || flags+=(--time "$TIME")
        [ -z "$BASE" ] || flags+=(--base "$BASE")
        status=0
        if [ "$REDACT" = true ]; then
          fuzzgate run "${flags[@]}" >/dev/null 2>"$RUNNER_TEMP/fuzzgate.log" || status=$?
          fuzzgate report --redact || grep -A1 '^error:' "$RUNNER_TEMP/fuzzgate.log" || true
        else
          fuzzgate run "${flags[@]}" || status=$?
        fi
        echo "status=$status" >>"$GITHUB_OUTPUT"
    - name: Save the builds and the corpus
      if: always()
      uses: actions/cache/save@v4
      with:
        path: |
          ${{ github.workspace }}/${{ inputs.folder != '.' && format('{0}/', inputs.folder) || '' }}.fuzzgate/build
          ${{ github.workspace }}/${{ inputs.folder != '.' && format('{0}/', inputs.folder) || '' }}.fuzzgate/corpus
        key: fuzzgate-${{ runner.os }}-${{ github.run_id }}-${{ github.run_attempt }}
    - name: Write the report and the bundles
      if: steps.fuzz.outputs.status != '2'
      shell: bash
      working-directory: ${{ inputs.folder }}
      env:
        REDACT: ${{ inputs.redact }}
      run: |
        out=$RUNNER_TEMP/fuzzgate-results
        if [ "$REDACT" = true ]; then
          fuzzgate report --format html --redact --output "$out/report.html"
          exit
        fi
        fuzzgate report --format html --output "$out/report.html"
        for id in $(fuzzgate findings list | grep -oE '^[0-9a-f]{10}'); do
          fuzzgate findings bundle "$id" --output "$out/finding-$id.tar.gz" || true
        done
    - name: Upload them
      if: steps.fuzz.outputs.status != '2'
      uses: actions/upload-artifact@v4
      with:
        name: fuzzgate-${{ github.job }}-${{ github.run_attempt }}
        path: ${{ runner.temp }}/fuzzgate-results
    - name: Publish
      if: steps.fuzz.outputs.status != '2'
      shell: bash
      working-directory: ${{ inputs.folder }}
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        REDACT: ${{ inputs.redact }}
      run: |
        flags=()
        [ "$REDACT" != true ] || flags+=(--redact)
        fuzzgate publish github "${flags[@]}"
    - name: Give the verdict
      shell: bash
      env:
        STATUS: ${{ steps.fuzz.outputs.status }}
      run: exit "$STATUS"
