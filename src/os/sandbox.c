#include "os/sandbox.h"

#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "os/confine.h"
#include "os/events.h"
#include "os/mirror.h"

#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    SCRATCH_MAX_BYTES = 1 << 30,
    SCRATCH_MAX_FILES = 200000,
    FREE_SPACE_SHARE = 4, /* one sandbox takes no more than this part of what is free */
    LEFTOVER_SHARE = 8,   /* of the limit: past it, leftover files are removed */
    GROWTH_SHARE = 16,    /* of the limit: when the disk has lost this much, it is measured */
};

static const double measure_seconds = 2, poll_seconds = 0.05;

static bool has_mirror(const struct sandbox *sandbox) {
    return sandbox->folder && sandbox->folder != sandbox->root;
}

static struct scratch_use free_space(void) {
    struct statvfs disk;
    return statvfs(scratch_path(), &disk) == 0 && disk.f_blocks
               ? (struct scratch_use){(uint64_t)disk.f_bavail * disk.f_frsize, disk.f_ffree}
               : (struct scratch_use){UINT64_MAX, UINT64_MAX};
}

void sandbox_allow(struct sandbox *sandbox, const char *path) {
    strings_add(&sandbox->arena, &sandbox->writable, path_real(&sandbox->arena, path));
}

static const char *writable_path(struct sandbox *sandbox, const char *written) {
    struct arena *arena = &sandbox->arena;
    const char *home = getenv("HOME");
    return path_absolute(arena, home && text_starts(written, "~/")
                                    ? path_join(arena, home, written + 2)
                                    : path_join(arena, sandbox->root, written));
}

/* The mirror may have a copy in the place of a writable path. */
static bool link_writable(struct sandbox *sandbox, const char *path, struct error *error) {
    struct arena *arena = &sandbox->arena;
    if (!path_is_within(sandbox->root, path))
        return true;
    const char *relative = path_relative(sandbox->root, path),
               *place = path_join(arena, sandbox->folder, relative);
    if (strchr(relative, '/') &&
        !mirror_own_folder(sandbox->folder, path_folder(arena, relative), error))
        return false;
    path_remove(place);
    return link_make(path, place, error);
}

static bool is_below_another(struct strings paths, const char *path) {
    for (size_t i = 0; i < paths.count; i++)
        if (strcmp(paths.items[i], path) != 0 && path_is_within(paths.items[i], path))
            return true;
    return false;
}

static bool make_working_folder(struct sandbox *sandbox, struct strings written,
                                struct error *error) {
    struct strings paths = {0};
    bool ok = true;
    for (size_t i = 0; i < written.count; i++) {
        const char *path = writable_path(sandbox, written.items[i]);
        if (!path_exists(path) && !folder_make(path, error))
            return error_hint(error, "make it, or remove it from `writable`");
        strings_add(&sandbox->arena, &paths, path);
        sandbox_allow(sandbox, path);
        const char *real = path_real(&sandbox->arena, path);
        if (path_is_within(real, sandbox->root) || strcmp(real, "/") == 0)
            sandbox->folder = sandbox->root;
    }
    sandbox->sources = sandbox->root;
    if (sandbox->folder)
        return true;
    if (!mirror_make(&sandbox->arena, sandbox->root, confinement_in_force() != CONFINEMENT_LANDLOCK,
                     &sandbox->folder, &sandbox->sources, error))
        return false;
    sandbox_allow(sandbox, sandbox->folder);
    for (size_t i = 0; ok && i < paths.count; i++)
        ok = is_below_another(paths, paths.items[i]) ||
             link_writable(sandbox, paths.items[i], error);
    return ok;
}

bool sandbox_open(struct sandbox *sandbox, const char *root, struct strings writable,
                  struct error *error) {
    static size_t opened;
    struct arena *arena = &sandbox->arena;
    *sandbox = (struct sandbox){0};
    if (!scratch_make(error))
        return false;
    sandbox->root = path_real(arena, root);
    sandbox->own = arena_printf(arena, "%s/%zu", scratch_path(), ++opened);
    const char *files = arena_printf(arena, "%s.files", sandbox->own),
               *temporary = path_join(arena, sandbox->own, "tmp");
    if (!folder_make(temporary, error) || !make_working_folder(sandbox, writable, error) ||
        !folder_make(files, error))
        return false;
    sandbox_allow(sandbox, sandbox->own);
    sandbox_allow(sandbox, files);
    sandbox->files = files;
    sandbox->most_free = free_space();
    uint64_t share = sandbox->most_free.bytes / FREE_SPACE_SHARE;
    sandbox->limit = (struct scratch_use){share < SCRATCH_MAX_BYTES ? share : SCRATCH_MAX_BYTES,
                                          SCRATCH_MAX_FILES};
    sandbox->opened = scratch_clock();
    sandbox->next_measure = now() + measure_seconds;
    return true;
}

void sandbox_close(struct sandbox *sandbox) {
    if (has_mirror(sandbox))
        path_remove(sandbox->folder);
    if (sandbox->own)
        path_remove(sandbox->own);
    if (sandbox->files)
        path_remove(sandbox->files);
    arena_release(&sandbox->arena);
    *sandbox = (struct sandbox){0};
}

/* Without Landlock, a script that is started by its real path would find the real files beside
 * itself. */
static struct strings words_in_mirror(const struct sandbox *sandbox, struct arena *arena,
                                      struct strings words) {
    struct strings moved = {0};
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i],
                   *twin = path_join(arena, sandbox->folder, path_relative(sandbox->root, word));
        strings_add(arena, &moved, *word == '/' && path_exists(twin) ? twin : word);
    }
    return moved;
}

bool sandbox_prepare(struct sandbox *sandbox, size_t slot, struct arena *arena,
                     struct launch *launch, struct error *error) {
    struct strings variables = {0};
    const char *layer = arena_printf(arena, "%s/layer%zu", sandbox->own, slot);
    launch->for_target = true;
    launch->folder = launch->folder ? launch->folder : sandbox->folder;
    STRINGS_ADD(arena, &variables, arena_printf(arena, "TMPDIR=%s/tmp", sandbox->own),
                arena_printf(arena, "PWD=%s", launch->folder));
    for (size_t i = 0; i < launch->environment.count; i++)
        if (!environment_value(variables, launch->environment.items[i]))
            strings_add(arena, &variables, launch->environment.items[i]);
    launch->environment = variables;
    if (confinement_in_force() == CONFINEMENT_COPY)
        launch->argv = words_in_mirror(sandbox, arena, launch->argv);
    path_remove(layer);
    return confine_launch(arena, sandbox->writable, layer, launch, error);
}

static struct scratch_use measure(const struct sandbox *sandbox, double leftovers_since) {
    struct scratch_use own = scratch_measure(sandbox->own, leftovers_since),
                       files = scratch_measure(sandbox->files, 0),
                       mirror = has_mirror(sandbox)
                                    ? scratch_measure(sandbox->folder, leftovers_since)
                                    : (struct scratch_use){0};
    return (struct scratch_use){own.bytes + files.bytes + mirror.bytes,
                                own.files + files.files + mirror.files};
}

static bool exceeds(struct scratch_use use, struct scratch_use limit, uint64_t share) {
    return use.bytes > limit.bytes / share || use.files > limit.files / share;
}

bool sandbox_is_full(struct sandbox *sandbox) {
    if (!sandbox->files || sandbox->full)
        return sandbox->full;
    struct scratch_use left = free_space(), *most = &sandbox->most_free;
    most->bytes = left.bytes > most->bytes ? left.bytes : most->bytes;
    most->files = left.files > most->files ? left.files : most->files;
    struct scratch_use lost = {most->bytes - left.bytes, most->files - left.files};
    if (now() < sandbox->next_measure && !exceeds(lost, sandbox->limit, GROWTH_SHARE))
        return false;
    struct scratch_use use = measure(sandbox, 0);
    if (exceeds(use, sandbox->limit, LEFTOVER_SHARE))
        use = measure(sandbox, sandbox->opened);
    *most = free_space();
    sandbox->next_measure = now() + measure_seconds;
    return sandbox->full = exceeds(use, sandbox->limit, 1);
}

bool sandbox_run(struct sandbox *sandbox, struct task *task, struct launch launch, double deadline,
                 struct error *error) {
    if (!sandbox_prepare(sandbox, 0, &sandbox->arena, &launch, error) ||
        !task_start(task, launch, error))
        return false;
    while (!task_poll(task, sandbox_is_full(sandbox) ? 0 : deadline))
        events_wait(fmin(deadline, now() + poll_seconds), &task->output_fd, 1);
    return true;
}
