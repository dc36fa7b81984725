#include "kinds/javascript/exports.h"

#include "base/files.h"
#include "base/text.h"
#include "config/tokens.h"

const char *const javascript_endings[] = {".js",  ".cjs", ".mjs", ".jsx", ".ts",
                                          ".cts", ".mts", ".tsx", NULL};

bool javascript_is_source(const char *path) {
    const char *ending = strrchr(path_name(path), '.');
    return ending && text_index(ending, javascript_endings) >= 0 &&
           !text_matches(path, (const char *const[]){"*.d.ts", "*.d.[cm]ts", NULL});
}

static void add_name(struct arena *arena, struct strings *names, struct bytes token) {
    if (token.size > 2 && (*token.data == '"' || *token.data == '\''))
        token = (struct bytes){token.data + 1, token.size - 2};
    if (token.size && token_is_name(token))
        strings_add_once(arena, names, arena_copy(arena, token));
}

/* The members of `{ a, b as c, d: 1, async e() {} }`, from behind its brace. */
static void add_members(struct arena *arena, struct strings *names, struct bytes rest) {
    struct bytes name = {0};
    bool in_value = false;
    size_t depth = 1;
    for (struct bytes token; depth && (token = token_next(&rest)).size;) {
        bool opens = token.size == 1 && strchr("{([", *token.data),
             closes = token.size == 1 && strchr("})]", *token.data);
        if (depth == 1 && (closes || token_is(token, ","))) {
            add_name(arena, names, name);
            name = (struct bytes){0};
            in_value = false;
        } else if (!(in_value |= opens || token_is(token, ":"))) {
            name = token;
        }
        depth = depth + opens - closes;
    }
}

static void read_declaration(struct arena *arena, struct strings *names, struct bytes rest) {
    struct bytes token = token_next(&rest);
    if (token_is(token, "default") || token_is(token, "=")) {
        if (token_is(token_next(&rest), "{"))
            add_members(arena, names, rest);
        return;
    }
    if (token_is(token, "async"))
        token = token_next(&rest);
    if (token_is(token, "{"))
        add_members(arena, names, rest);
    else if (token_is(token, "function") || token_is(token, "const") || token_is(token, "let") ||
             token_is(token, "var"))
        add_name(arena, names, token_next(&rest));
}

static void read_statement(struct arena *arena, struct strings *names, struct bytes rest) {
    struct bytes first = token_next(&rest);
    if (token_is(first, "export")) {
        read_declaration(arena, names, rest);
        return;
    }
    if (bytes_start(first, "module."))
        first = bytes_after(first, ".");
    struct bytes second = token_next(&rest);
    if (bytes_start(first, "exports.") && token_is(second, "="))
        add_name(arena, names, bytes_after(first, "."));
    else if (token_is(first, "exports") && token_is(second, "["))
        add_name(arena, names, token_next(&rest));
    else if (token_is(first, "exports") && token_is(second, "=") &&
             token_is(token_next(&rest), "{"))
        add_members(arena, names, rest);
}

/* Line by line, because a regular expression can have any quotes in it. */
struct strings javascript_exports(struct arena *arena, struct bytes text) {
    struct strings names = {0};
    bool in_comment = false;
    text = bytes_without_bom(text);
    for (struct bytes rest = text, line; bytes_next_line(&rest, &line);) {
        line = bytes_trim(line);
        struct bytes code = in_comment || bytes_start(line, "/*") ? (struct bytes){0} : line;
        for (; code.size && !bytes_start(code, "//"); code = bytes_trim(bytes_after(code, ";")))
            if (bytes_start(code, "export") || bytes_start(code, "module.exports"))
                read_statement(
                    arena, &names,
                    (struct bytes){code.data, (size_t)(text.data + text.size - code.data)});
        in_comment = (in_comment || bytes_start(line, "/*")) && !bytes_contain(line, "*/");
    }
    return names;
}
