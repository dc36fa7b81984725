/* The verdict on a target and on a run. A target passes only by holding all of its proofs. Nothing
 * here starts a process, or reads a file or a clock. */
#pragma once

#include "core/proofs.h"

enum verdict_name {
    VERDICT_INCONCLUSIVE,
    VERDICT_PASS,
    VERDICT_FAIL,
    VERDICT_NOT_RUN, /* only of a target */
    VERDICT_SKIPPED, /* only of a run */
};

/* Why a target took no part. When shards give different reasons, the greater value is kept. */
enum absence {
    ABSENCE_NONE,
    ABSENCE_OTHER_SHARD,
    ABSENCE_NOT_SELECTED,
    ABSENCE_HELD,
    ABSENCE_UNAVAILABLE, /* it is optional, and this machine lacks what it needs */
    ABSENCE_NO_SEEDS,    /* a replay has nothing to run */
};

/* Each ends in NULL. */
extern const char *const verdict_names[], *const absence_names[];

struct verdict {
    enum verdict_name name;
    struct blocker why;
};

struct target_result {
    const char *name;
    enum absence absence;
    struct blocker why_absent;
    struct proofs proofs;
    struct books books;
};

struct target_results {
    struct target_result *items;
    size_t count, capacity;
};

/* Counts of findings by status, with the excuses applied. */
struct standing {
    size_t failing, known, flaky;
    enum fault_class gravest; /* of the failing ones */
};

/* Of one target or, if that is NULL, of all. */
struct standing standing_of_findings(struct findings findings, const char *target);

struct verdict_policy {
    bool flaky_passes;
};

struct verdict verdict_for_target(struct arena *arena, const struct target_result *target,
                                  struct findings findings, struct verdict_policy policy);

/* What speaks against a pass, besides the targets and the findings. */
struct circumstances {
    const char *skipped;
    struct blocker unfinished, shortfall;
};

struct verdict verdict_for_run(struct arena *arena, struct circumstances run,
                               struct target_results targets, struct findings findings,
                               struct verdict_policy policy);

enum order { ORDER_BESIDE, ORDER_IN_TURN };

/* One target's results from two parts of a run. Beside each other, each proof has to hold in both.
 * In turn, those of `b` stand if it is `complete`. */
struct target_result target_result_join(struct target_result a, struct target_result b,
                                        enum order order, bool complete);
