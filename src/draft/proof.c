#include "draft/proof.h"

#include "base/files.h"
#include "base/text.h"
#include "draft/layout.h"
#include "draft/planning.h"
#include "draft/repair.h"
#include "os/events.h"
#include "runner/kind_running.h"

#include <inttypes.h>

enum { MAX_ROUNDS = 8, MAX_STRETCH = 8, ENOUGH_EXECUTIONS = 1000 };

/* One run of all the open drafts. */
struct round {
    struct workspace *workspace;
    struct library *library;
    struct drafts drafts;
    struct strings seeds;
    struct receipt *receipt;
};

static const char *trial_name(struct arena *arena, size_t index) {
    return arena_printf(arena, "fuzzgate-draft-%zu", index);
}

static struct bytes as_stored(const struct round *round, struct bytes input) {
    const struct kind_running *running = round->workspace->kind->running;
    struct buffer stored = {0};
    if (!running->encode_input)
        return input;
    running->encode_input(input, &stored);
    return arena_keep(round->workspace->arena, &stored);
}

static struct failure failure_of(const struct round *round, const struct draft *draft,
                                 const struct finding *finding) {
    struct arena *arena = round->workspace->arena;
    struct failure failure = {
        draft->trial_path, finding,
        file_contents(arena, or_empty(finding->view.input), SOURCE_MAX_BYTES)};
    struct bytes original =
        file_contents(arena, or_empty(finding->view.original), SOURCE_MAX_BYTES);
    failure.is_ordinary = finding->input_bytes <= as_stored(round, bytes_of("0")).size;
    FOR_EACH(seed, round->seeds)
        failure.is_ordinary |=
            bytes_equal(original, as_stored(round, file_contents(arena, *seed, SOURCE_MAX_BYTES)));
    return failure;
}

void draft_drop(struct draft *draft, const char *reason) {
    draft->state = DRAFT_DROPPED;
    draft->reason = reason;
    /* Without a manifest, every file of a folder is built with each harness there. */
    if (draft->entry && !draft->layout.manifest.path && draft->trial_path)
        path_remove(draft->trial_path);
}

/* For a draft without a recipe. */
static void take_next_version(struct draft *draft, const char *reason) {
    if (draft->is_model_written || ++draft->version == draft->layout.versions.count)
        draft_drop(draft, reason);
}

static void note_find(struct arena *arena, struct draft *draft, const struct finding *finding) {
    strings_add(arena, &draft->finds, finding->summary);
    strings_add(arena, &draft->finding_ids, finding->crash.id);
    strings_add(arena, &draft->finding_inputs, or_empty(finding->view.input));
}

static void judge_text(const struct round *round, struct draft *draft, const char *name) {
    struct arena *arena = round->workspace->arena;
    bool guesses = draft->is_model_written || draft->layout.versions.items[draft->version].guesses;
    draft->failure = NULL;
    FOR_EACH(each, round->receipt->findings) {
        const struct finding *finding = *each;
        if (!strings_contain(finding->targets, name))
            continue;
        struct failure failure = failure_of(round, draft, finding);
        if (!failure_is_misuse(failure, guesses, !draft->entry)) {
            note_find(arena, draft, finding);
            continue;
        }
        draft->failure = finding;
        *LIST_PUSH(arena, &draft->setbacks) = (struct setback){
            arena_printf(arena, "a version failed, so it was dropped: %s", finding->summary),
            draft->text, failure.input};
    }
    if (draft->failure)
        take_next_version(draft, draft->failure->summary);
    else
        draft->state = DRAFT_PROVEN;
}

static void note_setback(struct arena *arena, struct draft *draft, struct repair repair,
                         const struct finding *finding, struct bytes input) {
    const char *change =
        repair.kind == REPAIR_HOPELESS ? "it was dropped"
        : repair.kind == REPAIR_REMOVAL
            ? arena_printf(arena, "the next leaves out %s", repair.step->function->name)
        : repair.step
            ? arena_printf(arena, "the next gives %s no options", repair.step->function->name)
            : "the next ends the input with a NUL";
    *LIST_PUSH(arena, &draft->setbacks) = (struct setback){
        arena_printf(arena, "a version failed, so %s: %s", change, finding->summary), draft->text,
        input};
}

/* One round mends each call once, since its other findings may have the same cause. */
static void judge_recipe(const struct round *round, struct draft *draft, const char *name) {
    struct arena *arena = round->workspace->arena;
    struct {
        struct repair *items;
        size_t count, capacity;
    } repairs = {0};
    FOR_EACH(each, round->receipt->findings) {
        const struct finding *finding = *each;
        if (!strings_contain(finding->targets, name))
            continue;
        struct failure failure = failure_of(round, draft, finding);
        struct repair repair = repair_for_finding(draft->recipe, &draft->source, failure);
        bool is_repeat = false;
        if (repair.kind == REPAIR_NONE) {
            note_find(arena, draft, finding);
            continue;
        }
        FOR_EACH(earlier, repairs)
            is_repeat |= earlier->step == repair.step && earlier->kind == repair.kind;
        if (repair.kind != REPAIR_FREEING)
            note_setback(arena, draft, repair, finding, failure.input);
        if (repair.kind == REPAIR_HOPELESS)
            draft->reason = finding->summary;
        if (!is_repeat)
            *LIST_PUSH(arena, &repairs) = repair;
    }
    bool is_mended = false, removes = false;
    FOR_EACH(repair, repairs)
        removes |= repair->kind == REPAIR_REMOVAL;
    FOR_EACH(repair, repairs) {
        /* A call that is left out may have spoilt what a right free then got. */
        if (!removes || repair->kind != REPAIR_FREEING)
            repair_apply(draft->recipe, *repair);
        is_mended |= repair->kind != REPAIR_HOPELESS;
    }
    if (!is_mended)
        draft->state = repairs.count ? DRAFT_DROPPED : DRAFT_PROVEN;
}

/* The next version may not find them again, or there may be none. */
static void set_finds_aside(struct arena *arena, struct draft *draft) {
    for (size_t i = 0; i < draft->finds.count; i++)
        if (strings_add_once(arena, &draft->ids_set_aside, draft->finding_ids.items[i]))
            *LIST_PUSH(arena, &draft->setbacks) = (struct setback){
                arena_printf(arena, "a version that failed also found this: %s",
                             draft->finds.items[i]),
                draft->text,
                file_contents(arena, draft->finding_inputs.items[i], SOURCE_MAX_BYTES)};
    draft->finds.count = draft->finding_ids.count = draft->finding_inputs.count = 0;
}

static bool blames_another(struct drafts all, const struct draft *draft, const char *output) {
    FOR_EACH(other, all)
        if (strstr(output, path_name((*other)->trial_path)))
            return !strstr(output, path_name(draft->trial_path));
    return false;
}

static void plan_again(const struct round *round, struct draft *draft) {
    struct arena *arena = round->workspace->arena;
    struct recipe *recipe =
        recipe_for(arena, round->library, draft->recipe->entry->function, &(struct map){0});
    if (!recipe) {
        draft->state = DRAFT_DROPPED;
        return;
    }
    struct call_graph *graph = &round->library->graph;
    struct strings calls = recipe_calls(arena, recipe), anywhere = {0};
    const char *hazard = call_graph_hazard(graph, calls, anywhere);
    /* A draft that had a hazard before was named by the user. */
    if (hazard && !call_graph_hazard(graph, draft->calls, anywhere)) {
        draft_drop(draft, arena_printf(arena,
                                       "without the functions that the build lacks, it may call "
                                       "%s(), and was not run",
                                       hazard));
        return;
    }
    draft->recipe = recipe;
    draft->calls = calls;
}

/* Returns whether it needs a longer box. */
static bool judge(const struct round *round, size_t index) {
    struct arena *arena = round->workspace->arena;
    struct draft *draft = round->drafts.items[index];
    const char *name = trial_name(arena, index);
    const struct target_receipt *target = receipt_target(round->receipt, name);
    struct blocker why = target->verdict.why;
    if (target->corpus_dir && path_exists(target->corpus_dir))
        strings_add(arena, &draft->corpus, target->corpus_dir);
    if (target->verdict.name == VERDICT_PASS || target->verdict.name == VERDICT_FAIL) {
        (draft->recipe ? judge_recipe : judge_text)(round, draft, name);
        if (draft->state != DRAFT_PROVEN)
            set_finds_aside(arena, draft);
        return false;
    }
    draft->reason = or_empty(why.reason);
    if (target->tools.kind && target->executions >= ENOUGH_EXECUTIONS &&
        target->result.proofs.of[PROOF_SEEN_CODE].state == PROOF_LACKING)
        draft_drop(draft, draft->reason);
    if (target->tools.kind)
        return draft->state == DRAFT_UNPROVEN;
    const char *output = arena_printf(arena, "%s\n%s", draft->reason, or_empty(why.output));
    if (!draft->recipe) {
        draft->build_output = why.output ? why.output : output;
        if (!blames_another(round->drafts, draft, output))
            take_next_version(draft, draft->reason);
        return false;
    }
    library_note_missing(round->library, output);
    if (recipe_misses_a_function(draft->recipe)) {
        plan_again(round, draft);
        return false;
    }
    struct repair repair =
        repair_for_build(draft->recipe, &draft->source, draft->trial_path, output);
    repair_apply(draft->recipe, repair);
    if (repair.kind == REPAIR_HOPELESS)
        draft->state = DRAFT_DROPPED;
    return false;
}

/* A file of C gets a name that no other has had. */
static bool put_on_trial(struct workspace *workspace, const struct library *library,
                         struct draft *draft, struct error *error) {
    struct arena *arena = workspace->arena;
    if (draft->recipe)
        draft->text = (draft->source = harness_text_of(arena, library, draft->recipe)).text;
    else if (!draft->is_model_written)
        draft->text = draft->layout.versions.items[draft->version].text;
    const char *path = draft->entry
                           ? draft->layout.path
                           : arena_printf(arena, "%s/draft-%" PRIu64 "%s", workspace->folder,
                                          ++workspace->files, strrchr(workspace->stub, '.'));
    if (draft->entry && !path_is_within(workspace->folder, path_real(arena, path)))
        return error_refuse(error, "make that a folder of the project",
                            "%s would lie outside the project, behind a link", path);
    strings_add(arena, &workspace->harnesses, draft->trial_path = path);
    if (!draft->entry)
        return file_replace_lazily(path, bytes_of(draft->text), error);
    workspace->builder.count = 0; /* what it remembers of the copy no longer holds */
    return draft_write(arena, draft, error);
}

static bool run_round(struct workspace *workspace, struct library *library, struct drafts open,
                      struct strings seeds, bool *wants_time, struct error *error) {
    struct arena *arena = workspace->arena;
    struct strings lines = {0};
    struct round round = {workspace, library, open, seeds};
    for (size_t i = 0; i < open.count; i++) {
        if (!put_on_trial(workspace, library, open.items[i], error))
            return false;
        STRINGS_PRINTF(arena, &lines, "%s: %s", trial_name(arena, i),
                       draft_definition(workspace, open.items[i], true, seeds));
    }
    if (!workspace_run(workspace, lines, &round.receipt, error))
        return false;
    for (size_t i = 0; i < open.count && !events_interrupt(); i++)
        *wants_time |= judge(&round, i);
    return true;
}

bool drafts_prove(struct workspace *workspace, struct library *library, struct drafts drafts,
                  struct strings seeds, struct error *error) {
    double usual = workspace->request.box;
    bool ok = true;
    for (size_t round = 0; ok && round < MAX_ROUNDS && !events_interrupt(); round++) {
        struct drafts open = {0};
        bool wants_time = false;
        FOR_EACH(draft, drafts)
            if ((*draft)->state == DRAFT_UNPROVEN)
                *LIST_PUSH(workspace->arena, &open) = *draft;
        if (!open.count || workspace->request.box > usual * MAX_STRETCH)
            break;
        ok = run_round(workspace, library, open, seeds, &wants_time, error);
        workspace->request.box *= wants_time ? MAX_STRETCH / 2 : 1;
    }
    workspace->request.box = usual;
    FOR_EACH(draft, drafts)
        if ((*draft)->state == DRAFT_UNPROVEN)
            draft_drop(*draft,
                       (*draft)->reason ? (*draft)->reason : "it still failed after every repair");
    return ok;
}
