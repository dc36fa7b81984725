/* `audit --compare`: measures whether the model is worth its cost. It runs three arms in turn:
 * fuzzing alone, the model alone, and the audit. Each starts from a copy of the corpus, in a state
 * of its own, and is judged only by the inputs that it has saved when its box ends. */
#pragma once

#include "audit/audit.h"

/* `*receipt` is in the project's arena, and may be NULL on a failure. */
MUST_USE bool contest_run(struct project *project, struct request request, struct observer observer,
                          struct connection link, struct receipt **receipt, struct error *error);
