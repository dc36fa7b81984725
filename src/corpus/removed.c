#include "corpus/removed.h"

#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "os/events.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum { DAY_SECONDS = 86400, BLOCK_BYTES = 4096 };

/* Each removal is a folder in this one, named <time in ns>-<bytes on disk>. */
static const char *removals_of(struct arena *arena, const char *folder) {
    return arena_printf(arena, "%s/.removed/%s", path_folder(arena, folder), path_name(folder));
}

/* A corpus may be a link to another file system. A file that has gone needs no moving. */
static bool move(const char *from, const char *to, struct error *error) {
    if (rename(from, to) == 0)
        return true;
    int reason = errno;
    if (reason == EXDEV)
        return file_copy(from, to, error) &&
               (unlink(from) == 0 || error_system(error, "remove", from));
    if (reason == ENOENT && !path_exists(from))
        return true;
    errno = reason;
    return error_system(error, "move", from);
}

bool removed_take(const char *folder, struct corpus *corpus, struct error *error) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < corpus->count; i++)
        if (corpus->items[i].leaving)
            bytes += (corpus->items[i].size / BLOCK_BYTES + 1) * BLOCK_BYTES;
    if (!bytes)
        return true;
    SCOPED(arena) arena = {0};
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    const char *removal =
        arena_printf(&arena, "%s/%012lld.%09ld-%" PRIu64, removals_of(&arena, folder),
                     (long long)time.tv_sec, time.tv_nsec, bytes);
    bool ok = folder_make(removal, error);
    for (size_t i = 0; ok && i < corpus->count; i++) {
        struct corpus_file *file = &corpus->items[i];
        if (!file->leaving)
            continue;
        /* Files that a user has put into subfolders may share a name. */
        const char *name = path_relative(folder, file->path);
        ok = file->removed =
            move(file->path,
                 strchr(name, '/') ? arena_printf(&arena, "%s/%zu-%s", removal, i, path_name(name))
                                   : path_join(&arena, removal, name),
                 error);
    }
    return ok;
}

bool removed_restore(const char *folder, uint64_t *restored, struct error *error) {
    SCOPED(arena) arena = {0};
    struct strings paths = {0};
    const char *removals = removals_of(&arena, folder);
    bool ok = folder_files(&arena, removals, &paths, error);
    for (size_t i = 0; ok && i < paths.count && !events_interrupt(); i++) {
        SCOPED(buffer) input = {0};
        bool added = false;
        ok = file_read(paths.items[i], SIZE_MAX, &input, error) &&
             corpus_save(folder, buffer_view(&input), &added, error) &&
             (unlink(paths.items[i]) == 0 || error_system(error, "remove", paths.items[i]));
        *restored += added;
    }
    if (ok && !events_interrupt())
        path_remove(removals);
    return ok;
}

static void delete_removal(const char *removal, double deadline) {
    SCOPED(arena) arena = {0};
    struct strings names = folder_list(&arena, removal);
    for (size_t i = 0; i < names.count && now() < deadline; i++)
        unlink(path_join(&arena, removal, names.items[i]));
    rmdir(removal);
}

void removed_expire(const char *state, double deadline) {
    SCOPED(arena) arena = {0};
    const char *all = path_join(&arena, state, "corpus/.removed");
    struct strings targets = folder_list(&arena, all);
    for (size_t t = 0; t < targets.count; t++) {
        const char *folder = path_join(&arena, all, targets.items[t]);
        struct strings removals = folder_list(&arena, folder);
        uint64_t older_bytes = 0;
        for (size_t i = removals.count; i-- > 0 && now() < deadline;) {
            struct bytes name = bytes_of(removals.items[i]);
            older_bytes += i + 1 < removals.count ? bytes_number(bytes_after(name, "-"), 10) : 0;
            if (older_bytes > REMOVED_MAX_BYTES ||
                difftime(time(NULL), (time_t)bytes_number(name, 10)) >
                    REMOVED_KEPT_DAYS * DAY_SECONDS)
                delete_removal(path_join(&arena, folder, name.data), deadline);
        }
    }
}
