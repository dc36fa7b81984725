/* corpus add, export, push and pull. */
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/cli.h"
#include "corpus/archive.h"
#include "corpus/folder.h"
#include "corpus/packs.h"
#include "os/events.h"

#include <inttypes.h>
#include <sys/stat.h>

enum { TRANSFER_SECONDS = 60 };

static bool is_target(struct call *call, const char *name) {
    return source_language(name) == LANGUAGE_NONE &&
           project_select(&call->project, (struct strings){&name, 1, 0}, false,
                          &(struct targets){0}, &(struct error){0});
}

/* The store is the first argument or the last. */
static bool read_arguments(struct call *call, struct remote *remote, struct strings *names) {
    struct strings typed = call->arguments;
    struct targets targets;
    bool last = is_target(call, typed.items[0]);
    const char *place = typed.items[last ? typed.count - 1 : 0];
    if (is_target(call, place)) {
        error_usage(&call->error, "'%s' is a target, and no store was given", place);
        return error_hint(
            &call->error,
            "name a folder, such as ./%s, or an rclone remote, such as s3:bucket/corpus", place);
    }
    *remote = call_remote(call, place, call_deadline(call, TRANSFER_SECONDS));
    if (!project_select(&call->project, (struct strings){typed.items + !last, typed.count - 1, 0},
                        false, &targets, &call->error))
        return false;
    for (size_t i = 0; i < targets.count; i++)
        strings_add(&call->arena, names, targets.items[i]->name);
    return project_make_state(&call->project, &call->error);
}

enum status command_corpus_transfer(struct call *call) {
    bool push = call->command->form == FORM_PUSH;
    struct remote remote;
    struct strings names = {0};
    struct shipment shipment = {0};
    if (!read_arguments(call, &remote, &names))
        return STATUS_ERROR;
    bool ok = (push ? packs_push : packs_pull)(&remote, call->project.state, names, &shipment,
                                               &call->error);
    json_put_count(call->document, "inputs", shipment.inputs);
    json_put_count(call->document, "packs", shipment.packs);
    json_put_count(call->document, "bytes", shipment.bytes);
    json_object_set_new(call->document, "damaged", json_from_strings(shipment.damaged));
    page_line(&call->page, STYLE_PLAIN, "%s %" PRIu64 " new input%s in %" PRIu64 " pack%s (%s).",
              push ? "Pushed" : "Pulled", shipment.inputs, plural(shipment.inputs), shipment.packs,
              plural(shipment.packs), label_size(shipment.bytes).text);
    if (ok && shipment.damaged.count) {
        error_set(&call->error, "damaged packs were left out: %s",
                  strings_join(&call->arena, shipment.damaged, ", "));
        ok = error_hint(&call->error, "unless they are still being written, delete them from the "
                                      "store; the next push of their inputs fixes that");
    }
    return ok ? STATUS_PASS : STATUS_ERROR;
}

struct add_counts {
    const char *folder;
    uint64_t added, duplicates, skipped;
};

static bool take(void *context, struct bytes input, struct error *error) {
    struct add_counts *counts = context;
    bool added, ok = corpus_save(counts->folder, input, &added, error);
    counts->added += added;
    counts->duplicates += ok && !added;
    return ok;
}

/* Without `counts` it only checks, so that bad input is refused before anything is added. */
static bool add_path(struct call *call, const char *typed, struct add_counts *counts) {
    const char *path = project_path(&call->project, typed);
    struct strings files = {0};
    SCOPED(buffer) input = {0};
    struct stat status;
    if (!path_exists(path))
        return error_refuse(&call->error, "check the path", "there is no file or folder '%s'",
                            typed);
    if (!call->options.raw && is_archive_name(path) && !path_is_folder(path))
        return archive_each(path, counts ? take : NULL, counts,
                            counts ? &counts->skipped : &(uint64_t){0}, &call->error);
    bool ok = folder_files(&call->arena, path, &files, &call->error);
    for (size_t i = 0; ok && i < files.count && !events_interrupt(); i++) {
        if (counts)
            ok = file_read(files.items[i], INPUT_MAX_BYTES, &input, &call->error) &&
                 take(counts, buffer_view(&input), &call->error);
        else if (stat(files.items[i], &status) == 0 && status.st_size > INPUT_MAX_BYTES)
            ok = refuse_large_input(&call->error, files.items[i]);
    }
    return ok;
}

enum status command_corpus_add(struct call *call) {
    const struct target *target;
    bool ok = call_target(call, call->arguments.items[0], &target);
    for (size_t i = 1; ok && i < call->arguments.count; i++)
        ok = add_path(call, call->arguments.items[i], NULL);
    if (!ok || !project_make_state(&call->project, &call->error))
        return STATUS_ERROR;
    struct add_counts counts = {project_corpus_folder(&call->project, target)};
    for (size_t i = 1; ok && i < call->arguments.count; i++)
        ok = add_path(call, call->arguments.items[i], &counts);
    json_put_text(call->document, "target", target->name);
    json_put_text(call->document, "corpus_dir", counts.folder);
    json_put_count(call->document, "added", counts.added);
    json_put_count(call->document, "duplicates", counts.duplicates);
    json_put_count(call->document, "skipped", counts.skipped);
    page_put(&call->page, STYLE_PLAIN, "Added %" PRIu64 " input%s to %s; %" PRIu64 " already there",
             counts.added, plural(counts.added), counts.folder, counts.duplicates);
    if (counts.skipped)
        page_put(&call->page, STYLE_PLAIN, "; skipped %" PRIu64 " link%s or special file%s",
                 counts.skipped, plural(counts.skipped), plural(counts.skipped));
    page_line(&call->page, STYLE_PLAIN, ".");
    return ok ? STATUS_PASS : STATUS_ERROR;
}

enum status command_corpus_export(struct call *call) {
    const char *typed = call->arguments.count > 1 ? call->arguments.items[1] : call->options.output;
    const struct target *target;
    struct strings files = {0};
    SCOPED(buffer) input = {0};
    struct parcel parcel;
    if (!typed)
        return call_refuse(
            call, "corpus export needs a place to write to",
            "give --output with a folder, or an archive such as corpus.zip or corpus.tar.gz");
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
    if (!parcel_close(&parcel, ok, &call->error))
        return STATUS_ERROR;
    json_put_text(call->document, "target", target->name);
    json_put_text(call->document, "path", path);
    json_put_count(call->document, "files", files.count);
    page_line(&call->page, STYLE_PLAIN, "Wrote %zu input%s to %s.", files.count,
              plural(files.count), path);
    return STATUS_PASS;
}
