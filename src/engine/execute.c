#include "engine/execute.h"

#include "engine/baton.h"
#include "engine/faults.h"
#include "engine/heap.h"
#include "engine/hooks.h"
#include "engine/keep.h"
#include "engine/trace.h"

#include <stdlib.h>
#include <sys/resource.h>

enum {
    RECOVERIES_PER_CHILD = 1000, /* each may leak what the target held */
    LONG_TICKS = 500000,         /* long enough to have been slow, or to have filled the memory */
};

static struct {
    int64_t heap_balance;
    uint64_t started_ns; /* only where there is a `slow` limit */
    size_t size;
} running;

__attribute__((noinline)) int harness_call(struct span input) {
    faults_caller = __builtin_return_address(0);
    uint8_t *copy = malloc(input.size);
    if (!copy && input.size)
        abort();
    if (input.size)
        memcpy(copy, input.data, input.size);
    if (UNLIKELY(__msan_unpoison)) {
        __msan_unpoison(copy, input.size);
        __msan_scoped_enable_interceptor_checks();
        __msan_unpoison_param(2);
    }
    tracer.mode = tracer.wanted_mode;
    int result = LLVMFuzzerTestOneInput(copy, input.size);
    tracer.mode = TRACE_OFF;
    if (UNLIKELY(__msan_unpoison))
        __msan_scoped_disable_interceptor_checks();
    free(copy);
    return result;
}

static inline void record(struct worker *worker, struct span input) {
    struct member *self = worker->self;
    uint64_t capacity = worker->settings.history_bytes, position = self->history_position;
    uint64_t offset = position & (capacity - 1);
    if (UNLIKELY(offset + input.size > capacity)) {
        position += capacity - offset;
        offset = 0;
    }
    memmove(worker->area->history + offset, input.data, input.size);
    worker->area->records[self->executions % HISTORY_RECORDS] =
        (struct history_record){position, (uint32_t)input.size};
    self->history_position = position + input.size;
    self->executions++;
}

__attribute__((noinline)) static enum outcome call_and_survive(struct worker *worker,
                                                               struct span input) {
    if (worker->recoveries == RECOVERIES_PER_CHILD) {
        worker->state->retry = 1;
        _exit(0);
    }
    if (sigsetjmp(faults_recovery, 0) == 0) {
        faults_may_recover = 1;
        int result = harness_call(input);
        faults_may_recover = 0;
        return result == -1 ? OUTCOME_REJECTED : OUTCOME_RAN;
    }
    tracer.mode = TRACE_OFF;
    worker->recoveries++;
    worker->self->deaths++;
    /* The optimiser can give two defects one address; the sanitized build tells them apart. */
    if (coverage_death_is_novel(&worker->coverage))
        publish(worker, input, RECORD_SUSPECT);
    return OUTCOME_DIED;
}

enum outcome execute_start(struct worker *worker, struct span input) {
    struct member *self = worker->self;
    if (UNLIKELY(worker->roles == ROLE_PROBE)) {
        self->executions++;
    } else {
        baton_check(worker);
        record(worker, input);
    }
    running.heap_balance = heap_balance;
    running.size = input.size;
    if (UNLIKELY(self->slow_ms))
        running.started_ns = clock_ns();
    if (UNLIKELY(tracer.wanted_mode))
        trace_begin(input.size);
    self->in_target = 1;
    enum outcome outcome;
    if (UNLIKELY(worker->state->caught.known) && !(worker->roles & (ROLE_VERIFY | ROLE_PROBE)))
        outcome = call_and_survive(worker, input);
    else
        outcome = harness_call(input) == -1 ? OUTCOME_REJECTED : OUTCOME_RAN;
    self->in_target = 0;
    if (UNLIKELY(self->slow_ms) && clock_ns() - running.started_ns > self->slow_ms * 1000000ULL)
        faults_end(worker, CAUSE_SLOW, "slow", false);
    return outcome;
}

/* The keeper looks only now and then, and would miss memory that was given back in between. */
static void check_peak_memory(struct worker *worker) {
    struct rusage usage;
    uint64_t shared = 0, limit = worker->settings.memory_limit_bytes;
    if (getrusage(RUSAGE_SELF, &usage) != 0 || (uint64_t)usage.ru_maxrss * 1024 <= limit)
        return;
    private_rss_bytes(getpid(), &shared);
    if ((uint64_t)usage.ru_maxrss * 1024 > limit + shared) {
        worker->self->peak_rss_bytes = (uint64_t)usage.ru_maxrss * 1024 - shared;
        faults_end(worker, CAUSE_MEMORY, "out-of-memory", false);
    }
}

/* What an execution would cost, from figures that are the same in every run. */
static uint64_t counted_cost(const struct worker *worker) {
    uint64_t cost = 300 + 4 * running.size + 40 * worker->scan.groups;
    return cost * (worker->roles & ROLE_VERIFY ? 6 : worker->roles & ROLE_SOLVE ? 3 : 1);
}

void execute_finish(struct worker *worker) {
    struct coverage *coverage = &worker->coverage;
    struct state *state = worker->state;
    counters_scan(&coverage->counters, coverage->scanner, coverage->seen, &worker->scan);
    uint64_t now = clock_ticks(), elapsed = now - worker->last_tick;
    worker->last_tick = now;
    if (UNLIKELY(elapsed > LONG_TICKS)) {
        elapsed = elapsed > INT64_MAX ? 0 : elapsed; /* cores may disagree about the time */
        check_peak_memory(worker);
    }
    worker->cost = UNLIKELY(worker->settings.counted) ? counted_cost(worker) : elapsed;
    worker->ticks += worker->cost;
    state->turn_ticks += worker->cost;
    state->all_ticks += worker->cost;
    if (worker->roles & (ROLE_VERIFY | ROLE_PROBE))
        heap_review(worker, heap_balance > running.heap_balance);
}
