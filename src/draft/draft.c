#include "draft/draft.h"

#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "config/kind_setup.h"
#include "config/tree.h"
#include "draft/headers.h"
#include "draft/layout.h"
#include "draft/model_drafts.h"
#include "draft/names.h"
#include "draft/ranking.h"
#include "os/events.h"
#include "os/http.h"

enum { WAVES = 3, WAVE_DRAFTS = 4, WAVE_SIBLINGS = 2 };

static const double same_verb_factor = 0.25;

struct work {
    struct drafting *drafting;
    struct arena *arena;
    struct shortlist shortlist;
    struct author author;
    struct map tried, verbs; /* the second counts those that were tried */
    double best_score;
    struct error *error;
};

static void work_release(struct work *work) {
    shortlist_release(&work->shortlist);
    briefing_release(&work->author.briefing);
    map_release(&work->tried);
    map_release(&work->verbs);
}

static struct strings own_files(struct project *project, struct strings files) {
    struct strings own = {0};
    FOR_EACH(path, files)
        if (!tree_is_ours(project, *path))
            strings_add(&project->arena, &own, *path);
    return own;
}

static struct draft *add_draft(struct work *work, const struct entry *entry) {
    struct draft *draft = arena_take(work->arena, sizeof *draft);
    *draft = (struct draft){entry->name, entry->calls, entry->recipe, entry->point};
    draft_lay_out(&work->drafting->workspace, work->drafting->tried, draft);
    map_add(&work->tried, draft->function);
    *LIST_PUSH(work->arena, &work->drafting->tried) = draft;
    return draft;
}

/* Confinement guards files alone, so only the user chooses to fuzz such a function. */
static bool is_harmless(struct work *work, const struct entry *entry) {
    const char *hazard =
        call_graph_hazard(&work->shortlist.library.graph, entry->calls,
                          entry->point ? entry->point->folders : (struct strings){0});
    if (!hazard)
        return true;
    struct draft *draft = add_draft(work, entry);
    draft->state = DRAFT_DROPPED;
    draft->reason = arena_printf(
        work->arena, "it may call %s(), and was not run; `fuzzgate draft %s` tries it all the same",
        hazard, draft->function);
    return false;
}

/* Functions of one type or package often wrap each other, which only a trial shows. */
static bool has_siblings(struct drafts wave, const struct entry_point *point) {
    size_t count = 0;
    FOR_EACH(draft, wave)
        count += point && strcmp((*draft)->entry->owner, point->owner) == 0;
    return count == WAVE_SIBLINGS;
}

/* The first word of a function's name, after any that most names of the library start with. */
static const char *verb_of(struct arena *arena, struct entries entries, const char *name) {
    struct bytes own = bytes_after_last(bytes_of(name), ":");
    struct strings words = name_words(arena, own.data ? own.data : name);
    size_t count = 0;
    FOR_EACH(entry, entries)
        count += words.count > 1 &&
                 strncasecmp(entry->name, words.items[0], strlen(words.items[0])) == 0;
    return words.count ? words.items[2 * count > entries.count] : "";
}

/* Adds the best that has not been tried, if one promises enough. Functions with one verb, such as
 * load_file and load_string, tend to share their code. */
static bool add_best(struct work *work, struct map *reached, struct drafts *wave) {
    struct library *library = &work->shortlist.library;
    struct entries entries = entries_rank(work->arena, library, reached);
    const struct entry *best = NULL;
    double best_score = 0;
    FOR_EACH(entry, entries) {
        if (entry->score <= fmax(best_score, work->best_score * LEAST_GAIN) ||
            map_has(&work->tried, entry->name) || has_siblings(*wave, entry->point))
            continue;
        int64_t alike =
            entry->point ? 0 : map_number(&work->verbs, verb_of(work->arena, entries, entry->name));
        double score = entry->score * pow(same_verb_factor, (double)alike);
        if (score > best_score && is_harmless(work, entry))
            best = entry, best_score = score;
    }
    if (!best)
        return false;
    const char *verb = verb_of(work->arena, entries, best->name);
    map_put_number(&work->verbs, verb, map_number(&work->verbs, verb) + 1);
    work->best_score = fmax(work->best_score, best->score);
    *LIST_PUSH(work->arena, wave) = add_draft(work, best);
    call_graph_reach(&library->graph, best->calls, reached);
    return true;
}

/* Each is ranked by the code that those before it would leave, and half of them also by what the
 * proven drafts would. The call graph promises more than a harness reaches, so room that is left
 * goes to their rivals. */
static struct drafts next_wave(struct work *work) {
    struct drafts wave = {0};
    SCOPED(map) promised = functions_reached(&work->shortlist.covered);
    FOR_EACH(draft, work->drafting->tried)
        if ((*draft)->state == DRAFT_PROVEN)
            call_graph_reach(&work->shortlist.library.graph, (*draft)->calls, &promised);
    while (work->drafting->tried.count > wave.count && wave.count < WAVE_DRAFTS / 2 &&
           add_best(work, &promised, &wave))
        continue;
    for (bool found = true; found && wave.count < WAVE_DRAFTS;) {
        SCOPED(map) reached = functions_reached(&work->shortlist.covered);
        found = false;
        while (wave.count < WAVE_DRAFTS && add_best(work, &reached, &wave))
            found = true;
    }
    return wave;
}

static struct strings names_of(struct arena *arena, struct entries entries) {
    struct strings names = {0};
    FOR_EACH(entry, entries)
        strings_add(arena, &names, entry->name);
    return names;
}

/* A model can also write for a function that the input is no argument of. */
static bool wanted_wave(struct work *work, struct drafts *wave) {
    struct library *library = &work->shortlist.library;
    SCOPED(map) reached = functions_reached(&work->shortlist.covered);
    struct entries entries = entries_rank(work->arena, library, &reached);
    struct strings names = names_of(work->arena, entries);
    if (work->drafting->link)
        strings_extend(work->arena, &names,
                       names_of(work->arena, entries_rank_all(work->arena, library, &reached)));
    FOR_EACH(name, work->drafting->wanted) {
        int index = names.count ? text_index(*name, names.items) : -1;
        if (index >= 0 && (size_t)index < entries.count && !map_has(&work->tried, *name))
            *LIST_PUSH(work->arena, wave) = add_draft(work, &entries.items[index]);
        if (index >= 0)
            continue;
        error_usage(work->error, "'%s' is no public function that an input can be passed to",
                    *name);
        return names.count ? error_suggest(work->error, *name, names.items)
                           : error_hint(work->error, "write its harness by hand");
    }
    return true;
}

static bool try_wave(struct work *work, struct drafts wave) {
    struct strings names = {0};
    FOR_EACH(draft, wave)
        strings_add(work->arena, &names, (*draft)->function);
    if (wave.count)
        work->drafting->announce(arena_printf(work->arena, "trying drafts for %s",
                                              strings_join(work->arena, names, ", ")));
    return shortlist_try(&work->shortlist, wave, work->error);
}

static bool try_waves(struct work *work) {
    struct drafts wave = {0};
    if (work->drafting->wanted.count)
        return wanted_wave(work, &wave) && try_wave(work, wave);
    for (size_t i = 0; i < WAVES && !events_interrupt() && (wave = next_wave(work)).count; i++) {
        uint64_t before = work->shortlist.lines;
        if (!try_wave(work, wave))
            return false;
        if (before && (double)work->shortlist.lines <= (double)before * (1 + LEAST_GAIN))
            break;
    }
    return true;
}

static bool ask_model(struct work *work) {
    struct drafting *drafting = work->drafting;
    struct author *author = &work->author;
    drafting->link->folder = drafting->workspace.original.root;
    drafting->link->helper =
        path_join(work->arena, drafting->workspace.builder.toolchain.support_folder, HTTP_PROGRAM);
    bool ok =
        author_write(author, &work->shortlist, drafting->wanted, &drafting->tried, work->error);
    drafting->calls = author->calls;
    drafting->tokens = author->tokens;
    if (author->stopped_because)
        STRINGS_PRINTF(work->arena, &drafting->warnings, "the model was asked no further: %s",
                       author->stopped_because);
    return ok;
}

static bool measure_targets(struct work *work) {
    FOR_EACH(target, work->drafting->workspace.project->config.targets) {
        if ((*target)->posture == POSTURE_HELD || !target_is_built_here(*target))
            continue;
        work->drafting->announce(
            arena_printf(work->arena, "measuring what %s reaches", (*target)->name));
        if (!shortlist_add_target(&work->shortlist, *target, work->error))
            return false;
    }
    return true;
}

static bool read_headers(struct work *work, struct strings files) {
    struct drafting *drafting = work->drafting;
    struct workspace *workspace = &drafting->workspace;
    struct api *api = &work->shortlist.library.api;
    struct strings headers = headers_public(work->arena, workspace->project->root, files);
    work->author.briefing.headers = headers;
    api->is_cxx = api_is_cxx(files);
    if (!headers.count) {
        drafting->blocker = (struct blocker){
            "the project has no public C or C++ header, and no other public function that takes "
            "bytes or a string",
            "write a harness by hand"};
        return true;
    }
    drafting->announce(arena_printf(work->arena, "reading %s", name_a_few(work->arena, headers)));
    if (!workspace_open(workspace, files, headers, api->is_cxx, work->error))
        return false;
    if ((drafting->blocker = workspace->build.blocker).reason)
        return true;
    if (!api_read(work->arena, &workspace->builder, &workspace->build, headers, api, work->error))
        return false;
    FOR_EACH(header, api->unread)
        STRINGS_PRINTF(work->arena, &drafting->warnings, "a header does not compile alone: %s",
                       *header);
    return true;
}

bool drafting_applies(struct project *project, struct strings files) {
    SCOPED(library) library = {0};
    files = own_files(project, files);
    return library_choose_kind(&library, project, files) ||
           headers_public(&project->arena, project->root, files).count;
}

bool drafting_run(struct drafting *drafting, struct strings files, struct error *error) {
    struct workspace *workspace = &drafting->workspace;
    SCOPED(work) work = {drafting, workspace->arena,
                         .shortlist = {workspace, .keeps_all = drafting->wanted.count > 0},
                         .author = {drafting->link, .announce = drafting->announce},
                         .error = error};
    struct library *library = &work.shortlist.library;
    library->covered = &work.shortlist.covered;
    files = own_files(workspace->project, files);
    if (drafting->link &&
        !briefing_open(&work.author.briefing, workspace, drafting->link->settings->prompts, error))
        return false;
    const struct target_kind *kind = library_choose_kind(library, workspace->project, files);
    if (!kind && !read_headers(&work, files))
        return false;
    if (drafting->blocker.reason)
        return true;
    library_read_sources(library, files);
    work.shortlist.samples =
        samples_find(work.arena, files, kind ? library->drafting->not_inputs : NULL);
    bool ok = measure_targets(&work) && (!kind || workspace_enter_copy(workspace, kind, error)) &&
              try_waves(&work) && (!drafting->link || ask_model(&work));
    if (!workspace_leave_copy(workspace, error))
        return false;
    if (!drafting->tried.count)
        drafting->blocker = (struct blocker){
            "no public function takes bytes, a string or a file, and leads to unreached code",
            "write a harness by hand"};
    return ok;
}

bool draft_candidates(struct builder *builder, const struct build *c_build,
                      const struct coverage_map *map, struct strings *names, struct error *error) {
    struct project *project = builder->project;
    struct arena *arena = &project->arena;
    struct strings files = own_files(project, tree_list(arena).files);
    SCOPED(library) library = {.api.is_cxx = api_is_cxx(files), .covered = map};
    SCOPED(map) reached = functions_reached(map);
    if (!library_choose_kind(&library, project, files) && c_build &&
        !api_read(arena, builder, c_build, headers_public(arena, project->root, files),
                  &library.api, error))
        return false;
    if (library.api.count || library.points.count)
        library_read_sources(&library, files);
    struct entries entries = entries_rank(arena, &library, &reached);
    FOR_EACH(entry, entries)
        if (entry->score > 0 &&
            (entry->point || !map_has(&reached, entry->recipe->entry->function->name)))
            strings_add(arena, names, entry->name);
    return true;
}
