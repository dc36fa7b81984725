#include "kinds/rust/tokens.h"

#include "base/text.h"

#include <ctype.h>

bool rust_is_name_byte(char byte) {
    return isalnum((unsigned char)byte) || byte == '_' || byte & 0x80;
}

static const char *past_comment(const char *at) {
    if (at[1] == '/')
        return at + strcspn(at, "\n");
    for (size_t open = 0; *at;) {
        bool opens = text_starts(at, "/*"), closes = text_starts(at, "*/");
        at += opens || closes ? 2 : 1;
        open += opens;
        if (closes && --open == 0)
            break;
    }
    return at;
}

static const char *past_quoted(const char *at) {
    char quote = *at++;
    while (*at && *at != quote)
        at += *at == '\\' && at[1] ? 2 : 1;
    return at + (*at != '\0');
}

/* `at` is behind the r of r#"text"#. */
static const char *past_raw_string(const char *at) {
    size_t hashes = strspn(at, "#");
    for (at += hashes + 1; *at; at++)
        if (*at == '"' && strspn(at + 1, "#") >= hashes)
            return at + 1 + hashes;
    return at;
}

static const char *past_token(const char *start) {
    const char *at = start + (*start == '\'');
    while (rust_is_name_byte(*at))
        at++;
    struct bytes name = {start, (size_t)(at - start)};
    bool is_lifetime = *start == '\'' && name.size > 1 && *at != '\'';
    if (*start == '"' || (*start == '\'' && !is_lifetime))
        return past_quoted(start);
    if ((bytes_equal(name, bytes_of("r")) || bytes_equal(name, bytes_of("br")) ||
         bytes_equal(name, bytes_of("cr"))) &&
        at[strspn(at, "#")] == '"')
        return past_raw_string(at);
    return at + (at == start && *at);
}

struct bytes rust_token_take(const char **at) {
    const char *start = *at;
    while (isspace((unsigned char)*start) || text_starts(start, "//") || text_starts(start, "/*"))
        start = *start == '/' ? past_comment(start) : start + 1;
    *at = past_token(start);
    return (struct bytes){start, (size_t)(*at - start)};
}

struct strings rust_group_take(struct arena *arena, const char **at) {
    struct strings tokens = {0};
    struct bytes token;
    for (size_t open = 1; (token = rust_token_take(at)).size;) {
        open += strchr("([{", *token.data) != NULL;
        if (strchr(")]}", *token.data) && --open == 0)
            break;
        strings_add(arena, &tokens, arena_copy(arena, token));
    }
    return tokens;
}
