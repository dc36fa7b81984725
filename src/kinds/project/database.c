#include "kinds/project/database.h"

#include "base/files.h"
#include "base/json.h"
#include "base/map.h"
#include "base/text.h"
#include "build/recorder.h"
#include "kinds/c/copies.h"

enum { DATABASE_MAX_BYTES = 1 << 30 };

static const char fix[] = "let your build system write it again";

static struct command parse_entry(struct arena *arena, const char *beside, const json_t *entry) {
    static const char *const launchers[] = {"ccache", "sccache", "distcc", "icecc", "env", NULL};
    struct strings words = command_split(arena, bytes_of(json_text(entry, "command")));
    const json_t *word;
    size_t first = 0;
    if (json_is_array(json_object_get(entry, "arguments")))
        words.count = 0;
    JSON_EACH(word, json_object_get(entry, "arguments"))
        if (json_is_string(word))
            strings_add(arena, &words, arena_copy(arena, bytes_of(json_string_value(word))));
    while (first < words.count && (text_index(path_name(words.items[first]), launchers) >= 0 ||
                                   strchr(words.items[first], '=')))
        first++;
    if (first == words.count)
        return (struct command){0};
    struct command command =
        command_parse(arena, strstr(path_name(words.items[first]), "++") ? TOOL_CXX : TOOL_CC,
                      path_absolute(arena, path_join(arena, beside, json_text(entry, "directory"))),
                      (struct strings){words.items + first + 1, words.count - first - 1, 0});
    /* Some tools leave out -c, and some list a header with the command of its source. */
    command.makes = command.makes == OUTPUT_NONE ? OUTPUT_NONE : OUTPUT_OBJECT;
    command.output = command.sources.count == 1 && command.output ? command.output : NULL;
    return command;
}

/* The checkout that it was written in: the folder below which most of its sources have the paths of
 * the project's files. Bazel's is a folder of links to the project. */
static const char *origin_of(struct arena *arena, const char *root, struct strings files,
                             struct commands commands) {
    SCOPED(map) known = {0};
    SCOPED(map) votes = {0};
    const char *best = root;
    FOR_EACH(file, files)
        map_add(&known, *file);
    FOR_EACH(command, commands)
        FOR_EACH(source, command->sources) {
            const char *at = source->path;
            while (at && !map_has(&known, at + 1))
                at = strchr(at + 1, '/');
            if (!at)
                continue;
            const char *origin =
                arena_copy(arena, (struct bytes){source->path, (size_t)(at - source->path)});
            map_put_number(&votes, origin, map_number(&votes, origin) + 1);
            best = map_number(&votes, origin) > map_number(&votes, best) ? origin : best;
        }
    return best;
}

/* What this checkout lacks, such as a generated file, is taken from where the build made it. */
static const char *move_path(struct arena *arena, const char *origin, const char *root,
                             const char *path) {
    if (!path_is_within(origin, path))
        return path;
    const char *moved = arena_printf(arena, "%s%s", root, path + strlen(origin));
    return path_exists(moved) ? moved : path;
}

static void move_command(struct arena *arena, const char *origin, const char *root,
                         struct command *command) {
    struct strings flags = {0}, former = {0};
    FOR_EACH(source, command->sources)
        source->path = move_path(arena, origin, root, source->path);
    FOR_EACH(flag, command->flags) {
        const char *path = flag_path(*flag),
                   *moved = path ? move_path(arena, origin, root, path) : NULL;
        strings_add(arena, &flags,
                    moved == path
                        ? *flag
                        : arena_printf(arena, "%.*s%s", (int)(path - *flag), *flag, moved));
        if (moved != path && path_is_folder(path))
            strings_add(arena, &former, arena_printf(arena, "-idirafter%s", path));
    }
    strings_extend(arena, &flags, former);
    command->flags = flags;
}

bool database_read(struct project *project, const char *path, struct graph *graph,
                   struct error *error) {
    struct arena *arena = &project->arena;
    struct commands commands = {0};
    SCOPED(buffer) text = {0};
    json_error_t fault;
    const json_t *entry;
    if (!file_read(path, DATABASE_MAX_BYTES, &text, error))
        return false;
    struct bytes contents = bytes_without_bom(buffer_view(&text));
    json_auto_t *entries = json_loadb(contents.data, contents.size, 0, &fault);
    if (!entries)
        return error_refuse(error, fix, "%s:%d: %s", path, fault.line, fault.text);
    const char *beside = path_folder(arena, path_real(arena, path));
    JSON_EACH(entry, entries)
        *LIST_PUSH(arena, &commands) = parse_entry(arena, beside, entry);
    *graph = (struct graph){project->root, .files = copies_project_files(project)};
    const char *origin = origin_of(arena, project->root, graph->files, commands);
    FOR_EACH(command, commands)
        if (strcmp(origin, project->root) != 0)
            move_command(arena, origin, project->root, command);
    graph_connect(arena, graph, commands);
    return graph->units.count || error_refuse(error, fix, "%s compiles no file that exists", path);
}
