#include "triage/strays.h"

#include "triage/intake.h"

/* It is true only the first time. */
static bool is_stray(struct triage *triage, const struct evidence *evidence) {
    if (strings_contain(triage->strays, evidence->fault.id) ||
        !evidence_attribute(triage, evidence, FINDING_NEW).replaces)
        return false;
    strings_add(&triage->arena, &triage->strays, arena_text(&triage->arena, evidence->fault.id));
    return true;
}

struct assessment assess_keeping_strays(struct triage *triage, struct arena *arena,
                                        struct trial trial, struct observation seen,
                                        double deadline) {
    bool stray = false;
    seen.log = arena_bytes(arena, seen.log);
    struct assessment shown = assess(triage, arena, trial, &seen, 1, deadline);
    FOR_EACH(one, shown)
        stray |= is_stray(triage, one);
    if (stray) {
        struct engine_crash crash = crash_of_trial(arena, trial.variant, *trial.sequence, &seen);
        crash.unseen = true;
        triage_accept(triage, &crash);
    }
    return shown;
}
