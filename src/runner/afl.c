/* AFL++. Its processes share one folder, through which they exchange inputs. */
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "runner/external.h"

#include <inttypes.h>
#include <signal.h>

enum { STATISTICS_MAX_BYTES = 1 << 16 };

static const double least_hang_limit = 0.2;

static bool prepare(struct external_run *external, struct lane *lane, struct arena *arena,
                    struct launch *launch, struct error *error) {
    const struct target *target = external->assignment.build->target;
    struct strings *argv = &launch->argv;
    (void)error;
    if (!lane->hangs) {
        lane->kept = path_join(&external->arena, lane->folder, "queue");
        lane->crashes = path_join(&external->arena, lane->folder, "crashes");
        lane->hangs = path_join(&external->arena, lane->folder, "hangs");
    }
    /* It would go on counting from where an earlier process stopped. */
    path_remove(lane->folder);
    STRINGS_ADD(
        arena, argv, "afl-fuzz", "-i", external->inputs, "-o", external->folder, "-m", "none",
        lane->index || !external->assignment.shares ? "-S" : "-M", path_name(lane->folder), "-s",
        arena_printf(arena, "%" PRIu32, external_seed(external)), "-t",
        arena_printf(arena, "%d", (int)(1000 * fmax(least_hang_limit, external->hang_limit))));
    if (external->assignment.shares && !lane->index)
        STRINGS_ADD(arena, argv, "-F", external->news);
    external_add_count(arena, argv, "-G", target->max_len);
    if (external->dictionary)
        STRINGS_ADD(arena, argv, "-x", external->dictionary);
    external_add_count(arena, argv, "-E", external_runs_left(external));
    STRINGS_ADD(arena, argv, "--", external->variant->binary);
    /* None of the machine's settings is ours to change. */
    STRINGS_ADD(arena, &launch->environment, "AFL_NO_UI=1", "AFL_NO_COLOR=1", "AFL_SKIP_CPUFREQ=1",
                "AFL_NO_AFFINITY=1", "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1", "AFL_FAST_CAL=1",
                "AFL_SYNC_TIME=1");
    return true;
}

/* It writes these once it has run its inputs, now and then, and at its end. */
static void watch(const struct external_run *external, struct lane *lane, double patience) {
    SCOPED(arena) arena = {0};
    struct bytes statistics = file_contents(&arena, path_join(&arena, lane->folder, "fuzzer_stats"),
                                            STATISTICS_MAX_BYTES);
    (void)patience;
    progress_of_afl(&lane->progress, statistics, external->inherited);
}

/* "id:000000,sig:06,src:000002,time:41,execs:813,op:havoc,rep:2" */
static bool classify(const char *name, struct bytes log, struct engine_crash *crash) {
    uint64_t number = bytes_number(bytes_after(bytes_of(name), ",sig:"), 10);
    (void)log;
    crash->wait_status = number && number < NSIG ? (int)number : SIGABRT;
    return text_starts(name, "id");
}

static const struct external_engine engine = {
    SIGINT,         PURPOSE_ABORT,       .reads_news = true, .prepare = prepare,
    .watch = watch, .classify = classify};

const struct driver afl_driver = {"afl", ENGINE_AFL, .external = &engine, .reviewed = true,
                                  EXTERNAL_OPERATIONS};
