/* How a bundle runs a project's build script, and then the program that it made. */
#include "kinds/c/reproduce.h"
#include "kinds/script/layout.h"
#include "runner/kind_running.h"

static void reproduce(const struct recipe *recipe) {
    struct build_plan plan = layout_plan(recipe->project, recipe->build->target);
    recipe_build_by_plan(recipe, &plan);
}

const struct kind_running script_running = {.metrics_program = harness_program,
                                            .built_by_script = true,
                                            .reproduce = reproduce,
                                            .bundle_flags = c_bundle_flags,
                                            .bundle_file = "cmake/fuzzgate-config.cmake"};
