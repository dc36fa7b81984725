#include "engine/stages/trim.h"

#include "engine/stages/checksums.h"

enum { TRIM_MAX_EXECUTIONS = 96 };

bool still_novel(struct fuzzer *fuzzer, struct span input, const struct novelty *novelty) {
    bool holds = execute_start(fuzzer, input) == OUTCOME_RAN;
    for (size_t i = 0; holds && i < novelty->count; i++)
        holds = coverage_has_feature(&fuzzer->coverage, novelty->features[i]);
    execute_finish(fuzzer);
    return holds && (novelty->count || tracer.reproduced);
}

/* Tries the plain cut, then one with lengths and checksums repaired, in `fuzzer->cut`. */
static bool try_cut(struct fuzzer *fuzzer, size_t at, size_t size, const struct novelty *novelty) {
    struct input *kept = &fuzzer->trimmed, *cut = &fuzzer->cut;
    input_set(cut, input_span(kept));
    input_open(cut, at, size, 0);
    if (still_novel(fuzzer, input_span(cut), novelty))
        return true;
    if (novelty->kind != RECORD_EDGE || !fuzzer_uses(fuzzer, MEAN_REPAIR))
        return false;
    input_set(cut, input_span(kept));
    cut->keep_lengths = fuzzer->sources.rng;
    input_open(cut, at, size, 0);
    cut->keep_lengths = NULL;
    bool changed = memcmp(cut->data, kept->data, at) != 0;
    if (fuzzer->solver && fuzzer->solver->checksum_count) {
        uint32_t means = 0;
        tracer.wanted_mode = TRACE_WATCHED;
        execute_repaired(fuzzer, cut, &means);
        tracer.wanted_mode = TRACE_OFF;
        changed |= means != 0;
    }
    return changed && cut->size == kept->size - size &&
           still_novel(fuzzer, input_span(cut), novelty);
}

void trim(struct fuzzer *fuzzer, const struct novelty *novelty, uint64_t ticks, size_t *place) {
    struct input *kept = &fuzzer->trimmed, *cut = &fuzzer->cut;
    uint64_t deadline = fuzzer->ticks + ticks;
    size_t budget =
        novelty->kind == RECORD_EDGE ? TRIM_MAX_EXECUTIONS / (solver_is_busy(fuzzer) ? 3 : 1) : 24;
    for (size_t piece = (kept->size + 1) / 2; piece; piece = piece == 1 ? 0 : (piece + 1) / 2) {
        for (size_t end = kept->size; end >= piece && kept->size > 1; end -= piece) {
            if (budget-- == 0 || fuzzer->ticks > deadline)
                return;
            if (try_cut(fuzzer, end - piece, piece, novelty)) {
                input_set(kept, input_span(cut));
                *place -= *place > end - piece ? smaller(*place - (end - piece), piece) : 0;
                budget += piece > 4 ? 2 : 1; /* each successful cut extends the budget */
            }
        }
    }
}
