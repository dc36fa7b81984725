#include "kinds/model/player/patch_trait.h"

#include "kinds/model/player/pointer.h"

/* From the most remarkable to the least. */
enum place {
    /* A library reads a pointer in one way for all operations, so these name none. */
    PLACE_NO_SLASH,
    PLACE_BAD_ESCAPE,
    PLACE_HUGE_INDEX,
    PLACE_LEADING_ZERO,
    PLACE_NEAR_NUMBER,
    PLACE_EMPTY_INDEX,
    PLACE_LENGTH,
    PLACE_INHERITED,
    PLACE_BUILT_IN_KEY,
    PLACE_IN_STRING,
    PLACE_IN_SCALAR,
    PLACE_BELOW_DASH,
    PLACE_KEY_IN_LIST,
    /* Each operation has its own code for these. */
    PLACE_MISSING_PARENT,
    PLACE_PAST_END,
    PLACE_MISSING,
    PLACE_DASH_KEY,
    PLACE_EMPTY_KEY,
    PLACE_ESCAPED_KEY,
    PLACE_ODD_KEY,
    PLACE_ROOT,
    PLACE_DASH,
    PLACE_END,
    PLACE_PLAIN,
};

static const char *const place_names[] = {[PLACE_NO_SLASH] = "a pointer that lacks its slash",
                                          [PLACE_BAD_ESCAPE] = "an invalid escape in a pointer",
                                          [PLACE_HUGE_INDEX] = "a huge index into an array",
                                          [PLACE_LEADING_ZERO] = "a leading zero in an index",
                                          [PLACE_NEAR_NUMBER] = "a token that is nearly an index",
                                          [PLACE_EMPTY_INDEX] = "an empty token as an index",
                                          [PLACE_LENGTH] = "an array's length as a member",
                                          [PLACE_INHERITED] = "a built-in name that is no member",
                                          [PLACE_BUILT_IN_KEY] = "a built-in name as a key",
                                          [PLACE_IN_STRING] = "a pointer into a string",
                                          [PLACE_IN_SCALAR] = "a pointer into a scalar",
                                          [PLACE_BELOW_DASH] = "a pointer that goes on after -",
                                          [PLACE_KEY_IN_LIST] = "a key as an index",
                                          [PLACE_MISSING_PARENT] = "a missing parent",
                                          [PLACE_PAST_END] = "an index past the end",
                                          [PLACE_MISSING] = "a missing member",
                                          [PLACE_DASH_KEY] = "the key -",
                                          [PLACE_EMPTY_KEY] = "an empty key",
                                          [PLACE_ESCAPED_KEY] = "an escaped key",
                                          [PLACE_ODD_KEY] = "an unusual key",
                                          [PLACE_ROOT] = "the root",
                                          [PLACE_DASH] = "the end of an array, as -",
                                          [PLACE_END] = "the end of an array, as an index",
                                          [PLACE_PLAIN] = "an ordinary place"};

static struct bytes key_of_token(struct arena *arena, struct bytes token) {
    char *key = arena_take(arena, token.size + 1);
    size_t size = 0;
    for (size_t i = 0; i < token.size; i++)
        if (token.data[i] == '~' && i + 1 < token.size)
            key[size++] = token.data[++i] == '1' ? '/' : '~';
        else
            key[size++] = token.data[i];
    return (struct bytes){key, size};
}

static bool is_well_formed(struct pointer pointer) {
    for (size_t i = 0; i < pointer.count; i++)
        if (token_oddity(pointer, i) <= ODD_BAD_ESCAPE)
            return false;
    return true;
}

static const struct value *value_at(struct arena *arena, const struct value *node,
                                    struct pointer pointer) {
    for (size_t i = 1; node && i < pointer.count; i++) {
        size_t place = token_place(arena, node, pointer.items[i]);
        node = place == SIZE_MAX ? NULL : node->items[place].value;
    }
    return node;
}

/* `item` is NULL to remove what is there. */
static const struct value *edited(struct arena *arena, const struct value *node,
                                  struct pointer pointer, size_t depth, const struct value *item,
                                  bool adds) {
    if (depth >= pointer.count)
        return item;
    struct bytes token = pointer.items[depth];
    size_t place = token_place(arena, node, token);
    if (adds && depth + 1 == pointer.count && node->type == VALUE_OBJECT)
        return value_with_key(arena, node, key_of_token(arena, token), item);
    if (adds && depth + 1 == pointer.count && node->type == VALUE_LIST) {
        place = bytes_equal(token, bytes_of("-")) ? node->count : token_index(token);
        return place > node->count
                   ? NULL
                   : value_with_more(arena, node, place, (struct field){{"", 0}, item});
    }
    if (place == SIZE_MAX)
        return NULL;
    const struct value *inner =
        edited(arena, node->items[place].value, pointer, depth + 1, item, adds);
    return inner || depth + 1 == pointer.count ? value_with(arena, node, place, inner) : NULL;
}

struct operation {
    const struct value *name, *value;
    struct pointer path, from; /* the second is empty unless it copies or moves */
    bool adds;
};

/* NULL if nothing is wrong with its members. */
static const char *read_operation(struct arena *arena, const struct value *written,
                                  struct operation *operation) {
    const struct value *name = value_get(written, "op"), *path = value_get(written, "path"),
                       *from = value_get(written, "from");
    bool carries = value_says(name, "copy") || value_says(name, "move"),
         needs_value =
             value_says(name, "add") || value_says(name, "replace") || value_says(name, "test");
    *operation = (struct operation){name, value_get(written, "value"),
                                    .adds = carries || value_says(name, "add")};
    if (!carries && !needs_value && !value_says(name, "remove"))
        return "an operation that is unknown";
    if (!value_is(path, VALUE_STRING) || (carries && !value_is(from, VALUE_STRING)) ||
        (needs_value && !operation->value))
        return "an operation without one of its members";
    operation->path = pointer_split(arena, path->text);
    operation->from = carries ? pointer_split(arena, from->text) : (struct pointer){0};
    return NULL;
}

/* What the path is read in: a move takes its value out first. */
static const struct value *left_by(struct arena *arena, const struct value *document,
                                   const struct operation *operation) {
    const struct value *rest = document && value_says(operation->name, "move")
                                   ? edited(arena, document, operation->from, 1, NULL, false)
                                   : NULL;
    return rest ? rest : document;
}

const struct value *patch_apply(struct arena *arena, const struct value *document,
                                const struct value *written) {
    struct operation operation;
    if (read_operation(arena, written, &operation) || !is_well_formed(operation.path) ||
        !is_well_formed(operation.from))
        return NULL;
    if (value_says(operation.name, "test"))
        return value_equal(value_at(arena, document, operation.path), operation.value) ? document
                                                                                       : NULL;
    if (value_says(operation.name, "remove"))
        return edited(arena, document, operation.path, 1, NULL, false);
    const struct value *item =
        operation.from.count ? value_at(arena, document, operation.from) : operation.value;
    if (!item ||
        (value_says(operation.name, "move") && pointer_leads_into(operation.path, operation.from)))
        return NULL;
    return edited(arena, left_by(arena, document, &operation), operation.path, 1, item,
                  operation.adds);
}

static enum place place_in_list(const struct value *list, struct pointer pointer, size_t at,
                                bool adds) {
    static const enum place odd[] = {
        [ODD_PROTOTYPE] = PLACE_INHERITED,       [ODD_LENGTH] = PLACE_LENGTH,
        [ODD_METHOD] = PLACE_INHERITED,          [ODD_HUGE_INDEX] = PLACE_HUGE_INDEX,
        [ODD_LEADING_ZERO] = PLACE_LEADING_ZERO, [ODD_NEAR_NUMBER] = PLACE_NEAR_NUMBER,
        [ODD_EMPTY] = PLACE_EMPTY_INDEX,         [ODD_DASH] = PLACE_BELOW_DASH,
        [ODD_CHARACTER] = PLACE_KEY_IN_LIST,     [ODD_NOTHING] = PLACE_KEY_IN_LIST};
    enum oddity oddity = token_oddity(pointer, at);
    size_t index = token_index(pointer.items[at]);
    bool is_last = at + 1 == pointer.count;
    if (index == SIZE_MAX)
        return oddity == ODD_DASH && is_last ? PLACE_DASH : odd[oddity];
    if (!list || index < list->count)
        return PLACE_PLAIN;
    return !is_last                       ? PLACE_MISSING_PARENT
           : index == list->count && adds ? PLACE_END
                                          : PLACE_PAST_END;
}

static enum place place_in_object(bool is_there, struct pointer pointer, size_t at, bool adds) {
    enum oddity oddity = token_oddity(pointer, at);
    struct bytes token = pointer.items[at];
    bool is_last = at + 1 == pointer.count, is_key = is_there || (is_last && adds);
    if (oddity == ODD_PROTOTYPE || oddity == ODD_METHOD)
        return is_key ? PLACE_BUILT_IN_KEY : PLACE_INHERITED;
    if (!is_key)
        return is_last ? PLACE_MISSING : PLACE_MISSING_PARENT;
    if (oddity == ODD_DASH || oddity == ODD_EMPTY)
        return oddity == ODD_DASH ? PLACE_DASH_KEY : PLACE_EMPTY_KEY;
    if (memchr(token.data, '~', token.size))
        return PLACE_ESCAPED_KEY;
    return oddity == ODD_NOTHING ? PLACE_PLAIN : PLACE_ODD_KEY;
}

static enum place place_of(struct arena *arena, const struct value *node, struct pointer pointer,
                           bool adds) {
    enum place oddest = pointer.count == 1 ? PLACE_ROOT : PLACE_PLAIN;
    bool is_known = node != NULL;
    if (!is_well_formed(pointer))
        return token_oddity(pointer, 0) == ODD_NO_SLASH ? PLACE_NO_SLASH : PLACE_BAD_ESCAPE;
    for (size_t i = 1; i < pointer.count && (node || !is_known); i++) {
        size_t index = node ? token_place(arena, node, pointer.items[i]) : SIZE_MAX;
        enum place place =
            !node
                ? (token_oddity(pointer, i) < ODD_CHARACTER ? place_in_list(NULL, pointer, i, adds)
                                                            : PLACE_PLAIN)
            : node->type == VALUE_LIST   ? place_in_list(node, pointer, i, adds)
            : node->type == VALUE_OBJECT ? place_in_object(index != SIZE_MAX, pointer, i, adds)
            : node->type == VALUE_STRING && token_index(pointer.items[i]) < node->text.size &&
                    (i > 1 || !adds)
                ? PLACE_IN_STRING
                : PLACE_IN_SCALAR;
        oddest = place < oddest ? place : oddest;
        node = index == SIZE_MAX ? NULL : node->items[index].value;
    }
    return oddest;
}

/* Whether taking the value out moves the array item that the path goes through. */
static bool shifts_path(struct arena *arena, const struct value *document,
                        const struct operation *operation) {
    struct pointer from = operation->from, parent = {from.items, from.count - 1, 0};
    return value_says(operation->name, "move") && from.count > 1 &&
           operation->path.count > from.count && pointer_leads_into(operation->path, parent) &&
           value_is(value_at(arena, document, parent), VALUE_LIST) &&
           token_index(operation->path.items[parent.count]) != SIZE_MAX &&
           token_index(from.items[parent.count]) <=
               token_index(operation->path.items[parent.count]);
}

static struct patch_trait trait_of_carrying(struct arena *arena, const struct value *document,
                                            const struct operation *operation, enum place from,
                                            enum place path) {
    const char *name = arena_copy(arena, operation->name->text);
    if (from > PLACE_MISSING && shifts_path(arena, document, operation))
        return (struct patch_trait){"a move that shifts the way to its target"};
    if (value_says(operation->name, "move") &&
        pointer_leads_into(operation->path, operation->from) && from != PLACE_ROOT)
        return (struct patch_trait){"a move into the value itself"};
    if (from == PLACE_PLAIN && path == PLACE_PLAIN)
        return (struct patch_trait){name};
    if (from <= PLACE_MISSING || from == PLACE_DASH)
        return (struct patch_trait){arena_printf(arena, "copy or move from where nothing is%s",
                                                 path == PLACE_ROOT ? ", to the root" : ""),
                                    name};
    if (path == PLACE_ROOT && from > path)
        return (struct patch_trait){"a new root", name};
    return (struct patch_trait){arena_printf(arena, "copy or move %s %s",
                                             from <= path ? "from" : "to",
                                             place_names[from <= path ? from : path]),
                                name};
}

struct patch_trait patch_trait(struct arena *arena, const struct value *document,
                               const struct value *patch) {
    struct operation operation;
    size_t last = 0;
    for (const struct value *next; document && last + 1 < patch->count &&
                                   (next = patch_apply(arena, document, patch->items[last].value));
         last++)
        document = next;
    last = document ? last : patch->count - 1;
    const char *flaw = read_operation(arena, patch->items[last].value, &operation);
    if (flaw)
        return (struct patch_trait){flaw};
    enum place path = place_of(arena, left_by(arena, document, &operation), operation.path,
                               operation.adds),
               from = operation.from.count ? place_of(arena, document, operation.from, false)
                                           : PLACE_PLAIN;
    const char *name = arena_copy(arena, operation.name->text);
    bool shifted =
        operation.from.count && shifts_path(arena, document, &operation) && path >= PLACE_IN_STRING;
    if (from < PLACE_MISSING_PARENT || (path < PLACE_MISSING_PARENT && !shifted))
        return (struct patch_trait){place_names[from < path ? from : path]};
    if (operation.from.count)
        return trait_of_carrying(arena, document, &operation, from, path);
    if (value_says(operation.name, "test") && value_at(arena, document, operation.path))
        return (struct patch_trait){
            value_equal(value_at(arena, document, operation.path), operation.value)
                ? arena_printf(arena, "test of an equal value at %s", place_names[path])
                : "test of another value"};
    if (path == PLACE_ROOT && operation.value && !value_says(operation.name, "test"))
        return (struct patch_trait){"a new root", name};
    return (struct patch_trait){arena_printf(arena, "%s at %s", name, place_names[path])};
}
