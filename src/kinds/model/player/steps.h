/* A trace: the requests of one episode, one to a line, with names in the place of ids. */
#pragma once

#include "base/error.h"
#include "kinds/model/player/model.h"

struct step {
    uint64_t number;                     /* its JSON-RPC id, which names refer to; 0 is the reset */
    const struct value *method, *params; /* the second may be NULL */
    /* A trace has these too, and no implementation gets them. Each may be NULL. */
    const struct value *action;  /* its name, if that is not the method */
    const struct value *mask;    /* more fields that are not compared after this step */
    const struct value *reaches; /* what a kept trace was kept for; on its last step */
};

struct steps {
    struct step *items;
    size_t count, capacity;
};

/* NULL if it is none of the model's. */
static inline const struct action *step_action(const struct model *model, struct step step) {
    return model_action(model, (step.action ? step.action : step.method)->text);
}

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
/* Likewise, and without each step but the last that uses an id which those made. */
struct steps steps_without_dependants(struct arena *arena, struct steps steps, size_t first,
                                      size_t count);
/* Whether the value has a name from that step. */
bool value_refers_to(const struct value *value, uint64_t number);
