/* state.db: runs, findings, what the probe saw, and the work of audits. All SQL is here. */
#ifndef FUZZGATE_STORE_STORE_H
#define FUZZGATE_STORE_STORE_H

#include "base/error.h"
#include "base/json.h"

struct store;

/* Makes the file in the folder `state`, or brings an older schema up to date. Whenever it turns out
 * to be damaged, now or later, it is rebuilt from the files beside it, and `*notice` says so. */
MUST_USE bool store_open(const char *state, const char **notice, struct store **store,
                         struct error *error);
void store_close(struct store *store); /* accepts NULL */

/* Each replaces the row with the same id. */
MUST_USE bool store_put_run(struct store *store, const json_t *receipt, struct error *error);
MUST_USE bool store_put_finding(struct store *store, const json_t *finding, struct error *error);

/* A new array of those whose id starts with `prefix`. Runs come newest first, and at most two. */
MUST_USE bool store_runs(struct store *store, const char *prefix, json_t **receipts,
                         struct error *error);
/* A new array with the id, verdict, commit and edges of the runs up to `id`, oldest first. */
MUST_USE bool store_history(struct store *store, const char *id, json_t **runs,
                            struct error *error);
MUST_USE bool store_findings(struct store *store, const char *prefix, json_t **findings,
                             struct error *error);

/* What audits keep: objects with an `id`. The second gives a new array of those that start so. */
enum shelf { SHELF_CARDS, SHELF_REPORTS, SHELF_REJECTIONS };
MUST_USE bool store_put(struct store *store, enum shelf shelf, const json_t *document,
                        struct error *error);
MUST_USE bool store_get(struct store *store, enum shelf shelf, const char *prefix,
                        json_t **documents, struct error *error);

/* `outcome` is `clean` or a finding's id. */
MUST_USE bool store_add_probe(struct store *store, const char *target, const char *input_sha1,
                              const char *outcome, struct error *error);

#endif
