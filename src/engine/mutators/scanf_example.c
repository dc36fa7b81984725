#include "engine/mutators/scanf_example.h"

enum { WORD_BYTES = 2 };

struct writer {
    struct scanf_example example;
    struct span format;
    size_t at;
};

static uint8_t peek(const struct writer *writer) {
    return writer->at < writer->format.size ? writer->format.data[writer->at] : 0;
}

static bool next_is(const struct writer *writer, const char *bytes) {
    return peek(writer) && strchr(bytes, peek(writer));
}

static bool skip(struct writer *writer, const char *bytes) {
    bool found = next_is(writer, bytes);
    writer->at += found;
    return found;
}

static void put(struct writer *writer, uint8_t byte) {
    if (writer->example.size < EXAMPLE_MAX_BYTES)
        writer->example.text[writer->example.size++] = byte;
}

/* Fields differ from each other and from usual words, so that an operand shows which one it is. */
static void put_field(struct writer *writer, size_t count, bool of_letters) {
    for (size_t i = 0; i < count; i++)
        put(writer, of_letters ? (uint8_t)"qzxjkvw"[writer->example.size % 7]
                               : (uint8_t)('1' + writer->example.size % 7));
}

/* For what follows `%[`. */
static bool put_member(struct writer *writer) {
    bool negated = skip(writer, "^");
    size_t first = writer->at;
    skip(writer, "]");
    while (peek(writer) && peek(writer) != ']')
        writer->at++;
    if (!skip(writer, "]"))
        return false;
    if (negated)
        put_field(writer, WORD_BYTES, true);
    else
        put(writer, writer->format.data[first]);
    return true;
}

/* For what follows `%`. A field ends at its width, or else at a byte that cannot be part of it. */
static bool put_conversion(struct writer *writer) {
    bool assigns = !skip(writer, "*");
    size_t width = 0;
    for (; is_digit(peek(writer)); writer->at++)
        width = smaller(10 * width + (size_t)(peek(writer) - '0'), EXAMPLE_MAX_BYTES);
    while (skip(writer, "hlLzjtm"))
        ;
    if (skip(writer, "n"))
        return true;
    writer->example.assigned += assigns;
    if (skip(writer, "["))
        return put_member(writer);
    if (skip(writer, "c")) {
        put_field(writer, larger(width, 1), true);
    } else if (skip(writer, "s")) {
        bool ends_by_itself = !width || !peek(writer) || next_is(writer, " \t\n");
        put_field(writer, ends_by_itself ? smaller(width - 1, WORD_BYTES - 1) + 1 : width, true);
    } else if (skip(writer, "diuxXofgeE")) {
        put_field(writer, width && next_is(writer, "%") ? width : 1, false);
    } else {
        return false;
    }
    if (!width && next_is(writer, "%") && writer->format.data[writer->at - 1] != 'c')
        put(writer, ' ');
    return true;
}

struct scanf_example scanf_example_of(struct span format) {
    struct writer writer = {.format = format};
    while (peek(&writer))
        if (!skip(&writer, "%") || next_is(&writer, "%"))
            put(&writer, format.data[writer.at++]);
        else if (!put_conversion(&writer))
            return (struct scanf_example){0};
    return writer.example;
}
