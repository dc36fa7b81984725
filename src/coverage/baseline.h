/* fuzz/baseline.json: how many lines each target reached in each function when it was saved. */
#pragma once

#include "coverage/coverage_map.h"

#define BASELINE_PATH "fuzz/baseline.json"

struct baseline {
    struct baseline_target {
        const char *name;
        uint64_t corpus_files;
        struct function_lines reached[BASELINE_CORPUS + 1]; /* only `lines.covered` is stored */
    } *items;
    size_t count, capacity;
};

/* A missing file has no targets. A damaged or newer one is an error. */
MUST_USE bool baseline_load(struct arena *arena, struct baseline *baseline, struct error *error);
/* Reads what it can of the file's text, which may be empty. */
struct baseline baseline_parse(struct arena *arena, struct bytes text);
MUST_USE bool baseline_save(const struct baseline *baseline, struct error *error);

/* NULL if the target has no baseline. */
struct baseline_target *baseline_find(const struct baseline *baseline, const char *name);
/* The lines reached in all functions. `target` may be NULL. */
uint64_t baseline_lines(const struct baseline_target *target, enum baseline_inputs inputs);

/* Compares the result of a run that started with `corpus_files`. A function that no longer exists
 * is no loss. */
struct baseline_comparison baseline_compare(struct arena *arena,
                                            const struct baseline_target *target,
                                            struct function_lines now, uint64_t corpus_files);
