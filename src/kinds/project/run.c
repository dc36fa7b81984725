/* How a bundle runs the project's build for its generated files, and then compiles the program. */
#include "base/files.h"
#include "base/text.h"
#include "kinds/c/build_dir.h"
#include "kinds/c/reproduce.h"
#include "kinds/project/parts.h"
#include "runner/kind_running.h"

static void write_forwarded_headers(const struct recipe *recipe, const char *root,
                                    const char *copy) {
    struct arena *arena = recipe->arena;
    struct strings paths = {0};
    const char *folder = path_join(arena, root, FORWARDED_FOLDER);
    if (!path_exists(folder) || !folder_files(arena, folder, &paths, &(struct error){0}))
        return;
    FOR_EACH(path, paths) {
        const char *to = path_relative(root, *path);
        struct bytes rest = bytes_after(file_contents(arena, *path, SOURCE_MAX_BYTES), root);
        buffer_printf(recipe->script,
                      "mkdir -p %s/%s && printf '#include \"%%s\"\\n' %s%s >%s/%s\n", copy,
                      shell_quote(arena, path_folder(arena, to)), copy,
                      shell_quote(arena, arena_copy(arena, bytes_until(rest, "\""))), copy,
                      shell_quote(arena, to));
    }
}

static void reproduce(const struct recipe *recipe) {
    const struct observation *observation = &project_parts_of(recipe->build)->observation;
    struct arena *arena = recipe->arena;
    recipe_choose_compiler(recipe);
    if (!observation->folder) {
        recipe_run_parts(recipe, (const char *[]){observation->graph->root, NULL}, "\"$PWD\"");
        return;
    }
    struct build_plan plan = observation_plan(recipe->project, recipe->build->target, observation,
                                              "$(command -v \"$CC\")");
    const char *copy = arena_printf(arena, "\"$work\"/%s", shell_quote(arena, plan.project));
    buffer_add_text(recipe->script,
                    "export SRC=\"$work/src\" OUT=\"$work/out\" WORK=\"$work/work\" "
                    "fuzzgate_DIR=\"$here/cmake\"\n");
    recipe_copy_files(recipe, &plan);
    buffer_printf(recipe->script, "(cd %s && CC=$cc env %s bash -c %s) || exit 2\n", copy,
                  shell_join(arena, recipe->build->target->env),
                  shell_quote(arena, build_dir_script(arena, &plan)));
    write_forwarded_headers(recipe, observation->graph->root, copy);
    recipe_run_parts(recipe,
                     (const char *[]){observation->graph->root, observation->graph->objects, NULL},
                     copy);
}

const struct kind_running project_running = {.metrics_program = harness_program,
                                             .reproduce = reproduce,
                                             .bundle_flags = c_bundle_flags,
                                             .bundle_file = "cmake/fuzzgate-config.cmake"};
