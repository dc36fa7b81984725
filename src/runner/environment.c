#include "runner/environment.h"

#include "base/environment.h"
#include "base/units.h"
#include "engine/input_record.h"
#include "fuzzgate.h"
#include "os/process.h"
#include "runner/kind_running.h"

#include <stdlib.h>

void environment_add(struct arena *arena, struct strings *variables, const char *variable) {
    if (!environment_value(*variables, variable))
        strings_add(arena, variables, variable);
}

static const char *limits_of(struct arena *arena, struct metrics metrics) {
    struct strings limits = {0};
    FOR_EACH(one, metrics)
        strings_add(arena, &limits,
                    arena_printf(arena, "%s:%s:%s", one->name, label_real(one->min).text,
                                 label_real(one->max).text));
    return arena_printf(arena, FUZZGATE_LIMITS_VARIABLE "=%s", strings_join(arena, limits, ","));
}

void environment_of_target(struct arena *arena, const struct target *target, enum purpose purpose,
                           struct strings *variables) {
    sanitizer_options_add(arena, target, purpose, variables);
    if (target->metrics.count)
        strings_add(arena, variables, limits_of(arena, target->metrics));
    for (size_t i = 0; i < target->env.count; i++)
        environment_add(arena, variables, target->env.items[i]);
}

void environment_whole(struct arena *arena, const struct target *target, enum purpose purpose,
                       struct strings *variables) {
    environment_of_target(arena, target, purpose, variables);
    if (running_of(target)->add_variables)
        running_of(target)->add_variables(arena, target, variables);
    environment_for_target(arena, target->pass_env, variables);
}

bool sandbox_for_build(struct sandbox *sandbox, const struct build *build, struct error *error) {
    /* These name files of the run that the target's processes fill in. */
    const char *records[] = {FUZZGATE_FIGURES_VARIABLE, INPUT_RECORD_VARIABLE};
    if (sandbox->files)
        return true;
    if (!sandbox_open(sandbox, build->folder ? build->folder : ".", build->target->writable,
                      error)) {
        sandbox_close(sandbox);
        return false;
    }
    for (size_t i = 0; i < LENGTH(records); i++) {
        const char *path = environment_value(build->target->env, records[i]);
        if (path)
            sandbox_allow(sandbox, path);
    }
    if (build->record)
        sandbox_allow(sandbox, build->record);
    return true;
}

struct blocker blocker_of_full_sandbox(struct arena *arena, const struct sandbox *sandbox) {
    return (struct blocker){
        arena_printf(arena, "it filled its scratch space, which holds %s or %llu files",
                     label_size(sandbox->limit.bytes).text,
                     (unsigned long long)sandbox->limit.files),
        "make the harness remove or reuse the files that it writes, or have it write to a folder "
        "that is listed under `writable`"};
}
