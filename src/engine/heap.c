#include "engine/heap.h"

#include "engine/faults.h"
#include "engine/hooks.h"

#include <stdio.h>
#include <sys/wait.h>

enum {
    RECOUNT_BYTES = 1 << 24, /* asking the sanitizer for its total is slow */
    LEAK_CHECK_TIME_PARTS = 10,
    LEAK_CHECK_COUNTED_TICKS = 5000000,
};

int64_t heap_balance;

static struct worker *watched;
static uint64_t uncounted_bytes;

/* Threads may lose an update here. That costs a needless check at worst, or puts one off. */
static void on_malloc(const volatile void *block, size_t size) {
    (void)block;
    heap_balance++;
    uncounted_bytes += size;
    if (UNLIKELY(uncounted_bytes >= RECOUNT_BYTES) && watched->self->in_target) {
        uncounted_bytes = 0;
        uint64_t limit = watched->settings.memory_limit_bytes;
        if (size > limit ||
            (watched->roles == ROLE_PROBE && __sanitizer_get_current_allocated_bytes &&
             __sanitizer_get_current_allocated_bytes() > limit))
            faults_end(watched, CAUSE_MEMORY, "out-of-memory", true);
    }
}

static void on_free(const volatile void *block) {
    (void)block;
    heap_balance--;
}

static bool checks_leaks(const struct worker *worker) {
    return worker->settings.check_leaks && __lsan_do_recoverable_leak_check &&
           !worker->self->leaks_unchecked;
}

/* The checker stops the program's threads with ptrace. Where that is not allowed, it exits. */
static bool leak_checker_works(void) {
    pid_t pid = fork();
    if (pid == 0) {
        close(STDERR_FILENO);
        __lsan_do_recoverable_leak_check();
        _exit(0);
    }
    int status = 1;
    return pid > 0 && waitpid(pid, &status, 0) == pid && status == 0;
}

void heap_test_leak_checker(struct worker *worker) {
    if (checks_leaks(worker) && !leak_checker_works())
        worker->self->leaks_unchecked = 1;
}

void heap_watch(struct worker *worker) {
    watched = worker;
    if (__sanitizer_install_malloc_and_free_hooks && !__tsan_init &&
        worker->roles & (ROLE_VERIFY | ROLE_PROBE))
        __sanitizer_install_malloc_and_free_hooks(on_malloc, on_free);
}

/* A pointer that a finished call left on the stack would hide the block that it leaked. */
__attribute__((noinline)) static void wipe_stack(void) {
    uint8_t area[1 << 16];
    explicit_bzero(area, sizeof area);
}

void heap_settle(struct worker *worker) {
    if (!worker->state->unchecked.count || !checks_leaks(worker))
        return;
    worker->state->unchecked.count = 0;
    uint64_t start = clock_ticks();
    wipe_stack();
    bool leaked = __lsan_do_recoverable_leak_check();
    uint64_t ticks = worker->settings.counted ? LEAK_CHECK_COUNTED_TICKS : clock_ticks() - start;
    worker->state->leak_check_ticks += ticks;
    worker->state->turn_ticks += ticks;
    worker->last_tick = clock_ticks();
    if (leaked)
        faults_end(worker, CAUSE_LEAK, "leak", false);
}

/* A check takes milliseconds, so it waits until it is affordable, but not so long that the input
 * to blame drops out of the history. */
void heap_review(struct worker *worker, bool unbalanced) {
    const struct member *self = worker->self;
    struct unchecked *unchecked = &worker->state->unchecked;
    if (unbalanced && unchecked->count < MAX_UNCHECKED && checks_leaks(worker)) {
        if (unchecked->count == 0)
            unchecked->position = self->history_position;
        unchecked->executions[unchecked->count++] = self->executions - 1;
    }
    if (unchecked->count && worker->roles != ROLE_PROBE &&
        (worker->state->leak_check_ticks * LEAK_CHECK_TIME_PARTS <= worker->state->all_ticks ||
         self->executions - unchecked->executions[0] > HISTORY_RECORDS / 2 ||
         self->history_position - unchecked->position > worker->settings.history_bytes / 2))
        heap_settle(worker);
}
