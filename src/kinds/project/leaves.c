#include "kinds/project/leaves.h"

#include "base/files.h"
#include "base/map.h"
#include "base/text.h"
#include "build/recorder.h"

static bool uses_compiled_code(struct logged_use use) {
    static const char *const compiled[] = {"*.o", "*.obj", "*.a", "*.so", "*.so.[0-9]*", NULL};
    static const char *const linkers[] = {"ld",     "ld.*",     "*-ld",   "*-ld.*",   "ar", "*-ar",
                                          "ranlib", "*-ranlib", "clang*", "collect2", NULL};
    return use.use == USE_LOADED || (use.use == USE_READ && text_matches(use.path, compiled) &&
                                     !text_matches(use.program, linkers));
}

static void count(struct map *counts, const char *path, int step) {
    map_put_number(counts, path, map_number(counts, path) + step);
}

struct strings leaves_among(struct arena *arena, struct strings files, struct built_copy built,
                            struct bytes log, struct commands commands) {
    SCOPED(map) real_paths = {0}, other_reads = {0}, first_read = {0};
    struct strings leaves = {0};
    const char *folder = path_real(arena, built.build_dir);
    int64_t position = 0, last_use = 0;
    for (struct logged_use use; recorder_next_use(&log, &use);) {
        if (use.use != USE_READ && use.use != USE_LOADED)
            continue;
        if (!map_has(&real_paths, use.path))
            map_put(&real_paths, use.path, path_real(arena, use.path));
        const char *real = map_get(&real_paths, use.path);
        if (!path_is_within(folder, real))
            continue;
        position++;
        last_use = uses_compiled_code(use) ? position : last_use;
        if (!map_has(&first_read, real))
            map_put_number(&first_read, real, position);
        count(&other_reads, real, 1);
    }
    FOR_EACH(command, commands)
        FOR_EACH(source, command->sources)
            count(&other_reads, path_real(arena, source->path), -(command->makes != OUTPUT_NONE));
    FOR_EACH(file, files) {
        const char *real = path_real(arena, path_join(arena, built.copy, *file));
        enum language language = source_language(*file);
        if ((language == LANGUAGE_C || language == LANGUAGE_CXX) &&
            !map_number(&other_reads, real) &&
            (!map_has(&first_read, real) || map_number(&first_read, real) > last_use))
            strings_add(arena, &leaves, *file);
    }
    return leaves;
}
