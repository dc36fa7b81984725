/* The ids that one implementation has minted, each under a name that all of them share: "$3" is
 * the first that appeared in step 3, and "$3.2" the second. A string that only looks like a name
 * is written with one more $. */
#pragma once

#include "kinds/model/player/model.h"

/* Stands for an id that nobody has minted, as does any name that is not bound. */
#define UNKNOWN_NAME "$?"

struct names {
    struct binding {
        const struct value *id, *name;
        const char *list; /* the remembered one that it was made for; may be NULL */
        uint32_t earlier; /* the index, from 1, of the last binding of the same id; or 0 */
    } *items;
    size_t count, capacity;
    uint32_t *by_id, *by_name; /* hash tables of indexes, from 1 */
    size_t slots;
    uint64_t step, minted; /* the last step that bound any, and how many */
};

/* Names the new ids in a reply to `step`, in an order that does not depend on that of its keys. */
void names_bind(struct names *names, struct arena *arena, const struct model *model,
                const struct value *reply, uint64_t step);
/* Gives it a new name even if it has one, since each list may count its ids from 1. */
void names_bind_made(struct names *names, struct arena *arena, const struct value *id,
                     const char *list, uint64_t step);
/* Its newest name; NULL if that is no id. */
const struct value *names_find(const struct names *names, struct bytes id);
/* Likewise, but one that was made for `list` comes first. That may be NULL. */
const struct value *names_find_in(const struct names *names, struct bytes id, const char *list);
/* Whether an id of one side and an id of another share a name. */
bool names_correspond(const struct names *one, struct bytes id, const struct names *other,
                      struct bytes other_id);

/* A copy with names in the place of ids; and the reverse, which may share parts with its source.
 * The action, which may be NULL, tells which list an id is of. */
const struct value *names_abstract(const struct names *names, struct arena *arena,
                                   const struct model *model, const struct action *action,
                                   const struct value *params);
const struct value *names_resolve(const struct names *names, struct arena *arena,
                                  const struct value *params);

/* Whether it is the name of an id, and of which step. */
bool name_step(const struct value *value, uint64_t *step);
