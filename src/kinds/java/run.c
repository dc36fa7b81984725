/* Runs a harness with Jazzer, which is built on libFuzzer. */
#include "base/text.h"
#include "kinds/java/build.h"
#include "kinds/java/crash.h"
#include "kinds/java/harnesses.h"
#include "runner/external.h"
#include "runner/external_probe.h"
#include "runner/kind_running.h"
#include "runner/recipe.h"

static const struct driver driver = {"jazzer", ENGINE_JAZZER, .external = &ignoring_engine,
                                     EXTERNAL_OPERATIONS};

/* The optimising compiler costs a short process more than it gains. With -runs=0, a Jazzer that the
 * agent could not take over ends before its first input. */
static void add_arguments(const struct external_probe *probe, struct arena *arena,
                          struct strings *argv) {
    (void)probe;
    STRINGS_ADD(arena, argv, "-J-Dfuzzgate.serve=true", "-J-XX:TieredStopAtLevel=1", "--dedup",
                "--keep_going=1000000", "-runs=0");
}

static const struct replayer replayer = {add_arguments, .serves = true};

static void reproduce(const struct recipe *recipe) {
    struct arena *arena = recipe->arena;
    const struct target *target = recipe->build->target;
    recipe_enter_copy(recipe);
    buffer_printf(recipe->script,
                  "%s BUILD_TOOL=%s bash \"$here/" JAZZER_SCRIPT
                  "\" build \"$work\" %s %s || exit 2\n",
                  recipe_with_variables(recipe), shell_quote(arena, or_empty(target->toolchain)),
                  shell_quote(arena, target->place),
                  shell_quote(arena, java_built_harness(recipe->build)->class_name));
    recipe_run_libfuzzer(
        recipe,
        arena_printf(arena, "TMPDIR=\"$work\" bash \"$here/" JAZZER_SCRIPT "\" run \"$work\" %s",
                     shell_join(arena, java_run_words(arena, recipe->build))));
}

const struct kind_running java_running = {.driver = &driver,
                                          .replayer = &replayer,
                                          .read_report = java_read_report,
                                          .confirm_tries = 1,
                                          .warms_up = true,
                                          .reproduce = reproduce,
                                          .bundle_file = JAZZER_SCRIPT};
