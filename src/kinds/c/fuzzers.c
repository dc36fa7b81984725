#include "kinds/c/fuzzers.h"

#include "base/files.h"
#include "base/text.h"
#include "build/programs.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_fuzzer(const char *path) {
    return access(path, X_OK) == 0 && !strstr(path_name(path), ".so") &&
           file_mentions(path, "\177ELF") && engine_of_program(path) != ENGINE_BLIND &&
           (file_mentions(path, "LLVMFuzzerTestOneInput") ||
            file_mentions(path, "LLVMFuzzerRunDriver"));
}

/* The build directory is removed, so the shared libraries in it that `user` names go beside the
 * programs, whose run path has their own folder. */
static bool collect_libraries(struct arena *arena, struct strings files, const char *user,
                              const char *to, struct error *error) {
    FOR_EACH(file, files) {
        const char *name = path_name(*file), *copy;
        if (!(text_ends(name, ".so") || strstr(name, ".so.")) ||
            path_exists(copy = path_join(arena, to, name)) || !file_mentions(user, name) ||
            !file_mentions(*file, "\177ELF"))
            continue;
        if (!file_copy(path_real(arena, *file), copy, error) ||
            !collect_libraries(arena, files, copy, to, error))
            return false;
    }
    return true;
}

static double seconds_of(struct timespec time) {
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* A plain Make, CMake or Meson build leaves its programs where it made them. Those that were in the
 * checkout before the build are left out. */
bool fuzzers_collect(struct arena *arena, const struct build_dir *build_dir,
                     struct timespec started, const char *to, struct error *error) {
    struct strings made = {0}, others = {0};
    struct stat status;
    bool ok = folder_make(to, error) && folder_files(arena, build_dir->out, &made, error),
         any = false;
    for (size_t i = 0; ok && i < made.count; i++) {
        const char *real = realpath(made.items[i], NULL);
        any |= is_fuzzer(made.items[i]);
        ok = file_copy(real ? real : made.items[i],
                       path_join(arena, to, path_relative(build_dir->out, made.items[i])), error);
        free((void *)real);
    }
    /* Where $OUT has the fuzzers, what can be listed of the rest is enough. */
    ok = ok &&
         (folder_files(arena, build_dir->folder, &others, any ? &(struct error){0} : error) || any);
    for (size_t i = 0; ok && !any && i < others.count; i++)
        if (lstat(others.items[i], &status) == 0 && S_ISREG(status.st_mode) &&
            seconds_of(status.st_mtim) >= seconds_of(started) &&
            !strstr(others.items[i], "/CMakeFiles/") && is_fuzzer(others.items[i]))
            ok =
                file_copy(others.items[i], path_join(arena, to, path_name(others.items[i])), error);
    struct strings kept = {0};
    ok = ok && folder_files(arena, to, &kept, error);
    for (size_t i = 0; ok && i < kept.count; i++)
        ok = !is_fuzzer(kept.items[i]) ||
             collect_libraries(arena, others, kept.items[i], path_folder(arena, kept.items[i]),
                               error);
    return ok;
}

struct strings fuzzers_in(struct arena *arena, const char *folder) {
    struct strings paths = {0}, names = {0};
    bool listed = folder_files(arena, folder, &paths, &(struct error){0});
    for (size_t i = 0; listed && i < paths.count; i++)
        if (is_fuzzer(paths.items[i]))
            strings_add(arena, &names, path_relative(folder, paths.items[i]));
    return names;
}
