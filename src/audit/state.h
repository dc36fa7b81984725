/* The state of an audit, and the records that it stores. */
#pragma once

#include "audit/backend.h"
#include "audit/template.h"
#include "base/map.h"
#include "gate/gate.h"
#include "os/lock.h"
#include "os/log.h"

enum card_kind {
    CARD_TARGET,  /* any input for the target */
    CARD_BRANCH,  /* a branch of the frontier */
    CARD_LINES,   /* unreached lines of a target that has no frontier */
    CARD_CHANGED, /* unreached lines that the change has touched */
    CARD_VARIANT, /* a line that may have the same defect as a finding */
    CARD_FIX,     /* a line that a recent fix has written */
    CARD_REVIEW,  /* a written report that waits for its review; it has the report's id */
};

/* One goal that the model is asked to reach, with what has been tried for it. */
struct card {
    const char *id, *target;
    enum card_kind kind;
    const char *file; /* "" for a whole target */
    uint64_t line, last_line, weight;
    const char *about; /* the finding, the fix or the report; may be NULL */

    struct card_history {
        struct lease {
            const char *run; /* the audit that is working on it, or NULL */
            uint64_t until;  /* Unix time */
        } lease;
        const char *last_run; /* may be NULL */
        const char *reply;    /* one that has not been probed yet, or NULL */
        uint64_t asked;
        bool judged;
        uint64_t dry; /* replies in a row that gained nothing */
        struct strings tries, words;
        struct questions questions;
        uint64_t question_rounds; /* replies that asked something new */
    } history;

    const char *prompt, *request; /* only in a dry run */
};

struct cards {
    struct card *items;
    size_t count, capacity;
};

extern const struct field card_fields[];

/* A target that is audited. */
struct subject {
    struct target_run *run;
    struct coverage_run coverage_run;
    struct map measured; /* the paths of the inputs that the coverage run has had */
    uint64_t reached;    /* what `coverage_run_feed` last returned */
    struct map proposed; /* the hashes of the inputs that the model has proposed */
    struct cards fixes;  /* git is asked once */
    bool has_fixes;
};

/* Makes one call to the model at a time. */
struct caller {
    struct card *card; /* in `arena`; NULL while it is idle */
    struct arena arena;
    struct prompt prompt;
    struct task task;
    struct log errors;
    bool calling;
    double deadline, next_call;
    uint64_t charged; /* the most tokens that its call can take */
    unsigned failures;
};

struct audit {
    struct gate *gate;
    struct arena arena;
    struct connection link;
    struct audit_settings settings;
    struct template template, review_template;
    bool direct;       /* nothing is fuzzed, ranked or probed: proposals only go to the corpus */
    double pause_left; /* the seconds of rate limits that may still be taken off the box */
    struct {
        struct subject *items;
        size_t count, capacity;
    } subjects;
    struct coverage_run **coverage_runs; /* of each subject */
    struct {
        struct caller *items;
        size_t count;
    } callers;
    struct map files; /* the project's: 1 if git tracks it, else 0 */
    struct map
        sources; /* a `struct source` for each file that was wanted; NULL if it is untracked */
    struct cards ranking; /* best first */
    struct arena ranking_arena;
    struct map withheld; /* the untracked files that prompts left out */
    struct audit_metrics metrics;
    struct audit_reports reports;
    struct lock lock; /* its leases hold only while this is held */
    bool begun;
    double next_ranking, paused_until;
    double idle_seconds; /* of its own work, since a proposal was last kept */
    uint64_t failures_in_a_row;
    const char *last_failure; /* may be NULL */
    struct error error;       /* for `audit_note` */
};

/* NULL if the target is not audited, or cannot run. */
struct subject *subject_of(const struct audit *audit, const char *target);
/* Measures the seeds and corpus files that have not been measured yet. */
void subject_measure(struct audit *audit, struct subject *subject, double deadline);

/* Unless `ok`, records the audit's `error` in the finding store, which ends the run. */
void audit_note(struct audit *audit, bool ok);
/* A failure of these is noted in that way. The second returns a new array. */
void audit_store(struct audit *audit, enum collection collection, const struct field *fields,
                 const void *record);
json_t *audit_load(struct audit *audit, enum collection collection);
struct cards audit_stored_cards(struct audit *audit, struct arena *arena);

/* Counts and stores a proposal that is refused. `reason` is a literal. */
void audit_reject(struct audit *audit, const struct card *card, enum proposal_kind kind,
                  const char *what, const char *reason);
