#include "kinds/rust/outline.h"

#include "base/files.h"
#include "base/map.h"
#include "base/text.h"
#include "kinds/rust/tokens.h"

enum { SOURCE_MAX_BYTES = 1 << 22, MAX_NESTING = 32 };

struct reader {
    struct arena *arena;
    struct outline *outline;
    struct map *entered; /* the files, which `#[path]` can put in a circle */
    const char *file;
    const char *at;      /* in the file's text, which ends in a NUL */
    const char *counted; /* up to here, the text has `line` lines */
    uint64_t line;
};

/* Where items are read: their names' start, and the folder of their modules' files. */
struct scope {
    const char *prefix, *folder;
    size_t depth;
    bool is_public;
    const struct rust_impl *impl; /* may be NULL */
};

/* What stands before an item's keyword. */
struct item {
    const char *start, *path;
    bool is_test, is_public, is_hidden, derives_default;
};

static struct bytes next_token(struct reader *reader) {
    return rust_token_take(&reader->at);
}

static struct strings read_group(struct reader *reader) {
    return rust_group_take(reader->arena, &reader->at);
}

static bool is(struct bytes token, const char *text) {
    return bytes_equal(token, bytes_of(text));
}

static uint64_t present_line(struct reader *reader) {
    for (; reader->counted < reader->at; reader->counted++)
        reader->line += *reader->counted == '\n';
    return reader->line;
}

/* Reads up to a body's brace or a semicolon, and returns whether there is a body. */
static bool read_head(struct reader *reader, struct strings *tokens) {
    struct bytes token;
    for (size_t open = 0; (token = next_token(reader)).size;) {
        if (!open && (is(token, "{") || is(token, ";")))
            break;
        open += strchr("([{", *token.data) != NULL;
        open -= open && strchr(")]}", *token.data);
        strings_add(reader->arena, tokens, arena_copy(reader->arena, token));
    }
    return is(token, "{");
}

static void read_function(struct reader *reader, struct scope scope, struct item item) {
    struct arena *arena = reader->arena;
    struct bytes name = next_token(reader);
    if (!name.size || !rust_is_name_byte(*name.data)) {
        reader->at = name.data; /* the type of a pointer */
        return;
    }
    struct rust_function function = {
        .name = arena_copy(arena, name),
        .module = scope.prefix,
        .file = reader->file,
        .line = present_line(reader),
        .impl = scope.impl,
        .is_test = item.is_test,
        .is_callable = (item.is_public || (scope.impl && scope.impl->trait)) && !item.is_hidden,
        .documentation = {item.start, (size_t)(name.data - item.start)}};
    if (!read_head(reader, &function.signature))
        return;
    function.path =
        arena_printf(arena, "%s%s%s%s", scope.prefix, scope.impl ? scope.impl->type : "",
                     scope.impl ? "::" : "", function.name);
    function.words = read_group(reader);
    function.last_line = present_line(reader);
    for (size_t i = 0; i + 1 < function.words.count; i++)
        function.checks |= strcmp(function.words.items[i], "check") == 0 &&
                           strcmp(function.words.items[i + 1], "!") == 0;
    *LIST_PUSH(arena, reader->outline) = function;
}

static void read_items(struct reader *reader, struct scope scope);
static void read_file(struct reader reader, struct scope scope);

static void read_module(struct reader *reader, struct scope outer, struct item item) {
    struct arena *arena = reader->arena;
    const char *name = arena_copy(arena, next_token(reader));
    struct scope inner = {arena_printf(arena, "%s%s::", outer.prefix, name),
                          path_join(arena, outer.folder, name), outer.depth + 1,
                          outer.is_public && item.is_public && !item.is_hidden};
    struct reader other = *reader;
    if (inner.depth > MAX_NESTING)
        return;
    if (inner.is_public)
        strings_add(arena, &reader->outline->public_modules, inner.prefix);
    if (is(next_token(reader), "{")) {
        read_items(reader, inner);
        return;
    }
    other.file = arena_printf(arena, "%s.rs", inner.folder);
    if (item.path) {
        other.file =
            path_absolute(arena, path_join(arena, path_folder(arena, reader->file), item.path));
        inner.folder = path_folder(arena, other.file);
    } else if (!path_exists(other.file)) {
        other.file = path_join(arena, inner.folder, "mod.rs");
    }
    read_file(other, inner);
}

/* The trait and the type are the last names outside angle brackets, on each side of `for`. */
static void read_impl(struct reader *reader, struct scope scope) {
    struct rust_impl *impl = arena_take(reader->arena, sizeof *impl);
    if (!read_head(reader, &impl->head))
        return;
    int depth = 0;
    impl->type = "";
    for (size_t i = 0; i < impl->head.count && strcmp(impl->head.items[i], "where") != 0; i++) {
        const char *token = impl->head.items[i];
        depth += (*token == '<') - (*token == '>' && i && *impl->head.items[i - 1] != '-');
        if (!depth && strcmp(token, "for") == 0)
            impl->trait = impl->type;
        else if (!depth && rust_is_name_byte(*token))
            impl->type = token;
    }
    *LIST_PUSH(reader->arena, &reader->outline->impls) = impl;
    scope.impl = impl;
    if (++scope.depth > MAX_NESTING)
        read_group(reader);
    else
        read_items(reader, scope);
}

static void read_export(struct reader *reader, struct scope scope, struct item item) {
    struct rust_export export = {scope.prefix};
    for (struct bytes token; (token = next_token(reader)).size && !is(token, ";");)
        if (!is(token, ":"))
            strings_add(reader->arena, &export.words, arena_copy(reader->arena, token));
    if (item.is_public && !item.is_hidden)
        *LIST_PUSH(reader->arena, &reader->outline->exports) = export;
}

static void read_attribute(struct reader *reader, struct item *item) {
    struct strings words = read_group(reader);
    const char *first = words.count ? words.items[0] : "";
    item->is_test |= words.count == 1 && strcmp(first, "test") == 0;
    item->is_hidden |= strcmp(first, "deprecated") == 0 ||
                       (strcmp(first, "doc") == 0 && strings_contain(words, "hidden"));
    item->derives_default |= strcmp(first, "derive") == 0 && strings_contain(words, "Default");
    if (words.count == 3 && strcmp(first, "path") == 0)
        item->path = arena_copy(reader->arena,
                                bytes_until(bytes_after(bytes_of(words.items[2]), "\""), "\""));
}

/* Returns whether the token has ended the item. */
static bool read_part(struct reader *reader, struct scope scope, struct item *item,
                      struct bytes token, bool is_first) {
    if (is(token, "fn"))
        read_function(reader, scope, *item);
    else if (is(token, "mod"))
        read_module(reader, scope, *item);
    else if (is(token, "impl") && is_first)
        read_impl(reader, scope);
    else if (is(token, "use"))
        read_export(reader, scope, *item);
    else if (is(token, "{"))
        read_group(reader);
    else if (!is(token, ";"))
        return false;
    return true;
}

static void read_items(struct reader *reader, struct scope scope) {
    struct item item = {reader->at};
    bool is_first = true;
    for (struct bytes token; (token = next_token(reader)).size && !is(token, "}");) {
        if (is(token, "[")) {
            read_attribute(reader, &item);
        } else if (is(token, "pub")) {
            item.is_public = reader->at[strspn(reader->at, " ")] != '(';
        } else if (is(token, "unsafe") || is(token, "async")) {
            item.is_hidden = true;
        } else if ((is(token, "struct") || is(token, "enum")) && item.is_public) {
            *LIST_PUSH(reader->arena, &reader->outline->types) = (struct rust_type){
                arena_copy(reader->arena, next_token(reader)), scope.prefix, item.derives_default};
        } else if (read_part(reader, scope, &item, token, is_first)) {
            item = (struct item){reader->at};
            is_first = true;
        } else {
            is_first &= is(token, "#") || is(token, "!");
        }
    }
}

/* Other crates have a macro named check too. */
static void settle_checks(const struct reader *reader, size_t first, bool imports_bolero) {
    struct rust_function *start = reader->outline->items + first, *end = LIST_END(reader->outline);
    for (struct rust_function *one = start; one < end && !imports_bolero; one++)
        one->checks &= one->file != reader->file || strings_contain(one->words, "for_each") ||
                       strings_contain(one->words, "run");
    for (const struct rust_function *helper = start; helper < end; helper++)
        for (struct rust_function *one = start; helper->checks && !helper->is_test && one < end;
             one++)
            one->checks |= helper->file == reader->file && one->file == reader->file &&
                           strings_contain(one->words, helper->name);
}

static void read_file(struct reader reader, struct scope scope) {
    struct bytes text = file_contents(reader.arena, reader.file, SOURCE_MAX_BYTES);
    size_t first = reader.outline->count;
    if (!text.size || !map_add(reader.entered, reader.file))
        return;
    reader.at = reader.counted = bytes_without_bom(text).data;
    reader.line = 1;
    read_items(&reader, scope);
    if (reader.outline->count > first)
        settle_checks(&reader, first, bytes_contain(text, "bolero"));
}

struct outline outline_of_unit(struct arena *arena, const char *source) {
    struct outline outline = {0};
    SCOPED(map) entered = {0};
    read_file((struct reader){arena, &outline, &entered, source},
              (struct scope){"", path_folder(arena, source), .is_public = true});
    return outline;
}
