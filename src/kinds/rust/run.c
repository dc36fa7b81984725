/* How the input of a Rust harness is shown, and how a bundle builds the harness. */
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "kinds/rust/build.h"
#include "kinds/rust/flags.h"
#include "kinds/rust/runtime/loop.h"
#include "os/process.h"
#include "runner/environment.h"
#include "runner/kind_running.h"
#include "runner/recipe.h"

enum { WRITTEN_MAX_BYTES = 1 << 26, SHOWN_MAX_BYTES = 1 << 13, PANIC_FRAMES = 12 };

extern const struct language_runtime rust_runtime;

static const double timeout_seconds = 0.5;

/* The value that Arbitrary makes of the input. With the variable, libfuzzer-sys writes that value
 * and skips the harness's body. */
static const char *debug_form(struct arena *arena, const struct build *build, struct bytes bytes) {
    struct sandbox sandbox = {0};
    struct error ignored;
    const struct rust_plan *plan = build->own;
    if (plan->harness.framework->has_own_loop || !sandbox_for_build(&sandbox, build, &ignored))
        return NULL;
    const char *input = path_join(arena, sandbox.files, "input"),
               *output = path_join(arena, sandbox.files, "form");
    struct launch launch = {variant_command(arena, &build->variants[build->variant_count - 1])};
    SCOPED(task) task = {0};
    struct bytes form = {0};
    strings_add(arena, &launch.argv, input);
    STRINGS_PRINTF(arena, &launch.environment, "RUST_LIBFUZZER_DEBUG_PATH=%s", output);
    environment_whole(arena, build->target, PURPOSE_PROBE, &launch.environment);
    if (file_replace_lazily(input, bytes, &ignored) &&
        sandbox_run(&sandbox, &task, launch, now() + timeout_seconds, &ignored))
        form = bytes_trim(file_contents(arena, output, WRITTEN_MAX_BYTES));
    sandbox_close(&sandbox);
    if (!form.size || (form.data[0] == '[' && !bytes_contain(form, "\n")))
        return NULL;
    return form.size > SHOWN_MAX_BYTES
               ? arena_printf(arena, "%.*s\n...", SHOWN_MAX_BYTES, form.data)
               : arena_copy(arena, form);
}

static void add_variables(struct arena *arena, const struct target *target,
                          struct strings *variables) {
    const char *test = bytes_after(bytes_of(target_binary(target)), "::").data;
    if (test)
        STRINGS_PRINTF(arena, variables, LOOP_TEST_VARIABLE "=%s", test);
}

/* cargo says where it has put a program only in its messages. */
static void reproduce(const struct recipe *recipe) {
    const struct target *target = recipe->build->target;
    const struct rust_plan *plan = recipe->build->own;
    struct arena *arena = recipe->arena;
    struct strings flags = {0}, words = {0}, variables = {0};
    bool loops = plan->harness.framework->has_own_loop;
    rust_code_flags(arena, recipe->variant, plan->flags, &flags);
    rust_harness_flags(arena, &plan->harness, &flags);
    STRINGS_ADD(arena, &words, "--manifest-path", cargo_manifest(arena, target->place));
    cargo_selection(arena, recipe->build, &words);
    add_variables(arena, target, &variables);
    if (loops)
        buffer_add_text(recipe->script,
                        "\"${CC:-cc}\" -fPIC -c \"$here/loop.c\" -o \"$work/loop.o\" || exit 2\n");
    buffer_printf(
        recipe->script,
        "\"${CC:-cc}\" -fPIC%s -c \"$here/reproduce_main.c\" -o \"$work/main.o\" &&\n"
        "    \"${CC:-cc}\" -fPIC -DFUZZGATE_EXPORT -x c -c \"$here/include/fuzzgate.h\" "
        "-o \"$work/oracles.o\" &&\n"
        "    ar rc \"$work/libmain.a\" \"$work\"/*.o || exit 2\n"
        "host=$(rustc -vV | sed -n 's/^host: //p')\n"
        "flags=$(printf '\\037%%s' %s)\n"
        "CUSTOM_LIBFUZZER_PATH=$work/libmain.a CUSTOM_LIBFUZZER_STD_CXX=none "
        "CARGO_PROFILE_RELEASE_DEBUG=1 CARGO_ENCODED_RUSTFLAGS=${flags#?} \\\n"
        "    cargo %s rustc --target \"$host\" --target-dir \"$work\" "
        "--message-format=json-render-diagnostics \\\n    %s%s >\"$work/messages\" || exit 2\n"
        "program=$(grep -F %s \"$work/messages\" | sed -n "
        "'s/.*\"executable\":\"\\([^\"]*\\)\".*/\\1/p')\n",
        loops ? " -DONLY_DRIVER" : "", shell_join(arena, flags),
        recipe->variant->sanitizers ? "+nightly" : "", shell_join(arena, words),
        loops ? " -- -Clink-arg=" LOOP_LINK_FLAG " -Clink-arg=\"$work/libmain.a\" -Clink-arg=-lc"
              : "",
        shell_quote(
            arena, arena_printf(arena, "%s\"",
                                path_relative(recipe->project->root, plan->harness.unit->source))));
    recipe_run_linked(recipe, arena_printf(arena, "RUST_BACKTRACE=1 %s \"$program\"",
                                           shell_join(arena, variables)));
}

const struct kind_running rust_running = {.runtime = &rust_runtime,
                                          .add_variables = add_variables,
                                          .metrics_program = harness_program,
                                          .runtime_frames = PANIC_FRAMES,
                                          .describe_input = debug_form,
                                          .reproduce = reproduce,
                                          .bundle_file = "loop.c"};
