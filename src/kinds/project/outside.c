#include "kinds/project/outside.h"

#include "base/environment.h"
#include "base/files.h"
#include "base/text.h"
#include "build/recorder.h"

#include <fnmatch.h>

struct search {
    struct arena *arena;
    struct map missing, seen;
    const char *best;
    size_t best_count, best_size;
};

/* The compiler prints "libraries: =A:B". */
static struct strings system_folders(const struct planner *planner) {
    struct arena *arena = planner->arena;
    struct launch launch = {0};
    struct strings folders = {0};
    STRINGS_ADD(arena, &launch.argv, planner->build->compiler->path, "-print-search-dirs");
    strings_add(arena, &launch.environment, "LC_ALL=C");
    environment_for_build(arena, planner->build->target->pass_env, &launch.environment);
    const char *printed = command_output(arena, launch);
    const char *callers = environment_value(launch.environment, "LIBRARY_PATH");
    struct bytes own =
        bytes_until(bytes_after(bytes_of(printed ? printed : ""), "libraries: ="), "\n");
    const char *list =
        arena_printf(arena, "%s:%s:/usr/local/lib", callers ? callers : "", arena_copy(arena, own));
    for (struct bytes rest = bytes_of(list); rest.data; rest = bytes_after(rest, ":"))
        if (bytes_start(rest, "/"))
            strings_add_once(arena, &folders,
                             path_real(arena, arena_copy(arena, bytes_until(rest, ":"))));
    return folders;
}

static size_t count_missing(const struct search *search, struct strings symbols) {
    size_t count = 0;
    FOR_EACH(symbol, symbols)
        count += map_has(&search->missing, *symbol);
    return count;
}

/* Of two that define as much, the smaller is less likely to hold a copy of the other. */
static void consider(struct search *search, const char *path) {
    SCOPED(arena) scratch = {0};
    struct strings versions = {0};
    /* The sanitizers' runtimes define each function that they intercept. */
    if (fnmatch("lib*san.*", path_name(path), 0) == 0 || !map_add(&search->seen, path))
        return;
    struct symbols symbols = symbols_read(&scratch, path);
    /* Some are linker scripts, which lead to a library with a version in its name. */
    if (!symbols.strong.count &&
        pattern_expand(&scratch, arena_printf(&scratch, "%s.[0-9]*", path), &versions))
        symbols = symbols_read(&scratch, versions.items[0]);
    size_t count = count_missing(search, symbols.strong) + count_missing(search, symbols.weak);
    if (count > search->best_count ||
        (count && count == search->best_count && symbols.strong.count < search->best_size)) {
        search->best = path;
        search->best_count = count;
        search->best_size = symbols.strong.count;
    }
}

static struct search search_for(struct arena *arena, struct strings missing) {
    struct search search = {arena};
    FOR_EACH(symbol, missing)
        map_add(&search.missing, *symbol);
    return search;
}

/* A system's library goes by its name, so that a bundle finds it on another machine. */
static struct strings finish(struct search *search) {
    struct arena *arena = search->arena;
    struct strings words = {0};
    const char *path = search->best;
    map_release(&search->missing);
    map_release(&search->seen);
    if (path && path_is_system(path) && text_starts(path_name(path), "lib") &&
        text_ends(path, ".so"))
        STRINGS_ADD(arena, &words, arena_printf(arena, "-L%s", path_folder(arena, path)),
                    arena_printf(arena, "-l%s", path_stem(arena, path) + strlen("lib")));
    else if (path)
        STRINGS_ADD(arena, &words, path,
                    text_ends(path, ".a")
                        ? NULL
                        : arena_printf(arena, "-Wl,-rpath,%s", path_folder(arena, path)));
    return words;
}

static const char *find_named(struct arena *arena, struct strings folders, const char *name) {
    FOR_EACH(folder, folders) {
        const char *shared = arena_printf(arena, "%s/lib%s.so", *folder, name);
        const char *archive = arena_printf(arena, "%s/lib%s.a", *folder, name);
        if (path_exists(shared) || path_exists(archive))
            return path_exists(shared) ? shared : archive;
    }
    return NULL;
}

struct strings outside_named_library(const struct planner *planner, struct strings missing) {
    struct arena *arena = planner->arena;
    struct strings words = {0}, folders = {0};
    struct search search = search_for(arena, missing);
    strings_extend(arena, &words, planner->graph->libraries);
    FOR_EACH(artifact, planner->graph->artifacts)
        FOR_EACH(word, (*artifact)->outside)
            strings_add_once(arena, &words, *word);
    FOR_EACH(word, words)
        if (text_starts(*word, "-L"))
            strings_add(arena, &folders, *word + strlen("-L"));
    strings_extend(arena, &folders, system_folders(planner));
    FOR_EACH(word, words) {
        const char *path = text_starts(*word, "-l")
                               ? find_named(arena, folders, *word + strlen("-l"))
                           : **word == '/' ? *word
                                           : NULL;
        if (path)
            consider(&search, path);
    }
    return finish(&search);
}

struct strings outside_any_library(const struct planner *planner, struct strings missing) {
    struct arena *arena = planner->arena;
    struct strings folders = system_folders(planner), paths = {0};
    struct search search = search_for(arena, missing);
    FOR_EACH(folder, folders)
        pattern_expand(arena, path_join(arena, *folder, "lib*.so"), &paths);
    FOR_EACH(path, paths)
        consider(&search, *path);
    return finish(&search);
}
