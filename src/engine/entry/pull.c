#include "engine/entry/pull.h"

#include "engine/descriptors.h"
#include "engine/feedback/modules.h"
#include "engine/hooks.h"
#include "engine/runtime/executor.h"
#include "engine/runtime/faults.h"
#include "engine/runtime/fork_server.h"
#include "engine/runtime/sanitizer_reports.h"
#include "engine/runtime/signals.h"
#include "engine/stages/fuzz_loop.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { ENGINE_STACK_BYTES = 1 << 23 };

WEAK void __sanitizer_start_switch_fiber(void **fake_stack, const void *bottom, size_t size);
WEAK void __sanitizer_finish_switch_fiber(void *fake_stack, const void **bottom, size_t *size);
void __sanitizer_cov_8bit_counters_init(uint8_t *start, uint8_t *stop);

/* The two take turns by longjmp, because swapcontext makes a system call. */
static struct side {
    sigjmp_buf place;
    const void *stack;
    size_t stack_bytes;
} program, engine;

static struct fuzzer fuzzer;
static struct pull_exchange *exchange;

/* AddressSanitizer has to be told which stack is in use. */
static void leave_for(const struct side *to) {
    static void *fake_stack;
    if (__sanitizer_start_switch_fiber)
        __sanitizer_start_switch_fiber(&fake_stack, to->stack, to->stack_bytes);
}

static void arrive_from(struct side *from) {
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(NULL, &from->stack, &from->stack_bytes);
}

__attribute__((noinline)) static void switch_sides(struct side *from, struct side *to) {
    if (sigsetjmp(from->place, 0) == 0) {
        leave_for(to);
        siglongjmp(to->place, 1);
    }
    arrive_from(to);
}

/* An input that is recorded in part still shows its first compares. */
static size_t compare_limit(void) {
    return !tracer.mode                   ? 0
           : tracer.mode == TRACE_WATCHED ? exchange->compare_capacity
                                          : smaller(tracer.event_limit, exchange->compare_capacity);
}

static void trace_compares(void) {
    size_t count = smaller(exchange->compare_count, exchange->compare_capacity);
    for (size_t i = 0; i < count && tracer.mode; i++) {
        struct pulled_compare compare = exchange->compares[i];
        /* The tracer numbers a site by its distance from its own code. */
        const void *caller = (const void *)((uintptr_t)trace_begin + compare.site);
        if (compare.kind != COMPARE_TEXT) {
            trace_integers(caller, compare.a, compare.b, compare.width, compare.kind);
        } else if (compare.a < exchange->text_capacity) {
            const struct text_pair *pair = &exchange->texts[compare.a];
            trace_text(caller, text_side(pair, 0), text_side(pair, 1), compare.b == 0, false);
        }
    }
}

/* The program's runtime has unwound the failed input, so a duplicate needs no new child. */
static bool is_duplicate(uint64_t failure) {
    if (fuzzer.roles == ROLE_PROBE)
        return false;
    faults_mark_crashing(&fuzzer);
    return reports_is_duplicate_crash(failure);
}

static int run_input(const uint8_t *data, size_t size) {
    exchange->data = data;
    exchange->size = size;
    exchange->compare_limit = compare_limit();
    switch_sides(&engine, &program);
    trace_compares();
    if (!exchange->failure)
        return exchange->rejected ? -1 : 0;
    if (is_duplicate(exchange->failure))
        return harness_has_recovered(&fuzzer);
    fuzzer_mark_last_input(&fuzzer);
    exchange->must_report = 1;
    for (;;)
        switch_sides(&engine, &program);
}

static void run_engine(void) {
    arrive_from(&program);
    __sanitizer_cov_8bit_counters_init(exchange->counters,
                                       exchange->counters + exchange->counter_count);
    harness_set(run_input);
    worker_child_main(&fuzzer);
}

static void start_engine(void) {
    static ucontext_t context;
    if (!this_fuzzer)
        engine_fail("the program asks for inputs, and only fuzzgate can start it that way");
    void *stack = mmap(NULL, ENGINE_STACK_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED || getcontext(&context) != 0)
        engine_fail("the system refused it memory");
    engine.stack = context.uc_stack.ss_sp = stack;
    engine.stack_bytes = context.uc_stack.ss_size = ENGINE_STACK_BYTES;
    makecontext(&context, run_engine, 0);
    if (sigsetjmp(program.place, 0) == 0) {
        leave_for(&engine);
        setcontext(&context);
    }
    arrive_from(&engine);
}

void fuzzgate_pull(struct pull_exchange *given) {
    bool started = exchange != NULL;
    exchange = given;
    if (started)
        switch_sides(&program, &engine);
    else
        start_engine();
}

/* Returns in each child, and in a program that is no worker. glibc passes the arguments. */
__attribute__((constructor(101))) static void start_fork_server(int argc, char **argv) {
    const char *index = getenv(WORKER_VARIABLE);
    (void)argc;
    if (!index || !*index)
        return;
    if (fcntl(LOG_FD, F_GETFD) < 0)
        dup2(STDERR_FILENO, LOG_FD);
    descriptors_note();
    modules_note_linked();
    fork_server_arguments = argv;
    signals_left_to_program = true;
    worker_attach(&fuzzer, (uint32_t)strtoul(index, NULL, 10));
    fork_server_run_before_setup(&fuzzer);
    /* A copy of itself that the program starts is no worker. unsetenv would move the variables,
     * and a runtime may look for the auxiliary vector behind them. */
    setenv(WORKER_VARIABLE, "", 1);
}
