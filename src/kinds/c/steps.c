#include "kinds/c/steps.h"

#include "base/files.h"
#include "base/units.h"
#include "build/variables.h"
#include "os/events.h"
#include "os/process.h"

#include <stdlib.h>

struct running {
    struct step *step;
    struct task task;
    struct recorder recorder;
};

void steps_open(struct steps *steps, struct builder *builder) {
    *steps = (struct steps){.builder = builder, .deadline = builder->deadline};
    cache_open(&steps->cache, builder->toolchain.arena, builder->project->cache);
}

void steps_close(struct steps *steps) {
    cache_close(&steps->cache);
    map_release(&steps->by_key);
}

struct step *steps_add(struct steps *steps, enum step_kind kind, struct strings argv,
                       struct strings variables, const char *compiler_identity) {
    struct arena *arena = steps->cache.arena;
    SCOPED(buffer) key = {0};
    buffer_printf(&key, "%s\n%s\n", compiler_identity, steps->builder->project->root);
    for (size_t i = 0; i < argv.count; i++)
        buffer_printf(&key, "%s\n", argv.items[i]);
    buffer_add_text(&key, variables_digest(variables).hex);
    struct cache_slot slot = cache_slot(&steps->cache, key.data, "");
    struct step *known = map_get(&steps->by_key, slot.folder);
    if (known)
        return known;
    struct step *step = arena_take(arena, sizeof *step);
    *step = (struct step){.kind = kind,
                          .argv = argv,
                          .variables = variables,
                          .slot = slot,
                          .output = cache_lookup(&steps->cache, &slot)};
    map_put(&steps->by_key, slot.folder, step);
    if (step->output)
        step->state = STEP_DONE;
    else
        *LIST_PUSH(arena, steps) = step;
    return step;
}

static bool start(struct steps *steps, struct running *running, struct error *error) {
    struct arena *arena = steps->cache.arena;
    struct step *step = steps->items[steps->next++];
    struct launch launch = {.environment = step->variables};
    strings_extend(arena, &launch.argv, step->argv);
    STRINGS_ADD(arena, &launch.argv, "-o", step->slot.partial);
    if (!folder_make(step->slot.folder, error) ||
        !recorder_start(&running->recorder, arena, steps->builder->toolchain.support_folder,
                        &launch.environment, error))
        return false;
    if (!task_start(&running->task, launch, error)) {
        recorder_finish(&running->recorder, arena, NULL);
        return false;
    }
    running->step = step;
    step->ran = true;
    return true;
}

/* If the source was not read, an unobserved process (such as a compile server) did the work. */
static bool saw_its_input(const struct step *step, const struct reads *reads) {
    if (step->kind != STEP_COMPILE)
        return true;
    const char *source = step->argv.items[step->argv.count - 1];
    for (const struct read *read = reads->items; read < LIST_END(reads); read++)
        if (read->use == USE_READ && strcmp(path_name(read->path), path_name(source)) == 0)
            return true;
    return false;
}

static bool finish(struct steps *steps, struct running *running, struct error *error) {
    struct step *step = running->step;
    struct arena *arena = steps->cache.arena;
    running->step = NULL;
    steps->finished++;
    SCOPED(arena) scratch = {0};
    struct reads reads = recorder_finish(&running->recorder, &scratch, NULL);
    bool succeeded = task_succeeded(&running->task);
    reads.complete &= saw_its_input(step, &reads);
    /* A source in the cache may be a link to the project's file, which can change. */
    FOR_EACH(read, reads)
        if (path_is_within(steps->cache.folder, read->path))
            read->path = path_real(&scratch, read->path);
    reads_add_programs(&scratch, &reads);
    bool ok = !succeeded || cache_commit(&steps->cache, &step->slot, reads, &step->output, error);
    path_remove(step->slot.partial);
    if (succeeded)
        step->state = STEP_DONE;
    if (succeeded || running->task.timed_out)
        return ok;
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
            if (slot->step && task_poll(&slot->task, ok ? steps->deadline : 0))
                ok = finish(steps, slot, ok ? error : &(struct error){0}) && ok;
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
