#include "kinds/go/signatures.h"

#include "base/text.h"
#include "kinds/go/tokens.h"

#include <ctype.h>

enum { HEAD_MAX_BYTES = 4096 };

static struct bytes skip(struct bytes text, size_t size) {
    return (struct bytes){text.data + size, text.size - size};
}

/* The size of what comes before the first `stop` that is in no brackets. */
static size_t size_before(struct bytes text, char stop) {
    size_t size = 0;
    for (int depth = 0; size < text.size && (depth || text.data[size] != stop); size++)
        depth +=
            (strchr("([{", text.data[size]) != NULL) - (strchr(")]}", text.data[size]) != NULL);
    return size;
}

/* Takes a list in parentheses off the front of `rest`. In `a, b int` the names share the type. */
static struct go_parameters take_list(struct arena *arena, struct bytes *rest) {
    struct go_parameters all = {0};
    struct bytes inner = skip(*rest, 1);
    size_t size = size_before(inner, ')');
    *rest = bytes_trim(skip(inner, size + (size < inner.size)));
    for (inner.size = size; (inner = bytes_trim(inner)).size;) {
        struct bytes one = {inner.data, size_before(inner, ',')},
                     name = {one.data, size_before(one, ' ')};
        inner = skip(inner, one.size + (one.size < inner.size));
        bool is_named = name.size < one.size && name.size == bytes_until(name, "([{.*").size;
        *LIST_PUSH(arena, &all) = (struct go_parameter){
            is_named ? arena_copy(arena, name) : "",
            arena_copy(arena, bytes_trim(is_named ? skip(one, name.size) : one))};
    }
    for (size_t i = all.count; i-- > 1;)
        if (*all.items[i].name && !*all.items[i - 1].name)
            all.items[i - 1] = (struct go_parameter){all.items[i - 1].type, all.items[i].type};
    return all;
}

static bool is_exported(const char *name) {
    return isupper((unsigned char)*name) && !strchr(name, '[');
}

/* `head` follows the word `func`. */
static bool read_head(struct arena *arena, struct bytes head, struct go_function *function) {
    function->receiver = "";
    if (bytes_start(head, "(")) {
        struct go_parameters receiver = take_list(arena, &head);
        const char *type = receiver.count ? receiver.items->type : "";
        function->receiver = type + (*type == '*');
        if (!is_exported(function->receiver))
            return false;
    }
    struct bytes name = bytes_until(head, "(");
    function->name = arena_copy(arena, name);
    if (name.size == head.size || !is_exported(function->name))
        return false;
    head = skip(head, name.size);
    function->parameters = take_list(arena, &head);
    struct bytes result = {head.data, size_before(head, ' ')};
    if (bytes_start(head, "("))
        function->results = take_list(arena, &head);
    else if (result.size && !bytes_start(head, "{"))
        *LIST_PUSH(arena, &function->results) =
            (struct go_parameter){"", arena_copy(arena, result)};
    return true;
}

void go_functions_read(struct arena *arena, const char *file, struct bytes source,
                       struct go_functions *functions) {
    const char *comment = source.data, *end = source.data + source.size;
    struct go_function *open = NULL;
    uint64_t number = 0;
    for (struct bytes line; bytes_next_line(&source, &line);) {
        number++;
        if (open && bytes_start(line, "}")) {
            open->last_line = number;
            open = NULL;
        }
        if (bytes_start(line, "func ")) {
            size_t size = (size_t)(end - line.data);
            struct bytes code = go_code_of(
                arena, (struct bytes){line.data, size < HEAD_MAX_BYTES ? size : HEAD_MAX_BYTES});
            struct go_function function = {.comment = {comment, (size_t)(line.data - comment)},
                                           .file = file,
                                           .line = number,
                                           .last_line = number};
            open = NULL;
            if (read_head(arena, bytes_until(bytes_after(code, "func "), "\r\n"), &function))
                *(open = LIST_PUSH(arena, functions)) = function;
        }
        if (!bytes_start(line, "//"))
            comment = source.data;
    }
}

void go_imports_read(struct arena *arena, struct bytes source, struct strings *paths) {
    bool in_group = false;
    for (struct bytes line; bytes_next_line(&source, &line) && !bytes_start(line, "func ");) {
        struct bytes path = bytes_until(bytes_after(line, "\""), "\"");
        if (path.size && (in_group || bytes_start(line, "import ")))
            strings_add_once(arena, paths, arena_copy(arena, path));
        in_group = bytes_start(line, "import (") || (in_group && !bytes_start(line, ")"));
    }
}

const char *go_package_name(struct arena *arena, struct bytes source) {
    SCOPED(arena) scratch = {0};
    for (struct bytes code = go_code_of(&scratch, source), line; bytes_next_line(&code, &line);)
        if (bytes_start(line, "package "))
            return arena_copy(arena, bytes_until(bytes_trim(bytes_after(line, " ")), "; \t"));
    return "";
}
