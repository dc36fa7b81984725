#include "config/discover.h"

#include "base/files.h"
#include "base/text.h"
#include "config/kind_setup.h"
#include "config/sources.h"
#include "config/tree.h"

static bool is_taken(const struct harnesses *harnesses, const char *name) {
    for (size_t i = 0; i < harnesses->count; i++)
        if (strcmp(harnesses->items[i].name, name) == 0)
            return true;
    return false;
}

void harnesses_add(struct arena *arena, struct harnesses *harnesses, struct harness harness) {
    const char *binary = "";
    const char *wish = target_name_from(
        arena, harness.name ? harness.name
               : harness.binary
                   ? path_name(harness.binary)
                   : path_stem(arena, harness.source ? harness.source : harness.place));
    harness.name = wish;
    for (int n = 2; is_taken(harnesses, harness.name); n++)
        harness.name = arena_printf(arena, "%s-%d", wish, n);
    if (harness.binary && strcmp(harness.binary, harness.name) != 0)
        binary = arena_printf(arena, ", binary: %s", yaml_word(arena, harness.binary));
    if (!harness.definition)
        harness.definition = arena_printf(arena, "{%s: %s%s}", harness.kind->name,
                                          yaml_word(arena, harness.place), binary);
    if (!harness.label)
        harness.label = harness.binary
                            ? arena_printf(arena, "%s of %s", harness.binary, harness.place)
                            : harness.place;
    *LIST_PUSH(arena, harnesses) = harness;
}

static struct search search_of(struct project *project, struct strings files) {
    struct search search = {project, &project->arena, files};
    for (size_t i = 0; i < files.count; i++)
        if (!source_is_vendored(files.items[i]) && !tree_is_ours(project, files.items[i]))
            strings_add(search.arena, &search.own_files, files.items[i]);
    return search;
}

bool discover_drafts(struct project *project, struct strings files, const char *named,
                     bool has_targets, struct discovery *found, struct error *error) {
    struct search search = search_of(project, files);
    bool ok = true;
    search.has_targets = has_targets;
    for (size_t k = 0; ok && (search.kind = target_kinds[k]); k++)
        if (search.kind->setup->discovery && search.kind->setup->discovery->draft)
            ok = search.kind->setup->discovery->draft(&search, named, error);
    *found = search.found;
    return ok;
}

struct harnesses discover_builds_for(struct project *project, struct strings files,
                                     const char *harness) {
    struct search search = search_of(project, files);
    struct harnesses ordered = {0};
    for (size_t k = 0; (search.kind = target_kinds[k]); k++)
        if (search.kind->setup->discovery && search.kind->setup->discovery->propose_builds)
            search.kind->setup->discovery->propose_builds(&search, harness);
    for (int guesses = 0; guesses < 2; guesses++)
        FOR_EACH(build, search.found.builds)
            if (build->is_guess == guesses && build->source)
                *LIST_PUSH(search.arena, &ordered) = *build;
    return ordered;
}

struct discovery discover(struct project *project, struct strings files) {
    struct search search = search_of(project, files);
    for (size_t i = 0; i < search.own_files.count; i++)
        for (size_t k = 0; (search.kind = target_kinds[k]); k++)
            if (search.kind->setup->discovery && search.kind->setup->discovery->examine_file)
                search.kind->setup->discovery->examine_file(&search, search.own_files.items[i]);
    for (size_t k = 0; (search.kind = target_kinds[k]); k++)
        if (search.kind->setup->discovery && search.kind->setup->discovery->examine_project)
            search.kind->setup->discovery->examine_project(&search);
    return search.found;
}

void search_add(struct search *search, struct harness harness) {
    harness.kind = search->kind;
    harnesses_add(search->arena, &search->found.harnesses, harness);
}

bool scaffold_write(struct project *project, struct strings files, struct harnesses *harnesses,
                    struct strings *written, struct error *error) {
    struct search search = {project, &project->arena, files};
    size_t best = 0;
    for (const struct target_kind *const *kind = target_kinds; *kind; kind++) {
        const struct kind_discovery *discovery = (*kind)->setup->discovery;
        if (!discovery || !discovery->scaffold)
            continue;
        size_t score = discovery->language_score(files);
        if (!search.kind || score > best) {
            search.kind = *kind;
            best = score;
        }
    }
    bool ok = !search.kind || search.kind->setup->discovery->scaffold(&search, error);
    *harnesses = search.found.harnesses;
    *written = search.written;
    return ok;
}

bool scaffold_file(struct search *search, const char *path, const char *text, struct error *error) {
    if (path_exists(path))
        return error_refuse(error, "move it away, or write " CONFIG_NAME " by hand",
                            "no harness was found, and %s is in the way of a first one", path);
    strings_add(search->arena, &search->written, path);
    return file_replace(path, bytes_of(text), error);
}
