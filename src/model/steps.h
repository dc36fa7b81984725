/* A trace: the requests of one episode, one to a line, with names in the place of ids. */
#ifndef FUZZGATE_MODEL_STEPS_H
#define FUZZGATE_MODEL_STEPS_H

#include "base/error.h"
#include "model/value.h"

struct step {
    uint64_t number;                     /* its JSON-RPC id, which names refer to; 0 is the reset */
    const struct value *method, *params; /* the second may be NULL */
};

struct steps {
    struct step *items;
    size_t count, capacity;
};

/* With its line break. */
void step_write(struct buffer *out, struct step step);
/* Numbers them from 1, and their names to match. */
struct steps steps_renumbered(struct arena *arena, struct steps steps);
const char *steps_print(struct arena *arena, struct steps steps);
/* The result points into `text`. */
MUST_USE bool steps_parse(struct arena *arena, struct bytes text, struct steps *steps,
                          struct error *error);

/* A copy, without `count` steps from `first` on. */
struct steps steps_without(struct arena *arena, struct steps steps, size_t first, size_t count);
/* Whether the value has a name from that step. */
bool value_refers_to(const struct value *value, uint64_t number);

#endif
