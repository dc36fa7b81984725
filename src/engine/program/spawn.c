#include "engine/program/spawn.h"

#include "engine/hooks.h"
#include "engine/program/input_file.h"
#include "engine/program/snapshot.h"
#include "engine/runtime/fork_server.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STACK_BYTES = 1 << 16,
    /* A server restores every page that any of its inputs has used, so it is replaced often. */
    MAX_SERVER_RUNS = 1 << 11,
    /* Starting one costs a few forks. While servers do not last, forks take their place. */
    RUNS_PER_START = 64,
    SPARE_STARTS = 4,
};

/* What the engine shares with the snapshot server: a process that starts children which share its
 * memory, and restores that memory after each. */
struct server_memory {
    _Alignas(16) uint8_t server_stack[STACK_BYTES], child_stack[STACK_BYTES];
    struct process_end end;
    volatile bool has_end;
};

static struct {
    void (*begin)(void);
    struct server_memory *memory; /* NULL if there are to be no snapshots */
    pid_t server, parent;
    int requests[2], replies[2];
    uint64_t runs, starts;
    /* They matter only beside other threads, and those of ASan take longer than most inputs. */
    bool needs_fork_handlers;
    pid_t *thread_id; /* where libc keeps that of the main thread; NULL if it is not known */
    struct sigaction on_child; /* what the program had before its first input */
} spawner;

static void die_with_parent(void) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != spawner.parent)
        raise(SIGKILL);
}

/* Also collects the processes that earlier inputs have left behind. */
static struct process_end await(pid_t pid, bool *faulted) {
    struct rusage usage = {0};
    int status = 0;
    for (pid_t ended; (ended = wait4(-1, &status, 0, &usage)) != pid;) {
        if (ended < 0 && errno != EINTR)
            engine_fail("the program's process was lost");
    }
    *faulted = usage.ru_minflt || usage.ru_majflt;
    return (struct process_end){status, (uint64_t)usage.ru_maxrss * 1024};
}

static void begin_child(void) {
    die_with_parent();
    if (spawner.on_child.sa_handler != SIG_DFL)
        sigaction(SIGCHLD, &spawner.on_child, NULL);
    spawner.begin();
}

static struct process_end fork_and_wait(void) {
    bool faulted;
    pid_t pid = spawner.needs_fork_handlers ? fork() : _Fork();
    if (pid < 0)
        engine_fail("the system refused another process");
    if (pid == 0)
        begin_child();
    return await(pid, &faulted);
}

static int run_shared_child(void *unused) {
    (void)unused;
    close(spawner.replies[1]); /* a process that outlived it would hide the server's end */
    begin_child();
    return 0;
}

/* It blocks all signals, so that a fault while it restores ends it without a report. */
static int serve(void *unused) {
    struct server_memory *memory = spawner.memory;
    sigset_t all;
    (void)unused;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    die_with_parent();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    spawner.parent = getpid();
    struct snapshot *snapshot = snapshot_take();
    char byte;
    for (int runs = 1; snapshot && read(spawner.requests[0], &byte, 1) == 1; runs++) {
        bool faulted;
        pid_t pid = clone(run_shared_child, memory->child_stack + STACK_BYTES,
                          CLONE_VM | CLONE_VFORK | SIGCHLD |
                              (spawner.thread_id ? CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID : 0),
                          NULL, NULL, NULL, spawner.thread_id);
        if (pid < 0)
            break;
        memory->end = await(pid, &faulted);
        memory->has_end = true;
        if (runs == MAX_SERVER_RUNS || !snapshot_restore(snapshot, faulted) ||
            write(spawner.replies[1], "", 1) != 1)
            break;
    }
    return 0;
}

static void open_pipe(int ends[2]) {
    if (pipe(ends) != 0 || (ends[0] = descriptor_hide(ends[0])) < 0 ||
        (ends[1] = descriptor_hide(ends[1])) < 0)
        engine_fail("the system refused it a pipe");
}

/* The engine keeps both ends of `requests`, so that a write to a dead server raises no signal. */
static void start_server(void) {
    open_pipe(spawner.requests);
    open_pipe(spawner.replies);
    spawner.starts++;
    spawner.server = clone(serve, spawner.memory->server_stack + STACK_BYTES, SIGCHLD, NULL);
    if (spawner.server < 0)
        engine_fail("the system refused another process");
    close(spawner.replies[1]);
}

static void collect_server(void) {
    bool faulted;
    await(spawner.server, &faulted);
    close(spawner.requests[0]);
    close(spawner.requests[1]);
    close(spawner.replies[0]);
    spawner.server = 0;
}

/* False if the server ended before the input did. */
static bool ask_server(void) {
    char byte;
    spawner.memory->has_end = false;
    ssize_t size = write(spawner.requests[1], "", 1);
    while (size > 0 && (size = read(spawner.replies[0], &byte, 1)) < 0 && errno == EINTR)
        size = 1;
    if (size <= 0)
        collect_server();
    return spawner.memory->has_end;
}

void spawn_prepare(void (*begin)(void), bool use_snapshot) {
    void *memory = use_snapshot ? mmap(NULL, sizeof *spawner.memory, PROT_READ | PROT_WRITE,
                                       MAP_SHARED | MAP_ANONYMOUS, -1, 0)
                                : MAP_FAILED;
    spawner.begin = begin;
    spawner.needs_fork_handlers = __tsan_init || fork_drops_threads();
    prctl(PR_GET_TID_ADDRESS, &spawner.thread_id);
    spawner.memory = memory == MAP_FAILED ? NULL : memory;
    spawner.parent = getpid();
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &spawner.on_child);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

struct process_end spawn_and_wait(void) {
    if (!spawner.memory)
        return fork_and_wait();
    spawner.runs++;
    if (!spawner.server && spawner.starts < spawner.runs / RUNS_PER_START + SPARE_STARTS)
        start_server();
    return spawner.server && ask_server() ? spawner.memory->end : fork_and_wait();
}
