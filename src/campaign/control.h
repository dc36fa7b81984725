/* Starts, queries and stops a campaign, from outside it. */
#pragma once

#include "campaign/campaign.h"

enum campaign_state campaign_state(const struct campaign *campaign);
/* Looks every `seconds` until the campaign ends or the deadline comes. While it runs, each look
 * calls `step`, unless that is NULL. */
enum campaign_state campaign_wait(struct campaign campaign, double deadline, double seconds,
                                  void (*step)(const struct campaign *campaign, void *context),
                                  void *context);
/* The receipt of all its work so far, in the campaign's arena. That of a campaign which has ended
 * is stored in the project's state, if it is not there yet. */
struct receipt *campaign_status(const struct campaign *campaign, struct project *project,
                                enum campaign_state state);
MUST_USE bool campaign_launch(const struct campaign *campaign, struct error *error);
MUST_USE bool campaign_stop(const struct campaign *campaign, struct error *error);
