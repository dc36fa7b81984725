#include "triage/former_ids.h"

#include "base/digest.h"
#include "base/text.h"
#include "base/units.h"
#include "triage/signature.h"

/* An entry without an input cannot be narrowed, and covers all that it did. */
static bool is_coarse(const struct known_entry *entry, const struct target *target) {
    return entry->signature_version < SIGNATURE_VERSION && entry->input_base64 &&
           text_equal(entry->target, target->name) &&
           (!entry->signature || text_starts(entry->signature, class_names[CLASS_DIVERGENCE]));
}

static void note_shown(struct arena *lasting, struct known_entry *entry, struct faults faults) {
    entry->input_was_run = true;
    FOR_EACH(fault, faults)
        if (strcmp(fault->former_id, entry->id) == 0)
            strings_add_once(lasting, &entry->present_ids, arena_text(lasting, fault->id));
}

/* The caller may still be reading the log of the triage's own probe. */
static void run_input(struct triage *triage, struct known_entry *entry, double deadline) {
    SCOPED(arena) arena = {0};
    SCOPED(buffer) input = {0};
    struct probe probe;
    if (!base64_decode(&input, entry->input_base64))
        return;
    struct sequence sequence = sequence_decode(&arena, buffer_view(&input));
    probe_open(&probe, triage->build, triage->probe.idle);
    struct observation seen = probe_run(&probe, (struct trial){.sequence = &sequence}, deadline);
    if (!trial_is_unfinished(seen.result))
        note_shown(&triage->store->project->arena, entry,
                   faults_of_trial(&arena, &triage->symbols, triage->build->target, &seen));
    probe_close(&probe);
}

static const struct known_entry *entry_for(struct triage *triage, const struct fault *fault,
                                           double deadline) {
    struct known *known = &triage->store->known;
    const struct known_entry *own = known_find(known, fault->former_id);
    if (own && strings_contain(own->present_ids, fault->id))
        return own;
    FOR_EACH(entry, *known)
        if (strings_contain(entry->present_ids, fault->id))
            return entry;
    FOR_EACH(entry, *known) {
        if (!entry->input_was_run && is_coarse(entry, triage->build->target) && now() < deadline)
            run_input(triage, entry, deadline);
        if (strings_contain(entry->present_ids, fault->id))
            return entry;
    }
    return NULL;
}

void former_ids_settle(struct triage *triage, struct faults faults, struct bytes input,
                       double deadline) {
    const struct target *target = triage->build->target;
    struct known *known = &triage->store->known;
    FOR_EACH(entry, *known)
        if (is_coarse(entry, target) && text_equal(entry->input_sha1, digest_sha1(input).hex))
            note_shown(&triage->store->project->arena, entry, faults);
    FOR_EACH(fault, faults) {
        if (!fault->former_key)
            continue;
        const struct known_entry *own = known_find(known, fault->former_id),
                                 *entry = entry_for(triage, fault, deadline);
        if (entry)
            fault->former_id = entry->id;
        else if (own && is_coarse(own, target))
            fault->former_id = fault->id;
    }
}
