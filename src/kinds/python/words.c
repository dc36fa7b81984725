#include "kinds/python/words.h"

#include "base/text.h"

#include <ctype.h>

static bool is(struct bytes word, const char *text) {
    return bytes_equal(word, bytes_of(text));
}

static size_t name_size(const char *at, const char *end) {
    size_t size = 0;
    while (at + size < end &&
           (isalnum((unsigned char)at[size]) || at[size] == '_' || at[size] & 0x80))
        size++;
    return size;
}

static const char *past_string(const char *at, const char *end) {
    size_t quotes = end - at >= 3 && at[1] == *at && at[2] == *at ? 3 : 1;
    const char *start = at;
    for (at += quotes; end - at >= (ptrdiff_t)quotes; at += *at == '\\' && at + 1 < end ? 2 : 1)
        if (memcmp(at, start, quotes) == 0 || (quotes == 1 && *at == '\n'))
            return at + quotes;
    return end;
}

struct statement {
    struct bytes owner, previous;
    bool starts, imports, is_outermost, is_decorated;
    size_t brackets;
};

static void add_name(struct arena *arena, struct python_words *words, struct statement *statement,
                     struct bytes name) {
    bool is_function = is(statement->previous, "def");
    if (statement->starts && statement->is_outermost)
        statement->owner = (struct bytes){0};
    if (statement->starts || is(name, "import"))
        statement->imports = is(name, "import") || is(name, "from");
    *LIST_PUSH(arena, words) =
        (struct python_word){name, statement->owner,
                             is_function || is(statement->previous, "class"), statement->imports};
    /* A decorator may call the function. */
    if (is_function && statement->is_outermost) {
        statement->owner = statement->is_decorated ? (struct bytes){0} : name;
        statement->is_decorated = false;
    }
    statement->previous = name;
    statement->starts = false;
}

struct python_words python_words_read(struct arena *arena, struct bytes source) {
    struct python_words words = {0};
    struct statement statement = {.starts = true, .is_outermost = true};
    source = bytes_without_bom(source);
    for (const char *at = source.data, *end = at + source.size, *next; at < end; at = next) {
        size_t size = name_size(at, end);
        next = at + (size ? size : 1);
        if (size) {
            add_name(arena, &words, &statement, (struct bytes){at, size});
        } else if (*at == '"' || *at == '\'') {
            next = past_string(at, end);
            size = name_size(at + 1, end);
            if (size && at + size + 2 == next)
                add_name(arena, &words, &statement, (struct bytes){at + 1, size});
        } else if (*at == '#') {
            next = at + bytes_until((struct bytes){at, (size_t)(end - at)}, "\n").size;
        } else if (*at == '\\') {
            next += (next < end && *next == '\r') + (next + 1 < end);
        } else if ((*at == '\n' || *at == ';') && !statement.brackets) {
            statement.starts = true;
            statement.is_outermost = *at == '\n' && next < end && *next != ' ' && *next != '\t';
        } else {
            statement.is_decorated |= *at == '@' && statement.starts && statement.is_outermost;
            statement.brackets += *at == '(' || *at == '[' || *at == '{';
            statement.brackets -= statement.brackets && (*at == ')' || *at == ']' || *at == '}');
        }
    }
    return words;
}

bool python_words_use(struct python_words words, struct bytes name) {
    FOR_EACH(word, words)
        if (!word->is_defined && bytes_equal(word->text, name))
            return true;
    return false;
}

/* The name under which the file calls Atheris's Fuzz. */
static struct bytes name_of_fuzz(struct python_words words) {
    for (size_t i = 0; i + 2 < words.count; i++)
        if (words.items[i].is_imported && is(words.items[i].text, "Fuzz") &&
            is(words.items[i + 1].text, "as"))
            return words.items[i + 2].text;
    return bytes_of("Fuzz");
}

enum atheris_use python_atheris_use(struct python_words words, struct bytes *function) {
    struct bytes fuzz = name_of_fuzz(words);
    enum atheris_use use = ATHERIS_UNUSED;
    if (!python_words_use(words, bytes_of("atheris")) &&
        !python_words_use(words, bytes_of("atheris_no_libfuzzer")))
        return use;
    FOR_EACH(word, words) {
        if (word->is_defined || word->is_imported || !bytes_equal(word->text, fuzz))
            continue;
        if (!word->owner.data || python_words_use(words, word->owner))
            return ATHERIS_STARTED;
        use = ATHERIS_OFFERED;
        *function = word->owner;
    }
    return use;
}
