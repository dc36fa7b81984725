#include "draft/library.h"

#include "audit/outline.h"
#include "base/files.h"
#include "base/text.h"
#include "build/kind.h"
#include "config/discover.h"
#include "config/kind_setup.h"
#include "config/sources.h"
#include "draft/headers.h"

#include <ctype.h>

static struct bytes text_of(struct arena *arena, const char *path) {
    return bytes_without_bom(file_contents(arena, path, SOURCE_MAX_BYTES));
}

static void add_constants(const char *header, struct map *constants) {
    SCOPED(arena) arena = {0};
    struct outline outline = outline_read(&arena, text_of(&arena, header));
    FOR_EACH(definition, outline.definitions)
        if (isupper((unsigned char)*definition->name))
            map_add(constants, definition->name);
}

/* The name that a parameter's declaration ends in. */
static const char *last_name(struct arena *arena, const char *declaration) {
    struct strings words = bytes_split(arena, bytes_until(bytes_of(declaration), "["), " \t\r\n*&");
    const char *last = words.count > 1 ? words.items[words.count - 1] : "";
    return last[strspn(last, NAME_CHARACTERS)] ? "" : last;
}

/* A header may leave out the names that say which string is a path, and which number a size. */
static void take_parameter_names(struct arena *arena, const struct map *unnamed,
                                 struct bytes source, struct outline outline) {
    SCOPED(arena) scratch = {0};
    FOR_EACH(definition, outline.definitions) {
        struct api_function *function = map_get(unnamed, definition->name);
        struct bytes rest = source, line;
        if (!function)
            continue;
        for (uint64_t skipped = 1; skipped < definition->line; skipped++)
            bytes_next_line(&rest, &line);
        rest = bytes_after(rest, definition->name);
        struct strings all = bytes_split(&scratch, bytes_until(bytes_after(rest, "("), ")"), ",");
        for (size_t i = 0; all.count == function->parameters.count && i < all.count; i++)
            if (!*function->parameters.items[i].name)
                function->parameters.items[i].name =
                    arena_text(arena, last_name(&scratch, all.items[i]));
    }
}

static bool has_target(const struct project *project, const struct target_kind *kind) {
    FOR_EACH(target, project->config.targets)
        if (kind_of(*target) == kind)
            return true;
    return false;
}

static bool is_product(const char *path) {
    return !source_is_auxiliary(path) && !source_is_vendored(path);
}

const struct target_kind *library_choose_kind(struct library *library, struct project *project,
                                              struct strings files) {
    struct arena *arena = &project->arena;
    bool has_headers = headers_public(arena, project->root, files).count > 0;
    struct strings own = {0};
    FOR_EACH(path, files)
        if (is_product(*path))
            strings_add(arena, &own, *path);
    for (int targeted = 1; targeted >= 0; targeted--)
        for (const struct target_kind *const *kind = target_kinds; *kind; kind++) {
            const struct kind_discovery *discovery = (*kind)->setup->discovery;
            if (!discovery || !discovery->drafting || has_target(project, *kind) != targeted ||
                (!targeted && has_headers &&
                 (project->config.targets.count || discovery->language_score(files) != SIZE_MAX)) ||
                !(library->points = discovery->drafting->list(arena, own)).count)
                continue;
            library->setup = (*kind)->setup;
            library->drafting = discovery->drafting;
            library->graph.hazards = discovery->drafting->hazards;
            return *kind;
        }
    return NULL;
}

static bool has_code(const struct library *library, const char *path) {
    if (library->setup)
        return is_product(path) && text_ends(path, *library->setup->code_endings);
    return source_language(path) != LANGUAGE_NONE || is_header(path) ||
           text_matches(path, (const char *[]){"*.inc", "*.[ly]", "*.re", NULL});
}

void library_read_sources(struct library *library, struct strings files) {
    SCOPED(map) constants = {0};
    SCOPED(map) headers = {0};
    SCOPED(map) unnamed = {0};
    FOR_EACH(function, library->api) {
        if (map_add(&headers, function->file))
            add_constants(function->file, &constants);
        FOR_EACH(parameter, function->parameters)
            if (!*parameter->name && !*function->scope)
                map_put(&unnamed, function->name, function);
    }
    FOR_EACH(path, files) {
        SCOPED(arena) arena = {0};
        if (!has_code(library, *path))
            continue;
        struct bytes source = text_of(&arena, *path);
        if (!library->setup && (source_is_auxiliary(*path) || source_has_main(*path) ||
                                source_defines_harness(*path))) {
            usage_add(&library->usage, source, &constants);
            continue;
        }
        struct outline outline = outline_read(&arena, source);
        call_graph_add(&library->graph, *path, source, outline);
        take_parameter_names(&library->graph.arena, &unnamed, source, outline);
    }
}

void library_note_missing(struct library *library, const char *output) {
    SCOPED(arena) arena = {0};
    SCOPED(map) symbols = {0};
    struct strings undefined = undefined_symbols(&arena, bytes_of(output));
    FOR_EACH(symbol, undefined)
        map_add(&symbols, arena_copy(&arena, bytes_until(bytes_of(*symbol), " ([")));
    FOR_EACH(function, library->api)
        function->is_missing |= map_has(&symbols, api_name(&arena, function));
}

void library_release(struct library *library) {
    call_graph_release(&library->graph);
    usage_release(&library->usage);
}
