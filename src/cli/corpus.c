#include "base/events.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/cli.h"
#include "corpus/archive.h"
#include "corpus/folder.h"
#include "gate/upkeep.h"

#include <inttypes.h>
#include <sys/stat.h>

struct intake {
    const char *folder;
    uint64_t added, duplicates, skipped;
};

static bool take(void *context, struct bytes input, struct error *error) {
    struct intake *intake = context;
    bool added, ok = corpus_save(intake->folder, input, &added, error);
    intake->added += added;
    intake->duplicates += ok && !added;
    return ok;
}

/* Without an `intake` it only checks, so that bad input is refused before anything is added. */
static bool add_path(struct call *call, const char *typed, struct intake *intake) {
    const char *path = project_path(&call->project, typed);
    struct strings files = {0};
    struct buffer input = {0};
    struct stat status;
    uint64_t uncounted = 0;
    if (!path_exists(path))
        return error_refuse(&call->error, "check the path", "there is no file or folder '%s'",
                            typed);
    if (!call->options.raw && is_archive_name(path) && !path_is_folder(path))
        return archive_each(path, intake ? take : NULL, intake,
                            intake ? &intake->skipped : &uncounted, &call->error);
    bool ok = folder_files(&call->arena, path, &files, &call->error);
    for (size_t i = 0; ok && i < files.count && !events_interrupt(); i++) {
        if (intake)
            ok = file_read(files.items[i], INPUT_MAX_BYTES, &input, &call->error) &&
                 take(intake, buffer_view(&input), &call->error);
        else if (stat(files.items[i], &status) == 0 && status.st_size > INPUT_MAX_BYTES)
            ok = refuse_large_input(&call->error, files.items[i]);
    }
    buffer_release(&input);
    return ok;
}

enum status command_corpus_add(struct call *call) {
    const struct target *target;
    bool ok = call_target(call, call->arguments.items[0], &target);
    for (size_t i = 1; ok && i < call->arguments.count; i++)
        ok = add_path(call, call->arguments.items[i], NULL);
    if (!ok || !project_make_state(&call->project, &call->error))
        return STATUS_ERROR;
    struct intake intake = {project_corpus_folder(&call->project, target)};
    for (size_t i = 1; ok && i < call->arguments.count; i++)
        ok = add_path(call, call->arguments.items[i], &intake);
    json_put_text(call->document, "target", target->name);
    json_put_text(call->document, "corpus_dir", intake.folder);
    json_put_count(call->document, "added", intake.added);
    json_put_count(call->document, "duplicates", intake.duplicates);
    json_put_count(call->document, "skipped", intake.skipped);
    page_put(&call->page, STYLE_PLAIN, "Added %" PRIu64 " input%s to %s; %" PRIu64 " already there",
             intake.added, plural(intake.added), intake.folder, intake.duplicates);
    if (intake.skipped)
        page_put(&call->page, STYLE_PLAIN, "; skipped %" PRIu64 " link%s or special file%s",
                 intake.skipped, plural(intake.skipped), plural(intake.skipped));
    page_line(&call->page, STYLE_PLAIN, ".");
    return ok ? STATUS_PASS : STATUS_ERROR;
}

static void report_upkeep(struct call *call, json_t *item, const struct target *target,
                          const struct upkeep *upkeep) {
    json_put_count(item, "files_before", upkeep->before.files);
    json_put_count(item, "files", upkeep->after.files);
    json_put_count(item, "bytes_before", upkeep->before.bytes);
    json_put_count(item, "bytes", upkeep->after.bytes);
    if (upkeep->edges)
        json_put_count(item, "edges", upkeep->edges);
    page_put(&call->page, STYLE_STRONG, "%s", target->name);
    page_put(&call->page, STYLE_PLAIN, ": kept %" PRIu64 " of %" PRIu64 " file%s, %s of %s",
             upkeep->after.files, upkeep->before.files, plural(upkeep->before.files),
             label_size(upkeep->after.bytes).text, label_size(upkeep->before.bytes).text);
    if (upkeep->valuable_removed) {
        json_put_count(item, "removed_with_coverage", upkeep->valuable_removed);
        page_put(&call->page, STYLE_WARN,
                 "; the limits removed %" PRIu64 " that may have added coverage",
                 upkeep->valuable_removed);
    } else if (upkeep->edges) {
        page_put(&call->page, STYLE_PLAIN, ", and all %" PRIu64 " edges", upkeep->edges);
    }
    page_end_line(&call->page);
}

static struct retention limits_for(const struct call *call, const struct target *target) {
    struct retention given = call->options.retention;
    return given.max_age || given.max_count || given.max_size ? given : target->retention;
}

static enum status keep_up(struct call *call, const struct target *target, bool prune,
                           json_t *item) {
    struct retention limits = limits_for(call, target);
    struct corpus corpus;
    struct build build = {0};
    struct upkeep upkeep = {0};
    if (prune && !limits.max_age && !limits.max_count && !limits.max_size) {
        page_line(&call->page, STYLE_PLAIN,
                  "%s: no limits; give --max-size, --max-count or --max-age, or set `retention`",
                  target->name);
        return STATUS_PASS;
    }
    struct arena arena = {0};
    bool ok =
        corpus_list(&arena, project_corpus_folder(&call->project, target), &corpus, &call->error);
    bool needs_build = prune ? corpus_is_crowded(&corpus, limits) : corpus.count > 0;
    arena_release(&arena);
    if (!ok || (needs_build && !call_build(call, target, &build)))
        return STATUS_ERROR;
    if (build.obstacle.reason && !prune)
        return call_report_obstacle(call, item, target->name, build.obstacle);
    double deadline = now() + (call->options.time ? call->options.time : BOX_MAX_SECONDS);
    if (prune)
        ok = upkeep_prune(&call->ledger, target,
                          needs_build && !build.obstacle.reason ? &build : NULL, limits, deadline,
                          &upkeep, &call->error);
    else if (needs_build)
        ok = upkeep_minimize(&call->ledger, &build, deadline, &upkeep, &call->error);
    if (!ok)
        return STATUS_ERROR;
    report_upkeep(call, item, target, &upkeep);
    return (!prune || upkeep.locked_out) && upkeep.obstacle.reason
               ? call_report_obstacle(call, item, target->name, upkeep.obstacle)
               : STATUS_PASS;
}

static enum status keep_up_all(struct call *call, bool prune) {
    struct targets targets;
    enum status worst = STATUS_PASS;
    if (!project_select(&call->project, call->arguments, true, &targets, &call->error) ||
        !call_open_ledger(call))
        return STATUS_ERROR;
    json_t *items = json_array();
    json_object_set_new(call->document, "targets", items);
    for (size_t i = 0; i < targets.count && worst != STATUS_ERROR && !events_interrupt(); i++) {
        const struct target *target = targets.items[i];
        if (target->posture == POSTURE_HELD && !call->arguments.count)
            continue;
        json_t *item = json_pack("{s:s}", "name", target->name);
        json_array_append_new(items, item);
        enum status status = keep_up(call, target, prune, item);
        status = status == STATUS_INCONCLUSIVE && target->posture == POSTURE_OPTIONAL ? STATUS_PASS
                                                                                      : status;
        worst = status > worst ? status : worst;
    }
    return call_report_findings(call) && worst != STATUS_ERROR ? STATUS_FAIL : worst;
}

enum status command_corpus_minimize(struct call *call) {
    return keep_up_all(call, false);
}

enum status command_corpus_prune(struct call *call) {
    return keep_up_all(call, true);
}

enum status command_corpus_export(struct call *call) {
    const char *typed = call->arguments.count > 1 ? call->arguments.items[1] : call->options.output;
    const struct target *target;
    struct strings files = {0};
    struct buffer input = {0};
    struct parcel parcel;
    if (!typed) {
        error_usage(&call->error, "corpus export needs a place to write to");
        error_hint(
            &call->error,
            "give --output with a folder, or an archive such as corpus.zip or corpus.tar.gz");
        return STATUS_ERROR;
    }
    if (!call_target(call, call->arguments.items[0], &target) ||
        !folder_files(&call->arena, project_corpus_folder(&call->project, target), &files,
                      &call->error))
        return STATUS_ERROR;
    const char *path = project_path(&call->project, typed);
    bool ok = parcel_open(&parcel, path, &call->error);
    for (size_t i = 0; ok && i < files.count; i++)
        ok = file_read(files.items[i], INPUT_MAX_BYTES, &input, &call->error) &&
             parcel_add(&parcel, path_name(files.items[i]), buffer_view(&input), false,
                        &call->error) &&
             (!events_interrupt() || error_set(&call->error, "interrupted"));
    buffer_release(&input);
    if (!parcel_close(&parcel, ok, &call->error))
        return STATUS_ERROR;
    json_put_text(call->document, "target", target->name);
    json_put_text(call->document, "path", path);
    json_put_count(call->document, "files", files.count);
    page_line(&call->page, STYLE_PLAIN, "Wrote %zu input%s to %s.", files.count,
              plural(files.count), path);
    return STATUS_PASS;
}
