#include "os/git.h"

#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "os/process.h"

#include <ctype.h>
#include <unistd.h>

enum { GIT_OUTPUT_BYTES = 1 << 27 };

static bool run(struct arena *arena, const char *folder, const char *const *words, double seconds,
                struct task *task, struct error *error) {
    struct launch launch = {.folder = folder};
    STRINGS_ADD(arena, &launch.argv, "git", "--no-optional-locks", "-c", "core.hooksPath=/dev/null",
                "-c", "core.safecrlf=false");
    strings_add_array(arena, &launch.argv, words);
    STRINGS_ADD(arena, &launch.environment, "LC_ALL=C");
    for (char **variable = environ; *variable; variable++)
        if (!text_starts(*variable, "GIT_DIR=") && !text_starts(*variable, "GIT_WORK_TREE=") &&
            !text_starts(*variable, "GIT_INDEX_FILE=") && !text_starts(*variable, "LC_ALL="))
            strings_add(arena, &launch.environment, *variable);
    return task_run(task, launch, now() + seconds, error);
}

bool git_run(struct arena *arena, const char *folder, const char *const *words, double seconds,
             struct bytes *output, struct error *error) {
    SCOPED(task) task = {.most = GIT_OUTPUT_BYTES, .verbatim = true};
    bool ok = run(arena, folder, words, seconds, &task, error);
    struct bytes printed = buffer_view(&task.output);
    while (printed.size && isspace((unsigned char)printed.data[printed.size - 1]))
        printed.size--;
    printed.data = arena_copy(arena, printed);
    if (output)
        *output = printed;
    if (ok && task.timed_out)
        return error_set(error, "git %s did not end in time", words[0]);
    return ok &&
           (task_succeeded(&task) || error_set(error, "git %s failed: %s", words[0], printed.data));
}

const char *git_commit(struct arena *arena, bool *dirty) {
    SCOPED(task) task = {.stdout_only = true};
    struct error ignored;
    const char *commit = NULL, *words[] = {"status", "--porcelain=v2", "--branch", "-uno", NULL};
    const char *head[] = {"rev-parse", "--verify", "HEAD", NULL};
    *dirty = false;
    if (run(arena, NULL, words, GIT_QUICK_SECONDS, &task, &ignored) && task_succeeded(&task))
        for (struct bytes rest = buffer_view(&task.output), line; bytes_next_line(&rest, &line);) {
            if (bytes_start(line, "# branch.oid ") && !bytes_after(line, "(initial)").data)
                commit = arena_copy(arena, bytes_after(line, "# branch.oid "));
            *dirty |= !bytes_start(line, "#");
        }
    *dirty |= task.timed_out;
    if (task.timed_out && run(arena, NULL, head, GIT_QUICK_SECONDS, &task, &ignored) &&
        task_succeeded(&task))
        commit = arena_copy(arena, bytes_trim(buffer_view(&task.output)));
    return commit;
}

const char *git_folder(struct arena *arena) {
    const char *here = path_absolute(arena, ".");
    for (const char *top = here; strcmp(top, "/") != 0; top = path_folder(arena, top))
        if (path_exists(path_join(arena, top, ".git")))
            return top == here ? NULL : path_relative(top, here);
    return NULL;
}
