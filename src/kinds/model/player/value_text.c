#include "kinds/model/player/value_text.h"

#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>

enum { HIGH_HALF = 0xd800, LOW_HALF = 0xdc00, HALF_BITS = 10, ASTRAL = 0x10000 };
static const char escape_letters[] = "\"\\bfnrt/", escaped[] = "\"\\\b\f\n\r\t/";

struct reader {
    struct arena *arena;
    const char *at, *end, *why;
};

static bool fail(struct reader *reader, const char *why) {
    reader->why = why;
    return false;
}

static bool take(struct reader *reader, char wanted) {
    bool there = reader->at < reader->end && *reader->at == wanted;
    reader->at += there;
    return there;
}

static void skip_space(struct reader *reader) {
    while (take(reader, ' ') || take(reader, '\t') || take(reader, '\r') || take(reader, '\n'))
        ;
}

static bool take_digits(struct reader *reader) {
    const char *start = reader->at;
    while (reader->at < reader->end && isdigit((unsigned char)*reader->at))
        reader->at++;
    return reader->at > start;
}

static bool take_number(struct reader *reader) {
    take(reader, '-');
    if ((!take(reader, '0') && !take_digits(reader)) || (take(reader, '.') && !take_digits(reader)))
        return false;
    if (!take(reader, 'e') && !take(reader, 'E'))
        return true;
    if (!take(reader, '+'))
        take(reader, '-');
    return take_digits(reader);
}

/* The value of \uXXXX at `at`, or -1. */
static long code_unit(const char *at, const char *end) {
    char digits[5] = {0};
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u')
        return -1;
    memcpy(digits, at + 2, 4);
    return strspn(digits, "0123456789abcdefABCDEF") == 4 ? strtol(digits, NULL, 16) : -1;
}

static char *put_character(char *out, long point) {
    int more = (point >= 0x80) + (point >= 0x800) + (point >= ASTRAL);
    *out++ = (char)(more ? 0xff00 >> (more + 1) | point >> 6 * more : point);
    while (more--)
        *out++ = (char)(0x80 | (point >> 6 * more & 0x3f));
    return out;
}

static bool unescape(struct reader *reader, struct bytes *text) {
    char *start = arena_take(reader->arena, text->size), *out = start;
    for (const char *at = text->data, *end = at + text->size; at < end;) {
        long point = code_unit(at, end), low = point >= 0 ? code_unit(at + 6, end) : -1;
        const char *letter = *at == '\\' && at[1] ? strchr(escape_letters, at[1]) : NULL;
        if (*at != '\\') {
            *out++ = *at++;
        } else if (letter) {
            *out++ = escaped[letter - escape_letters];
            at += 2;
        } else if (point < 0) {
            return fail(reader, "a string has an unknown escape");
        } else if (point >> HALF_BITS == HIGH_HALF >> HALF_BITS &&
                   low >> HALF_BITS == LOW_HALF >> HALF_BITS) {
            out = put_character(out, ASTRAL + ((point - HIGH_HALF) << HALF_BITS) + low - LOW_HALF);
            at += 12;
        } else {
            out = put_character(out, point);
            at += 6;
        }
    }
    *text = (struct bytes){start, (size_t)(out - start)};
    return true;
}

/* From behind its opening quote. */
static bool read_string(struct reader *reader, struct bytes *text) {
    const char *at = reader->at;
    bool escapes = false;
    for (size_t size; at < reader->end && *at != '"'; at += size) {
        unsigned char byte = (unsigned char)*at;
        escapes |= byte == '\\';
        size = byte == '\\' && at + 1 < reader->end ? 2
               : byte < 0x80                        ? 1
                             : utf8_size((struct bytes){at, (size_t)(reader->end - at)});
        if (byte < ' ' || !size)
            return fail(reader, "a string has a control character, or is not UTF-8");
    }
    if (at == reader->end)
        return fail(reader, "a string has no end");
    *text = (struct bytes){reader->at, (size_t)(at - reader->at)};
    reader->at = at + 1;
    return !escapes || unescape(reader, text);
}

static const struct value *read_value(struct reader *reader, size_t depth);

static bool read_items(struct reader *reader, struct value *container, size_t depth) {
    char closer = container->type == VALUE_LIST ? ']' : '}';
    skip_space(reader);
    if (take(reader, closer))
        return true;
    do {
        struct field field = {{"", 0}};
        skip_space(reader);
        if (container->type == VALUE_OBJECT) {
            if (!(take(reader, '"') ? read_string(reader, &field.key)
                                    : fail(reader, "a key is missing")))
                return false;
            skip_space(reader);
            if (!take(reader, ':'))
                return fail(reader, "a colon is missing");
        }
        if (!(field.value = read_value(reader, depth + 1)))
            return false;
        /* Of a repeated key the last counts, as in most languages. */
        size_t place = value_index(container, field.key);
        *(place == SIZE_MAX ? LIST_PUSH(reader->arena, container) : &container->items[place]) =
            field;
        skip_space(reader);
    } while (take(reader, ','));
    return take(reader, closer) || fail(reader, "a comma or a closing bracket is missing");
}

static const struct value *read_value(struct reader *reader, size_t depth) {
    static const struct value *const words[] = {&value_null, &value_true, &value_false};
    struct bytes text;
    skip_space(reader);
    const char *start = reader->at;
    if (take(reader, '"'))
        return read_string(reader, &text) ? value_scalar(reader->arena, VALUE_STRING, text) : NULL;
    if (take(reader, '[') || take(reader, '{')) {
        struct value *container =
            value_new(reader->arena, *start == '[' ? VALUE_LIST : VALUE_OBJECT);
        return (depth < VALUE_MAX_DEPTH ? read_items(reader, container, depth)
                                        : fail(reader, "it is nested too deeply"))
                   ? container
                   : NULL;
    }
    if (take_number(reader))
        return value_scalar(reader->arena, VALUE_NUMBER,
                            (struct bytes){start, (size_t)(reader->at - start)});
    for (size_t i = 0; i < LENGTH(words); i++)
        if (bytes_start((struct bytes){start, (size_t)(reader->end - start)},
                        words[i]->text.data)) {
            reader->at = start + words[i]->text.size;
            return words[i];
        }
    fail(reader, "a value is missing");
    return NULL;
}

const struct value *value_parse(struct arena *arena, struct bytes text, const char **why) {
    struct reader reader = {arena, text.data, text.data + text.size, "more follows the value"};
    const struct value *value = read_value(&reader, 0);
    skip_space(&reader);
    if (value && reader.at == reader.end)
        return value;
    *why = arena_printf(arena, "%s at byte %zu", reader.why, (size_t)(reader.at - text.data) + 1);
    return NULL;
}

/* A byte that is no part of a character stands for itself. */
static long next_character(struct bytes *text) {
    const unsigned char *at = (const unsigned char *)text->data;
    bool half = text->size >= 3 && at[0] == 0xed && at[1] >> 6 == 2 && at[2] >> 6 == 2;
    size_t size = half ? 3 : at[0] < 0x80 ? 1 : utf8_size(*text);
    long point = size > 1 ? at[0] & 0x7f >> size : at[0];
    for (size_t i = 1; i < size; i++)
        point = point << 6 | (at[i] & 0x3f);
    size += !size;
    *text = (struct bytes){text->data + size, text->size - size};
    return point;
}

static void write_string(struct buffer *out, struct bytes text) {
    buffer_add_text(out, "\"");
    while (text.size) {
        long point = next_character(&text);
        const char *special =
            point && point < 0x80 && point != '/' ? strchr(escaped, (int)point) : NULL;
        if (special)
            buffer_printf(out, "\\%c", escape_letters[special - escaped]);
        else if (point >= ' ' && point <= '~')
            buffer_add(out, (struct bytes){text.data - 1, 1});
        else if (point < ASTRAL)
            buffer_printf(out, "\\u%04lx", point);
        else
            buffer_printf(out, "\\u%04lx\\u%04lx", HIGH_HALF + ((point - ASTRAL) >> HALF_BITS),
                          LOW_HALF + (point & 0x3ff));
    }
    buffer_add_text(out, "\"");
}

void value_write(struct buffer *out, const struct value *value) {
    if (value->type == VALUE_STRING) {
        write_string(out, value->text);
    } else if (!value_is_container(value)) {
        buffer_add(out, value->text);
    } else {
        buffer_add_text(out, value->type == VALUE_LIST ? "[" : "{");
        for (size_t i = 0; i < value->count; i++) {
            buffer_add_text(out, i ? "," : "");
            if (value->type == VALUE_OBJECT) {
                write_string(out, value->items[i].key);
                buffer_add_text(out, ":");
            }
            value_write(out, value->items[i].value);
        }
        buffer_add_text(out, value->type == VALUE_LIST ? "]" : "}");
    }
}

const char *value_print(struct arena *arena, const struct value *value, size_t most) {
    struct buffer text = {0};
    if (!value)
        return "absent";
    value_write(&text, value);
    if (text.size > most) {
        buffer_truncate(&text, most);
        buffer_add_text(&text, "...");
    }
    return arena_keep(arena, &text).data;
}
