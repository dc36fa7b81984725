/* The record of a run, from which every report is rendered. share/receipt.schema.json documents the
 * fields. A receipt and all that it points to live in an arena. A text that it lacks is NULL. */
#pragma once

#include "core/audit_result.h"
#include "core/target_receipt.h"
#include "os/confine.h"

enum receipt_command {
    RECEIPT_EMPTY,
    RECEIPT_RUN,
    RECEIPT_REPLAY,
    RECEIPT_CAMPAIGN,
    RECEIPT_AUDIT
};

/* Only a worker can be waiting. */
enum campaign_state {
    CAMPAIGN_WAITING,
    CAMPAIGN_RUNNING,
    CAMPAIGN_FINISHED,
    CAMPAIGN_STOPPED,
    CAMPAIGN_DIED,
    CAMPAIGN_STATE_COUNT
};

/* Ends in NULL. */
extern const char *const campaign_state_names[];

struct run_scope {
    const char *base, *base_commit, *all_targets_because;
    const char *shard; /* "2/3" */
    uint64_t changed_files;
};

struct campaign_receipt {
    const char *id; /* NULL in the receipt of any other command */
    enum campaign_state state;
    const char *on, *started, *ended_because, *job;
    uint64_t pid;
    struct {
        struct worker_row {
            uint64_t number, legs;
            enum campaign_state state;
            double seconds;
            const char *host;
        } *items;
        size_t count, capacity;
    } workers;
};

/* A state folder that `merge` was given. */
struct merged_part {
    const char *state, *run, *shard, *verdict, *reason;
};

/* One of the three methods that `audit --compare` runs. */
struct arm_result {
    const char *name;
    double seconds, seconds_paused;
    uint64_t calls, usable_replies, tokens;
    bool judged, has_branches, has_lines;
    uint64_t inputs, not_judged, branches, lines, findings;
    bool is_lower_bound; /* some of its inputs were not judged */
};

struct receipt {
    const char *run;
    struct verdict verdict;
    const char *evidence, *next, *claim;

    enum receipt_command command;
    const char *check, *config, *folder, *commit;
    bool complete, dirty, has_seed, has_confinement;
    uint64_t seed, jobs, runs;
    struct run_scope scope;
    enum confinement confinement;
    struct {
        double box, used, build, left;
    } seconds;

    struct {
        struct target_receipt *items;
        size_t count, capacity;
    } targets;
    struct findings findings; /* with the excuses applied, and with their `view` */
    const struct coverage_summary *coverage;
    struct strings weakenings, warnings; /* the warnings include the weakenings */

    struct campaign_receipt campaign;
    struct {
        struct merged_part *items;
        size_t count, capacity;
    } parts;
    const struct audit_metrics *audit;
    struct audit_reports reports;
    struct {
        struct arm_result *items;
        size_t count, capacity;
    } arms;
};

/* NULL if it has no target with that name. */
const struct target_receipt *receipt_target(const struct receipt *receipt, const char *name);

/* Of all its targets. */
uint64_t receipt_executions(const struct receipt *receipt);

/* Whether the verdict lets a change through. */
static inline bool receipt_passes(const struct receipt *receipt) {
    return receipt->verdict.name == VERDICT_PASS || receipt->verdict.name == VERDICT_SKIPPED;
}
