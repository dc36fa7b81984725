#include "kinds/model/http/yaml_value.h"

#include "base/text.h"
#include "kinds/model/player/value_text.h"

#include <math.h>
#include <yaml.h>

enum { MAX_WEIGHT = 1 << 23 }; /* values, with each alias counted as what it stands for */

struct converter {
    struct arena *arena;
    const char *path;
    yaml_document_t document;
    struct converted {
        const struct value *value;
        size_t weight;
    } *nodes;
    size_t weight;
    struct error *error;
};

static const struct value *plain_scalar(struct arena *arena, struct bytes text) {
    static const char *const nulls[] = {"", "~", "null", "Null", "NULL", NULL};
    static const char *const trues[] = {"true", "True", "TRUE", NULL};
    static const char *const falses[] = {"false", "False", "FALSE", NULL};
    char *end;
    if (text_index(text.data, nulls) >= 0)
        return &value_null;
    if (text_index(text.data, trues) >= 0 || text_index(text.data, falses) >= 0)
        return text_index(text.data, trues) >= 0 ? &value_true : &value_false;
    if (strspn(text.data, "0123456789+-.eE") == text.size) {
        const struct value *exact = value_parse(arena, text, &(const char *){0});
        double number = strtod(text.data, &end);
        if (exact)
            return exact;
        /* With a leading zero it is more likely a code than a number. */
        if (!*end && isfinite(number) && *text.data != '0')
            return value_real(arena, number);
    }
    return value_scalar(arena, VALUE_STRING, text);
}

static struct bytes text_of(struct converter *converter, const yaml_node_t *node) {
    return arena_bytes(converter->arena, (struct bytes){(const char *)node->data.scalar.value,
                                                        node->data.scalar.length});
}

static const struct value *refuse(struct converter *converter, const yaml_node_t *node,
                                  const char *message, const char *hint) {
    error_refuse(converter->error, hint, "%s", message);
    error_locate(converter->error, "%s:%zu", converter->path, node->start_mark.line + 1);
    return NULL;
}

static const struct value *convert(struct converter *converter, int index, size_t depth);

static void merge(struct arena *arena, struct value *object, const struct value *source) {
    FOR_EACH(field, *source)
        if (source->type == VALUE_LIST)
            merge(arena, object, field->value);
        else if (!value_find(object, field->key))
            value_add(arena, object, field->key, field->value);
}

static const struct value *convert_mapping(struct converter *converter, const yaml_node_t *node,
                                           size_t depth) {
    struct value *object = value_new(converter->arena, VALUE_OBJECT);
    const struct value *merged = &value_empty_object;
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        const yaml_node_t *key = yaml_document_get_node(&converter->document, pair->key);
        if (key->type != YAML_SCALAR_NODE)
            return refuse(converter, key, "a key must be a plain name",
                          "put it in quotes if it has brackets or braces");
        const struct value *item = convert(converter, pair->value, depth + 1);
        struct bytes name = text_of(converter, key);
        if (!item)
            return NULL;
        if (value_find(object, name))
            return refuse(converter, key,
                          arena_printf(converter->arena, "'%s' is given twice", name.data),
                          "keep one of them");
        if (bytes_equal(name, bytes_of("<<")))
            merged = item;
        else
            value_add(converter->arena, object, name, item);
    }
    merge(converter->arena, object, merged);
    return object;
}

static const struct value *convert_sequence(struct converter *converter, const yaml_node_t *node,
                                            size_t depth) {
    struct value *list = value_new(converter->arena, VALUE_LIST);
    for (const yaml_node_item_t *index = node->data.sequence.items.start;
         index < node->data.sequence.items.top; index++) {
        const struct value *item = convert(converter, *index, depth + 1);
        if (!item)
            return NULL;
        value_put(converter->arena, list, "", item);
    }
    return list;
}

static const struct value *convert(struct converter *converter, int index, size_t depth) {
    const yaml_node_t *node = yaml_document_get_node(&converter->document, index);
    struct converted *done = &converter->nodes[index];
    size_t before = converter->weight;
    converter->weight += done->value ? done->weight : 1;
    if (depth >= VALUE_MAX_DEPTH || converter->weight > MAX_WEIGHT)
        return refuse(converter, node, "it is too deep or too large, with its aliases expanded",
                      "use `$ref` for a schema that holds itself");
    if (done->value)
        return done->value;
    if (node->type == YAML_MAPPING_NODE)
        done->value = convert_mapping(converter, node, depth);
    else if (node->type == YAML_SEQUENCE_NODE)
        done->value = convert_sequence(converter, node, depth);
    else if (node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE)
        done->value = plain_scalar(converter->arena, text_of(converter, node));
    else
        done->value = value_scalar(converter->arena, VALUE_STRING, text_of(converter, node));
    done->weight = converter->weight - before;
    return done->value;
}

static bool refuse_syntax(const yaml_parser_t *parser, const char *path, struct bytes text,
                          struct error *error) {
    size_t line = parser->problem_mark.line + 1;
    bool of_encoding = parser->error == YAML_READER_ERROR;
    for (size_t i = 0; of_encoding && i < parser->problem_offset && i < text.size; i++)
        line += text.data[i] == '\n';
    error_refuse(error,
                 of_encoding ? "save the file as UTF-8 text"
                             : "check the quotes, brackets and indentation up to that line",
                 "it is neither JSON nor YAML: %s",
                 parser->problem ? parser->problem : "it cannot be read");
    return error_locate(error, "%s:%zu", path, line);
}

bool yaml_value_parse(struct arena *arena, const char *path, struct bytes text,
                      const struct value **root, struct error *error) {
    struct converter converter = {arena, path, .error = error};
    yaml_parser_t parser;
    /* libyaml refuses some JSON, such as the escapes of a surrogate pair. */
    if ((*root = value_parse(arena, bytes_without_bom(text), &(const char *){0})))
        return true;
    if (!yaml_parser_initialize(&parser))
        return error_set(error, "cannot start the YAML parser");
    yaml_parser_set_input_string(&parser, (const unsigned char *)or_empty(text.data), text.size);
    if (yaml_parser_load(&parser, &converter.document)) {
        size_t count = (size_t)(converter.document.nodes.top - converter.document.nodes.start);
        converter.nodes = arena_take(arena, (count + 1) * sizeof *converter.nodes);
        *root = count ? convert(&converter, 1, 0) : &value_null;
        yaml_document_delete(&converter.document);
    } else {
        refuse_syntax(&parser, path, text, error);
    }
    yaml_parser_delete(&parser);
    return *root != NULL;
}
