/* The JSON that both kinds of backend answer with. */
#include "audit/backend.h"

#include "base/text.h"

#include <ctype.h>

enum { MAX_STARTS = 64 };

static const char *const keys[] = {"inputs", "words", "reports"};

/* An empty object has nothing to propose. One that has only other keys is something else. */
static bool keeps_contract(const json_t *reply) {
    size_t known = 0;
    for (size_t i = 0; i < LENGTH(keys); i++) {
        const json_t *value = json_object_get(reply, keys[i]);
        if (value && !json_is_array(value) && !json_is_null(value))
            return false;
        known += value != NULL;
    }
    return json_is_object(reply) && (known || !json_object_size(reply));
}

json_t *reply_parse(const char *text, enum ending *ending) {
    struct bytes rest = bytes_trim(bytes_without_bom(bytes_of(text)));
    *ending = ENDING_MALFORMED;
    for (size_t starts = 0; rest.data && starts < MAX_STARTS; starts++) {
        json_error_t failure = {0};
        size_t skipped = bytes_until(rest, "{").size;
        json_t *reply = skipped < rest.size
                            ? json_loadb(rest.data + skipped, rest.size - skipped,
                                         JSON_ALLOW_NUL | JSON_DISABLE_EOF_CHECK, &failure)
                            : NULL;
        /* Braces in prose are no empty reply. */
        if (keeps_contract(reply) && (json_object_size(reply) || skipped <= strlen("json\r\n"))) {
            *ending = ENDING_USABLE;
            return reply;
        }
        if (!reply && skipped < rest.size &&
            json_error_code(&failure) == json_error_premature_end_of_input)
            *ending = ENDING_CUT_OFF;
        json_decref(reply);
        rest = bytes_after(rest, "```");
    }
    return NULL;
}

static json_t *closed_object(json_t *properties) {
    json_t *required = json_array();
    for (void *at = json_object_iter(properties); at; at = json_object_iter_next(properties, at))
        json_push_text(required, json_object_iter_key(at));
    return json_pack("{s:s, s:o, s:o, s:b}", "type", "object", "properties", properties, "required",
                     required, "additionalProperties", false);
}

static json_t *list_of(json_t *item, int most) {
    return json_pack("{s:s, s:o, s:i}", "type", "array", "items", item, "maxItems", most);
}

static json_t *text_of(int most) {
    return json_pack("{s:s, s:i}", "type", "string", "maxLength", most);
}

/* The bounds make a small model come to an end. */
json_t *reply_schema(void) {
    json_t *input =
        json_pack("{s:[o, o]}", "anyOf", closed_object(json_pack("{s:o}", "text", text_of(400))),
                  closed_object(json_pack("{s:{s:s, s:s}}", "hex", "type", "string", "pattern",
                                          "^([0-9a-f][0-9a-f]){1,300}$")));
    json_t *report = closed_object(json_pack("{s:o, s:{s:s}, s:o}", "file", text_of(200), "line",
                                             "type", "integer", "text", text_of(300)));
    return closed_object(json_pack("{s:o, s:o, s:o}", keys[0], list_of(input, 8), keys[1],
                                   list_of(text_of(32), 8), keys[2], list_of(report, 2)));
}

const char *reply_input(const json_t *item, struct buffer *input) {
    const json_t *text = json_is_string(item) ? item : json_object_get(item, "text"),
                 *hex = json_object_get(item, "hex");
    int high = -1;
    buffer_truncate(input, 0);
    if (json_is_string(text) && !json_string_length(hex)) {
        buffer_add(input, (struct bytes){json_string_value(text), json_string_length(text)});
        return NULL;
    }
    if (!json_is_string(hex))
        return "it has neither `text` nor `hex`";
    for (size_t i = text_starts(json_string_value(hex), "0x") ? 2 : 0; i < json_string_length(hex);
         i++) {
        int letter = tolower((unsigned char)json_string_value(hex)[i]),
            digit = isdigit(letter) ? letter - '0' : letter - 'a' + 10;
        if (isspace(letter))
            continue;
        if (!isxdigit(letter))
            return "it is not hex";
        if (high >= 0)
            buffer_add(input, (struct bytes){&(char){(char)(high << 4 | digit)}, 1});
        high = high < 0 ? digit : -1;
    }
    return high < 0 ? NULL : "it has an odd number of hex digits";
}
