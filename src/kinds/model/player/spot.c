#include "kinds/model/player/spot.h"

static void descend(struct draw draw, struct spot *spot, size_t index) {
    struct field field = spot->value->items[index];
    *LIST_PUSH(draw.arena, &spot->pointer) = spot->value->type == VALUE_LIST
                                                 ? token_of_index(draw.arena, index)
                                                 : token_of_key(draw.arena, field.key);
    *spot = (struct spot){spot->pointer, spot->value, field.value, field.key};
}

static struct spot root_of(struct draw draw, const struct value *document) {
    return (struct spot){pointer_split(draw.arena, bytes_of("")), .value = document};
}

struct spot spot_existing(struct draw draw, const struct value *document) {
    struct spot spot = root_of(draw, document);
    while (spot.value->count && (!spot.parent || !rng_one_in(draw.rng, 3)))
        descend(draw, &spot, rng_below(draw.rng, spot.value->count));
    return spot;
}

struct spot spot_new(struct draw draw, const struct value *document) {
    struct spot spot = root_of(draw, document);
    while (spot.value->count && !rng_one_in(draw.rng, 4)) {
        size_t index = rng_below(draw.rng, spot.value->count);
        if (value_is_container(spot.value->items[index].value))
            descend(draw, &spot, index);
    }
    if (!value_is_container(spot.value))
        return spot;
    spot = (struct spot){spot.pointer, spot.value, NULL, draw_key(draw)};
    *LIST_PUSH(draw.arena, &spot.pointer) =
        spot.parent->type == VALUE_OBJECT ? token_of_key(draw.arena, spot.key)
        : rng_one_in(draw.rng, 3)
            ? bytes_of("-")
            : token_of_index(draw.arena, rng_below(draw.rng, spot.parent->count + 1));
    return spot;
}

/* `node`, which the pointer's tokens before `depth` lead to, with `item` at the spot. */
static const struct value *put(struct arena *arena, const struct value *node,
                               const struct spot *spot, size_t depth, const struct value *item) {
    if (depth == spot->pointer.count)
        return item;
    size_t place = token_place(arena, node, spot->pointer.items[depth]);
    if (depth + 1 < spot->pointer.count || spot->value)
        return value_with(arena, node, place,
                          put(arena, node->items[place].value, spot, depth + 1, item));
    if (node->type == VALUE_OBJECT)
        return value_with_key(arena, node, spot->key, item);
    return value_with_more(arena, node, place == SIZE_MAX ? node->count : place,
                           (struct field){{"", 0}, item});
}

const struct value *spot_put(struct arena *arena, const struct value *document,
                             const struct spot *spot, const struct value *item) {
    const struct value *result =
        spot->pointer.count > 1 ? put(arena, document, spot, 1, item) : item;
    return result ? result : &value_null;
}

/* What some language's conversion of text to a number takes for `index`, or nearly. */
static struct bytes respelt(struct draw draw, size_t index, enum spot_kind kind) {
    static const char *const around[][2] = {{"+", ""},  {"-", ""},  {" ", ""},  {"0x", ""},
                                            {"0_", ""}, {"", " "},  {"", "\n"}, {"", ".0"},
                                            {"", "e0"}, {"", "e1"}, {"", "_0"}, {"", "a"}};
    static const char *const huge[] = {"2147483648", "9007199254740993", "9223372036854775808",
                                       "18446744073709551616"};
    const char *const *pair = DRAW_FROM(draw, around);
    if (kind == SPOT_EMPTY_IN_LIST)
        return bytes_of(""); /* which is 0 to JavaScript and to atoi */
    if (kind == SPOT_HUGE_INDEX)
        return rng_one_in(draw.rng, 2) ? bytes_of(DRAW_FROM(draw, huge))
                                       : token_of_index(draw.arena, index + UINT32_MAX + 1);
    if (kind == SPOT_LEADING_ZERO)
        return bytes_of(
            arena_printf(draw.arena, rng_one_in(draw.rng, 2) ? "0%zu" : "00%zu", index));
    return bytes_of(arena_printf(draw.arena, "%s%zu%s", pair[0], index, pair[1]));
}

static struct bytes odd_token(struct draw draw) {
    static const char *const tokens[] = {
        "0",      "0",         "-",           "",         "~",       "~2",       "a~", "~01",
        "length", "__proto__", "constructor", "toString", "valueOf", "__class__"};
    return rng_one_in(draw.rng, 3) ? token_of_key(draw.arena, draw_key(draw))
                                   : bytes_of(DRAW_FROM(draw, tokens));
}

void spot_spoil(struct draw draw, struct spot *spot) {
    static const enum spot_kind spellings[] = {SPOT_EMPTY_IN_LIST, SPOT_LEADING_ZERO,
                                               SPOT_HUGE_INDEX,    SPOT_NEAR_NUMBER,
                                               SPOT_NEAR_NUMBER,   SPOT_NEAR_NUMBER};
    struct pointer *pointer = &spot->pointer;
    size_t last = pointer->count - 1, way = rng_below(draw.rng, 12);
    size_t at = last && rng_one_in(draw.rng, 4) ? 1 + rng_below(draw.rng, last) : last;
    if (!last || way < 3)
        *LIST_PUSH(draw.arena, pointer) = odd_token(draw);
    else if (way == 3)
        pointer->count = 1;
    else if (way == 4 && rng_one_in(draw.rng, 2))
        pointer->items[0] = bytes_of(rng_one_in(draw.rng, 2) ? "#" : "a");
    else if (way == 4)
        *pointer = (struct pointer){pointer->items + 1, last, 0};
    else if (way == 5 && spot->parent)
        pointer->items[last] =
            token_of_index(draw.arena, spot->parent->count + rng_below(draw.rng, 3));
    else if (way < 9 && token_index(pointer->items[at]) != SIZE_MAX)
        pointer->items[at] =
            respelt(draw, token_index(pointer->items[at]), DRAW_FROM(draw, spellings));
    else
        pointer->items[at] = odd_token(draw);
}

#define BIT(kind) (UINT32_C(1) << (kind))

static enum spot_kind kind_of_key(struct bytes key) {
    if (!key.size)
        return SPOT_EMPTY_KEY;
    if (memchr(key.data, '~', key.size) || memchr(key.data, '/', key.size))
        return SPOT_ESCAPED_KEY;
    return token_index(key) != SIZE_MAX || bytes_equal(key, bytes_of("-")) ? SPOT_INDEX_AS_KEY
                                                                           : SPOT_MEMBER;
}

/* The kinds of the places right below a node. */
static uint32_t offered_by(const struct value *node) {
    uint32_t kinds = BIT(SPOT_MISSING_PARENT) | BIT(SPOT_BUILT_IN_NAME) | BIT(SPOT_NO_SLASH);
    if (!value_is_container(node))
        return node->type == VALUE_STRING && node->text.size ? BIT(SPOT_IN_STRING)
                                                             : BIT(SPOT_IN_SCALAR);
    if (node->type == VALUE_LIST)
        return kinds | BIT(SPOT_PAST_END) | BIT(SPOT_BELOW_DASH) | BIT(SPOT_KEY_IN_LIST) |
               BIT(SPOT_EMPTY_IN_LIST) | BIT(SPOT_LEADING_ZERO) | BIT(SPOT_NEAR_NUMBER) |
               BIT(SPOT_HUGE_INDEX) | BIT(SPOT_LENGTH) |
               (node->count ? BIT(SPOT_FIRST_ITEM) | BIT(SPOT_LAST_ITEM) | BIT(SPOT_END_BY_INDEX) |
                                  BIT(SPOT_END_BY_DASH)
                            : BIT(SPOT_IN_EMPTY_LIST));
    FOR_EACH(member, *node)
        kinds |= BIT(kind_of_key(member->key));
    return kinds | BIT(SPOT_NEW_KEY) | BIT(SPOT_NEW_ESCAPED_KEY) | BIT(SPOT_NEW_INDEX_AS_KEY) |
           BIT(SPOT_BAD_ESCAPE) | (value_get(node, "") ? 0 : BIT(SPOT_NEW_EMPTY_KEY));
}

uint32_t spots_offered(const struct value *document) {
    uint32_t kinds = BIT(SPOT_ROOT) | offered_by(document);
    FOR_EACH(item, *document)
        kinds |= spots_offered(item->value);
    return kinds;
}

static size_t count_offering(const struct value *node, enum spot_kind kind) {
    size_t count = (offered_by(node) & BIT(kind)) != 0;
    FOR_EACH(item, *node)
        count += count_offering(item->value, kind);
    return count;
}

/* Any node that offers the kind, each as likely as the next. */
static struct spot parent_for(struct draw draw, const struct value *document, enum spot_kind kind) {
    struct spot spot = root_of(draw, document);
    size_t skipped = rng_below(draw.rng, count_offering(document, kind));
    while (!(offered_by(spot.value) & BIT(kind)) || skipped--) {
        size_t index = 0;
        for (size_t count;
             (count = count_offering(spot.value->items[index].value, kind)) <= skipped; index++)
            skipped -= count;
        descend(draw, &spot, index);
    }
    return spot;
}

static size_t existing_index(struct draw draw, const struct value *parent, enum spot_kind kind) {
    size_t index = rng_below(draw.rng, parent->count);
    if (parent->type == VALUE_LIST)
        return kind == SPOT_FIRST_ITEM ? 0 : parent->count - 1;
    while (kind_of_key(parent->items[index].key) != kind)
        index = (index + 1) % parent->count;
    return index;
}

static struct bytes unused_key(struct draw draw, const struct value *object, enum spot_kind kind) {
    static const char *const escaped[] = {"/", "~", "a/b", "~1", "~0", "m~n"};
    const char *key = kind == SPOT_NEW_EMPTY_KEY      ? ""
                      : kind == SPOT_NEW_ESCAPED_KEY  ? DRAW_FROM(draw, escaped)
                      : kind != SPOT_NEW_INDEX_AS_KEY ? "f"
                      : rng_one_in(draw.rng, 2)       ? "-"
                                                      : "0";
    for (size_t n = 1; value_get(object, key); n++)
        key = arena_printf(draw.arena, "%s%zu", kind == SPOT_NEW_INDEX_AS_KEY ? "" : key, n);
    return bytes_of(key);
}

/* For a kind of place where nothing is. It may be two tokens. */
static struct bytes way_to(struct draw draw, const struct spot *spot, enum spot_kind kind) {
    static const char *const names[] = {"__proto__", "constructor", "constructor/prototype",
                                        "toString",  "valueOf",     "__class__"},
                             *const escapes[] = {"~", "~2", "a~"}, *const steps[] = {"0", "f", "-"};
    size_t count = spot->parent->count;
    switch (kind) {
    case SPOT_END_BY_INDEX:
        return token_of_index(draw.arena, count);
    case SPOT_END_BY_DASH:
        return bytes_of("-");
    case SPOT_IN_EMPTY_LIST:
        return bytes_of(rng_one_in(draw.rng, 2) ? "-" : "0");
    case SPOT_PAST_END:
        return token_of_index(draw.arena, count + 1);
    case SPOT_MISSING_PARENT:
        return bytes_of(arena_printf(
            draw.arena, "%s/%s",
            (spot->parent->type == VALUE_LIST ? token_of_index(draw.arena, count) : spot->key).data,
            DRAW_FROM(draw, steps)));
    case SPOT_IN_SCALAR:
        return bytes_of(DRAW_FROM(draw, steps));
    case SPOT_IN_STRING:
        return bytes_of("0");
    case SPOT_BELOW_DASH:
        return bytes_of(arena_printf(draw.arena, "-/%s", DRAW_FROM(draw, steps)));
    case SPOT_EMPTY_IN_LIST:
    case SPOT_LEADING_ZERO:
    case SPOT_NEAR_NUMBER:
    case SPOT_HUGE_INDEX:
        return respelt(draw, rng_below(draw.rng, count), kind);
    case SPOT_LENGTH:
        return bytes_of("length");
    case SPOT_BUILT_IN_NAME:
        return bytes_of(DRAW_FROM(draw, names));
    case SPOT_BAD_ESCAPE:
        return bytes_of(DRAW_FROM(draw, escapes));
    default:
        return token_of_key(draw.arena, spot->key);
    }
}

struct spot spot_of_kind(struct draw draw, const struct value *document, enum spot_kind kind) {
    if (kind == SPOT_ROOT)
        return root_of(draw, document);
    if (kind == SPOT_NO_SLASH) {
        struct spot spot = spot_existing(draw, document);
        if (spot.pointer.count > 1 && rng_one_in(draw.rng, 2))
            spot.pointer = (struct pointer){spot.pointer.items + 1, spot.pointer.count - 1, 0};
        else
            spot.pointer.items[0] = bytes_of(rng_one_in(draw.rng, 2) ? "#" : "a");
        return spot;
    }
    struct spot spot = parent_for(draw, document, kind);
    if (kind < SPOT_NEW_KEY) {
        descend(draw, &spot, existing_index(draw, spot.value, kind));
        return spot;
    }
    spot = (struct spot){spot.pointer, spot.value, NULL, unused_key(draw, spot.value, kind)};
    struct bytes way = way_to(draw, &spot, kind);
    *LIST_PUSH(draw.arena, &spot.pointer) = way;
    return spot;
}
