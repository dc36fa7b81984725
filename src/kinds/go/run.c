/* Starts a Go test in three ways: as a worker of the native engine, on Go's own engine, and as
 * `go test` does to run given inputs. */
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "kinds/go/input.h"
#include "kinds/go/mirror.h"
#include "kinds/go/overlay.h"
#include "runner/environment.h"
#include "runner/external.h"
#include "runner/external_probe.h"
#include "runner/kind_running.h"
#include "runner/recipe.h"
#include "runner/tracebacks.h"

#include <inttypes.h>
#include <signal.h>

enum { FIRST_WITH_FULL_PATHS = 21 };

/* Go's worker reports ten times a second, and `watch` is called about as often. */
static const double least_patience = 0.4;

extern const struct language_runtime go_runtime;

static void add_path_flag(struct arena *arena, const struct build *build, struct strings *argv) {
    if (bytes_number(bytes_after(bytes_of(build->compiler->version), "."), 10) >=
        FIRST_WITH_FULL_PATHS)
        strings_add(arena, argv, "-test.fullpath");
}

/* The first line of a test's output that is not the testing package's own. */
static const char *first_message(struct arena *arena, const char *output) {
    for (struct bytes rest = bytes_of(output), line; bytes_next_line(&rest, &line);)
        if (!bytes_start(line, "=== ") && !bytes_start(line, "PASS"))
            return short_copy(arena, line);
    return "it printed nothing";
}

/* A fuzz worker of Go's own, which overlay/worker.go connects to the native engine. */
static bool prepare_worker(struct arena *arena, const struct build *build,
                           const struct sandbox *sandbox, struct launch *launch,
                           struct error *error) {
    const struct go_program *program = go_program_of(build);
    const char *inputs;
    if (!program->arguments.count)
        return error_refuse(error, "let it reach f.Fuzz; `go test -v` shows why it does not",
                            "the test ended before it fuzzed: %s",
                            first_message(arena, program->setup_output));
    add_path_flag(arena, build, &launch->argv);
    STRINGS_ADD(arena, &launch->argv, "-test.run=^$", "-test.fuzzworker",
                arena_printf(arena, "-test.fuzz=^%s$", target_binary(build->target)),
                arena_printf(arena, "-test.fuzzcachedir=%s", sandbox->files));
    /* A worker has one core. Goroutines that take turns on it also give steadier edges. */
    environment_add(arena, &launch->environment, "GOMAXPROCS=1");
    environment_set(arena, &launch->environment,
                    arena_printf(arena, "GORACE=%s halt_on_error=1",
                                 or_empty(environment_value(launch->environment, "GORACE"))));
    return go_mirror(arena, build, sandbox, &launch->folder, &inputs, error);
}

static bool flat_from_file(const struct build *build, struct bytes file, struct buffer *flat) {
    return !is_sequence_file(file) && !input_is_placeholder(build->target, file) &&
           go_flat_from_file(go_program_of(build)->arguments, file, flat);
}

static void flat_to_file(const struct build *build, struct bytes flat, struct buffer *file) {
    go_flat_to_file(go_program_of(build)->arguments, flat, file);
}

/* The first input has every argument, and so every separator. */
static void add_hints(const struct build *build, struct inputs *inputs) {
    SCOPED(buffer) file = {0}, flat = {0};
    flat_to_file(build, bytes_of(""), &file);
    if (flat_from_file(build, buffer_view(&file), &flat) && flat.size)
        inputs_add(inputs, buffer_view(&flat), RECORD_CORPUS);
    /* They would far outnumber the words of the user's dictionary. */
    FOR_EACH(word, go_program_of(build)->packages->words)
        inputs_add(inputs, *word, build->target->dict ? RECORD_WORD : RECORD_DICTIONARY);
}

static const struct flat_form flat_form = {flat_from_file, flat_to_file, add_hints};

static bool prepare(struct external_run *external, struct lane *lane, struct arena *arena,
                    struct launch *launch, struct error *error) {
    const struct target *target = external->assignment.build->target;
    const char *inputs;
    if (!go_mirror(arena, external->assignment.build, &lane->sandbox, &launch->folder, &inputs,
                   error))
        return false;
    if (lane->crashes == lane->folder)
        lane->crashes = arena_text(&external->arena, inputs);
    launch->argv = variant_command(arena, external->variant);
    add_path_flag(arena, external->assignment.build, &launch->argv);
    /* Its minimiser would lose the input at the deadline, and can slip to another defect. */
    STRINGS_ADD(arena, &launch->argv, "-test.run=^$", "-test.parallel=1",
                "-test.fuzzminimizetime=0x",
                arena_printf(arena, "-test.fuzz=^%s$", target_binary(target)),
                arena_printf(arena, "-test.fuzzcachedir=%s", path_folder(arena, external->inputs)));
    if (external->assignment.runs)
        strings_add(
            arena, &launch->argv,
            arena_printf(arena, "-test.fuzztime=%" PRIu64 "x", external_runs_left(external)));
    return true;
}

/* Go gives an input ten seconds, says nothing of one that is running at the end, and has no limit
 * on memory. When its worker dies, though, it saves the input. */
static void watch(const struct external_run *external, struct lane *lane, double patience) {
    struct progress *progress = &lane->progress;
    if (progress->behaviours && progress->behaviours <= external->inherited)
        progress->behaviours = external->inherited + 1;
    if (!lane->pid || lane->stuck || !progress->fuzzing)
        return;
    uint64_t reads = process_read_calls(lane->pid);
    if (!lane->worker)
        lane->worker = process_child_of(lane->pid);
    if (reads != lane->pulse || !reads)
        lane->last_pulse = now();
    lane->pulse = reads;
    uint64_t rss = process_rss_bytes(lane->worker);
    progress->peak_rss_bytes = rss > progress->peak_rss_bytes ? rss : progress->peak_rss_bytes;
    if ((rss > external->assignment.build->target->rss_limit ||
         now() > lane->last_pulse + fmax(least_patience, patience)) &&
        (lane->worker = process_child_of(lane->pid)))
        lane->stuck = kill(lane->worker, SIGABRT) == 0;
}

/* Go discards the output of a worker that died, so the probe has to find the cause. */
static bool classify(const char *name, struct bytes log, struct engine_crash *crash) {
    (void)name;
    if (bytes_contain(log, "fuzzing process hung or terminated"))
        crash->cause = CAUSE_HANG;
    return true;
}

static const struct external_engine engine = {
    SIGINT,         .ends_at_crash = true, .prepare = prepare, .read_line = go_read_progress,
    .watch = watch, .classify = classify};

static const struct driver driver = {"go", ENGINE_GO, .external = &engine, EXTERNAL_OPERATIONS};

static bool open_replay(struct external_probe *external_probe, struct error *error) {
    const char *test = target_binary(external_probe->build->target);
    external_probe->begin_mark = arena_printf(&external_probe->arena, "=== RUN   %s/", test);
    external_probe->end_mark = arena_printf(&external_probe->arena, "--- PASS: %s ", test);
    return go_mirror(&external_probe->arena, external_probe->build, &external_probe->sandbox,
                     &external_probe->folder, &external_probe->inputs, error);
}

static void add_replay_arguments(const struct external_probe *external_probe, struct arena *arena,
                                 struct strings *argv) {
    add_path_flag(arena, external_probe->build, argv);
    STRINGS_ADD(arena, argv, "-test.v", "-test.failfast",
                arena_printf(arena, "-test.run=^%s$/%s",
                             target_binary(external_probe->build->target),
                             external_probe->placeholder ? "^seed#" : "^[0-9]+$"));
}

static const struct replayer replayer = {
    add_replay_arguments, open_replay,
    .start_fix = "fix its setup; if its arguments have changed, remove the inputs of the old "
                 "form from its seeds and its corpus",
    .reads_folder = true};

/* Writes the test around a go-fuzz function, and an overlay in which it is the only one. */
static void write_wrapper(const struct recipe *recipe, const char *package) {
    buffer_printf(recipe->script,
                  "printf %%s %s >\"$work/wrapper\" && (cd %s && printf '{\"Replace\": {' &&\n"
                  "    for file in *_test.go; do printf '\"%%s\": \"\", ' \"$file\"; done &&\n"
                  "    printf '\"" GO_WRAPPER_FILE
                  "\": \"%%s\"}}' \"$work/wrapper\") >\"$work/overlay\" || exit 2\n",
                  shell_quote(recipe->arena, go_overlay_wrapper(recipe->arena, recipe->build)),
                  package);
}

static const char *build_flags(const struct recipe *recipe) {
    struct go_harness harness = go_program_of(recipe->build)->harness;
    struct strings flags = {0};
    if (harness.tags.count)
        STRINGS_ADD(recipe->arena, &flags, "-tags",
                    shell_quote(recipe->arena, strings_join(recipe->arena, harness.tags, ",")));
    if (harness.is_function)
        strings_add(recipe->arena, &flags, "-overlay \"$work/overlay\"");
    if (recipe->variant->sanitizers)
        strings_add(recipe->arena, &flags, go_sanitizer_flag(recipe->variant));
    return strings_join(recipe->arena, flags, " ");
}

static void reproduce(const struct recipe *recipe) {
    const struct target *target = recipe->build->target;
    struct arena *arena = recipe->arena;
    const char *test = shell_quote(arena, target_binary(target));
    bool added = input_is_placeholder(target, recipe->sequence->items[0]);
    const char *package = shell_quote(arena, target->place);
    if (go_program_of(recipe->build)->harness.is_function)
        write_wrapper(recipe, package);
    buffer_printf(recipe->script,
                  "mkdir \"$work/tree\" && tar -c --exclude=.fuzzgate --exclude=.git . | tar -x -C "
                  "\"$work/tree\" || exit 2\n"
                  "(cd %s && %s go test -c -vet=off %s -o \"$work/test\") || exit 2\n"
                  "cd \"$work/tree\"/%s && mkdir -p testdata/fuzz/%s || exit 2\n",
                  package, recipe_with_variables(recipe), build_flags(recipe), package, test);
    if (!added)
        buffer_printf(recipe->script, "cp %s testdata/fuzz/%s || exit 2\n", recipe->inputs, test);
    buffer_printf(
        recipe->script,
        "%s \"$work/test\" -test.v -test.timeout=%gs -test.run=^%s\\$%s >\"$work/log\" 2>&1\n"
        "status=$?\ncat \"$work/log\" >&2\ngrep -q '^=== RUN .*/' \"$work/log\" || exit 2\n",
        recipe_with_variables(recipe), recipe->limit, test, added ? "" : "/'^(input|[0-9]+)$'");
}

const struct kind_running go_running = {.driver = &driver,
                                        .replayer = &replayer,
                                        .runtime = &go_runtime,
                                        .prepare_worker = prepare_worker,
                                        .has_tracebacks = true,
                                        .placeholder = GO_ADDED_SEEDS,
                                        .encode_input = go_input_from,
                                        .flat_form = &flat_form,
                                        .read_value = go_value_read,
                                        .write_value = go_value_write,
                                        .seed_runner = "go test",
                                        .reproduce = reproduce};
