#include "catalog/dictionary.h"

#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>

/* `name=`, `name@level=` or nothing may stand before the opening quote. */
static bool is_label(struct bytes label) {
    label = bytes_trim(label);
    return label.size == 0 || label.data[label.size - 1] == '=';
}

/* The closing quote: the last one on the line, unless a comment follows an earlier one. */
static const char *find_end(struct bytes body) {
    if (body.size && body.data[body.size - 1] == '"' && !bytes_after(body, "\" #").data)
        return body.data + body.size - 1;
    for (size_t i = 0; i < body.size; i += 1 + (body.data[i] == '\\')) {
        struct bytes rest = bytes_trim((struct bytes){body.data + i + 1, body.size - i - 1});
        if (body.data[i] == '"' && (rest.size == 0 || rest.data[0] == '#'))
            return body.data + i;
    }
    return NULL;
}

static bool parse_line(struct arena *arena, struct bytes line, struct bytes *word,
                       struct error *error) {
    struct bytes body = bytes_after(line, "\"");
    const char *end = body.data ? find_end(body) : NULL;
    if (!end || !is_label((struct bytes){line.data, line.size - body.size - 1})) {
        error_usage(error, "the token is not in double quotes");
        return error_hint(error, "write one \"token\" or name=\"token\" on each line");
    }
    char *out = arena_take(arena, body.size);
    *word = (struct bytes){out, 0};
    for (const char *at = body.data; at < end; at++) {
        if (*at != '\\') {
            out[word->size++] = *at;
        } else if (end - at > 1 && (at[1] == '\\' || at[1] == '"')) {
            out[word->size++] = *++at;
        } else if (end - at > 3 && at[1] == 'x' && isxdigit((unsigned char)at[2]) &&
                   isxdigit((unsigned char)at[3])) {
            out[word->size++] = (char)strtol((char[]){at[2], at[3], '\0'}, NULL, 16);
            at += 3;
        } else {
            error_usage(error, "unknown escape '%.2s'", at);
            return error_hint(error, "the escapes are \\\\, \\\" and \\xHH; a line break is \\x0a");
        }
    }
    if (word->size)
        return true;
    error_usage(error, "the token is empty");
    return error_hint(error, "remove the line, or put something between its quotes");
}

bool dictionary_parse(struct arena *arena, const char *path, struct bytes text,
                      struct dictionary *dictionary, struct error *error) {
    struct bytes rest = bytes_without_bom(text), line, word;
    for (size_t number = 1; bytes_next_line(&rest, &line); number++) {
        line = bytes_trim(line);
        if (line.size == 0 || line.data[0] == '#')
            continue;
        if (!parse_line(arena, line, &word, error) ||
            (dictionary->count == DICTIONARY_MAX_WORDS &&
             !error_refuse(error, "keep those that matter: the engine learns most words by itself",
                           "more than %d tokens", DICTIONARY_MAX_WORDS)))
            return error_locate(error, "%s:%zu", path, number);
        *LIST_PUSH(arena, dictionary) = word;
    }
    return true;
}
