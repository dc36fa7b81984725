/* Runs, findings and the work of audits. Each is one JSON file in the state, and is kept nowhere
 * else. Nothing here waits for another command. */
#pragma once

#include "store/documents.h"

struct store {
    const char *state;
    const char **notice; /* is set whenever a file turns out to be damaged */
};

/* Imports the state.db of an earlier release, if `state` has one. The store borrows `state`. */
MUST_USE bool store_open(const char *state, const char **notice, struct store *store,
                         struct error *error);

/* Replaces the document that has the same id. */
MUST_USE bool store_put(struct store store, enum collection collection, const json_t *document,
                        struct error *error);
/* A new array of those whose id starts with `prefix`, oldest first. A damaged one is rebuilt from
 * the last receipt that shows it. */
MUST_USE bool store_get(struct store store, enum collection collection, const char *prefix,
                        json_t **documents, struct error *error);

/* A new array of the two newest runs whose id starts with `prefix`; if that is empty, of the
 * newest. */
MUST_USE bool store_runs(struct store store, const char *prefix, json_t **receipts,
                         struct error *error);
/* A new array with the id, verdict, commit and edges of the runs up to `id`, oldest first. */
MUST_USE bool store_history(struct store store, const char *id, json_t **runs, struct error *error);
