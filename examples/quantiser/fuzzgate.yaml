version: 1
time: 10s
defaults: {cflags: [-Isrc], ldflags: [-lm]}
targets:
  gguf:
    sources: [fuzz/gguf.c, src/gguf.c]
  quantise:
    sources: [fuzz/quantise.c, src/quantise.c]
    max_len: 2048
    metrics: {accuracy: {min: 0.83}}
