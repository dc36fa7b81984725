#include "gate/scope.h"

#include "base/files.h"
#include "base/text.h"

enum bond {
    BOND_NONE,
    BOND_POSSIBLE,    /* what the target uses is not known well enough */
    BOND_UNREACHABLE, /* it compiles the changed functions, but no call leads to them */
    BOND_CERTAIN,
};

static bool is_own_file(struct arena *arena, const struct target *target, const char *path) {
    const struct suppressions *lists = &target->suppressions;
    const char *named[] = {target->dict,
                           target->build,
                           target->python,
                           target->model,
                           lists->address,
                           lists->leak,
                           lists->undefined,
                           lists->thread,
                           target_seed_folder(arena, target),
                           target->command.count ? target->command.items[0] : NULL,
                           target->kind == KIND_PREBUILT ? target->binary : NULL};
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
static enum bond bond_by_functions(const struct program *program, const struct changed_file *file) {
    for (const struct hunk *hunk = file->items; hunk < LIST_END(file); hunk++) {
        bool inside = false;
        for (size_t i = 0; i < program->functions.count; i++) {
            const struct function *function = &program->functions.items[i];
            if (!is_in_file(program, function, file->path) || !touches(function, *hunk))
                continue;
            if (function->reachable)
                return BOND_CERTAIN;
            inside |= hunk->first >= function->start.line &&
                      hunk->first + (hunk->count ? hunk->count - 1 : 1) <= function->last_line;
        }
        if (!inside)
            return BOND_CERTAIN;
    }
    return file->count ? BOND_UNREACHABLE : BOND_CERTAIN;
}

static enum bond bond_of(struct arena *arena, const struct entrant *entrant,
                         const struct changed_file *file) {
    const struct target *target = entrant->target;
    const struct gauge *gauge = entrant->gauge;
    const char *path = file->path, *absolute = path_absolute(arena, path);
    if (is_own_file(arena, target, path))
        return BOND_CERTAIN;
    if (!gauge || gauge->build.obstacle.reason)
        return target->paths.count && target_is_opaque(target) ? BOND_NONE : BOND_POSSIBLE;
    const struct build *build = &gauge->build;
    bool is_c = is_code(path) && !text_ends(path, ".rs") && !text_ends(path, ".go") &&
                !text_ends(path, ".py");
    if (target->kind == KIND_PYTHON)
        return text_ends(path, ".py")                     ? BOND_CERTAIN
               : is_code(path) && !text_ends(path, ".go") ? BOND_POSSIBLE
                                                          : BOND_NONE;
    if (target->kind == KIND_GO)
        return !build->files_read.count                                            ? BOND_POSSIBLE
               : !strings_contain(build->files_read, path_folder(arena, absolute)) ? BOND_NONE
               : text_ends(path, ".go")                                            ? BOND_CERTAIN
                                                                                   : BOND_POSSIBLE;
    if (strings_contain(gauge->program.files, path))
        return source_language(path) == LANGUAGE_NONE ? BOND_CERTAIN
                                                      : bond_by_functions(&gauge->program, file);
    if (build->files_read.count)
        return strings_contain(build->files_read, absolute) ? BOND_CERTAIN : BOND_NONE;
    /* A file of macros or constants leaves no trace in the program. */
    if (target->kind == KIND_CARGO)
        return is_c || (text_ends(path, ".rs") && !file_mentions(path, "fuzz_target!"))
                   ? BOND_POSSIBLE
                   : BOND_NONE;
    return is_c && source_language(path) == LANGUAGE_NONE ? BOND_POSSIBLE : BOND_NONE;
}

void scope_select(struct gate *gate) {
    struct arena *arena = &gate->project->arena, scratch = {0};
    const struct change *change = &gate->change;
    enum bond *bonds = arena_take(arena, (gate->count + 1) * sizeof *bonds);
    const char **compiled = (const char **)arena_take(arena, (gate->count + 1) * sizeof *compiled);
    gate->whole =
        change->count ? NULL : arena_printf(arena, "nothing differs from %s", change->base);
    for (const struct changed_file *file = change->items; file < LIST_END(change) && !gate->whole;
         file++) {
        enum bond strongest = BOND_NONE;
        for (size_t i = 0; i < gate->count; i++) {
            bonds[i] =
                gate->items[i].absence ? BOND_NONE : bond_of(&scratch, &gate->items[i], file);
            strongest = bonds[i] > strongest ? bonds[i] : strongest;
        }
        arena_release(&scratch);
        if (strongest < BOND_UNREACHABLE)
            gate->whole = arena_printf(arena, "%s maps to no target", file->path);
        /* Where no call seems to lead to the change, those that compile it get their chance. */
        for (size_t i = 0; i < gate->count; i++) {
            struct entrant *entrant = &gate->items[i];
            if (bonds[i] == BOND_UNREACHABLE && strongest == BOND_CERTAIN)
                compiled[i] = file->path;
            else if (bonds[i] && !entrant->selection)
                entrant->selection = arena_printf(
                    arena, "it %s %s", bonds[i] == BOND_POSSIBLE ? "may use" : "uses", file->path);
        }
    }
    for (size_t i = 0; i < gate->count; i++) {
        struct entrant *entrant = &gate->items[i];
        if (gate->whole)
            entrant->selection = NULL;
        else if (!entrant->absence && !entrant->selection)
            entrant->absence = compiled[i] ? arena_printf(arena,
                                                          "not selected: it compiles %s, but no "
                                                          "call leads to the changed functions",
                                                          compiled[i])
                                           : "not selected: it uses none of the changed files";
    }
}

static void focus_entrant(struct gate *gate, struct entrant *entrant) {
    struct arena *arena = &gate->project->arena;
    const struct program *program = &entrant->gauge->program;
    struct {
        struct line_span *items;
        size_t count, capacity;
    } spans = {0};
    for (const struct changed_file *file = gate->change.items; file < LIST_END(&gate->change);
         file++)
        for (size_t i = 0; i < program->functions.count; i++) {
            const struct function *function = &program->functions.items[i];
            bool changed = file->is_new;
            for (size_t h = 0; h < file->count; h++)
                changed |= touches(function, file->items[h]);
            if (changed && is_in_file(program, function, file->path))
                *LIST_PUSH(arena, &spans) =
                    (struct line_span){file->path, function->start.line, function->last_line};
        }
    for (size_t i = 0; spans.count && i < entrant->build.variant_count; i++) {
        struct variant *variant = &entrant->build.variants[i];
        struct program built;
        if (program_open(&built, variant->binary, entrant->build.folder, false, &(struct error){0}))
            variant->focus = graph_counters_of(arena, &built, spans.items, spans.count);
        program_close(&built);
    }
}

void scope_focus(struct gate *gate) {
    for (struct entrant *entrant = gate->items; entrant < LIST_END(gate); entrant++)
        if (entrant_is_fit(entrant) && entrant->gauge && entrant_has(entrant, &native_driver))
            focus_entrant(gate, entrant);
}
