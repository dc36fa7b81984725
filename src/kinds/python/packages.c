#include "kinds/python/packages.h"

#include "base/files.h"
#include "base/text.h"
#include "config/sources.h"
#include "config/tree.h"
#include "kinds/python/words.h"

static const char *const manifests[] = {"setup.py", "pyproject.toml", "setup.cfg", NULL};

struct strings folders_up_to_root(struct arena *arena, const char *folder) {
    struct strings folders = {0};
    const char *root = path_absolute(arena, ".");
    for (folder = path_absolute(arena, folder);
         path_is_within(root, folder) && strcmp(root, folder) != 0;
         folder = path_folder(arena, folder))
        strings_add(arena, &folders, path_relative(root, folder));
    strings_add(arena, &folders, ".");
    return folders;
}

bool extensions_are_declared(struct bytes manifest) {
    static const char *const marks[] = {"ext_modules", "ext-modules",       "cffi_modules",
                                        "mesonpy",     "scikit_build_core", "skbuild"};
    for (struct bytes line; bytes_next_line(&manifest, &line);)
        for (size_t i = 0; i < LENGTH(marks); i++)
            if (bytes_contain(bytes_until(line, "#"), marks[i]))
                return true;
    return false;
}

/* All of the folder's, one after the other. */
static struct bytes manifests_in(struct arena *arena, const char *folder) {
    const char *all = "";
    for (const char *const *name = manifests; *name; name++) {
        struct bytes text = file_contents(arena, path_join(arena, folder, *name), SOURCE_MAX_BYTES);
        all = text.size ? arena_printf(arena, "%s%s\n", all, arena_copy(arena, text)) : all;
    }
    return bytes_of(all);
}

/* As in "widget" or 'widget._speedups'. */
static bool names_an_import(struct arena *arena, struct bytes manifest, struct python_words words) {
    FOR_EACH(word, words)
        for (const char *quote = "\"'"; word->is_imported && *quote; quote++) {
            const char *start = arena_printf(arena, "%c%s", *quote, arena_copy(arena, word->text));
            if (strcmp(start + 1, "atheris") != 0 &&
                (bytes_contain(manifest, arena_printf(arena, "%s%c", start, *quote)) ||
                 bytes_contain(manifest, arena_printf(arena, "%s.", start))))
                return true;
        }
    return false;
}

static bool holds_module(struct arena *arena, const char *folder, struct bytes name) {
    const char *path = path_join(arena, folder, arena_copy(arena, name));
    return path_exists(arena_printf(arena, "%s.py", path)) ||
           path_exists(path_join(arena, path, "__init__.py"));
}

/* Whether it has a module that the harness imports, and that no earlier folder has. */
static bool supplies_an_import(struct arena *arena, const char *folder, struct strings earlier,
                               struct python_words words) {
    FOR_EACH(word, words) {
        bool supplies = word->is_imported && holds_module(arena, folder, word->text);
        FOR_EACH(other, earlier)
            supplies = supplies && !holds_module(arena, *other, word->text);
        if (supplies)
            return true;
    }
    return false;
}

static void add_package(struct arena *arena, struct python_packages *packages, const char *folder,
                        struct bytes manifest, struct python_words words) {
    static const char *const layouts[] = {".", "src", "lib", "Lib", "python"};
    SCOPED(arena) scratch = {0};
    const char *root = path_absolute(&scratch, ".");
    if (!packages->with_extensions && extensions_are_declared(manifest))
        packages->with_extensions = arena_text(arena, folder);
    for (size_t i = 0; i < LENGTH(layouts); i++) {
        const char *code =
            path_relative(root, path_absolute(&scratch, path_join(&scratch, folder, layouts[i])));
        if (supplies_an_import(&scratch, code, packages->import_folders, words))
            strings_add(arena, &packages->import_folders, arena_text(arena, code));
    }
}

struct python_packages packages_find(struct project *project, const char *harness) {
    struct arena *arena = &project->arena;
    struct python_packages packages = {0};
    SCOPED(arena) scratch = {0};
    struct python_words words =
        python_words_read(&scratch, file_contents(&scratch, harness, SOURCE_MAX_BYTES));
    struct strings above = folders_up_to_root(&scratch, path_folder(&scratch, harness));
    STRINGS_ADD(arena, &packages.import_folders, ".", "src");
    FOR_EACH(folder, above) {
        struct bytes manifest = manifests_in(&scratch, *folder);
        if (manifest.size)
            add_package(arena, &packages, *folder, manifest, words);
    }
    struct strings files = tree_list(&scratch).files;
    FOR_EACH(file, files) {
        if (text_index(path_name(*file), manifests) < 0 || source_is_vendored(*file) ||
            strstr(*file, "-packages/") || tree_is_ours(project, *file))
            continue;
        const char *folder = path_folder(&scratch, *file);
        struct bytes manifest = manifests_in(&scratch, folder);
        if (names_an_import(&scratch, manifest, words))
            add_package(arena, &packages, folder, manifest, words);
    }
    return packages;
}
