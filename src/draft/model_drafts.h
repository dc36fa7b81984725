/* Asks a language model for harnesses, tells it how each fared, and holds them to the same proof.
 */
#pragma once

#include "audit/backend.h"
#include "draft/model_prompt.h"

struct author {
    struct connection *link;
    struct briefing briefing;
    void (*announce)(const char *step);
    uint64_t calls, tokens;
    const char *stopped_because; /* may be NULL */
};

/* For the functions in `wanted`, or else for those that would add most. Adds the last try of each
 * harness to `tried`. */
MUST_USE bool author_write(struct author *author, struct shortlist *shortlist,
                           struct strings wanted, struct drafts *tried, struct error *error);
