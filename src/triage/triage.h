/* Turns one target's crashes into findings. An engine hands each crash to `triage_accept`
 * (intake.h), and gets nothing back. `triage_step` reproduces it with a probe (investigate.h),
 * shrinks it (shrink.h), and writes it to the findings store (evidence.h), which the gate reads. */
#pragma once

#include "triage/evidence.h"
#include "triage/hangs.h"
#include "triage/intake.h"
#include "triage/shrink.h"

void triage_open(struct triage *triage, struct finding_store *store, struct inbox *inbox,
                 const struct build *build, struct idle_callback idle);

/* From here on, each crash is tried on the base's build too. `root` is that of its checkout. */
void triage_compare_with(struct triage *triage, const struct build *base, const char *root);

/* Takes an engine's figures. Once known crashes use up a sanitized build, it goes on past them. */
void triage_note_stats(struct triage *triage, const struct stats *stats);

/* With the crashes that still wait counted as unchecked. */
struct books triage_books(const struct triage *triage);

/* Accounts for what is left, and ends the probes. The counts and the blocker stay. */
void triage_finish(struct triage *triage);
void triage_close(struct triage *triage);

/* Each does one piece of work, and is false if there was none. */
bool triage_step(struct triage *triage, double deadline);
bool triage_minimize_step(struct triage *triage, double deadline);

/* Looks into a crash at once. */
struct outcome triage_examine(struct triage *triage, const struct engine_crash *crash,
                              double deadline);

/* Whether a possible hang that the verdict needs is still being confirmed. */
bool triage_awaits_suspect(const struct triage *triage);

/* Ends the probes' processes to free their memory. They start again when they are needed. */
void triage_rest(struct triage *triage);
