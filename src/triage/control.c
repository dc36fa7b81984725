#include "triage/control.h"

#include "base/text.h"
#include "runner/kind_running.h"
#include "triage/strays.h"

enum { MAX_PARTS = 32 };

enum effect { EFFECT_NONE, EFFECT_NEEDED, EFFECT_STEERS, EFFECT_UNKNOWN };

/* The address and the size of the access, as the log has them. */
static const char *access_of(struct arena *arena, const struct evidence *evidence) {
    return arena_printf(
        arena, "%s %s", or_empty(evidence->fault.detail),
        evidence->fault.class == CLASS_MEMORY
            ? arena_copy(arena, bytes_until(bytes_after(evidence->log, "address 0x"), " \n"))
            : "");
}

/* Returns the access, "" if the input does not show the fault, or NULL if it did not run. */
static const char *try_input(struct triage *triage, struct arena *arena,
                             const struct evidence *evidence, struct bytes input, double deadline) {
    struct sequence sequence = sequence_of(arena, input);
    struct trial trial = evidence_trial(evidence);
    trial.sequence = &sequence;
    struct observation seen = probe_run(&triage->probe, trial, deadline);
    if (trial_is_unfinished(seen.result))
        return NULL;
    struct assessment shown = assess_keeping_strays(triage, arena, trial, seen, deadline);
    FOR_EACH(one, shown)
        if (fault_has_id(&one->fault, evidence->fault.id))
            return access_of(arena, one);
    return "";
}

static enum effect effect_of(struct triage *triage, const struct evidence *evidence, size_t first,
                             size_t end, const char *usual, double deadline) {
    static const unsigned char masks[] = {0x01, 0x40};
    SCOPED(arena) arena = {0};
    enum effect effect = EFFECT_NONE;
    for (size_t i = 0; i < LENGTH(masks) && effect != EFFECT_STEERS; i++) {
        struct bytes input = evidence->sequence.items[0];
        char *changed = arena_copy(&arena, input);
        for (size_t at = first; at < end; at++)
            changed[at] = (char)(changed[at] ^ masks[i]);
        const char *access =
            try_input(triage, &arena, evidence, (struct bytes){changed, input.size}, deadline);
        if (!access)
            return EFFECT_UNKNOWN;
        if (!*access)
            effect = EFFECT_NEEDED;
        else if (usual && strcmp(access, usual) != 0)
            effect = EFFECT_STEERS;
    }
    return effect;
}

static const char *ranges_of(struct arena *arena, const enum effect *effects, size_t part,
                             size_t size, enum effect wanted) {
    struct strings ranges = {0};
    for (size_t first = 0, end; first < size; first = end) {
        for (end = first; end < size && effects[end / part] == effects[first / part];)
            end++;
        if (effects[first / part] == wanted)
            strings_add(arena, &ranges,
                        end - first > 1 ? arena_printf(arena, "%zu-%zu", first, end - 1)
                                        : arena_printf(arena, "%zu", first));
    }
    return ranges.count ? strings_join(arena, ranges, ",") : NULL;
}

struct input_control control_measure(struct triage *triage, struct arena *arena,
                                     const struct evidence *evidence, double deadline) {
    const struct kind_running *kind = running_of(triage->build->target);
    enum fault_class class = evidence->fault.class;
    enum effect effects[MAX_PARTS];
    if (!sequence_is_single(&evidence->sequence) || kind->encode_input || kind->shrinks_itself ||
        class == CLASS_HANG || class == CLASS_SLOW || class == CLASS_OOM)
        return (struct input_control){0};
    struct bytes input = evidence->sequence.items[0];
    const char *usual = try_input(triage, arena, evidence, input, deadline),
               *again = try_input(triage, arena, evidence, input, deadline);
    if (!usual || !again || !*usual)
        return (struct input_control){0};
    usual = strcmp(usual, again) == 0 ? usual : NULL; /* addresses that vary say nothing */
    size_t part = input.size / MAX_PARTS + 1;
    for (size_t first = 0; first < input.size; first += part) {
        size_t end = first + part < input.size ? first + part : input.size;
        effects[first / part] = effect_of(triage, evidence, first, end, usual, deadline);
        if (effects[first / part] == EFFECT_UNKNOWN)
            return (struct input_control){0};
    }
    return (struct input_control){true, ranges_of(arena, effects, part, input.size, EFFECT_NEEDED),
                                  ranges_of(arena, effects, part, input.size, EFFECT_STEERS)};
}
