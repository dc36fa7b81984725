/* A project's findings: their files in the state, and those that the present command has met. */
#pragma once

#include "build/build.h"
#include "config/known.h"
#include "core/attribution.h"
#include "runner/diagnosis.h"
#include "store/store.h"
#include "triage/finding_json.h"

enum { FINDING_MAX_BYTES = 1 << 27 };

struct finding_store {
    struct project *project;
    struct store store;
    struct known known;
    const struct known *base_known; /* NULL without a base */
    const char *base;               /* as it was typed */
    const char *commit;             /* may be NULL */
    bool dirty;
    bool keeps_open;      /* its code may be older than a finding, so it calls none fixed */
    struct findings met;  /* in the project's arena */
    struct strings clean; /* the ids whose own input this command has run clean */
    /* The first write that failed. Work goes on in memory, so that the receipt holds all. */
    bool failed;
    struct error failure;
};

struct finding_files {
    struct bytes input, original, log;
};

MUST_USE bool finding_store_open(struct finding_store *store, struct project *project,
                                 struct error *error);

/* Keeps `error` as the store's failure unless `ok`. */
void finding_store_note(struct finding_store *store, bool ok, const struct error *error);

static inline struct excuses finding_store_excuses(const struct finding_store *store) {
    return (struct excuses){&store->known, store->base_known};
}

/* Makes this crash the one that represents its finding. The files are written before the record,
 * and an input that is replaced is kept beside the new one. */
void finding_store_record(struct finding_store *store, const struct finding *sighting,
                          struct finding_files files);

/* Adds the crash's target, caller and seed to the finding with its id, if that has been met. The
 * input is kept if any of them is new. */
void finding_store_add_repeat(struct finding_store *store, const struct finding *sighting,
                              struct bytes input);

/* Takes over a finding from another state, unless ours is as good. Only a `current` one opens a
 * finding that is fixed here. */
void finding_store_adopt(struct finding_store *store, const struct finding *finding,
                         struct finding_files files, bool current);

void finding_store_mark_fixed(struct finding_store *store, const char *id);
void finding_store_note_clean(struct finding_store *store, const char *id);

/* Whether a finding that this command has confirmed fails the gate. */
bool finding_store_fails(const struct finding_store *store);

/* What an entry of known.yaml says about its finding. */
struct finding *finding_of_entry(struct arena *arena, const struct known_entry *entry);

/* The finding that this command has met under that id, present or former; else NULL. */
struct finding *finding_store_met(const struct finding_store *store, const char *id);

/* NULL if the state has none with that id. */
struct finding *finding_store_stored(struct finding_store *store, struct arena *arena,
                                     const char *id);

/* Those of the state, and the entries of known.yaml that it has no record of. A record of an
 * earlier signature version is left out once its defect has one of the present version. */
MUST_USE bool finding_store_all(struct finding_store *store, struct arena *arena,
                                struct findings *findings, struct error *error);

/* The one of those with an id, present or former, that starts with `prefix`. */
MUST_USE bool finding_store_find(struct finding_store *store, const char *prefix,
                                 struct finding **finding, struct error *error);

/* `name` is input, original or log. */
const char *finding_store_file(struct arena *arena, const struct finding_store *store,
                               const char *id, const char *name);

MUST_USE bool finding_store_load_input(struct finding_store *store, const struct finding *finding,
                                       struct buffer *input, struct error *error);
