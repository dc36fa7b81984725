#include "kinds/rust/cargo_cache.h"

#include "base/files.h"
#include "base/text.h"
#include "build/tool_cache.h"
#include "build/variables.h"

#include <sys/stat.h>

enum { LIST_MAX_BYTES = 1 << 26 };

enum staleness { STALE_NOTHING, STALE_LOCAL_PACKAGES, STALE_ALL };

static const char *packages_path(struct arena *arena, const char *folder) {
    return path_join(arena, folder, "local-packages");
}

static struct strings noted_packages(struct arena *arena, const char *folder) {
    return bytes_split(arena, file_contents(arena, packages_path(arena, folder), LIST_MAX_BYTES),
                       "\n");
}

bool cargo_cache_note_packages(struct arena *arena, const char *folder, struct strings packages,
                               struct error *error) {
    struct strings all = noted_packages(arena, folder);
    size_t before = all.count;
    FOR_EACH(package, packages)
        strings_add_once(arena, &all, *package);
    return all.count == before ||
           file_replace_lazily(packages_path(arena, folder),
                               bytes_of(strings_join(arena, all, "\n")), error);
}

/* cargo notices a Rust source that is newer than the last build. */
static bool cargo_notices(const char *path, const char *manifest) {
    struct stat file, build;
    return text_ends(path, ".rs") && stat(path, &file) == 0 && stat(manifest, &build) == 0 &&
           (file.st_mtim.tv_sec != build.st_mtim.tv_sec
                ? file.st_mtim.tv_sec > build.st_mtim.tv_sec
                : file.st_mtim.tv_nsec > build.st_mtim.tv_nsec);
}

static enum staleness staleness_of(const struct tool_cache *cache, const char *root) {
    enum staleness staleness = cache->variables_changed ? STALE_LOCAL_PACKAGES : STALE_NOTHING;
    for (size_t i = 0; i < cache->changed.count; i++) {
        if (cargo_notices(cache->changed.items[i], cache->manifest))
            continue;
        if (!path_is_within(root, cache->changed.items[i]))
            return STALE_ALL;
        staleness = STALE_LOCAL_PACKAGES;
    }
    return cache->is_new ? STALE_ALL : staleness;
}

static bool clean_local_packages(struct arena *arena, struct launch build, const char *folder,
                                 const char *platform) {
    struct strings packages = noted_packages(arena, folder);
    struct launch clean = {.environment = build.environment, .folder = build.folder};
    STRINGS_ADD(arena, &clean.argv, build.argv.items[0], "clean", "--quiet", "--release",
                "--target", platform, "--target-dir", folder);
    for (size_t i = 0; i < packages.count; i++)
        STRINGS_ADD(arena, &clean.argv, "--package", packages.items[i]);
    return packages.count && command_output(arena, clean);
}

bool cargo_cache_build(struct builder *builder, struct build *build, struct launch launch,
                       const char *folder, const char *platform, const char *fix,
                       struct bytes *output, struct error *error) {
    struct arena *arena = &builder->project->arena;
    struct strings variables = {0};
    struct tool_cache cache;
    variables_for_build(arena, build->target, &variables);
    tool_cache_open(&cache, arena, folder, variables);
    enum staleness staleness = staleness_of(&cache, builder->project->root);
    if (staleness == STALE_ALL || (staleness == STALE_LOCAL_PACKAGES &&
                                   !clean_local_packages(arena, launch, folder, platform))) {
        path_remove(path_join(arena, folder, "release"));
        path_remove(path_join(arena, folder, platform));
    }
    bool ok = tool_cache_run(&cache, builder, build, launch, fix, output, error);
    tool_cache_close(&cache);
    return ok;
}
