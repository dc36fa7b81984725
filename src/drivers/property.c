/* A target's `fallback`: a property test, whose evidence is the count of cases that it prints. */
#include "base/process.h"
#include "base/text.h"
#include "base/units.h"
#include "drivers/driver.h"
#include "drivers/environment.h"
#include "drivers/host.h"

#include <ctype.h>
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

/* The sum of the numbers that stand just before `marker`. */
static uint64_t sum_before(struct bytes text, const char *marker) {
    uint64_t sum = 0;
    for (struct bytes rest = text; (rest = bytes_after(rest, marker)).data;) {
        const char *end = rest.data - strlen(marker), *start = end;
        while (start > text.data && isdigit((unsigned char)start[-1]))
            start--;
        sum += bytes_number((struct bytes){start, (size_t)(end - start)}, 10) % UINT32_MAX;
    }
    return sum;
}

static uint64_t sum_after(struct bytes text, const char *marker) {
    uint64_t sum = 0;
    while ((text = bytes_after(text, marker)).data)
        sum += bytes_number(bytes_until(text, "\n"), 10) % UINT32_MAX;
    return sum;
}

/* The first of these forms that is there counts: the later ones are tests, and not their cases. */
static uint64_t count_cases(struct bytes output) {
    static const struct {
        const char *marker;
        bool number_first;
    } forms[] = {{"cases:", false},     {"cases=", false},      {" passing examples", true},
                 {"successes:", false}, {"OK, passed ", false}, {" cases", true},
                 {" passed", true}};
    for (size_t i = 0; i < LENGTH(forms); i++)
        if (bytes_contain(output, forms[i].marker))
            return (forms[i].number_first ? sum_before : sum_after)(output, forms[i].marker);
    return 0;
}

static void conclude(struct property *property) {
    struct tally *tally = &property->tally;
    struct bytes output = buffer_view(&property->task.output);
    uint64_t cases = count_cases(output),
             failures = sum_before(output, " failed") + sum_before(output, " failing examples");
    bool refuted = failures || bytes_contain(output, "Falsifying example") ||
                   (cases && !task_succeeded(&property->task));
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
