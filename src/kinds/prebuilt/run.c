/* How a bundle runs a program that was built elsewhere. */
#include "base/files.h"
#include "base/text.h"
#include "runner/kind_running.h"
#include "runner/recipe.h"

static void reproduce(const struct recipe *recipe) {
    buffer_printf(
        recipe->script, "program=%s\n",
        shell_quote(recipe->arena, path_join(recipe->arena, ".", recipe->build->target->binary)));
    recipe_run_program(recipe);
}

const struct kind_running prebuilt_running = {.metrics_program = harness_program,
                                              .reproduce = reproduce};
