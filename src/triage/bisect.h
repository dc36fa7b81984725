/* Finds the commit that brought in a finding, with git's own bisect in a clone of its own. */
#pragma once

#include "triage/finding_store.h"

struct bisection {
    const struct target *target;
    const char *id, *good, *bad;
    struct bytes input;
    /* Told of each commit that has been tried: `result` is good, bad or skip. */
    void (*progress)(void *context, const char *commit, const char *result, const char *why);
    void *context;

    /* One commit, or several if those between could not be tried. In the project's arena. */
    struct strings candidates;
    const char *subject; /* of the newest candidate */
};

MUST_USE bool bisect_run(struct finding_store *store, struct bisection *bisection,
                         struct error *error);
