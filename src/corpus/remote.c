#include "corpus/remote.h"

#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "os/events.h"
#include "os/process.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LISTING_MAX_BYTES = 1 << 26,
    FILE_MAX_BYTES = 1 << 28,
    RCLONE_NO_FOLDER = 3,
    SHOWN_BYTES = 400
};

bool is_rclone_remote(const char *place) {
    return place[strcspn(place, ":/")] == ':';
}

static bool too_late(struct error *error) {
    error_set(error, events_interrupt() ? "the transfer was interrupted"
                                        : "the store did not answer in time");
    return error_hint(error, "what has arrived is kept; try again, or allow more with --time");
}

static bool rclone(const struct remote *remote, const char *const *words, struct bytes input,
                   struct bytes *output, struct error *error) {
    struct launch launch = {0};
    SCOPED(task) task = {.most = LISTING_MAX_BYTES};
    if (!program_find(remote->arena, "rclone"))
        return error_refuse(
            error,
            "install it (on Debian: rclone); a folder with a colon in its name needs ./ before it",
            "that store needs rclone, which is not installed");
    STRINGS_ADD(remote->arena, &launch.argv, "rclone", "--quiet", "--retries=2",
                "--low-level-retries=3", "--contimeout=10s", "--ask-password=false");
    strings_add_array(remote->arena, &launch.argv, words);
    if (!task_start_fed(&task, launch, input, error))
        return false;
    task_wait(&task, remote->deadline);
    struct bytes printed = bytes_trim(buffer_view(&task.output));
    bool absent =
        output && WIFEXITED(task.wait_status) && WEXITSTATUS(task.wait_status) == RCLONE_NO_FOLDER;
    if (output)
        *output = bytes_of(absent ? "" : arena_copy(remote->arena, printed));
    if (task.timed_out)
        return too_late(error);
    if (task_succeeded(&task) || absent)
        return true;
    error_set(error, "rclone %s failed: %s", words[0],
              arena_copy(remote->arena, bytes_tail(printed, SHOWN_BYTES)));
    return error_hint(error, "check the store with `rclone lsd`; trying again is safe");
}

bool remote_list(const struct remote *remote, struct strings *paths, struct error *error) {
    struct bytes rest = {0};
    if (!is_rclone_remote(remote->place)) {
        bool ok = folder_files(remote->arena, remote->place, paths, error);
        for (size_t i = 0; i < paths->count; i++)
            paths->items[i] = path_relative(remote->place, paths->items[i]);
        return ok;
    }
    bool ok = rclone(remote,
                     (const char *[]){"lsf", "--recursive", "--files-only", "--max-depth=2", "--",
                                      remote->place, NULL},
                     bytes_of(""), &rest, error);
    if (ok)
        strings_extend(remote->arena, paths, bytes_split(remote->arena, rest, "\r\n"));
    return ok;
}

static bool copy(const struct remote *remote, const char *from, const char *to,
                 struct strings paths, struct error *error) {
    SCOPED(buffer) file = {0};
    bool ok = true;
    if (paths.count && is_rclone_remote(remote->place))
        return rclone(
            remote,
            (const char *[]){"copy", "--no-traverse", "--files-from-raw=-", "--", from, to, NULL},
            bytes_of(strings_join(remote->arena, paths, "\n")), NULL, error);
    for (size_t i = 0; ok && i < paths.count; i++) {
        const char *path = path_join(remote->arena, from, paths.items[i]);
        if (now() >= remote->deadline)
            ok = too_late(error);
        else if (!file_read(path, FILE_MAX_BYTES, &file, error))
            ok = from == remote->place && !path_exists(path);
        else
            ok = (to == remote->place ? file_replace : file_replace_lazily)(
                path_join(remote->arena, to, paths.items[i]), buffer_view(&file), error);
    }
    return ok;
}

bool remote_send(const struct remote *remote, const char *folder, struct strings paths,
                 struct error *error) {
    return copy(remote, folder, remote->place, paths, error);
}

bool remote_fetch(const struct remote *remote, const char *folder, struct strings paths,
                  struct error *error) {
    return copy(remote, remote->place, folder, paths, error);
}

bool remote_remove(const struct remote *remote, struct strings paths, struct error *error) {
    if (paths.count && is_rclone_remote(remote->place))
        return rclone(remote,
                      (const char *[]){"delete", "--files-from-raw=-", "--", remote->place, NULL},
                      bytes_of(strings_join(remote->arena, paths, "\n")), NULL, error);
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = path_join(remote->arena, remote->place, paths.items[i]);
        if (unlink(path) != 0 && errno != ENOENT)
            return error_system(error, "remove", path);
    }
    return true;
}
