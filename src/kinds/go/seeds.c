#include "kinds/go/seeds.h"

#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "build/kind.h"
#include "kinds/go/input.h"
#include "kinds/go/mirror.h"
#include "runner/environment.h"
#include "runner/worker.h"

#include <unistd.h>

enum { LISTING_MAX_BYTES = 1 << 30 };

static void add_seed_place(struct builder *builder, struct build *build, const char *place) {
    strings_add_once(&builder->project->arena, &build_amend(builder, build)->seeds, place);
}

bool go_seeds_add_placeholder(struct builder *builder, struct build *build, struct error *error) {
    const char *path =
        path_join(&builder->project->arena, builder_folder(builder, "go seeds"), "f.Add");
    add_seed_place(builder, build, path);
    return path_exists(path) || file_replace(path, bytes_of(GO_ADDED_SEEDS), error);
}

/* They have the names that `go test` gives them. Another run may be reading the folder. */
static bool store_seeds(struct bytes rest, const char *folder, struct error *error) {
    bool ok = folder_make(folder, error);
    for (size_t number = 0; ok; number++) {
        SCOPED(arena) arena = {0};
        const char *path = arena_printf(&arena, "%s/seed#%zu", folder, number);
        if (!rest.size && unlink(path) != 0)
            break;
        if (!rest.size)
            continue;
        struct bytes seed = bytes_of(rest.data + 1);
        rest = (struct bytes){seed.data + seed.size, rest.size - seed.size - 1};
        ok = bytes_equal(file_contents(&arena, path, seed.size), seed) ||
             file_replace_lazily(path, seed, error);
    }
    return ok;
}

static bool run_setup(struct arena *arena, const struct build *build, struct sandbox *sandbox,
                      struct task *task, struct bytes *listing, struct error *error) {
    const struct target *target = build->target;
    struct launch launch = {variant_command(arena, build->variants)};
    const char *inputs;
    if (!sandbox_for_build(sandbox, build, error) ||
        !go_mirror(arena, build, sandbox, &launch.folder, &inputs, error))
        return false;
    const char *path = path_join(arena, sandbox->files, "listing");
    STRINGS_ADD(arena, &launch.argv, "-test.v", "-test.run=^$",
                arena_printf(arena, "-test.fuzz=^%s$", target_binary(target)),
                arena_printf(arena, "-test.fuzzcachedir=%s", sandbox->files));
    STRINGS_PRINTF(arena, &launch.environment, "FUZZGATE_GO_LISTING=%s", path);
    environment_whole(arena, target, PURPOSE_PROBE, &launch.environment);
    bool ok =
        sandbox_run(sandbox, task, launch, now() + fmax(START_SECONDS, target->timeout), error);
    *listing = file_contents(arena, path, LISTING_MAX_BYTES);
    return ok;
}

bool go_seeds_list(struct builder *builder, struct build *build, struct error *error) {
    struct arena *arena = &builder->project->arena;
    struct go_program *program = go_program_of(build);
    SCOPED(arena) scratch = {0};
    struct task task = {.keep_end = true};
    struct sandbox sandbox = {0};
    struct bytes listing = {0}, types = {0};
    bool ok = run_setup(&scratch, build, &sandbox, &task, &listing, error);
    sandbox_close(&sandbox);
    program->setup_output =
        arena_copy(arena, bytes_tail(buffer_view(&task.output), SHOWN_LOG_BYTES));
    task_release(&task);
    if (!ok)
        return false;
    bytes_next_line(&listing, &types);
    program->arguments = go_arguments_parse(arena, types);
    program->owners = arena_text(arena, listing.size ? listing.data : "");
    if (listing.size)
        listing = (struct bytes){listing.data + strlen(program->owners),
                                 listing.size - strlen(program->owners)};
    /* Once the list is written, how TestMain ends says nothing about the setup. */
    if (!types.size && !task_succeeded(&task)) {
        build->blocker = (struct blocker){
            arena_printf(arena, "it %s before its first input",
                         task.timed_out ? "hung" : describe_ending(arena, task.wait_status)),
            "fix what runs before f.Fuzz, or provide what that needs", program->setup_output};
        return true;
    }
    const char *folder = builder_folder(
        builder, arena_printf(arena, "go seeds %s %s", path_absolute(arena, build->target->place),
                              build->target->name));
    add_seed_place(builder, build, folder);
    return store_seeds(listing, folder, error);
}
