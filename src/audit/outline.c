#include "audit/outline.h"

#include "audit/source_tokens.h"

enum { MAX_HEAD_TOKENS = 120, ENUM_LINES_BEFORE = 30, ENUM_LINES_AFTER = 5, ENUM_HEAD_TOKENS = 5 };

struct scan {
    struct arena *arena;
    struct outline *outline;
    const struct token *tokens;
    size_t count;
};

/* `choices` has a space after each. */
static bool is_one_of(const struct token *token, const char *choices) {
    for (const char *end; (end = strchr(choices, ' ')); choices = end + 1)
        if (bytes_equal(token->text, (struct bytes){choices, (size_t)(end - choices)}))
            return true;
    return false;
}

/* The token after this one, or after the bracket that closes it. */
static size_t step(const struct scan *scan, size_t at) {
    return (scan->tokens[at].partner > at ? scan->tokens[at].partner : at) + 1;
}

static void define(const struct scan *scan, size_t name, uint64_t first, uint64_t last,
                   bool holds_code) {
    const struct token *token = &scan->tokens[name];
    *LIST_PUSH(scan->arena, &scan->outline->definitions) = (struct definition){
        arena_copy(scan->arena, token->text), token->line, first, last, holds_code};
}

/* The last token of the block that is indented under the name's line. */
static size_t indented_end(const struct scan *scan, size_t name, size_t colon) {
    size_t at = colon + 1;
    while (at < scan->count && scan->tokens[at].indent > scan->tokens[name].indent)
        at = step(scan, at);
    return at - 1;
}

/* The last token of the block whose head goes on at `at`; 0 if it has none. */
static size_t block_end(const struct scan *scan, size_t name, size_t at) {
    /* C's old style declares the parameters between the parenthesis and the brace. */
    bool old_style = scan->tokens[at].is_name, past_semicolon = false;
    for (size_t steps = 0; at < scan->count && steps < MAX_HEAD_TOKENS; steps++) {
        const struct token *token = &scan->tokens[at];
        if (is_one_of(token, "{ "))
            return !past_semicolon || is_one_of(token - 1, "; ") ? token->partner : 0;
        if (is_one_of(token, ": ") && token[1].line > token->line &&
            is_one_of(&scan->tokens[name - 1], "def class ") && !is_one_of(token + 1, "public "))
            return indented_end(scan, name, at);
        past_semicolon |= is_one_of(token, "; ");
        /* What came before was a macro, and this is the function. */
        bool names_another = token->is_name && is_one_of(token + 1, "( ") &&
                             !is_one_of(token - 1, ": , > ") &&
                             !is_one_of(token, "__attribute__ noexcept throw func ");
        if (is_one_of(token, "= } ) ") || names_another || (past_semicolon && !old_style))
            return 0;
        at = step(scan, at);
    }
    return 0;
}

/* Returns the last token of its body, or 0 if it is no function. */
static size_t read_function(const struct scan *scan, size_t name) {
    const struct token *token = &scan->tokens[name];
    if (is_one_of(token, "if for while switch catch func function __attribute__ ") ||
        is_one_of(&scan->tokens[token->parent], "( [ "))
        return 0;
    size_t end = block_end(scan, name, step(scan, name + 1));
    bool has_type_above = token[-1].line + 1 == token->line && !is_one_of(token - 1, "; { } ");
    if (end)
        define(scan, name, token->line - has_type_above, scan->tokens[end].line, true);
    return end;
}

static void read_type(const struct scan *scan, size_t name) {
    const struct token *token = &scan->tokens[name];
    bool is_alias = is_one_of(token - 1, "type ");
    size_t end =
        is_one_of(token + 1, is_alias ? "struct interface " : "{ : < ( final extends implements ")
            ? block_end(scan, name, name + 1)
            : 0;
    if (end || is_alias)
        define(scan, name, token->line, scan->tokens[end ? end : name].line, false);
}

static void read_typedef(const struct scan *scan, size_t start) {
    size_t end = start;
    while (end < scan->count && !is_one_of(&scan->tokens[end], "; } "))
        end = step(scan, end);
    for (size_t at = start + 1; at < end && end < scan->count; at = step(scan, at)) {
        const struct token *token = &scan->tokens[at];
        bool is_pointer = is_one_of(token, "( ") && is_one_of(token + 1, "* ") && token[2].is_name;
        if (is_pointer || (token->is_name && is_one_of(token + 1, "; , [ ")))
            define(scan, is_pointer ? at + 2 : at, scan->tokens[start].line, scan->tokens[end].line,
                   false);
    }
}

static bool read_enumerator(const struct scan *scan, size_t name) {
    const struct token *token = &scan->tokens[name], *brace = &scan->tokens[token->parent];
    bool in_enum = false;
    for (size_t back = 1;
         back <= ENUM_HEAD_TOKENS && back < token->parent && !is_one_of(brace - back, "; ) } = ");
         back++)
        in_enum |= is_one_of(brace - back, "enum ");
    if (!in_enum || !brace->partner || !is_one_of(brace, "{ ") || !is_one_of(token - 1, "{ , "))
        return false;
    uint64_t last = scan->tokens[brace->partner].line;
    define(scan, name,
           token->line > brace->line + ENUM_LINES_BEFORE ? token->line - ENUM_LINES_BEFORE
                                                         : brace->line,
           last < token->line + ENUM_LINES_AFTER ? last : token->line + ENUM_LINES_AFTER, false);
    return true;
}

/* Returns the last token of its value, or 0 if the name is given none. */
static size_t read_variable(const struct scan *scan, size_t name) {
    const struct token *tokens = scan->tokens;
    size_t at = name + 1;
    while (is_one_of(&tokens[at], "[ "))
        at = step(scan, at);
    bool is_typed = is_one_of(&tokens[name - 1], "const static ") && is_one_of(&tokens[at], ": ");
    if (!is_typed && (!is_one_of(&tokens[at], "= ") || is_one_of(&tokens[at + 1], "= ")))
        return 0;
    while (at < scan->count && !is_one_of(&tokens[at], "; } ) ") &&
           (tokens[at].line == tokens[at - 1].line || is_one_of(&tokens[at - 1], "= ")))
        at = step(scan, at);
    define(scan, name, tokens[name].line, tokens[at - 1].line, true);
    return at - 1;
}

struct outline outline_read(struct arena *arena, struct bytes text) {
    struct outline outline = {0};
    struct source_tokens tokens =
        source_tokens_read(arena, text, &outline.definitions, &outline.mentions);
    struct scan scan = {arena, &outline, tokens.items, tokens.count};
    size_t body_end = 0;
    for (size_t at = 1; at < tokens.count; at++) {
        const struct token *token = &tokens.items[at];
        size_t end = 0;
        if (!token->is_name)
            continue;
        if (is_one_of(token - 1, "fn func def function ")) {
            if ((end = block_end(&scan, at, at + 1)))
                define(&scan, at, token->line, tokens.items[end].line, true);
        } else if (at <= body_end) {
            continue;
        } else if (is_one_of(token - 1, "struct union enum class trait interface type ")) {
            read_type(&scan, at);
        } else if (is_one_of(token, "typedef ")) {
            read_typedef(&scan, at);
        } else if (!read_enumerator(&scan, at)) {
            end = is_one_of(token + 1, "( ") ? read_function(&scan, at) : read_variable(&scan, at);
        }
        body_end = max_count(body_end, end);
    }
    return outline;
}

const struct definition *outline_holder(const struct outline *outline, uint64_t line) {
    const struct definition *holder = NULL;
    FOR_EACH(one, outline->definitions)
        if (one->holds_code && one->first <= line && line <= one->last &&
            (!holder || one->first > holder->first))
            holder = one;
    return holder;
}
