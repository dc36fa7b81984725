#include "config/document.h"

#include "base/map.h"
#include "base/text.h"

#include <yaml.h>

struct reader {
    struct arena *arena;
    const char *path;
    struct bytes text;
    yaml_parser_t parser;
    yaml_event_t event;
    struct map anchors; /* from name to node */
    size_t nodes, last_line;
    struct error *error;
};

static bool fail_here(struct reader *reader, size_t line) {
    return error_locate(reader->error, "%s:%zu", reader->path, line);
}

/* Sets the user's error, with its hint and its line. Evaluates to false. */
#define REFUSE(reader, line, hint, ...)                                                            \
    (error_refuse((reader)->error, hint, __VA_ARGS__) || fail_here(reader, line))

static bool advance(struct reader *reader) {
    yaml_parser_t *parser = &reader->parser;
    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(parser, &reader->event))
        return true;
    size_t line = parser->problem_mark.line + 1;
    for (size_t i = 0;
         parser->error == YAML_READER_ERROR && i < parser->problem_offset && i < reader->text.size;
         i++)
        line += reader->text.data[i] == '\n';
    error_usage(reader->error, "not valid YAML: %s",
                parser->problem ? parser->problem : "it cannot be read");
    if (parser->error == YAML_READER_ERROR)
        error_hint(reader->error, "save the file as UTF-8 text");
    else if (bytes_after(reader->text, "\xc2\xa0").data)
        error_hint(reader->error, "the file has no-break spaces, as text from a web page does; "
                                  "replace them with plain ones");
    else if (bytes_start(bytes_without_bom(reader->text), "```"))
        error_hint(reader->error, "remove the Markdown fences around it");
    else
        error_hint(reader->error,
                   "check the quotes, brackets and indentation (spaces, not tabs) from line %zu on",
                   parser->context ? parser->context_mark.line + 1 : line);
    return fail_here(reader, line);
}

static bool count_nodes(struct reader *reader, size_t weight) {
    reader->nodes += weight;
    return reader->nodes <= DOCUMENT_MAX_NODES ||
           REFUSE(reader, reader->event.start_mark.line + 1, "put shared settings under `defaults`",
                  "more than %d values, with aliases expanded", DOCUMENT_MAX_NODES);
}

const struct node *node_get(const struct node *map, const char *key) {
    for (size_t i = 0; map->kind == NODE_MAP && i < map->count; i++)
        if (strcmp(map->items[i].key->text, key) == 0)
            return map->items[i].value;
    return NULL;
}

static bool read_node(struct reader *reader, size_t depth, const struct node **result);

static bool merge(struct reader *reader, struct node *map, const struct node *source,
                  struct map *keys) {
    for (size_t i = 0; source->kind == NODE_LIST && i < source->count; i++)
        if (source->items[i].value->kind == NODE_LIST ||
            !merge(reader, map, source->items[i].value, keys))
            return false;
    for (size_t i = 0; source->kind == NODE_MAP && i < source->count; i++)
        if (map_add(keys, source->items[i].key->text))
            *LIST_PUSH(reader->arena, map) = source->items[i];
    return source->kind == NODE_LIST || source->kind == NODE_MAP;
}

static bool read_pairs(struct reader *reader, size_t depth, struct node *map, struct map *keys) {
    const struct node *merged = NULL, *key, *value;
    while (advance(reader)) {
        if (reader->event.type == YAML_MAPPING_END_EVENT)
            return !merged || merge(reader, map, merged, keys) ||
                   REFUSE(reader, map->line, "write `<<: *name`, after a mapping marked `&name`",
                          "'<<' takes a mapping, or a list of mappings");
        if (!read_node(reader, depth, &key) || !advance(reader) ||
            !read_node(reader, depth, &value))
            return false;
        if (!key->text)
            return REFUSE(reader, key->line, "put it in quotes if it has brackets",
                          "a key must be a plain name");
        long long first = map_number(keys, key->text);
        if (first)
            return REFUSE(reader, key->line, "keep one of them",
                          "'%s' is given twice; it is also on line %lld", key->text, first);
        map_put_number(keys, key->text, (int64_t)key->line);
        if (strcmp(key->text, "<<") == 0)
            merged = value;
        else
            *LIST_PUSH(reader->arena, map) = (struct pair){key, value};
    }
    return false;
}

static bool read_items(struct reader *reader, size_t depth, struct node *list) {
    for (const struct node *item; advance(reader);) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        if (!read_node(reader, depth, &item))
            return false;
        *LIST_PUSH(reader->arena, list) = (struct pair){NULL, item};
    }
    return false;
}

static bool read_scalar(struct reader *reader, struct node *node) {
    static const char *const nulls[] = {"", "~", "null", "Null", "NULL", NULL};
    const yaml_event_t *event = &reader->event;
    struct bytes text = {(const char *)event->data.scalar.value, event->data.scalar.length};
    node->text = arena_copy(reader->arena, text);
    bool plain = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    node->kind = plain && text_index(node->text, nulls) >= 0 ? NODE_NULL : NODE_TEXT;
    if (text.size || !plain)
        reader->last_line = event->end_mark.line + (event->end_mark.column > 0);
    return strlen(node->text) == text.size ||
           REFUSE(reader, node->line, "remove it", "a value holds a NUL character");
}

static bool read_alias(struct reader *reader, const struct node **result) {
    const char *name = (const char *)reader->event.data.alias.anchor;
    *result = map_get(&reader->anchors, name);
    reader->last_line = reader->event.end_mark.line + 1;
    if (!*result)
        return REFUSE(reader, reader->last_line, "put quotes around a pattern that starts with *",
                      "the alias '*%s' has no finished anchor before it", name);
    return count_nodes(reader, (*result)->weight);
}

static bool read_node(struct reader *reader, size_t depth, const struct node **result) {
    const yaml_event_t *event = &reader->event;
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(reader, result);
    struct node *node = arena_take(reader->arena, sizeof *node);
    *node =
        (struct node){.line = event->start_mark.line + 1, .column = event->start_mark.column + 1};
    *result = node;
    if (depth == DOCUMENT_MAX_DEPTH)
        return REFUSE(reader, node->line, "look for a bracket that is not closed",
                      "nested more than %d deep", DOCUMENT_MAX_DEPTH);
    /* The three kinds of event hold their anchor in the same place. */
    const char *anchor = arena_text(reader->arena, (const char *)event->data.scalar.anchor);
    size_t before = reader->nodes;
    bool ok = count_nodes(reader, 1);
    if (event->type == YAML_SCALAR_EVENT) {
        ok = ok && read_scalar(reader, node);
    } else if (event->type == YAML_SEQUENCE_START_EVENT) {
        node->kind = NODE_LIST;
        node->flow = event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
        ok = ok && read_items(reader, depth + 1, node);
    } else {
        node->kind = NODE_MAP;
        node->flow = event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
        SCOPED(map) keys = {0};
        ok = ok && read_pairs(reader, depth + 1, node, &keys);
    }
    reader->last_line = node->flow ? event->end_mark.line + 1 : reader->last_line;
    node->last_line = reader->last_line;
    node->weight = reader->nodes - before;
    if (anchor)
        map_put(&reader->anchors, anchor, node);
    return ok;
}

static bool read_document(struct reader *reader, const struct node **root) {
    static const struct node nothing = {.line = 1};
    *root = &nothing;
    for (bool first = true; advance(reader);) {
        if (reader->event.type == YAML_STREAM_END_EVENT)
            return true;
        if (reader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        const struct node *node = &nothing;
        if (!advance(reader) || !read_node(reader, 0, &node))
            return false;
        if (!first && node->kind != NODE_NULL)
            return REFUSE(reader, node->line, "remove the --- line and join the two",
                          "a second YAML document starts here");
        *root = first ? node : *root;
        first = false;
    }
    return false;
}

bool document_parse(struct arena *arena, const char *path, struct bytes text,
                    const struct node **root, struct error *error) {
    struct reader reader = {.arena = arena, .path = path, .text = text, .error = error};
    if (!yaml_parser_initialize(&reader.parser))
        return error_set(error, "cannot start the YAML parser");
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text.data, text.size);
    bool ok = read_document(&reader, root);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    map_release(&reader.anchors);
    return ok;
}
