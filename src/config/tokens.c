#include "config/tokens.h"

#include "base/text.h"

#include <ctype.h>

static struct bytes take(struct bytes *rest, size_t size) {
    struct bytes taken = {rest->data, size < rest->size ? size : rest->size};
    *rest = (struct bytes){rest->data + taken.size, rest->size - taken.size};
    return taken;
}

/* Up to the end of `end`, which is looked for from `start` on. */
static struct bytes take_through(struct bytes *rest, size_t start, const char *end, bool escapes) {
    size_t at = start;
    while (at < rest->size && !bytes_start((struct bytes){rest->data + at, rest->size - at}, end))
        at += escapes && rest->data[at] == '\\' ? 2 : 1;
    return take(rest, at + strlen(end));
}

static bool is_name_byte(char byte) {
    return isalnum((unsigned char)byte) || byte == '_' || byte == '$' || byte & 0x80;
}

struct bytes token_next(struct bytes *rest) {
    while (rest->size) {
        size_t size = 0;
        if (bytes_start(*rest, "//"))
            take_through(rest, 2, "\n", false);
        else if (bytes_start(*rest, "/*"))
            take_through(rest, 2, "*/", false);
        else if (isspace((unsigned char)*rest->data))
            take(rest, 1);
        else if (bytes_start(*rest, "\"\"\""))
            return take_through(rest, 3, "\"\"\"", false);
        else if (*rest->data == '"' || *rest->data == '\'' || *rest->data == '`')
            return take_through(rest, 1, (char[]){*rest->data, '\0'}, true);
        else {
            while (size < rest->size && (is_name_byte(rest->data[size]) || rest->data[size] == '.'))
                size++;
            return take(rest, size ? size : 1);
        }
    }
    return *rest;
}

bool token_is_name(struct bytes token) {
    return token.size && (is_name_byte(*token.data) || *token.data == '`');
}
