/* libFuzzer, and Atheris, which is built on it. */
#include "base/files.h"
#include "base/text.h"
#include "drivers/environment.h"
#include "drivers/guest.h"

#include <inttypes.h>
#include <signal.h>

static bool prepare(struct guest *guest, struct lane *lane, struct arena *arena,
                    struct launch *launch, struct error *error) {
    const struct target *target = guest->assignment.build->target;
    struct strings *argv = &launch->argv;
    (void)error;
    lane->kept = guest->inputs;
    lane->crashes = lane->folder;
    *argv = variant_command(arena, guest->variant);
    STRINGS_ADD(arena, argv, arena_printf(arena, "-artifact_prefix=%s/", lane->folder),
                arena_printf(arena, "-seed=%" PRIu32, guest_seed(guest)),
                arena_printf(arena, "-timeout=%d", (int)(guest->hang_limit + 0.999)),
                arena_printf(arena, "-rss_limit_mb=%" PRIu64, (target->rss_limit >> 20) + 1),
                arena_printf(arena, "-max_len=%" PRIu64, target->max_len),
                arena_printf(arena, "-detect_leaks=%d", target->leaks),
                arena_printf(arena, "-use_value_profile=%d", target->value_profile),
                "-print_final_stats=1", "-print_funcs=0");
    if (guest->dictionary)
        strings_add(arena, argv, arena_printf(arena, "-dict=%s", guest->dictionary));
    if (guest->assignment.runs)
        strings_add(arena, argv,
                    arena_printf(arena, "-runs=%" PRIu64, guest_runs_left(guest) % INT32_MAX));
    strings_add(arena, argv, guest->inputs);
    environment_whole(arena, target, PURPOSE_FUZZ, &launch->environment);
    return true;
}

static bool classify(const char *name, struct bytes log, struct incident *incident) {
    (void)log;
    incident->cause = text_starts(name, "leak-")      ? CAUSE_LEAK
                      : text_starts(name, "timeout-") ? CAUSE_HANG
                      : text_starts(name, "oom-")     ? CAUSE_MEMORY
                                                      : CAUSE_DEATH;
    return !text_starts(name, "slow-unit-");
}

#define LIBFUZZER_PARTS                                                                            \
    SIGUSR1, .ends_at_crash = true, .prepare = prepare, .read_line = progress_of_libfuzzer,        \
        .classify = classify

static bool open_libfuzzer(const struct assignment *assignment, void **fuzzer,
                           struct error *error) {
    static const struct guest_engine engine = {ENGINE_LIBFUZZER, LIBFUZZER_PARTS};
    return guest_open(&engine, assignment, fuzzer, error);
}

static bool open_atheris(const struct assignment *assignment, void **fuzzer, struct error *error) {
    static const struct guest_engine engine = {ENGINE_ATHERIS, LIBFUZZER_PARTS};
    return guest_open(&engine, assignment, fuzzer, error);
}

const struct driver libfuzzer_driver = {"libfuzzer", .open = open_libfuzzer, GUEST_OPERATIONS};
const struct driver atheris_driver = {"atheris", .open = open_atheris, GUEST_OPERATIONS};
