/* Says how two values differ. */
#pragma once

#include "kinds/model/player/difference.h"

/* How the second value differs from the first. Two causes seldom spoil a field in the same manner.
 */
enum manner {
    MANNER_ORDER,
    MANNER_ABSENT,
    MANNER_PRESENT,
    MANNER_NULL,
    MANNER_NOT_NULL,
    MANNER_TYPE,
    MANNER_TRUE,
    MANNER_FALSE,
    MANNER_SIGN,
    MANNER_PRECISION, /* integers that are the same as doubles */
    MANNER_ROUNDING,
    MANNER_NUMBER,
    MANNER_CASE,
    MANNER_SPACE,
    MANNER_SHORTER,
    MANNER_LONGER,
    MANNER_TEXT,
    MANNER_FEWER,
    MANNER_MORE,
};

/* Each follows the name of a field: "is null". */
extern const char *const manner_texts[];

enum manner difference_manner(const struct difference *difference);
/* At most about `most` bytes of one side's value, from just before the first byte that differs. */
const char *difference_excerpt(struct arena *arena, const struct value *const values[2],
                               size_t side, size_t most);
