/* Measures Python targets through coverage.py, and asks Atheris what it has instrumented. */
#include "coverage/kind_measuring.h"

#include "base/files.h"
#include "base/text.h"
#include "coverage/coverage_run.h"
#include "coverage/lcov.h"
#include "coverage/origins.h"
#include "coverage/seen.h"
#include "kinds/python/build.h"
#include "runner/environment.h"

enum { REPORT_MAX_BYTES = 1 << 28 };

/* A run of one of our scripts. It takes the harness, a list of inputs and the report's path. */
struct script_run {
    const char *script, *harness;
    bool takes_sources; /* the sandbox's folder of sources, as a last argument */

    const char *error; /* NULL if it was started */
    bool timed_out, has_report;
    struct bytes report;
    const char *output;
};

static void run_script(struct arena *arena, const struct build *build, struct script_run *run,
                       struct strings inputs, double deadline) {
    const struct python_plan *plan = build->own;
    struct sandbox sandbox = {0};
    struct launch launch = {0};
    SCOPED(task) task = {.keep_end = true};
    SCOPED(buffer) list = {0};
    struct error error;
    for (size_t i = 0; i < inputs.count; i++) {
        const char *path = path_absolute(arena, inputs.items[i]);
        buffer_add(&list, (struct bytes){path, strlen(path) + 1});
    }
    bool ok = sandbox_for_build(&sandbox, build, &error);
    if (ok) {
        const char *listing = path_join(arena, sandbox.files, "inputs"),
                   *report = path_join(arena, sandbox.files, "report");
        strings_add(arena, &launch.argv, build->compiler->path);
        strings_extend(arena, &launch.argv, plan->launcher);
        STRINGS_ADD(arena, &launch.argv, path_join(arena, plan->support_folder, run->script),
                    run->harness, listing, report, run->takes_sources ? sandbox.sources : NULL);
        environment_whole(arena, build->target, PURPOSE_PROBE, &launch.environment);
        ok = file_replace_lazily(listing, buffer_view(&list), &error) &&
             sandbox_run(&sandbox, &task, launch, deadline, &error);
        run->has_report = ok && path_exists(report);
        run->report = ok ? file_contents(arena, report, REPORT_MAX_BYTES) : (struct bytes){0};
    }
    run->error = ok ? NULL : arena_text(arena, error.message);
    run->timed_out = task.timed_out;
    run->output = arena_copy(arena, bytes_tail(buffer_view(&task.output), SHOWN_LOG_BYTES / 4));
    sandbox_close(&sandbox);
}

static void measure(struct coverage_run *run, struct strings paths, double deadline) {
    struct script_run script = {"python_coverage.py", run->build.target->place,
                                .takes_sources = true};
    run_script(&run->arena, &run->build, &script, paths, deadline);
    if (script.has_report) {
        lcov_read(&run->map, script.report, run->build.folder);
        run->ran += paths.count;
    } else if (!script.timed_out) {
        run->build.blocker = (struct blocker){
            script.error ? script.error : "coverage.py did not measure it",
            "run `python3 -m pip install 'coverage>=7.6.2'` for its interpreter", script.output};
    }
}

/* Each file is a part, with a counter of its own. Instrumenting only some modules is a common
 * choice, so one without coverage counts only where nothing but the harness has any. */
static bool find_parts(struct arena *arena, struct code_facts *facts, struct strings inputs,
                       double deadline) {
    const struct build *build = facts->build;
    if (!build->variants->binary || build->variants->engine != ENGINE_ATHERIS)
        return true; /* without Atheris's engine, nothing is instrumented or promised */
    struct script_run run = {"python_seen.py", LIST_END(&build->variants->arguments)[-1]};
    const char *root = path_real(arena, build->folder),
               *harness = path_relative(root, path_real(arena, run.harness));
    run_script(arena, build, &run, inputs, deadline);
    struct bytes rest = run.report, line = {0};
    facts->parts = (struct parts){0};
    facts->marks = arena_take(arena, rest.size + 1);
    while (bytes_next_line(&rest, &line) && line.size > 1) {
        const char *path =
            path_relative(root, arena_copy(arena, (struct bytes){line.data + 1, line.size - 1}));
        if (origin_of_file(harness, path) == FILE_HARNESS)
            continue;
        struct part *part = LIST_PUSH(arena, &facts->parts);
        *part = (struct part){*line.data == 'I' ? PART_INCLUDED : PART_FOREIGN, path};
        *LIST_PUSH(arena, &part->before) = (uint32_t)facts->parts.count - 1;
        facts->marks[facts->parts.count - 1] = *line.data != 'L';
    }
    facts->counter_count = facts->parts.count;
    return bytes_equal(line, bytes_of("."));
}

/* What Python imports and opens is known only once it runs. */
static enum relevance relevance(struct arena *arena, const struct build *build,
                                struct changed_input file) {
    (void)arena, (void)build;
    return text_ends(file.path, ".py")   ? RELEVANCE_CERTAIN
           : text_ends(file.path, ".go") ? RELEVANCE_NONE
                                         : RELEVANCE_POSSIBLE;
}

const struct kind_measuring python_measuring = {
    .measure = measure,
    .find_parts = find_parts,
    .how_to_instrument = "import that code for the first time inside `with "
                         "atheris.instrument_imports():`, or call atheris.instrument_all(); an "
                         "extension module has to be built from the project's sources",
    .own_file = place_as_own_file,
    .relevance = relevance,
    .harness_file = place_as_harness_file,
};
