#include "coverage/seen.h"

#include "coverage/batch.h"
#include "coverage/kind_measuring.h"
#include "coverage/partition.h"

enum { FIRST_BATCH_INPUTS = 8, MAX_NAMED = 3 };

static bool has_counters(const struct build *build) {
    return build->variants->engine == ENGINE_NATIVE;
}

struct code_facts *seen_code_examine(struct arena *arena, const struct build *build,
                                     double deadline) {
    struct code_facts *facts = arena_take(arena, sizeof *facts);
    *facts = (struct code_facts){build, .libraries.arena = arena, .examined = true};
    const struct kind_measuring *kind = kind_of(build->target)->measuring;
    if (kind->find_parts) {
        facts->examined = kind->find_parts(arena, facts, (struct strings){0}, deadline);
        return facts;
    }
    /* A program with arguments is a runner or an interpreter, and not the target's own code. */
    if (build->variants->binary && !build->variants->arguments.count)
        facts->parts = partition_program(arena, build, &facts->harness, &facts->counter_count);
    facts->marks = arena_take(arena, facts->counter_count + 1);
    /* Another engine does not say which counters it saw, so any call may have been made. */
    if (!has_counters(build))
        memset(facts->marks, 1, facts->counter_count);
    return facts;
}

static struct bytes marks_of(const struct code_facts *facts) {
    return (struct bytes){(const char *)facts->marks,
                          facts->counter_count + facts->library_counters};
}

/* Adds the parts of the libraries that were first seen since the last call, and all their marks. */
static void take_libraries(struct code_facts *facts) {
    struct arena *arena = facts->libraries.arena;
    /* Without the program's own parts, such as for a runner, its libraries say nothing either. */
    for (size_t i = 0; facts->harness.path && i < facts->libraries.count; i++) {
        const struct loaded_library *library = &facts->libraries.items[i];
        struct bytes before = marks_of(facts);
        if (i == facts->library_starts.count) {
            *LIST_PUSH(arena, &facts->library_starts) = (uint32_t)before.size;
            partition_library(arena, facts->build, &facts->harness, library, (uint32_t)before.size,
                              &facts->parts);
            facts->library_counters += library->counter_count;
            facts->marks =
                memcpy(arena_take(arena, marks_of(facts).size + 1), before.data, before.size);
        }
        memcpy(facts->marks + facts->library_starts.items[i], library->marks,
               library->counter_count);
    }
}

/* Every input raises the counter at the harness's entry, so marks without any are no evidence. */
static bool has_marks(const struct code_facts *facts) {
    for (size_t i = 0; i < marks_of(facts).size; i++)
        if (facts->marks[i])
            return true;
    return false;
}

void seen_code_take_marks(struct code_facts *facts, const struct probe *probe) {
    const struct worker_memory *memory = probe->workers->memory;
    if (!memory)
        return;
    for (size_t i = 0; i < facts->counter_count; i++)
        facts->marks[i] |= memory->areas[0].reached[i];
    libraries_add(&facts->libraries, &memory->areas[0].modules, memory->areas[0].reached);
    take_libraries(facts);
}

bool seen_code_is_shown(struct code_facts *facts) {
    take_libraries(facts);
    return facts->examined &&
           parts_judge(facts->parts, marks_of(facts), has_marks(facts)) == CODE_SEEN;
}

/* "parse (libparse.a), check (libparse.a) and more" */
static const char *name_parts(struct arena *arena, const struct code_facts *facts,
                              enum part_kind kind, bool only_run) {
    struct strings names = {0};
    FOR_EACH(part, facts->parts) {
        if (part->kind != kind || (only_run && !part_ran(part, marks_of(facts))))
            continue;
        const char *name =
            !part->place
                ? part->name
                : arena_printf(arena, kind == PART_UNSANITIZED ? "%s (no %s sanitizer)" : "%s (%s)",
                               part->name, part->place);
        if (strings_contain(names, name))
            continue;
        if (names.count == MAX_NAMED)
            return arena_printf(arena, "%s and more", strings_join(arena, names, ", "));
        strings_add(arena, &names, name);
    }
    return strings_join(arena, names, ", ");
}

static struct blocker explain(struct arena *arena, const struct code_facts *facts,
                              enum code_proof proof) {
    const char *fix = kind_of(facts->build->target)->measuring->how_to_instrument;
    if (!fix)
        fix = "compile that code with -fsanitize=fuzzer-no-link and the harness's sanitizers";
    switch (proof) {
    case CODE_SEEN:
        return (struct blocker){0};
    case CODE_UNINSTRUMENTED:
        return (struct blocker){
            arena_printf(arena,
                         "inputs ran code of the project that was built without coverage: %s",
                         name_parts(arena, facts, PART_UNINSTRUMENTED, true)),
            fix};
    case CODE_UNSANITIZED:
        return (struct blocker){arena_printf(arena, "inputs ran code that lacks a sanitizer: %s",
                                             name_parts(arena, facts, PART_UNSANITIZED, true)),
                                fix};
    case CODE_ONLY_FOREIGN:
        return (struct blocker){
            arena_printf(
                arena,
                "beside the harness, inputs ran only code that was built without coverage: %s",
                name_parts(arena, facts, PART_FOREIGN, true)),
            fix};
    case CODE_ONLY_HARNESS:
        return (struct blocker){arena_printf(arena,
                                             "inputs ran only the harness, and nothing in %s",
                                             name_parts(arena, facts, PART_PROJECT, false)),
                                "check that the harness's setup succeeds and that it calls that "
                                "code, or add a seed that gets there"};
    case CODE_UNDECIDED:
        break;
    }
    return (struct blocker){
        "time ran out before inputs were seen to run the project's code with coverage",
        "give it more time, or run `fuzzgate corpus minimize`"};
}

/* An input that faults still counts for what it reached. False if some input did not run. */
static bool run_inputs(struct probe *probe, struct code_facts *facts, struct sequence inputs,
                       double deadline) {
    for (size_t done = 0; done < inputs.count;) {
        struct sequence rest = {inputs.items + done, inputs.count - done};
        struct observation seen =
            probe_run(probe, (struct trial){.sequence = &rest, .track_coverage = true}, deadline);
        seen_code_take_marks(facts, probe);
        if (seen.result == TRIAL_BROKEN || seen.result == TRIAL_LATE)
            return false;
        done += seen.passed + 1;
    }
    return true;
}

static bool is_undecided(const struct code_facts *facts) {
    return !facts->examined || parts_judge(facts->parts, marks_of(facts), false) == CODE_UNDECIDED;
}

/* False if some input that matters did not run. */
static bool probe_files(struct code_facts *facts, struct strings inputs, double deadline) {
    struct probe probe;
    bool all = true;
    probe_open(&probe, facts->build, (struct idle_callback){0});
    for (size_t next = 0, most = FIRST_BATCH_INPUTS;
         all && next < inputs.count && is_undecided(facts); most = BATCH_INPUTS) {
        SCOPED(arena) chunk = {0};
        all = run_inputs(&probe, facts,
                         batch_read(&chunk, facts->build->target, inputs, &next, most), deadline);
    }
    probe_close(&probe);
    return all;
}

struct blocker seen_code_judge(struct arena *arena, struct code_facts *facts, struct strings inputs,
                               double deadline) {
    const struct kind_measuring *kind = kind_of(facts->build->target)->measuring;
    bool all = true;
    take_libraries(facts);
    if (has_counters(facts->build))
        all = probe_files(facts, inputs, deadline) && (has_marks(facts) || !facts->parts.count);
    else if (kind->find_parts && is_undecided(facts))
        all = kind->find_parts(arena, facts, inputs, deadline);
    enum code_proof proof = parts_judge(facts->parts, marks_of(facts), all);
    return explain(arena, facts, !all && !facts->parts.count ? CODE_UNDECIDED : proof);
}

struct blocker seen_code_lack(struct arena *arena, const struct build *build, struct strings inputs,
                              double deadline) {
    return seen_code_judge(arena, seen_code_examine(arena, build, deadline), inputs, deadline);
}
