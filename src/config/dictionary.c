#include "config/dictionary.h"

#include "base/text.h"
#include "engine/dictionary.h"

/* `name=`, `name@level=` or nothing may stand before the opening quote. */
static bool is_label(struct bytes label) {
    label = bytes_trim(label);
    return label.size == 0 || label.data[label.size - 1] == '=';
}

static bool parse_line(struct arena *arena, struct bytes line, struct bytes *word,
                       struct error *error) {
    struct bytes body = bytes_after(line, "\"");
    uint8_t *out = arena_take(arena, line.size);
    const uint8_t *escape;
    *word = (struct bytes){(const char *)out, 0};
    bool ok = dictionary_read_token((struct span){(const uint8_t *)line.data, line.size}, out,
                                    &word->size, &escape);
    if ((!ok && !escape) || !is_label((struct bytes){line.data, line.size - body.size - 1})) {
        return error_refuse(error, "write one \"token\" or name=\"token\" on each line",
                            "the token is not in double quotes");
    }
    if (!ok)
        return error_refuse(error, "the escapes are \\\\, \\\" and \\xHH; a line break is \\x0a",
                            "unknown escape '%.2s'", (const char *)escape);
    if (word->size)
        return true;
    return error_refuse(error, "remove the line, or put something between its quotes",
                        "the token is empty");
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
