/* The files of a state, which hold all that its rows for runs and findings do. */
#ifndef FUZZGATE_STORE_PAPERS_H
#define FUZZGATE_STORE_PAPERS_H

#include "base/json.h"

/* The ids that have a folder, oldest run first. */
struct strings papers_of_runs(struct arena *arena, const char *state);
struct strings papers_of_findings(struct arena *arena, const char *state);

/* Each is new; NULL if the file is missing, damaged, or has another id. */
json_t *papers_receipt(const char *state, const char *id);
json_t *papers_finding(const char *state, const char *id);

/* New: a row from what a receipt shows, for a finding that has no finding.json. */
json_t *papers_row_of(const json_t *shown);

#endif
