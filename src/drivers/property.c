/* A target's `fallback`: a property test, whose evidence is the count of cases that it prints. */
#include "base/process.h"
#include "base/text.h"
#include "base/units.h"
#include "drivers/driver.h"
#include "drivers/environment.h"
#include "drivers/host.h"
#include "drivers/progress.h"

#include <math.h>
#include <stdlib.h>

enum { PRINTED_MAX_BYTES = 1 << 22 };

struct property {
    struct arena arena;
    struct task task;
    bool running;
    double started;
    struct tally tally;
};

static void conclude(struct property *property) {
    struct tally *tally = &property->tally;
    struct bytes output = buffer_view(&property->task.output);
    uint64_t cases = property_cases(output);
    bool refuted = property_failures(output) || (cases && !task_succeeded(&property->task));
    property->running = false;
    *tally =
        (struct tally){.executions = cases, .seconds = now() - property->started, .finished = true};
    if (property->task.timed_out)
        tally->obstacle = (struct obstacle){"its fallback did not end within the box",
                                            "give it more time, or fewer cases"};
    else if (refuted)
        tally->refutation = buffer_text(&property->task.output);
    else if (!cases)
        tally->obstacle = (struct obstacle){
            arena_printf(&property->arena, "its fallback %s and counted no case",
                         describe_ending(&property->arena, property->task.wait_status)),
            "make it run its cases and print `cases: N`",
            arena_copy(&property->arena, bytes_tail(output, SHOWN_LOG_BYTES / 2))};
}

static bool property_open(const struct assignment *assignment, void **fuzzer, struct error *error) {
    struct property *property = *fuzzer = memory_zeroed(sizeof *property);
    const struct target *target = assignment->build->target;
    struct launch launch = {.argv = target->fallback, .for_target = true};
    struct error refusal;
    (void)error;
    property->task = (struct task){.most = PRINTED_MAX_BYTES, .keep_end = true};
    property->started = now();
    environment_whole(&property->arena, target, PURPOSE_READER, &launch.environment);
    property->running = task_start(&property->task, launch, &refusal);
    if (!property->running)
        property->tally.obstacle = (struct obstacle){
            arena_printf(&property->arena, "its fallback: %s", refusal.message), "mend `fallback`"};
    return true;
}

static bool property_poll(void *fuzzer, size_t cores, struct advice advice, struct error *error) {
    struct property *property = fuzzer;
    (void)cores, (void)advice, (void)error;
    if (property->running && task_poll(&property->task, INFINITY))
        conclude(property);
    return true;
}

static void property_tally(const void *fuzzer, struct tally *tally) {
    const struct property *property = fuzzer;
    *tally = property->tally;
    tally->at_rest = !property->running;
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
    buffer_release(&property->task.output);
    arena_release(&property->arena);
    free(property);
}

const struct driver property_driver = {"property",
                                       .open = property_open,
                                       .poll = property_poll,
                                       .tally = property_tally,
                                       .stop = property_stop,
                                       .close = property_close};
