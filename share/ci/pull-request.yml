name: fuzzgate
on: pull_request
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
      FUZZGATE_FOLDER: .
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # --base needs the history
          persist-credentials: false # the target could read them
      # Install the project's own toolchains and dependencies here.
      - uses: ./.github/actions/fuzzgate
        with:
          source: ${{ vars.FUZZGATE_SOURCE }}
          folder: ${{ env.FUZZGATE_FOLDER }}
          redact: "false" # "true" keeps stacks and inputs out of public view
