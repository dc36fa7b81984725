#include "kinds/script/layout.h"

#include "base/files.h"
#include "base/text.h"
#include "config/discover.h"
#include "config/sources.h"
#include "kinds/c/copies.h"
#include "kinds/script/config.h"
#include "kinds/script/dockerfile.h"
#include "kinds/script/own_name.h"

enum { LEFT_OUT_SHOWN = 3, LEFT_OUT_MAX_BYTES = 60 };

#define CLUSTERFUZZLITE ".clusterfuzzlite"

/* Paths in the image are absolute here, and lose their first slash in the plan. */
struct layout {
    struct arena *arena;
    const char *script, *beside;
    struct strings names; /* of the project */
    struct image image;
    const char *project;
    bool context_is_root; /* and not the folder of the Dockerfile */
    struct build_plan plan;
    struct buffer setup;
};

static bool has_dockerfile(struct arena *arena, const char *beside) {
    const char *path = path_join(arena, beside, "Dockerfile");
    return file_mentions(path, "oss-fuzz-base") || file_mentions(path, "$SRC");
}

static bool is_for_oss_fuzz(struct arena *arena, const char *script) {
    const char *beside = path_folder(arena, script);
    return strcmp(path_name(beside), CLUSTERFUZZLITE) == 0 || strcasestr(script, "oss-fuzz") ||
           strcasestr(script, "ossfuzz") || strcasestr(script, "oss_fuzz") ||
           has_dockerfile(arena, beside) || project_yaml_value(arena, beside, "main_repo");
}

static bool copies_context(const struct image_copy *copy) {
    return strcmp(copy->from, ".") == 0 || strcmp(copy->from, "./") == 0;
}

static const char *in_folder(struct arena *arena, const char *folder, const char *name) {
    return strcmp(folder, ".") == 0 ? name : path_join(arena, folder, name);
}

/* A clone that the user has supplied is a dependency, whatever its name. */
static size_t rank_clone(const struct layout *layout, const struct image_fetch *clone) {
    struct arena *arena = layout->arena;
    size_t by_url = own_name_rank(layout->names, repository_name(arena, clone->url));
    size_t by_folder = own_name_rank(layout->names, path_name(clone->to));
    const char *workdir = layout->image.workdir, *name = path_name(clone->to);
    bool supplied =
        strcmp(layout->beside, ".") != 0 && path_exists(path_join(arena, layout->beside, name));
    return 4 * (by_url > by_folder ? by_url : by_folder) +
           (workdir && path_is_within(clone->to, workdir) ? 2 : 0) + !supplied;
}

static bool downloads_project(const struct layout *layout) {
    const struct image_fetches *fetches = &layout->image.fetches;
    FOR_EACH(one, *fetches)
        if (!one->is_clone &&
            own_name_rank(
                layout->names,
                arena_copy(layout->arena, bytes_until(bytes_of(path_name(one->to)), "-_."))))
            return true;
    return false;
}

/* ClusterFuzzLite's Dockerfile copies the project, and OSS-Fuzz's clones it. */
static void find_project(struct layout *layout) {
    const struct image *image = &layout->image;
    const struct image_copy *whole = NULL;
    const char *clone = NULL;
    size_t best = 0;
    FOR_EACH(one, image->copies)
        whole = !whole && copies_context(one) && one->to[1] ? one : whole;
    FOR_EACH(one, image->fetches)
        if (one->is_clone && one->to[1] && rank_clone(layout, one) > best)
            clone = one->to, best = rank_clone(layout, one);
    layout->context_is_root =
        whole && (best < 4 || strcmp(path_name(layout->beside), CLUSTERFUZZLITE) == 0);
    layout->project = layout->context_is_root ? whole->to : clone;
    /* The project may be a release that is downloaded, and then every clone is a dependency. */
    if (!layout->context_is_root && best < 2 && downloads_project(layout))
        layout->project = NULL;
    if (!layout->project && image->workdir && text_starts(image->workdir, "/src/"))
        layout->project = arena_printf(layout->arena, "/src/%.*s",
                                       (int)strcspn(image->workdir + strlen("/src/"), "/"),
                                       image->workdir + strlen("/src/"));
}

static void add_copy(struct layout *layout, const char *from, const char *to, bool is_dependency) {
    *LIST_PUSH(layout->arena, &layout->plan.copies) = (struct copy){from, to + 1, is_dependency};
}

static void add_gap(struct layout *layout, const char *gap) {
    strings_add(layout->arena, &layout->plan.gaps, gap);
}

static void link_to_project(struct layout *layout, const char *path) {
    struct arena *arena = layout->arena;
    buffer_printf(&layout->setup,
                  "mkdir -p \"$root\"%s\n[ -e \"$root\"%s ] || ln -s \"$root\"%s \"$root\"%s\n",
                  shell_quote(arena, path_folder(arena, path)), shell_quote(arena, path),
                  shell_quote(arena, layout->project), shell_quote(arena, path));
}

/* Scripts count on the files beside them being in $SRC, also where no Dockerfile says so. */
static void copy_neighbours(struct layout *layout, struct project *project) {
    if (strcmp(layout->project, "/src") == 0)
        return;
    if (*layout->script == '/') {
        add_copy(layout, layout->script,
                 path_join(layout->arena, "/src", path_name(layout->script)), false);
        return;
    }
    if (strcmp(layout->beside, ".") != 0) {
        add_copy(layout, layout->beside, "/src", false);
        return;
    }
    struct strings files = copies_project_files(project);
    for (size_t i = 0; i < files.count; i++)
        if (!strchr(files.items[i], '/') && !path_is_folder(files.items[i]))
            add_copy(layout, files.items[i], path_join(layout->arena, "/src", files.items[i]),
                     false);
}

static bool is_project_folder(const struct layout *layout, const char *path) {
    return path_is_within(layout->project, path) &&
           path_is_folder(arena_printf(layout->arena, ".%s", path + strlen(layout->project)));
}

/* Users move OSS-Fuzz's folder into their project as it is, so both contexts are tried. */
static struct strings sources_of(const struct layout *layout, const char *pattern) {
    struct arena *arena = layout->arena;
    struct strings paths = {0};
    const char *plain = path_absolute(arena, path_join(arena, "/", pattern)) + 1;
    const char *near = *plain ? in_folder(arena, layout->beside, plain) : layout->beside;
    if (!pattern_expand(arena, layout->context_is_root ? plain : near, &paths))
        pattern_expand(arena, layout->context_is_root ? near : plain, &paths);
    return paths;
}

static void copy_as_dockerfile(struct layout *layout, const struct image_copy *copy) {
    struct arena *arena = layout->arena;
    if (copies_context(copy) && (layout->context_is_root || strcmp(layout->beside, ".") == 0)) {
        link_to_project(layout, copy->to);
        return;
    }
    struct strings paths = sources_of(layout, copy->from);
    bool into_folder = copy->into_folder || paths.count > 1 || is_project_folder(layout, copy->to);
    for (size_t i = 0; i < paths.count; i++)
        add_copy(layout, paths.items[i],
                 into_folder && !path_is_folder(paths.items[i])
                     ? path_join(arena, copy->to, path_name(paths.items[i]))
                     : copy->to,
                 false);
    if (!paths.count && !strpbrk(copy->from, "*?["))
        add_gap(layout,
                arena_printf(arena, "its Dockerfile copies %s, which is missing from %s",
                             copy->from, layout->context_is_root ? "the project" : layout->beside));
}

static bool has_contents(const char *path) {
    return path_exists(path) && !folder_is_empty(path);
}

static void supply(struct layout *layout, const struct image_fetch *fetch) {
    struct arena *arena = layout->arena;
    const char *path = in_folder(arena, layout->beside, path_name(fetch->to));
    if (strcmp(fetch->to, layout->project) == 0 ||
        (path_is_within(layout->project, fetch->to) &&
         has_contents(fetch->to + strlen(layout->project) + 1)))
        return;
    if (has_contents(path))
        add_copy(layout, path, fetch->to, true);
    else if (fetch->is_clone && layout->context_is_root &&
             own_name_rank(layout->names, repository_name(arena, fetch->url)))
        link_to_project(layout, fetch->to);
    else if (fetch->is_clone)
        add_gap(layout, arena_printf(arena,
                                     "its Dockerfile clones %s, which you supply with `git "
                                     "submodule add %s %s`, or as a copy or a link at that path",
                                     path_name(fetch->to), shell_quote(arena, fetch->url),
                                     shell_quote(arena, path)));
    else
        add_gap(layout, arena_printf(arena, "its Dockerfile downloads %s, which you supply as %s",
                                     fetch->url, path));
}

static void name_left_out(struct layout *layout) {
    struct strings all = layout->image.left_out, shown = {0};
    for (size_t i = 0; i < all.count && i < LEFT_OUT_SHOWN; i++)
        strings_add(layout->arena, &shown,
                    arena_printf(layout->arena, "`%.*s`", LEFT_OUT_MAX_BYTES, all.items[i]));
    if (all.count > shown.count)
        strings_add(layout->arena, &shown,
                    arena_printf(layout->arena, "and %zu more", all.count - shown.count));
    if (all.count)
        add_gap(layout, arena_printf(layout->arena, "these steps of its Dockerfile are not run: %s",
                                     strings_join(layout->arena, shown, ", ")));
}

/* The compilers and folders are ours to choose, and the target's `env` wins over the image's. */
static bool may_set(struct arena *arena, const struct target *target, const char *assignment) {
    static const char *const ours[] = {
        "CC",     "CXX",       "SRC",          "OUT",  "WORK",           "LIB_FUZZING_ENGINE",
        "HOME",   "SANITIZER", "ARCHITECTURE", "root", "FUZZING_ENGINE", "LD_PRELOAD",
        "prefix", NULL};
    return text_index(arena_copy(arena, bytes_until(bytes_of(assignment), "=")), ours) < 0 &&
           !environment_value(target->env, assignment);
}

/* A command fails where it needs a dependency that is missing, and the script may do without. */
static void add_steps(struct layout *layout, const struct target *target) {
    struct arena *arena = layout->arena;
    const struct image_steps *steps = &layout->image.steps;
    FOR_EACH(step, *steps)
        if (step->type == STEP_RUN)
            buffer_printf(&layout->setup,
                          "(cd \"$root\"%s && eval \"$(relocate <<<%s)\") &>/dev/null || true\n",
                          shell_quote(arena, step->folder), shell_quote(arena, step->text));
        else if (may_set(arena, target, step->text))
            buffer_printf(&layout->setup, "eval %s\"$(relocate <<<%s)\"\n",
                          step->type == STEP_ENV ? "export " : "", shell_quote(arena, step->text));
}

/* The script's place in the image. */
static const char *script_in_image(const struct layout *layout, size_t first_copy) {
    if (strcmp(path_name(layout->script), "Dockerfile") == 0)
        return "/src/build.sh";
    for (size_t i = layout->plan.copies.count; i-- > first_copy;)
        if (strcmp(layout->plan.copies.items[i].from, layout->script) == 0)
            return arena_printf(layout->arena, "/%s", layout->plan.copies.items[i].to);
    /* A script outside the project has only its copy in $SRC. */
    return *layout->script == '/' ? path_join(layout->arena, "/src", path_name(layout->script))
                                  : path_join(layout->arena, layout->project, layout->script);
}

/* What OSS-Fuzz's image has besides the variables of every build. */
static void add_image_tools(struct layout *layout) {
    struct arena *arena = layout->arena;
    const char *language = project_yaml_value(arena, layout->beside, "language");
    if (language && strcmp(language, "c") == 0)
        buffer_add_text(&layout->setup, "export FUZZING_LANGUAGE=c\n");
    buffer_printf(&layout->setup,
                  "export PROJECT_NAME=${PROJECT_NAME-%s}\n"
                  "provide python python3\n"
                  "for tool in ar nm ranlib objcopy strip; do\n"
                  "    command -v llvm-$tool >/dev/null || provide llvm-$tool $tool\ndone\n",
                  shell_quote(arena, path_name(layout->project)));
}

static void add_start(struct layout *layout, const char *script) {
    struct arena *arena = layout->arena;
    const char *workdir = layout->image.workdir ? layout->image.workdir
                          : layout->image.copies.count || layout->image.fetches.count
                              ? "/src"
                              : layout->project;
    const char *quoted = shell_quote(arena, script), *folder = shell_quote(arena, workdir);
    /* bash takes a byte order mark and carriage returns for parts of commands. */
    buffer_printf(
        &layout->setup,
        "[ ! -f \"$root\"%s ] || LC_ALL=C sed -i '1s/^\\xEF\\xBB\\xBF//; s/\\r$//' \"$root\"%s\n",
        quoted, quoted);
    if (layout->plan.for_oss_fuzz)
        buffer_printf(&layout->setup,
                      "export PATH=$root/bin:$prefix/bin:$PATH:$OUT\n"
                      "for file in \"$root\"%s \"$SRC\"/*.sh; do\n"
                      "    [ ! -f \"$file\" ] || relocate -i \"$file\"\ndone\n",
                      quoted);
    buffer_printf(&layout->setup, "mkdir -p \"$root\"%s\ncd \"$root\"%s\n", folder, folder);
    layout->plan.command = arena_printf(arena, "exec bash -eux \"${SRC%%/src}\"%s", quoted);
}

struct build_plan layout_plan(struct project *project, const struct target *target) {
    struct arena *arena = &project->arena;
    struct layout layout = {arena, .plan = plan_for_command(project, target->place)};
    if (!build_is_script(target->place))
        return layout.plan;
    layout.script = path_relative(project->root, path_absolute(arena, target->place));
    layout.beside = path_folder(arena, layout.script);
    layout.names = own_names(project, layout.beside);
    layout.plan.for_oss_fuzz = is_for_oss_fuzz(arena, layout.script);
    if (has_dockerfile(arena, layout.beside))
        layout.image = dockerfile_read(
            arena, file_contents(arena, path_join(arena, layout.beside, "Dockerfile"),
                                 SEARCHED_MAX_BYTES));
    find_project(&layout);
    const char *name =
        layout.project ? NULL : own_name_in_script(arena, layout.script, layout.names);
    if (!layout.project)
        layout.project =
            name ? path_join(arena, "/src", name) : arena_printf(arena, "/%s", layout.plan.project);
    layout.plan.project = layout.project + 1;
    layout.plan.packages = layout.image.packages;

    copy_neighbours(&layout, project);
    for (size_t i = 0; i < layout.image.fetches.count; i++)
        supply(&layout, &layout.image.fetches.items[i]);
    size_t first_copy = layout.plan.copies.count;
    for (size_t i = 0; i < layout.image.copies.count; i++)
        copy_as_dockerfile(&layout, &layout.image.copies.items[i]);
    name_left_out(&layout);
    if (layout.plan.for_oss_fuzz)
        add_image_tools(&layout);
    add_steps(&layout, target);
    add_start(&layout, script_in_image(&layout, first_copy));
    layout.plan.setup = arena_copy(arena, buffer_view(&layout.setup));
    buffer_release(&layout.setup);
    return layout.plan;
}
