#include "engine/rig.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { LOOK_MS = 50, CREW_BYTES = sizeof(struct crew) + sizeof(struct member_area) };

volatile sig_atomic_t rig_interrupted;

static void on_interrupt(int number) {
    rig_interrupted = number;
}

static void *share(size_t size, int *fd) {
    void *memory = MAP_FAILED;
    if ((*fd = memfd_create("fuzzgate", MFD_CLOEXEC)) >= 0 && ftruncate(*fd, (off_t)size) == 0)
        memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, *fd, 0);
    if (memory == MAP_FAILED)
        engine_fail("the system refused its shared memory, which is large but sparse");
    return memory;
}

void rig_open(struct rig *rig, const struct flags *flags, uint32_t roles) {
    *rig = (struct rig){.flags = flags};
    struct crew *crew = rig->crew = share(CREW_BYTES, &rig->crew_fd);
    rig->pool = share(sizeof *rig->pool, &rig->pool_fd);
    rig->member = crew->members;
    if (pipe2(rig->notices, O_CLOEXEC | O_NONBLOCK) != 0)
        engine_fail("the system refused a pipe");
    crew->magic = PROTOCOL_MAGIC;
    crew->member_count = 1;
    crew->members[0].roles = roles;
    crew->hang_limit_ms = flags->timeout && flags->timeout < UINT32_MAX / 1000
                              ? (uint32_t)flags->timeout * 1000
                              : UINT32_MAX;
    crew->settings = (struct settings){
        .seed = (uint64_t)flags->seed,
        .memory_limit_bytes =
            (uint64_t)(flags->rss_limit_mb && flags->rss_limit_mb < INT32_MAX ? flags->rss_limit_mb
                                                                              : INT32_MAX)
            << 20,
        .max_len = 1,
        .check_leaks = flags->detect_leaks != 0,
        .favour_values = flags->use_value_profile != 0};
}

void rig_add(struct rig *rig, struct span input, enum record_kind kind) {
    struct record record = {.size = (uint32_t)input.size, .kind = kind};
    if (!pool_reserve(rig->pool, &record))
        engine_fail("the inputs are more than 1 GiB");
    memcpy(rig->pool->data + record.offset, input.data, input.size);
    if (pool_publish(rig->pool, record) == POOL_SLOTS)
        engine_fail("the inputs are too many");
}

void rig_start(struct rig *rig, bool quiet) {
    fflush(NULL);
    if ((rig->keeper = fork()) < 0)
        engine_fail("the system refused another process");
    if (rig->keeper) {
        setpgid(rig->keeper, rig->keeper);
        signal(SIGINT, on_interrupt);
        signal(SIGTERM, on_interrupt);
        return;
    }
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    signal(SIGTTOU, SIG_IGN); /* its group is not the terminal's */
    int null = quiet ? open("/dev/null", O_WRONLY | O_CLOEXEC) : -1;
    for (int fd = STDOUT_FILENO; null >= 0 && fd <= STDERR_FILENO; fd++)
        dup2(null, fd);
    dup2(rig->crew_fd, CREW_FD);
    dup2(rig->pool_fd, POOL_FD);
    dup2(rig->notices[1], NOTIFY_FD);
    setenv(WORKER_VARIABLE, "0", 1);
    member_main(0, rig->flags->argc, rig->flags->argv);
}

void rig_wait(struct rig *rig) {
    char notices[64];
    int status;
    poll(&(struct pollfd){rig->notices[0], POLLIN, 0}, 1, LOOK_MS);
    while (read(rig->notices[0], notices, sizeof notices) > 0)
        ;
    if (waitpid(rig->keeper, &status, WNOHANG) <= 0)
        return;
    kill(-rig->keeper, SIGKILL);
    fprintf(stderr, "ERROR: the harness ended %s\n",
            rig->member->ready ? "from outside" : "before its first input");
    _exit(WIFEXITED(status) && WEXITSTATUS(status) ? WEXITSTATUS(status) : EXIT_CRASH);
}

void rig_close(struct rig *rig) {
    kill(-rig->keeper, SIGKILL);
    waitpid(rig->keeper, NULL, 0);
    munmap(rig->crew, CREW_BYTES);
    munmap(rig->pool, sizeof *rig->pool);
    const int fds[] = {rig->crew_fd, rig->pool_fd, rig->notices[0], rig->notices[1]};
    for (size_t i = 0; i < LENGTH(fds); i++)
        close(fds[i]);
}

struct ending rig_ending(const struct rig *rig) {
    return (struct ending){false, (enum cause)rig->member->cause, rig->member->wait_status};
}

struct ending rig_probe(struct rig *rig, size_t first, size_t end, bool track_coverage) {
    struct job *job = &rig->member->job;
    job->next = (uint32_t)first;
    job->end = (uint32_t)end;
    job->rounds = 1;
    job->finished = 0;
    job->track_coverage = track_coverage;
    job->asked++;
    futex_wake(&job->asked);
    while (job->done != job->asked) {
        rig_wait(rig);
        if (rig_interrupted) {
            rig_close(rig);
            _exit(EXIT_INTERRUPT);
        }
    }
    struct ending ending = rig_ending(rig);
    ending.clean = job->finished && ending.wait_status == 0;
    ending.at = job->rounds ? smaller(job->next, end) : end;
    return ending;
}

struct ending rig_try(struct rig *rig, const struct span *inputs, size_t count) {
    for (uint32_t i = 0; i < rig->pool->count; i++)
        rig->pool->slots[i] = 0;
    rig->pool->count = 0;
    rig->pool->used_bytes = 0;
    for (size_t i = 0; i < count; i++)
        rig_add(rig, inputs[i], RECORD_CORPUS);
    return rig_probe(rig, 0, count, false);
}
