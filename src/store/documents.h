/* JSON documents in the state folder, one file for each id. */
#pragma once

#include "base/json.h"

enum collection {
    COLLECTION_RUNS,
    COLLECTION_FINDINGS,
    COLLECTION_CARDS,
    COLLECTION_REPORTS,
    COLLECTION_REJECTIONS,
    COLLECTION_COUNT,
};

/* Also the name of its table in state.db. */
const char *collection_name(enum collection collection);
const char *document_id(enum collection collection, const json_t *document);
const char *document_path(struct arena *arena, const char *state, enum collection collection,
                          const char *id);

/* A new reference; NULL if the file is missing, is damaged, or has another id. */
json_t *document_read(const char *state, enum collection collection, const char *id);
/* Replaces the document that has the same id. A reader sees the old one or the new one. */
MUST_USE bool document_write(const char *state, enum collection collection, const json_t *document,
                             struct error *error);

/* The ids that start with `prefix`, in the order in which they were first written. */
MUST_USE bool document_ids(struct arena *arena, const char *state, enum collection collection,
                           const char *prefix, struct strings *ids, struct error *error);
/* Gives `id` the next place in that order, unless it has one. */
MUST_USE bool document_add_to_order(const char *state, enum collection collection, const char *id,
                                    struct error *error);
