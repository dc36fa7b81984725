#include "triage/recipe.h"

#include "base/files.h"
#include "base/text.h"
#include "build/languages.h"
#include "build/sources.h"
#include "build/workshop.h"
#include "corpus/go_input.h"
#include "drivers/environment.h"

#include <inttypes.h>

struct recipe {
    struct buffer *script;
    struct arena *arena;
    struct project *project;
    const struct build *build;
    const struct variant *variant;
    const struct sequence *sequence;
    const char *inputs; /* as words of the shell */
    double limit;
};

static const char script_start[] = "#!/bin/sh\n"
                                   "# Builds the harness from a checkout of the project, and runs "
                                   "the input that shows the defect.\n"
                                   "# usage: reproduce.sh [CHECKOUT]\n"
                                   "# Exits with 1 if the defect shows, 0 if the input runs clean, "
                                   "and 2 if it could not be tried.\n"
                                   "# CC names another C compiler.\n"
                                   "here=$(cd \"$(dirname \"$0\")\" && pwd) || exit 2\n"
                                   "work=$(mktemp -d) || exit 2\n"
                                   "trap 'rm -rf \"$work\"' EXIT\n";

static const char script_end[] = "if [ \"$status\" -eq 0 ]; then\n"
                                 "    echo 'The input ran clean.'\n"
                                 "    exit 0\n"
                                 "fi\n"
                                 "echo \"The defect is reproduced (status $status).\" >&2\n"
                                 "exit 1\n";

static const char *with_variables(const struct recipe *recipe) {
    struct strings variables = {0};
    environment_of_target(recipe->arena, recipe->build->target, PURPOSE_READER, &variables);
    return arena_printf(recipe->arena, "env %s \\\n   ", shell_join(recipe->arena, variables));
}

/* Runs a program that has reproduce_main.c for its main. */
static void run_linked(const struct recipe *recipe, const char *program) {
    buffer_printf(recipe->script, "%s %s %g %" PRIu64 " %" PRIu64 " %s\nstatus=$?\n",
                  with_variables(recipe), program, recipe->limit, recipe->build->target->rss_limit,
                  recipe->sequence->rounds ? recipe->sequence->rounds : 1, recipe->inputs);
}

/* Runs a program that takes libFuzzer's flags, and says when it has begun. */
static void run_libfuzzer(const struct recipe *recipe, const char *program) {
    buffer_printf(
        recipe->script,
        "%s %s -timeout=%d -rss_limit_mb=%" PRIu64
        " -artifact_prefix=\"$work/\" %s >\"$work/log\" 2>&1\n"
        "status=$?\ncat \"$work/log\" >&2\ngrep -q '^Running: ' \"$work/log\" || exit 2\n",
        with_variables(recipe), program, (int)(recipe->limit + 0.999),
        (recipe->build->target->rss_limit >> 20) + 1, recipe->inputs);
}

/* Such a program may refuse its input with any status; a defect shows as a signal or a report. */
static void run_command(const struct recipe *recipe, const char *program,
                        struct strings arguments) {
    struct arena *arena = recipe->arena;
    bool named = false;
    buffer_printf(recipe->script,
                  "cp \"$here/input\" \"$work/input\" && command -v %s >/dev/null || exit 2\n%s "
                  "timeout %g %s",
                  program, with_variables(recipe), recipe->limit, program);
    for (size_t i = 0; i < arguments.count; i++) {
        const char *word = arguments.items[i];
        buffer_add_text(recipe->script, " ");
        for (const char *at; (at = strstr(word, "@@")); word = at + strlen("@@"), named = true)
            buffer_printf(
                recipe->script, "%s\"$work/input\"",
                at > word ? shell_quote(
                                arena, arena_copy(arena, (struct bytes){word, (size_t)(at - word)}))
                          : "");
        buffer_add_text(recipe->script, *word ? shell_quote(arena, word) : "");
    }
    buffer_printf(
        recipe->script,
        " <%s >\"$work/output\" 2>\"$work/log\"\nstatus=$?\ncode=$status\ncat \"$work/log\" >&2\n"
        "[ $status -eq 124 ] || [ $status -gt 128 ] ||\n"
        "    grep -qE 'Sanitizer: |runtime error: |panicked at |^Traceback |^goroutine ' "
        "\"$work/log\" || status=0\n",
        named ? "/dev/null" : "\"$work/input\"");
}

/* Runs $program by the main that it has. */
static void run_program(const struct recipe *recipe) {
    buffer_add_text(recipe->script, "[ -x \"$program\" ] || exit 2\nif grep -q 'usage: reproduce "
                                    "SECONDS' \"$program\"; then\n");
    run_linked(recipe, "\"$program\"");
    buffer_add_text(recipe->script, "elif grep -q artifact_prefix \"$program\"; then\n");
    run_libfuzzer(recipe, "\"$program\"");
    buffer_add_text(recipe->script, "else\n");
    run_command(recipe, "\"$program\"", (struct strings){(const char *[]){"@@"}, 1, 0});
    buffer_add_text(recipe->script, "fi\n");
}

static void choose_compiler(const struct recipe *recipe) {
    const struct compiler *compiler = recipe->build->compiler;
    buffer_printf(recipe->script, "cc=%s\ncommand -v \"$cc\" >/dev/null || cc=%s\ncc=${CC:-$cc}\n",
                  shell_quote(recipe->arena, path_name(compiler->path)),
                  compiler->clang ? "clang" : "gcc");
}

/* Without these, the optimiser may remove a fault that the fuzzed build had. */
static void keep_faults(const struct recipe *recipe, struct strings *words) {
    if (recipe->build->compiler->clang)
        STRINGS_ADD(recipe->arena, words, "-fsanitize=fuzzer-no-link",
                    "-fno-sanitize-coverage=indirect-calls,pc-table,stack-depth,trace-cmp,inline-"
                    "8bit-counters");
}

static void compile_main(const struct recipe *recipe) {
    struct strings words = {0};
    variant_code_flags(recipe->arena, recipe->variant, recipe->build->compiler, &words);
    buffer_printf(recipe->script,
                  "\"$cc\" %s -c \"$here/reproduce_main.c\" -o \"$work/main.o\" || exit 2\n",
                  shell_join(recipe->arena, words));
}

static void from_sources(const struct recipe *recipe) {
    const struct build *build = recipe->build;
    struct arena *arena = recipe->arena;
    struct strings words;
    choose_compiler(recipe);
    for (size_t i = 0; i < build->sources.count; i++) {
        words = (struct strings){0};
        build_compile_words(arena, build, recipe->variant, source_language(build->sources.items[i]),
                            &words);
        keep_faults(recipe, &words);
        buffer_printf(
            recipe->script,
            "\"$cc\" %s -idirafter \"$here/include\" -c %s -o \"$work/%zu.o\" || exit 2\n",
            shell_join(arena, words), shell_quote(arena, build->sources.items[i]), i);
    }
    compile_main(recipe);
    words = (struct strings){0};
    build_link_words(arena, build, recipe->variant, &words);
    buffer_printf(recipe->script, "\"$cc\" \"$work\"/*.o %s -o \"$work/reproduce\" || exit 2\n",
                  shell_join(arena, words));
    run_linked(recipe, "\"$work/reproduce\"");
}

static void from_script(const struct recipe *recipe) {
    const struct target *target = recipe->build->target;
    struct arena *arena = recipe->arena;
    struct strings variables = {0}, flags = {0};
    bool is_script = build_is_script(target->build);
    const char *name = shell_quote(arena, workshop_project_name(recipe->project, target->build));
    const char *binary = shell_quote(arena, target_binary(target));
    workshop_variables(arena, recipe->build, recipe->variant, &variables);
    variant_code_flags(arena, recipe->variant, recipe->build->compiler, &flags);
    keep_faults(recipe, &flags);
    choose_compiler(recipe);
    compile_main(recipe);
    buffer_printf(
        recipe->script,
        "export %s\nexport SRC=\"$work/src\" OUT=\"$work/out\" WORK=\"$work/work\" "
        "LIB_FUZZING_ENGINE=\"$work/main.o\" fuzzgate_DIR=\"$here/cmake\"\n"
        "export CC=\"$cc\" CXX=\"$(echo \"$cc\" | sed 's/clang/clang++/; s/gcc/g++/')\"\n"
        "export CFLAGS=\"$CFLAGS %s -idirafter $here/include\"\nexport CXXFLAGS=\"$CFLAGS\"\n"
        "mkdir -p \"$SRC\"/%s \"$OUT\" \"$WORK\" || exit 2\n"
        "tar -c --exclude=.fuzzgate --exclude='*.o' . | tar -x -C \"$SRC\"/%s || exit 2\n",
        shell_join(arena, variables), strings_join(arena, flags, " "), name, name);
    if (is_script)
        buffer_printf(recipe->script, "find %s -maxdepth 1 -type f -exec cp {} \"$SRC\" ';'\n",
                      shell_quote(arena, path_folder(arena, target->build)));
    buffer_printf(recipe->script,
                  "(cd \"$SRC\"/%s && ASAN_OPTIONS=detect_leaks=0 bash %s %s) || exit 2\n"
                  "program=$OUT/%s\n[ -x \"$program\" ] || program=$(find \"$WORK\" \"$SRC\" -type "
                  "f -perm -u+x -name %s | head -n 1)\n",
                  name, is_script ? "-eux" : "-euxc", shell_quote(arena, target->build), binary,
                  binary);
    run_program(recipe);
}

static void from_cargo(const struct recipe *recipe) {
    const struct target *target = recipe->build->target;
    struct arena *arena = recipe->arena;
    struct strings flags = {0}, words = {0};
    rust_code_flags(arena, recipe->variant, &flags);
    STRINGS_ADD(arena, &words, "--manifest-path", cargo_manifest(arena, target->cargo));
    cargo_selection(arena, target, &words);
    buffer_printf(recipe->script,
                  "\"${CC:-cc}\" -fPIC -c \"$here/reproduce_main.c\" -o \"$work/main.o\" &&\n"
                  "    \"${CC:-cc}\" -fPIC -DFUZZGATE_EXPORT -x c -c \"$here/include/fuzzgate.h\" "
                  "-o \"$work/oracles.o\" &&\n"
                  "    ar rc \"$work/libmain.a\" \"$work\"/*.o || exit 2\n"
                  "host=$(rustc -vV | sed -n 's/^host: //p')\n"
                  "CUSTOM_LIBFUZZER_PATH=$work/libmain.a CUSTOM_LIBFUZZER_STD_CXX=none "
                  "CARGO_PROFILE_RELEASE_DEBUG=1 RUSTFLAGS=%s \\\n"
                  "    cargo %s build --target \"$host\" --target-dir \"$work\" %s || exit 2\n",
                  shell_quote(arena, strings_join(arena, flags, " ")),
                  recipe->variant->sanitizers ? "+nightly" : "", shell_join(arena, words));
    run_linked(recipe, arena_printf(arena, "RUST_BACKTRACE=1 \"$work/$host/release\"/%s",
                                    shell_quote(arena, target_binary(target))));
}

static void from_go(const struct recipe *recipe) {
    const struct target *target = recipe->build->target;
    struct arena *arena = recipe->arena;
    const char *test = shell_quote(arena, target_binary(target));
    bool added = is_go_added_seeds(recipe->sequence->items[0]);
    const char *package = shell_quote(arena, target->go);
    buffer_printf(recipe->script,
                  "mkdir \"$work/tree\" && tar -c --exclude=.fuzzgate --exclude=.git . | tar -x -C "
                  "\"$work/tree\" || exit 2\n"
                  "(cd %s && %s go test -c %s-o \"$work/test\") || exit 2\n"
                  "cd \"$work/tree\"/%s && mkdir -p testdata/fuzz/%s || exit 2\n",
                  package, with_variables(recipe), recipe->variant->sanitizers ? "-race " : "",
                  package, test);
    if (!added)
        buffer_printf(recipe->script, "cp %s testdata/fuzz/%s || exit 2\n", recipe->inputs, test);
    buffer_printf(
        recipe->script,
        "\"$work/test\" -test.v -test.timeout=%gs -test.run=^%s\\$%s >\"$work/log\" 2>&1\n"
        "status=$?\ncat \"$work/log\" >&2\ngrep -q '^=== RUN .*/' \"$work/log\" || exit 2\n",
        recipe->limit, test, added ? "" : "/'^(input|[0-9]+)$'");
}

static void from_python(const struct recipe *recipe) {
    const struct target *target = recipe->build->target;
    run_libfuzzer(
        recipe,
        arena_printf(recipe->arena, "%s %s",
                     shell_quote(recipe->arena, target->toolchain ? target->toolchain
                                                                  : recipe->build->compiler->name),
                     shell_quote(recipe->arena, target->python)));
}

static void from_prebuilt(const struct recipe *recipe) {
    buffer_printf(
        recipe->script, "program=%s\n",
        shell_quote(recipe->arena, path_join(recipe->arena, ".", recipe->build->target->binary)));
    run_program(recipe);
}

static void run_words(const struct recipe *recipe, struct strings command) {
    run_command(recipe, shell_quote(recipe->arena, command.items[0]),
                (struct strings){command.items + 1, command.count - 1, 0});
}

static void from_command(const struct recipe *recipe) {
    struct implementations all = recipe->build->target->implementations;
    run_words(recipe, recipe->build->target->command);
    if (all.count)
        buffer_add_text(recipe->script, "first_code=$code\nmv \"$work/output\" \"$work/first\"\n");
    for (size_t i = 1; i < all.count; i++) {
        buffer_add_text(recipe->script, "if [ $status -eq 0 ]; then\n");
        run_words(recipe, all.items[i].command);
        buffer_add_text(recipe->script, "diff \"$work/first\" \"$work/output\" >&2 && [ $code -eq "
                                        "$first_code ] || status=1\nfi\n");
    }
}

/* Only the model knows which ids and fields to compare. */
static void from_model(const struct recipe *recipe) {
    buffer_printf(recipe->script,
                  "command -v \"${FUZZGATE:-fuzzgate}\" >/dev/null || { echo 'A trace needs "
                  "fuzzgate; FUZZGATE names it.' >&2; exit 2; }\n"
                  "\"${FUZZGATE:-fuzzgate}\" probe --state \"$work\" %s "
                  "\"$here/input\"\nstatus=$?\n[ $status -le 1 ] || exit 2\n",
                  shell_quote(recipe->arena, recipe->build->target->name));
}

void recipe_write(struct buffer *script, struct arena *arena, struct project *project,
                  const struct build *build, const struct variant *variant,
                  const struct sequence *sequence, bool slow) {
    static void (*const writers[])(const struct recipe *) = {
        [KIND_SOURCES] = from_sources, [KIND_BUILD] = from_script, [KIND_PREBUILT] = from_prebuilt,
        [KIND_CARGO] = from_cargo,     [KIND_GO] = from_go,        [KIND_PYTHON] = from_python,
        [KIND_COMMAND] = from_command, [KIND_MODEL] = from_model};
    const struct target *target = build->target;
    const char *landmark = build->sources.count ? build->sources.items[0] : CONFIG_NAME;
    buffer_add_text(script, script_start);
    buffer_printf(script,
                  "if [ $# -gt 0 ]; then\n    cd \"$1\" || exit 2\nelif [ ! -e %s ]; then\n"
                  "    cd %s || { echo 'Name a checkout of the project, or run this in one.' >&2; "
                  "exit 2; }\nfi\n",
                  shell_quote(arena, landmark), shell_quote(arena, project->root));
    writers[target->kind](
        &(struct recipe){script, arena, project, build, variant, sequence,
                         sequence_is_single(sequence) ? "\"$here/input\"" : "\"$here\"/sequence/*",
                         slow && target->slow ? target->slow : target->timeout});
    buffer_add_text(script, script_end);
}
