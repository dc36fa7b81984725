#include "kinds/script/shell_words.h"

#include "base/text.h"

static const char *value_of(struct strings variables, struct bytes name) {
    for (size_t i = variables.count; i-- > 0;)
        if (strncmp(variables.items[i], name.data, name.size) == 0 &&
            variables.items[i][name.size] == '=')
            return variables.items[i] + name.size + 1;
    return NULL;
}

/* Adds the value of $NAME, ${NAME} or ${NAME:-default} at `at`, and returns what follows it. */
static const char *expand(const char *at, struct strings variables, struct buffer *word) {
    bool braced = at[1] == '{';
    struct bytes name = {at + 1 + braced, strspn(at + 1 + braced, VARIABLE_CHARACTERS)};
    const char *after = name.data + name.size, *end = braced ? strchr(after, '}') : after;
    if (!name.size || !end) {
        buffer_add_text(word, "$");
        return at + 1;
    }
    const char *value = value_of(variables, name);
    if (braced && text_starts(after, ":-") && (!value || !*value))
        buffer_add(word, (struct bytes){after + 2, (size_t)(end - after - 2)});
    else if (value)
        buffer_add_text(word, value);
    else
        buffer_printf(word, UNKNOWN_VARIABLE "{%.*s-}", (int)name.size, name.data);
    return end + braced;
}

/* Reads up to the first character of `stops` that is not quoted, and returns its place. */
static const char *read_word(const char *at, const char *stops, struct strings variables,
                             struct buffer *word) {
    char quote = 0;
    while (*at && (quote || !strchr(stops, *at))) {
        if (*at == quote || (!quote && (*at == '"' || *at == '\''))) {
            quote = (char)(quote ? 0 : *at);
            at++;
        } else if (*at == '$' && quote != '\'') {
            at = expand(at, variables, word);
        } else {
            at += *at == '\\' && at[1] && (!quote || (quote == '"' && strchr("\"\\$", at[1])));
            buffer_add(word, (struct bytes){at++, 1});
        }
    }
    return at;
}

static struct strings split(struct arena *arena, const char *text, const char *separators,
                            struct strings variables) {
    struct strings words = {0};
    SCOPED(buffer) word = {0};
    for (const char *at = text; *(at += strspn(at, separators));) {
        buffer_truncate(&word, 0);
        at = read_word(at, separators, variables, &word);
        strings_add(arena, &words, arena_copy(arena, buffer_view(&word)));
    }
    return words;
}

struct strings shell_words(struct arena *arena, const char *text, struct strings variables) {
    return split(arena, text, " \t", variables);
}

struct shell_commands shell_commands(struct arena *arena, const char *text,
                                     struct strings variables) {
    struct shell_commands commands = {.is_plain = !strstr(text, "$(") && !strchr(text, '`')};
    SCOPED(buffer) ignored = {0};
    for (const char *at = text; *at;) {
        const char *end = read_word(at, ";&|()\n", variables, &ignored);
        const char *one = arena_copy(arena, bytes_trim((struct bytes){at, (size_t)(end - at)}));
        struct strings words = split(arena, one, " \t<>", variables);
        if (words.count && *one != '#')
            *LIST_PUSH(arena, &commands) = (struct shell_command){one, words};
        bool both = text_starts(end, "&&");
        commands.is_plain &= both || !*end || *end == ';' || *end == '\n';
        at = end + (both ? 2 : *end != '\0');
    }
    return commands;
}

const char *shell_word_quote(struct arena *arena, const char *word) {
    SCOPED(buffer) out = {0};
    for (const char *at = word; *at; at++)
        buffer_printf(&out, strchr("\"\\$`", *at) ? "\\%c" : "%c",
                      *at == *UNKNOWN_VARIABLE ? '$' : *at);
    return arena_printf(arena, "\"%s\"", buffer_text(&out));
}
