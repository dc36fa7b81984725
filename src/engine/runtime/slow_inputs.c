#include "engine/runtime/slow_inputs.h"

#include "engine/runtime/faults.h"
#include "engine/runtime/fork_server.h"

#include <stdlib.h>
#include <sys/stat.h>

enum {
    TIMER_NS = 2000000,
    /* Giving up costs a new child, and a sanitized one is dear. */
    LEAST_TICKS = 3000000,
    LEAST_SANITIZED_TICKS = 30000000,
    PARENT_TIMES = 8,
    SLOW_TIME_PARTS = 8,
    GRACE_NS = 500000000,
    FILE_TIME_STEP_NS = 10000000,
};

static struct {
    enum { TIMER_UNTRIED, TIMER_MISSING, TIMER_MADE } state;
    int id;
    bool is_running;
    uint64_t last_execution; /* that it interrupted */
    uint64_t spared_execution;
} timer;

bool slow_inputs_have_handler;

static uint64_t limit_of(const struct fuzzer *fuzzer) {
    return larger(fuzzer->roles & ROLE_VERIFY ? LEAST_SANITIZED_TICKS : LEAST_TICKS,
                  (uint64_t)PARENT_TIMES * fuzzer->watched->ticks);
}

/* It counts the thread's own time, so it wakes no harness that waits. A child whose setup has
 * threads takes too long to start again. */
static bool make_timer(void) {
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SAMPLE_SIGNAL};
    event._sigev_un._tid = faults_child;
    return slow_inputs_have_handler && !fork_drops_threads() &&
           syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer.id) == 0;
}

static void run_timer(bool runs) {
    struct timespec period = {0, runs ? TIMER_NS : 0};
    timer.is_running = runs;
    if (timer.state == TIMER_UNTRIED)
        timer.state = make_timer() ? TIMER_MADE : TIMER_MISSING;
    if (timer.state == TIMER_MADE)
        syscall(SYS_timer_settime, timer.id, 0, &(struct itimerspec){period, period}, NULL);
}

void slow_inputs_watch(struct fuzzer *fuzzer, struct entry *parent) {
    uint64_t slow = fuzzer->state->slow_ns;
    fuzzer->watched = parent;
    if (slow <= GRACE_NS || !fuzzer->settings.gives_up || fuzzer->build->slow_ms)
        return;
    bool is_over = (slow - GRACE_NS) * SLOW_TIME_PARTS > fuzzer_used_ns(fuzzer);
    if (is_over != timer.is_running)
        run_timer(is_over);
}

/* A tick is taken for a nanosecond. */
void slow_inputs_note(struct fuzzer *fuzzer, uint64_t ticks) {
    if (fuzzer->watched && ticks > 2 * limit_of(fuzzer))
        fuzzer->state->slow_ns += ticks;
}

bool slow_inputs_was_excess(const struct fuzzer *fuzzer) {
    return timer.is_running && fuzzer->watched && fuzzer->cost > limit_of(fuzzer) / 2;
}

/* A file that the input has made would stay, to fill the scratch space or to trip a later input. */
static bool may_have_made_file(uint64_t ticks) {
    const char *const folders[] = {".", "/tmp", "/dev/shm", getenv("TMPDIR")};
    struct timespec now;
    struct stat status;
    clock_gettime(CLOCK_REALTIME, &now);
    for (size_t i = 0; i < LENGTH(folders); i++)
        if (folders[i] && stat(folders[i], &status) == 0 &&
            (now.tv_sec - status.st_mtim.tv_sec) * 1000000000 + now.tv_nsec -
                    status.st_mtim.tv_nsec <
                (int64_t)ticks + FILE_TIME_STEP_NS)
            return true;
    return false;
}

void slow_inputs_on_timer(struct fuzzer *fuzzer) {
    const struct server_state *build = fuzzer->build;
    uint64_t execution = build->executions, ticks = clock_ticks() - fuzzer->last_tick;
    bool has_run_on = timer.last_execution == execution;
    timer.last_execution = execution;
    /* An input that is eventful may be printing a report. */
    if (!has_run_on || !build->in_target || build->eventful || !fuzzer->watched ||
        execution == timer.spared_execution || ticks < limit_of(fuzzer))
        return;
    if (coverage_slow_input_is_novel(&fuzzer->coverage) || may_have_made_file(ticks)) {
        timer.spared_execution = execution;
        return;
    }
    queue_charge(fuzzer->watched, ticks, false);
    faults_replace_child(fuzzer);
}
