/* A finding: the crashes that share an id, represented by the one that matters most. */
#pragma once

#include "core/known.h"

/* The first four are those of a receipt, the gravest first. */
enum finding_status {
    FINDING_NEW,
    FINDING_UNCONFIRMED,
    FINDING_FLAKY,
    FINDING_KNOWN,
    FINDING_REJECTED,
    FINDING_FIXED,
};

/* What the same input does on the base commit. */
enum base_result { BASE_NOT_TRIED, BASE_SAME, BASE_DIFFERENT, BASE_CLEAN, BASE_UNKNOWN };

/* Each ends in NULL. */
extern const char *const finding_status_names[], *const base_result_names[];

/* Of callers, seeds and former ids. A function with more callers is accepted as a whole. */
enum { FINDING_MAX_LISTED = 256 };

/* The kinds of finding that no input shows. */
#define PROPERTY_KIND "failed property"
#define SLOWDOWN_KIND "slowdown"

/* What decides whether a run can see a defect. A limit of 0 is not on record. */
struct checks {
    unsigned sanitizers;
    const char *compiler;
    const char *checks_off; /* the flags that take checks away; NULL if there are none */
    bool leaks;
    double timeout, slow;
    uint64_t rss_limit;
};

/* What each implementation answered, where two differ. */
struct comparison_of_sides {
    const char *at; /* where the answers first differ */
    struct {
        struct compared_side {
            const char *name, *status, *output, *reply, *state;
        } *items;
        size_t count, capacity;
    } sides;
};

/* The bytes of an input that matter to its fault, as ranges such as "0-3,7". Each may be NULL. */
struct input_control {
    bool measured;
    const char *needed;   /* the fault goes away if they change */
    const char *steering; /* they change the address or the size of the faulty access */
};

/* What only reports read. */
struct finding_details {
    struct frames frames; /* the project's own, from the faulty one down */
    struct {
        struct trace *items;
        size_t count, capacity;
    } stacks;
    struct source_excerpt {
        uint64_t first_line;
        struct strings lines;
    } source;
    struct sequence_size {
        uint64_t inputs, rounds; /* 0 if one input shows the fault */
    } sequence;
    const char *input_debug;
    struct input_control control;
    bool has_stacks, has_trace, has_comparison;
    struct strings trace; /* the steps of a model */
    const char *requests; /* those steps as a script of `curl` commands; may be NULL */
    struct comparison_of_sides comparison;
};

/* What known.yaml and the state's paths add for the user. The state does not store it. */
struct finding_view {
    bool decided, expired;
    enum decision decision;
    const char *reason, *until;
    const char *not_covered; /* why it fails the gate although known.yaml has its id */
    const char *input, *original, *log, *reproduce;
};

/* A text that a finding does not have is NULL. */
struct finding {
    struct occurrence crash; /* the one that its input shows */
    enum fault_class class;
    enum finding_status status; /* new, unconfirmed, flaky or fixed, until excuses are applied */
    enum base_result base;
    const char *kind, *summary, *signature;
    uint64_t signature_version;
    struct strings targets, former_ids, callers, lines, seeds; /* of all its crashes */
    bool is_behind_another; /* its input shows another fault first */

    const char *target, *build, *compiler_option, *commit, *first_seen, *last_seen;
    bool dirty;
    struct checks checks;
    uint64_t reproduced, tries;
    double seconds_to_find; /* 0 if fuzzing did not find it */

    uint64_t input_bytes;
    const char *input_base64; /* only of a small input */
    bool only_in_known;       /* it is an entry of known.yaml that the state has no record of */
    struct finding_details details;
    struct finding_view view;
};

struct findings {
    struct finding **items;
    size_t count, capacity;
};

struct finding *findings_find(struct findings findings, const char *id);
bool finding_has_input(const struct finding *finding);

/* Whether its status, with the excuses applied, fails the gate. */
static inline bool finding_fails(const struct finding *finding) {
    return finding->status == FINDING_NEW || finding->status == FINDING_UNCONFIRMED;
}

/* Adds the targets, ids, callers, lines and seeds of `from`. True if any of them was new. */
bool finding_absorb(struct arena *arena, struct finding *into, const struct finding *from);

/* Whether a clean run of the finding's input, under `now`, shows that the defect is gone. */
bool finding_would_show(const struct finding *finding, struct checks now);

/* Of two records of one finding from different receipts, whether `a` is the one to keep. */
bool finding_outweighs(const struct finding *a, const struct finding *b);
