/* Drives fuzzgate's own engine: a crew of a target's builds on each core, all on one pool. */
#include "base/files.h"
#include "base/process.h"
#include "base/units.h"
#include "drivers/host.h"
#include "drivers/stock.h"

#include <stdlib.h>

static const double drain_seconds = 0.4;

struct shift {
    struct host host;
    enum command command; /* our copy: the target can write to the crew's */
    double since;
    bool ready, finished;
};

struct native {
    struct arena arena;
    struct assignment assignment;
    struct stock stock;
    struct shift *shifts;
    size_t count; /* of the shifts that have been opened */
    struct obstacle obstacle;
};

static bool native_open(const struct assignment *assignment, void **fuzzer, struct error *error) {
    struct native *native = *fuzzer = memory_zeroed(sizeof *native);
    native->assignment = *assignment;
    native->shifts = arena_take(&native->arena, assignment->most_cores * sizeof *native->shifts);
    bool ok = stock_load(&native->stock, &native->assignment, error);
    native->stock.settings.counted = assignment->runs != 0;
    return ok;
}

/* The same engine, on a harness that starts a process for each input and sees none of its edges. */
static bool blind_open(const struct assignment *assignment, void **fuzzer, struct error *error) {
    bool ok = native_open(assignment, fuzzer, error);
    struct native *native = *fuzzer;
    struct build *build = arena_take(&native->arena, sizeof *build);
    *build = *assignment->build;
    build->variants[0] = build->guests[ENGINE_BLIND];
    build->variant_count = 1;
    native->assignment.build = build;
    return ok;
}

static bool open_shift(struct native *native, struct error *error) {
    const struct assignment *assignment = &native->assignment;
    const struct build *build = assignment->build;
    size_t index = native->count++;
    struct host *host = &native->shifts[index].host;
    struct settings settings = native->stock.settings;
    settings.seed = assignment->seed + (index << 48);
    if (!host_open(host, build, build->variants, build->variant_count, false, settings,
                   &native->stock.inputs, error)) {
        host_close(host);
        native->count--;
        return false;
    }
    host->crew->executions_left = assignment->runs / assignment->most_cores +
                                  (index < assignment->runs % assignment->most_cores);
    return true;
}

/* The inputs of the present child that the ring still holds, oldest first. */
static struct sequence read_history(struct arena *arena, const struct native *native,
                                    const struct host *host, size_t index) {
    const struct member *member = &host->crew->members[index];
    const struct member_area *area = &host->crew->areas[index];
    uint64_t capacity = native->stock.settings.history_bytes, end = member->executions, first = end;
    uint64_t written = member->history_position, start = member->child_start;
    struct sequence history = {0};
    while (first > start && end - first < HISTORY_RECORDS &&
           written - area->records[(first - 1) % HISTORY_RECORDS].position <= capacity)
        first--;
    for (uint64_t total = 0; first < end; first++) {
        struct history_record record = area->records[first % HISTORY_RECORDS];
        uint64_t offset = record.position & (capacity - 1);
        total += record.size;
        if (offset + record.size > capacity || total > capacity)
            break;
        struct bytes input = {(const char *)area->history + offset, record.size};
        *LIST_PUSH(arena, &history) = (struct bytes){arena_copy(arena, input), input.size};
    }
    return history;
}

static void note_outside_kill(struct native *native, const struct incident *incident) {
    const char *path = path_join(
        &native->arena, native->assignment.log_folder,
        arena_printf(&native->arena, "%s.killed-input", native->assignment.build->target->name));
    struct error ignored;
    bool kept = file_replace_lazily(path, incident->input, &ignored);
    native->obstacle = (struct obstacle){
        arena_printf(&native->arena, "a worker %s from outside",
                     describe_ending(&native->arena, incident->wait_status)),
        arena_printf(&native->arena,
                     "find what sent the signal: often the system, when memory runs out before "
                     "`rss_limit`%s%s",
                     kept ? "; the input that was running is " : "", kept ? path : ""),
        NULL};
}

/* False if it has to wait. */
static bool report(struct native *native, const struct host *host, size_t index, enum cause cause) {
    const struct member *member = &host->crew->members[index];
    struct arena arena = {0};
    struct buffer log = {0}, input = {0};
    struct incident incident = {.variant = index,
                                .cause = cause,
                                .wait_status = member->wait_status,
                                .history = read_history(&arena, native, host, index),
                                .executions = member->executions - member->child_start};
    host_log(host, index, true, &log);
    if (incident.history.count)
        sequence_encode(
            &(struct sequence){&incident.history.items[incident.history.count - 1], 1, 1, 0},
            &input);
    incident.input = buffer_view(&input);
    incident.log = buffer_view(&log);
    bool taken = true;
    if (killed_from_outside(cause, incident.wait_status))
        note_outside_kill(native, &incident);
    else
        taken = native->assignment.report(native->assignment.context, &incident);
    buffer_release(&log);
    buffer_release(&input);
    arena_release(&arena);
    return taken;
}

static void collect_incidents(struct native *native, struct host *host) {
    for (size_t i = 0; i < host->count; i++) {
        struct member *member = &host->crew->members[i];
        uint32_t cause = member->cause;
        if (member->incident &&
            report(native, host, i, cause <= CAUSE_SLOW ? (enum cause)cause : CAUSE_DEATH)) {
            member->incident = 0;
            futex_wake(&member->incident);
        }
    }
}

static void give_command(struct shift *shift, enum command command) {
    struct crew *crew = shift->host.crew;
    for (size_t i = 0; command == COMMAND_DRAIN && i < shift->host.count; i++)
        crew->members[i].drained = 0;
    crew->command = shift->command = command;
    shift->since = now();
    for (size_t i = 0; i < shift->host.count; i++)
        member_wake(&crew->members[i]);
}

/* No member is in the middle of a turn, and with `drained` the sanitizers have caught up. */
static bool is_still(const struct host *host, bool drained) {
    for (size_t i = 0; i < host->count; i++) {
        const struct member *member = &host->crew->members[i];
        if (member->turn_started_ns || member->incident || member->in_target ||
            (drained && host->posts[i].variant->roles & ROLE_VERIFY && !member->drained))
            return false;
    }
    return true;
}

static void steer(const struct native *native, struct shift *shift, bool working) {
    struct host *host = &shift->host;
    bool counted = native->assignment.runs, spent = counted && host->crew->executions_left == 0;
    if (shift->command == COMMAND_DRAIN) {
        if (is_still(host, true) || (!counted && now() > shift->since + drain_seconds)) {
            shift->finished = spent;
            give_command(shift, COMMAND_PAUSE);
        }
    } else if (shift->command == COMMAND_RUN && (spent ? is_still(host, false) : !working)) {
        /* A drain in the middle of a counted run would change its course. */
        give_command(shift, counted && !spent ? COMMAND_PAUSE : COMMAND_DRAIN);
    }
    if (shift->command != COMMAND_RUN && working && shift->ready && !shift->finished &&
        !(spent && shift->command == COMMAND_DRAIN))
        give_command(shift, COMMAND_RUN);
}

static bool native_poll(void *fuzzer, size_t cores, struct advice advice, struct error *error) {
    struct native *native = fuzzer;
    while (native->count < cores)
        if (!open_shift(native, error))
            return false;
    for (size_t i = 0; i < native->count; i++) {
        struct shift *shift = &native->shifts[i];
        struct host *host = &shift->host;
        bool working = i < cores && !native->obstacle.reason;
        host->crew->hang_limit_ms = (uint32_t)later(1, advice.hang_limit * 1000);
        host->crew->leak_known = advice.leak_known;
        collect_incidents(native, host);
        bool resting = !working && shift->command == COMMAND_PAUSE;
        if (resting && (shift->finished || (native->assignment.rest_by_exiting && shift->ready &&
                                            is_still(host, false))))
            host_stop(host);
        if (!resting || host->posts[0].pid)
            shift->ready = host_poll(host);
        if (host->obstacle.reason && !native->obstacle.reason)
            native->obstacle = host->obstacle;
        steer(native, shift, working);
    }
    return stock_save(&native->stock, false, error);
}

static uint64_t most(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static uint64_t within(uint64_t value, uint64_t low, uint64_t high) {
    return (value < low ? low : value > high ? high : value) - low;
}

static void tally_member(const struct member *member, const struct variant *variant,
                         struct tally *tally) {
    uint64_t started = member->turn_started_ns, time = clock_ns();
    double seconds =
        (double)(member->nanoseconds + (started && started < time ? time - started : 0)) / 1e9;
    tally->executions += member->executions;
    tally->fuzzed += member->fuzzed;
    tally->accepted += member->accepted;
    tally->deaths += member->deaths;
    tally->seconds += seconds;
    tally->gains += member->edges;
    tally->behaviours = most(tally->behaviours, member->behaviours);
    tally->peak_rss_bytes = most(tally->peak_rss_bytes, member->peak_rss_bytes);
    tally->stalled = later(tally->stalled, member->in_target ? member->stalled_ms / 1e3 : 0);
    tally->leaks_unchecked |= member->leaks_unchecked != 0;
    if (member->first_turn_ns &&
        (!tally->first_execution || (double)member->first_turn_ns / 1e9 < tally->first_execution))
        tally->first_execution = (double)member->first_turn_ns / 1e9;
    if (variant->roles & ROLE_EXPLORE && !variant->arguments.count)
        tally->edges = most(tally->edges, member->edges);
    if (variant->sanitizers) {
        tally->sanitized_executions += member->executions;
        tally->sanitized_seconds += seconds;
    }
    for (size_t i = 0; i < MEAN_COUNT; i++) {
        tally->mean_executions[i] += member->mean_executions[i];
        tally->mean_kept[i] += member->mean_kept[i];
    }
}

static void native_tally(const void *fuzzer, struct tally *tally) {
    const struct native *native = fuzzer;
    const struct stock *stock = &native->stock;
    const struct settings *settings = &stock->settings;
    *tally = (struct tally){.seeds = stock->seeds,
                            .inherited = stock->inherited,
                            .corpus = stock->files,
                            .obstacle = native->obstacle,
                            .at_rest = true,
                            .finished = native->count == native->assignment.most_cores};
    for (const struct shift *shift = native->shifts; shift < native->shifts + native->count;
         shift++) {
        uint64_t replayed = UINT32_MAX; /* by every sanitized build of this crew */
        for (size_t i = 0; i < shift->host.count; i++) {
            const struct member *member = &shift->host.crew->members[i];
            unsigned roles = shift->host.posts[i].variant->roles;
            tally_member(member, shift->host.posts[i].variant, tally);
            if (roles & ROLE_VERIFY && member->next_inherited < replayed)
                replayed = member->next_inherited;
        }
        tally->seeds_replayed =
            most(tally->seeds_replayed, within(replayed, stock->words, settings->seed_records));
        tally->inherited_replayed =
            most(tally->inherited_replayed,
                 within(replayed, settings->seed_records, settings->inherited_records));
        tally->finished &= shift->finished;
        tally->at_rest &= shift->command == COMMAND_PAUSE || shift->host.obstacle.reason;
    }
}

static bool save_logs(struct native *native, size_t index, struct error *error) {
    const struct host *host = &native->shifts[index].host;
    struct buffer log = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < host->count; i++) {
        host_log(host, i, false, &log);
        ok = file_replace_lazily(
            arena_printf(&native->arena, "%s/%s.%zu.%s.log", native->assignment.log_folder,
                         host->build->target->name, index + 1, host->posts[i].variant->name),
            buffer_view(&log), error);
    }
    buffer_release(&log);
    return ok;
}

static bool native_stop(void *fuzzer, double patience, struct error *error) {
    struct native *native = fuzzer;
    bool ok = true;
    for (size_t i = 0; i < native->count; i++) {
        struct host *host = &native->shifts[i].host;
        host_stop(host);
        collect_incidents(native, host);
        for (size_t m = 0; m < host->count; m++) {
            struct member *member = &host->crew->members[m];
            if (member->in_target && member->stalled_ms / 1e3 >= patience)
                report(native, host, m, CAUSE_HANG);
            if (member->turn_started_ns)
                member->nanoseconds += clock_ns() - member->turn_started_ns;
            member->turn_started_ns = 0;
        }
        ok = ok && save_logs(native, i, error);
    }
    return ok && (!native->stock.inputs.pool || stock_save(&native->stock, true, error));
}

static void native_close(void *fuzzer) {
    struct native *native = fuzzer;
    for (size_t i = 0; i < native->count; i++)
        host_close(&native->shifts[i].host);
    stock_close(&native->stock);
    arena_release(&native->arena);
    free(native);
}

static void native_feed(void *fuzzer, struct bytes input) {
    struct native *native = fuzzer;
    if (native->stock.inputs.pool && input.size <= native->stock.settings.history_bytes / 2)
        inputs_add(&native->stock.inputs, input, RECORD_CORPUS);
}

static void native_teach(void *fuzzer, struct bytes word) {
    struct native *native = fuzzer;
    if (native->stock.inputs.pool)
        inputs_add(&native->stock.inputs, word, RECORD_DICTIONARY);
}

#define NATIVE_OPERATIONS                                                                          \
    .poll = native_poll, .tally = native_tally, .stop = native_stop, .close = native_close,        \
    .feed = native_feed, .teach = native_teach

const struct driver native_driver = {"native", .open = native_open, NATIVE_OPERATIONS};
const struct driver blind_driver = {"blind", .open = blind_open, NATIVE_OPERATIONS};
