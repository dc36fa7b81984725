/* Workers give up on an input long before the target's timeout, so that a hang costs little of the
 * box. Replays with the real timeout then say whether it was one: of the input alone, and if that
 * ends at once, after the inputs that came before it. */
#pragma once

#include "triage/state.h"

/* Goes on with confirming hangs, without waiting. */
void triage_poll(struct triage *triage, double deadline);

/* How long an input may have been running when fuzzing stops without being a suspect. */
double triage_patience(const struct triage *triage);

/* Takes a suspected hang into the queue of suspects, or settles it. */
void suspect_hang(struct triage *triage, struct pending_crash *pending);

/* Settles a suspect that looks like a known hang, if it stalls on the base too. */
void suspect_ask_base(struct triage *triage, struct pending_crash *pending, double deadline);

/* Whether its worker was running, and stayed in the input for too long to blame a busy machine. */
bool suspect_was_stalled(const struct triage *triage, const struct pending_crash *pending);

/* Lets workers wait for inputs that take as long as one that has just ended by itself. */
void note_slow_input(struct triage *triage, double seconds);

void suspects_finish(struct triage *triage);
