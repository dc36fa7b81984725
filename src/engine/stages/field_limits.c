#include "engine/stages/field_limits.h"

#include "engine/mutators/spellings.h"
#include "engine/stages/evaluate.h"
#include "engine/stages/solver_state.h"

enum { MAX_TRIES = 96, EAGER_VISITS = 3 };

struct raising {
    struct fuzzer *fuzzer;
    struct input *best;
    uint64_t path;
    size_t tries;
};

/* Keeps the change if the input still takes the same edges. */
static bool try_field(struct raising *raising, size_t at, size_t size, struct span bytes) {
    struct fuzzer *fuzzer = raising->fuzzer;
    struct input *trial = &fuzzer->input;
    input_set(trial, input_span(raising->best));
    if (!input_replace(trial, at, size, bytes))
        return false;
    raising->tries++;
    enum outcome outcome = execute(fuzzer, input_span(trial));
    count_execution(fuzzer, outcome, MEAN_BIT(MEAN_SOLVE), 0);
    if (outcome != OUTCOME_RAN || fuzzer->scan.path != raising->path)
        return false;
    input_set(raising->best, input_span(trial));
    return true;
}

static bool raise_field(struct raising *raising, const struct compare *compare) {
    static const struct {
        enum spelling spelling;
        size_t width;
    } shapes[] = {{SPELLING_LITTLE, 4},
                  {SPELLING_BIG, 4},
                  {SPELLING_LITTLE, 2},
                  {SPELLING_BIG, 2},
                  {SPELLING_UNSIGNED, 8}};
    bool raised = false;
    for (size_t i = 0; i < LENGTH(shapes); i++) {
        uint8_t from[SPELLING_MAX_BYTES], to[SPELLING_MAX_BYTES];
        size_t size = spell(shapes[i].spelling, compare->a, shapes[i].width, from);
        struct span limit = {to, spell(shapes[i].spelling, compare->b - 1, shapes[i].width, to)};
        for (size_t at = 0; compare->b <= width_mask(shapes[i].width) &&
                            at + size <= raising->best->size && raising->tries < MAX_TRIES;
             at++)
            if (memcmp(raising->best->data + at, from, size) == 0 &&
                try_field(raising, at, size, limit)) {
                raised = true;
                at += limit.size - 1;
            }
    }
    return raised;
}

static bool is_limit(const struct compare *compare) {
    return compare->kind == COMPARE_CONSTANT && compare->occurrence == 0 &&
           compare->b > UINT8_MAX && compare->b <= INT32_MAX && compare->a < compare->b;
}

void raise_fields_to_limits(struct fuzzer *fuzzer) {
    struct solver *solver = fuzzer->solver;
    const struct trace_log *log = &solver->base_log;
    uint64_t key = 0, count = 0, raised = 0;
    for (size_t i = 0; i < log->count; i++)
        if (is_limit(&log->compares[i])) {
            key = mix(key, log->compares[i].site);
            count++;
        }
    if (count < 2 || !solver_is_due(solver, key, EAGER_VISITS))
        return;
    tracer.wanted_mode = TRACE_OFF;
    input_set(&solver->candidate, input_span(&solver->base));
    execute(fuzzer, input_span(&solver->base));
    struct raising raising = {fuzzer, &solver->candidate, fuzzer->scan.path, 0};
    for (size_t i = 0; i < log->count; i++)
        raised += is_limit(&log->compares[i]) && raise_field(&raising, &log->compares[i]);
    if (raised)
        fuzzer_publish(fuzzer, input_span(raising.best), &(struct record){.kind = RECORD_GOAL});
}
