/* Takes in a reply: probes its inputs, keeps those that add coverage, and stores its words and
 * reports. Nothing in a reply is run in any other way, and a report changes no verdict. */
#pragma once

#include "audit/state.h"

/* `arena` is the card's. Returns false if not all inputs were probed; the card then keeps the
 * reply. */
bool proposals_judge(struct audit *audit, struct arena *arena, struct card *card, double deadline);
/* Adds the card's words to the dictionaries of its target's engines. */
void proposals_add_words(struct audit *audit, const struct card *card);
