#include "kinds/c/plan.h"

#include "base/files.h"
#include "base/text.h"

struct build_plan plan_for_command(struct project *project, const char *command) {
    struct arena *arena = &project->arena;
    const char *name = path_name(project->working_root ? project->working_root : project->root);
    return (struct build_plan){
        .project = path_join(arena, "src", target_name_from(arena, *name ? name : "project")),
        .command = command,
        .fix = "fix the build; it runs on a copy of the files that git does not ignore, with $CC, "
               "$CXX, $CFLAGS, $LIB_FUZZING_ENGINE and $OUT"};
}

const char *plan_shortfall(struct arena *arena, const struct build_plan *plan, struct bytes asked) {
    struct strings all = {0}, packages = {0}, clauses = {0};
    strings_extend(arena, &all, plan->packages);
    for (struct bytes line; bytes_next_line(&asked, &line);)
        strings_add(arena, &all, arena_copy(arena, line));
    for (size_t i = 0; i < all.count; i++)
        if (!strings_contain(packages, all.items[i]))
            strings_add(arena, &packages, all.items[i]);
    strings_extend(arena, &clauses, plan->gaps);
    if (packages.count)
        strings_add(
            arena, &clauses,
            arena_printf(arena, "its build asks for these packages, and fuzzgate installs none: %s",
                         strings_join(arena, packages, " ")));
    return clauses.count ? strings_join(arena, clauses, "; ") : NULL;
}
