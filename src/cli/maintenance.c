/* corpus minimize, corpus prune and corpus restore. */
#include "gate/maintenance.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/cli.h"
#include "corpus/packs.h"
#include "corpus/removed.h"
#include "os/events.h"

#include <inttypes.h>

static void report_maintenance(struct call *call, json_t *item, const struct target *target,
                               const struct maintenance *maintenance) {
    json_put_count(item, "files_before", maintenance->before.files);
    json_put_count(item, "files", maintenance->after.files);
    json_put_count(item, "bytes_before", maintenance->before.bytes);
    json_put_count(item, "bytes", maintenance->after.bytes);
    if (maintenance->edges)
        json_put_count(item, "edges", maintenance->edges);
    page_put(&call->page, STYLE_STRONG, "%s", target->name);
    page_put(&call->page, STYLE_PLAIN, ": kept %" PRIu64 " of %" PRIu64 " file%s, %s of %s",
             maintenance->after.files, maintenance->before.files, plural(maintenance->before.files),
             label_size(maintenance->after.bytes).text, label_size(maintenance->before.bytes).text);
    if (maintenance->valuable_removed) {
        json_put_count(item, "removed_with_coverage", maintenance->valuable_removed);
        page_put(&call->page, STYLE_WARN,
                 "; the limits removed %" PRIu64 " that may have added coverage",
                 maintenance->valuable_removed);
    } else if (maintenance->edges) {
        page_put(&call->page, STYLE_PLAIN, ", and all %" PRIu64 " edges", maintenance->edges);
    }
    page_end_line(&call->page);
    if (maintenance->after.files < maintenance->before.files)
        page_line(&call->page, STYLE_FAINT, "  for %d days, this brings the others back: %s",
                  REMOVED_KEPT_DAYS,
                  project_command(&call->arena, &call->project,
                                  (const char *[]){"corpus", "restore", target->name, NULL}));
}

/* Every pack is read again, since only what has been measured just now may leave the store. */
static bool pull_whole_store(struct call *call, const struct target *target,
                             struct shipment *pulled) {
    struct remote remote =
        call_remote(call, call->options.store, call_deadline(call, BOX_MAX_SECONDS));
    packs_forget(call->project.state, target->name);
    return packs_pull(&remote, call->project.state,
                      (struct strings){(const char *[]){target->name, NULL}, 1}, pulled,
                      &call->error);
}

static bool replace_in_store(struct call *call, const struct target *target,
                             const struct shipment *pulled, json_t *item) {
    struct remote remote =
        call_remote(call, call->options.store, call_deadline(call, BOX_MAX_SECONDS));
    struct shipment pushed = {0};
    if (pulled->unpacked.count && !packs_replace(&remote, call->project.state, target->name,
                                                 pulled->unpacked, &pushed, &call->error))
        return false;
    json_object_set_new(
        item, "store",
        json_pack("{s:I, s:I, s:I, s:I, s:o}", "packs_before", (json_int_t)pulled->packs, "packs",
                  (json_int_t)pushed.packs, "bytes_before", (json_int_t)pulled->bytes, "bytes",
                  (json_int_t)pushed.bytes, "damaged", json_from_strings(pulled->damaged)));
    page_line(&call->page, STYLE_PLAIN,
              "  in the store, %" PRIu64 " pack%s (%s) replaced %" PRIu64 " (%s)", pushed.packs,
              plural(pushed.packs), label_size(pushed.bytes).text, pulled->packs,
              label_size(pulled->bytes).text);
    if (pulled->damaged.count)
        page_line(&call->page, STYLE_WARN, "  damaged packs were left there: %s",
                  strings_join(&call->arena, pulled->damaged, ", "));
    return true;
}

static enum status maintain(struct call *call, const struct target *target, json_t *item) {
    bool prune = call->command->form == FORM_PRUNE;
    const struct options *options = &call->options;
    struct maintenance_request request = {target, .minimize = !prune || options->store,
                                          .accept_loss = options->accept_loss};
    struct shipment pulled = {0};
    struct build build = {0};
    struct maintenance maintenance;
    if (prune)
        request.limits =
            retention_has_limits(options->retention) ? options->retention : target->retention;
    if (!request.minimize && !retention_has_limits(request.limits)) {
        page_line(&call->page, STYLE_PLAIN,
                  "%s: no limits; give --max-size, --max-count or --max-age, or set `retention`",
                  target->name);
        return STATUS_PASS;
    }
    if (options->store && !pull_whole_store(call, target, &pulled))
        return STATUS_ERROR;
    request.build = maintenance_needs_build(&call->project, request) ? &build : NULL;
    if (request.build && !call_build(call, target, &build))
        return STATUS_ERROR;
    request.deadline = call_deadline(call, BOX_MAX_SECONDS);
    if (!maintenance_apply(&call->finding_store, request, &maintenance, &call->error))
        return STATUS_ERROR;
    report_maintenance(call, item, target, &maintenance);
    if (maintenance.blocker.reason)
        return call_report_blocker(call, item, target->name, maintenance.blocker);
    return !options->store || replace_in_store(call, target, &pulled, item) ? STATUS_PASS
                                                                            : STATUS_ERROR;
}

enum status command_corpus_maintain(struct call *call) {
    struct targets targets;
    enum status worst = STATUS_PASS;
    if (!project_select(&call->project, call->arguments, true, &targets, &call->error) ||
        !call_open_findings(call))
        return STATUS_ERROR;
    json_t *items = json_put_array(call->document, "targets");
    for (size_t i = 0; i < targets.count && worst != STATUS_ERROR && !events_interrupt(); i++) {
        const struct target *target = targets.items[i];
        if (target->posture == POSTURE_HELD && !call->arguments.count)
            continue;
        json_t *item = json_pack("{s:s}", "name", target->name);
        json_array_append_new(items, item);
        enum status status = maintain(call, target, item);
        if (status > worst &&
            (status != STATUS_INCONCLUSIVE || target->posture != POSTURE_OPTIONAL))
            worst = status;
    }
    return call_report_findings(call) && worst != STATUS_ERROR ? STATUS_FAIL : worst;
}

enum status command_corpus_restore(struct call *call) {
    struct targets targets;
    if (!project_select(&call->project, call->arguments, true, &targets, &call->error) ||
        !project_make_state(&call->project, &call->error))
        return STATUS_ERROR;
    json_t *items = json_put_array(call->document, "targets");
    for (size_t i = 0; i < targets.count; i++) {
        const char *name = targets.items[i]->name;
        uint64_t restored;
        if (!maintenance_restore(&call->project, targets.items[i], &restored, &call->error))
            return STATUS_ERROR;
        json_array_append_new(
            items, json_pack("{s:s, s:I}", "name", name, "restored", (json_int_t)restored));
        page_put(&call->page, STYLE_STRONG, "%s", name);
        page_line(&call->page, STYLE_PLAIN, ": restored %" PRIu64 " file%s", restored,
                  plural(restored));
    }
    return STATUS_PASS;
}
