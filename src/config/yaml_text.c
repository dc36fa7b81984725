#include "config/yaml_text.h"

#include "base/json.h"
#include "base/text.h"

#include <stdlib.h>

/* A JSON string is a YAML string too, but for a few characters that YAML wants escaped. */
void yaml_quote(struct buffer *out, const char *text) {
    json_auto_t *string = json_from_bytes(bytes_of(text));
    char *quoted = json_dumps(string, JSON_ENCODE_ANY);
    for (const unsigned char *at = (const unsigned char *)quoted; at && *at; at++) {
        if (*at == 0x7f || (at[0] == 0xc2 && at[1] < 0xa0)) {
            at += *at == 0xc2;
            buffer_printf(out, "\\x%02x", *at);
        } else {
            buffer_add(out, (struct bytes){(const char *)at, 1});
        }
    }
    free(quoted);
}

const char *yaml_word(struct arena *arena, const char *text) {
    if (*text && !text[strspn(text, NAME_CHARACTERS "./*+-=")] && *text != '*' &&
        text_index(text, (const char *[]){"null", "Null", "NULL", "-", NULL}) < 0)
        return text;
    SCOPED(buffer) quoted = {0};
    yaml_quote(&quoted, text);
    text = arena_copy(arena, buffer_view(&quoted));
    return text;
}

const char *yaml_list(struct arena *arena, struct strings texts) {
    struct strings words = {0};
    for (size_t i = 0; i < texts.count; i++)
        strings_add(arena, &words, yaml_word(arena, texts.items[i]));
    return arena_printf(arena, "[%s]", strings_join(arena, words, ", "));
}
