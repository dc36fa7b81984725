# Fuzzes a change against its base, and everything in scheduled pipelines.
fuzzgate:
  image: debian:bookworm # with the project's own toolchains and dependencies
  # Every project has this stage, and GitLab makes no pipeline for it alone. So the job joins the
  # pipelines that the project's other jobs make, and never stands in for them on a merge request.
  stage: .post
  needs: [] # it starts at once
  timeout: 2h
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" || $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      variables:
        FUZZGATE_CORPUS_POLICY: pull-push
    - if: $CI_COMMIT_TAG == null
  variables:
    GIT_DEPTH: 0
    # The git URL of fuzzgate. It stands here because a pipeline in a fork gets no variables of ours.
    FUZZGATE_SOURCE: ""
    FUZZGATE_FOLDER: .
    FUZZGATE_CORPUS_POLICY: pull # a change must not replace the corpus that the nights have grown
  cache:
    - key: fuzzgate-corpus # give each project of a repository its own
      unprotect: true # all branches share it
      policy: $FUZZGATE_CORPUS_POLICY
      when: always
      paths: [$FUZZGATE_FOLDER/.fuzzgate/corpus]
    - key: fuzzgate-build-$CI_JOB_NAME_SLUG # programs, so protected branches keep their own
      when: always
      paths: [$FUZZGATE_FOLDER/.fuzzgate/build]
  before_script: [] # the project's defaults are for another image
  after_script: []
  script:
    - |
      if ! command -v fuzzgate >/dev/null; then
        apt-get -q update
        apt-get -q -y install git ca-certificates
        git clone --quiet --depth 1 -- "${FUZZGATE_SOURCE:?put the git URL of fuzzgate in .gitlab/fuzzgate.yml}" /tmp/fuzzgate
        /tmp/fuzzgate/scripts/packages build fuzz
        make -C /tmp/fuzzgate install
      fi
      cd "$FUZZGATE_FOLDER" || exit
      out=$CI_PROJECT_DIR/fuzzgate-results
      base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-${CI_MERGE_REQUEST_DIFF_BASE_SHA:-}}
      if [ "$CI_PIPELINE_SOURCE" = schedule ]; then
        set -- --coverage --time 50m
      elif [ -n "$base" ]; then
        set -- --base "$base"
      elif [ "${CI_COMMIT_BRANCH:-}" != "$CI_DEFAULT_BRANCH" ]; then
        base=refs/remotes/origin/$CI_DEFAULT_BRANCH
        git show-ref --quiet "$base" || git fetch --quiet origin "+refs/heads/$CI_DEFAULT_BRANCH:$base"
        set -- --base "origin/$CI_DEFAULT_BRANCH"
      elif git merge-base --is-ancestor "$CI_COMMIT_BEFORE_SHA" HEAD 2>/dev/null; then
        set -- --base "$CI_COMMIT_BEFORE_SHA"
      else
        set -- --coverage
      fi
      status=0
      fuzzgate run "$@" || status=$?
      [ $status != 2 ] || exit 2
      fuzzgate report --format junit --output "$out/junit.xml"
      fuzzgate report --format html --output "$out/report.html"
      for id in $(fuzzgate findings list | grep -oE '^[0-9a-f]{10}'); do
        fuzzgate findings bundle "$id" --output "$out/finding-$id.tar.gz" || true
      done
      if [ -n "${CI_MERGE_REQUEST_IID:-}${CI_OPEN_MERGE_REQUESTS:-}" ] && [ -n "${GITLAB_TOKEN:-}" ]; then
        name=${CI_JOB_NAME#fuzzgate} # what a matrix or a copy of this job adds
        fuzzgate publish gitlab --name "${name#: }"
      fi
      # A run has only moments for `retention`, which is too little for a large corpus.
      [ $status != 0 ] || [ "${FUZZGATE_CORPUS_POLICY:-}" = pull ] || fuzzgate corpus prune --time 5m || true
      exit $status
  artifacts:
    when: always
    paths: [fuzzgate-results]
    reports:
      junit: fuzzgate-results/junit.xml
