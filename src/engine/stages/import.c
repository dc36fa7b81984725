#include "engine/stages/import.h"

#include "engine/runtime/sanitizer_reports.h"
#include "engine/stages/evaluate.h"
#include "engine/stages/solver_state.h"

enum {
    /* Time on inherited inputs, as a multiple of the time on a build's own fuzzing. Whatever the
     * fast build finds before it has seen them all may be among them, so it hurries. */
    INHERITED_PER_OWN = 3,
    FAST_INHERITED_PER_OWN = 15,
    LEFTOVER_TIME_PARTS = 8,
    /* The first few may differ in ways that edges do not show, so they need no new edge. */
    MAX_TRUSTED_INHERITED = 64,
    CRASHING_RECORD_RUNS = 3, /* stopping at the first report, keeping going, and as a duplicate */
};

static bool is_wanted(const struct fuzzer *fuzzer, enum record_kind kind) {
    if (fuzzer->roles & ROLE_VERIFY)
        return true;
    if (kind == RECORD_COUNT && solver_is_busy(fuzzer))
        return false;
    return kind != RECORD_SUSPECT &&
           ((kind != RECORD_MATCH && kind != RECORD_STEP) || fuzzer->roles & ROLE_SOLVE);
}

/* If the record crashes the child, the fork server finds it in `import`. */
static void run_record(struct fuzzer *fuzzer, struct record record, struct crashing_record import) {
    fuzzer->state->import = import;
    fuzzer->state->importing = (uint8_t)record.kind;
    bool trusted = fuzzer->queue->count < MAX_TRUSTED_INHERITED ||
                   import.index >= fuzzer->settings.inherited_records;
    if (!evaluate_import(fuzzer, record, trusted) && fuzzer->roles & ROLE_EXPLORE)
        bit_claim(fuzzer->shared->redundant, import.index);
    fuzzer->state->importing = 0;
}

static bool rerun_crashing_record(struct fuzzer *fuzzer) {
    struct crashing_records *records = &fuzzer->state->crashing_records;
    struct record record;
    if (!reports_keep_going || !records->count)
        return false;
    struct crashing_record import = records->items[--records->count % MAX_CRASHING_RECORDS];
    if (++import.runs < CRASHING_RECORD_RUNS && pool_get(fuzzer->pool, import.index, &record))
        run_record(fuzzer, record, import);
    return true;
}

/* Advances the cursor first, so that the next child skips a record that crashes this one. */
static bool import(struct fuzzer *fuzzer, uint32_t *cursor, uint32_t first) {
    uint32_t index = first + *cursor;
    struct record record;
    if (!pool_get(fuzzer->pool, index, &record))
        return false;
    ++*cursor;
    struct span bytes = record_span(fuzzer->pool, record);
    struct mutation_sources *sources = &fuzzer->sources;
    if (record.kind == RECORD_DICTIONARY)
        words_add(sources->dictionary, bytes);
    else if (record.kind == RECORD_WORD)
        words_add(bytes.size == 1 ? sources->compared_bytes : sources->operands, bytes);
    else if (!bit_test(fuzzer->state->published, index) && is_wanted(fuzzer, record.kind)) {
        fuzzer->build->news_run += cursor == &fuzzer->build->next_news;
        run_record(fuzzer, record, (struct crashing_record){index});
    }
    return true;
}

/* The build that sorts the inherited inputs for this one, or NULL. */
static const struct server_state *scout_of(const struct fuzzer *fuzzer) {
    for (uint32_t i = 0; fuzzer->roles == ROLE_SOLVE && i < fuzzer->shared->server_count; i++)
        if (fuzzer->shared->servers[i].roles & ROLE_EXPLORE)
            return &fuzzer->shared->servers[i];
    return NULL;
}

/* Tracing is slow, so the trace build first runs only what the fast build has found a use for. */
static bool import_inherited(struct fuzzer *fuzzer) {
    const struct server_state *scout = scout_of(fuzzer);
    struct persistent_state *state = fuzzer->state;
    const uint8_t *redundant = fuzzer->shared->redundant;
    uint32_t *next = &fuzzer->build->next_inherited, end = fuzzer->settings.inherited_records;
    if (!scout)
        return *next < end && import(fuzzer, next, 0);
    while (*next < end && bit_test(redundant, *next))
        ++*next;
    if (*next < end)
        return (fuzzer->queue->count < MAX_TRUSTED_INHERITED || *next < scout->next_inherited) &&
               import(fuzzer, next, 0);
    while (state->next_redundant < end && !bit_test(redundant, state->next_redundant))
        state->next_redundant++;
    return state->next_redundant < end && !solver_is_busy(fuzzer) &&
           state->import_ticks * LEFTOVER_TIME_PARTS < state->own_ticks &&
           import(fuzzer, &state->next_redundant, 0);
}

bool import_next(struct fuzzer *fuzzer) {
    struct server_state *build = fuzzer->build;
    struct persistent_state *state = fuzzer->state;
    const struct settings *settings = &fuzzer->settings;
    if (build->next_inherited < settings->seed_records && fuzzer->roles & ROLE_VERIFY)
        return import(fuzzer, &build->next_inherited, 0);
    if (rerun_crashing_record(fuzzer) ||
        import(fuzzer, &build->next_news, settings->inherited_records))
        return true;
    uint64_t per_own = fuzzer->roles == ROLE_EXPLORE ? FAST_INHERITED_PER_OWN : INHERITED_PER_OWN;
    if (state->import_ticks > per_own * state->own_ticks ||
        fuzzer->shared->command == COMMAND_DRAIN)
        return false;
    uint64_t start = fuzzer->ticks;
    bool imported = import_inherited(fuzzer);
    state->import_ticks += fuzzer->ticks - start;
    return imported;
}
