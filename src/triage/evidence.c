#include "triage/evidence.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "runner/kind_running.h"
#include "triage/former_ids.h"
#include "triage/signature.h"

enum { INLINE_INPUT_BYTES = 4096 };

struct faults faults_seen(struct triage *triage, struct arena *arena,
                          const struct observation *seen) {
    return faults_of_trial(arena, &triage->symbols, triage->build->target, seen);
}

struct faults faults_of_crash(struct triage *triage, struct arena *arena,
                              const struct engine_crash *crash) {
    return faults_of_death(
        arena, &triage->symbols, triage->build->target,
        (struct death){crash->cause, crash->wait_status, crash->log, crash->executions});
}

bool faults_have_id(struct faults faults, const char *id) {
    FOR_EACH(fault, faults)
        if (fault_has_id(fault, id))
            return true;
    return false;
}

const char *seed_with(struct triage *triage, struct bytes input) {
    bool indexed = map_count(&triage->seed_index) > 0;
    for (size_t i = 0; !indexed && i < triage->seeds.count; i++) {
        SCOPED(arena) arena = {0};
        const char *path = triage->seeds.items[i];
        SCOPED(buffer) encoded = {0};
        struct bytes file = file_contents(&arena, path, INPUT_MAX_BYTES);
        input_encode(triage->build->target, file, &encoded);
        map_put(&triage->seed_index, digest_sha1(file).hex, path);
        map_put(&triage->seed_index, digest_sha1(buffer_view(&encoded)).hex, path);
    }
    return map_get(&triage->seed_index, digest_sha1(input).hex);
}

struct trial evidence_trial(const struct evidence *evidence) {
    return (struct trial){evidence->variant, &evidence->sequence,
                          .keep_going = evidence->fault.reports_before > 0};
}

static struct occurrence evidence_occurrence(struct triage *triage, struct arena *arena,
                                             const struct evidence *evidence) {
    const struct fault *fault = &evidence->fault;
    struct bytes input = sequence_file(arena, &evidence->sequence);
    const char *seed = fault->is_harness_check ? seed_with(triage, input) : NULL;
    const char *sha1 = arena_text(arena, digest_sha1(input).hex);
    return (struct occurrence){fault->id, fault->former_id, fault->caller, seed,
                               sha1,      fault->lines};
}

bool evidence_is_excused(struct triage *triage, const struct evidence *evidence) {
    SCOPED(arena) arena = {0};
    return crash_is_excused(finding_store_excuses(triage->store),
                            evidence_occurrence(triage, &arena, evidence), evidence->base);
}

bool fails_already(const struct triage *triage, const struct fault *fault) {
    const struct finding *met = findings_find(triage->store->met, fault->id);
    return met && finding_status_under(finding_store_excuses(triage->store), met) == FINDING_NEW;
}

bool is_passed_over(const struct triage *triage, const struct fault *fault) {
    return triage->passes_undefined && fault->class == CLASS_UNDEFINED &&
           fails_already(triage, fault);
}

struct checks checks_of(struct arena *arena, const struct build *build, unsigned sanitizers) {
    const struct target *target = build->target;
    struct strings off = {0};
    for (size_t i = 0; i < target->cflags.count; i++)
        if (text_starts(target->cflags.items[i], "-fno-sanitize") ||
            strstr(target->cflags.items[i], "list="))
            strings_add(arena, &off, target->cflags.items[i]);
    for (size_t i = 0; i < target->env.count; i++)
        if (strstr(target->env.items[i], "SAN_OPTIONS="))
            strings_add(arena, &off, target->env.items[i]);
    const char *checks_off = off.count ? strings_join(arena, off, " ") : NULL;
    return (struct checks){sanitizers,       build->compiler->version, checks_off,
                           target->leaks,    target->timeout,          target->slow,
                           target->rss_limit};
}

/* All of a finding that attribution looks at. */
static struct finding sighting_of(struct triage *triage, struct arena *arena,
                                  const struct evidence *evidence, enum finding_status status) {
    const struct fault *fault = &evidence->fault;
    struct finding sighting = {.crash = evidence_occurrence(triage, arena, evidence),
                               .class = fault->class,
                               .status = status,
                               .base = evidence->base,
                               .kind = fault->kind,
                               .summary = fault->summary,
                               .signature = fault->signature,
                               .signature_version =
                                   fault->former_key ? SIGNATURE_VERSION : STACK_SIGNATURE_VERSION,
                               .target = triage->build->target->name};
    strings_add(arena, &sighting.targets, sighting.target);
    if (strcmp(fault->former_id, fault->id) != 0)
        strings_add(arena, &sighting.former_ids, fault->former_id);
    if (sighting.crash.caller)
        strings_add(arena, &sighting.callers, sighting.crash.caller);
    if (fault->lines_are_steady)
        sighting.lines = fault->lines;
    if (sighting.crash.seed)
        strings_add(arena, &sighting.seeds, sighting.crash.seed);
    return sighting;
}

struct attribution evidence_attribute(struct triage *triage, const struct evidence *evidence,
                                      enum finding_status status) {
    SCOPED(arena) arena = {0};
    const struct fault *fault = &evidence->fault;
    struct finding sighting = sighting_of(triage, &arena, evidence, status);
    bool vague = !(triage->build->variants[evidence->variant].roles & ROLE_VERIFY) ||
                 fault->class == CLASS_OOM || !fault->frames.count || fault->stack_may_be_cut;
    return attribute(finding_store_excuses(triage->store), triage->store->met, &sighting,
                     fault->frames.count ? fault->place : NULL, vague);
}

/* What the engine may do differently, now that the target has this finding. */
static void advise(struct triage *triage, const struct fault *fault) {
    triage->advice.leak_known |=
        fault->class == CLASS_LEAK || strcmp(fault->kind, "memory-growth") == 0;
    if (fails_already(triage, fault))
        triage->advice.every_crash = false;
}

void evidence_add_repeat(struct triage *triage, const struct evidence *evidence) {
    SCOPED(arena) arena = {0};
    struct finding sighting = sighting_of(triage, &arena, evidence, FINDING_NEW);
    finding_store_add_repeat(triage->store, &sighting, sequence_file(&arena, &evidence->sequence));
    advise(triage, &evidence->fault);
}

void evidence_record(struct triage *triage, const struct evidence *evidence,
                     const struct pending_crash *pending, enum finding_status status) {
    struct finding_store *store = triage->store;
    const struct kind_running *kind = running_of(triage->build->target);
    const struct variant *variant = &triage->build->variants[evidence->variant];
    SCOPED(arena) arena = {0};
    SCOPED(buffer) log = {0};
    struct finding finding = sighting_of(triage, &arena, evidence, status);
    struct bytes input = sequence_file(&arena, &evidence->sequence), original = input;
    if (pending && kind->shrinks_itself && sequence_is_single(&evidence->sequence))
        original = pending->crash.history.count == 1 ? *pending->crash.history.items
                                                     : pending->crash.input;
    finding.is_behind_another = evidence->fault.reports_before > 0;
    finding.build = variant->name;
    finding.compiler_option = store->project->compiler;
    finding.commit = store->commit;
    finding.dirty = store->dirty;
    finding.first_seen = finding.last_seen =
        arena_text(&arena, label_utc("%Y-%m-%dT%H:%M:%SZ").text);
    finding.checks = checks_of(&arena, triage->build, variant->sanitizers);
    finding.reproduced = evidence->reproduced;
    finding.tries = evidence->tries;
    finding.seconds_to_find = pending && pending->seconds > 0 ? fmax(pending->seconds, 0.001) : 0;
    finding.input_bytes = input.size;
    finding.input_base64 = input.size <= INLINE_INPUT_BYTES ? base64_encode(&arena, input) : NULL;
    const char *described =
        kind->describe_input && evidence->sequence.count
            ? kind->describe_input(&arena, triage->build, LIST_END(&evidence->sequence)[-1])
            : NULL;
    finding.details = finding_details(&arena, &evidence->fault, input, described);
    finding.details.control = evidence->control;
    symbolise_log(&triage->symbols, evidence->log, &log);
    finding_store_record(store, &finding,
                         (struct finding_files){input, original, buffer_view(&log)});
    if (evidence->reproduced)
        advise(triage, &evidence->fault);
}

enum disposition disposition_gravest(enum disposition a, enum disposition b) {
    static const int gravity[] = {[DISPOSITION_REPEAT] = 0,
                                  [DISPOSITION_FLAKY] = 1,
                                  [DISPOSITION_FINDING] = 2,
                                  [DISPOSITION_UNCHECKED] = 3};
    return gravity[a] > gravity[b] ? a : b;
}

enum disposition evidence_from_log(struct triage *triage, struct pending_crash *pending,
                                   enum finding_status status, bool dry) {
    const struct engine_crash *crash = &pending->crash;
    struct faults faults = faults_of_crash(triage, &pending->arena, crash);
    enum disposition disposition = DISPOSITION_REPEAT;
    bool builds_up = crash->cause == CAUSE_LEAK || crash->cause == CAUSE_MEMORY;
    struct sequence sequence = builds_up && crash->history.count
                                   ? crash->history
                                   : sequence_decode(&pending->arena, crash->input);
    former_ids_settle(triage, faults, crash->input, 0);
    FOR_EACH(fault, faults) {
        struct evidence evidence = {*fault,   crash->variant,
                                    sequence, crash->log,
                                    0,        status == FINDING_FLAKY ? CONFIRM_TRIES : 0};
        struct attribution attribution = evidence_attribute(triage, &evidence, status);
        disposition = disposition_gravest(disposition, attribution.disposition);
        if (!dry && attribution.replaces)
            evidence_record(triage, &evidence, pending, status);
        else if (!dry && attribution.disposition != DISPOSITION_UNCHECKED)
            evidence_add_repeat(triage, &evidence);
        /* What follows a fault that is not excused waits until that is fixed. */
        if (fault->recoverable && !is_passed_over(triage, fault) &&
            (attribution.replaces || fails_already(triage, fault)))
            break;
    }
    return disposition;
}

void triage_without_input(struct triage *triage, const char *kind, const char *detail,
                          const char *log) {
    bool property = strcmp(kind, PROPERTY_KIND) == 0;
    SCOPED(arena) arena = {0};
    struct evidence evidence = {{property ? CLASS_CHECK : CLASS_SLOW, kind,
                                 property ? "property" : kind, .detail = detail,
                                 .keying = KEYING_TARGET},
                                .sequence = sequence_of(&arena, bytes_of("")),
                                .reproduced = 1,
                                .tries = 1};
    signature_assign(&arena, triage->symbols.root, triage->build->target, &evidence.fault);
    if (log) {
        evidence.log = bytes_of(log);
        triage->books.observed++;
        triage->books.counts[evidence_attribute(triage, &evidence, FINDING_NEW).disposition]++;
        evidence_record(triage, &evidence, NULL, FINDING_NEW);
    } else {
        finding_store_mark_fixed(triage->store, evidence.fault.id);
        finding_store_note_clean(triage->store, evidence.fault.id);
    }
}

/* A list that is empty covers everything, and stays empty. */
static void widen(struct arena *arena, struct strings *list, const char *text) {
    if (text && list->count && !strings_contain(*list, text))
        strings_add(arena, list, arena_text(arena, text));
}

/* The entry's own input is what was accepted, however the lines on its way have been edited. */
static void follow_edits(struct triage *triage, struct arena *arena,
                         const struct evidence *evidence) {
    struct arena *lasting = &triage->store->project->arena;
    struct known *known = &triage->store->known;
    const struct known_entry *found = known_find(known, evidence->fault.id);
    if (!found || !found->input_sha1 ||
        strcmp(found->input_sha1, evidence_occurrence(triage, arena, evidence).input_sha1) != 0)
        return;
    struct known_entry *entry = &known->items[found - known->items];
    widen(lasting, &entry->callers, evidence->fault.caller);
    for (size_t i = 0; i < evidence->fault.lines.count; i++)
        widen(lasting, &entry->lines, evidence->fault.lines.items[i]);
}

/* Adds the faults that the assessment does not have yet. */
static void add_faults(struct triage *triage, struct arena *arena, struct assessment *assessment,
                       struct trial trial, const struct observation *seen, unsigned base_tries,
                       double deadline) {
    struct faults faults = faults_seen(triage, arena, seen);
    struct bytes log = arena_bytes(arena, seen->log);
    enum base_result *on_base = arena_take(arena, faults.count * sizeof *on_base);
    bool all_wanted = triage->looks_behind || (trial.keep_going && !assessment->count);
    size_t first = assessment->count;
    former_ids_settle(triage, faults, sequence_file(arena, trial.sequence), deadline);
    if (triage->base.build && first < faults.count)
        base_trial_compare(&triage->base, trial, faults, base_tries, deadline, on_base);
    for (size_t i = first; i < faults.count; i++) {
        if (i && !assessment->hides_nothing && !all_wanted &&
            faults.items[i].reports_before > faults.items[i - 1].reports_before)
            break;
        struct evidence *evidence = LIST_PUSH(arena, assessment);
        *evidence = (struct evidence){faults.items[i], trial.variant, *trial.sequence, log, 1, 1,
                                      on_base[i]};
        *LIST_PUSH(arena, &assessment->faults) = faults.items[i];
        follow_edits(triage, arena, evidence);
        bool excused = evidence_is_excused(triage, evidence);
        assessment->excused &= excused;
        assessment->hides_nothing &= excused || is_passed_over(triage, &evidence->fault);
    }
}

struct assessment assess(struct triage *triage, struct arena *arena, struct trial trial,
                         const struct observation *seen, unsigned base_tries, double deadline) {
    struct assessment assessment = {.excused = true, .hides_nothing = true};
    trial.hang_limit = 0;
    add_faults(triage, arena, &assessment, trial, seen, base_tries, deadline);
    if (trial.keep_going || !(assessment.hides_nothing || triage->looks_behind) ||
        !assessment.count || !assessment.items->fault.recoverable ||
        triage->build->variants[trial.variant].engine != ENGINE_NATIVE)
        return assessment;
    trial.keep_going = true;
    struct observation behind = probe_run(&triage->probe, trial, deadline);
    add_faults(triage, arena, &assessment, trial, &behind, base_tries, deadline);
    assessment.incomplete = trial_is_unfinished(behind.result);
    return assessment;
}
