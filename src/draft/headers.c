#include "draft/headers.h"

#include "base/files.h"
#include "base/map.h"
#include "base/text.h"
#include "config/sources.h"
#include "draft/names.h"

enum { MAX_HEADERS = 24, MIN_NAME_BYTES = 3 };
enum { BY_TEST = 1, BY_PROGRAM = 2, BY_FOLDER = 4, BY_NAME = 8, BY_INSTALL = 16 };

bool header_is_cxx(const char *path) {
    return text_matches(path, (const char *[]){"*.hpp", "*.hh", "*.hxx", NULL});
}

bool is_header(const char *path) {
    return text_ends(path, ".h") || header_is_cxx(path);
}

bool header_is_private(const char *path) {
    return name_has(
               path,
               "private priv internal impl detail compat win32 windows android linux uapi asm") ||
           text_ends(path, "_p.h");
}

const char *header_as_included(const char *path) {
    const char *top = strstr(path, "include/");
    return top && (top == path || top[-1] == '/') ? top + strlen("include/") : path_name(path);
}

static const char *without_template(struct arena *arena, const char *path) {
    static const char *const templates[] = {"*.h.in", "*.h.cmake", "*.h.cmakein", NULL};
    return text_matches(path, templates)
               ? arena_copy(arena, (struct bytes){path, (size_t)(strrchr(path, '.') - path)})
               : path;
}

static void note_includes(struct arena *arena, const char *path, int mark, struct map *marks) {
    struct bytes text = file_contents(arena, path, SOURCE_MAX_BYTES);
    for (struct bytes line; bytes_next_line(&text, &line);) {
        struct strings words = bytes_start(bytes_trim(line), "#")
                                   ? bytes_split(arena, line, "# \t<>\"")
                                   : (struct strings){0};
        if (words.count < 2 || strcmp(words.items[0], "include") != 0)
            continue;
        const char *name = path_name(words.items[1]);
        map_put_number(marks, name, map_number(marks, name) | mark);
    }
}

/* Adds the headers that a build file installs: by their paths, or else by their names. */
static void note_installed(struct arena *arena, const char *path, struct map *installed) {
    static const struct form {
        const char *file, *end, *starts[4];
    } forms[] = {{"*.am", "\n", {"_HEADERS"}},
                 {"CMakeLists.txt", ")", {"install(FILES", "install (FILES", "INSTALL(FILES"}},
                 {"meson.build", ")", {"install_headers("}}};
    const struct form *form = NULL;
    for (size_t i = 0; i < LENGTH(forms); i++)
        if (text_matches(path_name(path), (const char *[]){forms[i].file, NULL}))
            form = &forms[i];
    if (!form)
        return;
    struct bytes text =
        text_relocate(arena, file_contents(arena, path, SOURCE_MAX_BYTES), "\\\n", " ");
    text = text_relocate(arena, text, "noinst_HEADERS", "");
    for (const char *const *start = form->starts; *start; start++) {
        for (struct bytes rest = text; (rest = bytes_after(rest, *start)).data;) {
            struct strings words =
                bytes_split(arena, bytes_until(rest, form->end), " \t\r\n=,'\"[]");
            FOR_EACH(word, words) {
                const char *file = path_join(arena, path_folder(arena, path), *word);
                file += text_starts(file, "./") ? strlen("./") : 0;
                map_add(installed,
                        path_exists(file) && !strstr(file, "..") ? file : path_name(file));
            }
        }
    }
}

static const char *without_lib(const char *name) {
    return name + (text_starts(name, "lib") ? strlen("lib") : 0);
}

/* As json.h is in json-c, png.h in libpng, and lz4frame.h in lz4. */
static bool is_named_after(struct arena *arena, const char *root, const char *path) {
    const char *stem = without_lib(path_stem(arena, path)), *project = without_lib(path_name(root));
    size_t size = strcspn(project, "-_.");
    return strlen(stem) >= MIN_NAME_BYTES &&
           (strcasestr(project, stem) ||
            (size >= MIN_NAME_BYTES && strncasecmp(stem, project, size) == 0) ||
            strcasecmp(without_lib(path_name(path_folder(arena, path))), stem) == 0);
}

/* As lzma/base.h is of lzma.h, which users have to include in its place. */
static bool is_part_of_another(struct arena *arena, const char *path, struct strings others) {
    const char *folder = path_folder(arena, path), *whole = arena_printf(arena, "%s.h", folder);
    return strings_contain(others, whole) &&
           file_mentions(whole, path_join(arena, path_name(folder), path_name(path)));
}

struct ranked {
    const char *path;
    int64_t marks;
};

static int by_marks(const void *left, const void *right) {
    const struct ranked *a = left, *b = right;
    if (a->marks != b->marks)
        return a->marks > b->marks ? -1 : 1;
    size_t first = strlen(a->path), second = strlen(b->path);
    return first != second ? (first > second) - (first < second) : strcmp(a->path, b->path);
}

struct strings headers_public(struct arena *arena, const char *root, struct strings files) {
    SCOPED(map) includers = {0};
    SCOPED(map) installed = {0};
    struct {
        struct ranked *items;
        size_t count, capacity;
    } all = {0};
    int64_t any = 0;
    FOR_EACH(path, files) {
        SCOPED(arena) scratch = {0};
        if (!source_is_auxiliary(*path) && !source_is_vendored(*path))
            note_installed(&scratch, *path, &installed);
        if (source_language(*path) != LANGUAGE_NONE &&
            (source_is_auxiliary(*path) || source_has_main(*path)))
            note_includes(&scratch, *path, name_has(*path, "test tests") ? BY_TEST : BY_PROGRAM,
                          &includers);
    }
    FOR_EACH(file, files) {
        const char *path = without_template(arena, *file);
        if (!is_header(path) || source_is_auxiliary(path) || source_is_vendored(path) ||
            header_is_private(path) || name_has(path, "fuzz fuzzer fuzzers fuzzing") ||
            text_matches(path, (const char *[]){"*[_/-]config.h", "*[_/-]version.h",
                                                "*[_/-]export.h", NULL}) ||
            strpbrk(path, "\"\\\n"))
            continue;
        bool is_in_folder = text_starts(path, "include/") || strstr(path, "/include/");
        bool is_installed = map_has(&installed, path) || map_has(&installed, path_name(path));
        int64_t marks = map_number(&includers, path_name(path)) | is_in_folder * BY_FOLDER |
                        is_installed * BY_INSTALL | is_named_after(arena, root, path) * BY_NAME;
        *LIST_PUSH(arena, &all) = (struct ranked){path, marks};
        any |= marks;
    }
    /* Tests and programs include internal headers too, so the weaker signs count only without the
     * stronger. */
    int64_t wanted = any & BY_FOLDER    ? BY_FOLDER
                     : any & BY_INSTALL ? BY_INSTALL
                     : any & BY_NAME    ? BY_NAME
                     : any & BY_PROGRAM ? BY_PROGRAM
                                        : any;
    struct strings chosen = {0};
    LIST_SORT(all, by_marks);
    FOR_EACH(one, all)
        if ((!wanted || one->marks & wanted) && chosen.count < MAX_HEADERS &&
            !is_part_of_another(arena, one->path, chosen))
            strings_add_once(arena, &chosen, one->path);
    return chosen;
}
