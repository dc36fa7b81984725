/* What the parts of triage share: reading an observation, and putting it on record. */
#ifndef FUZZGATE_TRIAGE_EVIDENCE_H
#define FUZZGATE_TRIAGE_EVIDENCE_H

#include "triage/minimize.h"
#include "triage/triage.h"

enum { CONFIRM_TRIES = 5 };

/* A fault with what showed it. */
struct evidence {
    struct fault fault;
    size_t variant;
    struct sequence sequence;
    struct bytes log;
    unsigned reproduced, tries;
};

void leads_push(struct leads *leads, struct lead *lead);
struct lead *leads_pop(struct leads *leads);

/* With signatures. */
struct faults faults_seen(struct triage *triage, struct arena *arena,
                          const struct observation *seen);
struct faults faults_of_incident(struct triage *triage, struct arena *arena,
                                 const struct incident *incident);

/* Whether this command has confirmed the fault already; the target is then added to it. */
bool is_confirmed(struct triage *triage, const struct fault *fault);

void evidence_record(struct triage *triage, const struct evidence *evidence,
                     const struct lead *lead, const char *status);

/* Runs it until there have been CONFIRM_TRIES, or those take too long. */
void evidence_repeat(struct triage *triage, struct evidence *evidence, double deadline);

/* Shrinks the sequence, and then its input if it comes down to one, and takes the new log. */
void evidence_shrink(struct triage *triage, struct arena *arena, struct evidence *evidence,
                     bool inputs_too, bool thorough, double deadline);

/* Takes the trace that came with the fault, if that shows it too. */
void evidence_take_smallest(struct triage *triage, struct arena *arena, struct evidence *evidence,
                            double deadline);

/* Finds out what a lead is. With SIGHT_CLEAN and a lead that was seen, it did not reproduce. */
struct outcome investigate(struct triage *triage, const struct lead *lead, double deadline);

/* Call when the input of the finding that `lead` rechecks has run clean often enough. */
void settle_fixed(struct triage *triage, const struct lead *lead);

/* Takes a suspected hang into the queue of suspects, or frees it. */
void suspect_hang(struct triage *triage, struct lead *lead);
void suspects_finish(struct triage *triage);

#endif
