/* merge, corpus push and corpus pull: what other machines have found. */
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/cli.h"
#include "corpus/packs.h"
#include "gate/merge.h"

#include <inttypes.h>

enum { TRANSFER_SECONDS = 60 };

enum status command_merge(struct call *call) {
    struct strings states = {0};
    if (!call_open_ledger(call))
        return STATUS_ERROR;
    for (size_t i = 0; i < call->arguments.count; i++)
        strings_add(&call->arena, &states, project_path(&call->project, call->arguments.items[i]));
    return call_show_receipt(call, merge_states(&call->ledger, states));
}

static bool is_target(struct call *call, const char *name) {
    return source_language(name) == LANGUAGE_NONE &&
           project_select(&call->project, (struct strings){&name, 1, 0}, false,
                          &(struct targets){0}, &(struct error){0});
}

/* The store may stand before the targets or behind them. */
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
    *remote = (struct remote){
        &call->arena,
        is_rclone_remote(place) ? place
                                : path_absolute(&call->arena, project_path(&call->project, place)),
        now() + (call->options.time ? call->options.time : TRANSFER_SECONDS)};
    if (!project_select(&call->project, (struct strings){typed.items + !last, typed.count - 1, 0},
                        false, &targets, &call->error))
        return false;
    for (size_t i = 0; i < targets.count; i++)
        strings_add(&call->arena, names, targets.items[i]->name);
    return project_make_state(&call->project, &call->error);
}

static enum status ship(struct call *call, bool push) {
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
                                      "store; the next push of their inputs mends that");
    }
    return ok ? STATUS_PASS : STATUS_ERROR;
}

enum status command_corpus_push(struct call *call) {
    return ship(call, true);
}

enum status command_corpus_pull(struct call *call) {
    return ship(call, false);
}
