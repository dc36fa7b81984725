#include "drivers/guest.h"

#include "base/events.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "drivers/host.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

enum { FAILED_EXITS = 2 };

static const double scan_seconds = 1, restart_seconds = 0.05, last_words_seconds = 0.25;
static const double stop_patience = 0.4, longest_stop = 5;

bool guest_open(const struct guest_engine *engine, const struct assignment *assignment,
                void **fuzzer, struct error *error) {
    struct guest *guest = *fuzzer = memory_zeroed(sizeof *guest);
    struct arena *arena = &guest->arena;
    guest->assignment = *assignment;
    guest->engine = engine;
    guest->variant = &assignment->build->guests[engine->id];
    guest->seen = json_object();
    guest->folder = path_absolute(arena, arena_printf(arena, "%s/%s.%s", assignment->log_folder,
                                                      assignment->build->target->name,
                                                      engine_names[engine->id]));
    guest->lanes = arena_take(arena, assignment->most_cores * sizeof *guest->lanes);
    for (size_t i = 0; i < assignment->most_cores; i++)
        guest->lanes[i] = (struct lane){i, arena_printf(arena, "%s/%zu", guest->folder, i)};
    return guest_load(guest, error);
}

uint64_t guest_runs_left(const struct guest *guest) {
    uint64_t runs = guest->assignment.runs, made = guest->ended.executions,
             lanes = guest->assignment.most_cores;
    return runs > made ? (runs - made + lanes - 1) / lanes : 0;
}

uint32_t guest_seed(const struct guest *guest) {
    return (uint32_t)((guest->assignment.seed * 1000003 + guest->starts) % INT32_MAX) + 1;
}

static bool start(struct guest *guest, struct lane *lane, struct error *error) {
    struct arena arena = {0};
    struct launch launch = {.for_target = true, .fd_count = 2};
    struct error refusal;
    guest->starts++;
    bool ok = folder_make(lane->folder, error) && log_reset(&lane->log, error) &&
              guest->engine->prepare(guest, lane, &arena, &launch, error);
    for (int i = 0; i < 2; i++) {
        launch.fds[i].ours = lane->log.fd;
        launch.fds[i].theirs = STDOUT_FILENO + i;
    }
    lane->started = lane->last_pulse = now();
    lane->asked_to_stop = 0;
    lane->stuck = false;
    lane->worker = 0;
    if (ok && !process_start(&launch, &lane->pid, &refusal))
        guest->obstacle = (struct obstacle){arena_printf(&guest->arena, "%s", refusal.message),
                                            "`fuzzgate doctor` says which engines work here"};
    arena_release(&arena);
    return ok;
}

static uint64_t most(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static void add_progress(const struct guest *guest, const struct lane *lane, struct tally *tally) {
    const struct progress *progress = &lane->progress;
    double seconds = now() - lane->started;
    uint64_t fuzzed = progress->fuzzing
                          ? progress->executions - (progress->replayed < progress->executions
                                                        ? progress->replayed
                                                        : progress->executions)
                          : 0;
    tally->executions += progress->executions;
    tally->fuzzed += fuzzed;
    tally->accepted += fuzzed;
    tally->seconds += seconds;
    tally->edges = most(tally->edges, progress->edges);
    tally->behaviours = most(tally->behaviours, progress->behaviours);
    tally->peak_rss_bytes = most(tally->peak_rss_bytes, progress->peak_rss_bytes);
    if (guest->variant->sanitizers) {
        tally->sanitized_executions += progress->executions;
        tally->sanitized_seconds += seconds;
    }
}

static void read_progress(struct guest *guest, struct lane *lane, double patience) {
    struct buffer news = {0};
    log_news(&lane->log, &news);
    log_cap(&lane->log);
    for (struct bytes rest = buffer_view(&news), line;
         guest->engine->read_line && bytes_next_line(&rest, &line);)
        guest->engine->read_line(&lane->progress, line);
    buffer_release(&news);
    if (guest->engine->watch)
        guest->engine->watch(guest, lane, patience);
}

/* It ended unasked, and left no input to blame. */
static void explain_end(struct guest *guest, struct lane *lane, bool was_fuzzing) {
    struct arena *arena = &guest->arena;
    struct buffer log = {0};
    if (!was_fuzzing &&
        ++lane->failed_starts < (WIFSIGNALED(lane->wait_status) ? MAX_FAILED_STARTS : FAILED_EXITS))
        return;
    log_tail(&lane->log, 0, &log);
    bool outside = killed_from_outside(CAUSE_DEATH, lane->wait_status);
    guest->obstacle = (struct obstacle){
        arena_printf(arena, "the engine %s %s %s", engine_names[guest->engine->id],
                     describe_ending(arena, lane->wait_status),
                     outside       ? "from outside"
                     : was_fuzzing ? "before its time, and saved no input"
                                   : "before it fuzzed"),
        outside
            ? "find what sent the signal: often the system, when memory runs out before `rss_limit`"
            : "mend what its output says",
        arena_copy(arena, bytes_tail(buffer_view(&log), SHOWN_LOG_BYTES / 2))};
    buffer_release(&log);
}

static bool note_end(struct guest *guest, struct lane *lane, struct error *error) {
    lane->pid = 0;
    read_progress(guest, lane, 0);
    add_progress(guest, lane, &guest->ended);
    lane->next_start = now() + restart_seconds;
    int crashes = guest_report_crashes(guest, lane);
    bool counted_out =
        guest->assignment.runs && lane->progress.executions && lane->wait_status == 0;
    lane->unsettled = crashes < 0;
    if ((crashes && guest->engine->ends_at_crash) || lane->asked_to_stop || counted_out)
        lane->failed_starts = 0;
    else
        explain_end(guest, lane, lane->progress.fuzzing);
    lane->progress = (struct progress){0};
    return guest_save_kept(guest, lane, error);
}

static void ask_to_stop(struct guest *guest, struct lane *lane) {
    if (lane->asked_to_stop)
        return;
    read_progress(guest, lane, stop_patience);
    lane->asked_to_stop = now();
    if (!lane->stuck)
        kill(lane->pid, guest->engine->stop_signal);
}

static bool poll_lane(struct guest *guest, struct lane *lane, bool working, struct error *error) {
    if (lane->pid && lane->asked_to_stop &&
        now() > lane->asked_to_stop + longest_stop + guest->hang_limit) {
        process_kill(lane->pid);
        return note_end(guest, lane, error);
    }
    if (lane->pid)
        read_progress(guest, lane, guest->hang_limit);
    if (lane->unsettled || (lane->pid && !guest->engine->ends_at_crash))
        lane->unsettled = guest_report_crashes(guest, lane) < 0 && !lane->pid;
    if (lane->pid && !working)
        ask_to_stop(guest, lane);
    return lane->pid || !working || lane->unsettled || now() < lane->next_start ||
           start(guest, lane, error);
}

bool guest_poll(void *fuzzer, size_t cores, struct advice advice, struct error *error) {
    struct guest *guest = fuzzer;
    bool scan = now() >= guest->next_scan;
    guest->hang_limit = advice.hang_limit;
    for (struct lane *lane = guest->lanes; lane < guest->lanes + guest->assignment.most_cores;
         lane++) {
        if (lane->pid && process_ended(lane->pid, &lane->wait_status) &&
            !note_end(guest, lane, error))
            return false;
        bool wanted = !guest->obstacle.reason &&
                      (!guest->assignment.runs || guest_runs_left(guest) || lane->pid);
        if (!poll_lane(guest, lane, lane->index < cores && wanted, error) ||
            (scan && lane->pid && !guest_save_kept(guest, lane, error)))
            return false;
    }
    guest->next_scan = scan ? now() + scan_seconds : guest->next_scan;
    return true;
}

void guest_tally(const void *fuzzer, struct tally *tally) {
    const struct guest *guest = fuzzer;
    *tally = guest->ended;
    tally->at_rest = true;
    for (const struct lane *lane = guest->lanes; lane < guest->lanes + guest->assignment.most_cores;
         lane++) {
        if (lane->pid)
            add_progress(guest, lane, tally);
        tally->at_rest &= !lane->pid;
    }
    tally->gains = tally->edges + tally->behaviours;
    tally->finished = guest->assignment.runs && !guest_runs_left(guest) && tally->at_rest;
    tally->obstacle = guest->obstacle;
}

static bool await_ends(struct guest *guest, struct error *error) {
    double deadline = now() + last_words_seconds;
    for (struct lane *lane = guest->lanes; lane < guest->lanes + guest->assignment.most_cores;
         lane++)
        while (lane->pid) {
            if (process_ended(lane->pid, &lane->wait_status) && !note_end(guest, lane, error))
                return false;
            if (now() >= deadline)
                break;
            if (lane->pid)
                events_wait(deadline, NULL, 0);
        }
    return true;
}

bool guest_stop(void *fuzzer, double patience, struct error *error) {
    struct guest *guest = fuzzer;
    struct lane *end = guest->lanes + guest->assignment.most_cores;
    struct buffer log = {0};
    for (struct lane *lane = guest->lanes; lane < end; lane++) {
        /* libFuzzer stops between two inputs, so it is held up by one, which this makes it save. */
        if (lane->pid && lane->asked_to_stop && now() > lane->asked_to_stop + patience &&
            lane->progress.fuzzing && guest->engine->stop_signal == SIGUSR1)
            lane->stuck = kill(lane->pid, SIGABRT) == 0;
        else if (lane->pid)
            ask_to_stop(guest, lane);
    }
    bool ok = await_ends(guest, error);
    for (struct lane *lane = guest->lanes; ok && lane < end && lane->log.open; lane++) {
        if (lane->pid) {
            process_kill(lane->pid);
            ok = note_end(guest, lane, error);
        }
        if (lane->unsettled)
            guest_report_crashes(guest, lane);
        log_tail(&lane->log, 0, &log);
        ok = ok && file_replace_lazily(
                       arena_printf(&guest->arena, "%s.%zu.log", guest->folder, lane->index + 1),
                       buffer_view(&log), error);
    }
    buffer_release(&log);
    if (ok)
        path_remove(guest->folder);
    return ok;
}

void guest_close(void *fuzzer) {
    struct guest *guest = fuzzer;
    for (struct lane *lane = guest->lanes; lane < guest->lanes + guest->assignment.most_cores;
         lane++) {
        if (lane->pid)
            process_kill(lane->pid);
        log_close(&lane->log);
    }
    json_decref(guest->seen);
    arena_release(&guest->arena);
    free(guest);
}
