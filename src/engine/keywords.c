/* Reads a whole keyword out of a loop that compares it a byte at a time: after each byte that
 * matches comes a stand-in, and the loop's next compare shows what it wanted there. */
#include "engine/keep.h"
#include "engine/solver.h"

enum { STAND_IN = 'z', KEYWORD_MAX_BYTES = TRACE_PER_SITE - 1 };

/* The byte that the loop compared the stand-in with after `matched` equal ones, or -1. */
static int wanted_next(const struct trace_log *log, uint16_t site, size_t matched) {
    for (const struct compare *compare = log->compares; compare < log->compares + log->count;
         compare++) {
        if (compare->site != site || compare->streak < matched || compare_is_equal(compare))
            continue;
        if (fold_case((uint8_t)compare->a) == STAND_IN)
            return (uint8_t)compare->b;
        if (fold_case((uint8_t)compare->b) == STAND_IN)
            return (uint8_t)compare->a;
    }
    return -1;
}

static bool put(struct solver *solver, size_t at, size_t removed, struct span word) {
    input_set(&solver->candidate, input_span(&solver->base));
    return input_replace(&solver->candidate, at, removed, word);
}

void follow_keyword(struct worker *worker, const struct compare *compare, size_t at,
                    uint8_t first) {
    struct solver *solver = worker->solver;
    struct site *site = &solver->memory.sites[compare->site];
    uint8_t word[KEYWORD_MAX_BYTES + 1] = {first};
    size_t size = 1, end = at + 1;
    solver->watching = true;
    site->flags |= SITE_WATCHED;
    tracer.wanted_mode = TRACE_WATCHED;
    for (int next; size < KEYWORD_MAX_BYTES; word[size++] = (uint8_t)next) {
        word[size] = STAND_IN;
        if (!put(solver, at, 1, (struct span){word, size + 1}))
            break;
        count_execution(worker, execute(worker, input_span(&solver->candidate)),
                        MEAN_BIT(MEAN_KEYWORDS), 0);
        if ((next = wanted_next(&solver->log, compare->site, compare->streak + size)) < 0)
            break;
    }
    site->flags &= (uint8_t)~SITE_WATCHED;
    solver->watching = false;
    tracer.wanted_mode = TRACE_FEEDBACK;
    if (size == 1)
        return;
    /* A loop such as strcmp's also compares the NUL at the keyword's end. */
    size_t text = strnlen((const char *)word, size);
    while (end < solver->base.size && is_word_byte(solver->base.data[end]))
        end++;
    if (put(solver, at, end - at, (struct span){word, text}))
        solver_try(worker, MEAN_BIT(MEAN_KEYWORDS));
    if (put(solver, at, smaller(size, solver->base.size - at), (struct span){word, size}))
        solver_try(worker, MEAN_BIT(MEAN_KEYWORDS));
}
