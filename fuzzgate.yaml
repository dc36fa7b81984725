# fuzzgate's own gate: a harness for each parser that it has.
version: 1
time: 40s
ignore_paths: [docs/, "*.md"]
defaults:
  cflags: [-D_GNU_SOURCE, -Isrc, -Iinclude]
  ldflags: [-ljansson, -lyaml, -lmd, -ldw, -lelf, -lm]
  max_len: 8KiB
targets:
  config:
    sources: [fuzz/config.c, src/base/*.c, src/catalog/config.c, src/catalog/json_schema.c,
              src/catalog/document.c,
              src/catalog/known.c, src/catalog/oracles.c, src/catalog/schema.c]
  dictionary:
    sources: [fuzz/dictionary.c, src/base/*.c, src/catalog/dictionary.c]
  diff:
    sources: [fuzz/diff.c, src/base/*.c, src/catalog/patch.c]
  durations:
    sources: [fuzz/durations.c, src/base/*.c]
  engine_output:
    sources: [fuzz/engine_output.c, src/base/*.c, src/drivers/progress.c, src/corpus/go_input.c,
              src/corpus/sequence.c]
  ledger:
    sources: [fuzz/ledger.c, src/base/*.c, src/report/api.c, src/report/comment.c]
  reply:
    sources: [fuzz/reply.c, src/base/*.c, src/audit/reply.c]
  sanitizer_output:
    sources: [fuzz/sanitizer_output.c, src/base/*.c, src/triage/diagnosis.c,
              src/triage/divergence.c, src/triage/signature.c, src/triage/symbols.c,
              src/triage/tracebacks.c]
  trace:
    sources: [fuzz/trace.c, src/base/*.c, src/model/names.c, src/model/steps.c, src/model/value.c,
              src/model/value_text.c]
