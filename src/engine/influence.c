/* Changes each byte of an input in turn to see which compares depend on it. That finds checksums,
 * and tells the searches where to work. */
#include "engine/keep.h"
#include "engine/repair.h"
#include "engine/search.h"

enum {
    MAX_GOALS = 24,
    MIN_SUM_BREAKS = 6, /* probes that break a compare with a constant, before it may be a sum */
    MAX_SUSPECTS = 12,  /* compares that may be checksums */
    MAX_PROBED_BYTES = 192,
    GOAL_BUDGET = 6000,
};

struct study {
    struct worker *worker;
    struct solver *solver;
    size_t goal_count, suspect_count;
    struct goal goals[MAX_GOALS];
    struct compare suspects[MAX_SUSPECTS];
    uint8_t suspect_tries[MAX_SUSPECTS];
};

static struct reading read_text(const struct text_pair *pair, int moving_side) {
    struct span have = text_side(pair, moving_side), want = text_side(pair, !moving_side);
    struct reading reading = {.reached = true};
    for (size_t i = 0; i < want.size; i++)
        reading.wrong_bits +=
            i < have.size ? (uint32_t)__builtin_popcount(have.data[i] ^ want.data[i]) : 8;
    reading.wrong_bits += !pair->search && have.size > want.size;
    reading.have = integer_load(have.data, smaller(have.size, 8), false);
    reading.want = integer_load(want.data, smaller(want.size, 8), false);
    return reading;
}

static struct reading read_goal(const struct goal *goal, const struct trace_log *log) {
    const struct compare *compare = log_find(log, &goal->compare);
    if (!compare)
        return (struct reading){.wrong_bits = UINT32_MAX};
    if (compare->kind == COMPARE_TEXT) {
        struct reading reading = read_text(&log->texts[compare->a], goal->moving_side);
        reading.wrong_bits =
            compare_is_equal(compare) ? 0 : (uint32_t)larger(reading.wrong_bits, 1);
        return reading;
    }
    uint64_t a = compare->a, b = compare->kind == COMPARE_SWITCH ? goal->wanted_case : compare->b;
    return (struct reading){true, goal->moving_side ? b : a, goal->moving_side ? a : b,
                            (uint32_t)__builtin_popcountll(a ^ b)};
}

void search_reset(struct search *search) {
    input_set(search->candidate, input_span(&search->worker->solver->base));
}

struct reading search_measure(struct search *search) {
    struct worker *worker = search->worker;
    if (solver_is_late(worker) && !search->solved)
        search->budget = 0;
    if (search->budget == 0)
        return (struct reading){.wrong_bits = UINT32_MAX};
    search->budget--;
    uint32_t means = MEAN_BIT(MEAN_SOLVE);
    tracer.wanted_mode = TRACE_WATCHED;
    enum outcome outcome = execute_repaired(worker, search->candidate, &means);
    struct reading reading = read_goal(search->goal, tracer.log);
    count_execution(worker, outcome, means, 0);
    if (reading.wrong_bits == 0 || worker->scan.novel_count) {
        tracer.wanted_mode = TRACE_FEEDBACK;
        solver_try(worker, means);
    }
    if (reading.wrong_bits == 0) {
        search->solved = true;
        search->budget = 0;
    }
    return reading;
}

static void add_goal(struct study *study, const struct compare *compare, uint64_t wanted) {
    if (study->goal_count < MAX_GOALS &&
        solver_is_due_for(
            study->solver, mix(mix(compare->site, wanted), UINT16_MAX), 3,
            compare->kind == COMPARE_TEXT ? 0 : (uint64_t)__builtin_clzll(compare->a | 1)))
        study->goals[study->goal_count++] = (struct goal){*compare, wanted, 0, 0, {0}};
}

static void consider_goal(struct study *study, const struct compare *compare) {
    struct trace_memory *memory = &study->solver->memory;
    if (compare->kind == COMPARE_SWITCH) {
        const uint64_t *cases = compare_cases(compare);
        size_t first = rng_below(study->worker->material.rng, cases[0]);
        for (size_t i = 0, added = 0; i < smaller(cases[0], 256) && added < 4; i++) {
            uint64_t wanted = cases[2 + (first + i) % cases[0]] & width_mask(compare->width);
            if (!bit_test(memory->goals, goal_of(compare->site, wanted))) {
                add_goal(study, compare, wanted);
                added++;
            }
        }
    } else if (compare->kind == COMPARE_TEXT) {
        uint64_t wanted = hash_span(text_side(&study->solver->base_log.texts[compare->a], 1));
        if (!(memory->sites[compare->site].flags & SITE_EQUAL))
            add_goal(study, compare, 0);
        else if (!bit_test(memory->goals, goal_of(compare->site, wanted)) &&
                 compare->occurrence < 16)
            add_goal(study, compare, compare->occurrence + 1);
    } else if (!(memory->sites[compare->site].flags & SITE_EQUAL)) {
        add_goal(study, compare, 0);
    } else if (compare->kind == COMPARE_VARIABLE &&
               (compare->streak || (compare->a > UINT16_MAX && compare->b > UINT16_MAX))) {
        /* The next element of a sequence, or another row of a table of large constants. */
        add_goal(study, compare, (uint64_t)compare->streak << 8 | compare->occurrence);
    }
}

/* A checksum is equal every time that a valid input meets it. */
static void consider_suspect(struct study *study, const struct compare *compare) {
    const struct trace_log *log = &study->solver->base_log;
    const struct site *site = &study->solver->memory.sites[compare->site];
    if (study->suspect_count == MAX_SUSPECTS || compare->occurrence > 0 ||
        compare->kind == COMPARE_SWITCH || compare->kind == COMPARE_REAL ||
        site->flags & SITE_CHECKSUM)
        return;
    size_t unequal = 0;
    for (const struct compare *later = compare; later < log->compares + log->count; later++)
        unequal += later->site == compare->site && !compare_is_equal(later);
    if (unequal == 0 && solver_is_due(study->solver, mix(compare->site, UINT8_MAX),
                                      compare->kind == COMPARE_CONSTANT ? 3 : 12)) {
        study->suspect_tries[study->suspect_count] = 0;
        study->suspects[study->suspect_count++] = *compare;
    }
}

/* At most the first and the last occurrence of a site become goals. */
static void choose(struct study *study) {
    const struct trace_log *log = &study->solver->base_log;
    uint8_t met[TRACE_SITES / 8] = {0};
    for (size_t i = log->count; i-- > 0;) {
        const struct compare *compare = &log->compares[i];
        if (compare_is_equal(compare)) {
            if (worker_uses(study->worker, MEAN_REPAIR))
                consider_suspect(study, compare);
        } else if (worker_uses(study->worker, MEAN_SOLVE) &&
                   (bit_claim(met, compare->site) || compare->occurrence == 0 ||
                    compare->kind == COMPARE_TEXT ||
                    (compare->a > UINT16_MAX && compare->b > UINT16_MAX &&
                     compare->kind == COMPARE_VARIABLE))) {
            consider_goal(study, compare);
        }
    }
}

static void set_watched(struct study *study, bool watched) {
    struct site *sites = study->solver->memory.sites;
    for (size_t i = 0; i < study->goal_count + study->suspect_count; i++) {
        uint16_t number = i < study->goal_count ? study->goals[i].compare.site
                                                : study->suspects[i - study->goal_count].site;
        sites[number].flags =
            (uint8_t)((sites[number].flags & ~SITE_WATCHED) | (watched ? SITE_WATCHED : 0));
    }
}

/* Runs the candidate, a small change of the base. A checksum that this breaks is learnt. */
static void run_probe(struct study *study, size_t changed) {
    struct worker *worker = study->worker;
    struct solver *solver = study->solver;
    for (bool again = true; again;) {
        uint32_t means = MEAN_BIT(MEAN_SOLVE);
        tracer.wanted_mode = TRACE_WATCHED;
        count_execution(worker, execute_repaired(worker, &solver->candidate, &means), means, 0);
        again = false;
        for (size_t i = 0; i < study->suspect_count && !again; i++) {
            const struct compare *now = log_find(&solver->log, &study->suspects[i]);
            if (!now || compare_is_equal(now) || study->suspect_tries[i] >= 10)
                continue;
            if (study->suspect_tries[i]++ < MIN_SUM_BREAKS && now->kind == COMPARE_CONSTANT)
                continue;
            if (!repair_learn(worker, &study->suspects[i], *now, changed))
                execute_repaired(worker, &solver->candidate, &means);
            else
                again = true;
        }
    }
}

static void note_influence(struct study *study, size_t offset) {
    for (struct goal *goal = study->goals; goal < study->goals + study->goal_count; goal++) {
        uint32_t count = goal->influence_count;
        if (count == MAX_INFLUENCES || (count && goal->influences[count - 1] == offset))
            continue;
        struct reading now = read_goal(goal, &study->solver->log);
        if (!now.reached)
            continue;
        struct reading before = read_goal(goal, &study->solver->base_log);
        if (now.have == before.have && now.want == before.want &&
            now.wrong_bits == before.wrong_bits)
            continue;
        if (count == 0 && now.have == before.have && now.want != before.want)
            goal->moving_side ^= 1;
        goal->influences[goal->influence_count++] = (uint32_t)offset;
    }
}

/* A neighbour of the same class, which a parser of digits or letters still accepts. */
static uint8_t nudge(uint8_t byte) {
    if (byte == '9' || fold_case(byte) == 'f' || fold_case(byte) == 'z')
        return byte - 1;
    return is_digit(byte) || is_letter(byte) ? byte + 1 : byte ^ 1;
}

static void probe_bytes(struct study *study) {
    struct input *base = &study->solver->base, *candidate = &study->solver->candidate;
    size_t count = smaller(base->size, MAX_PROBED_BYTES), spare = base->size - count;
    size_t first =
        smaller(rng_below(study->worker->material.rng, 2 * spare + 1) - spare / 2, spare);
    first = first == spare && rng_one_in(study->worker->material.rng, 2) ? 0 : first;
    for (size_t offset = first; offset < first + count && !solver_is_late(study->worker);
         offset++) {
        for (int bold = 0; bold < 2; bold++) {
            input_set(candidate, input_span(base));
            candidate->data[offset] =
                bold ? (uint8_t)~base->data[offset] : nudge(base->data[offset]);
            run_probe(study, offset);
            note_influence(study, offset);
        }
    }
    /* One more byte shows a length that has to be exact. */
    input_set(candidate, input_span(base));
    if (study->suspect_count &&
        input_replace(candidate, base->size, 0, (struct span){base->data, base->size > 0}))
        run_probe(study, base->size);
}

static void pursue(struct worker *worker, const struct goal *goal) {
    static void (*const strategies[])(struct search *) = {search_hashes, search_numbers,
                                                          search_linear_bits, search_bytewise};
    struct search search = {worker, goal, &worker->solver->candidate, GOAL_BUDGET, false};
    for (size_t i = 0; i < LENGTH(strategies) && search.budget; i++) {
        search_reset(&search);
        strategies[i](&search);
    }
}

void search_compares(struct worker *worker) {
    static struct study study;
    /* What is left from a study that ended in a crash. */
    study.solver = worker->solver;
    for (size_t i = 0; worker->solver->watching && i < TRACE_SITES; i++)
        study.solver->memory.sites[i].flags &= (uint8_t)~SITE_WATCHED;
    study.worker = worker;
    study.goal_count = study.suspect_count = 0;
    study.solver->candidate.keep_lengths = NULL;
    choose(&study);
    study.solver->watching = study.goal_count + study.suspect_count > 0;
    if (!study.solver->watching)
        return;
    set_watched(&study, true);
    probe_bytes(&study);
    for (size_t i = 0; i < study.goal_count && !solver_is_late(worker); i++)
        if (study.goals[i].influence_count)
            pursue(worker, &study.goals[i]);
    set_watched(&study, false);
    study.solver->watching = false;
}
