#include "kinds/c/companions.h"

#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "build/seed_archives.h"
#include "engine/pool.h"
#include "runner/sanitizer_options.h"

enum {
    OPTIONS_MAX_BYTES = 1 << 20,
    LIBFUZZER_MAX_LEN = 4096, /* its default, which a harness or its mutator may count on */
};

/* The options of OSS-Fuzz's runner that decide what ASan reports, where they differ from ours. */
static const char oss_fuzz_asan_options[] =
    "alloc_dealloc_mismatch=0:allocator_may_return_null=1:check_malloc_usable_size=0:"
    "detect_odr_violation=0:max_uar_stack_size_log=16";

struct option {
    const char *section, *name, *value;
};

/* Whether the target now runs as the option says. A value from the configuration takes precedence.
 */
static bool take_engine_option(struct arena *arena, struct target *target, const char *folder,
                               struct option option) {
    const char *name = option.name;
    uint64_t number = bytes_number(bytes_of(option.value), 10);
    if (strcmp(name, "dict") == 0) {
        const char *path = path_join(arena, folder, option.value);
        target->dict = target->dict || !path_exists(path) ? target->dict : path;
        return target->dict == path;
    }
    if (!*option.value || option.value[strspn(option.value, "0123456789")])
        return false;
    if (strcmp(name, "max_len") == 0) {
        uint64_t most = number < INPUT_MAX_BYTES ? number : INPUT_MAX_BYTES;
        target->max_len = target->max_len ? target->max_len : most;
        target->cuts_seeds = most && target->max_len == most;
        return !most || target->cuts_seeds;
    }
    if (strcmp(name, "timeout") == 0) {
        if (number && target->timeout == DEFAULT_TIMEOUT_SECONDS)
            target->timeout = fmin((double)number, BOX_MAX_SECONDS);
        return target->timeout == (double)number;
    }
    if (strcmp(name, "rss_limit_mb") == 0) {
        if (number && number < UINT32_MAX && target->rss_limit >> 20 == DEFAULT_RSS_LIMIT_MIB)
            target->rss_limit = number << 20;
        return target->rss_limit >> 20 == number;
    }
    if (strcmp(name, "detect_leaks") == 0)
        return (target->leaks &= number != 0) == (number != 0);
    if (strcmp(name, "use_value_profile") == 0)
        return (target->value_profile |= number != 0) == (number != 0);
    if (strcmp(name, "only_ascii") == 0)
        target->only_ascii = number != 0;
    return strcmp(name, "only_ascii") == 0;
}

/* What the variable has already comes later, and so takes precedence. */
static void add_sanitizer_options(struct arena *arena, struct target *target, const char *name,
                                  const char *options) {
    const char *variable = arena_printf(arena, "%s=", name);
    for (size_t i = 0; i < target->env.count; i++)
        if (text_starts(target->env.items[i], variable)) {
            target->env.items[i] = arena_printf(arena, "%s%s:%s", variable, options,
                                                target->env.items[i] + strlen(variable));
            return;
        }
    strings_add(arena, &target->env, arena_printf(arena, "%s%s", variable, options));
}

static bool take_option(struct arena *arena, struct target *target, const char *folder,
                        struct option option) {
    static const char *const sections[] = {"asan", "lsan", "ubsan", "tsan", "msan", NULL};
    static const char *const variables[] = {"ASAN_OPTIONS", "LSAN_OPTIONS", "UBSAN_OPTIONS",
                                            "TSAN_OPTIONS", "MSAN_OPTIONS"};
    int sanitizer = text_index(option.section, sections);
    if (strcmp(option.section, "libfuzzer") == 0 ||
        (sanitizer >= 0 && strcmp(option.name, "detect_leaks") == 0))
        return take_engine_option(arena, target, folder, option);
    const char *setting = arena_printf(arena, "%s=%s", option.name, option.value);
    if (sanitizer < 0 || sanitizer_option_is_overruled(setting))
        return false;
    add_sanitizer_options(arena, target, variables[sanitizer], setting);
    return true;
}

/* Returns the options that are not obeyed. */
static struct strings read_options(struct arena *arena, struct target *target, const char *path) {
    struct bytes rest = bytes_without_bom(file_contents(arena, path, OPTIONS_MAX_BYTES));
    struct strings unobeyed = {0};
    struct option option = {""};
    for (struct bytes line; bytes_next_line(&rest, &line);) {
        line = bytes_trim(line);
        if (bytes_start(line, "["))
            option.section =
                arena_copy(arena, bytes_trim(bytes_until(bytes_after(line, "["), "]")));
        struct bytes key = bytes_until(line, "=:#;[");
        if (!key.size || key.size == line.size)
            continue;
        struct bytes value = {key.data + key.size + 1, line.size - key.size - 1};
        option.name = arena_copy(arena, bytes_trim(key));
        option.value = arena_copy(arena, bytes_trim(bytes_until(value, "#")));
        if (!take_option(arena, target, path_folder(arena, path), option))
            strings_add(
                arena, &unobeyed,
                arena_printf(arena, "[%s] %s=%s", option.section, option.name, option.value));
    }
    return unobeyed;
}

bool companions_read(struct builder *builder, struct build *build, const char *program,
                     bool for_oss_fuzz, struct error *error) {
    struct arena *arena = &builder->project->arena;
    if (build->has_companions)
        return true;
    build->has_companions = true;
    struct target *target = build_amend(builder, build);
    const char *dictionary = arena_printf(arena, "%s.dict", program);
    struct strings unobeyed =
        read_options(arena, target, arena_printf(arena, "%s.options", program));
    if (target->only_ascii && build->engines & ENGINE_BIT(ENGINE_AFL))
        strings_add(arena, &unobeyed, "only_ascii under AFL++");
    if (unobeyed.count)
        build->note = arena_printf(arena, "%s%sthese keys of %s.options are not obeyed: %s",
                                   build->note ? build->note : "", build->note ? "; " : "",
                                   path_name(program), strings_join(arena, unobeyed, ", "));
    if (for_oss_fuzz) {
        add_sanitizer_options(arena, target, "ASAN_OPTIONS", oss_fuzz_asan_options);
        target->default_max_len = LIBFUZZER_MAX_LEN;
    }
    if (!target->dict && path_exists(dictionary))
        target->dict = dictionary;
    return seed_archive_add(builder, build, arena_printf(arena, "%s_seed_corpus.zip", program),
                            error);
}
