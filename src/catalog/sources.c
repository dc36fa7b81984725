#include "catalog/sources.h"

#include "base/files.h"
#include "base/text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>

enum language source_language(const char *path) {
    static const char *const cxx[] = {".cc", ".cpp", ".cxx", ".c++", ".C", NULL};
    const char *extension = strrchr(path_name(path), '.');
    if (!extension)
        return LANGUAGE_NONE;
    return strcmp(extension, ".c") == 0      ? LANGUAGE_C
           : text_index(extension, cxx) >= 0 ? LANGUAGE_CXX
                                             : LANGUAGE_NONE;
}

bool is_code(const char *path) {
    static const char *const others[] = {".h", ".hh", ".hpp", ".inc", ".rs", ".go", ".py", NULL};
    const char *extension = strrchr(path_name(path), '.');
    return source_language(path) != LANGUAGE_NONE ||
           (extension && text_index(extension, others) >= 0);
}

bool source_defines_harness(const char *path) {
    struct buffer text = {0};
    struct error ignored;
    bool defines = false;
    struct bytes rest =
        file_read(path, SOURCE_MAX_BYTES, &text, &ignored) ? buffer_view(&text) : (struct bytes){0};
    while (!defines && (rest = bytes_after(rest, "LLVMFuzzerTestOneInput")).data) {
        struct bytes head = bytes_trim(bytes_until(rest, ";{\""));
        defines = bytes_start(head, "(") && head.data[head.size - 1] == ')' &&
                  bytes_after(head, ")").size == 0 &&
                  rest.data[bytes_until(rest, ";{\"").size] == '{';
    }
    buffer_release(&text);
    return defines;
}

static void expand_deep(struct arena *arena, const char *pattern, const char *stars,
                        struct strings *paths) {
    const char *top = arena_copy(arena, (struct bytes){pattern, (size_t)(stars - pattern)});
    const char *tail = stars + 2 + (stars[2] == '/');
    struct strings folders = {0}, files = {0};
    struct error ignored;
    pattern_expand(arena, *top ? top : ".", &folders);
    for (size_t i = 0; i < folders.count; i++)
        if (!folder_files(arena, folders.items[i], &files, &ignored))
            break;
    for (size_t i = 0; i < files.count; i++)
        if (fnmatch(arena_printf(arena, "*/%s", *tail ? tail : "*"), files.items[i], 0) == 0)
            strings_add(arena, paths, files.items[i] + (*top ? 0 : strlen("./")));
}

bool pattern_expand(struct arena *arena, const char *pattern, struct strings *paths) {
    size_t before = paths->count;
    const char *stars = strstr(pattern, "**");
    glob_t matches;
    if (path_exists(pattern)) {
        strings_add(arena, paths, pattern);
    } else if (stars && (stars == pattern || stars[-1] == '/')) {
        expand_deep(arena, pattern, stars, paths);
    } else if (glob(pattern, 0, NULL, &matches) == 0) {
        for (size_t i = 0; i < matches.gl_pathc; i++)
            strings_add(arena, paths, arena_copy(arena, bytes_of(matches.gl_pathv[i])));
        globfree(&matches);
    }
    return paths->count > before;
}

/* `**` stands for any number of folders. */
static bool match_parts(const char *pattern, const char *path) {
    char wanted[NAME_MAX + 1], name[NAME_MAX + 1];
    size_t pattern_size = strcspn(pattern, "/"), name_size = strcspn(path, "/");
    const char *pattern_rest = pattern + pattern_size + (pattern[pattern_size] == '/');
    const char *path_rest = path + name_size + (path[name_size] == '/');
    if (!*pattern || !*path)
        return !*pattern;
    snprintf(wanted, sizeof wanted, "%.*s", (int)pattern_size, pattern);
    snprintf(name, sizeof name, "%.*s", (int)name_size, path);
    if (strcmp(wanted, "**") == 0)
        return match_parts(pattern_rest, path) || match_parts(pattern, path_rest);
    return (strcmp(wanted, name) == 0 || fnmatch(wanted, name, 0) == 0) &&
           match_parts(pattern_rest, path_rest);
}

bool patterns_match(struct strings patterns, const char *path) {
    for (size_t i = 0; i < patterns.count; i++) {
        const char *pattern = patterns.items[i], *slash = strchr(pattern, '/');
        bool anchored = (slash && slash[1]) || text_starts(pattern, "./");
        pattern += text_starts(pattern, "./") ? 2 : *pattern == '/';
        for (const char *part = path; part;
             part = anchored || !strchr(part, '/') ? NULL : strchr(part, '/') + 1)
            if (match_parts(pattern, part))
                return true;
    }
    return false;
}

bool sources_expand(struct arena *arena, const struct target *target, struct strings *files,
                    struct error *error) {
    struct strings seen = {0};
    for (size_t i = 0; i < target->sources.count; i++) {
        struct strings matches = {0};
        size_t usable = 0;
        pattern_expand(arena, target->sources.items[i], &matches);
        for (size_t k = 0; k < matches.count; k++) {
            const char *path = matches.items[k], *absolute = path_absolute(arena, path);
            if (source_language(path) == LANGUAGE_NONE)
                continue;
            usable++;
            if (strings_contain(seen, absolute))
                continue;
            strings_add(arena, &seen, absolute);
            /* A name that starts like a flag must not be read as one. */
            strings_add(arena, files, strchr("-@", path[0]) ? path_join(arena, ".", path) : path);
        }
        if (usable == 0) {
            error_usage(error, "'%s' matches no C or C++ source file", target->sources.items[i]);
            return error_hint(
                error,
                "mend `sources` of target '%s'; paths are relative to the project's root, "
                "and libraries go under `ldflags`",
                target->name);
        }
    }
    return true;
}

bool build_is_script(const char *build) {
    return (path_exists(build) && !path_is_folder(build)) ||
           (!strpbrk(build, " \t\n") && (text_ends(build, ".sh") || strchr(build, '/')));
}

const char *cargo_manifest(struct arena *arena, const char *cargo) {
    return text_ends(cargo, ".toml") ? cargo : path_join(arena, cargo, "Cargo.toml");
}

bool target_check_place(struct arena *arena, const struct target *target, struct error *error) {
    if (target->kind == KIND_SOURCES)
        return sources_expand(arena, target, &(struct strings){0}, error);
    const char *const places[] = {
        [KIND_BUILD] = target->build && build_is_script(target->build) ? target->build : NULL,
        [KIND_CARGO] = target->cargo ? cargo_manifest(arena, target->cargo) : NULL,
        [KIND_GO] = target->go,
        [KIND_PYTHON] = target->python,
        [KIND_MODEL] = target->model};
    if (!places[target->kind] || path_exists(places[target->kind]))
        return true;
    error_usage(error, "there is no '%s'", places[target->kind]);
    return error_hint(error, "mend `%s` of target '%s'; paths are relative to the project's root",
                      kind_names[target->kind], target->name);
}
