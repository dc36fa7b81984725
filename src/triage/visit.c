#include "triage/visit.h"

#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "build/model.h"
#include "corpus/go_input.h"
#include "drivers/environment.h"
#include "drivers/guest.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/wait.h>

enum { MAX_EXECUTIONS = 1 << 14 }; /* each is a word of the command */

static const double stack_seconds = 0.3; /* for a program that was told to abort to print its own */

static bool is_go(const struct visit *visit) {
    return visit->build->variants->engine == ENGINE_GO;
}

/* It keeps the limits itself. */
static bool is_model(const struct visit *visit) {
    return visit->build->variants->engine == ENGINE_MODEL;
}

static bool is_added_seeds(const struct visit *visit) {
    return is_go(visit) && is_go_added_seeds(visit->sequence->items[0]);
}

static const char *input_path(struct arena *arena, const struct visit *visit, size_t index) {
    return arena_printf(arena, "%s/%06zu", visit->inputs, index);
}

/* Go runs each file once, so there a round takes files of its own. */
static bool write_inputs(struct visit *visit, struct arena *arena, struct error *error) {
    const struct sequence *sequence = visit->sequence;
    struct buffer go = {0};
    size_t count = is_added_seeds(visit) ? 0 : is_go(visit) ? visit->asked : sequence->count;
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        struct bytes input = sequence->items[i % sequence->count];
        if (is_go(visit))
            go_input_from(input, &go);
        ok = file_replace_lazily(input_path(arena, visit, i),
                                 is_go(visit) ? buffer_view(&go) : input, error);
    }
    while (visit->written > count)
        unlink(input_path(arena, visit, --visit->written));
    visit->written = count;
    buffer_release(&go);
    return ok;
}

static struct launch command_of(const struct visit *visit, struct arena *arena) {
    const struct target *target = visit->build->target;
    struct launch launch = {
        variant_command(arena, visit->build->variants),
        .folder = visit->package ? visit->package : visit->build->folder, .for_target = true,
        .fd_count = 2, .fds = {{visit->log.fd, STDOUT_FILENO}, {visit->log.fd, STDERR_FILENO}}};
    if (is_go(visit))
        STRINGS_ADD(arena, &launch.argv, "-test.v", "-test.failfast",
                    arena_printf(arena, "-test.run=^%s$/%s", target_binary(target),
                                 is_added_seeds(visit) ? "^seed#" : "^[0-9]+$"));
    else if (is_model(visit))
        STRINGS_ADD(arena, &launch.argv, "replay", arena_printf(arena, "%g", visit->hang_limit),
                    arena_printf(arena, "%" PRIu64, target->rss_limit));
    else
        STRINGS_ADD(arena, &launch.argv,
                    "-timeout=1000000", /* ours is watched from here; Atheris takes 0 literally */

                    arena_printf(arena, "-artifact_prefix=%s/", visit->scratch),
                    arena_printf(arena, "-rss_limit_mb=%" PRIu64, (target->rss_limit >> 20) + 1),
                    arena_printf(arena, "-detect_leaks=%d", target->leaks));
    for (size_t i = 0; !is_go(visit) && i < visit->asked; i++)
        strings_add(arena, &launch.argv, input_path(arena, visit, i % visit->sequence->count));
    /* With these, a signal makes Go and Python print the stack that was running. */
    STRINGS_ADD(arena, &launch.environment, "GOTRACEBACK=crash", "PYTHONFAULTHANDLER=1");
    environment_whole(arena, target, PURPOSE_PROBE, &launch.environment);
    return launch;
}

static bool make_folders(struct visit *visit, struct error *error) {
    if (visit->scratch)
        return true;
    if (!folder_make_temporary(&visit->arena, &visit->scratch, error))
        return false;
    visit->inputs = visit->scratch;
    return !is_go(visit) || go_mirror(&visit->arena, visit->build, visit->scratch, &visit->package,
                                      &visit->inputs, error);
}

static void start(struct visit *visit) {
    struct arena arena = {0};
    struct error error;
    visit->begun = visit->ended = 0;
    visit->aborted = 0;
    visit->cause = CAUSE_DEATH;
    visit->clean = false;
    bool ok = make_folders(visit, &error) && write_inputs(visit, &arena, &error) &&
              log_reset(&visit->log, &error);
    struct launch launch = ok ? command_of(visit, &arena) : (struct launch){0};
    if (!ok || !process_start(&launch, &visit->pid, &error))
        visit->obstacle = (struct obstacle){arena_printf(&visit->arena, "%s", error.message),
                                            arena_printf(&visit->arena, "%s", error.hint)};
    visit->moved = now();
    arena_release(&arena);
}

void visit_start(struct visit *visit, const struct build *build, const struct sequence *sequence,
                 double hang_limit) {
    uint64_t rounds = sequence->rounds > 1 ? sequence->rounds : 1;
    visit->build = build;
    visit->sequence = sequence;
    visit->hang_limit = hang_limit;
    visit->failed_starts = 0;
    visit->asked = rounds > MAX_EXECUTIONS / sequence->count && rounds > 1
                       ? MAX_EXECUTIONS
                       : rounds * sequence->count;
    start(visit);
}

/* A target's own output may leave the line unfinished, so the marks are looked for anywhere. */
static void read_progress(struct visit *visit) {
    struct arena arena = {0};
    struct buffer news = {0};
    const char *test = target_binary(visit->build->target);
    const char *begins = is_go(visit) ? arena_printf(&arena, "=== RUN   %s/", test)
                                      : arena_printf(&arena, "Running: %s/", visit->inputs);
    const char *ends = is_go(visit) ? arena_printf(&arena, "--- PASS: %s ", test)
                                    : arena_printf(&arena, "Executed %s/", visit->inputs);
    log_news(&visit->log, &news);
    log_cap(&visit->log);
    for (struct bytes rest = buffer_view(&news), line; bytes_next_line(&rest, &line);) {
        bool begun =
            bytes_contain(line, begins) && (visit->begun < visit->asked || is_added_seeds(visit));
        visit->begun += begun;
        visit->figures.executions += begun;
        if (bytes_contain(line, ends))
            visit->ended = visit->begun;
        visit->moved = begun ? now() : visit->moved;
    }
    buffer_release(&news);
    arena_release(&arena);
}

static void watch(struct visit *visit) {
    uint64_t rss = process_figure(visit->pid, "status", "VmRSS:") << 10;
    visit->figures.peak_rss_bytes =
        rss > visit->figures.peak_rss_bytes ? rss : visit->figures.peak_rss_bytes;
    bool running = visit->begun > visit->ended;
    if (visit->aborted) {
        if (now() > visit->aborted + stack_seconds)
            kill(visit->pid, SIGKILL);
    } else if (rss > visit->build->target->rss_limit) {
        visit->cause = CAUSE_MEMORY;
        kill(visit->pid, SIGKILL);
    } else if (now() > visit->moved + (running ? visit->hang_limit
                                               : later(START_SECONDS, visit->hang_limit))) {
        visit->cause = CAUSE_HANG;
        visit->aborted = now();
        kill(visit->pid, SIGABRT);
    }
}

static void fail_start(struct visit *visit) {
    struct buffer log = {0};
    log_tail(&visit->log, 0, &log);
    visit->obstacle = (struct obstacle){
        arena_printf(&visit->arena, "it %s before its first input",
                     visit->cause == CAUSE_HANG
                         ? "hung"
                         : describe_ending(&visit->arena, visit->wait_status)),
        is_go(visit) ? "mend its set-up; if its arguments have changed, remove the inputs of the "
                       "old form from its seeds and its corpus"
                     : "mend its set-up, or provide what that needs",
        arena_copy(&visit->arena, bytes_tail(buffer_view(&log), SHOWN_LOG_BYTES / 2))};
    buffer_release(&log);
}

static void read_model_ending(struct visit *visit) {
    struct buffer log = {0};
    int code = WIFEXITED(visit->wait_status) ? WEXITSTATUS(visit->wait_status) : MODEL_OBSTACLE;
    log_tail(&visit->log, 0, &log);
    if (code == MODEL_STALL)
        visit->cause = CAUSE_HANG;
    else if (code != MODEL_FAULT)
        visit->obstacle = model_obstacle(&visit->arena, buffer_view(&log), visit->wait_status);
    buffer_release(&log);
}

bool visit_poll(struct visit *visit) {
    if (!visit->pid)
        return true;
    bool over = process_ended(visit->pid, &visit->wait_status);
    read_progress(visit);
    if (!over && !is_model(visit))
        watch(visit);
    if (!over)
        return false;
    visit->pid = 0;
    visit->clean =
        visit->wait_status == 0 &&
        (is_added_seeds(visit) ? visit->ended == visit->begun : visit->ended == visit->asked);
    if (!visit->clean && is_model(visit))
        read_model_ending(visit);
    if (visit->clean || visit->begun || is_model(visit))
        return true;
    if (WIFSIGNALED(visit->wait_status) && visit->cause == CAUSE_DEATH &&
        ++visit->failed_starts < MAX_FAILED_STARTS)
        start(visit);
    else
        fail_start(visit);
    return !visit->pid;
}

void visit_stop(struct visit *visit) {
    if (visit->pid)
        process_kill(visit->pid);
    visit->pid = 0;
}

void visit_close(struct visit *visit) {
    visit_stop(visit);
    if (visit->scratch)
        path_remove(visit->scratch);
    log_close(&visit->log);
    arena_release(&visit->arena);
    *visit = (struct visit){0};
}
