#include "corpus/go_input.h"

#include "base/text.h"

static const char heading[] = "go test fuzz v1";

void go_value_write(const struct go_value *value, struct bytes bytes, struct buffer *out) {
    buffer_set(out, value->before);
    for (size_t i = 0; i < bytes.size; i++) {
        unsigned char byte = (unsigned char)bytes.data[i];
        if (byte < ' ' || byte > '~')
            buffer_printf(out, "\\x%02x", byte);
        else
            buffer_printf(out, "%s%c", byte == '"' || byte == '\\' ? "\\" : "", byte);
    }
    buffer_add(out, value->after);
}

void go_input_from(struct bytes input, struct buffer *out) {
    static const char before[] = "go test fuzz v1\n[]byte(\"";
    if (bytes_start(input, heading))
        buffer_set(out, input);
    else
        go_value_write(&(struct go_value){bytes_of(before), bytes_of("\")\n")}, input, out);
}

static void add_character(struct buffer *out, uint32_t code) {
    size_t more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    buffer_add(out,
               (struct bytes){&(char){(char)((more ? 0xff80 >> more : 0) | code >> 6 * more)}, 1});
    while (more--)
        buffer_add(out, (struct bytes){&(char){(char)(0x80 | (code >> 6 * more & 0x3f))}, 1});
}

static void unquote(struct bytes text, struct buffer *out) {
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

bool go_value_read(struct bytes input, size_t index, struct go_value *value, struct buffer *bytes) {
    struct bytes rest = input, line;
    while (bytes_start(input, heading) && bytes_next_line(&rest, &line)) {
        line = bytes_trim(line);
        struct bytes text = bytes_after(line, "(\"");
        if ((!bytes_start(line, "[]byte(\"") && !bytes_start(line, "string(\"")) ||
            text.size < strlen("\")") || index--)
            continue;
        text.size -= strlen("\")");
        const char *end = text.data + text.size;
        *value = (struct go_value){{input.data, (size_t)(text.data - input.data)},
                                   {end, (size_t)(input.data + input.size - end)}};
        unquote(text, bytes);
        return true;
    }
    return false;
}
