/* A project's findings: their files, their rows, and what fuzz/known.yaml says of them. */
#ifndef FUZZGATE_TRIAGE_LEDGER_H
#define FUZZGATE_TRIAGE_LEDGER_H

#include "build/build.h"
#include "catalog/known.h"
#include "store/store.h"
#include "triage/diagnosis.h"

/* The kinds of finding that no input shows. */
#define PROPERTY_KIND "failed property"

#define SLOWDOWN_KIND "slowdown"

static inline bool finding_has_input(const json_t *finding) {
    return !json_text_is(finding, "kind", PROPERTY_KIND) &&
           !json_text_is(finding, "kind", SLOWDOWN_KIND);
}

enum { FINDING_MAX_BYTES = 1 << 27 };

struct ledger {
    struct project *project;
    struct store *store;
    struct known known;
    const char *commit; /* may be NULL */
    bool dirty;
    bool keeps_open;  /* its code may be older than a finding, so it calls none fixed */
    json_t *met;      /* the findings that this command has met, by id */
    json_t *on_base;  /* for some of those, what their input did on the base */
    const char *base; /* as it was typed */
    /* The first write that failed. Work goes on in memory, so that the receipt holds all. */
    bool failed;
    struct error failure;
};

struct sighting {
    const struct build *build;
    size_t variant;
    const struct fault *fault;
    struct bytes input, original, log;
    const char *status; /* new, unconfirmed or flaky */
    unsigned reproduced, tries;
    double seconds;         /* from the start of fuzzing; 0 if fuzzing did not find it */
    const char *debug_form; /* the input as its harness sees it; may be NULL */
};

MUST_USE bool ledger_open(struct ledger *ledger, struct project *project, struct error *error);
void ledger_close(struct ledger *ledger);

/* Keeps `error` as the ledger's failure unless `ok`. */
void ledger_note(struct ledger *ledger, bool ok, const struct error *error);

/* Writes the files and then the row. An input that it replaces is kept beside the new one. */
void ledger_record(struct ledger *ledger, const struct sighting *sighting);

/* Takes over a finding from another state, unless ours is as good. Only a `current` one opens a
 * finding that is fixed here. */
void ledger_adopt(struct ledger *ledger, const json_t *finding, const struct sighting *files,
                  bool current);
/* A new reference to its row; NULL if there is none. */
json_t *ledger_stored(struct ledger *ledger, const char *id);
/* Writes the receipt's file and its row. */
void ledger_put_run(struct ledger *ledger, const json_t *receipt);

/* The finding, if this command has met it; `target` is then added to its targets. */
const json_t *ledger_meet_again(struct ledger *ledger, const char *id, const struct target *target);

/* Whether `target` is among the finding's targets. */
bool finding_concerns(const json_t *finding, const char *target);

void ledger_mark_fixed(struct ledger *ledger, const char *id);

/* A new reference to the one finding whose id starts with `prefix`. Entries of known.yaml that the
 * state does not have count too. */
MUST_USE bool ledger_find(struct ledger *ledger, const char *prefix, json_t **finding,
                          struct error *error);
/* A new array of all. */
MUST_USE bool ledger_all(struct ledger *ledger, json_t **findings, struct error *error);

/* `name` is input, original, log or finding.json. */
const char *ledger_path(struct ledger *ledger, const char *id, const char *name);
MUST_USE bool ledger_read_input(struct ledger *ledger, const json_t *finding, struct buffer *input,
                                struct error *error);

/* A new copy for users: with its paths, its command, and the status that known.yaml gives it. */
json_t *ledger_present(struct ledger *ledger, const json_t *finding, bool in_receipt);

#endif
