#include "kinds/go/tokens.h"

#include "base/text.h"

static size_t token_size(struct bytes rest) {
    char first = *rest.data;
    if (bytes_start(rest, "//"))
        return bytes_until(rest, "\n").size;
    if (bytes_start(rest, "/*"))
        return rest.size - bytes_after(bytes_after(rest, "/*"), "*/").size;
    if (first != '"' && first != '\'' && first != '`')
        return 1;
    size_t end = 1;
    while (end < rest.size && rest.data[end] != first)
        end += 1 + (first != '`' && rest.data[end] == '\\');
    return end < rest.size ? end + 1 : rest.size;
}

struct bytes go_token_take(struct bytes *rest) {
    struct bytes token = {rest->data, token_size(*rest)};
    *rest = (struct bytes){rest->data + token.size, rest->size - token.size};
    return token;
}

struct bytes go_code_of(struct arena *arena, struct bytes source) {
    struct buffer code = {0};
    size_t depth = 0;
    while (source.size) {
        struct bytes token = go_token_take(&source);
        if (token.size > 1)
            continue;
        if (*token.data == '(')
            depth++;
        if (*token.data == ')' && depth) {
            depth--;
            while (code.size && strchr(", \t\r", code.data[code.size - 1]))
                buffer_truncate(&code, code.size - 1);
        }
        buffer_add(&code, depth && *token.data == '\n' ? bytes_of(" ") : token);
    }
    return arena_keep(arena, &code);
}
