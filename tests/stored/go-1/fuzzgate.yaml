version: 1
targets:
  FuzzScan: {go: .}
  FuzzSeed: {go: .}
