#include "draft/shortlist.h"

#include "base/files.h"
#include "base/units.h"
#include "draft/layout.h"
#include "os/events.h"

enum { MEASURE_SECONDS = 120, MAX_KEPT = 6 };

void shortlist_release(struct shortlist *shortlist) {
    library_release(&shortlist->library);
    coverage_map_release(&shortlist->of_targets);
    coverage_map_release(&shortlist->covered);
    FOR_EACH(one, shortlist->measured)
        coverage_map_release(&(*one)->map);
}

struct map functions_reached(const struct coverage_map *map) {
    struct map names = {0};
    FOR_EACH(file, *map)
        FOR_EACH(function, (*file)->of[ITEM_FUNCTION]) {
            const char *name = function->name + strlen(function->name);
            while (name > function->name && !strchr(":.", name[-1]))
                name--;
            if (function->reached)
                map_add(&names, name);
        }
    return names;
}

bool shortlist_add_target(struct shortlist *shortlist, const struct target *target,
                          struct error *error) {
    struct workspace *workspace = shortlist->workspace;
    struct coverage_run own = {.build.target = target}, *run = &own;
    struct strings inputs = {0};
    bool ok = coverage_runs_open(&workspace->builder, &run, 1, error) &&
              coverage_run_list_inputs(run, workspace->project, &inputs, &inputs, error);
    if (ok && !run->build.blocker.reason)
        coverage_run_run(run, inputs, now() + MEASURE_SECONDS);
    coverage_map_merge(&shortlist->of_targets, &run->map);
    coverage_map_merge(&shortlist->covered, &run->map);
    coverage_run_close(run);
    return ok;
}

static uint64_t own_lines(const struct coverage_map *map, const struct workspace *workspace) {
    uint64_t lines = 0;
    FOR_EACH(file, *map)
        FOR_EACH(line, (*file)->of[ITEM_LINE])
            lines += line->reached && !strings_contain(workspace->harnesses, (*file)->path);
    return lines;
}

static bool measure(struct shortlist *shortlist, struct draft *draft, struct error *error) {
    struct workspace *workspace = shortlist->workspace;
    struct arena *arena = workspace->arena;
    struct coverage_run own = {0}, *run = &own;
    struct strings lines = {0}, inputs = {0};
    struct config config;
    STRINGS_PRINTF(arena, &lines, "fuzzgate-draft: %s",
                   draft_definition(workspace, draft, true, (struct strings){0}));
    if (!workspace_targets(workspace, lines, &config, error))
        return false;
    run->build.target = config.targets.items[0];
    bool ok = coverage_runs_open(&workspace->builder, &run, 1, error);
    FOR_EACH(folder, draft->corpus)
        ok = ok && folder_files(arena, *folder, &inputs, error);
    if (ok && !run->build.blocker.reason) {
        draft->seeds = samples_choose(arena, shortlist->samples, run, now() + MEASURE_SECONDS);
        strings_extend(arena, &inputs, draft->seeds);
        coverage_run_run(run, inputs, now() + MEASURE_SECONDS);
    }
    if (run->build.blocker.reason && !draft->finds.count && !shortlist->keeps_all) {
        draft_drop(draft, arena_text(arena, run->build.blocker.reason));
    } else {
        struct measured_draft *measured = arena_take(arena, sizeof *measured);
        measured->draft = draft;
        coverage_map_merge(&measured->map, &run->map);
        *LIST_PUSH(arena, &shortlist->measured) = measured;
    }
    coverage_run_close(run);
    return ok;
}

/* Sets the lines that each would add. What a model wrote may never be taken up, so it comes last.
 */
static struct measured_draft *best_of_rest(struct shortlist *shortlist, const bool *is_judged,
                                           size_t *index) {
    struct measured_draft *best = NULL;
    for (size_t i = 0; i < shortlist->measured.count; i++) {
        struct measured_draft *one = shortlist->measured.items[i];
        if (is_judged[i] || one->draft->state != DRAFT_PROVEN ||
            (best && one->draft->is_model_written))
            continue;
        SCOPED(coverage_map) both = {0};
        coverage_map_merge(&both, &shortlist->covered);
        coverage_map_merge(&both, &one->map);
        one->draft->lines = own_lines(&both, shortlist->workspace) - shortlist->lines;
        if (!best || one->draft->lines > best->draft->lines)
            best = one, *index = i;
    }
    return best;
}

static void choose(struct shortlist *shortlist) {
    struct arena *arena = shortlist->workspace->arena;
    bool *is_judged = arena_take(arena, shortlist->measured.count + 1);
    struct strings finds = {0};
    size_t index = 0, kept = 0;
    coverage_map_release(&shortlist->covered);
    shortlist->covered = (struct coverage_map){0};
    coverage_map_merge(&shortlist->covered, &shortlist->of_targets);
    shortlist->lines = own_lines(&shortlist->covered, shortlist->workspace);
    for (struct measured_draft *best; (best = best_of_rest(shortlist, is_judged, &index));) {
        struct draft *draft = best->draft;
        bool is_wanted =
            shortlist->keeps_all || ((kept < MAX_KEPT || draft->is_model_written) &&
                                     (double)draft->lines > (double)shortlist->lines * LEAST_GAIN);
        is_judged[index] = true;
        FOR_EACH(id, draft->finding_ids)
            is_wanted |= strings_add_once(arena, &finds, *id);
        if (is_wanted) {
            coverage_map_merge(&shortlist->covered, &best->map);
            shortlist->lines += draft->lines;
            kept++;
        } else {
            draft->adds_little = true;
            draft->finds.count = 0;
            draft_drop(draft, "it reaches little that the others do not");
        }
    }
}

bool shortlist_try(struct shortlist *shortlist, struct drafts drafts, struct error *error) {
    struct workspace *workspace = shortlist->workspace;
    bool ok = drafts_prove(workspace, &shortlist->library, drafts,
                           samples_few(workspace->arena, shortlist->samples), error);
    FOR_EACH(draft, drafts)
        ok = ok && ((*draft)->state != DRAFT_PROVEN || events_interrupt() ||
                    measure(shortlist, *draft, error));
    choose(shortlist);
    return ok;
}
