#include "audit/source_tokens.h"

#include "base/text.h"

#include <ctype.h>

enum { MAX_CONDITIONS = 64, SPARE_TOKENS = 4 };

struct reader {
    struct arena *arena;
    struct bytes text;
    size_t at, indent, open;
    uint64_t line;
    struct definitions *macros;
    struct mentions *mentions;
    struct source_tokens tokens;
    /* The bracket that was open at each #if, since each of its branches may open the same block. */
    size_t conditions[MAX_CONDITIONS], condition_count;
    bool in_directive, in_macro;
};

static bool is_name_byte(char byte) {
    return isalnum((unsigned char)byte) || byte == '_' || byte == '$';
}

static size_t name_size(struct bytes text) {
    size_t size = 0;
    while (size < text.size && is_name_byte(text.data[size]))
        size++;
    return size;
}

/* Of a comment or a literal at the start of `text`, or 0. A quote that its line does not close,
 * such as that of a lifetime, starts none. */
static size_t skipped_size(struct bytes text) {
    static const char *const spanning[][2] = {{"/*", "*/"}, {"\"\"\"", "\"\"\""}, {"`", "`"}};
    if (bytes_start(text, "//") || bytes_start(text, "# "))
        return bytes_until(text, "\n").size;
    for (size_t i = 0; i < LENGTH(spanning); i++)
        if (bytes_start(text, spanning[i][0]))
            return text.size - bytes_after(bytes_after(text, spanning[i][0]), spanning[i][1]).size;
    if (*text.data != '"' && *text.data != '\'')
        return 0;
    for (size_t i = 1; i < text.size && text.data[i] != '\n'; i += text.data[i] == '\\' ? 2 : 1)
        if (text.data[i] == *text.data)
            return i + 1;
    return 0;
}

static struct bytes after_spaces(struct bytes text, size_t skipped) {
    while (skipped < text.size && (text.data[skipped] == ' ' || text.data[skipped] == '\t'))
        skipped++;
    return (struct bytes){text.data + skipped, text.size - skipped};
}

static void start_directive(struct reader *reader, struct bytes rest) {
    struct bytes word = after_spaces(rest, 1), name = after_spaces(word, name_size(word));
    size_t *count = &reader->condition_count;
    word.size = name_size(word);
    name.size = name_size(name);
    reader->in_directive = true;
    reader->in_macro = bytes_equal(word, bytes_of("define")) && name.size;
    if (reader->in_macro)
        *LIST_PUSH(reader->arena, reader->macros) = (struct definition){
            arena_copy(reader->arena, name), reader->line, reader->line, reader->line, true};
    else if (bytes_start(word, "if") && *count < MAX_CONDITIONS)
        reader->conditions[(*count)++] = reader->open;
    else if (bytes_start(word, "el") && *count)
        reader->open = reader->conditions[*count - 1];
    else if (bytes_start(word, "endif") && *count)
        --*count;
}

static void add_token(struct reader *reader, struct bytes text, bool is_name) {
    static const char openers[] = "([{", closers[] = ")]}";
    if (is_name && (reader->in_macro || !reader->in_directive))
        *LIST_PUSH(reader->arena, reader->mentions) = (struct mention){text, reader->line};
    if (reader->in_directive)
        return;
    size_t index = reader->tokens.count;
    *LIST_PUSH(reader->arena, &reader->tokens) =
        (struct token){text, reader->line, reader->indent, 0, reader->open, is_name};
    struct token *open = &reader->tokens.items[reader->open];
    const char *closer = *text.data ? strchr(closers, *text.data) : NULL;
    if (*text.data && strchr(openers, *text.data)) {
        reader->open = index;
    } else if (closer && *open->text.data == openers[closer - closers]) {
        open->partner = index;
        reader->open = open->parent;
    }
}

/* Returns how many bytes it has read. */
static size_t read_next(struct reader *reader, struct bytes rest, bool starts_line) {
    size_t size = name_size(rest);
    if (size) {
        add_token(reader, (struct bytes){rest.data, size}, !isdigit((unsigned char)*rest.data));
        return size;
    }
    if (starts_line && *rest.data == '#') {
        start_directive(reader, rest);
        return 1;
    }
    if (bytes_start(rest, "\\\n") || bytes_start(rest, "\\\r\n"))
        return bytes_until(rest, "\n").size + 1;
    if ((size = skipped_size(rest))) {
        if (*rest.data != '/' && *rest.data != '#')
            add_token(reader, bytes_of("\""), false);
        return size;
    }
    if (!isspace((unsigned char)*rest.data))
        add_token(reader, (struct bytes){rest.data, 1}, false);
    return 1;
}

struct source_tokens source_tokens_read(struct arena *arena, struct bytes text,
                                        struct definitions *macros, struct mentions *mentions) {
    struct reader reader = {arena, text, .line = 1, .macros = macros, .mentions = mentions};
    const struct token empty = {bytes_of("")};
    *LIST_PUSH(arena, &reader.tokens) = empty;
    for (bool starts_line = true; reader.at < text.size;) {
        struct bytes rest = {text.data + reader.at, text.size - reader.at};
        if (starts_line) {
            reader.indent = rest.size - after_spaces(rest, 0).size;
            reader.at += reader.indent;
            if (!(rest = after_spaces(rest, 0)).size)
                break;
        }
        if (reader.in_macro)
            LIST_END(macros)[-1].last = reader.line;
        size_t size = read_next(&reader, rest, starts_line);
        for (size_t i = 0; i < size; i++)
            reader.line += rest.data[i] == '\n';
        reader.at += size;
        if ((starts_line = *rest.data == '\n'))
            reader.in_directive = reader.in_macro = false;
    }
    for (size_t i = 0; i < SPARE_TOKENS; i++)
        *LIST_PUSH(arena, &reader.tokens) = empty;
    reader.tokens.count -= SPARE_TOKENS;
    return reader.tokens;
}
