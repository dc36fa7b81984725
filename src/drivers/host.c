#include "drivers/host.h"

#include "base/events.h"
#include "base/files.h"
#include "base/process.h"
#include "base/text.h"
#include "base/units.h"
#include "drivers/environment.h"

#include <signal.h>
#include <sys/wait.h>

enum { START_LOG_BYTES = 1 << 23, PANIC_FRAMES = 12 };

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
    settings.runtime_frames = target->kind == KIND_CARGO ? PANIC_FRAMES : 0;
    crew->magic = PROTOCOL_MAGIC;
    crew->member_count = (uint32_t)count;
    crew->settings = settings;
    for (size_t i = 0; i < count; i++) {
        host->posts[host->count++] = (struct post){.variant = &variants[i]};
        crew->members[i].roles = probing ? ROLE_PROBE : variants[i].roles;
        crew->members[i].focused = !probing && variants[i].focus.size;
        if (crew->members[i].focused)
            memcpy(crew->areas[i].results, variants[i].focus.data, variants[i].focus.size);
        /* Sanitizers and tracing are not the target's own time. */
        if (variants[i].roles & ROLE_EXPLORE && target->slow)
            crew->members[i].slow_ms = (uint32_t)later(1, target->slow * 1000);
    }
    environment_whole(&host->arena, target, probing ? PURPOSE_PROBE : PURPOSE_FUZZ,
                      &host->environment);
    if (!variants->arguments.count)
        return true;
    if (!folder_make_temporary(&host->arena, &host->scratch, error))
        return false;
    STRINGS_ADD(&host->arena, &host->environment,
                arena_printf(&host->arena, RUNNER_INPUT_VARIABLE "=%s/input", host->scratch),
                arena_printf(&host->arena, RUNNER_LIMIT_VARIABLE "=%llu",
                             (unsigned long long)target->rss_limit));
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
        log_close(&host->posts[i].log);
    if (host->scratch)
        path_remove(host->scratch);
    shared_close(&host->shared);
    arena_release(&host->arena);
    *host = (struct host){0};
}

void host_log(const struct host *host, size_t member, bool child_only, struct buffer *out) {
    log_tail(&host->posts[member].log, child_only ? host->crew->members[member].log_start : 0, out);
}

static void start(struct host *host, size_t index) {
    struct post *post = &host->posts[index];
    struct arena arena = {0};
    struct error error;
    bool ok = log_reset(&post->log, &error);
    struct launch launch = {.argv = variant_command(&arena, post->variant),
                            .folder = host->build->folder,
                            .for_target = true,
                            .fd_count = 4,
                            .fds = {{post->log.fd, STDERR_FILENO},
                                    {host->shared.fd, CREW_FD},
                                    {host->inputs->shared.fd, POOL_FD},
                                    {events_notify_fd(), NOTIFY_FD}}};

    strings_extend(&arena, &launch.environment, host->environment);
    strings_add(&arena, &launch.environment, arena_printf(&arena, WORKER_VARIABLE "=%zu", index));
    host->crew->members[index].ready = 0;
    post->started = now();

    if (!ok || !process_start(&launch, &post->pid, &error))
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
        else if (log_size(&post->log) > START_LOG_BYTES)
            fail_start(host, index, "printed without end", true);
        else if (now() > post->started + later(START_SECONDS, host->build->target->timeout))
            fail_start(host, index, "hung", false);
    }
    if (!post->pid && !host->obstacle.reason)
        start(host, index);
    log_cap(&post->log);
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
