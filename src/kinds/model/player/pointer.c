#include "kinds/model/player/pointer.h"

#include "base/text.h"
#include "kinds/model/player/value_text.h"

#include <ctype.h>

enum { SMALL_INDEX_DIGITS = 6 };

const char *const pointer_keys[2] = {"path", "from"};

struct pointer pointer_split(struct arena *arena, struct bytes text) {
    struct pointer pointer = {0};
    for (size_t at = 0, start = 0; at <= text.size; at++)
        if (at == text.size || text.data[at] == '/') {
            *LIST_PUSH(arena, &pointer) = (struct bytes){text.data + start, at - start};
            start = at + 1;
        }
    return pointer;
}

const struct value *pointer_join(struct arena *arena, struct pointer pointer) {
    struct buffer text = {0};
    for (size_t i = 0; i < pointer.count; i++) {
        buffer_add_text(&text, i ? "/" : "");
        buffer_add(&text, pointer.items[i]);
    }
    return value_scalar(arena, VALUE_STRING, arena_keep(arena, &text));
}

bool pointer_leads_into(struct pointer path, struct pointer place) {
    bool below = path.count > place.count;
    for (size_t i = 0; below && i < place.count; i++)
        below = bytes_equal(path.items[i], place.items[i]);
    return below;
}

struct bytes token_of_key(struct arena *arena, struct bytes key) {
    struct buffer text = {0};
    for (const char *at = key.data; at < key.data + key.size; at++)
        buffer_add(&text, *at == '~'   ? bytes_of("~0")
                          : *at == '/' ? bytes_of("~1")
                                       : (struct bytes){at, 1});
    return arena_keep(arena, &text);
}

struct bytes token_of_index(struct arena *arena, size_t index) {
    return bytes_of(arena_printf(arena, "%zu", index));
}

static size_t count_if(struct bytes token, int (*test)(int)) {
    size_t count = 0;
    for (size_t i = 0; i < token.size; i++)
        count += test((unsigned char)token.data[i]) != 0;
    return count;
}

size_t token_index(struct bytes token) {
    bool usual = token.size && token.size <= SMALL_INDEX_DIGITS &&
                 count_if(token, isdigit) == token.size &&
                 (token.size == 1 || token.data[0] != '0');
    return usual ? bytes_number(token, 10) : SIZE_MAX;
}

size_t token_place(struct arena *arena, const struct value *container, struct bytes token) {
    if (container->type == VALUE_LIST)
        return token_index(token) < container->count ? token_index(token) : SIZE_MAX;
    for (size_t i = 0; i < container->count; i++)
        if (bytes_equal(token_of_key(arena, container->items[i].key), token))
            return i;
    return SIZE_MAX;
}

static bool is_among(struct bytes token, const char *const *names) {
    while (*names && !bytes_equal(token, bytes_of(*names)))
        names++;
    return *names != NULL;
}

enum oddity token_oddity(struct pointer pointer, size_t index) {
    struct bytes token = pointer.items[index];
    size_t digits = count_if(token, isdigit);
    if (index == 0)
        return token.size ? ODD_NO_SLASH : ODD_NOTHING;
    for (size_t i = 0; i < token.size; i++)
        if (token.data[i] == '~' &&
            (i + 1 == token.size || (token.data[i + 1] != '0' && token.data[i + 1] != '1')))
            return ODD_BAD_ESCAPE;
    if (is_among(token, (const char *[]){"__proto__", "constructor", "prototype", NULL}))
        return ODD_PROTOTYPE;
    if (bytes_equal(token, bytes_of("length")))
        return ODD_LENGTH;
    if (is_among(token, (const char *[]){"toString", "valueOf", "hasOwnProperty", "__class__",
                                         "keys", NULL}))
        return ODD_METHOD;
    if (!token.size || bytes_equal(token, bytes_of("-")))
        return token.size ? ODD_DASH : ODD_EMPTY;
    if (token_index(token) != SIZE_MAX)
        return ODD_NOTHING;
    if (digits == token.size)
        return token.data[0] == '0' ? ODD_LEADING_ZERO : ODD_HUGE_INDEX;
    if (digits && !isalpha((unsigned char)token.data[0]) && !strchr("~%", token.data[0]))
        return ODD_NEAR_NUMBER;
    return count_if(token, isalnum) == token.size ? ODD_NOTHING : ODD_CHARACTER;
}

size_t patch_place(const struct value *params) {
    for (size_t i = 0; params && i < params->count; i++) {
        const struct value *list = params->items[i].value;
        for (size_t k = 0; list->type == VALUE_LIST && k < list->count; k++) {
            const struct value *item = list->items[k].value;
            if (!!value_get(item, "op") + !!value_get(item, "path") +
                    (value_get(item, "from") || value_get(item, "value")) >=
                2)
                return i;
        }
    }
    return SIZE_MAX;
}

const struct value *patch_plain(struct arena *arena) {
    return value_parse(arena, bytes_of("[{\"op\":\"add\",\"path\":\"/k\",\"value\":0}]"),
                       &(const char *){NULL});
}
