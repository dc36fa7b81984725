/* Runs a campaign's workers as a Slurm job array. */
#pragma once

#include "campaign/campaign.h"

MUST_USE bool slurm_submit(const struct campaign *campaign, struct strings workers,
                           struct error *error);
/* How many of its jobs are waiting or running. */
MUST_USE bool slurm_count(const struct campaign *campaign, size_t *jobs, struct error *error);
MUST_USE bool slurm_cancel(const struct campaign *campaign, struct error *error);
