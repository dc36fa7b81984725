/* Each operation is drawn for the document as the ones before it leave it. */
#include "model/generate.h"

#include "model/pointer.h"

enum { MAX_OPERATIONS = 4, CROWDED_NODES = 48 };
enum operation { ADD, REMOVE, REPLACE, MOVE, COPY, TEST };
static const char *const operation_names[] = {"add", "remove", "replace", "move", "copy", "test"};

struct spot {
    struct pointer pointer;
    const struct value *parent,
        *value; /* the first is NULL at the root, the second where nothing is yet */
    struct bytes key;
};

struct draft {
    enum operation operation;
    struct spot path, from;
    const struct value *value;
};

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

/* The root only if there is nothing else. */
static struct spot existing_spot(struct draw draw, const struct value *document) {
    struct spot spot = root_of(draw, document);
    while (spot.value->count && (!spot.parent || !rng_one_in(draw.rng, 3)))
        descend(draw, &spot, rng_below(draw.rng, spot.value->count));
    return spot;
}

static struct spot new_spot(struct draw draw, const struct value *document) {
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

static const struct value *changed(struct arena *arena, const struct value *document,
                                   const struct spot *spot, const struct value *item) {
    const struct value *result =
        spot->pointer.count > 1 ? put(arena, document, spot, 1, item) : item;
    return result ? result : &value_null;
}

/* A valid operation, which is then applied to the document. */
static struct draft draw_operation(struct draw draw, const struct value **document) {
    static const enum operation usual[] = {ADD,  ADD,  ADD,  REMOVE, REPLACE, REPLACE,
                                           MOVE, MOVE, COPY, COPY,   TEST,    TEST};
    struct draft draft = {DRAW_FROM(draw, usual), existing_spot(draw, *document)};
    if (value_nodes(*document) > CROWDED_NODES && draft.operation != TEST)
        draft.operation = REMOVE;
    if (!draft.path.parent && (draft.operation == REMOVE || draft.operation == MOVE))
        draft.operation = ADD;
    if (draft.operation == MOVE || draft.operation == COPY)
        draft.from = draft.path;
    if (draft.operation == MOVE)
        *document = changed(draw.arena, *document, &draft.from, NULL);
    if (draft.operation == ADD || draft.from.value)
        draft.path = new_spot(draw, *document);
    if (draft.operation == ADD || draft.operation == REPLACE)
        draft.value = draw_json(draw, draft.path.parent ? rng_below(draw.rng, 3) : 3);
    if (draft.operation == TEST)
        draft.value = draft.path.value;
    /* Once the item has gone, the way to its new place may have the name that the item had. */
    if (draft.operation == MOVE && draft.path.pointer.count > draft.from.pointer.count &&
        value_equal(pointer_join(draw.arena, draft.from.pointer),
                    pointer_join(draw.arena, (struct pointer){draft.path.pointer.items,
                                                              draft.from.pointer.count, 0}))) {
        draft.operation = REMOVE;
        draft.path = draft.from;
        draft.from = (struct spot){0};
        return draft;
    }
    *document = changed(draw.arena, *document, &draft.path,
                        draft.from.value ? draft.from.value : draft.value);
    return draft;
}

/* What some language's conversion of text to a number takes for `index`, or nearly. */
static struct bytes respelt(struct draw draw, size_t index) {
    static const char *const around[][2] = {
        {"0", ""}, {"00", ""}, {"+", ""},  {"-", ""},  {" ", ""},  {"0x", ""}, {"0_", ""},
        {"", " "}, {"", "\n"}, {"", ".0"}, {"", "e0"}, {"", "e1"}, {"", "_0"}, {"", "a"}};
    static const char *const huge[] = {"2147483648", "9007199254740993", "9223372036854775808",
                                       "18446744073709551616"};
    const char *const *pair = DRAW_FROM(draw, around);
    if (rng_one_in(draw.rng, 10))
        return bytes_of(""); /* which is 0 to JavaScript and to atoi */
    if (rng_one_in(draw.rng, 4))
        return rng_one_in(draw.rng, 2) ? bytes_of(DRAW_FROM(draw, huge))
                                       : token_of_index(draw.arena, index + UINT32_MAX + 1);
    return bytes_of(arena_printf(draw.arena, "%s%zu%s", pair[0], index, pair[1]));
}

static struct bytes odd_token(struct draw draw) {
    static const char *const tokens[] = {
        "0",      "0",         "-",           "",         "~",       "~2",       "a~", "~01",
        "length", "__proto__", "constructor", "toString", "valueOf", "__class__"};
    return rng_one_in(draw.rng, 3) ? token_of_key(draw.arena, draw_key(draw))
                                   : bytes_of(DRAW_FROM(draw, tokens));
}

static void twist_pointer(struct draw draw, struct spot *spot) {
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
        pointer->items[at] = respelt(draw, token_index(pointer->items[at]));
    else
        pointer->items[at] = odd_token(draw);
}

static const struct value *write_operation(struct draw draw, const struct draft *draft) {
    struct value *operation = value_new(draw.arena, VALUE_OBJECT);
    value_put(draw.arena, operation, "op",
              value_string(draw.arena, operation_names[draft->operation]));
    value_put(draw.arena, operation, "from",
              draft->from.pointer.count ? pointer_join(draw.arena, draft->from.pointer) : NULL);
    value_put(draw.arena, operation, "path", pointer_join(draw.arena, draft->path.pointer));
    value_put(draw.arena, operation, "value", draft->value);
    return operation;
}

static const struct value *twisted(struct draw draw, struct draft draft) {
    static const char *const names[] = {"ADD", "", "get", "toString", "constructor", "__class__"};
    size_t way = rng_below(draw.rng, 24);
    if (way == 0)
        return draw_damage(draw, write_operation(draw, &draft));
    if (way == 1)
        return value_with(draw.arena, write_operation(draw, &draft), 0,
                          value_string(draw.arena, DRAW_FROM(draw, names)));
    if (draft.operation == TEST && way < 14) {
        draft.value = draw_lookalike(draw, draft.value);
        return write_operation(draw, &draft);
    }
    bool both = draft.from.value && rng_one_in(draw.rng, 4),
         from = draft.from.value && rng_one_in(draw.rng, 2);
    if (from || both)
        twist_pointer(draw, &draft.from);
    if (!from || both)
        twist_pointer(draw, &draft.path);
    return write_operation(draw, &draft);
}

const struct value *draw_patch(struct draw draw, const struct value *document) {
    struct value *patch = value_new(draw.arena, VALUE_LIST);
    size_t count = rng_one_in(draw.rng, 40) ? 0 : rng_length(draw.rng, MAX_OPERATIONS);
    size_t odd_one =
        rng_one_in(draw.rng, 4) ? count - rng_length(draw.rng, count + !count) : SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        struct draft draft = draw_operation(draw, &document);
        value_put(draw.arena, patch, "",
                  i == odd_one ? twisted(draw, draft) : write_operation(draw, &draft));
    }
    return patch;
}
