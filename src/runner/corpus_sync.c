#include "runner/corpus_sync.h"

#include "base/files.h"
#include "base/units.h"
#include "corpus/folder.h"
#include "os/events.h"
#include "runner/kind_running.h"

enum {
    DEFAULT_MAX_LEN = 1 << 16,
    COUNTS_SAVED_PER_SECOND = 40,
    INHERITED_MAX_BYTES = POOL_DATA_BYTES / 2, /* the rest is for what this run finds */
    INHERITED_MAX_RECORDS = POOL_SLOTS / 2,
    SAVED_PER_CALL = 2000, /* a target that scribbles on the pool must not hold up the loop */
};

static const double last_save_seconds = 0.02;

static void add_file(struct corpus_sync *sync, const char *path, enum record_kind kind,
                     size_t *longest) {
    const struct assignment *assignment = sync->assignment;
    struct pool *pool = sync->inputs.pool;
    struct error ignored;
    if (pool->used_bytes > INHERITED_MAX_BYTES || pool->count > INHERITED_MAX_RECORDS ||
        !file_read(path, INPUT_MAX_BYTES, &sync->scratch, &ignored))
        return;
    struct bytes input = input_cut(assignment->build->target, buffer_view(&sync->scratch));
    SCOPED(buffer) flat = {0};
    bool is_sequence = is_sequence_file(input),
         fits = input_to_flat(assignment->build, &input, &flat);
    *longest = max_count(*longest, input.size);
    /* Triage gives a sequence a process of its own, and finds out why a seed does not fit. */
    if (kind == RECORD_SEED && (is_sequence || !fits))
        sync->seeds -= assignment->report(
            assignment->triage,
            &(struct engine_crash){.input = buffer_view(&sync->scratch), .unseen = true});
    else if (fits)
        inputs_add(&sync->inputs, input, kind);
}

static const char *studied_path(struct arena *arena, const char *folder) {
    return arena_printf(arena, "%s/.%s.studied", path_folder(arena, folder), path_name(folder));
}

/* A file that is missing, damaged or too full to tell inputs apart is no error: all are then
 * studied afresh. A counted run does without it, so that it repeats from the same corpus. */
static void load_studied(struct corpus_sync *sync, struct arena *arena) {
    struct pool *pool = sync->inputs.pool;
    struct bytes file = file_contents(arena, studied_path(arena, sync->assignment->corpus_folder),
                                      sizeof pool->studied);
    size_t set = 0;
    for (size_t i = 0; i < file.size; i++)
        set += (size_t)__builtin_popcount((uint8_t)file.data[i]);
    if (!sync->assignment->runs && file.size == sizeof pool->studied && set < STUDIED_BITS / 4)
        memcpy(pool->studied, file.data, file.size);
}

static void save_studied(const struct corpus_sync *sync) {
    SCOPED(arena) arena = {0};
    const struct pool *pool = sync->inputs.pool;
    struct bytes bits = {(const char *)pool->studied, sizeof pool->studied};
    bool saved = file_replace_lazily(studied_path(&arena, sync->assignment->corpus_folder), bits,
                                     &(struct error){0});
    (void)saved; /* the next run then only repeats some work */
}

/* A seed or corpus file that is not loaded is counted as not replayed. */
bool corpus_sync_load(struct corpus_sync *sync, const struct assignment *assignment,
                      struct error *error) {
    SCOPED(arena) arena = {0};
    struct strings files = {0};
    struct settings *settings = &sync->settings;
    double deadline = now() + assignment->load_seconds;
    size_t longest = 0;
    *sync = (struct corpus_sync){
        .assignment = assignment, .seeds = assignment->seeds.count, .last_saved = now()};
    if (!inputs_open(&sync->inputs, error) || !folder_make(assignment->corpus_folder, error) ||
        !corpus_inherited(&arena, assignment->corpus_folder, assignment->build->corpus, &files,
                          error))
        return false;
    load_studied(sync, &arena);
    for (size_t i = 0; i < assignment->dictionary.count; i++)
        sync->words +=
            inputs_add(&sync->inputs, assignment->dictionary.items[i], RECORD_DICTIONARY);
    /* With the small seeds first, a large one counts only for what they do not reach. */
    struct corpus seeds = corpus_of_paths(&arena, assignment->seeds);
    for (size_t i = 0; i < seeds.count && now() < deadline; i++)
        add_file(sync, seeds.items[i].path, RECORD_SEED, &longest);
    settings->seed_records = sync->inputs.pool->count;
    settings->only_ascii = assignment->build->target->only_ascii;
    uint64_t max_len = assignment->build->target->max_len;
    uint64_t usual = assignment->build->target->default_max_len;
    usual = usual ? usual : DEFAULT_MAX_LEN;
    settings->max_len = (uint32_t)(max_len ? max_len : max_count(longest, usual));
    /* Where the box is too small for all of a corpus, each run starts at another place in it. */
    for (size_t i = 0; i < files.count && now() < deadline && !events_interrupt(); i++)
        add_file(sync, files.items[(assignment->seed + i) % files.count], RECORD_CORPUS, &longest);
    sync->inherited = sync->files = files.count;
    sync->next_edge = sync->next_count = settings->inherited_records = sync->inputs.pool->count;
    settings->history_bytes = history_bytes_for(max_count(longest, settings->max_len));
    const struct flat_form *form = running_of(assignment->build->target)->flat_form;
    if (form)
        form->add_hints(assignment->build, &sync->inputs);
    return true;
}

static bool save(struct corpus_sync *sync, struct record record, struct error *error) {
    SCOPED(buffer) scratch = {0};
    bool added = false;
    if (!inputs_read(&sync->inputs, record, &sync->scratch))
        return true;
    struct bytes file =
        input_from_flat(sync->assignment->build, buffer_view(&sync->scratch), &scratch);
    bool ok = corpus_save(sync->assignment->corpus_folder, file, &added, error);
    sync->files += added;
    if (added)
        sync->assignment->kept(sync->assignment->context, file);
    return ok;
}

bool corpus_sync_save(struct corpus_sync *sync, bool last, struct error *error) {
    struct pool *pool = sync->inputs.pool;
    struct record record;
    for (size_t saved = 0; saved < SAVED_PER_CALL && pool_get(pool, sync->next_edge, &record);
         sync->next_edge++) {
        if (record.kind != RECORD_EDGE && record.kind != RECORD_GOAL)
            continue;
        saved++;
        if (!save(sync, record, error))
            return false;
    }
    double time = now();
    sync->allowance =
        fmin(sync->allowance + (time - sync->last_saved) * COUNTS_SAVED_PER_SECOND, SAVED_PER_CALL);
    sync->last_saved = time;
    for (; pool_get(pool, sync->next_count, &record); sync->next_count++) {
        if (record.kind != RECORD_COUNT)
            continue;
        /* A counted run leaves the same corpus however fast the machine is. */
        if (last ? !sync->settings.counted && now() > time + last_save_seconds
                 : sync->allowance < 1)
            break;
        sync->allowance--;
        if (!save(sync, record, error))
            return false;
    }
    if (last && !sync->assignment->runs)
        save_studied(sync);
    return true;
}

void corpus_sync_close(struct corpus_sync *sync) {
    inputs_close(&sync->inputs);
    buffer_release(&sync->scratch);
}
