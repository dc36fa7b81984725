#include "engine/child.h"

#include "engine/baton.h"
#include "engine/faults.h"
#include "engine/handoff.h"
#include "engine/havoc.h"
#include "engine/heap.h"
#include "engine/hooks.h"
#include "engine/keep.h"
#include "engine/solver.h"

/* Time on inputs from elsewhere, as a multiple of the time on a member's own fuzzing. */
enum { INHERITED_PER_OWN = 3, HANDOFF_PER_OWN = 1 };
enum { DEATH_COUNTED_TICKS = 1000000 };

static bool is_wanted(const struct worker *worker, enum record_kind kind) {
    if (worker->roles & ROLE_VERIFY)
        return true;
    if (kind == RECORD_COUNT && solver_is_busy(worker))
        return false;
    return kind != RECORD_SUSPECT &&
           ((kind != RECORD_MATCH && kind != RECORD_STEP) || worker->roles & ROLE_SOLVE);
}

/* The cursor moves first, so that a record that kills this child is not met again. */
static bool import(struct worker *worker, uint32_t *cursor, uint32_t first) {
    uint32_t index = first + *cursor;
    struct record record;
    if (!pool_get(worker->pool, index, &record))
        return false;
    ++*cursor;
    struct span bytes = {worker->pool->data + record.offset, record.size};
    struct material *material = &worker->material;
    if (record.kind == RECORD_DICTIONARY)
        words_add(material->dictionary, bytes);
    else if (record.kind == RECORD_WORD)
        words_add(bytes.size == 1 ? material->alphabet : material->operands, bytes);
    else if (!bit_test(worker->state->mine, index) && is_wanted(worker, record.kind))
        adopt(worker, record);
    return true;
}

static bool import_next(struct worker *worker) {
    struct member *self = worker->self;
    struct state *state = worker->state;
    const struct settings *settings = &worker->settings;
    if (self->next_inherited < settings->seed_records && worker->roles & ROLE_VERIFY)
        return import(worker, &self->next_inherited, 0);
    if (import(worker, &self->next_news, settings->inherited_records))
        return true;
    if (self->next_inherited >= settings->inherited_records ||
        state->import_ticks > INHERITED_PER_OWN * state->own_ticks ||
        worker->crew->command == COMMAND_DRAIN)
        return false;
    uint64_t start = worker->ticks;
    bool imported = import(worker, &self->next_inherited, 0);
    state->import_ticks += worker->ticks - start;
    return imported;
}

static bool verify_handoff(struct worker *worker) {
    struct state *state = worker->state;
    if (worker->roles != ROLE_VERIFY || state->handoff_ticks > HANDOFF_PER_OWN * state->own_ticks ||
        !handoff_take(worker->crew, &worker->input))
        return false;
    uint64_t start = worker->ticks;
    attempt(worker, input_span(&worker->input), 0);
    state->handoff_ticks += worker->ticks - start;
    return true;
}

static void work_alone(struct worker *worker) {
    uint64_t start = worker->ticks;
    if (worker->solver && (worker->roles == ROLE_SOLVE || rng_one_in(worker->material.rng, 2)))
        solver_step(worker);
    else
        havoc_batch(worker, false);
    worker->state->own_ticks += worker->ticks - start;
}

/* A child that crashed between two leak checks took the leaks of its last inputs with it. The
 * list fills again from its start, never ahead of this reading. */
static void repeat_unchecked(struct worker *worker) {
    struct unchecked *unchecked = &worker->state->unchecked;
    size_t count = smaller(unchecked->count, MAX_UNCHECKED);
    unchecked->count = 0;
    for (size_t i = 0; i < count; i++)
        execute(worker, worker_history(worker, unchecked->executions[i]));
}

_Noreturn static void fuzz(struct worker *worker) {
    struct state *state = worker->state;
    uint64_t last = worker->self->executions - 1;
    bool retry = state->retry;
    state->retry = 0;
    repeat_unchecked(worker);
    if (retry)
        execute(worker, worker_history(worker, last));
    for (;;) {
        baton_wait(worker);
        if (import_next(worker))
            continue;
        if (worker->crew->command == COMMAND_DRAIN && worker->roles & ROLE_VERIFY) {
            heap_settle(worker);
            baton_drained(worker);
        } else if (!state->tried_empty) {
            state->tried_empty = 1;
            attempt(worker, (struct span){worker->input.data, 0}, 0);
        } else if (!verify_handoff(worker)) {
            work_alone(worker);
        }
    }
}

static enum probe_result probe_one(struct worker *worker, struct span input, bool track_coverage) {
    bool accepted = execute(worker, input) == OUTCOME_RAN;
    if (!track_coverage || !accepted || !worker->scan.novel_count)
        return PROBE_CLEAN;
    execute_start(worker, input);
    worker->self->edges += coverage_absorb(&worker->coverage, 0, 0).edges;
    execute_finish(worker);
    return PROBE_NOVEL;
}

_Noreturn static void probe(struct worker *worker) {
    struct job *job = &worker->self->job;
    worker->state->unchecked.count = 0;
    for (; job->rounds; job->rounds--, job->next = 0) {
        for (struct record record;
             job->next < job->end && pool_get(worker->pool, job->next, &record); job->next++) {
            struct span input = {worker->pool->data + record.offset, record.size};
            if (job->mark_counters) {
                execute_start(worker, input);
                worker_mark_counters(worker);
                execute_finish(worker);
                continue;
            }
            worker->area->results[job->next] = PROBE_DIED;
            worker->area->results[job->next] =
                (uint8_t)probe_one(worker, input, job->track_coverage);
        }
    }
    heap_settle(worker);
    job->finished = 1;
    _exit(0);
}

void child_run(struct worker *worker) {
    if (__lsan_enable)
        __lsan_enable();
    faults_install(worker);
    heap_watch(worker);
    havoc_serve(worker);
    worker_mark_counters(worker);
    counters_clear(&worker->coverage.counters);
    /* The time that the last child's death took belongs to this member's turn. */
    if (worker->state->has_baton && !worker->settings.counted)
        worker->state->turn_ticks = clock_ns() - worker->self->turn_started_ns;
    else if (worker->state->has_baton)
        worker->state->turn_ticks += DEATH_COUNTED_TICKS;
    worker->last_tick = clock_ticks();
    if (worker->roles == ROLE_PROBE)
        probe(worker);
    fuzz(worker);
}
