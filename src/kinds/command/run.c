/* How a command is started, and how a bundle runs it. */
#include "base/text.h"
#include "os/process.h"
#include "runner/divergence.h"
#include "runner/kind_running.h"
#include "runner/recipe.h"

static const char *metrics_program(struct arena *arena, const struct build *build) {
    return program_find(arena, build->target->command.items[0]);
}

static void run_words(const struct recipe *recipe, struct strings command) {
    recipe_run_command(recipe, shell_quote(recipe->arena, command.items[0]),
                       (struct strings){command.items + 1, command.count - 1, 0});
}

static void reproduce(const struct recipe *recipe) {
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

const struct kind_running command_running = {.metrics_program = metrics_program,
                                             .runs_outside = true,
                                             .needs_input_record = true,
                                             .has_tracebacks = true,
                                             .read_report = divergences_read,
                                             .reproduce = reproduce};
