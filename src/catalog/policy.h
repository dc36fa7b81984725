/* What `check` holds a project to. It runs no target. */
#ifndef FUZZGATE_CATALOG_POLICY_H
#define FUZZGATE_CATALOG_POLICY_H

#include "base/json.h"
#include "catalog/project.h"

/* Adds to the arrays an object with `message` and `fix` for each breach. */
void policy_check(struct project *project, struct targets targets, json_t *problems,
                  json_t *warnings);

#endif
