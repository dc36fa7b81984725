/* Targets that list their source files. */
#include "kinds/c/build.h"
#include "base/text.h"
#include "kinds/c/compile.h"
#include "kinds/sources/config.h"

static void prepare(struct builder *builder, struct build *build) {
    struct arena *arena = &builder->project->arena;
    struct c_program *parts = arena_take(arena, sizeof *parts);
    struct error error;
    build->parts = parts;
    if (sources_expand(arena, build->target, &build->sources, &error))
        prepare_compiler(builder, build);
    else
        build->blocker = blocker_of_error(arena, &error, false);
    for (size_t i = 0; i < build->sources.count; i++)
        *LIST_PUSH(arena, parts) = (struct c_unit){
            build->sources.items[i], .language = source_language(build->sources.items[i])};
}

static struct blocker explain(struct arena *arena, struct bytes output, bool is_link) {
    if (bytes_contain(output, "undefined reference to `LLVMFuzzerTestOneInput'"))
        return (struct blocker){"the build failed: no source defines LLVMFuzzerTestOneInput",
                                "add the harness to `sources`; in C++ declare it extern \"C\""};
    if (bytes_contain(output, "multiple definition of `main'"))
        return (struct blocker){"the build failed: a source defines main",
                                "leave that file out of `sources`; or, to fuzz that main, set "
                                "`program: [NAME, \"@@\"]` or put `-- @@` after the files"};
    if (bytes_contain(output, "' file not found") || bytes_contain(output, ".h: No such file"))
        return blocker_of_output(arena, output,
                                 "add its folder to `cflags` with -I; if the project's build "
                                 "writes that header, make this a `project` or a `build` target");
    return blocker_of_output(arena, output,
                             is_link
                                 ? "add the missing file to `sources`, or the library to `ldflags`"
                                 : "fix the source, or the target's `cflags`");
}

static bool make_all(struct builder *builder, struct build *const *builds, size_t count,
                     struct error *error) {
    return c_make_programs(builder, builds, count, explain, error);
}

const struct kind_building sources_building = {C_ENGINES, .uses_engine_compiler = true,
                                               .prepare = prepare, .make_all = make_all,
                                               .verify = c_check_sanitizers};
