/* Finds C and C++ harnesses, guesses what they are built with, and writes a first one. */
#include "config/discover.h"
#include "base/files.h"
#include "base/text.h"
#include "config/kind_setup.h"
#include "config/sources.h"
#include "config/tree.h"
#include "kinds/c/config.h"

static const char c_text[] =
    "#include <stddef.h>\n"
    "#include <stdint.h>\n\n"
    "%sint LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {\n"
    "    /* Pass the input to the code under test, as in parse(data, size). */\n"
    "    (void)data, (void)size;\n"
    "    return 0;\n"
    "}\n";

struct guess {
    struct strings all;      /* every source file */
    struct strings library;  /* those that are no harness, program, test or example */
    struct strings includes; /* as flags */
};

/* Adds the names of the source files that `text` includes. */
static void add_included(struct arena *arena, struct bytes text, struct strings *names) {
    for (struct bytes line; bytes_next_line(&text, &line);) {
        if (!bytes_start(line, "#include \""))
            continue;
        const char *path = arena_copy(arena, bytes_until(bytes_after(line, "\""), "\""));
        if (source_language(path) != LANGUAGE_NONE)
            strings_add(arena, names, path_name(path));
    }
}

static void add_include_folder(struct arena *arena, const char *header, struct strings *flags) {
    const char *folder = path_folder(arena, header), *top = strstr(header, "include/");
    if (top && (top == header || top[-1] == '/'))
        folder =
            arena_copy(arena, (struct bytes){header, (size_t)(top - header) + strlen("include")});
    const char *flag = arena_printf(arena, "-I%s", folder);
    if (!strings_contain(*flags, flag))
        strings_add(arena, flags, flag);
}

static struct guess guess_library(struct project *project, struct strings files) {
    struct arena *arena = &project->arena;
    struct guess guess = {0};
    struct strings candidates = {0}, included = {0};
    struct buffer text = {0};
    struct error ignored;
    strings_add(arena, &guess.includes, "-I.");
    for (size_t i = 0; i < files.count; i++) {
        const char *path = files.items[i];
        /* Which processor an assembly file is for cannot be guessed. */
        bool source = source_language(path) == LANGUAGE_C || source_language(path) == LANGUAGE_CXX;
        if (source)
            strings_add(arena, &guess.all, path);
        if (source_is_auxiliary(path) || tree_is_ours(project, path))
            continue;
        if (text_ends(path, ".h") || text_ends(path, ".hpp") || text_ends(path, ".hh"))
            add_include_folder(arena, path, &guess.includes);
        if (source && file_read(path, SOURCE_MAX_BYTES, &text, &ignored) &&
            !source_has_main(path) && !source_defines_harness(path)) {
            strings_add(arena, &candidates, path);
            add_included(arena, buffer_view(&text), &included);
        }
    }
    for (size_t i = 0; i < candidates.count; i++)
        if (!strings_contain(included, path_name(candidates.items[i])))
            strings_add(arena, &guess.library, candidates.items[i]);
    buffer_release(&text);
    return guess;
}

/* A pattern for its folder and ending, where that matches only files among `wanted`, and more than
 * one; else the path. */
static const char *shortest_pattern(struct arena *arena, const struct guess *guess,
                                    struct strings wanted, const char *path) {
    const char *extension = strrchr(path, '.');
    size_t folder = (size_t)(path_name(path) - path), matches = 0;
    for (size_t i = 0; i < guess->all.count; i++) {
        const char *other = guess->all.items[i];
        if (path_name(other) != other + folder || strncmp(other, path, folder) != 0 ||
            !text_ends(other, extension))
            continue;
        if (!strings_contain(wanted, other))
            return path;
        matches++;
    }
    return matches > 1 && !path_is_within("fuzz", path) && !strpbrk(path, "[*?\\")
               ? arena_printf(arena, "%.*s*%s", (int)folder, path, extension)
               : path;
}

/* The target for the harness at `path`, as YAML on one line. */
static const char *guess_target(struct arena *arena, const struct guess *guess, const char *path) {
    struct strings included = {0}, wanted = {0}, sources = {0};
    add_included(arena, file_contents(arena, path, SOURCE_MAX_BYTES), &included);
    for (size_t i = 0; i < guess->library.count; i++)
        if (!strings_contain(included, path_name(guess->library.items[i])))
            strings_add(arena, &wanted, guess->library.items[i]);
    strings_add(arena, &sources, path);
    for (size_t i = 0; i < wanted.count; i++) {
        const char *pattern = shortest_pattern(arena, guess, wanted, wanted.items[i]);
        if (!strings_contain(sources, pattern))
            strings_add(arena, &sources, pattern);
    }
    return arena_printf(arena, "{sources: %s, cflags: %s}", yaml_list(arena, sources),
                        yaml_list(arena, guess->includes));
}

static void add_guess(struct search *search, const struct guess *guess, const char *path) {
    search_add(search, (struct harness){.place = path,
                                        .definition = guess_target(search->arena, guess, path),
                                        .is_guess = true});
}

static void examine_project(struct search *search) {
    struct guess guess = {0};
    for (size_t i = 0; i < search->own_files.count; i++) {
        const char *path = search->own_files.items[i];
        if (source_language(path) == LANGUAGE_NONE || !source_defines_harness(path))
            continue;
        if (!guess.all.count)
            guess = guess_library(search->project, search->files);
        add_guess(search, &guess, path);
    }
}

/* A target of this kind that has a harness shows the files and the flags better than a guess. */
static void propose_builds(struct search *search, const char *harness) {
    struct arena *arena = search->arena;
    struct guess guess = guess_library(search->project, search->files);
    const char *definition = NULL;
    FOR_EACH(target, search->project->config.targets) {
        struct strings sources = {0}, paths = {0}, wanted = {0};
        if (definition || target_kinds[(*target)->kind] != search->kind ||
            target_is_program(*target))
            continue;
        FOR_EACH(pattern, (*target)->sources)
            pattern_expand(arena, *pattern, &paths);
        FOR_EACH(path, paths)
            if (!source_defines_harness(*path))
                strings_add(arena, &wanted, *path);
        FOR_EACH(path, guess.library)
            if (!strings_contain(wanted, *path))
                wanted.count = 0;
        strings_add(arena, &sources, harness);
        FOR_EACH(path, wanted)
            strings_add_once(arena, &sources, shortest_pattern(arena, &guess, wanted, *path));
        if (wanted.count)
            definition = arena_printf(arena, "{sources: %s%s}", yaml_list(arena, sources),
                                      c_keys_text(arena, *target));
    }
    *LIST_PUSH(arena, &search->found.builds) = (struct harness){
        search->kind, .source = harness, .is_guess = true,
        .definition = definition ? definition : guess_target(arena, &guess, harness)};
}

static bool covers(struct arena *arena, const struct target *target, const char *place) {
    struct strings sources = {0};
    for (size_t i = 0; i < target->sources.count; i++)
        pattern_expand(arena, target->sources.items[i], &sources);
    for (size_t i = 0; i < sources.count; i++)
        if (strcmp(path_absolute(arena, sources.items[i]), path_absolute(arena, place)) == 0)
            return true;
    return false;
}

static size_t count_files(struct strings files, enum language language) {
    size_t count = 0;
    for (size_t i = 0; i < files.count; i++)
        count += source_language(files.items[i]) == language;
    return count;
}

static size_t language_score(struct strings files) {
    return count_files(files, LANGUAGE_C) + count_files(files, LANGUAGE_CXX);
}

static bool scaffold(struct search *search, struct error *error) {
    struct guess guess = guess_library(search->project, search->files);
    bool cxx = count_files(search->files, LANGUAGE_CXX) > 0;
    const char *path = cxx ? "fuzz/first.cc" : "fuzz/first.c";
    add_guess(search, &guess, path);
    return scaffold_file(search, path,
                         arena_printf(search->arena, c_text, cxx ? "extern \"C\" " : ""), error);
}

const struct kind_discovery sources_discovery = {.examine_project = examine_project,
                                                 .covers = covers,
                                                 .propose_builds = propose_builds,
                                                 .language_score = language_score,
                                                 .scaffold = scaffold};
