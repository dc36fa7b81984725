#include "runner/worker.h"

#include "base/text.h"
#include "base/units.h"
#include "build/kind.h"
#include "os/events.h"
#include "os/process.h"
#include "runner/environment.h"
#include "runner/kind_running.h"
#include "runner/libraries.h"

#include <signal.h>
#include <sys/wait.h>

enum { START_LOG_BYTES = 1 << 23 };

bool worker_open(struct worker *worker, const struct build *build, const struct variant *variants,
                 size_t count, bool probing, struct settings settings, const struct inputs *inputs,
                 struct sandbox *sandbox, struct error *error) {
    const struct target *target = build->target;
    *worker = (struct worker){.build = build, .inputs = inputs, .sandbox = sandbox};
    if (!shared_open(&worker->shared,
                     sizeof(struct worker_memory) + count * sizeof(struct server_area), error))
        return false;
    struct worker_memory *memory = worker->memory = worker->shared.memory;
    settings.memory_limit_bytes = target->rss_limit;
    settings.disabled_means = target->disable_means;
    settings.check_leaks = target->leaks;
    settings.favour_values = target->value_profile;
    settings.runtime_frames = running_of(target)->runtime_frames;
    settings.gives_up = !settings.counted && !running_of(target)->runs_outside;
    memory->magic = PROTOCOL_MAGIC;
    memory->server_count = (uint32_t)count;
    memory->settings = settings;
    for (size_t i = 0; i < count; i++) {
        worker->processes[worker->count++] = (struct server_process){.variant = &variants[i]};
        memory->servers[i].roles = probing ? ROLE_PROBE : variants[i].roles;
        memory->servers[i].focused = !probing && variants[i].focus.size;
        if (memory->servers[i].focused)
            memcpy(&memory->areas[i].focus, variants[i].focus.data, variants[i].focus.size);
        /* Sanitizers and tracing are not the target's own time. */
        if (variants[i].roles & ROLE_EXPLORE && target->slow)
            memory->servers[i].slow_ms = (uint32_t)fmax(1, target->slow * 1000);
    }
    environment_whole(&worker->arena, target, probing ? PURPOSE_PROBE : PURPOSE_FUZZ,
                      &worker->environment);
    if (!sandbox_for_build(worker->sandbox, build, error))
        return false;
    /* Otherwise each input's process would look up the functions of its libraries anew. */
    if (target_is_program(target))
        environment_add(&worker->arena, &worker->environment, "LD_BIND_NOW=1");
    if (variants->arguments.count || target_is_program(target))
        STRINGS_ADD(&worker->arena, &worker->environment,
                    arena_printf(&worker->arena, RUNNER_INPUT_VARIABLE "=%s/input", sandbox->files),
                    arena_printf(&worker->arena, RUNNER_LIMIT_VARIABLE "=%llu",
                                 (unsigned long long)target->rss_limit));
    return true;
}

void worker_stop(struct worker *worker) {
    for (size_t i = 0; i < worker->count; i++) {
        struct server_process *process = &worker->processes[i];
        if (process->pid)
            process_kill(process->pid);
        process->pid = 0;
        process->ready = false;
    }
}

void worker_close(struct worker *worker) {
    worker_stop(worker);
    for (size_t i = 0; i < worker->count; i++)
        log_close(&worker->processes[i].log);
    shared_close(&worker->shared);
    arena_release(&worker->arena);
    *worker = (struct worker){0};
}

void worker_log(const struct worker *worker, size_t server, bool child_only, struct buffer *out) {
    const struct module_table *modules = &worker->memory->areas[server].modules;
    log_tail(&worker->processes[server].log,
             child_only ? worker->memory->servers[server].log_start : 0, out);
    if (!modules->closings)
        return;
    struct buffer named = {0};
    libraries_name_frames(modules, buffer_view(out), &named);
    buffer_release(out);
    *out = named;
}

static void start(struct worker *worker, size_t index) {
    struct server_process *process = &worker->processes[index];
    SCOPED(arena) arena = {0};
    struct error error;
    size_t slot = (size_t)(process->variant - worker->build->variants);
    bool ok = log_reset(&process->log, &error);
    struct launch launch = {.argv = variant_command(&arena, process->variant),
                            .fd_count = 4,
                            .fds = {{process->log.fd, STDERR_FILENO},
                                    {worker->shared.fd, WORKER_FD},
                                    {worker->inputs->shared.fd, POOL_FD},
                                    {events_notify_fd(), NOTIFY_FD}}};
    strings_extend(&arena, &launch.argv, worker->build->target->program);
    strings_extend(&arena, &launch.environment, worker->environment);
    STRINGS_PRINTF(&arena, &launch.environment, WORKER_VARIABLE "=%zu", index);
    worker->memory->servers[index].ready = 0;
    process->started = now();
    const struct kind_running *kind = running_of(worker->build->target);
    if (kind->prepare_worker &&
        !kind->prepare_worker(&arena, worker->build, worker->sandbox, &launch, &error))
        worker->blocker = blocker_of_error(&worker->arena, &error, false);
    else if (!ok || !sandbox_prepare(worker->sandbox, slot, &arena, &launch, &error) ||
             !process_start(&launch, &process->pid, &error))
        worker->blocker = (struct blocker){
            arena_printf(&worker->arena, "its %s build could not be started",
                         process->variant->name),
            "check that programs may run from the build cache; --cache moves it", NULL};
}

/* `wait_status` is 0 if the process has not ended. */
static void fail_start(struct worker *worker, size_t index, const char *how, int wait_status,
                       bool may_retry) {
    struct server_process *process = &worker->processes[index];
    if (process->pid)
        process_kill(process->pid);
    process->pid = 0;
    if (++process->failed_starts < MAX_FAILED_STARTS && may_retry)
        return;
    SCOPED(buffer) log = {0};
    worker_log(worker, index, false, &log);
    struct bytes text = buffer_view(&log);
    bool runtime = bytes_contain(text, "DEADLYSIGNAL") || bytes_contain(text, "hadow memory") ||
                   bytes_contain(text, "unexpected memory mapping") ||
                   (!text.size && WIFSIGNALED(wait_status) && WTERMSIG(wait_status) == SIGSEGV);
    text.size = text.size > SHOWN_LOG_BYTES ? SHOWN_LOG_BYTES : text.size;
    worker->blocker = (struct blocker){
        arena_printf(&worker->arena, "its %s build %s before its first input (%d start%s)",
                     process->variant->name, how, process->failed_starts,
                     plural((uint64_t)process->failed_starts)),
        runtime ? "fix LLVMFuzzerInitialize or a constructor; if they are sound, the sanitizer "
                  "cannot cope with this machine's address randomisation: use clang 17 or later"
                : "fix LLVMFuzzerInitialize or a constructor, or provide what they need",
        text.size ? arena_copy(&worker->arena, text) : NULL};
}

static void poll_process(struct worker *worker, size_t index) {
    struct server_process *process = &worker->processes[index];
    int status;
    if (process->pid && process_ended(process->pid, &status)) {
        const char *how = describe_ending(&worker->arena, status);
        process->pid = 0;
        if (process->ready || worker->memory->servers[index].ready)
            worker->blocker = (struct blocker){
                arena_printf(&worker->arena, "a worker of its %s build %s", process->variant->name,
                             how),
                "find what ends it from outside: often the system, when memory runs out", NULL};
        else
            fail_start(worker, index, how, status, true);
    } else if (process->pid && !process->ready) {
        process->ready = worker->memory->servers[index].ready;
        if (process->ready)
            process->failed_starts = 0;
        else if (log_size(&process->log) > START_LOG_BYTES)
            fail_start(worker, index, "printed without end", 0, true);
        else if (now() > process->started + fmax(START_SECONDS, worker->build->target->timeout))
            fail_start(worker, index, "hung", 0, false);
    }
    if (!process->pid && !worker->blocker.reason)
        start(worker, index);
    log_cap(&process->log);
}

bool worker_poll(struct worker *worker) {
    bool ready = true;
    if (!worker->blocker.reason && sandbox_is_full(worker->sandbox))
        worker->blocker = blocker_of_full_sandbox(&worker->arena, worker->sandbox);
    for (size_t i = 0; i < worker->count && !worker->blocker.reason; i++) {
        if (!worker->processes[i].variant->binary)
            continue; /* it is postponed */
        poll_process(worker, i);
        ready &= worker->processes[i].ready;
    }
    if (worker->blocker.reason)
        worker_stop(worker);
    return ready && !worker->blocker.reason;
}

bool killed_from_outside(enum cause cause, int wait_status) {
    int number = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
    return cause == CAUSE_DEATH &&
           (number == SIGKILL || number == SIGTERM || number == SIGINT || number == SIGHUP);
}

struct blocker blocker_of_outside_kill(struct arena *arena, int wait_status) {
    return (struct blocker){
        arena_printf(arena, "a worker %s from outside", describe_ending(arena, wait_status)),
        "find what sent the signal: often the system, when memory runs out before `rss_limit`"};
}

const char *log_excerpt(struct arena *arena, const struct log *log) {
    SCOPED(buffer) text = {0};
    log_tail(log, 0, &text);
    return arena_copy(arena, bytes_tail(buffer_view(&text), SHOWN_LOG_BYTES / 2));
}
