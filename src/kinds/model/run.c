/* Fuzzes a model with one run-model on each core, and replays a trace for a probe or a bundle. */
#include "base/files.h"
#include "base/mask.h"
#include "base/text.h"
#include "base/units.h"
#include "kinds/model/board.h"
#include "kinds/model/build.h"
#include "kinds/model/corpus.h"
#include "kinds/model/keys.h"
#include "os/events.h"
#include "runner/divergence.h"
#include "runner/driver.h"
#include "runner/environment.h"
#include "runner/external_probe.h"
#include "runner/kind_running.h"
#include "runner/recipe.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/wait.h>

static const double least_patience = 0.25; /* a pause for garbage collection is no stall */

struct player {
    struct shared shared;
    struct board *board;
    struct log log;
    struct sandbox sandbox;
    pid_t pid;
    uint64_t steps;
    double moved;        /* when those last changed */
    size_t corpus_saved; /* how much of the board's is in the folder */
};

struct players {
    struct arena arena;
    struct assignment assignment;
    struct player *items; /* those that have been started */
    size_t count, most;
    double polled, seconds, first_step;
    bool finished;
    uint64_t traces_added;
    struct model_stats sum;
    struct blocker blocker;
};

static bool model_open(const struct assignment *assignment, void **fuzzer, struct error *error) {
    struct players *players = *fuzzer = memory_zeroed(sizeof *players);
    (void)error;
    players->assignment = *assignment;
    /* A counted run is the same on any number of cores. */
    players->most = assignment->runs || assignment->episodes ? 1 : assignment->most_cores;
    players->items = arena_take(&players->arena, players->most * sizeof *players->items);
    players->polled = now();
    return true;
}

static bool start(struct players *players, struct error *error) {
    struct player *player = &players->items[players->count];
    const struct assignment *assignment = &players->assignment;
    const struct build *build = assignment->build;
    if (!shared_open(&player->shared, sizeof *player->board, error))
        return false;
    struct board *board = player->board = player->shared.memory;
    board->seed = assignment->seed + ((uint64_t)players->count++ << 48);
    board->memory_limit = build->target->rss_limit;
    board->episodes_wanted = assignment->episodes;
    board->steps_wanted = assignment->runs;
    board->episode_steps = (uint32_t)assignment->steps;
    board->include_held = assignment->include_held;
    board->counts_edges = ((const struct model_keys *)build->target->own)->has_sources;
    board_load_corpus(board, assignment->seeds);
    player->corpus_saved = board->corpus_size;
    if (!log_reset(&player->log, error))
        return false;
    struct launch launch = {variant_command(&players->arena, &build->externals[ENGINE_MODEL]),
                            .fd_count = 4,
                            .fds = {{player->log.fd, STDOUT_FILENO},
                                    {player->log.fd, STDERR_FILENO},
                                    {player->shared.fd, BOARD_FD},
                                    {events_notify_fd(), BOARD_NOTIFY_FD}}};
    strings_add(&players->arena, &launch.argv, "fuzz");
    environment_whole(&players->arena, build->target, PURPOSE_PROBE, &launch.environment);
    return sandbox_for_build(&player->sandbox, build, error) &&
           sandbox_prepare(&player->sandbox, 0, &players->arena, &launch, error) &&
           process_start(&launch, &player->pid, error);
}

static struct bytes trace_of(const struct board *board) {
    return (struct bytes){board->trace, board->trace_size};
}

/* Reports the shrunk trace, with the whole episode as its history. */
static void report_failure(struct players *players, struct board *board) {
    struct bytes whole = trace_of(board);
    struct engine_crash crash = {.cause = board->stalled ? CAUSE_HANG : CAUSE_DEATH,
                                 .input = whole,
                                 .log = {board->report, board->report_size}};
    json_auto_t *report = comparison_report(crash.log);
    const json_t *smallest =
        json_object_get(json_array_get(json_object_get(report, "faults"), 0), "smallest");
    if (json_is_string(smallest)) {
        crash.input = bytes_of(json_string_value(smallest));
        crash.history = (struct sequence){&whole, 1, 1, 0};
        crash.executions = 2;
    }
    SCOPED(buffer) log = {0};
    buffer_set(&log, crash.log);
    mask_secrets(&log);
    crash.log = buffer_view(&log);
    if (players->assignment.report(players->assignment.triage, &crash))
        board->slot = SLOT_EMPTY;
}

static void note_end(struct players *players, struct player *player, int wait_status) {
    SCOPED(buffer) log = {0};
    player->pid = 0;
    log_tail(&player->log, 0, &log);
    if (wait_status == 0)
        players->finished = true;
    else if (!players->blocker.reason)
        players->blocker = model_blocker(&players->arena, buffer_view(&log), wait_status);
}

static void poll_player(struct players *players, struct player *player) {
    struct board *board = player->board;
    int wait_status;
    if (player->pid && process_ended(player->pid, &wait_status))
        note_end(players, player, wait_status);
    if (player->pid && sandbox_is_full(&player->sandbox)) {
        process_kill(player->pid);
        player->pid = 0;
        players->blocker = blocker_of_full_sandbox(&players->arena, &player->sandbox);
    }
    if (board->slot == SLOT_FULL)
        report_failure(players, board);
    if (board->steps != player->steps || board->resting || !board->in_model)
        player->moved = now();
    player->steps = board->steps;
    players->first_step = !players->first_step && board->steps ? now() : players->first_step;
    log_cap(&player->log);
}

static bool save_traces(struct players *players, struct error *error) {
    FOR_EACH(player, *players)
        if (!board_save_corpus(player->board, &player->corpus_saved,
                               players->assignment.corpus_folder, &players->traces_added, error))
            return false;
    return true;
}

static void add_up(struct players *players) {
    struct model_stats *sum = &players->sum;
    *sum = (struct model_stats){0};
    FOR_EACH(player, *players) {
        const struct board *board = player->board;
        sum->episodes += board->episodes;
        sum->steps += board->steps;
        sum->requests += board->requests;
        sum->transitions = max_count(sum->transitions, board->transitions);
        for (size_t i = 0; i < players->assignment.build->actions.count; i++) {
            sum->actions[i].sent += board->actions[i].sent;
            sum->actions[i].accepted += board->actions[i].accepted;
            sum->actions[i].misses += board->actions[i].misses;
            sum->actions[i].misses_accepted += board->actions[i].misses_accepted;
        }
    }
}

static bool model_poll(void *fuzzer, size_t cores, struct advice advice, struct error *error) {
    struct players *players = fuzzer;
    double patience =
        fmin(players->assignment.build->target->timeout, fmax(least_patience, advice.hang_limit));
    while (players->count < cores && players->count < players->most)
        if (!start(players, error))
            return false;
    FOR_EACH(player, *players) {
        players->seconds += player->pid && player->board->working ? now() - players->polled : 0;
        player->board->patience_ms = (uint32_t)fmax(1, patience * 1000);
        player->board->working = (size_t)(player - players->items) < cores;
        poll_player(players, player);
    }
    players->polled = now();
    add_up(players);
    return save_traces(players, error);
}

static void model_stats(const void *fuzzer, struct stats *stats) {
    const struct players *players = fuzzer;
    const struct model_stats *sum = &players->sum;
    *stats = (struct stats){.executions = sum->steps,
                            .fuzzed = sum->steps,
                            .gains = sum->transitions,
                            .corpus = players->traces_added,
                            .seconds = players->seconds,
                            .first_execution = players->first_step,
                            .finished = players->finished,
                            .at_rest = true,
                            .model = sum,
                            .blocker = players->blocker};
    FOR_EACH(player, *players) {
        stats->deaths += player->board->failures + player->board->duplicates;
        stats->duplicates += player->board->duplicates;
        stats->at_rest &= !player->pid || player->board->resting;
        stats->peak_rss_bytes = max_count(stats->peak_rss_bytes, player->board->peak_rss_bytes);
    }
}

/* A trace that was being shrunk or that stalled when the box ended goes to triage as it is. */
static void report_unfinished(struct players *players, const struct player *player,
                              double patience) {
    const struct board *board = player->board;
    struct engine_crash crash = {.input = trace_of(board), .log = bytes_of(""), .unseen = true};
    bool stalled = board->waiting_since && now() > board->waiting_since + patience;
    if (board->slot != SLOT_SHRINKING)
        crash = (struct engine_crash){.cause = CAUSE_HANG, .input = crash.input, .log = crash.log};
    if (board->slot == SLOT_SHRINKING || stalled)
        players->assignment.report(players->assignment.triage, &crash);
    else if (*board->awaited && !board->steps && !players->blocker.reason)
        players->blocker = (struct blocker){
            arena_printf(&players->arena, "%.*s", AWAITED_MAX_BYTES - 1, board->awaited),
            "let it listen on $PORT or on {port}; or give a larger --time, if it is slow to start"};
    else if (board->in_model && now() > player->moved + patience && !players->blocker.reason)
        players->blocker = (struct blocker){
            arena_printf(&players->arena, "%s was still in one call when the box ended",
                         players->assignment.build->target->place),
            "look for a loop or a pattern that takes long"};
}

static bool model_stop(void *fuzzer, double patience, struct error *error) {
    struct players *players = fuzzer;
    SCOPED(buffer) log = {0};
    bool ok = true;
    FOR_EACH(player, *players) {
        if (player->pid)
            process_kill(player->pid);
        player->pid = 0;
        report_unfinished(players, player, patience);
        poll_player(players, player);
        log_tail(&player->log, 0, &log);
        const char *path =
            arena_printf(&players->arena, "%s/%s.model.%td.log", players->assignment.log_folder,
                         players->assignment.build->target->name, player - players->items + 1);
        ok = ok && file_replace_lazily(path, buffer_view(&log), error);
    }
    add_up(players);
    return ok && save_traces(players, error);
}

static void model_close(void *fuzzer) {
    struct players *players = fuzzer;
    FOR_EACH(player, *players) {
        if (player->pid)
            process_kill(player->pid);
        log_close(&player->log);
        sandbox_close(&player->sandbox);
        shared_close(&player->shared);
    }
    arena_release(&players->arena);
    free(players);
}

static const struct driver model_driver = {"model",
                                           ENGINE_MODEL,
                                           FEEDBACK_STEPS,
                                           .is_external = true,
                                           .open = model_open,
                                           .poll = model_poll,
                                           .stats = model_stats,
                                           .stop = model_stop,
                                           .close = model_close};

enum { CONFIRM_TRIES = 3 }; /* each starts every implementation anew */

static void add_variables(struct arena *arena, const struct target *target,
                          struct strings *variables) {
    if (target->pass_env.count)
        STRINGS_PRINTF(arena, variables, MODEL_PASS_ENV_VARIABLE "=%s",
                       strings_join(arena, target->pass_env, " "));
}

static void add_replay_arguments(const struct external_probe *external_probe, struct arena *arena,
                                 struct strings *argv) {
    STRINGS_ADD(arena, argv, "replay", arena_printf(arena, "%g", external_probe->hang_limit),
                arena_printf(arena, "%" PRIu64, external_probe->build->target->rss_limit));
}

static void read_failure(struct external_probe *external_probe) {
    SCOPED(buffer) log = {0};
    int code = WIFEXITED(external_probe->wait_status) ? WEXITSTATUS(external_probe->wait_status)
                                                      : MODEL_BLOCKER;
    log_tail(&external_probe->log, 0, &log);
    if (code == MODEL_STALL)
        external_probe->cause = CAUSE_HANG;
    else if (code != MODEL_FAULT)
        external_probe->blocker =
            model_blocker(&external_probe->arena, buffer_view(&log), external_probe->wait_status);
}

static const struct replayer replayer = {add_replay_arguments, .read_failure = read_failure};

/* Only the model knows which ids and fields to compare. */
static void reproduce(const struct recipe *recipe) {
    buffer_printf(recipe->script,
                  "command -v \"${FUZZGATE:-fuzzgate}\" >/dev/null || { echo 'A trace needs "
                  "fuzzgate; FUZZGATE names it.' >&2; exit 2; }\n"
                  "\"${FUZZGATE:-fuzzgate}\" probe --state \"$work\" %s "
                  "\"$here/input\"\nstatus=$?\n[ $status -le 1 ] || exit 2\n",
                  shell_quote(recipe->arena, recipe->build->target->name));
}

const struct kind_running model_running = {.driver = &model_driver,
                                           .replayer = &replayer,
                                           .add_variables = add_variables,
                                           .read_report = divergences_read,
                                           .confirm_tries = CONFIRM_TRIES,
                                           .shrinks_itself = true,
                                           .reproduce = reproduce};
