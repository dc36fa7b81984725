#include "kinds/go/flat.h"

#include "base/text.h"
#include "kinds/go/input.h"

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* In a text, the mark is followed by FLAT_LITERAL where it would otherwise start one of these. */
enum { FLAT_MARK = 0xf8, FLAT_END = 0x1e, FLAT_LITERAL = 0x1d };
enum { NUMBER_MAX_BYTES = 64 };

enum form { FORM_TEXT, FORM_BOOL, FORM_SIGNED, FORM_UNSIGNED, FORM_REAL };

static const struct go_type {
    const char *name, *alias;
    enum form form;
    size_t size;
} types[] = {
    {"[]byte", "[]uint8", FORM_TEXT},
    {"string", "", FORM_TEXT},
    {"bool", "", FORM_BOOL, 1},
    {"int", "", FORM_SIGNED, 8},
    {"int8", "", FORM_SIGNED, 1},
    {"int16", "", FORM_SIGNED, 2},
    {"int32", "rune", FORM_SIGNED, 4},
    {"int64", "", FORM_SIGNED, 8},
    {"uint", "", FORM_UNSIGNED, 8},
    {"uint8", "byte", FORM_UNSIGNED, 1},
    {"uint16", "", FORM_UNSIGNED, 2},
    {"uint32", "", FORM_UNSIGNED, 4},
    {"uint64", "", FORM_UNSIGNED, 8},
    {"float32", "math.Float32frombits", FORM_REAL, 4},
    {"float64", "math.Float64frombits", FORM_REAL, 8},
};

static const struct go_type *type_named(struct bytes name) {
    for (size_t i = 0; name.size && i < LENGTH(types); i++)
        if (bytes_equal(name, bytes_of(types[i].name)) ||
            bytes_equal(name, bytes_of(types[i].alias)))
            return &types[i];
    return NULL;
}

struct go_arguments go_arguments_parse(struct arena *arena, struct bytes names) {
    struct go_arguments arguments = {0};
    struct strings words = bytes_split(arena, names, " ");
    FOR_EACH(word, words)
        if (!(*LIST_PUSH(arena, &arguments) = type_named(bytes_of(*word))))
            return (struct go_arguments){0};
    return arguments;
}

static uint64_t highest(const struct go_type *type) {
    return UINT64_MAX >> (64 - 8 * type->size + (type->form == FORM_SIGNED));
}

/* Leaves in `inside` what is between two of `quote`, unescaped. */
static bool read_quoted(struct bytes literal, char quote, struct buffer *inside) {
    if (literal.size < 2 || literal.data[0] != quote || literal.data[literal.size - 1] != quote)
        return false;
    go_unquote((struct bytes){literal.data + 1, literal.size - 2}, inside);
    return true;
}

/* An escape such as '\xff' gives one byte, and any other character its UTF-8. */
static bool read_character(struct bytes text, uint64_t *code) {
    if (text.size != 1 && (!text.size || utf8_size(text) != text.size))
        return false;
    *code = (unsigned char)text.data[0] & (text.size == 1 ? 0xffU : 0x7fU >> text.size);
    for (size_t i = 1; i < text.size; i++)
        *code = *code << 6 | (text.data[i] & 0x3f);
    return true;
}

static bool read_number(const struct go_type *type, bool by_alias, struct bytes literal,
                        uint64_t *bits) {
    SCOPED(buffer) character = {0};
    char text[NUMBER_MAX_BYTES] = "", *end;
    if (by_alias && read_quoted(literal, '\'', &character))
        return read_character(buffer_view(&character), bits) && *bits <= highest(type);
    if (!literal.size || literal.size >= sizeof text)
        return false;
    memcpy(text, literal.data, literal.size);
    if (type->form == FORM_BOOL)
        return (*bits = strcmp(text, "true") == 0) || strcmp(text, "false") == 0;
    errno = 0;
    if (type->form == FORM_REAL && !by_alias) {
        float single = strtof(text, &end);
        double real = strtod(text, &end);
        bool is_single = type->size == sizeof single;
        *bits = 0;
        memcpy(bits, is_single ? (const void *)&single : &real, type->size);
        /* The NaN of Go's package math has its lowest bit set, unlike C's. */
        *bits |= isnan(real) && !is_single;
        return end == text + literal.size;
    }
    bool negative = type->form == FORM_SIGNED && *text == '-';
    uint64_t magnitude = strtoull(text + negative, &end, 0);
    *bits = negative ? -magnitude : magnitude;
    return isdigit((unsigned char)text[negative]) && end == text + literal.size && !errno &&
           magnitude <= highest(type) + negative;
}

static void add_ended_text(struct buffer *flat, struct bytes text) {
    size_t start = 0;
    for (size_t at = 1; at < text.size; at++)
        if ((unsigned char)text.data[at - 1] == FLAT_MARK &&
            (text.data[at] == FLAT_END || text.data[at] == FLAT_LITERAL)) {
            buffer_add(flat, (struct bytes){text.data + start, at - start});
            buffer_printf(flat, "%c", FLAT_LITERAL);
            start = at;
        }
    buffer_add(flat, (struct bytes){text.data + start, text.size - start});
    buffer_printf(flat, "%c%c", FLAT_MARK, FLAT_END);
}

static bool is_last_text(struct go_arguments arguments, size_t index) {
    while (++index < arguments.count)
        if (arguments.items[index]->form == FORM_TEXT)
            return false;
    return true;
}

bool go_flat_from_file(struct go_arguments arguments, struct bytes file, struct buffer *flat) {
    SCOPED(buffer) encoded = {0}, texts = {0}, text = {0};
    size_t count = 0;
    go_input_from(file, &encoded);
    buffer_truncate(flat, 0);
    struct bytes rest = bytes_after(buffer_view(&encoded), "\n");
    for (struct bytes line; bytes_next_line(&rest, &line);) {
        if (!(line = bytes_trim(line)).size)
            continue;
        struct bytes name = bytes_until(line, "("), literal = bytes_after(line, "(");
        const struct go_type *type = type_named(name);
        uint64_t bits;
        if (count == arguments.count || type != arguments.items[count] || !literal.size ||
            literal.data[--literal.size] != ')')
            return false;
        if (type->form == FORM_TEXT
                ? !read_quoted(literal, '"', &text)
                : !read_number(type, !bytes_equal(name, bytes_of(type->name)), literal, &bits))
            return false;
        if (type->form != FORM_TEXT)
            buffer_add(flat, (struct bytes){(const char *)&bits, type->size});
        else if (is_last_text(arguments, count))
            buffer_add(&texts, buffer_view(&text));
        else
            add_ended_text(&texts, buffer_view(&text));
        count++;
    }
    buffer_add(flat, buffer_view(&texts));
    return count && count == arguments.count;
}

static struct bytes take_bytes(struct bytes *rest, size_t most) {
    struct bytes taken = {rest->data, most < rest->size ? most : rest->size};
    *rest = (struct bytes){rest->data + taken.size, rest->size - taken.size};
    return taken;
}

/* With the fewest digits that give the same number. */
static void write_real(const struct go_type *type, uint64_t bits, struct buffer *file) {
    char text[NUMBER_MAX_BYTES];
    float single;
    double real;
    uint64_t read = ~bits;
    memcpy(&single, &bits, sizeof single);
    memcpy(&real, &bits, sizeof real);
    real = type->size == sizeof single ? single : real;
    if (isnan(real)) {
        buffer_printf(file, "%s(0x%" PRIx64 ")\n", type->alias, bits);
        return;
    }
    snprintf(text, sizeof text, "%cInf", real < 0 ? '-' : '+');
    for (int digits = FLT_DIG; !isinf(real) && read != bits && digits <= DBL_DECIMAL_DIG; digits++)
        read_number(type, false,
                    (struct bytes){text, (size_t)snprintf(text, sizeof text, "%.*g", digits, real)},
                    &read);
    buffer_printf(file, "%s(%s)\n", type->name, text);
}

static void write_number(const struct go_type *type, struct bytes bytes, struct buffer *file) {
    uint64_t bits = 0;
    memcpy(&bits, bytes.data, bytes.size);
    if (type->form == FORM_REAL)
        write_real(type, bits, file);
    else if (type->form == FORM_BOOL)
        buffer_printf(file, "bool(%s)\n", bits & 1 ? "true" : "false");
    else if (*type->alias && bits >= ' ' && bits <= '~' && bits != '\'' && bits != '\\')
        buffer_printf(file, "%s('%c')\n", type->alias, (int)bits);
    else if (bits > highest(type))
        buffer_printf(file, "%s(-%" PRIu64 ")\n", type->name, 2 * (highest(type) + 1) - bits);
    else
        buffer_printf(file, "%s(%" PRIu64 ")\n", type->name, bits);
}

static void write_ended_text(struct bytes *rest, struct buffer *file) {
    while (rest->size) {
        struct bytes byte = take_bytes(rest, 1);
        int next = (unsigned char)*byte.data == FLAT_MARK && rest->size ? *rest->data : 0;
        take_bytes(rest, next == FLAT_END || next == FLAT_LITERAL);
        if (next == FLAT_END)
            return;
        go_quote(byte, file);
    }
}

void go_flat_to_file(struct go_arguments arguments, struct bytes flat, struct buffer *file) {
    struct bytes texts = flat;
    FOR_EACH(type, arguments)
        take_bytes(&texts, (*type)->size);
    buffer_set(file, bytes_of(GO_INPUT_HEADING "\n"));
    for (size_t i = 0; i < arguments.count; i++) {
        const struct go_type *type = arguments.items[i];
        if (type->form != FORM_TEXT) {
            write_number(type, take_bytes(&flat, type->size), file);
            continue;
        }
        buffer_printf(file, "%s(\"", type->name);
        if (is_last_text(arguments, i))
            go_quote(texts, file);
        else
            write_ended_text(&texts, file);
        buffer_add_text(file, "\")\n");
    }
}
