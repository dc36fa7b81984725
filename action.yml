name: fuzzgate
description: Fuzzes a project's harnesses inside a time box, and reports to the pull request.
inputs:
  source:
    description: A git URL to build fuzzgate from. Not needed if the action comes from that repository, or fuzzgate is on PATH.
    default: ""
  ref:
    description: The branch, tag or commit of that repository.
    default: main
  folder:
    description: The project's root.
    default: .
  time:
    description: The box. The default is the configuration's.
    default: ""
  base:
    description: What the change is against. With "auto" that is the base of the pull request or of the merge group; with "" all is fuzzed.
    default: auto
  name:
    description: Tells this use from others on the same commit, in the names of the check and of its row. The default is the values of the matrix.
    default: ""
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
          git init --quiet "$tree"
          git -C "$tree" fetch --quiet --depth 1 -- "$SOURCE" "$REF"
          git -C "$tree" checkout --quiet FETCH_HEAD
        elif [ ! -e "$tree/scripts/packages" ]; then
          echo "::error::Put the git URL of fuzzgate after FUZZGATE_SOURCE in the workflow file."
          exit 1
        fi
        "$tree/scripts/packages" build
        make -C "$tree" install PREFIX="$RUNNER_TEMP/fuzzgate"
        echo "$RUNNER_TEMP/fuzzgate/bin" >>"$GITHUB_PATH"
    - name: Name this job and find its base
      id: plan
      shell: bash
      env:
        NAME: ${{ inputs.name }}
        FOLDER: ${{ inputs.folder }}
        MATRIX: ${{ toJSON(matrix) }}
        MATRIX_VALUES: ${{ join(matrix.*, ', ') }}
        MATRIX_INDEX: ${{ strategy.job-index }}
        WANTED_BASE: ${{ inputs.base }}
        GROUP_BASE: ${{ github.event.merge_group.base_sha }}
      working-directory: ${{ inputs.folder }}
      run: |
        name=${NAME:-$MATRIX_VALUES}
        # An object or a list has no text of its own, so such entries could get the same name.
        if [ -z "$NAME" ] && [[ $name == *Object* || $name == *Array* ]]; then
          name="job $MATRIX_INDEX"
        fi
        key=$(printf '%s\n' "$NAME" "$FOLDER" "$MATRIX" | sha256sum | cut -c 1-12)
        if [ "$WANTED_BASE" != auto ]; then
          base=$WANTED_BASE
        elif [ "$GITHUB_EVENT_NAME" = pull_request ] && [ "$(git rev-parse HEAD)" = "$GITHUB_SHA" ]; then
          # The event's base.sha can be older than the commit that was merged with the head.
          base=$(git cat-file commit HEAD | sed -n '2s/^parent //p')
        elif [ -n "${GITHUB_BASE_REF-}" ]; then
          base=origin/$GITHUB_BASE_REF
        else
          base=$GROUP_BASE
        fi
        printf 'name=%s\nkey=%s\nbase=%s\n' "${name//$'\n'/ }" "$key" "$base" >>"$GITHUB_OUTPUT"
    # Findings and runs stay out of the cache, which a fork's pull request can read.
    - name: Restore the builds and the corpus
      uses: actions/cache/restore@v5
      with:
        path: |
          ${{ github.workspace }}/${{ inputs.folder != '.' && format('{0}/', inputs.folder) || '' }}.fuzzgate/build
          ${{ github.workspace }}/${{ inputs.folder != '.' && format('{0}/', inputs.folder) || '' }}.fuzzgate/corpus
        key: fuzzgate-${{ runner.os }}-${{ steps.plan.outputs.key }}-${{ github.job }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: |
          fuzzgate-${{ runner.os }}-${{ steps.plan.outputs.key }}-
          fuzzgate-${{ runner.os }}-
    - name: Fuzz
      id: fuzz
      shell: bash
      working-directory: ${{ inputs.folder }}
      env:
        TIME: ${{ inputs.time }}
        BASE: ${{ steps.plan.outputs.base }}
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
        # A run has only moments for `retention`, which is too little for a large corpus.
        [ "$status" != 0 ] || fuzzgate corpus prune --time 5m >/dev/null 2>&1 || true
    - name: Save the builds and the corpus
      if: always() && steps.fuzz.outcome != 'skipped'
      uses: actions/cache/save@v5
      with:
        path: |
          ${{ github.workspace }}/${{ inputs.folder != '.' && format('{0}/', inputs.folder) || '' }}.fuzzgate/build
          ${{ github.workspace }}/${{ inputs.folder != '.' && format('{0}/', inputs.folder) || '' }}.fuzzgate/corpus
        key: fuzzgate-${{ runner.os }}-${{ steps.plan.outputs.key }}-${{ github.job }}-${{ github.run_id }}-${{ github.run_attempt }}
    - name: Write the report and the bundles
      if: steps.fuzz.outputs.status != '2'
      shell: bash
      working-directory: ${{ inputs.folder }}
      env:
        REDACT: ${{ inputs.redact }}
        KEY: ${{ steps.plan.outputs.key }}
      run: |
        out=$RUNNER_TEMP/fuzzgate-results-$KEY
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
      uses: actions/upload-artifact@v7
      with:
        name: fuzzgate-${{ github.job }}-${{ steps.plan.outputs.key }}-${{ github.run_attempt }}
        path: ${{ runner.temp }}/fuzzgate-results-${{ steps.plan.outputs.key }}
    - name: Publish
      if: steps.fuzz.outputs.status != '2'
      shell: bash
      working-directory: ${{ inputs.folder }}
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        NAME: ${{ steps.plan.outputs.name }}
        REDACT: ${{ inputs.redact }}
      run: |
        flags=(--name "$NAME")
        [ "$REDACT" != true ] || flags+=(--redact)
        fuzzgate publish github "${flags[@]}"
    - name: Give the verdict
      shell: bash
      env:
        STATUS: ${{ steps.fuzz.outputs.status }}
      run: exit "$STATUS"
