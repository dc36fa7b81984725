#include "engine/stages/fuzz_loop.h"

#include "engine/hooks.h"
#include "engine/runtime/faults.h"
#include "engine/runtime/fork_server.h"
#include "engine/runtime/heap.h"
#include "engine/runtime/sanitizer_reports.h"
#include "engine/runtime/signals.h"
#include "engine/runtime/slow_inputs.h"
#include "engine/runtime/time_slice.h"
#include "engine/stack.h"
#include "engine/stages/evaluate.h"
#include "engine/stages/handoff.h"
#include "engine/stages/havoc.h"
#include "engine/stages/import.h"
#include "engine/stages/solver.h"
#include "engine/stages/solver_state.h"

#include <sys/wait.h>

enum {
    HANDOFF_PER_OWN = 1, /* time on handed-off inputs, as a multiple of that on own fuzzing */
    CRASH_COUNTED_TICKS = 1000000,
    REPLACE_TIME_PARTS = 8,
    FORKED_WAIT_MS = 100,
};

static bool verify_handoff(struct fuzzer *fuzzer) {
    struct persistent_state *state = fuzzer->state;
    if (fuzzer->roles != ROLE_VERIFY || state->handoff_ticks > HANDOFF_PER_OWN * state->own_ticks ||
        !handoff_take(fuzzer->shared, &fuzzer->input))
        return false;
    uint64_t start = fuzzer->ticks;
    struct entry no_parent = {0};
    slow_inputs_watch(fuzzer, &no_parent);
    evaluate_input(fuzzer, input_span(&fuzzer->input), 0);
    fuzzer->watched = NULL;
    state->handoff_ticks += fuzzer->ticks - start;
    return true;
}

static void run_own_stage(struct fuzzer *fuzzer) {
    uint64_t start = fuzzer->ticks;
    if (fuzzer->solver && (fuzzer->roles == ROLE_SOLVE || rng_one_in(fuzzer->sources.rng, 2)))
        solver_step(fuzzer);
    else
        havoc_batch(fuzzer, false);
    fuzzer->state->own_ticks += fuzzer->ticks - start;
}

/* Fast builds always recover from a known crash, and sanitized ones only in keep-going mode. */
static void update_recovery(struct fuzzer *fuzzer) {
    bool verifies = fuzzer->roles & ROLE_VERIFY;
    if (verifies && !reports_keep_going && fuzzer->shared->keep_going) {
        signals_precede_sanitizer();
        reports_keep_going = true;
    }
    fuzzer->may_recover = fuzzer->state->caught.known && (!verifies || reports_keep_going);
}

/* A defect that depends on earlier inputs is found only by a clean child, so a sanitized build
 * replaces a recovered child whenever the time allows. */
static void replace_child_if_affordable(struct fuzzer *fuzzer) {
    if (fuzzer->state->recovered && fuzzer->roles & ROLE_VERIFY &&
        fuzzer->build->lost_ns * REPLACE_TIME_PARTS < fuzzer_used_ns(fuzzer))
        faults_replace_child(fuzzer);
}

static void retry_last_input(struct fuzzer *fuzzer) {
    struct persistent_state *state = fuzzer->state;
    if (state->retry) {
        state->retry = 0;
        execute(fuzzer, fuzzer_history(fuzzer, fuzzer->build->executions - 1));
    }
    state->importing = state->wanted = 0;
    fuzzer->build->dying_since_ns = 0;
}

/* Reruns the inputs that the last child ran after its last leak check. */
static void rerun_unchecked(struct fuzzer *fuzzer) {
    struct unchecked *orphaned = &fuzzer->state->orphaned;
    if (!orphaned->count)
        return;
    while (orphaned->count) {
        uint64_t execution = orphaned->executions[--orphaned->count % MAX_UNCHECKED];
        if (fuzzer->build->executions - execution < HISTORY_RECORDS)
            execute(fuzzer, fuzzer_history(fuzzer, execution));
    }
    /* Checks now, because a recovery would make this child unfit for it too. */
    if (fuzzer->may_recover)
        heap_check_pending(fuzzer);
}

_Noreturn static void fuzz(struct fuzzer *fuzzer) {
    struct server_state *build = fuzzer->build;
    if (!signals_allow_exit) /* a program's snapshot has settings of its own */
        heap_keep_freed_memory(fuzzer);
    update_recovery(fuzzer);
    retry_last_input(fuzzer);
    rerun_unchecked(fuzzer);
    for (;;) {
        time_slice_wait(fuzzer);
        fuzzer_take_modules(fuzzer);
        update_recovery(fuzzer);
        replace_child_if_affordable(fuzzer);
        if (import_next(fuzzer))
            continue;
        if (fuzzer->shared->command == COMMAND_DRAIN && fuzzer->roles & ROLE_VERIFY) {
            heap_check_pending(fuzzer);
            time_slice_finish_drain(fuzzer);
        } else if (!build->own_steps) {
            build->own_steps = 1;
            evaluate_input(fuzzer, (struct span){fuzzer->input.data, 0}, 0);
        } else {
            build->own_steps = FIRST_OWN_STEPS;
            if (!verify_handoff(fuzzer))
                run_own_stage(fuzzer);
        }
    }
}

static enum probe_result probe_one(struct fuzzer *fuzzer, struct span input, bool track_coverage) {
    bool accepted = execute(fuzzer, input) == OUTCOME_RAN;
    if (!track_coverage || !accepted || !fuzzer->scan.novel_count)
        return PROBE_CLEAN;
    execute_start(fuzzer, input);
    fuzzer->build->edges += coverage_merge(&fuzzer->coverage, 0, 0).edges;
    execute_finish(fuzzer);
    return PROBE_NOVEL;
}

/* Waits briefly for processes that the harness forked and left, which may still report. */
static void await_forked(struct fuzzer *fuzzer) {
    for (int waited_ms = 0; waited_ms < FORKED_WAIT_MS && !fuzzer->build->forked_fault;) {
        pid_t ended = waitpid(-1, NULL, WNOHANG);
        if (ended < 0)
            break;
        if (ended == 0) {
            usleep(1000);
            waited_ms++;
        }
    }
    if (fuzzer->build->forked_fault)
        reports_end_input(fuzzer);
}

_Noreturn static void probe(struct fuzzer *fuzzer) {
    struct job *job = &fuzzer->build->job;
    reports_keep_going = job->keep_going;
    if (reports_keep_going)
        signals_precede_sanitizer();
    for (; job->rounds; job->rounds--, job->next = 0) {
        for (struct record record;
             job->next < job->end && pool_get(fuzzer->pool, job->next, &record); job->next++) {
            struct span input = record_span(fuzzer->pool, record);
            if (job->mark_counters) {
                execute_start(fuzzer, input);
                fuzzer_mark_counters(fuzzer);
                execute_finish(fuzzer);
                continue;
            }
            fuzzer->area->results[job->next] = PROBE_DIED;
            fuzzer->area->results[job->next] =
                (uint8_t)probe_one(fuzzer, input, job->track_coverage);
        }
    }
    await_forked(fuzzer);
    heap_check_pending(fuzzer);
    job->finished = 1;
    _exit(0);
}

_Noreturn static void run_child(struct fuzzer *fuzzer) {
    if (__lsan_enable)
        __lsan_enable();
    reports_install_hooks();
    signals_install();
    heap_install_hooks(fuzzer, reports_are_hooked());
    havoc_set_fuzzer(fuzzer);
    fuzzer_mark_counters(fuzzer);
    counters_clear(&fuzzer->coverage.counters);
    if (fuzzer->state->lost_since_ns)
        fuzzer->build->lost_ns += clock_ns() - fuzzer->state->lost_since_ns;
    fuzzer->state->lost_since_ns = 0;
    /* The time that the last child's crash took is charged to this build's slice. */
    if (fuzzer->state->in_time_slice && !fuzzer->settings.counted)
        fuzzer->state->slice_ticks = clock_ns() - fuzzer->build->turn_started_ns;
    else if (fuzzer->state->in_time_slice)
        fuzzer->state->slice_ticks += CRASH_COUNTED_TICKS;
    fuzzer->last_tick = clock_ticks();
    if (fuzzer->roles == ROLE_PROBE)
        probe(fuzzer);
    fuzz(fuzzer);
}

void worker_attach(struct fuzzer *fuzzer, uint32_t index) {
    if (!fuzzer_attach(fuzzer, index))
        engine_fail("its shared memory is missing, or is from another release of fuzzgate");
}

static void prepare(struct fuzzer *fuzzer) {
    stack_prepare();
    struct region region = fuzzer_prepare(fuzzer);
    if (fuzzer->roles & ROLE_SOLVE)
        fuzzer->solver = solver_create(fuzzer, &region);
}

void worker_child_main(struct fuzzer *fuzzer) {
    if (__lsan_disable)
        __lsan_disable();
    prepare(fuzzer);
    fork_server_end_setup(fuzzer);
    run_child(fuzzer);
}

void worker_main(uint32_t index, int argc, char **argv) {
    static struct fuzzer fuzzer;
    worker_attach(&fuzzer, index);
    reports_install_hooks();
    if (__lsan_disable)
        __lsan_disable(); /* what the setup allocates is not a leak */
    if (LLVMFuzzerInitialize)
        LLVMFuzzerInitialize(&argc, &argv);
    prepare(&fuzzer);
    fork_server_run(&fuzzer, run_child);
}
