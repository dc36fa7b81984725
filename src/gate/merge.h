/* Joins the states of shards: their corpora, their findings, and the receipts of their last runs.
 */
#ifndef FUZZGATE_GATE_MERGE_H
#define FUZZGATE_GATE_MERGE_H

#include "triage/ledger.h"

/* Stores the joined receipt, and returns a new reference to it. A failure to write is the ledger's.
 */
json_t *merge_states(struct ledger *ledger, struct strings states);

#endif
