#include "drivers/stock.h"

#include "base/events.h"
#include "base/files.h"
#include "base/units.h"
#include "corpus/folder.h"

enum {
    DEFAULT_MAX_LEN = 1 << 16,
    COUNTS_SAVED_PER_SECOND = 40,
    INHERITED_MAX_BYTES = POOL_DATA_BYTES / 2, /* the rest is for what this run finds */
    INHERITED_MAX_RECORDS = POOL_SLOTS / 2,
    SAVED_PER_CALL = 2000, /* a target that scribbles on the pool must not hold up the loop */
};

static const double last_save_seconds = 0.02;

static void add_file(struct stock *stock, const struct assignment *assignment, const char *path,
                     enum record_kind kind, size_t *longest) {
    struct pool *pool = stock->inputs.pool;
    struct error ignored;
    if (pool->used_bytes > INHERITED_MAX_BYTES || pool->count > INHERITED_MAX_RECORDS ||
        !file_read(path, INPUT_MAX_BYTES, &stock->scratch, &ignored))
        return;
    *longest = stock->scratch.size > *longest ? stock->scratch.size : *longest;
    struct bytes input = buffer_view(&stock->scratch);
    /* A sequence needs a process of its own, which triage gives it. */
    if (kind == RECORD_SEED && is_sequence_file(input))
        stock->seeds -= assignment->report(assignment->context,
                                           &(struct incident){.input = input, .unseen = true});
    else
        inputs_add(&stock->inputs, input, kind);
}

/* A seed or corpus file that is not loaded shows in the figures as not replayed. */
bool stock_load(struct stock *stock, const struct assignment *assignment, struct error *error) {
    struct arena arena = {0};
    struct strings files = {0};
    struct settings *settings = &stock->settings;
    double deadline = now() + assignment->load_seconds;
    size_t longest = 0;
    *stock = (struct stock){
        .assignment = assignment, .seeds = assignment->seeds.count, .last_saved = now()};
    if (!inputs_open(&stock->inputs, error) || !folder_make(assignment->corpus_folder, error) ||
        !corpus_inherited(&arena, assignment->corpus_folder, assignment->build->corpus, &files,
                          error)) {
        arena_release(&arena);
        return false;
    }
    for (size_t i = 0; i < assignment->dictionary.count; i++)
        stock->words +=
            inputs_add(&stock->inputs, assignment->dictionary.items[i], RECORD_DICTIONARY);
    for (size_t i = 0; i < assignment->seeds.count && now() < deadline; i++)
        add_file(stock, assignment, assignment->seeds.items[i], RECORD_SEED, &longest);
    settings->seed_records = stock->inputs.pool->count;
    uint64_t max_len = assignment->build->target->max_len;
    settings->max_len = (uint32_t)(max_len                     ? max_len
                                   : longest > DEFAULT_MAX_LEN ? longest
                                                               : DEFAULT_MAX_LEN);
    /* Where the box is too small for all of a corpus, each run starts at another place in it. */
    for (size_t i = 0; i < files.count && now() < deadline && !events_interrupt(); i++)
        add_file(stock, assignment, files.items[(assignment->seed + i) % files.count],
                 RECORD_CORPUS, &longest);
    stock->inherited = stock->files = files.count;
    stock->next_edge = stock->next_count = settings->inherited_records = stock->inputs.pool->count;
    settings->history_bytes =
        history_bytes_for(longest > settings->max_len ? longest : settings->max_len);
    arena_release(&arena);
    return true;
}

static bool save(struct stock *stock, struct record record, struct error *error) {
    bool added = false;
    bool ok =
        !inputs_read(&stock->inputs, record, &stock->scratch) ||
        corpus_save(stock->assignment->corpus_folder, buffer_view(&stock->scratch), &added, error);
    stock->files += added;
    if (added)
        stock->assignment->kept(stock->assignment->context, buffer_view(&stock->scratch));
    return ok;
}

bool stock_save(struct stock *stock, bool last, struct error *error) {
    struct pool *pool = stock->inputs.pool;
    struct record record;
    for (size_t saved = 0; saved < SAVED_PER_CALL && pool_get(pool, stock->next_edge, &record);
         stock->next_edge++) {
        if (record.kind != RECORD_EDGE && record.kind != RECORD_GOAL)
            continue;
        saved++;
        if (!save(stock, record, error))
            return false;
    }
    double time = now();
    stock->allowance = earlier(
        stock->allowance + (time - stock->last_saved) * COUNTS_SAVED_PER_SECOND, SAVED_PER_CALL);
    stock->last_saved = time;
    for (; pool_get(pool, stock->next_count, &record); stock->next_count++) {
        if (record.kind != RECORD_COUNT)
            continue;
        /* A counted run leaves the same corpus however fast the machine is. */
        if (last ? !stock->settings.counted && now() > time + last_save_seconds
                 : stock->allowance < 1)
            break;
        stock->allowance--;
        if (!save(stock, record, error))
            return false;
    }
    return true;
}

void stock_close(struct stock *stock) {
    inputs_close(&stock->inputs);
    buffer_release(&stock->scratch);
}
