#include "triage/intake.h"

#include "base/text.h"
#include "base/units.h"
#include "triage/hangs.h"
#include "triage/pending.h"

enum { MAX_WAITING = 16 };

/* Each of these needs the base too, and what waits when the box ends has only a moment left. */
enum { MAX_WAITING_FOR_BASE = 2 };

static void enqueue(struct triage *triage, struct pending_crash *pending) {
    /* The advice may have been raised since the worker gave up on the input. */
    pending->limit = pending->crash.hang_seconds ? pending->crash.hang_seconds
                     : triage->closing ? fmin(triage_patience(triage), triage->advice.hang_limit)
                                       : triage->advice.hang_limit;
    if (pending->crash.cause == CAUSE_HANG)
        suspect_hang(triage, pending);
    else
        queue_push(&triage->waiting, pending);
}

bool triage_accept(struct triage *triage, const struct engine_crash *crash) {
    struct error error;
    size_t most = triage->advice.every_crash ? MAX_WAITING_FOR_BASE : MAX_WAITING;
    if (triage->waiting.count >= most && !crash->unseen && !triage->closing)
        return false;
    struct pending_crash *pending = pending_new(crash);
    triage->books.observed += !crash->unseen;
    triage->reported += !crash->unseen;
    pending->seconds = triage->started ? now() - triage->started : 0;
    if (triage->inbox)
        finding_store_note(triage->store, inbox_put(triage->inbox, triage->build, pending, &error),
                           &error);
    enqueue(triage, pending);
    return true;
}

/* `optional` says that no verdict waits for it. */
static void recheck(struct triage *triage, const struct finding *finding, bool optional,
                    const struct map *only) {
    const char *id = finding->crash.id, *sha1 = finding->crash.input_sha1;
    SCOPED(buffer) input = {0};
    bool wanted = !only || (sha1 && map_has(only, sha1) && !finding_store_met(triage->store, id));
    if (!wanted || !finding_store_load_input(triage->store, finding, &input, &(struct error){0}))
        return;
    bool hang = finding->signature && text_starts(finding->signature, "timeout ");
    struct pending_crash *pending = pending_new(&(struct engine_crash){
        build_variant_named(triage->build, finding->build),
        hang && !only ? CAUSE_HANG : CAUSE_DEATH, .input = buffer_view(&input), .unseen = true});
    pending->recheck = arena_text(&pending->arena, id);
    pending->optional = optional;
    enqueue(triage, pending);
}

void triage_recheck(struct triage *triage, const struct map *only) {
    struct finding_store *store = triage->store;
    const char *target = triage->build->target->name;
    SCOPED(arena) arena = {0};
    struct error error;
    struct findings all;
    FOR_EACH(entry, store->known) {
        if (!text_equal(entry->target, target) || !entry->input_base64)
            continue;
        struct finding *finding = finding_of_entry(&arena, entry),
                       *stored = finding_store_stored(store, &arena, entry->id);
        finding->build = stored ? stored->build : NULL;
        if (!stored || finding_has_input(stored))
            recheck(triage, finding, !entry->expired, only);
    }
    finding_store_note(store, finding_store_all(store, &arena, &all, &error), &error);
    for (size_t i = 0; i < all.count; i++) {
        const struct finding *finding = all.items[i];
        const struct known_entry *entry;
        bool covered = known_cover(&store->known, finding->crash, &entry) == COVER_HOLDS;
        bool done = entry && entry->target && text_equal(entry->id, finding->crash.id) &&
                    entry->input_sha1 && text_equal(entry->input_sha1, finding->crash.input_sha1);
        if (!done && text_equal(finding->target, target) && !finding->only_in_known &&
            finding->status != FINDING_FIXED && finding_has_input(finding))
            recheck(triage, finding, covered || finding->status == FINDING_FLAKY, only);
    }
    struct pending_crash *left = only ? NULL : inbox_take_leftovers(triage->inbox, triage->build);
    for (struct pending_crash *next; left; left = next) {
        next = left->next;
        enqueue(triage, left);
    }
}

bool triage_needs_all_builds(const struct triage *triage) {
    const struct crash_queue queues[] = {triage->waiting, triage->suspects};
    for (size_t i = 0; i < LENGTH(queues); i++)
        for (const struct pending_crash *one = queues[i].first; one; one = one->next)
            if (one->recheck || one->crash.variant >= triage->build->variant_count)
                return true;
    return false;
}
