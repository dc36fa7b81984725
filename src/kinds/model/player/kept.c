#include "kinds/model/player/kept.h"

#include "base/text.h"

#include <inttypes.h>

enum {
    MAX_TRACES = 1 << 11,
    MAX_SAVED = 1 << 8,
    MAX_KEPT_STEPS = 200,
    LISTED_FEATURES = 16,
    RIVALS = 8,
    FRUITLESS_TRIMS = 24
};

static struct feature *feature_of(struct kept *kept, uint64_t hash) {
    return &kept->features[hash % FEATURE_SLOTS];
}

static uint64_t feature_named(struct field name) {
    return bytes_number(name.value->text, 16);
}

static void add_trace(struct kept *kept, struct bytes text) {
    struct kept_trace trace = {0};
    if (!steps_parse(&kept->arena, arena_bytes(&kept->arena, text), &trace.steps,
                     &(struct error){0}) ||
        !trace.steps.count)
        return;
    const struct value *reaches = LIST_END(&trace.steps)[-1].reaches;
    for (size_t i = reaches ? reaches->count : 0; i-- > 0;) {
        trace.feature = feature_named(reaches->items[i]);
        feature_of(kept, trace.feature)->is_claimed = true;
    }
    struct feature *first = feature_of(kept, trace.feature);
    if (trace.feature && (!first->least_steps || trace.steps.count < first->least_steps))
        first->least_steps = (uint8_t)smaller(trace.steps.count, UINT8_MAX);
    *LIST_PUSH(&kept->arena, &kept->traces) = trace;
}

void kept_open(struct kept *kept, struct board *board) {
    kept->board = board;
    for (size_t at = 0; at < board->corpus_size; at += strlen(board->corpus + at) + 1)
        add_trace(kept, bytes_of(board->corpus + at));
}

/* A trace that fills the episode leaves no steps to go on with. */
static bool is_long(const struct kept *kept, const struct kept_trace *trace) {
    return trace->feature && trace->steps.count > larger(2, kept->board->episode_steps / 2);
}

static struct kept_trace *least_worn(struct kept *kept, struct rng *rng) {
    struct kept_trace *best = NULL;
    double least = 0;
    for (size_t i = 0; i < RIVALS && kept->traces.count; i++) {
        struct kept_trace *one = &kept->traces.items[rng_below(rng, kept->traces.count)];
        const struct feature *feature = feature_of(kept, one->feature);
        /* Of two that are as rare, the longer one lies further from what chance reaches. */
        double worn = (1.0 + feature->hits + (double)one->uses) / (double)one->steps.count;
        bool is_outdone = one->feature && feature->least_steps < one->steps.count;
        if (!is_outdone && one->steps.count < kept->board->episode_steps + (one->feature != 0) &&
            (!best || worn < least)) {
            best = one;
            least = worn;
        }
    }
    return best;
}

struct opening kept_choose(struct kept *kept, struct arena *arena, struct rng *rng) {
    struct kept_trace *trace = least_worn(kept, rng);
    if (!trace)
        return (struct opening){0};
    struct opening opening = {trace->steps, .index = (size_t)(trace - kept->traces.items)};
    bool may_vary = trace->uses++ > 0 && trace->feature;
    opening.is_trimmed =
        may_vary && is_long(kept, trace) && trace->trims < FRUITLESS_TRIMS && rng_one_in(rng, 2);
    if (opening.is_trimmed) {
        size_t count = 1 + rng_below(rng, (trace->steps.count - 1) / (1 + trace->trims++ / 2) + 1);
        count = smaller(count, trace->steps.count - 1);
        opening.steps = steps_without_dependants(arena, trace->steps,
                                                 rng_below(rng, trace->steps.count - count), count);
    } else if (may_vary && rng_one_in(rng, 3)) {
        /* The step that showed a new state may also have left it, so another one gets its place. */
        opening.steps.count--;
    }
    opening.steps = steps_renumbered(arena, opening.steps);
    return opening;
}

void kept_discard(struct kept *kept, const struct opening *opening) {
    struct kept_trace *trace = &kept->traces.items[opening->index];
    if (opening->is_trimmed)
        return;
    *feature_of(kept, trace->feature) = (struct feature){.needs_all = true};
    *trace = kept->traces.items[--kept->traces.count];
}

static bool is_named_by(struct steps later, uint64_t number) {
    FOR_EACH(step, later)
        if (value_refers_to(step->params, number))
            return true;
    return false;
}

static struct steps dependencies(struct arena *arena, struct episode_steps all, bool whole) {
    struct steps backwards = {0}, steps = {0};
    uint64_t needed = whole ? UINT64_MAX : LIST_END(&all)[-1].touches;
    for (size_t i = all.count; i-- > 0 && backwards.count <= MAX_KEPT_STEPS;) {
        const struct played *one = &all.items[i];
        if (!one->is_useful || (!one->concerns_all && !(one->touches & needed) &&
                                !is_named_by(backwards, one->step.number)))
            continue;
        needed |= one->touches;
        *LIST_PUSH(arena, &backwards) = one->step;
    }
    for (size_t i = backwards.count; i-- > 0;)
        *LIST_PUSH(arena, &steps) = backwards.items[i];
    return steps_renumbered(arena, steps);
}

static void save(struct kept *kept, struct bytes text) {
    struct board *board = kept->board;
    if (kept->saved >= MAX_SAVED || text.size >= CORPUS_MAX_BYTES - board->corpus_size)
        return;
    kept->saved++;
    memcpy(board->corpus + board->corpus_size, text.data, text.size);
    board->corpus_size += (uint32_t)text.size + 1;
}

void kept_shorten(struct kept *kept, const struct opening *opening) {
    SCOPED(arena) arena = {0};
    FOR_EACH(name, *LIST_END(&opening->steps)[-1].reaches)
        if (feature_of(kept, feature_named(*name))->last_met != kept->looks)
            return;
    struct bytes text = bytes_of(steps_print(&arena, opening->steps));
    add_trace(kept, text);
    kept->traces.items[opening->index] = kept->traces.items[--kept->traces.count];
    if (!is_long(kept, &kept->traces.items[opening->index]))
        save(kept, text);
}

struct looking {
    struct kept *kept;
    bool may_claim, whole;
    uint64_t claimed[LISTED_FEATURES];
    size_t count;
    bool counts_on;
};

static void meet(struct looking *looking, uint64_t hash) {
    struct feature *feature = feature_of(looking->kept, hash);
    feature->hits += feature->hits < UINT16_MAX;
    feature->last_met = looking->kept->looks;
    if (feature->is_claimed || !looking->may_claim)
        return;
    feature->is_claimed = true;
    looking->whole |= feature->needs_all;
    if (looking->count < LISTED_FEATURES)
        looking->claimed[looking->count++] = hash;
}

static void meet_edge(void *context, uint64_t hash) {
    meet(context, hash);
}

static void meet_field(void *context, uint64_t rough, uint64_t exact) {
    struct looking *looking = context;
    meet(looking, rough);
    if (exact && !feature_of(looking->kept, exact)->hits++)
        looking->counts_on = true;
}

static void keep(struct looking *looking, struct episode_steps all) {
    SCOPED(arena) arena = {0};
    struct steps steps = dependencies(&arena, all, looking->whole);
    struct value *reaches = value_new(&arena, VALUE_LIST);
    for (size_t i = 0; i < looking->count; i++)
        value_put(&arena, reaches, "",
                  value_string(&arena, arena_printf(&arena, "%" PRIx64, looking->claimed[i])));
    if (steps.count < 2 || steps.count > MAX_KEPT_STEPS ||
        looking->kept->traces.count >= MAX_TRACES)
        return;
    steps.items[steps.count - 1].reaches = reaches;
    struct bytes text = bytes_of(steps_print(&arena, steps));
    add_trace(looking->kept, text);
    save(looking->kept, text);
}

bool kept_consider(struct kept *kept, struct surveyor *surveyor, struct episode_steps *steps,
                   struct change change) {
    struct played *last = LIST_END(steps) - 1;
    struct looking looking = {kept, change.is_proper};
    bool changes_the_whole = false;
    kept->looks++;
    FOR_EACH(entity, *change.after) {
        const struct entity *was = situation_find(change.before, entity->identity);
        if (was && was->fine == entity->fine && was != change.subject)
            continue;
        last->touches |= entity->value ? UINT64_C(1) << entity->identity % 64 : 0;
        changes_the_whole |= !entity->value && was && was->coarse != entity->coarse;
        /* The sizes of the state's lists change with every entity, and are no news of this one. */
        if (!entity->value && was != change.subject && !changes_the_whole)
            continue;
        meet(&looking, entity->coarse);
        entity_features(surveyor, entity, meet_field, &looking);
    }
    if (change.subject && change.subject->value)
        last->touches |= UINT64_C(1) << change.subject->identity % 64;
    last->concerns_all = changes_the_whole || !last->touches;
    edges_visit(change.edges, meet_edge, &looking);
    last->is_useful = change.is_proper && (change.accepted || looking.count);
    if (looking.count)
        keep(&looking, *steps);
    return looking.counts_on && last->is_useful;
}
