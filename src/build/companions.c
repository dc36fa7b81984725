/* The files that OSS-Fuzz keeps beside a program: its seeds, its dictionary and its options. */
#include "build/kind.h"

#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "corpus/archive.h"
#include "corpus/folder.h"
#include "engine/pool.h"

#include <ctype.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OPTIONS_MAX_BYTES = 1 << 20 };

static bool save_seed(void *folder, struct bytes seed, struct error *error) {
    return corpus_save(folder, seed, &(bool){0}, error);
}

static bool unpack_seeds(struct builder *builder, struct build *build, struct target *target,
                         const char *zip, struct error *error) {
    struct arena *arena = &builder->project->arena;
    struct stat status;
    if (stat(zip, &status) != 0)
        return true;
    const char *folder = builder_folder(
        builder, arena_printf(arena, "seeds %s %lld %lld.%ld", zip, (long long)status.st_size,
                              (long long)status.st_mtim.tv_sec, status.st_mtim.tv_nsec));
    char *partial = arena_printf(arena, "%s.%d", folder, (int)getpid());
    bool ok =
        path_exists(folder) || (folder_make(partial, error) &&
                                archive_each(zip, save_seed, partial, &(uint64_t){0}, error) &&
                                (rename(partial, folder) == 0 || path_exists(folder) ||
                                 error_system(error, "write", folder)));
    path_remove(partial);
    if (ok)
        strings_add(arena, &target->seeds, folder);
    else if (error->usage)
        build->obstacle = (struct obstacle){arena_printf(arena, "%s", error->message),
                                            "mend what makes that file"};
    return ok || error->usage;
}

/* What the configuration sets wins. */
static void take_engine_option(struct arena *arena, struct target *target, const char *folder,
                               const char *name, const char *value) {
    uint64_t number = bytes_number(bytes_of(value), 10);
    if (strcmp(name, "max_len") == 0 && !target->max_len)
        target->max_len = number < INPUT_MAX_BYTES ? number : INPUT_MAX_BYTES;
    else if (strcmp(name, "timeout") == 0 && number && target->timeout == DEFAULT_TIMEOUT_SECONDS)
        target->timeout = earlier((double)number, BOX_MAX_SECONDS);
    else if (strcmp(name, "rss_limit_mb") == 0 && number && number < UINT32_MAX &&
             target->rss_limit >> 20 == DEFAULT_RSS_LIMIT_MIB)
        target->rss_limit = number << 20;
    else if (strcmp(name, "dict") == 0 && !target->dict)
        target->dict = path_join(arena, folder, value);
    else if (strcmp(name, "detect_leaks") == 0 && strcmp(value, "0") == 0)
        target->leaks = false;
    else if (strcmp(name, "use_value_profile") == 0)
        target->value_profile |= number != 0;
}

static void take_sanitizer_option(struct arena *arena, struct target *target, char *section,
                                  const char *name, const char *value) {
    for (char *at = section; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    const char *variable = arena_printf(arena, "%s_OPTIONS=", section);
    for (size_t i = 0; i < target->env.count; i++)
        if (text_starts(target->env.items[i], variable)) {
            target->env.items[i] = arena_printf(arena, "%s%s=%s:%s", variable, name, value,
                                                target->env.items[i] + strlen(variable));
            return;
        }
    strings_add(arena, &target->env, arena_printf(arena, "%s%s=%s", variable, name, value));
}

static void read_options(struct arena *arena, struct target *target, const char *path) {
    struct bytes rest = bytes_without_bom(file_contents(arena, path, OPTIONS_MAX_BYTES));
    struct bytes section = bytes_of("");
    for (struct bytes line; bytes_next_line(&rest, &line);) {
        line = bytes_trim(line);
        if (bytes_start(line, "["))
            section = bytes_trim(bytes_until(bytes_after(line, "["), "]"));
        struct bytes key = bytes_until(line, "=:#;[");
        if (!key.size || key.size == line.size)
            continue;
        const char *name = arena_copy(arena, bytes_trim(key));
        const char *value = arena_copy(
            arena, bytes_trim((struct bytes){key.data + key.size + 1, line.size - key.size - 1}));
        char *owner = arena_copy(arena, section);
        if (strcmp(owner, "libfuzzer") == 0 || strcmp(name, "detect_leaks") == 0)
            take_engine_option(arena, target, path_folder(arena, path), name, value);
        else if (text_ends(owner, "san"))
            take_sanitizer_option(arena, target, owner, name, value);
    }
}

bool companions_read(struct builder *builder, struct build *build, const char *program,
                     struct error *error) {
    struct arena *arena = &builder->project->arena;
    if (build->has_companions)
        return true;
    build->has_companions = true;
    struct target *target = build_amend(builder, build);
    const char *dictionary = arena_printf(arena, "%s.dict", program);
    read_options(arena, target, arena_printf(arena, "%s.options", program));
    if (!target->dict && path_exists(dictionary))
        target->dict = dictionary;
    return unpack_seeds(builder, build, target, arena_printf(arena, "%s_seed_corpus.zip", program),
                        error);
}
