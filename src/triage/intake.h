/* Where crashes, and the inputs of earlier findings, enter triage. */
#pragma once

#include "triage/state.h"

/* Saves and queues a crash. False if too many are waiting. */
bool triage_accept(struct triage *triage, const struct engine_crash *crash);

/* Queues the inputs of the target's open findings and of its entries in known.yaml. With `only`,
 * just those whose SHA-1 is among its keys; without, also what earlier runs left in the inbox. */
void triage_recheck(struct triage *triage, const struct map *only);

/* Whether an input waits that is fixed only if it is clean on every build, or that came from a
 * build which is postponed. */
bool triage_needs_all_builds(const struct triage *triage);
