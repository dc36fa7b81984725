#include "engine/keeper.h"

#include "engine/child.h"
#include "engine/faults.h"
#include "engine/heap.h"
#include "engine/hooks.h"
#include "engine/stack.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum {
    TICK_MS = 25,
    PAUSED_TICK_MS = 250,
    HANG_SAMPLES = 48, /* the frames that all have in common are the loop */
    SAMPLE_GAP_US = 900,
    SAMPLE_WAIT_MS = 150, /* for a child that is kept from its core, or blocks the signal */
    KEY_LOG_BYTES = 1 << 15,
    LEAKY_CHILD_BYTES = 1 << 28, /* where a child is replaced, once the target is known to leak */
};

struct keeper {
    struct worker *worker;
    char **arguments;
    bool threaded;
    sigset_t awaited, original;
    pid_t child;
};

static bool has_threads(void) {
    struct stat tasks;
    /* The folder has a link per thread, and two more. ThreadSanitizer has a thread of its own. */
    return stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink > (__tsan_init ? 4U : 3U);
}

static void start_child(struct keeper *keeper) {
    struct member *self = keeper->worker->self;
    off_t log_size = lseek(STDERR_FILENO, 0, SEEK_END);
    self->log_start = log_size > 0 ? (uint64_t)log_size : 0;
    self->child_start = self->executions;
    self->in_target = 0;
    self->cause = CAUSE_DEATH;
    keeper->worker->state->recovered = 0;
    pid_t parent = getpid();
    keeper->child = fork();
    if (keeper->child < 0)
        engine_fail("the system refused another process");
    if (keeper->child > 0)
        return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(0);
    sigprocmask(SIG_SETMASK, &keeper->original, NULL);
    if (!keeper->threaded)
        child_run(keeper->worker);
    execv("/proc/self/exe", keeper->arguments);
    engine_fail("the program could not run itself again");
}

/* Sleeps until the child changes state, or for `milliseconds`. */
static void await_signal(const struct keeper *keeper, long milliseconds) {
    struct timespec limit = {0, milliseconds * 1000000};
    if (sigtimedwait(&keeper->awaited, NULL, &limit) == SIGTERM)
        kill(0, SIGKILL); /* the supervisor is gone, and this group is all that it started here */
}

static void end_child(const struct keeper *keeper, enum cause cause, int samples) {
    struct member *self = keeper->worker->self;
    uint64_t execution = self->executions, patience = clock_ns() + SAMPLE_WAIT_MS * 1000000ULL;
    for (int i = 0; i < samples && self->executions == execution && self->in_target; i++) {
        uint32_t printed = self->samples;
        kill(keeper->child, SAMPLE_SIGNAL);
        do
            usleep(SAMPLE_GAP_US + 13 * (useconds_t)i);
        while (self->samples == printed && clock_ns() < patience);
    }
    if (cause == CAUSE_HANG && (self->executions != execution || !self->in_target))
        return;
    if (self->cause == CAUSE_DEATH)
        self->cause = cause;
    kill(keeper->child, SIGKILL);
}

static void check_memory(const struct keeper *keeper) {
    struct worker *worker = keeper->worker;
    uint64_t shared, rss = private_rss_bytes(keeper->child, &shared);
    worker->self->peak_rss_bytes = larger(worker->self->peak_rss_bytes, rss);
    if (worker->crew->leak_known &&
        rss > smaller(LEAKY_CHILD_BYTES, worker->settings.memory_limit_bytes / 2) &&
        worker->self->executions > worker->self->child_start + 1) {
        worker->state->recovered = 1;
        end_child(keeper, CAUSE_MEMORY, 0);
    } else if (rss > worker->settings.memory_limit_bytes) {
        end_child(keeper, CAUSE_MEMORY, 1);
    }
}

/* Returns the child's wait status. */
static int watch_child(const struct keeper *keeper) {
    const struct crew *crew = keeper->worker->crew;
    struct member *self = keeper->worker->self;
    uint64_t execution = self->executions, since = clock_ns();
    int status = 0;
    for (;;) {
        await_signal(keeper,
                     crew->command == COMMAND_PAUSE && !self->in_target ? PAUSED_TICK_MS : TICK_MS);
        if (waitpid(keeper->child, &status, WNOHANG) != 0)
            return status;
        uint64_t now = clock_ns();
        if (self->executions != execution || !self->in_target) {
            execution = self->executions;
            since = now;
        }
        self->stalled_ms = (uint32_t)((now - since) / 1000000);
        if (self->stalled_ms >= crew->hang_limit_ms)
            end_child(keeper, CAUSE_HANG, self->roles == ROLE_PROBE ? HANG_SAMPLES : 2);
        else
            check_memory(keeper);
    }
}

/* A hash of the frames at the end of the log. Equal keys mean the same death; the supervisor sorts
 * out the rest. Of a leak report every stack counts, because it lists all leaks at once. */
static uint64_t death_key(const struct worker *worker) {
    const struct member *self = worker->self;
    static char log[KEY_LOG_BYTES + 1];
    off_t end = lseek(STDERR_FILENO, 0, SEEK_END);
    off_t start =
        (off_t)larger(self->log_start, end > KEY_LOG_BYTES ? (size_t)end - KEY_LOG_BYTES : 0);
    ssize_t size = pread(STDERR_FILENO, log, KEY_LOG_BYTES, start);
    size = size < 0 ? 0 : size;
    log[size] = '\0';
    uint64_t key = mix(self->cause, (uint32_t)self->wait_status), stack = 0;
    size_t stacks = 0;
    for (char *at = log; (at = memmem(at, (size_t)(log + size - at), "    #", 5));) {
        unsigned long depth = strtoul(at + 5, &at, 10);
        if (depth == 0) {
            if (stacks++ && self->cause != CAUSE_LEAK)
                break;
            key += stack;
            stack = 0;
        }
        /* A hang is sampled anywhere inside its loop; a few frames keep the keys few. */
        if (depth < (self->cause == CAUSE_HANG || self->cause == CAUSE_LEAK
                         ? 4U
                         : STACK_KEY_FRAMES + (unsigned)worker->settings.runtime_frames))
            stack = mix(stack, strtoull(at, &at, 16) & 0xfff);
    }
    return key + stack;
}

/* The first time, and then ever more rarely, in case one key stands for two defects. */
static bool is_news(struct worker *worker) {
    uint64_t count = deaths_count(&worker->state->reported, death_key(worker));
    return (count & (count - 1)) == 0 && __builtin_ctzll(count) % 2 == 0;
}

static void report(const struct keeper *keeper) {
    struct member *self = keeper->worker->self;
    atomic_store(&self->incident, 1);
    worker_notify();
    while (atomic_load(&self->incident)) {
        futex_wait(&self->incident, 1, PAUSED_TICK_MS);
        await_signal(keeper, 0);
    }
}

_Noreturn static void keep_fuzzing(struct keeper *keeper) {
    struct member *self = keeper->worker->self;
    struct state *state = keeper->worker->state;
    for (;;) {
        start_child(keeper);
        self->wait_status = watch_child(keeper);
        self->stalled_ms = 0;
        bool killed = self->cause == CAUSE_DEATH && WIFSIGNALED(self->wait_status) &&
                      WTERMSIG(self->wait_status) == SIGKILL;
        if (state->recovered && !killed) {
            state->retry = 1;
            continue;
        }
        self->deaths++;
        if (self->cause == CAUSE_HANG || is_news(keeper->worker))
            report(keeper);
    }
}

_Noreturn static void keep_probing(struct keeper *keeper) {
    struct member *self = keeper->worker->self;
    for (;;) {
        uint32_t asked = atomic_load(&self->job.asked);
        if (asked == self->job.done) {
            futex_wait(&self->job.asked, asked, PAUSED_TICK_MS);
            await_signal(keeper, 0);
            continue;
        }
        start_child(keeper);
        self->wait_status = watch_child(keeper);
        atomic_store(&self->job.done, asked);
        worker_notify();
    }
}

void keeper_run(struct worker *worker, char **arguments) {
    struct keeper keeper = {.worker = worker, .arguments = arguments, .threaded = has_threads()};
    fflush(NULL);
    signal(SIGCHLD, SIG_DFL);
    heap_test_leak_checker(worker);
    if (keeper.threaded)
        setenv(CHILD_VARIABLE, "1", 1);
    sigemptyset(&keeper.awaited);
    sigaddset(&keeper.awaited, SIGCHLD);
    sigaddset(&keeper.awaited, SIGTERM);
    sigprocmask(SIG_BLOCK, &keeper.awaited, &keeper.original);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    atomic_store(&worker->self->ready, 1);
    worker_notify();
    if (worker->roles == ROLE_PROBE)
        keep_probing(&keeper);
    keep_fuzzing(&keeper);
}
