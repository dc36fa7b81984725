/* Publishing a receipt where a change is reviewed. */
#pragma once

#include "core/receipt.h"
#include "report/api.h"

/* What is not given comes from the CI job's variables. */
struct publication {
    const struct receipt *receipt;
    const char *token, *repository, *commit;
    const char *name; /* tells this job from others that report on the same change; may be NULL */
    uint64_t request; /* the pull or merge request; 0 if there is none */
    struct api api;

    json_t *outcomes;       /* what became of each part, by its name */
    struct buffer commands; /* for the runner, where the token may write nothing */
};

/* `given`, or else the variable; NULL if that is empty too. */
const char *given_or_set(const char *given, const char *variable);

struct forge {
    const char *url_variable, *usual_url, *repository_variable, *token_variable;
    const char *token_header;   /* the token follows it */
    const char *token_fix;      /* for when there is none */
    const char *const *headers; /* more, up to a NULL */
    bool (*publish)(struct publication *publication, struct error *error);
};

/* GitHub gets a check run (or else a commit status), the ledger comment and the job's summary.
 * GitLab gets the ledger as a note. */
extern const struct forge github_forge, gitlab_forge;

/* Checks that the repository and the token are known, and that the token is safe to send. */
MUST_USE bool publication_open(struct publication *publication, const struct forge *forge,
                               struct error *error);
