#include "build/steps.h"

#include "base/events.h"
#include "base/process.h"
#include "base/text.h"
#include "base/units.h"

#include <stdlib.h>

struct running {
    struct step *step;
    struct task task;
};

void steps_open(struct steps *steps, struct builder *builder) {
    *steps =
        (struct steps){.builder = builder, .by_key = json_object(), .deadline = builder->deadline};
    cache_open(&steps->cache, builder->toolchain.arena, builder->project->cache);
}

void steps_close(struct steps *steps) {
    cache_close(&steps->cache);
    json_decref(steps->by_key);
}

struct step *steps_add(struct steps *steps, enum step_kind kind, struct strings argv,
                       const char *compiler_identity, struct strings search) {
    static const char *const variables[] = {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH",
                                            "LIBRARY_PATH"};
    struct arena *arena = steps->cache.arena;
    struct buffer key = {0};
    buffer_printf(&key, "%s\n%s\n", compiler_identity, steps->builder->project->root);
    for (size_t i = 0; i < argv.count; i++)
        buffer_printf(&key, "%s\n", argv.items[i]);
    for (size_t i = 0; i < LENGTH(variables); i++)
        buffer_printf(&key, "%s\n", getenv(variables[i]) ? getenv(variables[i]) : "");
    struct cache_slot slot = cache_slot(&steps->cache, key.data, search);
    buffer_release(&key);
    const json_t *address = json_object_get(steps->by_key, slot.folder);
    if (address)
        return (struct step *)(intptr_t)json_integer_value(address);
    struct step *step = arena_take(arena, sizeof *step);
    *step = (struct step){
        .kind = kind, .argv = argv, .slot = slot, .output = cache_lookup(&steps->cache, &slot)};
    json_object_set_new_nocheck(steps->by_key, slot.folder, json_integer((intptr_t)step));
    if (step->output)
        step->state = STEP_DONE;
    else
        *LIST_PUSH(arena, steps) = step;
    return step;
}

static bool start(struct steps *steps, struct running *running, struct error *error) {
    struct arena *arena = steps->cache.arena;
    struct step *step = steps->items[steps->next++];
    struct launch launch = {0};
    strings_extend(arena, &launch.argv, step->argv);
    if (step->kind == STEP_COMPILE)
        STRINGS_ADD(arena, &launch.argv, "-MD", "-MT", "output", "-MF", step->slot.partial_depends);
    else
        STRINGS_ADD(arena, &launch.argv, "-Xlinker",
                    arena_printf(arena, "--dependency-file=%s", step->slot.partial_depends));
    STRINGS_ADD(arena, &launch.argv, "-o", step->slot.partial_output);
    if (!cache_begin(&step->slot, error) || !task_start(&running->task, launch, error))
        return false;
    running->step = step;
    step->ran = true;
    return true;
}

static bool finish(struct steps *steps, struct running *running, struct error *error) {
    struct step *step = running->step;
    struct arena *arena = steps->cache.arena;
    running->step = NULL;
    steps->finished++;
    if (task_succeeded(&running->task)) {
        step->state = STEP_DONE;
        return cache_commit(&steps->cache, &step->slot, &step->output, error);
    }
    cache_abandon(&step->slot);
    if (running->task.timed_out)
        return true;
    step->state = STEP_FAILED;
    step->printed = running->task.output.size
                        ? arena_copy(arena, buffer_view(&running->task.output))
                        : arena_printf(arena, "the compiler %s",
                                       describe_ending(arena, running->task.wait_status));
    return true;
}

bool steps_run(struct steps *steps, struct error *error) {
    const struct builder *builder = steps->builder;
    struct running *slots = memory_zeroed(builder->jobs * sizeof *slots);
    int *fds = memory_zeroed(builder->jobs * sizeof *fds);
    bool ok = true;
    for (size_t busy = 1; busy;) {
        busy = 0;
        for (struct running *slot = slots; slot < slots + builder->jobs; slot++) {
            struct error ignored;
            if (slot->step && task_poll(&slot->task, ok ? steps->deadline : 0))
                ok = finish(steps, slot, ok ? error : &ignored) && ok;
            if (ok && !slot->step && steps->next < steps->count && now() < steps->deadline &&
                !events_interrupt())
                ok = start(steps, slot, error);
            if (slot->step)
                fds[busy++] = slot->task.output_fd;
        }
        if (busy && builder->progress)
            builder->progress(builder->context, steps->finished, steps->count);
        if (busy)
            events_wait(ok ? steps->deadline : 0, fds, busy);
    }
    for (size_t i = 0; i < builder->jobs; i++)
        buffer_release(&slots[i].task.output);
    free(slots);
    free(fds);
    return ok;
}
