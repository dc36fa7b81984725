#include "runner/recipe.h"

#include "base/files.h"
#include "base/mask.h"
#include "base/text.h"
#include "build/project_copy.h"
#include "runner/environment.h"
#include "runner/kind_running.h"
#include "runner/tracebacks.h"

#include <inttypes.h>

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

const char *recipe_with_variables(const struct recipe *recipe) {
    struct strings variables = {0};
    environment_of_target(recipe->arena, recipe->build->target, PURPOSE_READER, &variables);
    return arena_printf(recipe->arena, "env %s \\\n   ", shell_join(recipe->arena, variables));
}

void recipe_enter_copy(const struct recipe *recipe) {
    buffer_add_text(recipe->script,
                    "checkout=$PWD\nmkdir \"$work/" PROJECT_COPY_NAME "\" || exit 2\n"
                    "tar -c --exclude=.git --exclude=.fuzzgate --exclude=node_modules . |\n"
                    "    tar -x -C \"$work/" PROJECT_COPY_NAME "\" && cd \"$work/" PROJECT_COPY_NAME
                    "\" || exit 2\n");
}

void recipe_run_linked(const struct recipe *recipe, const char *program) {
    buffer_printf(
        recipe->script,
        "%s REPRODUCE_FOLDER=\"$work\" %s %g %" PRIu64 " %" PRIu64 " %s\nstatus=$?\n"
        "cat \"$work\"/report* >&2 2>/dev/null\n"
        "if [ $status -eq 0 ] && [ -e \"$work/running\" ]; then\n"
        "    echo 'The program exited before its input returned.' >&2\n    status=1\nfi\n",
        recipe_with_variables(recipe), program, recipe->limit, recipe->build->target->rss_limit,
        recipe->sequence->rounds ? recipe->sequence->rounds : 1, recipe->inputs);
}

void recipe_run_libfuzzer(const struct recipe *recipe, const char *program) {
    buffer_printf(
        recipe->script,
        "%s %s -timeout=%d -rss_limit_mb=%" PRIu64
        " -artifact_prefix=\"$work/\" %s >\"$work/log\" 2>&1\n"
        "status=$?\ncat \"$work/log\" >&2\ngrep -q '^Running: ' \"$work/log\" || exit 2\n",
        recipe_with_variables(recipe), program, (int)(recipe->limit + 0.999),
        (recipe->build->target->rss_limit >> 20) + 1, recipe->inputs);
}

void recipe_run_command(const struct recipe *recipe, const char *program,
                        struct strings arguments) {
    struct arena *arena = recipe->arena;
    const char *patterns = "";
    bool named = false;
    FOR_EACH_RUNTIME(runtime)
        patterns = arena_printf(arena, "%s|%s", patterns, runtime->report_pattern);
    buffer_printf(recipe->script,
                  "cp \"$here/input\" \"$work/input\" && command -v %s >/dev/null || exit 2\n%s "
                  "timeout %g %s",
                  program, recipe_with_variables(recipe), recipe->limit, program);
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
        "[ $status -eq 124 ] || { [ $status -gt 128 ] && [ $status -le 192 ]; } ||\n"
        "    grep -qE 'Sanitizer: |runtime error: %s' \"$work/log\" || status=0\n",
        named ? "/dev/null" : "\"$work/input\"", patterns);
}

/* A program may act by its name. The input buffer of AFL++ is filled from descriptor 9. */
void recipe_run_own_main(const struct recipe *recipe, const char *path) {
    struct strings words = recipe->build->target->program;
    const char *link = arena_printf(recipe->arena, "\"$work/named\"/%s",
                                    shell_quote(recipe->arena, path_name(words.items[0])));
    buffer_printf(recipe->script,
                  "mkdir \"$work/named\" && ln -s \"$(realpath %s)\" %s || exit 2\n", path, link);
    buffer_add_text(recipe->script, "exec 9<\"$here/input\"\n");
    recipe_run_command(recipe, link, (struct strings){words.items + 1, words.count - 1, 0});
}

void recipe_run_program(const struct recipe *recipe) {
    buffer_add_text(recipe->script, "[ -x \"$program\" ] || exit 2\nif grep -q 'usage: reproduce "
                                    "SECONDS' \"$program\"; then\n");
    recipe_run_linked(recipe, "\"$program\"");
    buffer_add_text(recipe->script, "elif grep -q artifact_prefix \"$program\"; then\n");
    recipe_run_libfuzzer(recipe, "\"$program\"");
    buffer_add_text(recipe->script, "else\n");
    recipe_run_command(recipe, "\"$program\"", (struct strings){(const char *[]){"@@"}, 1, 0});
    buffer_add_text(recipe->script, "fi\n");
}

void recipe_write(struct buffer *script, struct arena *arena, struct project *project,
                  const struct build *build, const struct variant *variant,
                  const struct sequence *sequence, bool slow) {
    const struct target *target = build->target;
    const char *landmark = build->sources.count ? build->sources.items[0] : CONFIG_NAME;
    buffer_add_text(script, script_start);
    if (target->pass_env.count)
        buffer_printf(script, "# The target also reads these from your environment: %s\n",
                      strings_join(arena, target->pass_env, " "));
    buffer_printf(script,
                  "if [ $# -gt 0 ]; then\n    cd \"$1\" || exit 2\nelif [ ! -e %s ]; then\n"
                  "    cd %s || { echo 'Name a checkout of the project, or run this in one.' >&2; "
                  "exit 2; }\nfi\n",
                  shell_quote(arena, landmark), shell_quote(arena, project->root));
    running_of(target)->reproduce(
        &(struct recipe){script, arena, project, build, variant, sequence,
                         sequence_is_single(sequence) ? "\"$here/input\"" : "\"$here\"/sequence/*",
                         slow && target->slow ? target->slow : target->timeout});
    buffer_add_text(script, script_end);
    mask_urls(script);
}
