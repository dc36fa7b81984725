#include "kinds/python/extensions.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/text.h"
#include "build/cache.h"
#include "build/variables.h"
#include "config/sources.h"

/* Python's own API has functions called through pointers of another type. */
void extensions_flags(struct arena *arena, unsigned sanitizers, struct strings *flags) {
    static const struct compiler clang = {.clang = true};
    variant_code_flags(arena, &(struct variant){.sanitizers = sanitizers, .engine = ENGINE_ATHERIS},
                       &clang, flags);
    STRINGS_ADD(arena, flags, "-fsanitize=fuzzer-no-link", "-fno-sanitize=function,vptr",
                "-fno-sanitize-recover=all", "-fno-lto", "-UNDEBUG", "-Qunused-arguments",
                "-Wno-error");
}

static struct launch step(struct builder *builder, const struct build *build, const char *name,
                          const char *work) {
    struct arena *arena = &builder->project->arena;
    struct launch launch = {0};
    STRINGS_ADD(arena, &launch.argv, build->compiler->path, "-B",
                path_join(arena, builder->toolchain.support_folder, EXTENSIONS_SCRIPT), name,
                builder->project->root, work);
    return launch;
}

/* What the build read in the copy stands for the project's file. */
static struct reads reads_of_project(struct arena *arena, struct reads reads, const char *copy,
                                     const char *root) {
    FOR_EACH(read, reads) {
        const char *path = *read->path == '/' ? path_absolute(arena, read->path) : read->path;
        if (!path_is_within(copy, path))
            continue;
        read->path = arena_printf(arena, "%s%s", root, path + strlen(copy));
        read->use = path_exists(read->path) == (read->use != USE_ABSENT) ? read->use
                    : read->use == USE_ABSENT                            ? USE_TESTED
                                                                         : USE_ABSENT;
    }
    reads_add_programs(arena, &reads);
    reads_deduplicate(&reads);
    return reads;
}

static bool make(struct builder *builder, struct build *build, struct cache *cache,
                 const struct cache_slot *slot, struct launch launch, const char **output,
                 struct error *error) {
    static const char fix[] = "fix its extension modules, until `pip install .` works with clang "
                              "as CC, or set `build_extensions: false`";
    struct project *project = builder->project;
    struct arena *arena = &project->arena;
    struct launch copying = step(builder, build, "copy", slot->partial);
    struct recorder recorder;
    STRINGS_ADD(arena, &copying.argv, path_absolute(arena, project->state), cache->folder);
    strings_extend(arena, &copying.environment, launch.environment);
    path_remove(slot->partial);
    if (!folder_make(slot->partial, error) ||
        !recorder_start(&recorder, arena, builder->toolchain.support_folder, &launch.environment,
                        error))
        return false;
    build_run(builder, build, copying, "make the project's files readable");
    if (!build->blocker.reason)
        build_run(builder, build, launch, fix);
    build->commands_run++;
    const char *copy = path_join(arena, slot->partial, "copy");
    struct reads reads =
        reads_of_project(arena, recorder_finish(&recorder, arena, NULL), copy, project->root);
    path_remove(copy);
    bool ok = build->blocker.reason || cache_commit(cache, slot, reads, output, error);
    path_remove(slot->partial);
    return ok;
}

static bool has_module(struct arena *arena, const char *output) {
    struct strings files = {0};
    if (folder_files(arena, path_join(arena, output, "modules"), &files, &(struct error){0}))
        FOR_EACH(file, files)
            if (text_ends(*file, ".so"))
                return true;
    return false;
}

bool extensions_build(struct builder *builder, struct build *build, const char *folder,
                      const struct compiler *clang, const char **output, struct error *error) {
    struct arena *arena = &builder->project->arena;
    struct strings flags = {0}, variables = {0};
    struct cache cache;
    const char *script = path_join(arena, builder->toolchain.support_folder, EXTENSIONS_SCRIPT);
    extensions_flags(arena, build->target->sanitizers, &flags);
    STRINGS_PRINTF(arena, &variables, "CC=%s", clang->path);
    variables_for_build(arena, build->target, &variables);
    const char *key =
        arena_printf(arena, "python extensions %s/%s %s %s %s %s %s", builder->project->root,
                     folder, build->compiler->identity, clang->identity,
                     strings_join(arena, flags, " "), variables_digest(variables).hex,
                     digest_sha1(file_contents(arena, script, SOURCE_MAX_BYTES)).hex);
    cache_open(&cache, arena, builder->project->cache);
    struct cache_slot slot = cache_slot(&cache, key, "");
    struct launch launch = step(builder, build, "build", slot.partial);
    strings_add(arena, &launch.argv, folder);
    strings_extend(arena, &launch.argv, flags);
    launch.environment = variables;
    const char *made = builder_recall(builder, key);
    bool ok = made || (made = cache_lookup(&cache, &slot)) ||
              make(builder, build, &cache, &slot, launch, &made, error);
    cache_close(&cache);
    if (made)
        builder_remember(builder, key, made);
    *output = made && has_module(arena, made) ? made : NULL;
    return ok;
}
