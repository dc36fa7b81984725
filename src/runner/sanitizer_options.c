#include "runner/sanitizer_options.h"

#include "base/text.h"
#include "os/process.h"

#include <stdlib.h>

struct runtime {
    const char *variable;
    size_t suppressions; /* offset in `struct suppressions`; SIZE_MAX for none */
    const char *usual, *when_fuzzing, *forced;
};

enum {
    QUARANTINE_MIB = 256,      /* ASan's default */
    QUARANTINE_LIMIT_PARTS = 8 /* it counts towards `rss_limit`, of which it gets no more */
};

/* docs/engine.md compares these with the sanitizers' defaults. */
static const struct runtime runtimes[] = {
    {"ASAN_OPTIONS", offsetof(struct suppressions, address), "detect_stack_use_after_return=1",
     "print_legend=0", "poison_heap=1:verify_asan_link_order=0"},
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
bool has_suppressions(struct arena *arena, const struct target *target) {
    for (size_t i = 0; i < LENGTH(runtimes); i++) {
        const char *own = environment_value(target->env, runtimes[i].variable);
        if (suppressions_of(arena, target, &runtimes[i]) || (own && strstr(own, "suppressions=")))
            return true;
    }
    return false;
}

/* The engine watches the size of allocations too, but not under TSan. A larger block is refused at
 * once, where the runtime would first fill its shadow. */
static const char *memory_options(struct arena *arena, const struct target *target,
                                  const struct runtime *runtime) {
    unsigned long long limit_mib = (target->rss_limit + (1 << 20) - 1) >> 20;
    unsigned long long share_mib = limit_mib / QUARANTINE_LIMIT_PARTS;
    const char *own = environment_value(target->env, runtime->variable);
    /* A refusal that only returns NULL would hide the block from the engine. */
    bool returns_null = own && strstr(own, "allocator_may_return_null=1");
    if (strcmp(runtime->variable, "ASAN_OPTIONS") == 0)
        return arena_printf(arena, "max_allocation_size_mb=%llu:quarantine_size_mb=%llu",
                            returns_null ? 0 : limit_mib,
                            share_mib < QUARANTINE_MIB ? share_mib + !share_mib : QUARANTINE_MIB);
    return strcmp(runtime->variable, "TSAN_OPTIONS") == 0
               ? arena_printf(arena, "max_allocation_size_mb=%llu", limit_mib)
               : "";
}

/* A program's exit is no fault, so a handler of its own that exits would hide a crash. Several
 * variables reach one runtime, so the target's choice in any of them stands for all. */
static const char *handler_options(const struct target *target) {
    for (size_t i = 0; i < target->env.count; i++)
        if (strstr(target->env.items[i], "allow_user_segv_handler="))
            return "";
    return target_is_program(target) ? "allow_user_segv_handler=0" : "";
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
        memory_options(arena, target, runtime),
        handler_options(target),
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

void sanitizer_options_add(struct arena *arena, const struct target *target, enum purpose purpose,
                           struct strings *variables) {
    for (size_t i = 0; i < LENGTH(runtimes); i++)
        strings_add(arena, variables, options_of(arena, target, &runtimes[i], purpose));
}

/* Whether `forced` gives the setting's name another value. */
static bool contradicts(const char *forced, const char *setting) {
    for (struct bytes rest = bytes_of(forced); rest.data; rest = bytes_after(rest, ":"))
        if (bytes_equal(bytes_until(rest, "="), bytes_until(bytes_of(setting), "=")))
            return !bytes_equal(bytes_until(rest, ":"), bytes_of(setting));
    return false;
}

bool sanitizer_option_is_overruled(const char *setting) {
    bool overruled =
        contradicts(forced_in_all, setting) ||
        contradicts("halt_on_error=1:symbolize=:strip_path_prefix=:stack_trace_format=", setting);
    for (size_t i = 0; i < LENGTH(runtimes); i++)
        overruled |= contradicts(runtimes[i].forced, setting);
    return overruled;
}
