#include "kinds/model/player/generate_patch.h"

#include "kinds/model/player/spot.h"

enum { MAX_OPERATIONS = 4, CROWDED_NODES = 48, TELLING_TRIES = 8, FAILURES_PER_TRY = 4 };
enum operation { ADD, REMOVE, REPLACE, MOVE, COPY, TEST };
static const char *const operation_names[] = {"add", "remove", "replace", "move", "copy", "test"};

struct draft {
    enum operation operation;
    struct spot path, from;
    const struct value *value;
};

/* A pointer of an operation. */
static const struct use {
    enum operation operation;
    bool is_from, adds;
} uses[] = {{ADD, .adds = true},
            {REMOVE},
            {REPLACE},
            {MOVE, .adds = true},
            {COPY, .adds = true},
            {TEST},
            {MOVE, .is_from = true},
            {COPY, .is_from = true}};

/* A pair is the index of a use, times SPOT_KINDS, and a kind of spot. */
#define NO_PAIR SIZE_MAX

static bool is_valid(size_t pair) {
    return pair % SPOT_KINDS < (uses[pair / SPOT_KINDS].adds ? SPOT_PAST_END : SPOT_NEW_KEY);
}

/* Boundaries have their turn before other places, and those before odd ways to write a pointer. */
enum turn { TURN_END, TURN_BEYOND, TURN_PLACE, TURN_SPELLING, TURNS };

static enum turn turn_of(size_t pair) {
    size_t kind = pair % SPOT_KINDS;
    return kind == SPOT_END_BY_INDEX || kind == SPOT_END_BY_DASH       ? TURN_END
           : kind >= SPOT_IN_EMPTY_LIST && kind <= SPOT_MISSING_PARENT ? TURN_BEYOND
           : kind < SPOT_BELOW_DASH                                    ? TURN_PLACE
                                                                       : TURN_SPELLING;
}

/* The least tried of the valid pairs for those kinds of places, or of the others. */
static size_t least_tried_pair(struct draw draw, uint32_t offered, bool valid) {
    size_t least = NO_PAIR, ties = 0, best = SIZE_MAX;
    for (size_t pair = 0; pair < LENGTH(uses) * SPOT_KINDS; pair++) {
        size_t kind = pair % SPOT_KINDS;
        if (!(offered >> kind & 1) || is_valid(pair) != valid)
            continue;
        size_t rank = draw.sweep
                          ? TURNS * (size_t)sweep_tries(draw.sweep, draw.site, pair) + turn_of(pair)
                          : 0;
        ties = rank < best ? 0 : ties;
        if (rank <= best && rng_one_in(draw.rng, ++ties))
            least = pair;
        best = smaller(best, rank);
    }
    return least;
}

static bool is_untried(struct draw draw, size_t pair) {
    return pair != NO_PAIR && draw.sweep && draw.sweep->counts &&
           !sweep_tries(draw.sweep, draw.site, pair);
}

static bool lacks_an_end(struct draw draw, bool valid) {
    uint32_t ends = UINT32_C(1) << SPOT_END_BY_INDEX | UINT32_C(1) << SPOT_END_BY_DASH;
    return is_untried(draw, least_tried_pair(draw, ends, valid));
}

/* NULL unless the spot is a place in a list where nothing is, and the list has an item. */
static const struct value *item_before(const struct spot *spot) {
    return !spot->value && value_is(spot->parent, VALUE_LIST) && spot->parent->count
               ? LIST_END(spot->parent)[-1].value
               : NULL;
}

static const struct value *without_item_before(struct draw draw, const struct value *document,
                                               const struct spot *end) {
    struct spot last = {.parent = end->parent, .value = item_before(end)};
    for (size_t i = 0; i + 1 < end->pointer.count; i++)
        *LIST_PUSH(draw.arena, &last.pointer) = end->pointer.items[i];
    *LIST_PUSH(draw.arena, &last.pointer) = token_of_index(draw.arena, end->parent->count - 1);
    return spot_put(draw.arena, document, &last, NULL);
}

static struct bytes first_character(const struct value *string) {
    size_t size = 1;
    while (size < string->text.size && (unsigned char)string->text.data[size] >> 6 == 2)
        size++;
    return (struct bytes){string->text.data, size};
}

static enum operation usual_operation(struct draw draw, const struct value *document) {
    static const enum operation usual[] = {ADD,  ADD,  ADD,  REMOVE, REPLACE, REPLACE,
                                           MOVE, MOVE, COPY, COPY,   TEST,    TEST};
    enum operation operation = DRAW_FROM(draw, usual);
    if (!document->count && (operation == REMOVE || operation == MOVE))
        return ADD;
    return value_nodes(document) > CROWDED_NODES && operation != TEST ? REMOVE : operation;
}

/* An operation for the pair, or any valid one for NO_PAIR, which is also what the pair becomes if
 * the operation turns out otherwise. A valid one is then applied to the document. */
static struct draft draw_operation(struct draw draw, const struct value **document, size_t *pair) {
    bool paired = *pair != NO_PAIR, valid = !paired || is_valid(*pair);
    const struct use *use = paired ? &uses[*pair / SPOT_KINDS] : NULL;
    enum spot_kind kind = *pair % SPOT_KINDS;
    struct draft draft = {use ? use->operation : usual_operation(draw, *document)};
    const struct value *rest = *document;
    if (draft.operation == MOVE || draft.operation == COPY)
        draft.from =
            use && use->is_from ? spot_of_kind(draw, rest, kind) : spot_existing(draw, rest);
    if (draft.operation == MOVE && draft.from.parent && (valid || !use->is_from))
        rest = spot_put(draw.arena, rest, &draft.from, NULL);
    /* A lenient library takes the last item for the end, so the path must not need that item. */
    else if (draft.operation == MOVE && !valid && turn_of(kind) == TURN_END)
        rest = without_item_before(draw, rest, &draft.from);
    bool adds = draft.operation == ADD || draft.from.pointer.count,
         placed = use && !use->is_from && spots_offered(rest) >> kind & 1;
    draft.path = placed ? spot_of_kind(draw, rest, kind)
                 : adds ? spot_new(draw, rest)
                        : spot_existing(draw, rest);
    *pair = placed || (use && use->is_from) ? *pair : NO_PAIR;
    if (draft.operation == ADD || draft.operation == REPLACE)
        draft.value = draw_json(draw_unswept(draw), draft.path.parent ? rng_below(draw.rng, 3) : 3);
    /* Where nothing is, a lenient library is likely to find null, an item, or a first letter. */
    if (draft.operation == TEST)
        draft.value =
            draft.path.value ? draft.path.value
            : kind == SPOT_IN_STRING
                ? value_scalar(draw.arena, VALUE_STRING, first_character(draft.path.parent))
            : turn_of(kind) == TURN_END && item_before(&draft.path) ? item_before(&draft.path)
            : draft.path.parent->count && rng_one_in(draw.rng, 2)
                ? draft.path.parent->items[rng_below(draw.rng, draft.path.parent->count)].value
                : &value_null;
    if (!valid)
        return draft;
    /* Once the item has gone, the way to its new place may have the name that the item had. */
    if (draft.operation == MOVE && pointer_leads_into(draft.path.pointer, draft.from.pointer)) {
        *pair = NO_PAIR;
        *document = rest;
        return draft.from.parent ? (struct draft){REMOVE, draft.from}
                                 : (struct draft){TEST, draft.from, .value = rest};
    }
    struct spot target = draft.path;
    target.value = adds && value_is(target.parent, VALUE_LIST) ? NULL : target.value;
    *document =
        spot_put(draw.arena, rest, &target, draft.from.value ? draft.from.value : draft.value);
    return draft;
}

/* Next to an equal item, it does not show whether a new one went before it or after. */
static struct draft draw_telling(struct draw draw, const struct value **document, size_t *pair) {
    for (size_t tries = 1;; tries++) {
        const struct value *after = *document;
        size_t made = *pair;
        struct draft draft = draw_operation(draw, &after, &made);
        const struct value *item = draft.from.value ? draft.from.value : draft.value;
        if (tries < TELLING_TRIES && *pair != NO_PAIR && is_valid(*pair) &&
            (made == NO_PAIR || (item && value_equal(item, item_before(&draft.path)))))
            continue;
        *document = after;
        *pair = made;
        return draft;
    }
}

static const struct value *write_operation(struct draw draw, const struct draft *draft) {
    struct pointer from = draft->from.pointer;
    return OBJECT(draw.arena, {"op", .text = operation_names[draft->operation]},
                  {"from", from.count ? pointer_join(draw.arena, from) : NULL},
                  {"path", pointer_join(draw.arena, draft->path.pointer)}, {"value", draft->value});
}

static const struct value *spoiled(struct draw draw, struct draft draft) {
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
        spot_spoil(draw, &draft.from);
    if (!from || both)
        spot_spoil(draw, &draft.path);
    return write_operation(draw, &draft);
}

/* A pair that the document never allows, such as a move within an array of one item, must not stay
 * the least tried for ever. So some of the failures to make it count too. */
static void count_pair(struct draw draw, size_t pair, size_t made) {
    if (pair == NO_PAIR || !draw.sweep ||
        (made == NO_PAIR && !rng_one_in(draw.rng, FAILURES_PER_TRY)))
        return;
    draw.sweep->is_fresh |= is_untried(draw, pair);
    sweep_count(draw.sweep, draw.site, pair);
}

static const struct value *draw_invalid(struct draw draw, const struct value *document) {
    size_t pair = least_tried_pair(draw, spots_offered(document), false);
    if (!is_untried(draw, pair) && rng_one_in(draw.rng, 2))
        return spoiled(draw, draw_operation(draw, &document, &(size_t){NO_PAIR}));
    size_t made = pair;
    struct draft draft = draw_operation(draw, &document, &made);
    count_pair(draw, pair, made);
    return write_operation(draw, &draft);
}

static const struct value *draw_new_array(struct draw draw, const struct value **document) {
    struct value *array = value_new(draw.arena, VALUE_LIST);
    value_put(draw.arena, array, "", value_string(draw.arena, "a"));
    value_put(draw.arena, array, "", value_string(draw.arena, "b"));
    struct draft draft = {ADD, spot_new(draw, *document), .value = array};
    *document = spot_put(draw.arena, *document, &draft.path, array);
    return write_operation(draw, &draft);
}

const struct value *draw_patch(struct draw draw, const struct value *document) {
    struct value *patch = value_new(draw.arena, VALUE_LIST);
    size_t count = rng_one_in(draw.rng, 40) ? 0 : rng_length(draw.rng, MAX_OPERATIONS);
    uint32_t offered = spots_offered(document);
    bool untried = is_untried(draw, least_tried_pair(draw, offered, false)),
         invalid = count && rng_one_in(draw.rng, untried ? 2 : 4),
         seeks_end = count && lacks_an_end(draw, !invalid);
    /* Any other operation might take the array away, or hide what was done to it. */
    count = seeks_end ? 1 : count;
    /* A side that refuses an earlier operation agrees with one that refuses only the last. */
    count = invalid && !rng_one_in(draw.rng, 4) ? 1 : count;
    if (seeks_end && !(offered >> SPOT_END_BY_DASH & 1) && value_is_container(document))
        value_put(draw.arena, patch, "", draw_new_array(draw, &document));
    for (size_t i = 0; i + invalid < count; i++) {
        /* A patch that is refused as a whole shows nothing of its valid operations. */
        size_t pair = invalid ? NO_PAIR : least_tried_pair(draw, spots_offered(document), true);
        if (!is_untried(draw, pair) &&
            (rng_one_in(draw.rng, 2) || value_nodes(document) > CROWDED_NODES))
            pair = NO_PAIR;
        size_t made = pair;
        struct draft draft = draw_telling(draw, &document, &made);
        count_pair(draw, pair, made);
        value_put(draw.arena, patch, "", write_operation(draw, &draft));
    }
    if (invalid)
        value_put(draw.arena, patch, "", draw_invalid(draw, document));
    return patch;
}
