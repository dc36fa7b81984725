/* How a bundle compiles and runs a list of source files. */

#include "kinds/c/reproduce.h"
#include "runner/kind_running.h"

static void reproduce(const struct recipe *recipe) {
    recipe_choose_compiler(recipe);
    recipe_run_parts(recipe, (const char *[]){NULL}, NULL);
}

const struct kind_running sources_running = {
    .metrics_program = harness_program, .reproduce = reproduce, .bundle_flags = c_bundle_flags};
