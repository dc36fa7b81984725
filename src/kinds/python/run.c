/* Runs a Python harness with Atheris, which is built on libFuzzer. */
#include "base/files.h"
#include "base/text.h"
#include "kinds/python/build.h"
#include "kinds/python/extensions.h"
#include "runner/diagnosis.h"
#include "runner/external.h"
#include "runner/kind_running.h"
#include "runner/recipe.h"

extern const struct language_runtime python_runtime;

static const struct driver driver = {"atheris", ENGINE_ATHERIS, .external = &libfuzzer_engine,
                                     EXTERNAL_OPERATIONS};

static void reproduce(const struct recipe *recipe) {
    const struct target *target = recipe->build->target;
    const struct python_plan *plan = recipe->build->own;
    struct arena *arena = recipe->arena;
    struct strings words = {0};
    buffer_printf(recipe->script, "# PYTHON names another interpreter.\npython=${PYTHON:-%s}\n",
                  shell_quote(arena, recipe->build->compiler->name));
    if (plan->extensions) {
        strings_add(arena, &words, plan->extensions);
        extensions_flags(arena, target->sanitizers, &words);
        buffer_printf(recipe->script,
                      "script=$here/" EXTENSIONS_SCRIPT "\n"
                      "\"$python\" -B \"$script\" copy \"$PWD\" \"$work\" &&\n"
                      "    CC=${CC:-%s} \"$python\" -B \"$script\" build \"$PWD\" \"$work\" %s >&2 "
                      "|| exit 2\n",
                      shell_quote(arena, path_name(plan->clang->name)), shell_join(arena, words));
    }
    recipe_run_libfuzzer(recipe, arena_printf(arena, "\"$python\"%s %s",
                                              plan->extensions ? " \"$script\" run \"$work\"" : "",
                                              shell_quote(arena, target->place)));
}

/* In a sanitizer's stack, the interpreter and Atheris lie between the extension's frames. */
static struct faults read_report(struct arena *arena, struct symbols *symbols,
                                 const struct target *target, const struct death *death) {
    static const char *const modules[] = {"*/python",
                                          "*/python[0-9]",
                                          "*/bin/python[0-9]*",
                                          "*/libpython*",
                                          "*/lib-dynload/*",
                                          "*-packages/atheris/*",
                                          "*/asan_with_fuzzer.so",
                                          "/dev/fd/*",
                                          NULL};
    struct faults faults = diagnose(arena, symbols, *death);
    (void)target;
    FOR_EACH(fault, faults)
        FOR_EACH(trace, *fault)
            FOR_EACH(frame, trace->frames)
                frame->own &= !text_matches(frame->module, modules);
    return faults;
}

const struct kind_running python_running = {.driver = &driver,
                                            .runtime = &python_runtime,
                                            .has_tracebacks = true,
                                            .read_report = read_report,
                                            .reproduce = reproduce,
                                            .bundle_file = EXTENSIONS_SCRIPT};
