#include "build/tool_cache.h"

#include "base/files.h"
#include "build/cache.h"
#include "build/variables.h"

void tool_cache_open(struct tool_cache *cache, struct arena *arena, const char *folder,
                     struct strings variables) {
    struct digest ignored;
    *cache = (struct tool_cache){arena_printf(arena, "%s.reads", folder),
                                 arena_printf(arena, "%s.variables", folder),
                                 variables_digest(variables)};
    cache->is_new = !manifest_check(&cache->states, cache->manifest, &ignored, &cache->changed);
    cache->variables_changed =
        !bytes_equal(file_contents(arena, cache->variables_path, sizeof cache->variables.hex),
                     bytes_of(cache->variables.hex));
}

void tool_cache_close(struct tool_cache *cache) {
    file_states_release(&cache->states);
}

/* What the tool did not build again still depends on what was read for it before. */
static bool save(struct tool_cache *cache, struct arena *arena, const char *folder,
                 struct reads reads, struct error *error) {
    struct cache outputs;
    struct digest digest;
    bool settled;
    cache_open(&outputs, arena, folder);
    reads = cache_outside_reads(&outputs, reads);
    cache_close(&outputs);
    reads_add_programs(arena, &reads);
    manifest_read(arena, cache->manifest, &reads);
    reads_deduplicate(&reads);
    FOR_EACH(read, reads)
        if (*read->path == '/' && !path_exists(read->path))
            read->use = USE_ABSENT;
    reads.complete = true;
    return manifest_write(&cache->states, cache->manifest, &reads, &digest, &settled, error) &&
           file_replace_lazily(cache->variables_path, bytes_of(cache->variables.hex), error);
}

bool tool_cache_run(struct tool_cache *cache, struct builder *builder, struct build *build,
                    struct launch launch, const char *fix, struct bytes *output,
                    struct error *error) {
    SCOPED(arena) scratch = {0};
    struct recorder recorder;
    bool ok = recorder_start(&recorder, &scratch, builder->toolchain.support_folder,
                             &launch.environment, error);
    if (ok) {
        *output = build_run(builder, build, launch, fix);
        struct reads reads = recorder_finish(&recorder, &scratch, path_name(launch.argv.items[0]));
        ok = !(reads.count || cache->is_new || cache->changed.count || cache->variables_changed) ||
             save(cache, &scratch, builder->project->cache, reads, error);
    }
    strings_add(&builder->project->arena, &build->manifests, cache->manifest);
    return ok;
}
