#include "config/json_schema.h"

/* YAML makes numbers and flags of some words, and we read those as the text that they were. */
#define SCALAR "{\"type\": [\"string\", \"number\", \"boolean\"]}"
#define LIST "{\"anyOf\": [" SCALAR ", {\"type\": \"array\", \"items\": " SCALAR "}]}"
#define AMOUNT                                                                                     \
    "{\"type\": [\"string\", \"number\"], \"exclusiveMinimum\": 0, \"pattern\": \"^ *[0-9.]\"}"

static const char *const plain_schemas[] = {
    [KEY_TEXT] = SCALAR,
    [KEY_FLAG] = "{\"enum\": [true, false, \"yes\", \"no\", \"on\", \"off\"]}",
    [KEY_DURATION] = AMOUNT,
    [KEY_NUMBER] = "{\"type\": \"number\", \"exclusiveMinimum\": 0}",
    [KEY_FACTOR] = "{\"type\": [\"string\", \"number\"], \"exclusiveMinimum\": 1}",
    [KEY_SHARE] = "{\"type\": [\"string\", \"number\"], \"minimum\": 0, \"maximum\": 100}",
    [KEY_REAL] = "{\"type\": \"number\"}",
    [KEY_SIZE] = AMOUNT,
    [KEY_COUNT] = "{\"type\": \"integer\", \"minimum\": 1}",
    [KEY_DATE] = SCALAR,
    [KEY_LIST] = LIST,
    [KEY_WORDS] = LIST,
    [KEY_COMMAND] = LIST,
    [KEY_VARIABLES] = "{\"type\": \"object\", \"additionalProperties\": " SCALAR "}",
    [KEY_NAMES] = LIST,
    [KEY_NODE] = "{}",
};

static json_t *choice_of(const struct key *key) {
    json_t *words = json_array();
    for (const char *const *word = key->choices; *word; word++)
        json_push_text(words, *word);
    return json_pack("{s:o}", "enum", words);
}

static json_t *schema_of(const struct key *key) {
    if (key->type == KEY_CHOICE)
        return choice_of(key);
    if (key->type == KEY_CHOICES)
        return json_pack("{s:[s, s], s:o}", "type", "string", "array", "items", choice_of(key));
    if (key->type == KEY_STRUCT)
        return json_schema_of(key->keys);
    if (key->type == KEY_NAMED)
        return json_pack("{s:s, s:o}", "type", "object", "additionalProperties",
                         schema_of(key->keys));
    json_t *schema = json_loads(plain_schemas[key->type], 0, NULL);
    if (key->most)
        json_put_count(schema, "maximum", (uint64_t)key->most);
    return schema;
}

json_t *json_schema_of(const struct key *keys) {
    json_t *properties = json_object();
    for (const struct key *key = keys; key->name; key++)
        json_object_set_new(properties, key->name, schema_of(key));
    return json_pack("{s:s, s:o, s:b}", "type", "object", "properties", properties,
                     "additionalProperties", false);
}
