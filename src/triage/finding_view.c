#include "triage/finding_view.h"

static const char *why_not_covered(struct arena *arena, const struct finding *finding,
                                   enum cover cover) {
    if (cover == COVER_OTHER_CALLER)
        return arena_printf(arena, "it came by a call that the entry's `callers` do not list: %s",
                            finding->crash.caller);
    if (cover == COVER_OTHER_LINE)
        return arena_printf(arena, "it is in a line that the entry's `lines` do not list: %s",
                            *finding->crash.lines.items);
    if (cover == COVER_OTHER_SEED)
        return arena_printf(arena, "%s fails the check too, and the entry's `seeds` do not list it",
                            finding->crash.seed);
    return cover == COVER_HOLDS ? "this input runs clean on the base" : NULL;
}

static void add_decision(struct arena *arena, const struct finding_store *store,
                         struct finding *finding, bool in_receipt) {
    const struct known_entry *entry;
    enum cover cover = known_cover(&store->known, finding->crash, &entry);
    finding->status = finding_status_under(finding_store_excuses(store), finding);
    finding->view = (struct finding_view){0};
    if (!entry)
        return;
    if (finding->status == FINDING_KNOWN && entry->status == DECISION_REJECTED && !in_receipt)
        finding->status = FINDING_REJECTED;
    const char *not_covered =
        finding->status < FINDING_KNOWN ? why_not_covered(arena, finding, cover) : NULL;
    finding->view =
        (struct finding_view){true,          entry->expired, (enum decision)entry->status,
                              entry->reason, entry->until,   not_covered};
}

void finding_set_paths(struct arena *arena, const struct finding_store *store,
                       const struct finding *finding, struct finding_view *view) {
    const char *id = finding->crash.id, *target = or_empty(finding->target),
               *compiler = finding->compiler_option,
               *input = finding_store_file(arena, store, id, "input");
    const char *probe[] = {"probe", target, input, compiler ? "--compiler" : NULL, compiler, NULL},
               *run[] = {"run", target, store->base ? "--base" : NULL, store->base, NULL};
    bool has_input = finding_has_input(finding);
    view->input = has_input ? input : NULL;
    view->original = has_input ? finding_store_file(arena, store, id, "original") : NULL;
    view->log = finding_store_file(arena, store, id, "log");
    view->reproduce = project_command(arena, store->project, has_input ? probe : run);
}

struct finding *finding_present(struct arena *arena, const struct finding_store *store,
                                const struct finding *finding, bool in_receipt) {
    struct finding *copy = arena_take(arena, sizeof *copy);
    *copy = *finding;
    copy->details.has_stacks &= !in_receipt;
    add_decision(arena, store, copy, in_receipt);
    if (!finding->only_in_known)
        finding_set_paths(arena, store, copy, &copy->view);
    return copy;
}

struct findings findings_present(struct arena *arena, const struct finding_store *store) {
    struct findings shown = {0};
    for (size_t i = 0; i < store->met.count; i++)
        *LIST_PUSH(arena, &shown) = finding_present(arena, store, store->met.items[i], true);
    return shown;
}
