#include "coverage/gauge.h"

#include "base/files.h"
#include "base/units.h"
#include "corpus/folder.h"
#include "corpus/go_input.h"
#include "coverage/reach.h"
#include "coverage/sheet.h"

enum { CHUNK_FILES = 4096, CHUNK_BYTES = 1 << 23 };

static const double hang_limit = 2;

static void fail(struct gauge *gauge, const char *reason, const char *fix) {
    gauge->build.obstacle = (struct obstacle){arena_printf(&gauge->arena, "%s", reason),
                                              arena_printf(&gauge->arena, "%s", fix ? fix : "")};
}

bool gauges_open(struct builder *builder, struct gauge *const *gauges, size_t count,
                 struct error *error) {
    struct build **builds =
        (struct build **)arena_take(&builder->project->arena, (count + 1) * sizeof *builds);
    struct error unread;
    builder->for_coverage = true;
    for (size_t i = 0; i < count; i++)
        build_prepare(builder, gauges[i]->build.target, builds[i] = &gauges[i]->build);
    bool ok = build_all(builder, builds, count, error);
    builder->for_coverage = false;
    for (size_t i = 0; ok && i < count; i++) {
        struct gauge *gauge = gauges[i];
        gauge->support_folder = builder->toolchain.support_folder;
        if (gauge->build.obstacle.reason || gauge->build.variants->engine != ENGINE_NATIVE)
            continue;
        if (program_open(&gauge->program, gauge->build.variants->binary, gauge->build.folder, true,
                         &unread))
            graph_build(&gauge->graph, &gauge->program);
        else
            fail(gauge, unread.message, "compile it with $CC, and do not strip it");
    }
    return ok;
}

void gauge_close(struct gauge *gauge) {
    probe_close(&gauge->probe);
    program_close(&gauge->program);
    json_decref(gauge->sheet);
    json_decref(gauge->frontier);
    arena_release(&gauge->arena);
    *gauge = (struct gauge){0};
}

bool gauge_list_inputs(struct gauge *gauge, struct project *project, struct strings *seeds,
                       struct strings *grown, struct error *error) {
    const struct target *target = gauge->build.target;
    return project_seed_files(&gauge->arena, target, seeds, error) &&
           corpus_inherited(&gauge->arena, project_corpus_folder(project, target),
                            gauge->build.corpus, grown, error);
}

/* Returns how many it got through. An input that faults still counts for what it reached. */
static size_t run_inputs(struct gauge *gauge, struct sequence inputs, const char *profile,
                         double deadline) {
    size_t done = 0;
    for (size_t count = inputs.count; done < inputs.count;) {
        struct sequence rest = {inputs.items + done, count, 0, 0};
        struct observation seen =
            probe_run(&gauge->probe,
                      (struct trial){0, &rest, earlier(hang_limit, gauge->build.target->timeout),
                                     .mark_counters = true},
                      deadline);
        if (seen.sight == SIGHT_BROKEN)
            fail(gauge, gauge->probe.obstacle.reason, gauge->probe.obstacle.fix);
        if (seen.sight == SIGHT_BROKEN || seen.sight == SIGHT_LATE)
            return done;
        if (profile)
            go_profile_read(gauge, profile);
        /* Go writes no profile after a panic, so the inputs before it run again. */
        if (profile && seen.passed && seen.passed < count) {
            count = seen.passed;
            continue;
        }
        done += seen.passed < count ? seen.passed + 1 : count;
        count = inputs.count - done;
    }
    return done;
}

static void run_files(struct gauge *gauge, struct strings paths, const char *profile,
                      double deadline) {
    for (size_t next = 0; next < paths.count && !gauge->build.obstacle.reason;) {
        struct arena arena = {0};
        struct sequence inputs = {0};
        size_t first = next;
        for (size_t bytes = 0;
             next < paths.count && inputs.count < CHUNK_FILES && bytes < CHUNK_BYTES;) {
            struct bytes file = file_contents(&arena, paths.items[next], INPUT_MAX_BYTES);
            if (is_go_added_seeds(file) && inputs.count)
                break;
            struct sequence more = sequence_decode(&arena, file);
            for (size_t i = 0; i < more.count; i++)
                *LIST_PUSH(&arena, &inputs) = more.items[i];
            bytes += is_go_added_seeds(file) ? CHUNK_BYTES : file.size;
            next++;
        }
        bool whole = run_inputs(gauge, inputs, profile, deadline) == inputs.count;
        arena_release(&arena);
        if (!whole)
            return;
        gauge->ran += next - first;
    }
}

static void measure_go(struct gauge *gauge, struct strings paths, double deadline) {
    struct variant *variant = gauge->build.variants;
    struct strings arguments = variant->arguments;
    const char *folder;
    struct error error;
    if (!folder_make_temporary(&gauge->arena, &folder, &error)) {
        fail(gauge, error.message, error.hint);
        return;
    }
    const char *profile = path_join(&gauge->arena, folder, "profile");
    variant->arguments = (struct strings){0};
    strings_extend(&gauge->arena, &variant->arguments, arguments);
    strings_add(&gauge->arena, &variant->arguments,
                arena_printf(&gauge->arena, "-test.coverprofile=%s", profile));
    run_files(gauge, paths, profile, deadline);
    variant->arguments = arguments;
    path_remove(folder);
}

static size_t counter_count(const struct gauge *gauge) {
    return gauge->program.counter_count < POOL_SLOTS ? gauge->program.counter_count : POOL_SLOTS;
}

uint64_t gauge_feed(struct gauge *gauge, struct strings paths, double deadline) {
    enum engine engine = gauge->build.variants->engine;
    uint64_t reached = 0;
    if (gauge->build.obstacle.reason)
        return 0;
    gauge->sheet = gauge->sheet ? gauge->sheet : json_object();
    gauge->inputs += paths.count;
    probe_open(&gauge->probe, &gauge->build, gauge->pastime);
    if (engine == ENGINE_NATIVE) {
        run_files(gauge, paths, NULL, deadline);
        const uint8_t *marks = probe_marks(&gauge->probe);
        gauge->marks =
            gauge->marks ? gauge->marks : arena_take(&gauge->arena, counter_count(gauge) + 1);
        for (size_t i = 0; i < counter_count(gauge); i++)
            reached += (gauge->marks[i] |= marks ? marks[i] : 0) != 0;
    } else {
        json_t *totals = json_object();
        (engine == ENGINE_GO ? measure_go : python_measure)(gauge, paths, deadline);
        sheet_put_totals(totals, gauge->sheet);
        reached = json_count(json_object_get(totals, "lines"), "covered") +
                  json_count(json_object_get(totals, "branches"), "covered");
        json_decref(totals);
    }
    probe_close(&gauge->probe);
    return reached;
}

void gauge_read(struct gauge *gauge, size_t frontier_entries) {
    if (!gauge->marks)
        return;
    json_decref(gauge->frontier);
    reach_read(&gauge->program, &gauge->graph, gauge->marks, gauge->sheet,
               gauge->frontier = json_array(), frontier_entries);
}

void gauge_run(struct gauge *gauge, struct strings paths, double deadline) {
    gauge_feed(gauge, paths, deadline);
    gauge_read(gauge, FRONTIER_ENTRIES);
}

static bool has_place(const struct gauge *gauge, const struct node_of_code *node, const char *file,
                      uint64_t line) {
    for (uint32_t i = node->first_place; i < node[1].first_place; i++)
        if (gauge->graph.places.items[i].line == line &&
            strcmp(gauge->program.files.items[gauge->graph.places.items[i].file], file) == 0)
            return true;
    return false;
}

/* The last counter that was raised, up to the end of the line's code and within its function. */
static uint32_t counter_before(const struct gauge *gauge, const char *file, uint64_t line) {
    const struct node_of_code *nodes = gauge->graph.items;
    for (size_t last = gauge->graph.count; gauge->marks && last-- > 0;)
        for (size_t n = has_place(gauge, &nodes[last], file, line) ? last + 1 : 0;
             n-- > 0 && nodes[n].function == nodes[last].function;)
            if (nodes[n].counter != NO_NODE && gauge->marks[nodes[n].counter])
                return nodes[n].counter;
    return NO_NODE;
}

static bool raises(struct gauge *gauge, struct strings paths, uint32_t counter, double deadline) {
    uint64_t ran = gauge->ran;
    probe_open(&gauge->probe, &gauge->build, gauge->pastime);
    run_files(gauge, paths, NULL, deadline);
    bool raised = probe_marks(&gauge->probe) && probe_marks(&gauge->probe)[counter];
    probe_close(&gauge->probe);
    gauge->ran = ran;
    return raised;
}

const char *gauge_nearest(struct gauge *gauge, struct strings paths, const char *file,
                          uint64_t line, double deadline) {
    uint32_t counter = counter_before(gauge, file, line);
    while (counter != NO_NODE && paths.count > 1 && now() < deadline) {
        struct strings first = {paths.items, paths.count / 2, 0};
        paths = raises(gauge, first, counter, deadline)
                    ? first
                    : (struct strings){paths.items + first.count, paths.count - first.count, 0};
    }
    return counter != NO_NODE && paths.count == 1 && raises(gauge, paths, counter, deadline)
               ? paths.items[0]
               : NULL;
}
