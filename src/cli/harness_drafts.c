#include "cli/harness_drafts.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/text.h"
#include "cli/terminal.h"
#include "config/seed_patterns.h"
#include "config/sources.h"
#include "corpus/folder.h"
#include "draft/layout.h"
#include "os/events.h"

#include <inttypes.h>

static const double usual_seconds = 4;

static void announce(const char *step) {
    struct page page = {0};
    page_line(&page, STYLE_PLAIN, "%s", step);
    terminal_say(&page);
}

static void keep(struct call *call, struct harness_drafts *drafts, const struct draft *draft) {
    struct arena *arena = &call->project.arena;
    struct workspace *workspace = &drafts->drafting.workspace;
    struct harnesses *list = draft->is_model_written ? &drafts->unreviewed : &drafts->kept;
    *LIST_PUSH(arena, list) = (struct harness){
        workspace->kind, draft->layout.name, .place = draft->layout.path, .draft = draft->text,
        .definition =
            draft_definition(workspace, draft, false, seed_patterns_for(arena, draft->seeds))};
}

static const char *file_of(struct arena *arena, const struct draft *draft) {
    return arena_printf(arena, "%s%s", draft->layout.path,
                        draft->is_model_written ? UNREVIEWED_ENDING : "");
}

bool harness_drafts_make(struct call *call, struct strings files, struct strings wanted,
                         struct connection *link, struct harness_drafts *drafts) {
    struct drafting *drafting = &drafts->drafting;
    struct workspace *workspace = &drafting->workspace;
    *drafting = (struct drafting){{&call->project, &call->project.arena}, wanted, announce, link};
    if (!call_request(call, MODE_RUN, &workspace->request) ||
        !builder_init(&workspace->builder, &call->project, false, &call->error))
        return false;
    struct request *request = &workspace->request;
    request->names = (struct strings){0};
    request->dry = false;
    request->box = request->box ? request->box : usual_seconds;
    request->jobs = request->jobs ? request->jobs : usable_cores();
    workspace->builder.limit =
        request->build_limit ? request->build_limit : workspace->builder.limit;
    bool ok = drafting_run(drafting, files, &call->error);
    if (events_interrupt())
        return error_refuse(&call->error, "run it again", "%s was interrupted, and wrote nothing",
                            call->command->name);
    FOR_EACH(draft, drafting->tried)
        if (ok && (*draft)->state == DRAFT_PROVEN)
            keep(call, drafts, *draft);
    return ok;
}

static const char *setback_folder(struct call *call, const struct draft *draft,
                                  const struct setback *setback) {
    return arena_printf(
        &call->arena, "%s/drafts/%s-%.8s", call->project.state,
        draft_plain_name(&call->arena, draft),
        digest_sha1(bytes_of(arena_printf(&call->arena, "%s%s%s", setback->summary, setback->text,
                                          digest_sha1(setback->input).hex)))
            .hex);
}

static bool write_setbacks(struct call *call, const struct draft *draft) {
    const char *ending = strrchr(draft->layout.path, '.');
    struct arena *arena = &call->arena;
    FOR_EACH(setback, draft->setbacks) {
        const char *folder = setback_folder(call, draft, setback);
        if (!file_replace(arena_printf(arena, "%s/harness%s%s", folder, ending,
                                       draft->is_model_written ? UNREVIEWED_ENDING : ""),
                          bytes_of(setback->text), &call->error) ||
            !file_replace(path_join(arena, folder, "input"), setback->input, &call->error))
            return false;
    }
    return true;
}

static bool write_corpus(struct call *call, const struct draft *draft) {
    const char *corpus =
        project_corpus_folder(&call->project, &(struct target){draft->layout.name});
    struct strings paths = {0};
    strings_extend(&call->arena, &paths, draft->finding_inputs);
    FOR_EACH(folder, draft->corpus)
        if (!folder_files(&call->arena, *folder, &paths, &call->error))
            return false;
    FOR_EACH(path, paths) {
        SCOPED(arena) scratch = {0};
        if (!corpus_save(corpus, file_contents(&scratch, *path, SOURCE_MAX_BYTES), &(bool){false},
                         &call->error))
            return false;
    }
    return true;
}

bool harness_drafts_write(struct call *call, const struct harness_drafts *drafts) {
    const struct drafting *drafting = &drafts->drafting;
    if (drafting->tried.count && !project_make_state(&call->project, &call->error))
        return false;
    FOR_EACH(draft, drafting->tried) {
        if (!write_setbacks(call, *draft))
            return false;
        if ((*draft)->state != DRAFT_PROVEN)
            continue;
        if (!write_corpus(call, *draft) ||
            !((*draft)->is_model_written ? file_replace(file_of(&call->arena, *draft),
                                                        bytes_of((*draft)->text), &call->error)
                                         : draft_write(&call->arena, *draft, &call->error)))
            return false;
    }
    return true;
}

static void show_failures(struct call *call, struct page *page, const struct draft *draft,
                          json_t *item) {
    json_t *setbacks = json_put_array(item, "setbacks");
    struct strings shown = {0};
    json_object_set_new(item, "finds", json_from_strings(draft->finds));
    FOR_EACH(summary, draft->finds)
        page_line(page, STYLE_PLAIN, "  it finds: %s", *summary);
    FOR_EACH(setback, draft->setbacks) {
        const char *folder = call->options.dry_run ? NULL : setback_folder(call, draft, setback);
        json_t *one = json_object();
        json_put_text(one, "summary", setback->summary);
        json_put_text(one, "folder", folder);
        json_array_append_new(setbacks, one);
        if (strings_add_once(&call->arena, &shown, setback->summary))
            page_line(page, STYLE_FAINT, "  %s%s%s", setback->summary, folder ? "; see " : "",
                      or_empty(folder));
    }
}

void harness_drafts_show(struct call *call, struct page *page,
                         const struct harness_drafts *drafts) {
    json_t *all = json_put_array(call->document, "drafts");
    FOR_EACH(each, drafts->drafting.tried) {
        const struct draft *draft = *each;
        json_t *item = json_object();
        json_array_append_new(all, item);
        json_put_text(item, "function", draft->function);
        json_object_set_new(item, "model_written", json_boolean(draft->is_model_written));
        page_put(page, draft->state == DRAFT_PROVEN ? STYLE_STRONG : STYLE_WARN,
                 "%s %s%s:", draft->state == DRAFT_PROVEN ? "drafted" : "dropped", draft->function,
                 draft->is_model_written ? " (model-written)" : "");
        if (draft->state == DRAFT_PROVEN) {
            json_put_text(item, "target", draft->layout.name);
            json_put_text(item, "harness", file_of(&call->arena, draft));
            json_put_text(item, "text", draft->text);
            json_put_count(item, "lines", draft->lines);
            page_line(page, STYLE_PLAIN, " %s reaches %" PRIu64 " new line%s, from %zu seed%s",
                      file_of(&call->arena, draft), draft->lines, plural(draft->lines),
                      draft->seeds.count, plural(draft->seeds.count));
        } else {
            json_put_text(item, "reason", draft->reason);
            page_line(page, STYLE_PLAIN, " %s", draft->reason);
        }
        show_failures(call, page, draft, item);
    }
}

void harness_drafts_release(struct harness_drafts *drafts) {
    workspace_close(&drafts->drafting.workspace);
}
