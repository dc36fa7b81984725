/* Lists where two replies differ, but for what differs by nature: ids, times, ports, and whatever
 * has differed between two processes of one build. */
#pragma once

#include "base/map.h"
#include "kinds/model/player/difference.h"

enum change_kind {
    CHANGE_NEW,
    CHANGE_GONE,
    CHANGE_TYPE,
    CHANGE_VALUE,
    CHANGE_LENGTH,
    CHANGE_ORDER
};

struct reply_change {
    enum change_kind kind; /* of the first value, against the second */
    const char *place;     /* "items[].title" */
    const char *field;     /* "title" */
    struct difference difference;
};

struct reply_changes {
    struct reply_change *items;
    size_t count, capacity;
};

/* `noise` has the places that vary, for each `label`, which names what was asked. */
struct reply_changes changes_find(const struct comparison *comparison, const struct map *noise,
                                  const char *label, const struct value *a, const struct value *b);
/* Adds to `noise` where the replies of two processes of one build differ. */
void changes_learn(const struct comparison *comparison, struct map *noise, const char *label,
                   const struct value *a, const struct value *b);

/* "is new" */
const char *change_words(enum change_kind kind);
