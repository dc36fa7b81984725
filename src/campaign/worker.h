/* The two sorts of process that a campaign runs. */
#pragma once

#include "campaign/campaign.h"

struct worker_context {
    const struct campaign *campaign;
    struct project *project;
    size_t worker;
    void (*say)(const char *line); /* writes one line of the log */
};

/* A worker starts leg after leg, and outlives any leg that dies. */
MUST_USE bool worker_run(const struct worker_context *context, struct error *error);
/* A leg is one gate run, which also watches for a reason to end early. */
MUST_USE bool leg_run(const struct worker_context *context, double seconds, struct error *error);
