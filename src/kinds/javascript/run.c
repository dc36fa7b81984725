/* Runs a harness with Jazzer.js, which is built on libFuzzer. */
#include "base/text.h"
#include "kinds/javascript/build.h"
#include "kinds/javascript/crash.h"
#include "runner/external.h"
#include "runner/external_probe.h"
#include "runner/kind_running.h"
#include "runner/recipe.h"

static const struct driver driver = {"jazzer.js", ENGINE_JAZZER_JS,
                                     .external = &ignoring_engine_on_sigint, EXTERNAL_OPERATIONS};

static void add_arguments(const struct external_probe *probe, struct arena *arena,
                          struct strings *argv) {
    (void)probe;
    strings_add(arena, argv, "--serve");
}

static const struct replayer replayer = {add_arguments, .serves = true};

static void reproduce(const struct recipe *recipe) {
    struct arena *arena = recipe->arena;
    const struct target *target = recipe->build->target;
    const char *harness = shell_quote(arena, target->place);
    buffer_printf(recipe->script,
                  "node=$(command -v %s) && node=$(realpath -s \"$node\") || exit 2\n",
                  shell_quote(arena, target->toolchain ? target->toolchain : "node"));
    recipe_enter_copy(recipe);
    buffer_printf(recipe->script,
                  "%s %s \"$node\" \"$here/" SCRIPTS_FOLDER
                  "/build.cjs\" \"$work\" %s \"$checkout\" || exit 2\n",
                  recipe_with_variables(recipe),
                  shell_quote(arena, javascript_build_variable(arena, target)), harness);
    recipe_run_libfuzzer(recipe, arena_printf(arena,
                                              "\"$node\" %s \"$here/" SCRIPTS_FOLDER
                                              "/run.cjs\" \"$work\" %s %s",
                                              javascript_heap_flag(arena, target), harness,
                                              shell_quote(arena, target->binary)));
}

const struct kind_running javascript_running = {.driver = &driver,
                                                .replayer = &replayer,
                                                .read_report = javascript_read_report,
                                                .confirm_tries = 1,
                                                .reproduce = reproduce,
                                                .bundle_file = SCRIPTS_FOLDER};
