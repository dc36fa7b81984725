#include "core/attribution.h"

#include "base/text.h"

#include <stdlib.h>

enum { NEAR_BYTES = 8 };

bool books_balance(struct books books) {
    uint64_t sum = 0;
    for (size_t i = 0; i < DISPOSITION_COUNT; i++)
        sum += books.counts[i];
    return sum == books.observed;
}

struct books books_add(struct books a, struct books b) {
    a.observed += b.observed;
    for (size_t i = 0; i < DISPOSITION_COUNT; i++)
        a.counts[i] += b.counts[i];
    return a;
}

static bool same_place(const struct fault *a, const struct fault *b) {
    return text_equal(a->place, b->place);
}

/* A fault is a further effect of an earlier one if two sanitizers report the same access, if a
 * freed block is used again, if overflowed bytes are read back, or if the process dies after a wild
 * write. */
static bool follows_from(const struct fault *later, const struct fault *earlier) {
    if (later->reports_before == earlier->reports_before || later->class == CLASS_LEAK)
        return false;
    if (later->frames.count && same_place(later, earlier) &&
        (later->class == CLASS_MEMORY || text_equal(later->family, earlier->family)))
        return true;
    if (later->freed_block && later->freed_block == earlier->freed_block)
        return true;
    if (earlier->damages && later->address && later->address + NEAR_BYTES >= earlier->address &&
        later->address <= earlier->address + NEAR_BYTES)
        return true;
    return earlier->damages && later->is_symptom && !later->recoverable &&
           !text_equal(later->family, "null-dereference");
}

struct faults faults_distinct(struct arena *arena, struct faults faults) {
    struct faults distinct = {0};
    for (size_t i = 0; i < faults.count; i++) {
        bool follows = false;
        for (size_t before = 0; before < i; before++)
            follows |= follows_from(&faults.items[i], &faults.items[before]);
        if (!follows)
            *LIST_PUSH(arena, &distinct) = faults.items[i];
    }
    return distinct;
}

enum likeness { LIKE_IN_ID, LIKE_IN_CODE, LIKE_IN_FUNCTION, LIKENESS_COUNT };

/* A change may move a file, rename a function or edit the faulty line, and leave the defect. One
 * function often has several checks, though, so those are told apart by their code. */
static bool is_alike(const struct fault *ours, const struct fault *theirs, enum likeness likeness) {
    struct location a = ours->location, b = theirs->location;
    if (likeness == LIKE_IN_ID)
        return text_equal(ours->id, theirs->id);
    if (!text_equal(ours->family, theirs->family) || !text_equal(ours->access, theirs->access) ||
        !ours->frames.count || !theirs->frames.count)
        return false;
    if (likeness == LIKE_IN_CODE)
        return text_equal(a.code, b.code) &&
               (text_equal(a.function, b.function) || (*a.code && text_equal(a.file, b.file)));
    return text_equal(a.function, b.function) && ours->class != CLASS_ABORT &&
           ours->class != CLASS_CHECK;
}

void faults_compare_with_base(struct faults ours, struct faults base, enum base_result *results) {
    bool *taken = memory_zeroed(base.count + 1);
    for (size_t i = 0; i < ours.count; i++)
        results[i] = base.count ? BASE_DIFFERENT : BASE_CLEAN;
    for (enum likeness likeness = 0; likeness < LIKENESS_COUNT; likeness++)
        for (size_t i = 0; i < ours.count; i++)
            for (size_t b = 0; b < base.count && results[i] != BASE_SAME; b++)
                if (!taken[b] && is_alike(&ours.items[i], &base.items[b], likeness)) {
                    taken[b] = true;
                    results[i] = BASE_SAME;
                }
    free(taken);
}

/* Whether the change left the entry as it was, so that nobody has accepted anything new. */
static bool is_unchanged(const struct known_entry *entry, const struct known *base_known) {
    const struct known_entry *before = base_known ? known_find(base_known, entry->id) : NULL;
    return before && text_equal(entry->input_base64, before->input_base64) &&
           text_equal(entry->reason, before->reason);
}

bool crash_is_excused(struct excuses excuses, struct occurrence crash, enum base_result base) {
    const struct known_entry *entry;
    if (base == BASE_SAME)
        return true;
    return known_cover(excuses.known, crash, &entry) == COVER_HOLDS &&
           !(base == BASE_CLEAN && is_unchanged(entry, excuses.base_known));
}

enum finding_status finding_status_under(struct excuses excuses, const struct finding *finding) {
    return finding->status != FINDING_FIXED &&
                   crash_is_excused(excuses, finding->crash, finding->base)
               ? FINDING_KNOWN
               : finding->status;
}

static bool is_reproduced_by(const struct fault *seen, const struct fault *again, bool sanitized,
                             struct replay replay) {
    bool alone = !replay.with_earlier_inputs;
    /* A leak report lists the leaks of a whole process, and one input may have made only some. */
    if (seen->class == CLASS_LEAK)
        return again->class == CLASS_LEAK &&
               (same_place(seen, again) ||
                ((!seen->frames.count || seen->stack_may_be_cut) && replay.whole_history));
    if (seen->class == CLASS_OOM)
        return again->class == CLASS_OOM || again->class == CLASS_LEAK;
    if (again->class == CLASS_LEAK || (seen->class == CLASS_RACE) != (again->class == CLASS_RACE))
        return false;
    if (same_place(seen, again) && (seen->frames.count || seen->class == again->class))
        return true;
    if (!seen->frames.count && alone)
        return true;
    /* The input's first fault has to be fixed anyway, and only then can the next be seen. */
    if (alone && !replay.excused)
        return true;
    if (sanitized)
        return false;
    /* Without sanitizers, the optimiser merges calls of abort, and a memory error shows late. */
    if (alone)
        return again->class == seen->class || again->class == CLASS_MEMORY;
    return again->damages && (seen->is_symptom || !replay.excused);
}

bool replay_explains(struct crash crash, struct replay replay) {
    bool all = replay.faults.count > 0;
    FOR_EACH(seen, crash.faults) {
        bool any = false;
        for (size_t i = 0; i < replay.faults.count; i++)
            any |= is_reproduced_by(seen, &replay.faults.items[i], crash.sanitized, replay);
        /* A replay stops at its first fault that is not excused. */
        if (any && !replay.excused && seen->class != CLASS_LEAK)
            return true;
        all &= any;
    }
    return all;
}

/* How much a crash matters: one that is not excused outweighs all that are. */
static int weight_of(struct excuses excuses, const struct finding *finding) {
    int certainty = FINDING_KNOWN - (int)finding->status;
    return crash_is_excused(excuses, finding->crash, finding->base) ? certainty
                                                                    : certainty + FINDING_KNOWN;
}

/* The confirmed finding at the place that the crash's own stack names, if it came the same way. */
static const struct finding *confirmed_at(struct findings met, const struct finding *sighting,
                                          const char *place, bool vague) {
    for (size_t i = 0; i < met.count; i++) {
        const struct finding *one = met.items[i];
        bool there = text_equal(one->crash.id, sighting->crash.id) ||
                     (vague && place && text_ends(one->signature, place));
        if (there && one->status == FINDING_NEW &&
            (!sighting->crash.caller || strings_contain(one->callers, sighting->crash.caller)) &&
            (!sighting->crash.seed || strings_contain(one->seeds, sighting->crash.seed)))
            return one;
    }
    return NULL;
}

static bool has_confirmed(struct findings met, const char *target) {
    for (size_t i = 0; i < met.count; i++)
        if (met.items[i]->status == FINDING_NEW && strings_contain(met.items[i]->targets, target))
            return true;
    return false;
}

struct attribution attribute(struct excuses excuses, struct findings met,
                             const struct finding *sighting, const char *place, bool vague) {
    const struct finding *held = findings_find(met, sighting->crash.id);
    bool replaces = !held || weight_of(excuses, sighting) > weight_of(excuses, held);
    bool confirmed = held && held->status == FINDING_NEW;
    /* The base had this id for another input, and there was no time to ask it about this one. */
    bool awaits_base = replaces && confirmed && held->base == BASE_SAME;
    if (sighting->status == FINDING_NEW)
        return awaits_base && sighting->base == BASE_UNKNOWN
                   ? (struct attribution){DISPOSITION_UNCHECKED}
                   : (struct attribution){confirmed ? DISPOSITION_REPEAT : DISPOSITION_FINDING,
                                          replaces};
    const struct finding *same = confirmed_at(met, sighting, place, vague);
    if (sighting->status == FINDING_FLAKY)
        return same || (confirmed && !replaces) ? (struct attribution){DISPOSITION_REPEAT}
                                                : (struct attribution){DISPOSITION_FLAKY, replaces};
    if (confirmed && !replaces)
        return (struct attribution){DISPOSITION_REPEAT};
    if (same && same->base != BASE_SAME)
        return (struct attribution){DISPOSITION_REPEAT};
    if (same || awaits_base || (vague && has_confirmed(met, sighting->target)))
        return (struct attribution){DISPOSITION_UNCHECKED};
    return (struct attribution){held ? DISPOSITION_REPEAT : DISPOSITION_FINDING, replaces};
}
