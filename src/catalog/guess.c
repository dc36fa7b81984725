#include "catalog/guess.h"

#include "base/files.h"
#include "base/text.h"
#include "catalog/discover.h"
#include "catalog/sources.h"
#include "catalog/tree.h"

/* A folder or a file whose name starts with one of these is not the library's. */
static bool is_aside(const char *path) {
    static const char *const starts[] = {"test",   "example", "bench",   "demo",
                                         "sample", "doc",     "contrib", "tools"};
    if (strstr(path, "_test.") || strstr(path, "_test/") || strstr(path, "_tests/"))
        return true;
    for (const char *part = path; part; part = strchr(part, '/') ? strchr(part, '/') + 1 : NULL)
        for (size_t i = 0; i < LENGTH(starts); i++) {
            if (!text_starts(part, starts[i]))
                continue;
            const char *rest = part + strlen(starts[i]);
            rest += text_starts(rest, "ing") ? 3 : text_starts(rest, "mark") ? 4 : 0;
            rest += *rest == 's';
            if (*rest == '/' || (i == 0 && *rest && strchr("._-", *rest)))
                return true;
        }
    return false;
}

/* A main that a macro turns on, as for a self-test, does not count. */
static bool has_main(struct bytes text) {
    int conditions = 0;
    for (struct bytes line; bytes_next_line(&text, &line);) {
        conditions += bytes_start(line, "#if") - bytes_start(line, "#endif");
        struct bytes name =
            bytes_start(line, "main") ? line : bytes_trim(bytes_after(line, "int "));
        if (!conditions && !bytes_start(line, " ") && bytes_start(name, "main") &&
            bytes_start(bytes_trim(bytes_after(name, "main")), "("))
            return true;
    }
    return false;
}

/* Adds the names of the source files that `text` includes. */
static void add_included(struct arena *arena, struct bytes text, struct strings *names) {
    for (struct bytes line; bytes_next_line(&text, &line);) {
        if (!bytes_start(line, "#include \""))
            continue;
        const char *path = arena_copy(arena, bytes_until(bytes_after(line, "\""), "\""));
        if (source_language(path) != LANGUAGE_NONE)
            strings_add(arena, names, path_name(path));
    }
}

static void add_include_folder(struct arena *arena, const char *header, struct strings *flags) {
    const char *folder = path_folder(arena, header), *top = strstr(header, "include/");
    if (top && (top == header || top[-1] == '/'))
        folder =
            arena_copy(arena, (struct bytes){header, (size_t)(top - header) + strlen("include")});
    const char *flag = arena_printf(arena, "-I%s", folder);
    if (!strings_contain(*flags, flag))
        strings_add(arena, flags, flag);
}

struct guess guess_library(struct project *project, struct strings files) {
    struct arena *arena = &project->arena;
    struct guess guess = {0};
    struct strings candidates = {0}, included = {0};
    struct buffer text = {0};
    struct error ignored;
    strings_add(arena, &guess.includes, "-I.");
    for (size_t i = 0; i < files.count; i++) {
        const char *path = files.items[i];
        bool source = source_language(path) != LANGUAGE_NONE;
        if (source)
            strings_add(arena, &guess.all, path);
        if (is_aside(path) || tree_is_ours(project, path))
            continue;
        if (text_ends(path, ".h") || text_ends(path, ".hpp") || text_ends(path, ".hh"))
            add_include_folder(arena, path, &guess.includes);
        if (source && file_read(path, SOURCE_MAX_BYTES, &text, &ignored) &&
            !has_main(buffer_view(&text)) && !source_defines_harness(path)) {
            strings_add(arena, &candidates, path);
            add_included(arena, buffer_view(&text), &included);
        }
    }
    for (size_t i = 0; i < candidates.count; i++)
        if (!strings_contain(included, path_name(candidates.items[i])))
            strings_add(arena, &guess.library, candidates.items[i]);
    buffer_release(&text);
    return guess;
}

/* A pattern for its folder and ending, where that matches only files among `wanted`, and more than
 * one; else the path. */
static const char *shortest_pattern(struct arena *arena, const struct guess *guess,
                                    struct strings wanted, const char *path) {
    const char *extension = strrchr(path, '.');
    size_t folder = (size_t)(path_name(path) - path), matches = 0;
    for (size_t i = 0; i < guess->all.count; i++) {
        const char *other = guess->all.items[i];
        if (path_name(other) != other + folder || strncmp(other, path, folder) != 0 ||
            !text_ends(other, extension))
            continue;
        if (!strings_contain(wanted, other))
            return path;
        matches++;
    }
    return matches > 1 && !strpbrk(path, "[*?\\")
               ? arena_printf(arena, "%.*s*%s", (int)folder, path, extension)
               : path;
}

const char *guess_target(struct arena *arena, const struct guess *guess, const char *path) {
    struct strings included = {0}, wanted = {0}, sources = {0};
    add_included(arena, file_contents(arena, path, SOURCE_MAX_BYTES), &included);
    for (size_t i = 0; i < guess->library.count; i++)
        if (!strings_contain(included, path_name(guess->library.items[i])))
            strings_add(arena, &wanted, guess->library.items[i]);
    strings_add(arena, &sources, path);
    for (size_t i = 0; i < wanted.count; i++) {
        const char *pattern = shortest_pattern(arena, guess, wanted, wanted.items[i]);
        if (!strings_contain(sources, pattern))
            strings_add(arena, &sources, pattern);
    }
    const char *dictionary =
        arena_printf(arena, "%.*s.dict", (int)(strrchr(path, '.') - path), path);
    return arena_printf(arena, "{sources: %s, cflags: %s%s%s}", yaml_list(arena, sources),
                        yaml_list(arena, guess->includes),
                        path_exists(dictionary) ? ", dict: " : "",
                        path_exists(dictionary) ? yaml_word(arena, dictionary) : "");
}
