#include "catalog/document.h"

#include "base/json.h"
#include "base/text.h"

#include <yaml.h>

struct reader {
    struct arena *arena;
    const char *path;
    struct bytes text;
    yaml_parser_t parser;
    yaml_event_t event;
    json_t *anchors; /* name to the node's address */
    size_t nodes, last_line;
    struct error *error;
};

static bool fail_here(struct reader *reader, size_t line) {
    return error_locate(reader->error, "%s:%zu", reader->path, line);
}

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
    if (reader->nodes <= DOCUMENT_MAX_NODES)
        return true;
    error_usage(reader->error, "more than %d values, with aliases expanded", DOCUMENT_MAX_NODES);
    error_hint(reader->error, "put shared settings under `defaults`");
    return fail_here(reader, reader->event.start_mark.line + 1);
}

const struct node *node_get(const struct node *map, const char *key) {
    for (size_t i = 0; map->kind == NODE_MAP && i < map->count; i++)
        if (strcmp(map->items[i].key->text, key) == 0)
            return map->items[i].value;
    return NULL;
}

static bool read_node(struct reader *reader, size_t depth, const struct node **result);

static bool merge(struct reader *reader, struct node *map, const struct node *source,
                  json_t *keys) {
    for (size_t i = 0; source->kind == NODE_LIST && i < source->count; i++)
        if (source->items[i].value->kind == NODE_LIST ||
            !merge(reader, map, source->items[i].value, keys))
            return false;
    for (size_t i = 0; source->kind == NODE_MAP && i < source->count; i++)
        if (!json_object_get(keys, source->items[i].key->text)) {
            json_object_set_new(keys, source->items[i].key->text, json_true());
            *LIST_PUSH(reader->arena, map) = source->items[i];
        }
    return source->kind == NODE_LIST || source->kind == NODE_MAP;
}

static bool read_pairs(struct reader *reader, size_t depth, struct node *map, json_t *keys) {
    const struct node *merged = NULL, *key, *value;
    while (advance(reader)) {
        if (reader->event.type == YAML_MAPPING_END_EVENT) {
            if (!merged || merge(reader, map, merged, keys))
                return true;
            error_refuse(reader->error, "write `<<: *name`, after a mapping marked `&name`",
                         "'<<' takes a mapping, or a list of mappings");
            return fail_here(reader, map->line);
        }
        if (!read_node(reader, depth, &key) || !advance(reader) ||
            !read_node(reader, depth, &value))
            return false;
        const json_t *first = key->text ? json_object_get(keys, key->text) : NULL;
        if (!key->text || first) {
            if (first)
                error_refuse(reader->error, "keep one of them",
                             "'%s' is given twice; it is also on line %lld", key->text,
                             json_integer_value(first));
            else
                error_refuse(reader->error, "put it in quotes if it has brackets",
                             "a key must be a plain name");
            return fail_here(reader, key->line);
        }
        json_object_set_new(keys, key->text, json_integer((json_int_t)key->line));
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
    if (strlen(node->text) == text.size)
        return true;
    error_refuse(reader->error, "remove it", "a value holds a NUL character");
    return fail_here(reader, node->line);
}

static bool read_alias(struct reader *reader, const struct node **result) {
    const char *name = (const char *)reader->event.data.alias.anchor;
    const json_t *address = json_object_get(reader->anchors, name);
    reader->last_line = reader->event.end_mark.line + 1;
    if (!address) {
        error_usage(reader->error, "the alias '*%s' has no finished anchor before it", name);
        error_hint(reader->error, "put quotes around a pattern that starts with *");
        return fail_here(reader, reader->last_line);
    }
    *result = (const struct node *)(intptr_t)json_integer_value(address);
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
    if (depth == DOCUMENT_MAX_DEPTH) {
        error_refuse(reader->error, "look for a bracket that is not closed",
                     "nested more than %d deep", DOCUMENT_MAX_DEPTH);
        return fail_here(reader, node->line);
    }
    /* The three kinds of event hold their anchor in the same place. */
    const char *anchor = (const char *)event->data.scalar.anchor;
    anchor = anchor ? arena_copy(reader->arena, bytes_of(anchor)) : NULL;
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
        json_t *keys = json_object();
        ok = ok && read_pairs(reader, depth + 1, node, keys);
        json_decref(keys);
    }
    reader->last_line = node->flow ? event->end_mark.line + 1 : reader->last_line;
    node->last_line = reader->last_line;
    node->weight = reader->nodes - before;
    if (anchor)
        json_object_set_new(reader->anchors, anchor, json_integer((intptr_t)node));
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
        if (!first && node->kind != NODE_NULL) {
            error_usage(reader->error, "a second YAML document starts here");
            error_hint(reader->error, "remove the --- line and join the two");
            return fail_here(reader, node->line);
        }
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
    reader.anchors = json_object();
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text.data, text.size);
    bool ok = read_document(&reader, root);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    json_decref(reader.anchors);
    return ok;
}
