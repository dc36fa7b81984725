#include "kinds/go/tools.h"

#include "base/files.h"
#include "base/text.h"
#include "build/kind.h"
#include "build/variables.h"
#include "kinds/go/tags.h"
#include "kinds/go/words.h"

/* From there on, the compiler's hooks have the form that overlay/compares.go defines. */
enum { FIRST_NATIVE_MINOR = 20 };

enum setting { VERSION, ROOT, FLAGS, C_COMPILER, CGO, ARCH, MODULE_CACHE, SETTING_COUNT };

static const char *why_not_native(struct arena *arena, const char *const *settings) {
    const char *c_compiler = arena_copy(arena, bytes_until(bytes_of(settings[C_COMPILER]), " "));
    if (bytes_number(bytes_after(bytes_of(settings[VERSION]), "."), 10) < FIRST_NATIVE_MINOR)
        return arena_printf(arena, "the native engine needs Go 1.%d or later", FIRST_NATIVE_MINOR);
    if (strcmp(settings[ARCH], GO_ARCH) != 0)
        return arena_printf(arena, "the native engine is not built for GOARCH=%s", settings[ARCH]);
    if (!program_find(arena, c_compiler))
        return arena_printf(arena,
                            "the native engine needs cgo, and its C compiler %s is not installed",
                            c_compiler);
    return strcmp(settings[CGO], "1") != 0 ? "the native engine needs cgo, and CGO_ENABLED is 0"
                                           : NULL;
}

static const char *ask_settings(struct arena *arena, const char *go, const struct target *target) {
    struct launch launch = {.folder = target ? target->place : NULL};
    STRINGS_ADD(arena, &launch.argv, go, "env", "GOVERSION", "GOROOT", "GOFLAGS", "CC",
                "CGO_ENABLED", "GOARCH", "GOMODCACHE");
    if (target)
        variables_for_build(arena, target, &launch.environment);
    else
        environment_for_build(arena, (struct strings){0}, &launch.environment);
    return command_output(arena, launch);
}

const struct go_tools *go_tools_find(struct toolchain *toolchain, const struct target *target,
                                     struct blocker *blocker) {
    struct arena *arena = toolchain->arena;
    const char *name = target && target->toolchain ? target->toolchain : "go", *answer = NULL;
    struct compiler *go = toolchain_program(toolchain, name);
    /* Go gives no answer in a module that it cannot build. The build then says why. */
    if (go && !(answer = ask_settings(arena, go->path, target)) && target)
        answer = ask_settings(arena, go->path, NULL);
    if (!answer) {
        *blocker = (struct blocker){
            arena_printf(arena, go ? "`%s env` fails" : "%s is not installed", name),
            "install Go 1.18 or later, and what the project's go.mod asks for; put it on PATH",
            NULL, true};
        return NULL;
    }
    const char *settings[SETTING_COUNT];
    struct bytes rest = bytes_of(answer), line;
    for (size_t i = 0; i < SETTING_COUNT; i++)
        settings[i] = bytes_next_line(&rest, &line) ? arena_copy(arena, line) : "";
    go->version = settings[VERSION];
    struct go_tools *tools = arena_take(arena, sizeof *tools);
    *tools = (struct go_tools){go,
                               settings[ROOT],
                               settings[FLAGS],
                               settings[C_COMPILER],
                               *settings[MODULE_CACHE] &&
                                   path_is_within(settings[MODULE_CACHE], settings[ROOT]),
                               why_not_native(arena, settings)};
    return tools;
}

const char *go_tools_flag(struct arena *arena, const struct go_tools *tools, const char *name) {
    const char *value = NULL, *start = arena_printf(arena, "%s=", name);
    for (struct bytes rest = bytes_of(tools->flags); (rest = bytes_trim(rest)).size;) {
        const char *quote = *rest.data == '"' ? "\"" : *rest.data == '\'' ? "'" : NULL;
        rest = quote ? bytes_after(rest, quote) : rest;
        struct bytes word = bytes_until(rest, quote ? quote : " ");
        rest = bytes_after(rest, quote ? quote : " ");
        word = bytes_start(word, "--") ? bytes_after(word, "-") : word;
        value = bytes_start(word, start) ? arena_copy(arena, bytes_after(word, start)) : value;
    }
    return value;
}

const char *go_tools_root(struct builder *builder, const struct go_tools *tools) {
    return tools->is_downloaded ? arena_printf(&builder->project->arena, "%s" GO_ROOT_LINK_ENDING,
                                               builder_folder(builder, tools->root))
                                : tools->root;
}

bool go_command(struct builder *builder, const struct build *build, const char *verb,
                struct launch *launch, struct error *error) {
    struct arena *arena = &builder->project->arena;
    const struct go_program *program = go_program_of(build);
    const struct go_tools *tools = program->tools;
    const char *root = go_tools_root(builder, tools);
    *launch = (struct launch){.folder = path_absolute(arena, build->target->place)};
    STRINGS_ADD(arena, &launch->argv,
                tools->is_downloaded ? path_join(arena, tools->root, "bin/go") : tools->go->path,
                verb,
                arena_printf(arena, "-tags=%s", strings_join(arena, program->harness.tags, ",")));
    STRINGS_PRINTF(arena, &launch->environment, "PWD=%s", launch->folder);
    if (tools->is_downloaded)
        STRINGS_ADD(arena, &launch->environment, arena_printf(arena, "GOROOT=%s", root),
                    "GOTOOLCHAIN=local");
    variables_for_build(arena, build->target, &launch->environment);
    return !tools->is_downloaded || link_make(tools->root, root, error);
}

#define LIST_MARK "package\t"
#define FILES(field) "{{range ." field "}}\t{{.}}{{end}}"
enum field { MARK, IMPORT_PATH, NAME, FOLDER, CGO_FILE_COUNT, FIRST_FILE };

static void add_package(struct arena *arena, const char *root, const char *tested,
                        struct strings fields, struct go_packages *packages) {
    /* A package that is compiled again for the test has the test's name after its own. */
    const char *path = arena_copy(arena, bytes_until(bytes_of(fields.items[IMPORT_PATH]), " ")),
               *folder = fields.items[FOLDER];
    if (text_ends(path, ".test"))
        return;
    packages->uses_cgo |= strcmp(fields.items[CGO_FILE_COUNT], "0") != 0;
    for (size_t i = FIRST_FILE; i < fields.count; i++)
        strings_add(arena, &packages->files, path_join(arena, folder, fields.items[i]));
    if (text_ends(path, "_test"))
        return;
    if (strcmp(folder, tested) == 0) {
        packages->name = fields.items[NAME];
        packages->import_path = path;
    }
    if (path_is_within(root, folder) && strings_add_once(arena, &packages->own, path))
        strings_add(arena, &packages->folders, folder);
}

bool go_list_packages(struct builder *builder, struct build *build, struct error *error) {
    static const char format[] =
        "{{if not .Standard}}" LIST_MARK
        "{{.ImportPath}}\t{{.Name}}\t{{.Dir}}\t{{len .CgoFiles}}" FILES("GoFiles") FILES("CgoFiles")
            FILES("SFiles") FILES("SysoFiles") FILES("EmbedFiles") "{{end}}";
    struct arena *arena = &builder->project->arena;
    struct go_program *program = go_program_of(build);
    struct launch launch;
    if (!go_command(builder, build, "list", &launch, error))
        return false;
    STRINGS_ADD(arena, &launch.argv, "-deps",
                program->harness.is_function ? "-test=false" : "-test", "-f", format, ".");
    const char *key = arena_printf(arena, "%s %s", strings_join(arena, launch.argv, " "),
                                   strings_join(arena, launch.environment, " "));
    if (!(program->packages = builder_recall(builder, key))) {
        struct go_packages *packages = arena_take(arena, sizeof *packages);
        struct bytes rest = build_run(builder, build, launch, GO_BUILD_FIX);
        if (build->blocker.reason)
            return true;
        for (struct bytes line; bytes_next_line(&rest, &line);) {
            struct strings fields = bytes_split(arena, line, "\t");
            if (bytes_start(line, LIST_MARK) && fields.count >= FIRST_FILE)
                add_package(arena, builder->project->root, launch.folder, fields, packages);
        }
        packages->words =
            go_words_of(arena, builder->project->root, launch.folder, packages->files);
        builder_remember(builder, key, program->packages = packages);
    }
    build->files_read = (struct strings){0};
    strings_extend(arena, &build->files_read, program->packages->folders);
    strings_extend(arena, &build->files_read, program->packages->files);
    return true;
}
