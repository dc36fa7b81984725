#include "coverage/summary.h"

#include "coverage/reach.h"

struct coverage_map summary_map(struct coverage_run *const *runs, size_t count) {
    struct coverage_map map = {0};
    for (size_t i = 0; i < count; i++)
        if (coverage_run_has_results(runs[i]))
            coverage_map_merge(&map, &runs[i]->map);
    return map;
}

struct coverage_summary *summary_of(struct arena *arena, struct coverage_run *const *runs,
                                    size_t count, const struct change *change) {
    struct coverage_map map = summary_map(runs, count);
    struct coverage_summary *summary = arena_take(arena, sizeof *summary);
    *summary = (struct coverage_summary){.complete = true, coverage_map_totals(&map)};
    for (size_t i = 0; i < count; i++) {
        const struct frontier *own = &runs[i]->frontier;
        summary->complete &= coverage_run_has_results(runs[i]) && runs[i]->ran == runs[i]->inputs;
        /* Another target may have taken the branch that this one did not. */
        FOR_EACH(one, *own)
            if (coverage_map_has_untaken_branch(&map, one->file, one->line))
                frontier_offer(arena, &summary->frontier,
                               (struct frontier_branch){
                                   arena_text(arena, one->file), arena_text(arena, one->function),
                                   one->line, one->hidden_lines,
                                   arena_text(arena, runs[i]->build.target->name)},
                               FRONTIER_ENTRIES);
    }
    if (change) {
        summary->changed = arena_take(arena, sizeof *summary->changed);
        *summary->changed = coverage_map_changed(arena, &map, change);
    }
    for (size_t i = 0; i < map.count; i++)
        *LIST_PUSH(arena, &summary->files) = coverage_map_file_summary(arena, map.items[i]);
    coverage_map_release(&map);
    return summary;
}

struct target_coverage *summary_of_target(struct arena *arena, const struct coverage_run *run) {
    struct blocker why = run->build.blocker;
    struct target_coverage *summary = arena_take(arena, sizeof *summary);
    summary->blocker = (struct blocker){arena_text(arena, why.reason),
                                        why.fix && *why.fix ? arena_text(arena, why.fix) : NULL,
                                        arena_text(arena, why.output)};
    if (coverage_run_has_results(run))
        *summary = (struct target_coverage){
            .measured = true, run->inputs, run->ran, coverage_map_totals(&run->map)};
    return summary;
}
