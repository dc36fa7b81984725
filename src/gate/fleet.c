#include "gate/fleet.h"

#include "base/events.h"
#include "base/process.h"
#include "base/units.h"
#include "gate/compare.h"
#include "gate/efforts.h"
#include "gate/receipt.h"

enum { MAX_RESIDENT_TARGETS = 16, TIMELINE_POINTS = 64 };

static const double tick_seconds = 0.1, closing_tick_seconds = 0.005, checkpoint_seconds = 10;
static const double rest_seconds = 0.45; /* for the sanitizers to see the last kept inputs */
static const double triage_grace = 1;    /* past the box, for crashes of its last moments */
static const double guest_turn_share = 0.9, speed_share = 0.3;
static const double minimize_share = 0.2, minimize_seconds = 3, show_share = 0.05;

struct fleet {
    struct gate *gate;
    struct entrant **entrants;
    struct effort **efforts; /* one for each claim of the budget */
    struct budget budget;
    size_t count, findings_shown;
    double fuzz_end, hard_end;
    double stopping; /* when fuzzing was told to stop; 0 before */
    bool stopped;
    double paused_until, quiet_until, next_show, next_checkpoint, minimize_left;
};

static size_t most_cores(const struct fleet *fleet, const struct driver *driver) {
    size_t jobs = fleet->gate->request.jobs, claims = fleet->budget.claim_count;
    if (driver == &property_driver)
        return 1;
    if (fleet->gate->request.runs || driver->guest)
        return jobs > claims ? jobs / claims : 1;
    return jobs;
}

static double time_left(const struct fleet *fleet) {
    return fleet->fuzz_end - now();
}

static double load_seconds(const struct fleet *fleet) {
    return later(floor_seconds, time_left(fleet) / 3 / (double)fleet->count);
}

static bool open_fuzzer(struct fleet *fleet, struct effort *effort, struct error *error) {
    struct gate *gate = fleet->gate;
    struct entrant *entrant = effort->entrant;
    struct assignment assignment = {
        .build = &entrant->build,
        .dictionary = entrant->dictionary,
        .seeds = effort->driver->guest ? entrant->review.fit : entrant->seeds,
        .corpus_folder = entrant->corpus_folder,
        .log_folder = gate->folder,
        .seed = gate->request.seed + gate->seed_offset,
        .runs = gate->request.runs,
        .episodes = gate->request.episodes ? gate->request.episodes : entrant->target->episodes,
        .steps = gate->request.steps ? gate->request.steps : entrant->target->steps,
        .include_held = gate->request.include_held,
        .most_cores = most_cores(fleet, effort->driver),
        .load_seconds = load_seconds(fleet),
        .shares = entrant->effort_count > 1,
        .rest_by_exiting =
            fleet->count > MAX_RESIDENT_TARGETS && fleet->count > 2 * gate->request.jobs,
        .report = effort_report,
        .kept = effort_kept,
        .context = effort};
    if (effort == entrant->efforts && !effort->driver->guest && !entrant->falls_back)
        triage_recheck(&entrant->triage, NULL);
    return effort->driver->open(&assignment, &effort->fuzzer, error);
}

/* A point for each rise of the edges. When there are too many, every other one goes. */
static void timeline_note(struct entrant *entrant) {
    json_t *points = entrant->timeline = entrant->timeline ? entrant->timeline : json_array();
    const json_t *last = json_array_get(points, json_array_size(points) - 1);
    if ((json_int_t)entrant->tally.edges <= json_integer_value(json_array_get(last, 1)))
        return;
    for (size_t i = json_array_size(points) < TIMELINE_POINTS ? 0 : TIMELINE_POINTS - 1; i > 1;
         i -= 2)
        json_array_remove(points, i);
    double hundredths = (double)(int64_t)((now() - entrant->triage.started) * 100);
    json_array_append_new(points,
                          json_pack("[f, I]", hundredths / 100, (json_int_t)entrant->tally.edges));
}

static void take_tally(struct effort *effort) {
    effort->driver->tally(effort->fuzzer, &effort->tally);
    efforts_sum(effort->entrant);
    timeline_note(effort->entrant);
}

static void poll_effort(struct fleet *fleet, struct effort *effort, struct claim *claim) {
    struct ledger *ledger = &fleet->gate->ledger;
    struct error error;
    size_t cores = fleet->stopping || !claim->cores || now() < fleet->paused_until ? 0
                   : fleet->gate->request.runs ? most_cores(fleet, effort->driver)
                                               : claim->cores;
    if (cores && !effort->fuzzer && !ledger->failed)
        ledger_note(ledger, open_fuzzer(fleet, effort, &error), &error);
    if (!effort->fuzzer || ledger->failed)
        return;
    ledger_note(ledger,
                effort->driver->poll(effort->fuzzer, cores, effort->entrant->triage.advice, &error),
                &error);
    take_tally(effort);
    claim->gains = effort->tally.gains;
    if (effort->tally.finished || effort->tally.obstacle.reason)
        claim->most_cores = 0;
}

static void stop_workers(struct fleet *fleet) {
    struct error error;
    for (size_t i = 0; i < fleet->count; i++)
        fleet->entrants[i]->triage.closing = true;
    for (size_t i = 0; i < fleet->budget.claim_count; i++) {
        struct effort *effort = fleet->efforts[i];
        struct triage *triage = &effort->entrant->triage;
        if (!effort->fuzzer)
            continue;
        ledger_note(&fleet->gate->ledger,
                    effort->driver->stop(effort->fuzzer, triage_patience(triage), &error), &error);
        take_tally(effort);
        if (effort->entrant->falls_back && !effort->tally.obstacle.reason)
            triage_without_input(triage, PROPERTY_KIND, NULL, effort->tally.refutation);
    }
    fleet->stopped = true;
}

/* Returns when it wants to look again. */
static double tend_workers(struct fleet *fleet) {
    struct gate *gate = fleet->gate;
    bool wanted = false, at_rest = true, abandon = events_interrupt() || gate->ledger.failed;
    gate->cut_short |= gate->request.fail_fast && !fleet->stopping && receipt_fails(gate);
    if (gate->paused_until > fleet->paused_until && !fleet->stopping) {
        fleet->fuzz_end += later(0, gate->paused_until - later(now(), fleet->paused_until));
        fleet->hard_end = fleet->fuzz_end + triage_grace;
        fleet->paused_until = gate->paused_until;
    }
    if (gate->has_enough && now() < fleet->fuzz_end) {
        fleet->fuzz_end = now();
        fleet->hard_end = fleet->fuzz_end + triage_grace;
    }
    if (!fleet->stopping && (now() >= fleet->fuzz_end || gate->cut_short || abandon))
        fleet->stopping = now();
    double next = fleet->stopping ? now() + closing_tick_seconds
                                  : earlier(budget_update(&fleet->budget, now()), fleet->fuzz_end);
    for (size_t i = 0; i < fleet->budget.claim_count; i++) {
        struct claim *claim = &fleet->budget.claims[i];
        struct effort *effort = fleet->efforts[i];
        poll_effort(fleet, effort, claim);
        wanted |= claim->most_cores > 0 || effort->entrant->review.due;
        at_rest &= !effort->fuzzer || effort->tally.at_rest;
        next = claim->cores > claim->most_cores ? now() : next;
    }
    if (!wanted ||
        (fleet->stopping && (at_rest || abandon || now() > fleet->stopping + rest_seconds)))
        stop_workers(fleet);
    return next;
}

static void show(struct fleet *fleet) {
    struct gate *gate = fleet->gate;
    double start = now();
    if (start < fleet->quiet_until)
        return;
    bool news = json_object_size(gate->ledger.met) > fleet->findings_shown;
    fleet->findings_shown = json_object_size(gate->ledger.met);
    if (news || now() >= fleet->next_checkpoint) {
        gate_checkpoint(gate);
        fleet->next_checkpoint = now() + checkpoint_seconds;
    }
    if (gate->observer.fuzzing && fleet->count && (news || now() >= fleet->next_show)) {
        json_t *receipt = receipt_make(gate);
        gate->observer.fuzzing(gate->observer.context, receipt);
        json_decref(receipt);
        fleet->next_show = now() + gate->observer.interval;
    }
    /* A receipt grows with the findings and targets, and so does the pause after making one. */
    fleet->quiet_until = start + (now() - start) / show_share;
}

/* All that has to go on while triage waits for a probe. */
static double tick(void *context) {
    struct fleet *fleet = context;
    double next = fleet->stopped ? fleet->hard_end : tend_workers(fleet);
    for (size_t i = 0; i < fleet->count; i++)
        triage_poll(&fleet->entrants[i]->triage, fleet->hard_end);
    if (fleet->gate->aide.tick && !fleet->stopping)
        fleet->gate->aide.tick(fleet->gate->aide.context);
    process_reap_orphans();
    show(fleet);
    return earlier(next, now() + tick_seconds);
}

/* A guest rests by ending, so it gets its share of the box in one turn. */
static void admit_guests(struct fleet *fleet, const struct entrant *entrant) {
    size_t claims = fleet->budget.claim_count;
    for (size_t i = 0; i < claims; i++) {
        const struct effort *effort = fleet->efforts[i];
        if (effort->entrant != entrant || !effort->driver->guest ||
            entrant->triage.probe.obstacle.reason)
            continue;
        fleet->budget.claims[i].most_cores = most_cores(fleet, effort->driver);
        fleet->budget.claims[i].turn = guest_turn_share * time_left(fleet) *
                                       (double)fleet->gate->request.jobs / (double)claims;
    }
}

static bool review(struct fleet *fleet, size_t index) {
    struct entrant *entrant = fleet->entrants[index];
    struct error error;
    if (entrant->review.due) {
        if (entrant->efforts[0].driver->guest)
            triage_recheck(&entrant->triage, NULL);
        double deadline =
            fleet->stopping
                ? 0
                : now() + later(floor_seconds, time_left(fleet) / (double)(fleet->count - index));
        ledger_note(
            &fleet->gate->ledger,
            review_start(entrant, earlier(deadline, fleet->hard_end), load_seconds(fleet), &error),
            &error);
        admit_guests(fleet, entrant);
    } else if (entrant->review.waiting.count && (fleet->stopped || now() >= entrant->review.next)) {
        ledger_note(&fleet->gate->ledger, review_kept(entrant, fleet->hard_end, &error), &error);
    } else {
        return false;
    }
    efforts_sum(entrant);
    return true;
}

/* Confirming comes before minimising, and the targets take turns. */
static bool work(struct fleet *fleet) {
    bool worked = false;
    for (size_t i = 0; i < fleet->count; i++)
        worked |= review(fleet, i);
    for (size_t i = 0; i < fleet->count; i++)
        worked |= compare_finding(fleet->gate, fleet->entrants[i], fleet->hard_end) ||
                  triage_step(&fleet->entrants[i]->triage, fleet->hard_end);
    if (fleet->gate->aide.work && !fleet->stopped)
        worked |= fleet->gate->aide.work(fleet->gate->aide.context, fleet->fuzz_end);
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

static void make_claims(struct fleet *fleet) {
    const struct request *request = &fleet->gate->request;
    struct arena *arena = &fleet->gate->project->arena;
    size_t count = 0;
    fleet->efforts = (struct effort **)arena_take(arena, (fleet->count * ENGINE_COUNT + 1) *
                                                             sizeof *fleet->efforts);
    for (size_t i = 0; i < fleet->count; i++)
        for (size_t e = 0; e < fleet->entrants[i]->effort_count; e++)
            fleet->efforts[count++] = &fleet->entrants[i]->efforts[e];
    budget_init(&fleet->budget, arena, count, request->jobs, request->box);
    for (size_t i = 0; i < count; i++) {
        struct entrant *entrant = fleet->efforts[i]->entrant;
        const struct driver *driver = fleet->efforts[i]->driver;
        entrant->review.due |= driver->guest;
        fleet->budget.claims[i] =
            (struct claim){.weight = entrant->target->weight / (double)entrant->effort_count,
                           .most_cores = driver->guest ? 0 : most_cores(fleet, driver)};
    }
}

void fleet_run(struct gate *gate) {
    struct arena *arena = &gate->project->arena;
    double box = gate->request.box - compare_reserve(gate);
    struct fleet fleet = {.gate = gate,
                          .fuzz_end = gate->started + box,
                          .hard_end = gate->started + box + triage_grace,
                          .minimize_left = later(1, box * minimize_share),
                          .entrants = (struct entrant **)arena_take(
                              arena, (gate->count + 1) * sizeof *fleet.entrants)};
    for (struct entrant *entrant = gate->items; entrant < LIST_END(gate); entrant++) {
        if (!entrant_is_fit(entrant))
            continue;
        fleet.entrants[fleet.count++] = entrant;
        triage_open(&entrant->triage, &gate->ledger, &gate->inbox, &entrant->build,
                    (struct pastime){tick, &fleet});
        entrant->triage.started = gate->started;
    }
    for (size_t i = 0; i < fleet.count; i++)
        compare_speed(gate, fleet.entrants[i],
                      now() + later(floor_seconds, box * speed_share / (double)fleet.count));
    make_claims(&fleet);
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
