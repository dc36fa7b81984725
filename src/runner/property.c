/* A target's `fallback`: a property test, whose evidence is the count of cases that it prints. */
#include "base/environment.h"
#include "base/text.h"
#include "base/units.h"
#include "os/process.h"
#include "runner/driver.h"
#include "runner/environment.h"
#include "runner/progress.h"
#include "runner/tracebacks.h"
#include "runner/worker.h"

#include <stdlib.h>

enum { PRINTED_MAX_BYTES = 1 << 22 };

struct property {
    struct arena arena;
    struct task task;
    struct sandbox sandbox;
    bool running;
    double started;
    struct stats stats;
};

static void conclude(struct property *property) {
    struct stats *stats = &property->stats;
    struct bytes output = buffer_view(&property->task.output);
    uint64_t cases = property_cases(output);
    bool refuted = property_failures(output) || (cases && !task_succeeded(&property->task));
    property->running = false;
    *stats =
        (struct stats){.executions = cases, .seconds = now() - property->started, .finished = true};
    if (property->sandbox.full)
        stats->blocker = blocker_of_full_sandbox(&property->arena, &property->sandbox);
    else if (property->task.timed_out)
        stats->blocker = (struct blocker){"its fallback did not end within the box",
                                          "give it more time, or fewer cases"};
    else if (refuted)
        stats->refutation = buffer_text(&property->task.output);
    else if (!cases)
        stats->blocker = (struct blocker){
            arena_printf(&property->arena, "its fallback %s and counted no case",
                         describe_ending(&property->arena, property->task.wait_status)),
            "make it run its cases and print `cases: N`",
            arena_copy(&property->arena, bytes_tail(output, SHOWN_LOG_BYTES / 2))};
}

static bool property_open(const struct assignment *assignment, void **fuzzer, struct error *error) {
    struct property *property = *fuzzer = memory_zeroed(sizeof *property);
    const struct target *target = assignment->build->target;
    struct launch launch = {.argv = target->fallback};
    struct arena *arena = &property->arena;
    struct error refusal;
    property->task = (struct task){.most = PRINTED_MAX_BYTES, .keep_end = true};
    property->started = now();
    if (!sandbox_for_build(&property->sandbox, assignment->build, error))
        return false;
    environment_of_target(arena, target, PURPOSE_READER, &launch.environment);
    /* The command often builds first, and cannot write to its build tool's usual cache. */
    FOR_EACH_RUNTIME(runtime)
        if (runtime->cache_variable)
            environment_add(arena, &launch.environment,
                            arena_printf(arena, "%s=%s/%s", runtime->cache_variable,
                                         property->sandbox.files, runtime->cache_name));
    environment_for_build(arena, target->pass_env, &launch.environment);
    if (!sandbox_prepare(&property->sandbox, 0, arena, &launch, error))
        return false;
    property->running = task_start(&property->task, launch, &refusal);
    if (!property->running)
        property->stats.blocker = (struct blocker){
            arena_printf(&property->arena, "its fallback: %s", refusal.message), "fix `fallback`"};
    return true;
}

static bool property_poll(void *fuzzer, size_t cores, struct advice advice, struct error *error) {
    struct property *property = fuzzer;
    (void)cores, (void)advice, (void)error;
    if (property->running &&
        task_poll(&property->task, sandbox_is_full(&property->sandbox) ? 0 : INFINITY))
        conclude(property);
    return true;
}

static void property_stats(const void *fuzzer, struct stats *stats) {
    const struct property *property = fuzzer;
    *stats = property->stats;
    stats->at_rest = !property->running;
}

static bool property_stop(void *fuzzer, double patience, struct error *error) {
    struct property *property = fuzzer;
    (void)patience, (void)error;
    if (property->running && task_poll(&property->task, 0))
        conclude(property);
    return true;
}

static void property_close(void *fuzzer) {
    struct property *property = fuzzer;
    if (property->running)
        process_kill(property->task.pid);
    sandbox_close(&property->sandbox);
    buffer_release(&property->task.output);
    arena_release(&property->arena);
    free(property);
}

const struct driver property_driver = {"property",
                                       .feedback = FEEDBACK_CASES,
                                       .open = property_open,
                                       .poll = property_poll,
                                       .stats = property_stats,
                                       .stop = property_stop,
                                       .close = property_close};
