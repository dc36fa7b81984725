/* Tells the causes of divergences apart, by what is left of a trace once it has been shrunk. */
#pragma once

#include "kinds/model/player/guards.h"

/* A failure that the last of `steps` has just shown. */
struct sighting {
    struct session *session;
    struct arena *arena;
    struct steps steps;
    const struct failure *failure;
    /* Of that step. All but the method may be NULL, and are for a failure at a reset. */
    const char *method;
    const struct value *params, *entity;
    const struct action *action;
    enum miss miss; /* by the model's own conditions */
};

struct cause {
    const char *key;          /* findings with the same one are one finding */
    const char *request;      /* the method, and what it needs to show the divergence */
    const char *circumstance; /* a finding lists each, and is accepted for those; may be NULL */
};

struct cause cause_of_divergence(const struct sighting *sighting);
/* A hash of where and how the sides differ, which shrinking must not change, or one cause would
 * turn into another. 0 for a failure that has no such thing. */
uint64_t cause_digest(struct session *session, struct steps steps, const struct failure *failure);
/* The name of the field that differs; NULL if there is none. */
const struct value *differing_field(const struct model *model, struct steps steps,
                                    const struct difference *difference);

/* "a and b accept, c refuses" */
const char *outcome_text(const struct sighting *sighting);
/* "in a wrong status"; NULL for no miss. */
const char *miss_text(enum miss miss);
/* On one line, and cut off if it is long. */
const char *printable(struct arena *arena, struct bytes text);
