#include "kinds/java/harnesses.h"

#include "base/files.h"
#include "base/text.h"
#include "config/sources.h"
#include "config/tokens.h"

#include <ctype.h>

enum { MAX_NESTING = 16 };

bool java_is_source(const char *path) {
    return text_ends(path, ".java") || text_ends(path, ".kt");
}

static struct bytes peek(struct bytes rest) {
    return token_next(&rest);
}

static const char *unquoted(struct arena *arena, struct bytes token) {
    bool quoted = token.size > 2 && (*token.data == '`' || *token.data == '"');
    return arena_copy(arena, quoted ? (struct bytes){token.data + 1, token.size - 2} : token);
}

const char *java_package_folder(struct arena *arena, struct bytes text) {
    struct bytes rest = bytes_without_bom(text), token;
    while ((token = token_next(&rest)).size && !token_is(token, "package"))
        if (token_is(token, "import") || token_is(token, "{"))
            return "";
    if (!token.size)
        return "";
    /* Kotlin quotes the parts that are keywords, and ends the name with the line. */
    struct strings parts = bytes_split(arena, bytes_until(bytes_trim(rest), "; \t\r\n/"), ".`");
    return arena_printf(arena, "%s/", strings_join(arena, parts, "/"));
}

struct scanner {
    struct arena *arena;
    struct bytes rest;
    const char *package, *file_class;
    const char *scopes[MAX_NESTING]; /* for each open brace, the class that it starts, or NULL */
    size_t depth, parentheses;
    const char *declared;       /* the class whose brace comes next */
    bool annotated, disabled;   /* of the declaration that is being read */
    size_t disabled_from_depth; /* 0 outside a disabled class */
    struct java_harnesses found;
};

static void add_harness(struct scanner *scanner, struct bytes method) {
    struct arena *arena = scanner->arena;
    struct strings classes = {0};
    for (size_t i = 0; i < scanner->depth && i < MAX_NESTING; i++)
        if (scanner->scopes[i])
            strings_add(arena, &classes, scanner->scopes[i]);
    if (!classes.count)
        strings_add(arena, &classes, scanner->file_class);
    *LIST_PUSH(arena, &scanner->found) = (struct java_harness){
        arena_printf(arena, "%s%s", scanner->package, strings_join(arena, classes, "$")),
        classes.items[classes.count - 1], unquoted(arena, method), scanner->annotated,
        scanner->disabled || scanner->disabled_from_depth};
    scanner->annotated = scanner->disabled = false;
}

static bool is_annotation(struct bytes name, const char *simple_name) {
    struct bytes last = bytes_after_last(name, ".");
    return token_is(last.data ? last : name, simple_name);
}

static void read_annotation(struct scanner *scanner) {
    struct bytes name = token_next(&scanner->rest), ahead = scanner->rest;
    scanner->annotated |= is_annotation(name, "FuzzTest");
    scanner->disabled |= is_annotation(name, "Disabled");
    if (token_is(name, "file") && token_is(token_next(&ahead), ":") &&
        is_annotation(token_next(&ahead), "JvmName") && token_is(token_next(&ahead), "("))
        scanner->file_class = unquoted(scanner->arena, token_next(&ahead));
}

static void open_scope(struct scanner *scanner) {
    if (scanner->depth < MAX_NESTING)
        scanner->scopes[scanner->depth] = scanner->declared;
    scanner->depth++;
    if (scanner->declared && scanner->disabled && !scanner->disabled_from_depth)
        scanner->disabled_from_depth = scanner->depth;
    scanner->declared = NULL;
    scanner->annotated = scanner->disabled = false;
}

static void close_scope(struct scanner *scanner) {
    if (scanner->depth == scanner->disabled_from_depth)
        scanner->disabled_from_depth = 0;
    scanner->depth -= scanner->depth > 0;
}

/* A companion's static functions belong to the class around it. */
static bool declares_class(struct bytes before, struct bytes token) {
    return (token_is(token, "class") && !token_is(before, ":")) || token_is(token, "interface") ||
           token_is(token, "enum") || token_is(token, "record") ||
           (token_is(token, "object") && !token_is(before, "companion"));
}

static void read_token(struct scanner *scanner, struct bytes before, struct bytes token) {
    struct bytes next = peek(scanner->rest);
    if (token_is(token, "(") || token_is(token, ")")) {
        scanner->parentheses += token_is(token, "(") ? 1 : -(size_t)(scanner->parentheses > 0);
    } else if (scanner->parentheses) {
        return;
    } else if (token_is(token, "@")) {
        read_annotation(scanner);
    } else if (token_is(token, "{")) {
        open_scope(scanner);
    } else if (token_is(token, "}")) {
        close_scope(scanner);
    } else if (token_is(token, ";") || token_is(token, "fun") || token_is(token, "companion")) {
        scanner->declared = NULL; /* a class of Kotlin may have no body */
    } else if (declares_class(before, token) && token_is_name(next)) {
        scanner->declared = unquoted(scanner->arena, next);
    } else if (token_is_name(token) && token_is(next, "(") &&
               (scanner->annotated || (token_is(token, JAVA_ENTRY_POINT) &&
                                       (token_is(before, "void") || token_is(before, "fun"))))) {
        add_harness(scanner, token);
    }
}

struct java_harnesses java_harnesses_in(struct arena *arena, const char *path, struct bytes text) {
    struct strings parts = bytes_split(arena, bytes_of(java_package_folder(arena, text)), "/");
    char *file_class =
        arena_printf(arena, "%s%s", path_stem(arena, path), text_ends(path, ".kt") ? "Kt" : "");
    *file_class = (char)toupper((unsigned char)*file_class);
    struct scanner scanner = {
        arena, bytes_without_bom(text),
        arena_printf(arena, "%s%s", strings_join(arena, parts, "."), parts.count ? "." : ""),
        file_class};
    for (struct bytes before = {0}, token; (token = token_next(&scanner.rest)).size; before = token)
        read_token(&scanner, before, token);
    return scanner.found;
}

const char *java_find_source(struct arena *arena, const char *root, struct strings files,
                             const char *name) {
    const char *file = path_name(name), *best = NULL,
               *package = arena_copy(arena, (struct bytes){name, (size_t)(file - name)});
    FOR_EACH(path, files) {
        if (strcmp(path_name(*path), file) != 0)
            continue;
        SCOPED(arena) scratch = {0};
        struct bytes text =
            file_contents(&scratch, path_join(&scratch, root, *path), SOURCE_MAX_BYTES);
        /* A build may have left a copy of the source among its outputs. */
        if (strcmp(java_package_folder(&scratch, text), package) == 0 &&
            (!best || (!strstr(best, "src/") && strstr(*path, "src/"))))
            best = *path;
    }
    return best ? path_relative(root, best) : NULL;
}
