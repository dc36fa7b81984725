/* Drafted harnesses, as `draft` and `init` name, show and write them. */
#pragma once

#include "cli/call.h"
#include "draft/draft.h"

struct harness_drafts {
    struct drafting drafting;
    struct harnesses kept;       /* in the order of the drafts that are proven */
    struct harnesses unreviewed; /* those of them that a model wrote, which are no targets yet */
};

/* Refuses an interrupt. Close the drafts in any case. `link` may be NULL. */
MUST_USE bool harness_drafts_make(struct call *call, struct strings files, struct strings wanted,
                                  struct connection *link, struct harness_drafts *drafts);

/* Writes the harnesses. What their trials found goes to their corpora and the state. */
MUST_USE bool harness_drafts_write(struct call *call, const struct harness_drafts *drafts);

void harness_drafts_show(struct call *call, struct page *page, const struct harness_drafts *drafts);

void harness_drafts_release(struct harness_drafts *drafts);
