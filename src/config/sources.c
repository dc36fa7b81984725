#include "config/sources.h"

#include "base/files.h"
#include "base/text.h"
#include "config/kind_setup.h"

#include <fnmatch.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>

enum language source_language(const char *path) {
    static const char *const cxx[] = {".cc", ".cpp", ".cxx", ".c++", ".C", NULL};
    const char *extension = strrchr(path_name(path), '.');
    if (!extension)
        return LANGUAGE_NONE;
    if (text_index(extension, (const char *const[]){".s", ".S", ".sx", NULL}) >= 0)
        return LANGUAGE_ASSEMBLY;
    return strcmp(extension, ".c") == 0      ? LANGUAGE_C
           : text_index(extension, cxx) >= 0 ? LANGUAGE_CXX
                                             : LANGUAGE_NONE;
}

bool is_code(const char *path) {
    const char *extension = strrchr(path_name(path), '.');
    for (const struct target_kind *const *kind = target_kinds; extension && *kind; kind++)
        if ((*kind)->setup->code_endings &&
            text_index(extension, (*kind)->setup->code_endings) >= 0)
            return true;
    return source_language(path) != LANGUAGE_NONE;
}

/* Skips white space, comments, directives and what C++ allows before a function's body. */
static const char *skip_to_token(const char *at) {
    for (const char *before = NULL; at != before;) {
        before = at += strspn(at, " \t\r\n");
        if (text_starts(at, "/*"))
            at = strstr(at, "*/") ? strstr(at, "*/") + 2 : "";
        else if (text_starts(at, "//") || *at == '#')
            at += strcspn(at, "\n");
        else if (text_starts(at, "noexcept") || text_starts(at, "try"))
            at += strspn(at, "abcdefghijklmnopqrstuvwxyz");
    }
    return at;
}

/* Whether the text has `name`, its parameters and then a body. */
static bool defines_function(const char *text, const char *name) {
    for (const char *at = text; (at = strstr(at, name));) {
        const char *line = at;
        while (line > text && line[-1] != '\n')
            line--;
        line += strspn(line, " \t");
        at = skip_to_token(at + strlen(name));
        if (*at != '(' || text_starts(line, "//") || text_starts(line, "* "))
            continue;
        for (int depth = 0; *at && !strchr(";{\"", *at) && (depth += (*at == '(') - (*at == ')'));)
            at++;
        if (*at == ')' && *skip_to_token(at + 1) == '{')
            return true;
    }
    return false;
}

bool source_defines_harness(const char *path) {
    SCOPED(arena) arena = {0};
    const char *text = arena_copy(&arena, file_contents(&arena, path, SOURCE_MAX_BYTES));
    return defines_function(text, "LLVMFuzzerTestOneInput") ||
           defines_function(text, "_PROTO_FUZZER") || strstr(text, "LLVMFuzzerRunDriver(&") ||
           (strstr(text, "LLVMFuzzerRunDriver") && !defines_function(text, "LLVMFuzzerRunDriver") &&
            source_has_main(path));
}

bool source_is_auxiliary(const char *path) {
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

bool source_has_main(const char *path) {
    SCOPED(arena) arena = {0};
    struct bytes text = bytes_without_bom(file_contents(&arena, path, SOURCE_MAX_BYTES));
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

static bool is_under(const char *path, const char *folder) {
    for (const char *at = path; (at = strstr(at, folder)); at++)
        if ((at == path || at[-1] == '/') && at[strlen(folder)] == '/')
            return true;
    return false;
}

bool source_is_vendored(const char *path) {
    static const char *const folders[] = {
        "vendor",      "third_party", "testdata", "node_modules", "site-packages",
        "third-party", "thirdparty",  "3rdparty", "subprojects",  ".pc"};
    for (size_t i = 0; i < LENGTH(folders); i++)
        if (is_under(path, folders[i]))
            return true;
    return false;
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
