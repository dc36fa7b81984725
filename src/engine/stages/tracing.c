#include "engine/stages/tracing.h"

#include "engine/stages/checksums.h"
#include "engine/stages/evaluate.h"

enum {
    PADDING_BYTES = 48,
    MAX_JOINS = 24,
    /* An analysis gets the largest of these, so that one slow input cannot use all the time. */
    ANALYSIS_MIN_TICKS = 15000000,
    ANALYSIS_MIN_EXECUTIONS = 1500,
    ANALYSIS_TIME_PARTS = 24,
};

float solver_try(struct fuzzer *fuzzer, uint32_t means) {
    struct solver *solver = fuzzer->solver;
    enum outcome outcome = execute_repaired(fuzzer, &solver->candidate, &means);
    float gain = outcome == OUTCOME_RAN ? evaluate_last(fuzzer, input_span(&solver->candidate),
                                                        input_span(&solver->base))
                                        : 0;
    count_execution(fuzzer, outcome, means, gain);
    solver->gain += gain;
    return gain;
}

bool solver_trace_base(struct fuzzer *fuzzer) {
    struct solver *solver = fuzzer->solver;
    uint32_t means = 0;
    tracer.wanted_mode = TRACE_ALL;
    bool crashed = execute_repaired(fuzzer, &solver->base, &means) == OUTCOME_CRASHED;
    if (crashed && !solver->base_crashes)
        return false;
    tracer.usual_events = tracer.events;
    struct trace_log *log = &solver->log, *copy = &solver->base_log;
    copy->count = log->count;
    copy->text_count = log->text_count;
    memcpy(copy->compares, log->compares, log->count * sizeof *log->compares);
    memcpy(copy->texts, log->texts, log->text_count * sizeof *log->texts);
    if (!crashed)
        solver->gain += evaluate_last(fuzzer, input_span(&solver->base), (struct span){0});
    uint64_t allowed =
        larger(larger(ANALYSIS_MIN_TICKS, ANALYSIS_MIN_EXECUTIONS * typical_ticks(fuzzer->queue)),
               fuzzer->state->all_ticks / ANALYSIS_TIME_PARTS);
    solver->deadline = fuzzer->ticks + (solver_is_busy(fuzzer) ? allowed / 4 : allowed);
    return true;
}

/* Kept inputs are trimmed, so what the target would read next is missing. Random bytes there give
 * its compares operands that are easy to find again. */
static bool pad_base(struct fuzzer *fuzzer, size_t zeros) {
    struct input *base = &fuzzer->solver->base;
    struct rng *rng = fuzzer->sources.rng;
    size_t count = smaller(rng_length(rng, PADDING_BYTES) + 7, base->capacity - base->size);
    bool letters = rng_one_in(rng, 3);
    /* Sometimes repeats the last bytes, which a parser of encoded or repeated data accepts. */
    size_t period =
        base->size && !zeros && rng_one_in(rng, 3) ? 1 + rng_below(rng, smaller(base->size, 4)) : 0;
    uint8_t *gap = input_open(base, base->size, 0, count);
    for (size_t i = 0; i < count; i++)
        gap[i] = (uint8_t)(period      ? *(gap + i - period)
                           : i < zeros ? 0
                           : letters   ? 'a' + rng_below(rng, 26)
                                       : rng_next(rng));
    return count > 0;
}

/* Pads with zeros first if needed: many parsers read missing bytes of the last field as zeros. */
bool trace_padded(struct fuzzer *fuzzer, struct span bytes) {
    size_t compares = fuzzer->solver->base_log.count;
    for (size_t zeros = 0;; zeros = 2 * zeros + 1) {
        input_set(&fuzzer->solver->base, bytes);
        if (!pad_base(fuzzer, zeros) || !solver_trace_base(fuzzer))
            return false;
        if (fuzzer->solver->base_log.count >= compares || zeros == 3)
            return true;
    }
}

bool trace_extended(struct fuzzer *fuzzer, struct span bytes) {
    struct input *base = &fuzzer->solver->base;
    struct rng *rng = fuzzer->sources.rng;
    uint8_t record[2 + PADDING_BYTES];
    for (size_t i = 0; i < sizeof record; i++)
        record[i] = (uint8_t)rng_next(rng);
    record[1] = (uint8_t)(rng_length(rng, PADDING_BYTES / 2) - 1);
    input_set(base, bytes);
    size_t size = base->size;
    base->keep_lengths = rng;
    input_replace(base, size, 0, (struct span){record, 2U + record[1]});
    base->keep_lengths = NULL;
    return memcmp(base->data, bytes.data, size) != 0 && solver_trace_base(fuzzer);
}

/* One record may set up state that another uses, which neither shows alone. */
void splice_with_queue(struct fuzzer *fuzzer, struct span bytes) {
    struct solver *solver = fuzzer->solver;
    const struct queue *queue = fuzzer->queue;
    uint32_t count = queue->count, first = (uint32_t)rng_below(fuzzer->sources.rng, count);
    tracer.wanted_mode = TRACE_FEEDBACK;
    for (uint32_t i = 0, joined = 0; i < count && joined < MAX_JOINS; i++) {
        const struct entry *other = &queue->entries[(first + i) % count];
        if (other->record.kind != RECORD_EDGE || solver_is_slow(queue, other))
            continue;
        joined++;
        input_set(&solver->candidate, bytes);
        if (input_replace(&solver->candidate, solver->candidate.size, 0,
                          record_span(fuzzer->pool, other->record)))
            solver_try(fuzzer, MEAN_BIT(MEAN_FRAGMENTS));
    }
}
