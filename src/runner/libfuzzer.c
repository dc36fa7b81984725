/* libFuzzer, and the engines that are built on it. */
#include "base/text.h"
#include "runner/external.h"

#include <inttypes.h>
#include <signal.h>

static bool prepare(struct external_run *external, struct lane *lane, struct arena *arena,
                    struct launch *launch, struct error *error) {
    const struct target *target = external->assignment.build->target;
    struct strings *argv = &launch->argv;
    (void)error;
    *argv = variant_command(arena, external->variant);
    STRINGS_ADD(
        arena, argv, arena_printf(arena, "-artifact_prefix=%s/", lane->folder),
        arena_printf(arena, "-seed=%" PRIu32, external_seed(external)),
        arena_printf(arena, "-timeout=%d", (int)(external->hang_limit + 0.999)),
        arena_printf(arena, "-rss_limit_mb=%" PRIu64, (target->rss_limit + (1 << 20) - 1) >> 20),
        arena_printf(arena, "-max_len=%" PRIu64, target->max_len),
        arena_printf(arena, "-detect_leaks=%d", target->leaks),
        arena_printf(arena, "-use_value_profile=%d", target->value_profile), "-print_final_stats=1",
        "-print_funcs=0");
    if (target->only_ascii)
        strings_add(arena, argv, "-only_ascii=1");
    if (external->dictionary)
        STRINGS_PRINTF(arena, argv, "-dict=%s", external->dictionary);
    if (external->assignment.runs)
        STRINGS_PRINTF(arena, argv, "-runs=%" PRIu64, external_runs_left(external) % INT32_MAX);
    strings_add(arena, argv, external->inputs);
    return true;
}

static bool prepare_ignoring(struct external_run *external, struct lane *lane, struct arena *arena,
                             struct launch *launch, struct error *error) {
    bool ok = prepare(external, lane, arena, launch, error);
    if (external->stacks.count && !external->every_crash)
        STRINGS_PRINTF(arena, &launch->argv, "--ignore=%s",
                       strings_join(arena, external->stacks, ","));
    return ok;
}

static bool classify(const char *name, struct bytes log, struct engine_crash *crash) {
    (void)log;
    crash->cause = text_starts(name, "leak-")      ? CAUSE_LEAK
                   : text_starts(name, "timeout-") ? CAUSE_HANG
                   : text_starts(name, "oom-")     ? CAUSE_MEMORY
                                                   : CAUSE_DEATH;
    return !text_starts(name, "slow-unit-");
}

const struct external_engine libfuzzer_engine = {SIGUSR1, .ends_at_crash = true, .prepare = prepare,
                                                 .read_line = progress_of_libfuzzer,
                                                 .classify = classify};

const struct external_engine ignoring_engine = {
    SIGUSR1, .ends_at_crash = true, .prepare = prepare_ignoring, .read_line = progress_of_libfuzzer,
    .classify = classify};

const struct external_engine ignoring_engine_on_sigint = {
    SIGINT, .ends_at_crash = true, .prepare = prepare_ignoring, .read_line = progress_of_libfuzzer,
    .classify = classify};

const struct driver libfuzzer_driver = {"libfuzzer", ENGINE_LIBFUZZER,
                                        .external = &libfuzzer_engine, EXTERNAL_OPERATIONS};
