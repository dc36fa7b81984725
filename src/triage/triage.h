/* Turns one target's incidents into findings: confirmed, told apart, and small. */
#ifndef FUZZGATE_TRIAGE_TRIAGE_H
#define FUZZGATE_TRIAGE_TRIAGE_H

#include "triage/inbox.h"
#include "triage/ledger.h"
#include "triage/probe.h"

struct leads {
    struct lead *first;
    size_t count;
};

struct triage {
    struct arena arena;
    struct ledger *ledger;
    struct inbox *inbox; /* may be NULL */
    const struct build *build;
    double started; /* of fuzzing; 0 without */
    bool two_cores; /* a sweep may use them */
    struct symbols symbols;
    struct probe probe;
    struct leads waiting;
    struct leads doubts;  /* not reproduced, and perhaps only the echo of another finding */
    struct strings large; /* findings to minimise; the first `minimized` are done */
    size_t minimized;
    bool closing;          /* fuzzing has stopped, so no incident can wait */
    struct strings strays; /* signatures that minimising has met and handed on */

    /* A hang takes long to confirm, so that goes on beside the rest. */
    struct probe solo;
    struct leads suspects;
    struct sequence suspect_input;
    bool solo_running;
    struct strings hang_keys; /* that have led to a confirmed hang */
    uint64_t slow_inputs;     /* suspects that ended in time */
    double slowest;

    struct advice advice;
    bool has_memory_finding, has_oom_finding;
    bool unchecked_known; /* time ran out for the input of an accepted finding */
    uint64_t echoes;
    struct obstacle obstacle; /* why the target's evidence is incomplete */
};

/* What became of an input. */
struct outcome {
    enum sight sight;
    struct strings ids; /* of an input that no worker had run; in the triage's arena */
};

void triage_open(struct triage *triage, struct ledger *ledger, struct inbox *inbox,
                 const struct build *build, struct pastime pastime);

/* Accounts for what is left, and ends the probes. The figures and the obstacle stay. */
void triage_finish(struct triage *triage);
void triage_close(struct triage *triage);

/* Saves and queues an incident; `context` is the triage. False if too many are waiting. */
bool triage_accept(void *context, const struct incident *incident);

/* Queues the inputs of the target's open findings. With `only`, just those whose SHA-1 is among its
 * keys; without, also those of known.yaml and what earlier runs left in the inbox. */
void triage_recheck(struct triage *triage, const json_t *only);

/* Each does one piece of work, and is false if there was none. */
bool triage_step(struct triage *triage, double deadline);
bool triage_minimize_step(struct triage *triage, double deadline);

/* Goes on with confirming hangs, without waiting. True while any is left. */
bool triage_poll(struct triage *triage, double deadline);

/* How long an input may have been running when fuzzing stops without being a suspect. */
double triage_patience(const struct triage *triage);

/* Records a finding of PROPERTY_KIND or SLOWDOWN_KIND; or, if `log` is NULL, that it is fixed. */
void triage_without_input(struct triage *triage, const char *kind, const char *detail,
                          const char *log);

/* Looks into an incident at once. */
struct outcome triage_examine(struct triage *triage, const struct incident *incident,
                              double deadline);

/* Minimises a finding's input and records the result. `thorough` uses more of the time. */
struct outcome triage_minimize(struct triage *triage, const json_t *finding, bool thorough,
                               double deadline);

#endif
