/* Compares the keys of two versions of a target. These make no check weaker, and are left out:
 * title, tags, reason, compiler, toolchain, builds and retention. */
#include "gate/strictness.h"

#include "base/text.h"
#include "base/units.h"
#include "build/kind.h"
#include "config/kind_setup.h"

#include <inttypes.h>

enum { DEFAULT_MAX_LEN = 1 << 16 };

/* A check is lost by adding a flag of the first list, or by removing one of the second. */
static const char *const flags_that_weaken[] = {"-fno-sanitize=*",
                                                "-fno-sanitize-address-*",
                                                "-fno-sanitize-coverage*",
                                                "-fno-sanitize-memory-*",
                                                "-fno-sanitize-thread-*",
                                                "-fsanitize-recover*",
                                                "-fsanitize-coverage-allowlist=*",
                                                "-fsanitize-undefined-ignore-overflow-pattern=*",
                                                "-fsanitize-address-use-after-return=never",
                                                "-[amt]san-*",
                                                "*asan-*=0",
                                                "-DNDEBUG",
                                                "-DNDEBUG=*",
                                                "NDEBUG",
                                                "-U_GLIBCXX_*",
                                                "-U_FORTIFY_SOURCE",
                                                "-U__SANITIZE_*",
                                                "-fwrapv*",
                                                "-fno-strict-overflow",
                                                "-fno-delete-null-pointer-checks",
                                                "-ftrivial-auto-var-init=[zp]*",
                                                "-fcommon",
                                                "*overflow-checks=[nf]*",
                                                "*overflow-checks=off",
                                                "*debug-assertions=[nf]*",
                                                "*debug-assertions=off",
                                                NULL};
static const char *const flags_that_check[] = {"-fsanitize=*",
                                               "-fsanitize-address-use-after-scope",
                                               "-UNDEBUG",
                                               "-ftrapv",
                                               "-D_GLIBCXX_ASSERTIONS*",
                                               "-D_GLIBCXX_DEBUG*",
                                               "-D_GLIBCXX_SANITIZE_*",
                                               "-D_FORTIFY_SOURCE=*",
                                               "-D_LIBCPP_HARDENING_MODE=*",
                                               NULL};

/* Any other sanitizer option may hide a report. */
static const char *const options_that_check[] = {"detect_*=[12t]*", "check_*=[1t]*",
                                                 "strict_*=[1t]*",  "*_mismatch=[1t]*",
                                                 "report_*=[1t]*",  NULL};
static const char *const options_of_output[] = {"verbosity=*",
                                                "print_*",
                                                "symbolize*",
                                                "color=*",
                                                "*symbolizer*",
                                                "fast_unwind_on_*",
                                                "strip_path_prefix=*",
                                                "suppressions=*",
                                                NULL};

static struct strings words_in_variables(struct arena *arena, struct strings env,
                                         const char *name_ending, const char *separators) {
    struct strings words = {0};
    for (size_t i = 0; i < env.count; i++) {
        struct bytes variable = bytes_of(env.items[i]);
        if (text_ends(arena_copy(arena, bytes_until(variable, "=")), name_ending))
            strings_extend(arena, &words,
                           bytes_split(arena, bytes_after(variable, "="), separators));
    }
    return words;
}

struct strings target_sanitizer_options(struct arena *arena, const struct target *target) {
    return words_in_variables(arena, target->env, "SAN_OPTIONS", ":, \t\n");
}

struct strings target_flag_words(struct arena *arena, const struct target *target) {
    static const char separators[] = " \t\n\"';";
    struct strings words = words_in_variables(arena, target->env, "FLAGS", separators);
    strings_extend(arena, &words, target->cflags);
    strings_extend(arena, &words, target->ldflags);
    struct strings build = bytes_split(arena, bytes_of(or_empty(target->place)), separators);
    for (size_t i = 0; i < build.count; i++) {
        const char *value = strstr(build.items[i], "FLAGS=");
        strings_add(arena, &words, value ? value + strlen("FLAGS=") : build.items[i]);
    }
    return words;
}

static void compare_flags(struct comparison *c) {
    struct strings before = target_flag_words(c->arena, c->before),
                   after = target_flag_words(c->arena, c->after);
    for (size_t i = 0; i < after.count; i++)
        if (text_matches(after.items[i], flags_that_weaken) &&
            !strings_contain(before, after.items[i]))
            NOTE_LOSS(c, "adds the flag %s, which turns checks off", after.items[i]);
    for (size_t i = 0; i < before.count; i++)
        if (text_matches(before.items[i], flags_that_check) &&
            !strings_contain(after, before.items[i]))
            NOTE_LOSS(c, "removes the flag %s, which turned checks on", before.items[i]);
}

static void compare_sanitizer_options(struct comparison *c) {
    struct strings before = target_sanitizer_options(c->arena, c->before),
                   after = target_sanitizer_options(c->arena, c->after);
    for (size_t i = 0; i < after.count; i++)
        if (!strings_contain(before, after.items[i]) &&
            !text_matches(after.items[i], options_that_check) &&
            !text_matches(after.items[i], options_of_output))
            NOTE_LOSS(c, "sets the sanitizer option %s", after.items[i]);
    for (size_t i = 0; i < before.count; i++)
        if (!strings_contain(after, before.items[i]) &&
            text_matches(before.items[i], options_that_check))
            NOTE_LOSS(c, "removes the sanitizer option %s", before.items[i]);
}

static struct strings names_of(struct arena *arena, const char *const *names, unsigned bits) {
    struct strings chosen = {0};
    for (size_t i = 0; names[i]; i++)
        if (bits >> i & 1)
            strings_add(arena, &chosen, names[i]);
    return chosen;
}

static void compare_checks(struct comparison *c) {
    const struct target *a = c->before, *b = c->after;
    note_removed(c, "sanitizers", names_of(c->arena, sanitizer_names, a->sanitizers),
                 names_of(c->arena, sanitizer_names, b->sanitizers));
    if (a->leaks && !b->leaks)
        NOTE_LOSS(c, "sets `leaks: false`");
    if (!a->allow_constant && b->allow_constant)
        NOTE_LOSS(c, "sets `allow_constant: true`");
    note_added(c, "ignore_frames", a->ignore_frames, b->ignore_frames);
    note_removed(c, "must_reach", a->must_reach, b->must_reach);
    FOR_EACH(old, a->metrics) {
        const struct metric *newer = b->metrics.items;
        while (newer < LIST_END(&b->metrics) && strcmp(newer->name, old->name) != 0)
            newer++;
        if (newer == LIST_END(&b->metrics))
            NOTE_LOSS(c, "takes %s out of `metrics`", old->name);
        else if (newer->min < old->min || newer->max > old->max)
            NOTE_LOSS(c, "loosens the limits of the metric %s", old->name);
    }
    if (a->seed_generator.count && !b->seed_generator.count)
        NOTE_LOSS(c, "removes `seed_generator`");
    note_added(c, "writable", a->writable, b->writable);
    note_added(c, "pass_env", a->pass_env, b->pass_env);
}

static void compare_limits(struct comparison *c) {
    const struct target *a = c->before, *b = c->after;
    uint64_t old_len = a->max_len ? a->max_len : DEFAULT_MAX_LEN,
             new_len = b->max_len ? b->max_len : DEFAULT_MAX_LEN;
    if (b->timeout > a->timeout)
        NOTE_LOSS(c, "raises `timeout` from %s to %s", label_duration(a->timeout).text,
                  label_duration(b->timeout).text);
    if (b->rss_limit > a->rss_limit)
        NOTE_LOSS(c, "raises `rss_limit` from %s to %s", label_size(a->rss_limit).text,
                  label_size(b->rss_limit).text);
    if (a->slow && !b->slow)
        NOTE_LOSS(c, "removes `slow`");
    else if (a->slow && b->slow > a->slow)
        NOTE_LOSS(c, "raises `slow` from %gs to %gs", a->slow, b->slow);
    if (new_len < old_len)
        NOTE_LOSS(c, "lowers `max_len` from %" PRIu64 " to %" PRIu64 " bytes", old_len, new_len);
}

static void compare_search(struct comparison *c) {
    const struct target *a = c->before, *b = c->after;
    unsigned old_engines = a->engines ? a->engines : ENGINE_BIT(ENGINE_NATIVE),
             new_engines = b->engines ? b->engines : ENGINE_BIT(ENGINE_NATIVE);
    /* Every other engine sees more than the blind one. */
    if (old_engines & ~new_engines & ~ENGINE_BIT(ENGINE_BLIND) &&
        (a->engines || kind_of(a)->building->engines & ENGINE_BIT(ENGINE_NATIVE)))
        NOTE_LOSS(c, "changes `engine` from %s to %s", engines_text(c->arena, a->engines),
                  engines_text(c->arena, b->engines));
    note_added(c, "disable_means", names_of(c->arena, mean_names, a->disable_means),
               names_of(c->arena, mean_names, b->disable_means));
    if (a->value_profile && !b->value_profile)
        NOTE_LOSS(c, "turns `value_profile` off");
    if (a->dict && !b->dict)
        NOTE_LOSS(c, "removes the dictionary %s", a->dict);
    if (b->weight < a->weight)
        NOTE_LOSS(c, "lowers `weight` from %g to %g", a->weight, b->weight);
}

static void compare_when_it_runs(struct comparison *c) {
    const struct target *a = c->before, *b = c->after;
    const char *requirement = shell_join(c->arena, b->requires),
               *fallback = shell_join(c->arena, b->fallback);
    if (b->posture > a->posture)
        NOTE_LOSS(c, "lowers `posture` from %s to %s", posture_names[a->posture],
                  posture_names[b->posture]);
    /* A required target without a fallback is inconclusive where its requirement fails. */
    if (*requirement && (b->posture == POSTURE_OPTIONAL || *fallback) &&
        strcmp(requirement, shell_join(c->arena, a->requires)) != 0)
        NOTE_LOSS(c, "sets `requires`, so that fuzzing is left out where %s fails", requirement);
    if (*fallback && strcmp(fallback, shell_join(c->arena, a->fallback)) != 0)
        NOTE_LOSS(c, "lets %s stand in for fuzzing, as `fallback`", fallback);
    if (target_is_built_here(b) || b->paths.count)
        note_removed(c, "paths", a->paths, b->paths);
    if (!target_is_built_here(b) && b->paths.count && !a->paths.count)
        NOTE_LOSS(c, "sets `paths`, so that other changes no longer select the target");
}

static void compare_what_it_runs(struct comparison *c) {
    const struct target *a = c->before, *b = c->after;
    if (kind_of(a) != kind_of(b)) {
        NOTE_LOSS(c, "replaces a %s target with a %s target", kind_of(a)->name, kind_of(b)->name);
        return;
    }
    if (a->binary || b->binary)
        note_replaced(c, "binary", target_binary(a), target_binary(b));
    if (target_is_program(a) || target_is_program(b))
        note_replaced(c, "program", shell_join(c->arena, a->program),
                      shell_join(c->arena, b->program));
    if (kind_of(a)->setup->compare)
        kind_of(a)->setup->compare(c);
}

struct strings target_keys_lost(struct arena *arena, const struct target *before,
                                const struct target *after) {
    struct comparison comparison = {arena, before, after};
    compare_when_it_runs(&comparison);
    compare_what_it_runs(&comparison);
    compare_checks(&comparison);
    compare_flags(&comparison);
    compare_sanitizer_options(&comparison);
    compare_limits(&comparison);
    compare_search(&comparison);
    return comparison.lost;
}
