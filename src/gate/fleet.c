#include "gate/fleet.h"

#include "base/events.h"
#include "base/process.h"
#include "base/units.h"
#include "gate/receipt.h"

enum { MAX_RESIDENT_TARGETS = 16 };

static const double tick_seconds = 0.1, closing_tick_seconds = 0.005, checkpoint_seconds = 10;
static const double rest_seconds = 0.45; /* for the sanitizers to see the last kept inputs */
static const double triage_grace = 1;    /* past the box, for crashes of its last moments */
static const double minimize_share = 0.2, minimize_seconds = 3;

struct fleet {
    struct gate *gate;
    struct entrant **entrants;
    struct budget budget;
    size_t count, findings_shown;
    double fuzz_end, hard_end;
    double stopping; /* when fuzzing was told to stop; 0 before */
    bool stopped;
    double next_show, next_checkpoint, minimize_left;
};

static size_t most_cores(const struct fleet *fleet) {
    size_t jobs = fleet->gate->request.jobs;
    if (fleet->gate->request.runs)
        return jobs > fleet->count ? jobs / fleet->count : 1;
    return jobs;
}

static bool open_fuzzer(struct fleet *fleet, struct entrant *entrant, struct error *error) {
    struct gate *gate = fleet->gate;
    struct assignment assignment = {
        .build = &entrant->build,
        .dictionary = entrant->dictionary,
        .seeds = entrant->seeds,
        .corpus_folder = project_corpus_folder(gate->project, entrant->target),
        .log_folder = gate->folder,
        .seed = gate->request.seed,
        .runs = gate->request.runs,
        .most_cores = most_cores(fleet),
        .load_seconds = later(floor_seconds, (fleet->fuzz_end - now()) / 3 / (double)fleet->count),
        .rest_by_exiting =
            fleet->count > MAX_RESIDENT_TARGETS && fleet->count > 2 * gate->request.jobs,
        .report = triage_accept,
        .context = &entrant->triage};
    triage_recheck(&entrant->triage, NULL);
    return entrant->driver->open(&assignment, &entrant->fuzzer, error);
}

static void poll_entrant(struct fleet *fleet, struct entrant *entrant, struct claim *claim) {
    struct ledger *ledger = &fleet->gate->ledger;
    struct error error;
    size_t cores = fleet->stopping || !claim->cores ? 0
                   : fleet->gate->request.runs      ? most_cores(fleet)
                                                    : claim->cores;
    if (cores && !entrant->fuzzer && !ledger->failed)
        ledger_note(ledger, open_fuzzer(fleet, entrant, &error), &error);
    if (!entrant->fuzzer || ledger->failed)
        return;
    ledger_note(ledger,
                entrant->driver->poll(entrant->fuzzer, cores, entrant->triage.advice, &error),
                &error);
    entrant->driver->tally(entrant->fuzzer, &entrant->tally);
    claim->gains = entrant->tally.gains;
    if (entrant->tally.finished || entrant->tally.obstacle.reason)
        claim->most_cores = 0;
}

static void stop_workers(struct fleet *fleet) {
    struct error error;
    for (size_t i = 0; i < fleet->count; i++) {
        struct entrant *entrant = fleet->entrants[i];
        entrant->triage.closing = true;
        if (!entrant->fuzzer)
            continue;
        ledger_note(
            &fleet->gate->ledger,
            entrant->driver->stop(entrant->fuzzer, triage_patience(&entrant->triage), &error),
            &error);
        entrant->driver->tally(entrant->fuzzer, &entrant->tally);
    }
    fleet->stopped = true;
}

/* Returns when it wants to look again. */
static double tend_workers(struct fleet *fleet) {
    struct gate *gate = fleet->gate;
    bool wanted = false, at_rest = true, abandon = events_interrupt() || gate->ledger.failed;
    gate->cut_short |= gate->request.fail_fast && !fleet->stopping && receipt_fails(gate);
    if (!fleet->stopping && (now() >= fleet->fuzz_end || gate->cut_short || abandon))
        fleet->stopping = now();
    double next = fleet->stopping ? now() + closing_tick_seconds
                                  : earlier(budget_update(&fleet->budget, now()), fleet->fuzz_end);
    for (size_t i = 0; i < fleet->count; i++) {
        struct claim *claim = &fleet->budget.claims[i];
        poll_entrant(fleet, fleet->entrants[i], claim);
        wanted |= claim->most_cores > 0;
        at_rest &= !fleet->entrants[i]->fuzzer || fleet->entrants[i]->tally.at_rest;
        next = claim->cores > claim->most_cores ? now() : next;
    }
    if (!wanted ||
        (fleet->stopping && (at_rest || abandon || now() > fleet->stopping + rest_seconds)))
        stop_workers(fleet);
    return next;
}

static void show(struct fleet *fleet) {
    struct gate *gate = fleet->gate;
    bool news = json_object_size(gate->ledger.met) > fleet->findings_shown;
    fleet->findings_shown = json_object_size(gate->ledger.met);
    if (news || now() >= fleet->next_checkpoint) {
        gate_checkpoint(gate);
        fleet->next_checkpoint = now() + checkpoint_seconds;
    }
    if (gate->observer.fuzzing && (news || now() >= fleet->next_show)) {
        json_t *receipt = receipt_make(gate);
        gate->observer.fuzzing(gate->observer.context, receipt);
        json_decref(receipt);
        fleet->next_show = now() + gate->observer.interval;
    }
}

/* All that has to go on while triage waits for a probe. */
static double tick(void *context) {
    struct fleet *fleet = context;
    double next = fleet->stopped ? fleet->hard_end : tend_workers(fleet);
    for (size_t i = 0; i < fleet->count; i++)
        triage_poll(&fleet->entrants[i]->triage, fleet->hard_end);
    process_reap_orphans();
    show(fleet);
    return earlier(next, now() + tick_seconds);
}

/* Confirming comes before minimising, and the targets take turns. */
static bool work(struct fleet *fleet) {
    bool worked = false;
    for (size_t i = 0; i < fleet->count; i++)
        worked |= triage_step(&fleet->entrants[i]->triage, fleet->hard_end);
    for (size_t i = 0; i < fleet->count && !worked; i++) {
        double start = now(),
               deadline = earlier(start + earlier(minimize_seconds, fleet->minimize_left),
                                  fleet->fuzz_end + triage_grace / 2);
        worked = deadline > start && triage_minimize_step(&fleet->entrants[i]->triage, deadline);
        fleet->minimize_left -= worked ? now() - start : 0;
    }
    return worked;
}

/* A suspect that cannot be confirmed in what is left may still end by itself. */
static bool awaits_suspect(const struct fleet *fleet) {
    for (size_t i = 0; i < fleet->count; i++)
        for (const struct lead *lead = fleet->entrants[i]->triage.suspects.first; lead;
             lead = lead->next)
            if (!lead->optional && !fleet->gate->cut_short)
                return true;
    return false;
}

/* With many targets, the probes of all would not fit into memory. */
static void rest_probes(struct fleet *fleet) {
    for (size_t i = 0; fleet->count > MAX_RESIDENT_TARGETS && i < fleet->count; i++) {
        struct triage *triage = &fleet->entrants[i]->triage;
        if (!triage->probe.obstacle.reason)
            probe_close(&triage->probe);
    }
}

void fleet_run(struct gate *gate) {
    struct arena *arena = &gate->project->arena;
    double box = gate->request.box;
    struct fleet fleet = {.gate = gate,
                          .fuzz_end = gate->started + box,
                          .hard_end = gate->started + box + triage_grace,
                          .minimize_left = later(1, box * minimize_share),
                          .entrants = (struct entrant **)arena_take(
                              arena, (gate->count + 1) * sizeof *fleet.entrants)};
    for (struct entrant *entrant = gate->items; entrant < gate->items + gate->count; entrant++) {
        if (!entrant_is_fit(entrant))
            continue;
        fleet.entrants[fleet.count++] = entrant;
        triage_open(&entrant->triage, &gate->ledger, &gate->inbox, &entrant->build,
                    (struct pastime){tick, &fleet});
        entrant->triage.started = gate->started;
    }
    budget_init(&fleet.budget, arena, fleet.count, gate->request.jobs, box);
    for (size_t i = 0; i < fleet.count; i++)
        fleet.budget.claims[i] = (struct claim){.weight = fleet.entrants[i]->target->weight,
                                                .most_cores = most_cores(&fleet)};
    for (;;) {
        double next = tick(&fleet);
        if (work(&fleet))
            continue;
        if (fleet.stopped && (!awaits_suspect(&fleet) || gate->ledger.failed))
            break;
        rest_probes(&fleet);
        events_wait(next, NULL, 0);
    }
    for (size_t i = 0; i < fleet.count; i++) {
        triage_finish(&fleet.entrants[i]->triage);
        fleet.entrants[i]->triage.probe.pastime = (struct pastime){0};
    }
}
