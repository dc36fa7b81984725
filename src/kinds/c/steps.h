/* Runs compile and link commands side by side, unless the cache has their output. */
#pragma once

#include "build/build.h"
#include "build/cache.h"

enum step_kind { STEP_COMPILE, STEP_LINK };
enum step_state { STEP_WAITING, STEP_DONE, STEP_FAILED };

struct step {
    enum step_kind kind;
    enum step_state state;
    struct strings argv; /* without the flag that names its output */
    struct strings variables;
    struct cache_slot slot;
    const char *output, *printed;
    bool ran;
};

struct steps {
    struct builder *builder;
    struct cache cache;
    struct map by_key;
    double deadline;
    size_t next, finished;
    struct step **items; /* those that the cache did not have */
    size_t count, capacity;
};

void steps_open(struct steps *steps, struct builder *builder);
void steps_close(struct steps *steps);

/* The same command gives the same step. */
struct step *steps_add(struct steps *steps, enum step_kind kind, struct strings argv,
                       struct strings variables, const char *compiler_identity);

/* Runs the waiting steps. At the deadline, or on an interrupt, the rest stay waiting. */
MUST_USE bool steps_run(struct steps *steps, struct error *error);
