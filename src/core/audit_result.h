/* An audit's part of a receipt. core/audit_result.c has its JSON form, in receipts and on disk. */
#pragma once

#include "base/fields.h"

/* How a call to the model ended. */
enum ending {
    ENDING_USABLE,
    ENDING_TIMED_OUT,
    ENDING_RATE_LIMITED,
    ENDING_CUT_OFF,
    ENDING_MALFORMED,
    ENDING_FAILED,
    ENDING_REFUSED,
    ENDING_COUNT
};
extern const char *const ending_names[];

enum proposal_kind { PROPOSAL_INPUT, PROPOSAL_WORD, PROPOSAL_REPORT };

struct rejection {
    const char *id;
    enum proposal_kind kind;
    const char *target, *card, *proposal, *reason, *run;
};

struct audit_metrics {
    const char *backend, *model; /* the second may be NULL */
    uint64_t calls, tokens, cards, cards_dropped, proposals, kept, crashing, words, rejections,
        questions;
    uint64_t replies[ENDING_COUNT];
    struct {
        struct rejection *items;
        size_t count, capacity;
    } rejected;                  /* the first of the `rejections` */
    const char *stopped_because; /* may be NULL */
    double seconds_paused;
};

enum report_state {
    REPORT_OPEN,
    REPORT_UNREVIEWED,
    REPORT_CONFIRMED,
    REPORT_REJECTED,
    REPORT_STALE,
};
extern const char *const report_state_names[]; /* ends in NULL */

/* What the model wrote about lines of the code. It is never verified, and changes no verdict. */
struct audit_reports {
    struct audit_report {
        const char *id, *target, *file, *text;
        uint64_t line;
        enum report_state state;
        const char *finding, *review, *reason; /* each may be NULL; the last is of a rejection */
        struct report_anchor {
            const char *function;    /* may be NULL */
            const char *line, *code; /* digests of the line and the function; may be NULL */
        } anchor;
        bool is_gone; /* the file no longer has its line */
    } *items;
    size_t count, capacity;
};

extern const struct field audit_metrics_fields[], audit_report_fields[], rejection_fields[];
