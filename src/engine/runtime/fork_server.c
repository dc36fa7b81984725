#include "engine/runtime/fork_server.h"

#include "engine/descriptors.h"
#include "engine/hooks.h"
#include "engine/runtime/crash_dedup.h"
#include "engine/runtime/faults.h"
#include "engine/runtime/heap.h"
#include "engine/stack.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

/* Set for a child that is started by exec, because fork would drop the harness's threads. */
#define CHILD_VARIABLE "FUZZGATE_CHILD"

enum {
    TICK_MS = 25,
    PAUSED_TICK_MS = 250,
    HANG_SAMPLES = 48, /* the frames common to all samples locate the loop */
    SAMPLE_GAP_US = 900,
    SAMPLE_WAIT_MS = 150,        /* for a child that blocks the signal */
    STARVED_WAIT_MS = 2000,      /* for one that gets no CPU time */
    RUNNING_TIME_PARTS = 4,      /* a runnable child must have had 1/4 of the hang limit on a CPU */
    TRIAGE_NS = 10000000,        /* roughly what the supervisor spends on a crash */
    LEAKY_CHILD_BYTES = 1 << 28, /* above this, a child of a leaky target is checked */
};

struct fork_server {
    struct fuzzer *fuzzer;
    void (*child_main)(struct fuzzer *);
    bool executes; /* each child is a new start of the program */
    bool before_setup;
    sigset_t awaited, original;
    struct sigaction on_child; /* the harness's */
    pid_t child;
    uint64_t suspected_bytes; /* the child's memory at the last requested leak check */
};

char **fork_server_arguments;

bool fork_drops_threads(void) {
    struct stat tasks;
    /* The folder has a link per thread, and two more. ThreadSanitizer has a thread of its own. */
    return stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink > (__tsan_init ? 4U : 3U);
}

void fork_server_execute_again(void) {
    descriptors_renumber();
    execv("/proc/self/exe", fork_server_arguments);
    engine_fail("the program could not run itself again");
}

/* The process that runs the current input. The target could have written any number there. */
static pid_t runner_of(const struct fork_server *server) {
    pid_t pid = server->fuzzer->build->program_pid;
    return pid > 0 && getpgid(pid) == getpgrp() ? pid : server->child;
}

static void start_child(struct fork_server *server) {
    struct server_state *build = server->fuzzer->build;
    build->log_start = engine_log_size();
    build->child_start = build->executions;
    build->in_target = build->stalled_ms = 0;
    build->program_pid = 0;
    build->cause = CAUSE_DEATH;
    server->fuzzer->state->recovered = server->fuzzer->state->replaced = 0;
    server->fuzzer->state->log_is_behind = 0;
    server->fuzzer->state->in_setup = server->before_setup;
    server->suspected_bytes = 0;
    pid_t parent = getpid();
    server->child = fork();
    if (server->child < 0)
        engine_fail("the system refused another process");
    if (server->child > 0)
        return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(0);
    sigprocmask(SIG_SETMASK, &server->original, NULL);
    if (server->executes)
        fork_server_execute_again();
    sigaction(SIGCHLD, &server->on_child, NULL);
    server->child_main(server->fuzzer);
}

/* Sleeps until the child changes state, or for `milliseconds`. */
static void await_signal(const struct fork_server *server, long milliseconds) {
    struct timespec limit = {0, milliseconds * 1000000};
    if (sigtimedwait(&server->awaited, NULL, &limit) == SIGTERM)
        kill(0, SIGKILL); /* the supervisor is gone, so end the whole process group */
}

static uint64_t cpu_time_ns(pid_t pid) {
    clockid_t clock;
    struct timespec used = {0};
    if (clock_getcpuclockid(pid, &clock) == 0)
        clock_gettime(clock, &used);
    return (uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec;
}

static bool is_runnable(pid_t pid) {
    char text[128] = {0};
    snprintf(text, sizeof text, "/proc/%d/stat", (int)pid);
    int fd = open(text, O_RDONLY | O_CLOEXEC);
    const char *name_end = read(fd, text, sizeof text - 1) > 0 ? strrchr(text, ')') : NULL;
    close(fd);
    return name_end && strncmp(name_end, ") R", 3) == 0;
}

/* Whether a process may yet say where it is. Time that it waits for a CPU does not count. */
static bool may_answer(pid_t pid, uint64_t asked_ns, uint64_t used_before) {
    uint64_t waited_ms = (clock_ns() - asked_ns) / 1000000;
    return waited_ms < SAMPLE_WAIT_MS ||
           (waited_ms < STARVED_WAIT_MS && is_runnable(pid) &&
            (cpu_time_ns(pid) - used_before) / 1000000 < SAMPLE_WAIT_MS);
}

static bool has_ended(pid_t child) {
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid;
}

static void end_child(const struct fork_server *server, enum cause cause, int samples) {
    struct server_state *build = server->fuzzer->build;
    pid_t runner = runner_of(server);
    uint64_t execution = build->executions, asked_ns = clock_ns(), used = cpu_time_ns(runner);
    server->fuzzer->state->sampled_execution = execution;
    server->fuzzer->state->sampled_cause = cause;
    for (int i = 0; i < samples && build->cause == CAUSE_DEATH && build->executions == execution &&
                    build->in_target;
         i++) {
        uint32_t printed = build->samples;
        kill(runner, SAMPLE_SIGNAL);
        do
            usleep(SAMPLE_GAP_US + 13 * (useconds_t)i);
        while (build->samples == printed && may_answer(runner, asked_ns, used));
    }
    if (cause == CAUSE_HANG && (build->executions != execution || !build->in_target))
        return;
    /* A child that has named its own cause is printing its stack, which the finding's id needs. */
    asked_ns = clock_ns();
    used = cpu_time_ns(runner);
    while (build->cause != CAUSE_DEATH && !has_ended(server->child) &&
           may_answer(runner, asked_ns, used))
        usleep(SAMPLE_GAP_US);
    if (build->cause == CAUSE_DEATH)
        build->cause = cause;
    kill(server->child, SIGKILL);
}

/* Once the target is known to leak, a growing child is asked for a leak check, to tell leaks from
 * other growth. A child that cannot check is replaced. */
static void check_memory(struct fork_server *server) {
    struct fuzzer *fuzzer = server->fuzzer;
    uint64_t shared, rss = private_rss_bytes(runner_of(server), &shared);
    uint64_t limit = fuzzer->settings.memory_limit_bytes;
    fuzzer->build->peak_rss_bytes = larger(fuzzer->build->peak_rss_bytes, rss);
    bool may_leak = fuzzer->shared->leak_known && rss > smaller(LEAKY_CHILD_BYTES, limit / 2) &&
                    fuzzer->build->executions > fuzzer->build->child_start + 1;
    fuzzer->state->purge_due = rss > limit / 2;
    if (may_leak && !heap_can_check_leaks(fuzzer)) {
        fuzzer->state->recovered = 1;
        end_child(server, CAUSE_MEMORY, 0);
    } else if (rss > limit) {
        end_child(server, CAUSE_MEMORY, 1);
    } else if (may_leak && rss > server->suspected_bytes + limit / 16) {
        server->suspected_bytes = rss;
        fuzzer->state->leak_check_due = 1;
    }
}

/* No input is to blame for a child that ends in its setup. So the fork server ends in the same way,
 * as it would if it had run the setup itself. */
_Noreturn static void end_like_child(int status) {
    if (WIFSIGNALED(status)) {
        sigset_t all;
        sigfillset(&all);
        sigprocmask(SIG_UNBLOCK, &all, NULL);
        syscall(SYS_rt_sigaction, WTERMSIG(status), (const uint64_t[4]){0}, NULL, sizeof(uint64_t));
        raise(WTERMSIG(status));
    }
    _exit(WEXITSTATUS(status));
}

/* Returns the child's wait status. */
static int watch_child(struct fork_server *server) {
    const struct worker_memory *shared = server->fuzzer->shared;
    struct server_state *build = server->fuzzer->build;
    uint64_t execution = build->executions, since = clock_ns(), used_before = 0;
    int status = 0;
    for (;;) {
        await_signal(server, shared->command == COMMAND_PAUSE && !build->in_target ? PAUSED_TICK_MS
                                                                                   : TICK_MS);
        bool ended = waitpid(server->child, &status, WNOHANG) != 0;
        if (!worker_memory_is_intact(shared, server->fuzzer->pool, server->fuzzer->index)) {
            engine_log("\n" ENGINE_TAG "the target has written over the shared memory\n");
            kill(0, SIGKILL);
        }
        if (ended && server->fuzzer->state->in_setup)
            end_like_child(status);
        if (ended)
            return status;
        uint64_t now = clock_ns(), used = cpu_time_ns(runner_of(server));
        if (build->executions != execution || !build->in_target) {
            execution = build->executions;
            since = now;
            used_before = used;
        }
        build->stalled_ms = (uint32_t)((now - since) / 1000000);
        /* A child that was only starved of CPU time is not hanging. */
        if (build->stalled_ms >= shared->hang_limit_ms &&
            ((used - used_before) / 1000000 * RUNNING_TIME_PARTS >= shared->hang_limit_ms ||
             !is_runnable(runner_of(server))))
            end_child(server, CAUSE_HANG, build->roles == ROLE_PROBE ? HANG_SAMPLES : 2);
        else
            check_memory(server);
    }
}

static void report(const struct fork_server *server) {
    struct server_state *build = server->fuzzer->build;
    uint64_t start = clock_ns();
    atomic_store(&build->crash, 1);
    build->dying_since_ns = 0;
    fuzzer_notify();
    while (atomic_load(&build->crash)) {
        futex_wait(&build->crash, 1, PAUSED_TICK_MS);
        await_signal(server, 0);
    }
    server->fuzzer->state->waited_ns += clock_ns() - start;
}

/* Reports the crash of a clean child, or counts it as a duplicate. */
static void handle_crash(const struct fork_server *server) {
    struct fuzzer *fuzzer = server->fuzzer;
    struct server_state *build = fuzzer->build;
    struct persistent_state *state = fuzzer->state;
    struct crashing_records *fatal = &state->crashing_records;
    if (build->cause == CAUSE_HANG || dedup_log_is_new(fuzzer)) {
        dedup_wants_input(fuzzer, false); /* so that this input is not reported once more */
        report(server);
    } else if (dedup_wants_input(fuzzer, false)) {
        report(server);
        state->forced_report_ns += clock_ns() - state->lost_since_ns + TRIAGE_NS;
    } else {
        build->duplicates++;
    }
    if (state->importing && fuzzer->roles & ROLE_VERIFY && fatal->count < MAX_CRASHING_RECORDS &&
        (build->cause == CAUSE_DEATH || build->cause == CAUSE_REPORTED))
        fatal->items[fatal->count++] = state->import;
    state->importing = state->wanted = 0;
    build->dying_since_ns = 0;
}

_Noreturn static void serve_fuzzing(struct fork_server *server) {
    struct server_state *build = server->fuzzer->build;
    struct persistent_state *state = server->fuzzer->state;
    for (;;) {
        start_child(server);
        build->wait_status = watch_child(server);
        if (!state->replaced)
            faults_mark_crashing(server->fuzzer);
        state->lost_since_ns = build->cause == CAUSE_HANG
                                   ? clock_ns() - build->stalled_ms * 1000000ULL
                               : build->dying_since_ns ? build->dying_since_ns
                                                       : clock_ns();
        if (build->cause == CAUSE_HANG || build->cause == CAUSE_MEMORY)
            state->slow_ns += build->stalled_ms * 1000000ULL;
        build->is_slow |=
            build->cause == CAUSE_HANG && !state->all_ticks && !server->fuzzer->settings.counted;
        build->in_target = build->forked_fault = 0;
        bool killed = build->cause == CAUSE_DEATH && WIFSIGNALED(build->wait_status) &&
                      WTERMSIG(build->wait_status) == SIGKILL;
        if (state->replaced)
            continue;
        if (state->recovered && !killed)
            state->retry = 1;
        else
            handle_crash(server);
    }
}

/* A job is asked for only once the setup has run. If the child runs that, the first one waits. */
_Noreturn static void serve_probes(struct fork_server *server) {
    struct server_state *build = server->fuzzer->build;
    for (;;) {
        uint32_t asked = atomic_load(&build->job.asked);
        if (asked == build->job.done && build->ready) {
            futex_wait(&build->job.asked, asked, PAUSED_TICK_MS);
            await_signal(server, 0);
            continue;
        }
        start_child(server);
        build->wait_status = watch_child(server);
        build->forked_fault = 0;
        atomic_store(&build->job.done, build->job.asked);
        fuzzer_notify();
    }
}

static void announce_ready(const struct fuzzer *fuzzer) {
    atomic_store(&fuzzer->build->ready, 1);
    fuzzer_notify();
}

_Noreturn static void serve(struct fork_server *server) {
    struct fuzzer *fuzzer = server->fuzzer;
    fflush(NULL);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &server->on_child);
    heap_test_leak_checker(fuzzer);
    if (server->executes)
        setenv(CHILD_VARIABLE, "1", 1);
    sigemptyset(&server->awaited);
    sigaddset(&server->awaited, SIGCHLD);
    sigaddset(&server->awaited, SIGTERM);
    sigprocmask(SIG_BLOCK, &server->awaited, &server->original);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (!server->before_setup)
        announce_ready(fuzzer);
    if (fuzzer->roles == ROLE_PROBE)
        serve_probes(server);
    serve_fuzzing(server);
}

/* Whether this process was started by a fork server. */
static bool take_descriptors(void) {
    bool is_child = getenv(CHILD_VARIABLE) != NULL;
    descriptors_take_back(is_child ? getppid() : getpid());
    return is_child;
}

void fork_server_run(struct fuzzer *fuzzer, void (*child_main)(struct fuzzer *)) {
    if (take_descriptors())
        child_main(fuzzer);
    serve(&(struct fork_server){fuzzer, child_main, .executes = fork_drops_threads()});
}

void fork_server_run_before_setup(struct fuzzer *fuzzer) {
    if (!take_descriptors())
        serve(&(struct fork_server){fuzzer, .executes = true, .before_setup = true});
}

void fork_server_end_setup(struct fuzzer *fuzzer) {
    struct job *job = &fuzzer->build->job;
    fuzzer->state->in_setup = 0;
    if (!fuzzer->build->ready)
        announce_ready(fuzzer);
    for (uint32_t asked; fuzzer->roles == ROLE_PROBE && (asked = job->asked) == job->done;)
        futex_wait(&job->asked, asked, PAUSED_TICK_MS);
}
