#include "build/seed_archives.h"

#include "base/files.h"
#include "build/kind.h"
#include "corpus/archive.h"
#include "corpus/folder.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static bool save_seed(void *folder, struct bytes seed, struct error *error) {
    return corpus_save(folder, seed, &(bool){0}, error);
}

bool seed_archive_add(struct builder *builder, struct build *build, const char *archive,
                      struct error *error) {
    struct arena *arena = &builder->project->arena;
    struct stat status;
    if (stat(archive, &status) != 0)
        return true;
    const char *folder = builder_folder(
        builder, arena_printf(arena, "seeds %s %lld %lld.%ld", path_absolute(arena, archive),
                              (long long)status.st_size, (long long)status.st_mtim.tv_sec,
                              status.st_mtim.tv_nsec));
    char *partial = arena_printf(arena, "%s.%d", folder, (int)getpid());
    bool ok =
        path_exists(folder) || (folder_make(partial, error) &&
                                archive_each(archive, save_seed, partial, &(uint64_t){0}, error) &&
                                (rename(partial, folder) == 0 || path_exists(folder) ||
                                 error_system(error, "write", folder)));
    path_remove(partial);
    if (ok)
        strings_add_once(arena, &build_amend(builder, build)->seeds, folder);
    else if (error->usage)
        build->blocker =
            (struct blocker){arena_printf(arena, "%s", error->message), "fix what makes that file"};
    return ok || error->usage;
}

bool seed_archives_unpack(struct builder *builder, struct build *build, struct error *error) {
    struct arena *arena = &builder->project->arena;
    struct strings archives = {0}, others = {0};
    FOR_EACH(place, build->target->seeds)
        strings_add(arena, seed_place_is_archive(*place) ? &archives : &others, *place);
    if (archives.count)
        build_amend(builder, build)->seeds = others;
    FOR_EACH(archive, archives)
        if (!seed_archive_add(builder, build, *archive, error))
            return false;
    return true;
}
