#include "config/lacking.h"

#include "base/files.h"
#include "config/kind_setup.h"

static bool stands_for(struct arena *arena, const struct target *target,
                       const struct harness *harness) {
    const struct kind_setup *setup = kind_of(target)->setup;
    /* A build's programs are mostly named after their harnesses. */
    if (harness->is_guess && setup->hides_harness)
        return strcmp(path_name(target_binary(target)), path_stem(arena, harness->place)) == 0;
    if (harness->is_guess && setup->discovery && setup->discovery->covers)
        return setup->discovery->covers(arena, target, harness->place);
    if (kind_of(target) != harness->kind ||
        (harness->binary && strcmp(harness->binary, target_binary(target)) != 0))
        return false;
    return setup->discovery && setup->discovery->covers
               ? setup->discovery->covers(arena, target, harness->place)
               : strcmp(path_absolute(arena, target->place),
                        path_absolute(arena, harness->place)) == 0;
}

/* Adds the programs that the targets' own builds make. */
static void add_programs(struct arena *arena, const struct targets *targets,
                         struct harnesses *all) {
    struct strings seen = {0};
    for (size_t t = 0; t < targets->count; t++) {
        const struct target_kind *kind = kind_of(targets->items[t]);
        const struct kind_discovery *discovery = kind->setup->discovery;
        const char *place = targets->items[t]->place;
        if (!discovery || !discovery->list_programs || strings_contain(seen, place))
            continue;
        strings_add(arena, &seen, place);
        struct strings names = discovery->list_programs(arena, place);
        for (size_t i = 0; i < names.count; i++) {
            struct harnesses alone = {0};
            harnesses_add(arena, &alone,
                          (struct harness){kind, .place = place, .binary = names.items[i]});
            *LIST_PUSH(arena, all) = alone.items[0];
        }
    }
}

/* A target that the project's own build serves is better advice than a guess. */
static struct harness as_built(struct harnesses builds, struct harness harness) {
    FOR_EACH(build, builds)
        if (harness.is_guess && build->source && strcmp(build->source, harness.place) == 0) {
            harness.definition = build->definition;
            break;
        }
    return harness;
}

struct harnesses harnesses_lacking(struct project *project, struct strings files) {
    struct arena *arena = &project->arena;
    const struct targets *targets = &project->config.targets;
    struct discovery found = discover(project, files);
    struct harnesses all = found.harnesses, open = {0}, lacking = {0};
    bool *has_file = arena_take(arena, targets->count + 1);
    size_t open_files = 0, open_programs = 0;
    add_programs(arena, targets, &all);
    FOR_EACH(harness, all) {
        bool covered = false;
        for (size_t t = 0; t < targets->count; t++)
            if (stands_for(arena, targets->items[t], harness)) {
                covered = true;
                has_file[t] |= harness->is_guess;
            }
        if (!covered)
            *LIST_PUSH(arena, &open) = as_built(found.builds, *harness);
        open_files += !covered && harness->is_guess;
        open_programs += !covered && harness->kind->setup->hides_harness;
    }
    for (size_t t = 0; t < targets->count; t++)
        open_programs += !has_file[t] && kind_of(targets->items[t])->setup->hides_harness;
    /* Which file a program of another name comes from is not known, so only their numbers count. */
    for (size_t i = 0; i < open.count; i++)
        if (!open.items[i].is_guess || open_files > open_programs)
            *LIST_PUSH(arena, &lacking) = open.items[i];
    return lacking;
}
