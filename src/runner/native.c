/* Drives fuzzgate's own engine: a worker of a target's builds on each core, all on one pool. */
#include "base/files.h"
#include "base/units.h"
#include "runner/corpus_sync.h"
#include "runner/kind_running.h"
#include "runner/libraries.h"
#include "runner/worker.h"

#include <stdlib.h>

static const double drain_seconds = 0.4;

struct worker_slot {
    struct worker worker;
    struct sandbox sandbox;
    enum worker_command command; /* our copy: the target can write to the worker's */
    double since;
    bool ready, finished;
    bool damaged; /* the target has written over its shared memory */
};

struct native {
    struct arena arena;
    struct assignment assignment;
    struct corpus_sync sync;
    struct worker_slot *items; /* with room for all cores */
    size_t count;              /* of those that have been opened */
    uint64_t deaths_reported;
    struct blocker blocker;
};

static bool native_open(const struct assignment *assignment, void **fuzzer, struct error *error) {
    struct native *native = *fuzzer = memory_zeroed(sizeof *native);
    native->assignment = *assignment;
    native->items = arena_take(&native->arena, assignment->most_cores * sizeof *native->items);
    bool ok = corpus_sync_load(&native->sync, &native->assignment, error);
    native->sync.settings.counted = assignment->runs != 0;
    return ok;
}

/* The same engine, on a harness that starts a process for each input and sees none of its edges. */
static bool blind_open(const struct assignment *assignment, void **fuzzer, struct error *error) {
    bool ok = native_open(assignment, fuzzer, error);
    struct native *native = *fuzzer;
    struct build *build = arena_take(&native->arena, sizeof *build);
    *build = *assignment->build;
    build->variants[0] = build->externals[ENGINE_BLIND];
    build->variant_count = 1;
    native->assignment.build = build;
    return ok;
}

static bool open_worker(struct native *native, struct error *error) {
    const struct assignment *assignment = &native->assignment;
    const struct build *build = assignment->build;
    size_t index = native->count++;
    struct worker *worker = &native->items[index].worker;
    struct settings settings = native->sync.settings;
    settings.seed = assignment->seed + (index << 48);
    if (!worker_open(worker, build, build->variants, build->variant_count + build->postponed, false,
                     settings, &native->sync.inputs, &native->items[index].sandbox, error)) {
        worker_close(worker);
        sandbox_close(&native->items[--native->count].sandbox);
        return false;
    }
    for (size_t i = 0; i < worker->count; i++)
        worker_memory_set_guards(worker->memory, native->sync.inputs.pool, i);
    worker->memory->executions_left = assignment->runs / assignment->most_cores +
                                      (index < assignment->runs % assignment->most_cores);
    return true;
}

/* The inputs of the present child that the ring still holds, oldest first. */
static struct sequence read_history(struct arena *arena, const struct native *native,
                                    const struct worker *worker, size_t index) {
    const struct server_state *server = &worker->memory->servers[index];
    const struct server_area *area = &worker->memory->areas[index];
    uint64_t capacity = native->sync.settings.history_bytes, end = server->executions, first = end;
    uint64_t written = server->history_position, start = server->child_start;
    struct sequence history = {0};
    SCOPED(buffer) scratch = {0};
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
        *LIST_PUSH(arena, &history) =
            arena_bytes(arena, input_from_flat(worker->build, input, &scratch));
    }
    return history;
}

static void note_outside_kill(struct native *native, const struct engine_crash *crash) {
    const char *path = path_join(
        &native->arena, native->assignment.log_folder,
        arena_printf(&native->arena, "%s.killed-input", native->assignment.build->target->name));
    native->blocker = blocker_of_outside_kill(&native->arena, crash->wait_status);
    if (file_replace_lazily(path, crash->input, &(struct error){0}))
        native->blocker.fix = arena_printf(&native->arena, "%s; the input that was running is %s",
                                           native->blocker.fix, path);
}

/* False if it has to wait. With `unseen`, the worker was stopped before it reported the death. */
static bool report(struct native *native, const struct worker *worker, size_t index,
                   enum cause cause, bool unseen) {
    const struct server_state *server = &worker->memory->servers[index];
    SCOPED(arena) arena = {0};
    SCOPED(buffer) log = {0};
    struct engine_crash crash = {.variant = index,
                                 .cause = cause,
                                 .wait_status = server->wait_status,
                                 .history = read_history(&arena, native, worker, index),
                                 .executions = server->executions - server->child_start,
                                 .unseen = unseen,
                                 .hang_seconds =
                                     cause == CAUSE_HANG ? server->stalled_ms / 1e3 : 0};
    worker_log(worker, index, true, &log);
    crash.input =
        crash.history.count ? sequence_file_of(&arena, LIST_END(&crash.history)[-1]) : bytes_of("");
    crash.log = buffer_view(&log);
    if (!unseen && killed_from_outside(cause, crash.wait_status))
        note_outside_kill(native, &crash);
    else if (native->assignment.report(native->assignment.triage, &crash))
        native->deaths_reported += !unseen;
    else
        return false;
    return true;
}

/* What a damaged worker says of its inputs may be wrong, so none of it is stored. */
static bool check_damage(struct native *native, struct worker_slot *slot) {
    for (size_t i = 0; i < slot->worker.count; i++)
        slot->damaged |= !worker_memory_is_intact(slot->worker.memory, native->sync.inputs.pool, i);
    if (!slot->damaged)
        return false;
    worker_stop(&slot->worker);
    native->blocker = slot->worker.blocker = (struct blocker){
        "the target wrote over the memory that it shares with fuzzgate",
        "look for a write through a wild pointer, or for code that changes the process's shared "
        "mappings"};
    return true;
}

static bool may_save(const struct native *native) {
    FOR_EACH(slot, *native)
        if (slot->damaged)
            return false;
    return native->sync.inputs.pool != NULL;
}

static void collect_crashes(struct native *native, struct worker *worker) {
    for (size_t i = 0; i < worker->count; i++) {
        struct server_state *server = &worker->memory->servers[i];
        uint32_t cause = server->cause;
        if (server->crash && report(native, worker, i,
                                    cause <= CAUSE_SLOW ? (enum cause)cause : CAUSE_DEATH, false)) {
            server->dying_since_ns = 0;
            server->crash = 0;
            futex_wake(&server->crash);
        }
    }
}

static void give_command(struct worker_slot *slot, enum worker_command command) {
    struct worker_memory *memory = slot->worker.memory;
    for (size_t i = 0; command == COMMAND_DRAIN && i < slot->worker.count; i++)
        memory->servers[i].drained = 0;
    memory->command = slot->command = command;
    slot->since = now();
    for (size_t i = 0; i < slot->worker.count; i++)
        server_wake(&memory->servers[i]);
}

/* No fork server is in the middle of a turn, and with `drained` the sanitizers have caught up. */
static bool is_idle(const struct worker *worker, bool drained) {
    for (size_t i = 0; i < worker->count; i++) {
        const struct server_state *server = &worker->memory->servers[i];
        if (server->turn_started_ns || server->crash || server->in_target ||
            (drained && worker->processes[i].variant->roles & ROLE_VERIFY && !server->drained))
            return false;
    }
    return true;
}

static void update_command(const struct native *native, struct worker_slot *slot, bool working) {
    struct worker *worker = &slot->worker;
    bool counted = native->assignment.runs, spent = counted && worker->memory->executions_left == 0;
    if (slot->command == COMMAND_DRAIN) {
        if (is_idle(worker, true) || (!counted && now() > slot->since + drain_seconds)) {
            slot->finished = spent;
            give_command(slot, COMMAND_PAUSE);
        }
    } else if (slot->command == COMMAND_RUN && (spent ? is_idle(worker, false) : !working)) {
        /* A drain in the middle of a counted run would change its course. */
        give_command(slot, counted && !spent ? COMMAND_PAUSE : COMMAND_DRAIN);
    }
    if (slot->command != COMMAND_RUN && working && slot->ready && !slot->finished &&
        !(spent && slot->command == COMMAND_DRAIN))
        give_command(slot, COMMAND_RUN);
}

static bool native_poll(void *fuzzer, size_t cores, struct advice advice, struct error *error) {
    struct native *native = fuzzer;
    while (native->count < cores)
        if (!open_worker(native, error))
            return false;
    for (size_t i = 0; i < native->count; i++) {
        struct worker_slot *slot = &native->items[i];
        struct worker *worker = &slot->worker;
        if (check_damage(native, slot))
            continue;
        bool working = i < cores && !native->blocker.reason;
        worker->memory->hang_limit_ms = (uint32_t)fmax(1, advice.hang_limit * 1000);
        worker->memory->leak_known = advice.leak_known;
        worker->memory->keep_going = advice.keep_going;
        worker->memory->every_crash = advice.every_crash;
        collect_crashes(native, worker);
        bool resting = !working && slot->command == COMMAND_PAUSE;
        if (resting && (slot->finished || (native->assignment.rest_by_exiting && slot->ready &&
                                           is_idle(worker, false))))
            worker_stop(worker);
        if (!resting || worker->processes[0].pid)
            slot->ready = worker_poll(worker);
        if (!check_damage(native, slot))
            native->blocker = blocker_or(native->blocker, worker->blocker);
        update_command(native, slot, working);
    }
    return !may_save(native) || corpus_sync_save(&native->sync, false, error);
}

static uint64_t within(uint64_t value, uint64_t low, uint64_t high) {
    return (value < low ? low : value > high ? high : value) - low;
}

static void add_server_stats(const struct server_state *server, const struct variant *variant,
                             struct build_stats *build, struct stats *stats) {
    uint64_t started = server->turn_started_ns, time = clock_ns();
    double seconds =
        (double)(server->nanoseconds + (started && started < time ? time - started : 0)) / 1e9;
    stats->executions += server->executions;
    stats->fuzzed += server->fuzzed;
    stats->accepted += server->accepted;
    stats->deaths += server->duplicates;
    stats->duplicates += server->duplicates;
    build->fuzzed += server->fuzzed + server->news_run;
    build->seconds += seconds;
    build->lost_seconds += fmin(seconds, (double)server->lost_ns / 1e9);
    stats->seconds += seconds;
    stats->gains += server->edges;
    stats->behaviours = max_count(stats->behaviours, server->behaviours);
    stats->peak_rss_bytes = max_count(stats->peak_rss_bytes, server->peak_rss_bytes);
    stats->leaks_unchecked |= server->leaks_unchecked != 0;
    if (server->first_turn_ns &&
        (!stats->first_execution || (double)server->first_turn_ns / 1e9 < stats->first_execution))
        stats->first_execution = (double)server->first_turn_ns / 1e9;
    if (variant->roles & ROLE_EXPLORE && !variant->arguments.count)
        stats->edges = max_count(stats->edges, server->edges);
    if (variant->sanitizers) {
        stats->sanitized_executions += server->executions;
        stats->sanitized_seconds += seconds;
    }
    for (size_t i = 0; i < MEAN_COUNT; i++) {
        stats->mean_executions[i] += server->mean_executions[i];
        stats->mean_kept[i] += server->mean_kept[i];
    }
}

static void native_stats(const void *fuzzer, struct stats *stats) {
    const struct native *native = fuzzer;
    const struct corpus_sync *sync = &native->sync;
    const struct settings *settings = &sync->settings;
    uint64_t sanitized_edges = 0;
    *stats = (struct stats){.deaths = native->deaths_reported,
                            .seeds = sync->seeds,
                            .inherited = sync->inherited,
                            .corpus = sync->files,
                            .blocker = native->blocker,
                            .at_rest = true,
                            .finished = native->count == native->assignment.most_cores};
    FOR_EACH(slot, *native) {
        if (slot->damaged)
            continue;
        if (!slot->worker.processes->variant->arguments.count)
            sanitized_edges = max_count(sanitized_edges, slot->worker.memory->servers->edges);
        uint64_t replayed = UINT32_MAX; /* by every sanitized build of this worker */
        for (size_t i = 0; i < slot->worker.count; i++) {
            const struct server_state *server = &slot->worker.memory->servers[i];
            unsigned roles = slot->worker.processes[i].variant->roles;
            add_server_stats(server, slot->worker.processes[i].variant, &stats->builds[i], stats);
            if (roles & ROLE_VERIFY && server->next_inherited < replayed)
                replayed = server->next_inherited;
        }
        stats->seeds_replayed =
            max_count(stats->seeds_replayed, within(replayed, sync->words, settings->seed_records));
        stats->inherited_replayed =
            max_count(stats->inherited_replayed,
                      within(replayed, settings->seed_records, settings->inherited_records));
        stats->finished &= slot->finished;
        stats->at_rest &= slot->command == COMMAND_PAUSE || slot->worker.blocker.reason;
    }
    stats->edges_are_sanitized = !stats->edges;
    stats->edges = stats->edges ? stats->edges : sanitized_edges;
}

static bool save_logs(struct native *native, size_t index, struct error *error) {
    const struct worker *worker = &native->items[index].worker;
    SCOPED(buffer) log = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < worker->count && worker->processes[i].variant->binary; i++) {
        worker_log(worker, i, false, &log);
        ok = file_replace_lazily(arena_printf(&native->arena, "%s/%s.%zu.%s.log",
                                              native->assignment.log_folder,
                                              worker->build->target->name, index + 1,
                                              worker->processes[i].variant->name),
                                 buffer_view(&log), error);
    }
    return ok;
}

static bool native_stop(void *fuzzer, double patience, struct error *error) {
    struct native *native = fuzzer;
    bool ok = true;
    for (size_t i = 0; i < native->count; i++) {
        struct worker *worker = &native->items[i].worker;
        worker_stop(worker);
        bool damaged = check_damage(native, &native->items[i]);
        if (!damaged)
            collect_crashes(native, worker);
        for (size_t m = 0; m < worker->count && !damaged; m++) {
            struct server_state *server = &worker->memory->servers[m];
            if (server->dying_since_ns)
                report(native, worker, m, CAUSE_DEATH, true);
            else if (server->in_target && server->stalled_ms / 1e3 >= patience)
                report(native, worker, m, CAUSE_HANG, false);
            server->dying_since_ns = server->in_target = 0;
            if (server->turn_started_ns)
                server->nanoseconds += clock_ns() - server->turn_started_ns;
            server->turn_started_ns = 0;
        }
        ok = ok && save_logs(native, i, error);
    }
    return ok && (!may_save(native) || corpus_sync_save(&native->sync, true, error));
}

static void native_close(void *fuzzer) {
    struct native *native = fuzzer;
    FOR_EACH(slot, *native) {
        worker_close(&slot->worker);
        sandbox_close(&slot->sandbox);
    }
    corpus_sync_close(&native->sync);
    arena_release(&native->arena);
    free(native);
}

static void native_feed(void *fuzzer, struct bytes input) {
    struct native *native = fuzzer;
    SCOPED(buffer) flat = {0};
    if (native->sync.inputs.pool && input_to_flat(native->assignment.build, &input, &flat) &&
        input.size <= native->sync.settings.history_bytes / 2)
        inputs_add(&native->sync.inputs, input, RECORD_CORPUS);
}

static void native_teach(void *fuzzer, struct bytes word) {
    struct native *native = fuzzer;
    if (native->sync.inputs.pool)
        inputs_add(&native->sync.inputs, word, RECORD_DICTIONARY);
}

static void native_reached(const void *fuzzer, uint8_t *marks, size_t count,
                           struct loaded_libraries *libraries) {
    const struct native *native = fuzzer;
    FOR_EACH(slot, *native) {
        if (slot->damaged)
            continue;
        const struct server_area *area = slot->worker.memory->areas;
        for (size_t i = 0; i < count && i < POOL_SLOTS; i++)
            marks[i] |= area->reached[i];
        libraries_add(libraries, &area->modules, area->reached);
    }
}

#define NATIVE_OPERATIONS                                                                          \
    .poll = native_poll, .stats = native_stats, .stop = native_stop, .close = native_close,        \
    .feed = native_feed, .teach = native_teach

const struct driver native_driver = {"native", ENGINE_NATIVE, .open = native_open,
                                     .reached = native_reached, NATIVE_OPERATIONS};
const struct driver blind_driver = {"blind", ENGINE_BLIND, FEEDBACK_READS, .open = blind_open,
                                    NATIVE_OPERATIONS};
