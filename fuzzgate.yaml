# fuzzgate's own gate: a harness for each parser that it has.
version: 1
time: 40s
ignore_paths: [docs/, "*.md"]
defaults:
  cflags: [-D_GNU_SOURCE, -Isrc, -Iinclude]
  ldflags: [-ljansson, -lyaml, -lmd, -ldw, -lelf, -lresolv, -lm]
  max_len: 8KiB
targets:
  config:
    sources: [fuzz/config.c, src/base/*.c, src/os/*.c, src/config/*.c, src/core/known.c,
              src/core/finding.c, src/engine/dictionary.c, src/kinds/table.c, src/kinds/*/config.c,
              src/kinds/project/discover.c, src/kinds/script/discover.c,
              src/kinds/sources/discover.c, src/kinds/*/drafting.c, src/kinds/*/tokens.c,
              src/kinds/rust/arguments.c, src/kinds/rust/crate.c,
              src/kinds/rust/frameworks.c, src/kinds/rust/outline.c,
              src/kinds/python/words.c, src/kinds/project/systems.c, src/kinds/script/own_name.c,
              src/kinds/script/dockerfile.c, src/kinds/script/shell_words.c, src/kinds/go/tags.c,
              src/kinds/go/signatures.c, src/kinds/java/harnesses.c, src/kinds/javascript/exports.c]
    cflags: [-D_GNU_SOURCE, -Isrc, -Iinclude, "-DKIND_PART=__attribute__((weak))"]
  dictionary:
    sources: [fuzz/dictionary.c, src/base/*.c, src/os/*.c, src/config/dictionary.c, src/engine/dictionary.c]
  diff:
    sources: [fuzz/diff.c, src/base/*.c, src/os/*.c, src/config/patch.c]
  durations:
    sources: [fuzz/durations.c, src/base/*.c, src/os/*.c]
  engine_output:
    sources: [fuzz/engine_output.c, src/base/*.c, src/os/*.c, src/runner/progress.c,
              src/kinds/go/input.c, src/corpus/sequence.c]
  ledger:
    sources: [fuzz/ledger.c, src/base/*.c, src/os/*.c, src/core/*.c, src/report/api.c,
              src/report/comment.c]
  reply:
    sources: [fuzz/reply.c, src/base/*.c, src/os/*.c, src/audit/reply.c]
  sanitizer_output:
    sources: [fuzz/sanitizer_output.c, src/base/*.c, src/os/*.c, src/runner/diagnosis.c,
              src/runner/allocation_stacks.c,
              src/runner/symbols.c, src/runner/tracebacks.c, src/kinds/*/crash.c,
              src/triage/signature.c, src/triage/source_text.c, src/config/sources.c,
              src/config/tree.c, src/config/tokens.c, src/kinds/java/harnesses.c, src/core/*.c]
  trace:
    sources: [fuzz/trace.c, src/base/*.c, src/os/*.c, src/kinds/model/player/names.c,
              src/kinds/model/player/steps.c, src/kinds/model/player/value.c,
              src/kinds/model/player/value_text.c]
