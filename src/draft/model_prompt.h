/* What a language model is told when it is asked for a harness. */
#pragma once

#include "audit/template.h"
#include "draft/shortlist.h"

struct briefing {
    struct template template;
    struct map tracked; /* the only files that may be sent */
    struct strings headers;
};

struct commission {
    struct strings functions;        /* that no harness reaches, the most rewarding first */
    const struct entry_point *entry; /* the first of them, where a kind lays harnesses out */
    const char *example;             /* a harness of the right form */
    const struct draft *last_try;    /* may be NULL */
};

MUST_USE bool briefing_open(struct briefing *briefing, struct workspace *workspace,
                            const char *prompts, struct error *error);
void briefing_release(struct briefing *briefing);

const char *briefing_prompt(const struct briefing *briefing, struct shortlist *shortlist,
                            const struct commission *commission);
