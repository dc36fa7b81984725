/* What passes between fuzzgate and run-model, the program that plays a model.
 *
 *     run-model MODEL [SIDES] -- describe
 *     run-model MODEL [SIDES] -- fuzz
 *     run-model MODEL [SIDES] -- replay SECONDS MEMORY_BYTES TRACE...
 *     run-model OPENAPI_FILE -- draft
 *
 * SIDES has NAME COUNT WORD... for each implementation. Servers also need `--writable PATH` for
 * each such path of the target, and `--root FOLDER` before their names. `--base FOLDER` stands
 * before that of the base commit.
 *
 * Its report is the last line that it prints: MODEL_TAG, and a JSON object with `actions`, with
 * `faults`, with a `draft`, or with the `reason`, `fix` and `output` of a blocker. */
#pragma once

#include "core/comparison.h"

#include <stdatomic.h>

/* Holds the target's `pass_env`, so that what an implementation prints is masked before it is cut.
 */
#define MODEL_PASS_ENV_VARIABLE "FUZZGATE_PASS_ENV"

enum {
    TRACE_MAX_BYTES = 1 << 24,
    REPORT_MAX_BYTES = 1 << 18,
    CORPUS_MAX_BYTES = 1 << 23,
    AWAITED_MAX_BYTES = 256,
    BOARD_FD = 200,
    BOARD_NOTIFY_FD,
};

enum model_exit { MODEL_CLEAN, MODEL_FAULT, MODEL_BLOCKER, MODEL_STALL };

enum slot {
    SLOT_EMPTY,
    SLOT_SHRINKING, /* the trace is there, but not yet what it shows */
    SLOT_FULL,      /* until fuzzgate empties it */
};

/* Shared memory, while it fuzzes. No implementation can reach it. */
struct board {
    uint64_t seed, memory_limit, episodes_wanted, steps_wanted; /* the last two: 0 for no end */
    uint32_t episode_steps, include_held;
    uint32_t counts_edges; /* fuzzgate has built some implementation */
    _Atomic uint32_t working, patience_ms;

    _Atomic uint32_t resting;
    volatile uint32_t in_model;
    volatile double waiting_since;   /* for an implementation, by `now`; else 0 */
    char awaited[AWAITED_MAX_BYTES]; /* what a server that is starting has not done yet */
    uint64_t episodes, steps, requests, transitions, peak_rss_bytes;
    uint64_t failures, duplicates; /* failures that were reported; others with the key of one */
    struct action_counts actions[MAX_ACTIONS];

    _Atomic uint32_t slot;
    uint32_t stalled, report_size, trace_size;
    char report[REPORT_MAX_BYTES];
    char trace[TRACE_MAX_BYTES]; /* the episode so far */

    /* Traces, each with a NUL after it: those to start from, and then those that run-model keeps.
     */
    _Atomic uint32_t corpus_size;
    char corpus[CORPUS_MAX_BYTES];
};
