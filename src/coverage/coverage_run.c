#include "coverage/coverage_run.h"

#include "base/units.h"
#include "corpus/folder.h"
#include "coverage/batch.h"
#include "coverage/kind_measuring.h"
#include "coverage/reach.h"

static const double hang_limit = 2;

void coverage_run_fail(struct coverage_run *run, const char *reason, const char *fix) {
    run->build.blocker = (struct blocker){arena_printf(&run->arena, "%s", reason),
                                          arena_printf(&run->arena, "%s", fix ? fix : "")};
}

bool coverage_runs_open(struct builder *builder, struct coverage_run *const *runs, size_t count,
                        struct error *error) {
    struct build **builds =
        (struct build **)arena_take(&builder->project->arena, (count + 1) * sizeof *builds);
    struct error unread;
    builder->for_coverage = true;
    for (size_t i = 0; i < count; i++)
        build_prepare(builder, runs[i]->build.target, builds[i] = &runs[i]->build);
    bool ok = build_all(builder, builds, count, error);
    builder->for_coverage = false;
    for (size_t i = 0; ok && i < count; i++) {
        struct coverage_run *run = runs[i];
        run->support_folder = builder->toolchain.support_folder;
        if (run->build.blocker.reason || run->build.variants->engine != ENGINE_NATIVE)
            continue;
        if (program_open(&run->program, run->build.variants->binary, run->build.folder, true,
                         &unread))
            graph_build(&run->graph, &run->program);
        else
            coverage_run_fail(run, unread.message, "compile it with $CC, and do not strip it");
    }
    return ok;
}

void coverage_run_close(struct coverage_run *run) {
    probe_close(&run->probe);
    program_close(&run->program);
    for (size_t i = 0; i < run->library_code.count; i++)
        program_close(&run->library_code.items[i].program);
    coverage_map_release(&run->map);
    arena_release(&run->arena);
    *run = (struct coverage_run){0};
}

bool coverage_run_list_inputs(struct coverage_run *run, struct project *project,
                              struct strings *seeds, struct strings *grown, struct error *error) {
    const struct target *target = run->build.target;
    return project_seed_files(&run->arena, target, seeds, error) &&
           corpus_inherited(&run->arena, project_corpus_folder(project, target), run->build.corpus,
                            grown, error);
}

/* Returns how many inputs ran. An input that faults still counts for what it reached. */
static size_t run_inputs(struct coverage_run *run, struct sequence inputs,
                         const struct profile *profile, double deadline) {
    size_t done = 0;
    for (size_t count = inputs.count; done < inputs.count;) {
        struct sequence rest = {inputs.items + done, count, 0, 0};
        struct observation seen =
            probe_run(&run->probe,
                      (struct trial){0, &rest, fmin(hang_limit, run->build.target->timeout),
                                     .mark_counters = true},
                      deadline);
        if (seen.result == TRIAL_BROKEN)
            coverage_run_fail(run, run->probe.blocker.reason, run->probe.blocker.fix);
        if (seen.result == TRIAL_BROKEN || seen.result == TRIAL_LATE)
            return done;
        if (profile)
            profile->read(run, profile->path);
        /* A crash leaves no profile, so the inputs before it run again. */
        if (profile && seen.passed && seen.passed < count) {
            count = seen.passed;
            continue;
        }
        done += seen.passed < count ? seen.passed + 1 : count;
        count = inputs.count - done;
    }
    return done;
}

void coverage_run_run_files(struct coverage_run *run, struct strings paths,
                            const struct profile *profile, double deadline) {
    for (size_t next = 0; next < paths.count && !run->build.blocker.reason;) {
        SCOPED(arena) arena = {0};
        size_t first = next;
        struct sequence inputs = batch_read(&arena, run->build.target, paths, &next, BATCH_INPUTS);
        bool whole = run_inputs(run, inputs, profile, deadline) == inputs.count;
        if (!whole)
            return;
        run->ran += next - first;
    }
}

/* Returns how many of the libraries' counters have been raised. */
static uint64_t take_libraries(struct coverage_run *run) {
    const struct worker_memory *memory = run->probe.workers->memory;
    uint64_t reached = 0;
    run->libraries.arena = &run->arena;
    if (memory)
        libraries_add(&run->libraries, &memory->areas[0].modules, memory->areas[0].results);
    for (size_t i = 0; i < run->libraries.count; i++) {
        const struct loaded_library *library = &run->libraries.items[i];
        for (size_t k = 0; k < library->counter_count; k++)
            reached += library->marks[k] != 0;
        if (i < run->library_code.count)
            continue;
        struct library_code *code = LIST_PUSH(&run->arena, &run->library_code);
        *code = (struct library_code){0};
        if (library->counter_count &&
            program_open(&code->program, library->path, run->build.folder, false,
                         &(struct error){0}) &&
            code->program.counter_count == library->counter_count)
            graph_build(&code->graph, &code->program);
    }
    return reached;
}

uint64_t coverage_run_feed(struct coverage_run *run, struct strings paths, double deadline) {
    const struct kind_measuring *kind = kind_of(run->build.target)->measuring;
    uint64_t reached = 0;
    if (run->build.blocker.reason)
        return 0;
    run->started = true;
    run->inputs += paths.count;
    probe_open(&run->probe, &run->build, run->idle);
    if (!kind->measure) {
        coverage_run_run_files(run, paths, NULL, deadline);
        const uint8_t *marks = probe_marks(&run->probe);
        run->marks =
            run->marks ? run->marks : arena_take(&run->arena, run->program.counter_count + 1);
        for (size_t i = 0; i < run->program.counter_count; i++)
            reached += (run->marks[i] |= marks ? marks[i] : 0) != 0;
        reached += take_libraries(run);
    } else {
        kind->measure(run, paths, deadline);
        struct coverage_totals totals = coverage_map_totals(&run->map);
        reached = totals.lines.covered + totals.branches.covered;
    }
    probe_close(&run->probe);
    return reached;
}

void coverage_run_read(struct coverage_run *run, size_t frontier_entries) {
    if (!run->marks)
        return;
    coverage_map_release(&run->map); /* the marks hold all that was ever reached */
    run->frontier = reach_read(&run->arena, &run->program, &run->graph, run->marks, &run->map,
                               frontier_entries);
    for (size_t i = 0; i < run->library_code.count; i++) {
        const struct library_code *code = &run->library_code.items[i];
        if (!code->graph.count)
            continue;
        struct frontier more =
            reach_read(&run->arena, &code->program, &code->graph, run->libraries.items[i].marks,
                       &run->map, frontier_entries);
        for (size_t k = 0; k < more.count; k++)
            frontier_offer(&run->arena, &run->frontier, more.items[k], frontier_entries);
    }
}

void coverage_run_run(struct coverage_run *run, struct strings paths, double deadline) {
    coverage_run_feed(run, paths, deadline);
    coverage_run_read(run, FRONTIER_ENTRIES);
}

struct coverage_map coverage_run_alone(const struct coverage_run *run, const char *path,
                                       double deadline) {
    struct coverage_run alone = {.build = run->build,
                                 .support_folder = run->support_folder,
                                 .program = run->program,
                                 .graph = run->graph,
                                 .idle = run->idle};
    coverage_run_feed(&alone, (struct strings){&path, 1, 0}, deadline);
    coverage_run_read(&alone, 0);
    struct coverage_map map = alone.map;
    alone.program = (struct program){0}; /* it is borrowed */
    alone.map = (struct coverage_map){0};
    coverage_run_close(&alone);
    return map;
}

static bool has_place(const struct coverage_run *run, const struct node_of_code *node,
                      const char *file, uint64_t line) {
    for (uint32_t i = node->first_place; i < node[1].first_place; i++)
        if (run->graph.places.items[i].line == line &&
            strcmp(run->program.files.items[run->graph.places.items[i].file], file) == 0)
            return true;
    return false;
}

/* The last counter that was raised, up to the end of the line's code and within its function. */
static uint32_t counter_before(const struct coverage_run *run, const char *file, uint64_t line) {
    const struct node_of_code *nodes = run->graph.items;
    for (size_t last = run->graph.count; run->marks && last-- > 0;)
        for (size_t n = has_place(run, &nodes[last], file, line) ? last + 1 : 0;
             n-- > 0 && nodes[n].function == nodes[last].function;)
            if (nodes[n].counter != NO_NODE && run->marks[nodes[n].counter])
                return nodes[n].counter;
    return NO_NODE;
}

static bool raises(struct coverage_run *run, struct strings paths, uint32_t counter,
                   double deadline) {
    uint64_t ran = run->ran;
    probe_open(&run->probe, &run->build, run->idle);
    coverage_run_run_files(run, paths, NULL, deadline);
    bool raised = probe_marks(&run->probe) && probe_marks(&run->probe)[counter];
    probe_close(&run->probe);
    run->ran = ran;
    return raised;
}

const char *coverage_run_nearest(struct coverage_run *run, struct strings paths, const char *file,
                                 uint64_t line, double deadline) {
    uint32_t counter = counter_before(run, file, line);
    while (counter != NO_NODE && paths.count > 1 && now() < deadline) {
        struct strings first = {paths.items, paths.count / 2, 0};
        paths = raises(run, first, counter, deadline)
                    ? first
                    : (struct strings){paths.items + first.count, paths.count - first.count, 0};
    }
    return counter != NO_NODE && paths.count == 1 && raises(run, paths, counter, deadline)
               ? paths.items[0]
               : NULL;
}
