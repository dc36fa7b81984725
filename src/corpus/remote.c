#include "corpus/remote.h"

#include "base/events.h"
#include "base/files.h"
#include "base/process.h"
#include "base/text.h"
#include "base/units.h"

#include <sys/wait.h>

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
    struct task task = {.most = LISTING_MAX_BYTES};
    if (!program_find(remote->arena, "rclone")) {
        error_usage(error, "that store needs rclone, which is not installed");
        return error_hint(
            error,
            "install it (on Debian: rclone); a folder with a colon in its name needs ./ before it");
    }
    STRINGS_ADD(remote->arena, &launch.argv, "rclone", "--quiet", "--retries=2",
                "--low-level-retries=3", "--contimeout=10s", "--ask-password=false");
    strings_add_array(remote->arena, &launch.argv, words);
    bool ok = task_start_fed(&task, launch, input, error);
    if (ok)
        task_wait(&task, remote->deadline);
    struct bytes printed = bytes_trim(buffer_view(&task.output));
    bool absent =
        output && WIFEXITED(task.wait_status) && WEXITSTATUS(task.wait_status) == RCLONE_NO_FOLDER;
    if (output)
        *output = bytes_of(absent ? "" : arena_copy(remote->arena, printed));
    if (ok && task.timed_out) {
        ok = too_late(error);
    } else if (ok && !task_succeeded(&task) && !absent) {
        error_set(error, "rclone %s failed: %s", words[0],
                  arena_copy(remote->arena, bytes_tail(printed, SHOWN_BYTES)));
        ok = error_hint(error, "check the store with `rclone lsd`; trying again is safe");
    }
    buffer_release(&task.output);
    return ok;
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
    for (struct bytes line; ok && bytes_next_line(&rest, &line);)
        strings_add(remote->arena, paths, arena_copy(remote->arena, line));
    return ok;
}

static bool copy(const struct remote *remote, const char *from, const char *to,
                 struct strings paths, struct error *error) {
    struct buffer file = {0};
    bool ok = true;
    if (paths.count && is_rclone_remote(remote->place))
        return rclone(
            remote,
            (const char *[]){"copy", "--no-traverse", "--files-from-raw=-", "--", from, to, NULL},
            bytes_of(strings_join(remote->arena, paths, "\n")), NULL, error);
    for (size_t i = 0; ok && i < paths.count; i++)
        ok = (now() < remote->deadline || too_late(error)) &&
             file_read(path_join(remote->arena, from, paths.items[i]), FILE_MAX_BYTES, &file,
                       error) &&
             (to == remote->place ? file_replace : file_replace_lazily)(
                 path_join(remote->arena, to, paths.items[i]), buffer_view(&file), error);
    buffer_release(&file);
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
