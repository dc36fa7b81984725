#include "kinds/go/input.h"

#include "base/text.h"

void go_quote(struct bytes bytes, struct buffer *out) {
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < bytes.size; i++) {
        unsigned char byte = (unsigned char)bytes.data[i];
        if (byte < ' ' || byte > '~')
            buffer_add(
                out, (struct bytes){(char[]){'\\', 'x', digits[byte >> 4], digits[byte & 15]}, 4});
        else if (byte == '"' || byte == '\\')
            buffer_add(out, (struct bytes){(char[]){'\\', (char)byte}, 2});
        else
            buffer_add(out, (struct bytes){bytes.data + i, 1});
    }
}

void go_value_write(const struct input_value *value, struct bytes bytes, struct buffer *out) {
    buffer_set(out, value->before);
    go_quote(bytes, out);
    buffer_add(out, value->after);
}

void go_input_from(struct bytes input, struct buffer *out) {
    static const char before[] = GO_INPUT_HEADING "\n[]byte(\"";
    if (bytes_start(bytes_without_bom(input), GO_INPUT_HEADING))
        buffer_set(out, bytes_without_bom(input));
    else
        go_value_write(&(struct input_value){bytes_of(before), bytes_of("\")\n")}, input, out);
}

static void add_character(struct buffer *out, uint32_t code) {
    size_t more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    buffer_add(out,
               (struct bytes){&(char){(char)((more ? 0xff80 >> more : 0) | code >> 6 * more)}, 1});
    while (more--)
        buffer_add(out, (struct bytes){&(char){(char)(0x80 | (code >> 6 * more & 0x3f))}, 1});
}

void go_unquote(struct bytes text, struct buffer *out) {
    static const char letters[] = "abfnrtv", meanings[] = "\a\b\f\n\r\t\v";
    buffer_truncate(out, 0);
    for (size_t at = 0; at < text.size; at++) {
        char byte = text.data[at];
        bool escaped = byte == '\\' && at + 1 < text.size;
        if (escaped)
            byte = text.data[++at];
        bool octal = escaped && byte >= '0' && byte <= '7';
        size_t digits = !escaped               ? 0
                        : byte == 'x' || octal ? 2
                        : byte == 'u'          ? 4
                        : byte == 'U'          ? 8
                                               : 0;
        if (digits && at + digits < text.size) {
            uint64_t code = bytes_number((struct bytes){text.data + at + !octal, digits + octal},
                                         octal ? 8 : 16);
            at += digits;
            if (digits > 2) {
                add_character(out, (uint32_t)code);
                continue;
            }
            byte = (char)code;
        } else if (escaped && byte && strchr(letters, byte)) {
            byte = meanings[strchr(letters, byte) - letters];
        }
        buffer_add(out, (struct bytes){&byte, 1});
    }
}

bool go_value_read(struct bytes input, size_t index, struct input_value *value,
                   struct buffer *bytes) {
    struct bytes rest = input, line;
    while (bytes_start(input, GO_INPUT_HEADING) && bytes_next_line(&rest, &line)) {
        line = bytes_trim(line);
        struct bytes text = bytes_after(line, "(\"");
        if ((!bytes_start(line, "[]byte(\"") && !bytes_start(line, "string(\"")) ||
            text.size < strlen("\")") || index--)
            continue;
        text.size -= strlen("\")");
        const char *end = text.data + text.size;
        *value = (struct input_value){{input.data, (size_t)(text.data - input.data)},
                                      {end, (size_t)(input.data + input.size - end)}};
        go_unquote(text, bytes);
        return true;
    }
    return false;
}

/* "fuzz: elapsed: 3s, execs: 51234 (17076/sec), new interesting: 2 (total: 5)" */
void go_read_progress(struct progress *progress, struct bytes line) {
    if (!bytes_start(line, "fuzz: elapsed: "))
        return;
    if (bytes_contain(line, "baseline coverage: "))
        progress->replayed = progress->executions =
            bytes_number(bytes_after(line, "coverage: "), 10);
    if (bytes_contain(line, "execs: ")) {
        progress->executions = bytes_number(bytes_after(line, "execs: "), 10);
        progress->behaviours = 1 + bytes_number(bytes_after(line, "interesting: "), 10);
    }
    progress->fuzzing |= bytes_contain(line, "execs: ") || bytes_contain(line, "now fuzzing");
}
