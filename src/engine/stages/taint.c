#include "engine/stages/taint.h"

#include "engine/stages/checksums.h"
#include "engine/stages/evaluate.h"
#include "engine/stages/search_hashes.h"

enum {
    MAX_GOALS = 24,
    MIN_SUM_BREAKS = 6, /* probes that break a compare with a constant, before it may be a sum */
    MAX_CHECKSUM_CANDIDATES = 12, /* compares that may be checksums */
    MAX_PROBED_BYTES = 192,
    GOAL_BUDGET = 6000,
};

struct analysis {
    struct fuzzer *fuzzer;
    struct solver *solver;
    size_t goal_count, checksum_candidate_count;
    struct goal goals[MAX_GOALS];
    struct compare checksum_candidates[MAX_CHECKSUM_CANDIDATES];
    uint8_t checksum_tries[MAX_CHECKSUM_CANDIDATES];
};

static void add_goal(struct analysis *analysis, const struct compare *compare, uint64_t wanted) {
    if (analysis->goal_count < MAX_GOALS &&
        solver_is_due_for(
            analysis->solver, mix(mix(compare->site, wanted), UINT16_MAX),
            solver_is_focus(analysis->solver, compare) ? FOCUS_EAGER_VISITS / 4 : 3,
            compare->kind == COMPARE_TEXT ? 0 : (uint64_t)__builtin_clzll(compare->a | 1)))
        analysis->goals[analysis->goal_count++] = (struct goal){*compare, wanted, 0, 0, {0}};
}

static void consider_goal(struct analysis *analysis, const struct compare *compare) {
    struct trace_memory *memory = &analysis->solver->memory;
    if (compare->kind == COMPARE_SWITCH) {
        const uint64_t *cases = compare_cases(compare);
        size_t first = rng_below(analysis->fuzzer->sources.rng, cases[0]);
        for (size_t i = 0, added = 0; i < smaller(cases[0], 256) && added < 4; i++) {
            uint64_t wanted = cases[2 + (first + i) % cases[0]] & width_mask(compare->width);
            if (!bit_test(memory->goals, goal_of(compare->site, wanted))) {
                add_goal(analysis, compare, wanted);
                added++;
            }
        }
    } else if (compare->kind == COMPARE_TEXT) {
        uint64_t wanted = hash_span(text_side(&analysis->solver->base_log.texts[compare->a], 1));
        if (!(memory->sites[compare->site].flags & SITE_EQUAL))
            add_goal(analysis, compare, 0);
        else if (!bit_test(memory->goals, goal_of(compare->site, wanted)) &&
                 compare->occurrence < 16)
            add_goal(analysis, compare, compare->occurrence + 1);
    } else if (!(memory->sites[compare->site].flags & SITE_EQUAL)) {
        add_goal(analysis, compare, 0);
    } else if (compare->kind == COMPARE_VARIABLE &&
               (compare->streak || (compare->a > UINT16_MAX && compare->b > UINT16_MAX))) {
        /* The next element of a sequence, or another row of a table of large constants. */
        add_goal(analysis, compare, (uint64_t)compare->streak << 8 | compare->occurrence);
    }
}

/* Picks compares that may be checksums: those that are equal at every occurrence. */
static void consider_checksum(struct analysis *analysis, const struct compare *compare) {
    const struct trace_log *log = &analysis->solver->base_log;
    const struct site *site = &analysis->solver->memory.sites[compare->site];
    if (analysis->checksum_candidate_count == MAX_CHECKSUM_CANDIDATES || compare->occurrence > 0 ||
        compare->kind == COMPARE_SWITCH || compare->kind == COMPARE_REAL ||
        site->flags & SITE_CHECKSUM)
        return;
    size_t unequal = 0;
    for (const struct compare *later = compare; later < log->compares + log->count; later++)
        unequal += later->site == compare->site && !compare_is_equal(later);
    if (unequal == 0 && solver_is_due(analysis->solver, mix(compare->site, UINT8_MAX),
                                      compare->kind == COMPARE_CONSTANT ? 3 : 12)) {
        analysis->checksum_tries[analysis->checksum_candidate_count] = 0;
        analysis->checksum_candidates[analysis->checksum_candidate_count++] = *compare;
    }
}

/* At most the first and the last occurrence of a site become goals. */
static void choose(struct analysis *analysis, bool focus) {
    const struct trace_log *log = &analysis->solver->base_log;
    uint8_t met[TRACE_SITES / 8] = {0};
    for (size_t i = log->count; i-- > 0;) {
        const struct compare *compare = &log->compares[i];
        if (solver_is_focus(analysis->solver, compare) != focus)
            continue;
        if (compare_is_equal(compare)) {
            if (fuzzer_uses(analysis->fuzzer, MEAN_REPAIR))
                consider_checksum(analysis, compare);
        } else if (fuzzer_uses(analysis->fuzzer, MEAN_SOLVE) &&
                   (bit_claim(met, compare->site) || compare->occurrence == 0 ||
                    compare->kind == COMPARE_TEXT ||
                    (compare->a > UINT16_MAX && compare->b > UINT16_MAX &&
                     compare->kind == COMPARE_VARIABLE))) {
            consider_goal(analysis, compare);
        }
    }
}

static void set_watched(struct analysis *analysis, bool watched) {
    struct site *sites = analysis->solver->memory.sites;
    for (size_t i = 0; i < analysis->goal_count + analysis->checksum_candidate_count; i++) {
        uint16_t number = i < analysis->goal_count
                              ? analysis->goals[i].compare.site
                              : analysis->checksum_candidates[i - analysis->goal_count].site;
        sites[number].flags =
            (uint8_t)((sites[number].flags & ~SITE_WATCHED) | (watched ? SITE_WATCHED : 0));
    }
}

/* Runs the candidate, a small change of the base. A checksum that this breaks is learnt. */
static void run_probe(struct analysis *analysis, size_t changed) {
    struct fuzzer *fuzzer = analysis->fuzzer;
    struct solver *solver = analysis->solver;
    for (bool again = true; again;) {
        uint32_t means = MEAN_BIT(MEAN_SOLVE);
        tracer.wanted_mode = TRACE_WATCHED;
        count_execution(fuzzer, execute_repaired(fuzzer, &solver->candidate, &means), means, 0);
        again = false;
        for (size_t i = 0; i < analysis->checksum_candidate_count && !again; i++) {
            const struct compare *now =
                trace_log_find(&solver->log, &analysis->checksum_candidates[i]);
            if (!now || compare_is_equal(now) || analysis->checksum_tries[i] >= 10)
                continue;
            if (analysis->checksum_tries[i]++ < MIN_SUM_BREAKS && now->kind == COMPARE_CONSTANT)
                continue;
            if (!checksum_learn(fuzzer, &analysis->checksum_candidates[i], *now, changed))
                execute_repaired(fuzzer, &solver->candidate, &means);
            else
                again = true;
        }
    }
}

static void record_taint(struct analysis *analysis, size_t offset) {
    for (struct goal *goal = analysis->goals; goal < analysis->goals + analysis->goal_count;
         goal++) {
        uint32_t count = goal->tainted_count;
        if (count == MAX_TAINTED_BYTES || (count && goal->tainted[count - 1] == offset))
            continue;
        struct measurement now = read_goal(goal, &analysis->solver->log);
        if (!now.reached)
            continue;
        struct measurement before = read_goal(goal, &analysis->solver->base_log);
        if (now.have == before.have && now.want == before.want &&
            now.wrong_bits == before.wrong_bits)
            continue;
        if (count == 0 && now.have == before.have && now.want != before.want)
            goal->input_side ^= 1;
        goal->tainted[goal->tainted_count++] = (uint32_t)offset;
    }
}

/* A neighbour of the same class, which a parser of digits or letters still accepts. */
static uint8_t nudge(uint8_t byte) {
    if (byte == '9' || fold_case(byte) == 'f' || fold_case(byte) == 'z')
        return byte - 1;
    return is_digit(byte) || is_letter(byte) ? byte + 1 : byte ^ 1;
}

static void probe_bytes(struct analysis *analysis) {
    struct input *base = &analysis->solver->base, *candidate = &analysis->solver->candidate;
    size_t count = smaller(base->size, MAX_PROBED_BYTES), spare = base->size - count;
    size_t first =
        smaller(rng_below(analysis->fuzzer->sources.rng, 2 * spare + 1) - spare / 2, spare);
    first = first == spare && rng_one_in(analysis->fuzzer->sources.rng, 2) ? 0 : first;
    size_t edited = analysis->solver->edited;
    if (spare && edited && rng_one_in(analysis->fuzzer->sources.rng, 2))
        first = smaller(edited - smaller(edited, count / 4), spare);
    for (size_t offset = first; offset < first + count && !solver_is_late(analysis->fuzzer);
         offset++) {
        for (int bold = 0; bold < 2; bold++) {
            input_set(candidate, input_span(base));
            candidate->data[offset] =
                bold ? (uint8_t)~base->data[offset] : nudge(base->data[offset]);
            run_probe(analysis, offset);
            record_taint(analysis, offset);
        }
    }
    /* Appending a byte reveals a length that has to be exact. */
    input_set(candidate, input_span(base));
    if (analysis->checksum_candidate_count &&
        input_replace(candidate, base->size, 0, (struct span){base->data, base->size > 0}))
        run_probe(analysis, base->size);
}

static void solve_goal(struct fuzzer *fuzzer, const struct goal *goal) {
    static void (*const strategies[])(struct search *) = {search_hashes, search_numbers,
                                                          search_linear_bits, search_bytewise};
    struct search search = {fuzzer, goal, &fuzzer->solver->candidate, GOAL_BUDGET, false};
    for (size_t i = 0; i < LENGTH(strategies) && search.budget; i++) {
        search_reset(&search);
        strategies[i](&search);
    }
}

void search_compares(struct fuzzer *fuzzer) {
    static struct analysis analysis;
    /* Clears the flags left by an analysis that ended in a crash. */
    analysis.solver = fuzzer->solver;
    for (size_t i = 0; fuzzer->solver->watching && i < TRACE_SITES; i++)
        analysis.solver->memory.sites[i].flags &= (uint8_t)~SITE_WATCHED;
    analysis.fuzzer = fuzzer;
    analysis.goal_count = analysis.checksum_candidate_count = 0;
    analysis.solver->candidate.keep_lengths = NULL;
    if (fuzzer->coverage.focus)
        choose(&analysis, true);
    choose(&analysis, false);
    analysis.solver->watching = analysis.goal_count + analysis.checksum_candidate_count > 0;
    if (!analysis.solver->watching)
        return;
    set_watched(&analysis, true);
    probe_bytes(&analysis);
    for (size_t i = 0; i < analysis.goal_count && !solver_is_late(fuzzer); i++)
        if (analysis.goals[i].tainted_count)
            solve_goal(fuzzer, &analysis.goals[i]);
    set_watched(&analysis, false);
    analysis.solver->watching = false;
}
