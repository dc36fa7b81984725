#include "engine/runtime/time_slice.h"

#include "engine/runtime/heap.h"

enum {
    SLICE_MIN_TICKS = 300000, /* short at first, so that every build runs in a tiny time box */
    SLICE_MAX_TICKS = 30000000,
    NEWS_WAIT_SLICES = 10,
    IDLE_WAIT_MS = 1000,
    /* When inputs are slow, the sanitized build first runs at least the minimum of new inputs, and
     * up to the maximum until two have behaved differently. */
    SLOW_MIN_INPUTS = 3,
    SLOW_MAX_INPUTS = 16,
};

/* At least a fifth; the margin covers a run that ends in another build's slice. */
static const double verify_share = 0.215;
static const double most_verify_share = 0.65, dry_gain = 4;
static const double decay_ticks = 6e9; /* the time constant of the recent yields */

static uint32_t backlog(const struct fuzzer *fuzzer, const struct server_state *build) {
    return atomic_load(&fuzzer->pool->count) - fuzzer->settings.inherited_records -
           build->next_news;
}

static double yield(const struct worker_memory *shared, enum role role) {
    for (uint32_t i = 0; i < shared->server_count; i++)
        if (shared->servers[i].roles & role)
            return (shared->servers[i].recent_gain + 0.5) / (shared->servers[i].recent_time + 1e7);
    return 1;
}

/* Where new edges have dried up, or changed lines are reached, what is left to find is a memory
 * error on a known path. */
static double sanitized_share(const struct fuzzer *fuzzer) {
    double gain = 0;
    for (uint32_t i = 0; i < fuzzer->shared->server_count; i++)
        gain += fuzzer->shared->servers[i].recent_gain;
    double part = fuzzer->queue->best_level == FOCUS_LINE             ? 1
                  : (double)fuzzer->shared->total_ticks < decay_ticks ? 0
                                                                      : 1 / (1 + gain / dry_gain);
    return verify_share + part * (most_verify_share - verify_share);
}

static double share(const struct fuzzer *fuzzer) {
    if (fuzzer->roles == ROLE_VERIFY)
        return sanitized_share(fuzzer);
    double solving = yield(fuzzer->shared, ROLE_SOLVE),
           exploring = yield(fuzzer->shared, ROLE_EXPLORE);
    const double least = 0.12F, most = 0.6F;
    double part = solving / (solving + exploring * 1.5F);
    part = part < least ? least : part > most ? most : part;
    return (fuzzer->roles & ROLE_VERIFY ? verify_share : 0) +
           (1 - verify_share) * (fuzzer->roles & ROLE_SOLVE ? part : 1 - part);
}

/* The sanitized build goes first until it has run the seeds and a few new inputs, and when a
 * counted run has just enough executions left for the inputs that it kept. */
static bool is_urgent(const struct fuzzer *fuzzer, const struct server_state *build) {
    if (!(build->roles & ROLE_VERIFY))
        return false;
    if (build->is_slow &&
        build->fuzzed < (build->behaviours < 2 ? SLOW_MAX_INPUTS : SLOW_MIN_INPUTS))
        return true;
    uint64_t waiting = backlog(fuzzer, build);
    return build->next_inherited < fuzzer->settings.seed_records ||
           build->own_steps < FIRST_OWN_STEPS ||
           (fuzzer->settings.counted && waiting &&
            fuzzer->shared->executions_left <= 2 * waiting + 2);
}

/* While later builds catch up, a sanitized one would else leave their finds unchecked for seconds.
 */
static bool has_overdue_news(const struct fuzzer *fuzzer, const struct server_state *build) {
    return !fuzzer->settings.counted && build->roles & ROLE_VERIFY && build->ready &&
           fuzzer->shared->total_ticks >= build->news_due && backlog(fuzzer, build);
}

static uint32_t choose_next(const struct fuzzer *fuzzer) {
    const struct worker_memory *shared = fuzzer->shared;
    uint32_t best = 0;
    for (uint32_t i = 0; i < shared->server_count; i++) {
        if (is_urgent(fuzzer, &shared->servers[i]) || has_overdue_news(fuzzer, &shared->servers[i]))
            return i;
        /* A build that is made later joins then, and catches up with its share. */
        if (shared->servers[i].ready &&
            shared->servers[i].virtual_time < shared->servers[best].virtual_time)
            best = i;
    }
    return best;
}

static void end_slice(struct fuzzer *fuzzer) {
    struct server_state *build = fuzzer->build;
    struct persistent_state *state = fuzzer->state;
    uint64_t elapsed = clock_ns() - build->turn_started_ns;
    /* Triage is no build's own work, or the one that finds the most would run the least. */
    uint64_t own = elapsed - smaller(state->waited_ns, elapsed);
    double used = (double)(fuzzer->settings.counted ? state->slice_ticks : own);
    build->nanoseconds += elapsed;
    build->turn_started_ns = 0;
    build->virtual_time += used / share(fuzzer);
    build->recent_time += used;
    fuzzer->shared->total_ticks += (uint64_t)used;
    build->news_due =
        fuzzer->shared->total_ticks + NEWS_WAIT_SLICES * larger((uint64_t)used, SLICE_MAX_TICKS);
    double decay = decay_ticks / (decay_ticks + used);
    for (uint32_t i = 0; i < fuzzer->shared->server_count; i++) {
        fuzzer->shared->servers[i].recent_time *= decay;
        fuzzer->shared->servers[i].recent_gain *= decay;
    }
    state->in_time_slice = 0;
    state->slice_ticks = state->slice_limit = state->waited_ns = 0;
}

static void yield_core(struct fuzzer *fuzzer) {
    end_slice(fuzzer);
    uint32_t next = choose_next(fuzzer);
    atomic_store(&fuzzer->shared->running_server, next);
    if (next != fuzzer->index)
        server_wake(&fuzzer->shared->servers[next]);
}

static bool may_run(const struct fuzzer *fuzzer) {
    const struct worker_memory *shared = fuzzer->shared;
    if (shared->command == COMMAND_DRAIN)
        return fuzzer->roles & ROLE_VERIFY && !fuzzer->build->drained;
    if (fuzzer->settings.counted && shared->executions_left == 0)
        return false;
    return shared->command == COMMAND_RUN && shared->running_server == fuzzer->index;
}

static bool another_is_urgent(const struct fuzzer *fuzzer) {
    for (uint32_t i = 0; i < fuzzer->shared->server_count; i++)
        if (is_urgent(fuzzer, &fuzzer->shared->servers[i]))
            return i != fuzzer->index;
    return false;
}

/* A pause must not end a slice of a counted run, or the run would not repeat exactly. */
static void wait_while_paused(struct fuzzer *fuzzer) {
    struct server_state *build = fuzzer->build;
    build->nanoseconds += clock_ns() - build->turn_started_ns;
    build->turn_started_ns = 0;
    for (uint32_t wake = build->wake; fuzzer->shared->command == COMMAND_PAUSE; wake = build->wake)
        futex_wait(&build->wake, wake, IDLE_WAIT_MS);
    build->turn_started_ns = clock_ns();
}

void time_slice_wait(struct fuzzer *fuzzer) {
    struct persistent_state *state = fuzzer->state;
    struct server_state *build = fuzzer->build;
    if (state->in_time_slice && !build->turn_started_ns) /* a new child has taken over the slice */
        build->turn_started_ns = clock_ns();
    if (state->in_time_slice && fuzzer->settings.counted &&
        fuzzer->shared->command == COMMAND_PAUSE)
        wait_while_paused(fuzzer);
    if (state->in_time_slice && fuzzer->settings.counted && !fuzzer->shared->executions_left)
        heap_check_pending(fuzzer);
    if (state->in_time_slice &&
        (state->slice_ticks >= state->slice_limit || !may_run(fuzzer) || another_is_urgent(fuzzer)))
        yield_core(fuzzer);
    if (!state->in_time_slice) {
        for (uint32_t wake = build->wake; !may_run(fuzzer); wake = build->wake) {
            if (fuzzer->settings.counted && fuzzer->shared->executions_left == 0)
                fuzzer_notify();
            futex_wait(&build->wake, wake, IDLE_WAIT_MS);
        }
        state->in_time_slice = 1;
        state->slice_limit =
            smaller(larger(fuzzer->shared->total_ticks / 64, SLICE_MIN_TICKS), SLICE_MAX_TICKS);
        build->turn_started_ns = clock_ns();
        build->first_turn_ns = build->first_turn_ns ? build->first_turn_ns : build->turn_started_ns;
        fuzzer->last_tick = clock_ticks();
    }
}

void time_slice_finish_drain(struct fuzzer *fuzzer) {
    if (fuzzer->state->in_time_slice)
        yield_core(fuzzer);
    fuzzer->build->drained = 1;
    fuzzer_notify();
    heap_purge_quarantine();
    time_slice_wait(fuzzer);
}
