#include "kinds/model/player/manner.h"

#include "base/text.h"
#include "kinds/model/player/value_text.h"

#include <ctype.h>
#include <math.h>

enum { CONTEXT_BYTES = 12 };

const char *const manner_texts[] = {[MANNER_ORDER] = "has another order",
                                    [MANNER_ABSENT] = "is absent",
                                    [MANNER_PRESENT] = "is there only",
                                    [MANNER_NULL] = "is null",
                                    [MANNER_NOT_NULL] = "is not null",
                                    [MANNER_TYPE] = "has another type",
                                    [MANNER_TRUE] = "is true",
                                    [MANNER_FALSE] = "is false",
                                    [MANNER_SIGN] = "has the other sign",
                                    [MANNER_PRECISION] = "has other digits",
                                    [MANNER_ROUNDING] = "is rounded otherwise",
                                    [MANNER_NUMBER] = "is another number",
                                    [MANNER_CASE] = "has another case",
                                    [MANNER_SPACE] = "has other space around it",
                                    [MANNER_SHORTER] = "ends earlier",
                                    [MANNER_LONGER] = "goes on",
                                    [MANNER_TEXT] = "is another text",
                                    [MANNER_FEWER] = "has fewer items",
                                    [MANNER_MORE] = "has more items"};

static enum manner manner_of_numbers(struct bytes a, struct bytes b) {
    double x = number_value(a), y = number_value(b);
    bool whole = x == floor(x) && y == floor(y);
    if (x == y && fabs(x) >= 0x1p53)
        return MANNER_PRECISION;
    if (x == -y && x != 0)
        return MANNER_SIGN;
    return !whole && fabs(x - y) < 1 - 1e-9 ? MANNER_ROUNDING : MANNER_NUMBER;
}

static enum manner manner_of_strings(struct bytes a, struct bytes b) {
    if (bytes_equal(a, b))
        return MANNER_TEXT; /* they are ids of different things */
    if (bytes_equal(bytes_trim(a), bytes_trim(b)))
        return MANNER_SPACE;
    size_t alike = 0, shorter = a.size < b.size ? a.size : b.size;
    while (alike < shorter &&
           tolower((unsigned char)a.data[alike]) == tolower((unsigned char)b.data[alike]))
        alike++;
    if (a.size == b.size)
        return alike == a.size ? MANNER_CASE : MANNER_TEXT;
    if (memcmp(a.data, b.data, shorter) == 0)
        return b.size < a.size ? MANNER_SHORTER : MANNER_LONGER;
    return MANNER_TEXT;
}

enum manner difference_manner(const struct difference *difference) {
    const struct value *a = difference->values[0], *b = difference->values[1];
    if (difference->below_order)
        return MANNER_ORDER;
    if (!a || !b)
        return a ? MANNER_ABSENT : MANNER_PRESENT;
    if (a->type != b->type)
        return b->type == VALUE_NULL   ? MANNER_NULL
               : a->type == VALUE_NULL ? MANNER_NOT_NULL
                                       : MANNER_TYPE;
    if (a->type == VALUE_BOOLEAN)
        return value_equal(b, &value_true) ? MANNER_TRUE : MANNER_FALSE;
    if (a->type == VALUE_NUMBER)
        return manner_of_numbers(a->text, b->text);
    if (a->type == VALUE_STRING)
        return manner_of_strings(a->text, b->text);
    return b->count < a->count ? MANNER_FEWER : MANNER_MORE;
}

const char *difference_excerpt(struct arena *arena, const struct value *const values[2],
                               size_t side, size_t most) {
    const char *own = value_print(arena, values[side], SIZE_MAX),
               *other = value_print(arena, values[!side], SIZE_MAX);
    size_t alike = 0;
    while (own[alike] && own[alike] == other[alike])
        alike++;
    size_t start =
        alike + CONTEXT_BYTES > most && alike > CONTEXT_BYTES ? alike - CONTEXT_BYTES : 0;
    return arena_printf(arena, "%s%.*s%s", start ? "..." : "", (int)most, own + start,
                        strlen(own + start) > most ? "..." : "");
}
