#include "drivers/host.h"

#include "base/events.h"
#include "base/process.h"
#include "base/text.h"
#include "base/units.h"
#include "drivers/environment.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum {
    MAX_FAILED_STARTS = 12, /* some runtimes die before main on one start in four */
    START_SECONDS = 120,
    START_LOG_BYTES = 1 << 23,
    SHOWN_LOG_BYTES = 2000,
};

bool host_open(struct host *host, const struct build *build, const struct variant *variants,
               size_t count, bool probing, struct settings settings, const struct inputs *inputs,
               struct error *error) {
    const struct target *target = build->target;
    *host = (struct host){.build = build, .inputs = inputs};
    if (!shared_open(&host->shared, sizeof(struct crew) + count * sizeof(struct member_area),
                     error))
        return false;
    struct crew *crew = host->crew = host->shared.memory;
    settings.memory_limit_bytes = target->rss_limit;
    settings.disabled_means = target->disable_means;
    settings.check_leaks = target->leaks;
    settings.favour_values = target->value_profile;
    crew->magic = PROTOCOL_MAGIC;
    crew->member_count = (uint32_t)count;
    crew->settings = settings;
    for (size_t i = 0; i < count; i++) {
        int fd = memfd_create("fuzzgate-log", MFD_CLOEXEC);
        if (fd < 0)
            return error_system(error, "make", "a worker's log");
        fcntl(fd, F_SETFL, O_APPEND);
        host->posts[host->count++] = (struct post){.variant = &variants[i], .log_fd = fd};
        crew->members[i].roles = probing ? ROLE_PROBE : variants[i].roles;
        /* Sanitizers and tracing are not the target's own time. */
        if (variants[i].roles & ROLE_EXPLORE && target->slow)
            crew->members[i].slow_ms = (uint32_t)later(1, target->slow * 1000);
    }
    environment_whole(&host->arena, target, probing ? PURPOSE_PROBE : PURPOSE_FUZZ,
                      &host->environment);
    return true;
}

void host_stop(struct host *host) {
    for (struct post *post = host->posts; post < host->posts + host->count; post++) {
        if (post->pid)
            process_kill(post->pid);
        post->pid = 0;
        post->ready = false;
    }
}

void host_close(struct host *host) {
    host_stop(host);
    for (size_t i = 0; i < host->count; i++)
        close(host->posts[i].log_fd);
    shared_close(&host->shared);
    arena_release(&host->arena);
    *host = (struct host){0};
}

static uint64_t log_size(const struct post *post) {
    struct stat status;
    return fstat(post->log_fd, &status) == 0 ? (uint64_t)status.st_size : 0;
}

void host_log(const struct host *host, size_t member, bool child_only, struct buffer *out) {
    const struct post *post = &host->posts[member];
    uint64_t end = log_size(post), start = end > LOG_TAIL_BYTES ? end - LOG_TAIL_BYTES : 0;
    uint64_t child_start = host->crew->members[member].log_start;
    if (child_only && child_start > start && child_start <= end)
        start = child_start;
    buffer_truncate(out, 0);
    ssize_t size = pread(post->log_fd, buffer_reserve(out, end - start), end - start, (off_t)start);
    buffer_truncate(out, size > 0 ? (size_t)size : 0);
}

static void cap_log(struct post *post) {
    uint64_t size = log_size(post);
    if (size > post->log_dropped + 2 * (uint64_t)LOG_TAIL_BYTES) {
        post->log_dropped = size - LOG_TAIL_BYTES;
        fallocate(post->log_fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
                  (off_t)post->log_dropped);
    }
}

static void start(struct host *host, size_t index) {
    struct post *post = &host->posts[index];
    struct arena arena = {0};
    struct error error;
    struct launch launch = {.for_target = true,
                            .fd_count = 4,
                            .fds = {{post->log_fd, STDERR_FILENO},
                                    {host->shared.fd, CREW_FD},
                                    {host->inputs->shared.fd, POOL_FD},
                                    {events_notify_fd(), NOTIFY_FD}}};
    strings_add(&arena, &launch.argv, post->variant->binary);
    strings_extend(&arena, &launch.environment, host->environment);
    strings_add(&arena, &launch.environment, arena_printf(&arena, WORKER_VARIABLE "=%zu", index));
    host->crew->members[index].ready = 0;
    post->started = now();
    post->log_dropped = 0;
    if (ftruncate(post->log_fd, 0) != 0 || !process_start(&launch, &post->pid, &error))
        host->obstacle = (struct obstacle){
            arena_printf(&host->arena, "its %s build could not be started", post->variant->name),
            "check that programs may run from the build cache; --cache moves it", NULL};
    arena_release(&arena);
}

static void fail_start(struct host *host, size_t index, const char *how, bool may_retry) {
    struct post *post = &host->posts[index];
    if (post->pid)
        process_kill(post->pid);
    post->pid = 0;
    if (++post->failed_starts < MAX_FAILED_STARTS && may_retry)
        return;
    struct buffer log = {0};
    host_log(host, index, false, &log);
    struct bytes text = buffer_view(&log);
    bool runtime = bytes_after(text, "DEADLYSIGNAL").data ||
                   bytes_after(text, "hadow memory").data ||
                   bytes_after(text, "unexpected memory mapping").data ||
                   (!text.size && strstr(how, "SIGSEGV"));
    text.size = text.size > SHOWN_LOG_BYTES ? SHOWN_LOG_BYTES : text.size;
    host->obstacle = (struct obstacle){
        arena_printf(&host->arena, "its %s build %s before its first input (%d start%s)",
                     post->variant->name, how, post->failed_starts,
                     plural((uint64_t)post->failed_starts)),
        runtime ? "mend LLVMFuzzerInitialize or a constructor; if they are sound, the sanitizer "
                  "cannot cope with "
                  "this machine's address randomisation: use clang 17 or later"
                : "mend LLVMFuzzerInitialize or a constructor, or provide what they need",
        text.size ? arena_copy(&host->arena, text) : NULL};
    buffer_release(&log);
}

static void poll_post(struct host *host, size_t index) {
    struct post *post = &host->posts[index];
    int status;
    if (post->pid && process_ended(post->pid, &status)) {
        const char *how = describe_ending(&host->arena, status);
        post->pid = 0;
        if (post->ready || host->crew->members[index].ready)
            host->obstacle = (struct obstacle){
                arena_printf(&host->arena, "a worker of its %s build %s", post->variant->name, how),
                "find what ends it from outside: often the system, when memory runs out", NULL};
        else
            fail_start(host, index, how, true);
    } else if (post->pid && !post->ready) {
        post->ready = host->crew->members[index].ready;
        if (post->ready)
            post->failed_starts = 0;
        else if (log_size(post) > START_LOG_BYTES)
            fail_start(host, index, "printed without end", true);
        else if (now() > post->started + later(START_SECONDS, host->build->target->timeout))
            fail_start(host, index, "hung", false);
    }
    if (!post->pid && !host->obstacle.reason)
        start(host, index);
    cap_log(post);
}

bool host_poll(struct host *host) {
    bool ready = true;
    for (size_t i = 0; i < host->count && !host->obstacle.reason; i++) {
        poll_post(host, i);
        ready &= host->posts[i].ready;
    }
    if (host->obstacle.reason)
        host_stop(host);
    return ready && !host->obstacle.reason;
}

bool killed_from_outside(enum cause cause, int wait_status) {
    int number = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
    return cause == CAUSE_DEATH &&
           (number == SIGKILL || number == SIGTERM || number == SIGINT || number == SIGHUP);
}
