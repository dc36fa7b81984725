#include "kinds/model/http/changes.h"

#include "base/text.h"
#include "engine/basics.h"

#include <ctype.h>
#include <math.h>
#include <time.h>

enum { MAX_CHANGES = 256, MAX_TIMES = 8, MAX_PAIRED_ITEMS = 1000, TIME_MAX_BYTES = 40 };
enum { SKEW_SECONDS = 30, NEAR_SECONDS = 2 * 366 * 24 * 3600 };

const char *change_words(enum change_kind kind) {
    static const char *const words[] = {"is new",
                                        "is gone",
                                        "has another type",
                                        "has another value",
                                        "has another length",
                                        "has another order"};
    return words[kind];
}

struct times {
    time_t items[MAX_TIMES];
    size_t count;
};

/* The size of the time at the start of `text`, with its fraction of a second; else 0. */
static size_t read_time(struct bytes text, time_t *seconds, char *form) {
    static const char *const forms[] = {"%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S",
                                        "%d %b %Y %H:%M:%S", "%H:%M:%S"};
    char copy[TIME_MAX_BYTES + 1] = "";
    memcpy(copy, text.data, smaller(text.size, TIME_MAX_BYTES));
    for (size_t i = 0; i < LENGTH(forms); i++) {
        struct tm parts = {.tm_mday = 1};
        const char *end = strptime(copy, forms[i], &parts);
        if (!end)
            continue;
        *seconds = timegm(&parts);
        *form = (char)('a' + i);
        return (size_t)(end - copy) + (*end == '.' ? 1 + strspn(end + 1, "0123456789") : 0);
    }
    return 0;
}

/* The text with a mark for each time, and without the port of a link to the server. */
static const struct value *without_times(struct arena *arena, struct bytes text,
                                         struct times *times) {
    struct buffer out = {0};
    for (size_t at = 0; at < text.size;) {
        struct bytes rest = {text.data + at, text.size - at};
        size_t size = 0;
        char form;
        while (size < rest.size && isdigit((unsigned char)rest.data[size]))
            size++;
        size_t of_time = size && times->count < MAX_TIMES
                             ? read_time(rest, &times->items[times->count], &form)
                             : 0;
        if (of_time)
            buffer_printf(&out, "<time %c>", form);
        else if (!size || (!text_ends(buffer_text(&out), "127.0.0.1:") &&
                           !text_ends(buffer_text(&out), "[::1]:") &&
                           !text_ends(buffer_text(&out), "localhost:")))
            buffer_add(&out, (struct bytes){rest.data, size ? size : 1});
        times->count += of_time > 0;
        at += of_time ? of_time : size ? size : 1;
    }
    return value_scalar(arena, VALUE_STRING, arena_keep(arena, &out));
}

/* In seconds since 1970, or in thousandths, millionths or billionths of them. */
static bool are_one_moment(double a, double b) {
    double present = (double)time(NULL);
    for (int power = 0; power <= 9; power += 3)
        if (fabs(a / pow(10, power) - present) < NEAR_SECONDS)
            return fabs(a - b) / pow(10, power) < SKEW_SECONDS;
    return false;
}

struct walk {
    const struct comparison *comparison;
    const struct map *noise;
    const char *label;
    struct reply_changes found;
};

struct place {
    const struct place *parent;
    const struct value *step; /* a key or an index */
    bool is_named;            /* a key that is no id */
};

static const struct place *nearest_key(const struct place *place) {
    while (place && !place->is_named)
        place = place->parent;
    return place;
}

/* The key goes along, since it says whether the values are ids. */
static bool same_to_model(const struct walk *walk, const struct place *place, const struct value *a,
                          const struct value *b) {
    struct arena *arena = walk->comparison->arena;
    const char *key = nearest_key(place) ? arena_copy(arena, nearest_key(place)->step->text) : "";
    return !difference_find(walk->comparison, OBJECT(arena, {key, a}), OBJECT(arena, {key, b}),
                            &(struct difference){0});
}

static bool same_scalar(const struct walk *walk, const struct place *place, const struct value *a,
                        const struct value *b) {
    struct times ours = {0}, theirs = {0};
    if (value_equal(a, b) || same_to_model(walk, place, a, b))
        return true;
    if (a->type == VALUE_NUMBER)
        return are_one_moment(number_value(a->text), number_value(b->text));
    bool same = a->type == VALUE_STRING &&
                same_to_model(walk, place, without_times(walk->comparison->arena, a->text, &ours),
                              without_times(walk->comparison->arena, b->text, &theirs));
    for (size_t i = 0; i < ours.count; i++)
        same &= fabs(difftime(ours.items[i], theirs.items[i])) < SKEW_SECONDS;
    return same;
}

static const char *place_text(struct arena *arena, const struct place *place) {
    const char *above = place ? place_text(arena, place->parent) : "";
    return !place            ? ""
           : place->is_named ? arena_printf(arena, "%s%s%s", above, *above ? "." : "",
                                            arena_copy(arena, place->step->text))
                             : arena_printf(arena, "%s[]", above);
}

static const char *noise_key(struct arena *arena, const char *label, const char *place,
                             enum change_kind kind) {
    return arena_printf(arena, "%s %s %d", label, place, kind == CHANGE_GONE ? CHANGE_NEW : kind);
}

static void note(struct walk *walk, const struct place *place, enum change_kind kind,
                 const struct value *a, const struct value *b) {
    struct arena *arena = walk->comparison->arena;
    const char *text = place_text(arena, place);
    const struct value *path = value_new(arena, VALUE_LIST);
    if (walk->found.count == MAX_CHANGES ||
        map_has(walk->noise, noise_key(arena, walk->label, text, kind)))
        return;
    for (const struct place *one = place; one; one = one->parent)
        path = value_with_more(arena, path, 0, (struct field){{"", 0}, one->step});
    *LIST_PUSH(arena, &walk->found) = (struct reply_change){
        kind,
        text,
        nearest_key(place) ? arena_copy(arena, nearest_key(place)->step->text) : "",
        {{a, b}, (struct value *)path}};
}

static void compare(struct walk *walk, const struct place *place, const struct value *a,
                    const struct value *b);

/* An id stands as its name, which both sides share. */
static const struct value *shared_key(const struct walk *walk, size_t side, struct bytes key) {
    const struct value *name = names_find(walk->comparison->names[side], key);
    return name ? name : value_scalar(walk->comparison->arena, VALUE_STRING, key);
}

static const struct value *counterpart(const struct walk *walk, size_t side,
                                       const struct value *other, struct bytes key) {
    const struct value *name = names_find(walk->comparison->names[side], key),
                       *found = value_find(other, key);
    for (size_t i = 0; !found && name && i < other->count; i++)
        if (value_equal(name, shared_key(walk, !side, other->items[i].key)))
            found = other->items[i].value;
    return found;
}

static void compare_objects(struct walk *walk, const struct place *parent, const struct value *a,
                            const struct value *b) {
    for (size_t side = 0; side < 2; side++)
        FOR_EACH(field, *(side ? b : a)) {
            const struct value *other = counterpart(walk, side, side ? a : b, field->key);
            struct place place = {parent, shared_key(walk, side, field->key),
                                  !names_find(walk->comparison->names[side], field->key)};
            if (value_lists(walk->comparison->model->mask, field->key))
                continue;
            if (!other)
                note(walk, &place, side ? CHANGE_GONE : CHANGE_NEW, side ? NULL : field->value,
                     side ? field->value : NULL);
            else if (!side)
                compare(walk, &place, field->value, other);
        }
}

/* Its own id if it has one, which is the first of the model's `ids` that it has. */
static struct field id_of(const struct walk *walk, const struct value *item) {
    const struct value *ids = walk->comparison->model->ids;
    for (size_t i = 0; ids && i < ids->count; i++)
        if (value_find(item, ids->items[i].value->text))
            return item->items[value_index(item, ids->items[i].value->text)];
    return (struct field){0};
}

static bool are_partners(const struct walk *walk, const struct place *place, const struct value *a,
                         const struct value *b) {
    struct walk trial = {walk->comparison, walk->noise, walk->label};
    struct field ours = id_of(walk, a), theirs = id_of(walk, b);
    struct value key = {VALUE_STRING, ours.key};
    if (ours.value && theirs.value)
        return value_equal(ours.value, theirs.value) ||
               same_to_model(walk, &(struct place){place, &key, true}, ours.value, theirs.value);
    compare(&trial, place, a, b);
    return !trial.found.count;
}

/* Random ids give each process an order of its own. */
static bool is_sorted_by_id(const struct walk *walk, const struct value *list) {
    bool rising = true, falling = true;
    for (size_t i = 1; i < list->count; i++) {
        const struct value *a = id_of(walk, list->items[i - 1].value).value,
                           *b = id_of(walk, list->items[i].value).value;
        if (!value_is(a, VALUE_STRING) || !value_is(b, VALUE_STRING))
            return false;
        int order = memcmp(a->text.data, b->text.data, smaller(a->text.size, b->text.size));
        rising &= order <= 0;
        falling &= order >= 0;
    }
    return rising || falling;
}

/* Items are paired first, so that another order is one change and not one in every field. */
static void compare_lists(struct walk *walk, const struct place *parent, const struct value *a,
                          const struct value *b) {
    struct arena *arena = walk->comparison->arena;
    size_t *partners = arena_take(arena, a->count * sizeof *partners);
    bool *taken = arena_take(arena, a->count * sizeof *taken);
    bool paired = a->count <= MAX_PAIRED_ITEMS, moved = false, same_ids = true;
    struct place place = {parent, &value_zero};
    for (size_t i = 0; paired && i < a->count; i++) {
        paired = false;
        for (size_t k = 0; !paired && k < a->count; k++) {
            size_t other = partners[i] = (i + k) % a->count;
            paired = !taken[other] &&
                     are_partners(walk, &place, a->items[i].value, b->items[other].value);
            taken[other] |= paired;
        }
        moved |= partners[i] != i;
        same_ids &= value_equal(id_of(walk, a->items[i].value).value,
                                id_of(walk, b->items[partners[i]].value).value);
    }
    if (paired && moved && (same_ids || !is_sorted_by_id(walk, a) || !is_sorted_by_id(walk, b)))
        note(walk, parent, CHANGE_ORDER, a, b);
    for (size_t i = 0; i < a->count; i++)
        compare(walk, &(struct place){parent, value_integer(arena, (int64_t)i)}, a->items[i].value,
                b->items[paired ? partners[i] : i].value);
}

static void compare(struct walk *walk, const struct place *place, const struct value *a,
                    const struct value *b) {
    if (value_equal(a, b))
        return;
    if (a->type != b->type)
        note(walk, place, CHANGE_TYPE, a, b);
    else if (a->type == VALUE_OBJECT)
        compare_objects(walk, place, a, b);
    else if (a->type == VALUE_LIST && a->count != b->count)
        note(walk, place, CHANGE_LENGTH, a, b);
    else if (a->type == VALUE_LIST)
        compare_lists(walk, place, a, b);
    else if (!same_scalar(walk, place, a, b))
        note(walk, place, CHANGE_VALUE, a, b);
}

struct reply_changes changes_find(const struct comparison *comparison, const struct map *noise,
                                  const char *label, const struct value *a, const struct value *b) {
    struct walk walk = {comparison, noise, label};
    compare(&walk, NULL, a, b);
    return walk.found;
}

void changes_learn(const struct comparison *comparison, struct map *noise, const char *label,
                   const struct value *a, const struct value *b) {
    struct reply_changes found = changes_find(comparison, noise, label, a, b);
    FOR_EACH(change, found)
        map_add(noise, noise_key(comparison->arena, label, change->place, change->kind));
}
