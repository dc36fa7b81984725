/* The ids that one implementation has minted, each under a name that all of them share: "$3" is
 * the first that appeared in step 3, and "$3.2" the second. A string that only looks like a name
 * is written with one more $. */
#ifndef FUZZGATE_MODEL_NAMES_H
#define FUZZGATE_MODEL_NAMES_H

#include "model/model.h"

/* Stands for an id that nobody has minted, as does any name that is not bound. */
#define UNKNOWN_NAME "$?"

struct names {
    struct binding {
        const struct value *id, *name;
    } *items;
    size_t count, capacity;
    uint32_t *by_id, *by_name; /* hash tables of indexes, from 1 */
    size_t slots;
    uint64_t step, minted; /* the last step that bound any, and how many */
};

/* Names the new ids in a reply to `step`, in an order that does not depend on that of its keys. */
void names_bind(struct names *names, struct arena *arena, const struct model *model,
                const struct value *reply, uint64_t step);
/* NULL if that is no id. */
const struct value *names_find(const struct names *names, struct bytes id);

/* A copy with names in the place of ids; and the reverse, which may share parts with its source. */
const struct value *names_abstract(const struct names *names, struct arena *arena,
                                   const struct model *model, const struct value *params);
const struct value *names_resolve(const struct names *names, struct arena *arena,
                                  const struct value *params);

/* Whether it is the name of an id, and of which step. */
bool name_step(const struct value *value, uint64_t *step);

#endif
