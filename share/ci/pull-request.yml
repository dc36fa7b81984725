name: fuzzgate
on:
  pull_request:
  merge_group:
permissions:
  contents: read
  checks: write
  pull-requests: write
concurrency:
  group: fuzzgate-${{ github.ref }}
  cancel-in-progress: true
jobs:
  fuzz:
    runs-on: ubuntu-latest
    env:
      # The git URL of fuzzgate. It stands here because a pull request from a fork gets no variables.
      FUZZGATE_SOURCE: ""
      FUZZGATE_FOLDER: .
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # --base needs the history
          persist-credentials: false # the target could read them
      # Install the project's own toolchains and dependencies here.
      - uses: ./.github/actions/fuzzgate
        with:
          source: ${{ env.FUZZGATE_SOURCE }}
          folder: ${{ env.FUZZGATE_FOLDER }}
          redact: "false" # "true" keeps stacks and inputs out of public view
