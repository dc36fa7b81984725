# Fuzzes merge requests against their base, and everything in scheduled pipelines.
fuzzgate:
  image: debian:bookworm # with the project's own toolchains and dependencies
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_PIPELINE_SOURCE == "schedule"
  variables:
    GIT_DEPTH: 0
    FUZZGATE_FOLDER: .
  cache:
    key: fuzzgate
    when: always
    paths:
      - $FUZZGATE_FOLDER/.fuzzgate/build
      - $FUZZGATE_FOLDER/.fuzzgate/corpus
  script:
    - |
      if ! command -v fuzzgate >/dev/null; then
        apt-get -q update && apt-get -q -y install git ca-certificates
        git clone --quiet --depth 1 -- "${FUZZGATE_SOURCE:?set it to the git URL of fuzzgate}" /tmp/fuzzgate
        /tmp/fuzzgate/scripts/packages build fuzz
        make -C /tmp/fuzzgate install
      fi
      cd "$FUZZGATE_FOLDER" || exit
      out=$CI_PROJECT_DIR/fuzzgate-results
      status=0
      if [ -n "${CI_MERGE_REQUEST_DIFF_BASE_SHA:-}" ]; then
        fuzzgate run --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA" || status=$?
      else
        fuzzgate run --coverage --time 50m || status=$?
      fi
      [ $status != 2 ] || exit 2
      fuzzgate report --format junit --output "$out/junit.xml"
      fuzzgate report --format html --output "$out/report.html"
      for id in $(fuzzgate findings list | grep -oE '^[0-9a-f]{10}'); do
        fuzzgate findings bundle "$id" --output "$out/finding-$id.tar.gz" || true
      done
      if [ -n "${CI_MERGE_REQUEST_IID:-}" ] && [ -n "${GITLAB_TOKEN:-}" ]; then
        fuzzgate publish gitlab
      fi
      exit $status
  artifacts:
    when: always
    paths: [fuzzgate-results]
    reports:
      junit: fuzzgate-results/junit.xml
