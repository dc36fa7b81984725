/* The findings that a project has accepted or rejected, and which crashes each of them covers. */
#pragma once

#include "core/fault.h"

enum decision { DECISION_ACCEPTED, DECISION_REJECTED };

extern const char *const decision_names[];

struct known_entry {
    const char *id, *reason, *until, *target, *summary, *signature;
    const char *input_base64, *input_sha1; /* NULL if there is no reproducer */
    struct strings callers;                /* without any, it covers every caller */
    struct strings lines;                  /* likewise, for a hang or an allocation */
    struct strings seeds;                  /* the committed ones that may fail a harness's check */
    int status;
    bool expired;
    bool input_was_run;         /* only set for an entry whose id is coarser than today's */
    struct strings present_ids; /* those that its input then showed */
    uint64_t signature_version;
    size_t line, last_line;
};

struct known {
    struct known_entry *items;
    size_t count, capacity;
    const struct known_entry **by_id;
};

/* What tells one crash from the others that have its id. */
struct occurrence {
    const char *id, *former_id;
    const char *caller;     /* may be NULL */
    const char *seed;       /* the path of the committed input that failed a harness's check */
    const char *input_sha1; /* may be NULL */
    struct strings lines;
};

/* Why an entry does not cover a crash. */
enum cover {
    COVER_HOLDS,
    COVER_NO_ENTRY,
    COVER_EXPIRED,
    COVER_OTHER_CALLER,
    COVER_OTHER_LINE,
    COVER_OTHER_SEED
};

/* Fills in `by_id`. Entries with the same id end up next to each other. */
void known_index(struct arena *arena, struct known *known);

const struct known_entry *known_find(const struct known *known, const char *id);

/* Sets `*entry` to the one that covers the crash, or else to one with its id, or else to NULL. */
enum cover known_cover(const struct known *known, struct occurrence crash,
                       const struct known_entry **entry);
