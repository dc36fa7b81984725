#include "runner/external.h"

#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "os/events.h"
#include "runner/environment.h"
#include "runner/worker.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

enum { FAILED_EXITS = 2 };

static const double scan_seconds = 1, restart_seconds = 0.05, exit_seconds = 0.25;
static const double stop_patience = 0.4, longest_stop = 5;

bool external_open(const struct assignment *assignment, void **fuzzer, struct error *error) {
    struct external_run *external = *fuzzer = memory_zeroed(sizeof *external);
    struct arena *arena = &external->arena;
    external->assignment = *assignment;
    external->engine = assignment->driver->external;
    external->variant = &assignment->build->externals[assignment->driver->id];
    external->folder = path_absolute(arena, arena_printf(arena, "%s/%s.%s", assignment->log_folder,
                                                         assignment->build->target->name,
                                                         assignment->driver->name));
    /* An engine may look for its corpus under the harness's name. */
    external->inputs = arena_printf(arena, "%s/inputs/%s", external->folder,
                                    path_name(target_binary(assignment->build->target)));
    for (size_t i = 0; i < assignment->most_cores; i++) {
        const char *folder = arena_printf(arena, "%s/%zu", external->folder, i);
        *LIST_PUSH(arena, &external->lanes) = (struct lane){i, folder, external->inputs, folder};
    }
    return external_load(external, error);
}

uint64_t external_runs_left(const struct external_run *external) {
    uint64_t runs = external->assignment.runs, made = external->ended.executions,
             lanes = external->assignment.most_cores;
    return runs > made ? (runs - made + lanes - 1) / lanes : 0;
}

uint32_t external_seed(const struct external_run *external) {
    return (uint32_t)((external->assignment.seed * 1000003 + external->starts) % INT32_MAX) + 1;
}

/* The engine gets its own folder in the state, which holds copies of the inputs. */
static bool open_sandbox(const struct external_run *external, struct lane *lane,
                         struct error *error) {
    if (lane->sandbox.files)
        return true;
    if (!sandbox_for_build(&lane->sandbox, external->assignment.build, error))
        return false;
    sandbox_allow(&lane->sandbox, external->folder);
    return true;
}

static bool start(struct external_run *external, struct lane *lane, struct error *error) {
    SCOPED(arena) arena = {0};
    struct launch launch = {0};
    struct error refusal;
    external->starts++;
    bool ok = folder_make(lane->folder, error) && log_reset(&lane->log, error) &&
              open_sandbox(external, lane, error) &&
              external->engine->prepare(external, lane, &arena, &launch, error);
    environment_whole(&arena, external->assignment.build->target, external->engine->purpose,
                      &launch.environment);
    for (; launch.fd_count < 2; launch.fd_count++) {
        launch.fds[launch.fd_count].ours = lane->log.fd;
        launch.fds[launch.fd_count].theirs = STDOUT_FILENO + (int)launch.fd_count;
    }
    ok = ok && sandbox_prepare(&lane->sandbox, 0, &arena, &launch, error);
    lane->started = lane->last_pulse = now();
    lane->asked_to_stop = 0;
    lane->stuck = false;
    lane->worker = 0;
    if (ok && !process_start(&launch, &lane->pid, &refusal))
        external->blocker = (struct blocker){arena_text(&external->arena, refusal.message),
                                             "`fuzzgate doctor` says which engines work here"};
    return ok;
}

static void add_progress(const struct external_run *external, const struct lane *lane,
                         struct stats *stats) {
    const struct progress *progress = &lane->progress;
    double seconds = now() - lane->started;
    bool past_replay = progress->fuzzing && progress->executions > progress->replayed;
    uint64_t fuzzed = past_replay ? progress->executions - progress->replayed : 0;
    stats->executions += progress->executions;
    stats->fuzzed += fuzzed;
    stats->accepted += fuzzed;
    stats->seconds += seconds;
    stats->edges = max_count(stats->edges, progress->edges);
    stats->behaviours = max_count(stats->behaviours, progress->behaviours);
    stats->peak_rss_bytes = max_count(stats->peak_rss_bytes, progress->peak_rss_bytes);
    if (external->variant->sanitizers) {
        stats->sanitized_executions += progress->executions;
        stats->sanitized_seconds += seconds;
    }
}

static void read_progress(struct external_run *external, struct lane *lane, double patience) {
    SCOPED(buffer) news = {0};
    log_news(&lane->log, &news);
    log_cap(&lane->log);
    for (struct bytes rest = buffer_view(&news), line;
         external->engine->read_line && bytes_next_line(&rest, &line);)
        external->engine->read_line(&lane->progress, line);
    if (external->engine->watch)
        external->engine->watch(external, lane, patience);
}

/* For a process that ended by itself and saved no crashing input. */
static void explain_end(struct external_run *external, struct lane *lane, bool was_fuzzing) {
    struct arena *arena = &external->arena;
    if (!was_fuzzing &&
        ++lane->failed_starts < (WIFSIGNALED(lane->wait_status) ? MAX_FAILED_STARTS : FAILED_EXITS))
        return;
    bool outside = killed_from_outside(CAUSE_DEATH, lane->wait_status);
    external->blocker = (struct blocker){
        arena_printf(arena, "the engine %s %s %s", external->assignment.driver->name,
                     describe_ending(arena, lane->wait_status),
                     outside       ? "from outside"
                     : was_fuzzing ? "before its time, and saved no input"
                                   : "before it fuzzed"),
        outside ? blocker_of_outside_kill(arena, lane->wait_status).fix
                : "fix what its output says",
        log_excerpt(arena, &lane->log)};
}

static bool note_end(struct external_run *external, struct lane *lane, struct error *error) {
    lane->pid = 0;
    read_progress(external, lane, 0);
    add_progress(external, lane, &external->ended);
    lane->next_start = now() + restart_seconds;
    int crashes = external_report_crashes(external, lane);
    bool counted_out =
        external->assignment.runs && lane->progress.executions && lane->wait_status == 0;
    lane->unsettled = crashes < 0;
    if ((crashes && external->engine->ends_at_crash) || lane->asked_to_stop || counted_out)
        lane->failed_starts = 0;
    else
        explain_end(external, lane, lane->progress.fuzzing);
    lane->progress = (struct progress){0};
    return external_save_kept(external, lane, error);
}

static void ask_to_stop(struct external_run *external, struct lane *lane) {
    if (lane->asked_to_stop)
        return;
    read_progress(external, lane, stop_patience);
    lane->asked_to_stop = now();
    if (!lane->stuck)
        kill(lane->pid, external->engine->stop_signal);
}

static bool poll_lane(struct external_run *external, struct lane *lane, bool working,
                      struct error *error) {
    bool full = lane->pid && sandbox_is_full(&lane->sandbox);
    if (full) {
        external->blocker = blocker_of_full_sandbox(&external->arena, &lane->sandbox);
        lane->asked_to_stop = now();
    }
    if (full || (lane->pid && lane->asked_to_stop &&
                 now() > lane->asked_to_stop + longest_stop + external->hang_limit)) {
        process_kill(lane->pid);
        return note_end(external, lane, error);
    }
    if (lane->pid)
        read_progress(external, lane, external->hang_limit);
    if (lane->unsettled || (lane->pid && !external->engine->ends_at_crash))
        lane->unsettled = external_report_crashes(external, lane) < 0 && !lane->pid;
    if (lane->pid && !working)
        ask_to_stop(external, lane);
    return lane->pid || !working || lane->unsettled || now() < lane->next_start ||
           start(external, lane, error);
}

bool external_poll(void *fuzzer, size_t cores, struct advice advice, struct error *error) {
    struct external_run *external = fuzzer;
    bool scan = now() >= external->next_scan;
    external->hang_limit = advice.hang_limit;
    external->every_crash = advice.every_crash;
    FOR_EACH(lane, external->lanes) {
        if (lane->pid && process_ended(lane->pid, &lane->wait_status) &&
            !note_end(external, lane, error))
            return false;
        bool wanted = !external->blocker.reason &&
                      (!external->assignment.runs || external_runs_left(external) || lane->pid);
        if (!poll_lane(external, lane, lane->index < cores && wanted, error) ||
            (scan && lane->pid && !external_save_kept(external, lane, error)))
            return false;
    }
    external->next_scan = scan ? now() + scan_seconds : external->next_scan;
    return true;
}

void external_stats(const void *fuzzer, struct stats *stats) {
    const struct external_run *external = fuzzer;
    *stats = external->ended;
    stats->at_rest = true;
    FOR_EACH(lane, external->lanes) {
        if (lane->pid)
            add_progress(external, lane, stats);
        stats->at_rest &= !lane->pid;
    }
    stats->gains = stats->edges + stats->behaviours;
    stats->finished = external->assignment.runs && !external_runs_left(external) && stats->at_rest;
    stats->blocker = external->blocker;
}

static bool await_ends(struct external_run *external, struct error *error) {
    double deadline = now() + exit_seconds;
    FOR_EACH(lane, external->lanes)
        while (lane->pid) {
            if (process_ended(lane->pid, &lane->wait_status) && !note_end(external, lane, error))
                return false;
            if (!lane->pid || now() >= deadline)
                break;
            events_wait(deadline, NULL, 0);
        }
    return true;
}

bool external_stop(void *fuzzer, double patience, struct error *error) {
    struct external_run *external = fuzzer;
    SCOPED(buffer) log = {0};
    FOR_EACH(lane, external->lanes) {
        /* libFuzzer stops between two inputs, so it is held up by one, which this makes it save. */
        if (lane->pid && lane->asked_to_stop && now() > lane->asked_to_stop + patience &&
            lane->progress.fuzzing && external->engine->read_line == progress_of_libfuzzer)
            lane->stuck = kill(lane->pid, SIGABRT) == 0;
        else if (lane->pid)
            ask_to_stop(external, lane);
    }
    bool ok = await_ends(external, error);
    FOR_EACH(lane, external->lanes) {
        if (!ok || !lane->log.open)
            break;
        if (lane->pid) {
            process_kill(lane->pid);
            ok = note_end(external, lane, error);
        }
        if (lane->unsettled)
            external_report_crashes(external, lane);
        log_tail(&lane->log, 0, &log);
        ok = ok && file_replace_lazily(arena_printf(&external->arena, "%s.%zu.log",
                                                    external->folder, lane->index + 1),
                                       buffer_view(&log), error);
    }
    if (ok)
        path_remove(external->folder);
    return ok;
}

void external_close(void *fuzzer) {
    struct external_run *external = fuzzer;
    FOR_EACH(lane, external->lanes) {
        if (lane->pid)
            process_kill(lane->pid);
        log_close(&lane->log);
        sandbox_close(&lane->sandbox);
    }
    map_release(&external->seen);
    arena_release(&external->arena);
    free(external);
}

void external_add_count(struct arena *arena, struct strings *argv, const char *flag,
                        uint64_t count) {
    if (count)
        STRINGS_ADD(arena, argv, flag, arena_printf(arena, "%" PRIu64, count));
}
