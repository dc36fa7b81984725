/* AFL++. Its processes share one folder, through which they exchange inputs. */
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "drivers/environment.h"
#include "drivers/guest.h"

#include <inttypes.h>
#include <signal.h>

enum { STATISTICS_MAX_BYTES = 1 << 16 };

static const double least_hang_limit = 0.2;

static bool prepare(struct guest *guest, struct lane *lane, struct arena *arena,
                    struct launch *launch, struct error *error) {
    const struct target *target = guest->assignment.build->target;
    struct strings *argv = &launch->argv;
    (void)error;
    if (!lane->kept) {
        lane->kept = path_join(&guest->arena, lane->folder, "queue");
        lane->crashes = path_join(&guest->arena, lane->folder, "crashes");
        lane->hangs = path_join(&guest->arena, lane->folder, "hangs");
    }
    /* It would go on counting from where an earlier process stopped. */
    path_remove(lane->folder);
    STRINGS_ADD(
        arena, argv, "afl-fuzz", "-i", guest->inputs, "-o", guest->folder, "-m", "none",
        lane->index || !guest->assignment.shares ? "-S" : "-M", path_name(lane->folder), "-s",
        arena_printf(arena, "%" PRIu32, guest_seed(guest)), "-t",
        arena_printf(arena, "%d", (int)(1000 * later(least_hang_limit, guest->hang_limit))));
    if (guest->assignment.shares && !lane->index)
        STRINGS_ADD(arena, argv, "-F", guest->news);
    if (target->max_len)
        STRINGS_ADD(arena, argv, "-G", arena_printf(arena, "%" PRIu64, target->max_len));
    if (guest->dictionary)
        STRINGS_ADD(arena, argv, "-x", guest->dictionary);
    if (guest->assignment.runs)
        STRINGS_ADD(arena, argv, "-E", arena_printf(arena, "%" PRIu64, guest_runs_left(guest)));
    STRINGS_ADD(arena, argv, "--", guest->variant->binary);
    /* None of the machine's settings is ours to change. */
    STRINGS_ADD(arena, &launch->environment, "AFL_NO_UI=1", "AFL_NO_COLOR=1", "AFL_SKIP_CPUFREQ=1",
                "AFL_NO_AFFINITY=1", "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1", "AFL_FAST_CAL=1",
                "AFL_SYNC_TIME=1");
    environment_whole(arena, target, PURPOSE_ABORT, &launch->environment);
    return true;
}

/* It writes these once it has run its inputs, now and then, and at its end. */
static void watch(const struct guest *guest, struct lane *lane, double patience) {
    struct arena arena = {0};
    struct bytes statistics = file_contents(&arena, path_join(&arena, lane->folder, "fuzzer_stats"),
                                            STATISTICS_MAX_BYTES);
    (void)patience;
    progress_of_afl(&lane->progress, statistics, guest->inherited);
    arena_release(&arena);
}

/* "id:000000,sig:06,src:000002,time:41,execs:813,op:havoc,rep:2" */
static bool classify(const char *name, struct bytes log, struct incident *incident) {
    uint64_t number = bytes_number(bytes_after(bytes_of(name), ",sig:"), 10);
    (void)log;
    incident->wait_status = number && number < NSIG ? (int)number : SIGABRT;
    return text_starts(name, "id");
}

static bool open_afl(const struct assignment *assignment, void **fuzzer, struct error *error) {
    static const struct guest_engine engine = {ENGINE_AFL,         SIGINT,
                                               .reads_news = true, .prepare = prepare,
                                               .watch = watch,     .classify = classify};
    return guest_open(&engine, assignment, fuzzer, error);
}

const struct driver afl_driver = {"afl", .reviewed = true, .open = open_afl, GUEST_OPERATIONS};
