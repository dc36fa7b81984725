#include "gate/scope.h"

#include "base/files.h"
#include "config/kind_setup.h"
#include "coverage/focus.h"
#include "coverage/kind_measuring.h"

static bool is_own_file(struct arena *arena, const struct target *target, const char *path) {
    const struct suppressions *lists = &target->suppressions;
    const struct kind_measuring *kind = kind_of(target)->measuring;
    const char *named[] = {target->dict,
                           lists->address,
                           lists->leak,
                           lists->undefined,
                           lists->thread,
                           target_seed_folder(arena, target),
                           kind->own_file ? kind->own_file(target) : NULL};
    const char *absolute = path_absolute(arena, path);
    for (size_t i = 0; i < LENGTH(named); i++)
        if (named[i] && path_is_within(path_absolute(arena, named[i]), absolute))
            return true;
    for (size_t i = 0; i < target->implementations.count; i++)
        for (const char *const *word = target->implementations.items[i].command.items; *word;
             word++)
            if (strcmp(path_absolute(arena, *word), absolute) == 0)
                return true;
    return patterns_match(target->paths, path) || patterns_match(target->seeds, path);
}

static bool touches(const struct function *function, struct hunk hunk) {
    return hunk.first <= function->last_line &&
           hunk.first + (hunk.count ? hunk.count - 1 : 0) >= function->start.line;
}

static bool is_in_file(const struct program *program, const struct function *function,
                       const char *path) {
    return function->start.file != NO_FILE &&
           strcmp(program->files.items[function->start.file], path) == 0;
}

/* A line outside all functions, such as a table's or a macro's, may matter to any of them. */
static enum relevance relevance_by_functions(const struct program *program,
                                             const struct changed_file *file) {
    FOR_EACH(hunk, *file) {
        bool inside = false;
        FOR_EACH(function, program->functions) {
            if (!is_in_file(program, function, file->path) || !touches(function, *hunk))
                continue;
            if (function->reachable)
                return RELEVANCE_CERTAIN;
            inside |= hunk->first >= function->start.line &&
                      hunk->first + (hunk->count ? hunk->count - 1 : 1) <= function->last_line;
        }
        if (!inside)
            return RELEVANCE_CERTAIN;
    }
    return file->count ? RELEVANCE_UNREACHABLE : RELEVANCE_CERTAIN;
}

/* What a target's build for coverage used outside the system's folders. Each path is there as it
 * was spelt and without its links, because a change may be to either. */
static struct reads reads_of(struct arena *arena, const struct coverage_run *coverage_run) {
    struct reads all = coverage_run ? build_reads(arena, &coverage_run->build) : (struct reads){0};
    struct reads own = {.complete = all.complete};
    FOR_EACH(read, all) {
        if (path_is_system(read->path))
            continue;
        *LIST_PUSH(arena, &own) = (struct read){path_absolute(arena, read->path), read->use};
        *LIST_PUSH(arena, &own) = (struct read){path_real(arena, read->path), read->use};
    }
    return own;
}

/* A changed path is a folder where it is a link or a submodule. A file that comes or goes matters
 * to a build that listed its folder. */
static bool was_used(struct arena *arena, const struct reads *reads,
                     const struct changed_file *file) {
    const char *path = path_absolute(arena, file->path), *folder = path_folder(arena, path);
    bool comes_or_goes = file->is_new || !path_exists(path);
    FOR_EACH(read, *reads)
        if (path_is_within(path, read->path) ||
            (comes_or_goes && read->use == USE_LISTED && strcmp(read->path, folder) == 0))
            return true;
    return false;
}

/* `coverage_run` is NULL if the target has no build for coverage. */
static enum relevance relevance_of(struct arena *arena, const struct target *target,
                                   const struct coverage_run *coverage_run,
                                   const struct reads *reads, const struct changed_file *file) {
    const struct kind_measuring *kind = kind_of(target)->measuring;
    const char *path = file->path;
    if (is_own_file(arena, target, path))
        return RELEVANCE_CERTAIN;
    if (!coverage_run || coverage_run->build.blocker.reason)
        return target->paths.count && !target_is_built_here(target) ? RELEVANCE_NONE
                                                                    : RELEVANCE_POSSIBLE;
    if (strings_contain(coverage_run->program.files, path))
        return source_language(path) == LANGUAGE_NONE
                   ? RELEVANCE_CERTAIN
                   : relevance_by_functions(&coverage_run->program, file);
    struct changed_input input = {path, was_used(arena, reads, file), RELEVANCE_NONE};
    if (input.was_read || !reads->complete ||
        (!path_exists(path) && patterns_match(target->sources, path)))
        input.usual = RELEVANCE_POSSIBLE;
    return kind->relevance ? kind->relevance(arena, &coverage_run->build, input) : input.usual;
}

void scope_select(struct gate *gate) {
    struct arena *arena = &gate->project->arena;
    const struct change *change = &gate->change;
    SCOPED(arena) scratch = {0};
    struct {
        struct reads reads;
        enum relevance level; /* of the present file */
        const char *compiled; /* a changed file that it compiles, and does not call */
    } *uses = arena_take(&scratch, (gate->count + 1) * sizeof *uses);
    for (size_t i = 0; change->count && i < gate->count; i++)
        uses[i].reads = reads_of(&scratch, gate->items[i].coverage_run);
    gate->whole =
        change->count ? NULL : arena_printf(arena, "nothing differs from %s", change->base);
    FOR_EACH(file, *change) {
        SCOPED(arena) paths = {0};
        enum relevance strongest = RELEVANCE_NONE;
        for (size_t i = 0; i < gate->count; i++) {
            const struct target_run *run = &gate->items[i];
            if (!run->absence)
                uses[i].level =
                    relevance_of(&paths, run->target, run->coverage_run, &uses[i].reads, file);
            strongest = uses[i].level > strongest ? uses[i].level : strongest;
        }
        if (strongest < RELEVANCE_UNREACHABLE) {
            gate->whole = arena_printf(arena, "%s maps to no target", file->path);
            break;
        }
        /* If no target seems to call the changed code, all that compile it are selected. */
        for (size_t i = 0; i < gate->count; i++) {
            struct target_run *run = &gate->items[i];
            if (uses[i].level == RELEVANCE_UNREACHABLE && strongest == RELEVANCE_CERTAIN)
                uses[i].compiled = file->path;
            else if (uses[i].level && !run->selection)
                run->selection = arena_printf(
                    arena, "it %s %s", uses[i].level == RELEVANCE_POSSIBLE ? "may use" : "uses",
                    file->path);
        }
    }
    for (size_t i = 0; i < gate->count; i++) {
        struct target_run *run = &gate->items[i];
        if (gate->whole)
            run->selection = NULL;
        else if (!run->absence && !run->selection)
            run->absence = uses[i].compiled ? arena_printf(arena,
                                                           "not selected: it compiles %s, but no "
                                                           "call leads to the changed functions",
                                                           uses[i].compiled)
                                            : "not selected: it uses none of the changed files";
    }
}

/* What was removed is marked by the lines that follow it. */
static struct changed_lines lines_of_hunk(const char *path, struct hunk hunk) {
    const uint32_t lines_after_removal = 3;
    return (struct changed_lines){path, hunk.first,
                                  hunk.first + (hunk.count ? hunk.count - 1 : lines_after_removal),
                                  FOCUS_LINE};
}

static void focus_build(struct arena *arena, const struct change *change,
                        const struct program *program, struct build *build) {
    struct {
        struct changed_lines *items;
        size_t count, capacity;
    } changes = {0};
    FOR_EACH(file, *change)
        FOR_EACH(function, program->functions) {
            struct changed_lines whole = {file->path, function->start.line, function->last_line,
                                          file->is_new ? FOCUS_LINE : FOCUS_FUNCTION};
            if (!is_in_file(program, function, file->path))
                continue;
            bool changed = file->is_new;
            FOR_EACH(hunk, *file)
                if (touches(function, *hunk)) {
                    *LIST_PUSH(arena, &changes) = lines_of_hunk(file->path, *hunk);
                    changed = true;
                }
            if (changed)
                *LIST_PUSH(arena, &changes) = whole;
        }
    for (size_t i = 0; changes.count && i < build->variant_count; i++) {
        struct variant *variant = &build->variants[i];
        struct program built;
        struct graph graph;
        if (program_open(&built, variant->binary, build->folder, false, &(struct error){0})) {
            graph_build(&graph, &built);
            variant->focus = focus_map_of(arena, &built, &graph, changes.items, changes.count);
        }
        program_close(&built);
    }
}

void scope_focus(struct gate *gate) {
    FOR_EACH_FIT(run, gate)
        if (run->coverage_run && target_run_engine(run, &native_driver))
            focus_build(&gate->project->arena, &gate->change, &run->coverage_run->program,
                        &run->build);
}
