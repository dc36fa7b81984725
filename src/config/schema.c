#include "config/schema.h"

#include "base/text.h"
#include "base/tokens.h"
#include "base/units.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

bool schema_fail(const struct schema_reader *reader, const struct node *node) {
    return error_locate(reader->error, "%s:%zu", reader->path, node->line);
}

static bool need_text(const struct node *node, struct error *error) {
    if (node->kind == NODE_LIST || node->kind == NODE_MAP)
        return error_usage(error, "expected one value, not a %s",
                           node->kind == NODE_MAP ? "mapping" : "list");
    if (node->kind == NODE_TEXT && bytes_trim(bytes_of(node->text)).size)
        return true;
    return error_refuse(error, "give one, or remove the key to get its default",
                        "the value is blank");
}

static bool read_choice(const char *text, const char *const *choices, int *index,
                        struct error *error) {
    *index = text_index(text, choices);
    if (*index >= 0)
        return true;
    error_usage(error, "'%s' is not a valid value", text);
    return error_suggest(error, text, choices);
}

static bool read_flag(const char *text, bool *flag, struct error *error) {
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; i < LENGTH(words); i++)
        if (strcasecmp(text, words[i]) == 0) {
            *flag = i % 2;
            return true;
        }
    return error_usage(error, "'%s' is neither true nor false", text);
}

static bool within(const struct key *key, double value, const char *text, struct error *error) {
    if (key->most == 0 || value <= key->most)
        return true;
    error_usage(error, "%s is over the limit of %s", text,
                key->type == KEY_SIZE ? label_size((uint64_t)key->most).text
                                      : label_duration(key->most).text);
    return error_hint(error, "%s", or_empty(key->past_most));
}

static bool read_scalar(const struct key *key, const char *text, void *field, struct error *error) {
    char *end;
    switch (key->type) {
    case KEY_CHOICE:
        return read_choice(text, key->choices, field, error);
    case KEY_FLAG:
        return read_flag(text, field, error);
    case KEY_DURATION:
        return parse_duration(text, field, error) && within(key, *(double *)field, text, error);
    case KEY_SIZE:
        return parse_size(text, field, error) &&
               within(key, (double)*(uint64_t *)field, text, error);
    case KEY_COUNT:
        return parse_count(text, 1, key->most ? (uint64_t)key->most : INT64_MAX, field, error);
    case KEY_REAL:
        *(double *)field = strtod(text, &end);
        return (!*end && isfinite(*(double *)field)) ||
               error_usage(error, "'%s' is not a number", text);
    case KEY_FACTOR:
        *(double *)field = strtod(text, &end);
        return ((!*end || strcmp(end, "x") == 0) && *(double *)field > 1 &&
                *(double *)field <= 1e6) ||
               error_usage(error, "'%s' is not a factor above 1, such as 3", text);
    case KEY_SHARE:
        *(double *)field = strtod(text, &end);
        *(double *)field /= *end || *(double *)field > 1 ? 100 : 1;
        return (end > text && (!*end || strcmp(end, "%") == 0) && *(double *)field >= 0 &&
                *(double *)field <= 1) ||
               error_usage(error, "'%s' is not a share, such as 80%%", text);
    case KEY_NUMBER:
        *(double *)field = strtod(text, &end);
        return (!*end && *(double *)field >= 1e-6 && *(double *)field <= 1e6) ||
               error_usage(error, "'%s' is not a number above zero and up to a million", text);
    default:
        *(const char **)field = text;
        return key->type != KEY_DATE || check_date(text, error);
    }
}

/* On a failure `node` is moved to the item at fault. */
static bool read_list(const struct schema_reader *reader, const struct key *key,
                      const struct node **node, struct strings *list) {
    const struct node *whole = *node;
    *list = (struct strings){0};
    for (size_t i = 0; whole->kind == NODE_LIST && i < whole->count; i++) {
        *node = whole->items[i].value;
        int ignored;
        bool is_argument = key->type == KEY_COMMAND && i > 0 && (*node)->kind == NODE_TEXT;
        if ((!is_argument && !need_text(*node, reader->error)) ||
            (key->choices && !read_choice((*node)->text, key->choices, &ignored, reader->error)))
            return false;
        strings_add(reader->arena, list, (*node)->text);
    }
    if (whole->kind == NODE_LIST)
        return true;
    if (whole->kind == NODE_MAP)
        return error_usage(reader->error, "expected a list, like [a, b]");
    if (!need_text(whole, reader->error))
        return false;
    if (key->type == KEY_COMMAND)
        STRINGS_ADD(reader->arena, list, "sh", "-c", whole->text);
    else if (key->type == KEY_LIST)
        strings_add(reader->arena, list, whole->text);
    else
        *list = bytes_split(reader->arena, bytes_of(whole->text),
                            key->type == KEY_WORDS ? " \t\n" : ", \t\n");
    return true;
}

static bool read_choices(const struct schema_reader *reader, const struct key *key,
                         const struct node **node, unsigned *bits) {
    struct strings list;
    if (!read_list(reader, key, node, &list))
        return false;
    *bits = 0;
    for (size_t i = 0; i < list.count; i++) {
        int index;
        if (!read_choice(list.items[i], key->choices, &index, reader->error) || index < 0)
            return false;
        *bits |= 1U << index;
    }
    return true;
}

/* Adds to the variables that `defaults` gave. */
static bool read_variables(const struct schema_reader *reader, const struct node **node,
                           struct strings *list) {
    const struct node *map = *node;
    struct strings inherited = *list;
    if (map->kind != NODE_MAP)
        return error_usage(reader->error, "expected a mapping, like {NAME: value}");
    *list = (struct strings){0};
    strings_extend(reader->arena, list, inherited);
    for (size_t i = 0; i < map->count; i++) {
        const char *name = map->items[i].key->text, *value = map->items[i].value->text;
        *node = map->items[i].key;
        if (!*name || strchr(name, '=') || !value)
            return error_usage(reader->error, "'%s' needs a name without = and one value", name);
        strings_add(reader->arena, list, arena_printf(reader->arena, "%s=%s", name, value));
    }
    return true;
}

static bool check_name(const char *name, struct error *error) {
    int size = 0;
    while (isalnum((unsigned char)name[size]) || name[size] == '_' || name[size] == '*')
        size++;
    if (name[size] == '=')
        return error_refuse(error, "give the name alone, or set the value under `env`",
                            "'%.*s' is followed by a value", size, name);
    if (name[size])
        return error_usage(error, "'%s' is not the name of a variable", name);
    if (token_is_withheld(name) || text_starts(name, "FUZZGATE_"))
        return error_refuse(error, "give the target a value of its own, under another name",
                            "%s is for fuzzgate itself, and is never passed on", name);
    return true;
}

/* Adds to the names that `defaults` gave. */
static bool read_names(const struct schema_reader *reader, const struct key *key,
                       const struct node **node, struct strings *list) {
    const struct node *whole = *node;
    struct strings inherited = *list;
    if (!read_list(reader, key, node, list))
        return false;
    for (size_t i = 0; i < list->count; i++) {
        *node = whole->kind == NODE_LIST ? whole->items[i].value : whole;
        if (!check_name(list->items[i], reader->error))
            return false;
    }
    strings_extend(reader->arena, list, inherited);
    return true;
}

static bool read_key(const struct schema_reader *reader, const struct key *key, struct pair pair,
                     void *field);

static bool read_named(const struct schema_reader *reader, const struct key *key,
                       const struct node *map, void *field) {
    struct {
        char *items;
        size_t count, capacity;
    } list = {arena_take(reader->arena, (map->count + 1) * key->blank.size), map->count,
              map->count + 1};
    for (size_t i = 0; i < map->count; i++) {
        char *entry = memcpy(list.items + i * key->blank.size, key->blank.data, key->blank.size);
        struct key inner = *key->keys;
        *(const char **)entry = inner.name = map->items[i].key->text;
        if (!read_key(reader, &inner, map->items[i], entry + inner.offset))
            return false;
    }
    memcpy(field, &list, sizeof list);
    return true;
}

static void give_example(const struct key *key, struct error *error) {
    static const char *const examples[KEY_NODE] = {[KEY_TEXT] = "text",
                                                   [KEY_FLAG] = "true",
                                                   [KEY_DURATION] = "90s",
                                                   [KEY_NUMBER] = "0.5",
                                                   [KEY_FACTOR] = "3",
                                                   [KEY_SHARE] = "80%",
                                                   [KEY_REAL] = "0.99",
                                                   [KEY_SIZE] = "4KiB",
                                                   [KEY_COUNT] = "10",
                                                   [KEY_DATE] = "2027-03-01",
                                                   [KEY_LIST] = "[one, two]",
                                                   [KEY_WORDS] = "[one, two]",
                                                   [KEY_COMMAND] = "[program, argument]",
                                                   [KEY_VARIABLES] = "{NAME: value}",
                                                   [KEY_NAMES] = "[NPM_TOKEN, MY_SDK_*]",
                                                   [KEY_NAMED] = "{NAME: ...}"};
    error_hint(error, "write it like `%s: %s`", key->name,
               key->choices ? key->choices[0] : examples[key->type]);
}

static bool read_key(const struct schema_reader *reader, const struct key *key, struct pair pair,
                     void *field) {
    const struct node *node = pair.value;
    bool ok = true;
    if (key->type == KEY_STRUCT)
        return schema_read(reader, node, key->name, key->keys, field);
    if (key->type == KEY_NAMED && node->kind == NODE_MAP)
        return read_named(reader, key, node, field);
    if (key->type == KEY_NAMED)
        ok = error_usage(reader->error, "expected a mapping, like {NAME: %s}", key->keys->name);
    else if (key->type == KEY_NODE)
        *(const struct node **)field = node;
    else if (key->type == KEY_VARIABLES)
        ok = read_variables(reader, &node, field);
    else if (key->type == KEY_NAMES)
        ok = read_names(reader, key, &node, field);
    else if (key->type == KEY_CHOICES)
        ok = read_choices(reader, key, &node, field);
    else if (key->type >= KEY_LIST)
        ok = read_list(reader, key, &node, field);
    else
        ok = need_text(node, reader->error) && read_scalar(key, node->text, field, reader->error);
    if (!ok && !*reader->error->hint)
        give_example(key, reader->error);
    return ok || error_locate(reader->error, "%s:%zu: %s", reader->path,
                              node->kind == NODE_NULL ? pair.key->line : node->line, key->name);
}

bool schema_read(const struct schema_reader *reader, const struct node *map, const char *what,
                 const struct key *keys, void *into) {
    struct strings names = {0};
    for (const struct key *key = keys; key->name; key++)
        strings_add(reader->arena, &names, key->name);
    if (map->kind != NODE_MAP) {
        error_usage(reader->error, "%s must be a mapping of keys to values", what);
        error_hint(reader->error, "for example: {%s: ...}", keys->name);
        return schema_fail(reader, map);
    }
    for (size_t i = 0; i < map->count; i++) {
        const char *name = map->items[i].key->text;
        int index = text_index(name, names.items);
        if (index < 0) {
            error_usage(reader->error, "unknown key '%s' in %s", name, what);
            error_suggest(reader->error, name, names.items);
            return schema_fail(reader, map->items[i].key);
        }
        if (!read_key(reader, &keys[index], map->items[i], (char *)into + keys[index].offset))
            return false;
    }
    return true;
}
