/* Joins the states of shards: their corpora, findings and last receipts. */
#pragma once

#include "core/receipt.h"
#include "triage/finding_store.h"

/* Stores the joined receipt, and returns it. A failure to write becomes the findings store's. */
struct receipt *merge_states(struct finding_store *store, struct strings states);
