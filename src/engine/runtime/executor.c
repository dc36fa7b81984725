#include "engine/runtime/executor.h"

#include "engine/feedback/cmp_trace.h"
#include "engine/hooks.h"
#include "engine/runtime/faults.h"
#include "engine/runtime/heap.h"
#include "engine/runtime/sanitizer_reports.h"
#include "engine/runtime/slow_inputs.h"
#include "engine/runtime/time_slice.h"

#include <stdlib.h>
#include <sys/resource.h>

enum {
    RECOVERIES_PER_CHILD = 1000, /* each may leak what the target held */
    LONG_TICKS = 500000,         /* long enough to have been slow, or to have filled the memory */
    SLOW_TICKS = 200000000,      /* too long to run an input again, to confirm or to trim it */
};

static struct {
    struct heap_balance heap_balance;
    uint64_t started_ns; /* only where there is a `slow` limit */
    bool crashed, recovered;
    uint8_t *copy; /* of the input, which the harness has */
} running;

static harness_function *harness;

void harness_set(harness_function *function) {
    harness = function;
}

int harness_has_recovered(struct fuzzer *fuzzer) {
    running.recovered = true;
    fuzzer->state->recovered = 1;
    return -1;
}

/* As in libFuzzer, this is a crash: the saved input would differ from what the target used. */
static void check_unchanged(struct span input, const uint8_t *copy) {
    if (input.size && memcmp(input.data, copy, input.size) != 0)
        fuzzgate_fail("const input", "the harness wrote to its input, which it must copy first");
}

__attribute__((noinline)) int harness_call(struct span input, bool check_input) {
    faults_caller = __builtin_return_address(0);
    faults_frame = __builtin_frame_address(0);
    uint8_t *copy = running.copy = malloc(input.size);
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
    int result = harness(copy, input.size);
    tracer.mode = TRACE_OFF;
    if (UNLIKELY(__msan_unpoison))
        __msan_scoped_disable_interceptor_checks();
    if (check_input)
        check_unchanged(input, copy);
    free(copy);
    return result;
}

static inline void record(struct fuzzer *fuzzer, struct span input) {
    struct server_state *build = fuzzer->build;
    uint64_t capacity = fuzzer->settings.history_bytes, position = build->history_position;
    uint64_t offset = position & (capacity - 1);
    if (UNLIKELY(offset + input.size > capacity)) {
        position += capacity - offset;
        offset = 0;
    }
    memmove(fuzzer->area->history + offset, input.data, input.size);
    fuzzer->area->records[build->executions % HISTORY_RECORDS] =
        (struct history_record){position, (uint32_t)input.size};
    build->history_position = position + input.size;
    build->executions++;
}

__attribute__((noinline)) static enum outcome call_with_recovery(struct fuzzer *fuzzer,
                                                                 struct span input) {
    if (fuzzer->recoveries == RECOVERIES_PER_CHILD) {
        fuzzer->state->retry = 1;
        faults_replace_child(fuzzer);
    }
    if (sigsetjmp(faults_recovery, 0) == 0) {
        faults_may_recover = 1;
        int result = harness_call(input, fuzzer->roles & ROLE_VERIFY);
        faults_may_recover = 0;
        return result == -1 ? OUTCOME_REJECTED : OUTCOME_RAN;
    }
    tracer.mode = TRACE_OFF;
    fuzzer->recoveries++;
    if (__asan_report_present)
        free(running.copy); /* another allocator may have been the one that crashed */
    return OUTCOME_CRASHED;
}

/* Inputs in the pool and the history are run as they are. All others lie in the engine's buffers,
 * and are changed there, so that a find is saved as it ran. */
static void make_ascii(const struct fuzzer *fuzzer, struct span input) {
    if ((uintptr_t)input.data - (uintptr_t)fuzzer->pool->data < POOL_DATA_BYTES ||
        (uintptr_t)input.data - (uintptr_t)fuzzer->area->history < HISTORY_MAX_BYTES)
        return;
    for (uint8_t *at = (uint8_t *)input.data; at < input.data + input.size; at++) {
        uint8_t low = *at & 0x7f;
        *at = (low >= ' ' && low <= '~') || (low >= '\t' && low <= '\r') ? low : ' ';
    }
}

enum outcome execute_start(struct fuzzer *fuzzer, struct span input) {
    struct server_state *build = fuzzer->build;
    if (UNLIKELY(fuzzer->roles == ROLE_PROBE)) {
        build->executions++;
    } else {
        time_slice_check(fuzzer);
        if (UNLIKELY(fuzzer->settings.only_ascii))
            make_ascii(fuzzer, input);
        record(fuzzer, input);
    }
    running.heap_balance = heap_balance;
    fuzzer->running = input;
    if (UNLIKELY(build->slow_ms))
        running.started_ns = clock_ns();
    if (UNLIKELY(tracer.wanted_mode))
        trace_begin(input.size);
    build->in_target = 1;
    enum outcome outcome;
    if (UNLIKELY(fuzzer->may_recover))
        outcome = call_with_recovery(fuzzer, input);
    else
        outcome = harness_call(input, fuzzer->roles & (ROLE_VERIFY | ROLE_PROBE)) == -1
                      ? OUTCOME_REJECTED
                      : OUTCOME_RAN;
    build->in_target = 0;
    if (UNLIKELY(build->eventful)) {
        outcome = running.recovered ? OUTCOME_CRASHED : outcome;
        running.recovered = false;
        reports_end_input(fuzzer);
    }
    running.crashed = outcome == OUTCOME_CRASHED;
    if (UNLIKELY(build->slow_ms) && clock_ns() - running.started_ns > build->slow_ms * 1000000ULL)
        faults_exit_child(fuzzer, CAUSE_SLOW, "slow", false);
    return outcome;
}

/* The fork server only polls, so it would miss a peak that was freed between two polls. */
static void check_peak_memory(struct fuzzer *fuzzer) {
    struct rusage usage;
    uint64_t shared = 0, limit = fuzzer->settings.memory_limit_bytes;
    if (getrusage(RUSAGE_SELF, &usage) != 0 || (uint64_t)usage.ru_maxrss * 1024 <= limit)
        return;
    private_rss_bytes(getpid(), &shared);
    if ((uint64_t)usage.ru_maxrss * 1024 > limit + shared) {
        fuzzer->build->peak_rss_bytes = (uint64_t)usage.ru_maxrss * 1024 - shared;
        faults_exit_child(fuzzer, CAUSE_MEMORY, "out-of-memory", false);
    }
}

/* A deterministic estimate of an execution's cost, for runs that must repeat. */
static uint64_t counted_cost(const struct fuzzer *fuzzer) {
    uint64_t cost = 300 + 4 * fuzzer->running.size + 40 * fuzzer->scan.groups;
    return cost * (fuzzer->roles & ROLE_VERIFY ? 6 : fuzzer->roles & ROLE_SOLVE ? 3 : 1);
}

void execute_finish(struct fuzzer *fuzzer) {
    struct coverage *coverage = &fuzzer->coverage;
    struct persistent_state *state = fuzzer->state;

    uint64_t now = clock_ticks(), elapsed = now - fuzzer->last_tick;
    fuzzer->last_tick = now;
    fuzzer->build->is_slow = 0;
    if (UNLIKELY(elapsed > LONG_TICKS)) {
        elapsed = elapsed > INT64_MAX ? 0 : elapsed; /* the cores' clocks may differ */
        check_peak_memory(fuzzer);
        slow_inputs_note(fuzzer, elapsed);
        fuzzer->build->is_slow = elapsed > SLOW_TICKS && !fuzzer->settings.counted;
        if (fuzzer->build->is_slow)
            coverage_save(coverage);
    }
    counters_scan(&coverage->counters, coverage->scanner, coverage->seen, &fuzzer->scan);
    fuzzer->cost = UNLIKELY(fuzzer->settings.counted) ? counted_cost(fuzzer) : elapsed;
    fuzzer->ticks += fuzzer->cost;
    state->slice_ticks += fuzzer->cost;
    state->all_ticks += fuzzer->cost;
    if (fuzzer->roles & (ROLE_VERIFY | ROLE_PROBE))
        heap_after_execution(fuzzer, running.crashed ? heap_balance : running.heap_balance);
}
