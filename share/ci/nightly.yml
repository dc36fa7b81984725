# Pull requests start from the corpus that this grows.
name: fuzzgate nightly
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
permissions:
  contents: read
  checks: write
jobs:
  fuzz:
    runs-on: ubuntu-latest
    env:
      # The git URL of fuzzgate.
      FUZZGATE_SOURCE: ""
      FUZZGATE_FOLDER: .
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false # the target could read them
      # Install the project's own toolchains and dependencies here.
      - uses: ./.github/actions/fuzzgate
        with:
          source: ${{ env.FUZZGATE_SOURCE }}
          folder: ${{ env.FUZZGATE_FOLDER }}
          time: 50m
          redact: "false" # "true" keeps stacks and inputs out of public view
