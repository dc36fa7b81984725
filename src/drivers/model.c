/* A stateful model: a run-model on each core, each with its own implementations and its board. */
#include "build/model.h"
#include "base/events.h"
#include "base/files.h"
#include "base/process.h"
#include "base/units.h"
#include "drivers/driver.h"
#include "drivers/environment.h"
#include "drivers/host.h"

#include <stdlib.h>

static const double least_patience = 0.25; /* a pause for garbage is no stall */

struct player {
    struct shared shared;
    struct board *board; /* NULL until it is started */
    struct log log;
    pid_t pid;
    uint64_t steps;
    double moved; /* when those last changed */
};

struct stage {
    struct arena arena;
    struct assignment assignment;
    struct player *players;
    size_t count;
    double polled, seconds, first_step;
    bool finished;
    struct model_tally sum;
    struct obstacle obstacle;
};

static bool model_open(const struct assignment *assignment, void **fuzzer, struct error *error) {
    struct stage *stage = *fuzzer = memory_zeroed(sizeof *stage);
    (void)error;
    stage->assignment = *assignment;
    /* A counted run is the same on any number of cores. */
    stage->count = assignment->runs || assignment->episodes ? 1 : assignment->most_cores;
    stage->players = arena_take(&stage->arena, stage->count * sizeof *stage->players);
    stage->polled = now();
    return true;
}

static bool start(struct stage *stage, struct player *player, struct error *error) {
    const struct assignment *assignment = &stage->assignment;
    const struct build *build = assignment->build;
    if (!shared_open(&player->shared, sizeof *player->board, error) ||
        !log_reset(&player->log, error))
        return false;
    struct board *board = player->board = player->shared.memory;
    board->seed = assignment->seed + ((uint64_t)(player - stage->players) << 48);
    board->memory_limit = build->target->rss_limit;
    board->episodes_wanted = assignment->episodes;
    board->steps_wanted = assignment->runs;
    board->episode_steps = (uint32_t)assignment->steps;
    board->include_held = assignment->include_held;
    struct launch launch = {variant_command(&stage->arena, &build->guests[ENGINE_MODEL]),
                            .folder = build->folder, .for_target = true, .fd_count = 4,
                            .fds = {{player->log.fd, STDOUT_FILENO},
                                    {player->log.fd, STDERR_FILENO},
                                    {player->shared.fd, BOARD_FD},
                                    {events_notify_fd(), BOARD_NOTIFY_FD}}};
    strings_add(&stage->arena, &launch.argv, "fuzz");
    environment_whole(&stage->arena, build->target, PURPOSE_PROBE, &launch.environment);
    return process_start(&launch, &player->pid, error);
}

static struct bytes trace_of(const struct board *board) {
    return (struct bytes){board->trace, board->trace_size};
}

/* The whole episode goes along as the history of the shrunk one. */
static void hand_over(struct stage *stage, struct board *board) {
    struct bytes whole = trace_of(board);
    struct incident incident = {.cause = board->stalled ? CAUSE_HANG : CAUSE_DEATH,
                                .input = whole,
                                .log = {board->report, board->report_size}};
    json_t *report = model_report(incident.log);
    const json_t *smallest =
        json_object_get(json_array_get(json_object_get(report, "faults"), 0), "smallest");
    if (json_is_string(smallest)) {
        incident.input = bytes_of(json_string_value(smallest));
        incident.history = (struct sequence){&whole, 1, 1, 0};
        incident.executions = 2;
    }
    if (stage->assignment.report(stage->assignment.context, &incident))
        board->slot = SLOT_EMPTY;
    json_decref(report);
}

static void note_end(struct stage *stage, struct player *player, int wait_status) {
    struct buffer log = {0};
    player->pid = 0;
    log_tail(&player->log, 0, &log);
    if (wait_status == 0)
        stage->finished = true;
    else if (!stage->obstacle.reason)
        stage->obstacle = model_obstacle(&stage->arena, buffer_view(&log), wait_status);
    buffer_release(&log);
}

static void tend(struct stage *stage, struct player *player) {
    struct board *board = player->board;
    int wait_status;
    if (player->pid && process_ended(player->pid, &wait_status))
        note_end(stage, player, wait_status);
    if (board->slot == SLOT_FULL)
        hand_over(stage, board);
    if (board->steps != player->steps || board->resting || !board->in_model)
        player->moved = now();
    player->steps = board->steps;
    stage->first_step = !stage->first_step && board->steps ? now() : stage->first_step;
    log_cap(&player->log);
}

static void add_up(struct stage *stage) {
    struct model_tally *sum = &stage->sum;
    *sum = (struct model_tally){0};
    for (const struct player *player = stage->players;
         player < stage->players + stage->count && player->board; player++) {
        const struct board *board = player->board;
        sum->episodes += board->episodes;
        sum->steps += board->steps;
        sum->transitions =
            board->transitions > sum->transitions ? board->transitions : sum->transitions;
        for (size_t i = 0; i < stage->assignment.build->actions.count; i++) {
            sum->actions[i].sent += board->actions[i].sent;
            sum->actions[i].accepted += board->actions[i].accepted;
            sum->actions[i].misses += board->actions[i].misses;
            sum->actions[i].misses_accepted += board->actions[i].misses_accepted;
        }
    }
}

static bool model_poll(void *fuzzer, size_t cores, struct advice advice, struct error *error) {
    struct stage *stage = fuzzer;
    double patience =
        earlier(stage->assignment.build->target->timeout, later(least_patience, advice.hang_limit));
    for (size_t i = 0; i < stage->count; i++) {
        struct player *player = &stage->players[i];
        if (i < cores && !player->board && !start(stage, player, error))
            return false;
        if (!player->board)
            break;
        stage->seconds += player->pid && player->board->working ? now() - stage->polled : 0;
        player->board->patience_ms = (uint32_t)later(1, patience * 1000);
        player->board->working = i < cores;
        tend(stage, player);
    }
    stage->polled = now();
    add_up(stage);
    return true;
}

static void model_tally(const void *fuzzer, struct tally *tally) {
    const struct stage *stage = fuzzer;
    const struct model_tally *sum = &stage->sum;
    *tally = (struct tally){.executions = sum->steps,
                            .fuzzed = sum->steps,
                            .gains = sum->transitions,
                            .seconds = stage->seconds,
                            .first_execution = stage->first_step,
                            .finished = stage->finished,
                            .at_rest = true,
                            .model = sum,
                            .obstacle = stage->obstacle};
    for (const struct player *player = stage->players;
         player < stage->players + stage->count && player->board; player++) {
        tally->deaths += player->board->mishaps;
        tally->at_rest &= !player->pid || player->board->resting;
        if (player->board->peak_rss_bytes > tally->peak_rss_bytes)
            tally->peak_rss_bytes = player->board->peak_rss_bytes;
    }
}

/* What a player was in the middle of is left to the probe. */
static void account_for_rest(struct stage *stage, const struct player *player, double patience) {
    const struct board *board = player->board;
    struct incident incident = {.input = trace_of(board), .log = bytes_of(""), .unseen = true};
    if (board->slot == SLOT_SHRINKING)
        stage->assignment.report(stage->assignment.context, &incident);
    else if (board->waiting_since && now() > board->waiting_since + patience)
        stage->assignment.report(
            stage->assignment.context,
            &(struct incident){.cause = CAUSE_HANG, .input = incident.input, .log = incident.log});
    else if (board->in_model && now() > player->moved + patience && !stage->obstacle.reason)
        stage->obstacle = (struct obstacle){
            arena_printf(&stage->arena, "%s was still in one call when the box ended",
                         stage->assignment.build->target->model),
            "look for a loop or a pattern that takes long"};
}

static bool model_stop(void *fuzzer, double patience, struct error *error) {
    struct stage *stage = fuzzer;
    struct buffer log = {0};
    bool ok = true;
    for (struct player *player = stage->players;
         player < stage->players + stage->count && player->board; player++) {
        if (player->pid)
            process_kill(player->pid);
        player->pid = 0;
        account_for_rest(stage, player, patience);
        tend(stage, player);
        log_tail(&player->log, 0, &log);
        ok = ok &&
             file_replace_lazily(
                 arena_printf(&stage->arena, "%s/%s.model.%td.log", stage->assignment.log_folder,
                              stage->assignment.build->target->name, player - stage->players + 1),
                 buffer_view(&log), error);
    }
    add_up(stage);
    buffer_release(&log);
    return ok;
}

static void model_close(void *fuzzer) {
    struct stage *stage = fuzzer;
    for (struct player *player = stage->players; player < stage->players + stage->count; player++) {
        if (player->pid)
            process_kill(player->pid);
        log_close(&player->log);
        shared_close(&player->shared);
    }
    arena_release(&stage->arena);
    free(stage);
}

const struct driver model_driver = {"model",
                                    .guest = true,
                                    .open = model_open,
                                    .poll = model_poll,
                                    .tally = model_tally,
                                    .stop = model_stop,
                                    .close = model_close};
