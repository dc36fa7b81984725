#include "kinds/project/observe.h"

#include "base/fields.h"
#include "base/files.h"
#include "base/text.h"

#include "kinds/c/copies.h"
#include "kinds/c/edits.h"
#include "kinds/c/product.h"
#include "kinds/project/config.h"
#include "kinds/project/introspect.h"
#include "kinds/project/leaves.h"
#include "kinds/project/overlay.h"
#include "kinds/project/systems.h"

#include <stdlib.h>
#include <sys/stat.h>

enum { LOG_MAX_BYTES = 1 << 30, FAILURE_MAX_BYTES = 1 << 24 };

/* The folder in the project's copy where CMake and Meson build. */
#define MADE_FOLDER "_generated"

/* The text of share/observe_build.sh, which the build embeds. */
extern const char observe_build_text[];

#define RECORD struct usage_flags
static const struct field usage_fields[] = {
    {"c", AT(c)}, {"cxx", AT(cxx)}, {"link", AT(link)}, {0}};
#undef RECORD

struct log {
    const char *path;
    struct timespec written;
};

static int by_age(const void *first, const void *second) {
    struct timespec a = ((const struct log *)first)->written,
                    b = ((const struct log *)second)->written;
    return a.tv_sec != b.tv_sec ? (a.tv_sec > b.tv_sec) - (a.tv_sec < b.tv_sec)
                                : (a.tv_nsec > b.tv_nsec) - (a.tv_nsec < b.tv_nsec);
}

/* Each process writes a log of its own, so that long commands do not mix. */
static bool join_logs(struct arena *arena, const char *folder, const char *to,
                      struct error *error) {
    struct strings paths = {0};
    struct stat status;
    SCOPED(buffer) all = {0};
    if (path_exists(folder) && !folder_files(arena, folder, &paths, error))
        return false;
    struct log *logs = arena_take(arena, (paths.count + 1) * sizeof *logs);
    for (size_t i = 0; i < paths.count; i++)
        logs[i] =
            (struct log){paths.items[i], stat(paths.items[i], &status) == 0 ? status.st_mtim
                                                                            : (struct timespec){0}};
    qsort(logs, paths.count, sizeof *logs, by_age);
    for (size_t i = 0; i < paths.count; i++)
        buffer_add(&all, file_contents(arena, logs[i].path, LOG_MAX_BYTES));
    return file_replace_lazily(to, buffer_view(&all), error);
}

/* A record is the number of arguments, the tool, the folder and the arguments, each with a NUL. */
static struct commands parse_log(struct arena *arena, struct bytes log) {
    static const char *const tools[] = {
        [TOOL_CC] = "cc", [TOOL_CXX] = "c++", [TOOL_AR] = "ar", NULL};
    enum { HEAD_WORDS = 3 };
    struct strings words = {0};
    struct commands commands = {0};
    for (size_t at = 0; at < log.size; at += strlen(log.data + at) + 1)
        strings_add(arena, &words, log.data + at);
    for (size_t at = 0, count; at + HEAD_WORDS <= words.count; at += HEAD_WORDS + count) {
        int tool = text_index(words.items[at + 1], tools);
        count = bytes_number(bytes_of(words.items[at]), 10);
        if (tool < 0 || count > words.count - at - HEAD_WORDS)
            break;
        *LIST_PUSH(arena, &commands) =
            command_parse(arena, (enum tool)tool, words.items[at + 2],
                          (struct strings){words.items + at + HEAD_WORDS, count, 0});
    }
    return commands;
}

static bool save_leaves(struct arena *arena, struct strings intact, struct built_copy built,
                        struct bytes read_log, const char *product, struct error *error) {
    struct commands commands = parse_log(
        arena, file_contents(arena, path_join(arena, product, "commands"), LOG_MAX_BYTES));
    struct strings leaves = leaves_among(arena, intact, built, read_log, commands);
    return file_replace_lazily(path_join(arena, product, PRODUCT_LEAVES),
                               bytes_of(strings_join(arena, leaves, "\n")), error);
}

static bool keep(const char *copy, const char *out, struct bytes read_log, const char *product,
                 struct error *error) {
    SCOPED(arena) arena = {0};
    struct usage_flags usage = introspect(&arena, path_join(&arena, copy, MADE_FOLDER), out);
    json_auto_t *flags = fields_write(json_object(), usage_fields, &usage);
    const char *failure = path_join(&arena, out, "failure");
    struct built_copy built = {copy, path_folder(&arena, out)};
    struct strings intact = {0};
    /* An edit may let a part that failed go on, so such a build outlasts none. */
    return overlay_save(&arena, built, product, &intact, error) &&
           join_logs(&arena, path_join(&arena, out, "commands"),
                     path_join(&arena, product, "commands"), error) &&
           json_save(path_join(&arena, product, "usage.json"), flags, error) &&
           (path_exists(failure) ? file_copy(failure, path_join(&arena, product, "failure"), error)
                                 : save_leaves(&arena, intact, built, read_log, product, error));
}

/* All that the tree has, and not only those of some targets, so that one build serves every run. */
static const struct strings *harnesses_in(struct project *project) {
    struct strings files = copies_project_files(project),
                   *harnesses = arena_take(&project->arena, sizeof *harnesses);
    FOR_EACH(path, files)
        if (source_language(*path) != LANGUAGE_NONE && !source_is_vendored(*path) &&
            source_defines_harness(*path))
            strings_add(&project->arena, harnesses, *path);
    return harnesses;
}

static struct strings harnesses_for(struct builder *builder, const struct target *target) {
    struct arena *arena = &builder->project->arena;
    const struct strings *all = builder_recall(builder, "harnesses");
    const char *own = project_harness(arena, builder->project->root, target);
    struct strings harnesses = {0};
    if (!all)
        builder_remember(builder, "harnesses", all = harnesses_in(builder->project));
    strings_extend(arena, &harnesses, *all);
    /* The build knows nothing of a file outside the tree, but has to make the libraries for it. */
    if (own)
        strings_add_once(arena, &harnesses, *own == '/' ? "fuzzgate-outside.c" : own);
    return harnesses;
}

/* Programs with `fuzz` in their names are built in any case. */
static void add_program(struct arena *arena, const struct target *target, struct strings *names) {
    const char *name = path_name(target_binary(target));
    if (!project_keys_of(target)->harness && !strstr(name, "fuzz"))
        strings_add_once(arena, names, name);
}

static struct strings programs_beside(struct project *project, const struct target *target) {
    struct strings names = {0};
    FOR_EACH(other, project->config.targets)
        if ((*other)->kind == target->kind && strcmp((*other)->place, target->place) == 0)
            add_program(&project->arena, *other, &names);
    add_program(&project->arena, target, &names);
    strings_sort(&names);
    return names;
}

/* The target's flags name paths from the root, and a build runs in other folders. */
static const char *anchored_flags(struct project *project, struct strings flags) {
    struct arena *arena = &project->arena;
    struct command command = command_parse(arena, TOOL_CC, project->root, flags);
    FOR_EACH(input, command.inputs)
        strings_add_once(arena, &command.flags, *input);
    return shell_quote(arena, shell_join(arena, command.flags));
}

struct build_plan observation_plan(struct project *project, const struct target *target,
                                   const struct observation *observation, const char *cc) {
    struct arena *arena = &project->arena;
    const char *file = path_relative(project->root, path_absolute(arena, target->place));
    const char *command = arena_printf(
        arena,
        "set +x\nsystem=%s scope=%s folder=%s\noptions=(%s)\nharnesses=(%s)\nprograms=(%s)\n"
        "plain_cc=%s \nplain_cflags=%s\nplain_ldflags=%s\n%s",
        system_of(file)->function, observation->scope == SCOPE_ALL ? "all" : "needed",
        shell_quote(arena, path_folder(arena, file)),
        shell_join(arena, project_keys_of(target)->configure),
        shell_join(arena, observation->harnesses),
        shell_join(arena, programs_beside(project, target)), cc,
        anchored_flags(project, target->cflags), anchored_flags(project, target->ldflags),
        observe_build_text);
    struct build_plan plan = plan_for_command(project, command);
    plan.fix = "fix the build, or give it the options that it needs under `configure`; it runs on "
               "a copy of the files that git does not ignore";
    plan.keep = keep;
    return plan;
}

static bool open_graph(struct builder *builder, struct observation *observation,
                       struct error *error) {
    struct arena *arena = &builder->project->arena;
    struct overlay overlay;
    if ((observation->graph = (struct graph *)builder_recall(builder, observation->folder)))
        return true;
    if (!overlay_open(&overlay, arena, observation->folder, error))
        return false;
    observation->graph = arena_take(arena, sizeof *observation->graph);
    *observation->graph =
        (struct graph){overlay.root, overlay.objects, overlay.copy, overlay.files};
    builder_remember(builder, observation->folder, observation->graph);
    return true;
}

bool observation_make(struct observation *observation, struct builder *builder, struct build *build,
                      enum scope scope, struct error *error) {
    struct arena *arena = &builder->project->arena;
    const char *cc = shell_quote(arena, build->compiler->path);
    *observation = (struct observation){scope, harnesses_for(builder, build->target)};
    struct build_plan plan = observation_plan(builder->project, build->target, observation, cc);
    struct variant plain = {"plain", .engine = ENGINE_NATIVE, .compiler = build->compiler};
    const struct product *product;
    if (!product_make(builder, build, &plain, &plan, &product, error))
        return false;
    observation->folder = product->folder;
    observation->manifest = product->manifest;
    observation->version = product->version;
    observation->edited = product->edited;
    observation->output = arena_copy(arena, product->output);
    return build->blocker.reason || open_graph(builder, observation, error);
}

static struct command parse_usage(struct arena *arena, const struct graph *graph,
                                  struct strings words) {
    FOR_EACH(word, words)
        *word = text_relocate(arena, bytes_of(*word), graph->copy, graph->root).data;
    return command_parse(arena, TOOL_CC, path_join(arena, graph->root, MADE_FOLDER), words);
}

void observation_read(struct builder *builder, const struct observation *observation) {
    struct arena *arena = &builder->project->arena;
    struct graph *graph = observation->graph;
    struct usage_flags usage = {0};
    if (graph->is_connected)
        return;
    const char *failure = path_join(arena, observation->folder, "failure");
    json_auto_t *flags = json_read_file(path_join(arena, observation->folder, "usage.json"));
    fields_read(arena, flags, usage_fields, &usage);
    graph->c_flags = parse_usage(arena, graph, usage.c).flags;
    graph->cxx_flags = parse_usage(arena, graph, usage.cxx).flags;
    graph->libraries = parse_usage(arena, graph, usage.link).inputs;
    if (path_exists(failure))
        graph->failure = text_relocate(arena, file_contents(arena, failure, FAILURE_MAX_BYTES),
                                       graph->copy, graph->root)
                             .data;
    struct bytes log =
        file_contents(arena, path_join(arena, observation->folder, "commands"), LOG_MAX_BYTES);
    graph_connect(arena, graph,
                  parse_log(arena, text_relocate(arena, log, graph->copy, graph->root)));
    if (!observation->edited.count)
        return;
    const char *root = path_real(arena, builder->project->root);
    FOR_EACH(unit, graph->units)
        if ((*unit)->source &&
            strings_contain(observation->edited,
                            path_relative(root, path_real(arena, (*unit)->source))))
            (*unit)->object = NULL;
}
