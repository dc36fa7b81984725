/* Go's fuzz tests. Each package's tests become one program, which Go's own cache keeps current. */
#include "build/kind.h"

#include "base/files.h"
#include "base/text.h"
#include "build/languages.h"
#include "corpus/go_input.h"

#include <sys/stat.h>

enum { FIRST_WITH_FULL_PATHS = 21 };

const struct compiler *go_find(struct toolchain *toolchain, const char *wish,
                               struct obstacle *obstacle) {
    struct arena *arena = toolchain->arena;
    struct compiler *go = toolchain_program(toolchain, wish ? wish : "go");
    struct launch launch = {0};
    STRINGS_ADD(arena, &launch.argv, wish ? wish : "go", "env", "GOVERSION");
    if (go && (go->version = command_output(arena, launch)))
        return go;
    *obstacle = (struct obstacle){arena_printf(arena, "%s is not installed", launch.argv.items[0]),
                                  "install Go 1.18 or later, and put it on PATH", NULL, true};
    return NULL;
}

static bool has_test(struct arena *arena, const struct target *target) {
    struct strings names = {0};
    const char *start = arena_printf(arena, "func %s(", target_binary(target));
    if (!folder_names(arena, target->go, &names, &(struct error){0}))
        return false;
    for (size_t i = 0; i < names.count; i++)
        if (text_ends(names.items[i], "_test.go") &&
            file_mentions(path_join(arena, target->go, names.items[i]), start))
            return true;
    return false;
}

static void prepare(struct builder *builder, struct build *build) {
    struct arena *arena = &builder->project->arena;
    const struct target *target = build->target;
    const struct compiler *go = go_find(&builder->toolchain, target->toolchain, &build->obstacle);
    if (!go)
        return;
    build->compiler = go;
    build_amend(builder, build)->sanitizers &= SANITIZE_THREAD;
    if (!has_test(arena, target))
        build->obstacle = (struct obstacle){
            arena_printf(arena, "%s has no test %s", target->go, target_binary(target)),
            "name the target after its Fuzz function, or give that under `binary`"};
}

/* Notes the project's packages that the test needs, and returns the flag that measures those. */
static const char *list_packages(struct builder *builder, struct build *build, const char *folder) {
    struct arena *arena = &builder->project->arena;
    struct launch launch = {.folder = folder};
    struct strings names = {0};
    STRINGS_ADD(arena, &launch.argv, build->compiler->path, "list", "-deps", "-test", "-f",
                "{{if not .Standard}}{{.ImportPath}}\t{{.Dir}}{{end}}", ".");
    strings_extend(arena, &launch.environment, build->target->env);
    strings_add(arena, &launch.environment, arena_printf(arena, "PWD=%s", folder));
    environment_inherit(arena, &launch.environment);
    const char *list = command_output(arena, launch);
    for (struct bytes rest = bytes_of(list ? list : ""), line; bytes_next_line(&rest, &line);) {
        const char *name = arena_copy(arena, bytes_until(line, " \t")),
                   *place = arena_copy(arena, bytes_after(line, "\t"));
        if (!path_is_within(builder->project->root, place) || text_ends(name, ".test") ||
            text_ends(name, "_test") || strings_contain(names, name))
            continue;
        strings_add(arena, &names, name);
        strings_add(arena, &build->files_read, place);
    }
    build->packages = names;
    return arena_printf(arena, "-coverpkg=%s", names.count ? strings_join(arena, names, ",") : ".");
}

static const char *compile(struct builder *builder, struct build *build,
                           const struct variant *variant) {
    const char *mode = variant->for_coverage ? "-coverpkg" : "-fuzz=.";
    bool race = variant->sanitizers != 0;
    struct arena *arena = &builder->project->arena;
    struct launch launch = {.folder = path_absolute(arena, build->target->go)};
    struct stat before = {0}, after = {0};
    const char *key =
        arena_printf(arena, "go %s %s %s %d %s", mode, build->compiler->version, launch.folder,
                     race, strings_join(arena, build->target->env, " "));
    const char *binary = path_join(arena, builder_folder(builder, key), "test");
    if (variant->for_coverage)
        mode = list_packages(builder, build, launch.folder);
    if (builder_recall(builder, key))
        return binary;
    STRINGS_ADD(arena, &launch.argv, build->compiler->path, "test", "-c", "-vet=off",
                "-trimpath=false", mode, "-o", binary, race ? "-race" : NULL);
    strings_extend(arena, &launch.environment, build->target->env);
    strings_add(arena, &launch.environment, arena_printf(arena, "PWD=%s", launch.folder));
    environment_inherit(arena, &launch.environment);
    stat(binary, &before);
    build_run(builder, build, launch, "mend the package, until `go test` builds it");
    if (!build->obstacle.reason && stat(binary, &after) != 0)
        build->obstacle =
            (struct obstacle){"its package has no test that is built here",
                              "check the build constraints; tags go under `env`, in GOFLAGS"};
    build->commands_run += before.st_ino != after.st_ino;
    if (!build->obstacle.reason)
        builder_remember(builder, key, binary);
    return binary;
}

static bool make_one(struct builder *builder, struct build *build, struct variant *variant,
                     struct error *error) {
    struct arena *arena = &builder->project->arena;
    variant->binary = compile(builder, build, variant);
    if (bytes_number(bytes_after(bytes_of(build->compiler->version), "."), 10) >=
        FIRST_WITH_FULL_PATHS)
        strings_add(arena, &variant->arguments, "-test.fullpath");
    if (variant != build->variants)
        return true;
    const char *stand_in = path_join(arena, builder_folder(builder, "go seeds"), "f.Add");
    strings_add(arena, &build_amend(builder, build)->seeds, stand_in);
    return path_exists(stand_in) || file_replace(stand_in, bytes_of(GO_ADDED_SEEDS), error);
}

const struct build_kind go_kind = {ENGINE_BIT(ENGINE_GO), "it is a Go test", prepare,
                                   .make_one = make_one};
