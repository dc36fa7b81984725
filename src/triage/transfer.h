/* Takes findings over from another state's files. Its database is never opened. */
#ifndef FUZZGATE_TRIAGE_TRANSFER_H
#define FUZZGATE_TRIAGE_TRANSFER_H

#include "triage/ledger.h"

/* Whether its id can name a folder, and its lists are what the reports expect. */
bool finding_is_sound(const json_t *finding);

/* `current` is the findings of the state's receipt, and may be NULL. Crashes that its triage had
 * not finished with come along, for the next run. Taking the same state again changes nothing. */
void transfer_findings(struct ledger *ledger, const char *state, const json_t *current);

/* Gives the findings of a receipt the paths and commands that work here. */
void transfer_paths(struct ledger *ledger, json_t *findings);

#endif
