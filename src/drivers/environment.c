#include "drivers/environment.h"

#include "base/files.h"
#include "base/process.h"
#include "base/text.h"
#include "base/units.h"
#include "fuzzgate.h"

#include <stdlib.h>

struct runtime {
    const char *variable;
    size_t suppressions; /* offset in `struct suppressions`; SIZE_MAX for none */
    const char *usual, *when_fuzzing, *forced;
};

/* With its default quarantine, ASan spends a short-lived process on touching new memory. */
static const struct runtime runtimes[] = {
    {"ASAN_OPTIONS", offsetof(struct suppressions, address),
     "detect_stack_use_after_return=1:quarantine_size_mb=32",
     "quarantine_size_mb=16:max_uar_stack_size_log=16:print_legend=0",
     "poison_heap=1:verify_asan_link_order=0"},
    {"LSAN_OPTIONS", offsetof(struct suppressions, leak), "print_suppressions=0", "", ""},
    {"UBSAN_OPTIONS", offsetof(struct suppressions, undefined), "", "", "print_stacktrace=1"},
    {"TSAN_OPTIONS", offsetof(struct suppressions, thread), "second_deadlock_stack=1", "",
     "report_bugs=1:atexit_sleep_ms=0:die_after_fork=0"},
    {"MSAN_OPTIONS", SIZE_MAX, "", "", ""},
};

/* One runtime can read several of the variables, so each of them carries these. */
static const char forced_in_all[] =
    "abort_on_error=0:exitcode=77:log_path=stderr:color=never:handle_segv=1:handle_abort=1:"
    "handle_sigill=1:handle_sigfpe=1:handle_sigbus=1:handle_sigtrap=1:print_summary=1";

/* AFL++ looks for some of these words, and starts only if they are there. */
static const char forced_to_abort[] =
    "abort_on_error=1:detect_leaks=0:symbolize=0:exit_code=86:handle_segv=0:handle_abort=0:"
    "handle_sigill=0:handle_sigfpe=0:handle_sigbus=0:handle_sigtrap=0";

static const char *suppressions_of(struct arena *arena, const struct target *target,
                                   const struct runtime *runtime) {
    if (runtime->suppressions == SIZE_MAX)
        return NULL;
    const char *path =
        *(const char *const *)((const char *)&target->suppressions + runtime->suppressions);
    const char *callers = getenv(runtime->variable);
    struct bytes rest = bytes_after(bytes_of(callers ? callers : ""), "suppressions=");
    if (path || !rest.size)
        return path;
    char quote[2] = {rest.data[0], '\0'};
    if (*quote == '"' || *quote == '\'')
        return arena_copy(arena, bytes_until(bytes_after(rest, quote), quote));
    rest = bytes_until(rest, ":, \t\n");
    return rest.size > 1 ? arena_copy(arena, rest) : NULL;
}

/* Suppressions match on names, which the runtime then has to look up by itself. */
static bool has_suppressions(struct arena *arena, const struct target *target) {
    for (size_t i = 0; i < LENGTH(runtimes); i++) {
        const char *own = environment_value(target->env, runtimes[i].variable);
        if (suppressions_of(arena, target, &runtimes[i]) || (own && strstr(own, "suppressions=")))
            return true;
    }
    return false;
}

static const char *options_of(struct arena *arena, const struct target *target,
                              const struct runtime *runtime, enum purpose purpose) {
    const char *own = environment_value(target->env, runtime->variable);
    const char *suppressions = suppressions_of(arena, target, runtime);
    bool names = purpose == PURPOSE_READER || has_suppressions(arena, target);
    bool fuzzing = purpose == PURPOSE_FUZZ || purpose == PURPOSE_ABORT;
    const char *parts[] = {
        runtime->usual,
        fuzzing ? runtime->when_fuzzing : "",
        fuzzing && !names ? "malloc_context_size=6" : "",
        /* Refused at once, where the runtime would first fill the block's shadow. */
        strcmp(runtime->variable, "ASAN_OPTIONS") == 0
            ? arena_printf(arena, "max_allocation_size_mb=%llu",
                           (unsigned long long)(target->rss_limit >> 20) + 1)
            : "",
        own ? own : "",
        suppressions
            ? arena_printf(arena,
                           strchr(suppressions, '"') ? "suppressions='%s'" : "suppressions=\"%s\"",
                           suppressions)
            : "",
        runtime->forced,
        target->leaks ? "detect_leaks=1" : "detect_leaks=0",
        strcmp(runtime->variable, "LSAN_OPTIONS") == 0 ? "" : "halt_on_error=1",
        purpose == PURPOSE_ABORT ? forced_to_abort : forced_in_all,
        names ? "symbolize=1" : "symbolize=0",
        purpose == PURPOSE_READER ? ""
                                  : "strip_path_prefix='':stack_trace_format='    #%n %p  (%m+%o)'",
    };
    struct strings options = {0};
    for (size_t i = 0; i < LENGTH(parts); i++)
        if (*parts[i])
            strings_add(arena, &options, parts[i]);
    return arena_printf(arena, "%s=%s", runtime->variable, strings_join(arena, options, ":"));
}

static void add_unless_set(struct arena *arena, struct strings *variables, const char *variable) {
    if (!environment_value(*variables, variable))
        strings_add(arena, variables, variable);
}

static const char *limits_of(struct arena *arena, struct metrics metrics) {
    struct strings limits = {0};
    for (const struct metric *one = metrics.items; one < LIST_END(&metrics); one++)
        strings_add(arena, &limits,
                    arena_printf(arena, "%s:%s:%s", one->name, label_real(one->min).text,
                                 label_real(one->max).text));
    return arena_printf(arena, FUZZGATE_LIMITS_VARIABLE "=%s", strings_join(arena, limits, ","));
}

void environment_of_target(struct arena *arena, const struct target *target, enum purpose purpose,
                           struct strings *variables) {
    for (size_t i = 0; i < LENGTH(runtimes); i++)
        strings_add(arena, variables, options_of(arena, target, &runtimes[i], purpose));
    if (target->metrics.count)
        strings_add(arena, variables, limits_of(arena, target->metrics));
    for (size_t i = 0; i < target->env.count; i++)
        add_unless_set(arena, variables, target->env.items[i]);
}

void environment_whole(struct arena *arena, const struct target *target, enum purpose purpose,
                       struct strings *variables) {
    environment_of_target(arena, target, purpose, variables);
    environment_inherit(arena, variables);
}
