#include "engine/standalone/monitor.h"

#include "engine/descriptors.h"
#include "engine/runtime/fork_server.h"
#include "engine/stages/fuzz_loop.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { POLL_MS = 50, SHARED_BYTES = sizeof(struct worker_memory) + sizeof(struct server_area) };

volatile sig_atomic_t monitor_interrupted;

static void on_interrupt(int number) {
    monitor_interrupted = number;
}

static void *share(size_t size, int *fd) {
    void *memory = MAP_FAILED;
    if ((*fd = memfd_create("fuzzgate", MFD_CLOEXEC)) >= 0 && ftruncate(*fd, (off_t)size) == 0)
        memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, *fd, 0);
    if (memory == MAP_FAILED)
        engine_fail("the system refused its shared memory, which is large but sparse");
    return memory;
}

void monitor_open(struct monitor *monitor, const struct flags *flags, uint32_t roles) {
    *monitor = (struct monitor){.flags = flags};
    struct worker_memory *shared = monitor->shared = share(SHARED_BYTES, &monitor->shared_fd);
    monitor->pool = share(sizeof *monitor->pool, &monitor->pool_fd);
    monitor->build = shared->servers;
    if (pipe2(monitor->notify_pipe, O_CLOEXEC | O_NONBLOCK) != 0)
        engine_fail("the system refused a pipe");
    shared->magic = PROTOCOL_MAGIC;
    shared->server_count = 1;
    shared->servers[0].roles = roles;
    shared->hang_limit_ms = flags->timeout && flags->timeout < UINT32_MAX / 1000
                                ? (uint32_t)flags->timeout * 1000
                                : UINT32_MAX;
    shared->settings = (struct settings){
        .seed = (uint64_t)flags->seed,
        .memory_limit_bytes =
            (uint64_t)(flags->rss_limit_mb && flags->rss_limit_mb < INT32_MAX ? flags->rss_limit_mb
                                                                              : INT32_MAX)
            << 20,
        .max_len = 1,
        .check_leaks = flags->detect_leaks != 0,
        .only_ascii = flags->only_ascii != 0,
        .favour_values = flags->use_value_profile != 0};
}

void monitor_add_input(struct monitor *monitor, struct span input, enum record_kind kind) {
    struct record record = {.size = (uint32_t)input.size, .kind = kind};
    if (!pool_reserve(monitor->pool, &record))
        engine_fail("the inputs are more than 1 GiB");
    memcpy(monitor->pool->data + record.offset, input.data, input.size);
    if (pool_publish(monitor->pool, record) == POOL_SLOTS)
        engine_fail("the inputs are too many");
}

void monitor_start(struct monitor *monitor, bool quiet) {
    bool threaded = fork_drops_threads();
    fflush(NULL);
    if ((monitor->server = fork()) < 0)
        engine_fail("the system refused another process");
    if (monitor->server) {
        setpgid(monitor->server, monitor->server);
        signal(SIGINT, on_interrupt);
        signal(SIGTERM, on_interrupt);
        return;
    }
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    signal(SIGTTOU, SIG_IGN); /* its group is not the terminal's */
    dup2(engine_log_fd(), LOG_FD);
    silence_output(quiet ? 3 : monitor->flags->close_fd_mask);
    if (quiet)
        dup2(STDERR_FILENO, LOG_FD);
    dup2(monitor->shared_fd, WORKER_FD);
    dup2(monitor->pool_fd, POOL_FD);
    dup2(monitor->notify_pipe[1], NOTIFY_FD);
    setenv(WORKER_VARIABLE, "0", 1);
    descriptors_note();
    if (threaded)
        fork_server_execute_again();
    descriptors_hold();
    worker_main(0, monitor->flags->argc, monitor->flags->argv);
}

void monitor_wait(struct monitor *monitor) {
    char notify_pipe[64];
    int status;
    poll(&(struct pollfd){monitor->notify_pipe[0], POLLIN, 0}, 1, POLL_MS);
    while (read(monitor->notify_pipe[0], notify_pipe, sizeof notify_pipe) > 0)
        ;
    if (waitpid(monitor->server, &status, WNOHANG) <= 0)
        return;
    kill(-monitor->server, SIGKILL);
    fprintf(stderr, "ERROR: the harness ended %s\n",
            monitor->build->ready ? "from outside" : "before its first input");
    _exit(WIFEXITED(status) && WEXITSTATUS(status) ? WEXITSTATUS(status) : EXIT_CRASH);
}

void monitor_close(struct monitor *monitor) {
    kill(-monitor->server, SIGKILL);
    waitpid(monitor->server, NULL, 0);
    munmap(monitor->shared, SHARED_BYTES);
    munmap(monitor->pool, sizeof *monitor->pool);
    const int fds[] = {monitor->shared_fd, monitor->pool_fd, monitor->notify_pipe[0],
                       monitor->notify_pipe[1]};
    for (size_t i = 0; i < LENGTH(fds); i++)
        close(fds[i]);
}

struct run_result monitor_result(const struct monitor *monitor) {
    return (struct run_result){false, (enum cause)monitor->build->cause,
                               monitor->build->wait_status};
}

struct run_result monitor_probe(struct monitor *monitor, size_t first, size_t end,
                                bool track_coverage) {
    struct job *job = &monitor->build->job;
    job->next = (uint32_t)first;
    job->end = (uint32_t)end;
    job->rounds = 1;
    job->finished = 0;
    job->track_coverage = track_coverage;
    job->asked++;
    futex_wake(&job->asked);
    while (job->done != job->asked) {
        monitor_wait(monitor);
        if (monitor_interrupted) {
            monitor_close(monitor);
            _exit(EXIT_INTERRUPT);
        }
    }
    struct run_result result = monitor_result(monitor);
    result.clean = job->finished && result.wait_status == 0;
    result.at = job->rounds ? smaller(job->next, end) : end;
    return result;
}

struct run_result monitor_run_inputs(struct monitor *monitor, const struct span *inputs,
                                     size_t count) {
    for (uint32_t i = 0; i < monitor->pool->count; i++)
        monitor->pool->slots[i] = 0;
    monitor->pool->count = 0;
    monitor->pool->used_bytes = 0;
    for (size_t i = 0; i < count; i++)
        monitor_add_input(monitor, inputs[i], RECORD_CORPUS);
    return monitor_probe(monitor, 0, count, false);
}
