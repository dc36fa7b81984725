version: 1
targets:
  t: {sources: [t.c]}
