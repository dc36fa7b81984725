/* What a receipt says about one target. A text that it lacks is NULL. */
#pragma once

#include "core/coverage.h"
#include "core/residual_risk.h"
#include "core/verdict.h"

struct acceptance {
    uint64_t sent, accepted;
};

/* A counter of fuzzgate.h, or an action of a model. */
struct stat_row {
    const char *name;
    struct acceptance counts;
    bool is_action;
    struct acceptance misses; /* of the requests that the model expects to be refused */
    uint64_t min_accepted;
    const char *held;
};

/* A number that is not finite is absent. */
struct metric_row {
    const char *name;
    double min, max; /* as configured */
    uint64_t reported;
    double lowest, highest;
};

/* What a target counts by itself, through fuzzgate.h or its model. */
struct target_metrics {
    struct {
        struct stat_row *items;
        size_t count, capacity;
    } stats;
    struct {
        struct metric_row *items;
        size_t count, capacity;
    } metrics;
    struct {
        struct mark_row {
            const char *name;
            uint64_t reached;
        } *items;
        size_t count, capacity;
    } marks;
    bool has_steps;
    uint64_t episodes, steps, requests, transitions;
};

/* What each engine, or each means of making inputs, has run and kept. */
struct yields {
    struct yield {
        const char *name;
        uint64_t executions, kept;
    } *items;
    size_t count, capacity;
};

/* Each adds the row to the one with its name, or else appends it. Counts are summed, `lowest` and
 * `highest` are the extremes, and what is configured is taken from a row that has it. */
void stat_add(struct arena *arena, struct target_metrics *into, struct stat_row row);
void metric_add(struct arena *arena, struct target_metrics *into, struct metric_row row);
void mark_add(struct arena *arena, struct target_metrics *into, struct mark_row row);
void yield_add(struct arena *arena, struct yields *into, struct yield row);

/* What a target is built and run with. All is zero if it cannot run. */
struct target_tools {
    const char *kind, *engine, *engine_reason, *compiler; /* several engines are joined by "+" */
    unsigned sanitizers;
};

struct target_receipt {
    struct target_result result;
    struct verdict verdict;
    bool lists_proofs; /* false if it took no part, and in the receipts of earlier releases */

    const char *posture, *selected_because;
    uint64_t config_line;
    struct target_tools tools;
    struct strings notes;
    const struct target_coverage *coverage;
    double slowdown;
    struct timeline timeline;
    struct residual_risk risk;
    struct target_metrics own;

    uint64_t executions, cases; /* a property test has only these two */
    bool ran_inputs;
    uint64_t sanitized_executions, seeds, seeds_replayed, peak_rss_bytes;
    bool has_edges, has_corpus;
    uint64_t edges, corpus;
    const char *corpus_dir;

    bool fuzzed;
    uint64_t crashes, slow_inputs;
    double seconds, sanitized_seconds, seconds_to_first_execution;
    struct corpus_replay {
        uint64_t count, of;
    } replayed;
    struct yields means, engines;
};
