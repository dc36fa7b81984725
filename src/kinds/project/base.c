#include "kinds/project/base.h"

#include "base/files.h"
#include "base/text.h"
#include "build/build.h"
#include "config/known.h"
#include "kinds/project/systems.h"
#include "os/git.h"

/* Any other file may be one of the build system's, whose names are not known. */
static bool cannot_change_commands(const char *path) {
    static const char *const patterns[] = {"*.md",
                                           "*.rst",
                                           "*.h",
                                           "*.hh",
                                           "*.h[px][px]",
                                           "*" SEEDS_FOLDER "/*",
                                           "*" KNOWN_PATH,
                                           "*" CONFIG_NAME,
                                           "*compile_commands.json",
                                           NULL};
    return source_language(path) != LANGUAGE_NONE || text_matches(path, patterns);
}

/* Compares the head's files with the index of the base's checkout. */
static bool keeps_commands(struct arena *arena, const struct build *head) {
    struct error error;
    struct bytes top, changed, added;
    if (!GIT(arena, head->folder, &top, &error, "rev-parse", "--show-toplevel") ||
        !GIT(arena, NULL, &changed, &error, "--work-tree", top.data, "diff", "-z", "--name-only",
             "--no-relative", ":/") ||
        !GIT(arena, NULL, &added, &error, "--work-tree", top.data, "ls-files", "-z", "--others",
             "--full-name", "--exclude-standard", ":/"))
        return false;
    struct strings paths = bytes_split(arena, changed, "");
    strings_extend(arena, &paths, bytes_split(arena, added, ""));
    FOR_EACH(path, paths)
        if (!cannot_change_commands(*path))
            return false;
    return true;
}

/* The head's generated files would bring the change into the base. One in the working tree blocks
 * the base's build as it is read, so only those elsewhere are looked for. */
static bool uses_outside_files(struct arena *arena, const struct build *head) {
    static const char *const of_machine[] = {"/etc/*", "/usr/*", "/proc/*",
                                             "/sys/*", "/dev/*", NULL};
    struct reads reads = build_reads(arena, head);
    FOR_EACH(read, reads) {
        const char *real = path_real(arena, read->path);
        if (read->use == USE_READ && !path_is_system(real) && !text_matches(real, of_machine) &&
            !path_is_within(head->folder, real) && !path_is_folder(real) &&
            !file_mentions(real, "\177ELF"))
            return true;
    }
    return !reads.complete;
}

bool project_prepare_base(struct arena *arena, struct target *target, const struct build *head) {
    if (!system_of(target->place)->function && !path_exists(target->place) &&
        !uses_outside_files(arena, head) && keeps_commands(arena, head))
        target->place = path_join(arena, head->folder, head->target->place);
    return true;
}
