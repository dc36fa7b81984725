/* Publishing a receipt where a change is reviewed. */
#ifndef FUZZGATE_REPORT_FORGES_H
#define FUZZGATE_REPORT_FORGES_H

#include "report/api.h"

/* What is not given comes from the CI job's variables. */
struct publication {
    const json_t *receipt;
    const char *token, *repository, *commit;
    uint64_t request; /* the pull or merge request; 0 if there is none */
    struct api api;

    json_t *outcomes;       /* what became of each part, by its name */
    struct buffer commands; /* for the runner, where the token may write nothing */
};

MUST_USE bool github_publish(struct publication *publication, struct error *error);
MUST_USE bool gitlab_publish(struct publication *publication, struct error *error);

/* `given`, or else the variable; NULL if that is empty too. */
const char *given_or_set(const char *given, const char *variable);

/* The rest of both: checks what they have found, and opens the API. */
MUST_USE bool publication_open(struct publication *publication, const char *token_variable,
                               const char *repository_variable, struct error *error);

#endif
