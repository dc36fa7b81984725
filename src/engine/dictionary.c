#include "engine/dictionary.h"

#include <ctype.h>
#include <stdlib.h>

/* The closing quote: the last one on the line, unless a comment follows an earlier one. */
static const uint8_t *find_end(const uint8_t *body, size_t size) {
    if (size && body[size - 1] == '"' && !memmem(body, size, "\" #", 3))
        return body + size - 1;
    for (size_t i = 0; i < size; i += 1 + (body[i] == '\\')) {
        size_t next = i + 1;
        while (body[i] == '"' && next < size && isspace(body[next]))
            next++;
        if (body[i] == '"' && (next == size || body[next] == '#'))
            return body + i;
    }
    return NULL;
}

bool dictionary_read_token(struct span line, uint8_t *out, size_t *size,
                           const uint8_t **bad_escape) {
    const uint8_t *at = memchr(line.data, '"', line.size);
    const uint8_t *end = at ? find_end(at + 1, (size_t)(line.data + line.size - at - 1)) : NULL;
    *bad_escape = NULL;
    for (*size = 0; end && ++at < end;) {
        if (*at != '\\') {
            out[(*size)++] = *at;
        } else if (end - at > 1 && (at[1] == '\\' || at[1] == '"')) {
            out[(*size)++] = *++at;
        } else if (end - at > 3 && at[1] == 'x' && isxdigit(at[2]) && isxdigit(at[3])) {
            out[(*size)++] = (uint8_t)strtol((char[]){(char)at[2], (char)at[3], '\0'}, NULL, 16);
            at += 3;
        } else {
            *bad_escape = at;
            return false;
        }
    }
    return end != NULL;
}
