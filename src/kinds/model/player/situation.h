/* The live state as the chooser sees it: each entity, what it allows, and what kind it is of. */
#pragma once

#include "kinds/model/player/session_state.h"

enum {
    ACTION_WORDS = MAX_ACTIONS / 64,
    RECORD_SLOTS = 1 << 10,
    FIELD_SLOTS = 1 << 10,
    FEW_VALUES = 8
};

struct action_set {
    uint64_t words[ACTION_WORDS];
};

static inline bool action_set_has(const struct action_set *set, size_t action) {
    return set->words[action / 64] >> action % 64 & 1;
}

struct entity {
    const struct value *value; /* NULL for the first, which stands for the whole state */
    uint64_t identity;         /* the same in a replay, whatever id it gets there */
    const char *list;          /* NULL for the first */
    struct action_set allowed, nearly_allowed; /* by `when`; the second breaks one condition */
    /* Hashes, each of all that the one before has and more: its list and its status; the actions
     * that it allows; its flags, its sizes, and which of the telling actions it has had. */
    uint64_t stage, coarse, fine;
};

struct situation {
    struct entity *items;
    size_t count, capacity;
    struct arena arena;
};

/* What an episode has done to an entity. */
struct entity_record {
    uint64_t identity;
    uint64_t history; /* the actions that it has accepted, modulo 64 */
    uint64_t touched; /* the number of the last step that it took part in */
};

struct surveyor {
    struct session *session;
    bool include_held;
    uint64_t telling; /* actions that seem to have to come before others, modulo 64 */
    struct entity_record records[RECORD_SLOTS];
    struct {
        uint64_t values[FEW_VALUES];
        size_t count; /* more than FEW_VALUES once the field is no enumeration */
    } fields[FIELD_SLOTS];
};

/* Replaces the situation with the present one. Its values last as long as the session's. */
MUST_USE bool situation_survey(struct surveyor *surveyor, struct situation *situation);
/* NULL if it has none such. */
const struct entity *situation_find(const struct situation *situation, uint64_t identity);
/* A blank one, if the entity has none yet. */
struct entity_record *entity_record(struct surveyor *surveyor, uint64_t identity);

/* Calls `visit` with a hash for each of the entity's fields and what it roughly holds, and with a
 * second one that has its exact count if it is a small one; else 0. */
void entity_features(struct surveyor *surveyor, const struct entity *entity,
                     void (*visit)(void *context, uint64_t rough, uint64_t exact), void *context);
