/* Runs a fault's input again, and makes it smaller. */
#pragma once

#include "triage/evidence.h"

/* If the evidence's fault shows with `sequence` too, and is no more and no less excused,
 * the evidence takes that sequence and its log. */
bool evidence_adopt(struct triage *triage, struct arena *arena, struct evidence *evidence,
                    struct sequence sequence, double deadline);

/* Runs it until there have been CONFIRM_TRIES, or those take too long. */
void evidence_repeat(struct triage *triage, struct evidence *evidence, double deadline);

/* Shrinks the sequence, and then its input if it comes down to one, and takes the new log. */
void evidence_shrink(struct triage *triage, struct arena *arena, struct evidence *evidence,
                     bool inputs_too, bool thorough, double deadline);

/* Takes the trace that came with the fault, if that shows it too. */
void evidence_take_smallest(struct triage *triage, struct arena *arena, struct evidence *evidence,
                            double deadline);

/* Minimises a finding's input and records the result. `thorough` uses more of the time. */
enum trial_result triage_minimize(struct triage *triage, const struct finding *finding,
                                  bool thorough, double deadline);
