#include "draft/names.h"

#include "base/text.h"

#include <ctype.h>

/* Takes the next word off the front of `*rest`; it is empty at the end. */
static struct bytes next_word(const char **rest) {
    const unsigned char *at = (const unsigned char *)*rest;
    while (*at && !isalnum(*at))
        at++;
    size_t size = *at != 0;
    while (isalnum(at[size]) &&
           !(isupper(at[size]) && (!isupper(at[size - 1]) || islower(at[size + 1]))))
        size++;
    *rest = (const char *)at + size;
    return (struct bytes){(const char *)at, size};
}

struct strings name_words(struct arena *arena, const char *name) {
    struct strings words = {0};
    for (struct bytes word; (word = next_word(&name)).size;) {
        char *copy = arena_copy(arena, word);
        for (char *at = copy; *at; at++)
            *at = (char)tolower((unsigned char)*at);
        strings_add(arena, &words, copy);
    }
    return words;
}

const char *name_in_snake_case(struct arena *arena, const char *name) {
    struct buffer text = {0};
    for (struct bytes word, last = {0}; (word = next_word(&name)).size; last = word) {
        bool touches = last.size && last.data + last.size == word.data;
        if (last.size && !(touches && (word.size == 1 || text.size == 1)))
            buffer_add_text(&text, "_");
        for (size_t i = 0; i < word.size; i++)
            buffer_printf(&text, "%c", tolower((unsigned char)word.data[i]));
    }
    return or_empty(arena_keep(arena, &text).data);
}

size_t name_has(const char *name, const char *choices) {
    for (size_t position = 1; *choices; position++) {
        size_t size = strcspn(choices, " *");
        const char *rest = name;
        for (struct bytes word; (word = next_word(&rest)).size;)
            if ((choices[size] == '*' ? word.size >= size : word.size == size) &&
                strncasecmp(word.data, choices, size) == 0)
                return position;
        choices += size + strspn(choices + size, " *");
    }
    return 0;
}

bool name_reads(const char *name) {
    return name_has(name, "parse* decod* load* read* from decompress* uncompress* inflate unpack* "
                          "deserial* unmarshal* scan* compile open* feed input consume");
}

bool name_sets_limit(const char *name) {
    return name_has(name, "set") && name_has(name, "limit limits") &&
           !name_has(name, "offset position");
}

bool name_is_status(const char *name) {
    return name_has(name, "err* status result");
}
