/* Go's own engine. It writes beside the test, so it runs in a mirror of the package. */
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "drivers/environment.h"
#include "drivers/guest.h"

#include <inttypes.h>
#include <signal.h>

/* Its worker answers ten times a second, and we look about as often. */
static const double least_patience = 0.4;

bool go_mirror(struct arena *arena, const struct build *build, const char *scratch,
               const char **package, const char **inputs, struct error *error) {
    const struct target *target = build->target;
    const char *real = build->folder,
               *absolute = path_absolute(arena, path_join(arena, real, target->go));
    real = path_is_within(real, absolute) ? real : absolute;
    const char *way = arena_printf(arena, "%s/testdata/fuzz/", absolute + strlen(real));
    *package = arena_printf(arena, "%s/tree%s", scratch, absolute + strlen(real));
    *inputs = arena_printf(arena, "%s/testdata/fuzz/%s", *package, target_binary(target));
    bool ok = folder_make(*inputs, error);
    for (const char *slash = way; ok && slash[1]; slash = strchr(slash + 1, '/')) {
        struct strings names = {0};
        const char *level = arena_copy(arena, (struct bytes){way, (size_t)(slash - way) + 1});
        const char *folder = arena_printf(arena, "%s%s", real, level);
        ok = folder_names(arena, folder, &names, error);
        for (size_t i = 0; ok && i < names.count; i++)
            ok = link_make(path_join(arena, folder, names.items[i]),
                           arena_printf(arena, "%s/tree%s%s", scratch, level, names.items[i]),
                           error);
    }
    return ok;
}

static bool prepare(struct guest *guest, struct lane *lane, struct arena *arena,
                    struct launch *launch, struct error *error) {
    const struct target *target = guest->assignment.build->target;
    const char *inputs;
    if (!go_mirror(arena, guest->assignment.build, lane->folder, &launch->folder, &inputs, error))
        return false;
    lane->kept = guest->inputs;
    lane->crashes = lane->crashes ? lane->crashes : arena_copy(&guest->arena, bytes_of(inputs));
    launch->argv = variant_command(arena, guest->variant);
    /* Its minimiser would lose the input at the deadline, and can slip to another defect. */
    STRINGS_ADD(arena, &launch->argv, "-test.run=^$", "-test.parallel=1",
                "-test.fuzzminimizetime=0x",
                arena_printf(arena, "-test.fuzz=^%s$", target_binary(target)),
                arena_printf(arena, "-test.fuzzcachedir=%s", path_folder(arena, guest->inputs)));
    if (guest->assignment.runs)
        strings_add(arena, &launch->argv,
                    arena_printf(arena, "-test.fuzztime=%" PRIu64 "x", guest_runs_left(guest)));
    STRINGS_ADD(arena, &launch->environment, arena_printf(arena, "TMPDIR=%s", lane->folder));
    environment_whole(arena, target, PURPOSE_FUZZ, &launch->environment);
    return true;
}

/* Go gives an input ten seconds, says nothing of one that is running at the end, and has no limit
 * on memory. When its worker dies, though, it saves the input. */
static void watch(const struct guest *guest, struct lane *lane, double patience) {
    struct progress *progress = &lane->progress;
    if (progress->behaviours && progress->behaviours <= guest->inherited)
        progress->behaviours = guest->inherited + 1;
    if (!lane->pid || lane->stuck || !progress->fuzzing)
        return;
    uint64_t reads = process_figure(lane->pid, "io", "syscr:");
    if (!lane->worker)
        lane->worker = process_child_of(lane->pid);
    if (reads != lane->pulse || !reads)
        lane->last_pulse = now();
    lane->pulse = reads;
    uint64_t rss = process_figure(lane->worker, "status", "VmRSS:") << 10;
    progress->peak_rss_bytes = rss > progress->peak_rss_bytes ? rss : progress->peak_rss_bytes;
    if ((rss > guest->assignment.build->target->rss_limit ||
         now() > lane->last_pulse + later(least_patience, patience)) &&
        (lane->worker = process_child_of(lane->pid)))
        lane->stuck = kill(lane->worker, SIGABRT) == 0;
}

/* A worker's own last words are lost, so the probe has to tell what ended it. */
static bool classify(const char *name, struct bytes log, struct incident *incident) {
    (void)name;
    if (bytes_contain(log, "fuzzing process hung or terminated"))
        incident->cause = CAUSE_HANG;
    return true;
}

static bool open_go(const struct assignment *assignment, void **fuzzer, struct error *error) {
    static const struct guest_engine engine = {ENGINE_GO,
                                               SIGINT,
                                               .ends_at_crash = true,
                                               .prepare = prepare,
                                               .read_line = progress_of_go,
                                               .watch = watch,
                                               .classify = classify};
    return guest_open(&engine, assignment, fuzzer, error);
}

const struct driver go_driver = {"go", .open = open_go, GUEST_OPERATIONS};
