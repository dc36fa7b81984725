/* The five proofs that a target has to hold in order to pass, and the evidence that earns each.
 * Evidence that is all zero earns none. */
#pragma once

#include "core/attribution.h"
#include "core/blocker.h"

enum proof_name {
    PROOF_RIGHT_CODE,
    PROOF_SEEN_CODE,
    PROOF_SEEDS,
    PROOF_FUZZED,
    PROOF_BOOKS,
    PROOF_COUNT
};

/* The weakest first. */
enum proof_state { PROOF_LACKING, PROOF_STAND_IN, PROOF_HELD };

/* Each ends in NULL. */
extern const char *const proof_names[], *const proof_state_names[];

struct proof {
    enum proof_state state;
    struct blocker why; /* its reason says what the proof rests on, or why it is lacking */
};

struct proofs {
    struct proof of[PROOF_COUNT];
};

/* How a target shows that its inputs did something. */
enum feedback {
    FEEDBACK_COVERAGE,
    FEEDBACK_READS,      /* a blind command reads its input */
    FEEDBACK_EXECUTIONS, /* a program with another engine says which inputs it has run */
    FEEDBACK_STEPS,      /* a model counts its accepted actions */
    FEEDBACK_CASES,      /* a property test counts its cases */
};

struct target_evidence {
    bool replay;            /* only the seeds were to run */
    struct blocker stopped; /* why it did not run, or not to its end */

    bool built;
    bool built_elsewhere; /* fuzzgate was given the program */
    struct blocker wrong_code;

    enum feedback feedback;
    uint64_t executions, edges, behaviours;
    bool allow_constant;
    bool built_by_script; /* for the wording of a fix */
    bool leaks_unchecked;
    struct blocker lost_coverage; /* against its baseline */
    struct blocker unseen_code;   /* what inputs ran is not the project's code */
    struct blocker unmet_oracle;  /* a mark, a metric or an action was never met */

    uint64_t seeds, seeds_run;
    struct blocker unrun_seeds;

    struct {
        struct engine_evidence {
            const char *name;
            bool blind;
            uint64_t fuzzed, accepted; /* new inputs; those of them that it did not refuse */
        } *items;
        size_t count, capacity;
    } engines;
    struct {
        struct sanitizer_evidence {
            const char *name;
            uint64_t fuzzed;
            double seconds, lost_seconds; /* the second went to restarting after crashes */
        } *items;
        size_t count, capacity;
    } sanitizers;
    bool used_its_runs;        /* it ended by `--runs` */
    struct blocker unfinished; /* it was asked for more executions or episodes than it made */

    bool triaged; /* triage has run to its end */
    struct books books;
    bool has_known_findings;
    struct blocker unchecked; /* what triage had no time or no means to check */
};

struct proofs proofs_of(struct arena *arena, const struct target_evidence *evidence);

/* The lacking proof that best explains the others; NULL if all are held. */
const struct proof *proofs_first_lacking(const struct proofs *proofs);

/* Of parts that ran beside each other: each proof is the weakest of theirs. */
struct proofs proofs_join(struct proofs a, struct proofs b);
