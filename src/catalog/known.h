/* fuzz/known.yaml: the findings that the project has accepted or rejected. */
#ifndef FUZZGATE_CATALOG_KNOWN_H
#define FUZZGATE_CATALOG_KNOWN_H

#include "base/error.h"

#define KNOWN_PATH "fuzz/known.yaml"

enum { KNOWN_MAX_BYTES = 1 << 26, SIGNATURE_VERSION = 1 };

enum decision { DECISION_ACCEPTED, DECISION_REJECTED };
extern const char *const decision_names[];

struct known_entry {
    const char *id, *reason, *until, *target, *summary, *signature;
    const char *input_base64; /* NULL if there is no reproducer */
    int status;
    uint64_t signature_version;
    size_t line, last_line;
};

struct known {
    struct known_entry *items;
    size_t count, capacity;
    const struct known_entry **by_id;
};

MUST_USE bool known_parse(struct arena *arena, struct bytes text, struct known *known,
                          struct error *error);
/* A missing file has no entries. */
MUST_USE bool known_load(struct arena *arena, struct known *known, struct error *error);

const struct known_entry *known_find(const struct known *known, const char *id);

/* An entry holds until the end of its last day, in UTC. */
bool known_is_expired(const struct known_entry *entry);

/* Adds the entry, or replaces the one with its id. All else in the file stays as it is, and so do
 * the comments inside a replaced entry. */
MUST_USE bool known_save(const struct known_entry *entry, struct error *error);

#endif
