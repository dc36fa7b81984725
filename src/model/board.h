/* What passes between fuzzgate and run-model, the program that plays a model.
 *
 *     run-model MODEL [NAME COUNT WORD...]... -- describe
 *     run-model MODEL [NAME COUNT WORD...]... -- fuzz
 *     run-model MODEL [NAME COUNT WORD...]... -- replay SECONDS MEMORY_BYTES TRACE...
 *
 * Its report is the last line that it prints: MODEL_TAG, and a JSON object with `actions`, with
 * `faults`, or with the `reason`, `fix` and `output` of an obstacle. */
#ifndef FUZZGATE_MODEL_BOARD_H
#define FUZZGATE_MODEL_BOARD_H

#include <stdatomic.h>
#include <stdint.h>

#define MODEL_TAG "==fuzzgate model== "

enum {
    MAX_ACTIONS = 256,
    MAX_SIDES = 16,
    MAX_STEPS = 100000, /* of an episode */
    TRACE_MAX_BYTES = 1 << 24,
    REPORT_MAX_BYTES = 1 << 18,
    BOARD_FD = 200,
    BOARD_NOTIFY_FD,
};

enum model_exit { MODEL_CLEAN, MODEL_FAULT, MODEL_OBSTACLE, MODEL_STALL };

/* Accepted is by every implementation. */
struct action_counts {
    uint64_t sent, accepted, misses, misses_accepted;
};

enum slot {
    SLOT_EMPTY,
    SLOT_SHRINKING, /* the trace is there, but not yet what it shows */
    SLOT_FULL,      /* until fuzzgate empties it */
};

/* Shared memory, while it fuzzes. No implementation can reach it. */
struct board {
    uint64_t seed, memory_limit, episodes_wanted, steps_wanted; /* the last two: 0 for no end */
    uint32_t episode_steps, include_held;
    _Atomic uint32_t working, patience_ms;

    _Atomic uint32_t resting;
    volatile uint32_t in_model;
    volatile double waiting_since; /* for an implementation, by `now`; else 0 */
    uint64_t episodes, steps, transitions, mishaps, peak_rss_bytes;
    struct action_counts actions[MAX_ACTIONS];

    _Atomic uint32_t slot;
    uint32_t stalled, report_size, trace_size;
    char report[REPORT_MAX_BYTES];
    char trace[TRACE_MAX_BYTES]; /* the episode so far */
};

#endif
