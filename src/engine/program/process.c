#include "engine/program/process.h"

#include "engine/feedback/cmp_trace.h"
#include "engine/hooks.h"
#include "engine/program/spawn.h"
#include "engine/runtime/faults.h"
#include "engine/runtime/heap.h"
#include "engine/runtime/sanitizer_reports.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>

enum ending { ENDING_NONE, ENDING_EXIT, ENDING_DUPLICATE };

/* Shared with the new process, whose private memory may be that of an earlier input. */
static struct exchange {
    struct tracer tracer;
    bool may_recover, keep_going;
    enum ending ending;
    uint8_t counters[];
} *exchange;

static const struct program_places *places;
static pid_t current; /* set only in the new process */
static struct heap_balance first_balance;

/* A sanitizer's shadow memory needs a fork. So does a probe, which has to be exact. */
static bool uses_snapshot(void) {
    return !(this_fuzzer->roles & (ROLE_VERIFY | ROLE_PROBE));
}

static void begin(void) {
    struct fuzzer *fuzzer = this_fuzzer;
    fuzzer->build->program_pid = current = faults_child = faults_owner = getpid();
    if (uses_snapshot())
        fuzzer->running = fuzzer_history(fuzzer, fuzzer->build->executions - 1);
    tracer = exchange->tracer;
    reports_keep_going = exchange->keep_going;
    memcpy(faults_recovery, places->recovery, sizeof faults_recovery);
    faults_frame = places->frame;
    faults_may_recover = exchange->may_recover;
    first_balance = heap_balance;
    lseek(STDIN_FILENO, 0, SEEK_SET);
    unsetenv(WORKER_VARIABLE); /* the program may run itself again */
    setcontext(&places->start);
}

void process_prepare(const struct program_places *new_places) {
    exchange = mmap(NULL, sizeof *exchange + this_fuzzer->area->modules.edge_capacity,
                    PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (exchange == MAP_FAILED)
        engine_fail("the system refused it memory");
    places = new_places;
    spawn_prepare(begin, uses_snapshot());
}

bool process_is_current(void) {
    return current && !is_forked();
}

void process_enter(void) {
    if (__msan_scoped_enable_interceptor_checks)
        __msan_scoped_enable_interceptor_checks();
    tracer.mode = tracer.wanted_mode;
}

_Noreturn static void finish(enum ending ending, int status) {
    struct fuzzer *fuzzer = this_fuzzer;
    const struct counters *counters = &fuzzer->coverage.counters;
    tracer.mode = TRACE_OFF;
    faults_may_recover = 0;
    faults_disable_msan();
    fuzzer->build->in_target = 0;
    if (fuzzer->build->eventful)
        reports_end_input(fuzzer);
    if (ending == ENDING_EXIT && heap_balance.addresses != first_balance.addresses)
        heap_check_leaks(fuzzer);
    modules_note_opened();
    modules_add_absent();
    for (size_t i = 0; i < counters->block_count; i++)
        memcpy(exchange->counters + counters->blocks[i].first, counters->blocks[i].counters,
               counters->blocks[i].count);
    exchange->tracer = tracer;
    exchange->ending = ending;
    syscall(SYS_exit_group, status);
    __builtin_unreachable();
}

void process_exit(int status) {
    finish(ENDING_EXIT, status);
}

void process_recover(void) {
    finish(ENDING_DUPLICATE, 0);
}

/* The fork server takes the cause from shared memory, and the rest from its child's wait status. */
_Noreturn static void end_as(int wait_status) {
    if (WIFSIGNALED(wait_status)) {
        const uint64_t default_action[4] = {0}, none = 0;
        /* A sanitizer would keep its own handler, and print a report about the engine. */
        syscall(SYS_rt_sigaction, WTERMSIG(wait_status), default_action, NULL, sizeof none);
        syscall(SYS_rt_sigprocmask, SIG_SETMASK, &none, NULL, sizeof none);
        syscall(SYS_kill, getpid(), WTERMSIG(wait_status));
    }
    syscall(SYS_exit_group, WEXITSTATUS(wait_status));
    __builtin_unreachable();
}

/* Without an ending it may also have executed another program, or left by a system call. */
static bool has_crashed(const struct fuzzer *fuzzer, int wait_status) {
    return exchange->ending == ENDING_NONE &&
           (WIFSIGNALED(wait_status) || fuzzer->build->eventful || fuzzer->state->replaced ||
            fuzzer->build->cause != CAUSE_DEATH);
}

/* The fork server only polls, so it would miss a program that ends between two polls. */
static void check_peak_memory(struct fuzzer *fuzzer, uint64_t peak_bytes) {
    fuzzer->build->peak_rss_bytes = larger(fuzzer->build->peak_rss_bytes, peak_bytes);
    if (peak_bytes > fuzzer->settings.memory_limit_bytes)
        faults_exit_child(fuzzer, CAUSE_MEMORY, "out-of-memory", false);
}

int process_run(void) {
    struct fuzzer *fuzzer = this_fuzzer;
    const struct counters *counters = &fuzzer->coverage.counters;
    *exchange = (struct exchange){tracer, faults_may_recover, reports_keep_going};
    faults_may_recover = 0;
    struct process_end end = spawn_and_wait();
    fuzzer->build->program_pid = 0;
    if (has_crashed(fuzzer, end.wait_status))
        end_as(end.wait_status);
    if (exchange->ending != ENDING_NONE) {
        tracer = exchange->tracer;
        modules_add_absent();
        for (size_t i = 0; i < counters->block_count; i++)
            memcpy(counters->blocks[i].counters, exchange->counters + counters->blocks[i].first,
                   counters->blocks[i].count);
    }
    /* The crash has damaged only a process that is gone. */
    fuzzer->state->recovered = 0;
    check_peak_memory(fuzzer, end.peak_rss_bytes);
    if (exchange->ending == ENDING_DUPLICATE)
        siglongjmp(faults_recovery, 1);
    return WEXITSTATUS(end.wait_status);
}
