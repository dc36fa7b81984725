/* Matches the harnesses that a project has with the targets of its configuration. */
#include "base/files.h"
#include "base/text.h"
#include "catalog/discover.h"
#include "catalog/sources.h"

static bool same_path(struct arena *arena, const char *one, const char *other) {
    return strcmp(path_absolute(arena, one), path_absolute(arena, other)) == 0;
}

static bool lists_source(struct arena *arena, const struct target *target, const char *path) {
    struct strings sources = {0};
    for (size_t i = 0; i < target->sources.count; i++)
        pattern_expand(arena, target->sources.items[i], &sources);
    for (size_t i = 0; i < sources.count; i++)
        if (same_path(arena, sources.items[i], path))
            return true;
    return false;
}

static bool stands_for(struct arena *arena, const struct target *target,
                       const struct harness *harness) {
    /* A build's programs are mostly named after their harnesses. */
    if (harness->kind == KIND_SOURCES &&
        (target->kind == KIND_BUILD || target->kind == KIND_PREBUILT))
        return strcmp(path_name(target_binary(target)), path_stem(arena, harness->place)) == 0;
    if (target->kind != harness->kind ||
        (harness->binary && strcmp(harness->binary, target_binary(target)) != 0))
        return false;
    switch (harness->kind) {
    case KIND_SOURCES:
        return lists_source(arena, target, harness->place);
    case KIND_CARGO:
        return same_path(arena, cargo_manifest(arena, target->cargo),
                         cargo_manifest(arena, harness->place));
    case KIND_GO:
        return same_path(arena, target->go, harness->place);
    default:
        return same_path(arena, target->kind == KIND_BUILD ? target->build : target->python,
                         harness->place);
    }
}

static void add_script_outputs(struct arena *arena, const struct targets *targets,
                               struct harnesses *all) {
    struct strings scripts = {0};
    for (size_t t = 0; t < targets->count; t++) {
        const char *script = targets->items[t]->build;
        if (targets->items[t]->kind != KIND_BUILD || strings_contain(scripts, script))
            continue;
        strings_add(arena, &scripts, script);
        struct strings names = script_outputs(arena, script);
        for (size_t i = 0; i < names.count; i++) {
            struct harnesses alone = {0};
            harnesses_add(arena, &alone,
                          (struct harness){KIND_BUILD, .place = script, .binary = names.items[i]},
                          "");
            *LIST_PUSH(arena, all) = alone.items[0];
        }
    }
}

struct harnesses harnesses_lacking(struct project *project, struct strings files) {
    struct arena *arena = &project->arena;
    const struct targets *targets = &project->config.targets;
    struct harnesses all = discover(project, files).harnesses, open = {0}, lacking = {0};
    bool *has_file = arena_take(arena, targets->count + 1);
    size_t open_files = 0, open_programs = 0;
    add_script_outputs(arena, targets, &all);
    for (const struct harness *harness = all.items; harness < LIST_END(&all); harness++) {
        bool covered = false;
        for (size_t t = 0; t < targets->count; t++)
            if (stands_for(arena, targets->items[t], harness)) {
                covered = true;
                has_file[t] |= harness->kind == KIND_SOURCES;
            }
        if (!covered)
            *LIST_PUSH(arena, &open) = *harness;
        open_files += !covered && harness->kind == KIND_SOURCES;
        open_programs += !covered && harness->kind == KIND_BUILD;
    }
    for (size_t t = 0; t < targets->count; t++)
        open_programs += !has_file[t] && (targets->items[t]->kind == KIND_BUILD ||
                                          targets->items[t]->kind == KIND_PREBUILT);
    /* Which file a program of another name comes from is not known, so only their numbers count. */
    for (size_t i = 0; i < open.count; i++)
        if (open.items[i].kind != KIND_SOURCES || open_files > open_programs)
            *LIST_PUSH(arena, &lacking) = open.items[i];
    return lacking;
}
