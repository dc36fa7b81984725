#include "engine/keep.h"

#include "engine/hooks.h"
#include "engine/repair.h"
#include "engine/trace.h"

enum {
    TRIM_MAX_EXECUTIONS = 96,
    TRIM_MAX_TICKS = 20000000,
    BEHAVIOUR_REPEATS = 8,
    BEHAVIOUR_MAX_TICKS = 10000000,
    FRAGMENT_MAX_BYTES = 24,
    TICKS_PER_BYTE = 1500, /* how size weighs against time in the choice of an edge's owner */
};

/* What made an input new. Trimming has to preserve it. */
struct novelty {
    size_t count;
    struct feature features[SCAN_MAX_FEATURES];
    enum record_kind kind;
};

static bool publish_record(struct worker *worker, struct span bytes, struct record *record) {
    record->size = (uint32_t)bytes.size;
    if (!pool_reserve(worker->pool, record))
        return false;
    memcpy(worker->pool->data + record->offset, bytes.data, bytes.size);
    uint32_t index = pool_publish(worker->pool, *record);
    if (index < POOL_SLOTS)
        bit_claim(worker->state->mine, index);
    return index < POOL_SLOTS;
}

bool publish(struct worker *worker, struct span bytes, enum record_kind kind) {
    return publish_record(worker, bytes, &(struct record){.kind = kind});
}

static bool still_novel(struct worker *worker, struct span input, const struct novelty *novelty) {
    bool holds = execute_start(worker, input) == OUTCOME_RAN;
    for (size_t i = 0; holds && i < novelty->count; i++)
        holds = coverage_holds(&worker->coverage, novelty->features[i]);
    execute_finish(worker);
    return holds && (novelty->count || tracer.recurred);
}

/* Runs the input again and drops the features that do not recur. If there is a new edge among the
 * rest, only new edges stay: counts would stand in the way of trimming. */
static void confirm(struct worker *worker, struct span input, struct novelty *novelty) {
    struct coverage *coverage = &worker->coverage;
    bool ran = execute_start(worker, input) == OUTCOME_RAN;
    size_t count = 0;
    novelty->kind = RECORD_COUNT;
    for (size_t i = 0; i < novelty->count; i++) {
        struct feature feature = novelty->features[i];
        bool new_edge = coverage->seen[feature.edge] == 0;
        if (!ran || !coverage_holds(coverage, feature)) {
            coverage_strike(coverage, feature);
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
    execute_finish(worker);
}

/* Two behaviours are the evidence that inputs matter, so the first two have to recur often, which a
 * branch that is taken by chance does not. */
static void count_behaviour(struct worker *worker, struct span input, struct novelty novelty) {
    uint64_t deadline = worker->ticks + BEHAVIOUR_MAX_TICKS;
    for (size_t i = 0; i < BEHAVIOUR_REPEATS && novelty.count && worker->self->behaviours < 2 &&
                       worker->ticks < deadline;
         i++)
        confirm(worker, input, &novelty);
    worker->self->behaviours += novelty.count > 0;
}

/* Leaves in `worker->cut` what it tried last: the plain cut, and then one with lengths and
 * checksums to match. */
static bool cut_holds(struct worker *worker, size_t at, size_t size,
                      const struct novelty *novelty) {
    struct input *kept = &worker->trimmed, *cut = &worker->cut;
    input_set(cut, input_span(kept));
    input_open(cut, at, size, 0);
    if (still_novel(worker, input_span(cut), novelty))
        return true;
    if (novelty->kind != RECORD_EDGE || !worker_uses(worker, MEAN_REPAIR))
        return false;
    input_set(cut, input_span(kept));
    cut->keep_lengths = worker->material.rng;
    input_open(cut, at, size, 0);
    cut->keep_lengths = NULL;
    bool changed = memcmp(cut->data, kept->data, at) != 0;
    if (worker->solver && worker->solver->checksum_count) {
        uint32_t means = 0;
        tracer.wanted_mode = TRACE_WATCHED;
        execute_repaired(worker, cut, &means);
        tracer.wanted_mode = TRACE_OFF;
        changed |= means != 0;
    }
    return changed && cut->size == kept->size - size &&
           still_novel(worker, input_span(cut), novelty);
}

/* Cuts ever smaller pieces out of `worker->trimmed`, from its end to its start. */
static void trim(struct worker *worker, const struct novelty *novelty) {
    struct input *kept = &worker->trimmed, *cut = &worker->cut;
    uint64_t deadline = worker->ticks + TRIM_MAX_TICKS;
    size_t budget =
        novelty->kind == RECORD_EDGE ? TRIM_MAX_EXECUTIONS / (solver_is_busy(worker) ? 3 : 1) : 24;
    for (size_t piece = (kept->size + 1) / 2; piece; piece = piece == 1 ? 0 : (piece + 1) / 2) {
        for (size_t end = kept->size; end >= piece && kept->size > 1; end -= piece) {
            if (budget-- == 0 || worker->ticks > deadline)
                return;
            if (cut_holds(worker, end - piece, piece, novelty)) {
                input_set(kept, input_span(cut));
                budget += piece > 4 ? 2 : 1; /* trimming goes on while it pays */
            }
        }
    }
}

/* The bytes in which a find differs from its parent, with one neighbour on each side or without. */
static void learn_fragment(struct worker *worker, struct span input, struct span parent) {
    size_t common = smaller(input.size, parent.size), start = 0, tail = 0;
    while (start < common && input.data[start] == parent.data[start])
        start++;
    while (tail < common - start &&
           input.data[input.size - 1 - tail] == parent.data[parent.size - 1 - tail])
        tail++;
    size_t end = input.size - tail;
    if (end - start > FRAGMENT_MAX_BYTES)
        return;
    struct rng *rng = worker->material.rng;
    start -= smaller(start, rng_below(rng, 4));
    end += smaller(tail, rng_below(rng, 3));
    if (end - start > 1)
        words_add(worker->material.fragments, (struct span){input.data + start, end - start});
}

/* Runs a record, and enters it in the queue if it is `notable`, adds anything, or is the cheapest
 * way to some edge. */
static void enqueue(struct worker *worker, struct record record, bool notable) {
    struct span bytes = {worker->pool->data + record.offset, record.size};
    struct queue *queue = worker->queue;

    tracer.wanted_mode = worker->solver && record.kind != RECORD_COUNT ? TRACE_FEEDBACK : TRACE_OFF;
    if (execute_start(worker, bytes) == OUTCOME_RAN) {
        uint64_t ticks =
            worker->settings.counted ? 4 * record.size : clock_ticks() - worker->last_tick;
        uint32_t cost = (uint32_t)smaller(ticks / TICKS_PER_BYTE + record.size, UINT32_MAX);
        struct absorbed absorbed = coverage_absorb(
            &worker->coverage, queue->count < QUEUE_MAX_ENTRIES ? queue->count + 1 : 0, cost);
        worker->self->edges += absorbed.edges;
        if ((notable || absorbed.features || absorbed.owned ||
             (tracer.wanted_mode && tracer.novelty)) &&
            queue_add(queue, record, ticks, absorbed.focused) && worker->solver)
            solver_enlist(worker);
    }
    execute_finish(worker);
    tracer.wanted_mode = TRACE_OFF;
}

static float worth(enum record_kind kind) {
    switch (kind) {
    case RECORD_EDGE:
        return 1;
    case RECORD_GOAL:
        return 0.25F;
    case RECORD_COUNT:
        return 0.05F;
    default:
        return 0.02F;
    }
}

static struct novelty novelty_of(const struct scan *scan) {
    struct novelty novelty = {.count = scan->novel_count};
    memcpy(novelty.features, scan->novel, novelty.count * sizeof *novelty.features);
    return novelty;
}

static bool has_new_edge(const struct worker *worker) {
    for (size_t i = 0; i < worker->scan.novel_count; i++)
        if (!worker->coverage.seen[worker->scan.novel[i].edge])
            return true;
    return false;
}

float keep_if_novel(struct worker *worker, struct span input, struct span parent) {
    enum record_kind traced = tracer.wanted_mode ? tracer.novelty : 0;
    if (!traced && (!worker->scan.novel_count || (solver_is_busy(worker) && !has_new_edge(worker))))
        return 0;
    struct novelty novelty = novelty_of(&worker->scan);
    enum trace_mode mode = tracer.wanted_mode;
    tracer.wanted_mode = TRACE_OFF;
    input_set(&worker->trimmed, input);
    if (novelty.count)
        confirm(worker, input_span(&worker->trimmed), &novelty);
    count_behaviour(worker, input_span(&worker->trimmed), novelty);
    if (traced && (novelty.count == 0 || (traced != RECORD_STEP && novelty.kind == RECORD_COUNT))) {
        novelty = (struct novelty){.kind = traced};
        tracer.wanted_mode = TRACE_RECHECK;
        if (traced != RECORD_GOAL && !still_novel(worker, input_span(&worker->trimmed), &novelty)) {
            trace_strike();
            traced = 0;
        }
    }
    float gain = 0;
    if (novelty.count || traced) {
        if (novelty.kind == RECORD_EDGE && parent.size)
            learn_fragment(worker, input, parent);
        /* A custom mutator may be the only thing that can make an input its harness accepts. */
        if (!LLVMFuzzerCustomMutator)
            trim(worker, &novelty);
        struct record record = {.kind = novelty.kind};
        if (publish_record(worker, input_span(&worker->trimmed), &record))
            enqueue(worker, record, true);
        gain = worth(novelty.kind);
    }
    tracer.wanted_mode = mode;
    tracer.novelty = 0;
    worker->self->recent_gain += gain;
    return gain;
}

float attempt(struct worker *worker, struct span input, uint32_t means) {
    enum outcome outcome = execute(worker, input);
    float gain = outcome == OUTCOME_RAN ? keep_if_novel(worker, input, (struct span){0}) : 0;
    count_execution(worker, outcome, means, gain);
    return gain;
}

void adopt(struct worker *worker, struct record record) {
    struct span bytes = {worker->pool->data + record.offset, record.size};
    if (record.kind == RECORD_SUSPECT) {
        execute(worker, bytes);
        return;
    }
    /* What a harness does only on its first call, or by chance, is no second behaviour. */
    if (worker->self->behaviours < 2 && execute(worker, bytes) == OUTCOME_RAN)
        count_behaviour(worker, bytes, novelty_of(&worker->scan));
    /* Another build's edge may be one that this build's optimiser has folded away. */
    bool notable =
        record.kind == RECORD_SEED || record.kind == RECORD_EDGE || record.kind == RECORD_GOAL;
    enqueue(worker, record, notable);
}
