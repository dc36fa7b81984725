#include "engine/stages/evaluate.h"

#include "engine/feedback/cmp_trace.h"
#include "engine/hooks.h"
#include "engine/runtime/slow_inputs.h"
#include "engine/stages/solver_state.h"
#include "engine/stages/trim.h"

enum {
    SHRINK_RUNS = 32,
    TRIM_MAX_TICKS = 20000000,
    BEHAVIOUR_REPEATS = 8,
    BEHAVIOUR_MAX_TICKS = 10000000,
    FRAGMENT_MAX_BYTES = 24,
    TICKS_PER_BYTE = 1500, /* the weight of size against time in an edge's top-rated entry */
};

/* What an input has to show to be queued, and to be mutated and studied before others. */
enum standing {
    STANDING_REQUIRED, /* nothing */
    STANDING_USUAL,    /* a new feature, or a cheaper way to an edge */
    STANDING_DOUBTED,  /* the same, and a new edge to come before others */
};

/* Reruns the input and drops the features that do not reproduce. If a new edge remains, only new
 * edges are kept, because hit counts would prevent trimming. */
static void calibrate(struct fuzzer *fuzzer, struct span input, struct novelty *novelty) {
    struct coverage *coverage = &fuzzer->coverage;
    bool ran = execute_start(fuzzer, input) == OUTCOME_RAN;
    size_t count = 0;
    novelty->kind = RECORD_COUNT;
    for (size_t i = 0; i < novelty->count; i++) {
        struct feature feature = novelty->features[i];
        bool new_edge = coverage->seen[feature.edge] == 0;
        if (!ran || !coverage_has_feature(coverage, feature)) {
            coverage_mark_flaky(coverage, feature);
            continue;
        }
        if (new_edge && novelty->kind != RECORD_EDGE) {
            novelty->kind = RECORD_EDGE;
            count = 0;
        }
        if (new_edge || novelty->kind != RECORD_EDGE)
            novelty->features[count++] = feature;
    }
    novelty->count = count;
    execute_finish(fuzzer);
}

/* Two distinct behaviours prove that the input affects the target. The first two must reproduce
 * several times, which rules out branches that are taken by chance. */
static void count_behaviour(struct fuzzer *fuzzer, struct span input, struct novelty novelty) {
    uint64_t deadline = fuzzer->ticks + BEHAVIOUR_MAX_TICKS;
    for (size_t i = 0; i < BEHAVIOUR_REPEATS && novelty.count && fuzzer->build->behaviours < 2 &&
                       fuzzer->ticks < deadline;
         i++)
        calibrate(fuzzer, input, &novelty);
    fuzzer->build->behaviours += novelty.count > 0;
}

static size_t common_start(struct span a, struct span b) {
    size_t size = 0, most = smaller(a.size, b.size);
    while (size < most && a.data[size] == b.data[size])
        size++;
    return size;
}

/* Makes a token of the bytes in which a find differs from its parent, with some context. */
static void learn_fragment(struct fuzzer *fuzzer, struct span input, struct span parent) {
    size_t common = smaller(input.size, parent.size), start = common_start(input, parent), tail = 0;
    while (tail < common - start &&
           input.data[input.size - 1 - tail] == parent.data[parent.size - 1 - tail])
        tail++;
    size_t end = input.size - tail;
    if (end - start > FRAGMENT_MAX_BYTES)
        return;
    struct rng *rng = fuzzer->sources.rng;
    start -= smaller(start, rng_below(rng, 4));
    end += smaller(tail, rng_below(rng, 3));
    if (end - start > 1)
        words_add(fuzzer->sources.fragments, (struct span){input.data + start, end - start});
}

static struct edit_note *edit_note_of(const struct fuzzer *fuzzer, struct record record) {
    return &fuzzer->shared->edit_notes[mix(record.offset, 0) % EDIT_NOTES];
}

/* Merges the current counters into the coverage, and queues the record if it is required, new, or
 * the cheapest way to some edge. */
static struct merge_result add_to_queue(struct fuzzer *fuzzer, struct record record, uint64_t ticks,
                                        enum standing standing) {
    struct queue *queue = fuzzer->queue;
    uint32_t cost = (uint32_t)smaller(ticks / TICKS_PER_BYTE + record.size, UINT32_MAX);
    struct merge_result merged = coverage_merge(
        &fuzzer->coverage, queue->count < QUEUE_MAX_ENTRIES ? queue->count + 1 : 0, cost);
    fuzzer->build->edges += merged.edges;
    if (merged.edges && fuzzer_uses(fuzzer, MEAN_TOKENS))
        phrases_learn(fuzzer->sources.phrases, fuzzer->pool, record, fuzzer->sources.rng);
    struct edit_note note = *edit_note_of(fuzzer, record);
    struct entry entry = {
        record, (uint32_t)smaller(ticks, UINT32_MAX),
        .edited = note.offset == record.offset ? (uint32_t)smaller(note.edited, record.size) : 0,
        .level = (uint8_t)merged.level};
    if (standing == STANDING_DOUBTED && !merged.edges)
        entry.record.kind = RECORD_COUNT;
    if ((standing == STANDING_REQUIRED || merged.features || merged.top_rated ||
         (tracer.wanted_mode && tracer.novelty)) &&
        queue_add(queue, entry) && fuzzer->solver)
        solver_enqueue(fuzzer);
    return merged;
}

/* Returns how many new edges it took. */
static uint32_t enqueue(struct fuzzer *fuzzer, struct record record, enum standing standing) {
    struct span bytes = record_span(fuzzer->pool, record);
    struct merge_result merged = {0};
    tracer.wanted_mode = fuzzer->solver && record.kind != RECORD_COUNT ? TRACE_FEEDBACK : TRACE_OFF;
    if (execute_start(fuzzer, bytes) == OUTCOME_RAN)
        merged = add_to_queue(fuzzer, record,
                              fuzzer->settings.counted ? 4 * record.size
                                                       : clock_ticks() - fuzzer->last_tick,
                              standing);
    execute_finish(fuzzer);
    tracer.wanted_mode = TRACE_OFF;
    return merged.edges;
}

/* Queues the slow input that has just run from its saved counters, without rerunning it. */
static uint32_t enqueue_slow(struct fuzzer *fuzzer, struct record record, enum standing standing) {
    coverage_restore(&fuzzer->coverage);
    struct merge_result merged = add_to_queue(fuzzer, record, fuzzer->cost, standing);
    fuzzer->build->behaviours += merged.features > 0;
    counters_clear(&fuzzer->coverage.counters);
    return merged.edges;
}

static float gain_of(enum record_kind kind) {
    return kind == RECORD_EDGE    ? 1
           : kind == RECORD_GOAL  ? 0.25F
           : kind == RECORD_COUNT ? 0.05F
                                  : 0.02F;
}

static struct novelty novelty_of(const struct scan *scan) {
    struct novelty novelty = {.count = scan->novel_count};
    memcpy(novelty.features, scan->novel, novelty.count * sizeof *novelty.features);
    return novelty;
}

static bool has_new_edge(const struct fuzzer *fuzzer) {
    for (size_t i = 0; i < fuzzer->scan.novel_count; i++)
        if (!fuzzer->coverage.seen[fuzzer->scan.novel[i].edge])
            return true;
    return false;
}

static float keep_slow(struct fuzzer *fuzzer, struct span input, enum record_kind traced) {
    struct record record = {.kind = has_new_edge(fuzzer) ? RECORD_EDGE
                                    : traced             ? traced
                                                         : RECORD_COUNT};
    if (fuzzer_publish(fuzzer, input, &record))
        enqueue_slow(fuzzer, record, STANDING_REQUIRED);
    tracer.novelty = 0;
    fuzzer->build->recent_gain += gain_of(record.kind);
    return gain_of(record.kind);
}

static void keep_trimmed(struct fuzzer *fuzzer, enum record_kind kind, size_t edited) {
    struct record record = {.kind = kind};
    if (!fuzzer_publish(fuzzer, input_span(&fuzzer->trimmed), &record))
        return;
    *edit_note_of(fuzzer, record) = (struct edit_note){record.offset, (uint32_t)edited};
    enqueue(fuzzer, record, STANDING_REQUIRED);
}

float evaluate_last(struct fuzzer *fuzzer, struct span input, struct span parent) {
    enum record_kind traced = tracer.wanted_mode ? tracer.novelty : 0;
    if (!traced && (!fuzzer->scan.novel_count || (solver_is_busy(fuzzer) && !has_new_edge(fuzzer))))
        return 0;
    if (traced != RECORD_GOAL && slow_inputs_was_excess(fuzzer) && !has_new_edge(fuzzer))
        return 0;
    if (fuzzer->build->is_slow)
        return keep_slow(fuzzer, input, traced);
    struct novelty novelty = novelty_of(&fuzzer->scan);
    enum trace_mode mode = tracer.wanted_mode;
    tracer.wanted_mode = TRACE_OFF;
    struct entry *watched = fuzzer->watched;
    fuzzer->watched = NULL; /* a find is not given up on */
    input_set(&fuzzer->trimmed, input);
    if (novelty.count)
        calibrate(fuzzer, input_span(&fuzzer->trimmed), &novelty);
    count_behaviour(fuzzer, input_span(&fuzzer->trimmed), novelty);
    if (traced && (novelty.count == 0 || (traced != RECORD_STEP && novelty.kind == RECORD_COUNT))) {
        novelty = (struct novelty){.kind = traced};
        tracer.wanted_mode = TRACE_RECHECK;
        if (traced != RECORD_GOAL && !still_novel(fuzzer, input_span(&fuzzer->trimmed), &novelty)) {
            trace_mark_flaky();
            traced = 0;
        }
    }
    float gain = 0;
    if (novelty.count || traced) {
        if (novelty.kind == RECORD_EDGE && parent.size)
            learn_fragment(fuzzer, input, parent);
        size_t edited = common_start(input, parent);
        /* A custom mutator may be the only thing that can make an input its harness accepts. */
        if (!LLVMFuzzerCustomMutator)
            trim(fuzzer, &novelty, TRIM_MAX_TICKS, &edited);
        keep_trimmed(fuzzer, novelty.kind, edited);
        gain = gain_of(novelty.kind);
    }
    fuzzer->watched = watched;
    tracer.wanted_mode = mode;
    tracer.novelty = 0;
    fuzzer->build->recent_gain += gain;
    return gain;
}

float evaluate_input(struct fuzzer *fuzzer, struct span input, uint32_t means) {
    enum outcome outcome = execute(fuzzer, input);
    float gain = outcome == OUTCOME_RAN ? evaluate_last(fuzzer, input, (struct span){0}) : 0;
    count_execution(fuzzer, outcome, means, gain);
    return gain;
}

bool evaluate_import(struct fuzzer *fuzzer, struct record record, bool trusted) {
    struct span bytes = record_span(fuzzer->pool, record);
    if (record.kind == RECORD_SUSPECT) {
        execute(fuzzer, bytes);
        return true;
    }
    /* Another build's edge may be one that this build's optimiser has folded away. */
    bool required =
        record.kind == RECORD_SEED || record.kind == RECORD_EDGE || record.kind == RECORD_GOAL;
    enum standing standing = !trusted   ? STANDING_DOUBTED
                             : required ? STANDING_REQUIRED
                                        : STANDING_USUAL;
    /* What a harness does only on its first call, or by chance, must not count as a behaviour. */
    if (fuzzer->build->behaviours < 2 && execute(fuzzer, bytes) == OUTCOME_RAN) {
        if (fuzzer->build->is_slow)
            return enqueue_slow(fuzzer, record, standing) || trusted;
        count_behaviour(fuzzer, bytes, novelty_of(&fuzzer->scan));
    }
    return enqueue(fuzzer, record, standing) || trusted;
}

void evaluate_shrink(struct fuzzer *fuzzer, struct entry *entry) {
    struct novelty novelty = {1, .kind = RECORD_EDGE};
    uint32_t owner = (uint32_t)(entry - fuzzer->queue->entries) + 1;
    size_t edited = 0;
    if (!coverage_claim_rarest(&fuzzer->coverage, owner, &novelty.features[0].edge)) {
        entry->is_shrunk = true;
        return;
    }
    input_set(&fuzzer->trimmed, record_span(fuzzer->pool, entry->record));
    size_t size = fuzzer->trimmed.size;
    trim(fuzzer, &novelty, larger(TRIM_MAX_TICKS, (uint64_t)SHRINK_RUNS * entry->ticks), &edited);
    if (fuzzer->trimmed.size <= size / 2)
        keep_trimmed(fuzzer, RECORD_EDGE, 0);
    else
        entry->is_shrunk = true;
}
