#include "gate/code.h"

#include "corpus/folder.h"
#include "coverage/seen.h"
#include "runner/input_record.h"

static bool has_record(const struct target_run *run) {
    return !run->falls_back && input_record_is_needed(run->target);
}

bool code_examine(struct builder *builder, struct target_run *run, double deadline,
                  struct error *error) {
    if (has_record(run) && !input_record_open(builder, &run->build, run->seeds, error))
        return false;
    run->wrong_code = run->build.assertions_off;
    run->code = seen_code_examine(&builder->project->arena, &run->build, deadline);
    return true;
}

static void judge_by_counters(struct finding_store *store, struct target_run *run, bool fuzzed,
                              double deadline) {
    struct arena *arena = &store->project->arena;
    struct strings inputs = {0};
    struct error error;
    bool has_all_marks = false;
    /* A replay without seeds is no pass in any case. */
    if ((run->code->examined && !run->code->parts.count) || (!fuzzed && !run->seeds.count))
        return;
    FOR_EACH(engine, run->engines)
        if (engine->fuzzer && engine->driver->reached) {
            engine->driver->reached(engine->fuzzer, run->code->marks, run->code->counter_count,
                                    &run->code->libraries);
            has_all_marks = true;
        }
    if (has_all_marks && seen_code_is_shown(run->code))
        return;
    strings_extend(arena, &inputs, run->seeds);
    if (fuzzed && !corpus_inherited(arena, run->corpus_folder, run->build.corpus, &inputs, &error))
        finding_store_note(store, false, &error);
    run->unseen_code = seen_code_judge(arena, run->code, inputs, deadline);
}

void code_judge(struct finding_store *store, struct target_run *run, bool fuzzed, double deadline) {
    if (!run->stats.executions)
        return;
    judge_by_counters(store, run, fuzzed, deadline);
    struct blocker untested = has_record(run)
                                  ? input_record_judge(&store->project->arena, run->target, fuzzed)
                                  : (struct blocker){0};
    if (untested.reason)
        run->unseen_code = untested;
}
