/* A language model proposes inputs where fuzzing is stuck. The audit is a hook of a gate run, and
 * only the probe decides what a proposal is worth. */
#pragma once

#include "audit/state.h"

/* Call between `gate_plan` and `gate_run`. It builds for coverage. */
MUST_USE bool audit_open(struct audit *audit, struct gate *gate, struct connection link,
                         bool direct, struct error *error);
void audit_close(struct audit *audit);

/* The cards that would be sent for today's corpus, each with its prompt. The gate must be built. */
struct cards audit_plan(struct audit *audit);
/* Names the files that prompts left out; NULL if there are none. */
const char *audit_withheld_warning(const struct audit *audit, struct arena *arena);

/* Only asks the model, until the box ends. Call `gate_ready` first. */
void audit_ask_directly(struct audit *audit);
