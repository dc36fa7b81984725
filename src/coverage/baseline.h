/* fuzz/baseline.json: the lines that each target reached in each function, when that was last
 * saved. */
#ifndef FUZZGATE_COVERAGE_BASELINE_H
#define FUZZGATE_COVERAGE_BASELINE_H

#include "base/error.h"
#include "base/json.h"

#define BASELINE_PATH "fuzz/baseline.json"

/* New: an object of targets. A missing file has none. */
MUST_USE bool baseline_load(json_t **targets, struct error *error);
MUST_USE bool baseline_save(json_t *targets, struct error *error);

/* New: a target's entry, from two results of `sheet_functions`. */
json_t *baseline_entry(json_t *of_seeds, json_t *of_corpus, uint64_t corpus_files);

/* New: how `functions` stand against an entry, for a run that started with `corpus_files`. It has
 * `held_to`, `expected`, `lost` and `functions`. A function that is gone is no loss. */
json_t *baseline_compare(const json_t *entry, const json_t *functions, uint64_t corpus_files);

#endif
