#include "kinds/project/graph.h"

#include "base/files.h"
#include "base/map.h"
#include "base/text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>

struct index {
    struct arena *arena;
    struct graph *graph;
    struct map units;     /* by their output */
    struct map by_name;   /* the same, by its name alone */
    struct map artifacts; /* by `artifact_key` */
};

/* libx.so and libx.so.1 are links to libx.so.1.2. */
static const char *artifact_key(struct arena *arena, const char *path) {
    const char *version = strstr(path_name(path), ".so.");
    return version ? arena_printf(arena, "%.*s.so", (int)(version - path), path) : path;
}

static const char *kept_object(const struct index *index, const char *path) {
    const struct graph *graph = index->graph;
    if (!graph->objects || !path_is_within(graph->root, path))
        return NULL;
    const char *kept = path_join(index->arena, graph->objects, path_relative(graph->root, path));
    return path_exists(kept) ? kept : NULL;
}

static struct unit *add_unit(struct index *index, struct unit unit) {
    struct unit *known = unit.output ? map_get(&index->units, unit.output) : NULL;
    struct unit *added = known ? known : arena_take(index->arena, sizeof *added);
    *added = unit;
    if (!known)
        *LIST_PUSH(index->arena, &index->graph->units) = added;
    if (unit.output) {
        added->object = kept_object(index, unit.output);
        map_put(&index->units, unit.output, added);
        map_put(&index->by_name, path_name(unit.output), added);
    }
    return added;
}

static struct artifact *artifact_at(struct index *index, const struct command *command) {
    const char *path =
        command->output ? command->output : path_join(index->arena, command->folder, "a.out");
    const char *key = artifact_key(index->arena, path);
    struct artifact *artifact = map_get(&index->artifacts, key);
    if (artifact)
        return artifact;
    artifact = arena_take(index->arena, sizeof *artifact);
    *artifact =
        (struct artifact){command->makes, path, .is_whole = command->makes == OUTPUT_SHARED};
    map_put(&index->artifacts, key, artifact);
    return *LIST_PUSH(index->arena, &index->graph->artifacts) = artifact;
}

static void add_member(struct arena *arena, struct artifact *artifact, struct unit *unit) {
    unit->is_in_library |= artifact->kind != OUTPUT_PROGRAM;
    FOR_EACH(member, artifact->members)
        if (*member == unit || (unit->source && (*member)->source && !unit->output &&
                                !(*member)->output && strcmp(unit->source, (*member)->source) == 0))
            return;
    *LIST_PUSH(arena, &artifact->members) = unit;
}

/* The tests of a configure script that the build starts have removed their sources. */
static void add_outputs(struct index *index, const struct command *command) {
    struct arena *arena = index->arena;
    bool links = command->makes != OUTPUT_OBJECT;
    FOR_EACH(source, command->sources) {
        if (!path_exists(source->path))
            continue;
        const char *output = command->output ? command->output
                                             : arena_printf(arena, "%s/%s.o", command->folder,
                                                            path_stem(arena, source->path));
        struct unit *unit = add_unit(index, (struct unit){source->path, source->language,
                                                          command->flags, links ? NULL : output});
        if (links)
            add_member(arena, artifact_at(index, command), unit);
    }
    if (links && command->inputs.count)
        artifact_at(index, command);
}

/* A build may copy or rename a library after it has made it. */
static struct artifact *library_named(struct index *index, const char *path, bool anywhere) {
    const char *key = artifact_key(index->arena, path);
    struct artifact *exact = map_get(&index->artifacts, key);
    if (exact || !anywhere)
        return exact;
    FOR_EACH(artifact, index->graph->artifacts)
        if (strcmp(path_name(artifact_key(index->arena, (*artifact)->path)), path_name(key)) == 0)
            return *artifact;
    return NULL;
}

static struct artifact *library_of(struct index *index, struct strings inputs, const char *input) {
    struct arena *arena = index->arena;
    struct artifact *found = NULL;
    if (!text_starts(input, "-l"))
        return library_named(index, input, path_is_within(index->graph->root, input));
    const char *names[] = {input[2] == ':' ? input + 3 : arena_printf(arena, "lib%s.so", input + 2),
                           arena_printf(arena, "lib%s.a", input + 2)};
    FOR_EACH(flag, inputs)
        for (size_t i = 0; !found && text_starts(*flag, "-L") && i < LENGTH(names); i++)
            found = library_named(index, path_join(arena, *flag + 2, names[i]), false);
    for (size_t i = 0; !found && i < LENGTH(names); i++)
        found = library_named(index, names[i], true);
    return found;
}

/* libtool unpacks an archive elsewhere to put its members into another. */
static struct unit *unit_of(struct index *index, const char *path) {
    struct unit *unit = map_get(&index->units, path);
    /* For C++ it also names the compiler's start files, which every link gets anyway. */
    if (unit || (!text_ends(path, ".o") && !text_ends(path, ".obj")) ||
        text_matches(path, (const char *[]){"*/crt[in].o", "*/crtbegin*.o", "*/crtend*.o", NULL}))
        return unit;
    unit = map_get(&index->by_name, path_name(path));
    const char *object = path_exists(path) ? path : kept_object(index, path);
    if (unit || !object)
        return unit;
    unit = add_unit(index, (struct unit){.language = LANGUAGE_ASSEMBLY, .output = path});
    unit->object = object;
    return unit;
}

/* Engines are replaced, and what shapes a library's exports means nothing in a static link. */
static bool is_kept(const struct graph *graph, const char *input) {
    static const char *const engines[] = {
        "*Fuzzer*", "*FuzzingEngine*", "*clang_rt*", "-l[almt]san",
        "-lubsan",  "*libhfuzz*",      "-lgcov",     NULL};
    static const char *const of_linker[] = {"-Wl,*-wrap[=,]*", "-Wl,*-export-dynamic", "-Wl,-E",
                                            "-Wl,*-allow-multiple-definition", NULL};
    if (text_matches(path_name(input), engines))
        return false;
    if (text_starts(input, "-Wl,"))
        return text_matches(input, of_linker) ||
               (fnmatch("-Wl,-rpath[=,]/*", input, 0) == 0 && !strstr(input, graph->root));
    return *input == '-' || text_ends(input, ".a") || strstr(path_name(input), ".so");
}

static void add_inputs(struct index *index, const struct command *command) {
    struct arena *arena = index->arena;
    struct artifact *artifact = artifact_at(index, command);
    bool whole = false;
    FOR_EACH(word, command->inputs) {
        const char *input = *word;
        bool is_flag = *input == '-' && !text_starts(input, "-l");
        struct artifact *library = is_flag ? NULL : library_of(index, command->inputs, input);
        struct unit *unit = library || *input == '-' ? NULL : unit_of(index, input);
        if (is_flag && strstr(input, "whole-archive"))
            whole = !strstr(input, "no-whole-archive");
        if (library) {
            library->is_whole |= whole;
            *LIST_PUSH(arena, &artifact->needs) = library;
        } else if (unit) {
            add_member(arena, artifact, unit);
        } else if (is_kept(index->graph, input)) {
            const char *kept = *input == '-' ? NULL : kept_object(index, input);
            strings_add_once(arena, &artifact->outside, kept ? kept : input);
        }
    }
}

static int compare_units(const void *first, const void *second) {
    const struct unit *a = *(struct unit *const *)first, *b = *(struct unit *const *)second;
    int order = strcmp(or_empty(a->source), or_empty(b->source));
    return order ? order : strcmp(or_empty(a->output), or_empty(b->output));
}

static int compare_artifacts(const void *first, const void *second) {
    return strcmp((*(struct artifact *const *)first)->path,
                  (*(struct artifact *const *)second)->path);
}

void graph_connect(struct arena *arena, struct graph *graph, struct commands commands) {
    struct index index = {arena, graph};
    graph->is_connected = true;
    FOR_EACH(command, commands)
        if (command->makes != OUTPUT_NONE)
            add_outputs(&index, command);
    /* A parallel build runs its commands in another order each time. */
    if (graph->artifacts.count)
        qsort((void *)graph->artifacts.items, graph->artifacts.count, sizeof(struct artifact *),
              compare_artifacts);
    FOR_EACH(command, commands)
        if (command->makes > OUTPUT_OBJECT && command->inputs.count)
            add_inputs(&index, command);
    if (graph->units.count)
        qsort((void *)graph->units.items, graph->units.count, sizeof(struct unit *), compare_units);
    map_release(&index.units);
    map_release(&index.by_name);
    map_release(&index.artifacts);
}

struct unit *units_find(struct units units, const char *source) {
    FOR_EACH(unit, units)
        if ((*unit)->source && strcmp((*unit)->source, source) == 0)
            return *unit;
    return NULL;
}

void artifacts_add_closure(struct arena *arena, struct artifacts *all, struct artifact *artifact) {
    FOR_EACH(known, *all)
        if (*known == artifact)
            return;
    *LIST_PUSH(arena, all) = artifact;
    FOR_EACH(needed, artifact->needs)
        artifacts_add_closure(arena, all, *needed);
}

bool unit_is_product(const struct graph *graph, const struct unit *unit) {
    const char *path = unit->source ? path_relative(graph->root, unit->source) : "";
    const char *fuzz = strcasestr(path, "fuzz");
    while (fuzz && tolower((unsigned char)fuzz[strlen("fuzz")]) == 'y')
        fuzz = strcasestr(fuzz + 1, "fuzz");
    return *path == '/' || !(source_is_auxiliary(path) || fuzz);
}

struct units graph_product_units(struct arena *arena, const struct graph *graph) {
    struct units own = {0};
    FOR_EACH(unit, graph->units)
        if (unit_is_product(graph, *unit))
            *LIST_PUSH(arena, &own) = *unit;
    return own;
}

bool unit_is_harness(const struct unit *unit) {
    return strings_contain(unit->symbols.strong, HARNESS_ENTRY) ||
           strings_contain(unit->symbols.weak, HARNESS_ENTRY) ||
           strings_contain(unit->symbols.undefined, HARNESS_DRIVER);
}
