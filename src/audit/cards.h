/* Ranks what inputs have not reached into cards, and leases those to callers. */
#pragma once

#include "audit/state.h"

void cards_rank(struct audit *audit, double deadline);
/* Adds its stored history to a ranked card. Returns false if the card has been given up. */
bool card_add_history(const struct audit *audit, struct card *card, struct cards stored);
/* A card whose reply was not probed, or else the best that no audit has leased, or NULL. */
struct card *cards_lease(struct audit *audit, struct arena *arena);
/* Ends the lease. */
void card_return(struct audit *audit, struct card *card);
