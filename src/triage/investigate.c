/* Finds what reproduces a lead: its input alone, or with the inputs that came before it. */
#include "base/files.h"
#include "base/units.h"
#include "triage/evidence.h"

enum { UNSTEADY_TRIES = 30, EARLIER_MAX_BYTES = 1 << 24, EARLIER_MAX_INPUTS = 1 << 15 };

static const double narrow_seconds = 2.5;

struct inquiry {
    struct triage *triage;
    const struct lead *lead;
    struct arena arena;
    struct faults first; /* as the worker's own log has them; none for a lead that was not seen */
    double deadline;
    struct outcome outcome;
    bool over; /* the lead is explained, or there is no going on */
};

static bool is_class(const struct fault *fault, const char *class) {
    return strcmp(fault->class, class) == 0;
}

static bool is_sanitized(const struct inquiry *inquiry) {
    return inquiry->triage->build->variants[inquiry->lead->incident.variant].roles & ROLE_VERIFY;
}

static bool all_confirmed(struct inquiry *inquiry) {
    bool all = inquiry->first.count > 0;
    for (size_t i = 0; i < inquiry->first.count; i++)
        all &= is_confirmed(inquiry->triage, &inquiry->first.items[i]);
    return all;
}

/* A crash without sanitizers is often a late effect of what they stop at once. A leak explains
 * nothing but itself, and one input's leak not those of a whole process. */
static bool explains(struct inquiry *inquiry, const struct fault *fault,
                     const struct sequence *sequence) {
    const struct fault *first = inquiry->first.items;
    if (!inquiry->first.count)
        return !is_class(fault, "leak") || inquiry->lead->incident.history.count <= 1 ||
               sequence->count > 1;
    if (is_class(first, "leak"))
        return is_class(fault, "leak") &&
               (all_confirmed(inquiry) || sequence->count >= inquiry->lead->incident.history.count);
    if (is_class(first, "oom"))
        return is_class(fault, "oom") || is_class(fault, "leak");
    return (strcmp(fault->place, first->place) == 0 && is_class(fault, first->class)) ||
           (!is_class(fault, "leak") &&
            (!is_sanitized(inquiry) || is_class(first, "race") == is_class(fault, "race")));
}

/* The input that the finding has already stays if it is no larger and still shows the fault. */
static void prefer_stored_input(struct inquiry *inquiry, struct evidence *evidence) {
    struct triage *triage = inquiry->triage;
    struct arena *arena = &inquiry->arena;
    struct buffer stored = {0}, fresh = {0};
    struct error ignored;
    sequence_encode(&evidence->sequence, &fresh);
    if (!is_class(&evidence->fault, "hang") &&
        file_read(ledger_path(triage->ledger, evidence->fault.id, "input"), fresh.size, &stored,
                  &ignored) &&
        !bytes_equal(buffer_view(&stored), buffer_view(&fresh))) {
        struct sequence sequence = sequence_decode(
            arena, (struct bytes){arena_copy(arena, buffer_view(&stored)), stored.size});
        struct observation seen = probe_run(
            &triage->probe, (struct trial){.variant = evidence->variant, .sequence = &sequence},
            inquiry->deadline);
        struct faults faults =
            seen.sight == SIGHT_FAULT ? faults_seen(triage, arena, &seen) : (struct faults){0};
        for (size_t i = 0; i < faults.count; i++)
            if (strcmp(faults.items[i].id, evidence->fault.id) == 0)
                *evidence = (struct evidence){faults.items[i],
                                              evidence->variant,
                                              sequence,
                                              {arena_copy(arena, seen.log), seen.log.size},
                                              1,
                                              1};
    }
    buffer_release(&stored);
    buffer_release(&fresh);
}

static void confirm(struct inquiry *inquiry, struct evidence evidence) {
    struct triage *triage = inquiry->triage;
    const char *id = arena_copy(&triage->arena, bytes_of(evidence.fault.id));
    bool rechecked = inquiry->lead->recheck && strcmp(inquiry->lead->recheck, id) == 0;
    bool of_model = triage->build->target->kind == KIND_MODEL;
    if (!rechecked && !sequence_is_single(&evidence.sequence))
        evidence_shrink(triage, &inquiry->arena, &evidence, false, false,
                        earlier(inquiry->deadline, now() + narrow_seconds));
    prefer_stored_input(inquiry, &evidence);
    evidence_take_smallest(triage, &inquiry->arena, &evidence, inquiry->deadline);
    if (!rechecked || !of_model)
        evidence_repeat(triage, &evidence, inquiry->deadline);
    evidence_record(triage, &evidence, inquiry->lead, "new");
    if (!rechecked && !of_model && !is_class(&evidence.fault, "hang") &&
        !is_class(&evidence.fault, "slow"))
        strings_add(&triage->arena, &triage->large, id);
}

/* Runs `sequence` on a build, and puts what it shows on record. `misses` tries went before. */
static void attempt(struct inquiry *inquiry, size_t variant, struct sequence sequence,
                    unsigned misses) {
    struct triage *triage = inquiry->triage;
    struct arena *arena = &inquiry->arena;
    if (inquiry->over || !sequence.count)
        return;
    struct observation seen =
        probe_run(&triage->probe, (struct trial){.variant = variant, .sequence = &sequence},
                  inquiry->deadline);
    if (seen.sight == SIGHT_LATE || seen.sight == SIGHT_BROKEN) {
        inquiry->outcome.sight = seen.sight;
        inquiry->over = true;
    }
    if (seen.sight != SIGHT_FAULT)
        return;
    if (sequence.rounds <= 1 && seen.passed < sequence.count)
        sequence.count = seen.passed + 1;
    struct faults faults = faults_seen(triage, arena, &seen);
    struct bytes log = {arena_copy(arena, seen.log), seen.log.size};
    for (const struct fault *fault = faults.items; fault < LIST_END(&faults); fault++) {
        if (!is_confirmed(triage, fault))
            confirm(inquiry, (struct evidence){*fault, variant, sequence, log, 1, 1 + misses});
        if (inquiry->lead->incident.unseen && !strings_contain(inquiry->outcome.ids, fault->id))
            strings_add(&triage->arena, &inquiry->outcome.ids,
                        arena_copy(&triage->arena, bytes_of(fault->id)));
        inquiry->over |= explains(inquiry, fault, &sequence);
    }
    if (inquiry->over)
        inquiry->outcome.sight = SIGHT_FAULT;
}

/* An input that set some state long ago took a new edge then, and so is in the corpus. */
static struct sequence with_corpus(struct inquiry *inquiry, const struct sequence *history) {
    struct triage *triage = inquiry->triage;
    struct arena *arena = &inquiry->arena;
    const struct target *target = triage->build->target;
    struct sequence all = {0};
    struct strings paths = {0};
    struct buffer file = {0};
    struct error ignored;
    if (!project_seed_files(arena, target, &paths, &ignored) ||
        !folder_files(arena, project_corpus_folder(triage->ledger->project, target), &paths,
                      &ignored))
        return all;
    for (size_t i = 0, bytes = 0;
         i < paths.count && i < EARLIER_MAX_INPUTS && bytes < EARLIER_MAX_BYTES;
         i++, bytes += file.size)
        if (file_read(paths.items[i], EARLIER_MAX_BYTES, &file, &ignored))
            *LIST_PUSH(arena, &all) =
                (struct bytes){arena_copy(arena, buffer_view(&file)), file.size};
    buffer_release(&file);
    for (size_t i = 0; i < history->count; i++)
        *LIST_PUSH(arena, &all) = history->items[i];
    return all;
}

/* A crash without sanitizers may be a late effect of damage that they would name. They are slow, so
 * they leave half of the time to the build that crashed. */
static void attempt_sanitized_first(struct inquiry *inquiry, struct sequence sequence) {
    const struct incident *incident = &inquiry->lead->incident;
    if (!inquiry->over && !is_sanitized(inquiry) && incident->cause != CAUSE_MEMORY) {
        double deadline = inquiry->deadline;
        enum sight before = inquiry->outcome.sight;
        inquiry->deadline = (now() + deadline) / 2;
        attempt(inquiry, 0, sequence, 0);
        inquiry->deadline = deadline;
        if (inquiry->outcome.sight == SIGHT_LATE) {
            inquiry->outcome.sight = before;
            inquiry->over = false;
        }
    }
    attempt(inquiry, incident->variant, sequence, 0);
}

static void attempt_with_earlier_inputs(struct inquiry *inquiry) {
    const struct incident *incident = &inquiry->lead->incident;
    struct sequence history = incident->history;
    if (inquiry->over || incident->executions <= 1 || !history.count ||
        incident->cause == CAUSE_SLOW)
        return;
    attempt_sanitized_first(inquiry, history);
    if (inquiry->over || incident->cause == CAUSE_LEAK || incident->executions <= history.count)
        return;
    attempt_sanitized_first(inquiry, with_corpus(inquiry, &history));
    history.rounds = 2 * (incident->executions / history.count + 1);
    attempt_sanitized_first(inquiry, history);
}

static json_t *rechecked_finding(struct triage *triage, const struct lead *lead) {
    struct error ignored;
    json_t *finding = NULL;
    return lead->recheck && ledger_find(triage->ledger, lead->recheck, &finding, &ignored) ? finding
                                                                                           : NULL;
}

/* A clean run says nothing unless the check that found the fault is still there. */
void settle_fixed(struct triage *triage, const struct lead *lead) {
    const struct target *target = triage->build->target;
    const struct member *figures = probe_figures(&triage->probe, 0);
    json_t *finding = rechecked_finding(triage, lead), *name;
    bool fixed = finding && !json_text_is(finding, "status", "flaky");
    JSON_EACH(name, json_object_get(finding, "sanitizers"))
        for (size_t i = 0; sanitizer_names[i]; i++)
            fixed &= strcmp(sanitizer_names[i], json_string_value(name)) != 0 ||
                     target->sanitizers >> i & 1;
    if (json_text_is(finding, "class", "leak"))
        fixed &= target->leaks && figures && !figures->leaks_unchecked;
    if (json_text_is(finding, "class", "slow"))
        fixed &= target->slow > 0;
    if (fixed)
        ledger_mark_fixed(triage->ledger, lead->recheck);
    json_decref(finding);
}

static unsigned tries_for(struct triage *triage, const struct lead *lead) {
    json_t *finding = rechecked_finding(triage, lead);
    bool unsteady = json_count(finding, "reproduced") < json_count(finding, "tries") &&
                    json_text_is(finding, "status", "new");
    json_decref(finding);
    if (lead->incident.cause == CAUSE_MEMORY || lead->incident.cause == CAUSE_LEAK ||
        lead->incident.cause == CAUSE_SLOW)
        return 1;
    return unsteady ? UNSTEADY_TRIES : lead->recheck || !lead->incident.unseen ? CONFIRM_TRIES : 1;
}

struct outcome investigate(struct triage *triage, const struct lead *lead, double deadline) {
    const struct incident *incident = &lead->incident;
    struct inquiry inquiry = {.triage = triage, .lead = lead, .deadline = deadline};
    struct sequence alone = sequence_decode(&inquiry.arena, incident->input);
    if (!incident->unseen)
        inquiry.first = faults_of_incident(triage, &inquiry.arena, incident);
    /* Memory that has built up may have been tipped over by one greedy input. */
    if (is_sanitized(&inquiry) && incident->cause != CAUSE_MEMORY && all_confirmed(&inquiry)) {
        arena_release(&inquiry.arena);
        return (struct outcome){.sight = SIGHT_FAULT};
    }
    for (size_t variant = 0; variant < triage->build->variant_count; variant++)
        attempt(&inquiry, variant, alone, 0);
    for (unsigned misses = 1, tries = inquiry.over ? 0 : tries_for(triage, lead); misses < tries;
         misses++)
        attempt(&inquiry, incident->variant, alone, misses);
    if (incident->cause == CAUSE_MEMORY && triage->advice.leak_known && !inquiry.over)
        inquiry.outcome.sight = SIGHT_FAULT;
    else
        attempt_with_earlier_inputs(&inquiry);
    if (inquiry.outcome.ids.count)
        inquiry.outcome.sight = SIGHT_FAULT;
    if (inquiry.outcome.sight == SIGHT_CLEAN && lead->recheck)
        settle_fixed(triage, lead);
    arena_release(&inquiry.arena);
    return inquiry.outcome;
}
